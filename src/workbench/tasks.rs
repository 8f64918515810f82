//! Starts jobs, one at a time, and takes in what they report.

use std::collections::VecDeque;

use crossbeam_channel::{Sender, unbounded};

use super::setup::{Form, RunForm};
use super::studies::{Outcome, Study};
use super::{BottomTab, InspectorTab, Message, Tone, Workbench};
use crate::build;
use crate::cancel::Cancel;
use crate::config::breakpoint::Triggers;
use crate::config::target::Target;
use crate::config::workspace::KnownMachine;
use crate::cuda::diagnostics::Diagnostic;
use crate::debug::{self, Link};
use crate::finding::{Code, Finding, Result, Severity};
use crate::job::{Event, Job};
use crate::output::record::Record;
use crate::output::{Item, Stream};
use crate::remote::Sessions;
use crate::run;
use crate::run::detached::{self, KEPT_MEGABYTES};
use crate::words::counted;

const MOST_LOG_LINES: usize = 50_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Work {
    Build,
    Run,
    Debug,
    Study(Study),
}

/// What a piece of work leaves to be done.
enum Sequel {
    Nothing,
    Follow,
    Show(Study, Outcome),
}

pub struct Task {
    pub target: String,
    cancel: Cancel,
    stdin: Option<Sender<Vec<u8>>>,
    /// The run that it fills, once its program has started.
    pub run: Option<u64>,
    /// It shows a run that outlives the connection, and that goes on when the task is stopped.
    pub only_follows: bool,
}

impl Task {
    pub fn takes_input(&self) -> bool {
        self.run.is_some() && self.stdin.is_some()
    }
}

#[derive(Default)]
pub struct BuildResults {
    pub log: VecDeque<String>,
    pub problems: Vec<Finding>,
    pub(super) has_failed: bool,
}

pub(super) fn problem_of(Diagnostic { severity, file, line, message }: Diagnostic) -> Finding {
    Finding { file, line, ..Finding::new(severity, Code::Diagnostic, message, "") }
}

pub(super) fn errors_of_failed_build(problems: &[Finding]) -> String {
    let errors =
        problems.iter().filter(|problem| problem.severity == Severity::Error && problem.code == Code::Diagnostic);
    counted(errors.count().max(1) as u64, "error")
}

impl Workbench {
    pub(super) fn spawn_task<T: Send + 'static>(
        &mut self,
        target: String,
        run: impl FnOnce(&Job) -> Result<T> + Send + 'static,
        finish: impl FnOnce(&mut Self, Result<T>) -> Result<()> + Send + 'static,
    ) {
        self.stop();
        self.ahead.silence();
        self.tasks_started += 1;
        let (number, cancel, post) = (self.tasks_started, Cancel::default(), self.poster());
        self.task = Some(Task { target, cancel: cancel.clone(), stdin: None, run: None, only_follows: false });
        self.notice = None;
        let job = Job::new(cancel, move |event| post(Message::Event(number, event)));
        self.in_background(
            move || run(&job),
            move |workbench, result| {
                if number != workbench.tasks_started {
                    return Ok(());
                }
                let task = workbench.task.take();
                let run = task.as_ref().and_then(|task| task.run);
                workbench.question = None;
                workbench.debugging.reset(None);
                if std::mem::take(&mut workbench.debugging.restarts) {
                    return workbench.start(Work::Debug);
                }
                match &result {
                    Err(failure) if failure.is_cancelled() => {
                        let left = task
                            .filter(|task| task.only_follows)
                            .map(|task| format!("Left running on {}", task.target));
                        workbench.status = (Tone::Neutral, left.unwrap_or("Stopped".into()));
                        return Ok(());
                    }
                    Err(failure) => {
                        workbench.status = (Tone::Bad, failure.message.clone());
                        run.and_then(|run| workbench.inspector.record_mut(run))
                            .into_iter()
                            .for_each(|record| record.findings.push(failure.clone().into()));
                    }
                    Ok(_) => {}
                }
                finish(workbench, result)
            },
        );
    }

    /// A task on the chosen target.
    pub(super) fn on_target<T: Send + 'static>(
        &mut self,
        run: impl FnOnce(&Sessions, &Target, &Job) -> Result<T> + Send + 'static,
        finish: impl FnOnce(&mut Self, Result<T>) -> Result<()> + Send + 'static,
    ) {
        let (target, sessions) = (self.targets.current(), self.sessions.clone());
        self.spawn_task(target.name.clone(), move |job| run(&sessions, &target, job), finish);
    }

    /// What the toolbar and the settings ask for.
    pub(super) fn request(&mut self) -> Result<run::Request> {
        self.reload_manifest()?;
        let (settings, name) = (self.project_settings(), self.configuration_name());
        let mut build = build::Request::new(self.open_project_or_fail()?, &name)?;
        build.preferred = self.preferred_programs();
        build.probe = !settings.plain;
        let invocation = RunForm { settings, environment: self.setup.environment.clone() }.invocation()?;
        run::Request::new(build, invocation, self.run_name().as_deref())
    }

    /// Saves, and clears what the last build said. `None` where the files could not be saved.
    pub(super) fn prepare_work(&mut self) -> Result<Option<run::Request>> {
        self.documents.reload_untouched()?;
        if !self.save(None)? {
            return Ok(None);
        }
        self.note_program();
        self.documents.mark_built();
        self.build = BuildResults::default();
        self.bottom_tab = BottomTab::BuildLog;
        self.request().map(Some).inspect_err(|failure| self.build.problems.push(failure.clone().into()))
    }

    pub(super) fn start(&mut self, work: Work) -> Result<()> {
        self.setup.last_work = Some(work);
        let Some(request) = self.prepare_work()? else { return Ok(()) };
        let (target, wants_detach) = (self.targets.current(), self.project_settings().detach);
        let detaches = work == Work::Run && wants_detach && !target.is_preview();
        let ((stdin, input), (commands, incoming), goal) = (unbounded(), unbounded(), self.debugging.goal.take());
        let triggers = Triggers { main: self.workspace.triggers.main && goal.is_none(), ..self.workspace.triggers };
        let (breakpoints, number, post) = (self.breakpoints.clone(), self.tasks_started + 1, self.poster());
        let run = move |sessions: &Sessions, target: &Target, job: &Job| match work {
            Work::Build => sessions.build(target, &request.build, false, job).map(|_| Sequel::Nothing),
            Work::Run if detaches => detached::start(&*sessions.get(target, job)?, &request, KEPT_MEGABYTES, job)
                .map(|started| if started { Sequel::Follow } else { Sequel::Nothing }),
            Work::Study(study) => Ok(study
                .run(sessions, target, &request, job)?
                .map_or(Sequel::Nothing, |outcome| Sequel::Show(study, outcome))),
            Work::Run => sessions.run(target, &request, input, job).map(|_| Sequel::Nothing),
            Work::Debug => {
                let link =
                    Link { commands: incoming, report: &|report| post(Message::Report(number, report)), stdin: input };
                debug::debug(
                    &*sessions.get(target, job)?,
                    debug::Request { run: request, triggers, breakpoints, goal },
                    &link,
                    job,
                )
                .map(|_| Sequel::Nothing)
            }
        };
        self.on_target(run, move |workbench, result| match result {
            Err(failure) if failure.code == Code::SeveralPrograms => {
                workbench.status = (Tone::Neutral, "Ready".into());
                workbench.show_form(Form::Program(workbench.setup.programs.clone(), work));
                Ok(())
            }
            Ok(Sequel::Show(study, outcome)) => workbench.take_study(study, outcome),
            Ok(Sequel::Follow) => {
                workbench.note_long_run(&target.name, true);
                workbench.follow_long_run(&target.name)
            }
            result => result.map(drop).inspect_err(|failure| {
                workbench.build.problems.extend(failure.place.is_some().then(|| failure.clone().into()))
            }),
        });
        self.debugging.reset((work == Work::Debug).then_some(commands));
        self.inspector_tab = match work {
            Work::Build => self.inspector_tab,
            Work::Run => InspectorTab::KernelOutput,
            Work::Debug => InspectorTab::Debugger,
            Work::Study(study) => InspectorTab::Study(study),
        };
        if let Some(task) = &mut self.task {
            task.stdin = Some(stdin).filter(|_| !matches!(work, Work::Study(_)));
        }
        Ok(())
    }

    pub(super) fn stop(&mut self) {
        if let Some(task) = &self.task {
            task.cancel.cancel();
            self.status = (Tone::Neutral, "Stopping…".into());
        }
    }

    pub(super) fn send_input(&mut self, line: Option<String>) {
        let Some(task) = &mut self.task else { return };
        let Some((line, stdin)) = line.zip(task.stdin.as_ref()) else { return task.stdin = None };
        let bytes = format!("{line}\n").into_bytes();
        stdin.send(bytes.clone()).ok();
        // Echoed, as a terminal would.
        self.take_event(Event::Output(vec![Item::Host(Stream::Stdout, bytes)]));
    }

    fn running_record(&mut self) -> Option<&mut Record> {
        self.inspector.record_mut(self.task.as_ref()?.run?)
    }

    pub(super) fn take_event(&mut self, event: Event) {
        match event {
            Event::Stage(stage) => self.status = (Tone::Neutral, format!("{stage}…")),
            Event::Ask(question, reply) => self.question = Some((question, reply)),
            Event::Connected(machine) => {
                let name = self.task.as_ref().map(|task| task.target.clone()).unwrap_or_default();
                let known = KnownMachine { summary: machine.summary(), is_jetson: machine.is_jetson };
                self.remember(|workspace| drop(workspace.machines.insert(name.clone(), known.clone())));
            }
            Event::Log(line) => self.log(line),
            Event::Diagnostic(diagnostic) => self.build.problems.push(problem_of(diagnostic)),
            Event::Programs(names) => self.setup.programs = names,
            Event::Built { ok, sent, compiled } => self.built(ok, sent, compiled),
            Event::Started(about) => {
                self.stop_building_ahead();
                let mut record = Record::default();
                record.about = about;
                let run = self.inspector.add_run(record, None);
                self.task.iter_mut().for_each(|task| task.run = Some(run));
                self.bottom_tab = BottomTab::Console;
            }
            Event::Output(items) => {
                if let Some(record) = self.running_record() {
                    items.into_iter().for_each(|item| record.add(item));
                }
            }
            Event::Finding(finding) if finding.code == Code::Queued => self.status = (Tone::Neutral, finding.message),
            Event::Finding(finding) => {
                // An explanation goes before the errors that it explains.
                let explained = self.build.problems.iter().position(|problem| problem.code == Code::Diagnostic);
                self.build.problems.insert(explained.unwrap_or(self.build.problems.len()), finding.clone());
                let is_outranked = self.notice.as_ref().is_some_and(|shown| shown.severity <= finding.severity);
                match self.running_record() {
                    Some(record) => record.findings.push(finding),
                    None if is_outranked => {}
                    None => self.notice = Some(finding),
                }
            }
            Event::Ended(ending) => {
                self.status = (
                    if ending.stopped {
                        Tone::Neutral
                    } else if ending.is_success() {
                        Tone::Good
                    } else {
                        Tone::Bad
                    },
                    ending.describe(),
                );
                self.running_record().into_iter().for_each(|record| record.ending = Some(ending));
            }
            event => self.take_health_event(event),
        }
    }

    fn log(&mut self, line: String) {
        if self.build.log.len() == MOST_LOG_LINES {
            self.build.log.pop_front();
            self.build.log[0] = "(earlier lines are not kept)".into();
        }
        self.build.log.push_back(line);
    }

    fn built(&mut self, ok: bool, sent: usize, compiled: usize) {
        let outcome = if compiled == 0 { "Up to date" } else { "Built" };
        self.status = match ok {
            true if sent == 0 => (Tone::Good, outcome.into()),
            true => (Tone::Good, format!("{outcome}; {} sent", counted(sent as u64, "file"))),
            false => (Tone::Bad, format!("The build failed with {}", errors_of_failed_build(&self.build.problems))),
        };
        self.log(self.status.1.clone());
        self.task.iter().for_each(|task| self.ahead.note_build(task.target.clone()));
        self.build.has_failed = !ok;
        if !ok {
            self.bottom_tab = BottomTab::Problems;
        }
    }
}
