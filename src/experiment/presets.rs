//! The experiments that ship with the program. A released preset never changes.

use std::path::Path;
use std::sync::OnceLock;

use super::Experiment;
use crate::error::{Result, bad_input, nearest};

#[derive(Debug, PartialEq)]
pub struct Preset {
    pub name: &'static str,
    /// The file, as users would write it.
    pub text: &'static str,
    /// The figures of the paper that it draws, if any.
    pub paper: &'static str,
    /// A zip of its results folder. A browser fetches it when it is needed, so there it is empty.
    stored: Option<&'static [u8]>,
    parsed: OnceLock<Experiment>,
}

#[cfg(not(target_arch = "wasm32"))]
macro_rules! stored {
    ($name:literal) => {
        include_bytes!(concat!("../../stored/", $name, ".zip"))
    };
}

#[cfg(target_arch = "wasm32")]
macro_rules! stored {
    ($name:literal) => {
        &[]
    };
}

macro_rules! preset {
    ($name:literal) => {
        preset!($name, "", None)
    };
    ($name:literal, $paper:literal) => {
        preset!($name, $paper, Some(stored!($name)))
    };
    ($name:literal, $paper:literal, $stored:expr) => {
        Preset {
            name: $name,
            text: include_str!(concat!("../../experiments/", $name, ".toml")),
            paper: $paper,
            stored: $stored,
            parsed: OnceLock::new(),
        }
    };
}

pub static PRESETS: &[Preset] = &ALL;

static ALL: [Preset; 30] = [
    preset!("quickstart"),
    preset!("step-drop"),
    preset!("early-or-late"),
    preset!("sample-size"),
    preset!("spirals"),
    preset!("stability-convex"),
    preset!("stability-early"),
    preset!("notmnist-mlp", "Figures 2 and 5"),
    preset!("mnist-mlp", "Section 5.1"),
    preset!("notmnist-tuned", "Table 1"),
    preset!("logistic-samples", "Figures 4, 10 and 11"),
    preset!("logistic-epochs", "Figures 4 and 12 to 14"),
    preset!("logistic-notmnist", "Figures 6 to 9"),
    preset!("logistic-mnist", "Figures 6 to 9"),
    preset!("cifar10-resnet20", "Figure 2", None),
    preset!("cifar10-small"),
    preset!("imagenet-resnet18", "Figures 1 and 3", None),
    preset!("imagenette-resnet18"),
    preset!("logistic-samples-fashion"),
    preset!("logistic-epochs-fashion"),
    preset!("logistic-notmnist-fashion"),
    preset!("logistic-mnist-fashion"),
    preset!("lesson-gap"),
    preset!("lesson-ravine"),
    preset!("lesson-when-to-stop"),
    preset!("lesson-too-much"),
    preset!("lesson-step-drop"),
    preset!("lesson-one-example"),
    preset!("lesson-counterexample"),
    preset!("lesson-how-loose"),
];

impl Preset {
    pub fn named(name: &str) -> Result<&'static Self> {
        PRESETS.iter().find(|preset| preset.name == name).ok_or_else(|| {
            let alike = nearest(name, PRESETS.iter().map(|preset| preset.name)).unwrap_or_default();
            bad_input!("no preset is called `{name}`; the nearest is `{alike}`, and `sgdem presets` lists all")
        })
    }

    /// The one that ships with the results of these settings.
    pub fn with_results_of(experiment: &Experiment) -> Option<&'static Self> {
        PRESETS.iter().find(|preset| preset.stored.is_some() && preset.experiment().trains_like(experiment))
    }

    pub fn experiment(&self) -> Experiment {
        self.parsed.get_or_init(|| Experiment::parse(self.text, Path::new("")).expect("the presets are valid")).clone()
    }

    /// A zip of its results, if it ships with them.
    pub fn stored(&self) -> Option<&'static [u8]> {
        self.stored
    }
}
