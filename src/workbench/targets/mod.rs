//! Adding, changing, testing and watching targets. None of it belongs to a project.

pub mod doctor;
pub mod monitor;
mod preparation;
mod saved;

use doctor::Report;
use monitor::Monitor;
use preparation::Preparation;

use super::dialogs::target::TargetForm;
use super::dialogs::{Choice, Dialog};
use super::shared::{Shared, Status, Tone};
use super::tabs::Tab;
use super::task_handle::{TaskContext, TaskHandle, take_outcomes};
use super::tasks::Role;
use super::workers::{Pending, take_finished};
use crate::config::openssh::{self, ConfiguredHost};
use crate::config::target::Target;
use crate::cuda::machine::NO_GPU;
use crate::finding::{Code, Offer, Result};
use crate::project::Project;
use crate::remote::{keys, terminal};

/// Each `String` is a target's name.
pub enum TargetAction {
    Choose(String),
    Add,
    Edit(String),
    Duplicate(String),
    /// Saves the open form.
    Save {
        connect: bool,
    },
    Remove(String),
    Test(String),
    InstallKey(String),
    OpenTerminal(String),
    /// Offers the hosts of `~/.ssh/config`.
    ListHosts,
    /// Saves the hosts that were picked from those.
    ImportHosts,
    /// Has the doctor look at the chosen target.
    Examine,
    /// Shows the monitor, and connects if need be, which the monitor never does by itself.
    Watch,
}

#[derive(Default)]
pub struct TargetTools {
    /// Connection tests. Each ends with a description of the machine.
    tests: Vec<TaskHandle<String>>,
    /// Tasks that end with only a word in the status bar.
    errands: Vec<TaskHandle<Status>>,
    listing_hosts: Option<Pending<Vec<ConfiguredHost>>>,
    report: Option<Report>,
    monitor: Monitor,
    preparation: Preparation,
}

impl TargetTools {
    pub fn monitor(&self) -> &Monitor {
        &self.monitor
    }

    pub fn preparation(&self) -> &Preparation {
        &self.preparation
    }

    /// Returns the doctor's last report, if it is about this target.
    pub fn report_on(&self, target: &str) -> Option<&Report> {
        self.report.as_ref().filter(|report| report.target() == target)
    }

    /// A terminal starts in the copy of `project`.
    pub(super) fn act(&mut self, action: TargetAction, project: Option<&Project>, shared: &mut Shared) -> Result<()> {
        match action {
            TargetAction::Choose(name) => {
                // What was wrong with the last choice no longer holds.
                let is_change = name != shared.targets.current().name;
                shared.notice.take_if(|notice| is_change || notice.code.offers().contains(&Offer::AddTarget));
                saved::choose(name, shared)?;
            }
            TargetAction::Add => show_form(Target::default(), None, shared),
            TargetAction::Edit(name) => show_form(shared.targets.named(&name)?, Some(name), shared),
            TargetAction::Duplicate(name) => {
                show_form(shared.targets.duplicate(&shared.targets.named(&name)?), None, shared);
            }
            TargetAction::Save { connect } => self.save(connect, shared),
            TargetAction::Remove(name) => {
                shared.close_dialog();
                saved::remove(&name, shared)?;
            }
            TargetAction::Test(name) => self.tests.push(start_test(shared.targets.named(&name)?, shared)),
            TargetAction::InstallKey(name) => {
                shared.close_dialog();
                self.start_errand("install key", shared.targets.named(&name)?, shared, move |task| {
                    let key = keys::install(task.sessions, task.target, task.job)?;
                    Ok(Status { tone: Tone::Good, text: format!("{name} now takes the key {}", key.display()) })
                });
            }
            TargetAction::OpenTerminal(name) => {
                let project = project.cloned();
                self.start_errand("open terminal", shared.targets.named(&name)?, shared, move |task| {
                    let words = terminal::command_line(task.sessions, task.target, project.as_ref(), task.job)?;
                    terminal::open(&words, &task.sessions.folders)?;
                    Ok(Status { tone: Tone::Neutral, text: format!("Opened a terminal on {name}") })
                });
            }
            TargetAction::ListHosts => {
                let folders = shared.folders().clone();
                self.listing_hosts =
                    Some(shared.workers.start("list hosts", move |_| openssh::configured_hosts(&folders)));
            }
            TargetAction::ImportHosts => {
                if let Some(Dialog::Target(form)) = shared.dialog.take() {
                    saved::import(form.importable.unwrap_or_default(), shared)?;
                }
            }
            TargetAction::Examine => {
                self.report = Some(Report::start(project, shared));
                shared.tabs.show(Tab::DOCTOR);
            }
            TargetAction::Watch => self.watch(shared),
        }
        Ok(())
    }

    pub(super) fn catch_up(&mut self, shared: &mut Shared) {
        self.take_tests(shared);
        for outcome in take_outcomes(&mut self.errands, shared) {
            // Installing a key changes the target's settings.
            let reloaded = outcome.and_then(|status| {
                shared.status = status;
                shared.reload_targets()
            });
            shared.report(reloaded);
        }
        if let Some(hosts) = take_finished(&mut self.listing_hosts) {
            offer_hosts(hosts, shared);
        }
        if let Some(report) = &mut self.report {
            report.catch_up(shared);
        }
        self.monitor.catch_up(shared);
    }

    pub(super) fn follow_up(&mut self, shared: &mut Shared) {
        if let Some(Dialog::Target(form)) = &mut shared.dialog
            && form.follow_address(&shared.sessions.folders, &shared.workers)
            && let Some(connect) = form.save_when_checked.take()
        {
            self.save(connect, shared);
        }
        self.monitor.follow_up(shared);
        self.preparation.follow_up(shared);
    }

    fn start_errand(
        &mut self,
        name: &str,
        target: Target,
        shared: &mut Shared,
        run: impl FnOnce(&TaskContext) -> Result<Status> + Send + 'static,
    ) {
        self.errands.push(TaskHandle::start(shared, name, Role::Side, target, run));
    }

    fn watch(&mut self, shared: &mut Shared) {
        shared.tabs.show(Tab::MONITOR);
        self.monitor.pause();
        let target = shared.targets.current();
        if !shared.tasks.is_any_on(&target.name) && shared.sessions.live(&target).is_none() {
            self.start_errand("connect", target, shared, |task| {
                task.session()?;
                Ok(Status { tone: Tone::Neutral, text: "Connected".into() })
            });
        }
    }

    /// With `connect` the form stays until the target answers, so that a mistake can be mended in place.
    fn save(&mut self, connect: bool, shared: &mut Shared) {
        let Some(Dialog::Target(mut form)) = shared.dialog.take() else { return };
        if !form.follow_address(shared.folders(), &shared.workers) {
            form.save_when_checked = Some(connect);
            return shared.show_dialog(Dialog::Target(form));
        }
        match saved::save(&form, shared) {
            Err(failure) => form.outcome = Some(Err(failure)),
            Ok(_) if !connect => return,
            Ok(target) => {
                // A pasted ssh line is now shown in its parts.
                *form = TargetForm::new(target.clone(), Some(target.name.clone()));
                let test = start_test(target, shared);
                form.connecting = Some(test.id());
                self.tests.push(test);
            }
        }
        shared.show_dialog(Dialog::Target(form));
    }

    /// A test's outcome goes to the form that waits for it, or else to the status bar and the notice.
    fn take_tests(&mut self, shared: &mut Shared) {
        self.tests.retain(|test| {
            let Some(outcome) = test.outcome(shared) else { return true };
            if let Ok(machine) = &outcome {
                let tone = if machine.starts_with(NO_GPU) { Tone::Doubtful } else { Tone::Good };
                shared.set_status(tone, format!("Connected: {machine}"));
            }
            match &mut shared.dialog {
                Some(Dialog::Target(form)) if form.connecting == Some(test.id()) => {
                    form.connecting = None;
                    form.offers_key = shared.notice.take_if(|notice| notice.code == Code::PasswordLogin).is_some();
                    if !outcome.as_ref().is_err_and(|failure| failure.is_cancelled()) {
                        form.outcome = Some(outcome);
                    }
                }
                _ => shared.report(outcome.map(drop)),
            }
            false
        });
    }
}

fn show_form(target: Target, replacing: Option<String>, shared: &mut Shared) {
    shared.show_dialog(Dialog::Target(Box::new(TargetForm::new(target, replacing))));
}

fn start_test(target: Target, shared: &mut Shared) -> TaskHandle<String> {
    TaskHandle::start(shared, "test connection", Role::Side, target, |task| {
        let session = task.sessions.connect(task.target, task.job)?;
        Ok(format!("{}, with {}", session.machine.summary(), session.machine.nvcc))
    })
}

fn offer_hosts(hosts: Result<Vec<ConfiguredHost>>, shared: &mut Shared) {
    let Some(Dialog::Target(form)) = &mut shared.dialog else { return };
    match hosts {
        Ok(hosts) => {
            let new = hosts.into_iter().filter(|host| !shared.targets.has_saved(&host.name));
            form.importable = Some(new.map(|host| Choice { item: host, is_chosen: false }).collect());
        }
        Err(failure) => form.outcome = Some(Err(failure)),
    }
}
