//! Draws a terminal's screen. Each character is placed in its own cell, whatever width its font gives it.

use std::collections::HashMap;
use std::sync::Arc;

use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::term::{RenderableContent, point_to_viewport};
use alacritty_terminal::vte::ansi::CursorShape;
use egui::text::LayoutJob;
use egui::{Color32, Galley, Mesh, Rect, Shape, Stroke, StrokeKind, TextFormat, Ui, pos2};

use super::cells::Cells;
use super::colours::Colours;
use crate::ui::theme::{self, palette};
use crate::workbench::terminals::console_line::{Style, push_text};
use crate::workbench::terminals::emulator::Screen;

/// The characters that have been laid out in this frame, upright and in italics.
#[derive(Default)]
struct Glyphs(HashMap<(char, bool), Arc<Galley>>);

impl Glyphs {
    fn of(&mut self, ui: &Ui, cell: &Cell) -> Arc<Galley> {
        let italics = cell.flags.contains(Flags::ITALIC);
        let lay_out = || {
            let mut text = String::new();
            push_text(&mut text, cell);
            let format = TextFormat { italics, ..TextFormat::simple(theme::code(), Color32::PLACEHOLDER) };
            ui.painter().layout_job(LayoutJob::single_section(text, format))
        };
        if cell.zerowidth().is_some_and(|marks| !marks.is_empty()) {
            return lay_out();
        }
        self.0.entry((cell.c, italics)).or_insert_with(lay_out).clone()
    }
}

fn width_of(cell: &Cell) -> usize {
    if cell.flags.contains(Flags::WIDE_CHAR) { 2 } else { 1 }
}

/// The cell that the cursor is in, which may be scrolled out of view.
pub fn cursor_rect(screen: &Screen, cells: &Cells) -> Rect {
    let RenderableContent { cursor, display_offset, .. } = screen.renderable_content();
    let column = cursor.point.column.0;
    let row = cursor.point.line.0 as usize + display_offset;
    cells.rect(row, column..column + width_of(&screen.grid()[cursor.point]))
}

pub fn draw(ui: &Ui, screen: &Screen, cells: &Cells, has_keyboard: bool) {
    let palette = palette(ui);
    let RenderableContent { display_iter, selection, cursor, display_offset, .. } = screen.renderable_content();
    let has_block_cursor = has_keyboard && cursor.shape == CursorShape::Block;
    // A mesh has no smoothed edges, so no seams show between its cells.
    let mut backgrounds = Mesh::default();
    let mut shapes = Vec::new();
    let mut glyphs = Glyphs::default();
    for cell in display_iter.filter(|cell| !cell.flags.contains(Flags::WIDE_CHAR_SPACER)) {
        let Some(place) = point_to_viewport(display_offset, cell.point) else { continue };
        let rect = cells.rect(place.line, place.column.0..place.column.0 + width_of(&cell));
        let mut colours = Colours::of(Style::of(&cell), palette.text, palette);
        if has_block_cursor && cell.point == cursor.point {
            colours = Colours { text: palette.well, background: palette.text };
        } else if selection.is_some_and(|range| range.contains(cell.point)) {
            colours = Colours { text: palette.text, background: palette.selection };
        }
        if colours.background != Color32::TRANSPARENT {
            backgrounds.add_colored_rect(rect, colours.background);
        }
        if !matches!(cell.c, ' ' | '\t') {
            let glyph = glyphs.of(ui, &cell);
            let corner = pos2(rect.center().x - glyph.size().x / 2.0, rect.top());
            // The font has one weight. Drawn twice, its soft edges fill in.
            if cell.flags.contains(Flags::BOLD) {
                shapes.push(Shape::galley(corner, glyph.clone(), colours.text));
            }
            shapes.push(Shape::galley(corner, glyph, colours.text));
        }
        if cell.flags.intersects(Flags::ALL_UNDERLINES) {
            shapes.push(Shape::hline(rect.x_range(), rect.bottom() - 1.5, (1.0, colours.text)));
        }
        if cell.flags.contains(Flags::STRIKEOUT) {
            shapes.push(Shape::hline(rect.x_range(), rect.center().y, (1.0, colours.text)));
        }
    }
    ui.painter().add(backgrounds);
    ui.painter().extend(shapes);

    let rect = cursor_rect(screen, cells);
    let thin_cursor = match cursor.shape {
        _ if has_block_cursor || cursor.point.line + display_offset >= usize::from(cells.size.rows) => return,
        CursorShape::Hidden => return,
        CursorShape::Beam if has_keyboard => Shape::rect_filled(rect.with_max_x(rect.left() + 2.0), 0.0, palette.text),
        CursorShape::Underline if has_keyboard => {
            Shape::rect_filled(rect.with_min_y(rect.bottom() - 2.0), 0.0, palette.text)
        }
        _ => Shape::rect_stroke(rect, 0.0, Stroke::new(1.0, palette.faint), StrokeKind::Inside),
    };
    ui.painter().add(thin_cursor);
}

/// Draws an input method's draft at the cursor.
pub fn draw_draft(ui: &Ui, draft: &str, cursor: Rect) {
    let palette = palette(ui);
    let format = TextFormat {
        background: palette.well,
        underline: Stroke::new(1.0, palette.text),
        ..TextFormat::simple(theme::code(), palette.text)
    };
    let galley = ui.painter().layout_job(LayoutJob::single_section(draft.into(), format));
    ui.painter().galley(cursor.min, galley, palette.text);
}
