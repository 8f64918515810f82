//! Has the target compile the editor's text after each pause in typing.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use crossbeam_channel::unbounded;

use super::tasks::{errors_of_failed_build, problem_of};
use super::{Message, Tone, Work, Workbench};
use crate::cancel::Cancel;
use crate::cuda::Configuration;
use crate::finding::{Code, Finding, Result};
use crate::job::{Event, Job};
use crate::text::Version;
use crate::{build, run};

const PAUSE: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Ahead {
    /// Where the user has built the open project. Until then nothing of it is run there.
    built_on: HashSet<String>,
    /// Of the unsaved files, at the last look.
    versions: Vec<Version>,
    due: Option<Instant>,
    has_timer: bool,
    /// When the build that is under way was asked for.
    running: Option<Instant>,
    /// Builds that were asked for before this say nothing any more.
    outdated: Option<Instant>,
    verdict: Option<(Tone, String)>,
}

impl Ahead {
    /// Something that goes into the program may have changed.
    pub(super) fn note_change(&mut self) {
        self.due = Some(Instant::now() + PAUSE);
    }

    pub(super) fn note_build(&mut self, target: String) {
        self.built_on.insert(target);
    }

    pub(super) fn silence(&mut self) {
        (self.outdated, self.running, self.verdict) = (Some(Instant::now()), None, None);
    }

    pub(super) fn leave_project(&mut self) {
        self.built_on.clear();
        self.silence();
    }

    pub fn status(&self) -> Option<(Tone, &str)> {
        let verdict = self.verdict.as_ref().map(|(tone, text)| (*tone, text.as_str()));
        self.running.map(|_| (Tone::Neutral, "Building ahead…")).or(verdict)
    }
}

impl Workbench {
    /// A cluster's login node is shared by many, so there it has to be asked for.
    pub fn builds_ahead(&self) -> bool {
        let target = self.targets.current();
        !target.is_preview() && self.workspace.build_ahead.get(&target.name).copied().unwrap_or(target.slurm.is_none())
    }

    pub(super) fn toggle_build_ahead(&mut self) {
        let (target, is_on) = (self.targets.current(), !self.builds_ahead());
        self.remember(|workspace| _ = workspace.build_ahead.insert(target.name.clone(), is_on));
        self.stop_building_ahead();
    }

    pub(super) fn stop_building_ahead(&mut self) {
        self.sessions.stop_building_ahead();
        self.ahead.silence();
    }

    pub(super) fn build_ahead_if_due(&mut self) {
        let edited = self.documents.open.iter().filter(|document| document.is_edited());
        let versions: Vec<_> = edited.map(|document| document.buffer.version()).collect();
        if versions != self.ahead.versions {
            self.ahead.versions = versions;
            self.ahead.note_change();
        }
        let is_free = self.task.is_none() && !self.ahead.built_on.is_empty() && !self.ahead.has_timer;
        let Some(due) = self.ahead.due.filter(|_| is_free) else { return };
        if let Some(wait) = due.checked_duration_since(Instant::now()) {
            self.ahead.has_timer = true;
            let wake = |workbench: &mut Self, ()| {
                workbench.ahead.has_timer = false;
                Ok(())
            };
            return self.in_background(move || std::thread::sleep(wait), wake);
        }
        self.ahead.due = None;
        self.build_ahead();
    }

    fn build_ahead(&mut self) {
        let target = self.targets.current();
        let is_wanted = self.builds_ahead()
            && self.ahead.built_on.contains(&target.name)
            && !self.project_settings().detached_on.contains(&target.name);
        // It never connects, which might mean asking for a password.
        let Some(session) = self.sessions.live(&target).filter(|_| is_wanted) else { return self.ahead.silence() };
        // A mistake in the settings may be half typed; Run reports it.
        let Ok(run::Request { build: mut request, .. }) = self.request() else { return self.ahead.silence() };
        if self.setup.last_work == Some(Work::Debug) {
            request.configuration = Configuration::Debug;
        }
        let open = self.documents.open.iter();
        let moments: Vec<_> = open.clone().map(|it| (it.name.clone(), it.buffer.moment())).collect();
        let texts: Vec<_> = open
            .filter(|it| it.is_edited())
            .map(|it| (it.name.clone(), it.encoding, it.buffer.rope().clone()))
            .collect();

        let (asked, post, (found, diagnostics)) = (Instant::now(), self.poster(), unbounded());
        let job = Job::new(Cancel::default(), move |event| match event {
            Event::Stage(_) => post(Message::Continue(Box::new(move |workbench| {
                if Some(asked) > workbench.ahead.outdated {
                    (workbench.ahead.running, workbench.ahead.outdated) = (Some(asked), Some(asked));
                }
                Ok(())
            }))),
            Event::Diagnostic(diagnostic) => drop(found.send(problem_of(diagnostic))),
            _ => {}
        });
        let build = move || {
            let edits = texts
                .into_iter()
                .filter_map(|(name, encoding, text)| Some((name, encoding.encode(&text.to_string())?)));
            build::ahead::build(&session, &request, edits.collect(), asked, &job)
        };
        self.in_background(build, move |workbench, outcome| {
            let has_failed_early = outcome.is_err() && Some(asked) > workbench.ahead.outdated;
            if workbench.ahead.running.take_if(|running| *running == asked).is_some() || has_failed_early {
                workbench.take_build_ahead(outcome, diagnostics.try_iter().collect(), &moments);
            }
            Ok(())
        });
    }

    fn take_build_ahead(&mut self, outcome: Result<Option<bool>>, found: Vec<Finding>, moments: &[(String, usize)]) {
        self.ahead.verdict = match &outcome {
            Ok(Some(true)) => Some((Tone::Good, "Built ahead".into())),
            Ok(Some(false)) => Some((Tone::Bad, format!("{} as typed", errors_of_failed_build(&found)))),
            Err(failure) if !failure.is_cancelled() => {
                Some((Tone::Bad, format!("Not built ahead: {}", failure.message)))
            }
            _ => None,
        };
        let Ok(Some(compiles)) = outcome else { return };
        // The last build's verdict is on other text.
        if self.build.has_failed || self.setup.last_work == Some(Work::Build) {
            self.status = (Tone::Neutral, "Ready".into());
        }
        // What a run or Check found stays; what explained a failed build goes with its errors.
        if compiles && std::mem::take(&mut self.build.has_failed) {
            self.notice.take_if(|notice| self.build.problems.contains(notice));
            self.build.problems.clear();
        }
        self.build.problems.retain(|problem| problem.code != Code::Diagnostic);
        self.build.problems.extend(found);
        self.documents.mark_compiled(moments);
    }
}
