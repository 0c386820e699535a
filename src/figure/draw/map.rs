//! A picture of a plane: a shaded field with contours, and dots, a path and arrows over it.

use super::{Canvas, SMALL};
use crate::figure::scale::Scale;
use crate::figure::text::text_width;
use crate::figure::{Anchor, CLASS_COLORS, Color, Dashes, Map, Position, Rect, Shading, Shape, clip};

pub(in crate::figure) fn map(mut canvas: Canvas, map: &Map) -> Rect {
    let (frame, theme, has_names) = (canvas.frame, canvas.theme, !map.axis_names[0].is_empty());
    let scale = |axis: usize, ends: (f32, f32)| {
        let [low, high] = map.bounds[axis].map(f64::from);
        Scale::new((low, high), false, [0.0, 1.0], ends)
    };
    let below = if has_names { 42.0 } else { 8.0 };
    let longest_side = (frame.right - frame.left - 14.0).min(frame.bottom - frame.top - below).max(10.0);
    let y_ticks = if has_names { scale(1, (longest_side, 0.0)).ticks(60.0) } else { Vec::new() };
    let indent = y_ticks.iter().map(|tick| text_width(&tick.1, SMALL) + 6.0).fold(0.0, f32::max);
    let side = longest_side.min(frame.right - frame.left - 14.0 - indent).max(10.0);
    let inner =
        Rect { left: frame.left + indent, top: frame.top, right: frame.left + indent + side, bottom: frame.top + side };
    let [[left, right], [bottom, top]] = map.bounds;
    let place = |[x, y]: [f32; 2]| {
        [inner.left + side * (x - left) / (right - left), inner.top + side * (top - y) / (top - bottom)]
    };
    let stroke = |points: &[Position], width: f32, color: Color| {
        let points: Vec<[f64; 2]> = points.iter().map(|at| at.map(f64::from)).collect();
        clip::line(&points, inner).into_iter().map(move |points| Shape::Line {
            points,
            width,
            color,
            dashes: Dashes::None,
        })
    };

    let (mut shapes, count) = (Vec::new(), map.field.len().isqrt());
    if count > 1 {
        let shade = |value: &f32| match map.shading {
            Shading::Classes => {
                let class = theme.line(CLASS_COLORS[usize::from(*value > 0.0)]);
                theme.paper.towards(class, 0.3 * f64::from(value.abs() / 2.0).tanh())
            }
            Shading::Height => theme.height(f64::from(*value)),
        };
        let colors = map.field.chunks(count).rev().flatten().map(shade).collect();
        shapes.push(Shape::Field { area: inner, columns: count, colors });
        let (width, color) = if map.shading == Shading::Classes { (1.6, theme.ink) } else { (0.8, theme.axis) };
        let cell = side / (count - 1) as f32;
        let pieces = map.levels.iter().flat_map(|level| contour(&map.field, count, *level));
        let pieces = pieces.map(|ends| ends.map(|[x, y]| [inner.left + x * cell, inner.bottom - y * cell]));
        shapes.push(Shape::Segments { ends: pieces.collect(), width, color });
    }
    let radius = if map.dots.len() > 300 || side < 240.0 { 2.0 } else { 2.8 };
    for (centre, class) in map.dots.iter().map(|(at, class)| (place(*at), *class as usize)) {
        // The classes differ in shape too.
        let (color, ring) = (theme.line(CLASS_COLORS[class]), (class == 0).then_some(1.3));
        shapes.extend(inner.contains(centre).then_some(Shape::Circle { centre, radius, color, ring }));
    }

    let (path, color) = (map.path.iter().copied().map(place).collect::<Vec<_>>(), theme.paint(map.ink));
    shapes.extend(stroke(&path, 1.8, color));
    for [[x, y], [dx, dy]] in map.arrows.iter().copied() {
        let (from, to) = (place([x, y]), place([x + dx, y + dy]));
        let length = (to[0] - from[0]).hypot(to[1] - from[1]);
        if inner.contains(from) && (3.0..1e6).contains(&length) {
            let [along, across] =
                [(to[0] - from[0]) / length, (to[1] - from[1]) / length].map(|unit| unit * length.min(7.0));
            let wing = |side: f32| [to[0] - along + 0.45 * side * across, to[1] - across - 0.45 * side * along];
            shapes.extend(stroke(&[from, wing(0.0)], 1.4, theme.ink));
            shapes.extend(
                inner
                    .contains(to)
                    .then(|| Shape::Polygon { points: vec![to, wing(1.0), wing(-1.0)], color: theme.ink }),
            );
        }
    }
    for (centre, ring) in [(path.first(), Some(1.6)), (path.last(), None)] {
        shapes.extend(centre.filter(|at| inner.contains(**at)).map(|at| Shape::Circle {
            centre: *at,
            radius: 4.0,
            color,
            ring,
        }));
    }
    canvas.add(Shape::Clipped { to: inner, shapes });
    canvas.add(Shape::Line { points: inner.outline(), width: 1.0, color: theme.axis, dashes: Dashes::None });
    if has_names {
        let (x_scale, y_scale) = (scale(0, (inner.left, inner.right)), scale(1, (inner.bottom, inner.top)));
        for (value, label) in x_scale.ticks_apart(50.0, SMALL) {
            canvas.x_tick([x_scale.place(value) as f32, inner.bottom], label);
        }
        for (value, label) in y_ticks {
            let y = y_scale.place(value) as f32;
            canvas.add(Shape::rule([inner.left - 3.0, y], [inner.left, y], theme.axis));
            canvas.small([inner.left - 6.0, y], Anchor::End, label);
        }
        canvas.small([inner.right, inner.bottom + 31.0], Anchor::End, format!("{} →", map.axis_names[0]));
        canvas.small([inner.left + 6.0, inner.top + 11.0], Anchor::Start, format!("↑ {}", map.axis_names[1]));
    }
    inner
}

/// Where a square grid crosses `level`, in cells, by marching squares.
fn contour(field: &[f32], count: usize, level: f32) -> Vec<[Position; 2]> {
    let mut pieces = Vec::new();
    for (x, y) in (0..count - 1).flat_map(|y| (0..count - 1).map(move |x| (x, y))) {
        let corners = [(x, y), (x + 1, y), (x + 1, y + 1), (x, y + 1)];
        let values = corners.map(|(x, y)| field[y * count + x] - level);
        let crossing = |side: usize| {
            let (next, share) = ((side + 1) % 4, values[side] / (values[side] - values[(side + 1) % 4]));
            let between = |a: usize, b: usize| a as f32 + share * (b as f32 - a as f32);
            let at = [between(corners[side].0, corners[next].0), between(corners[side].1, corners[next].1)];
            ((values[side] > 0.0) != (values[next] > 0.0)).then_some(at)
        };
        let mut crossings = (0..4).filter_map(crossing);
        while let Some((from, to)) = crossings.next().zip(crossings.next()) {
            pieces.push([from, to]);
        }
    }
    pieces
}
