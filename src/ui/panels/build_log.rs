//! The Build log.

use egui::Ui;

use crate::ui::commands::Command;
use crate::ui::theme::palette;
use crate::ui::widgets::empty;
use crate::ui::widgets::transcript::lines;
use crate::workbench::{Action, Workbench};

pub fn show(ui: &mut Ui, workbench: &Workbench, _: &mut Vec<Action>) {
    let log = workbench.runs().build().log();
    if log.is_empty() && !workbench.runs().is_busy() {
        return empty(ui, "Nothing has been built yet", &format!("Click {}.", Command::Build.title(workbench)));
    }
    lines(ui, "log", log.len(), |ui, index| (log[index].clone(), palette(ui).text));
}
