//! The doctor's report, as it fills in.

use crate::config::manifest::Manifest;
use crate::cuda::doctor::{Check, has_error, tally};
use crate::finding::Finding;
use crate::health::doctor;
use crate::job::Event;
use crate::project::Project;
use crate::workbench::shared::{Shared, Tone};
use crate::workbench::task_handle::{TaskHandle, Update};
use crate::workbench::tasks::Role;

enum Progress {
    Examining(TaskHandle<Vec<Check>, Check>),
    Whole,
    /// The failure may name a key, so it is no part of the report's text.
    CutShort(Option<Box<Finding>>),
}

pub struct Report {
    target: String,
    checks: Vec<Check>,
    progress: Progress,
}

impl Report {
    /// Starts to examine the chosen target, with the open project's choice of Python.
    pub(super) fn start(project: Option<&Project>, shared: &mut Shared) -> Self {
        let folder = project.map(|project| project.folder.clone());
        let task = TaskHandle::start(shared, "doctor", Role::Side, shared.targets.current(), move |task| {
            // A mistake in the project's settings is for a build to report.
            let python = folder.and_then(|folder| Manifest::load(&folder).ok()).unwrap_or_default().python;
            doctor::examine(task.sessions, task.target, &python, task.job, |check| (task.report)(check.clone()))
        });
        Self { target: task.target().into(), checks: Vec::new(), progress: Progress::Examining(task) }
    }

    pub(super) fn target(&self) -> &str {
        &self.target
    }

    pub fn checks(&self) -> &[Check] {
        &self.checks
    }

    pub fn is_examining(&self) -> bool {
        matches!(self.progress, Progress::Examining(_))
    }

    pub fn is_whole(&self) -> bool {
        matches!(self.progress, Progress::Whole)
    }

    pub fn failure(&self) -> Option<&Finding> {
        match &self.progress {
            Progress::CutShort(failure) => failure.as_deref(),
            _ => None,
        }
    }

    pub fn text(&self) -> String {
        let lines = self.checks.iter().flat_map(|check| [check.line(), check.explanation()]);
        let body: String = lines.filter(|line| !line.is_empty()).map(|line| line + "\n").collect();
        let cut_short = if self.is_whole() { "" } else { " before it was cut short" };
        let version = env!("CARGO_PKG_VERSION");
        format!("Kernelpad {version}: the doctor found {}{cut_short}.\n\n{body}", tally(&self.checks))
    }

    pub(super) fn catch_up(&mut self, shared: &mut Shared) {
        while let Progress::Examining(task) = &self.progress
            && let Some(update) = task.next(shared)
        {
            match update {
                Update::Report(check) => self.checks.push(check),
                Update::Event(Event::Finding(finding)) => shared.offer_notice(finding),
                Update::Event(_) => {}
                Update::Finished(Ok(checks)) => {
                    let tone = if has_error(&checks) { Tone::Bad } else { Tone::Good };
                    shared.set_status(tone, format!("The doctor found {}", tally(&checks)));
                    self.progress = Progress::Whole;
                }
                Update::Finished(Err(failure)) if failure.is_cancelled() => self.progress = Progress::CutShort(None),
                Update::Finished(Err(failure)) => self.progress = Progress::CutShort(Some(Box::new(failure.into()))),
            }
        }
    }
}
