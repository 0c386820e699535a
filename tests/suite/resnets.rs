//! The two ResNets as whole models. `src/backend/tests/` has the properties of their kernels.

use std::fs;
use std::ops::ControlFlow;
use std::path::Path;

use serde_json::json;
use sgdem::data::DataSpec;
use sgdem::experiment::Experiment;
use sgdem::model::Model;
use sgdem::results::Metric;
use sgdem::sweep::{Event, Plan};

use crate::export::{assert_script_agrees, run_python};
use crate::resuming::in_pieces;
use crate::support::*;

fn model_of(experiment: &Experiment) -> Model {
    Model::new(experiment.settings(), &DataSpec::new(experiment.settings()).unwrap().load(None).unwrap()).unwrap()
}

/// Trains from `start` in PyTorch, which leaves its tensors in the problem's folder.
fn in_pytorch(problem: &mut Problem, start: &[u8]) -> serde_json::Value {
    let (folder, own) = (problem.folder.path(), problem.experiment.settings());
    let job = json!({
        "kind": own.kind.word(), "steps": own.steps.steps(0, 0), "momentum_steps": own.momentum_steps.steps(0, 0),
        "batch_size": own.batch_size, "step_size": own.step_size, "momentum": own.momentum, "weight_decay": own.weight_decay,
    });
    fs::write(folder.join("job.json"), job.to_string()).unwrap();
    fs::write(folder.join("start.safetensors"), start).unwrap();
    problem.experiment.set("model.weights", folder.join("start.safetensors").to_str().unwrap()).unwrap();
    run_python(&[&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/torch_resnets.py"), folder])
}

/// Rounding puts a few sums on the other side of ReLU's kink. With larger steps or smaller batches that grows until
/// PyTorch's own float32 is 5e-2 from its float64.
fn matches_pytorch_after_three_steps(kind: &str, shape: [usize; 3], classes: usize) {
    let keys =
        "train.steps=3; train.momentum_steps=2; train.batch_size=12; train.sampling=in-order; train.step_size=1e-4";
    let mut problem =
        Problem::images(shape, classes, [16, 9]).and(&format!("model.kind={kind}; {keys}; train.weight_decay=0.5"));
    let model = model_of(&problem.experiment);
    // Scales of 1 and shifts of 0 would hide a mistake in either.
    let nudges = pattern(model.values(), 5);
    let start: Vec<f32> =
        model.initial_weights(0).iter().zip(nudges).map(|(own, nudge)| own + (0.2 * own + 0.01) * nudge).collect();
    let start = model.to_safetensors(&start);
    let report = in_pytorch(&mut problem, &start);
    assert_eq!(report["parameters"], model.parameters());

    for (backend, device) in backends() {
        let (results, weights) = train(&problem.experiment, &device);
        // The updates, as found and as expected: of the parameters, and of the running statistics.
        let mut updates = [[Vec::new(), Vec::new()], [Vec::new(), Vec::new()]];
        for ((name, found), (_, start)) in weights[0].iter().zip(read_tensors(&start)) {
            let expected =
                bytemuck::pod_collect_to_vec(&fs::read(problem.folder.path().join(format!("{name}.f32"))).unwrap());
            for (update, end) in updates[usize::from(name.contains("running"))].iter_mut().zip([found, &expected]) {
                update.extend(end.iter().zip(&start).map(|(end, start)| end - start));
            }
        }
        for ([found, expected], what) in updates.iter().zip(["weights", "statistics"]) {
            assert_close(found, expected, 2e-2, &format!("{kind}, {backend}: {what}"));
        }
        let loss = results.value(0, Metric::TestLoss);
        assert_close(
            loss.as_slice(),
            report["test_loss"].as_f64().as_slice(),
            1e-3,
            &format!("{kind}, {backend}: loss"),
        );
    }
}

#[test]
fn resnet20_matches_pytorch() {
    matches_pytorch_after_three_steps("resnet20", [32, 32, 3], 10);
    matches_pytorch_after_three_steps("resnet20", [13, 18, 1], 2);
}

#[test]
fn resnet18_matches_torchvision() {
    matches_pytorch_after_three_steps("resnet18", [48, 48, 3], 10);
    matches_pytorch_after_three_steps("resnet18", [35, 27, 1], 3);
}

#[test]
fn the_published_weights_of_resnet18_give_pytorch_s_loss() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/models/resnet18.a1_in1k.safetensors");
    let published = fs::read(path).expect("scripts/setup.sh downloads the weights");
    let keys = "model.kind=resnet18; train.steps=0; train.momentum_steps=0; train.batch_size=4; data.train_size=2";
    let mut problem = Problem::images([96, 96, 3], 1000, [1000, 4]).and(keys);
    let report = in_pytorch(&mut problem, &published);
    for (backend, device) in backends() {
        let results = sgdem::run(&problem.experiment, &device).unwrap();
        assert_eq!(results.outline.facts.parameters, 11_689_512);
        let difference = results.value(0, Metric::TestLoss).unwrap() - report["test_loss"].as_f64().unwrap();
        assert!(difference.abs() < 1e-3, "{backend}: {difference}");
    }
}

#[test]
fn resnet20_has_he_s_size_and_start() {
    let model = model_of(&Problem::images([32, 32, 3], 10, [10, 2]).with("model.kind=resnet20"));
    assert_eq!(model.parameters(), 269_722);
    for (name, values) in read_tensors(&model.to_safetensors(&model.initial_weights(3))) {
        let mean_square = values.iter().map(|x| x * x).sum::<f32>() / values.len() as f32;
        match &*name {
            "layer3.1.conv1.weight" => assert_close(&[mean_square], &[2.0 / 576.0], 0.03, &name),
            name if name.ends_with("bias") || name.ends_with("mean") => assert_eq!(mean_square, 0.0),
            name if name.contains("bn") => assert!(values.iter().all(|value| *value == 1.0)),
            _ => assert!(mean_square > 0.0),
        }
    }
}

#[test]
fn forks_and_twins_change_no_bit_of_a_run() {
    let keys = "model.kind=resnet20; train.steps=4; train.batch_size=3; train.augment=true; record.curve_points=2";
    let problem = Problem::images([6, 5, 3], 3, [5, 4]).and(keys);
    let sweep =
        problem.with("sweep.seeds=2; sweep.momentum_steps=[2, 3, 4]; stability.change=flip; train.sampling=in-order");
    for (backend, device) in backends() {
        let (results, weights) = train(&sweep, &device);
        for run in [1, 5] {
            let (alone, own) = train(&changed(&sweep.only_run(run).unwrap(), "stability=none"), &device);
            assert!(own[0] == weights[run], "{backend}: run {run}");
            assert_eq!(alone.value(0, Metric::TestLoss), results.value(run, Metric::TestLoss));
            assert!(results.value(run, Metric::TwinDistance).unwrap() > 0.0);
        }
    }
}

#[test]
fn running_statistics_resume_with_the_weights() {
    let keys = "model.kind=resnet20; train.steps=5; train.batch_size=2; train.average=true; record.curve_points=5";
    let problem = Problem::images([4, 4, 1], 3, [3, 2]).and(&format!("{keys}; sweep.momentum_steps=[3, 5]"));
    for (backend, device) in backends() {
        let ((found, steps), expected) =
            (in_pieces(&problem.experiment, &device, 2), sgdem::run(&problem.experiment, &device).unwrap());
        assert!(found.steps_computed < steps && found.outcomes == expected.outcomes, "{backend}");
    }
}

#[test]
fn the_same_bytes_in_another_shape_are_other_runs_wherever_the_shape_counts() {
    let problems = [[4, 4, 3], [2, 8, 3], [4, 12, 1]].map(|shape| Problem::images(shape, 3, [4, 2]));
    for (keys, distinct) in [("model.kind=resnet20", 3), ("train.augment=true", 3), ("model.kind=mlp", 1)] {
        let key = |problem: &Problem| Plan::new(&problem.with(keys), None).unwrap().run_key(0);
        assert_eq!(problems.iter().map(key).collect::<std::collections::BTreeSet<_>>().len(), distinct, "{keys}");
    }
}

#[test]
fn a_long_evaluation_can_be_stopped() {
    let problem =
        Problem::images([32, 32, 1], 3, [4, 20]).and("model.kind=resnet20; train.steps=0; train.batch_size=4");
    let plan = Plan::new(&problem.experiment, None).unwrap();
    for (backend, device) in backends() {
        let mut last = None;
        let sink = |event| match last.insert(event) {
            Event::Started { .. } => ControlFlow::Continue(()),
            _ => ControlFlow::Break(()),
        };
        pollster::block_on(plan.run(&device, false, sink)).unwrap();
        assert!(matches!(last, Some(Event::Progress { computed: 0, .. })), "{backend}");
    }
}

#[test]
fn imagenet_is_found_in_the_data_folder_or_asked_for() {
    let (terminal, problem) = (Terminal::new(), Problem::images([4, 4, 3], 3, [6, 2]));
    assert!(terminal.expect(2, "run imagenet-resnet18").1.contains("without registering at image-net.org"));
    fs::create_dir(terminal.path("data")).unwrap();
    fs::rename(problem.folder.path(), terminal.path("data/imagenet")).unwrap();
    assert!(terminal.expect(0, "data imagenet --data-dir data").0.contains("4×4×3"));
    terminal.write("data/own.toml", "[data]\nsource = 'imagenet'\n[train]\nsteps = 0");
    terminal.expect(0, "run data/own.toml");
}

#[test]
fn the_backends_and_the_script_agree_under_every_option() {
    let keys =
        "train.steps=3; train.batch_size=5; train.step_size=0.001; data.scale=standard; record.gradient_norm=true";
    for (shape, options) in [
        (
            [9, 8, 2],
            "model.kind=resnet20; model.activation=tanh; train.average=true; train.augment=true; model.bias=false",
        ),
        ([8, 8, 1], "model.kind=resnet20; model.activation=gelu; train.radius=40; stability.change=replace"),
        ([33, 12, 1], "model.kind=resnet18; model.activation=softplus; train.steps=1"),
    ] {
        let experiment = Problem::images(shape, 4, [7, 6]).and(&format!("{keys}; {options}"));
        let [on_cpu, on_gpu] = backends().map(|(_, device)| sgdem::run(&experiment.experiment, &device).unwrap());
        for metric in on_cpu.outline.metrics().into_iter().filter(|metric| !metric.word().contains("gap")) {
            assert_close(on_gpu.value(0, metric).as_slice(), on_cpu.value(0, metric).as_slice(), 1e-3, metric.word());
        }
        assert_script_agrees(&experiment.experiment, 0);
    }
}

#[test]
fn the_smallest_images_train_and_a_wild_step_diverges() {
    for (backend, device) in backends() {
        let problem =
            Problem::images([1, 2, 3], 2, [4, 2]).and("model.kind=resnet20; train.steps=3; train.batch_size=2");
        let results = sgdem::run(&problem.with("sweep.step_size=[0.001, 1e14, 1e30]"), &device).unwrap();
        assert!(results.value(0, Metric::TestLoss).unwrap().is_finite(), "{backend}");
        assert!(results.diverged_at(1).is_some_and(|step| step <= 2) && results.diverged_at(2) == Some(1), "{backend}");
    }
}

#[test]
fn what_a_resnet_cannot_take_is_refused_by_name() {
    let problem = Problem::images([8, 8, 3], 3, [6, 2]).and("model.kind=resnet20");
    let weights_of = |name: &str, other: &Problem, change: fn(&mut [f32])| {
        let (model, path) = (model_of(&other.experiment), problem.folder.path().join(name));
        let mut weights = model.initial_weights(0);
        change(&mut weights);
        fs::write(&path, model.to_safetensors(&weights)).unwrap();
        format!("model.weights='{}'", path.display())
    };
    let other = |channels, classes| Problem::images([8, 8, channels], classes, [6, 2]).and("model.kind=resnet20");
    let elsewhere = Terminal::new();
    elsewhere.write("pickled", crate::files::zip(&[("archive/data.pkl", vec![0x80, 2])]));
    write_tensors(&elsewhere.path("wrapped"), &[("module.bn1.bias".into(), vec![1], vec![0.0])]);
    let [pickled, wrapped] =
        ["pickled", "wrapped"].map(|name| format!("model.weights='{}'", elsewhere.path(name).display()));
    for (keys, cause) in [
        (pickled, "a file of torch.save; convert it"),
        (wrapped, "names that start with `module.`"),
        ("train.batch_size=1; data.source=nowhere".into(), "the batch norm of resnet20 needs a batch of 2 or more"),
        ("data.source=moons".into(), "resnet20 needs images, and this data is a table of 2 features"),
        ("data.source=moons; model.kind=mlp; train.augment=true".into(), "`train.augment` needs images"),
        ("train.batch_size=1000000; train.steps=1".into(), "the limit for resnet20 on 8×8×3 pixels is"),
        (
            weights_of("a", &other(1, 3), |_| ()),
            "conv1.weight has the shape [16, 1, 3, 3], but the model needs [16, 3, 3, 3]",
        ),
        (weights_of("b", &other(3, 5), |_| ()), "fc.weight has the shape [5, 64], but the model needs [3, 64]"),
        (weights_of("c", &problem, |_| ()) + "; model.kind=resnet18", "needs the tensors layer2.0.downsample.0.weight"),
        (weights_of("d", &problem, |all| *all.last_mut().unwrap() = -1.0), "layer3.2.bn2.running_var holds a negative"),
    ] {
        let error = Plan::new(&problem.with(&keys), None).err().expect(cause);
        assert!(matches!(&error, sgdem::Error::Input(message) if message.contains(cause)), "{error}");
    }
}

#[test]
fn a_batch_past_a_gpu_s_buffers_is_refused_with_one_that_fits() {
    let problem = Problem::images([224, 224, 3], 3, [3, 1]).and("model.kind=resnet18; train.batch_size=128");
    let refusal = sgdem::run(&problem.experiment, &gpu()).unwrap_err().to_string();
    assert!(refusal.contains("a `train.batch_size` of 41 would fit"), "{refusal}");

    let (problem, device) = (
        Problem::images([32, 32, 1], 3, [3, 1]).and("model.kind=resnet20; train.steps=1"),
        gpu_with_buffers(1_200_000),
    );
    let refusal = sgdem::run(&problem.with("train.batch_size=19"), &device).unwrap_err().to_string();
    assert!(refusal.contains("a `train.batch_size` of 18 would fit"), "{refusal}");
    assert_eq!(sgdem::run(&problem.with("train.batch_size=18"), &device).unwrap().finished, 1);
}
