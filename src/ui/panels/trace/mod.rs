//! The Trace panel: what one launch's accesses cost, a map of its paths, and one thread's steps.

mod following;
mod memory;
mod questions;
mod request_picture;

use egui::{Button, RichText, ScrollArea, Ui, vec2};

use super::Panel;
use crate::ui::commands::Command;
use crate::ui::theme::{self, palette};
use crate::ui::widgets::list::List;
use crate::ui::widgets::map::GridMap;
use crate::ui::widgets::{self, compact, from_right, muted, padded};
use crate::workbench::dialogs::PathUse;
use crate::workbench::runs::tracing::map::Colouring;
use crate::workbench::runs::tracing::{TraceAction, Tracing};
use crate::workbench::workers::Workers;
use crate::workbench::{Action, Workbench};

/// The menu of launches lists no more. Any other is chosen in Kernel output.
const MOST_LAUNCHES_LISTED: usize = 200;

pub struct TracePanel {
    accesses: List,
    steps: List,
    map: GridMap,
    /// What is typed after "Who wrote".
    element: String,
    /// The program and the kernel that it was typed for.
    typed_for: [String; 2],
}

impl TracePanel {
    pub fn new(workers: &Workers) -> Self {
        Self {
            accesses: List::default(),
            steps: List::default(),
            map: GridMap::new(workers),
            element: String::new(),
            typed_for: Default::default(),
        }
    }

    fn show_map(&mut self, ui: &mut Ui, tracing: &Tracing, height: f32, actions: &mut Vec<Action>) {
        ui.horizontal(|ui| {
            compact(ui, vec2(8.0, 2.0));
            let Some(site) = &tracing.map.site else {
                muted(ui, "Click a thread to follow it, or a line of the kernel to see who ran it.");
                return;
            };
            let names = [
                (Colouring::Ran, "who ran it"),
                (Colouring::Times, "how often"),
                (Colouring::Diverged, "who diverged"),
            ];
            let names = names.map(|(colouring, name)| (colouring, name.to_owned()));
            if let Some(colouring) =
                widgets::choice(ui, &format!("Line {}: ", site.line), &tracing.map.colouring, names)
            {
                actions.push(TraceAction::Colour(colouring).into());
            }
            muted(ui, "Click a thread to follow it.");
        });
        let Some(cells) = &tracing.map.cells else { return };
        let followed = tracing.following.as_ref().map(|following| following.thread);
        if let Some(thread) = self.map.show(ui, cells, followed, height - 70.0, |id| cells.meaning_of(id)) {
            actions.push(TraceAction::Follow(thread).into());
        }
        self.map.legend(ui, cells);
    }
}

impl Panel for TracePanel {
    fn show(&mut self, ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
        let tracing = workbench.runs().tracing();
        let Some(sums) = tracing.sums() else { return invite(ui, workbench, actions) };
        let description = &sums.trace.description;
        let subject = [description.about.program.as_str(), description.launch.name()];
        if self.typed_for != subject {
            self.typed_for = subject.map(str::to_owned);
            self.element.clear();
        }
        ui.spacing_mut().item_spacing.y = 4.0;
        egui::Panel::bottom("questions").resizable(false).frame(egui::Frame::NONE).show(ui, |ui| {
            questions::show(ui, &mut self.element, workbench, actions);
        });
        ui.add_space(8.0);
        padded(ui, |ui| header(ui, &sums.trace.title(), workbench, actions));

        let kept_for_steps = if tracing.following.is_some() { (ui.available_height() * 0.45).max(130.0) } else { 96.0 };
        let height = (ui.available_height() - kept_for_steps).max(60.0);
        if tracing.shows_map {
            padded(ui, |ui| self.show_map(ui, tracing, height, actions));
        } else {
            ScrollArea::vertical().id_salt("memory").max_height(height).show(ui, |ui| {
                memory::show(ui, &mut self.accesses, tracing, height, actions);
            });
        }
        ui.add_space(4.0);
        ui.painter().hline(ui.max_rect().x_range(), ui.cursor().top(), palette(ui).line());
        ui.add_space(6.0);
        following::show(ui, &mut self.steps, workbench, actions);
    }
}

fn invite(ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
    ui.spacing_mut().item_spacing.y = 4.0;
    let advice = "Runs the program and records one launch: which threads ran each line, what its accesses cost, and \
                  what one thread did, step by step. The cursor's kernel is traced, or else the first.";
    widgets::empty(ui, "What did each thread do?", advice);
    ui.add_space(8.0);
    ui.vertical_centered(|ui| {
        actions.extend(Command::Trace.button(ui, workbench, widgets::primary));
    });
}

fn header(ui: &mut Ui, title: &str, workbench: &Workbench, actions: &mut Vec<Action>) {
    let can_trace = Command::Trace.is_enabled(workbench);
    ui.horizontal(|ui| {
        from_right(ui, |ui| {
            if widgets::named(ui.button("Save…"), "Save the trace").clicked() {
                actions.push(Action::AskForPath(PathUse::SaveTrace));
            }
            if ui.add_enabled(can_trace && workbench.runs().tracing().can_run_again(), Button::new("Again")).clicked() {
                actions.push(TraceAction::Again.into());
            }
            ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
                let store = workbench.runs().history().shown().map(|run| &run.record.store);
                let Some(store) = store.filter(|store| can_trace && store.launch_count() > 1) else {
                    ui.label(RichText::new(title).font(theme::strong(13.0)));
                    return;
                };
                widgets::menu(ui, title, |ui| {
                    ScrollArea::vertical().max_height(360.0).show(ui, |ui| {
                        for launch in store.launches().take(MOST_LAUNCHES_LISTED).map(|stored| &stored.launch) {
                            let name = format!("Launch {} · {} {}", launch.number, launch.name(), launch.shape);
                            if ui.selectable_label(name == title, name).clicked() {
                                actions.push(TraceAction::Launch(launch.number).into());
                            }
                        }
                    });
                });
            });
        })
    });
}
