//! The Kernel output panel: runs, launches, the map and the table.

mod folded;
mod launches;
mod table;

use std::sync::Arc;

use egui::{RichText, ScrollArea, Ui};

use super::Panel;
use crate::output::ThreadId;
use crate::output::cells::{Cells, Colouring};
use crate::python::is_python;
use crate::ui::theme;
use crate::ui::widgets::list::List;
use crate::ui::widgets::map::GridMap;
use crate::ui::widgets::{self, choice, empty, from_right, muted, padded};
use crate::words::{abridged, counted, grouped, printable};
use crate::workbench::dialogs::PathUse;
use crate::workbench::runs::RunAction;
use crate::workbench::runs::history::{Inspect, Run};
use crate::workbench::runs::view::{Query, View};
use crate::workbench::workers::Workers;
use crate::workbench::{Action, Workbench};

const LONGEST_NAME: usize = 28;
/// A lower panel shows the map or the lines, and a wider one puts them side by side.
const LOW_HEIGHT: f32 = 560.0;
const SIDE_BY_SIDE_WIDTH: f32 = 880.0;
/// What the map's heading, caption and a legend of two rows take.
const AROUND_MAP: f32 = 112.0;
/// With no more printing threads than this, their lines say more than their map.
const FEW_THREADS: usize = 64;

pub struct OutputPanel {
    launches: List,
    map: GridMap,
    table: List,
    /// The run and the query whose lines the table was last showing.
    listed: Option<(u64, Query)>,
    /// What the user chose where only one of the two fits.
    prefers_map: Option<bool>,
}

impl OutputPanel {
    pub fn new(workers: &Workers) -> Self {
        Self {
            launches: List::default(),
            map: GridMap::new(workers),
            table: List::default(),
            listed: None,
            prefers_map: None,
        }
    }
}

fn advice_before_any_run(workbench: &Workbench) -> String {
    let promise = "Each printf in a kernel appears here, under its block and thread.";
    if !workbench.targets().current().is_preview() {
        return format!("Click Run. {promise}");
    }
    if workbench.documents().active().is_some_and(|document| is_python(&document.name)) {
        return format!("Python needs a Jetson or a GPU server. Choose one as the target, and click Run. {promise}");
    }
    format!("Click Run. {promise} With no GPU here, it runs as a preview on this computer's CPU.")
}

impl Panel for OutputPanel {
    fn show(&mut self, ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
        let history = workbench.runs().history();
        let Some(run) = history.shown() else {
            return empty(ui, "See what every thread prints", &advice_before_any_run(workbench));
        };
        let is_low = ui.available_height() < LOW_HEIGHT;
        ui.spacing_mut().item_spacing.y = if is_low { 1.0 } else { 4.0 };
        ui.add_space(if is_low { 3.0 } else { 10.0 });
        padded(ui, |ui| run_row(ui, workbench, run, actions));
        origin(ui, run);
        if let Some(state) = &run.record.state {
            let colour = if state.is_low_power() { theme::palette(ui).warning } else { theme::palette(ui).muted };
            let text = RichText::new(widgets::shortened(&format!("As it began: {}", state.summary())));
            padded(ui, |ui| ui.add(egui::Label::new(text.font(theme::small()).color(colour)).truncate()));
        }
        findings(ui, workbench, run, actions);
        if run.record.store.launch_count() == 0 {
            let advice = match run.record.ending {
                Some(_) if workbench.preferences().project().plain => {
                    "The probe is off in Run settings, so kernel output is in the Console."
                }
                Some(_) => "What the host printed is in the Console.",
                None => "Launches appear here as the program makes them.",
            };
            folded::show(ui, &run.record);
            let has_none = run.record.folded.is_empty();
            return empty(ui, if has_none { "No launch was seen" } else { "Only libraries launched kernels" }, advice);
        }
        launches::show(ui, &mut self.launches, history, &run.record, if is_low { 2.0 } else { 3.5 }, actions);
        folded::show(ui, &run.record);
        let Some(view) = history.view() else { return };
        let Some(cells) = &view.map.cells else { return self.show_table(ui, workbench, view, actions) };
        let room = ui.available_rect_before_wrap();
        if room.width() > SIDE_BY_SIDE_WIDTH {
            let (left, right) = room.split_left_right_at_fraction(0.55);
            let map_height = room.height() - AROUND_MAP;
            self.show_map(&mut widgets::part(ui, "map", left), workbench, view, cells, map_height, actions);
            self.show_table(&mut widgets::part(ui, "lines", right), workbench, view, actions);
        } else if !is_low {
            let map_height = (room.height() - 360.0).max(room.height() * 0.3 - 12.0).min(520.0);
            self.show_map(ui, workbench, view, cells, map_height, actions);
            self.show_table(ui, workbench, view, actions);
        } else if self.choose_map_or_lines(ui, cells) {
            self.show_map(ui, workbench, view, cells, ui.available_height() - AROUND_MAP, actions);
        } else {
            self.show_table(ui, workbench, view, actions);
        }
    }
}

impl OutputPanel {
    /// For a panel with room for only one of them. Returns whether that is the map.
    fn choose_map_or_lines(&mut self, ui: &mut Ui, cells: &Cells) -> bool {
        let shows_map = self.prefers_map.unwrap_or(cells.list.len() > FEW_THREADS);
        padded(ui, |ui| {
            widgets::compact(ui, egui::vec2(10.0, 2.0));
            ui.horizontal(|ui| {
                for (is_map, title) in [(true, "Map"), (false, "Lines")] {
                    if ui.selectable_label(shows_map == is_map, title).clicked() {
                        self.prefers_map = Some(is_map);
                    }
                }
            });
        });
        self.prefers_map.unwrap_or(shows_map)
    }

    fn show_map(
        &mut self,
        ui: &mut Ui,
        workbench: &Workbench,
        view: &View,
        cells: &Arc<Cells>,
        tallest: f32,
        actions: &mut Vec<Action>,
    ) {
        let history = workbench.runs().history();
        padded(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 8.0;
            ui.horizontal(|ui| map_heading(ui, view, cells, actions));
            let picked = self.map.show(ui, cells, history.thread(), tallest, |id| cells.meaning_of(id));
            if let Some(id) = picked {
                actions.push(Inspect::Thread(id).into());
            }
            self.map.legend(ui, cells);
            let caption = RichText::new(caption(cells, history.thread())).color(theme::palette(ui).muted);
            ui.add(egui::Label::new(caption).truncate());
        });
    }

    fn show_table(&mut self, ui: &mut Ui, workbench: &Workbench, view: &View, actions: &mut Vec<Action>) {
        let listed = (view.run, Query { colouring: Colouring::default(), peek: None, ..view.query.clone() });
        if self.listed.replace(listed.clone()) != Some(listed) {
            self.table.rewind();
        }
        table::show(ui, &mut self.table, workbench, view, actions);
    }
}

/// Says so where the run is not a GPU's at this moment.
fn origin(ui: &mut Ui, run: &Run) {
    let about = &run.record.about;
    let text = if about.is_preview() {
        "CPU preview: threads take turns, so its speed is not a GPU's.".into()
    } else if run.file.is_some() {
        format!("A recording, made on {}.", about.machine)
    } else {
        return;
    };
    padded(ui, |ui| {
        let text = RichText::new(widgets::shortened(&text)).font(theme::small()).color(theme::palette(ui).warning);
        ui.add(egui::Label::new(text).truncate())
    });
}

fn run_row(ui: &mut Ui, workbench: &Workbench, shown: &Run, actions: &mut Vec<Action>) {
    let history = workbench.runs().history();
    let newest_first = || history.runs().iter().rev();
    ui.horizontal(|ui| {
        from_right(ui, |ui| {
            widgets::menu(ui, if history.compared().is_some() { "Comparing" } else { "Compare" }, |ui| {
                if history.compared().is_some() && ui.button("Stop comparing").clicked() {
                    actions.push(Inspect::CompareWith(None).into());
                }
                for other in newest_first().filter(|run| run.number != shown.number) {
                    let is_compared = history.query().compare_with == Some(other.number);
                    if ui.selectable_label(is_compared, format!("With {}", other.title())).clicked() {
                        actions.push(Inspect::CompareWith(Some(other.number)).into());
                    }
                }
                if history.runs().len() == 1 {
                    muted(ui, "Run again, or open a saved run, to have two to compare.");
                }
            });
            ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
                widgets::menu(ui, &shown.title(), |ui| {
                    for run in newest_first() {
                        let entry = ui
                            .selectable_label(run.number == shown.number, run.title())
                            .on_hover_text(&run.record.about.machine);
                        if entry.clicked() {
                            actions.push(Inspect::Run(run.number).into());
                        }
                    }
                    ui.separator();
                    if ui.button("Save this run…").clicked() {
                        actions.push(Action::AskForPath(PathUse::SaveRun));
                    }
                    if ui.button("Open a saved run…").clicked() {
                        actions.push(Action::AskForPath(PathUse::OpenFile));
                    }
                });
            });
        });
    });
    if let Some((comparison, other)) = history.view().and_then(|view| view.comparison.as_ref()).zip(history.compared())
    {
        let (threads, launches) = comparison.extent;
        muted(
            ui,
            match launches {
                0 if history.shown().into_iter().chain([other]).any(|run| run.record.lacks_kernel_lines()) => {
                    format!("No line differs from {}, but one of the runs may lack some.", other.title())
                }
                0 => format!("Every thread printed the same as in {}.", other.title()),
                _ => format!(
                    "Differs from {} in {} of {}.",
                    other.title(),
                    counted(threads, "thread"),
                    counted(launches, "launch")
                ),
            },
        );
    }
}

pub fn findings(ui: &mut Ui, workbench: &Workbench, run: &Run, actions: &mut Vec<Action>) {
    let record = &run.record;
    let overflow = record.overflow();
    if record.findings.is_empty() && overflow.is_none() {
        return;
    }
    ScrollArea::vertical().id_salt("findings").max_height(ui.available_height() * 0.35).show(ui, |ui| {
        for finding in record.findings.iter().chain(&overflow) {
            padded(ui, |ui| {
                widgets::card(ui, finding, |ui| {
                    let is_live_fault = finding.code.is_kernel_fault() && run.file.is_none();
                    let can_find = is_live_fault && !record.about.is_preview() && !workbench.runs().is_busy();
                    if !finding.stack.is_empty() {
                        actions.extend(crate::ui::notice::stack(ui, finding, &run.numbering));
                    } else if finding.file.is_some() || finding.remedy.is_some() || can_find {
                        ui.horizontal(|ui| {
                            if can_find && ui.add(widgets::primary(ui, "Find the line and the thread")).clicked() {
                                actions.push(RunAction::FindFault.into());
                            }
                            actions.extend(crate::ui::notice::buttons(ui, workbench, finding, &run.numbering))
                        });
                    }
                });
            });
        }
    });
}

fn map_heading(ui: &mut Ui, view: &View, cells: &Cells, actions: &mut Vec<Action>) {
    ui.label(
        RichText::new(format!(
            "{} of {} printed",
            grouped(view.map.printing_threads),
            counted(cells.shape.threads(), "thread")
        ))
        .font(theme::strong(13.0)),
    );
    if view.comparison.is_some() {
        return;
    }
    // A long name is cut, rather than laid over the count.
    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
    let fixed = [(Colouring::Printed, "printed"), (Colouring::Count, "count"), (Colouring::SourceLine, "source line")]
        .map(|(colouring, name)| (colouring, name.to_owned()));
    let names = view.map.number_names.iter().map(|name| abridged(&printable(name), LONGEST_NAME));
    let numbers = names.enumerate().map(|(nth, name)| (Colouring::Number(nth), name));
    // Each option is a colouring, and the index of its peek if it has one.
    let mut options = peek_colourings(view);
    options.extend(fixed.into_iter().chain(numbers).map(|(colouring, name)| ((colouring, 0), name)));
    let current =
        (view.map.colouring, if matches!(view.map.colouring, Colouring::Peek(_)) { view.map.chosen_peek } else { 0 });
    match from_right(ui, |ui| choice(ui, "Colour: ", &current, options)) {
        Some((Colouring::Peek(part), index)) => {
            actions.push(Inspect::ColourByPeek(view.map.peeks[index].peek.clone(), part).into());
        }
        Some((colouring, _)) => actions.push(Inspect::Colouring(colouring).into()),
        None => {}
    }
}

fn peek_colourings(view: &View) -> Vec<((Colouring, usize), String)> {
    let mut options = Vec::new();
    for (index, summary) in view.map.peeks.iter().enumerate() {
        let expression = abridged(&summary.peek.expression, 24);
        let members = if summary.parts > 1 { &[".x", ".y", ".z", ".w"][..] } else { &[""] };
        for (part, member) in members.iter().enumerate().take(summary.parts) {
            let name = format!("{}{member} — line {}", printable(&expression), summary.peek.site.line);
            options.push(((Colouring::Peek(part), index), name));
        }
    }
    options
}

fn caption(cells: &Cells, selected: Option<ThreadId>) -> String {
    let shape = cells.shape;
    let silent = match (cells.first_missing.first(), cells.missing_count()) {
        (Some(&only), 1) => format!(". Silent: {}", shape.describe(only)),
        (Some(&first), _) if !cells.list.is_empty() => format!(". First silent: {}", shape.describe(first)),
        _ => String::new(),
    };
    let position = selected.map(|id| format!("{} in ", shape.position_in_grid(id))).unwrap_or_default();
    format!("{position}grid ({}) × block ({}){silent}", shape.grid, shape.block)
}
