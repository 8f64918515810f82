//! What is drawn after the text of a line: its peeks, its badge and its problem. None ever covers code.

use egui::{Align2, Color32, Rect, Role, Sense, Ui, WidgetInfo, pos2, vec2};

use super::marks::{Mark, Marks};
use super::page::Page;
use super::peeks::Pill;
use super::row::Row;
use crate::ui::theme::{self, palette};
use crate::ui::widgets::text_in;
use crate::workbench::Action;

const GAP: f32 = 16.0;
const BADGE_PADDING: f32 = 8.0;

/// The room that the rows in view have after their text.
struct Room<'a> {
    page: &'a Page,
    rows: &'a [Row],
    marks: &'a Marks,
    /// Where each row's free room starts.
    free: Vec<f32>,
    /// How far to the right of the text's start the notes reach.
    reach: f32,
}

/// Returns how far to the right of the text's start the notes reach.
pub fn draw(ui: &Ui, page: &Page, rows: &[Row], marks: &Marks, actions: &mut Vec<Action>) -> f32 {
    let free = rows.iter().map(|row| page.origin.x + row.width() + GAP).collect();
    let mut room = Room { page, rows, marks, free, reach: 0.0 };
    for (index, row) in rows.iter().enumerate() {
        let Some(mark) = room.mark_of(index) else { continue };
        for peek in &mark.peeks {
            let (arrow, place) = room.take(index, |arrow| Pill::new(ui, arrow, peek).width());
            actions.extend(Pill::new(ui, &arrow, peek).show(ui, place, page.text_left));
        }
        for (number, badge) in badges_of(ui, mark).into_iter().enumerate() {
            let (arrow, place) = room.take(index, |arrow| badge_width(ui, &format!("{arrow}{}", badge.text)));
            let painter = ui.painter_at(page.view.with_min_x(page.text_left));
            painter.rect_filled(place, place.height() / 2.0, badge.fill);
            painter.text(
                place.center(),
                Align2::CENTER_CENTER,
                format!("{arrow}{}", badge.text),
                theme::small(),
                badge.ink,
            );
            ui.interact(place, ui.scope_id().with(("badge", row.text.line, number)), Sense::hover())
                .widget_info(|| WidgetInfo::labeled(Role::Label, true, badge.text));
        }
    }
    for (index, row) in rows.iter().enumerate() {
        if let Some(mark) = room.mark_of(index) {
            draw_after_badge(ui, row.band.with_min_x(room.free[index].max(page.text_left)), mark);
        }
    }
    room.reach
}

impl<'a> Room<'a> {
    fn mark_of(&self, index: usize) -> Option<&'a Mark> {
        let text = &self.rows[index].text;
        if text.ends_line { self.marks.get(&text.line) } else { None }
    }

    /// Returns a place for a note of the row `index`, and what its text is to begin with. A line with no room left
    /// borrows that of the row above or below, and points back with an arrow and its number.
    fn take(&mut self, index: usize, width_with: impl Fn(&str) -> f32) -> (String, Rect) {
        let right = self.page.view.right();
        let mut host = index;
        let mut arrow = String::new();
        let line = self.rows[index].text.line + 1;
        let candidates = [
            (Some(index), String::new()),
            (index.checked_sub(1), format!("↓ line {line}: ")),
            (Some(index + 1), format!("↑ line {line}: ")),
        ];
        for (candidate, its_arrow) in candidates {
            let Some(candidate) = candidate.filter(|&candidate| candidate < self.rows.len()) else { continue };
            let is_taken = candidate != index && self.mark_of(candidate).is_some_and(has_note);
            if !is_taken && self.free[candidate] + width_with(&its_arrow) < right - 4.0 {
                host = candidate;
                arrow = its_arrow;
                break;
            }
        }
        let band = self.rows[host].band;
        let size = vec2(width_with(&arrow), (band.height() - 2.0).min(18.0));
        let left = if host == index { self.free[host] } else { self.free[host].max(right - size.x - 14.0) };
        let place = Rect::from_min_size(pos2(left, band.center().y - size.y / 2.0), size);
        self.free[host] = place.right() + 8.0;
        if host == index {
            self.reach = self.reach.max(place.right() - self.page.origin.x);
        }
        (arrow, place)
    }
}

fn has_note(mark: &Mark) -> bool {
    let has_trace = !mark.trace.values.is_empty() || !mark.trace.badges.is_empty();
    mark.badge.is_some() || !mark.problems.is_empty() || !mark.peeks.is_empty() || has_trace
}

fn badge_width(ui: &Ui, text: &str) -> f32 {
    ui.painter().layout_no_wrap(text.into(), theme::small(), palette(ui).text).size().x + 2.0 * BADGE_PADDING
}

struct Badge<'a> {
    text: &'a str,
    ink: Color32,
    fill: Color32,
}

fn badges_of<'a>(ui: &Ui, mark: &'a Mark) -> Vec<Badge<'a>> {
    let palette = palette(ui);
    let mut badges = Vec::new();
    if !mark.trace.values.is_empty() {
        let ink = if mark.trace.is_current { palette.followed } else { palette.followed.gamma_multiply(0.75) };
        badges.push(Badge { text: &mark.trace.values, ink, fill: Color32::TRANSPARENT });
    }
    for (text, is_warning) in &mark.trace.badges {
        let ink = if *is_warning { palette.warning } else { palette.muted };
        badges.push(Badge { text, ink, fill: ink.gamma_multiply(0.15) });
    }
    if let Some(text) = &mark.badge {
        badges.push(Badge { text, ink: palette.accent_text, fill: palette.accent.gamma_multiply(0.17) });
    }
    badges
}

/// `room` is what the text and the badges have left of the line's last row.
fn draw_after_badge(ui: &Ui, room: Rect, mark: &Mark) {
    if let Some(problem) = mark.problems.first()
        && room.width() > 60.0
    {
        let colour = palette(ui).severity(problem.severity);
        text_in(ui, room.with_max_x(room.right() - 12.0), &problem.message, theme::small(), colour);
    }
}
