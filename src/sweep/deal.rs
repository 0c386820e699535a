//! Deals a sweep's subtrees to ranks or shards, longest first, so that all end at about the same time.
//!
//! No state passes between them. So one that gets a part of a tree repeats the steps that lead to it.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};
use std::rc::Rc;

use super::plan::{Cost, group_by};
use super::resume::Origins;
use super::tree::{Segment, Tree};
use super::{Plan, Underway};

/// How far past an even load a hand may go before a tree is cut, in percent. Each is tried, and the best deal wins.
const SLACKS: [u128; 8] = [u32::MAX as u128, 100, 50, 25, 10, 5, 2, 0];

/// The runs of one seed and family that start from one state. Its lists are by segment.
struct Stock {
    tree: Rc<Tree>,
    first_run: usize,
    /// The cost of a segment's own steps, of the runs that end with it, and of all that comes after those.
    costs: Vec<[u128; 3]>,
    parents: Vec<Option<usize>>,
}

/// A segment with all that comes after it, or else with only the runs that end with it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Piece {
    stock: usize,
    segment: usize,
    is_whole: bool,
}

impl Stock {
    fn new(tree: Rc<Tree>, first_run: usize, from: u32, cost: Cost) -> Self {
        let (mut costs, mut parents) = (vec![[0; 3]; tree.segments.len()], vec![None; tree.segments.len()]);
        for (index, segment @ Segment { start, end, children, .. }) in tree.segments.iter().enumerate().rev() {
            let steps = u128::from(end.saturating_sub(from.max(*start))) * cost.step as u128;
            let ending = u128::from(!tree.ending(segment).is_empty()) * cost.end as u128;
            costs[index] = [steps, ending, costs[children.clone()].as_flattened().iter().sum()];
            parents[children.clone()].fill(Some(index));
        }
        Self { tree, first_run, costs, parents }
    }

    /// The piece's segment, and those that lead to it.
    fn path(&self, piece: Piece) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(piece.segment), |segment| self.parents[*segment])
    }

    /// To a hand that already trains some segments.
    fn cost(&self, piece: Piece, has: impl Fn(usize) -> bool) -> u128 {
        let [_, ending, after] = self.costs[piece.segment];
        let path = self.path(piece).take_while(|segment| !has(*segment)).map(|segment| self.costs[segment][0]);
        path.sum::<u128>() + ending + if piece.is_whole { after } else { 0 }
    }

    fn runs(&self, piece: Piece) -> impl Iterator<Item = usize> {
        let segment = &self.tree.segments[piece.segment];
        let points = if piece.is_whole { self.tree.points(segment) } else { self.tree.ending(segment) };
        points.iter().map(|point| self.first_run + point)
    }

    /// Empty if it cannot be cut.
    fn parts(&self, piece: Piece) -> Vec<Piece> {
        let segment = &self.tree.segments[piece.segment];
        if !piece.is_whole || segment.children.is_empty() {
            return Vec::new();
        }
        let ending = (!self.tree.ending(segment).is_empty()).then_some(Piece { is_whole: false, ..piece });
        segment.children.clone().map(|segment| Piece { segment, ..piece }).chain(ending).collect()
    }
}

impl Plan {
    /// The numbers of each hand's runs, of those that are not `finished`. Only the plan and the arguments decide them.
    pub fn deal(&self, hands: usize, finished: &[bool], underway: Option<&Underway>) -> Vec<Vec<usize>> {
        let stocks = self.stocks(finished, underway);
        let even = stocks.iter().flat_map(|stock| stock.costs[0]).sum::<u128>() / hands as u128;
        let deals = SLACKS.into_iter().map(|slack| deal_within(&stocks, hands, even + even / 100 * slack));
        // More cuts are more work in all, so they must gain a hundredth.
        let best = deals.reduce(|best, next| if next.0 < best.0 - best.0 / 100 { next } else { best });
        let mut runs = vec![Vec::new(); hands];
        for (hand, piece) in best.expect("there are slacks").1 {
            runs[hand].extend(stocks[piece.stock].runs(piece));
        }
        runs
    }

    fn stocks(&self, finished: &[bool], underway: Option<&Underway>) -> Vec<Stock> {
        let (origins, mut trees, mut stocks) = (Origins::new(underway), HashMap::new(), Vec::new());
        for family in &self.families {
            for first_run in family.seeds.iter().map(|seed| seed * self.schedules.len()) {
                let points = family.tree.points(&family.tree.segments[0]).iter().copied();
                let left = points.filter(|point| finished.get(first_run + point) != Some(&true));
                for points in group_by(left, |point| origins.of(first_run + point)) {
                    let checkpoint = origins.of(first_run + points[0]).checked_sub(1).zip(underway);
                    let from = checkpoint.map_or(0, |(place, underway)| underway.checkpoints[place].state.step);
                    let tree =
                        trees.entry(points).or_insert_with_key(|all| Rc::new(Tree::new(all.clone(), &self.schedules)));
                    stocks.push(Stock::new(tree.clone(), first_run, from, self.cost(family)));
                }
            }
        }
        stocks
    }
}

/// Gives the longest piece to the lightest hand, or cuts it if that would pass `limit`. Returns the heaviest load too.
fn deal_within(stocks: &[Stock], hands: usize, limit: u128) -> (u128, Vec<(usize, Piece)>) {
    let ranked = |piece: Piece| (stocks[piece.stock].cost(piece, |_| false), Reverse(piece));
    let mut pieces: BinaryHeap<_> =
        (0..stocks.len()).map(|stock| ranked(Piece { stock, segment: 0, is_whole: true })).collect();
    let mut loads: BinaryHeap<_> = (0..hands).map(|hand| Reverse((0, hand))).collect();
    let (mut trained, mut dealt) = (HashSet::new(), Vec::new());
    while let Some((_, Reverse(piece))) = pieces.pop() {
        let (stock, mut lightest) = (&stocks[piece.stock], loads.peek_mut().expect("there is a hand"));
        let Reverse((load, hand)) = *lightest;
        let load = load + stock.cost(piece, |segment| trained.contains(&(hand, piece.stock, segment)));
        let parts = if load > limit { stock.parts(piece) } else { Vec::new() };
        if parts.is_empty() {
            stock.path(piece).all(|segment| trained.insert((hand, piece.stock, segment)));
            *lightest = Reverse((load, hand));
            dealt.push((hand, piece));
        }
        pieces.extend(parts.into_iter().map(ranked));
    }
    (loads.into_iter().map(|Reverse((load, _))| load).max().unwrap_or(0), dealt)
}
