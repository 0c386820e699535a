//! Refuses what a GPU's buffers cannot hold, and says what would fit.

use super::layout::PAGES;
use super::stages::Stages;
use crate::backend::Setup;
use crate::error::{Result, require};

/// The bytes of one run or one tree, in the buffers that may be too small for it.
pub struct Needs {
    pub state: u64,
    pub run_work: u64,
    pub tree_work: u64,
    pub tables: u64,
    /// A tick's rows, if the data is streamed.
    pub streamed: u64,
}

impl Needs {
    pub fn check(&self, setup: &Setup, stages: Option<&Stages>, most_bytes: u64) -> Result<()> {
        let (width, data, megabytes) = (setup.copies() as u64, &setup.data, |bytes: u64| bytes as f64 / 1e6);
        let too_much = |what: &str, bytes: u64, most: u64| {
            format!("{what} takes {:.0} MB, and this GPU's buffers hold {:.0} MB", megabytes(bytes), megabytes(most))
        };
        require!(width * self.state <= most_bytes, "{}", too_much("the model", width * self.state, most_bytes));
        if let Some(image_bytes) = stages.map(|stages| width * stages.largest_image_bytes()) {
            let (batch, fitting) = (setup.share_size() as u64, most_bytes / image_bytes);
            let (whole, smaller) = (
                setup.batch_size as u64,
                format!("a `train.batch_size` of {} would fit", fitting * setup.replicas as u64),
            );
            let remedy = match (2..=fitting.min(whole)).rev().find(|share| whole.is_multiple_of(*share)) {
                _ if fitting < 2 => "a smaller `data.image_size` would fit".into(),
                Some(share) => format!("{smaller}, or a `train.replicas` of {}", whole / share),
                None => smaller,
            };
            let what = format!("the largest tensor of a batch of {batch}");
            require!(batch <= fitting, "{} ({remedy})", too_much(&what, batch * image_bytes, most_bytes));
        }
        let batch = self.streamed.max(self.run_work + self.tree_work);
        for (what, bytes) in [("a batch", batch), ("the list of examples", self.tables)] {
            require!(width * bytes <= most_bytes, "{}", too_much(what, width * bytes, most_bytes));
        }
        let most_rows = PAGES as u64 * (most_bytes / data.stored_row_bytes() as u64);
        require!(
            data.is_streamed() || data.labels.len() as u64 <= most_rows,
            "{}",
            too_much("the data", data.stored().len() as u64, PAGES as u64 * most_bytes)
        );
        Ok(())
    }
}
