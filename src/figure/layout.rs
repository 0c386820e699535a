//! Lays a figure out in a box: axes, bands, lines and their labels.

use super::scale::{Scale, extent};
use super::scene::{fitted, text_width};
use super::{Anchor, Color, Figure, Mark, Panel, Position, Rect, Scene, Series, Shape, Text, Theme};

const SMALL: f32 = 12.5;
const LABEL: f32 = 13.0;
const HEADING: f32 = 16.0;
const LINE_HEIGHT: f32 = 16.0;
/// Below this width, panels go one above the other.
const SIDE_BY_SIDE: f32 = 680.0;

impl Figure {
    /// The figure on a light page, under a title.
    pub(super) fn page(&self, title: &str, description: &str) -> Scene {
        let (theme, size) = (Theme::LIGHT, [1100.0, 560.0]);
        let mut scene =
            self.scene(Rect { left: 24.0, top: 78.0, right: size[0] - 16.0, bottom: size[1] - 34.0 }, &theme);
        let line = |y, text, size, color| Text::new([24.0, y], Anchor::Start, fitted(text, size, 1060.0), size, color);
        let texts = [
            line(28.0, title, 19.0, theme.ink).bold(),
            line(52.0, description, LABEL, theme.faint_ink),
            line(size[1] - 20.0, &self.caption, SMALL, theme.faint_ink),
        ];
        scene.shapes.extend(texts.map(Shape::Text));
        Scene { size, ..scene }
    }

    pub fn scene(&self, mut area: Rect, theme: &Theme) -> Scene {
        let mut scene = Scene { size: [area.right, area.bottom], ..Scene::default() };
        let (series, count) = (&self.panels[0].series, self.panels.len() as f32);
        let is_wide = area.right - area.left >= SIDE_BY_SIDE;
        let (across, down) = if is_wide { (count, 1.0) } else { (1.0, count) };
        let width = (area.right - area.left) / across;

        // Labels go at the ends of the lines where they fit, and in a legend where they do not.
        let widest = series.iter().map(|series| text_width(&series.label, LABEL)).fold(0.0, f32::max);
        let is_direct =
            widest <= 0.24 * width && series.len() as f32 * LINE_HEIGHT <= 0.5 * (area.bottom - area.top) / down;
        if !is_direct {
            area.bottom -= legend(series, area, widest, theme, &mut scene.shapes);
        }
        let height = (area.bottom - area.top) / down;
        for (index, panel) in self.panels.iter().enumerate() {
            let (left, top) = if is_wide { (index as f32 * width, 0.0) } else { (0.0, index as f32 * height) };
            let (left, top) = (area.left + left, area.top + top);
            let frame = Rect { left, top, right: left + width, bottom: top + height };
            Plot::new(self, panel, frame, is_direct.then_some(widest), theme).draw(&mut scene);
        }
        scene
    }
}

/// Draws a legend along the bottom of `area`, and returns its height.
fn legend(series: &[Series], area: Rect, widest: f32, theme: &Theme, shapes: &mut Vec<Shape>) -> f32 {
    let cell = (widest + 56.0).min(area.right - area.left);
    let columns = (((area.right - area.left) / cell) as usize).max(1);
    let rows = series.len().div_ceil(columns).min(((area.bottom - area.top) / 3.0 / LINE_HEIGHT) as usize).max(1);
    for (index, line) in series.iter().enumerate().take(rows * columns) {
        let x = area.left + (index % columns) as f32 * cell;
        let y = area.bottom - ((rows - index / columns) as f32 - 0.5) * LINE_HEIGHT;
        let label = |text: String| Shape::Text(Text::new([x + 34.0, y], Anchor::Start, text, SMALL, theme.ink));
        if index + 1 == rows * columns && series.len() > index + 1 {
            shapes.push(label(format!("and {} more", series.len() - index)));
            break;
        }
        let color = theme.line(line.color);
        shapes.push(Shape::Line { points: vec![[x, y], [x + 26.0, y]], width: 2.0, color, is_dashed: line.is_control });
        shapes.extend([marker(line.marker, [x + 13.0, y], color), label(fitted(&line.label, SMALL, cell - 40.0))]);
    }
    rows as f32 * LINE_HEIGHT + 6.0
}

fn marker(kind: usize, [x, y]: Position, color: Color) -> Shape {
    let corners: &[Position] = match kind % 5 {
        0 => return Shape::Circle { centre: [x, y], radius: 3.2, color, ring: None },
        1 => &[[-3.0, -3.0], [3.0, -3.0], [3.0, 3.0], [-3.0, 3.0]],
        2 => &[[0.0, -4.6], [4.4, 3.2], [-4.4, 3.2]],
        3 => &[[0.0, -4.6], [4.2, 0.0], [0.0, 4.6], [-4.2, 0.0]],
        _ => &[[-4.4, -3.2], [4.4, -3.2], [0.0, 4.6]],
    };
    Shape::Polygon { points: corners.iter().map(|[right, down]| [x + right, y + down]).collect(), color }
}

/// One panel, with its scales.
struct Plot<'a> {
    figure: &'a Figure,
    panel: &'a Panel,
    theme: &'a Theme,
    frame: Rect,
    /// Inside the axes.
    inner: Rect,
    x: Scale,
    y: Scale,
    has_labels: bool,
}

impl<'a> Plot<'a> {
    fn new(figure: &'a Figure, panel: &'a Panel, frame: Rect, label_room: Option<f32>, theme: &'a Theme) -> Self {
        let marks = || panel.series.iter().flat_map(|series| &series.marks);
        let estimates = || marks().filter(|mark| !mark.is_outlier).filter_map(|mark| mark.y);
        // Bands widen the axis, but the bands of two or three seeds must not flatten the lines.
        let (least, greatest) = extent(estimates().map(|y| y.mean));
        let reach = 0.5 * (greatest - least);
        let edges = estimates().flat_map(|y| [-1.0, 1.0].map(|side| y.mean + side * y.ci95.unwrap_or(0.0)));
        let near =
            marks().filter_map(|mark| Some(mark.y?.mean)).filter(|y| (least - reach..=greatest + reach).contains(y));
        let (low, high) = extent(edges.map(|edge| edge.clamp(least - reach, greatest + reach)).chain(near));
        let has_crosses = marks().any(|mark| mark.diverged > 0 || mark.is_outlier);
        let (low, high) = (low - 0.05 * (high - low), high + if has_crosses { 0.15 } else { 0.05 } * (high - low));

        let top = frame.top + 34.0;
        let bottom = (frame.bottom - 54.0).max(top + 20.0);
        let y = Scale { low, high, is_log: false, ends: (bottom, top) };
        let left = frame.left + 12.0 + y.ticks(48.0).iter().map(|tick| text_width(&tick.1, SMALL)).fold(26.0, f32::max);
        let right = (frame.right - 18.0 - label_room.unwrap_or(0.0).max(8.0)).max(left + 40.0);
        let inset =
            (right - left) * if figure.x.categories.is_empty() { 0.02 } else { 0.5 / figure.x.categories.len() as f32 };
        let (low, high) = extent(marks().map(|mark| mark.x));
        let x = Scale { low, high, is_log: figure.x.is_log, ends: (left + inset, right - inset) };
        let inner = Rect { left, top, right, bottom };
        Self { figure, panel, theme, frame, inner, x, y, has_labels: label_room.is_some() }
    }

    fn draw(&self, scene: &mut Scene) {
        self.axes(&mut scene.shapes);
        let series = || self.panel.series.iter();
        // A control lies so near its line that a second band would only muddy the first.
        let only_controls = series().all(|series| series.is_control);
        let banded = series().filter(|series| only_controls || !series.is_control);
        let shapes = banded.flat_map(|series| self.bands(series)).chain(series().flat_map(|series| self.lines(series)));
        scene.shapes.push(Shape::Clipped { to: self.inner, shapes: shapes.collect() });
        let mut notes_above = Vec::new();
        series().for_each(|series| self.marks(series, &mut notes_above, scene));
        if self.has_labels {
            self.labels(&mut scene.shapes);
        }
    }

    fn axes(&self, shapes: &mut Vec<Shape>) {
        let (Rect { left, top, right, bottom }, Self { theme, frame, panel, .. }) = (self.inner, self);
        let mut texts =
            vec![Text::new([frame.left, frame.top + 12.0], Anchor::Start, panel.title, HEADING, theme.ink).bold()];
        let after_title = frame.left + text_width(panel.title, HEADING) + 10.0;
        if after_title + text_width(panel.subtitle, SMALL) <= frame.right {
            texts.push(Text::new(
                [after_title, frame.top + 13.0],
                Anchor::Start,
                panel.subtitle,
                SMALL,
                theme.faint_ink,
            ));
        }
        for (value, label) in self.y.ticks(48.0) {
            let y = self.y.place(value).round() + 0.5;
            shapes.push(Shape::rule([left, y], [right, y], if value == 0.0 { theme.axis } else { theme.grid }));
            texts.push(Text::new([left - 8.0, y], Anchor::End, label, SMALL, theme.faint_ink));
        }

        let axis = &self.figure.x;
        let room = (right - left) / axis.categories.len().max(1) as f32;
        let every = (44.0 / room).ceil();
        let category = |(index, name): (usize, &String)| (index as f64, fitted(name, SMALL, room * every - 4.0));
        let categories = axis.categories.iter().enumerate().step_by(every as usize).map(category);
        for (value, label) in if axis.categories.is_empty() { self.x.ticks(64.0) } else { categories.collect() } {
            let x = self.x.place(value).round() + 0.5;
            shapes.extend([
                Shape::rule([x, top], [x, bottom], theme.grid),
                Shape::rule([x, bottom], [x, bottom + 4.0], theme.axis),
            ]);
            texts.push(Text::new([x, bottom + 15.0], Anchor::Middle, label, SMALL, theme.faint_ink));
        }
        let name =
            Text::new([(left + right) / 2.0, bottom + 36.0], Anchor::Middle, &axis.label, LABEL + 0.5, theme.ink);
        let is_clear = |x: f32| (x - name.at[0]).abs() > text_width(&name.text, name.size) / 2.0 + 24.0;
        for (value, word) in axis.landmarks.iter().filter(|(value, _)| (self.x.low..=self.x.high).contains(value)) {
            let x = self.x.place(*value);
            texts.extend(
                is_clear(x).then(|| Text::new([x, bottom + 31.0], Anchor::Middle, *word, SMALL, theme.faint_ink)),
            );
        }
        texts.push(Text { subscript: axis.subscript, ..name });
        shapes.extend([
            Shape::rule([left, top], [left, bottom], theme.axis),
            Shape::rule([left, bottom], [right, bottom], theme.axis),
        ]);
        shapes.extend(texts.into_iter().map(Shape::Text));
    }

    fn is_off_axis(&self, mark: &Mark) -> bool {
        mark.y.is_some_and(|y| !(self.y.low..=self.y.high).contains(&y.mean))
    }

    /// A line breaks where a mark has no value, and does not join two marks that are off the axis.
    fn lines(&self, series: &Series) -> Vec<Shape> {
        let line = |marks: &[Mark]| Shape::Line {
            points: marks.iter().filter_map(|mark| self.position(mark)).collect(),
            width: if series.is_control { 1.8 } else { 2.4 },
            color: self.theme.line(series.color),
            is_dashed: series.is_control,
        };
        let joins =
            |a: &Mark, b: &Mark| a.y.is_some() && b.y.is_some() && !(self.is_off_axis(a) && self.is_off_axis(b));
        series.marks.chunk_by(joins).filter(|marks| marks.len() > 1).map(line).collect()
    }

    /// A band breaks where a mark has no interval or is off the axis.
    fn bands(&self, series: &Series) -> Vec<Shape> {
        let edge = |mark: &Mark| {
            let (y, x) = (mark.y.filter(|_| !self.is_off_axis(mark))?, self.x.place(mark.x));
            Some([[x, self.y.place(y.mean + y.ci95?)], [x, self.y.place(y.mean - y.ci95?)]])
        };
        let band = |marks: &[Mark]| {
            let mut edges: Vec<[Position; 2]> = marks.iter().filter_map(edge).collect();
            if let [alone] = edges[..] {
                edges = [-5.0, 5.0].map(|aside| alone.map(|[x, y]| [x + aside, y])).into();
            }
            Shape::Band { edges, color: self.theme.line(series.color) }
        };
        series.marks.split(|mark| edge(mark).is_none()).filter(|marks| !marks.is_empty()).map(band).collect()
    }

    fn position(&self, mark: &Mark) -> Option<Position> {
        Some([self.x.place(mark.x), self.y.place(mark.y?.mean)])
    }

    /// Draws markers. Values off the axis and counts of diverged runs are written along the top, stacked where they meet.
    fn marks(&self, series: &Series, notes_above: &mut Vec<Rect>, scene: &mut Scene) {
        let (color, Rect { left, top, right, bottom }) = (self.theme.line(series.color), self.inner);
        let needs_markers = !series.is_control || series.marker > 0 || series.marks.len() == 1;
        for mark in &series.marks {
            let (x, inside) = (self.x.place(mark.x), self.position(mark).filter(|_| !self.is_off_axis(mark)));
            let mut tip = format!("{}\n{}: ", mark.name, self.panel.title);
            tip += &mark.y.map_or("no value".into(), |y| format!("{y} over {} runs", y.count));
            let mut note = mark.y.filter(|_| inside.is_none()).map_or(String::new(), |y| {
                let (arrow, mean) = (if y.mean > self.y.high { '↑' } else { '↓' }, y.mean);
                if (0.1..100.0).contains(&mean.abs()) {
                    format!("{arrow}{mean:.1}")
                } else {
                    format!("{arrow}{mean:.0e}")
                }
            });
            if mark.diverged > 0 {
                note += &format!(" ×{}", mark.diverged);
                tip += &format!("\n{} diverged", mark.diverged);
            }

            if let Some(at) = inside.filter(|_| series.marks.len() <= 60 && needs_markers) {
                scene.shapes.push(marker(series.marker, at, color));
            }
            if let Some(centre) = inside.filter(|_| mark.is_best) {
                scene.shapes.push(Shape::Circle { centre, radius: 8.5, color: self.theme.ink, ring: Some(1.6) });
            }
            let mut tip_at = inside;
            if !note.is_empty() {
                let half = text_width(note.trim(), 11.0) / 2.0;
                let x = x.min(right - half).max(left + half);
                let is_free = |y: &f32| {
                    notes_above.iter().all(|taken| taken.top != *y || taken.right < x - half || taken.left > x + half)
                };
                let rows = (0..).map(|row| top + 7.0 + 13.0 * row as f32).take_while(|y| *y < bottom);
                if let Some(y) = rows.into_iter().find(is_free) {
                    notes_above.push(Rect { left: x - half, top: y, right: x + half, bottom: y });
                    scene.shapes.push(Shape::Text(Text::new([x, y], Anchor::Middle, note.trim(), 11.0, color).bold()));
                    tip_at = tip_at.or(Some([x, y]));
                }
            }
            scene.tips.extend(tip_at.map(|at| (at, tip)));
        }
    }

    /// Names each line at its right end, with labels pushed apart where they would overlap.
    fn labels(&self, shapes: &mut Vec<Shape>) {
        let Rect { top, right, bottom, .. } = self.inner;
        let end =
            |series: &Series| series.marks.iter().rev().find_map(|mark| self.position(mark)).map_or(top, |[_, y]| y);
        let mut labels: Vec<(f32, &Series)> = self.panel.series.iter().map(|series| (end(series), series)).collect();
        labels.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut floor, mut ceiling) = (top + 6.0, bottom - 6.0);
        for (y, _) in &mut labels {
            *y = y.max(floor);
            floor = *y + LINE_HEIGHT - 1.0;
        }
        for (y, series) in labels.into_iter().rev() {
            let text = Text::new(
                [right + 5.0, y.min(ceiling)],
                Anchor::Start,
                &series.label,
                LABEL,
                self.theme.line(series.color),
            );
            ceiling = text.at[1] - (LINE_HEIGHT - 1.0);
            shapes.push(Shape::Text(Text { is_bold: !series.is_control, ..text }));
        }
    }
}
