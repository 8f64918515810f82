//! Runs the project whenever one of its sources is saved, here or by another editor.

use std::collections::HashSet;
use std::path::Path;

use super::documents::{Stamp, disk_state};
use super::{Work, Workbench};
use crate::finding::Result;
use crate::project::{is_compiled, is_header};

#[derive(Default)]
pub struct RunOnSave {
    /// What this window wrote, which must not come back as another editor's save.
    own_writes: HashSet<Stamp>,
    pub(super) is_due: bool,
    /// The last task that was a build or a run. Any other is waited for.
    restartable: Option<u64>,
}

impl RunOnSave {
    pub(super) fn note_own_write(&mut self, path: &Path) {
        self.own_writes.extend(disk_state(path));
    }
}

impl Workbench {
    pub(super) fn start_work(&mut self, work: Work) -> Result<()> {
        let before = self.tasks_started;
        self.run_on_save.is_due = false;
        self.start(work)?;
        self.run_on_save.restartable = Some(self.tasks_started).filter(|&task| task != before && work != Work::Debug);
        Ok(())
    }

    /// A save that the user asked for as such, unlike the one before a build.
    pub(super) fn save_and_run(&mut self, only: Option<&str>) -> Result<()> {
        let unsaved = self.documents.open.iter().filter(|document| document.is_covered_by_save(only));
        let has_source = unsaved.map(|it| &it.name).any(|it| (is_compiled(it) || is_header(it)) && self.has_file(it));
        if self.save(only)? && has_source {
            self.note_save();
        }
        Ok(())
    }

    pub(super) fn note_saves_by_others<'a>(&mut self, mut new: impl Iterator<Item = &'a Stamp>) {
        if new.any(|stamp| !self.run_on_save.own_writes.contains(stamp)) {
            self.note_save();
        }
    }

    fn note_save(&mut self) {
        if !self.project_settings().run_on_save || self.debugging.is_active() {
            return;
        }
        self.run_on_save.is_due = true;
        if self.run_on_save.restartable == Some(self.tasks_started) {
            self.stop();
        }
    }

    pub(super) fn run_if_due(&mut self) -> Result<()> {
        if !self.run_on_save.is_due || self.task.is_some() || self.dialog.is_some() || self.should_quit {
            return Ok(());
        }
        (self.wake)();
        self.start_work(Work::Run)
    }

    pub(super) fn toggle_run_on_save(&mut self) {
        let run_on_save = !self.project_settings().run_on_save;
        self.run_on_save.is_due = false;
        self.remember_for_project(|settings| settings.run_on_save = run_on_save);
    }
}
