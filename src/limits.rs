//! The sizes past which input is refused. `docs/experiments.md` states them for users.

use crate::error::{Result, bad_input};

pub const RUNS: usize = 1_000_000;
pub const STEPS: u32 = 100_000_000;
pub const BATCH_SIZE: usize = 1_000_000;
/// Steps times batch size, so that a place in the stream of examples fits the shaders' 32 bits.
pub const DRAWS: u64 = 4_000_000_000;
/// Runs times curve points.
pub const CURVE_ROWS: u64 = 20_000_000;
pub const HIDDEN_LAYERS: usize = 256;
pub const WIDTH: usize = 1_000_000;
pub const PARAMETERS: u64 = 100_000_000;
/// Batch size times the widths of all layers.
pub const BATCH_VALUES: u64 = 250_000_000;
/// Batch size times the values of an image and of all that a ResNet makes of it.
pub const TRUNK_VALUES: u64 = 2_000_000_000;
pub const EXAMPLES: usize = 10_000_000;
pub const FEATURES: usize = 4_000_000;
pub const COLUMNS: usize = 500_000;
pub const CLASSES: usize = 50_000;
/// Examples times features.
pub const DATA_VALUES: u64 = 2_000_000_000;
/// Bytes read for one source, after unpacking.
pub const UNPACKED_BYTES: u64 = 2_000_000_000;
pub const EXPERIMENT_FILE_BYTES: u64 = 4_000_000;
/// Of one file from a web address, and of all that a single-file page carries.
pub const FETCHED_BYTES: u64 = 200_000_000;
/// Of what is dropped on a page at once.
pub const DROPPED_BYTES: u64 = 500_000_000;
pub const PANELS: usize = 12;
/// Of a generated source.
pub const DIMENSIONS: usize = 1000;
/// Examples times features, plus parameters, in an exported script.
pub const SCRIPT_VALUES: u64 = 100_000_000;
/// Runs times probes.
pub const PROBE_VALUES: u64 = 200_000_000;
/// Of a bound that is worked out step by step.
pub const UNROLLED_STEPS: u32 = 10_000_000;
pub const THREADS: usize = 1024;
pub const SHARDS: usize = 100_000;

/// A run has diverged once a loss or a weight passes this, or is not finite.
pub const DIVERGENCE_BOUND: f32 = 1e15;

/// What a browser gives one worker, less the program's own.
#[cfg(target_arch = "wasm32")]
fn memory() -> u64 {
    3_000_000_000
}

/// The machine's, or its container's.
#[cfg(not(target_arch = "wasm32"))]
fn memory() -> u64 {
    static BYTES: std::sync::LazyLock<u64> = std::sync::LazyLock::new(|| {
        let mut system = sysinfo::System::new();
        system.refresh_memory();
        let known = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
        if known == 0 { u64::MAX } else { known }
    });
    *BYTES
}

/// Refuses a need for more bytes than there are. `explain` says what has the need, and what to do.
pub(crate) fn check_memory(bytes: u64, explain: impl FnOnce() -> (String, &'static str)) -> Result<()> {
    // Small needs are not worth asking the system about.
    if bytes < 100_000_000 || bytes <= memory() {
        return Ok(());
    }
    let ((what, advice), [needed, there]) = (explain(), [bytes, memory()].map(|bytes| bytes as f64 / 1e9));
    Err(bad_input!("{what} would take about {needed:.1} GB of memory, and there are {there:.1} GB here; {advice}"))
}
