//! Draws a picture through a camera, with its values written in it when they fit.

use egui::emath::GuiRounding;
use egui::{Align2, Color32, FontId, Painter, Rect, StrokeKind, Ui, vec2};

use super::camera::{Camera, Extent, LARGEST_SCALE};
use super::pixels::{Layer, Request};
use super::raster::Raster;
use super::shading;
use crate::output::layout::Point;
use crate::picture::Pixel;

/// From this scale on, each pixel has its value written in it.
const LABELLED_SCALE: f64 = 30.0;
const SMALLEST_LABEL: f32 = 8.0;
/// With no more marks than this, each gets a ring.
const FEW_MARKS: usize = 30;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Sheet {
    pub size: [usize; 2],
    pub fitted_scale: f64,
}

impl Sheet {
    pub fn new(size: [usize; 2], room: egui::Vec2, pixels_per_point: f64) -> Self {
        let fitting = (f64::from(room.x) / size[0] as f64).min(f64::from(room.y) / size[1] as f64).min(LARGEST_SCALE);
        // Pixels of equal size are worth a margin.
        let even = (fitting * pixels_per_point).floor() / pixels_per_point;
        Self { size, fitted_scale: if even > fitting * 0.8 { even } else { fitting } }
    }
}

impl Extent for Sheet {
    const IS_CENTRED: bool = true;

    fn size(&self) -> Point {
        point_of(self.size)
    }

    fn fitted_scale(&self) -> f64 {
        self.fitted_scale
    }
}

pub fn point_of(pixel: Pixel) -> Point {
    pixel.map(|side| side as f64)
}

/// The first pixel in view, and the one just beyond the last.
fn in_view(camera: &Camera<Sheet>) -> [Pixel; 2] {
    let size = camera.layout.size;
    let end = camera.point_at(camera.rect.max);
    let start = [0, 1].map(|axis| (camera.corner[axis] as usize).min(size[axis] - 1));
    [start, [0, 1].map(|axis| (end[axis].ceil() as usize).clamp(start[axis] + 1, size[axis]))]
}

pub fn draw_layer(ui: &Ui, raster: &mut Raster<Request>, camera: &Camera<Sheet>, layer: &Layer) {
    let place = |start, end| {
        let exact = Rect::from_min_max(camera.on_screen(point_of(start)), camera.on_screen(point_of(end)));
        // A picture that is far wider than high must not vanish.
        Rect::from_min_size(exact.min, exact.size().max(vec2(2.0, 2.0))).round_to_pixels(ui.pixels_per_point())
    };
    let painter = ui.painter_at(camera.rect.intersect(place([0, 0], camera.layout.size)));
    let screen_scale = camera.scale * f64::from(ui.pixels_per_point());
    let request = Request::new(layer.clone(), in_view(camera), screen_scale, ui.input(|input| input.max_texture_side));
    raster.draw(&painter, request, |drawn| {
        let is_same_size = drawn.layer.picture.size() == camera.layout.size;
        is_same_size.then(|| place(drawn.start, drawn.end()))
    });
    if camera.scale >= LABELLED_SCALE {
        label_pixels(&painter, camera, layer);
    }
    let marks: Vec<_> = layer.marks().take(FEW_MARKS + 1).collect();
    if camera.scale < 4.0 && marks.len() <= FEW_MARKS {
        for pixel in marks {
            let centre = camera.square(point_of(pixel)).center();
            ui.painter_at(camera.rect).circle(centre, 3.5, layer.colour(pixel), (1.0, Color32::WHITE));
        }
    }
}

fn label_pixels(painter: &Painter, camera: &Camera<Sheet>, layer: &Layer) {
    let [start, end] = in_view(camera);
    let shown = layer.channels.range(&layer.picture);
    let mut labels = Vec::new();
    for pixel in (start[1]..end[1]).flat_map(|y| (start[0]..end[0]).map(move |x| [x, y])) {
        let lines: Vec<_> = shown.clone().filter_map(|channel| layer.picture.text(pixel, channel)).map(brief).collect();
        labels.push((pixel, lines.join("\n")));
    }
    // All have the size at which the longest fits.
    let longest = labels.iter().flat_map(|(_, text)| text.lines()).map(str::len).max().unwrap_or(0).max(3);
    let side = camera.scale as f32;
    let size = (side * 1.4 / longest as f32).min(side * 0.62 / shown.len() as f32).min(13.0).floor();
    for (pixel, text) in labels {
        let square = camera.square(point_of(pixel));
        painter.rect_stroke(square, 0.0, (1.0, Color32::from_black_alpha(28)), StrokeKind::Middle);
        if size >= SMALLEST_LABEL {
            let ink = shading::ink_on(layer.colour(pixel));
            painter.text(square.center(), Align2::CENTER_CENTER, text, FontId::monospace(size), ink);
        }
    }
}

/// Rounds a long number to what fits in a pixel. The readout has all its digits.
fn brief(text: String) -> String {
    match text.parse::<f64>() {
        Ok(number) if text.len() > 7 && (0.001..1000.0).contains(&number.abs()) => format!("{number:.3}"),
        Ok(number) if text.len() > 7 => format!("{number:.1e}"),
        _ => text,
    }
}

/// It has a dark edge, so that it shows on any colour.
pub fn outline(painter: &Painter, square: Rect) {
    let rect = Rect::from_center_size(square.center(), square.size().max(vec2(7.0, 7.0)));
    painter.rect_stroke(rect, 0.0, (4.0, Color32::BLACK), StrokeKind::Middle);
    painter.rect_stroke(rect, 0.0, (2.0, Color32::WHITE), StrokeKind::Middle);
}
