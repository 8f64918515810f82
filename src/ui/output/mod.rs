//! The Kernel output panel: runs, launches, the map and the table.

mod launches;
mod table;

use egui::{RichText, ScrollArea, Ui};

use super::commands::Command;
use super::file_dialogs;
use super::list::List;
use super::map::{self, GridMap};
use super::theme;
use super::widgets::{self, choice, empty, from_right, muted, padded};
use crate::output::cells::{Cells, Colouring};
use crate::output::record::Record;
use crate::words::{counted, grouped};
use crate::workbench::dialog::PathUse;
use crate::workbench::inspector::{Inspect, Run};
use crate::workbench::view::{Query, View};
use crate::workbench::{Action, Wake, Workbench};

pub struct OutputPanel {
    launches: List,
    map: GridMap,
    table: List,
    /// The run and the query whose lines the table was last showing.
    listed: Option<(u64, Query)>,
}

impl OutputPanel {
    pub fn new(wake: &Wake) -> Self {
        Self { launches: List::default(), map: GridMap::new(wake), table: List::default(), listed: None }
    }

    pub fn show(&mut self, ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
        let inspector = &workbench.inspector;
        let Some(run) = inspector.shown() else {
            let on_preview = " With no GPU here, it runs as a preview on this computer's CPU.";
            let more = if workbench.targets.current().is_preview() { on_preview } else { "" };
            let advice = format!("Click Run. Each printf in a kernel appears here, under its block and thread.{more}");
            return empty(ui, "See what every thread prints", &advice);
        };
        ui.spacing_mut().item_spacing.y = 4.0;
        ui.add_space(10.0);
        padded(ui, |ui| run_row(ui, workbench, run, actions));
        origin(ui, run);
        if let Some(state) = &run.record.state {
            let colour = if state.is_low_power() { theme::palette(ui).warning } else { theme::palette(ui).muted };
            let text = RichText::new(widgets::shortened(&format!("As it began: {}", state.summary())));
            padded(ui, |ui| ui.add(egui::Label::new(text.font(theme::small()).color(colour)).truncate()));
        }
        findings(ui, workbench, &run.record, actions);
        if run.record.store.launch_count() == 0 {
            let advice = match run.record.ending {
                Some(_) if workbench.project_settings().plain => {
                    "The probe is off in Run settings, so kernel output is in the Console."
                }
                Some(_) => "What the host printed is in the Console.",
                None => "Launches appear here as the program makes them.",
            };
            return empty(ui, "No launch was seen", advice);
        }
        launches::show(ui, &mut self.launches, inspector, &run.record, actions);
        let Some(view) = &inspector.view else { return };
        if let Some(cells) = &view.cells {
            padded(ui, |ui| {
                ui.spacing_mut().item_spacing.y = 8.0;
                ui.horizontal(|ui| map_heading(ui, view, cells, inspector.query.colouring, actions));
                let tallest = (ui.available_height() - 320.0).max(ui.available_height() * 0.3).min(520.0);
                let picked = self.map.show(ui, cells, inspector.thread, tallest, |id| cells.meaning_of(id));
                actions.extend(picked.map(|id| Action::Inspect(Inspect::Thread(id))));
                map::legend(ui, cells);
                ui.add(egui::Label::new(RichText::new(caption(cells)).color(theme::palette(ui).muted)).truncate());
            });
        }
        let listed = (view.run, Query { colouring: Colouring::default(), ..view.query.clone() });
        if self.listed.replace(listed.clone()) != Some(listed) {
            self.table.rewind();
        }
        table::show(ui, &mut self.table, workbench, view, actions);
    }
}

/// Says so where the run is not a GPU's at this moment.
fn origin(ui: &mut Ui, run: &Run) {
    let about = &run.record.about;
    let text = match () {
        () if about.is_preview() => "CPU preview: threads take turns, so races and speed do not show.".into(),
        () if run.file.is_some() => format!("A recording, made on {}.", about.machine),
        () => return,
    };
    padded(ui, |ui| {
        ui.label(RichText::new(widgets::shortened(&text)).font(theme::small()).color(theme::palette(ui).warning))
    });
}

fn run_row(ui: &mut Ui, workbench: &Workbench, shown: &Run, actions: &mut Vec<Action>) {
    let inspector = &workbench.inspector;
    let newest_first = || inspector.runs.iter().rev();
    ui.horizontal(|ui| {
        from_right(ui, |ui| {
            widgets::menu(ui, if inspector.compared().is_some() { "Comparing" } else { "Compare" }, |ui| {
                if inspector.compared().is_some() && ui.button("Stop comparing").clicked() {
                    actions.push(Action::Inspect(Inspect::CompareWith(None)));
                }
                for other in newest_first().filter(|run| run.number != shown.number) {
                    let is_compared = inspector.query.compare_with == Some(other.number);
                    actions.extend(
                        ui.selectable_label(is_compared, format!("With {}", other.title()))
                            .clicked()
                            .then_some(Action::Inspect(Inspect::CompareWith(Some(other.number)))),
                    );
                }
                if inspector.runs.len() == 1 {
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
                        actions.extend(entry.clicked().then_some(Action::Inspect(Inspect::Run(run.number))));
                    }
                    ui.separator();
                    actions.extend(
                        ui.button("Save this run…")
                            .clicked()
                            .then(|| file_dialogs::ask(workbench, PathUse::SaveRun))
                            .flatten(),
                    );
                    actions.extend(
                        ui.button("Open a saved run…").clicked().then(|| Command::OpenFile.action(workbench)).flatten(),
                    );
                });
            });
        });
    });
    if let Some((comparison, other)) =
        inspector.view.as_ref().and_then(|view| view.comparison.as_ref()).zip(inspector.compared())
    {
        let (threads, launches) = comparison.extent;
        muted(
            ui,
            match launches {
                0 if inspector.shown().into_iter().chain([other]).any(|run| run.record.lacks_kernel_lines()) => {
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

pub fn findings(ui: &mut Ui, workbench: &Workbench, record: &Record, actions: &mut Vec<Action>) {
    let overflow = record.overflow();
    if record.findings.is_empty() && overflow.is_none() {
        return;
    }
    ScrollArea::vertical().id_salt("findings").max_height(ui.available_height() * 0.35).show(ui, |ui| {
        for finding in record.findings.iter().chain(&overflow) {
            padded(ui, |ui| {
                widgets::card(ui, finding, |ui| {
                    if finding.file.is_some() || finding.remedy.is_some() {
                        ui.horizontal(|ui| actions.extend(crate::ui::notice::buttons(ui, workbench, finding)));
                    }
                });
            });
        }
    });
}

fn map_heading(ui: &mut Ui, view: &View, cells: &Cells, current: Colouring, actions: &mut Vec<Action>) {
    ui.label(
        RichText::new(format!(
            "{} of {} printed",
            grouped(view.printing_threads),
            counted(cells.shape.threads(), "thread")
        ))
        .font(theme::strong(13.0)),
    );
    if view.comparison.is_some() {
        return;
    }
    let fixed = [(Colouring::Printed, "printed"), (Colouring::Count, "count"), (Colouring::SourceLine, "source line")]
        .map(|(colouring, name)| (colouring, name.to_owned()));
    let numbers =
        view.number_names.iter().enumerate().map(|(nth, lead)| {
            (Colouring::Number(nth), format!("number {} — {} #", nth + 1, widgets::shortened(lead)))
        });
    from_right(ui, |ui| {
        actions.extend(
            choice(ui, "Colour: ", &current, fixed.into_iter().chain(numbers))
                .map(|colouring| Action::Inspect(Inspect::Colouring(colouring))),
        );
    });
}

fn caption(cells: &Cells) -> String {
    let shape = cells.shape;
    let silent = match (cells.first_missing.first(), cells.missing_count()) {
        (Some(&only), 1) => format!(". Silent: {}", shape.describe(only)),
        (Some(&first), _) if !cells.list.is_empty() => format!(". First silent: {}", shape.describe(first)),
        _ => String::new(),
    };
    format!("grid ({}) × block ({}){silent}", shape.grid, shape.block)
}
