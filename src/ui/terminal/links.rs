//! Places such as `main.cu:12` in output, which a click opens in the editor.

use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::Line;
use alacritty_terminal::term::cell::Flags;
use egui::{CursorIcon, Id, Rect, Role, Sense, Ui, WidgetInfo};

use super::cells::Cells;
use crate::ui::theme::palette;
use crate::workbench::Action;
use crate::workbench::editor::document::Reveal;
use crate::workbench::files::Files;
use crate::workbench::place::Place;
use crate::workbench::project::ProjectAction;
use crate::workbench::terminals::console_line::push_text;
use crate::workbench::terminals::emulator::Screen;
use crate::workbench::terminals::links;

/// A line on the screen, which may be wrapped over several rows.
#[derive(Default)]
pub struct ShownLine {
    pub text: String,
    /// Where each character is.
    rects: Vec<Rect>,
}

pub fn shown_lines(screen: &Screen, cells: &Cells) -> Vec<ShownLine> {
    let mut lines = Vec::new();
    let mut line = ShownLine::default();
    for row in 0..screen.screen_lines() {
        let cells_of_row = &screen.grid()[Line(row as i32) - screen.grid().display_offset()][..];
        for (column, cell) in cells_of_row.iter().enumerate() {
            let start = line.text.len();
            push_text(&mut line.text, cell);
            line.rects.extend(line.text[start..].chars().map(|_| cells.rect(row, column..column + 1)));
        }
        let is_wrapped = cells_of_row.last().is_some_and(|cell| cell.flags.contains(Flags::WRAPLINE));
        if !is_wrapped || row + 1 == screen.screen_lines() {
            line.text.truncate(line.text.trim_end().len());
            lines.push(std::mem::take(&mut line));
        }
    }
    lines
}

/// Draws the links in these lines, and returns the action of one that was clicked.
pub fn show_all(ui: &Ui, lines: &[ShownLine], files: &Files) -> Option<Action> {
    let mut action = None;
    for (index, line) in lines.iter().enumerate() {
        for link in links::find(&line.text, files) {
            let id = ui.scope_id().with(("link", index, link.span.start));
            for (part, rects) in line.rects[link.span].chunk_by(|one, next| one.top() == next.top()).enumerate() {
                let rect = rects[0].union(rects[rects.len() - 1]);
                action = show(ui, rect, id.with(part), &link.place).or(action);
            }
        }
    }
    action
}

/// Underlines the text in `rect`, and returns the action if it was clicked.
pub fn show(ui: &Ui, rect: Rect, id: Id, place: &Place) -> Option<Action> {
    let name = format!("Open {}:{}", place.file, place.line + 1);
    let response = ui.interact(rect, id, Sense::CLICK).on_hover_cursor(CursorIcon::PointingHand).on_hover_text(&name);
    response.widget_info(|| WidgetInfo::labeled(Role::Link, true, &name));
    let colour = if response.hovered() { palette(ui).accent_text } else { palette(ui).faint };
    ui.painter().hline(rect.x_range(), rect.bottom() - 1.5, (1.0, colour));
    if response.clicked() { Some(ProjectAction::GoTo(place.clone(), Reveal::Focus).into()) } else { None }
}
