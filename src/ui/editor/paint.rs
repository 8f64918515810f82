//! Draws the lines in view, with what lies under, over and beside their text.

use std::ops::Range;

use egui::{Align2, Color32, Painter, Rangef, Rect, Shape, Stroke, StrokeKind, Ui, pos2, vec2};

use super::marks::{Mark, Marks};
use super::page::{Page, caret_at};
use super::row::Row;
use super::{notes, traces};
use crate::syntax::Spans;
use crate::text::Buffer;
use crate::ui::theme::{self, palette};
use crate::workbench::Action;
use crate::workbench::editor::changes::{ChangedLines, LineChange};

pub struct Scene<'a> {
    pub page: &'a Page,
    pub buffer: &'a Buffer,
    pub marks: &'a Marks,
    pub changes: &'a [ChangedLines],
    pub matches: &'a [Range<usize>],
    pub brackets: Option<[usize; 2]>,
    pub has_focus: bool,
    /// An input method's draft, which is drawn at the primary cursor.
    pub composing: &'a str,
}

/// Returns the items that touch `span`. They are sorted, and do not overlap.
fn touching<'a, T>(items: &'a [T], span: &Range<usize>, range: impl Fn(&T) -> Range<usize>) -> &'a [T] {
    let rest = &items[items.partition_point(|item| range(item).end < span.start)..];
    &rest[..rest.partition_point(|item| range(item).start <= span.end)]
}

impl Scene<'_> {
    /// `spans` are those of the lines in view. Returns the width of the widest.
    pub fn draw(&self, ui: &Ui, spans: &[Spans], actions: &mut Vec<Action>) -> f32 {
        let page = self.page;
        let unmarked = Mark::default();
        let mut widest = 0.0_f32;
        let palette = palette(ui);
        let cursor_line = self.buffer.cursor_line();
        let rows = page.rows_in_view(ui, spans);
        for row in &rows {
            let line = row.text.line;
            let band = row.band;
            let mark = self.marks.get(&line).unwrap_or(&unmarked);
            widest = widest.max(row.width());
            let tint = match mark.problems.first() {
                _ if mark.is_highlighted => palette.accent.gamma_multiply(0.12),
                Some(problem) => palette.severity(problem.severity).gamma_multiply(0.07),
                None if let Some(built) = mark.compiled_as => {
                    crate::ui::theme::of_line(built).gamma_multiply(if line == cursor_line { 0.3 } else { 0.14 })
                }
                None if line == cursor_line && self.has_focus => palette.text.gamma_multiply(0.035),
                None => Color32::TRANSPARENT,
            };
            ui.painter().rect_filled(band, 0.0, tint);
            if row.text.starts_line {
                self.draw_gutter(ui, line, mark);
                actions.extend(traces::draw_bar(ui, band, page.text_left - 13.0, line, &mark.trace));
            }
            let painter = ui.painter_at(band.with_min_x(page.text_left - 1.0));
            if !self.composing.is_empty() && row.holds(self.buffer.cursor()) {
                self.draw_with_draft(ui, &painter, band, row);
            } else {
                self.draw_text(ui, &painter, band, row, mark);
            }
        }
        // A draft moves the rest of its line into the room of the notes.
        if self.composing.is_empty() {
            widest = widest.max(notes::draw(ui, page, &rows, self.marks, actions));
        }
        widest
    }

    fn draw_gutter(&self, ui: &Ui, line: usize, mark: &Mark) {
        let palette = palette(ui);
        let band = self.page.band(line);
        let painter = ui.painter();
        let number_colour = if line == self.buffer.cursor_line() { palette.text } else { palette.faint };
        let number_end = pos2(self.page.text_left - self.page.bar_room - 14.0, band.center().y);
        painter.text(number_end, Align2::RIGHT_CENTER, line + 1, self.page.font.clone(), number_colour);

        let x = self.page.text_left - 8.5;
        let near = touching(self.changes, &(line..line), |changed| changed.lines.clone());
        for changed in near.iter().filter(|changed| changed.lines.contains(&line)) {
            let bar = |colour| Shape::vline(x, band.y_range(), (3.0, colour));
            let corners =
                [vec2(-1.5, -4.0), vec2(4.0, 0.0), vec2(-1.5, 4.0)].map(|corner| pos2(x, band.bottom()) + corner);
            painter.add(match changed.change {
                LineChange::Added => bar(palette.accent),
                LineChange::Changed => bar(theme::CATEGORIES[1]),
                LineChange::RemovedBelow => Shape::convex_polygon(corners.into(), palette.error, Stroke::NONE),
            });
        }

        let centre = band.left_center() + vec2(10.0, 0.0);
        if let Some(breakpoint) = &mark.breakpoint {
            let colour = if breakpoint.is_conditional { palette.warning } else { palette.error };
            painter.circle(
                centre,
                4.0,
                if breakpoint.is_unbound { Color32::TRANSPARENT } else { colour },
                (1.3, colour),
            );
        }
        if mark.is_current {
            let corners = [vec2(7.0, -4.5), vec2(13.0, 0.0), vec2(7.0, 4.5)].map(|corner| centre + corner);
            painter.add(Shape::convex_polygon(corners.into(), palette.accent, Stroke::NONE));
        }
    }

    fn draw_text(&self, ui: &Ui, painter: &Painter, band: Rect, row: &Row, mark: &Mark) {
        let palette = palette(ui);
        let left = self.page.origin.x;
        let area = |range: Range<usize>| {
            let line_end =
                if row.text.ends_line && range.end > row.text.characters.end { self.page.glyph_width } else { 0.0 };
            Rect::from_x_y_ranges(left + row.x_of(range.start)..=left + row.x_of(range.end) + line_end, band.y_range())
        };
        let selections = touching(self.buffer.selections(), &row.laid_out, |selection| selection.range());
        for selection in selections {
            painter.rect_filled(area(selection.range()), 2.0, palette.selection);
        }
        for found in touching(self.matches, &row.laid_out, Range::clone) {
            let (shade, width) = if *found == self.buffer.selection() { (0.0, 1.0) } else { (0.2, 0.0) };
            let fill = palette.warning.gamma_multiply(shade);
            let outline = (width, palette.warning);
            painter.rect(area(found.clone()), 2.0, fill, outline, StrokeKind::Inside);
        }
        for &bracket in self.brackets.iter().flatten().filter(|&bracket| row.laid_out.contains(bracket)) {
            let fill = palette.text.gamma_multiply(0.08);
            let outline = (1.0, palette.faint);
            painter.rect(area(bracket..bracket + 1).shrink2(vec2(0.0, 1.0)), 2.0, fill, outline, StrokeKind::Inside);
        }
        row.paint(painter, left);
        // The gravest comes first, and is drawn on top.
        for problem in mark.problems.iter().rev() {
            let across = area(problem.range.clone()).x_range().intersection(band.x_range());
            draw_wave(painter, across, band.bottom() - 2.0, palette.severity(problem.severity));
        }
        for selection in selections.iter().filter(|selection| self.has_focus && row.holds(selection.cursor)) {
            painter.rect_filled(caret_at(left + row.x_of(selection.cursor), band), 0.0, palette.text);
        }
    }

    /// The rest of the line makes room for the draft.
    fn draw_with_draft(&self, ui: &Ui, painter: &Painter, band: Rect, row: &Row) {
        let colour = palette(ui).text;
        let left = self.page.origin.x;
        let draft = painter.layout_no_wrap(self.composing.into(), self.page.font.clone(), colour);
        let start = left + row.x_of(self.buffer.cursor());
        let size = draft.size();
        row.paint(&painter.with_clip_rect(band.with_max_x(start)), left);
        row.paint(&painter.with_clip_rect(band.with_min_x(start + size.x)), left + size.x);
        painter.galley(pos2(start, band.center().y - size.y / 2.0), draft, colour);
        painter.hline(start..=start + size.x, band.bottom() - 1.5, (1.0, colour));
        painter.rect_filled(caret_at(start + size.x, band), 0.0, colour);
    }
}

fn draw_wave(painter: &Painter, across: Rangef, y: f32, colour: Color32) {
    const STEP: f32 = 2.5;
    let point = |index: usize| pos2(across.min + index as f32 * STEP, y + [0.8, -0.8][index % 2]);
    painter.line((0..=(across.span() / STEP) as usize).map(point).collect(), (1.0, colour));
}
