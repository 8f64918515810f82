//! The mouse in a terminal: it selects and scrolls, unless a program has asked for it.

use alacritty_terminal::grid::{Dimensions, Scroll};
use alacritty_terminal::index::{Column, Point, Side};
use alacritty_terminal::selection::{Selection, SelectionType};
use alacritty_terminal::term::{TermMode, viewport_to_point};
use egui::{Event, Key, Modifiers, MouseWheelUnit, OutputCommand, PointerButton, Pos2, Response, Sense, Ui, vec2};

use super::cells::Cells;
use super::keys::{self, MouseReport};
use crate::ui::theme::palette;
use crate::workbench::terminals::emulator::Screen;

const LINES_PER_NOTCH: f32 = 3.0;
pub const SCROLL_BAR_WIDTH: f32 = 12.0;

#[derive(Default)]
pub struct Pointer {
    is_selecting: bool,
    /// The button whose press the program has been told of.
    reported_button: Option<u8>,
    reported_cell: (usize, usize),
    /// The part of a line that a touchpad has scrolled by.
    unscrolled: f32,
}

/// Shift keeps the mouse from a program that has asked for it.
pub fn goes_to_program(screen: &Screen, modifiers: Modifiers) -> bool {
    screen.mode().intersects(TermMode::MOUSE_MODE) && !modifiers.shift
}

pub fn select_all(screen: &mut Screen) {
    let start = Point::new(screen.topmost_line(), Column(0));
    let mut selection = Selection::new(SelectionType::Lines, start, Side::Left);
    selection.update(Point::new(screen.bottommost_line(), screen.last_column()), Side::Right);
    screen.selection = Some(selection);
}

fn point_at(position: Pos2, cells: &Cells, screen: &Screen) -> (Point, Side) {
    let (row, column) = cells.at(position);
    let side = if position.x < cells.rect(row, column..column + 1).center().x { Side::Left } else { Side::Right };
    (viewport_to_point(screen.grid().display_offset(), Point::new(row, Column(column))), side)
}

fn start_selection(kind: SelectionType, position: Pos2, cells: &Cells, screen: &mut Screen) {
    let (point, side) = point_at(position, cells, screen);
    screen.selection = Some(Selection::new(kind, point, side));
}

fn extend_selection(position: Pos2, cells: &Cells, screen: &mut Screen) {
    let (point, side) = point_at(position, cells, screen);
    if let Some(selection) = &mut screen.selection {
        selection.update(point, side);
    }
}

fn button_code(button: PointerButton) -> Option<u8> {
    match button {
        PointerButton::Primary => Some(0),
        PointerButton::Middle => Some(1),
        PointerButton::Secondary => Some(2),
        _ => None,
    }
}

impl Pointer {
    /// Handles this frame's events, and returns what is to be sent to the program.
    pub fn read(&mut self, ui: &Ui, response: &Response, cells: &Cells, screen: &mut Screen) -> Vec<u8> {
        let mode = *screen.mode();
        let held = ui.input(|input| input.modifiers);
        let is_inside =
            |position| response.rect.contains(position) && ui.ctx().layer_id_at(position) == Some(response.layer_id);
        let report = |code, is_release, position, modifiers| {
            let (row, column) = cells.at(position);
            MouseReport { code, is_release, modifiers, row, column }.bytes(mode)
        };
        let mut bytes = Vec::new();
        for event in ui.input(|input| input.events.clone()) {
            match event {
                Event::PointerButton { pos, button, pressed: true, modifiers } if is_inside(pos) => {
                    response.request_focus();
                    if goes_to_program(screen, modifiers) {
                        self.reported_button = button_code(button);
                        self.reported_cell = cells.at(pos);
                        if let Some(code) = self.reported_button {
                            bytes.extend(report(code, false, pos, modifiers));
                        }
                    } else if button == PointerButton::Primary {
                        self.is_selecting = true;
                        let kind = if modifiers.alt { SelectionType::Block } else { SelectionType::Simple };
                        start_selection(kind, pos, cells, screen);
                    }
                }
                Event::PointerButton { pos, pressed: false, modifiers, .. } => {
                    if let Some(code) = self.reported_button.take() {
                        bytes.extend(report(code, true, pos, modifiers));
                    } else if std::mem::take(&mut self.is_selecting) {
                        finish_selection(response, pos, cells, screen);
                    }
                }
                Event::PointerMoved(position) if self.is_selecting => extend_selection(position, cells, screen),
                Event::PointerMoved(position) if cells.at(position) != self.reported_cell => {
                    self.reported_cell = cells.at(position);
                    let is_wanted = match self.reported_button {
                        Some(_) => mode.intersects(TermMode::MOUSE_DRAG | TermMode::MOUSE_MOTION),
                        None => mode.contains(TermMode::MOUSE_MOTION) && is_inside(position),
                    };
                    if is_wanted {
                        let code = keys::MOVED + self.reported_button.unwrap_or(keys::NO_BUTTON);
                        bytes.extend(report(code, false, position, held));
                    }
                }
                Event::MiddleClickPaste { pos, text } if is_inside(pos) && !goes_to_program(screen, held) => {
                    bytes.extend(keys::of_paste(&text, mode));
                }
                Event::MouseWheel { unit, delta, modifiers, .. } if response.contains_pointer() => {
                    let lines = self.lines_scrolled(unit, delta.y, cells);
                    let position = ui.input(|input| input.pointer.latest_pos()).unwrap_or_default();
                    if goes_to_program(screen, modifiers) {
                        let code = if lines > 0 { keys::WHEEL_UP } else { keys::WHEEL_DOWN };
                        let notches = lines.unsigned_abs().div_ceil(LINES_PER_NOTCH as u32);
                        bytes.extend(report(code, false, position, modifiers).repeat(notches as usize));
                    } else if mode.contains(TermMode::ALT_SCREEN | TermMode::ALTERNATE_SCROLL) {
                        // A pager has no lines above the screen, and scrolls itself.
                        let key = if lines > 0 { Key::ArrowUp } else { Key::ArrowDown };
                        let arrow = keys::of_key(key, Modifiers::NONE, mode).unwrap_or_default();
                        bytes.extend(arrow.repeat(lines.unsigned_abs() as usize));
                    } else {
                        screen.scroll_display(Scroll::Delta(lines));
                    }
                }
                _ => {}
            }
        }
        if self.is_selecting {
            scroll_to_pointer(ui, response, cells, screen);
        }
        bytes
    }

    fn lines_scrolled(&mut self, unit: MouseWheelUnit, distance: f32, cells: &Cells) -> i32 {
        self.unscrolled += match unit {
            MouseWheelUnit::Point => distance / cells.cell.y,
            MouseWheelUnit::Line => distance * LINES_PER_NOTCH,
            MouseWheelUnit::Page => distance * f32::from(cells.size.rows),
        };
        let lines = self.unscrolled.trunc();
        self.unscrolled -= lines;
        lines as i32
    }
}

fn finish_selection(response: &Response, position: Pos2, cells: &Cells, screen: &mut Screen) {
    if response.triple_clicked() {
        start_selection(SelectionType::Lines, position, cells, screen);
    } else if response.double_clicked() {
        start_selection(SelectionType::Semantic, position, cells, screen);
    }
    if let Some(text) = screen.selection_to_string().filter(|text| !text.is_empty()) {
        response.ctx.send_cmd(OutputCommand::TextSelectionSettled(text));
    }
}

/// A selection that is dragged past the top or the bottom goes on there.
fn scroll_to_pointer(ui: &Ui, response: &Response, cells: &Cells, screen: &mut Screen) {
    let Some(position) = ui.input(|input| input.pointer.latest_pos()) else { return };
    let beyond = response.rect.y_range().clamp(position.y) - position.y;
    if beyond != 0.0 {
        screen.scroll_display(Scroll::Delta((beyond / cells.cell.y + beyond.signum()) as i32));
        extend_selection(position, cells, screen);
        ui.ctx().request_repaint_after_secs(0.05);
    }
}

/// Draws the scroll bar in `track`, and follows a drag of it.
pub fn scroll_bar(ui: &Ui, track: egui::Rect, screen: &mut Screen) {
    let history = screen.history_size() as f32;
    if history == 0.0 {
        return;
    }
    let length = (track.height() * screen.screen_lines() as f32 / screen.total_lines() as f32).max(20.0);
    let travel = (track.height() - length).max(1.0);
    let bar = ui.interact(track, ui.scope_id().with("terminal scroll bar"), Sense::CLICK | Sense::DRAG);
    if let Some(pointer) = bar.interact_pointer_pos() {
        let share = ((pointer.y - track.top() - length / 2.0) / travel).clamp(0.0, 1.0);
        let wanted = ((1.0 - share) * history).round() as i32;
        screen.scroll_display(Scroll::Delta(wanted - screen.grid().display_offset() as i32));
    }
    let share = 1.0 - screen.grid().display_offset() as f32 / history;
    let thumb = egui::Rect::from_min_size(track.min + vec2(4.0, share * travel), vec2(5.0, length));
    ui.painter().rect_filled(thumb, 3.0, if bar.hovered() { palette(ui).muted } else { palette(ui).faint });
}
