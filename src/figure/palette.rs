//! Colours that readers with colour blindness can tell apart, on light and on dark.

/// Red, green and blue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Color(pub [u8; 3]);

const fn rgb(code: u32) -> Color {
    Color([(code >> 16) as u8, (code >> 8) as u8, code as u8])
}

impl Color {
    /// From this colour at 0 to `other` at 1.
    pub fn towards(self, other: Self, share: f64) -> Self {
        Self(std::array::from_fn(|k| {
            (f64::from(self.0[k]) * (1.0 - share) + f64::from(other.0[k]) * share).round() as u8
        }))
    }

    /// From 0 for black to 1 for white.
    pub(super) fn brightness(self) -> f64 {
        let [red, green, blue] = self.0.map(|channel| f64::from(channel) / 255.0);
        0.3 * red + 0.6 * green + 0.1 * blue
    }

    /// How different two colours look, from 0 to 765, by the "redmean" approximation.
    fn distance(self, other: Self) -> f64 {
        let [red, green, blue] = std::array::from_fn(|k| (f64::from(self.0[k]) - f64::from(other.0[k])).powi(2));
        let redness = (f64::from(self.0[0]) + f64::from(other.0[0])) / 510.0;
        ((2.0 + redness) * red + 4.0 * green + (3.0 - redness) * blue).sqrt()
    }
}

/// Whether lines of any two of these colours can be told apart, in both themes.
pub(super) fn are_distinct(colors: &[Color]) -> bool {
    const LEAST_DISTANCE: f64 = 65.0;
    let differ = |a: Color, b: Color| {
        [Theme::LIGHT, Theme::DARK].iter().all(|theme| theme.line(a).distance(theme.line(b)) >= LEAST_DISTANCE)
    };
    colors.iter().enumerate().all(|(index, color)| colors[..index].iter().all(|other| differ(*color, *other)))
}

/// A colour, or one that follows the theme.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ink {
    Color(Color),
    Text,
    Faint,
}

/// Of two classes. Neither is the colour of a μ.
pub const CLASS_COLORS: [Color; 2] = [rgb(0x5B4BB7), rgb(0xA08A00)];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Theme {
    pub paper: Color,
    pub ink: Color,
    pub faint_ink: Color,
    pub axis: Color,
    pub grid: Color,
    /// How far lines are lightened.
    lift: f64,
}

impl Theme {
    pub const LIGHT: Self = Self {
        paper: rgb(0xFFFFFF),
        ink: rgb(0x1B1F27),
        faint_ink: rgb(0x5F6777),
        axis: rgb(0xB9BEC8),
        grid: rgb(0xECEEF2),
        lift: 0.0,
    };
    pub const DARK: Self = Self {
        paper: rgb(0x15181E),
        ink: rgb(0xE9EBF0),
        faint_ink: rgb(0x9EA6B5),
        axis: rgb(0x4C5361),
        grid: rgb(0x262B34),
        lift: 0.25,
    };

    pub fn paint(&self, ink: Ink) -> Color {
        match ink {
            Ink::Color(color) => self.line(color),
            Ink::Text => self.ink,
            Ink::Faint => self.faint_ink,
        }
    }

    /// The shade of ground, from the lowest at 0 to the highest and darkest at 1.
    pub(super) fn height(&self, share: f64) -> Color {
        let [low, high] = if self.lift == 0.0 { [0xFFFFFF, 0xC9D0DC] } else { [0x39404D, 0x0E1014] };
        rgb(low).towards(rgb(high), share)
    }

    /// A line's colour as it is drawn on this theme's paper.
    pub fn line(&self, color: Color) -> Color {
        let darkness = 1.0 - color.brightness();
        // The darkest need more, to stand out on dark paper.
        color.towards(rgb(0xFFFFFF), self.lift.max(self.lift * 4.0 * (1.0 - 0.45 / darkness)))
    }
}

/// The colour of a μ, the same in every figure. The usual values have colours of Okabe and Ito's palette.
pub fn momentum_color(momentum: f64) -> Color {
    const STOPS: [(f64, Color); 9] = [
        (0.0, rgb(0x6B7280)),
        (0.3, rgb(0x4B2A9B)),
        (0.5, rgb(0x0072B2)),
        (0.7, rgb(0x3FA5DF)),
        (0.8, rgb(0xD99400)),
        (0.9, rgb(0xD55E00)),
        (0.95, rgb(0x009E73)),
        (0.99, rgb(0xC4659B)),
        (1.0, rgb(0x7A1F4B)),
    ];
    let next = STOPS.partition_point(|stop| stop.0 < momentum).clamp(1, STOPS.len() - 1);
    let ((from, low), (to, high)) = (STOPS[next - 1], STOPS[next]);
    low.towards(high, (momentum - from) / (to - from))
}

/// A colour itself, then a darker and a lighter shade of it. There is no fourth that could be told from those.
pub(super) fn shade(color: Color, index: usize) -> Option<Color> {
    [color, color.towards(rgb(0x000000), 0.5), color.towards(rgb(0xFFFFFF), 0.42)].get(index).copied()
}

/// The most lines that get colours which can all be told apart.
pub(super) const MOST_COLORS: usize = 12;

/// The colour of one of `count` lines that are not coloured by their μ.
///
/// Up to six take Paul Tol's muted palette. More go round the hues, so that neighbouring values get neighbouring colours.
pub(super) fn other_color(index: usize, count: usize) -> Color {
    const MUTED: [u32; 6] = [0x332288, 0x999933, 0xAA4499, 0x3A9C8B, 0xCC6677, 0x117733];
    const HUES: [u32; MOST_COLORS] = [
        0x332288, 0x1F6FE0, 0x56B4E9, 0x10A596, 0x117733, 0x6FC23A, 0x7D6B00, 0xE6AB02, 0xE8601C, 0xA50F15, 0xF08CB0,
        0xB030B0,
    ];
    match count {
        ..=6 => rgb(MUTED[index]),
        7..=MOST_COLORS => rgb(HUES[index * (MOST_COLORS - 1) / (count - 1)]),
        _ => along(&HUES, index as f64 / (count - 1) as f64),
    }
}

/// From dark at 0 to bright at 1, along viridis.
pub(super) fn heat_color(share: f64) -> Color {
    along(&[0x440154, 0x443983, 0x31688E, 0x21918C, 0x35B779, 0x90D743, 0xFDE725], share)
}

/// The colours of cells beyond the dark and the bright end of a heat map's scale. Viridis has neither.
pub(super) const BEYOND_DARK: Color = rgb(0xB5341C);
pub(super) const BEYOND_BRIGHT: Color = rgb(0xFFD9F0);

/// The colour at a share of the way through some evenly spaced colours.
fn along(stops: &[u32], share: f64) -> Color {
    let place = share * (stops.len() - 1) as f64;
    let before = (place as usize).min(stops.len() - 2);
    rgb(stops[before]).towards(rgb(stops[before + 1]), place - before as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_palettes_have_colours_that_can_be_told_apart() {
        for count in 1..=MOST_COLORS {
            let colors: Vec<Color> = (0..count).map(|index| other_color(index, count)).collect();
            assert!(are_distinct(&colors), "{count} lines");
        }
        assert!(are_distinct(&[0.0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99].map(momentum_color)));
        assert!(!are_distinct(&[0.9, 0.905].map(momentum_color)));
    }
}
