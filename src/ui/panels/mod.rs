//! The panels of the right and bottom docks. A new one is a file here, and a row in [`Panels::new`].

mod build_log;
mod console;
mod debugger;
mod doctor;
mod gdb;
mod monitor;
mod output;
mod pictures;
mod problems;
mod studies;
mod terminal;

use egui::Ui;

use super::widgets;
use crate::workbench::tabs::{Dock, Tab};
use crate::workbench::workers::Workers;
use crate::workbench::{Action, Workbench};

trait Panel {
    fn show(&mut self, ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>);

    /// A number to put after the tab's name.
    fn count(&self, _: &Workbench) -> usize {
        0
    }
}

/// A panel that keeps nothing between frames is a plain function.
impl<Show: Fn(&mut Ui, &Workbench, &mut Vec<Action>)> Panel for Show {
    fn show(&mut self, ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
        self(ui, workbench, actions);
    }
}

pub struct Panels(Vec<(Tab, Box<dyn Panel>)>);

impl Panels {
    /// The rows are in the order of the tabs.
    pub fn new(workers: &Workers) -> Self {
        Self(vec![
            (Tab::KERNEL_OUTPUT, Box::new(output::OutputPanel::new(workers))),
            (Tab::PICTURES, Box::new(pictures::PicturesPanel::default())),
            (Tab::DEBUGGER, Box::new(debugger::DebuggerPanel::new(workers))),
            (Tab::CHECK, Box::new(studies::check::CheckPanel::new(workers))),
            (Tab::PROFILE, Box::new(studies::profile::ProfilePanel::default())),
            (Tab::ASSEMBLY, Box::new(studies::assembly::AssemblyPanel::default())),
            (Tab::DOCTOR, Box::new(doctor::show)),
            (Tab::CONSOLE, Box::new(console::ConsolePanel::default())),
            (Tab::TERMINAL, Box::new(terminal::TerminalPanel::default())),
            (Tab::PROBLEMS, Box::new(problems::ProblemsPanel::default())),
            (Tab::BUILD_LOG, Box::new(build_log::show)),
            (Tab::bottom("cuda-gdb"), Box::new(gdb::GdbPanel::default())),
            (Tab::MONITOR, Box::new(monitor::show)),
        ])
    }

    /// Draws a dock's tabs and the panel that is shown in it.
    pub fn show(&mut self, ui: &mut Ui, dock: Dock, workbench: &Workbench, actions: &mut Vec<Action>) {
        ui.take_available_space();
        let mut titles = Vec::new();
        for (tab, panel) in self.0.iter().filter(|(tab, _)| tab.dock == dock) {
            let count = panel.count(workbench);
            titles.push((*tab, if count == 0 { tab.name.into() } else { format!("{} ({count})", tab.name) }));
        }
        let shown = workbench.tabs().in_dock(dock);
        actions.extend(widgets::tabs(ui, &titles, shown).map(Action::ShowTab));
        if let Some((_, panel)) = self.0.iter_mut().find(|(tab, _)| *tab == shown) {
            panel.show(ui, workbench, actions);
        }
    }
}
