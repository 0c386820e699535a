//! Which of a machine's GPUs one of several processes takes.

use super::DeviceInfo;

type Entry = (DeviceInfo, wgpu::Adapter);

#[derive(Clone, Debug, Default)]
pub struct Seat {
    /// Its place among the processes of its job on this machine, from 0.
    pub index: usize,
    /// The GPUs that the job was given, numbered along the bus. Empty for all.
    pub allotted: Vec<usize>,
    /// The variable that names them, if one is set.
    pub variable: Option<&'static str>,
}

impl Seat {
    /// Schedulers name a job's GPUs in a variable that only their makers' own libraries heed.
    pub fn new(index: usize) -> Self {
        let read = |variable| Some((variable, std::env::var(variable).ok()?));
        let (variable, list) = ["CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"].into_iter().find_map(read).unzip();
        let numbers = list.and_then(|list| list.split(',').map(|number| number.trim().parse().ok()).collect());
        Self { index, allotted: numbers.unwrap_or_default(), variable }
    }

    /// It passes over a built-in GPU beside the cards, and a card's second interface. The note says if it had to guess.
    pub(super) fn among_the_like<'a>(&self, best: &'a Entry, all: &'a [Entry]) -> (&'a Entry, Option<String>) {
        let class = |(_, adapter): &Entry| {
            let info = adapter.get_info();
            (info.vendor, info.device_type, info.backend)
        };
        let mut like: Vec<&Entry> = all.iter().filter(|entry| class(entry) == class(best)).collect();
        like.sort_by_key(|(_, adapter)| adapter.get_info().device_pci_bus_id);
        let note = self.variable.filter(|_| self.allotted.is_empty() && like.len() > 1).map(|variable| {
            format!(
                "{variable} lists no GPUs by number, so any of the {} may be used. `--device` chooses one.",
                like.len()
            )
        });
        (like[self.among(like.len())], note)
    }

    fn among(&self, count: usize) -> usize {
        // A number past those that can be seen means that the others are hidden already.
        match !self.allotted.is_empty() && self.allotted.iter().all(|number| *number < count) {
            true => self.allotted[self.index % self.allotted.len()],
            false => self.index % count,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Seat;

    #[test]
    fn processes_take_the_gpus_of_their_job_in_turn() {
        let taken = |allotted: &[usize], count| {
            [0, 1, 2].map(|index| Seat { index, allotted: allotted.into(), variable: None }.among(count))
        };
        assert_eq!(taken(&[], 4), [0, 1, 2]);
        assert_eq!(taken(&[], 2), [0, 1, 0]);
        assert_eq!(taken(&[5, 2, 3], 8), [5, 2, 3]);
        assert_eq!(taken(&[5, 2, 3], 3), [0, 1, 2]);
        assert_eq!(taken(&[3], 1), [0, 0, 0]);
    }
}
