//! The menu that a right-click on the text opens.

use egui::{Pos2, Response};

use crate::ui::commands::Command::{self, Code, Edit};
use crate::ui::commands::code::CodeCommand::{FindReferences, Format, RenameSymbol};
use crate::ui::commands::edit::EditCommand::*;
use crate::ui::commands::file::FileCommand;
use crate::ui::widgets::context_menu;
use crate::workbench::{Action, Workbench};

const GROUPS: &[&[Command]] = &[
    &[Command::Peek],
    &[Edit(GoToDefinition), Code(FindReferences), Command::File(FileCommand::SearchProject)],
    &[Code(RenameSymbol), Code(Format)],
    &[Edit(Cut), Edit(Copy), Edit(Paste), Edit(SelectAll)],
    &[Edit(ToggleComment), Edit(SelectOccurrences)],
    &[Command::ToggleBreakpoint, Command::RunToCursor],
];

/// `caret` is where a key opens it, while the text has the keyboard.
pub fn show(text: &Response, caret: Option<Pos2>, workbench: &Workbench, actions: &mut Vec<Action>) {
    if text.secondary_clicked() {
        // The arrow keys are for the menu now.
        text.surrender_focus();
    }
    context_menu::show_at(text, caret, |ui| {
        ui.set_min_width(250.0);
        for (index, group) in GROUPS.iter().enumerate() {
            if index > 0 {
                ui.separator();
            }
            for command in *group {
                actions.extend(command.menu_item(ui, workbench));
            }
        }
    });
}
