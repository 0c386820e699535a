//! Which theorems cover a grid point, and with what constants.

use super::{Quantity, Results, Topic};
use crate::experiment::{Activation, Method, ModelKind, MomentumShape, Sampling, Schedule, Settings};
use crate::sweep::Surveyed;
use crate::theory::{self, Constants, Formula, Inputs, Unmet, Wide};

/// A grid point as the theory sees it.
#[derive(Clone, Debug)]
pub struct Case {
    pub point: usize,
    pub settings: Settings,
    /// M is infinite for a linear model without a radius.
    pub constants: Constants,
    /// Whether the constants are only the largest that were seen, so that no bound is a guarantee.
    pub is_estimate: bool,
    schedule: Schedule,
    n: usize,
    first_objective: f64,
}

#[derive(Clone, Debug)]
pub struct Bound {
    pub formula: &'static Formula,
    /// Or the condition that is not met.
    pub value: Result<Wide, String>,
}

impl Bound {
    /// Whether it bounds this one of its topic's quantities.
    pub fn covers(&self, quantity: Quantity) -> bool {
        (self.formula.name == "thm37") == (quantity == Quantity::ExcessRisk)
    }

    /// The least of some that has a value.
    pub fn tightest<'a>(bounds: impl IntoIterator<Item = &'a Self>) -> Option<(&'static Formula, Wide)> {
        let values = bounds.into_iter().filter_map(|bound| Some((bound.formula, *bound.value.as_ref().ok()?)));
        values.reduce(|least, other| if other.1 < least.1 { other } else { least })
    }
}

fn unless(holds: bool, reason: &str) -> Result<(), String> {
    holds.then_some(()).ok_or_else(|| reason.into())
}

impl Results {
    pub(super) fn surveyed(&self, run: usize) -> Surveyed {
        self.details[run].as_ref().map_or_else(Surveyed::default, |detail| detail.surveyed)
    }
}

impl Case {
    /// Fails, in a sentence or two, if no theorem applies.
    pub fn new(results: &Results, point: usize) -> Result<Self, String> {
        const TOO_OLD: &str = "These results were made without what the bounds need. Run them again.";
        let outline = &results.outline;
        let settings = outline.settings(point);
        let is_linear = settings.kind == ModelKind::Linear;
        unless(
            !settings.kind.is_resnet(),
            "No theorem applies to a ResNet: with batch norm, an example's loss depends on the rest of its batch.",
        )?;
        unless(
            !settings.augment,
            "No theorem applies to augmented images: the proofs train on the loss that they measure. Turn augment off.",
        )?;
        unless(
            is_linear || settings.hidden.is_empty() || settings.activation != Activation::Relu,
            "No theorem applies to ReLU: its gradient jumps, so no finite β exists. Try softplus, tanh or gelu.",
        )?;
        unless(
            settings.sampling == Sampling::Uniform,
            "No theorem applies to batches that are shuffled or in order: the proofs need each drawn afresh. \
             Try uniform sampling.",
        )?;
        let n = outline.facts.train_size(point).ok_or(TOO_OLD)?;
        let schedule = Schedule::new(&settings, n).map_err(|error| error.to_string())?;
        unless(schedule.steps > 0, "There are no steps to bound.")?;

        let (constants, first_objective) = if is_linear {
            unless(settings.weights.is_none(), "The constants of a linear model assume that it starts from zeros.")?;
            unless(
                settings.radius.is_some() || settings.weight_decay == 0.0,
                "No theorem applies to weight decay without a radius: the gradient has no bound L. Set a radius.",
            )?;
            let data = outline.facts.linear(point).ok_or(TOO_OLD)?;
            let (norm, classes) = (data.largest_norm.hypot(settings.bias.into()), data.classes as f64);
            let radius = settings.radius.unwrap_or(f64::INFINITY);
            (Constants::of_linear(norm, radius, settings.weight_decay, classes), classes.ln())
        } else {
            unless(
                !Topic::measured_in(&settings).is_empty(),
                "A network's constants are estimated only with twins or gradient norms.",
            )?;
            unless(results.outcomes[point].is_some(), "The constants are estimated as the first seed trains.")?;
            unless(
                results.diverged_at(point).is_none(),
                "The first seed diverged, so the constants have no estimate.",
            )?;
            let surveyed = outline.runs_of(point).map(|run| results.surveyed(run));
            surveyed.filter_map(|own| own.constants.zip(own.first_objective)).next().ok_or(TOO_OLD)?
        };
        Ok(Self { point, settings, constants, is_estimate: !is_linear, schedule, n, first_objective })
    }

    pub fn steps(&self) -> u32 {
        self.schedule.steps
    }

    /// M, if there is one.
    pub fn ceiling(&self) -> Option<f64> {
        Some(self.constants.M).filter(|ceiling| ceiling.is_finite())
    }

    /// b·T·M/n, which bounds the stability of any method that draws its examples so.
    pub fn trivial_bound(&self, steps: u32) -> Option<f64> {
        Some(self.ceiling()? * self.settings.batch_size as f64 * f64::from(steps) / self.n as f64)
    }

    /// What `formula` takes for the first `steps` updates. The W's are those that are known before training.
    pub fn inputs(&self, formula: &Formula, steps: u32) -> Inputs {
        let (alpha, radius, usual) = (self.settings.step_size, self.settings.radius, formula.example());
        let from_zero = f64::from(matches!(formula.name, "thm25" | "thm28" | "thm29" | "cor32"));
        let (stop, is_plain) = (self.schedule.momentum_steps.min(steps), self.is_plain_sgd());
        let [steps, t_d] = [steps, stop].map(|count| (f64::from(count) - from_zero).max(0.0));
        let mu = if is_plain && formula.momenta(&usual).is_some_and(|range| range.has_zero) {
            0.0
        } else {
            self.settings.momentum
        };
        Inputs {
            L: self.constants.L,
            beta: self.constants.beta,
            gamma: self.settings.weight_decay,
            M: self.ceiling().unwrap_or(usual.M),
            n: self.n as f64,
            T: steps,
            alpha,
            alpha0: alpha,
            q: self.settings.step_decay,
            mu,
            t_d,
            t_tilde: if self.ceiling().is_none() && usual.t_tilde == Inputs::BEST {
                0.0
            } else {
                usual.t_tilde.min(t_d)
            },
            batch: self.settings.batch_size as f64,
            W: self.first_objective,
            W0: self.first_objective,
            W1: radius.map_or(usual.W1, |radius| radius * radius),
            // The widest margin that this step allows, and the K of which it is K/√T.
            c: (1.0 - alpha / (2.0 * (1.0 - mu)) - 1e-12).max(0.0),
            step_scale: alpha * (t_d + 1.0).max(steps - t_d).sqrt(),
            ..usual
        }
    }

    /// The first update has no velocity.
    fn is_plain_sgd(&self) -> bool {
        self.settings.momentum == 0.0 || (self.has_early_momentum() && self.schedule.momentum_steps <= 1)
    }

    fn has_early_momentum(&self) -> bool {
        self.settings.momentum_shape == MomentumShape::Early
    }

    /// The bounds that are about runs like these, after `steps` updates. A recursion goes through at most `most_unrolled`.
    pub fn bounds(&self, topic: Topic, steps: u32, most_unrolled: u32) -> Result<Vec<Bound>, String> {
        let bound = |formula| Bound { formula, value: self.evaluate(formula, steps, most_unrolled) };
        Ok(self.formulas(topic)?.into_iter().map(bound).collect())
    }

    /// What a formula says of these runs at their end, if it is about runs like them.
    pub fn bound(&self, formula: &'static Formula, most_unrolled: u32) -> Option<Wide> {
        Topic::ALL.into_iter().filter_map(|topic| self.formulas(topic).ok()).flatten().find(|own| *own == formula)?;
        self.evaluate(formula, self.steps(), most_unrolled).ok()
    }

    fn formulas(&self, topic: Topic) -> Result<Vec<&'static Formula>, String> {
        let Settings { step_decay: q, radius, average, weight_decay, .. } = self.settings;
        let has_power_step = self.settings.step_drops.is_empty() && self.settings.method == Method::Sgdem;
        let is_papers = has_power_step && (self.has_early_momentum() || self.is_plain_sgd());
        let is_convex = !self.is_estimate && radius.is_some() && has_power_step && q == 0.0;
        let offers: Vec<(&str, bool)> = match topic {
            Topic::Stability => vec![
                ("thm18", is_convex && weight_decay > 0.0 && is_papers),
                ("thm10_best", is_papers && self.ceiling().is_some() && q == 1.0),
                ("thm14_best", is_papers && self.ceiling().is_some() && (0.5..1.0).contains(&q)),
                ("recursion_r3", is_convex && weight_decay > 0.0),
                ("recursion_r2", radius.is_none()),
                ("recursion_r1", true),
            ],
            Topic::Gradient => {
                unless(radius.is_none(), "The theorems on the gradient hold only without a radius.")?;
                unless(!average, "The theorems on the gradient are about the iterates, and not their average.")?;
                unless(is_papers, "The theorems on the gradient need early momentum, and steps of α/t^q.")?;
                unless(
                    self.settings.curve_points > 1,
                    "The gradient is read off the learning curves. Set curve_points to 2 or more.",
                )?;
                unless(
                    self.settings.curve_examples >= self.n,
                    &format!(
                        "The gradient needs learning curves on the whole training set. Set curve_examples to {}.",
                        self.n
                    ),
                )?;
                vec![("thm8", true), ("thm25", q == 0.0), ("thm28", q == 0.0), ("thm29", q == 1.0)]
            }
            Topic::Excess => {
                unless(average, "The theorems on the excess risk are about the averaged iterate. Set average.")?;
                unless(
                    is_convex && is_papers,
                    "The theorems on the excess risk need a linear model, a radius, a constant step and early momentum.",
                )?;
                vec![("thm35", true), ("thm37", true)]
            }
        };
        Ok(offers
            .into_iter()
            .filter(|offer| offer.1)
            .map(|(name, _)| Formula::named(name).expect("a known formula"))
            .collect())
    }

    fn evaluate(&self, formula: &Formula, steps: u32, most_unrolled: u32) -> Result<Wide, String> {
        let (inputs, rates) = (self.inputs(formula, steps), |t| self.schedule.wide_at(t));
        unless(formula.steps_unrolled(&inputs) <= most_unrolled.into(), "has too many steps to go through here")?;
        let lasts = self.is_plain_sgd() || self.schedule.momentum_steps >= steps;
        unless(lasts || !matches!(formula.name, "thm18" | "thm35" | "thm37"), "needs momentum throughout")?;
        unless(
            !self.is_plain_sgd()
                || formula.momenta(&formula.example()).is_none_or(|range| range.has_zero)
                || (inputs.t_d >= 1.0 && inputs.mu > 0.0),
            "needs some momentum",
        )?;
        let answer = match formula.name {
            "recursion_r1" => theory::r1(&inputs, &rates),
            "recursion_r2" => theory::r2(&inputs, &rates),
            "recursion_r3" => theory::r3(&inputs, &rates),
            // Its c is chosen from the step, so it is the step that fails.
            "thm28" | "thm29" if inputs.c == 0.0 => return Err("needs α < 2(1 − μ)".into()),
            _ => formula.evaluate(&inputs),
        };
        let answer = answer.map_err(|unmet: Unmet| unmet.to_string())?;
        Ok(answer.get("bound_averaged").filter(|_| self.settings.average).unwrap_or(answer.value))
    }

    /// A burn-in writes off runs at the largest difference that there can be. For L·‖w − w′‖ that is 2LR, and not M.
    pub fn for_quantity(&self, quantity: Quantity) -> Self {
        let widest = self.settings.radius.map_or(f64::INFINITY, |radius| 2.0 * self.constants.L * radius);
        let ceiling = if quantity == Quantity::ScaledDistance { widest } else { self.constants.M };
        Self { constants: Constants { M: ceiling, ..self.constants }, ..self.clone() }
    }

    /// Shows how much an estimate rests on β.
    pub fn with_twice_beta(&self) -> Self {
        Self { constants: Constants { beta: 2.0 * self.constants.beta, ..self.constants }, ..self.clone() }
    }
}
