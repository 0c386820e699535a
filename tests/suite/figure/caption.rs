//! What a figure's caption says.

use sgdem::experiment::KEYS;
use sgdem::figure::{Figure, When};

use super::texts;
use crate::support::*;
use crate::verdict::made_up;

#[test]
fn the_caption_has_the_shared_settings_and_no_swept_one() {
    let keys = "sweep.momentum_steps=[0, 30]; sweep.step_size=[0.05]; data.label_noise=0.2; train.weight_decay=0.001";
    let results = made_up(keys, |_, _| 0.5);
    let settings = "Settings: label noise 0.2, T = 30, batch size 10, α = 0.05, μ = 0.9, γ = 0.001.";
    assert!(texts(&results).join(" ").contains(settings), "{:?}", texts(&results));
    assert!(Figure::tree(&results, 0, None, When::End).caption.ends_with(settings));

    // The line above the figure cannot name a model whose width is swept.
    let widths = Figure::of(&made_up("sweep.hidden=[[4], [8]]; model.activation=tanh", |_, _| 0.5));
    assert!(widths.caption.contains("activation tanh") && !widths.caption.contains("hidden"), "{}", widths.caption);
}

#[test]
fn every_setting_that_changes_a_run_changes_the_words_of_the_figure() {
    let changes = [
        "data.source=moons",
        "data.classes=[1, 2, 3]",
        "data.test_size=50",
        "data.validation_size=50",
        "data.train_size=50",
        "data.downsample=2",
        "data.image_size=14",
        "data.scale=standard",
        "data.label_noise=0.1",
        "model.kind=linear",
        "model.hidden=[7]",
        "model.activation=gelu",
        "model.bias=false",
        "train.steps=31",
        "train.batch_size=4",
        "train.sampling=shuffle",
        "train.step_size=0.3",
        "train.step_decay=0.5",
        "train.step_drops=[[10, 0.1]]",
        "train.momentum=0.5",
        "train.momentum_steps=7",
        "train.momentum_shape=late",
        "train.method=matched-sgd",
        "train.weight_decay=0.1",
        "train.radius=2",
        "train.average=true",
        "train.augment=true",
        "train.replicas=2",
        "sweep.first_seed=5",
        "stability.change=flip",
    ];
    let is_listed = |name: &str| changes.iter().any(|change| change.starts_with(&format!("train.{name}=")));
    assert!(KEYS.iter().filter(|key| key.table == "train").all(|key| is_listed(key.name)));
    let words = |keys: &str| {
        let results = made_up(keys, |_, _| 0.5);
        format!("{} {}", results.outline.facts.description, Figure::of(&results).caption)
    };
    let usual = words("");
    for change in changes {
        assert_ne!(words(change), usual, "{change}");
    }
    assert_ne!(words("data.classes=[1, 2, 3]"), words("data.classes=[1, 2, 4]"));
}

#[test]
fn the_caption_does_not_claim_that_another_test_set_would_keep_the_differences() {
    let results = sgdem::run(&experiment("train.steps=20; sweep.seeds=2; sweep.momentum=[0, 0.9]"), &cpu(1)).unwrap();
    let caption = Figure::of(&results).caption;
    assert!(caption.contains("and the differences between settings too") && !caption.contains("together"), "{caption}");
}

#[test]
fn the_caption_offered_for_a_bare_figure_names_the_data_the_model_and_the_settings() {
    let terminal = Terminal::new();
    terminal.expect(0, &format!("{} --set data.label_noise=0.3 --out o", Terminal::TINY));
    let (_, notes) = terminal.expect(0, "plot o --bare --out bare.svg");
    assert!(
        ["label noise 0.3", "fashion-small", "network 196-32-10"].iter().all(|text| notes.contains(text)),
        "{notes}"
    );
}
