//! Zooming and panning, for pictures and the grid map alike.

use egui::{EventFilter, Key, Pos2, Rect, Response, Ui, vec2};

use crate::output::layout::Point;
use crate::ui::widgets;

pub const ZOOM_BUTTONS_WIDTH: f32 = 72.0;
pub const LARGEST_SCALE: f64 = 96.0;

/// What a camera looks at. A pixel or a thread is 1 by 1.
pub trait Extent: Copy + PartialEq {
    /// Whether it lies in the middle of room that it does not fill, rather than at the top left.
    const IS_CENTRED: bool;

    fn size(&self) -> Point;

    /// The scale at which all of it fits.
    fn fitted_scale(&self) -> f64;
}

/// Which part of a picture or a map is on the screen.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Camera<Layout> {
    pub layout: Layout,
    pub rect: Rect,
    /// The point that is at the top left.
    pub corner: Point,
    pub scale: f64,
}

impl<Layout: Extent> Camera<Layout> {
    pub fn fitted(layout: Layout, rect: Rect) -> Self {
        Self { layout, rect, corner: [0.0; 2], scale: layout.fitted_scale() }
    }

    pub fn on_screen(&self, [x, y]: Point) -> Pos2 {
        self.rect.min + vec2(((x - self.corner[0]) * self.scale) as f32, ((y - self.corner[1]) * self.scale) as f32)
    }

    pub fn point_at(&self, position: Pos2) -> Point {
        [0, 1].map(|axis| self.corner[axis] + f64::from(position[axis] - self.rect.min[axis]) / self.scale)
    }

    /// Where the pixel or thread with this corner is.
    pub fn square(&self, corner: Point) -> Rect {
        Rect::from_min_size(self.on_screen(corner), egui::Vec2::splat(self.scale as f32))
    }

    pub fn zoom(&mut self, factor: f64, around: Pos2) {
        let fixed = self.point_at(around);
        self.scale = (self.scale * factor).clamp(self.layout.fitted_scale(), LARGEST_SCALE);
        self.put(fixed, around);
    }

    /// Brings a point to a place on the screen, as far as the edges allow.
    pub fn put(&mut self, point: Point, at: Pos2) {
        for axis in [0, 1] {
            let furthest = self.layout.size()[axis] - f64::from(self.rect.size()[axis]) / self.scale;
            let wanted = point[axis] - f64::from(at[axis] - self.rect.min[axis]) / self.scale;
            let has_spare_room = furthest < 0.0;
            self.corner[axis] =
                if has_spare_room && Layout::IS_CENTRED { furthest / 2.0 } else { wanted.min(furthest).max(0.0) };
        }
    }

    pub fn is_zoomed(&self) -> bool {
        self.scale > self.layout.fitted_scale() * 1.001
    }

    /// Keys and buttons zoom around the selected square, if that is in view.
    fn focus(&self, selected: Option<Point>) -> Pos2 {
        let centre = selected.map(|corner| self.square(corner).center());
        centre.filter(|&centre| self.rect.contains(centre)).unwrap_or(self.rect.center())
    }

    pub fn pan_and_zoom(&mut self, ui: &Ui, response: &Response, selected: Option<Point>) {
        if response.clicked() {
            response.request_focus();
        }
        self.put(self.corner, self.rect.min + response.drag_delta());
        if let Some(pointer) = response.hover_pos() {
            let factor = ui.input(|input| input.zoom_delta() * (input.smooth_scroll_delta.y / 120.0).exp2());
            self.zoom(f64::from(factor) * if response.double_clicked() { 4.0 } else { 1.0 }, pointer);
        }
        for (key, factor) in [(Key::Plus, 2.0), (Key::Equals, 2.0), (Key::Minus, 0.5), (Key::Num0, 0.0)] {
            if response.has_focus() && ui.input(|input| input.key_pressed(key)) {
                self.zoom(factor, self.focus(selected));
            }
        }
    }

    /// They go beside the legend, where they hide nothing.
    pub fn zoom_buttons(&mut self, ui: &mut Ui, selected: Option<Point>) {
        let corner = self.rect.right_bottom() + vec2(-ZOOM_BUTTONS_WIDTH, 4.0);
        let strip = egui::UiBuilder::new().max_rect(Rect::from_min_size(corner, vec2(ZOOM_BUTTONS_WIDTH, 22.0)));
        let mut row = ui.new_child(strip.layout(egui::Layout::left_to_right(egui::Align::Center)));
        row.spacing_mut().item_spacing.x = 2.0;
        for (symbol, name, factor) in [("+", "Zoom in", 3.0), ("−", "Zoom out", 1.0 / 3.0), ("□", "Zoom to fit", 0.0)]
        {
            if widgets::quiet(&mut row, symbol, name).clicked() {
                self.zoom(factor, self.focus(selected));
                ui.ctx().request_repaint();
            }
        }
    }
}

/// Returns the axis and the direction of an arrow key that was pressed while the canvas has the keyboard.
pub fn arrow_pressed(ui: &Ui, response: &Response) -> Option<(usize, isize)> {
    if !response.has_focus() {
        return None;
    }
    let filter = EventFilter { horizontal_arrows: true, vertical_arrows: true, ..EventFilter::default() };
    ui.memory_mut(|memory| memory.set_focus_lock_filter(response.id, filter));
    let arrows = [(Key::ArrowLeft, 0, -1), (Key::ArrowRight, 0, 1), (Key::ArrowUp, 1, -1), (Key::ArrowDown, 1, 1)];
    let (_, axis, direction) = arrows.into_iter().find(|arrow| ui.input(|input| input.key_pressed(arrow.0)))?;
    Some((axis, direction))
}
