//! The numbers that are reported for a run, by name.

use toml::Value;

use super::values::{Parsed, ToValue, choice};

choice!(Metric {
    TrainLoss = "train_loss",
    TestLoss = "test_loss",
    Gap = "gap",
    TrainAccuracy = "train_accuracy",
    TestAccuracy = "test_accuracy",
    AccuracyGap = "accuracy_gap",
    ValidationLoss = "validation_loss",
    ValidationAccuracy = "validation_accuracy",
    GradientNorm = "gradient_norm",
    Objective = "objective",
    DeadUnits = "dead_units",
    TwinDistance = "twin_distance",
    TwinLossDifference = "twin_loss_difference",
    Stability = "stability"
});

impl Metric {
    /// Its name for people, and what it is.
    pub fn title(self) -> (&'static str, &'static str) {
        match self {
            Self::TrainLoss => ("Training loss", "cross-entropy"),
            Self::TestLoss => ("Test loss", "cross-entropy"),
            Self::Gap => ("Generalization gap", "test loss − training loss"),
            Self::TrainAccuracy => ("Training accuracy", "share right"),
            Self::TestAccuracy => ("Test accuracy", "share right"),
            Self::AccuracyGap => ("Accuracy gap", "training − test"),
            Self::ValidationLoss => ("Validation loss", "cross-entropy"),
            Self::ValidationAccuracy => ("Validation accuracy", "share right"),
            Self::GradientNorm => ("Gradient norm", "of the training objective"),
            Self::Objective => ("Objective", "training loss + penalty"),
            Self::DeadUnits => ("Dead units", "share of hidden units"),
            Self::TwinDistance => ("Twin distance", "‖w − w′‖"),
            Self::TwinLossDifference => ("Twin loss difference", "mean over the probes"),
            Self::Stability => ("Stability", "loss difference on the worst probe"),
        }
    }

    /// What a sweep needs to have it.
    pub fn needs(self) -> &'static str {
        match self {
            Self::ValidationLoss | Self::ValidationAccuracy => "a `data.validation_size`",
            Self::GradientNorm | Self::Objective => "`record.gradient_norm = true`",
            Self::DeadUnits => "an `mlp` with `relu`",
            Self::TwinDistance | Self::TwinLossDifference | Self::Stability => "twins, which `[stability]` gives",
            _ => "nothing",
        }
    }

    /// Those that `compare.metric` can name.
    pub const COMPARED: [Self; 2] = [Self::TestLoss, Self::TestAccuracy];

    /// The other one of [`Self::COMPARED`].
    pub fn counterpart(self) -> Self {
        if self == Self::TestLoss { Self::TestAccuracy } else { Self::TestLoss }
    }

    pub fn is_of_validation(self) -> bool {
        matches!(self, Self::ValidationLoss | Self::ValidationAccuracy)
    }

    pub fn is_better_high(self) -> bool {
        matches!(self, Self::TrainAccuracy | Self::TestAccuracy | Self::ValidationAccuracy)
    }
}
