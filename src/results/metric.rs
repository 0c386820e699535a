//! The numbers that are reported for a run.

use crate::sweep::Measures;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metric {
    TrainLoss,
    TestLoss,
    Gap,
    TrainAccuracy,
    TestAccuracy,
    AccuracyGap,
    ValidationLoss,
    ValidationAccuracy,
    GradientNorm,
    Objective,
}

impl Metric {
    pub const ALL: [Self; 10] = [
        Self::TrainLoss,
        Self::TestLoss,
        Self::Gap,
        Self::TrainAccuracy,
        Self::TestAccuracy,
        Self::AccuracyGap,
        Self::ValidationLoss,
        Self::ValidationAccuracy,
        Self::GradientNorm,
        Self::Objective,
    ];

    /// Its column in the tables.
    pub fn name(self) -> &'static str {
        match self {
            Self::TrainLoss => "train_loss",
            Self::TestLoss => "test_loss",
            Self::Gap => "gap",
            Self::TrainAccuracy => "train_accuracy",
            Self::TestAccuracy => "test_accuracy",
            Self::AccuracyGap => "accuracy_gap",
            Self::ValidationLoss => "validation_loss",
            Self::ValidationAccuracy => "validation_accuracy",
            Self::GradientNorm => "gradient_norm",
            Self::Objective => "objective",
        }
    }

    pub fn of(self, measures: &Measures) -> Option<f64> {
        let Measures { train, test, validation, gradient_norm, objective } = *measures;
        match self {
            Self::TrainLoss => Some(train.loss),
            Self::TestLoss => Some(test.loss),
            Self::Gap => Some(test.loss - train.loss),
            Self::TrainAccuracy => Some(train.accuracy),
            Self::TestAccuracy => Some(test.accuracy),
            Self::AccuracyGap => Some(train.accuracy - test.accuracy),
            Self::ValidationLoss => validation.map(|fit| fit.loss),
            Self::ValidationAccuracy => validation.map(|fit| fit.accuracy),
            Self::GradientNorm => gradient_norm,
            Self::Objective => objective,
        }
    }
}
