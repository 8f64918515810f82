//! What a trace shows in the editor: a bar for how many threads ran each line, and notes after the lines.

use std::collections::HashMap;

use egui::{CursorIcon, Rect, Role, Sense, Ui, WidgetInfo, pos2, vec2};

use crate::output::Site;
use crate::trace::Trace;
use crate::trace::recording::Space;
use crate::trace::sums::{AccessSums, LineSums};
use crate::ui::theme::{self, palette};
use crate::words::{counted, grouped};
use crate::workbench::editor::document::Document;
use crate::workbench::runs::tracing::map::are_few;
use crate::workbench::runs::tracing::{Recorded, TraceAction};
use crate::workbench::tabs::Tab;
use crate::workbench::{Action, Workbench};

/// What the gutter grows by.
pub const BAR_ROOM: f32 = 32.0;

#[derive(Default)]
pub struct TraceMark {
    pub bar: Option<Bar>,
    /// What the followed thread did there.
    pub values: String,
    /// Each with whether it is a warning.
    pub badges: Vec<(String, bool)>,
    pub is_current: bool,
}

/// How many of the launch's threads ran a line.
pub struct Bar {
    site: Site,
    threads: u128,
    all: u128,
    text: String,
}

fn shown<'a>(workbench: &'a Workbench, document: &Document) -> Option<&'a Recorded> {
    if !workbench.tabs().is_shown(Tab::TRACE) {
        return None;
    }
    let sums = workbench.runs().tracing().sums()?;
    sums.trace.lines.iter().any(|line| *line.site.file == *document.name).then_some(sums)
}

pub fn has_bars(workbench: &Workbench, document: &Document) -> bool {
    shown(workbench, document).is_some()
}

/// By line of the document, counting from 0.
pub fn collect(workbench: &Workbench, document: &Document) -> HashMap<usize, TraceMark> {
    let mut marks = HashMap::<usize, TraceMark>::new();
    let Some(Recorded { trace, numbering }) = shown(workbench, document) else { return marks };
    for line in trace.lines.iter().filter(|line| *line.site.file == *document.name) {
        mark_paths(marks.entry(document.line_now(numbering, line.site.line)).or_default(), trace, line);
    }
    let mut accesses = HashMap::<u32, Vec<&AccessSums>>::new();
    for sums in trace.accesses.iter().filter(|sums| *sums.site.file == *document.name) {
        accesses.entry(sums.site.line).or_default().push(sums);
    }
    for (line, of_line) in accesses {
        for text in warnings_of(&of_line) {
            marks.entry(document.line_now(numbering, line)).or_default().badges.push((text, true));
        }
    }
    let tracing = workbench.runs().tracing();
    let (Some(following), Some(Recorded { numbering, .. })) = (&tracing.following, tracing.steps()) else {
        return marks;
    };
    for (site, note) in following.notes.iter().filter(|(site, _)| *site.file == *document.name) {
        let mark = marks.entry(document.line_now(numbering, site.line)).or_default();
        mark.values.clone_from(note);
        mark.is_current = following.step().is_some_and(|step| step.site == *site);
    }
    marks
}

fn mark_paths(mark: &mut TraceMark, trace: &Trace, line: &LineSums) {
    let all = trace.recording.shape.threads();
    if let Some(reach) = line.reach() {
        let mut text = format!("{} of {} ran this line", grouped(reach.threads), counted(all, "thread"));
        if reach.times > reach.threads {
            text += &format!(", {} times in all", grouped(reach.times));
        }
        for later in line.statements.iter().skip(1) {
            text += &format!(
                "\nIts next statement: {}, {}",
                counted(later.threads, "thread"),
                counted(later.times, "time")
            );
        }
        mark.bar = Some(Bar { site: line.site.clone(), threads: reach.threads.into(), all, text });
    }
    mark.badges.extend(line.divergence_text().map(|text| (text, false)));
}

/// The labels for the accesses of one line. Where it has several, each label says which it is about.
fn warnings_of(accesses: &[&AccessSums]) -> Vec<String> {
    let mut warnings: Vec<(String, Vec<&str>)> = Vec::new();
    for sums in accesses {
        let Some(text) = warning_of(sums) else { continue };
        match warnings.iter_mut().find(|(known, _)| *known == text) {
            Some((_, kinds)) => kinds.push(sums.kind.name()),
            None => warnings.push((text, vec![sums.kind.name()])),
        }
    }
    let label = |(text, kinds): (String, Vec<&str>)| match accesses.len() {
        1 => text,
        _ => format!("{}: {text}", kinds.join(" and ")),
    };
    warnings.into_iter().map(label).collect()
}

fn warning_of(sums: &AccessSums) -> Option<String> {
    let cost = sums.worst.as_ref().map(|worst| worst.cost()).unwrap_or_default();
    match sums.space {
        _ if sums.is_contended() => Some("all lanes change one address".into()),
        _ if !sums.is_wasteful() => None,
        Space::Shared => Some(format!("{}-way bank conflict", cost.units.div_ceil(cost.least.max(1)))),
        Space::Global => Some(format!("not coalesced, {} sectors for {}", cost.units, cost.least)),
    }
}

/// `right` is where the gutter's room for it ends. Returns the action of a click.
pub fn draw_bar(ui: &Ui, band: Rect, right: f32, line: usize, mark: &TraceMark) -> Option<Action> {
    let Bar { site, threads, all, text } = mark.bar.as_ref()?;
    let palette = palette(ui);
    let whole = Rect::from_min_size(pos2(right - 26.0, band.center().y - 5.0), vec2(26.0, 10.0));
    let skipped = all.saturating_sub(*threads);
    // As on the map, a few threads that skipped the line stand out.
    let rest = if skipped > 0 && are_few(skipped, *all) { theme::RARE } else { palette.button };
    ui.painter().rect_filled(whole, 3.0, rest);
    if *threads > 0 {
        // A bar is full only if every thread ran the line, and one thread of a million still shows.
        let longest = if skipped > 0 { whole.width() - 4.0 } else { whole.width() };
        let length = (whole.width() * *threads as f32 / *all as f32).clamp(2.0, longest);
        ui.painter().with_clip_rect(whole.with_max_x(whole.left() + length)).rect_filled(whole, 3.0, palette.printed);
    }
    let bar = ui.interact(whole.expand2(vec2(2.0, 4.0)), ui.scope_id().with(("reach", line)), Sense::CLICK);
    bar.widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("Line {}: {text}", line + 1)));
    let bar = bar.on_hover_cursor(CursorIcon::PointingHand).on_hover_text(format!("{text}\nClick to see the map."));
    bar.clicked().then(|| TraceAction::ShowLine(site.clone()).into())
}
