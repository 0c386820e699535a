//! Settings that suit the size of some new data.

use toml::Value;

use super::offers::{round_numbers, set};
use crate::data::Account;
use crate::experiment::{Experiment, KEYS, PRESETS, Settings, Size};

/// The examples that a first sweep trains and tests on, at most, so that it takes seconds.
const MOST_TRAIN: usize = 5000;
const MOST_TEST: usize = 2000;
/// The mean squared length of the inputs that the step size of `quickstart` suits.
const USUAL_SQUARED_NORM: f64 = 40.0;

/// The draft, without sizes that its data cannot give.
pub(super) fn fitted(draft: &Experiment, account: &Account) -> Experiment {
    let (mut experiment, Settings { train_size, test_size, .. }, parts) =
        (draft.clone(), draft.settings(), account.parts);
    let drawn = if parts.test > 0 { 0 } else { test_size.unwrap_or(Size::Percent(20.0)).of(parts.train) };
    if train_size.is_some_and(|size| size.of(1).saturating_add(drawn) > parts.train)
        && draft.swept("train_size").is_none()
    {
        set(&mut experiment, "data.train_size", "all");
    }
    experiment
}

/// The sweep of `quickstart` on the draft's data.
pub(super) fn suited(draft: &Experiment, account: &Account, squared_norm: f64) -> Experiment {
    let mut experiment = PRESETS[0].experiment();
    experiment.title.clone_from(&draft.title);
    for key in KEYS.iter().filter(|key| key.table == "data" && !matches!(key.name, "validation_size" | "label_noise")) {
        key.get_as_set(draft.settings()).into_iter().for_each(|value| set(&mut experiment, &key.to_string(), value));
    }
    let (parts, at_most) = (
        account.parts,
        |count: usize, most: usize, absent: &str| if count > most { Value::from(most as i64) } else { absent.into() },
    );
    let drawn = if parts.test == 0 { parts.train / 5 } else { 0 };
    let pool = parts.train - drawn.min(MOST_TEST);
    set(&mut experiment, "data.test_size", at_most(parts.test + drawn, MOST_TEST, "auto"));
    set(&mut experiment, "data.train_size", at_most(pool, MOST_TRAIN, "all"));
    // Thirty epochs at ten examples a step, as there.
    set(&mut experiment, "train.steps", (3 * pool).next_multiple_of(100).clamp(300, 3000) as i64);
    // A small test set is noisy, and more seeds cost little then.
    let seeds = if account.features > 1000 {
        4
    } else if account.features <= 100 && pool <= 2000 {
        20
    } else {
        8
    };
    set(&mut experiment, "sweep.seeds", seeds);
    let most = experiment.settings().step_size * USUAL_SQUARED_NORM / squared_norm.max(USUAL_SQUARED_NORM);
    set(&mut experiment, "train.step_size", round_numbers(false).rfind(|size| *size <= 1.001 * most).unwrap_or(most));
    experiment
}
