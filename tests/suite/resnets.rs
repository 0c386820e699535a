//! The two ResNets as whole models. `src/backend/tests/` has the properties of their kernels.

use std::fs;
use std::ops::ControlFlow;
use std::path::Path;

use sgdem::results::Metric;
use sgdem::sweep::{Event, Plan};

use crate::export::assert_script_agrees;
use crate::peer::{ThreeSteps, in_pytorch, model_of};
use crate::resuming::in_pieces;
use crate::support::*;

fn matches_pytorch_after_three_steps(kind: &str, shape: [usize; 3], classes: usize, replicas: usize) {
    let steps = ThreeSteps::new(kind, shape, classes, replicas);
    for (backend, device) in backends() {
        let (results, weights) = train(&steps.problem.experiment, &device);
        steps.assert_matched_by(&results, &weights[0], &format!("{kind}, {backend}"));
    }
}

#[test]
fn resnet20_matches_pytorch() {
    matches_pytorch_after_three_steps("resnet20", [32, 32, 3], 10, 1);
    matches_pytorch_after_three_steps("resnet20", [13, 18, 1], 2, 1);
}

#[test]
fn shares_in_turn_match_distributed_data_parallel() {
    matches_pytorch_after_three_steps("resnet20", [16, 16, 3], 10, 3);
}

#[test]
fn resnet18_matches_torchvision() {
    matches_pytorch_after_three_steps("resnet18", [48, 48, 3], 10, 1);
    matches_pytorch_after_three_steps("resnet18", [35, 27, 1], 3, 1);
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
        (
            [7, 8, 3],
            "model.kind=resnet20; model.activation=tanh; train.batch_size=6; train.replicas=2; train.average=true; train.augment=true",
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
        ("train.batch_size=4; train.replicas=4".into(), "divided by `train.replicas` is 1, but the batch norm"),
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
    assert!(refusal.contains("a `train.batch_size` of 41 would fit, or a `train.replicas` of 4"), "{refusal}");

    let (problem, device) = (
        Problem::images([32, 32, 1], 3, [3, 1]).and("model.kind=resnet20; train.steps=1"),
        gpu_with_buffers(1_200_000),
    );
    let refusal = sgdem::run(&problem.with("train.batch_size=19"), &device).unwrap_err().to_string();
    assert!(refusal.contains("a `train.batch_size` of 18 would fit"), "{refusal}");
    assert_eq!(sgdem::run(&problem.with("train.batch_size=18"), &device).unwrap().finished, 1);
    assert_eq!(sgdem::run(&problem.with("train.batch_size=36; train.replicas=2"), &device).unwrap().finished, 1);
}
