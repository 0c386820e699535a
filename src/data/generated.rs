//! Data that is made from a formula: the same examples on every machine, of which each seed draws its own sets.

use std::f64::consts::PI;

use super::examples::{Examples, Shape, Values};
use crate::error::{Result, require};
use crate::random::{Purpose, Stream, normal, unit};

const EXAMPLES: u32 = 20_000;

/// One example's random numbers. `libm` gives the same bits everywhere, which the system's functions do not.
struct Draws {
    row: u32,
    count: u32,
}

impl Draws {
    fn bits(&mut self) -> [u32; 2] {
        self.count += 1;
        Stream::new(0, Purpose::Generated).at(self.row, self.count)
    }

    fn pair(&mut self) -> [f64; 2] {
        self.bits().map(|bits| unit(bits).into())
    }

    fn normal(&mut self) -> f64 {
        normal(self.bits())
    }
}

/// `name` is one of [`crate::experiment::GENERATED_SOURCES`].
pub(super) fn generate(name: &str, dimensions: Option<usize>, noise: Option<f64>) -> Result<Examples> {
    let (usual_dimensions, usual_noise) = match name {
        "gaussian" => (5, 0.3),
        "spirals" => (2, 0.06),
        "moons" => (2, 0.25),
        _ => (2, 0.15),
    };
    let (dimensions, noise) = (dimensions.unwrap_or(usual_dimensions), noise.unwrap_or(usual_noise));
    require!(dimensions >= 2 || name == "gaussian", "`data.dimensions` must be 2 or more");

    let (mut values, mut labels) = (Vec::new(), Vec::new());
    for row in 0..EXAMPLES {
        let mut draws = Draws { row, count: 0 };
        let (point, is_positive) = match name {
            "gaussian" => direction(&mut draws, dimensions, noise),
            _ => in_the_plane(name, &mut draws, dimensions, noise),
        };
        values.extend(point.into_iter().map(|x| x as f32));
        labels.push(u8::from(is_positive).to_string());
    }
    Ok(Examples { shape: Shape::Flat(dimensions), values: Values::Floats(values), labels })
}

/// A point on the unit sphere, with the sign of its first coordinate plus noise.
fn direction(draws: &mut Draws, dimensions: usize, noise: f64) -> (Vec<f64>, bool) {
    let (blur, mut point) = (noise * draws.normal(), (0..dimensions).map(|_| draws.normal()).collect::<Vec<_>>());
    let norm = point.iter().map(|x| x * x).sum::<f64>().sqrt().max(f64::MIN_POSITIVE);
    point.iter_mut().for_each(|x| *x /= norm);
    let is_positive = point[0] + blur > 0.0;
    (point, is_positive)
}

/// The classes differ in the first two coordinates. Any further ones are noise.
fn in_the_plane(name: &str, draws: &mut Draws, dimensions: usize, noise: f64) -> (Vec<f64>, bool) {
    let (is_positive, [along, _]) = (draws.row % 2 == 1, draws.pair());
    let side = if is_positive { 1.0 } else { -1.0 };
    let clean = match name {
        "spirals" => {
            let radius = (0.01 + 0.99 * along).sqrt();
            let (sin, cos) = libm::sincos(2.5 * PI * radius);
            [side * radius * cos, side * radius * sin]
        }
        "moons" => {
            let (sin, cos) = libm::sincos(PI * along);
            [side * (0.5 - cos), side * (0.25 - sin)]
        }
        // Both features follow one large signal, and the class shows mostly in their small difference.
        _ => {
            let shared = draws.normal() + 0.4 * side;
            [shared + 0.1 * side, shared - 0.1 * side]
        }
    };
    let mut point = clean.map(|x| x + noise * draws.normal()).to_vec();
    point.extend((2..dimensions).map(|_| draws.normal()));
    (point, is_positive)
}
