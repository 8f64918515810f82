//! The Debugger panel.

mod array;
mod panes;
mod stack;
mod variables;

use egui::{RichText, ScrollArea, Ui};

use super::Panel;
use crate::debug::{Focus, Kernel, Location, Scope};
use crate::ui::theme::{self, palette};
use crate::ui::widgets::list::List;
use crate::ui::widgets::map::GridMap;
use crate::ui::widgets::{self, add_field, choice, empty, entered, field, from_right, muted, padded};
use crate::words::counted;
use crate::workbench::debugger::session::Session;
use crate::workbench::debugger::{DebugAction, Debugger, Pane};
use crate::workbench::workers::Workers;
use crate::workbench::{Action, Workbench};

pub struct DebuggerPanel {
    map: GridMap,
    across: String,
    /// The block and the thread as typed, while their fields have the keyboard.
    focus: [String; 2],
    watch: String,
    listing: List,
    memory: panes::ExpressionField,
    array: array::ArrayPane,
}

impl DebuggerPanel {
    pub fn new(workers: &Workers) -> Self {
        Self {
            map: GridMap::new(workers),
            across: String::new(),
            focus: Default::default(),
            watch: String::new(),
            listing: List::default(),
            memory: Default::default(),
            array: array::ArrayPane::new(workers),
        }
    }
}

impl Panel for DebuggerPanel {
    fn show(&mut self, ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
        let mut asked = Vec::new();
        ui.spacing_mut().item_spacing.y = 4.0;
        ui.add_space(10.0);
        if let Some(session) = workbench.debugger().session() {
            if let Some(run) = workbench.runs().history().shown() {
                super::output::findings(ui, workbench, run, actions);
            }
            self.session(ui, workbench, session, &mut asked);
        } else {
            padded(ui, |ui| {
                ui.label(RichText::new("Stop anywhere, and see every thread at once").font(theme::strong(14.0)));
                muted(ui, "Click beside a line number to set a breakpoint, in host or kernel code, then click Debug.");
            });
            ui.add_space(8.0);
            panes::breakpoints(ui, workbench, &mut asked);
        }
        actions.extend(asked.into_iter().map(Action::from));
    }
}

impl DebuggerPanel {
    fn session(&mut self, ui: &mut Ui, workbench: &Workbench, session: &Session, asked: &mut Vec<DebugAction>) {
        let debugger = workbench.debugger();
        let is_building = workbench.runs().is_building();
        match session.context.as_ref().and_then(|context| context.kernel.as_ref()) {
            Some(kernel) => padded(ui, |ui| {
                ui.spacing_mut().item_spacing.y = 8.0;
                ui.horizontal(|ui| from_right(ui, |ui| self.focus_row(ui, kernel, asked)));
                ui.horizontal(|ui| self.across_row(ui, debugger, asked));
                self.threads(ui, debugger, kernel, asked);
            }),
            None if session.context.is_some() => {
                padded(ui, |ui| muted(ui, "On the host. Stop in a kernel to see its threads."));
            }
            None if session.is_attached && !session.has_stopped() => {
                padded(ui, |ui| muted(ui, "Attaching cuda-gdb to the run…"));
            }
            None if is_building => {
                padded(ui, |ui| muted(ui, "Building. You can set breakpoints meanwhile."));
            }
            None => {
                padded(ui, |ui| muted(ui, "Running. Pause it, or wait for a breakpoint."));
            }
        }
        if let Some(refusal) = &session.refusal {
            // At the bottom, so that the tabs stay under the pointer.
            egui::Panel::bottom("refusal").resizable(false).frame(egui::Frame::NONE).show(ui, |ui| {
                padded(ui, |ui| ui.colored_label(palette(ui).error, widgets::shortened(refusal)));
            });
        }
        let panes = [
            (Pane::Variables, "Variables"),
            (Pane::Gpu, "GPU"),
            (Pane::Threads, "Threads"),
            (Pane::Registers, "Registers"),
            (Pane::Memory, "Memory"),
            (Pane::Array, "Array"),
            (Pane::Breakpoints, "Breakpoints"),
        ];
        asked.extend(widgets::tabs(ui, &panes, debugger.pane()).map(DebugAction::ShowPane));
        ui.add_space(8.0);
        match (debugger.pane(), &session.context) {
            (Pane::Breakpoints, _) => panes::breakpoints(ui, workbench, asked),
            (_, None) if is_building => {
                empty(ui, "The program has not started yet", "This fills in at its first stop.")
            }
            (_, None) => empty(ui, "The program is running", "This fills in at the next stop."),
            (Pane::Variables, Some(context)) => {
                ScrollArea::vertical().id_salt("variables").auto_shrink(false).show(ui, |ui| {
                    ui.spacing_mut().item_spacing.y = 0.0;
                    stack::places(ui, session, context, workbench.documents(), asked);
                    variables::show(ui, session, context, &mut self.watch, asked);
                    ui.add_space(8.0);
                    stack::frames(ui, session, context, workbench.documents(), asked);
                });
            }
            (Pane::Array, Some(_)) => self.array.show(ui, debugger, session, asked),
            (pane, Some(_)) => {
                if pane == Pane::Memory {
                    self.memory_field(ui, debugger.memory(), asked);
                }
                panes::listing(ui, &mut self.listing, &session.listing, asked);
            }
        }
    }

    fn memory_field(&mut self, ui: &mut Ui, shown: &Location, asked: &mut Vec<DebugAction>) {
        let mut wanted = shown.clone();
        let hint = "A variable, a pointer or an address";
        padded(ui, |ui| self.memory.show(ui, "Location", hint, f32::INFINITY, &mut wanted.expression));
        if wanted != *shown {
            asked.push(DebugAction::ShowMemory(wanted));
        }
    }

    fn focus_row(&mut self, ui: &mut Ui, kernel: &Kernel, asked: &mut Vec<DebugAction>) {
        let (block, thread) = kernel.shape.indices(kernel.focus);
        let mut is_entered = false;
        for (typed, (name, index)) in self.focus.iter_mut().zip([("block", block), ("thread", thread)]).rev() {
            let response =
                add_field(ui, &format!("Focus {name}"), field(typed, "").font(theme::code()).desired_width(76.0));
            is_entered |= entered(&response);
            if !response.has_focus() && !response.lost_focus() {
                *typed = index.to_string();
            }
            muted(ui, name);
        }
        if is_entered
            && let Ok(block) = self.focus[0].parse()
            && let Ok(thread) = self.focus[1].parse()
        {
            asked.push(DebugAction::Focus(Focus::Thread { block, thread }));
        }
        let rest = ui.available_rect_before_wrap();
        let end = widgets::text_in(ui, rest.with_max_x(rest.center().x), &kernel.name, theme::code(), palette(ui).text);
        widgets::text_in(
            ui,
            rest.with_min_x(end + 6.0),
            &kernel.shape.to_string(),
            theme::code(),
            palette(ui).accent_text,
        );
    }

    fn across_row(&mut self, ui: &mut Ui, debugger: &Debugger, asked: &mut Vec<DebugAction>) {
        let across = debugger.across();
        muted(ui, "Across threads");
        from_right(ui, |ui| {
            if let Some(remaining) = across.remaining
                && ui.button("Cancel").on_hover_text(format!("{} to go", counted(remaining, "thread"))).clicked()
            {
                asked.push(DebugAction::CancelAcross);
            }
            let scopes = [(Scope::Warp, "Warp"), (Scope::Block, "Block"), (Scope::Grid, "Grid")]
                .map(|(scope, name)| (scope, name.to_owned()));
            if let Some(scope) = choice(ui, "", &across.scope, scopes) {
                asked.push(DebugAction::Across(across.expression.clone(), scope));
            }
            let response = add_field(
                ui,
                "Expression across threads",
                field(&mut self.across, "an expression; Enter").font(theme::code()),
            );
            if entered(&response) {
                asked.push(DebugAction::Across(self.across.clone(), across.scope));
            } else if !response.has_focus() {
                self.across.clone_from(&across.expression);
            }
        });
    }

    fn threads(&mut self, ui: &mut Ui, debugger: &Debugger, kernel: &Kernel, asked: &mut Vec<DebugAction>) {
        let Some(cells) = &debugger.across().cells else { return };
        let describe =
            |id| debugger.across().value_of(id).map_or_else(|| cells.meaning_of(id), |value| widgets::shortened(value));
        if let Some(id) = self.map.show(ui, cells, Some(kernel.focus), ui.available_height() * 0.49, describe) {
            let (block, thread) = kernel.shape.indices(id);
            asked.push(DebugAction::Focus(Focus::Thread { block, thread }));
        }
        self.map.legend(ui, cells);
    }
}
