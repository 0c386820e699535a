//! Random crops and flips.

use std::collections::BTreeSet;

use proptest::prelude::*;
use sgdem::data::{Crop, ImageShape};
use sgdem::results::Metric;

use crate::export::assert_script_agrees;
use crate::properties::check;
use crate::support::*;

fn crops(side: usize) -> Vec<Crop> {
    (0..4000).map(|k| Crop::draw(ImageShape { height: side, width: side, channels: 3 }, 1, k / 10, k % 10)).collect()
}

#[test]
fn small_images_are_shifted_by_up_to_an_eighth() {
    let drawn: BTreeSet<_> = crops(32).iter().map(|crop| (crop.corner, crop.size, crop.is_mirrored)).collect();
    let shifts = (-4..=4).flat_map(|y| (-4..=4).map(move |x| [y, x]));
    assert_eq!(
        drawn,
        shifts.flat_map(|shift| [false, true].map(|is_mirrored| (shift, [32; 2], is_mirrored))).collect()
    );

    let (crop, mut moved) = (Crop { corner: [-1, 1], size: [2, 3], is_mirrored: true }, [9.0; 6]);
    crop.apply(ImageShape { height: 2, width: 3, channels: 1 }, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], &mut moved);
    assert_eq!(moved, [0.0, 0.0, 0.0, 0.0, 3.0, 2.0]);
}

#[test]
fn large_images_are_cropped_inside_themselves_to_any_area_from_8_percent() {
    let mut areas = Vec::new();
    for Crop { corner, size, .. } in crops(224) {
        assert!((0..2).all(|axis| corner[axis] >= 0 && corner[axis] as u32 + size[axis] <= 224));
        assert!((0.73..1.36).contains(&(size[0] as f32 / size[1] as f32)));
        areas.push((size[0] * size[1]) as f32 / 224.0 / 224.0);
    }
    areas.sort_by(f32::total_cmp);
    assert!((0.075..0.085).contains(&areas[0]) && (0.51..0.56).contains(&areas[2000]) && areas[3999] > 0.98);
}

#[test]
fn both_backends_crop_alike() {
    let devices = backends();
    let side = || prop_oneof![1..20usize, 62..80usize];
    check(16, (side(), side(), 1..5usize, 0..1000u32), |(height, width, channels, seed)| {
        // A linear model's first step is the sum of its batch's images, pixel by pixel.
        let keys = format!(
            "model.kind=linear; train.steps=2; train.batch_size=5; train.step_size=1e-5; sweep.first_seed={seed}"
        );
        let problem = Problem::images([height, width, channels], 3, [6, 2]).and(&keys);
        let [on_cpu, on_gpu] =
            [0, 1].map(|index| train(&problem.with("train.augment=true; data.scale=standard"), &devices[index].1).1);
        assert_close(&on_gpu[0][1].1, &on_cpu[0][1].1, 1e-5, &on_cpu[0][1].0);
    });
}

#[test]
fn crops_are_pytorch_s_and_evaluation_has_none() {
    for shape in [[12, 20, 3], [70, 90, 2]] {
        let keys = "model.hidden=[4]; model.activation=tanh; train.steps=9; train.step_size=0.001; data.scale=standard";
        let problem = Problem::images(shape, 3, [8, 5]).and(keys);
        assert_script_agrees(&problem.with("train.augment=true"), 0);
        let results = sgdem::run(&problem.with("sweep.steps=[0, 9]; sweep.augment=[false, true]"), &cpu(1)).unwrap();
        let losses = [0, 1, 2, 3].map(|run| results.value(run, Metric::TrainLoss).unwrap());
        assert!(losses[0] == losses[1] && losses[2] != losses[3], "{losses:?}");
    }
}
