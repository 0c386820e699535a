//! Batches in shares, in turn and in groups of threads. `tests/cluster/` has groups of ranks.

use std::ops::ControlFlow;
use std::sync::{Barrier, Mutex};

use proptest::prelude::*;
use sgdem::backend::{Device, Group};
use sgdem::experiment::Experiment;
use sgdem::results::Results;
use sgdem::sweep::{Options, Plan};

use crate::properties::{assert_follows_the_plain_version, check, options, shapes};
use crate::resuming::in_pieces;
use crate::support::*;

#[test]
fn shares_follow_the_plain_version_of_the_whole_batch() {
    let backends = backends();
    check(
        30,
        (shapes(), options(), 2..=7usize, prop_oneof![1..=4usize, 5..=60usize]),
        |(shape, options, replicas, size)| {
            let keys = format!("{options}; train.replicas={replicas}; train.batch_size={}", replicas * size);
            assert_follows_the_plain_version(&shape.problem().with(&keys), &backends);
        },
    );
}

#[test]
fn a_step_can_have_more_shares_than_a_gpu_s_call_has_ticks() {
    let keys = "model.hidden=[3]; model.activation=tanh; train.steps=2; train.replicas=1100; train.batch_size=1100";
    assert_follows_the_plain_version(&experiment(&format!("data.source=moons; {keys}")), &backends());
}

#[test]
fn each_example_gets_the_crop_of_its_place_in_the_whole_batch() {
    let keys = "model.activation=tanh; train.augment=true; train.steps=5; train.batch_size=6; sweep.replicas=[1, 3]";
    let problem = Problem::images([9, 8, 3], 3, [20, 5]).and(keys);
    for (backend, device) in backends() {
        let weights = train(&problem.experiment, &device).1;
        weights[0].iter().zip(&weights[1]).for_each(|(whole, shares)| assert_close(&shares.1, &whole.1, 1e-5, backend));
    }
}

struct Thread<'a> {
    index: usize,
    board: &'a [Mutex<Vec<f32>>],
    barrier: &'a Barrier,
}

impl Thread<'_> {
    /// Shows `own`, and fills `to` with a slice of what each member shows.
    fn swap(&self, own: &[f32], to: &mut [f32], slice: usize) {
        *self.board[self.index].lock().unwrap() = own.into();
        self.barrier.wait();
        let length = to.len() / self.size();
        for (to, shown) in to.chunks_mut(length).zip(self.board) {
            to.copy_from_slice(&shown.lock().unwrap()[slice * length..][..length]);
        }
        self.barrier.wait();
    }
}

impl Group for Thread<'_> {
    fn index(&self) -> usize {
        self.index
    }

    fn size(&self) -> usize {
        self.board.len()
    }

    fn all_to_all(&self, own: &[f32], slices: &mut [f32]) {
        self.swap(own, slices, self.index);
    }

    fn all_gather(&self, own: &[f32], all: &mut [f32]) {
        self.swap(own, all, 0);
    }
}

fn in_a_group(experiment: &Experiment, open: fn() -> Device, size: usize) -> Results {
    let (plan, barrier) = (Plan::new(experiment, None).unwrap(), Barrier::new(size));
    let board: Vec<_> = (0..size).map(|_| Mutex::default()).collect();
    let member = |index| {
        let (group, mut results) = (Thread { index, board: &board, barrier: &barrier }, None);
        let sink = |event| {
            Results::absorb(&mut results, event);
            ControlFlow::Continue(())
        };
        pollster::block_on(plan.run_with(&open(), Options { group: Some(&group), ..Options::default() }, sink))
            .unwrap();
        results.unwrap()
    };
    std::thread::scope(|scope| {
        (1..size).for_each(|index| drop(scope.spawn(move || assert_eq!(member(index).finished, 0))));
        member(0)
    })
}

#[test]
fn a_run_has_the_same_bits_in_a_group_of_any_size() {
    let common = "train.replicas=6; train.batch_size=12; record.curve_points=2; sweep.momentum_steps=[1, 100%]";
    let dense = "model.hidden=[9]; train.steps=9; sweep.seeds=2; sweep.step_size=[0.1, 3e3, 1e30]";
    let problem = Problem::images([5, 4, 3], 3, [17, 5]).and(common);
    for (backend, open) in [("CPU", (|| cpu(2)) as fn() -> Device), ("GPU", gpu)] {
        for (keys, size) in [
            (format!("{dense}; stability.change=flip; train.sampling=shuffle"), 2),
            (format!("{dense}; train.radius=3; train.average=true; record.gradient_norm=true"), 6),
            ("model.kind=resnet20; train.steps=3; train.augment=true; train.average=true".into(), 3),
        ] {
            let experiment = problem.with(&keys);
            let (found, expected) = (in_a_group(&experiment, open, size), sgdem::run(&experiment, &open()).unwrap());
            assert!(found.outcomes == expected.outcomes && found.curves == expected.curves, "{backend}: {keys}");
            assert_eq!(found.all_diverged() > 0, keys.starts_with(dense), "{backend}: {keys}");
        }
    }
}

#[test]
fn shares_resume_with_their_bits() {
    let keys =
        "data.source=moons; train.steps=30; train.replicas=5; record.curve_points=6; sweep.momentum_steps=[7, 30]";
    for (backend, device) in backends() {
        let (found, expected) =
            (in_pieces(&experiment(keys), &device, 3).0, sgdem::run(&experiment(keys), &device).unwrap());
        assert!(found.outcomes == expected.outcomes && found.curves == expected.curves, "{backend}");
    }
}

#[test]
fn replicas_must_divide_the_batch() {
    for (keys, cause) in [
        ("train.replicas=4", "must divide `train.batch_size`, which is 10"),
        ("train.replicas=0", "`train.replicas` must be"),
    ] {
        assert!(Terminal::new().expect(2, &format!("run quickstart --set {keys}")).1.contains(cause));
    }
}
