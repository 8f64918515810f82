//! The commands that arrange the window and move the keyboard about in it, and those that open a list or a page.

use egui::{Key, KeyboardShortcut, Modifiers};

use crate::config::workspace::Editing;
use crate::workbench::dialogs::Dialog;
use crate::workbench::dialogs::palette::{self, Palette};
use crate::workbench::project::ProjectAction;
use crate::workbench::tabs::{Dock, Part, Tab};
use crate::workbench::{Action, Workbench};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ViewCommand {
    GoToPanel(Tab),
    GoToEditor,
    GoToOtherSide,
    NextProblem,
    PreviousProblem,
    Toggle(Part),
    Enlarge,
    SideBySide,
    WordWrap,
    DismissNotice,
    ChooseTarget,
    ChooseConfiguration,
    OpenRecent,
    Preferences,
    Shortcuts,
    About,
}

use ViewCommand::*;

pub fn name_of(part: Part) -> &'static str {
    match part {
        Part::Sidebar => "the sidebar",
        Part::Editor => "the editor",
        Part::Dock(Dock::Right) => "the right panel",
        Part::Dock(Dock::Bottom) => "the bottom panel",
    }
}

impl ViewCommand {
    pub fn title(self, workbench: &Workbench) -> String {
        match self {
            GoToPanel(Tab::TERMINAL) => "Go to the terminal",
            GoToPanel(tab) => return format!("Go to {}", tab.name),
            GoToEditor => "Go to the editor",
            GoToOtherSide => "Go to the other side",
            NextProblem => "Next problem",
            PreviousProblem => "Previous problem",
            Toggle(part) if workbench.tabs().is_in_view(part) => return format!("Hide {}", name_of(part)),
            Toggle(part) => return format!("Show {}", name_of(part)),
            Enlarge if workbench.tabs().enlarged().is_some() => "Bring the other panels back",
            Enlarge => "Enlarge this panel",
            SideBySide if workbench.documents().beside().is_some() => "One file at a time",
            SideBySide => "Two files side by side",
            WordWrap if workbench.preferences().workspace().editing.wraps_lines => "Turn off word wrap",
            WordWrap => "Turn on word wrap",
            DismissNotice => "Dismiss the notice",
            ChooseTarget => "Choose the target…",
            ChooseConfiguration => "Choose the configuration…",
            OpenRecent => "Open a recent project…",
            Preferences => "Preferences…",
            Shortcuts => "Keyboard shortcuts",
            About => "About Kernelpad",
        }
        .into()
    }

    pub fn shortcut(self) -> Option<KeyboardShortcut> {
        let command = Modifiers::COMMAND;
        let shift = Modifiers::SHIFT;
        let (modifiers, key) = match self {
            GoToPanel(Tab::TERMINAL) => (Modifiers::CTRL, Key::Backtick),
            GoToPanel(Tab::PROBLEMS) => (command | shift, Key::M),
            GoToPanel(Tab::CONSOLE) => (command, Key::Num4),
            GoToPanel(Tab::KERNEL_OUTPUT) => (command, Key::Num3),
            GoToEditor => (command, Key::Num1),
            GoToOtherSide => (command, Key::Num2),
            NextProblem => (Modifiers::NONE, Key::F8),
            PreviousProblem => (shift, Key::F8),
            Toggle(Part::Sidebar) => (command, Key::E),
            Toggle(Part::Dock(Dock::Bottom)) => (command, Key::J),
            Toggle(Part::Dock(Dock::Right)) => (command | shift, Key::J),
            Enlarge => (command | shift, Key::Enter),
            SideBySide => (command, Key::Backslash),
            WordWrap => (Modifiers::ALT, Key::Z),
            ChooseTarget => (command | shift, Key::T),
            ChooseConfiguration => (command | shift, Key::A),
            _ => return None,
        };
        Some(KeyboardShortcut::new(modifiers, key))
    }

    /// `None` where the command does not apply.
    pub fn action(self, workbench: &Workbench) -> Option<Action> {
        let documents = workbench.documents();
        let editing = workbench.preferences().workspace().editing;
        let open_palette = |prefix| Action::ShowDialog(Dialog::Palette(Box::new(Palette::new(prefix))));
        Some(match self {
            GoToPanel(tab) => Action::FocusTab(tab),
            GoToEditor => Action::FocusEditor,
            GoToOtherSide => ProjectAction::Show(documents.beside()?.name.clone()).into(),
            NextProblem | PreviousProblem if workbench.runs().build().problems().is_empty() => return None,
            NextProblem | PreviousProblem => ProjectAction::GoToProblem { is_next: self == NextProblem }.into(),
            Toggle(part) if workbench.tabs().is_in_view(part) => Action::HidePart(part),
            Toggle(part) => Action::ShowPart(part),
            Enlarge if workbench.tabs().enlarged().is_some() => Action::Enlarge(None),
            Enlarge => Action::EnlargePartInUse,
            SideBySide if documents.beside().is_some() => ProjectAction::ShowAlone(documents.active_name()?).into(),
            SideBySide if documents.iter().len() > 1 => ProjectAction::ShowBeside(documents.active_name()?).into(),
            SideBySide if documents.active().is_some() => open_palette(palette::BESIDE),
            SideBySide => return None,
            WordWrap => Action::SetEditing(Editing { wraps_lines: !editing.wraps_lines, ..editing }),
            DismissNotice if workbench.notice().is_none() && workbench.last_fix().is_none() => return None,
            DismissNotice => Action::DismissNotice,
            ChooseTarget => open_palette(palette::TARGETS),
            ChooseConfiguration => open_palette(palette::CONFIGURATIONS),
            OpenRecent => open_palette(palette::PROJECTS),
            Preferences => Action::ShowDialog(Dialog::Preferences(editing)),
            Shortcuts => Action::ShowDialog(Dialog::Shortcuts),
            About => Action::ShowDialog(Dialog::About),
        })
    }
}
