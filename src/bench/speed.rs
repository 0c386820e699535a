//! The workloads, which have the shapes of those in `benches/`, and their timing.

use std::ops::ControlFlow;
use std::time::Instant;

use serde::Serialize;

use super::experiment;
use crate::backend::{Device, DeviceKind, GpuCounts, KernelTime, Peak};
use crate::error::Result;
use crate::limits;
use crate::sweep::{Event, Plan};

pub struct Workload {
    pub name: &'static str,
    keys: &'static str,
    /// The seeds, and the runs of each: about as many as its sweep has under way on average.
    runs: (usize, usize),
    /// What makes it a whole sweep of 11 t_d, if that is short enough to time.
    sweep: Option<&'static str>,
}

const WIDE: &str = "data.image_size=28; model.hidden=[1000]; data.train_size=1000; data.test_size=500";

pub static WORKLOADS: [Workload; 11] = [
    Workload {
        name: "logistic",
        keys: "data.image_size=28; data.classes=['2', '9']; model.kind=linear",
        runs: (50, 12),
        sweep: None,
    },
    Workload {
        name: "small",
        keys: "model.hidden=[32]; data.train_size=500",
        runs: (8, 18),
        sweep: Some("train.steps=1500; sweep.seeds=8; sweep.momentum=[0.5, 0.9, 0.95]"),
    },
    Workload { name: "wide", keys: WIDE, runs: (2, 6), sweep: Some("train.steps=500; sweep.seeds=2") },
    Workload { name: "paper", keys: WIDE, runs: (4, 18), sweep: None },
    Workload { name: "resnet20", keys: "data.image_size=32; model.kind=resnet20", runs: (1, 6), sweep: None },
    Workload {
        name: "tiny",
        keys: "data.downsample=7; data.classes=['0', '1', '2']; model.hidden=[6]; train.batch_size=1",
        runs: (16, 32),
        sweep: None,
    },
    Workload {
        name: "softmax",
        keys: "data.image_size=28; model.kind=linear; train.batch_size=128",
        runs: (8, 32),
        sweep: None,
    },
    Workload {
        name: "wide-batch",
        keys: "data.image_size=28; model.hidden=[1024, 1024]; train.batch_size=256",
        runs: (4, 8),
        sweep: None,
    },
    Workload {
        name: "full-batch",
        keys: "data.image_size=5; model.hidden=[16]; data.train_size=2000; train.batch_size=2000",
        runs: (8, 16),
        sweep: None,
    },
    Workload {
        name: "two-layers",
        keys: "data.downsample=2; model.hidden=[100, 100]; train.batch_size=100",
        runs: (8, 16),
        sweep: None,
    },
    Workload {
        name: "deep",
        keys: "data.image_size=8; model.hidden=[32, 32, 32, 32, 32, 32]; model.activation=gelu; train.batch_size=32",
        runs: (8, 32),
        sweep: None,
    },
];

/// The speed of steps alone. Every run has momentum, and none shares a step with another.
#[derive(Debug, Serialize)]
pub struct Steady {
    pub name: &'static str,
    pub runs: usize,
    pub run_steps_per_second: f64,
    pub gflops: f64,
    pub share_of_peak_gflops: f64,
    /// Reading and writing the weights and the velocity once.
    pub floor_bytes_per_run_step: f64,
    /// Counted from a GPU's dispatches. On the CPU it is the floor.
    pub bytes_per_run_step: f64,
    pub gigabytes_per_second: f64,
    pub share_of_peak_bandwidth: f64,
    pub dispatches_per_step: Option<f64>,
    pub kernels: Vec<KernelTime>,
}

/// With its trees and its evaluation, from when the device is open.
#[derive(Debug, Serialize)]
pub struct Sweep {
    pub name: &'static str,
    pub runs: usize,
    pub seconds: f64,
    pub kernels: Vec<KernelTime>,
}

/// A moment of a sweep.
#[derive(Clone, Copy)]
struct Mark {
    at: Instant,
    run_steps: u64,
    counts: GpuCounts,
}

impl Workload {
    /// Whether it is timed by default. Each way in which a GPU trains has a workload, which slower devices are spared.
    pub(super) fn suits(&self, kind: DeviceKind) -> bool {
        match self.name {
            "logistic" | "small" | "wide" => true,
            "resnet20" => kind != DeviceKind::SoftwareGpu,
            _ => kind == DeviceKind::Gpu,
        }
    }

    pub(super) fn steady(&self, device: &Device, peak: Peak, seconds: f64) -> Result<Steady> {
        let (seeds, each) = match (device.info().kind, self.runs) {
            (DeviceKind::Gpu, runs) => runs,
            (DeviceKind::Cpu, (seeds, each)) => (seeds.max(device.cpu.threads), each),
            (DeviceKind::SoftwareGpu, _) => (1, 2),
        };
        let momenta: Vec<f64> = (0..each).map(|number| 0.9 - number as f64 / 100.0).collect();
        let steps = (limits::DRAWS / experiment(&[self.keys])?.settings().batch_size as u64).min(limits::STEPS.into());
        let sweep =
            format!("train.steps={steps}; train.step_size=0.001; sweep.seeds={seeds}; sweep.momentum={momenta:?}");
        let plan = Plan::new(&experiment(&[self.keys, &sweep])?, None)?;
        let [start, end] = train_for(&plan, device, seconds)?;
        let kernels = pollster::block_on(device.time_kernels(|| train_for(&plan, device, seconds / 2.0).map(drop)))?;

        let (setup, run_steps) = (plan.first_run().0, (end.run_steps - start.run_steps) as f64);
        let counted =
            |of: fn(GpuCounts) -> u64| device.gpu_counts().map(|_| (of(end.counts) - of(start.counts)) as f64);
        let (rate, floor) = (run_steps / (end.at - start.at).as_secs_f64(), 16.0 * setup.model.parameters() as f64);
        let bytes = counted(|counts| counts.bytes).map_or(floor, |bytes| bytes / run_steps);
        Ok(Steady {
            name: self.name,
            runs: seeds * each,
            run_steps_per_second: rate,
            gflops: rate * setup.operations() as f64 / 1e9,
            share_of_peak_gflops: rate * setup.operations() as f64 / peak.operations,
            floor_bytes_per_run_step: floor,
            bytes_per_run_step: bytes,
            gigabytes_per_second: rate * bytes / 1e9,
            share_of_peak_bandwidth: rate * bytes / peak.bytes,
            dispatches_per_step: counted(|counts| counts.dispatches)
                .zip(counted(|counts| counts.steps))
                .map(|(all, steps)| all / steps),
            kernels,
        })
    }

    pub(super) fn sweep(&self, device: &Device) -> Result<Option<Sweep>> {
        let Some(keys) = self.sweep.filter(|_| device.info().kind != DeviceKind::SoftwareGpu) else { return Ok(None) };
        let switches: Vec<String> = (0..=10).map(|tenths| format!("{}%", 10 * tenths)).collect();
        let plan = Plan::new(&experiment(&[self.keys, keys, &format!("sweep.momentum_steps={switches:?}")])?, None)?;
        let (started, run) =
            (Instant::now(), || pollster::block_on(plan.run(device, false, |_| ControlFlow::Continue(()))));
        let seconds = run().map(|()| started.elapsed().as_secs_f64())?;
        let kernels = pollster::block_on(device.time_kernels(run))?;
        Ok(Some(Sweep { name: self.name, runs: plan.outline.runs(), seconds, kernels }))
    }
}

/// The start and the end of so many seconds, which come after the runs have forked and the device has found its pace.
fn train_for(plan: &Plan, device: &Device, seconds: f64) -> Result<[Mark; 2]> {
    let mark = |run_steps| Mark { at: Instant::now(), run_steps, counts: device.gpu_counts().unwrap_or_default() };
    let (mut end, mut start, mut forked) = (mark(0), None::<Mark>, None);
    let sink = |event| {
        if let Event::Progress { computed: computed @ 1.., .. } = event {
            end = mark(end.run_steps + computed);
            if start.is_some_and(|start| start.at.elapsed().as_secs_f64() >= seconds) {
                return ControlFlow::Break(());
            }
            if start.is_none() && forked.get_or_insert(end.at).elapsed().as_secs_f64() >= seconds / 3.0 {
                start = Some(end);
            }
        }
        ControlFlow::Continue(())
    };
    pollster::block_on(plan.run(device, false, sink))?;
    Ok([start.unwrap_or(end), end])
}
