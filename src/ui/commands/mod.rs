//! The one list that feeds menus, buttons and shortcuts.

pub mod code;
pub mod edit;
pub mod file;
mod listed;
pub mod project;
pub mod view;

use egui::{Button, Key, KeyboardShortcut, Modifiers, Ui};

use super::terminal;
use crate::debug::Resume;
use crate::workbench::debugger::DebugAction;
use crate::workbench::dialogs::{Dialog, PathUse};
use crate::workbench::project::ProjectAction;
use crate::workbench::runs::RunAction;
use crate::workbench::runs::peeks::{PeekAction, can_peek_in};
use crate::workbench::tabs::{Dock, Part, Tab};
use crate::workbench::targets::TargetAction;
use crate::workbench::targets::doctor::Report;
use crate::workbench::terminals::TerminalAction;
use crate::workbench::work::{Study, Work};
use crate::workbench::{Action, Workbench};
use code::CodeCommand;
use edit::EditCommand;
use file::FileCommand;
use project::ProjectCommand;
use view::ViewCommand;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Command {
    OpenFile,
    OpenFolder,
    OpenPath,
    OpenPicture,
    OpenSamples,
    Save,
    SaveAll,
    CloseFile,
    Build,
    Run,
    Trace,
    Stop,
    StartDebugging,
    Pause,
    Attach,
    Detach,
    StepOver,
    StepInto,
    StepOut,
    RunToCursor,
    Restart,
    ToggleBreakpoint,
    Peek,
    RemovePeeks,
    File(FileCommand),
    Edit(EditCommand),
    Code(CodeCommand),
    Project(ProjectCommand),
    View(ViewCommand),
    AddTarget,
    Study(Study),
    Examine,
    Watch,
    NewTerminal,
    ToggleTheme,
    CopyDiagnostics,
    Quit,
}

use Command::*;

/// Every command: the sections of the main menu, each in groups.
pub fn menu() -> Vec<(&'static str, Vec<Vec<Command>>)> {
    use FileCommand::*;
    use ViewCommand::*;
    let file = vec![
        vec![File(NewFile), File(NewFolder)],
        vec![OpenFile, OpenFolder, View(OpenRecent), OpenPath, OpenPicture],
        vec![Save, SaveAll, File(ConvertToUtf8), File(OpenAsPicture)],
        vec![File(Rename), File(MoveToBin), CloseFile],
        vec![View(Preferences)],
        vec![Quit],
    ];
    let edit = EditCommand::groups().map(|group| group.iter().copied().map(Edit).collect()).collect();
    let view = vec![
        vec![File(ShowCommands)],
        vec![
            View(Toggle(Part::Sidebar)),
            View(Toggle(Part::Dock(Dock::Bottom))),
            View(Toggle(Part::Dock(Dock::Right))),
        ],
        vec![View(Enlarge), View(SideBySide), View(WordWrap), View(DismissNotice)],
        vec![NewTerminal],
        vec![File(ZoomIn), File(ZoomOut), File(ActualSize), ToggleTheme],
    ];
    let panels_of = |dock| Tab::ALL.iter().filter(|tab| tab.dock == dock).map(|tab| View(GoToPanel(*tab))).collect();
    let go = vec![
        vec![File(GoToFile), File(GoToLine), File(GoToSymbol)],
        vec![View(NextProblem), View(PreviousProblem)],
        vec![File(NextTab), File(PreviousTab)],
        vec![View(GoToEditor), View(GoToOtherSide), File(FocusFiles), File(FocusTargetFiles)],
        panels_of(Dock::Bottom),
        panels_of(Dock::Right),
    ];
    let project = vec![
        vec![File(SearchProject), File(ReplaceInProject)],
        ProjectCommand::ALL.iter().copied().map(Project).collect(),
    ];
    let run = vec![
        vec![Build, Run, Trace, Stop],
        vec![Peek, RemovePeeks],
        [Study::Check, Study::Profile, Study::Assembly].map(Command::Study).into(),
        vec![File(RunOnSave), File(BuildAhead)],
        vec![View(ChooseConfiguration), View(ChooseTarget), AddTarget],
        vec![Examine, Watch],
    ];
    let steps = vec![StepOver, StepInto, StepOut, RunToCursor];
    vec![
        ("File", file),
        ("Edit", edit),
        ("View", view),
        ("Go", go),
        ("Code", CodeCommand::groups().map(|group| group.iter().copied().map(Code).collect()).collect()),
        ("Project", project),
        ("Run", run),
        ("Debug", vec![vec![StartDebugging, Pause, Restart], vec![Attach, Detach], steps, vec![ToggleBreakpoint]]),
        ("Help", vec![vec![View(Shortcuts), OpenSamples], vec![CopyDiagnostics, View(About)]]),
    ]
}

/// Returns every command, with the title of its section.
pub fn all() -> impl Iterator<Item = (&'static str, Command)> {
    menu().into_iter().flat_map(|(section, groups)| groups.into_iter().flatten().map(move |command| (section, command)))
}

fn build_title(workbench: &Workbench) -> String {
    let name = workbench.targets().current().name;
    let is_jetson = workbench.preferences().workspace().machines.get(&name).is_some_and(|known| known.is_jetson);
    format!("Build on {}", if is_jetson { "Jetson" } else { &name })
}

impl Command {
    pub fn title(self, workbench: &Workbench) -> String {
        match self {
            OpenFile => "Open file…",
            OpenFolder => "Open folder…",
            OpenPath => "Open by path…",
            OpenPicture => "Open a picture…",
            OpenSamples => "Open the samples",
            Save => "Save",
            SaveAll => "Save all",
            CloseFile => "Close file",
            Build => return build_title(workbench),
            Run => "Run",
            Trace => "Trace",
            Command::Study(Study::Check) => "Check for errors",
            Command::Study(Study::Profile) => "Profile the kernels",
            Command::Study(Study::Assembly) => "Show the assembly",
            Stop => "Stop",
            StartDebugging if workbench.debugger().is_active() => "Continue",
            StartDebugging => "Debug",
            Pause => "Pause",
            Attach => "Where is it stuck?",
            Detach => "Let it go on",
            StepOver => "Step over",
            StepInto => "Step into",
            StepOut => "Step out",
            RunToCursor => "Run to cursor",
            Restart => "Restart",
            ToggleBreakpoint => "Toggle breakpoint",
            Peek => "Peek",
            RemovePeeks => "Remove all peeks",
            Edit(command) => command.title(),
            Code(command) => command.title(),
            Project(command) => command.title(),
            File(command) => command.title(workbench),
            View(command) => return command.title(workbench),
            AddTarget => "Add a target…",
            Examine => "Check the target",
            Watch => "Watch the GPU",
            NewTerminal => "New terminal",
            ToggleTheme if workbench.preferences().workspace().light_theme => "Dark theme",
            ToggleTheme => "Light theme",
            CopyDiagnostics => "Copy diagnostics",
            Quit => "Quit",
        }
        .into()
    }

    pub fn shortcut(self) -> Option<KeyboardShortcut> {
        let command = Modifiers::COMMAND;
        let shift = Modifiers::SHIFT;
        let (modifiers, key) = match self {
            OpenFile => (command, Key::O),
            OpenFolder => (command | shift, Key::O),
            OpenPath => (command, Key::L),
            Save => (command, Key::S),
            SaveAll => (command | shift, Key::S),
            CloseFile => (command, Key::W),
            Build => (command, Key::B),
            Run => (command, Key::R),
            Trace => (command | shift, Key::R),
            Stop => (shift, Key::F5),
            StartDebugging => (Modifiers::NONE, Key::F5),
            Pause => (Modifiers::NONE, Key::F6),
            Attach => (shift, Key::F6),
            StepOver => (Modifiers::NONE, Key::F10),
            StepInto => (Modifiers::NONE, Key::F11),
            StepOut => (shift, Key::F11),
            RunToCursor => (command, Key::F10),
            Restart => (command | shift, Key::F5),
            ToggleBreakpoint => (Modifiers::NONE, Key::F9),
            Peek => (shift, Key::F9),
            NewTerminal => (Modifiers::CTRL | shift, Key::Backtick),
            Quit => (command, Key::Q),
            Edit(command) => return command.shortcut(),
            Code(command) => return command.shortcut(),
            Project(command) => return command.shortcut(),
            File(command) => return command.shortcut(),
            View(command) => return command.shortcut(),
            OpenPicture
            | Detach
            | OpenSamples
            | RemovePeeks
            | Command::Study(_)
            | AddTarget
            | Examine
            | Watch
            | ToggleTheme
            | CopyDiagnostics => {
                return None;
            }
        };
        Some(KeyboardShortcut::new(modifiers, key))
    }

    pub fn is_enabled(self, workbench: &Workbench) -> bool {
        match self {
            StartDebugging if !workbench.debugger().is_active() => Run.is_enabled(workbench),
            StartDebugging | StepOver | StepInto | StepOut | RunToCursor => workbench.debugger().context().is_some(),
            Pause if workbench.runs().is_building() => false,
            Pause => workbench.debugger().is_active() && workbench.debugger().context().is_none(),
            Restart => workbench.debugger().is_active() && !workbench.debugger().is_attached(),
            Attach => workbench.runs().can_attach(),
            Detach => workbench.debugger().is_attached(),
            Save | SaveAll | CloseFile | ToggleBreakpoint => workbench.documents().active().is_some(),
            Build | Run | Command::Study(_) => !workbench.runs().is_busy() && workbench.files().project().is_some(),
            Trace => workbench.runs().can_trace() && workbench.files().project().is_some(),
            Examine => !workbench
                .target_tools()
                .report_on(&workbench.targets().current().name)
                .is_some_and(Report::is_examining),
            Peek => workbench.documents().active().is_some_and(can_peek_in),
            RemovePeeks => !workbench.runs().peeks().is_empty(),
            Stop => workbench.tasks().foreground().is_some(),
            Edit(command) => command.is_enabled(workbench),
            Code(command) => command.action(workbench).is_some(),
            Project(command) => command.is_enabled(workbench),
            File(command) => command.action(workbench).is_some(),
            View(command) => command.action(workbench).is_some(),
            _ => true,
        }
    }

    pub fn action(self, workbench: &Workbench) -> Option<Action> {
        Some(match self {
            OpenFile => Action::AskForPath(PathUse::OpenFile),
            OpenFolder => Action::AskForPath(PathUse::OpenFolder),
            OpenPath => Action::ShowDialog(Dialog::TypePath(PathUse::OpenFile, String::new())),
            OpenPicture => Action::AskForPath(PathUse::OpenPicture),
            OpenSamples => Action::OpenSamples,
            Save => ProjectAction::Save.into(),
            SaveAll => ProjectAction::SaveAll.into(),
            CloseFile => Action::CloseFiles(vec![workbench.documents().active_name()?]),
            Build => RunAction::Start(Work::Build).into(),
            Run => RunAction::Start(Work::Run).into(),
            Trace => RunAction::Start(Work::Trace).into(),
            Command::Study(study) => RunAction::Start(Work::Study(study)).into(),
            Stop => Action::StopTask(workbench.tasks().foreground()?.id),
            StartDebugging if workbench.debugger().is_active() => DebugAction::Resume(Resume::Continue).into(),
            StartDebugging => RunAction::Start(Work::Debug).into(),
            Pause => DebugAction::Pause.into(),
            Attach => RunAction::Attach { as_root: false }.into(),
            Detach => DebugAction::Detach.into(),
            StepOver => DebugAction::Resume(Resume::Over).into(),
            StepInto => DebugAction::Resume(Resume::Into).into(),
            StepOut => DebugAction::Resume(Resume::Out).into(),
            RunToCursor => DebugAction::RunToCursor.into(),
            Restart => RunAction::RestartDebugging.into(),
            ToggleBreakpoint => {
                let document = workbench.documents().active()?;
                DebugAction::ToggleBreakpoint(document.name.clone(), document.buffer.cursor_line() as u32 + 1).into()
            }
            Peek => PeekAction::Toggle.into(),
            RemovePeeks => PeekAction::RemoveAll.into(),
            Edit(command) => command.action(),
            Code(command) => return command.action(workbench),
            Project(command) => command.action(),
            File(command) => return command.action(workbench),
            View(command) => return command.action(workbench),
            AddTarget => TargetAction::Add.into(),
            Examine => TargetAction::Examine.into(),
            Watch => TargetAction::Watch.into(),
            NewTerminal => TerminalAction::Open(None).into(),
            ToggleTheme => Action::ToggleTheme,
            CopyDiagnostics => Action::CopyDiagnostics,
            Quit => Action::Quit,
        })
    }

    pub fn keys(self, ui: &Ui) -> String {
        let in_fields = if let Edit(command) = self { command.field_shortcut() } else { None };
        let Some(shortcut) = self.shortcut().or(in_fields) else { return String::new() };
        let written = ui.ctx().format_shortcut(&shortcut);
        // egui spells punctuation out, as in Ctrl+Slash. Its symbols for the arrows are not in the fonts.
        let key = shortcut.logical_key;
        match written.strip_suffix(key.name()) {
            Some(modifiers) if !(Key::ArrowDown..=Key::ArrowUp).contains(&key) => {
                format!("{modifiers}{}", key.symbol_or_name())
            }
            _ => written,
        }
    }

    pub fn menu_item(self, ui: &mut Ui, workbench: &Workbench) -> Option<Action> {
        let button = Button::new(self.title(workbench)).shortcut_text(self.keys(ui));
        if ui.add_enabled(self.is_enabled(workbench), button).clicked() { self.action(workbench) } else { None }
    }

    /// `make_button` makes the button from the title.
    pub fn button(
        self,
        ui: &mut Ui,
        workbench: &Workbench,
        make_button: impl FnOnce(&Ui, &str) -> Button<'static>,
    ) -> Option<Action> {
        let title = self.title(workbench);
        let response =
            super::widgets::named(ui.add_enabled(self.is_enabled(workbench), make_button(ui, &title)), &title);
        let keys = self.keys(ui);
        let response = if keys.is_empty() { response } else { response.on_hover_text(keys) };
        if response.clicked() { self.action(workbench) } else { None }
    }

    pub fn plain_button(self, ui: &mut Ui, workbench: &Workbench) -> Option<Action> {
        self.button(ui, workbench, |_, title| Button::new(title))
    }

    /// Whether the shortcut is off because a terminal has the keyboard. The text is not edited from there either.
    pub fn yields_to_terminal(self, shortcut: KeyboardShortcut, context: &egui::Context) -> bool {
        terminal::takes(context, shortcut) || (matches!(self, Edit(_) | Code(_)) && terminal::has_keyboard(context))
    }

    /// Returns the action of the shortcut that was pressed in this frame.
    pub fn pressed(ui: &Ui, workbench: &Workbench) -> Option<Action> {
        // egui would take Shift+F10 for F10.
        if ui.input(|input| input.events.iter().any(super::widgets::context_menu::is_its_key)) {
            return None;
        }
        let mut bound: Vec<_> = all().filter_map(|(_, command)| Some((command, command.shortcut()?))).collect();
        // Plus is Shift and = on many keyboards.
        bound.push((File(FileCommand::ZoomIn), KeyboardShortcut::new(Modifiers::COMMAND, Key::Equals)));
        bound.retain(|&(command, shortcut)| !command.yields_to_terminal(shortcut, ui.ctx()));
        // In a list of files, F2 renames the file.
        if !super::widgets::TEXT_AREAS.iter().any(|name| ui.memory(|memory| memory.has_focus(egui::Id::unique(name)))) {
            bound.retain(|(command, _)| *command != Code(CodeCommand::RenameSymbol));
        }
        // egui lets a shortcut match with Shift or Alt held too. Those that need Shift go first, and AltGr, which
        // reports as Ctrl and Alt, must type its character.
        bound.sort_by_key(|(_, shortcut)| !shortcut.modifiers.shift);
        let has_alt =
            |event: &egui::Event| matches!(event, egui::Event::Key { pressed: true, modifiers, .. } if modifiers.alt);
        let is_alt_held = ui.input(|input| input.events.iter().any(has_alt));
        bound.retain(|(_, shortcut)| shortcut.modifiers.alt == is_alt_held);
        let (command, _) =
            bound.into_iter().find(|(_, shortcut)| ui.input_mut(|input| input.consume_shortcut(shortcut)))?;
        if is_alt_held {
            // Alt and a letter would also type that letter.
            ui.input_mut(|input| input.events.retain(|event| !matches!(event, egui::Event::Text(_))));
        }
        if command.is_enabled(workbench) { command.action(workbench) } else { None }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_two_commands_share_a_shortcut() {
        let shortcuts: Vec<_> = super::all().filter_map(|(_, command)| command.shortcut()).collect();
        assert_eq!(shortcuts.iter().collect::<std::collections::HashSet<_>>().len(), shortcuts.len());
    }
}
