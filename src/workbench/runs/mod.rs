//! Building, running and studying the project's program, and what that has produced.

pub mod activity;
pub mod ahead;
mod attaching;
pub mod build;
mod events;
pub mod history;
mod number_names;
pub mod options;
pub mod peeks;
mod sorted_lines;
mod start;
pub mod studies;
pub mod tracing;
pub mod view;
mod view_map;
mod viewer;

use activity::{Activity, Purpose};
use ahead::Ahead;
use build::BuildResults;
use history::{History, Inspect};
use options::Options;
use peeks::Peeks;
use studies::Studies;
use tracing::{TraceAction, Tracing};

use super::debugger::Debugger;
use super::dialogs::several::SeveralForm;
use super::dialogs::{Choice, Dialog};
use super::editor::Editor;
use super::editor::document::Reveal;
use super::files::Files;
use super::shared::{Shared, Status};
use super::task_handle::TaskHandle;
use super::work::Work;
use super::workers::Workers;
use crate::cuda::Configuration;
use crate::debug::{self, Goal};
use crate::finding::Result;
use crate::trace::Detail;

pub enum RunAction {
    Start(Work),
    /// Then does the work that needed the choice.
    ChooseProgram(String, Option<Work>),
    ChooseSeveral,
    RunOnSeveral,
    Clean {
        then_build: bool,
    },
    FollowLongRun,
    StopLongRun,
    /// A line for the program, or the end of its input.
    Input(Option<String>),
    Trace(TraceAction),
    RestartDebugging,
    /// Has a debugger join the run that is under way.
    Attach {
        as_root: bool,
    },
    /// Reruns under memcheck, to find the line and the thread of a kernel's fault.
    FindFault,
    /// Reruns and stops at the selected line of kernel output, in its thread.
    DebugSelectedLine,
    /// Reruns and stops at the flaw that is selected in Check, in the selected thread.
    DebugSelectedFlaw,
    ToggleRunOnSave,
    ToggleBuildAhead,
}

/// What starts once the main task has ended.
enum Queued {
    RunAfterSave,
    Debug(Option<Goal>),
}

/// The other areas that a run has to do with.
pub(super) struct Surroundings<'a> {
    pub files: &'a Files,
    pub editor: &'a mut Editor,
    pub debugger: &'a mut Debugger,
    pub shared: &'a mut Shared,
}

pub struct Runs {
    pub(super) options: Options,
    pub(super) build: BuildResults,
    pub(super) history: History,
    pub(super) studies: Studies,
    pub(super) tracing: Tracing,
    pub(super) ahead: Ahead,
    pub(super) peeks: Peeks,
    activity: Option<Activity>,
    /// The debugger that has joined the activity's run.
    attachment: Option<TaskHandle<(), debug::Report>>,
    queued: Option<Queued>,
    last_work: Option<Work>,
    /// What the status bar said when the last activity ended.
    status_at_end: Option<Status>,
    /// The targets of the last run on several.
    last_several: Vec<String>,
}

/// What panels see.
impl Runs {
    pub fn options(&self) -> &Options {
        &self.options
    }

    pub fn build(&self) -> &BuildResults {
        &self.build
    }

    pub fn history(&self) -> &History {
        &self.history
    }

    pub fn studies(&self) -> &Studies {
        &self.studies
    }

    pub fn tracing(&self) -> &Tracing {
        &self.tracing
    }

    /// A traced program may run on long after its launch, and gives way to the next trace.
    pub fn can_trace(&self) -> bool {
        self.activity()
            .is_none_or(|activity| activity.purpose == Purpose::Work(Work::Trace) && activity.trace.is_none())
    }

    pub fn is_recording_variables(&self) -> bool {
        self.activity()
            .and_then(|activity| activity.trace.as_ref())
            .is_some_and(|choice| choice.detail == Detail::Variables)
    }

    pub fn ahead(&self) -> &Ahead {
        &self.ahead
    }

    pub fn activity(&self) -> Option<&Activity> {
        self.activity.as_ref()
    }

    pub fn is_busy(&self) -> bool {
        self.activity.is_some()
    }

    /// A build holds the lock on the project's copy until its program starts.
    pub fn is_building(&self) -> bool {
        self.activity().is_some_and(|activity| !activity.has_started_program())
    }
}

impl Runs {
    pub(super) fn new(workers: &Workers) -> Self {
        Self {
            options: Options::default(),
            build: BuildResults::default(),
            history: History::new(workers),
            studies: Studies::default(),
            tracing: Tracing::default(),
            ahead: Ahead::default(),
            peeks: Peeks::default(),
            activity: None,
            attachment: None,
            queued: None,
            last_work: None,
            status_at_end: None,
            last_several: Vec::new(),
        }
    }

    pub(super) fn act(&mut self, action: RunAction, around: &mut Surroundings) -> Result<()> {
        match action {
            RunAction::Start(work) => self.start(work, None, around)?,
            RunAction::ChooseProgram(name, work) => self.choose_program(&name, work, around)?,
            RunAction::ChooseSeveral => self.choose_several(around.shared),
            RunAction::RunOnSeveral => self.run_on_several(around)?,
            RunAction::Clean { then_build } => self.clean(then_build, around)?,
            RunAction::FollowLongRun => self.follow_long_run(around.shared.targets.current(), around)?,
            RunAction::StopLongRun => self.stop_long_run(around)?,
            RunAction::Input(line) => self.send_input(line),
            RunAction::Trace(action) => {
                let choice = match action {
                    TraceAction::Launch(number) => tracing::choice_of(&self.history, number),
                    action => self.tracing.act(action, !self.can_trace(), around)?,
                };
                if let Some(choice) = choice {
                    self.start_trace(choice, around)?;
                }
            }
            RunAction::RestartDebugging => self.debug_afresh(None, around)?,
            RunAction::Attach { as_root } => self.attach(as_root, around)?,
            RunAction::FindFault => self.find_fault(around)?,
            RunAction::DebugSelectedLine => self.debug_selected_line(around)?,
            RunAction::DebugSelectedFlaw => self.debug_selected_flaw(around)?,
            RunAction::ToggleRunOnSave => {
                let is_on = !around.shared.preferences.project().run_on_save;
                around.shared.preferences.change_project(move |settings| settings.run_on_save = is_on);
                self.queued.take_if(|queued| matches!(queued, Queued::RunAfterSave));
            }
            RunAction::ToggleBuildAhead => self.ahead.toggle(around.shared),
        }
        Ok(())
    }

    pub(super) fn inspect(&mut self, change: Inspect, files: &Files, editor: &mut Editor) -> Result<()> {
        if let Some(site) = self.history.change(change)
            && let Some(run) = self.history.shown()
            && files.has(&site.file)
        {
            editor.show_site(&site, &run.numbering, Reveal::Scroll)?;
        }
        Ok(())
    }

    /// The user has clicked Stop, so nothing is to start by itself afterwards.
    pub(super) fn forget_queued(&mut self) {
        self.queued = None;
    }

    /// Does the last work again, unless something is under way.
    pub(super) fn repeat(&mut self, around: &mut Surroundings) -> Result<()> {
        match self.last_work {
            Some(work) if !self.is_busy() => self.start(work, None, around),
            _ => Ok(()),
        }
    }

    /// A source file has been saved, here or by another editor.
    pub(super) fn note_save(&mut self, shared: &mut Shared) {
        let purpose = self.activity.as_ref().map(|activity| activity.purpose);
        let is_debugging = purpose == Some(Purpose::Work(Work::Debug)) || self.attachment.is_some();
        if !shared.preferences.project().run_on_save || is_debugging {
            return;
        }
        self.queued.get_or_insert(Queued::RunAfterSave);
        // A build or a run is of the old text now. Anything else is waited for.
        if let Some(Purpose::Work(_)) = purpose {
            self.stop(shared);
        }
    }

    /// Starts whatever the typing, actions and events so far call for.
    pub(super) fn follow_up(&mut self, around: &mut Surroundings) {
        let started = self.start_queued(around);
        around.shared.report(started);
        self.build_ahead_if_due(around);
        self.history.refresh(around.files);
        let refreshed = self.tracing.catch_up(around);
        around.shared.report(refreshed);
    }

    fn stop(&self, shared: &mut Shared) {
        if let Some(activity) = &self.activity {
            shared.stop_task(activity.task.id());
        }
    }

    fn start_queued(&mut self, around: &mut Surroundings) -> Result<()> {
        if self.is_busy() || around.shared.dialog.is_some() {
            return Ok(());
        }
        let Some(queued) = self.queued.take() else { return Ok(()) };
        around.shared.workers.wake();
        match queued {
            Queued::RunAfterSave => self.start(Work::Run, None, around),
            Queued::Debug(goal) => self.start(Work::Debug, goal, around),
        }
    }

    fn choose_program(&mut self, name: &str, work: Option<Work>, around: &mut Surroundings) -> Result<()> {
        around.shared.close_dialog();
        let program = name.to_owned();
        around.shared.preferences.change_project(move |settings| {
            settings.program = Some(program.clone());
            settings.run = None;
        });
        self.ahead.note_change();
        // The source that is shown is the one that runs.
        if around.files.has(name) {
            around.editor.show(name, Reveal::Focus)?;
        }
        match work {
            Some(work) => self.start(work, None, around),
            None => Ok(()),
        }
    }

    fn choose_several(&self, shared: &mut Shared) {
        let chosen =
            if self.last_several.is_empty() { vec![shared.targets.current().name] } else { self.last_several.clone() };
        let choices =
            shared.targets.all().map(|target| Choice { is_chosen: chosen.contains(&target.name), item: target });
        let form = SeveralForm { targets: choices.collect() };
        shared.show_dialog(Dialog::Several(form));
    }

    fn build_ahead_if_due(&mut self, around: &mut Surroundings) {
        let shared = &mut *around.shared;
        if let Some(compiled) = self.ahead.take_result() {
            // What the status bar says of the last build is about other text. A later message stays.
            let ended_with_build = self.build.has_failed() || self.last_work == Some(Work::Build);
            if ended_with_build && self.status_at_end.as_ref() == Some(&shared.status) {
                shared.set_ready();
            }
            self.build.take_build_ahead(compiled.compiles, compiled.diagnostics, compiled.numbering, shared);
            shared.workers.wake();
        }
        self.ahead.note_edits(around.editor.documents());
        if self.is_busy() || !self.ahead.take_due(&shared.workers) {
            return;
        }
        let Some(session) = self.ahead.session(shared) else { return self.ahead.silence() };
        // A mistake in the settings may be half typed; Run reports it.
        let Ok(mut request) = self.options.request(around.files, around.editor, shared) else {
            return self.ahead.silence();
        };
        if self.last_work == Some(Work::Debug) {
            request.build.configuration = Configuration::Debug;
        }
        self.ahead.start(session, request.build, around.editor.documents(), &self.build, &shared.workers);
    }
}
