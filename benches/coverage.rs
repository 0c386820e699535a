//! Checks the verdict's intervals on real training: how often they hold the true difference, and how wide they are.
//!
//! Each trial draws a fresh data set, with replacement, from the 6,000 bundled images of Fashion-MNIST. The true difference
//! is the mean over all trials.
//!
//! `cargo bench --bench coverage -- [TRIALS] [100 | 2000] [test-part | own-split] [table.key=value …]`

use std::path::Path;

use npyz::WriterBuilder;
use sgdem::backend::{Device, DeviceChoice};
use sgdem::data::{DataSpec, Dataset};
use sgdem::experiment::{Experiment, Metric};
use sgdem::random::{Purpose, Stream};
use sgdem::results::{Results, Verdict};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const SWEEP: &str = r#"
[data]
source = "fashion-small"
downsample = 2
train_size = 200
[model]
hidden = [16]
[train]
steps = 400
step_size = 0.05
momentum = 0.9
[sweep]
seeds = 64
momentum_steps = [0, "25%", "50%", "75%", "100%"]
[record]
curve_points = 0
"#;
/// As in `quickstart`, a seed trains on an eighth of the training part.
const TRAINING_PART: usize = 1600;
const SEEDS: [usize; 3] = [3, 8, 64];
/// With one t_d between the ends nothing is chosen, and so nothing is widened.
const NO_CHOICE: &str = "sweep.momentum_steps=[0, 50%, 100%]";

/// One comparison of one verdict.
struct Sample {
    /// The chosen grid point and the baseline's.
    points: [usize; 2],
    difference: f64,
    ci95: f64,
    ci95_seeds: f64,
}

fn main() -> Outcome {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with("--")).collect();
    let (assignments, words): (Vec<&str>, Vec<&str>) =
        arguments.iter().map(String::as_str).partition(|a| a.contains('='));
    let trials = words.first().map_or(Ok(400), |word| word.parse())?;
    let mut experiment = Experiment::parse(SWEEP, Path::new(""))?;
    let population = DataSpec::new(experiment.settings())?.load(None)?;
    ["data.downsample=1", "data.scale=none"].iter().chain(&assignments).try_for_each(|key| experiment.apply(key))?;

    println!("| Split | Test examples | Seeds | Coverage | Width / needed | Seeds alone | Coverage, best of 3 |");
    println!("|---|---|---|---|---|---|---|");
    for split in ["test-part", "own-split"] {
        for test_size in [100, 2000] {
            if words.iter().skip(1).all(|word| [split, &test_size.to_string()].contains(word)) {
                measure(&experiment, &population, split, test_size, trials)?;
            }
        }
    }
    Ok(())
}

fn measure(experiment: &Experiment, population: &Dataset, split: &str, test_size: usize, trials: u32) -> Outcome {
    let device = pollster::block_on(Device::open(&DeviceChoice::Cpu, None))?;
    let mut mean_losses = vec![0.0; experiment.grid()?.len()];
    let mut samples = SEEDS.map(|_| [Vec::new(), Vec::new()]);
    for trial in 0..trials {
        let (folder, mut experiment) = (tempfile::TempDir::new()?, experiment.clone());
        if split == "test-part" {
            write_part(folder.path(), "train", population, TRAINING_PART, 2 * trial)?;
            write_part(folder.path(), "test", population, test_size, 2 * trial + 1)?;
        } else {
            // Each seed then tests on the usual fifth.
            write_part(folder.path(), "train", population, 5 * test_size, 2 * trial)?;
        }
        experiment.set("data.source", folder.path().to_string_lossy().as_ref())?;
        experiment.set("sweep.first_seed", 64 * trial)?;
        let results = sgdem::run(&experiment, &device)?;
        for (point, mean) in mean_losses.iter_mut().enumerate() {
            *mean += results.estimate(point, Metric::TestLoss).ok_or("every run diverged")?.mean / f64::from(trials);
        }
        for (seeds, [fixed, chosen]) in SEEDS.into_iter().zip(&mut samples) {
            for first_seed in (0..=64 - seeds).step_by(seeds) {
                let mut part = experiment.clone();
                part.set("sweep.seeds", seeds as u32)?;
                part.set("sweep.first_seed", 64 * trial + first_seed as u32)?;
                chosen.extend(samples_of(&results, &part)?);
                part.apply(NO_CHOICE)?;
                let in_whole_grid = |sample: Sample| Sample { points: sample.points.map(|point| 2 * point), ..sample };
                fixed.extend(samples_of(&results, &part)?.into_iter().map(in_whole_grid));
            }
        }
    }

    let error = |own: &Sample| (own.difference - (mean_losses[own.points[0]] - mean_losses[own.points[1]])).abs();
    for (seeds, [fixed, chosen]) in SEEDS.into_iter().zip(&samples) {
        let coverage = |samples: &[&Sample], width: fn(&Sample) -> f64| {
            let held = samples.iter().filter(|sample| error(sample) <= width(sample)).count();
            format!("{:.1}%", 100.0 * held as f64 / samples.len() as f64)
        };
        let excess = |samples: &[&Sample]| {
            let mut errors: Vec<f64> = samples.iter().map(|sample| error(sample)).collect();
            errors.sort_by(f64::total_cmp);
            let mean_width = samples.iter().map(|sample| sample.ci95).sum::<f64>() / samples.len() as f64;
            format!("{:.2}", mean_width / errors[errors.len() * 95 / 100])
        };
        // Each cell has a figure for the comparison with SGD, and one for that with momentum throughout.
        let cell = |samples: &[Sample], figure: &dyn Fn(&[&Sample]) -> String| {
            let (with_sgd, with_sgdm): (Vec<&Sample>, Vec<_>) = samples.iter().partition(|own| own.points[1] == 0);
            format!("{}, {}", figure(&with_sgd), figure(&with_sgdm))
        };
        let cells = [
            cell(fixed, &|samples| coverage(samples, |sample| sample.ci95)),
            cell(fixed, &excess),
            cell(fixed, &|samples| coverage(samples, |sample| sample.ci95_seeds)),
            cell(chosen, &|samples| coverage(samples, |sample| sample.ci95)),
        ];
        println!("| {split} | {test_size} | {seeds} | {} |", cells.join(" | "));
    }
    Ok(())
}

/// The comparisons of the verdict on a part of some results.
fn samples_of(results: &Results, part: &Experiment) -> Outcome<Vec<Sample>> {
    let verdict = Verdict::new(&results.subset(part).ok_or("the part is not among the results")?);
    let samples = verdict.comparisons.iter().filter_map(|comparison| {
        let difference = comparison.difference?;
        Some(Sample {
            points: [comparison.point, comparison.baseline_point],
            difference: difference.mean,
            ci95: difference.ci95?,
            ci95_seeds: comparison.ci95_seeds?,
        })
    });
    Ok(samples.collect())
}

/// Writes so many examples, drawn with replacement, as `x_<part>.npy` and `y_<part>.npy`.
fn write_part(folder: &Path, part: &str, population: &Dataset, count: usize, seed: u32) -> Outcome {
    let (mut inputs, mut labels) = (vec![0f32; count * population.features], Vec::new());
    for (place, input) in inputs.chunks_mut(population.features).enumerate() {
        let row = Stream::new(seed, Purpose::Generated).at(place as u32, 0)[0] % population.labels.len() as u32;
        population.gather(row, input);
        labels.push(population.labels[row as usize]);
    }
    write_array(&folder.join(format!("x_{part}.npy")), &[count as u64, population.features as u64], inputs)?;
    write_array(&folder.join(format!("y_{part}.npy")), &[count as u64], labels)
}

fn write_array<T: npyz::AutoSerialize>(path: &Path, shape: &[u64], values: Vec<T>) -> Outcome {
    let file = std::io::BufWriter::new(std::fs::File::create(path)?);
    let mut writer = npyz::WriteOptions::new().default_dtype().shape(shape).writer(file).begin_nd()?;
    writer.extend(values)?;
    Ok(writer.finish()?)
}
