//! A run's test results for each group of test examples. Their spread tells how much depends on the test set.

use bytemuck::{Pod, Zeroable};

use crate::backend::GroupScore;
use crate::data::{Entry, TEST_GROUPS};

/// One run's results on one group of its test examples, beside those of the best constant prediction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct TestGroup {
    pub examples: u32,
    /// The mean loss. It is 0 in a group with no examples.
    pub loss: f32,
    /// How many examples the run classifies correctly.
    pub correct: u32,
    /// The mean loss of always predicting the shares that the classes have in the whole test set.
    pub constant_loss: f32,
    /// How many examples have the most frequent class of the whole test set.
    pub constant_correct: u32,
}

/// The groups of a test set, with all that does not depend on the run.
pub(super) fn blank_groups(test_set: &[Entry], classes: usize) -> Vec<TestGroup> {
    let mut class_sizes = vec![0u32; classes];
    for entry in test_set {
        class_sizes[entry.label as usize] += 1;
    }
    let most_frequent = (0..classes).max_by_key(|class| class_sizes[*class]);
    let class_loss = |size: &u32| libm::log(test_set.len() as f64 / f64::from(*size));
    let class_losses: Vec<f64> = class_sizes.iter().map(class_loss).collect();

    let mut groups = vec![TestGroup::default(); TEST_GROUPS];
    let mut loss_sums = [0.0; TEST_GROUPS];
    for entry in test_set {
        let (group, class) = (entry.test_group(), entry.label as usize);
        groups[group].examples += 1;
        groups[group].constant_correct += u32::from(Some(class) == most_frequent);
        loss_sums[group] += class_losses[class];
    }
    for (group, sum) in groups.iter_mut().zip(loss_sums) {
        group.constant_loss = group.mean_of(sum);
    }
    groups
}

impl TestGroup {
    pub(super) fn with_score(&self, score: &GroupScore) -> Self {
        Self { loss: self.mean_of(score.loss), correct: score.correct, ..*self }
    }

    fn mean_of(&self, sum: f64) -> f32 {
        (sum / f64::from(self.examples.max(1))) as f32
    }
}
