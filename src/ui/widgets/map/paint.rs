//! Draws the map where threads are large enough to be shapes of their own.

use egui::emath::GuiRounding;
use egui::{Align2, Color32, FontId, Mesh, Painter, Pos2, Rect, StrokeKind, vec2};

use super::Camera;
use crate::output::cells::{Cell, Cells, FEW, Kind};
use crate::output::{Shape, ThreadId, WARP_SIZE};
use crate::ui::theme::{self, Palette};
use crate::ui::widgets::viewer::shading::{Scale, ink_on};

/// In points.
const SMALLEST_ROUNDED_CELL: f64 = 20.0;
const SMALLEST_LABELLED_CELL: f64 = 24.0;

pub fn blank(palette: &Palette) -> Color32 {
    palette.faint.lerp_to_gamma(palette.panel, 0.45)
}

#[derive(Clone, Copy)]
pub struct Inks {
    pub palette: &'static Palette,
    pub scale: Scale,
}

impl Inks {
    pub fn colour(&self, cell: &Cell) -> Color32 {
        let palette = self.palette;
        match cell.kind {
            Kind::Plain => palette.printed,
            Kind::Blank => blank(palette),
            Kind::Flagged => palette.error,
            Kind::Category => theme::CATEGORIES[cell.value() as usize % theme::CATEGORIES.len()],
            Kind::Aside => palette.warning.lerp_to_gamma(palette.panel, 0.45),
            Kind::Rare => theme::RARE,
            Kind::Number => self.scale.colour(cell.value()),
        }
    }
}

pub fn is_exceptional(cell: &Cell) -> bool {
    matches!(cell.kind, Kind::Flagged | Kind::Rare) || !cell.value().is_finite()
}

pub fn cells(painter: &Painter, camera: &Camera, cells: &Cells, inks: Inks) {
    for block in camera.layout.blocks_in(camera.corner, camera.point_at(camera.rect.max)) {
        let threads = threads_in_view(camera, cells, block, inks);
        if camera.scale >= SMALLEST_ROUNDED_CELL {
            large_cells(painter, camera, cells.shape, &threads, inks.palette);
        } else {
            small_cells(painter, &threads, inks.palette);
        }
        if camera.layout.has_borders {
            frame_block(painter, camera, cells.shape, block, inks.palette);
        }
    }
}

struct ShownThread {
    id: ThreadId,
    /// Without the borders around it.
    rect: Rect,
    /// A thread with no cell is only outlined.
    fill: Option<Color32>,
}

fn threads_in_view(camera: &Camera, cells: &Cells, block: u64, inks: Inks) -> Vec<ShownThread> {
    let first = cells.list.partition_point(|cell| cell.id().block < block);
    let mut present = cells.list[first..].iter().peekable();
    let gap = if camera.scale >= SMALLEST_ROUNDED_CELL { 1.5 } else { 0.5 };
    let across = camera.layout.threads_across();
    let mut threads = Vec::new();
    for id in (0..cells.shape.block.volume() as u16).map(|thread| ThreadId { block, thread }) {
        let cell = present.next_if(|cell| cell.id() == id);
        let mut rect = camera.cell(id);
        if !camera.rect.intersects(rect) {
            continue;
        }
        if camera.layout.has_borders {
            rect = rect.shrink(gap).intersect(clear_of_other_warps(rect, id.thread, across, cells.shape));
        }
        threads.push(ShownThread { id, rect, fill: cell.map(|cell| inks.colour(cell)) });
    }
    threads
}

fn large_cells(painter: &Painter, camera: &Camera, shape: Shape, threads: &[ShownThread], palette: &Palette) {
    let radius = if camera.layout.has_borders { 4.0 } else { 0.0 };
    for thread in threads {
        let rect = thread.rect;
        match thread.fill {
            Some(fill) => painter.rect_filled(rect, radius, fill),
            None => painter.rect_stroke(rect, radius, (1.0, palette.faint), StrokeKind::Inside),
        };
        if camera.scale >= SMALLEST_LABELLED_CELL {
            label_thread(painter, rect, shape, thread.id, thread.fill.map_or(palette.muted, ink_on));
        }
    }
}

/// Thousands of these are in view, and one mesh of whole pixels costs far less than a shape for each.
fn small_cells(painter: &Painter, threads: &[ShownThread], palette: &Palette) {
    let outline = palette.faint.gamma_multiply(0.5);
    let mut mesh = Mesh::default();
    mesh.reserve_vertices(4 * threads.len());
    mesh.reserve_triangles(2 * threads.len());
    for thread in threads {
        let rect = thread.rect.round_to_pixels(painter.pixels_per_point());
        if let Some(fill) = thread.fill {
            mesh.add_colored_rect(rect, fill);
            continue;
        }
        let between = rect.shrink2(vec2(0.0, 1.0));
        mesh.add_colored_rect(rect.with_max_y(between.top()), outline);
        mesh.add_colored_rect(rect.with_min_y(between.bottom()), outline);
        mesh.add_colored_rect(between.with_max_x(rect.left() + 1.0), outline);
        mesh.add_colored_rect(between.with_min_x(rect.right() - 1.0), outline);
    }
    painter.add(mesh);
}

fn label_thread(painter: &Painter, rect: Rect, shape: Shape, id: ThreadId, ink: Color32) {
    let axes = shape.block.0.iter().rposition(|&side| side > 1).unwrap_or(0) + 1;
    let text = shape.indices(id).1.0[..axes].iter().map(u32::to_string).collect::<Vec<_>>().join(",");
    let size = (rect.width() * 1.5 / text.len() as f32).min(13.0).floor();
    if size >= 8.0 {
        painter.text(rect.center(), Align2::CENTER_CENTER, text, FontId::monospace(size), ink);
    }
}

/// Returns the cell less a gap on each side where its neighbour is in another warp.
fn clear_of_other_warps(mut cell: Rect, thread: u16, across: u16, shape: Shape) -> Rect {
    let is_other_warp = |neighbour: Option<u16>| {
        let in_block = neighbour.filter(|neighbour| *neighbour < shape.block.volume() as u16);
        in_block.is_some_and(|neighbour| neighbour / WARP_SIZE != thread / WARP_SIZE)
    };
    let gap = (cell.width() / 10.0).min(2.0);
    if is_other_warp(thread.checked_sub(across)) {
        cell.min.y += gap;
    }
    if is_other_warp(thread.checked_add(across)) {
        cell.max.y -= gap;
    }
    if !thread.is_multiple_of(across) && is_other_warp(thread.checked_sub(1)) {
        cell.min.x += gap;
    }
    if !(thread + 1).is_multiple_of(across) && is_other_warp(Some(thread + 1)) {
        cell.max.x -= gap;
    }
    cell
}

fn frame_block(painter: &Painter, camera: &Camera, shape: Shape, block: u64, palette: &Palette) {
    let layout = &camera.layout;
    let scale = camera.scale as f32;
    let corner = camera.on_screen(layout.block_corner(block));
    let threads = Rect::from_min_size(corner, vec2(layout.block_size[0] as f32, layout.block_size[1] as f32) * scale);
    let name = || format!("block ({})", shape.grid.unflatten(block));
    if layout.has_labels {
        let frame =
            threads.expand(layout.before[0] as f32 * scale).with_min_y(corner.y - layout.before[1] as f32 * scale);
        painter.rect_stroke(frame, theme::RADIUS, (1.0, palette.border), StrokeKind::Inside);
        painter.text(corner - vec2(-1.0, 4.0), Align2::LEFT_BOTTOM, name(), FontId::proportional(11.0), palette.muted);
    } else if camera.is_zoomed() && threads.width() > 150.0 {
        let galley = painter.layout_no_wrap(name(), FontId::proportional(11.0), palette.text);
        let tag = Rect::from_min_size(threads.intersect(camera.rect).min, galley.size() + vec2(8.0, 2.0));
        painter.rect_filled(tag, 0.0, palette.panel.gamma_multiply(0.85));
        painter.galley(tag.min + vec2(4.0, 1.0), galley, palette.text);
    }
}

/// The threads that would be too small to notice: the few that print, or the few that do not.
fn rare_threads(cells: &Cells) -> Vec<ThreadId> {
    match cells.list.len() {
        count if count <= FEW && (count as u128) < cells.missing_count() => cells.list.iter().map(Cell::id).collect(),
        _ if cells.missing_count() <= FEW as u128 => cells.first_missing.clone(),
        _ => Vec::new(),
    }
}

pub fn rare_marks(painter: &Painter, camera: &Camera, cells: &Cells, inks: Inks) {
    let palette = inks.palette;
    let rare = rare_threads(cells);
    // Marks that would take over a tenth of the map hide more than they show.
    let [width, height] = camera.layout.size().map(|side| side * camera.scale);
    if camera.scale >= 4.0 || (rare.len() > 8 && rare.len() as f64 * 49.0 > width * height / 10.0) {
        return;
    }
    for id in rare {
        let fill = cells.get(id).map_or(palette.well, |cell| inks.colour(cell));
        painter.circle(camera.cell(id).center(), 3.5, fill, (1.0, palette.text));
    }
}

/// The thread under the pointer, or a rare one whose mark is.
pub fn thread_near(camera: &Camera, cells: &Cells, pointer: Pos2) -> Option<ThreadId> {
    let marked = rare_threads(cells)
        .into_iter()
        .find(|&id| camera.scale < 4.0 && camera.cell(id).center().distance(pointer) < 6.0);
    marked.or_else(|| camera.layout.thread_at(camera.point_at(pointer)))
}

pub fn outlines(
    painter: &Painter,
    camera: &Camera,
    shape: Shape,
    selected: Option<ThreadId>,
    hovered: Option<ThreadId>,
    palette: &Palette,
) {
    if let Some(ThreadId { block, thread }) = hovered
        && shape.block.volume() > WARP_SIZE.into()
    {
        let first = thread / WARP_SIZE * WARP_SIZE;
        for thread in first..(first + WARP_SIZE).min(shape.block.volume() as u16) {
            painter.rect_filled(camera.cell(ThreadId { block, thread }), 0.0, palette.text.gamma_multiply(0.18));
        }
    }
    if let Some(cell) = selected.map(|id| camera.cell(id)) {
        let rect = Rect::from_center_size(cell.center(), cell.size().max(vec2(7.0, 7.0)));
        painter.rect_stroke(rect, (rect.width() / 8.0).min(5.0), (2.0, palette.text), StrokeKind::Middle);
    }
}
