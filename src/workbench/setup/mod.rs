//! Making a project, and saying how it is built and run.

mod long_run;
pub mod manifest_form;
mod run_form;
mod several;
mod transfers;

use std::path::PathBuf;

pub use manifest_form::ManifestForm;
pub use run_form::RunForm;
pub use several::SeveralForm;
pub use transfers::NewProject;

use super::dialog::Dialog;
use super::{Action, Tone, Work, Workbench};
use crate::config::manifest::{self, Manifest};
use crate::cuda::Configuration;
use crate::finding::{Code, Failure, Finding, Result, Severity};
use crate::project::Project;
use crate::project::fixes::Fixes;
use crate::remote::download::Written;

pub enum Change {
    EditRunSettings,
    EditManifest,
    NewProject {
        from_target: bool,
    },
    /// Asks for the new project's folder with this picker.
    Browse(fn(&Workbench) -> Option<Action>),
    FolderChosen(PathBuf),
    ListWritten,
    ChooseSeveral,
    FollowLongRun,
    StopLongRun,
    /// Does what the open form is for.
    Submit,
    /// A built-in configuration or one of the project's.
    ChooseConfiguration(String),
    ChooseRun(Option<String>),
    /// And then does the work that needed it.
    ChooseProgram(String, Option<Work>),
    Clean {
        then_build: bool,
    },
    Fix(Box<Finding>),
    UndoFix,
    DismissFix,
}

#[derive(Clone)]
pub enum Form {
    Run(RunForm),
    Several(SeveralForm),
    Manifest(ManifestForm),
    New(NewProject),
    Program(Vec<String>, Work),
    /// Each with whether it is wanted.
    Fetch(Vec<(Written, bool)>),
}

/// Forgotten when another project is opened.
#[derive(Default)]
pub struct Setup {
    /// `NAME=value` lines for runs. They may hold secrets, so they are never stored.
    pub(super) environment: String,
    /// As last read without a mistake.
    pub manifest: Manifest,
    /// Those that the last build found.
    pub programs: Vec<String>,
    pub last_fix: Option<String>,
    pub(super) last_work: Option<Work>,
    /// The targets of the last run on several, each with its run once that has started.
    several: Vec<(String, Option<u64>)>,
}

impl Workbench {
    pub(super) fn change_setup(&mut self, change: Change) -> Result<()> {
        match change {
            Change::EditRunSettings => self.show_form(Form::Run(RunForm {
                settings: self.project_settings(),
                environment: self.setup.environment.clone(),
            })),
            Change::EditManifest => {
                if self.save(Some(manifest::FILE))? {
                    self.reload_manifest()?;
                    self.show_form(Form::Manifest(ManifestForm::new(self.setup.manifest.clone())));
                }
            }
            Change::NewProject { from_target } => self.show_form(Form::New(self.new_project_form(from_target))),
            Change::Browse(ask) => ask(self).map_or(Ok(()), |action| self.perform(action))?,
            Change::FolderChosen(folder) => {
                self.new_project().into_iter().for_each(|form| form.location = folder.display().to_string())
            }
            Change::ListWritten => self.list_written()?,
            Change::ChooseSeveral => self.choose_several(),
            Change::FollowLongRun => self.follow_long_run(&self.targets.current().name)?,
            Change::StopLongRun => self.stop_long_run()?,
            Change::Submit => self.submit()?,
            Change::ChooseConfiguration(name) => {
                let built_in = Configuration::ALL.into_iter().find(|it| it.name() == name);
                self.remember(|workspace| workspace.configuration = built_in.unwrap_or(workspace.configuration));
                self.remember_for_project(|settings| settings.configuration = built_in.is_none().then(|| name.clone()));
            }
            Change::ChooseRun(name) => self.remember_for_project(|settings| settings.run.clone_from(&name)),
            Change::ChooseProgram(name, work) => {
                self.dialog = None;
                self.remember_for_project(|settings| (settings.program, settings.run) = (Some(name.clone()), None));
                // The source that is shown is the one that runs.
                if self.has_file(&name) {
                    self.show(&name, None)?;
                }
                work.map_or(Ok(()), |work| self.start(work))?;
            }
            Change::Clean { then_build } => self.clean(then_build)?,
            Change::Fix(finding) => self.fix(&finding)?,
            Change::UndoFix => self.undo_fix()?,
            Change::DismissFix => self.setup.last_fix = None,
        }
        Ok(())
    }

    pub(super) fn show_form(&mut self, form: Form) {
        self.dialog = Some(Dialog::Setup(Box::new(form)));
    }

    fn form(&mut self) -> Option<&mut Form> {
        if let Some(Dialog::Setup(form)) = &mut self.dialog { Some(form) } else { None }
    }

    fn new_project(&mut self) -> Option<&mut NewProject> {
        if let Form::New(form) = self.form()? { Some(form) } else { None }
    }

    pub(super) fn open_project_or_fail(&self) -> Result<Project> {
        self.project
            .clone()
            .ok_or_else(|| Failure::new(Code::BadProject, "Nothing is open.", "Open a .cu file or a folder."))
    }

    pub(super) fn reload_manifest(&mut self) -> Result<()> {
        self.setup.manifest = Manifest::load(&self.open_project_or_fail()?.folder)?;
        Ok(())
    }

    /// The project's own configuration if one is chosen and still exists, else the built-in one.
    pub fn configuration_name(&self) -> String {
        let own =
            self.project_settings().configuration.filter(|name| self.setup.manifest.variants().any(|it| it == name));
        own.unwrap_or_else(|| self.workspace.configuration.name().into())
    }

    pub fn run_name(&self) -> Option<String> {
        self.project_settings().run.filter(|name| self.setup.manifest.run.contains_key(name))
    }

    /// The sources shown last and the program picked last, in that order.
    pub fn preferred_programs(&self) -> Vec<String> {
        self.program.iter().cloned().chain(self.project_settings().program).collect()
    }

    fn submit(&mut self) -> Result<()> {
        match self.form().cloned() {
            Some(Form::Run(RunForm { settings, environment })) => {
                (self.setup.environment, self.dialog) = (environment, None);
                self.remember_for_project(|stored| {
                    (stored.arguments, stored.folder, stored.plain) =
                        (settings.arguments.clone(), settings.folder.clone(), settings.plain);
                    stored.detach = settings.detach;
                });
            }
            Some(Form::Several(form)) => form.chosen().map_or(Ok(()), |targets| self.run_on_several(targets))?,
            Some(Form::Manifest(form)) => {
                form.manifest()?.save(&self.open_project_or_fail()?.folder)?;
                self.dialog = None;
                self.reload_manifest()?;
                self.refresh()?;
            }
            Some(Form::New(form)) => self.make_project(&form),
            Some(Form::Fetch(files)) => self.fetch(files.into_iter().filter(|it| it.1).map(|it| it.0).collect())?,
            Some(Form::Program(..)) | None => {}
        }
        Ok(())
    }

    fn fix(&mut self, finding: &Finding) -> Result<()> {
        let (project, Some(remedy)) = (self.open_project_or_fail()?, &finding.remedy) else { return Ok(()) };
        if !self.save(None)? {
            return Ok(());
        }
        if Fixes::new(&self.sessions.folders, &project).make(remedy)? {
            self.setup.last_fix = Some(remedy.title.clone());
        }
        self.build.problems.retain(|problem| problem != finding);
        self.notice = None;
        self.refresh()?;
        let redo = self.setup.last_work.filter(|_| finding.severity == Severity::Error && self.task.is_none());
        redo.map_or(Ok(()), |work| self.start(work))
    }

    fn undo_fix(&mut self) -> Result<()> {
        if self.save(None)? {
            self.setup.last_fix = None;
            let titles = Fixes::new(&self.sessions.folders, &self.open_project_or_fail()?).undo()?;
            self.status = (Tone::Neutral, format!("Undone: {}", titles.join("; ")));
            self.refresh()?;
        }
        Ok(())
    }
}
