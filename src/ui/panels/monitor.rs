//! The Monitor panel: a plot for each quantity.

use std::time::Duration;

use egui::{Align2, Pos2, Rect, RichText, Role, Sense, Shape, Stroke, Ui, WidgetInfo, pos2, vec2};

use crate::cuda::state::{Quantity, State, UNKNOWN};
use crate::ui::commands::Command;
use crate::ui::theme::{self, RADIUS, palette};
use crate::ui::widgets::{self, empty, padded, text_in};
use crate::workbench::targets::monitor::{Monitor, SPAN};
use crate::workbench::{Action, Workbench};

/// No line is drawn across a longer pause.
const LONGEST_GAP: Duration = Duration::from_secs(6);
const SPACING: f32 = 8.0;

pub fn show(ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
    let monitor = workbench.target_tools().monitor();
    let mut button = |ui: &mut Ui| actions.extend(Command::Watch.plain_button(ui, workbench));
    match (monitor.failure(), monitor.latest()) {
        (Some(failure), _) => padded(ui, |ui| widgets::card(ui, failure, button)),
        (None, Some(latest)) => padded(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 4.0;
            widgets::compact(ui, vec2(9.0, 2.0));
            ui.horizontal(|ui| {
                if !monitor.is_sampling() {
                    button(ui);
                }
                ui.add(egui::Label::new(caption(ui, monitor, latest)).truncate());
            });
            let room = ui.available_rect_before_wrap();
            let width = (room.width() + SPACING) / Quantity::ALL.len() as f32;
            for (index, quantity) in Quantity::ALL.into_iter().enumerate() {
                let corner = room.min + vec2(width * index as f32, 0.0);
                plot(
                    ui,
                    Rect::from_min_size(corner, vec2(width - SPACING, room.height() - 6.0)),
                    monitor,
                    latest,
                    quantity,
                );
            }
        }),
        (None, None) if monitor.is_sampling() => empty(ui, "Reading the GPU's state…", ""),
        (None, None) => {
            empty(ui, "Not connected", "The GPU's load, memory, temperature and power are plotted here.");
            ui.vertical_centered(button);
        }
    }
}

fn caption(ui: &Ui, monitor: &Monitor, latest: &State) -> RichText {
    let span = if monitor.is_sampling() { "The last two minutes" } else { "Not connected" };
    let mode = latest.power_mode.as_deref().unwrap_or(UNKNOWN);
    let (slow, colour) =
        if latest.is_low_power() { (", below full speed", palette(ui).warning) } else { ("", palette(ui).muted) };
    RichText::new(widgets::shortened(&format!("{span} · power mode {mode}{slow}"))).font(theme::small()).color(colour)
}

fn plot(ui: &Ui, frame: Rect, monitor: &Monitor, latest: &State, quantity: Quantity) {
    let palette = palette(ui);
    let painter = ui.painter_at(frame);
    let now = latest.text(quantity);
    let name = format!("{}: {now}", quantity.name());
    ui.interact(frame, ui.scope_id().with(quantity.name()), Sense::hover())
        .widget_info(|| WidgetInfo::labeled(Role::Image, true, &name));
    painter.rect(frame, RADIUS, palette.panel, palette.line(), egui::StrokeKind::Inside);
    let inside = frame.shrink2(vec2(9.0, 6.0));
    let line = |index: f32| Rect::from_min_size(inside.min + vec2(0.0, 16.0 * index), vec2(inside.width(), 16.0));
    let colour = if latest.value(quantity).is_some() { palette.text } else { palette.muted };
    text_in(ui, line(0.0), quantity.name(), theme::small(), palette.muted);
    if inside.height() >= 28.0 {
        text_in(ui, line(1.0), &now, theme::strong(13.0), colour);
    }

    let area = inside.with_min_y(inside.top() + 38.0);
    let highest = monitor.samples().iter().filter_map(|sample| sample.1.value(quantity)).reduce(f64::max);
    let Some(highest) = highest else { return };
    if area.height() < 12.0 {
        return;
    }
    let top = match quantity {
        Quantity::Load | Quantity::Temperature => highest.max(100.0),
        Quantity::Memory => highest.max(latest.memory_total_mib.unwrap_or(1.0)),
        Quantity::Power => (highest / 10.0).floor() * 10.0 + 10.0,
    };
    for y in [area.top(), area.bottom()] {
        painter.hline(area.x_range(), y, palette.line());
    }
    painter.text(area.left_top(), Align2::LEFT_TOP, quantity.with_unit(top), theme::small(), palette.faint);
    for points in stretches(monitor, quantity, area, top) {
        painter.extend(points.last().map(|&end| Shape::circle_filled(end, 2.0, palette.accent)));
        painter.add(Shape::line(points, Stroke::new(1.5, palette.accent)));
    }
}

/// The line, broken where the value is unknown or nothing was sampled. The newest sample is at the right.
fn stretches(monitor: &Monitor, quantity: Quantity, area: Rect, top: f64) -> Vec<Vec<Pos2>> {
    let Some(&(newest, _)) = monitor.samples().back() else { return Vec::new() };
    let samples: Vec<_> =
        monitor.samples().iter().map(|(time, state)| (newest - *time, state.value(quantity))).collect();
    let point = |&(age, value): &(Duration, Option<f64>)| {
        let height = (value? / top).clamp(0.0, 1.0) as f32;
        Some(pos2(area.right() - area.width() * age.div_duration_f32(SPAN), area.bottom() - area.height() * height))
    };
    samples
        .chunk_by(|before, after| before.1.is_some() && after.1.is_some() && before.0 - after.0 <= LONGEST_GAP)
        .map(|stretch| stretch.iter().filter_map(point).collect())
        .collect()
}
