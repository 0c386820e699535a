//! How a matrix product is cut into workgroups. `shaders/shared/tiles.wgsl` describes the parts.
//!
//! The choice follows from the product's shape alone, so a run is trained by the same code in any company.

/// Tiles of 4×4 numbers, or invocations, by row and by column.
type Extent = [u32; 2];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tiling {
    lanes: Extent,
    lane_tiles: Extent,
    depth_tiles: u32,
}

const fn tiling(lanes: Extent, lane_tiles: Extent, depth_tiles: u32) -> Tiling {
    Tiling { lanes, lane_tiles, depth_tiles }
}

/// All fit WebGPU's default 16 KiB of workgroup memory.
const TILINGS: [Tiling; 6] = [
    tiling([16, 8], [2, 2], 4),
    tiling([16, 4], [2, 2], 2),
    tiling([16, 4], [2, 1], 2),
    tiling([8, 8], [2, 1], 4),
    tiling([16, 4], [1, 1], 4),
    tiling([8, 8], [1, 1], 4),
];

/// The products of one run that a dispatch makes, all alike. Rows and columns count tiles.
#[derive(Clone, Copy, Debug)]
pub struct Products {
    pub count: u32,
    pub rows: u32,
    pub columns: u32,
}

/// The invocations that keep a large GPU busy. With fewer, a product takes as long as one invocation does.
const FILLING_LANES: u64 = 1 << 16;

impl Tiling {
    /// The tiling that should be quickest for all of these in one dispatch, if so many runs are under way.
    pub fn choose(all: &[Products], runs: u64) -> Self {
        let time = |tiling: &Self| {
            let lanes = runs * u64::from(tiling.groups(all)) * u64::from(tiling.size());
            tiling.lane_instructions() * lanes.max(FILLING_LANES)
        };
        TILINGS.into_iter().min_by_key(time).expect("there are tilings")
    }

    /// The workgroups of one run.
    pub fn groups(self, all: &[Products]) -> u32 {
        let [rows, columns] = self.group_tiles();
        all.iter().map(|own| own.count * own.rows.div_ceil(rows) * own.columns.div_ceil(columns)).sum()
    }

    pub fn constants(self) -> String {
        let Self { lanes: [row_lanes, column_lanes], lane_tiles: [rows, columns], depth_tiles } = self;
        format!(
            "const ROW_LANES = {row_lanes}u; const COLUMN_LANES = {column_lanes}u;\n\
             const LANE_ROWS = {rows}u; const LANE_COLUMNS = {columns}u; const DEPTH_TILES = {depth_tiles}u;\n"
        )
    }

    fn size(self) -> u32 {
        self.lanes[0] * self.lanes[1]
    }

    fn group_tiles(self) -> Extent {
        [0, 1].map(|axis| self.lanes[axis] * self.lane_tiles[axis])
    }

    /// About what an invocation spends on one tile of depth: multiply-adds, reads of workgroup memory, and fetches.
    fn lane_instructions(self) -> u64 {
        let [rows, columns] = self.lane_tiles;
        let fetched: u32 = self.group_tiles().iter().sum();
        u64::from(64 * rows * columns + 32 * (rows + columns) + 120 * fetched / self.size())
    }
}

/// A bound on the loop iterations that an invocation makes in a product with so many tiles of depth.
pub fn product_loops(depth: u32) -> u32 {
    depth.saturating_mul(4)
}

#[cfg(test)]
mod tests {
    use super::TILINGS;
    use crate::backend::Device;
    use crate::experiment::{Metric, Preset};
    use crate::sweep::Plan;

    #[test]
    fn every_tiling_is_chosen_for_some_shape_and_agrees_with_the_cpu() {
        let devices = [pollster::block_on(Device::open_limited_gpu(u64::MAX)).unwrap(), Device::one_thread()];
        let mut constants = String::new();
        for (hidden, batch_size) in [(126, 250), (70, 510), (98, 100)] {
            let mut experiment = Preset::named("quickstart").unwrap().experiment();
            let keys = format!(
                "model.hidden=[{hidden}]; train.batch_size={batch_size}; model.activation=tanh; train.steps=3; \
                 train.step_size=0.3; data.test_size=100; sweep.seeds=2; sweep.momentum=[0.9]; sweep.momentum_steps=[3]"
            );
            keys.split("; ").for_each(|key| experiment.apply(key).unwrap());
            let plan = Plan::new(&experiment, None).unwrap();
            let layout = devices[0].gpu.as_ref().unwrap().layout(plan.first_run().0).unwrap();
            constants.extend(layout.main_variants(batch_size).into_iter().map(|variant| variant.constants));

            let [found, expected] = devices.each_ref().map(|device| crate::run(&experiment, device).unwrap());
            for run in 0..2 {
                let [found, expected] =
                    [&found, &expected].map(|results| results.value(run, Metric::TestLoss).unwrap());
                assert!((found / expected - 1.0).abs() < 1e-5, "{keys}: {found}, not {expected}");
            }
        }
        for tiling in TILINGS {
            assert!(constants.contains(&tiling.constants()), "{tiling:?} was not tried");
        }
    }
}
