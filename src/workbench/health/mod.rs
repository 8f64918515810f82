//! The doctor and the monitor.

mod monitor;

pub use monitor::{Monitor, SPAN};

use super::{BottomTab, InspectorTab, Message, Tone, Workbench};
use crate::cuda::doctor::{Check, has_error, tally};
use crate::finding::Finding;
use crate::health::doctor;

pub enum Care {
    Examine,
    /// Connects if need be, which the monitor never does by itself.
    Watch,
}

#[derive(Default)]
pub struct Health {
    report: Option<Report>,
    pub monitor: Monitor,
}

pub struct Report {
    target: String,
    /// The number of the task that fills it.
    task: u64,
    pub checks: Vec<Check>,
    pub is_whole: bool,
    /// Why it is not whole. This may name a key, so it is no part of the text.
    pub failure: Option<Finding>,
}

impl Report {
    pub fn text(&self) -> String {
        let lines = self.checks.iter().flat_map(|check| [check.line(), check.explanation()]);
        let body: String = lines.filter(|line| !line.is_empty()).map(|line| line + "\n").collect();
        let cut_short = if self.is_whole { "" } else { " before it was cut short" };
        let (version, found) = (env!("CARGO_PKG_VERSION"), tally(&self.checks));
        format!("Kernelpad {version}: the doctor found {found}{cut_short}.\n\n{body}")
    }
}

impl Workbench {
    /// The chosen target's.
    pub fn doctors_report(&self) -> Option<&Report> {
        self.health.report.as_ref().filter(|report| report.target == self.targets.current().name)
    }

    pub fn is_examining(&self) -> bool {
        self.task.is_some() && self.health.report.as_ref().is_some_and(|report| report.task == self.tasks_started)
    }

    pub(super) fn care(&mut self, care: Care) {
        match care {
            Care::Examine => self.examine(),
            Care::Watch => {
                self.bottom_tab = BottomTab::Monitor;
                self.health.monitor.pause();
                if self.task.is_none() && self.sessions.live(&self.targets.current()).is_none() {
                    self.on_target(
                        |sessions, target, job| sessions.get(target, job).map(drop),
                        |workbench, result| result.map(|()| workbench.status = (Tone::Good, "Connected".into())),
                    );
                }
            }
        }
    }

    fn examine(&mut self) {
        self.stop_building_ahead();
        let (target, task, post) = (self.targets.current().name, self.tasks_started + 1, self.poster());
        self.health.report = Some(Report { target, task, checks: Vec::new(), is_whole: false, failure: None });
        self.inspector_tab = InspectorTab::Doctor;
        let add = move |check: &Check| {
            let check = check.clone();
            post(Message::Continue(Box::new(move |workbench| {
                if let Some(report) = workbench.health.report.as_mut().filter(|report| report.task == task) {
                    report.checks.push(check);
                }
                Ok(())
            })));
        };
        self.on_target(
            |sessions, target, job| doctor::examine(sessions, target, job, add),
            |workbench, result| {
                if let Ok(checks) = &result {
                    let tone = if has_error(checks) { Tone::Bad } else { Tone::Good };
                    workbench.status = (tone, format!("The doctor found {}", tally(checks)));
                }
                if let Some(report) = &mut workbench.health.report {
                    (report.is_whole, report.failure) = (result.is_ok(), result.err().map(Finding::from));
                }
                Ok(())
            },
        );
    }
}
