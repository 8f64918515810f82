//! The commands that concern the project as a whole.

use egui::{Key, KeyboardShortcut, Modifiers};

use super::listed::listed_enum;
use crate::workbench::project::ProjectAction;
use crate::workbench::project::creating::NewProjectAction;
use crate::workbench::project::transfers::TransferAction;
use crate::workbench::runs::RunAction;
use crate::workbench::runs::options::OptionsAction;
use crate::workbench::{Action, Workbench};

listed_enum! {
    pub enum ProjectCommand {
        New,
        Import,
        Settings,
        RunSettings,
        RunOnSeveral,
        LongRun,
        Rebuild,
        Clean,
        Fetch,
        UndoFix,
    }
}

use ProjectCommand::*;

impl ProjectCommand {
    pub fn title(self) -> &'static str {
        match self {
            New => "New project…",
            Import => "Import from the target…",
            Settings => "Project settings…",
            RunSettings => "Run settings…",
            RunOnSeveral => "Run on several targets…",
            LongRun => "Return to the long run",
            Rebuild => "Rebuild",
            Clean => "Clean",
            Fetch => "Fetch what runs wrote…",
            UndoFix => "Undo the last fix",
        }
    }

    pub fn shortcut(self) -> Option<KeyboardShortcut> {
        let (modifiers, key) = match self {
            New => (Modifiers::COMMAND | Modifiers::SHIFT, Key::N),
            Rebuild => (Modifiers::COMMAND | Modifiers::SHIFT, Key::B),
            Settings => (Modifiers::COMMAND, Key::Comma),
            _ => return None,
        };
        Some(KeyboardShortcut::new(modifiers, key))
    }

    pub fn is_enabled(self, workbench: &Workbench) -> bool {
        let is_free = !workbench.runs().is_busy();
        match self {
            New | Import => true,

            Settings | RunSettings | UndoFix | Fetch => workbench.files().project().is_some(),
            Rebuild | Clean | RunOnSeveral | LongRun => is_free && workbench.files().project().is_some(),
        }
    }

    pub fn action(self) -> Action {
        match self {
            New | Import => NewProjectAction::ShowForm { from_target: self == Import }.into(),
            Settings => OptionsAction::EditManifest.into(),
            RunSettings => OptionsAction::EditRunSettings.into(),
            Rebuild | Clean => RunAction::Clean { then_build: self == Rebuild }.into(),
            RunOnSeveral => RunAction::ChooseSeveral.into(),
            LongRun => RunAction::FollowLongRun.into(),
            Fetch => TransferAction::ListWritten.into(),
            UndoFix => ProjectAction::UndoFix.into(),
        }
    }
}
