//! The app as an embed describes it.

use sgdem::app::sheet::{Action, Content, Input, Room, Stand};
use sgdem::experiment::{KEYS, PRESETS};

use super::*;

const ROOM: Room = Room { width: 300.0, height: 260.0, is_dark: false };

#[test]
fn every_offer_of_every_key_can_be_chosen_and_then_shows_as_chosen() {
    for name in ["quickstart", "lesson-ravine", "logistic-epochs-fashion", "early-or-late", "step-drop"] {
        let options = Options { controls: Some(KEYS.iter().collect()), autorun: Some(false), ..Options::default() };
        let mut user = User::starts(Some(Link { options, ..Link::of(preset(name, "")) }), None);
        let (app, mut stand) = (user.0.state_mut(), Stand::default());
        let start = app.lab.experiment.clone();
        for (place, control) in stand.sheet(app, ROOM).controls.into_iter().enumerate() {
            let mut set = |app: &mut App, texts: Vec<String>| {
                stand.act(app, Action::Set { key: control.key.clone(), texts: texts.clone() });
                let mut sheet = stand.sheet(app, ROOM);
                assert_eq!(sheet.warnings, [""; 0], "{name} {}", control.key);
                let shown = sheet.controls.remove(place).offers.into_iter().filter(|offer| offer.is_chosen);
                assert_eq!(shown.map(|offer| offer.text).collect::<Vec<_>>(), texts, "{name} {}", control.key);
            };
            control.offers.iter().for_each(|offer| set(app, vec![offer.text.clone()]));
            let chosen: Vec<String> =
                control.offers.iter().filter(|offer| offer.is_chosen).map(|offer| offer.text.clone()).collect();
            assert!(chosen.len() == 1 || control.input == Input::Ticks);
            set(app, chosen);
            // Any of the twins' keys brings twins.
            app.lab.experiment.set("stability", "none").unwrap();
            assert!(app.lab.experiment.trains_like(&start), "{name} {}", control.key);
        }
    }
}

#[test]
fn every_tab_of_every_stored_preset_draws_in_any_box() {
    for preset in PRESETS.iter().filter(|preset| preset.stored().is_some()) {
        let mut user = User::opens(preset.experiment());
        user.waits_until_done();
        let (app, mut stand) = (user.0.state_mut(), Stand::default());
        for (width, height) in [(0.0, 0.0), (300.0, 180.0), (1200.0, 700.0)] {
            let (room, mut figures) = (Room { width, height, is_dark: true }, 0);
            for tab in 0..stand.sheet(app, room).tabs.len() {
                stand.act(app, Action::Open { tab });
                assert_eq!(stand.sheet(app, room).tab, tab);
                if let Content::Figure { svg, alt, .. } = stand.content(app, room) {
                    assert!(roxmltree::Document::parse(&svg).is_ok() && !svg.contains("NaN") && !alt.is_empty());
                    figures += 1;
                }
            }
            assert!(figures > 0, "{}", preset.name);
        }
    }
}

#[test]
fn an_embed_has_the_cautions_and_their_remedies() {
    let mut user = User::with_results("train.momentum=0.9; sweep.momentum_steps=[0, 50%, 100%]");
    let (app, mut stand) = (user.0.state_mut(), Stand::default());
    let cautions = stand.sheet(app, ROOM).cautions;
    let caution = cautions.iter().position(|caution| caution.remedy == Some("Tune the step size")).unwrap();
    stand.act(app, Action::Remedy { caution: 99 });
    stand.act(app, Action::Remedy { caution });
    assert_eq!(user.waits_until_done().results().outline.points.len(), 15);
}
