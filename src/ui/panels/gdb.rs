//! cuda-gdb's own console.

use egui::Ui;

use super::Panel;
use crate::ui::theme::palette;
use crate::ui::widgets::empty;
use crate::ui::widgets::transcript::{input_row, lines, typed_line};
use crate::workbench::debugger::DebugAction;
use crate::workbench::{Action, Workbench};

#[derive(Default)]
pub struct GdbPanel {
    typed: String,
}

impl Panel for GdbPanel {
    fn show(&mut self, ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
        let console = workbench.debugger().console();
        if workbench.debugger().is_active() {
            input_row(ui, "gdb input", |ui| {
                if let Some(line) = typed_line(ui, "cuda-gdb command", "A command for cuda-gdb", &mut self.typed) {
                    actions.push(DebugAction::Console(line).into());
                }
            });
        } else if console.is_empty() {
            return empty(ui, "cuda-gdb is not running", "Click Debug. Any command of its own can then be typed here.");
        }
        lines(ui, "gdb", console.len(), |ui, index| (console[index].trim_end().into(), palette(ui).text));
    }
}
