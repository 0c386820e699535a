//! The batch stage: from rows of the data to the inputs of a model.

use fearless_simd::Simd;

use super::layout::{Block, LANES, Packed, floats_mut, zeros};
use super::live::Live;
use super::trunk::Passes;
use crate::backend::Setup;
use crate::data::{Crop, Dataset, Entry, Feed};
use crate::error::Result;

/// The inputs of the first dense layer. Without a trunk, all the runs of a tree share them.
pub struct Batch {
    /// A row for each label, ending in the constant input.
    pub inputs: Vec<Block>,
    pub labels: Vec<f32>,
    /// The test group of each row. Only an evaluation fills it in.
    pub groups: Vec<usize>,
    /// Only for a layer in panels.
    pub live: Live,
    row_blocks: usize,
}

impl Batch {
    pub fn new(first: &Packed, most_rows: usize) -> Self {
        let row_blocks = first.input_blocks();
        let mut inputs = zeros(most_rows * row_blocks);
        for row in floats_mut(&mut inputs).chunks_mut(row_blocks * LANES) {
            row[first.layer.inputs..first.columns].fill(1.0);
        }
        Self { inputs, labels: Vec::with_capacity(most_rows), groups: Vec::new(), live: Live::default(), row_blocks }
    }

    #[inline(always)]
    pub fn gather(&mut self, data: &Dataset, entries: &[Entry]) {
        self.labels.clear();
        for (entry, row) in entries.iter().zip(self.inputs.chunks_mut(self.row_blocks)) {
            data.gather(entry.row, floats_mut(row));
            self.labels.push(entry.label as f32);
        }
    }

    /// Follows each gather or load.
    #[inline(always)]
    pub fn find_live<S: Simd>(&mut self, simd: S, first: &Packed) {
        if first.in_panels {
            self.live.find(simd, &self.inputs[..self.labels.len() * self.row_blocks], first.columns);
        }
    }

    #[inline(always)]
    pub fn inputs(&self) -> &[Block] {
        &self.inputs[..self.labels.len() * self.row_blocks]
    }

    /// With the blocks of a row.
    pub fn inputs_mut(&mut self) -> (&mut [Block], usize) {
        (&mut self.inputs[..self.labels.len() * self.row_blocks], self.row_blocks)
    }
}

/// The long way to a batch, for images that are streamed or augmented, or go through a trunk.
pub struct ImageLoader {
    pub feed: Feed,
    whole: Vec<f32>,
    cropped: Vec<f32>,
}

impl ImageLoader {
    /// `None` if [`Batch::gather`] will do.
    pub fn new(setup: &Setup) -> Option<Self> {
        (setup.augments || setup.data.is_streamed() || setup.model.trunk.is_some()).then(|| {
            let whole = vec![0.0; setup.data.features];
            Self { feed: Feed::new(setup.data.clone()), cropped: whole.clone(), whole }
        })
    }

    /// Fills the trunk if there is one, and else the batch. `crops` has the seed, the step and the first slot to augment by.
    pub fn load(
        &mut self,
        data: &Dataset,
        entries: &[Entry],
        crops: Option<(u32, u32, u32)>,
        (batch, mut trunk): (&mut Batch, Option<&mut Passes>),
    ) -> Result<()> {
        batch.labels.clear();
        for (slot, (entry, row)) in entries.iter().zip(batch.inputs.chunks_mut(batch.row_blocks)).enumerate() {
            self.feed.gather(entry.row, &mut self.whole)?;
            if let Some(((seed, t, first), image)) = crops.zip(data.image) {
                Crop::draw(image, seed, t, first + slot as u32).apply(image, &self.whole, &mut self.cropped);
                std::mem::swap(&mut self.whole, &mut self.cropped);
            }
            match &mut trunk {
                Some(trunk) => trunk.write(slot, &self.whole),
                None => floats_mut(row)[..data.features].copy_from_slice(&self.whole),
            }
            batch.labels.push(entry.label as f32);
        }
        Ok(())
    }
}
