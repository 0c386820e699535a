//! Draws a figure's scene with egui.

use egui::text::{LayoutJob, TextFormat};
use egui::{Align, Mesh, Painter, Pos2, Role, Sense, Stroke, Ui, WidgetInfo};

use super::style::{color, font};
use crate::figure::{Anchor, Figure, Rect, Shape, Text, Theme};

/// An outdated figure is drawn faintly.
pub fn show(ui: &mut Ui, figure: &Figure, theme: &Theme, height: f32, is_outdated: bool) {
    let (response, mut painter) = ui.allocate_painter([ui.available_width(), height].into(), Sense::hover());
    let (area, titles) = (response.rect, figure.panels.iter().map(|panel| panel.title).collect::<Vec<_>>());
    response.widget_info(|| WidgetInfo::labeled(Role::Image, true, titles.join(" and ")));
    let scene =
        figure.scene(Rect { left: area.left(), top: area.top(), right: area.right(), bottom: area.bottom() }, theme);
    painter.set_opacity(if is_outdated { 0.4 } else { 1.0 });
    scene.shapes.iter().for_each(|shape| draw(&painter, shape));

    let Some(pointer) = response.hover_pos() else { return };
    let distances = scene.tips.iter().map(|(at, tip)| (pointer.distance(at.into()), at, tip));
    if let Some((..16.0, at, tip)) = distances.min_by(|a, b| a.0.total_cmp(&b.0)) {
        painter.circle_stroke(at.into(), 6.0, (1.5, color(theme.faint_ink)));
        response.on_hover_text_at_pointer(tip);
    }
}

fn draw(painter: &Painter, shape: &Shape) {
    let positions = |points: &[[f32; 2]]| points.iter().map(Pos2::from).collect::<Vec<_>>();
    let drawn = match shape {
        Shape::Line { points, width, color: ink, is_dashed: true } => {
            let [dash, gap] = Shape::DASHES;
            egui::Shape::Vec(egui::Shape::dashed_line(&positions(points), (*width, color(*ink)), dash, gap))
        }
        Shape::Line { points, width, color: ink, .. } => {
            egui::Shape::line(positions(points), Stroke::new(*width, color(*ink)))
        }
        Shape::Band { edges, color: ink } => {
            let mut mesh = Mesh::default();
            for (corner, index) in edges.as_flattened().iter().zip(0..) {
                mesh.colored_vertex(corner.into(), color(*ink).gamma_multiply(Shape::BAND_OPACITY));
                if index >= 2 {
                    mesh.add_triangle(index - 2, index - 1, index);
                }
            }
            mesh.into()
        }
        Shape::Polygon { points, color: ink } => {
            egui::Shape::convex_polygon(positions(points), color(*ink), Stroke::NONE)
        }
        Shape::Circle { centre, radius, color: ink, ring: Some(width) } => {
            egui::Shape::circle_stroke(centre.into(), *radius, (*width, color(*ink)))
        }
        Shape::Circle { centre, radius, color: ink, .. } => {
            egui::Shape::circle_filled(centre.into(), *radius, color(*ink))
        }
        Shape::Text(text) => text_shape(painter, text),
        Shape::Clipped { to, shapes } => {
            let inside = painter.with_clip_rect(egui::Rect::from_x_y_ranges(to.left..=to.right, to.top..=to.bottom));
            return shapes.iter().for_each(|shape| draw(&inside, shape));
        }
    };
    painter.add(drawn);
}

fn text_shape(painter: &Painter, text: &Text) -> egui::Shape {
    let format =
        |size| TextFormat { valign: Align::BOTTOM, ..TextFormat::simple(font(size, text.is_bold), color(text.color)) };
    let mut job = LayoutJob::single_section(text.text.clone(), format(text.size));
    if !text.subscript.is_empty() {
        let size = Text::SUBSCRIPT_SCALE * text.size;
        job.append(text.subscript, 0.0, TextFormat { line_height: Some(0.9 * size), ..format(size) });
    }
    let galley = painter.layout_job(job);
    let share = match text.anchor {
        Anchor::Start => 0.0,
        Anchor::Middle => 0.5,
        Anchor::End => 1.0,
    };
    egui::Shape::galley(Pos2::from(text.at) - galley.size() * egui::vec2(share, 0.5), galley, color(text.color))
}
