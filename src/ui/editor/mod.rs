//! The file that is shown.

mod find_bar;
mod help;
mod input;
mod marks;
mod page;
mod paint;
mod pointer;
mod reader;
mod row;
mod suggestions;
mod text_area;

use egui::Ui;

use super::commands::Command;
use super::widgets;
use crate::workbench::debugger::DebugAction;
use crate::workbench::editor::edit::Edit;
use crate::workbench::runs::history::Inspect;
use crate::workbench::{Action, Workbench};
use pointer::Pointing;
use text_area::TextArea;

#[derive(Default)]
pub struct Editor {
    text_area: TextArea,
    hover: help::Hover,
}

impl Editor {
    pub fn show(&mut self, ui: &mut Ui, workbench: &mut Workbench, actions: &mut Vec<Action>) {
        if workbench.documents().active().is_none() {
            widgets::empty(ui, "No file is open", "Pick one on the left, or open another project.");
            ui.vertical_centered(|ui| {
                for command in [Command::OpenFile, Command::OpenFolder] {
                    actions.extend(command.plain_button(ui, workbench));
                }
            });
            return;
        }
        self.hover.notice_input(ui);
        self.text_area.take_keys(ui, workbench);
        find_bar::show(ui, workbench);
        workbench.follow_text();
        let shown = self.text_area.show(ui, workbench, actions);
        let Some(((pointing, marks), document)) = shown.zip(workbench.documents().active()) else { return };
        let file = document.name.clone();
        actions.extend(match pointing {
            Pointing::Click(line) => {
                marks.get(&line).and_then(|mark| mark.site.clone()).map(|site| Inspect::Site(site).into())
            }
            Pointing::GoToDefinition => Some(Edit::GoToDefinition.into()),
            Pointing::GutterClick(line) => Some(DebugAction::ToggleBreakpoint(file, line as u32 + 1).into()),
            Pointing::GutterMenu(line) => Some(DebugAction::EditBreakpoint(file, line as u32 + 1).into()),
            Pointing::Hover { position, expression } => self.hover.show(ui, workbench, &marks, position, expression),
        });
    }
}
