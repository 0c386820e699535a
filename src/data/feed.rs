//! Brings rows to a trainer. Those of streamed data are decoded on other threads, ahead of their use.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use super::{Dataset, Inputs};
use crate::error::Result;
use crate::threads;

/// Whoever comes first decodes it: a helping thread, or the trainer itself.
type Awaited = Arc<OnceLock<Result<Vec<u8>>>>;

pub(crate) struct Feed {
    data: Arc<Dataset>,
    awaited: HashMap<u32, Awaited>,
}

impl Feed {
    pub fn new(data: Arc<Dataset>) -> Self {
        Self { data, awaited: HashMap::new() }
    }

    /// How many batches to ask for after the one at hand, so that all helping threads have work.
    pub fn steps_ahead(batch_size: usize) -> usize {
        64usize.div_ceil(batch_size)
    }

    /// Starts on the rows that will be asked for next, in their order, and lets go of all others.
    pub fn expect(&mut self, rows: impl Iterator<Item = u32>) {
        if !self.data.is_streamed() {
            return;
        }
        let mut earlier = std::mem::take(&mut self.awaited);
        for row in rows {
            let start = || {
                let (awaited, data) = (Awaited::default(), self.data.clone());
                let wanted = Arc::downgrade(&awaited);
                threads::help(move || {
                    drop(wanted.upgrade().inspect(|cell| _ = cell.get_or_init(|| decode(&data, row))))
                });
                awaited
            };
            self.awaited.entry(row).or_insert_with(|| earlier.remove(&row).unwrap_or_else(start));
        }
    }

    /// A row of streamed data, as bytes.
    pub fn bytes(&mut self, row: u32) -> Result<&[u8]> {
        bytes_of(&mut self.awaited, &self.data, row)
    }

    /// Writes the scaled features of a row to the start of `out`.
    pub fn gather(&mut self, row: u32, out: &mut [f32]) -> Result<()> {
        match &self.data.inputs {
            Inputs::Streamed { scaling, .. } => scaling.apply(bytes_of(&mut self.awaited, &self.data, row)?, out),
            _ => self.data.gather(row, out),
        }
        Ok(())
    }
}

fn bytes_of<'a>(awaited: &'a mut HashMap<u32, Awaited>, data: &Dataset, row: u32) -> Result<&'a [u8]> {
    awaited.entry(row).or_default().get_or_init(|| decode(data, row)).as_deref().map_err(Clone::clone)
}

fn decode(data: &Dataset, row: u32) -> Result<Vec<u8>> {
    data.stored_row(row).map(Into::into)
}
