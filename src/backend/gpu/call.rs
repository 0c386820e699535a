//! Makes a call: a few submissions with two in flight, so that the host records one while the GPU runs another.

use std::collections::VecDeque;

use super::buffers::Buffers;
use super::kernels::{Buffer, Kernel};
use super::program::{Dispatch, Program};
use super::{DeviceKind, Gpu};
use crate::error::Result;

/// One step of a ResNet can keep a small GPU busy for so long that the system resets it. So such a step is cut after
/// this many multiplications, which take a GPU some tens of milliseconds at most, and a software one a second.
const MOST_MULTIPLICATIONS: u64 = 5_000_000_000;
const MOST_SOFTWARE_MULTIPLICATIONS: u64 = 300_000_000;

pub struct Work<'a> {
    pub program: Program<'a>,
    /// Each is expected to take some tens of milliseconds, or else is a single tick.
    pub submissions: Vec<Vec<Dispatch>>,
    pub ticks: u32,
    /// Whether a tick may take too long for one submission.
    pub is_slow: bool,
    /// The runs that have momentum.
    pub moving: u32,
}

impl<'a> Work<'a> {
    /// A dispatch that is no tick.
    pub fn once(program: Program<'a>, dispatch: Dispatch) -> Self {
        Self { program, submissions: vec![vec![dispatch]], ticks: 0, is_slow: false, moving: 0 }
    }

    /// Submits all but the last commands, and returns those, with the count that the GPU should come to.
    pub async fn start(self, gpu: &Gpu, buffers: &mut Buffers<'_>) -> Result<(wgpu::CommandEncoder, u32)> {
        let most = if gpu.info.kind == DeviceKind::Gpu { MOST_MULTIPLICATIONS } else { MOST_SOFTWARE_MULTIPLICATIONS };
        let (mut in_flight, mut expected, mut pieces) = (VecDeque::new(), self.ticks, Vec::new());
        for submission in self.submissions {
            let mut multiplications = 0;
            pieces.push((true, Vec::new()));
            for dispatch in submission {
                if self.is_slow && multiplications >= most {
                    pieces.push((false, Vec::new()));
                    multiplications = 0;
                }
                let cost = self.program.cost(&dispatch, self.moving);
                multiplications += cost.multiplications;
                gpu.count(|counts| counts.add_dispatch(cost));
                pieces.last_mut().expect("one was begun").1.push(dispatch);
            }
        }

        buffers.set_call(self.program.call);
        let mut pieces = pieces.into_iter().peekable();
        loop {
            let (waits, mut dispatches) = pieces.next().expect("the last one returns");
            let goes_on = pieces.peek().is_some();
            dispatches.extend(goes_on.then(|| Dispatch::new(Kernel::Count, 0, 1)));
            let encoder = buffers.record(self.program, &dispatches);
            // The pieces of one tick do not wait for each other, since a wait is slow in some browsers.
            while let Some(earlier) = (waits && in_flight.len() > 1).then(|| in_flight.pop_front()).flatten() {
                gpu.wait_for(earlier).await?;
            }
            if !goes_on {
                return Ok((encoder, expected));
            }
            in_flight.push_back(gpu.send(encoder));
            expected += 1;
        }
    }

    /// Returns the runs' steps of divergence, then the start of each buffer in `reads`.
    pub async fn run(self, gpu: &Gpu, buffers: &mut Buffers<'_>, reads: &[(Buffer, u64)]) -> Result<Vec<Vec<u32>>> {
        let mut status = vec![u32::MAX; 1 + self.program.call.runs as usize];
        status[0] = 0;
        gpu.upload(buffers.get(Buffer::Status), 0, &status);
        let (encoder, expected) = self.start(gpu, buffers).await?;
        let reads = [(Buffer::Status, 4 * status.len() as u64)].into_iter().chain(reads.iter().copied());
        let reads: Vec<_> = reads.map(|(name, size)| (buffers.get(name), 0, size)).collect();
        let mut results = gpu.submit(encoder, &reads).await?;
        match results[0].remove(0) {
            done if done == expected => Ok(results),
            done => Err(gpu.failure(format!("it made only {done} of {expected} steps"))),
        }
    }
}
