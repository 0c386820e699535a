//! How a setup lies in the GPU's buffers, and how much of it fits. `shaders/shared/common.wgsl` describes the fields.

use bytemuck::{Pod, Zeroable};

use super::kernels::Buffer;
use super::needs::Needs;
use super::stages::{GpuStage, MOST_STAGES, Stages};
use super::style::{Style, slices};
use crate::backend::{Room, Setup, Slot};
use crate::data::{ImageShape, Rows, TEST_GROUPS};
use crate::error::Result;
use crate::experiment::Activation;
use crate::limits;
use crate::model::Layer;

pub const GROUP_SIZE: u32 = 64;
/// The most steps, shares or chunks in one call. It is also enough to number the layers.
pub const MOST_TICKS: u32 = 1024;
/// The output blocks of a dense layer that lie together.
const PANEL: usize = 8;
pub const BLOCK_BYTES: u64 = 16;
pub const PAGES: usize = 4;
/// What states and their scratch space may take. WebGPU does not say how much memory a device has.
const MEMORY_BUDGET: u64 = 1 << 30;
const MOST_RUNS: u64 = 4096;
/// What a call may have of streamed rows, of gathered rows and of rules, unless a single tick needs more.
const CALL_BYTES: u64 = 32 << 20;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct GpuLayer {
    pub input_blocks: u32,
    outputs: u32,
    pub output_blocks: u32,
    pub value_blocks: u32,
    weights: u32,
    values: u32,
    deltas: u32,
    activation: u32,
    pub slices: [u32; 4],
}

impl GpuLayer {
    pub fn tiles(&self) -> u32 {
        self.input_blocks * self.output_blocks
    }
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Shape {
    layer_count: u32,
    pub parameters: u32,
    row_room: u32,
    pub runs_start: u32,
    run_length: u32,
    features: u32,
    constant: u32,
    pub averaged: u32,
    pub norm_parts: u32,
    data_is_bytes: u32,
    pub page_rows: u32,
    pub trained: u32,
    pub tiles: u32,
    streamed: u32,
    augments: u32,
    image: [u32; 3],
    pub projected: u32,
    pub head: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Call {
    pub runs: u32,
    pub trees: u32,
    pub rows: u32,
    pub first: u32,
    pub table: u32,
    pub lag_share: f32,
    pub ring: u32,
    pub shares: u32,
    pub first_share: u32,
    pub opening_share: u32,
}

impl Call {
    /// The sums that an evaluation keeps for a run: one for each row of a chunk, and one for each test group.
    pub fn scores_per_run(&self) -> u32 {
        let has_groups = self.table == 1 + Rows::WHOLE_TEST.index() as u32;
        self.rows + if has_groups { TEST_GROUPS as u32 } else { 0 }
    }

    /// The `table` that stands for the training set, drawn from in batches.
    pub const TRAINING: u32 = 0;
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Run {
    pub slot: u32,
    pub tree: u32,
    pub weight_decay: f32,
    pub radius: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Rule {
    pub step_size: f32,
    pub momentum: f32,
    pub keeps_velocity: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Tree {
    pub seed: u32,
    pub sampling: u32,
    pub tables: [[u32; 2]; 1 + Rows::COUNT],
}

pub struct Layout {
    pub shape: Shape,
    pub layers: Vec<GpuLayer>,
    pub style: Style,
    pub room: Room,
    /// How many steps of all runs together a call can have the rules of.
    pub most_rules: u32,
    /// The rows of a chunk of an evaluation. They follow from the model alone, and so does the order of the sums.
    pub chunk_rows: u32,
    pub buffer_bytes: Vec<(Buffer, u64)>,
    pub stages: Option<Stages>,
    model: Vec<Layer>,
}

pub fn activation_number(activation: Option<Activation>) -> u32 {
    match activation {
        None => 0,
        Some(Activation::Relu) => 1,
        Some(Activation::Softplus) => 2,
        Some(Activation::Tanh) => 3,
        Some(Activation::Gelu) => 4,
    }
}

impl Layout {
    /// Fails if not even one run fits into buffers of `most_bytes`.
    pub fn new(setup: &Setup, most_bytes: u64) -> Result<Self> {
        let (mut model, trunk) = (setup.model.layers(), setup.model.trunk.as_ref());
        let (constant, share_size) = (u32::from(model[0].has_bias()), setup.share_size() as u32);
        if trunk.is_some() {
            model.insert(0, Layer { inputs: 0, outputs: model[0].inputs, activation: None, weight: 0..0, bias: 0..0 });
        }
        let input_blocks = |layer: &Layer| (layer.inputs as u32 + u32::from(layer.has_bias())).div_ceil(4);
        let row_blocks: u32 = model.iter().map(|layer| input_blocks(layer) + layer.outputs.div_ceil(4) as u32).sum();
        let chunk_rows = trunk.map_or(((1 << 17) / row_blocks).clamp(1, 128), |_| share_size);
        let row_room = chunk_rows.max(share_size);

        let (mut layers, mut parameters, mut run_length) = (Vec::new(), 0, 0);
        for (index, layer) in model.iter().enumerate() {
            let output_blocks = layer.outputs.div_ceil(4) as u32;
            let value_blocks = model.get(index + 1).map_or(output_blocks, input_blocks);
            let next_blocks = model.get(index + 1).map_or(0, |next| next.outputs.div_ceil(4) as u32);
            let both = |depth| [share_size, chunk_rows].map(|rows| slices(output_blocks, rows, depth));
            layers.push(GpuLayer {
                input_blocks: input_blocks(layer),
                outputs: layer.outputs as u32,
                output_blocks,
                value_blocks,
                weights: parameters,
                values: run_length,
                deltas: run_length + row_room * value_blocks,
                activation: activation_number(layer.activation),
                slices: bytemuck::cast([input_blocks(layer), next_blocks].map(both)),
            });
            parameters += 4 * input_blocks(layer) * output_blocks;
            run_length += row_room * (value_blocks + output_blocks);
        }

        let (tiles, stages) = (parameters / 4, trunk.map(|trunk| Stages::new(trunk, parameters, row_room)));
        let (trained, parameters) = stages.as_ref().map_or((parameters, parameters), |own| (own.trained, own.end));
        let stage_bytes = stages.as_ref().map_or(Vec::new(), Stages::buffer_bytes);

        let (data, width) = (&setup.data, setup.copies() as u64);
        let needs = Needs {
            state: u64::from(parameters) * BLOCK_BYTES,
            run_work: u64::from(run_length) * BLOCK_BYTES,
            tree_work: u64::from(row_room * (layers[0].input_blocks + 1)) * BLOCK_BYTES,
            tables: 8 * setup.split_entries as u64,
            streamed: if data.is_streamed() { u64::from(row_room) * data.features as u64 } else { 0 },
        };
        needs.check(setup, stages.as_ref(), most_bytes)?;
        let Needs { state, run_work, tree_work, tables, streamed } = needs;

        let is_layered = trunk.is_some() || setup.replicas > 1;
        let has_gradient = setup.projected || setup.measures_gradient || is_layered;
        let copies = 2 + 2 * u64::from(setup.averaged) + u64::from(has_gradient);
        let of_stages = || stage_bytes.iter().map(|(_, bytes)| *bytes);
        let fitting = most_bytes / of_stages().fold(state.max(run_work + tree_work), u64::max);
        let states = (MEMORY_BUDGET / (copies * state + run_work + tree_work + of_stages().sum::<u64>())).min(fitting);
        let states = states.min(width * setup.most_runs as u64).clamp(width, MOST_RUNS);
        let trees = most_bytes.min(MEMORY_BUDGET / 8) / tables.max(streamed);
        let trees = trees.min(width * setup.most_trees as u64).clamp(width, states);
        let for_a_call = |tick: u64, most: u64| tick * (CALL_BYTES.min(most) / tick).clamp(1, MOST_TICKS.into());
        let gathered = for_a_call(trees * tree_work, most_bytes - states * run_work);
        let rules = for_a_call(states * size_of::<Rule>() as u64, most_bytes);
        let stored = match data.is_streamed() {
            true => for_a_call(trees * streamed, most_bytes),
            false => data.stored().len() as u64,
        };
        let page_rows = if data.is_streamed() { stored } else { most_bytes } / data.stored_row_bytes() as u64;

        let norm_parts = trained.div_ceil(16 * GROUP_SIZE).min(64);
        let states_if = |needed: bool| if needed { states * state } else { 0 };
        let data_is_bytes = data.scaling().is_some();
        let mut buffer_bytes = vec![
            (Buffer::Trees, trees * size_of::<Tree>() as u64),
            (Buffer::Entries, trees * tables),
            (Buffer::Scaling, if data_is_bytes { 8 * data.features as u64 } else { 0 }),
            (Buffer::Runs, states * size_of::<Run>() as u64),
            (Buffer::Rules, rules),
            (Buffer::Forks, states * 8),
            (Buffer::Work, gathered + states * run_work),
            (Buffer::Weights, states * state),
            (Buffer::Velocity, states * state),
            (Buffer::Lag, states_if(setup.averaged)),
            (Buffer::Reported, states_if(setup.averaged)),
            (Buffer::Gradient, states_if(has_gradient)),
            (Buffer::Norms, states * u64::from(norm_parts) * 8),
            (Buffer::Scores, states * (u64::from(chunk_rows) + TEST_GROUPS as u64) * BLOCK_BYTES),
            (Buffer::Peaks, states * run_work / u64::from(row_room)),
            (Buffer::Status, 4 + states * 4),
        ];
        let page_bytes = page_rows * data.stored_row_bytes() as u64;
        let page = |page: usize| stored.saturating_sub(page as u64 * page_bytes).min(page_bytes);
        buffer_bytes.extend((0..PAGES).map(|index| (Buffer::Page(index), page(index))));

        let owners = |buffer: Buffer| if buffer == Buffer::Tensor(0) { trees } else { states };
        buffer_bytes.extend(stage_bytes.iter().map(|(buffer, bytes)| (*buffer, owners(*buffer) * bytes)));

        let style = if is_layered { Style::Layered } else { Style::new(&layers, share_size, setup.projected) };
        let shape = Shape {
            layer_count: layers.len() as u32,
            parameters,
            row_room,
            runs_start: (gathered / BLOCK_BYTES) as u32,
            run_length,
            features: data.features as u32,
            constant,
            averaged: setup.averaged.into(),
            norm_parts,
            data_is_bytes: data_is_bytes.into(),
            page_rows: page_rows as u32,
            trained,
            tiles,
            streamed: data.is_streamed().into(),
            augments: setup.augments.into(),
            image: data.image.map_or([1; 3], |ImageShape { height, width, channels }| {
                [height, width, channels].map(|size| size as u32)
            }),
            projected: setup.projected.into(),
            head: (style == Style::Ahead).into(),
        };
        let room = Room { states: states as usize, contexts: trees as usize };
        let most_rules = (rules / size_of::<Rule>() as u64) as u32;
        Ok(Self { shape, layers, style, most_rules, room, chunk_rows, buffer_bytes, stages, model })
    }

    /// How many ticks of a call there is room to gather at once.
    pub fn ring(&self, call: Call) -> u32 {
        self.shape.runs_start / (call.trees * call.rows * (self.layers[0].input_blocks + 1))
    }

    /// The most loop iterations that any one invocation makes, give or take a few hundred.
    pub fn longest_loops(&self) -> u32 {
        let layers = self.layers.iter().map(|layer| layer.input_blocks.max(3 * layer.output_blocks));
        let of_stages = self.stages.as_ref().map_or(0, Stages::longest_loops);
        layers.fold(self.shape.row_room.max(of_stages as u32), u32::max)
    }

    pub fn shape_uniform(&self) -> Vec<u8> {
        let mut layers = self.layers.clone();
        layers.resize(limits::HIDDEN_LAYERS + 1, GpuLayer::zeroed());
        let mut stages = self.stages.as_ref().map_or(Vec::new(), |stages| stages.all.clone());
        stages.resize(MOST_STAGES, GpuStage::zeroed());
        [bytemuck::bytes_of(&self.shape), bytemuck::cast_slice(&layers), bytemuck::cast_slice(&stages)].concat()
    }

    pub fn state_bytes(&self) -> u64 {
        u64::from(self.shape.parameters) * BLOCK_BYTES
    }

    /// Where a slot starts in each buffer of states, in bytes.
    pub fn offset(&self, slot: Slot) -> u64 {
        slot.index as u64 * self.state_bytes()
    }

    /// The size of one run's part of the buffer of peaks.
    pub fn peak_bytes(&self) -> u64 {
        u64::from(self.shape.run_length / self.shape.row_room) * BLOCK_BYTES
    }

    /// How many hidden units of a run have a peak of 0.
    pub fn dead_units(&self, peaks: &[f32], run: usize) -> usize {
        let own = &peaks[run * self.peak_bytes() as usize / 4..];
        let units =
            |layer: &GpuLayer| &own[4 * (layer.values / self.shape.row_room) as usize..][..layer.outputs as usize];
        self.layers[..self.layers.len() - 1].iter().flat_map(units).filter(|peak| **peak == 0.0).count()
    }

    /// Visits each parameter's index in the model's order, and its index here.
    fn for_each_parameter(&self, mut visit: impl FnMut(usize, usize)) {
        for (layer, packed) in self.model.iter().zip(&self.layers) {
            let [start, inputs, outputs] =
                [packed.weights, packed.input_blocks, packed.output_blocks].map(|blocks| 4 * blocks as usize);
            layer.for_each_parameter(|index, output, input| {
                let first = output - output % (4 * PANEL);
                visit(index, start + first * inputs + input * (outputs - first).min(4 * PANEL) + output - first);
            });
        }
        self.stages.iter().for_each(|stages| stages.for_each_value(self.parameters(), &mut visit));
    }

    fn parameters(&self) -> usize {
        self.model.last().map_or(0, |layer| layer.bias.end)
    }

    /// No parameters at all means zeros.
    pub fn pack(&self, parameters: &[f32]) -> Vec<f32> {
        let mut packed = vec![0.0; 4 * self.shape.parameters as usize];
        if !parameters.is_empty() {
            self.for_each_parameter(|index, place| packed[place] = parameters[index]);
        }
        packed
    }

    pub fn unpack(&self, packed: &[f32]) -> Vec<f32> {
        let mut parameters = vec![0.0; self.parameters() + 4 * (self.shape.parameters - self.shape.trained) as usize];
        self.for_each_parameter(|index, place| parameters[index] = packed[place]);
        parameters
    }
}
