//! The assignments that turn one experiment into another, which is what a link holds.

use toml::{Table, Value};

use super::{Experiment, KEYS, Lesson, plain, value_for};

impl Experiment {
    /// The keys and texts for [`Self::apply`] that make `target` of this one. `None` if `target` lacks a source.
    pub(crate) fn changes_to(&self, target: &Self) -> Option<Vec<(String, String)>> {
        let (mut now, mut changes) = (self.clone(), Vec::new());
        let mut change = |now: &mut Self, key: String, value: Value| {
            changes.push((key.clone(), text_for(&key, &value)));
            now.set(&key, value).ok()
        };
        if now.title != target.title {
            change(&mut now, "title".into(), target.title.as_str().into())?;
        }
        for key in KEYS.iter().filter(|key| target.swept(key.name).is_none()) {
            if self.swept(key.name).is_some() || key.get(&now.settings) != key.get(&target.settings) {
                change(&mut now, key.to_string(), key.get_as_set(&target.settings)?)?;
            }
        }
        // A newly swept key goes last. So a key that is out of order is first fixed, and then swept again.
        let mut own_keys = now.sweep.iter().map(|axis| axis.key);
        let in_order = target.sweep.iter().take_while(|axis| own_keys.any(|key| key == axis.key)).count();
        for axis in target.sweep[in_order..].iter().filter(|axis| self.swept(axis.key.name).is_some()) {
            change(&mut now, axis.key.to_string(), axis.values[0].clone())?;
        }
        for axis in &target.sweep {
            if now.swept(axis.key.name) != Some(&axis.values) {
                change(&mut now, format!("sweep.{}", axis.key.name), axis.values.clone().into())?;
            }
        }

        match &target.tune {
            tune if *tune == now.tune => {}
            None => change(&mut now, "compare".into(), "none".into())?,
            Some(keys) => {
                change(&mut now, "compare.tune".into(), keys.iter().map(|key| key.name).collect::<Vec<_>>().into())?;
            }
        }
        if now.compared_metric() != target.compared_metric() {
            change(&mut now, "compare.metric".into(), target.compared_metric().word().into())?;
        }
        if now.figure != target.figure {
            let table =
                |entries: Vec<(&str, Value)>| entries.into_iter().map(|(k, v)| (k.into(), v)).collect::<Table>();
            let panels: Vec<Table> = target.figure.iter().map(|panel| table(panel.entries())).collect();
            change(&mut now, "figure".into(), panels.into())?;
        }
        match &target.lesson {
            None if now.lesson.is_some() => change(&mut now, "lesson".into(), "none".into())?,
            None => {}
            Some(lesson) => {
                let own = now.lesson.clone().unwrap_or_default().values();
                for (((name, _), value), own) in Lesson::KEYS.into_iter().zip(lesson.values()).zip(own) {
                    if value != own || (now.lesson.is_none() && *lesson == Lesson::default()) {
                        change(&mut now, format!("lesson.{name}"), value)?;
                    }
                }
            }
        }
        Some(changes)
    }
}

/// The shortest text that reads back as this value.
pub(crate) fn text_for(key: &str, value: &Value) -> String {
    fn tight(value: &Value, leaf: fn(&Value) -> String) -> String {
        match value {
            Value::Array(items) => {
                format!("[{}]", items.iter().map(|item| tight(item, leaf)).collect::<Vec<_>>().join(","))
            }
            other => leaf(other),
        }
    }
    let short = tight(value, plain);
    if value_for(key, &short) == *value { short } else { tight(value, Value::to_string) }
}
