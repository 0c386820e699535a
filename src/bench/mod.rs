//! Checks a device against plain f64 versions of the training, and then times it. All of it is on the bundled data.

mod check;
mod speed;

use serde::Serialize;

pub use self::check::Check;
pub use self::speed::{Steady, Sweep, WORKLOADS, Workload};
use crate::backend::{Device, DeviceInfo};
use crate::error::Result;
use crate::experiment::Experiment;

#[derive(Debug, Serialize)]
pub struct Report {
    #[serde(flatten)]
    pub device: DeviceInfo,
    pub checks: Vec<Check>,
    pub peak_gflops: Option<f64>,
    pub peak_gigabytes_per_second: Option<f64>,
    pub workloads: Vec<Steady>,
    pub sweeps: Vec<Sweep>,
    /// What ended it early.
    pub error: Option<String>,
}

impl Report {
    pub fn new(device: DeviceInfo) -> Self {
        let (checks, workloads, sweeps) = Default::default();
        Self { device, checks, peak_gflops: None, peak_gigabytes_per_second: None, workloads, sweeps, error: None }
    }

    /// Times each of the workloads for `seconds`, unless a check fails. With none, it takes those that suit the device.
    pub fn fill(
        &mut self,
        device: &Device,
        chosen: &[&Workload],
        seconds: f64,
        mut tell: impl FnMut(&str),
    ) -> Result<()> {
        self.device = device.info();
        tell("checking");
        for case in check::CASES {
            self.checks.push(Check::new(device, case)?);
        }
        Check::require_all(&self.checks)?;

        tell("measuring its peak");
        let peak = pollster::block_on(device.peak())?;
        (self.peak_gflops, self.peak_gigabytes_per_second) = (Some(peak.operations / 1e9), Some(peak.bytes / 1e9));
        let suiting = WORKLOADS.iter().filter(|workload| chosen.is_empty() && workload.suits(self.device.kind));
        for workload in suiting.chain(chosen.iter().copied()) {
            tell(workload.name);
            self.workloads.push(workload.steady(device, peak, seconds)?);
            self.sweeps.extend(workload.sweep(device)?);
        }
        Ok(())
    }
}

/// Each text has assignments, separated by semicolons.
fn experiment(texts: &[&str]) -> Result<Experiment> {
    let mut experiment = Experiment::default();
    let all = ["data.source=fashion-small; sweep.seeds=1; record.curve_points=0"].iter().chain(texts);
    all.flat_map(|text| text.split("; ")).try_for_each(|assignment| experiment.apply(assignment))?;
    Ok(experiment)
}
