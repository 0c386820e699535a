//! The verdict in words.

use super::caution::{Edge, is_at_chance};
use super::comparison::{Judge, Selection};
use super::verdict::Judged;
use super::{Baseline, Comparison, Estimate, Family, Metric, ProblemFinding, Results, Standing, Widening};
use crate::error::counted;
use crate::sweep::Outline;

/// A summary counts problems instead of naming them once there are more than this.
const MOST_NAMED: usize = 8;

pub(super) struct Writer<'a> {
    judge: &'a Judge<'a>,
    pub results: &'a Results,
    pub outline: &'a Outline,
    pub metric: Metric,
}

impl<'a> Writer<'a> {
    pub fn new(judge: &'a Judge<'a>) -> Self {
        let outline = &judge.results.outline;
        Self { judge, results: judge.results, outline, metric: outline.experiment.compared_metric() }
    }

    /// `is_one_of_several` says whether the sweep has other problems, from which its name must tell it.
    pub fn finding(&self, judged: &Judged, is_one_of_several: bool) -> ProblemFinding {
        let example = judged.problem.example;
        let key = |column: &usize| {
            (self.outline.columns[*column].key.clone(), self.outline.points[example].cells[*column].clone())
        };
        let name = if is_one_of_several { self.problem_name(judged) } else { String::new() };
        let (headline, numbers) = (self.headline(judged), self.numbers(judged));
        let place = if name.is_empty() { String::new() } else { format!("{name}:") };
        let cautions = self.cautions(&[judged], 1).into_iter().map(|caution| format!("Caution: {}", caution.text));
        let parts = [place, headline.clone(), numbers.clone(), self.method(&[judged])];
        ProblemFinding {
            keys: self.judge.problem_columns.iter().map(key).collect(),
            name,
            point: judged.selection.as_ref().map(|selection| selection.chosen),
            subject: judged.selection.as_ref().and_then(|selection| selection.subject),
            headline,
            numbers,
            cautions: judged.concerns.kinds(),
            text: sentences(parts.into_iter().chain(cautions).chain([self.shortfall_advice(&[judged], 1)])),
        }
    }

    /// The headline and the detail of the whole verdict.
    pub fn overview(&self, judged: &[Judged], findings: &[ProblemFinding]) -> (String, String) {
        let (all, runs): (Vec<&Judged>, usize) = (judged.iter().collect(), self.outline.runs());
        if judged.iter().all(|own| own.selection.is_none()) {
            return ("Every run diverged.".into(), format!("All {runs} runs are left out."));
        }
        let (headline, numbers) = match findings {
            [only] => (only.headline.clone(), only.numbers.clone()),
            _ => (self.summary(judged), String::new()),
        };
        let is_compared = judged.iter().any(|own| !own.comparisons.is_empty() && own.concerns.chance.is_none());
        let panel = if is_compared { self.panel() } else { String::new() };
        let diverged = match self.results.all_diverged() {
            0 => String::new(),
            diverged => format!("{diverged} of {runs} runs diverged. Means leave such runs out."),
        };
        (sentences([headline, panel]), sentences([numbers, self.method(&all), diverged]))
    }

    /// Points to the panel of the figure that the verdict is about, if there is one.
    fn panel(&self) -> String {
        let panel = self.outline.experiment.panels().into_iter().find(|panel| panel.y == self.metric);
        let title = panel.map(|panel| panel.title.unwrap_or_else(|| self.metric.title().0.into()));
        title.map_or(String::new(), |title| format!("See the “{title}” panel."))
    }

    fn headline(&self, judged: &Judged) -> String {
        let Some(selection) = &judged.selection else { return "Every run diverged.".into() };
        let at_best: Vec<&Comparison> = judged.comparisons.iter().filter(|own| own.is_at_best).collect();
        let Some(first) = at_best.first() else { return self.level(judged, selection.chosen) };
        if judged.concerns.chance.is_some() {
            return "No winner is named, since even the best model does no better than a constant prediction.".into();
        }
        let scope = if is_about_this_test_set(&judged.comparisons) { "on this test set, " } else { "" };
        let rival = |comparison: &Comparison| self.rival_at_best(selection, comparison);
        let Some(family) = selection.subject else {
            let diverged = |point: &usize| self.results.diverged(*point);
            let has_passed_over = judged.problem.points.iter().any(|point| diverged(point) > diverged(&first.point));
            let among = if has_passed_over { "where fewest runs diverged, " } else { "" };
            let best = if self.metric.is_better_high() { "highest" } else { "lowest" };
            let (chosen_on, setting) = (name_of(self.judge.chosen_on), self.setting(first.point));
            let clause = clause(first, &rival(first), self.judge.chosen_on != self.metric);
            return capitalised(&format!("{scope}{among}the {best} {chosen_on} is at {setting}, which {clause}."));
        };

        let subject = self.subject(family, selection.chosen);
        let sentence = |(index, comparison): (usize, &&Comparison)| {
            let start = if index == 0 { format!("{scope}{subject}") } else { "it".into() };
            let clause = clause(comparison, &rival(comparison), index == 0);
            capitalised(&format!("{start} {clause}{}.", self.aside_on_equal_momentum(judged, comparison)))
        };
        sentences(at_best.iter().enumerate().map(sentence))
    }

    /// The paper compares at equal μ. That is added to a sentence if it gives a result where the fair comparison has none.
    fn aside_on_equal_momentum(&self, judged: &Judged, at_best: &Comparison) -> String {
        let is_open = matches!(at_best.standing, Standing::NoDifference | Standing::TooClose);
        let is_aside = |other: &&Comparison| {
            let is_alike = other.baseline == at_best.baseline && !other.is_at_best;
            is_open && is_alike && other.standing == Standing::Beats && self.differs_only_in_momentum(judged, other)
        };
        let aside = judged.comparisons.iter().find(is_aside);
        aside.map_or(String::new(), |other| format!(", but beats it by {} at equal μ", amount(other)))
    }

    /// Whether a baseline at the chosen point's settings differs from its own best in μ alone.
    fn differs_only_in_momentum(&self, judged: &Judged, alike: &Comparison) -> bool {
        let at_best = judged.comparisons.iter().find(|other| other.baseline == alike.baseline && other.is_at_best);
        let mut line = self.outline.line_through(alike.baseline_point, Outline::MOMENTUM);
        alike.baseline == Baseline::Sgdm && at_best.is_some_and(|best| line.any(|point| point == best.baseline_point))
    }

    /// For a problem with nothing to compare.
    fn level(&self, judged: &Judged, point: usize) -> String {
        let shown = |metric: Metric| {
            let level = self.results.level(point, metric);
            level.map_or(String::new(), |level| level.estimate(Widening::NONE).to_string())
        };
        let level =
            format!("the {} is {}, with a gap of {}", name_of(self.metric), shown(self.metric), shown(Metric::Gap));
        match self.judge.duplicates.distinct(&judged.problem.points, &[]).len() {
            1 if judged.problem.points.len() > 1 => format!("All these settings give the same runs, and {level}."),
            1 => capitalised(&format!("{level}.")),
            _ => format!("Fewest runs diverged at {}, where {level}.", self.setting(point)),
        }
    }

    fn numbers(&self, judged: &Judged) -> String {
        let difference = |comparison: &Comparison| {
            let difference = comparison.difference?;
            let settings = match comparison.is_at_best {
                true => "",
                false if self.differs_only_in_momentum(judged, comparison) => " at equal μ",
                false => " at equal settings",
            };
            let left = match comparison.pairs_lost {
                0 => String::new(),
                _ => format!(" (pairs left: {})", difference.count),
            };
            Some(format!("{} against {}{settings}{left}", signed(difference), self.rival(comparison)))
        };
        let differences: Vec<String> = judged.comparisons.iter().filter_map(difference).collect();
        let level = judged.comparisons.first().and_then(|first| self.results.estimate(first.point, self.metric));
        let Some(level) = level.filter(|_| !differences.is_empty()) else { return String::new() };
        let (title, level) = (self.metric.title().0, level.mean_text());
        let mut numbers = format!("{title} {level}: {}.", differences.join(", "));
        let opposed = judged.comparisons.iter().filter(|own| own.is_at_best).flat_map(|own| own.opposed_by.as_deref());
        let opposed: Vec<String> = opposed.filter_map(difference).collect();
        if !opposed.is_empty() {
            numbers += &format!(" {}: {}.", self.metric.counterpart().title().0, opposed.join(", "));
        }
        numbers
    }

    /// How the intervals of some findings were made, and what they cover.
    fn method(&self, judged: &[&Judged]) -> String {
        let chosen: Vec<usize> = judged.iter().filter_map(|own| Some(own.selection.as_ref()?.chosen)).collect();
        if chosen.is_empty() {
            return String::new();
        }
        if self.outline.seeds == 1 {
            return "One seed gives no interval; use more seeds.".into();
        }
        let comparisons = || judged.iter().flat_map(|own| &own.comparisons);
        let is_paired = comparisons().next().is_some();
        let seeds = counted(self.outline.seeds, if is_paired { "paired seed" } else { "seed" });
        let lacks_groups =
            |point: &usize| self.results.level(*point, self.metric).is_some_and(|own| !own.counts_test_examples());
        let mut text = match chosen.iter().any(lacks_groups) || is_about_this_test_set(comparisons()) {
            true => format!("The 95% intervals count only the {seeds}, so they hold on this test set."),
            false => format!("The 95% intervals count {seeds} and the choice of test examples."),
        };
        if is_paired && self.judge.chosen_on.is_of_validation() {
            text += " The best was picked on validation data.";
        } else if comparisons().any(|comparison| comparison.candidates > 1) {
            text += " They are widened since the best was picked on the test set.";
        }
        if comparisons().any(|comparison| comparison.is_at_best && comparison.standing == Standing::TooClose) {
            text +=
                " A result is too close to call if its interval would hold 0 when widened for all choices and claims.";
        }
        if chosen.iter().any(|point| self.shares_training_set(*point)) {
            text +=
                " The seeds share most of their training examples, so other training data could give another result.";
        }
        text
    }

    fn shares_training_set(&self, point: usize) -> bool {
        let facts = &self.outline.facts;
        let takes_most =
            facts.train_size(point).is_some_and(|size| 2 * size > facts.train_pool && facts.train_pool > 0);
        self.outline.experiment.settings().fixed_sets || takes_most
    }

    /// The headline over several findings.
    fn summary(&self, judged: &[Judged]) -> String {
        let (at_chance, others): (Vec<&Judged>, Vec<&Judged>) =
            judged.iter().partition(|own| own.concerns.chance.is_some());
        // Each claim is a method, a baseline, and the problems in which it has each standing.
        let mut claims: Vec<Claim> = Vec::new();
        for own in others {
            let Some(family) = own.selection.as_ref().and_then(|selection| selection.subject) else { continue };
            for comparison in own.comparisons.iter().filter(|comparison| comparison.is_at_best) {
                let rival = self.rival(comparison);
                let known = claims.iter().position(|claim| (claim.family, claim.rival) == (family, rival));
                let place = known.unwrap_or_else(|| {
                    claims.push(Claim { family, rival, standings: Default::default() });
                    claims.len() - 1
                });
                claims[place].standings.entry(comparison.standing).or_default().push(own);
            }
        }

        let sentence = |claim: &Claim| {
            let part = |(index, (standing, problems)): (usize, (&Standing, &Vec<&Judged>))| {
                let rival = if index == 0 { claim.rival } else { "it" };
                format!("{} {rival} {}", verb(*standing), self.places(problems, judged.len()))
            };
            let mut parts: Vec<String> = claim.standings.iter().enumerate().map(part).collect();
            if let [_, .., last] = &mut parts[..] {
                last.insert_str(0, "and ");
            }
            format!("{} {}.", method_name(claim.family), parts.join(", "))
        };
        let mut all: Vec<String> = claims.iter().map(sentence).collect();
        if let Some(first) = all.first_mut() {
            let is_limited = is_about_this_test_set(judged.iter().flat_map(|own| &own.comparisons));
            *first =
                format!("in {}{}, {first}", name_of(self.metric), if is_limited { " on this test set" } else { "" });
        } else {
            let keys = self.judge.problem_columns.iter().map(|column| self.outline.columns[*column].symbol());
            let (count, keys) = (judged.len(), keys.collect::<Vec<_>>().join(" and "));
            all.push(format!(
                "The {count} cases differ in {keys}, so each has its own finding, and they are not ranked."
            ));
        }
        if !at_chance.is_empty() {
            let places = self.places(&at_chance, judged.len());
            all.push(format!("No model does better than a constant prediction {places}."));
        }
        sentences(all.iter().map(|sentence| capitalised(sentence)))
    }

    /// Names some of a sweep's `total` problems, as in `at n = 50 and 100` or `in all 6 cases`.
    pub fn places(&self, problems: &[&Judged], total: usize) -> String {
        match (&self.judge.problem_columns[..], problems) {
            _ if problems.len() == total && total == 2 => "in both cases".into(),
            _ if problems.len() == total => format!("in all {total} cases"),
            (_, [only]) => format!("at {}", self.problem_name(only)),
            ([column], _) if problems.len() <= MOST_NAMED => {
                let values = problems.iter().map(|own| self.outline.points[own.problem.example].cells[*column].clone());
                format!("at {} = {}", self.outline.columns[*column].symbol(), listed(values.collect()))
            }
            _ => format!("in {} of {total} cases", problems.len()),
        }
    }

    fn problem_name(&self, judged: &Judged) -> String {
        // Runs that diverged do not show whether they are the same.
        let measured = self.results.ranked(&judged.problem.points, self.metric);
        let matters =
            |column: &usize| measured.is_empty() || measured.iter().any(|point| self.matters(*point, *column));
        self.outline.name(judged.problem.example, self.judge.problem_columns.iter().copied().filter(matters))
    }

    fn matters(&self, point: usize, column: usize) -> bool {
        self.judge.duplicates.matters(self.results, point, column)
    }

    /// Names a grid point by all that sets it apart within its problem.
    fn setting(&self, point: usize) -> String {
        let is_named = |column: &usize| !self.judge.problem_columns.contains(column) && self.matters(point, *column);
        self.outline.name(point, self.outline.varied().filter(is_named))
    }

    /// Names a method's grid point by its tuned keys, without the `implied` columns.
    fn tuning(&self, point: usize, implied: &[usize]) -> String {
        let is_named = |column: &&usize| !implied.contains(column) && self.matters(point, **column);
        self.outline.name(point, self.judge.tuned_columns.iter().filter(is_named).copied())
    }

    fn subject(&self, family: Family, point: usize) -> String {
        let momentum = self.outline.name(point, [Outline::MOMENTUM]);
        let others = self.tuning(point, &[Outline::MOMENTUM, Outline::MOMENTUM_STEPS]);
        let setting = if others.is_empty() { momentum } else { format!("{momentum}, {others}") };
        match family {
            Family::Sgdem => {
                format!("stopping momentum at step {} ({setting})", self.outline.points[point].momentum_steps)
            }
            _ => format!("{} ({setting})", method_name(family)),
        }
    }

    /// A baseline with the setting at which it is best, if it had a choice.
    fn rival_at_best(&self, selection: &Selection, comparison: &Comparison) -> String {
        let (point, rival) = (comparison.baseline_point, self.rival(comparison));
        let setting = match comparison.baseline {
            Baseline::NextBest if selection.entrants.get(1) == Some(&point) => {
                return format!("{rival} ({})", self.setting(point));
            }
            Baseline::NextBest => return format!("the best alternative ({})", self.setting(point)),
            _ if comparison.difference.is_none() => String::new(),
            Baseline::Sgd => self.tuning(point, &[Outline::MOMENTUM, Outline::MOMENTUM_STEPS]),
            Baseline::Sgdm => self.tuning(point, &[Outline::MOMENTUM_STEPS]),
            // A control has no momentum, and t_d is when its step drops.
            Baseline::Control => {
                let steps = self.outline.points[point].momentum_steps;
                let tuning = self.tuning(point, &[]);
                tuning.replace(&self.outline.name(point, [Outline::MOMENTUM_STEPS]), &format!("step {steps}"))
            }
            Baseline::OtherShape => self.tuning(point, &[]),
        };
        let best = (!setting.is_empty()).then(|| format!("best at {setting}"));
        let failed = is_at_chance(self.results, &[point]).then(|| "no better than a constant prediction".into());
        let remarks: Vec<String> = best.into_iter().chain(failed).collect();
        if remarks.is_empty() { rival.into() } else { format!("{rival} ({})", remarks.join("; ")) }
    }

    fn rival(&self, comparison: &Comparison) -> &'static str {
        self.baseline_name(comparison.baseline, comparison.baseline_point)
    }

    fn baseline_name(&self, baseline: Baseline, point: usize) -> &'static str {
        let point = &self.outline.points[point];
        let shape = self.outline.column("momentum_shape").map(|column| point.cells[column].as_str());
        match baseline {
            Baseline::Sgd => method_name(Family::Sgd),
            Baseline::Sgdm => method_name(Family::Sgdm),
            Baseline::Control if point.momentum_steps < point.steps => method_name(Family::StepDrop),
            Baseline::Control => "plain SGD with a matched step",
            Baseline::OtherShape if shape == Some("late") => "late momentum",
            Baseline::OtherShape if shape == Some("ramp-down") => "fading momentum",
            Baseline::OtherShape => "the drawn schedule",
            Baseline::NextBest => "the next best setting",
        }
    }

    /// Whose best value an edge is.
    pub fn owner(&self, judged: &Judged, edge: &Edge) -> Option<&'static str> {
        let family = judged.selection.as_ref()?.subject?;
        Some(edge.baseline.map_or(method_name(family), |baseline| self.baseline_name(baseline, edge.point)))
    }
}

/// How a method stands against one baseline across the problems of a sweep.
struct Claim<'a> {
    family: Family,
    rival: &'static str,
    standings: std::collections::BTreeMap<Standing, Vec<&'a Judged>>,
}

/// Whether some intervals count only the seeds, as those of results from before version 0.8.0 do.
fn is_about_this_test_set<'a>(comparisons: impl IntoIterator<Item = &'a Comparison>) -> bool {
    comparisons.into_iter().any(|comparison| comparison.difference.is_some() && !comparison.counts_test_examples)
}

fn method_name(family: Family) -> &'static str {
    match family {
        Family::Sgd => "plain SGD",
        Family::Sgdem => "early momentum",
        Family::Sgdm => "momentum throughout",
        Family::StepDrop => "a plain step drop",
    }
}

fn verb(standing: Standing) -> &'static str {
    match standing {
        Standing::Beats => "beats",
        Standing::LosesTo => "loses to",
        Standing::Mixed => "gets mixed results from loss and accuracy against",
        Standing::AmongSurvivors => "diverges too unevenly to be compared with",
        Standing::TooClose => "is too close to call against",
        Standing::NoDifference => "shows no detectable difference from",
        Standing::NeedsSeeds => "needs more seeds to be compared with",
        Standing::NoPairs => "cannot be compared with",
    }
}

/// How the chosen point stands against `rival`, as the rest of a sentence. It must `name_metric` if nothing before has.
fn clause(comparison: &Comparison, rival: &str, name_metric: bool) -> String {
    let (verb, metric) = (verb(comparison.standing), name_of(comparison.metric));
    let distance = |comparison: &Comparison| format!("{} by {}", direction(comparison), amount(comparison));
    let judged = |comparison: &Comparison| {
        format!("{} {}", if comparison.is_ahead() { "a better" } else { "a worse" }, name_of(comparison.metric))
    };
    match (comparison.standing, comparison.opposed_by.as_deref()) {
        (_, Some(other)) if comparison.is_clear() => {
            let (own, own_distance) = (judged(comparison), distance(comparison));
            format!(
                "has {own} than {rival}, {own_distance}, but at those settings {}, {}",
                judged(other),
                distance(other)
            )
        }
        (_, Some(other)) => {
            format!(
                "shows no detectable difference from {rival} in {metric}, but at those settings has {}, {}",
                judged(other),
                distance(other)
            )
        }
        (Standing::AmongSurvivors, _) => {
            let often = if comparison.is_ahead() { "more" } else { "less" };
            format!("has {} than {rival}, {}, but diverged {often} often", judged(comparison), distance(comparison))
        }
        (Standing::Beats | Standing::LosesTo, _) if !name_metric => format!("{verb} {rival} by {}", amount(comparison)),
        (Standing::Beats | Standing::LosesTo | Standing::TooClose, _) => {
            format!("{verb} {rival}: its {metric} is {}", distance(comparison))
        }
        (Standing::NoPairs, _) => format!("{verb} {rival}, which diverged"),
        _ if name_metric => format!("{verb} {rival} in {metric}"),
        _ => format!("{verb} {rival}"),
    }
}

fn direction(comparison: &Comparison) -> &'static str {
    if comparison.difference.is_some_and(|difference| difference.mean < 0.0) { "lower" } else { "higher" }
}

/// The size of a difference. That of an accuracy is in percentage points.
fn amount(comparison: &Comparison) -> String {
    let Some(difference) = comparison.difference else { return String::new() };
    let size = Estimate { mean: difference.mean.abs(), ..difference };
    match comparison.metric {
        Metric::TestAccuracy => format!("{:.*} points", size.decimals() - 2, 100.0 * size.mean),
        _ => size.mean_text(),
    }
}

/// A difference with its sign, unless it rounds to 0, and its interval.
fn signed(difference: Estimate) -> String {
    let size = Estimate { mean: difference.mean.abs(), ..difference };
    let sign = match size.mean_text().parse() {
        Ok(0.0) => "",
        _ if difference.mean < 0.0 => "−",
        _ => "+",
    };
    format!("{sign}{size}")
}

pub(super) fn name_of(metric: Metric) -> String {
    metric.title().0.to_lowercase()
}

pub(super) fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().map_or(String::new(), |first| format!("{}{}", first.to_ascii_uppercase(), letters.as_str()))
}

/// As in `a, b and c`.
pub(crate) fn listed(mut items: Vec<String>) -> String {
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}

/// Joins the sentences that are not empty.
pub(super) fn sentences(all: impl IntoIterator<Item = String>) -> String {
    all.into_iter().filter(|sentence| !sentence.is_empty()).collect::<Vec<_>>().join(" ")
}
