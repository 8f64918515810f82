//! A profile's launches and copies along time, with a lane for each stream.

use std::collections::HashMap;
use std::sync::Arc;

use egui::{Align2, Color32, Rect, Sense, Ui, pos2, vec2};

use crate::study::profile::Profile;
use crate::ui::theme::{self, palette};
use crate::ui::widgets::text_in;
use crate::words::duration;

const LANE: f32 = 26.0;
const AXIS: f32 = 18.0;
/// Further streams share lanes with these.
const MOST_LANES: usize = 8;

#[derive(Default)]
pub struct Timeline {
    shown: Option<Arc<Profile>>,
    /// For each span, its row among the totals.
    rows: Vec<usize>,
    lanes: usize,
    /// In nanoseconds.
    whole: f64,
    start: f64,
    width: f64,
}

pub fn colour(row: usize) -> Color32 {
    theme::CATEGORIES[row % theme::CATEGORIES.len()]
}

impl Timeline {
    fn adopt(&mut self, profile: &Arc<Profile>) {
        let rows: HashMap<_, _> = profile.totals.iter().enumerate().map(|(row, total)| (&total.name, row)).collect();
        let whole = profile.spans.iter().map(|span| span.start + span.duration).max().unwrap_or(0).max(1) as f64;
        *self = Self {
            shown: Some(profile.clone()),
            rows: profile.spans.iter().map(|span| rows[&span.name]).collect(),
            lanes: profile.spans.iter().map(|span| span.stream + 1).max().unwrap_or(1).min(MOST_LANES),
            whole,
            start: 0.0,
            width: whole,
        };
    }

    /// Scrolling zooms, dragging pans, and a double click shows all. Returns the row of a span that was clicked.
    pub fn show(&mut self, ui: &mut Ui, profile: &Arc<Profile>) -> Option<usize> {
        if self.shown.as_ref().is_none_or(|shown| !Arc::ptr_eq(shown, profile)) {
            self.adopt(profile);
        }
        let (rect, response) = ui.allocate_exact_size(
            vec2(ui.available_width(), self.lanes as f32 * LANE + AXIS + 4.0),
            Sense::click_and_drag(),
        );
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, "Timeline"));
        if let Some(pointer) = response.hover_pos() {
            let zoom = ui.input(|input| f64::from((input.smooth_scroll_delta.y / 200.0).exp() * input.zoom_delta()));
            let share = f64::from((pointer.x - rect.left()) / rect.width());
            let width = (self.width / zoom).max(1000.0).min(self.whole);
            self.start += share * (self.width - width);
            self.width = width;
        }
        if response.double_clicked() {
            self.width = self.whole;
        }
        self.start = (self.start - f64::from(response.drag_delta().x / rect.width()) * self.width)
            .clamp(0.0, self.whole - self.width);

        let painter = ui.painter_at(rect);
        painter.rect_filled(rect.with_max_y(rect.bottom() - AXIS), theme::RADIUS, palette(ui).well);
        for (share, anchor) in [(0.0, Align2::LEFT_BOTTOM), (0.5, Align2::CENTER_BOTTOM), (1.0, Align2::RIGHT_BOTTOM)] {
            let time = duration((self.start + f64::from(share) * self.width) as u64);
            painter.text(
                pos2(rect.left() + share * rect.width(), rect.bottom()),
                anchor,
                time,
                theme::small(),
                palette(ui).muted,
            );
        }
        let x = |time: u64| {
            rect.left() + ((time as f64 - self.start) / self.width).clamp(-0.01, 1.01) as f32 * rect.width()
        };
        // Spans that share a pixel are drawn once.
        let mut drawn_to = [rect.left() - 1.0; MOST_LANES];
        let mut hovered = None;
        for (span, &row) in profile.spans.iter().zip(&self.rows) {
            let lane = span.stream % MOST_LANES;
            let left = x(span.start);
            let right = x(span.start + span.duration).max(left + 1.5);
            if right < drawn_to[lane] + 1.0 || left > rect.right() {
                continue;
            }
            drawn_to[lane] = right;
            let top = rect.top() + 4.0 + lane as f32 * LANE;
            let bar = Rect::from_min_max(
                pos2(left, top),
                pos2(if right - left > 4.0 { right - 1.0 } else { right }, top + LANE - 4.0),
            );
            painter.rect_filled(bar, 2.0, colour(row));
            if bar.width() > 40.0 {
                text_in(ui, bar.intersect(rect).shrink2(vec2(5.0, 0.0)), &span.name, theme::small(), Color32::WHITE);
            }
            if response.hover_pos().is_some_and(|pointer| bar.expand2(vec2(1.5, 0.0)).contains(pointer)) {
                hovered = Some((span, row));
            }
        }
        let (span, row) = hovered?;
        let launch = span.launch.map(|number| format!(", launch {number}")).unwrap_or_default();
        let text = format!(
            "{}{launch}\n{} from {}, in stream {}",
            span.name,
            duration(span.duration),
            duration(span.start),
            span.stream
        );
        response.on_hover_text_at_pointer(text).clicked().then_some(row)
    }
}
