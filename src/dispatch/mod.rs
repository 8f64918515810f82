//! The jobs that the preview can do as well as a real target.

use std::path::PathBuf;

use crossbeam_channel::Receiver;

use super::project::Project;
use super::session::Sessions;
use super::{Job, build, preview, run};
use crate::config::target::Target;
use crate::finding::Result;
use crate::output::Ending;

impl Sessions {
    /// Whether the project compiles. `inspects` also looks for libraries that its programs would miss.
    pub fn build(&self, target: &Target, request: &build::Request, inspects: bool, job: &Job) -> Result<bool> {
        if target.is_preview() {
            preview::build(&self.folders, request, job)
        } else {
            build::build(&*self.get(target, job)?, request, inspects, job)
        }
    }

    /// `None` where the program does not compile.
    pub fn run(
        &self,
        target: &Target,
        request: &run::Request,
        stdin: Receiver<Vec<u8>>,
        job: &Job,
    ) -> Result<Option<Ending>> {
        if target.is_preview() {
            preview::run(&self.folders, request, stdin, job)
        } else {
            run::run(&*self.get(target, job)?, request, stdin, job)
        }
    }

    pub fn clean(&self, target: &Target, project: &Project, job: &Job) -> Result<()> {
        if target.is_preview() {
            preview::clean(&self.folders, project)
        } else {
            build::clean(&*self.get(target, job)?, project, job)
        }
    }

    pub fn recording(&self) -> Result<PathBuf> {
        preview::recording(&self.folders)
    }
}
