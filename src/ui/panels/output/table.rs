//! The lines themselves, with their filter, order and export.

use std::sync::LazyLock;

use egui::{Label, Rect, RichText, ScrollArea, Sense, Ui, vec2};
use regex::Regex;

use crate::cuda::diagnostics::pattern;
use crate::output::export::{Format, export};
use crate::output::table::Order;
use crate::ui::theme::{self, MARGIN, palette};
use crate::ui::widgets::list::{List, Rows};
use crate::ui::widgets::{self, choice, from_right, muted, padded, row_background, shortened, text_in};
use crate::words::{counted, grouped};
use crate::workbench::dialogs::PathUse;
use crate::workbench::runs::RunAction;
use crate::workbench::runs::history::Inspect;
use crate::workbench::runs::view::View;
use crate::workbench::{Action, Workbench};

const DETAIL_HEIGHT: f32 = 84.0;
/// More would stall the window and most clipboards.
const MOST_COPIED_LINES: usize = 100_000;
const STILL_COUNTING: &str = "Still counting the lines that match…";

pub fn show(ui: &mut Ui, list: &mut List, workbench: &Workbench, view: &View, actions: &mut Vec<Action>) {
    let history = workbench.runs().history();
    let palette = palette(ui);
    padded(ui, |ui| {
        ui.horizontal(|ui| from_right(ui, |ui| controls(ui, workbench, view, actions)));
        if let Some(error) = &view.filter_error {
            ui.colored_label(palette.error, error);
        } else if let Some(count) = match_count(view) {
            ui.label(RichText::new(count).font(theme::small()).color(palette.muted));
        }
    });
    if view.len() == 0 {
        padded(ui, |ui| muted(ui, why_empty(view)));
        return;
    }

    let columns = columns(view);
    let header = ui.allocate_exact_size(vec2(ui.available_width(), 18.0), Sense::hover()).0;
    for (rect, (title, _)) in column_rects(header.shrink2(vec2(MARGIN.into(), 0.0)), &columns).zip(&columns) {
        text_in(ui, rect, title, theme::small(), palette.muted);
    }
    ui.painter().hline(header.x_range(), header.bottom() + 2.0, palette.line());
    let has_detail = history.entry().is_some() || history.thread().is_some();
    let height = ui.available_height() - if has_detail { DETAIL_HEIGHT } else { 0.0 };
    let picked = list.show(
        ui,
        Rows { name: "Kernel lines", count: view.len(), selected: history.entry(), height },
        |ui, row, entry| {
            let texts = cells(view, entry);
            let inside = row_background(ui, row, &texts.join("  "), history.entry() == Some(entry));
            for ((rect, text), (_, width)) in column_rects(inside, &columns).zip(&texts).zip(&columns) {
                text_in(ui, rect, text, theme::code(), if *width == 0.0 { palette.text } else { palette.muted });
            }
        },
    );
    if let Some(entry) = picked {
        actions.push(Inspect::Entry(entry).into());
    }
    if list.has_focus
        && ui.input(|input| input.events.contains(&egui::Event::Copy))
        && let Some(entry) = history.entry()
    {
        ui.ctx().copy_text(String::from_utf8_lossy(&view.line(entry).text).into());
    }
    if has_detail {
        ui.painter().hline(header.x_range(), ui.cursor().top(), palette.line());
        padded(ui, |ui| detail(ui, workbench, view, actions));
    }
}

fn controls(ui: &mut Ui, workbench: &Workbench, view: &View, actions: &mut Vec<Action>) {
    let query = workbench.runs().history().query();
    widgets::menu(ui, "Export", |ui| {
        let count = view.table.rows.len();
        let (title, hindrance) = if view.is_partial {
            ("Copy".into(), STILL_COUNTING)
        } else {
            (format!("Copy {}", counted(count as u64, "line")), "Too many to copy; export them to a file.")
        };
        let copy = ui.add_enabled(!view.is_partial && count <= MOST_COPIED_LINES, egui::Button::new(title));
        let mut text = Vec::new();
        if copy.on_disabled_hover_text(hindrance).clicked()
            && export(&mut text, &view.store, &view.table, Format::Text).is_ok()
        {
            ui.ctx().copy_text(String::from_utf8_lossy(&text).into());
        }
        for (format, title) in [
            (Format::Text, "Text…"),
            (Format::Raw, "Text, only as printed…"),
            (Format::Csv, "CSV…"),
            (Format::Jsonl, "JSON Lines…"),
        ] {
            if ui.button(title).clicked() {
                actions.push(Action::AskForPath(PathUse::Export(format)));
            }
        }
    });
    if query.launch.is_some() && query.compare_with.is_none() {
        let orders = [
            (Order::Thread, "By thread"),
            (Order::Arrival, "By arrival"),
            (Order::Folded, "Folded — identical lines as one"),
        ];
        if let Some(order) = choice(ui, "", &query.order, orders.map(|(order, name)| (order, name.into()))) {
            actions.push(Inspect::Order(order).into());
        }
    }
    let mut filter = query.filter.clone();
    let field = widgets::add_field(ui, "Filter", widgets::field(&mut filter, "Filter: text, block:1, thread:0..31"));
    if field
        .on_hover_text("words  \"a phrase\"  /regex/\nblock:1  block:1,0,0  thread:0..31  warp:0  line:10")
        .changed()
    {
        actions.push(Inspect::Filter(filter).into());
    }
}

/// How many lines the filter keeps, as in `5 of 1,024 lines`.
fn match_count(view: &View) -> Option<String> {
    if view.is_partial {
        return Some(STILL_COUNTING.into());
    }
    if view.query.filter.trim().is_empty() || view.comparison.is_some() || view.len() == 0 {
        return None;
    }
    Some(format!("{} of {}", grouped(view.table.rows.len() as u64), counted(view.unfiltered_lines as u64, "line")))
}

fn why_empty(view: &View) -> &'static str {
    match &view.launch {
        Some(launch) if launch.error.is_some() => "This launch failed, so none of its threads ran.",
        _ if !view.query.filter.trim().is_empty() => "No line matches the filter.",
        _ if view.comparison.is_some() => "No line differs here.",
        _ => "No thread has printed here. To see a variable in every thread, right-click it and choose Peek.",
    }
}

/// Titles and widths; those of width 0 share what is left.
fn columns(view: &View) -> Vec<(&'static str, f32)> {
    let width = |size: crate::output::Dim| {
        size.0.map(|side| side.saturating_sub(1).to_string().len()).iter().sum::<usize>() as f32 * 7.8 + 34.0
    };
    let (block, thread) =
        view.launch.as_ref().map_or((80.0, 80.0), |launch| (width(launch.shape.grid), width(launch.shape.block)));
    match (&view.comparison, &view.launch, view.query.order) {
        (Some(_), ..) => vec![("Block", block), ("Thread", thread), ("This run", 0.0), ("The other", 0.0)],
        (_, None, _) => vec![("Text", 0.0)],
        (.., Order::Folded) => vec![("Times", 76.0), ("Text", 0.0), ("Threads", 0.0)],
        _ => vec![("Block", block), ("Thread", thread), ("Line", 44.0), ("Text", 0.0)],
    }
}

fn column_rects(row: Rect, columns: &[(&str, f32)]) -> impl Iterator<Item = Rect> {
    let share = (row.width() - columns.iter().map(|column| column.1).sum::<f32>())
        / columns.iter().filter(|column| column.1 == 0.0).count() as f32;
    columns.iter().scan(row.left(), move |left, &(_, width)| {
        let start = std::mem::replace(left, *left + if width == 0.0 { share } else { width });
        Some(row.with_min_x(start).with_max_x(*left - 4.0))
    })
}

fn text_of(bytes: &[u8]) -> String {
    static COLOUR_CODE: LazyLock<Regex> = LazyLock::new(|| pattern("\x1b\\[[0-9;]*m"));
    shortened(&COLOUR_CODE.replace_all(&String::from_utf8_lossy(&bytes[..bytes.len().min(8192)]), ""))
}

fn cells(view: &View, entry: usize) -> Vec<String> {
    let line = view.line(entry);
    match (&view.comparison, &view.launch, view.query.order) {
        (Some(comparison), ..) => {
            let difference = comparison.differences[entry];
            let side = |store: &crate::output::store::Store, row: Option<u32>| {
                row.map_or("(no line)".into(), |row| text_of(store.line(row).text))
            };
            vec![
                line.block.to_string(),
                line.thread.to_string(),
                side(&view.store, difference.this),
                side(&comparison.other, difference.other),
            ]
        }
        (_, None, _) => vec![text_of(&line.text)],
        (.., Order::Folded) => vec![
            grouped(view.table.entry(entry).len() as u64),
            text_of(&line.text),
            view.table.thread_ranges(&view.store, entry, 6),
        ],
        _ => vec![line.block.to_string(), line.thread.to_string(), line.site.line.to_string(), text_of(&line.text)],
    }
}

/// The selected line in full.
fn detail(ui: &mut Ui, workbench: &Workbench, view: &View, actions: &mut Vec<Action>) {
    let history = workbench.runs().history();
    let line = history.entry().map(|entry| view.line(entry));
    let place = match (&line, history.thread().zip(view.launch.as_ref())) {
        (Some(line), Some((id, launch))) => {
            format!("{}, {}:{}", launch.shape.describe(id), line.site.file, line.site.line)
        }
        (Some(line), None) => format!(
            "launch {}, block ({}) thread ({}), {}:{}",
            line.launch, line.block, line.thread, line.site.file, line.site.line
        ),
        (None, Some((id, launch))) if view.is_partial => launch.shape.describe(id),
        (None, Some((id, launch))) => format!("{} has no line here", launch.shape.describe(id)),
        (None, None) => return,
    };
    ui.add_space(2.0);
    let heading = |ui: &mut Ui| {
        if line.as_ref().is_some_and(|line| workbench.files().has(&line.site.file))
            && ui.button("Debug this thread").clicked()
        {
            actions.push(RunAction::DebugSelectedLine.into());
        }
        let rest = ui.available_rect_before_wrap();
        ui.put(rest, |ui: &mut Ui| {
            ui.horizontal_centered(|ui| ui.add(Label::new(RichText::new(place).color(palette(ui).muted)).truncate()))
                .response
        });
    };
    ui.horizontal(|ui| from_right(ui, heading));
    if let Some(line) = line {
        ScrollArea::vertical()
            .id_salt("detail")
            .auto_shrink(false)
            .min_scrolled_height(0.0)
            .show(ui, |ui| ui.add(Label::new(RichText::new(text_of(&line.text)).monospace()).wrap().selectable(true)));
    }
}
