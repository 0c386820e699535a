//! PyTorch, as a peer for the ResNets and for exported scripts.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::json;
use sgdem::data::DataSpec;
use sgdem::experiment::Experiment;
use sgdem::model::Model;
use sgdem::results::{Metric, Results};

use crate::support::*;

pub fn run_python(arguments: &[&Path]) -> serde_json::Value {
    let python = std::env::var("PYTHON")
        .unwrap_or(if cfg!(target_os = "linux") { "/usr/bin/python3" } else { "python3" }.into());
    let output =
        Command::new(python).args(arguments).env("OMP_NUM_THREADS", "1").output().expect("these tests need Python");
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "the script failed; scripts/setup.sh installs PyTorch\n{errors}");
    serde_json::from_slice(&output.stdout).unwrap()
}

pub fn model_of(experiment: &Experiment) -> Model {
    Model::new(experiment.settings(), &DataSpec::new(experiment.settings()).unwrap().load(None).unwrap()).unwrap()
}

/// Trains from `start` in PyTorch, which leaves its tensors in the problem's folder.
pub fn in_pytorch(problem: &mut Problem, start: &[u8]) -> serde_json::Value {
    let (folder, own) = (problem.folder.path(), problem.experiment.settings());
    let job = json!({
        "kind": own.kind.word(), "steps": own.steps.steps(0, 0), "momentum_steps": own.momentum_steps.steps(0, 0),
        "replicas": own.replicas,
        "batch_size": own.batch_size, "step_size": own.step_size, "momentum": own.momentum, "weight_decay": own.weight_decay,
    });
    fs::write(folder.join("job.json"), job.to_string()).unwrap();
    fs::write(folder.join("start.safetensors"), start).unwrap();
    problem.experiment.set("model.weights", folder.join("start.safetensors").to_str().unwrap()).unwrap();
    run_python(&[&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/torch_resnets.py"), folder])
}

/// A problem, and what PyTorch made of it.
pub struct ThreeSteps {
    pub problem: Problem,
    start: Tensors,
    test_loss: f64,
}

impl ThreeSteps {
    /// Rounding puts a few sums on the other side of ReLU's kink. With larger steps or smaller batches that grows until
    /// PyTorch's own float32 is 5e-2 from its float64.
    pub fn new(kind: &str, shape: [usize; 3], classes: usize, replicas: usize) -> Self {
        let keys = format!(
            "model.kind={kind}; train.steps=3; train.momentum_steps=2; train.sampling=in-order; train.step_size=1e-4; \
             train.weight_decay=0.5; train.replicas={replicas}; train.batch_size={}",
            12 * replicas
        );
        let mut problem = Problem::images(shape, classes, [16 * replicas, 9]).and(&keys);
        let model = model_of(&problem.experiment);
        // Scales of 1 and shifts of 0 would hide a mistake in either.
        let nudges = pattern(model.values(), 5);
        let start: Vec<f32> =
            model.initial_weights(0).iter().zip(nudges).map(|(own, nudge)| own + (0.2 * own + 0.01) * nudge).collect();
        let start = model.to_safetensors(&start);
        let report = in_pytorch(&mut problem, &start);
        assert_eq!(report["parameters"], model.parameters());
        Self { problem, start: read_tensors(&start), test_loss: report["test_loss"].as_f64().unwrap() }
    }

    #[track_caller]
    pub fn assert_matched_by(&self, results: &Results, weights: &Tensors, who: &str) {
        // The updates, as found and as expected: of the parameters, and of the running statistics.
        let mut updates = [[Vec::new(), Vec::new()], [Vec::new(), Vec::new()]];
        for ((name, found), (_, start)) in weights.iter().zip(&self.start) {
            let expected = fs::read(self.problem.folder.path().join(format!("{name}.f32"))).unwrap();
            let expected = bytemuck::pod_collect_to_vec(&expected);
            for (update, end) in updates[usize::from(name.contains("running"))].iter_mut().zip([found, &expected]) {
                update.extend(end.iter().zip(start).map(|(end, start)| end - start));
            }
        }
        for ([found, expected], (what, tolerance)) in updates.iter().zip([("weights", 2e-2), ("statistics", 1e-3)]) {
            assert_close(found, expected, tolerance, &format!("{who}: {what}"));
        }
        assert_close(results.value(0, Metric::TestLoss).as_slice(), &[self.test_loss], 1e-3, &format!("{who}: loss"));
    }
}
