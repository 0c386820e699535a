//! The experiments that ship with the program. A released preset never changes.

use std::path::Path;

use super::Experiment;
use crate::error::{Result, bad_input, some_of};

pub struct Preset {
    pub name: &'static str,
    /// The file, as users would write it.
    pub text: &'static str,
}

macro_rules! presets {
    ($($name:literal),*) => {
        &[$(Preset { name: $name, text: include_str!(concat!("../../experiments/", $name, ".toml")) }),*]
    };
}

pub static PRESETS: &[Preset] = presets!["quickstart", "step-drop", "early-or-late", "sample-size"];

impl Preset {
    pub fn named(name: &str) -> Result<&'static Self> {
        PRESETS.iter().find(|preset| preset.name == name).ok_or_else(|| {
            bad_input!("no preset is called `{name}`; the presets are {}", some_of(PRESETS.iter().map(|p| p.name)))
        })
    }

    pub fn experiment(&self) -> Experiment {
        Experiment::parse(self.text, Path::new("")).expect("the presets are valid")
    }
}
