//! Adding, changing and testing targets.

pub mod form;

use form::Importable;
pub use form::TargetForm;

use super::dialog::Dialog;
use super::{Tone, Workbench};
use crate::cancel::Cancel;
use crate::config::files::Settings;
use crate::config::openssh;
use crate::config::target::Target;
use crate::config::targets::Targets;
use crate::finding::{Code, Result, Severity};
use crate::job::Job;
use crate::remote::{keys, terminal};

pub enum TargetChange {
    Choose(String),
    Add,
    /// Each of these takes a target's name.
    Edit(String),
    Duplicate(String),
    Save {
        connect: bool,
    },
    Remove(String),
    Test(String),
    InstallKey(String),
    OpenTerminal(String),
    /// Offers the hosts of `~/.ssh/config`, and saves those picked.
    ListHosts,
    Import,
}

impl Workbench {
    pub(super) fn change_target(&mut self, change: TargetChange) -> Result<()> {
        match change {
            TargetChange::Choose(name) => self.change_targets(|targets| targets.choose(&name))?,
            TargetChange::Add => self.edit_target(None, None),
            TargetChange::Edit(name) => self.edit_target(Some(self.targets.named(&name)?), Some(name)),
            TargetChange::Duplicate(name) => {
                self.edit_target(Some(self.targets.duplicate(&self.targets.named(&name)?)), None)
            }
            TargetChange::Save { connect } => self.save_target(connect),
            TargetChange::Remove(name) => self.remove_target(&name)?,
            TargetChange::Test(name) => self.test_target(self.targets.named(&name)?),
            TargetChange::InstallKey(name) => self.install_key(self.targets.named(&name)?),
            TargetChange::OpenTerminal(name) => self.open_terminal(self.targets.named(&name)?),
            TargetChange::ListHosts => self.list_hosts(),
            TargetChange::Import => self.import_hosts()?,
        }
        Ok(())
    }

    fn list_hosts(&mut self) {
        let folders = self.sessions.folders.clone();
        self.in_background(
            move || openssh::configured_hosts(&folders),
            |workbench, hosts| {
                let Some(Dialog::Target(form)) = &mut workbench.dialog else { return Ok(()) };
                match hosts {
                    Ok(mut hosts) => {
                        hosts.retain(|host| !workbench.targets.has_saved(&host.name));
                        form.importable =
                            Some(hosts.into_iter().map(|host| Importable { host, is_wanted: false }).collect());
                    }
                    Err(failure) => form.outcome = Some(Err(failure)),
                }
                Ok(())
            },
        );
    }

    fn import_hosts(&mut self) -> Result<()> {
        let Some(Dialog::Target(form)) = self.dialog.take() else { return Ok(()) };
        let mut wanted = Vec::new();
        let mut others = Vec::new();
        for Importable { host, is_wanted } in form.importable.into_iter().flatten() {
            if is_wanted {
                wanted.extend(host.target);
                // The notes were shown beside the host. A warning may have a fix to offer.
                let warning = host.remarks.into_iter().find(|remark| remark.severity == Severity::Warning);
                self.notice = warning.or(self.notice.take());
            } else {
                others.extend(host.target);
            }
        }
        self.change_targets(|targets| {
            targets.import(wanted, &others)?.first().map_or(Ok(()), |first| targets.choose(&first.name))
        })
    }

    fn install_key(&mut self, target: Target) {
        let (sessions, name) = (self.sessions.clone(), target.name.clone());
        self.dialog = None;
        self.spawn_task(
            name.clone(),
            move |job| keys::install(&sessions, &target, job),
            move |workbench, key| {
                workbench.status = (Tone::Good, format!("{name} now takes the key {}", key?.display()));
                workbench.reload_targets()
            },
        );
    }

    /// Beside a running task, if the target is connected already.
    fn open_terminal(&mut self, target: Target) {
        let (sessions, project, name) = (self.sessions.clone(), self.project.clone(), target.name.clone());
        let is_connected = self.is_connected(&target);
        let open = move |job: &Job| {
            terminal::open(&terminal::words(&sessions, &target, project.as_ref(), job)?, &sessions.folders)
        };
        if is_connected {
            self.in_background(move || open(&Job::new(Cancel::default(), drop)), |_, opened| opened);
        } else {
            self.spawn_task(name, open, |workbench, opened| {
                opened.map(|()| workbench.status = (Tone::Neutral, "Ready".into()))
            });
        }
    }

    pub fn is_connected(&self, target: &Target) -> bool {
        self.sessions.live(target).is_some()
    }

    pub fn build_label(&self) -> String {
        let name = self.targets.current().name;
        let is_jetson = self.workspace.machines.get(&name).is_some_and(|known| known.is_jetson);
        format!("Build on {}", if is_jetson { "Jetson" } else { &name })
    }

    pub(super) fn reload_targets(&mut self) -> Result<()> {
        self.targets = Targets::load(&self.sessions.folders.own)?;
        Ok(())
    }

    pub(super) fn change_targets(&mut self, change: impl FnOnce(&mut Targets) -> Result<()>) -> Result<()> {
        self.targets = Targets::update(&self.sessions.folders.own, change)?;
        Ok(())
    }

    pub(super) fn edit_target(&mut self, target: Option<Target>, replacing: Option<String>) {
        self.dialog = Some(Dialog::Target(Box::new(TargetForm::new(target.unwrap_or_default(), replacing))));
    }

    /// With `connect` the form stays until the target answers, so that a mistake can be mended in place.
    pub(super) fn save_target(&mut self, connect: bool) {
        let Some(Dialog::Target(mut form)) = self.dialog.take() else { return };
        let saved = form.target().and_then(|mut target| {
            if form.replacing.is_none() {
                target.system_ssh |= openssh::is_redirected(&self.sessions.folders, &target);
            }
            self.change_targets(|targets| {
                targets.save(target.clone(), form.replacing.as_deref()).and_then(|()| targets.choose(&target.name))
            })?;
            Ok(target)
        });
        match saved {
            Err(failure) => form.outcome = Some(Err(failure)),
            Ok(target) => {
                form.replacing.inspect(|name| self.forget_machine(name));
                if !connect {
                    return;
                }
                // A pasted ssh line is now shown in its parts.
                *form = TargetForm::new(target.clone(), Some(target.name.clone()));
                form.is_connecting = true;
                self.test_target(target);
            }
        }
        self.dialog = Some(Dialog::Target(form));
    }

    pub(super) fn remove_target(&mut self, name: &str) -> Result<()> {
        self.dialog = None;
        self.forget_machine(name);
        self.change_targets(|targets| targets.remove(name))
    }

    fn forget_machine(&mut self, name: &str) {
        self.sessions.close(name);
        self.remember(|workspace| drop(workspace.machines.remove(name)));
    }

    pub(super) fn test_target(&mut self, target: Target) {
        let sessions = self.sessions.clone();
        self.spawn_task(
            target.name.clone(),
            move |job| sessions.connect(&target, job),
            |workbench, session| {
                let outcome =
                    session.map(|session| format!("{}, with {}", session.machine.summary(), session.machine.nvcc));
                if let Ok(found) = &outcome {
                    workbench.status = (Tone::Good, format!("Connected: {found}"));
                }
                match &mut workbench.dialog {
                    Some(Dialog::Target(form)) => {
                        form.offers_key =
                            workbench.notice.take_if(|notice| notice.code == Code::PasswordLogin).is_some();
                        form.outcome = Some(outcome);
                    }
                    _ => drop(outcome?),
                }
                Ok(())
            },
        );
    }
}
