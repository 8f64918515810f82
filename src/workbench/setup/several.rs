//! Runs on several targets at once, as one task.

use super::Form;
use crate::config::target::Target;
use crate::dispatch::several::{self, MOST_TARGETS};
use crate::finding::{Failure, Finding, Result};
use crate::job::{Event, Job};
use crate::output::Ending;
use crate::words::counted;
use crate::workbench::inspector::Inspect;
use crate::workbench::{InspectorTab, Message, Tone, Workbench};

/// Each target, with whether it takes part.
#[derive(Clone)]
pub struct SeveralForm(pub Vec<(Target, bool)>);

impl SeveralForm {
    pub fn chosen(&self) -> Option<Vec<Target>> {
        let chosen: Vec<_> = self.0.iter().filter(|it| it.1).map(|it| it.0.clone()).collect();
        (2..=MOST_TARGETS).contains(&chosen.len()).then_some(chosen)
    }
}

impl Workbench {
    pub(super) fn choose_several(&mut self) {
        let (last, current) = (&self.setup.several, self.targets.current().name);
        let is_chosen =
            |name: &String| if last.is_empty() { *name == current } else { last.iter().any(|it| it.0 == *name) };
        let choices = self.targets.all().map(|target| (is_chosen(&target.name), target));
        self.show_form(Form::Several(SeveralForm(choices.map(|(is_chosen, target)| (target, is_chosen)).collect())));
    }

    pub(super) fn run_on_several(&mut self, targets: Vec<Target>) -> Result<()> {
        self.dialog = None;
        let Some(mut request) = self.prepare_work()? else { return Ok(()) };
        request.invocation.interactive = false;
        self.setup.several = targets.iter().map(|target| (target.name.clone(), None)).collect();
        let (sessions, number, post) = (self.sessions.clone(), self.tasks_started + 1, self.poster());
        let sink = move |index, event| {
            post(Message::Continue(Box::new(move |workbench| {
                if workbench.tasks_started == number {
                    workbench.take_event_of(index, event);
                }
                Ok(())
            })))
        };
        let (first, no_input) = (targets[0].name.clone(), crossbeam_channel::bounded(0).1);
        let run = move |job: &Job| {
            let results = several::run(&sessions, &targets, &request, no_input, job, sink);
            job.cancel.check().map(|()| results)
        };
        self.spawn_task(first, run, |workbench, results| results.map(|results| workbench.compare_several(results)));
        self.inspector_tab = InspectorTab::KernelOutput;
        Ok(())
    }

    /// For the moment the task stands for that target alone.
    fn take_event_of(&mut self, index: usize, event: Event) {
        let (Some(task), Some((name, run))) = (&mut self.task, self.setup.several.get(index).cloned()) else { return };
        let event = match event {
            Event::Log(line) => Event::Log(format!("[{name}] {line}")),
            Event::Finding(finding) => Event::Finding(about_target(&name, finding)),
            event => event,
        };
        let (own_name, has_ended) = (std::mem::replace(&mut task.target, name), matches!(event, Event::Ended(_)));
        task.run = run;
        self.take_event(event);
        if let Some(task) = &mut self.task {
            (task.target, self.setup.several[index].1) = (own_name, task.run);
        }
        if has_ended {
            self.status = (Tone::Neutral, "Waiting for the other targets…".into());
        }
    }

    fn compare_several(&mut self, results: Vec<Result<Option<Ending>, Failure>>) {
        let (mut ran, mut failed) = (Vec::new(), Vec::new());
        for ((name, run), result) in self.setup.several.clone().into_iter().zip(results) {
            if !result.as_ref().is_ok_and(|ending| ending.is_some_and(Ending::is_success)) {
                failed.push(name.clone());
            }
            match result {
                Ok(_) => ran.extend(run),
                Err(failure) => {
                    let finding = about_target(&name, failure.into());
                    let record = run.and_then(|run| self.inspector.record_mut(run));
                    record.into_iter().for_each(|record| record.findings.push(finding.clone()));
                    self.build.problems.push(finding.clone());
                    self.notice = Some(finding);
                }
            }
        }
        if let [first, second, ..] = ran[..] {
            self.inspector.change(Inspect::Run(first));
            self.inspector.change(Inspect::CompareWith(Some(second)));
        }
        self.status = match failed.is_empty() {
            true => (Tone::Good, format!("Finished on {}", counted(ran.len() as u64, "target"))),
            false => (Tone::Bad, format!("Failed on {}", failed.join(", "))),
        };
    }
}

fn about_target(name: &str, finding: Finding) -> Finding {
    Finding { message: format!("On {name}: {}", finding.message), ..finding }
}
