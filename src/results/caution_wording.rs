//! The cautions in words, each with its remedy.

use super::caution::Shortfall;
use super::verdict::Judged;
use super::wording::{Writer, capitalised, listed, name_of, sentences};
use super::{Caution, CautionKind, Metric, Remedy};

/// More edges than this are counted instead of named.
const MOST_EDGES: usize = 4;

impl Writer<'_> {
    /// One caution for each kind that any of `judged` has. The sweep has `total` problems.
    pub fn cautions(&self, judged: &[&Judged], total: usize) -> Vec<Caution> {
        let caution = |kind: CautionKind| {
            let affected: Vec<&Judged> =
                judged.iter().copied().filter(|own| own.concerns.kinds().contains(&kind)).collect();
            affected.first()?;
            let (text, remedy) = match kind {
                CautionKind::Chance => self.chance(&affected),
                CautionKind::Accuracy => self.accuracy(),
                CautionKind::Untuned => self.untuned(),
                CautionKind::Edge => self.edges(&affected),
            };
            Some(Caution { kind, text: self.placed(&affected, total, &text), remedy })
        };
        CautionKind::ALL.into_iter().filter_map(caution).collect()
    }

    fn chance(&self, affected: &[&Judged]) -> (String, Option<Remedy>) {
        let finding = self.shortfalls(affected.iter().filter_map(|own| own.concerns.chance).collect());
        let advice = "Check that the labels depend on the inputs, and try another step size or more steps.";
        (format!("{finding} {advice}"), None)
    }

    /// Explains models that have learnt something, although the compared metric does not show it. Empty if there are none.
    pub fn shortfall_advice(&self, judged: &[&Judged], total: usize) -> String {
        let affected: Vec<&Judged> = judged.iter().copied().filter(|own| own.concerns.shortfall.is_some()).collect();
        if affected.is_empty() {
            return String::new();
        }
        let finding = self.shortfalls(affected.iter().filter_map(|own| own.concerns.shortfall).collect());
        let reason = match self.metric {
            Metric::TestLoss => "The accuracy is better, so something was learnt that the loss does not show.",
            _ => "The loss is better, so something was learnt that the accuracy does not show.",
        };
        self.placed(&affected, total, &format!("{finding} {reason}"))
    }

    fn shortfalls(&self, all: Vec<Shortfall>) -> String {
        let (metric, constant) = (name_of(self.metric), "a constant prediction, which ignores the inputs");
        match all[..] {
            [own] => {
                let is_worse =
                    if self.metric.is_better_high() { own.model < own.constant } else { own.model > own.constant };
                let standing =
                    if is_worse && (own.model - own.constant).abs() > 1e-3 { "worse" } else { "not clearly better" };
                format!(
                    "the best model's {metric}, {:.3}, is {standing} than the {:.3} of {constant}.",
                    own.model, own.constant
                )
            }
            _ => format!("no model's {metric} is clearly better than that of {constant}."),
        }
    }

    /// Makes a sentence of `text`, which says where it holds unless that is in all `total` problems.
    fn placed(&self, affected: &[&Judged], total: usize, text: &str) -> String {
        match affected.len() < total {
            true => capitalised(&format!("{}, {text}", self.places(affected, total))),
            false => capitalised(text),
        }
    }

    fn accuracy(&self) -> (String, Option<Remedy>) {
        let text = "the test loss and the test accuracy do not give the same answer. The loss also counts how sure a model \
                    is of its mistakes, so decide which of the two you care about.";
        (text.into(), Some(Remedy::compare_on(self.metric.counterpart())))
    }

    fn untuned(&self) -> (String, Option<Remedy>) {
        let text = "the methods are compared at a single step size, which may suit one more than another.";
        (text.into(), Remedy::tune_step_size(self.outline))
    }

    fn edges(&self, affected: &[&Judged]) -> (String, Option<Remedy>) {
        // Each value at an edge, with the methods whose best it is.
        let mut values: Vec<(String, Vec<String>)> = Vec::new();
        for (own, edge) in affected.iter().flat_map(|own| own.concerns.edges.iter().map(move |edge| (own, edge))) {
            let value = self.outline.name(edge.point, [edge.column]);
            let place = values.iter().position(|known| known.0 == value).unwrap_or(values.len());
            if place == values.len() {
                values.push((value, Vec::new()));
            }
            let owners = &mut values[place].1;
            let owner = self.owner(own, edge).map(String::from).filter(|owner| !owners.contains(owner));
            owners.extend(owner);
        }
        let all_edges: usize = values.iter().map(|(_, owners)| owners.len().max(1)).sum();
        let scope = match affected.iter().any(|own| own.concerns.edges.len() < all_edges) {
            true => "Not all of these hold in each case.",
            false => "",
        };
        let name = |(value, owners): (String, Vec<String>)| match owners.is_empty() {
            true => value,
            false => format!("{value} for {}", listed(owners)),
        };
        let mut named: Vec<String> = values.into_iter().map(name).collect();
        let count = named.len();
        if count > MOST_EDGES {
            named.truncate(MOST_EDGES - 1);
            named.push(format!("{} more", count - named.len()));
        }
        let start = if count == 1 { "a best value lies" } else { "some best values lie" };
        let finding = format!("{start} at the edge of the grid: {}.", named.join("; "));
        let edges = affected.iter().flat_map(|own| &own.concerns.edges);
        (
            sentences([finding, scope.into(), "A value beyond it may do better.".into()]),
            Remedy::widen_grid(self.outline, edges),
        )
    }
}
