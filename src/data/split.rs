//! One seed's view of a data set: which rows it trains, validates and tests on, and the order of its batches.

use std::collections::HashSet;

use super::Dataset;
use super::twin::{Changed, Choice, hold_out};
use crate::error::{Result, require};
use crate::experiment::{Change, Sampling, Settings, Size};
use crate::random::{Purpose, Stream, mix, unit};

/// A row of the data set, with the label that this seed gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, bytemuck::NoUninit)]
#[repr(C)]
pub struct Entry {
    pub row: u32,
    pub label: u32,
}

/// How many groups the test examples are cut into, to measure how much a result depends on which were drawn.
pub const TEST_GROUPS: usize = 32;

impl Entry {
    /// A row is in the same group for every seed. A hash picks it, since files are often sorted or periodic by class.
    /// `shaders/gather.wgsl` does the same.
    pub fn test_group(self) -> usize {
        mix(self.row) as usize % TEST_GROUPS
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Set {
    Train,
    Test,
    Validation,
    /// Held-out examples on which twins are compared.
    Probes,
}

/// A table of rows to evaluate on: a whole set, or the sample of it that learning curves use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rows {
    pub set: Set,
    pub whole: bool,
}

impl Rows {
    pub const COUNT: usize = 7;
    pub const WHOLE_TEST: Self = Self { set: Set::Test, whole: true };
    pub const PROBES: Self = Self { set: Set::Probes, whole: false };

    pub fn index(self) -> usize {
        2 * self.set as usize + usize::from(self.whole)
    }
}

/// The sizes of the sets, which all seeds share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sizes {
    pub train: usize,
    pub validation: usize,
    pub test: usize,
    /// 0 without twins.
    pub probes: usize,
    /// The examples left to draw the training set from.
    pub pool: usize,
    /// Whether the validation set is the source's own, or is drawn from the training part.
    given_validation: bool,
    /// Whether the training set is a seed's own shuffle, or all that is left in file order.
    shuffled: bool,
}

impl Sizes {
    pub fn new(data: &Dataset, settings: &Settings) -> Result<Self> {
        let (parts, mut pool) = (data.parts, data.parts.train);
        let test = if parts.test > 0 {
            let test = settings.test_size.map_or(parts.test, |size| size.of(parts.test));
            require!(test <= parts.test, "`data.test_size` is {test}, but the source's test part has {}", parts.test);
            test
        } else {
            let test = settings.test_size.map_or(Size::Percent(20.0).of(pool).max(1), |size| size.of(pool));
            require!(test < pool, "`data.test_size` is {test}, which leaves none of the {pool} examples to train on");
            pool -= test;
            test
        };
        require!(test > 0, "`data.test_size` comes to 0 examples, and the gap needs a test set");

        let drawn = settings.validation_size.of(pool);
        let is_wanted = matches!(settings.validation_size, Size::Percent(percent) if percent > 0.0);
        require!(drawn > 0 || !is_wanted, "`data.validation_size` comes to 0 of the {pool} examples");
        require!(
            drawn < pool,
            "`data.validation_size` is {drawn}, which leaves none of the {pool} examples to train on"
        );
        pool -= drawn;
        let train = settings.train_size.map_or(pool, |size| size.of(pool));
        require!(
            (1..=pool).contains(&train),
            "`data.train_size` is {train}, but must be from 1 to the {pool} examples left to train on"
        );
        let validation = if drawn == 0 { parts.validation } else { drawn };
        // A replacement comes from the test set, and is no probe.
        let probes = if settings.has_twins() {
            settings.probes.min(test - usize::from(settings.change == Change::Replace))
        } else {
            0
        };
        require!(
            probes > 0 || !settings.has_twins(),
            "twins need 2 test examples, as a probe and as the fresh example; raise `data.test_size`"
        );
        Ok(Self {
            train,
            validation,
            test,
            probes,
            pool,
            given_validation: drawn == 0,
            shuffled: settings.train_size.is_some(),
        })
    }

    /// How many validation examples come out of the training part.
    pub fn drawn_validation(&self) -> usize {
        if self.given_validation { 0 } else { self.validation }
    }

    /// A bound on the entries in all tables of a [`Split`].
    pub fn table_entries(&self, curve_examples: usize) -> usize {
        self.train
            + self.probes
            + [self.train, self.test, self.validation].iter().map(|n| n + curve_examples.min(*n)).sum::<usize>()
    }
}

#[derive(Debug)]
pub struct Split {
    /// Of the batches.
    pub seed: u32,
    pub sampling: Sampling,
    /// The training set, in the order that batches index it.
    pub train: Vec<Entry>,
    /// By [`Rows::index`], each in row order, so that equal sets give equal sums.
    pub evaluated: [Vec<Entry>; Rows::COUNT],
    /// Set if runs have twins.
    pub changed: Option<Changed>,
}

impl Split {
    pub fn new(data: &Dataset, sizes: Sizes, settings: &Settings, batch_seed: u32) -> Self {
        let (parts, seed, probe_seed) = (data.parts, settings.seed_of_sets(batch_seed), settings.sets_seed as u32);
        let drawn_test = if parts.test == 0 { sizes.test } else { 0 };
        let held_out = drawn_test + sizes.drawn_validation();
        let mut order = Stream::new(seed, Purpose::Split).shuffle(parts.train, held_out + sizes.train);
        let mut train = order.split_off(held_out);

        let (mut validation, mut test) = (order.split_off(drawn_test), order);
        if sizes.given_validation {
            validation = (parts.train as u32..).take(sizes.validation).collect();
        }
        if parts.test > 0 {
            test = Stream::new(0, Purpose::TestSubset).shuffle(parts.test, sizes.test);
            test.iter_mut().for_each(|row| *row += (parts.train + parts.validation) as u32);
        }

        let mut probes = test[..sizes.probes].to_vec();
        if parts.test == 0 && sizes.probes > 0 && probe_seed != seed {
            probes = Stream::new(probe_seed, Purpose::Split).shuffle(parts.train, sizes.probes);
            hold_out(&mut probes, &test, validation.iter().chain(&train));
        }
        let is_probe: HashSet<u32> = probes.iter().copied().collect();
        if !sizes.shuffled {
            train.sort_unstable();
        }

        let labelled = |row: u32, seed: u32| match (settings.label_noise > 0.0)
            .then(|| Stream::new(seed, Purpose::LabelNoise).at(row, 0))
        {
            Some([chance, class]) if f64::from(unit(chance)) < settings.label_noise => {
                Entry { row, label: class % data.classes.len() as u32 }
            }
            _ => Entry { row, label: data.labels[row as usize] },
        };
        let entry = |row: u32| labelled(row, seed);
        let mut evaluated: [Vec<Entry>; Rows::COUNT] = Default::default();
        for (set, rows) in [(Set::Train, &train), (Set::Test, &test), (Set::Validation, &validation)] {
            let mut whole: Vec<Entry> = rows.iter().map(|row| entry(*row)).collect();
            whole.sort_unstable();
            // A random sample, since files are often sorted by class.
            let count = if settings.curve_points == 0 { 0 } else { settings.curve_examples.min(whole.len()) };
            let mut places = Stream::new(seed, Purpose::CurveSubset).shuffle(whole.len(), count);
            places.sort_unstable();
            evaluated[Rows { set, whole: false }.index()] = places.iter().map(|place| whole[*place as usize]).collect();
            evaluated[Rows { set, whole: true }.index()] = whole;
        }
        evaluated[Rows::PROBES.index()] = probes.into_iter().map(|row| labelled(row, probe_seed)).collect();

        let train: Vec<Entry> = train.into_iter().map(entry).collect();
        // A seed's own test set is in random order, and its end is the last to stand in for a probe.
        let fresh = |bits: u32| {
            let skipped = if parts.test > 0 { bits as usize % (sizes.test - sizes.probes) } else { 0 };
            entry(*test.iter().filter(|row| !is_probe.contains(row)).nth_back(skipped).expect("one is no probe"))
        };
        let choice = Choice {
            change: settings.change,
            seed,
            classes: data.classes.len(),
            train: &train,
            is_shuffled: sizes.shuffled,
        };
        Self { seed: batch_seed, sampling: settings.sampling, changed: choice.make(fresh), train, evaluated }
    }

    /// The twin's. It has nothing to evaluate on.
    pub fn twin(&self) -> Option<Self> {
        let (Changed { place, entry }, mut train) = (self.changed?, self.train.clone());
        train[place as usize] = entry;
        Some(Self { train, evaluated: Default::default(), changed: None, ..*self })
    }

    /// The updates, up to `steps`, whose batch holds the changed example.
    pub fn draws_of_changed(&self, steps: u32, batch_size: u32) -> impl Iterator<Item = u32> {
        let place = self.changed.map(|changed| changed.place);
        (1..=steps).filter(move |t| (0..batch_size).any(|slot| Some(self.place(*t, slot, batch_size)) == place))
    }

    pub fn rows(&self, rows: Rows) -> &[Entry] {
        &self.evaluated[rows.index()]
    }

    /// The example in `slot` of the batch of update `t`, counted from 1. `shaders/gather.wgsl` does the same.
    #[inline(always)]
    pub fn draw(&self, t: u32, slot: u32, batch_size: u32) -> Entry {
        self.train[self.place(t, slot, batch_size) as usize]
    }

    #[inline(always)]
    fn place(&self, t: u32, slot: u32, batch_size: u32) -> u32 {
        let n = self.train.len() as u32;
        match self.sampling {
            Sampling::Uniform => Stream::new(self.seed, Purpose::Batches).at(t, slot)[0] % n,
            Sampling::InOrder => ((t - 1) * batch_size + slot) % n,
            // An epoch's last batch is filled up from the start of that epoch's order.
            Sampling::Shuffle => {
                let epoch_steps = n.div_ceil(batch_size);
                let place = ((t - 1) % epoch_steps * batch_size + slot) % n;
                Stream::new(self.seed, Purpose::EpochOrder).permute((t - 1) / epoch_steps, place, n)
            }
        }
    }

    /// How many test examples have the same inputs as a training example.
    pub fn overlap(&self, data: &Dataset) -> usize {
        let stored = |entry: &Entry| data.identity(entry.row);
        let train: HashSet<&[u8]> = self.train.iter().map(stored).collect();
        self.rows(Rows { set: Set::Test, whole: true }).iter().filter(|entry| train.contains(stored(entry))).count()
    }
}
