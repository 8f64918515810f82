use std::ops::Range;
use std::sync::Arc;

use egui::text::{CCursor, LayoutJob};
use egui::{Color32, Galley, Painter, Rect, TextFormat, Ui, pos2, vec2};
use ropey::Rope;

use crate::syntax::{LONGEST_LINE, Spans};
use crate::text::line_length;
use crate::ui::theme::{self, palette};

/// One line, laid out. Of a very long line only the part in view is.
pub struct Row {
    pub galley: Arc<Galley>,
    /// Where the galley starts, from the start of the line.
    left: f32,
    pub line: Range<usize>,
    /// The part of `line` that the galley holds.
    pub laid_out: Range<usize>,
    glyph_width: f32,
}

impl Row {
    /// `in_view` is in pixels from the start of the line.
    pub fn new(ui: &Ui, rope: &Rope, line: usize, spans: &Spans, in_view: Range<f32>, glyph_width: f32) -> Self {
        let start = rope.line_to_char(line);
        let length = line_length(rope, line);
        let column = |x: f32| ((x / glyph_width) as usize).min(length);
        let columns =
            if length > LONGEST_LINE { column(in_view.start)..column(in_view.end + glyph_width) } else { 0..length };
        let text = String::from(rope.slice(start + columns.start..start + columns.end));

        let format = |colour| TextFormat::simple(theme::code(), colour);
        let mut job = LayoutJob { break_on_newline: false, ..LayoutJob::default() };
        for (range, token) in spans {
            job.append(
                &text[range.start.min(text.len())..range.end.min(text.len())],
                0.0,
                format(palette(ui).token(*token)),
            );
        }
        if spans.is_empty() {
            job.append(&text, 0.0, format(palette(ui).text));
        }
        Self {
            galley: ui.painter().layout_job(job),
            left: columns.start as f32 * glyph_width,
            line: start..start + length,
            laid_out: start + columns.start..start + columns.end,
            glyph_width,
        }
    }

    /// Whether a cursor at this position is in what was laid out.
    pub fn holds(&self, position: usize) -> bool {
        (self.laid_out.start..=self.laid_out.end).contains(&position)
    }

    /// Outside what was laid out, every character counts as one column.
    pub fn x_of(&self, position: usize) -> f32 {
        let position = position.clamp(self.line.start, self.line.end);
        let nearest = position.clamp(self.laid_out.start, self.laid_out.end);
        let inside = self.galley.pos_from_cursor(CCursor::new(nearest - self.laid_out.start)).left();
        self.left + inside + (position as f32 - nearest as f32) * self.glyph_width
    }

    /// The nearest place between two characters.
    pub fn position_at(&self, x: f32) -> usize {
        self.laid_out.start
            + usize::from(self.galley.cursor_from_pos(vec2(x - self.left, self.galley.size().y / 2.0)).index)
    }

    pub fn character_at(&self, x: f32) -> Option<usize> {
        let position = self.position_at(x);
        position.checked_sub(usize::from(x < self.x_of(position))).filter(|before| self.laid_out.contains(before))
    }

    /// `line_left` is where the line starts on the screen.
    pub fn paint(&self, painter: &Painter, line_left: f32, band: Rect) {
        let corner = pos2(line_left + self.left, band.center().y - self.galley.size().y / 2.0);
        painter.galley(corner, self.galley.clone(), Color32::PLACEHOLDER);
    }

    pub fn width(&self) -> f32 {
        self.x_of(self.line.end)
    }
}
