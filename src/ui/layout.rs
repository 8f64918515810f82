//! Where the sidebar, the editor and the docks go. A window too small for the stored sizes does not change them.

use egui::{CursorIcon, Id, Rect, Sense, Ui};

use super::theme::palette;
use crate::config::workspace::Layout;
use crate::workbench::tabs::{Dock, Part, ShownTabs};

const NARROWEST_SIDEBAR: f32 = 150.0;
const NARROWEST_INSPECTOR: f32 = 300.0;
const NARROWEST_EDITOR: f32 = 360.0;
/// This leaves each of two files about 50 columns.
const NARROWEST_SPLIT_EDITOR: f32 = 900.0;
const LOWEST_DOCK: f32 = 90.0;
/// A window that is narrower and taller than this, such as half a screen, has both docks under the editor.
const STACKING_WIDTH: f32 = 1150.0;
const STACKING_HEIGHT: f32 = 740.0;

/// The edge by which a size is dragged.
#[derive(Debug, Clone, Copy, Hash)]
enum Edge {
    Sidebar,
    Inspector,
    Bottom,
    Stacked,
}

#[derive(Default)]
pub struct Places {
    /// In the order in which Tab goes through them.
    pub parts: Vec<(Part, Rect)>,
    /// Each with the room whose size it sets.
    edges: Vec<(Edge, Rect)>,
}

/// Keeps a size within limits, of which the upper one wins.
fn within(size: f32, least: f32, most: f32) -> f32 {
    size.max(least).min(most).round()
}

impl Places {
    pub fn new(whole: Rect, layout: Layout, tabs: &ShownTabs) -> Self {
        let mut places = Self::default();
        if let Some(part) = tabs.enlarged() {
            places.parts.push((part, whole));
            return places;
        }
        let usual = Layout::default();
        let mut rest = whole;
        let mut docks = Vec::new();
        let has_inspector = tabs.is_in_view(Part::Dock(Dock::Right));
        let has_bottom = tabs.is_in_view(Part::Dock(Dock::Bottom));
        let is_stacked = has_inspector && whole.width() < STACKING_WIDTH && whole.height() > STACKING_HEIGHT;

        if is_stacked {
            let wanted = layout.stacked.map_or(whole.height() * 0.48, f32::from);
            let row = places.take(&mut rest, Edge::Stacked, within(wanted, LOWEST_DOCK, whole.height() * 0.8));
            let (bottom, inspector) = row.split_left_right_at_x((row.left() + row.width() * 0.44).round());
            docks.push((Part::Dock(Dock::Right), if has_bottom { inspector } else { row }));
            if has_bottom {
                docks.push((Part::Dock(Dock::Bottom), bottom));
            }
        }
        if tabs.is_in_view(Part::Sidebar) {
            // Until the user has chosen a size, it shrinks with the window.
            let share = if layout.sidebar == usual.sidebar { 0.19 } else { 0.3 };
            let width = within(f32::from(layout.sidebar).min(whole.width() * share), NARROWEST_SIDEBAR, whole.width());
            let sidebar = places.take(&mut rest, Edge::Sidebar, width);
            places.parts.push((Part::Sidebar, sidebar));
        }
        if has_inspector && !is_stacked {
            let wanted = layout.inspector.map_or(whole.width() * 0.37, f32::from);
            let widest = (rest.width() - NARROWEST_EDITOR).max(whole.width() * 0.3);
            let inspector = places.take(&mut rest, Edge::Inspector, within(wanted, NARROWEST_INSPECTOR, widest));
            docks.push((Part::Dock(Dock::Right), inspector));
        }
        if has_bottom && !is_stacked {
            let share = if layout.bottom == usual.bottom { 0.28 } else { 0.75 };
            let height = within(layout.bottom.into(), LOWEST_DOCK, whole.height() * share);
            docks.push((Part::Dock(Dock::Bottom), places.take(&mut rest, Edge::Bottom, height)));
        }
        places.parts.push((Part::Editor, rest));
        places.parts.extend(docks.into_iter().rev());
        places
    }

    /// Cuts a room off `rest`, and returns it.
    fn take(&mut self, rest: &mut Rect, edge: Edge, size: f32) -> Rect {
        let mut room = *rest;
        match edge {
            Edge::Sidebar => {
                room.max.x = rest.left() + size;
                rest.min.x = room.right();
            }
            Edge::Inspector => {
                room.min.x = rest.right() - size;
                rest.max.x = room.left();
            }
            Edge::Bottom | Edge::Stacked => {
                room.min.y = rest.bottom() - size;
                rest.max.y = room.top();
            }
        }
        self.edges.push((edge, room));
        room
    }

    /// Whether the right panel stands beside an editor that is too narrow for two files.
    pub fn is_too_narrow_to_split(&self) -> bool {
        self.edges.iter().any(|(edge, _)| matches!(edge, Edge::Inspector))
            && self.parts.iter().any(|(part, room)| *part == Part::Editor && room.width() < NARROWEST_SPLIT_EDITOR)
    }

    pub fn part_at(&self, position: egui::Pos2) -> Option<Part> {
        self.parts.iter().find(|(_, room)| room.contains(position)).map(|(part, _)| *part)
    }

    /// Draws the lines between the parts. Returns the layout as dragging them leaves it.
    pub fn show_edges(&self, ui: &Ui, mut layout: Layout) -> Layout {
        for (_, room) in &self.parts {
            ui.painter().vline(room.left() - 0.5, room.y_range(), palette(ui).line());
            ui.painter().hline(room.x_range(), room.top() - 0.5, palette(ui).line());
        }
        for &(edge, room) in &self.edges {
            let (line, cursor) = match edge {
                Edge::Sidebar => (room.with_min_x(room.right()), CursorIcon::ResizeHorizontal),
                Edge::Inspector => (room.with_max_x(room.left()), CursorIcon::ResizeHorizontal),
                Edge::Bottom | Edge::Stacked => (room.with_max_y(room.top()), CursorIcon::ResizeVertical),
            };
            let grip = ui.interact(line.expand(2.5), Id::unique(("edge", edge)), Sense::DRAG).on_hover_cursor(cursor);
            if grip.hovered() || grip.dragged() {
                ui.painter().rect_filled(line.expand(1.0), 0.0, palette(ui).faint);
            }
            let Some(pointer) = grip.interact_pointer_pos() else { continue };
            match edge {
                Edge::Sidebar => layout.sidebar = (pointer.x - room.left()) as u16,
                Edge::Inspector => layout.inspector = Some((room.right() - pointer.x) as u16),
                Edge::Bottom => layout.bottom = (room.bottom() - pointer.y) as u16,
                Edge::Stacked => layout.stacked = Some((room.bottom() - pointer.y) as u16),
            }
        }
        layout
    }
}
