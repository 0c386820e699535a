//! The range of values that a panel's y axis or colour bar covers.

use super::scale::extent;
use super::{Body, Lines, Panel};

/// Panels share a range only if the values of each fill at least this part of it.
const LEAST_FILLED: f64 = 0.25;

impl Lines {
    /// A value in the units in which the y axis is even. A log axis has no place for 0 or less.
    fn warp(&self, value: f64) -> Option<f64> {
        if self.is_log { (value > 0.0).then(|| value.ln()) } else { Some(value) }
    }

    /// The least and the greatest mean that is no outlier, in the units in which the axis is even.
    fn range_of_means(&self) -> (f64, f64) {
        let means = self.marks().filter(|mark| !mark.is_outlier).filter_map(|mark| Some(mark.y?.mean));
        extent(means.chain(self.reach.iter().copied()).filter_map(|mean| self.warp(mean)))
    }

    /// The ends of a heat map's colour bar.
    pub(super) fn color_range(&self) -> (f64, f64) {
        self.shared_range.unwrap_or_else(|| self.range_of_means())
    }

    /// The ends of the y axis.
    pub(super) fn y_range(&self) -> (f64, f64) {
        self.shared_range.unwrap_or_else(|| self.own_y_range())
    }

    fn own_y_range(&self) -> (f64, f64) {
        let estimates = || self.marks().filter(|mark| !mark.is_outlier).filter_map(|mark| mark.y);
        let (least, greatest) = self.range_of_means();
        // Bands widen the axis, but the bands of two or three seeds must not flatten the lines.
        let mut widths: Vec<f64> = estimates().filter(|y| y.count > 3 && !self.is_log).filter_map(|y| y.ci95).collect();
        widths.sort_by(f64::total_cmp);
        let usual_width = widths.get(widths.len() / 2).map_or(0.0, |width| 1.3 * width);
        let slack = if self.gap.is_some() { 0.0 } else { usual_width.max(0.5 * (greatest - least)) };
        let (lowest, highest) = (least - slack, greatest + slack);

        let band_edges = estimates().flat_map(|y| [-1.0, 1.0].map(|side| y.mean + side * y.ci95.unwrap_or(0.0)));
        let band_edges = band_edges.filter_map(|edge| self.warp(edge)).map(|edge| edge.clamp(lowest, highest));
        let near = self.marks().filter_map(|mark| self.warp(mark.y?.mean)).filter(|y| (lowest..=highest).contains(y));
        let (low, high) = extent(band_edges.chain(near).chain([least, greatest]));
        // The words of landmarks stand outside the values.
        let margin = (high - low) * if self.landmarks.is_empty() { 0.05 } else { 0.14 };
        (low - margin, high + margin)
    }
}

/// Gives panels of one quantity the same range, so that heights and colours can be compared between them.
///
/// Returns false if they keep their own, because a common range would flatten one of them.
pub(super) fn share_range(panels: &mut [Panel]) -> bool {
    let mut drawn: Vec<(&mut Lines, (f64, f64))> = Vec::new();
    for panel in panels {
        let (range, lines) = match &mut panel.body {
            Body::Lines(lines) => (lines.y_range(), lines),
            Body::Heat(rows) => (rows.color_range(), rows),
            Body::Map(_) | Body::Notice(_) => continue,
        };
        if lines.marks().any(|mark| mark.y.is_some()) {
            drawn.push((lines, range));
        }
    }
    if drawn.len() < 2 {
        return true;
    }
    let common = extent(drawn.iter().flat_map(|(_, (low, high))| [*low, *high]));
    let is_log = drawn[0].0.is_log;
    let fits = |(lines, (low, high)): &(&mut Lines, (f64, f64))| {
        lines.is_log == is_log && high - low >= LEAST_FILLED * (common.1 - common.0)
    };
    let can_share = drawn.iter().all(fits);
    if can_share {
        drawn.into_iter().for_each(|(lines, _)| lines.shared_range = Some(common));
    }
    can_share
}
