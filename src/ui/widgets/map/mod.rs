//! The grid map: a cell for each thread, from a billion at a glance down to one.

mod legend;
mod paint;
mod raster;

use std::sync::Arc;

use egui::{EventFilter, Key, Pos2, Rect, Response, Role, Sense, Ui, WidgetInfo, vec2};

use crate::output::cells::Cells;
use crate::output::layout::{Layout, Point, SMALLEST_DRAWN_CELL};
use crate::output::{Shape, ThreadId, WARP_SIZE};
use crate::ui::theme::palette;
use crate::ui::widgets;
use crate::workbench::workers::Workers;
pub use legend::{number_text, show as legend};
use raster::Raster;

const ZOOM_BUTTONS_WIDTH: f32 = 72.0;
const LARGEST_SCALE: f64 = 96.0;

/// Which part of the map is on the screen.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Camera {
    layout: Layout,
    rect: Rect,
    /// The point of the map at the top left.
    corner: Point,
    scale: f64,
}

impl Camera {
    fn on_screen(&self, [x, y]: Point) -> Pos2 {
        self.rect.min + vec2(((x - self.corner[0]) * self.scale) as f32, ((y - self.corner[1]) * self.scale) as f32)
    }

    fn on_map(&self, position: Pos2) -> Point {
        [0, 1].map(|axis| self.corner[axis] + f64::from(position[axis] - self.rect.min[axis]) / self.scale)
    }

    fn cell(&self, id: ThreadId) -> Rect {
        Rect::from_min_size(self.on_screen(self.layout.corner(id)), egui::Vec2::splat(self.scale as f32))
    }

    fn zoom(&mut self, factor: f64, around: Pos2) {
        let fixed = self.on_map(around);
        self.scale = (self.scale * factor).clamp(self.layout.fitted_scale, LARGEST_SCALE);
        self.put(fixed, around);
    }

    /// Brings a point of the map to a place on the screen, as far as the map's edges allow.
    fn put(&mut self, point: Point, at: Pos2) {
        for axis in [0, 1] {
            let furthest = (self.layout.size()[axis] - f64::from(self.rect.size()[axis]) / self.scale).max(0.0);
            self.corner[axis] =
                (point[axis] - f64::from(at[axis] - self.rect.min[axis]) / self.scale).clamp(0.0, furthest);
        }
    }

    fn is_zoomed(&self) -> bool {
        self.scale > self.layout.fitted_scale * 1.001
    }
}

pub struct GridMap {
    camera: Option<Camera>,
    revealed: Option<ThreadId>,
    raster: Raster,
}

impl GridMap {
    pub fn new(workers: &Workers) -> Self {
        Self { camera: None, revealed: None, raster: Raster::new(workers) }
    }

    /// Returns the thread that was picked. `describe` adds to what hovering a thread tells.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        cells: &Arc<Cells>,
        selected: Option<ThreadId>,
        tallest: f32,
        describe: impl Fn(ThreadId) -> String,
    ) -> Option<ThreadId> {
        let shape = cells.shape;
        let layout = Layout::new(shape, [ui.available_width(), tallest].map(|side| f64::from(side.max(40.0))));
        let height = ((layout.size()[1] * layout.fitted_scale) as f32)
            .max(if layout.fitted_scale < SMALLEST_DRAWN_CELL { tallest * 0.6 } else { 0.0 });
        let (rect, response) =
            ui.allocate_exact_size(vec2(ui.available_width(), height.ceil()), Sense::click_and_drag());
        response.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, "Grid map"));
        let kept = self.camera.filter(|camera| camera.layout == layout).map(|camera| Camera { rect, ..camera });
        let mut camera = kept.unwrap_or(Camera { layout, rect, corner: [0.0; 2], scale: layout.fitted_scale });

        let hovered = response.hover_pos().and_then(|pointer| paint::thread_near(&camera, cells, pointer));
        let picked = if response.clicked() && hovered.is_some() {
            hovered
        } else {
            step_by_key(ui, &response, &layout, shape, selected)
        };
        pan_and_zoom(ui, &response, &mut camera, selected);
        if let Some(id) = selected.filter(|&id| self.revealed != selected && !rect.contains_rect(camera.cell(id))) {
            camera.put(layout.corner(id), rect.center());
        }
        self.revealed = selected;

        let painter = ui.painter_at(rect.expand(2.0));
        let palette = palette(ui);
        if camera.scale >= SMALLEST_DRAWN_CELL {
            paint::cells(&painter, &camera, cells, palette);
        } else {
            self.raster.draw(&painter, &camera, cells, palette);
            paint::rare_marks(&painter, &camera, cells, palette);
        }
        paint::outlines(&painter, &camera, shape, selected, hovered, palette);
        if layout.fitted_scale < 16.0 || camera.is_zoomed() {
            zoom_buttons(ui, &mut camera, selected);
        }
        self.camera = Some(camera);
        if let Some(id) = hovered
            && !response.dragged()
        {
            response.on_hover_ui_at_pointer(|ui| {
                ui.add(egui::Label::new(format!("{}, warp {}", shape.describe(id), id.thread / WARP_SIZE)).extend());
                widgets::muted(ui, describe(id));
            });
        }
        picked
    }
}

fn focus_of(camera: &Camera, selected: Option<ThreadId>) -> Pos2 {
    selected
        .map(|id| camera.cell(id).center())
        .filter(|&centre| camera.rect.contains(centre))
        .unwrap_or(camera.rect.center())
}

fn pan_and_zoom(ui: &Ui, response: &Response, camera: &mut Camera, selected: Option<ThreadId>) {
    if response.clicked() {
        response.request_focus();
    }
    camera.put(camera.corner, camera.rect.min + response.drag_delta());
    if let Some(pointer) = response.hover_pos() {
        let factor = ui.input(|input| input.zoom_delta() * (input.smooth_scroll_delta.y / 120.0).exp2());
        camera.zoom(f64::from(factor) * if response.double_clicked() { 4.0 } else { 1.0 }, pointer);
    }
    for (key, factor) in [(Key::Plus, 2.0), (Key::Equals, 2.0), (Key::Minus, 0.5), (Key::Num0, 0.0)] {
        if response.has_focus() && ui.input(|input| input.key_pressed(key)) {
            camera.zoom(factor, focus_of(camera, selected));
        }
    }
}

fn zoom_buttons(ui: &mut Ui, camera: &mut Camera, selected: Option<ThreadId>) {
    // Beside the legend, where they hide no thread.
    let strip = Rect::from_min_size(
        camera.rect.right_bottom() + vec2(-ZOOM_BUTTONS_WIDTH, 4.0),
        vec2(ZOOM_BUTTONS_WIDTH, 22.0),
    );
    let mut row =
        ui.new_child(egui::UiBuilder::new().max_rect(strip).layout(egui::Layout::left_to_right(egui::Align::Center)));
    row.spacing_mut().item_spacing.x = 2.0;
    for (symbol, name, factor) in
        [("+", "Zoom in", 3.0), ("−", "Zoom out", 1.0 / 3.0), ("□", "Show the whole grid", 0.0)]
    {
        if widgets::quiet(&mut row, symbol, name).clicked() {
            camera.zoom(factor, focus_of(camera, selected));
        }
    }
}

fn step_by_key(
    ui: &Ui,
    response: &Response,
    layout: &Layout,
    shape: Shape,
    selected: Option<ThreadId>,
) -> Option<ThreadId> {
    if !response.has_focus() {
        return None;
    }
    ui.memory_mut(|memory| {
        memory.set_focus_lock_filter(
            response.id,
            EventFilter { horizontal_arrows: true, vertical_arrows: true, ..EventFilter::default() },
        )
    });
    let arrows =
        [(Key::ArrowLeft, 0, -1.0), (Key::ArrowRight, 0, 1.0), (Key::ArrowUp, 1, -1.0), (Key::ArrowDown, 1, 1.0)];
    let (_, axis, direction) = arrows.into_iter().find(|arrow| ui.input(|input| input.key_pressed(arrow.0)))?;
    let Some(from) = selected else { return Some(shape.nth(0)) };
    // Walks across whatever gap lies before the next thread.
    (2..4000).find_map(|halves| {
        let mut point = layout.corner(from).map(|side| side + 0.5);
        point[axis] += direction * f64::from(halves) / 2.0;
        layout.thread_at(point)
    })
}
