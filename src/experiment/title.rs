//! Takes a preset's title off an experiment whose data is no longer the preset's.

use super::{Experiment, PRESETS};
use crate::fetch::file_name;

impl Experiment {
    /// Replaces a preset's title by one that names the data, if the data has been replaced. A lesson's names no data.
    pub fn fit_title_to_data(&mut self) {
        // Looking for the text first spares parsing every preset.
        let presets =
            PRESETS.iter().filter(|preset| preset.text.contains(&self.title)).map(|preset| preset.experiment());
        let namesakes: Vec<Self> =
            presets.filter(|preset| preset.title == self.title && preset.lesson.is_none()).collect();
        if !namesakes.is_empty() && !namesakes.iter().any(|preset| self.has_data_of(preset)) {
            let data = match self.swept("source") {
                Some(_) => "several data sets".into(),
                None => file_name(self.settings.source.as_deref().unwrap_or_default()),
            };
            self.title = format!("An experiment on {data}");
        }
    }

    fn has_data_of(&self, preset: &Self) -> bool {
        // A results folder gives a named data set by its path.
        let source = self.settings.source.as_deref().map(file_name);
        let has_source = self.swept("source").is_none() && source == preset.settings.source.as_deref().map(file_name);
        let has_classes = self.swept("classes").is_none() && self.settings.classes == preset.settings.classes;
        has_source && (has_classes || preset.settings.classes.is_none())
    }
}
