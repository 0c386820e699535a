//! How the GPU is used, and its limits.

use sgdem::backend::{Device, DeviceChoice, DeviceKind, GpuCounts};
use sgdem::experiment::Experiment;
use sgdem::results::Metric;

use crate::support::*;

fn counted(experiment: &Experiment) -> GpuCounts {
    let device = gpu();
    sgdem::run(experiment, &device).unwrap();
    device.gpu_counts().unwrap()
}

fn assert_agrees_with_the_cpu(experiment: &Experiment, device: &Device) {
    let ((found, weights), (expected, expected_weights)) = (train(experiment, device), train(experiment, &cpu(2)));
    for run in 0..experiment.runs() {
        assert_close(
            found.value(run, Metric::TestLoss).as_slice(),
            &[expected.value(run, Metric::TestLoss).unwrap()],
            1e-4,
            "loss",
        );
        for ((name, found), (_, expected)) in weights[run].iter().zip(&expected_weights[run]) {
            assert_close(found, expected, 1e-4, name);
        }
    }
}

#[test]
fn a_step_of_all_runs_takes_five_dispatches_and_no_transfer() {
    let problem = Problem::patterned(&[3, 4, 3], 3, true, [20, 20], 1);
    for options in ["", "train.average=true; train.weight_decay=0.01"] {
        let sweep = problem
            .with(&format!("{options}; sweep.seeds=3; sweep.momentum=[0.5, 0.9]; sweep.momentum_steps=[0, 5, '100%']"));
        let (short, long) =
            (counted(&changed(&sweep, "train.steps=10")), counted(&changed(&sweep, "train.steps=1010")));
        assert_eq!(long.dispatches - short.dispatches, 5 * 1000);
        // Transfers belong to submissions, whose length depends on the device's speed.
        let submissions = long.submissions - short.submissions;
        assert_eq!((long.uploads - short.uploads, long.readbacks - short.readbacks), (4 * submissions, submissions));
    }
}

#[test]
fn paged_data_and_groups_that_run_in_turn_change_no_bit() {
    // The data is 1.2 MB, and a tree has more branches than there are slots.
    let keys = "data.train_size=60; data.test_size=60; train.steps=24; train.average=true; sweep.seeds=2; record.curve_points=2";
    let sweep = experiment(&format!("{keys}; sweep.momentum=[0.5, 0.9]; sweep.momentum_steps=[0, 4, 8, 12, 16, 24]"));
    let ((roomy, weights), (cramped, cramped_weights)) =
        (train(&sweep, &gpu()), train(&sweep, &gpu_with_buffers(400_001)));
    assert!(roomy.outcomes == cramped.outcomes && roomy.curves == cramped.curves && weights == cramped_weights);
}

#[test]
fn byte_images_are_scaled_as_on_the_cpu() {
    // 49 bytes to a row, so rows do not start at whole words.
    for scale in ["auto", "standard", "none; train.step_size=1e-5", "auto; data.image_size=7"] {
        let keys =
            format!("data.train_size=80; data.test_size=80; train.steps=20; model.activation=tanh; data.scale={scale}");
        assert_agrees_with_the_cpu(&experiment(&keys), &gpu());
    }
}

#[test]
fn a_dispatch_may_need_more_workgroups_than_one_dimension_holds() {
    // The projection has an invocation for four parameters, so this is over 65,535 workgroups of 64.
    let keys = "data.train_size=4; data.test_size=4; train.steps=2; train.batch_size=2; model.hidden=[4096]; model.activation=tanh";
    let sweep = experiment(&format!("{keys}; train.radius=5; sweep.seeds=21; train.step_size=0.1"));
    assert_agrees_with_the_cpu(&sweep, &gpu());
}

#[test]
fn the_longest_loops_that_are_accepted_run_to_their_end() {
    let problem = Problem::patterned(&[2, 3, 1], 2, true, [101, 10], 3);
    assert_agrees_with_the_cpu(
        &problem.with("model.activation=tanh; train.steps=2; train.step_size=1; train.batch_size=60000"),
        &gpu(),
    );

    let longer = problem.with("model.activation=tanh; train.steps=2; train.step_size=1; train.batch_size=70000");
    if pollster::block_on(Device::list())[0].kind == DeviceKind::SoftwareGpu {
        assert!(sgdem::run(&longer, &gpu()).unwrap_err().to_string().contains("a software GPU cannot be trusted"));
    } else {
        assert_agrees_with_the_cpu(&longer, &gpu());
    }
}

#[test]
fn what_does_not_fit_is_refused_by_name() {
    let refusal = |keys: &str, bytes| sgdem::run(&experiment(keys), &gpu_with_buffers(bytes)).unwrap_err().to_string();
    assert!(refusal("data.downsample=14; model.hidden=[9000, 9000]", u64::MAX).starts_with("the model takes 325 MB"));
    assert!(refusal("data.train_size=10", 200_000).starts_with("the data takes"));
}

#[test]
fn auto_never_takes_a_software_gpu() {
    let device = pollster::block_on(Device::open(&DeviceChoice::Auto, None)).unwrap();
    let used = sgdem::run(&experiment("train.steps=0"), &device).unwrap().device;
    let has_hardware = pollster::block_on(Device::list()).iter().any(|device| device.kind == DeviceKind::Gpu);
    assert_eq!(used.kind, if has_hardware { DeviceKind::Gpu } else { DeviceKind::Cpu });
}
