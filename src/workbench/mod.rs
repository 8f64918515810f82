//! The window's state and the actions on it. It knows nothing of egui.
//!
//! Each area owns its state and has its own actions. From the top down: [`project`] holds [`language`], [`pictures`],
//! [`runs`], [`debugger`], [`editor`] and [`files`], each of which uses only those after it; [`targets`] stands beside
//! it; and all are given [`shared`], which has the status bar, the dialog, the preferences and the table of tasks.

mod action;
pub mod debugger;
pub mod dialogs;
pub mod editor;
pub mod files;
pub mod language;
mod opening;
pub mod pictures;
pub mod place;
pub mod preferences;
pub mod project;
pub mod runs;
mod shared;
pub mod tabs;
pub mod target_files;
pub mod targets;
mod task_handle;
pub mod tasks;
pub mod terminals;
#[cfg(test)]
mod tests;
pub mod work;
pub mod workers;
mod writer;

use std::path::PathBuf;

pub use action::{Action, Clipboard};
use debugger::Debugger;
use dialogs::{Dialog, Leaving, PathUse};
use editor::Editor;
use editor::documents::Documents;
use files::Files;
use language::Language;
use pictures::Pictures;
use preferences::Preferences;
use project::OpenProject;
use project::creating::{Creator, samples};
use project::search::Search;
use runs::Runs;
use shared::Shared;
pub use shared::{Status, Tone};
use tabs::{Dock, Part, ShownTabs, Tab};
use target_files::browser::Browser;
use targets::{TargetAction, TargetTools};
use tasks::Tasks;
use terminals::{TerminalAction, Terminals};
use workers::{Pending, Workers, take_all_finished};

use crate::config::Folders;
use crate::config::target::Target;
use crate::config::targets::Targets;
use crate::finding::{Finding, Result};

/// Something that only the front end can do.
pub enum Request {
    CopyText(String),
    UseClipboard(Clipboard),
    /// The panel that this dock shows is to take the keyboard.
    FocusDock(Dock),
    /// Only the front end knows which part has the keyboard.
    EnlargePartInUse,
    AskForPath(PathUse),
    /// Another project is open, so what the panels keep of the last one is to go.
    ResetPanels,
}

pub struct Workbench {
    project: OpenProject,
    target_tools: TargetTools,
    creator: Creator,
    shared: Shared,
    /// Actions that the user is still choosing, as in a file dialog.
    choosing: Vec<Pending<Option<Action>>>,
    requests: Vec<Request>,
    should_quit: bool,
}

/// What panels see. They change only text that is being typed, and do all else through an [`Action`].
impl Workbench {
    pub fn files(&self) -> &Files {
        &self.project.files
    }

    pub fn target_files(&self) -> &Browser {
        &self.project.target_files.browser
    }

    pub fn editor(&self) -> &Editor {
        &self.project.editor
    }

    pub fn editor_mut(&mut self) -> &mut Editor {
        &mut self.project.editor
    }

    pub fn documents(&self) -> &Documents {
        self.project.editor.documents()
    }

    pub fn language(&self) -> &Language {
        &self.project.language
    }

    pub fn search(&self) -> &Search {
        &self.project.search
    }

    pub fn search_mut(&mut self) -> &mut Search {
        &mut self.project.search
    }

    pub fn runs(&self) -> &Runs {
        &self.project.runs
    }

    pub fn pictures(&self) -> &Pictures {
        &self.project.pictures
    }

    pub fn debugger(&self) -> &Debugger {
        &self.project.debugger
    }

    pub fn terminals(&self) -> &Terminals {
        &self.project.terminals
    }

    pub fn last_fix(&self) -> Option<&String> {
        self.project.last_fix.as_ref()
    }

    pub fn targets(&self) -> &Targets {
        &self.shared.targets
    }

    pub fn target_tools(&self) -> &TargetTools {
        &self.target_tools
    }

    pub fn is_connected(&self, target: &Target) -> bool {
        self.shared.sessions.live(target).is_some()
    }

    pub fn preferences(&self) -> &Preferences {
        &self.shared.preferences
    }

    pub fn tasks(&self) -> &Tasks {
        &self.shared.tasks
    }

    pub fn tabs(&self) -> &ShownTabs {
        &self.shared.tabs
    }

    pub fn status(&self) -> &Status {
        &self.shared.status
    }

    pub fn notice(&self) -> Option<&Finding> {
        self.shared.notice.as_ref()
    }

    pub fn dialog(&self) -> Option<&Dialog> {
        self.shared.dialog.as_ref()
    }

    pub fn dialog_mut(&mut self) -> &mut Option<Dialog> {
        &mut self.shared.dialog
    }

    /// Whether a dialog or a task's question has the keyboard.
    pub fn is_asking(&self) -> bool {
        self.shared.dialog.is_some() || self.shared.tasks.prompt().is_some()
    }

    pub fn workers(&self) -> &Workers {
        &self.shared.workers
    }

    /// Whether nothing will change before the user or another program does something.
    pub fn is_idle(&self) -> bool {
        (self.shared.workers.is_idle() && !self.project.language.is_indexing()) || self.shared.tasks.prompt().is_some()
    }

    pub fn should_quit(&self) -> bool {
        self.should_quit
    }
}

impl Workbench {
    /// `wake` asks the front end for another frame. Any thread may call it.
    pub fn new(folders: Folders, path: Option<PathBuf>, wake: impl Fn() + Send + Sync + 'static) -> Self {
        let mut shared = Shared::new(folders, wake);
        let preferences = shared.preferences.load();
        shared.report(preferences);
        shared.tabs.restore_hidden(shared.preferences.workspace().layout);
        let targets = shared.reload_targets();
        let mut workbench = Self {
            project: OpenProject::empty(&shared.workers),
            target_tools: TargetTools::default(),
            creator: Creator::default(),
            shared,
            choosing: Vec::new(),
            requests: Vec::new(),
            should_quit: false,
        };
        let opened = workbench.open_at_start(path);
        workbench.shared.report(opened);
        workbench.shared.report(targets);
        workbench
    }

    pub fn act(&mut self, action: impl Into<Action>) {
        // Panels type into the editor's buffer directly.
        self.project.follow_editor(&mut self.shared);
        let outcome = self.perform(action.into());
        self.shared.report(outcome);
        self.project.follow_editor(&mut self.shared);
        self.shared.tasks.remove_abandoned();
    }

    /// Does the action that `choose` comes up with on another thread, as a file dialog does.
    pub fn act_later(&mut self, choose: impl FnOnce() -> Option<Action> + Send + 'static) {
        self.choosing.push(self.shared.workers.start("file dialog", move |_| Ok(choose())));
    }

    /// Takes in what other threads have sent, for as long as a frame can spare.
    pub fn catch_up(&mut self) {
        self.project.catch_up(&mut self.shared);
        self.target_tools.catch_up(&mut self.shared);
        if let Some(imported) = self.creator.catch_up(&mut self.shared) {
            self.act(Action::Open(imported));
            self.shared.set_status(Tone::Good, "Imported");
        }
        for chosen in take_all_finished(&mut self.choosing) {
            match chosen {
                Ok(Some(action)) => self.act(action),
                Ok(None) => {}
                Err(failure) => self.shared.report(Err(failure)),
            }
        }
        self.shared.report_worker_failures();
        self.follow_up();
    }

    /// Starts whatever the typing, actions and events so far call for.
    pub fn follow_up(&mut self) {
        self.project.follow_up(&mut self.shared);
        self.shared.tasks.remove_abandoned();
        self.target_tools.follow_up(&mut self.shared);
    }

    /// Starts the searching and indexing that the latest edits call for. The editor calls it before it draws.
    pub fn follow_text(&mut self) {
        let outcome = self.project.editor.follow_text(&self.project.files, &mut self.shared);
        self.shared.report(outcome);
    }

    pub fn take_requests(&mut self) -> Vec<Request> {
        std::mem::take(&mut self.requests)
    }

    fn perform(&mut self, action: Action) -> Result<()> {
        let shared = &mut self.shared;
        match action {
            Action::Open(path) => self.open(path)?,
            Action::EndWork => {
                if let Some(Dialog::EndWork(_, leaving)) = shared.dialog.take() {
                    self.leave_unless_unsaved(leaving)?;
                }
            }
            Action::OpenSamples => self.open(samples(self.shared.folders())?)?,
            Action::OpenRecording => self.open(self.shared.sessions.recording()?)?,
            Action::CloseFiles(files) => self.leave_unless_unsaved(Leaving::CloseFiles(files))?,
            Action::Refresh => {
                self.project.target_files.browser.mark_stale();
                self.project.look_at_disk()?;
                shared.reload_targets()?;
            }
            Action::Quit => self.leave_unless_busy(Leaving::Quit)?,
            Action::Proceed { save } => self.proceed(save)?,

            Action::Project(action) => self.project.act(action, shared)?,
            Action::NewProject(action) => {
                if let Some(folder) = self.creator.act(action, self.project.files.project(), shared) {
                    self.open(folder)?;
                }
            }
            Action::Target(action) => {
                // The doctor should not compete with a build ahead, and another target needs one of its own.
                match action {
                    TargetAction::Examine => self.project.runs.ahead.stop(shared),
                    _ => self.project.runs.ahead.note_change(),
                }
                self.target_tools.act(action, self.project.files.project(), shared)?;
            }

            Action::StopTask(task) => {
                if shared.tasks.is_foreground(task) {
                    self.project.runs.forget_queued();
                }
                shared.stop_task(task);
            }
            Action::Answer(answer) => shared.tasks.answer(answer),

            Action::ShowTab(Tab::TERMINAL) | Action::FocusTab(Tab::TERMINAL) => {
                self.perform(TerminalAction::Focus.into())?
            }
            Action::ShowTab(tab) => shared.tabs.show(tab),
            Action::FocusTab(tab) => {
                shared.tabs.show(tab);
                self.requests.push(Request::FocusDock(tab.dock));
            }
            Action::FocusEditor => {
                shared.tabs.reveal(Part::Editor);
                self.project.editor.take_focus();
            }
            Action::ShowPart(part) => shared.tabs.reveal(part),
            Action::HidePart(part) => {
                shared.tabs.hide(part);
                self.project.editor.take_focus();
            }
            Action::Enlarge(part) => {
                let resized = part.or(shared.tabs.enlarged());
                shared.tabs.enlarge(part);
                // The click on its button has taken the keyboard from it.
                if let Some(Part::Dock(dock)) = resized {
                    let tab = shared.tabs.in_dock(dock);
                    self.perform(Action::FocusTab(tab))?;
                }
            }
            Action::EnlargePartInUse => self.requests.push(Request::EnlargePartInUse),
            Action::UseClipboard(how) => {
                self.project.editor.take_focus();
                self.requests.push(Request::UseClipboard(how));
            }
            Action::CopyText(text) => self.requests.push(Request::CopyText(text)),
            Action::SetEditing(editing) => shared.preferences.change(move |workspace| workspace.editing = editing),
            Action::ShowDialog(dialog) => shared.show_dialog(dialog),
            Action::CloseDialog => shared.close_dialog(),
            Action::DismissNotice => self.project.dismiss_notice(shared),
            Action::ToggleTheme => {
                let is_light = !shared.preferences.workspace().light_theme;
                shared.preferences.change(move |workspace| workspace.light_theme = is_light);
            }
            Action::SetLayout(layout) => {
                shared.preferences.change_often("layout", move |stored| stored.layout = layout)
            }
            Action::CopyDiagnostics => {
                self.requests.push(Request::CopyText(crate::log::diagnostics(&shared.folders().own).to_string()));
                shared.set_status(Tone::Neutral, "Copied the diagnostics");
            }
            Action::AskForPath(purpose) => self.requests.push(Request::AskForPath(purpose)),
        }
        Ok(())
    }
}
