//! The tables that say how results are shown, values as people type them, and generated data.

use std::path::Path;

use sgdem::data::DataSpec;
use sgdem::experiment::{Experiment, KEYS, Metric, PRESETS, plain, typed};
use sgdem::sweep::Plan;

use crate::support::*;

#[test]
fn every_preset_survives_being_written_and_read() {
    for preset in PRESETS {
        let (experiment, text) = (preset.experiment(), preset.experiment().to_toml());
        let read = Experiment::parse(&text, Path::new("")).unwrap();
        assert!(read.trains_like(&experiment) && read.to_toml() == text, "{}", preset.name);
        assert_eq!(
            (&read.figure, &read.tune, &read.lesson),
            (&experiment.figure, &experiment.tune, &experiment.lesson)
        );
        if experiment.settings().kind.is_resnet() {
            let (own, keys) = (Problem::images([4, 4, 3], 3, [3000, 2000]), "data.image_size=4");
            let mut experiment = changed(&experiment, keys);
            experiment.set("data.source", own.folder.path().to_str().unwrap()).unwrap();
            sgdem::figure::check(&Plan::new(&experiment, None).unwrap().outline).unwrap();
        } else if preset.stored().is_none() {
            sgdem::figure::check(&Plan::new(&experiment, None).unwrap().outline).unwrap();
        }
    }
}

#[test]
fn a_mistake_in_those_tables_gives_its_line() {
    for (text, named) in [
        ("[[figure]]\ny = 'gap'\n[[figure]]\ny = 'los'", "line 6: `figure.y` must be one of train_loss, test_loss"),
        (
            "[[figure]]\nx = 'step_size'",
            "line 4: `figure.x` must be `step`, `epoch` or a swept key: `step_size` is not swept",
        ),
        ("[[figure]]\nseris = []", "line 4: unknown key `seris`; the nearest known key is `figure.series`"),
        ("[[figure]]\nwhere = 3", "line 4: `figure.where` must be a table"),
        ("[[figure]]\nlog = 'z'", "line 4: `figure.log` must be x, y, xy or none"),
        ("[figure]\ny = 'gap'", "line 3: `figure` takes a table for each panel, written [[figure]]"),
        ("[compare]\nmetric = 'gap'", "line 4: `compare.metric` must be test_loss or test_accuracy"),
        ("[compare]\ntune = ['steps']", "line 4: compare.tune: `steps` is not swept; the swept keys are: momentum"),
        ("[lesson]\ncontrols = ['lr']", "line 4: lesson.controls: unknown key `lr`"),
        ("[lesson]\nview = 'movie'", "line 4: `lesson.view` must be one of sweep"),
        ("[leson]", "line 3: unknown table [leson]; the nearest known table is [lesson]"),
    ] {
        let error = Experiment::parse(&format!("[sweep]\nmomentum = [0, 0.9]\n{text}"), Path::new("")).unwrap_err();
        assert!(error.to_string().starts_with(named), "{error}");
    }
}

#[test]
fn fixing_a_key_takes_it_out_of_the_figure_and_the_comparison() {
    let keys = "sweep.steps=[1, 2]; sweep.momentum=[0, 0.9]; compare.tune=steps; figure.x=steps; figure.series=[steps, momentum]";
    let fixed = experiment(&format!("{keys}; figure.where={{steps = 1}}; train.steps=3"));
    let read = Experiment::parse(&fixed.to_toml(), Path::new("")).unwrap();
    assert!(read.figure[0].x.is_none() && read.figure[0].only.is_empty() && read.tune == Some(Vec::new()));
}

#[test]
fn what_a_field_shows_can_be_typed_back() {
    let keys = "data.classes=['a b', '7']; data.train_size=10%; model.hidden=[3, 4]; train.steps=2 epochs; train.step_size=1e-12";
    let full = experiment(&format!(
        "{keys}; train.step_drops=[[50%, .1], [3 epochs, 2]]; train.momentum_shape=[[0, 1], [40%, 0]]"
    ));
    let mut again = Experiment::default();
    for key in KEYS.iter().rev() {
        let text = key.get(full.settings()).map_or_else(|| key.absent_word().unwrap().into(), |value| plain(&value));
        again.set(&key.to_string(), typed(&text)).unwrap();
    }
    assert_eq!(again, full);
    assert!(typed(&format!("{}a{}", "[".repeat(100_000), "]".repeat(100_000))).is_str());
}

#[test]
fn gaussian_data_is_that_of_the_theory() {
    let data =
        DataSpec::new(experiment("data.source=gaussian; data.scale=none").settings()).unwrap().load(None).unwrap();
    let (mut row, mut agreeing) = ([0.0; 5], 0.0);
    for (index, label) in data.labels.iter().enumerate() {
        data.gather(index as u32, &mut row);
        assert!((row.iter().map(|x| x * x).sum::<f32>() - 1.0).abs() < 1e-5);
        agreeing += f64::from((row[0] > 0.0) == (*label == 1)) / data.labels.len() as f64;
    }
    // The integral of Φ(|x| / 0.3) · 3(1 − x²) / 4 from −1 to 1 is 0.8312, and the standard error is 0.003.
    assert!((agreeing - 0.8312).abs() < 0.008, "{agreeing}");
}

#[test]
fn generated_data_never_changes_and_takes_its_keys() {
    let hash =
        |source: &str| Plan::new(&experiment(&format!("data.source={source}")), None).unwrap().outline.facts.data_hash;
    assert_eq!(
        ["spirals", "moons", "gaussian", "ravine"].map(|source| hash(source)[..8].to_owned()),
        ["7b86e2f6", "3cd878dc", "46a7a5dc", "a57dac97"]
    );

    let results = sgdem::run(
        &experiment("data.source=moons; data.dimensions=4; sweep.noise=[0, 2]; train.step_size=0.05"),
        &cpu(1),
    )
    .unwrap();
    let accuracy = |run| results.value(run, Metric::TestAccuracy).unwrap();
    assert!(results.outline.facts.features == 4 && accuracy(0) > 0.97 && accuracy(1) < 0.7);
    let error = Plan::new(&experiment("data.noise=0.1"), None).err().unwrap();
    assert!(error.to_string().contains("use `data.label_noise`"));
}
