//! A run that outlives the connection: starting it, returning to it, and stopping it.

use crate::cancel::Cancel;
use crate::finding::Result;
use crate::job::Job;
use crate::run::detached;
use crate::workbench::{InspectorTab, Tone, Workbench};

impl Workbench {
    /// Whether the chosen target has a long run of this project whose end the window has not seen.
    pub fn has_long_run(&self) -> bool {
        self.project_settings().detached_on.contains(&self.targets.current().name)
    }

    pub(in crate::workbench) fn note_long_run(&mut self, target: &str, is_unfinished: bool) {
        self.remember_for_project(|settings| {
            settings.detached_on.retain(|name| name != target);
            settings.detached_on.extend(is_unfinished.then(|| target.into()));
        });
    }

    pub(in crate::workbench) fn follow_long_run(&mut self, target: &str) -> Result<()> {
        let (project, target) = (self.open_project_or_fail()?, self.targets.named(target)?);
        let (sessions, name) = (self.sessions.clone(), target.name.clone());
        self.spawn_task(
            name.clone(),
            move |job| detached::follow(&*sessions.get(&target, job)?, &project, job),
            move |workbench, outcome| {
                if outcome.as_ref().err().is_none_or(detached::is_over) {
                    workbench.note_long_run(&name, false);
                }
                outcome.map(drop)
            },
        );
        self.task.iter_mut().for_each(|task| task.only_follows = true);
        self.inspector_tab = InspectorTab::KernelOutput;
        Ok(())
    }

    /// The task that follows it goes on, and shows its end.
    pub(super) fn stop_long_run(&mut self) -> Result<()> {
        let Some(task) = &self.task else { return Ok(()) };
        let (project, target) = (self.open_project_or_fail()?, self.targets.named(&task.target)?);
        let (sessions, job) = (self.sessions.clone(), Job::new(Cancel::default(), drop));
        self.status = (Tone::Neutral, "Stopping…".into());
        self.in_background(move || detached::stop(&*sessions.get(&target, &job)?, &project, &job), |_, result| result);
        Ok(())
    }
}
