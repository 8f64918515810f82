//! Takes in what the project's main task reports.

use std::time::{Duration, Instant};

use super::activity::{Activity, FollowUp, Part, Purpose, Report};
use super::build::problem_of;
use super::history::Inspect;
use super::tracing::Recorded;
use super::{Runs, Surroundings};
use crate::dispatch::several;
use crate::finding::{Code, Failure, Finding, Result};
use crate::job::Event;
use crate::output::record::Record;
use crate::output::{Ending, Item, Stream};
use crate::run::detached;
use crate::words::counted;
use crate::workbench::dialogs::Dialog;
use crate::workbench::shared::{Shared, Tone};
use crate::workbench::tabs::Tab;
use crate::workbench::task_handle::Update;
use crate::workbench::work::Work;

/// How much of a frame may go to events. The rest wait for the next.
const TIME_FOR_EVENTS: Duration = Duration::from_millis(3);

impl Runs {
    pub(in crate::workbench) fn catch_up(&mut self, around: &mut Surroundings) {
        self.catch_up_with_attachment(around);
        let started = Instant::now();
        while let Some(update) = self.activity.as_ref().and_then(|activity| activity.task.next(around.shared)) {
            let outcome = self.take_update(update, around);
            around.shared.report(outcome);
            if self.activity.is_none() {
                self.status_at_end = Some(around.shared.status.clone());
            }
            if started.elapsed() >= TIME_FOR_EVENTS {
                return around.shared.workers.wake();
            }
        }
    }

    pub(super) fn send_input(&mut self, line: Option<String>) {
        let Some(activity) = &mut self.activity else { return };
        let (Some(line), Some(stdin)) = (line, &activity.stdin) else {
            activity.stdin = None;
            return;
        };
        let bytes = format!("{line}\n").into_bytes();
        stdin.send(bytes.clone()).ok();
        // It is echoed, as a terminal would.
        if let Some(record) = self.record_of_part(0) {
            record.add(&Item::Host(Stream::Stdout, bytes));
        }
    }

    fn record_of_part(&mut self, index: usize) -> Option<&mut Record> {
        self.history.record_mut(self.activity.as_ref()?.parts[index].run?)
    }

    fn take_update(&mut self, update: Update<FollowUp, Report>, around: &mut Surroundings) -> Result<()> {
        match update {
            Update::Event(Event::Traced(trace)) => {
                let Some(choice) = self.activity.as_mut().and_then(|activity| activity.trace.take()) else {
                    return Ok(());
                };
                self.tracing.take(Recorded { trace, numbering: self.build.numbering().clone() }, &choice, around)?;
            }
            Update::Event(event) => self.take_event(0, event, around.shared),
            Update::Report(Report::OnTarget(index, event)) => self.take_event_of_several(index, event, around.shared),
            Update::Report(Report::Debugger(report)) => {
                around.debugger.take_report(report, around.editor, around.shared)?;
            }
            Update::Finished(result) => {
                let Some(activity) = self.activity.take() else { return Ok(()) };
                self.drop_attachment(around);
                around.debugger.end_session();
                match result {
                    Ok(follow_up) => self.finish(&activity, follow_up, around)?,
                    Err(failure) => self.fail(&activity, failure, around.shared)?,
                }
            }
        }
        Ok(())
    }

    /// `index` is that of the part which the event is from.
    fn take_event(&mut self, index: usize, event: Event, shared: &mut Shared) {
        let peeks = if matches!(event, Event::Started(_)) { self.built_peeks() } else { Vec::new() };
        let Some(activity) = &mut self.activity else { return };
        let part = &mut activity.parts[index];
        if let Some(record) = part.run.and_then(|run| self.history.record_mut(run)) {
            event.add_to(record);
        }
        match event {
            Event::Log(line) => self.build.add_line(line),
            Event::Diagnostic(diagnostic) => self.build.add_problem(problem_of(diagnostic)),
            Event::Programs(names) => self.options.set_programs(names),
            Event::Built { ok, sent, compiled } => {
                activity.has_built = ok;
                self.build.finish(ok, sent, compiled, shared);
                self.ahead.note_build(&part.target);
            }
            Event::Started(_) => {
                self.ahead.stop(shared);
                let mut record = Record::default();
                event.add_to(&mut record);
                part.run = Some(self.history.add(record, None, self.build.numbering().clone()));
                self.history.note_peeks(peeks);
                shared.tabs.select(Tab::CONSOLE);
            }
            Event::Finding(finding) => {
                self.build.add_explanation(finding.clone());
                if part.run.is_none() {
                    shared.offer_notice(finding);
                }
            }
            Event::Ended(ending) => shared.set_status(tone_of(ending), ending.describe()),
            Event::Checked(checked) if activity.purpose == Purpose::Work(Work::Run) => {
                self.studies.take_checked_run(checked, &self.build, shared);
            }
            // The run's record or the task's handle has taken these.
            Event::State(_)
            | Event::Checked(_)
            | Event::Traced(_)
            | Event::Output(_)
            | Event::Stage(_)
            | Event::Ask(..)
            | Event::Connected(_)
            | Event::Progress(_) => {}
        }
    }

    fn take_event_of_several(&mut self, index: usize, event: Event, shared: &mut Shared) {
        let Some(activity) = &self.activity else { return };
        let target = activity.parts[index].target.clone();
        let event = match event {
            Event::Log(line) => Event::Log(format!("[{target}] {line}")),
            Event::Finding(finding) => Event::Finding(naming_target(&target, finding)),
            event => event,
        };
        let Some(event) = activity.task.take_common_event(&target, event, shared) else { return };
        let has_ended = matches!(event, Event::Ended(_));
        self.take_event(index, event, shared);
        if has_ended {
            shared.set_status(Tone::Neutral, "Waiting for the other targets…");
        }
    }

    fn finish(&mut self, activity: &Activity, follow_up: FollowUp, around: &mut Surroundings) -> Result<()> {
        let target = activity.task.target();
        match follow_up {
            FollowUp::Nothing => {}
            FollowUp::FollowLongRun => {
                note_long_run(target, true, around.shared);
                self.follow_long_run(around.shared.targets.named(target)?, around)?;
            }
            FollowUp::ShowStudy(study, result) => {
                around.shared.tabs.show(Work::Study(study).tab());
                if let Some(selection) = self.studies.take_result(study, *result, &mut self.build, around.shared) {
                    self.studies.act(selection, around.files, around.editor)?;
                }
            }
            FollowUp::Compare(results) => self.compare(&activity.parts, results, around.shared),
        }
        match activity.purpose {
            Purpose::FollowLongRun => note_long_run(target, false, around.shared),
            Purpose::Clean { then_build } => {
                around.shared.set_status(Tone::Good, "Cleaned");
                if then_build {
                    self.start(Work::Build, None, around)?;
                }
            }
            Purpose::Work(_) | Purpose::RunOnSeveral => {}
        }
        Ok(())
    }

    /// Returns the failure if it is to be shown as a notice.
    fn fail(&mut self, activity: &Activity, failure: Failure, shared: &mut Shared) -> Result<()> {
        let target = activity.task.target();
        match activity.purpose {
            Purpose::FollowLongRun if failure.is_cancelled() => {
                shared.set_status(Tone::Neutral, format!("Left running on {target}"));
                return Ok(());
            }
            _ if failure.is_cancelled() => return Ok(()),
            Purpose::FollowLongRun if detached::is_over(&failure) => note_long_run(target, false, shared),
            Purpose::Work(work) if failure.code == Code::SeveralPrograms => {
                shared.set_ready();
                shared.show_dialog(Dialog::ChooseProgram(self.options.programs().to_vec(), work));
                return Ok(());
            }
            Purpose::Work(_) if failure.place.is_some() => self.build.add_problem(failure.clone().into()),
            _ => {}
        }
        self.add_to_run(&activity.parts[0], failure.clone().into());
        Err(failure)
    }

    fn add_to_run(&mut self, part: &Part, finding: Finding) {
        if let Some(record) = part.run.and_then(|run| self.history.record_mut(run)) {
            record.findings.push(finding);
        }
    }

    fn compare(&mut self, parts: &[Part], results: Vec<Result<Option<Ending>>>, shared: &mut Shared) {
        let first_pair = several::comparisons(&results).first().copied();
        let mut failed_on = Vec::new();
        for (part, result) in parts.iter().zip(results) {
            if !result.as_ref().is_ok_and(|ending| ending.is_some_and(Ending::is_success)) {
                failed_on.push(part.target.as_str());
            }
            if let Err(failure) = result {
                let finding = naming_target(&part.target, failure.on_target(&part.target).into());
                crate::log::note_failure(&finding);
                self.add_to_run(part, finding.clone());
                self.build.add_problem(finding.clone());
                shared.notice = Some(finding);
            }
        }
        if let Some([Some(first), Some(second)]) = first_pair.map(|pair| pair.map(|index| parts[index].run)) {
            self.history.change(Inspect::Run(first));
            self.history.change(Inspect::CompareWith(Some(second)));
        }
        if failed_on.is_empty() {
            shared.set_status(Tone::Good, format!("Finished on {}", counted(parts.len() as u64, "target")));
        } else {
            shared.set_status(Tone::Bad, format!("Failed on {}", failed_on.join(", ")));
        }
    }
}

fn tone_of(ending: Ending) -> Tone {
    if ending.stopped {
        Tone::Neutral
    } else if ending.is_success() {
        Tone::Good
    } else {
        Tone::Bad
    }
}

fn naming_target(target: &str, finding: Finding) -> Finding {
    Finding { message: format!("On {target}: {}", finding.message), ..finding }
}

/// Remembers whether the target has a long run of this project whose end the window has not seen.
fn note_long_run(target: &str, is_unfinished: bool, shared: &mut Shared) {
    let target = target.to_owned();
    shared.preferences.change_project(move |settings| {
        settings.detached_on.retain(|name| *name != target);
        if is_unfinished {
            settings.detached_on.push(target.clone());
        }
    });
}
