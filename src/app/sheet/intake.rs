//! The dialog for the user's own data, for HTML.

use serde::Serialize;

use super::{Control, Input, Offer};
use crate::app::{App, Intake, words};
use crate::data::Role;
use crate::error::Result;
use crate::experiment::{plain, typed};

pub(super) const PREFIX: &str = "intake.";
const MOST_COLUMNS: usize = 60;

#[derive(Debug, Serialize)]
pub struct IntakeSheet {
    pub state: String,
    pub problem: String,
    pub details: Vec<String>,
    /// With a header, or empty.
    pub columns: Vec<[String; 3]>,
    pub controls: Vec<Control>,
    pub is_ready: bool,
}

fn is_used(role: Role) -> bool {
    role == Role::Feature
}

impl IntakeSheet {
    pub(super) fn new(app: &App) -> Option<Self> {
        let (intake, (state, details)) = (Some(&app.intake).filter(|intake| intake.is_open)?, words::intake(app));
        let (all, mut controls) = (intake.columns(), Vec::new());
        let mut add = |key: &str, label: &str, help, input, offers| {
            controls.push(Control {
                key: format!("{PREFIX}{key}"),
                label: label.into(),
                help,
                input,
                is_quick: false,
                offers,
            });
        };
        let offer = |label: String, text: String, is_chosen| Offer { label, text, is_chosen };
        let of_column = |place: usize, is_chosen| offer(all[place].name.plain(), place.to_string(), is_chosen);
        let shown = || all.iter().enumerate().take(MOST_COLUMNS);
        if !all.is_empty() {
            let none = all
                .iter()
                .all(|column| column.role != Role::Label)
                .then(|| offer("Choose a column".into(), String::new(), true));
            let labels =
                intake.label_choices().into_iter().map(|place| of_column(place, all[place].role == Role::Label));
            add("label", "Label column", "", Input::List, none.into_iter().chain(labels).collect());
            let features = shown().filter(|(_, column)| column.role != Role::Label);
            add(
                "columns",
                "Features",
                "",
                Input::Ticks,
                features.map(|(place, column)| of_column(place, is_used(column.role))).collect(),
            );
        }
        if let Some(draft) = &intake.draft {
            for key in intake.keys_in_doubt() {
                let text = key.get_as_set(draft.settings()).as_ref().map(plain).unwrap_or_default();
                let choices = key.choices.iter().map(|word| offer((*word).into(), (*word).into(), *word == text));
                match key.choices {
                    [] => add(
                        key.name,
                        &key.title().0,
                        key.help,
                        Input::Field,
                        vec![offer(text.clone(), text.clone(), true)],
                    ),
                    _ => add(key.name, &key.title().0, key.help, Input::List, choices.collect()),
                }
            }
            let switch = [false, true].map(|is_on| offer(String::new(), String::new(), is_on == intake.suits_size));
            add("suits", Intake::SUITS_SIZE, "", Input::Switch, switch.into());
        }
        let header = (!all.is_empty()).then(|| ["Column", "Read as", "First rows"].map(String::from));
        let rows = shown().map(|(_, column)| [column.name.plain(), column.summary(), column.first_cells.join(" · ")]);
        let problem = intake.look.as_ref().and_then(|look| look.problem.as_ref()).filter(|_| !intake.is_reading);
        let problem = problem.map_or(String::new(), |error| words::sentence(&error.to_string()));
        Some(Self {
            state,
            problem,
            details,
            columns: header.into_iter().chain(rows).collect(),
            controls,
            is_ready: intake.is_ready(),
        })
    }
}

pub(super) fn set(intake: &mut Intake, key: &str, texts: &[String]) -> Result<()> {
    let (first, places) =
        (texts.first().map_or("", String::as_str), || texts.iter().filter_map(|text| text.parse::<usize>().ok()));
    match key {
        "suits" => intake.suits_size = first == "1",
        "label" => places().for_each(|place| intake.choose_label(place)),
        "columns" => {
            let roles: Vec<Role> = intake.columns().iter().take(MOST_COLUMNS).map(|column| column.role).collect();
            for (place, role) in roles.into_iter().enumerate() {
                if is_used(role) != places().any(|ticked| ticked == place) {
                    intake.set_used(place, !is_used(role));
                }
            }
        }
        key => intake.correct(key, typed(first))?,
    }
    Ok(())
}
