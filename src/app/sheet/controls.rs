//! A control for any key, out of the few kinds that HTML has.

use std::collections::HashSet;

use serde::Serialize;
use toml::Value;

use crate::app::App;
use crate::app::offers::{self, BUILT_IN, SOURCES, USUAL_MOMENTA};
use crate::error::{Result, bad_input, require};
use crate::experiment::{Experiment, KEYS, Key, as_number, plain, typed};
use crate::figure::When;
use crate::theory::Dials;

/// The name of the control that replays a close-up.
const REPLAY: &str = "replay";
const REPLAY_STOPS: u32 = 20;
const MOST_TICKS: usize = 12;

#[derive(Debug, Serialize)]
pub struct Control {
    pub key: String,
    pub label: String,
    pub help: &'static str,
    pub input: Input,
    /// Whether it only changes what is shown, and so can follow a drag.
    pub is_quick: bool,
    /// A field has one, which holds its text.
    pub offers: Vec<Offer>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum Input {
    Slider,
    List,
    /// Of a swept key.
    Ticks,
    Field,
    /// Its offers are off and on.
    Switch,
}

#[derive(Debug, Serialize)]
pub struct Offer {
    pub label: String,
    pub text: String,
    pub is_chosen: bool,
}

fn offer(value: &Value, is_chosen: bool) -> Offer {
    Offer { label: plain(value), text: plain(value), is_chosen }
}

/// Each value once. Numbers go in order, by unit.
fn offers_among(mut values: Vec<Value>, chosen: &[Value]) -> Vec<Offer> {
    fn place(value: &Value) -> Option<(&str, f64)> {
        let (number, unit) = as_number(value).map(|number| (number, "")).or(offers::number_and_unit(value))?;
        Some((unit, number))
    }
    values.extend_from_slice(chosen);
    if values.iter().all(|value| place(value).is_some()) {
        values.sort_by(|a, b| place(a).partial_cmp(&place(b)).expect("they are numbers"));
    }
    let (chosen, mut seen): (HashSet<String>, _) = (chosen.iter().map(plain).collect(), HashSet::new());
    values.retain(|value| seen.insert(plain(value)));
    values.iter().map(|value| offer(value, chosen.contains(&plain(value)))).collect()
}

impl Control {
    /// What the link began with stays on offer, so that the offers do not move under the pointer.
    pub(super) fn new(app: &App, key: &'static Key) -> Self {
        let experiment = &app.lab.experiment;
        let value = key.get_as_set(experiment.settings()).unwrap_or("".into());
        let first =
            app.first.swept(key.name).map_or(key.get(app.first.settings()).into_iter().collect(), <[_]>::to_vec);
        let usual: Vec<Value> = match key.name {
            // A browser could not train other values.
            _ if experiment.swept(key.name).is_some() && experiment.has_named_source() => Vec::new(),
            "momentum" => USUAL_MOMENTA.map(Value::from).into(),
            "momentum_shape" => ["early", "late", "ramp-down"].map(Value::from).into(),
            "momentum_steps" => (0..=20).map(|part| format!("{}%", 5 * part).into()).collect(),
            _ => key.choices.iter().map(|word| typed(word)).collect(),
        };
        // The offer without a text stands for what the link began with.
        let named = |all: Vec<(String, String)>, name_of: fn(&Experiment) -> String| {
            let (first, current) = (name_of(&app.first), name_of(experiment));
            let others = all.into_iter().filter(|(label, _)| *label != first);
            let all = [(first.clone(), String::new())].into_iter().chain(others);
            all.map(|(label, text)| Offer { is_chosen: label == current, label, text }).collect()
        };
        let (input, offers) = match (key.name, experiment.swept(key.name), offers::slider_range(&app.lab, key)) {
            // As in the app, it picks one of the swept values, for the ring, the curves and the close-ups.
            ("momentum_steps", Some(values), _) => {
                let after: usize = experiment
                    .sweep()
                    .iter()
                    .skip_while(|axis| axis.key != key)
                    .skip(1)
                    .map(|axis| axis.values.len())
                    .fold(1, usize::saturating_mul);
                let chosen = app.viewer.point(experiment) / after % values.len();
                (Input::Slider, values.iter().enumerate().map(|(place, value)| offer(value, place == chosen)).collect())
            }
            (_, Some(values), _) => match offers_among([first, usual].concat(), values) {
                ticks if ticks.len() <= MOST_TICKS => (Input::Ticks, ticks),
                _ => (Input::Field, vec![offer(&values.iter().map(plain).collect::<Vec<_>>().join(", ").into(), true)]),
            },
            ("source", ..) => {
                let sources = SOURCES[..BUILT_IN].iter().map(|(name, words)| ((*words).into(), (*name).into()));
                (Input::List, named(sources.collect(), offers::source_name))
            }
            ("hidden" | "kind", ..) => {
                let networks = offers::networks(experiment).into_iter().map(|(name, network)| (name, network.word()));
                (Input::List, named(networks.collect(), offers::model_name))
            }
            (_, None, Some(range)) => {
                let unit = offers::number_and_unit(&value).map(|(_, unit)| unit);
                let range = unit.map_or(range, |_| 1.0..=100.0);
                let numbers: Vec<f64> = match *range.start() > 0.0 {
                    true => offers::round_numbers(!value.is_float())
                        .filter(|x| range.contains(x))
                        .chain([*range.end()])
                        .collect(),
                    false => (0..=10).map(|part| f64::from(part) * range.end() / 10.0).collect(),
                };
                let stops = numbers.into_iter().map(|x| unit.map_or(x.into(), |unit| format!("{x}{unit}").into()));
                (Input::Slider, offers_among(stops.chain(first).collect(), &[value]))
            }
            ("momentum" | "momentum_steps", ..) => (Input::Slider, offers_among([first, usual].concat(), &[value])),
            _ if !usual.is_empty() => (Input::List, offers_among([usual, first].concat(), &[value])),
            _ => (Input::Field, vec![offer(&value, true)]),
        };
        let label = offers::control_name(key);
        let is_quick = key.name == "momentum_steps" && experiment.swept(key.name).is_some();
        Self { key: key.name.into(), label, help: key.help, input, is_quick, offers }
    }

    /// For views that are about the way, and not the end.
    pub(super) fn replay(app: &App) -> Option<Self> {
        let steps = app.viewer.close_up.as_ref()?.as_ref().ok()?.runs.first()?.steps;
        let stop = |stop: u32| Offer {
            label: format!("step {}", when(stop).step(steps)),
            text: stop.to_string(),
            is_chosen: when(stop) == app.viewer.when,
        };
        let (label, help) = ("Training time".into(), "Replays the training up to here.");
        Some(Self {
            key: REPLAY.into(),
            label,
            help,
            input: Input::Slider,
            is_quick: true,
            offers: (1..=REPLAY_STOPS).map(stop).collect(),
        })
    }
}

fn when(stop: u32) -> When {
    if stop >= REPLAY_STOPS { When::End } else { When::Share(f64::from(stop) / f64::from(REPLAY_STOPS)) }
}

pub fn set(app: &mut App, name: &str, texts: &[String]) -> Result<()> {
    let first = texts.first().ok_or_else(|| bad_input!("Keep at least one value."))?;
    if name == REPLAY {
        app.viewer.when = when(first.parse().unwrap_or(REPLAY_STOPS));
        return Ok(());
    }
    if name.starts_with(Dials::PREFIX) {
        return super::dials::set(app, name, first);
    }
    let key = Key::called(name)?;
    let (input, experiment) = (Control::new(app, key).input, &mut app.lab.experiment);
    match (key.name, experiment.swept(key.name)) {
        ("momentum_steps", Some(values)) => {
            let value = values.iter().find(|value| plain(value) == *first).cloned();
            value.into_iter().for_each(|value| app.viewer.select_value(key, value));
        }
        (_, Some(_)) if input == Input::Field => {
            experiment.set(&format!("sweep.{name}"), typed(&format!("[{first}]")))?
        }
        (_, Some(values)) => {
            // A value keeps its type, so that ticking it again gives the very settings that there were.
            let known = || values.iter().chain(app.first.swept(key.name).unwrap_or_default());
            let value = |text: &String| known().find(|value| plain(value) == *text).cloned().unwrap_or(typed(text));
            let values: Vec<Value> = texts.iter().map(value).collect();
            experiment.set(&format!("sweep.{name}"), values)?;
        }
        ("source" | "hidden" | "kind", _) if first.is_empty() => {
            let is_about = |other: &&Key| match key.name {
                "source" => other.table == "data" && !matches!(other.name, "train_size" | "label_noise"),
                _ => matches!(other.name, "hidden" | "kind"),
            };
            for other in KEYS.iter().filter(is_about).filter(|other| app.first.swept(other.name).is_none()) {
                let value = other.get_as_set(app.first.settings());
                value.into_iter().try_for_each(|value| experiment.set(&other.to_string(), value))?;
            }
            if key.name == "source" {
                experiment.title = app.first.title.clone();
            }
        }
        ("source", _) => {
            require!(SOURCES.iter().any(|source| source.0 == first), "there is no data set `{first}`");
            offers::choose_source(experiment, first);
        }
        ("hidden" | "kind", _) => {
            let found =
                offers::networks(experiment).into_iter().map(|(_, network)| network).find(|own| own.word() == *first);
            offers::choose_network(experiment, found.ok_or_else(|| bad_input!("there is no model `{first}`"))?);
        }
        _ => experiment.set(
            &key.to_string(),
            key.absent_word().filter(|_| first.trim().is_empty()).map_or(typed(first), Value::from),
        )?,
    }
    Ok(())
}
