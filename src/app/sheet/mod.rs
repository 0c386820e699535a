//! The app as data for HTML: what an embed and the plain page show, and what can be done there.

mod controls;
mod dials;
mod intake;
mod tabs;

use serde::{Deserialize, Serialize};

pub(super) use self::controls::set;
pub use self::controls::{Control, Input, Offer};
pub use self::dials::dials;
pub use self::intake::IntakeSheet;
use self::tabs::Tab;
pub use self::tabs::{Content, Room};
use super::offers::{MAIN_KEYS, has_own_data};
use super::{App, Question, Status, marks, words};
use crate::experiment::Key;
use crate::figure::{Figure, Position, Role, Scene, Spot};
use crate::link::Layout;
use crate::results::Caution;

/// All of it is text, which the page shows as text.
#[derive(Debug, Serialize)]
pub struct Sheet {
    pub title: String,
    /// The lesson's text, where it is to be read first.
    pub text: String,
    pub question: Option<Question>,
    pub why_a_name: &'static str,
    pub headline: String,
    pub detail: String,
    /// What must not be missed: a failed GPU, advice, refused input.
    pub warnings: Vec<String>,
    pub cautions: Vec<CautionSheet>,
    pub has_failed: bool,
    pub status: String,
    pub is_stored: bool,
    /// From 0 to 1, while a sweep runs.
    pub progress: Option<f64>,
    /// What the main button does, if there is anything to do.
    pub button: Option<&'static str>,
    pub controls: Vec<Control>,
    pub tabs: Vec<String>,
    pub tab: usize,
    /// Whether it offers to take the user's own data.
    pub takes_data: bool,
    /// While that is being looked at.
    pub intake: Option<IntakeSheet>,
}

#[derive(Debug, Serialize)]
pub struct CautionSheet {
    pub text: String,
    /// The words on the button of its remedy.
    pub remedy: Option<&'static str>,
}

#[derive(Debug, Deserialize)]
pub enum Action {
    /// The main button.
    Press,
    Answer {
        name: String,
        prediction: String,
    },
    /// The [`Offer::text`] of each chosen offer, or what was typed.
    Set {
        key: String,
        texts: Vec<String>,
    },
    Open {
        tab: usize,
    },
    /// Applies the remedy of one of the sheet's cautions.
    Remedy {
        caution: usize,
    },
    OpenIntake,
    CloseIntake,
    TrainOnIntake,
    /// Selects the runs of a mark.
    Pick {
        at: Position,
    },
}

/// What the page has on show.
#[derive(Default)]
pub struct Stand {
    /// By default the one that the app's view means.
    tab: Option<Tab>,
    tabs: Vec<Tab>,
    drawn: Option<(Figure, Scene)>,
    refusal: Option<String>,
}

fn cautions(app: &App) -> &[Caution] {
    words::shown_verdict(app).map_or(&[], |verdict| &verdict.cautions)
}

fn describe_caution(caution: &Caution) -> CautionSheet {
    CautionSheet { text: caution.text.clone(), remedy: caution.remedy.as_ref().map(|remedy| remedy.label) }
}

impl Stand {
    /// `room` decides how many panels a tab holds.
    pub fn sheet(&mut self, app: &mut App, room: Room) -> Sheet {
        app.viewer.catch_up(&app.lab);
        let (lab, question, (headline, detail)) = (&app.lab, app.question(), words::headline(app));
        let lesson = lab.experiment.lesson.as_ref().filter(|lesson| question.is_some() || lesson.question.is_empty());
        let advice =
            lab.verdict.iter().filter(|_| lab.status == Status::Done).flat_map(|verdict| verdict.advice.clone());
        let obstacle =
            lab.obstacle.iter().filter(|_| lab.is_recomputing).map(|error| words::sentence(&error.to_string()));
        let warnings = self
            .refusal
            .iter()
            .cloned()
            .chain(lab.mishap().map(String::from))
            .chain(lab.keeper.trouble())
            .chain(obstacle)
            .chain(advice);

        let mut keys = app.embed_controls();
        if keys.is_empty() && app.options.layout != Layout::Embed {
            keys = MAIN_KEYS.iter().filter_map(|name| Key::named(name)).collect();
        }
        self.tabs = Tab::all(app, room);
        Sheet {
            takes_data: keys.iter().any(|key| key.name == "source") || app.lacks_data(),
            intake: IntakeSheet::new(app),
            title: lab.experiment.title.clone(),
            text: lesson.map_or(String::new(), |lesson| lesson.text.clone()),
            question,
            why_a_name: Question::WHY_A_NAME,
            headline,
            detail,
            warnings: warnings.collect(),
            cautions: cautions(app).iter().map(describe_caution).collect(),
            has_failed: matches!(lab.status, Status::Failed(_)),
            status: lab.status_line(),
            is_stored: lab.current().is_some_and(|results| results.stored.is_some()),
            progress: lab.is_busy().then(|| lab.progress()),
            button: match lab.status {
                _ if lab.is_busy() => Some("Stop"),
                Status::Done => None,
                _ => Some("Run"),
            },
            controls: keys
                .into_iter()
                .map(|key| Control::new(app, key))
                .chain(dials(app))
                .chain(Control::replay(app))
                .collect(),
            tabs: self.tabs.iter().map(|tab| tab.name(app)).collect(),
            tab: self.open_tab(app),
        }
    }

    fn open_tab(&self, app: &App) -> usize {
        let wanted = self.tab.clone().unwrap_or_else(|| Tab::usual(app));
        self.tabs.iter().position(|tab| tab.is_like(&wanted)).unwrap_or(0)
    }

    /// What the open tab of the last sheet holds.
    pub fn content(&mut self, app: &App, room: Room) -> Content {
        let tab = self.tabs.get(self.open_tab(app));
        let (content, drawn) = tab.map_or((Content::Words(Vec::new()), None), |tab| tab.content(app, room));
        self.drawn = drawn;
        content
    }

    /// The mark at a place of the figure: where it is, and what it says.
    pub fn describe(&self, app: &App, at: Position) -> Option<(Position, String)> {
        let (figure, spot, _) = self.mark_at(app, at)?;
        Some((spot.at, marks::describe(figure, app.lab.results.as_ref(), spot)))
    }

    /// With its grid point. Other results may have come since the figure was drawn, and lack that point.
    fn mark_at(&self, app: &App, at: Position) -> Option<(&Figure, Spot, Option<usize>)> {
        let (figure, scene) = self.drawn.as_ref()?;
        let spot = marks::nearest(figure, scene, at)?;
        let series = &figure.panels[spot.panel].series()[spot.series];
        let (point, points) =
            (series.marks[spot.mark].point, app.lab.results.as_ref().map_or(0, |own| own.outline.points.len()));
        (series.role != Role::Pinned && point.is_none_or(|point| point < points)).then_some((figure, spot, point))
    }

    pub fn act(&mut self, app: &mut App, action: Action) {
        match action {
            Action::Press if app.lab.is_busy() => app.lab.stop(),
            Action::Press => app.lab.run(),
            Action::Answer { name, prediction } => app.answer(&name, &prediction),
            Action::OpenIntake => {
                app.intake.open(Some(&app.lab.experiment).filter(|own| has_own_data(own)), &app.lab.place)
            }
            Action::Remedy { caution } => {
                let remedy = cautions(app).get(caution).and_then(|caution| caution.remedy.clone());
                self.refusal = remedy.and_then(|remedy| app.lab.apply(&remedy).err()).map(|error| error.to_string());
            }
            Action::CloseIntake => app.intake.close(),
            Action::TrainOnIntake => app.train_on_intake(),
            Action::Set { ref key, ref texts } if let Some(key) = key.strip_prefix(intake::PREFIX) => {
                self.refusal = intake::set(&mut app.intake, key, texts).err().map(|error| error.to_string());
            }
            Action::Set { key, texts } => {
                self.refusal = controls::set(app, &key, &texts).err().map(|error| error.to_string());
                app.lab.settle();
            }
            Action::Open { tab } => (self.tab, app.lab.is_wary) = (self.tabs.get(tab).cloned(), false),
            Action::Pick { at } => {
                if let Some(((.., Some(point)), results)) = self.mark_at(app, at).zip(app.lab.results.as_ref()) {
                    app.viewer.select(results, point);
                }
            }
        }
    }
}
