//! The window's state and the actions on it. It knows nothing of egui.

mod across;
mod action;
pub mod ahead;
mod breakpoints;
pub mod debugging;
mod deferred;
pub mod dialog;
pub mod documents;
pub mod editing;
pub mod filing;
pub mod health;
pub mod inspector;
pub mod latest;
mod listing;
pub mod palette;
mod projects;
mod recovery;
pub mod repository;
mod run_on_save;
pub mod search;
pub mod setup;
pub mod studies;
pub mod targets;
mod tasks;
mod texts;
pub mod tree;
pub mod view;
mod watcher;

use std::path::PathBuf;
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender, bounded};

pub use action::Action;
use debugging::Debugging;
use dialog::Dialog;
use documents::Documents;
use inspector::Inspector;
pub use tasks::{BuildResults, Task, Work};

use crate::config::Folders;
use crate::config::breakpoint::Breakpoint;
use crate::config::files::Settings;
use crate::config::targets::Targets;
use crate::config::workspace::{ProjectSettings, Workspace};
use crate::debug::Report;
use crate::finding::{Finding, Result};
use crate::host::ssh::{Answer, Question};
use crate::job::Event;
use crate::project::Project;
use crate::remote::Sessions;

/// Asks the front end for another frame. Any thread may call it.
pub type Wake = Arc<dyn Fn() + Send + Sync>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BottomTab {
    Console,
    Problems,
    BuildLog,
    Gdb,
    Monitor,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum InspectorTab {
    KernelOutput,
    Debugger,
    Study(studies::Study),
    Doctor,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Neutral,
    Good,
    Bad,
}

type Continuation = Box<dyn FnOnce(&mut Workbench) -> Result<()> + Send>;

enum Message {
    /// From the task with this number.
    Event(u64, Event),
    Report(u64, Report),
    /// The rest of something that was done off the window's thread.
    Continue(Continuation),
}

pub struct Workbench {
    sessions: Arc<Sessions>,
    pub wake: Wake,
    sender: Sender<Message>,
    messages: Receiver<Message>,
    pub targets: Targets,
    pub workspace: Workspace,
    pub project: Option<Project>,
    pub files: Vec<String>,
    pub tree: tree::Tree,
    lister: listing::Lister,
    pub search: search::Search,
    run_on_save: run_on_save::RunOnSave,
    deferred: deferred::Deferred,
    recovery: recovery::Recovery,
    pub repository: repository::Repository,
    pub setup: setup::Setup,
    pub studies: studies::Studies,
    pub editing: editing::Editing,
    /// The last file with a `main` that was shown.
    program: Option<String>,
    pub documents: Documents,
    pub task: Option<Task>,
    tasks_started: u64,
    pub build: BuildResults,
    pub ahead: ahead::Ahead,
    pub inspector: Inspector,
    pub breakpoints: Vec<Breakpoint>,
    pub debugging: Debugging,
    pub health: health::Health,
    pub inspector_tab: InspectorTab,
    pub bottom_tab: BottomTab,
    pub status: (Tone, String),
    /// Stays until it is dismissed or the next task starts.
    pub notice: Option<Finding>,
    pub dialog: Option<Dialog>,
    pub question: Option<(Question, Sender<Answer>)>,
    pub should_quit: bool,
}

impl Workbench {
    pub fn new(folders: Folders, path: Option<PathBuf>, wake: Wake) -> Self {
        let (sender, messages) = bounded(64);
        let mut workbench = Self {
            sessions: Arc::new(Sessions::new(folders)),
            inspector: Inspector::new(wake.clone()),
            repository: repository::Repository::new(wake.clone()),
            deferred: deferred::Deferred::new(wake.clone()),
            wake,
            tree: Default::default(),
            lister: Default::default(),
            search: Default::default(),
            run_on_save: Default::default(),
            recovery: Default::default(),
            sender,
            messages,
            targets: Targets::default(),
            workspace: Workspace::default(),
            project: None,
            files: Vec::new(),
            setup: Default::default(),
            studies: Default::default(),
            editing: Default::default(),
            program: None,
            documents: Documents::default(),
            task: None,
            tasks_started: 0,
            build: BuildResults::default(),
            ahead: Default::default(),
            breakpoints: Vec::new(),
            debugging: Debugging::default(),
            health: Default::default(),
            inspector_tab: InspectorTab::KernelOutput,
            bottom_tab: BottomTab::Console,
            status: (Tone::Neutral, "Ready".into()),
            notice: None,
            dialog: None,
            question: None,
            should_quit: false,
        };
        workbench.attempt(|it| Workspace::load(&it.sessions.folders.own).map(|workspace| it.workspace = workspace));
        workbench.attempt(|it| it.open_at_start(path));
        workbench.attempt(Self::reload_targets);
        workbench
    }

    /// Shows the failure, if there is one.
    fn attempt(&mut self, change: impl FnOnce(&mut Self) -> Result<()>) {
        if let Err(failure) = change(self) {
            self.notice = Some(failure.into());
        }
    }

    /// Takes in what other threads have sent, for as long as a frame can spare.
    pub fn catch_up(&mut self) {
        self.follow_edits();
        let started = std::time::Instant::now();
        while let Ok(message) = self.messages.try_recv() {
            match message {
                Message::Event(task, event) if task == self.tasks_started => self.take_event(event),
                Message::Report(task, report) if task == self.tasks_started => {
                    self.attempt(|it| it.take_report(report))
                }
                Message::Event(..) | Message::Report(..) => {}
                Message::Continue(rest) => self.attempt(rest),
            }
            if started.elapsed().as_millis() >= 3 {
                (self.wake)();
                break;
            }
        }
        if let Ok(failure) = self.deferred.failures.try_recv() {
            self.notice = Some(failure.into());
        }
        self.follow_up();
        self.inspector.refresh();
    }

    /// Starts whatever the typing, actions and messages so far call for.
    pub fn follow_up(&mut self) {
        self.compare_with_commit();
        self.keep_drafts();
        self.keep_tabs();
        self.answer_palette();
        self.ask_about_conflicts();
        self.attempt(Self::run_if_due);
        self.build_ahead_if_due();
        self.follow_monitor();
    }

    /// Runs `work` on another thread, then `rest` on this one.
    fn in_background<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
        rest: impl FnOnce(&mut Self, T) -> Result<()> + Send + 'static,
    ) {
        let post = self.poster();
        std::thread::spawn(move || {
            let result = work();
            post(Message::Continue(Box::new(|workbench| rest(workbench, result))));
        });
    }

    /// For other threads. It waits while the window is behind.
    fn poster(&self) -> impl Fn(Message) + Send + Sync + use<> {
        let (sender, wake) = (self.sender.clone(), self.wake.clone());
        move |message| sender.send(message).map_or((), |()| wake())
    }

    /// Does the action that `choose` comes up with, on another thread, as a file dialog does.
    pub fn act_later(&self, choose: impl FnOnce() -> Option<Action> + Send + 'static) {
        self.in_background(choose, |workbench, action| action.map_or(Ok(()), |action| workbench.perform(action)));
    }

    /// Takes effect even where it cannot be stored.
    fn remember(&mut self, change: impl Fn(&mut Workspace)) {
        let before = self.workspace.clone();
        change(&mut self.workspace);
        if self.workspace != before {
            let store = |stored: &mut Workspace| {
                change(stored);
                Ok(())
            };
            self.attempt(|it| Workspace::update(&it.sessions.folders.own, store).map(drop));
        }
    }

    fn project_key(&self) -> String {
        self.project.as_ref().map(|project| project.path().to_string_lossy().into_owned()).unwrap_or_default()
    }

    pub fn project_settings(&self) -> ProjectSettings {
        self.workspace.projects.get(&self.project_key()).cloned().unwrap_or_default()
    }

    fn remember_for_project(&mut self, change: impl Fn(&mut ProjectSettings)) {
        let key = self.project_key();
        self.remember(|workspace| change(workspace.projects.entry(key.clone()).or_default()));
    }
}
