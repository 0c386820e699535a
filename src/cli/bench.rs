//! `sgdem bench`.

use clap::Args;
use clap::builder::PossibleValuesParser;
use serde_json::json;

use super::report::aligned;
use super::{note, print};
use crate::backend::{Device, DeviceChoice, DeviceKind, KernelTime};
use crate::bench::{Check, Report, Steady, WORKLOADS};
use crate::error::{Error, Result, require};

#[derive(Args)]
pub(super) struct BenchOptions {
    /// auto, gpu, cpu, or an entry of `sgdem devices` [default: each device]
    #[arg(long)]
    device: Option<DeviceChoice>,
    /// Threads for the CPU backend [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// Times only this one; may be repeated [default: all that suit the device]
    #[arg(long, value_name = "NAME", value_parser = PossibleValuesParser::new(WORKLOADS.iter().map(|own| own.name)))]
    workload: Vec<String>,
    /// How long to time each workload
    #[arg(long, default_value_t = 1.0)]
    seconds: f64,
    /// Prints JSON
    #[arg(long)]
    json: bool,
}

/// Less would time the start of a sweep.
const SECONDS: std::ops::RangeInclusive<f64> = 0.1..=60.0;
const LEGEND: &str = "\
A run-step is one step of one run, with momentum. GFLOP/s include the zeros that the CPU passes over.
Bytes are counted, not measured. The floor is reading and writing the weights and the velocity at each step.
A model that stays in a cache can go under the floor, and over the memory's peak.";

pub(super) fn bench(options: &BenchOptions) -> Result<()> {
    let BenchOptions { threads, seconds, json, .. } = *options;
    require!(SECONDS.contains(&seconds), "`--seconds` must be from {} to {}", SECONDS.start(), SECONDS.end());
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    require!(
        threads.is_none_or(|threads| (1..=cores).contains(&threads)),
        "`--threads` must be from 1 to {cores}, since threads that share a core cannot be timed"
    );
    let chosen: Vec<_> = WORKLOADS.iter().filter(|own| options.workload.iter().any(|name| name == own.name)).collect();
    let open = |choice: &DeviceChoice| pollster::block_on(Device::open(choice, threads));
    // Bad options show here, before anything is printed.
    let first = open(options.device.as_ref().unwrap_or(&DeviceChoice::Cpu))?.info();
    let devices = if options.device.is_some() { vec![first] } else { pollster::block_on(Device::list()) };

    let (version, system, processor) = (env!("CARGO_PKG_VERSION"), system(), processor());
    if !json {
        print(format!("sgdem {version} on {system}, {processor}\n"))?;
    }
    let mut reports = Vec::new();
    for info in devices {
        let choice =
            if info.kind == DeviceKind::Cpu { DeviceChoice::Cpu } else { DeviceChoice::Entry(info.id.clone()) };
        let (mut report, tell) = (Report::new(info.clone()), |doing: &str| note(format!("{}: {doing}…", info.id)));
        let filled = open(&choice).and_then(|device| report.fill(&device, &chosen, seconds, tell));
        report.error = filled.err().map(|error| error.to_string());
        if !json {
            print(described(&report))?;
        }
        reports.push(report);
    }
    match json {
        true => print(format!(
            "{:#}",
            json!({"version": version, "system": system, "processor": processor, "devices": reports})
        ))?,
        false => print(LEGEND)?,
    }
    let failed = reports.iter().find_map(|report| Some(format!("{}: {}", report.device.id, report.error.as_ref()?)));
    failed.map_or(Ok(()), |message| Err(Error::Failure(message)))
}

fn system() -> String {
    format!("{} {}", std::env::consts::OS, std::env::consts::ARCH)
}

fn processor() -> String {
    let system = sysinfo::System::new_with_specifics(
        sysinfo::RefreshKind::nothing().with_cpu(sysinfo::CpuRefreshKind::nothing()),
    );
    system.cpus().first().map_or("an unknown processor", |cpu| cpu.brand().trim()).into()
}

fn described(report: &Report) -> String {
    let mut parts = vec![format!("{} is the {}", report.device.id, report.device)];
    let mut table = |names: &str, rows: Vec<Vec<String>>| {
        let names = names.split(", ").map(String::from).collect();
        parts.extend((!rows.is_empty()).then(|| aligned(&[vec![names], rows].concat(), true)));
    };
    table(
        "check against f64, update's error, loss's error, tolerance, result",
        report.checks.iter().map(check_row).collect(),
    );
    let peaks = report.peak_gflops.zip(report.peak_gigabytes_per_second);
    table(
        "peak GFLOP/s, peak GB/s",
        peaks.into_iter().map(|(flops, bytes)| vec![figure(flops), figure(bytes)]).collect(),
    );
    let names = "workload, runs, run-steps/s, GFLOP/s, of peak, kB/run-step, floor, GB/s, of peak, dispatches/step";
    table(names, report.workloads.iter().map(steady_row).collect());
    let sweeps =
        report.sweeps.iter().map(|sweep| vec![sweep.name.into(), sweep.runs.to_string(), figure(sweep.seconds)]);
    table("whole sweep, runs, seconds", sweeps.collect());
    let steady = report.workloads.iter().flat_map(|own| kernel_rows(own.name.into(), &own.kernels));
    let whole = report.sweeps.iter().flat_map(|own| kernel_rows(format!("{} sweep", own.name), &own.kernels));
    table("workload, kernel, dispatches, µs each, share", steady.chain(whole).collect());

    if report.device.kind != DeviceKind::Cpu && report.workloads.iter().any(|own| own.kernels.is_empty()) {
        parts.push("It has no timestamp queries, so its kernels were not timed.".into());
    }
    parts.extend(report.error.iter().map(|error| format!("It was not timed to the end, because {error}.")));
    parts.join("\n\n") + "\n"
}

fn check_row(check: &Check) -> Vec<String> {
    let [update, loss] = [check.update_error, check.test_loss_error].map(|error| format!("{error:.1e}"));
    vec![
        check.name.into(),
        update,
        loss,
        format!("{:.0e}", check.tolerance),
        if check.passed { "right" } else { "WRONG" }.into(),
    ]
}

fn steady_row(steady: &Steady) -> Vec<String> {
    vec![
        steady.name.into(),
        steady.runs.to_string(),
        figure(steady.run_steps_per_second),
        figure(steady.gflops),
        percent(steady.share_of_peak_gflops),
        figure(steady.bytes_per_run_step / 1e3),
        figure(steady.floor_bytes_per_run_step / 1e3),
        figure(steady.gigabytes_per_second),
        percent(steady.share_of_peak_bandwidth),
        steady.dispatches_per_step.map_or("-".into(), figure),
    ]
}

fn kernel_rows(workload: String, kernels: &[KernelTime]) -> impl Iterator<Item = Vec<String>> {
    let all: f64 = kernels.iter().map(|time| time.seconds).sum();
    kernels.iter().map(move |KernelTime { kernel, dispatches, seconds }| {
        let each = figure(1e6 * seconds / f64::from(*dispatches));
        vec![
            workload.clone(),
            (*kernel).into(),
            dispatches.to_string(),
            each,
            percent(seconds / all.max(f64::MIN_POSITIVE)),
        ]
    })
}

/// With three digits, or all before the point.
fn figure(value: f64) -> String {
    format!("{value:.*}", (2.0 - value.log10().floor()).clamp(0.0, 4.0) as usize)
}

fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}
