//! How the GPU is used, and its limits.

use sgdem::backend::{Device, DeviceChoice, DeviceKind, GpuCounts};
use sgdem::experiment::Experiment;
use sgdem::results::Metric;

use crate::properties::assert_runs_equal_runs_alone;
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

/// A model for each way in which the GPU trains, with the dispatches of a step.
const STYLES: [(&[usize], &str, u64); 6] = [
    (&[3, 4, 3], "train.average=true; train.weight_decay=0.01", 0),
    (&[3, 4, 3], "train.radius=1", 0),
    (&[200, 170, 3], "train.average=true; train.weight_decay=0.01", 5),
    (&[200, 170, 3], "train.batch_size=13", 5),
    // A workgroup takes a large batch in chunks, and several invocations share each gradient.
    (&[3, 4, 3], "train.batch_size=300", 0),
    (&[200, 20, 3], "train.batch_size=33", 5),
];

#[test]
fn a_step_of_all_runs_takes_few_dispatches_and_no_transfer() {
    for (widths, options, each) in STYLES {
        let problem = Problem::patterned(widths, 3, true, [20, 20], 1);
        let sweep = problem.with(&format!("{options}; sweep.momentum=[0.5, 0.9]; train.step_size=0.001"));
        let (short, long) = (counted(&changed(&sweep, "train.steps=10")), counted(&changed(&sweep, "train.steps=410")));
        // All else belongs to submissions, whose length depends on the device's speed: a gather, a count, and one more.
        let (more, submissions) = (long.dispatches - short.dispatches, long.submissions.max(short.submissions));
        assert!(more.abs_diff(400 * each) <= 3 * submissions, "{options}: {more} in {submissions}");
        assert!(long.uploads + 4 * short.readbacks == short.uploads + 4 * long.readbacks, "{options}");
    }
}

#[test]
fn no_way_of_training_changes_a_bit_with_where_it_stops() {
    let device = gpu();
    for (widths, options, _) in STYLES {
        let problem = Problem::patterned(widths, 3, true, [20, 20], 1);
        let keys = "train.steps=30; sweep.seeds=2; sweep.momentum_steps=[0, 7, 8, 30]; sweep.step_size=[0.01, 1e30]";
        let sweep = problem.with(&format!("{options}; {keys}"));
        assert_runs_equal_runs_alone(&sweep, &device, &device);
        let [on_gpu, on_cpu] = [&device, &cpu(2)].map(|device| sgdem::run(&sweep, device).unwrap().outcomes);
        assert_eq!(on_gpu[1], on_cpu[1], "{options}");
    }
}

#[test]
fn a_wide_step_moves_little_more_than_its_state() {
    let problem = Problem::patterned(&[784, 1000, 10], 10, true, [20, 20], 1);
    let parameters = 785 * 1000 + 1001 * 10;
    for (momentum, floor) in [(0.9, 16 * parameters), (0.0, 8 * parameters)] {
        let keys =
            |steps| problem.with(&format!("train.momentum={momentum}; train.step_size=0.001; train.steps={steps}"));
        let (short, long) = (counted(&keys(1)), counted(&keys(11)));
        // A submission starts with a pass forward of its own.
        let starts = (long.submissions - short.submissions) * 4 * parameters;
        let each = (long.bytes - short.bytes) / 10;
        assert!(each >= floor && each - starts / 10 < floor + floor / 10, "{each} bytes for {floor}");
        let products = (long.multiplications - short.multiplications) / 10;
        assert!((20 * parameters..21 * parameters).contains(&products), "{products}");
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
fn a_gpu_full_of_large_runs_is_saved_less_often() {
    let stretches = |keys: &str| {
        let plan = sgdem::sweep::Plan::new(&experiment(keys), None).unwrap();
        backends().map(|(_, device)| plan.checkpoint_stretch(&device))
    };
    // 128 MiB hold the weights of 42 such runs, and with their velocities those are 268 MB.
    assert_eq!(stretches("data.image_size=28; model.hidden=[1000]; sweep.seeds=100"), [1, 2]);
    assert_eq!(stretches("model.hidden=[32]; sweep.seeds=100"), [1, 1]);
}

#[test]
fn auto_never_takes_a_software_gpu() {
    let device = pollster::block_on(Device::open(&DeviceChoice::Auto, None)).unwrap();
    let used = sgdem::run(&experiment("train.steps=0"), &device).unwrap().device;
    let has_hardware = pollster::block_on(Device::list()).iter().any(|device| device.kind == DeviceKind::Gpu);
    assert_eq!(used.kind, if has_hardware { DeviceKind::Gpu } else { DeviceKind::Cpu });
}
