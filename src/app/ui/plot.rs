//! A figure on screen: values on hover, picking a point, and zooming.

use egui::{Key, Pos2, Response, Sense, Ui, Vec2, WidgetInfo};

use super::style::{Look, color};
use super::{keyboard, paint};
use crate::app::Drawn;
use crate::app::marks::{describe, nearest};
use crate::figure::{Body, Figure, Rect, Role, Scene, Spot, Zoom};
use crate::results::Results;

/// Returns the grid point that was picked, if any. An outdated figure is drawn faintly.
pub fn show(
    ui: &mut Ui,
    drawn: &mut Drawn,
    results: Option<&Results>,
    height: f32,
    is_outdated: bool,
) -> Option<usize> {
    let is_zoomed = drawn.focus.zooms.iter().any(|zoom| *zoom != Zoom::default());
    // Until it is zoomed, a drag scrolls the page.
    let sense = if is_zoomed { Sense::click_and_drag() } else { Sense::click() };
    let (response, mut painter) = ui.allocate_painter([ui.available_width(), height].into(), sense);
    let (area, look) = (response.rect, Look::here(ui));
    let titles: Vec<&str> = drawn.figure.panels.iter().map(|panel| panel.title.as_str()).collect();
    response.widget_info(|| WidgetInfo::labeled(egui::Role::Image, true, titles.join(" and ")));
    let area = Rect { left: area.left(), top: area.top(), right: area.right(), bottom: area.bottom() };
    let scene = drawn.scene(area, &look.figure);
    painter.set_opacity(if is_outdated { 0.4 } else { 1.0 });
    if ui.is_rect_visible(response.rect) {
        scene.shapes.iter().for_each(|shape| paint::draw(&painter, shape));
    }

    let (figure, cursor_id) = (&drawn.figure, response.id.with("cursor"));
    let hovered = response
        .hover_pos()
        .or(response.interact_pointer_pos())
        .and_then(|pointer| nearest(figure, &scene, pointer.into()));
    let (moves, has_keys) = (keyboard::arrows(ui, &response), response.has_focus() && keyboard::is_in_use(ui));
    let pans = ui.input(|input| input.modifiers.shift);
    let cursor = has_keys.then(|| {
        let last = ui.data(|data| data.get_temp::<Option<Spot>>(cursor_id)).flatten();
        moved(figure, &scene, last, drawn.focus.point, if pans { [0, 0] } else { moves })
    });
    let cursor = cursor.flatten();
    ui.data_mut(|data| data.insert_temp(cursor_id, cursor));

    if let Some(spot) = cursor.or(hovered).filter(|_| !response.dragged()) {
        let (at, words) = (Pos2::from(spot.at), describe(figure, results, spot));
        painter.circle_stroke(at, 6.0, (1.5, color(look.figure.faint_ink)));
        egui::Tooltip::always_open(ui.ctx().clone(), ui.layer_id(), response.id, at)
            .gap(14.0)
            .show(|ui| ui.label(words));
    }
    let picked = if moves != [0, 0] && !pans { cursor } else { hovered.filter(|_| response.clicked()) };
    let picked = picked.map(|spot| (&figure.panels[spot.panel].series()[spot.series], spot.mark));
    let picked =
        picked.filter(|(series, _)| series.role != Role::Pinned).and_then(|(series, mark)| series.marks[mark].point);
    zoom(ui, &response, drawn, &scene, cursor, if pans { moves } else { [0, 0] });
    picked
}

/// The keyboard's mark: left and right go along a line, and up and down to other lines and on into other panels.
fn moved(
    figure: &Figure,
    scene: &Scene,
    last: Option<Spot>,
    ring: Option<usize>,
    [right, up]: [isize; 2],
) -> Option<Spot> {
    let mark = |spot: &Spot| figure.panels[spot.panel].series()[spot.series].marks[spot.mark];
    let is_last = |spot: &&Spot| last.is_some_and(|last| Spot { at: spot.at, ..last } == **spot);
    let spots = || scene.spots.iter();
    let from = spots()
        .find(is_last)
        .or(spots().rfind(|spot| spot.panel == 0 && ring.is_some() && mark(spot).point == ring))
        .or(spots().next())?;
    let line = |spot: &Spot| (spot.panel, spot.series);
    let to = match (right.signum(), up.signum()) {
        (1, _) => spots().find(|spot| line(spot) == line(from) && spot.mark > from.mark),
        (-1, _) => spots().rfind(|spot| line(spot) == line(from) && spot.mark < from.mark),
        (_, 0) => None,
        (_, up) => {
            let next = if up > 0 {
                spots().find(|spot| line(spot) > line(from))
            } else {
                spots().rfind(|spot| line(spot) < line(from))
            };
            let apart = |spot: &&Spot| (mark(spot).x - mark(from).x).abs();
            spots().filter(|spot| Some(line(spot)) == next.map(line)).min_by(|a, b| apart(a).total_cmp(&apart(b)))
        }
    };
    Some(*to.unwrap_or(from))
}

fn zoom(ui: &Ui, response: &Response, drawn: &mut Drawn, scene: &Scene, cursor: Option<Spot>, [right, up]: [isize; 2]) {
    let pressed = |keys: &[Key]| {
        response.has_focus()
            && ui.input(|input| !input.modifiers.command && keys.iter().any(|key| input.key_pressed(*key)))
    };
    if response.double_clicked() || pressed(&[Key::Num0]) {
        drawn.focus.zooms.clear();
        return ui.ctx().request_repaint();
    }
    let by_keys = 2f32.powi(i32::from(pressed(&[Key::Plus, Key::Equals])) - i32::from(pressed(&[Key::Minus])));
    let pointer = response.hover_pos().map(|at| (at, ui.input(|input| input.zoom_delta())));
    let (at, factor) = match (cursor, pointer) {
        (Some(spot), _) if by_keys != 1.0 || [right, up] != [0, 0] => (spot.at.into(), by_keys),
        (_, Some(pointer)) => pointer,
        _ => return,
    };
    let Some(panel) = scene.panel_at(at.into()) else { return };
    let plot = paint::rect(&scene.plots[panel]);
    let shift = response.drag_delta() / plot.size() + 0.1 * Vec2::new(-right as f32, up as f32);
    if (factor != 1.0 || shift != Vec2::ZERO) && matches!(drawn.figure.panels[panel].body, Body::Lines(_)) {
        let around = (plot.clamp(at) - plot.min) / plot.size();
        drawn.focus.zooms.resize(drawn.figure.panels.len(), Zoom::default());
        let [around, shift] = [[around.x, 1.0 - around.y], [shift.x, -shift.y]].map(|pair| pair.map(f64::from));
        drawn.focus.zooms[panel].change(factor.into(), around, shift);
        ui.ctx().request_repaint();
    }
}
