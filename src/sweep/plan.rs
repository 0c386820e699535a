//! From an experiment to the work that it takes: data loaded, durations resolved, and runs arranged as trees.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::tree::Tree;
use super::{Outline, describe};
use crate::backend::{Context, Setup, State};
use crate::data::{Account, DataSpec, Dataset, Library, Sizes, Split};

use crate::error::{Result, require};
use crate::experiment::{Duration, Experiment, Schedule, Settings, Size};
use crate::model::Model;
use crate::{fetch, limits};

/// The grid points that differ only in their schedule. Each seed trains the family's tree once.
pub(super) struct Family {
    pub setup: usize,
    /// Those of its first point.
    pub settings: Settings,
    pub sizes: Sizes,
    start: Option<Arc<Start>>,
    pub tree: Tree,
    /// The seeds to train it for, counted from the first.
    pub seeds: Vec<usize>,
}

/// Roughly the multiplications of a run's step, with its share of the learning curve, and those of its last evaluation.
#[derive(Clone, Copy)]
pub(super) struct Cost {
    pub step: f64,
    pub end: f64,
}

/// Weights from a file.
pub(super) struct Start {
    weights: Vec<f32>,
    pub hash: [u8; 32],
}

/// A grid point with every duration and share resolved.
pub(super) struct Resolved {
    pub settings: Settings,
    pub data: Arc<Dataset>,
    pub model: Model,
    pub sizes: Sizes,
    pub start: Option<Arc<Start>>,
}

/// An experiment that has passed every check, ready to train.
pub struct Plan {
    pub outline: Outline,
    pub(super) setups: Vec<Arc<Setup>>,
    pub(super) families: Vec<Family>,
    /// For each grid point.
    pub(super) schedules: Vec<Schedule>,
    pub(super) curve_points: u32,
    point_keys: Vec<[u8; 32]>,
}

impl Plan {
    /// Named data sets are looked for in `library`.
    pub fn new(experiment: &Experiment, library: Option<&Library>) -> Result<Self> {
        let (points, schedules) = resolve(experiment, library)?;
        let Settings { seeds, curve_points, .. } = *experiment.settings();
        let curve_points = curve_points as u32;
        let curve_rows: u64 = schedules.iter().map(|schedule| u64::from(curve_points.min(schedule.steps))).sum();
        require!(
            curve_rows * seeds as u64 <= limits::CURVE_ROWS,
            "the learning curves would have over {} rows; reduce `record.curve_points`",
            limits::CURVE_ROWS
        );

        let probes: u64 = points.iter().map(|point| point.sizes.probes as u64).sum();
        require!(
            probes * seeds as u64 <= limits::PROBE_VALUES,
            "runs times `stability.probes` is over the limit of {}",
            limits::PROBE_VALUES
        );

        let (mut setups, mut families) = (Vec::new(), Vec::new());
        let setup_key = |index: &usize| {
            let Resolved { data, model, settings, .. } = &points[*index];
            (
                Arc::as_ptr(data),
                model,
                [settings.batch_size, settings.replicas],
                [settings.radius.is_some(), settings.average, settings.augment],
            )
        };
        let family_key = |index: &usize| {
            let Resolved { sizes, start, settings, .. } = &points[*index];
            let numbers = [settings.label_noise, settings.weight_decay, settings.radius.unwrap_or(0.0)];
            (sizes, start.as_ref().map(|start| start.hash), settings.sampling, numbers.map(f64::to_bits))
        };
        for group in group_by(0..points.len(), setup_key) {
            let (first, first_family) = (&points[group[0]], families.len());
            for members in group_by(group, family_key) {
                let Resolved { settings, sizes, start, .. } = &points[members[0]];
                let (settings, start, tree) = (settings.clone(), start.clone(), Tree::new(members, &schedules));
                families.push(Family {
                    setup: setups.len(),
                    settings,
                    sizes: *sizes,
                    start,
                    tree,
                    seeds: (0..seeds).collect(),
                });
            }
            let (own, settings) = (&families[first_family..], &first.settings);
            let entries = own.iter().map(|family| family.sizes.table_entries(settings.curve_examples));
            setups.push(Arc::new(Setup {
                data: first.data.clone(),
                model: first.model.clone(),
                batch_size: settings.batch_size,
                replicas: settings.replicas,
                augments: settings.augment,
                projected: settings.radius.is_some(),
                averaged: settings.average,
                measures_gradient: settings.gradient_norm,
                has_twins: settings.has_twins(),
                most_runs: seeds * own.iter().map(|family| family.tree.segments[0].leaves).sum::<usize>(),
                most_trees: seeds * own.len(),
                split_entries: entries.max().unwrap_or(0),
            }));
        }

        let point_keys: Vec<[u8; 32]> = points.iter().map(describe::point_key).collect();
        let outline = describe::outline(experiment, &points, &point_keys);
        Ok(Self { outline, setups, families, schedules, curve_points, point_keys }.with_cost())
    }

    /// The plan for all but some runs. Seeds that lack the same grid points share a tree.
    pub(super) fn without(&self, is_left_out: impl Fn(usize) -> bool) -> Self {
        let mut families = Vec::new();
        for family in &self.families {
            let lacking = |seed: &usize| {
                let all = family.tree.points(&family.tree.segments[0]).iter().copied();
                all.filter(|point| !is_left_out(seed * self.outline.points.len() + point)).collect::<Vec<_>>()
            };
            for seeds in group_by(family.seeds.iter().copied(), lacking) {
                let Some(members) = Some(lacking(&seeds[0])).filter(|members| !members.is_empty()) else { continue };
                let (settings, start, tree) =
                    (family.settings.clone(), family.start.clone(), Tree::new(members, &self.schedules));
                families.push(Family { settings, start, tree, seeds, ..*family });
            }
        }
        let (outline, setups) = (self.outline.clone(), self.setups.clone());
        let (schedules, point_keys) = (self.schedules.clone(), self.point_keys.clone());
        Self { outline, setups, families, schedules, point_keys, ..*self }.with_cost()
    }

    fn with_cost(mut self) -> Self {
        let (mut steps_planned, mut work) = (0, 0.0);
        for family in &self.families {
            let (root, Cost { step, end }) = (&family.tree.segments[0], self.cost(family));
            work += family.seeds.len() as f64 * (root.steps_from(0) as f64 * step + root.leaves as f64 * end);
            steps_planned += family.seeds.len() as u64 * root.steps_from(0);
        }
        (self.outline.steps_planned, self.outline.facts.work) = (steps_planned, work);
        self
    }

    pub(super) fn cost(&self, Family { setup, settings, sizes, tree, .. }: &Family) -> Cost {
        /// What an example costs apart from the model's own multiplications.
        const OVERHEAD: f64 = 500.0;
        let setup = &self.setups[*setup];
        let example = (setup.model.multiplications() + setup.decoding_work()) as f64 + OVERHEAD;
        let evaluation = |most: usize| {
            let sets = [sizes.train, sizes.test, sizes.validation].map(|size| size.min(most));
            0.5 * (sets.iter().sum::<usize>() + 2 * sizes.probes) as f64
        };
        let longest = tree.segments[0].lengths.last().map_or(1, |length| 1.max(*length));
        let curves = (f64::from(self.curve_points) / f64::from(longest)).min(1.0) * evaluation(settings.curve_examples);
        let trained = ((settings.batch_size + 2) * setup.copies()) as f64;
        Cost { step: (trained + curves) * example, end: evaluation(usize::MAX) * example }
    }

    /// Each setup's `train.replicas`.
    pub fn replicas(&self) -> impl Iterator<Item = usize> {
        self.setups.iter().map(|setup| setup.replicas)
    }

    /// Those of one example's pass through the first run's model.
    pub(crate) fn multiplications(&self) -> u64 {
        self.setups[0].model.multiplications()
    }

    /// All that the first run starts from.
    pub(crate) fn first_run(&self) -> (&Arc<Setup>, Context, State, &Schedule) {
        let (context, state) = self.sow(&self.families[0], 0);
        (&self.setups[0], context, state, &self.schedules[0])
    }

    /// A hash of a run's data, resolved settings and seed. Runs with one key give the same result on one device.
    pub fn run_key(&self, run: usize) -> [u8; 32] {
        let seed = self.outline.first_seed + (run / self.point_keys.len()) as u32;
        Sha256::new()
            .chain_update(self.point_keys[run % self.point_keys.len()])
            .chain_update(seed.to_le_bytes())
            .finalize()
            .into()
    }

    /// A tree's context and the state at its root, for seed number `seed_index`.
    pub(super) fn sow(&self, family: &Family, seed_index: usize) -> (Context, State) {
        let (setup, settings) = (&self.setups[family.setup], &family.settings);
        let seed = self.outline.first_seed + seed_index as u32;
        let split = Split::new(&setup.data, family.sizes, settings, seed);
        let (weight_decay, radius) = (settings.weight_decay as f32, settings.radius.unwrap_or(0.0) as f32);
        let weights = family
            .start
            .as_ref()
            .map_or_else(|| setup.model.initial_weights(settings.seed_of_sets(seed)), |s| s.weights.clone());
        (
            Context { split, weight_decay, radius },
            State { step: 0, weights, velocity: Vec::new(), lag: Vec::new(), twin: None },
        )
    }
}

fn resolve(experiment: &Experiment, library: Option<&Library>) -> Result<(Vec<Resolved>, Vec<Schedule>)> {
    let (mut datasets, mut starts, mut held) = (HashMap::new(), HashMap::new(), 0);
    let (mut points, mut schedules) = (Vec::new(), Vec::new());
    let grid = experiment.grid()?;
    grid.iter().try_for_each(Model::check)?;
    for mut settings in grid {
        let (known, load) = (datasets.len(), |spec: &DataSpec| spec.load_shared(library, &mut Account::default()));
        let data = cached(&mut datasets, DataSpec::new(&settings)?, load)?;
        if datasets.len() > known {
            held += data.stored().len() as u64;
            limits::check_memory(held, || ("the swept data sets".into(), "sweep fewer keys of [data]"))?;
        }
        let sizes = Sizes::new(&data, &settings)?;
        let model = Model::new(&settings, &data)?;
        require!(!settings.augment || data.image.is_some(), "`train.augment` needs images, and this data is a table");
        let file = settings.weights.clone().map(|path| (path, model.clone()));
        let start = file
            .map(|file| cached(&mut starts, file, |(path, model)| read_start(path, model).map(Arc::new)))
            .transpose()?;
        let schedule = Schedule::new(&settings, sizes.train)?;
        settings.steps = Duration::Steps(schedule.steps.into());
        settings.momentum_steps = Duration::Steps(schedule.momentum_steps.into());
        settings.train_size = settings.train_size.map(|_| Size::Count(sizes.train));
        settings.test_size = settings.test_size.map(|_| Size::Count(sizes.test));
        settings.validation_size = Size::Count(sizes.drawn_validation());
        points.push(Resolved { settings, data, model, sizes, start });
        schedules.push(schedule);
    }
    Ok((points, schedules))
}

fn read_start(path: &str, model: &Model) -> Result<Start> {
    let file = fetch::read(path, 8 * model.parameters() as u64 + (100 << 20));
    let weights = file.and_then(|bytes| model.read_safetensors(&bytes));
    let weights = weights.map_err(|error| error.at(format!("model.weights {path}")))?;
    Ok(Start { hash: Sha256::digest(bytemuck::cast_slice::<f32, u8>(&weights)).into(), weights })
}

fn cached<K: Eq + Hash, T>(
    cache: &mut HashMap<K, Arc<T>>,
    key: K,
    make: impl Fn(&K) -> Result<Arc<T>>,
) -> Result<Arc<T>> {
    if let Some(found) = cache.get(&key) {
        return Ok(found.clone());
    }
    let made = make(&key)?;
    cache.insert(key, made.clone());
    Ok(made)
}

/// Groups items with equal keys, in the order in which they first come.
pub(super) fn group_by<T, K: Eq + Hash>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let (mut places, mut groups) = (HashMap::new(), Vec::<Vec<T>>::new());
    for item in items {
        let place = *places.entry(key(&item)).or_insert(groups.len());
        if place == groups.len() {
            groups.push(Vec::new());
        }
        groups[place].push(item);
    }
    groups
}
