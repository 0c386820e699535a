//! `sgdem plot` and `sgdem script`. The scripts are run, with the Python that `PYTHON` names or else the system's.

use std::path::Path;

use sgdem::experiment::{Experiment, Metric, Preset};
use sgdem::export::pytorch_script;

use crate::peer::run_python;
use crate::support::*;

const WICKED: &str = "\"\"\"'''\\\"\nraise SystemExit(7) # </text><script>=1+1\nSTEPS = 0 \u{2028}é";

pub fn run_script(path: &Path) -> serde_json::Value {
    run_python(&[path])
}

#[track_caller]
pub fn assert_reports(report: &serde_json::Value, results: &sgdem::results::Results, run: usize) {
    for metric in [Metric::TrainLoss, Metric::TestLoss, Metric::TestAccuracy] {
        assert_close(
            report[metric.word()].as_f64().as_slice(),
            results.value(run, metric).as_slice(),
            1e-4,
            metric.word(),
        );
    }
    assert_eq!(report["diverged_at"].as_u64(), results.diverged_at(run).map(u64::from));
}

pub fn assert_script_agrees(experiment: &Experiment, run: usize) {
    let terminal = Terminal::new();
    terminal.write("run.py", pytorch_script(experiment, run, None).unwrap());
    let report = run_script(&terminal.path("run.py"));
    assert_reports(&report, &sgdem::run(experiment, &cpu(2)).unwrap(), run);
    assert_eq!(report["title"], *experiment.title);
}

#[test]
fn the_script_reaches_our_loss_under_every_option() {
    let base = "train.steps=80; data.train_size=47; data.test_size=90; train.step_size=0.05; sweep.first_seed=3; sweep.seeds=2";
    for keys in [
        "model.activation=gelu; model.hidden=[7, 5]; train.sampling=shuffle; train.radius=4; train.momentum_steps=30; data.scale=standard",
        "model.activation=tanh; train.sampling=in-order; train.average=true; train.weight_decay=0.01; train.step_decay=0.3; train.momentum_shape=late; train.momentum_steps=40%",
        "model.kind=linear; model.bias=false; data.source=moons; data.label_noise=0.2; train.step_drops=[[50%, 0.1]]; train.momentum_shape=[[10, 0], [30, 1], [60, 0.2]]",
        "model.activation=softplus; data.classes=[0, 6]; train.method=matched-sgd; train.momentum=0.6; train.momentum_shape=ramp-down; data.validation_size=9",
        "train.step_size=1e30",
    ] {
        let mut experiment = experiment(&format!("{base}; {keys}"));
        experiment.title = WICKED.into();
        assert_script_agrees(&experiment, 1);
    }
}

/// The activation is smooth, since over 1,500 steps rounding may put a ReLU on the other side of its kink.
#[test]
fn the_script_of_a_long_run_reaches_its_loss() {
    assert_script_agrees(
        &changed(&Preset::named("quickstart").unwrap().experiment(), "sweep.seeds=1; model.activation=softplus"),
        14,
    );
}

#[test]
fn plot_draws_svg_png_and_pdf() {
    let terminal = Terminal::new();
    terminal.expect(0, &format!("{} --out o", Terminal::TINY));
    terminal.expect(0, "plot o --out same.svg");
    assert_eq!(terminal.read("same.svg"), terminal.read("o/figure.svg"));

    let options = "--x epoch --y test_accuracy,dead_units --where momentum_steps=0 --where momentum_steps=20,99 --series momentum --log x --title <T>";
    terminal.expect(0, &format!("plot o --out new/f.svg {options}"));
    let svg = terminal.read("new/f.svg");
    let count = |text: &str| svg.matches(&format!(">{text}</text>")).count();
    assert_eq!(
        [count("Test accuracy"), count("Dead units"), count("Epoch"), count("μ 0.95"), count("&lt;T&gt;")],
        [2, 2, 4, 4, 1]
    );

    terminal.expect(0, "plot o --out f.PNG --kind heat-map --bare");
    let png = image::open(terminal.path("f.PNG")).unwrap().to_rgb8();
    assert!(png.width() > 2400 && png.pixels().filter(|pixel| pixel.0 != [255; 3]).count() > 500_000);
    terminal.expect(0, "plot notmnist-mlp --out f.pdf");
    let pdf = String::from_utf8_lossy(&std::fs::read(terminal.path("f.pdf")).unwrap()).into_owned();
    assert!(
        pdf.starts_with("%PDF")
            && pdf.contains("Inter-SemiBold")
            && pdf.contains("/FontFile")
            && !pdf.contains("/Image ")
    );

    terminal.expect(0, "run lesson-too-much --set model.activation=gelu --set train.steps=5 --out gelu");
    terminal.expect(0, "script o --run 65 --out run.py");
    assert!(
        terminal.read("run.py").contains("\nSEED = 1\n") && terminal.read("run.py").contains("\nMOMENTUM = 0.95\n")
    );
    for (arguments, named) in [
        ("plot o --out f.jpg", ".svg, .png or .pdf"),
        ("plot o --out f.svg --y loss", "must be one of train_loss"),
        ("plot o --out f.svg --y validation_loss", "it needs a `data.validation_size`"),
        ("plot o --out f.svg --x steps", "`steps` is not swept"),
        ("plot o --out f.svg --where momentum=0.7", "its values are 0.5, 0.9, 0.95"),
        ("plot o --out f.svg --where momentum", "key=value"),
        ("plot gone --out f.svg", "gone"),
        ("plot quickstart --out f.svg", "`sgdem run quickstart` makes"),
        ("plot o --out same.svg/f.svg", "cannot write"),
        ("script o --run 66 --out f.py", "the runs are 0 to 65"),
        ("run quickstart --set figure.y=objective", "record.gradient_norm"),
    ] {
        let said = terminal.expect(2, arguments).1;
        assert!(said.contains(named) && !terminal.path("f.svg").exists(), "{arguments}: {said}");
    }
}
