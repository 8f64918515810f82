//! New and imported projects, fetched files, and cleaning.

use std::path::PathBuf;

use super::Form;
use crate::config::files::typed_path;
use crate::config::target::Target;
use crate::finding::{Code, Failure, Result};
use crate::job::Job;
use crate::project::templates::Template;
use crate::remote::Sessions;
use crate::remote::download::{self, Written};
use crate::words::counted;
use crate::workbench::{Tone, Work, Workbench};

#[derive(Clone, Default)]
pub struct NewProject {
    pub name: String,
    pub location: String,
    pub template: Template,
    /// For an import: the target's name, and the folder there.
    pub remote: Option<(String, String)>,
    pub is_importing: bool,
    pub failure: Option<Failure>,
}

impl NewProject {
    /// An import is named after its folder unless it is given a name.
    pub fn folder(&self) -> Result<PathBuf> {
        let remote =
            self.remote.as_ref().and_then(|(_, folder)| folder.trim().rsplit('/').find(|part| !part.is_empty()));
        let name = Some(self.name.trim()).filter(|name| !name.is_empty()).or(remote).unwrap_or_default();
        let wrong = |message: &str, fix| Failure::new(Code::BadProject, message, fix);
        if matches!(name, "" | "." | ".." | "~") || name.contains(['/', '\\']) {
            return Err(wrong("The project needs a plain name.", "It becomes the name of its folder."));
        }
        let location = typed_path(&self.location)
            .ok_or_else(|| wrong("The project needs a location.", "Choose the folder to put it in."))?;
        Ok(location.join(name))
    }
}

impl Workbench {
    pub(super) fn new_project_form(&self, from_target: bool) -> NewProject {
        let own = self.project.as_ref().filter(|project| !project.folder.starts_with(&self.sessions.folders.own));
        let beside = own.and_then(|project| Some(project.path().parent()?.display().to_string()));
        let remote = from_target.then(|| (self.targets.current().name, String::new()));
        NewProject { location: beside.unwrap_or_else(|| "~/cuda".into()), remote, ..NewProject::default() }
    }

    pub(super) fn make_project(&mut self, form: &NewProject) {
        let made = form.folder().and_then(|folder| match form.remote.clone() {
            None => form.template.create(&folder).and_then(|_| self.open(folder)),
            Some((_, remote)) => {
                self.new_project().into_iter().for_each(|form| form.is_importing = true);
                let import = move |sessions: &Sessions, target: &Target, job: &Job| {
                    download::import(&*sessions.get(target, job)?, remote.trim(), &folder, job).map(|_| folder)
                };
                self.on_target(import, |workbench, folder| {
                    let opened = folder.and_then(|folder| workbench.open(folder));
                    opened
                        .map(|()| workbench.status = (Tone::Good, "Imported".into()))
                        .or_else(|failure| workbench.fail_in_form(failure))
                });
                Ok(())
            }
        });
        self.attempt(|workbench| made.or_else(|failure| workbench.fail_in_form(failure)));
    }

    /// Leaves the failure to be shown elsewhere if the form has been closed.
    fn fail_in_form(&mut self, failure: Failure) -> Result<()> {
        let form = self.new_project().ok_or_else(|| failure.clone())?;
        (form.failure, form.is_importing) = (Some(failure), false);
        Ok(())
    }

    pub(super) fn list_written(&mut self) -> Result<()> {
        let project = self.open_project_or_fail()?;
        self.on_target(
            move |sessions, target, job| download::written(&*sessions.get(target, job)?, &project, job),
            |workbench, files| {
                workbench.show_form(Form::Fetch(files?.into_iter().map(|file| (file, true)).collect()));
                workbench.status = (Tone::Neutral, "Ready".into());
                Ok(())
            },
        );
        Ok(())
    }

    pub(super) fn fetch(&mut self, files: Vec<Written>) -> Result<()> {
        let (project, count) = (self.open_project_or_fail()?, counted(files.len() as u64, "file"));
        self.dialog = None;
        self.on_target(
            move |sessions, target, job| download::fetch(&*sessions.get(target, job)?, &project, &files, None, job),
            move |workbench, folder| {
                folder
                    .map(|folder| workbench.status = (Tone::Good, format!("Fetched {count} into {}", folder.display())))
            },
        );
        Ok(())
    }

    pub(super) fn clean(&mut self, then_build: bool) -> Result<()> {
        let project = self.open_project_or_fail()?;
        self.on_target(
            move |sessions, target, job| sessions.clean(target, &project, job),
            move |workbench, cleaned| {
                workbench.status = cleaned.map(|()| (Tone::Good, "Cleaned".into()))?;
                if then_build { workbench.start(Work::Build) } else { Ok(()) }
            },
        );
        Ok(())
    }
}
