//! The table of accesses, and one warp's request of the selected row.

use egui::{Rect, RichText, Sense, Ui, pos2, vec2};

use super::request_picture;
use crate::trace::cost::average_text;
use crate::trace::patterns;
use crate::trace::recording::Request;
use crate::trace::sums::AccessSums;
use crate::ui::theme::{self, MARGIN, ROW_HEIGHT, palette};
use crate::ui::widgets::list::{List, Rows};
use crate::ui::widgets::{heading, muted, padded, row_background, text_in};
use crate::words::{counted, file_name, grouped};
use crate::workbench::Action;
use crate::workbench::runs::tracing::{TraceAction, Tracing};

/// Where each column starts, as a share of the row.
const COLUMNS: [(&str, f32); 6] =
    [("Line", 0.0), ("Access", 0.09), ("Each request", 0.31), ("Best", 0.51), ("Verdict", 0.6), ("Waste", 0.84)];
/// The headings, and the selected request with its explanation. The table has the rest of the height.
const HEIGHT_BESIDE_ROWS: f32 = 230.0;

pub fn show(ui: &mut Ui, list: &mut List, tracing: &Tracing, height: f32, actions: &mut Vec<Action>) {
    let Some(trace) = tracing.sums().map(|sums| &sums.trace) else { return };
    padded(ui, |ui| {
        heading(ui, "Memory, worst first");
        if trace.accesses.is_empty() {
            muted(ui, "The launch made no access to global or shared memory.");
        }
    });
    if !trace.accesses.is_empty() {
        let (titles, _) = ui.allocate_exact_size(vec2(ui.available_width(), 16.0), Sense::hover());
        for (index, (title, _)) in COLUMNS.iter().enumerate() {
            text_in(
                ui,
                column(titles.shrink2(vec2(MARGIN.into(), 0.0)), index),
                title,
                theme::small(),
                palette(ui).muted,
            );
        }
        let count = trace.accesses.len();
        let most = trace.accesses.iter().map(AccessSums::waste).max().unwrap_or(1);
        let selected = Some(tracing.selected_access);
        // Half a row shows that there are more.
        let most_rows = ((height - HEIGHT_BESIDE_ROWS) / ROW_HEIGHT - 0.5).floor().max(4.0) + 0.5;
        let rows = Rows { name: "Accesses", count, selected, height: (count as f32).min(most_rows) * ROW_HEIGHT };
        let picked = list.show(ui, rows, |ui, row, index| {
            draw_row(ui, row, &trace.accesses[index], most, selected == Some(index));
        });
        actions.extend(picked.map(|index| TraceAction::SelectAccess(index).into()));
    }
    padded(ui, |ui| {
        if let Some(sums) = tracing.shown_access()
            && let Some(worst) = &sums.worst
        {
            show_request(ui, tracing, sums, worst, actions);
        }
        for caveat in trace.caveats() {
            ui.label(RichText::new(caveat).font(theme::small()).color(palette(ui).muted));
        }
    });
}

fn column(row: Rect, index: usize) -> Rect {
    let x = |index: usize| row.left() + row.width() * COLUMNS.get(index).map_or(1.0, |column| column.1);
    Rect::from_x_y_ranges(x(index)..=x(index + 1) - 4.0, row.y_range())
}

fn draw_row(ui: &Ui, row: &egui::Response, sums: &AccessSums, most_waste: u64, is_selected: bool) {
    let palette = palette(ui);
    let (each, best) = sums.averages();
    let access = format!("{} {}", sums.space.name(), sums.kind.name());
    let cells =
        [sums.site.line.to_string(), access, sums.space.units_text(each), average_text(best), sums.verdict().into()];
    let rect = row_background(ui, row, &cells.join(" "), is_selected);
    let cost = if sums.is_wasteful() { palette.warning } else { palette.text };
    let verdict = if sums.is_wasteful() || sums.is_contended() { palette.warning } else { palette.muted };
    for (index, colour) in [palette.muted, palette.text, cost, palette.muted, verdict].into_iter().enumerate() {
        text_in(ui, column(rect, index), &cells[index], theme::body(), colour);
    }
    if sums.waste() > 0 {
        let room = column(rect, 5);
        let length = (room.width() * sums.waste() as f32 / most_waste as f32).max(5.0);
        let bar = Rect::from_min_size(pos2(room.left(), room.center().y - 4.0), vec2(length, 8.0));
        ui.painter().rect_filled(bar, 4.0, verdict);
    }
    let place = format!("{}:{}", file_name(&sums.site.file), sums.site.line);
    let totals = format!("{} in all, and {} at best", grouped(sums.units), grouped(sums.least));
    row.clone().on_hover_text(format!("{place}: {}, {totals}", counted(sums.requests, "request")));
}

/// The followed thread's own request is shown while it stands at this access, and otherwise the worst.
fn show_request(ui: &mut Ui, tracing: &Tracing, sums: &AccessSums, worst: &Request, actions: &mut Vec<Action>) {
    let Some(trace) = tracing.steps().map(|steps| &steps.trace) else { return };
    let step = tracing.following.as_ref().and_then(|following| following.step()).filter(|step| step.site == sums.site);
    let entry = step.and_then(|step| trace.recording.entry(step.moment.order));
    let own = entry.and_then(|entry| trace.recording.request_of(&entry));
    let own = own.filter(|request| request.space == sums.space && request.kind == sums.kind);
    let request = own.as_ref().unwrap_or(worst);
    let shape = trace.recording.shape;
    let explanation = match &own {
        Some(own) => patterns::explain(own, shape, &trace.regions),
        None => sums.explanation.clone(),
    };

    ui.add_space(4.0);
    let line = format!("{}:{}", file_name(&sums.site.file), sums.site.line);
    let place = format!("{line}, warp {} of block ({})", request.warp, shape.grid.unflatten(request.block));
    ui.label(RichText::new(format!("{place}: {}", patterns::summary(request))).font(theme::strong(13.0)));
    if let Some(explanation) = explanation {
        muted(ui, explanation.text);
    }
    // Addresses differ from run to run, so a request is named by its own recording.
    let regions = match tracing.sums() {
        Some(sums) if own.is_none() => &sums.trace.regions,
        _ => &trace.regions,
    };
    let followed = tracing.following.as_ref().map(|following| following.thread);
    ui.add_space(4.0);
    if let Some(thread) = request_picture::show(ui, request, followed, shape, regions) {
        actions.push(TraceAction::Follow(thread).into());
    }
}
