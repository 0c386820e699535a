//! The `[[figure]]` tables: what each panel shows.

use toml::{Table, Value};

use super::values::{Parsed, ToValue, choice, text};
use super::{Experiment, Key, Metric, unknown_in};
use crate::error::{Result, bad_input, require};
use crate::limits;

choice!(PanelKind { Lines = "lines", HeatMap = "heat-map", Bounds = "bounds" });

/// What runs along the x axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Along {
    Key(&'static Key),
    Step,
    Epoch,
}

impl Along {
    pub fn word(self) -> &'static str {
        match self {
            Self::Key(key) => key.name,
            Self::Step => "step",
            Self::Epoch => "epoch",
        }
    }

    /// The best t_d is chosen at the end of training, and among the values of t_d, so it needs another key.
    pub fn suits_best_momentum_steps(self) -> bool {
        matches!(self, Self::Key(key) if key.name != "momentum_steps")
    }
}

/// What runs along the y axis, or gives a heat map its colours.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Plotted {
    Metric(Metric),
    /// The value of t_d that does best.
    BestMomentumSteps,
}

impl Plotted {
    pub fn word(self) -> &'static str {
        match self {
            Self::Metric(metric) => metric.word(),
            Self::BestMomentumSteps => "best_momentum_steps",
        }
    }

    /// Its name for people, and what it is.
    pub fn title(self) -> (&'static str, &'static str) {
        match self {
            Self::Metric(metric) => metric.title(),
            Self::BestMomentumSteps => ("Best time with momentum", ""),
        }
    }

    fn parse(value: &Value) -> Parsed<Self> {
        let best = Self::BestMomentumSteps;
        if value.as_str() == Some(best.word()) {
            return Ok(best);
        }
        Metric::parse(value).map(Self::Metric).map_err(|metrics| format!("{metrics}, {}", best.word()))
    }
}

impl From<Metric> for Plotted {
    fn from(metric: Metric) -> Self {
        Self::Metric(metric)
    }
}

impl PartialEq<Metric> for Plotted {
    fn eq(&self, metric: &Metric) -> bool {
        *self == Self::Metric(*metric)
    }
}

/// Which axes are logarithmic.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Log {
    pub x: bool,
    pub y: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PanelSpec {
    pub kind: PanelKind,
    /// By default t_d, or else the first swept key, or else the step.
    pub x: Option<Along>,
    pub y: Plotted,
    /// The keys that get a line each. Other swept keys get a panel each. By default all get lines, if those are few.
    pub series: Option<Vec<&'static Key>>,
    /// `where`: the value, or the list of values, to keep of a key.
    pub only: Vec<(&'static Key, Value)>,
    /// By default x is logarithmic if its values span decades.
    pub log: Option<Log>,
    pub title: Option<String>,
}

impl PanelSpec {
    const KEYS: [&str; 7] = ["x", "y", "series", "where", "log", "kind", "title"];

    pub fn of(y: Metric) -> Self {
        Self { kind: PanelKind::Lines, x: None, y: y.into(), series: None, only: Vec::new(), log: None, title: None }
    }

    pub(super) fn set(&mut self, name: &str, value: &Value, experiment: &Experiment) -> Result<()> {
        let wrong = |expected: String| bad_input!("`figure.{name}` must be {expected}, not {value}");
        let place = |error: crate::Error| error.at(format!("figure.{name}"));
        match name {
            "kind" => self.kind = PanelKind::parse(value).map_err(wrong)?,
            "y" => self.y = Plotted::parse(value).map_err(wrong)?,
            "log" => self.log = Some(log(value).map_err(wrong)?),
            "title" => self.title = Some(text(value).map_err(wrong)?),
            "series" => self.series = Some(experiment.swept_keys(value).map_err(place)?),
            "x" => {
                self.x =
                    Some(match text(value).map_err(wrong)?.as_str() {
                        "step" => Along::Step,
                        "epoch" => Along::Epoch,
                        key => Along::Key(experiment.swept_key(key).map_err(|error| {
                            bad_input!("`figure.x` must be `step`, `epoch` or a swept key: {error}")
                        })?),
                    });
            }
            "where" => {
                let table = value.as_table().ok_or_else(|| wrong("a table such as { momentum = 0.9 }".into()))?;
                let kept = |(name, value): (&String, &Value)| Ok((experiment.swept_key(name)?, value.clone()));
                self.only = table.iter().map(kept).collect::<Result<_>>().map_err(place)?;
            }
            _ => return Err(unknown_in("figure", name, &Self::KEYS)),
        }
        Ok(())
    }

    /// Drops an x axis or bounds that the panel had for a metric, if it now shows the best t_d and cannot have them.
    pub fn suit_to_y(&mut self) {
        if self.y == Plotted::BestMomentumSteps {
            self.x.take_if(|x| !x.suits_best_momentum_steps());
            if self.kind == PanelKind::Bounds {
                self.kind = PanelKind::Lines;
            }
        }
    }

    /// For a key that is no longer swept.
    pub(super) fn forget(&mut self, key: &Key) {
        if key.name == "momentum_steps" && self.y == Plotted::BestMomentumSteps {
            (self.y, self.title) = (Metric::TestLoss.into(), None);
        }
        self.x.take_if(|x| matches!(x, Along::Key(own) if *own == key));
        self.series.iter_mut().for_each(|series| series.retain(|own| *own != key));
        self.only.retain(|(own, _)| *own != key);
    }

    /// Its keys and values, without those that are at their defaults.
    pub(super) fn entries(&self) -> Vec<(&'static str, Value)> {
        let only: Table = self.only.iter().map(|(key, value)| (key.name.to_owned(), value.clone())).collect();
        let log = |log: Log| [["none", "y"], ["x", "xy"]][usize::from(log.x)][usize::from(log.y)].into();
        let values = [
            self.x.map(|x| x.word().into()),
            Some(self.y.word().into()),
            self.series.as_ref().map(|keys| keys.iter().map(|key| key.name).collect::<Vec<_>>().into()),
            (!only.is_empty()).then(|| only.into()),
            self.log.map(log),
            self.kind.to_value().filter(|_| self.kind != PanelKind::Lines),
            self.title.to_value(),
        ];
        Self::KEYS.into_iter().zip(values).filter_map(|(name, value)| Some((name, value?))).collect()
    }
}

fn log(value: &Value) -> Parsed<Log> {
    let word = match value {
        Value::Boolean(on) => Some(if *on { "y" } else { "none" }.into()),
        Value::Array(axes) => axes.iter().map(Value::as_str).collect::<Option<String>>(),
        other => other.as_str().map(String::from),
    };
    match word.as_deref() {
        Some("none" | "") => Ok(Log::default()),
        Some("xy" | "yx" | "both") => Ok(Log { x: true, y: true }),
        Some(axis @ ("x" | "y")) => Ok(Log { x: axis == "x", y: axis == "y" }),
        _ => Err("x, y, xy or none".into()),
    }
}

impl Experiment {
    /// The panels of its figure: by default the gap, and the metric that the verdict compares.
    pub fn panels(&self) -> Vec<PanelSpec> {
        match self.figure.is_empty() {
            true => [Metric::Gap, self.compared_metric()].map(PanelSpec::of).into(),
            false => self.figure.clone(),
        }
    }

    /// `figure = [{…}, …]`.
    pub(super) fn set_panels(&mut self, value: &Value) -> Result<()> {
        let tables: Option<Vec<&Table>> = value.as_array().and_then(|all| all.iter().map(Value::as_table).collect());
        let tables = tables.ok_or_else(|| bad_input!("`figure` takes a table for each panel, written [[figure]]"))?;
        require!(tables.len() <= limits::PANELS, "a figure may have at most {} panels", limits::PANELS);
        let panel = |table: &Table| {
            let mut panel = PanelSpec::of(Metric::Gap);
            table.iter().try_for_each(|(name, value)| panel.set(name, value, self)).map(|()| panel)
        };
        self.figure = tables.into_iter().map(panel).collect::<Result<_>>()?;
        Ok(())
    }

    /// `figure.key = value` changes every panel. Panels that then agree become one.
    pub(super) fn set_in_panels(&mut self, name: &str, value: &Value) -> Result<()> {
        let mut changed = Vec::new();
        for mut panel in self.panels() {
            panel.set(name, value, self)?;
            if name == "y" {
                panel.suit_to_y();
            }
            if !changed.contains(&panel) {
                changed.push(panel);
            }
        }
        self.figure = changed;
        Ok(())
    }
}
