//! The thread that is being followed, and where it stands.

use std::collections::HashMap;

use crate::output::{Site, ThreadId};
use crate::trace::steps::{Action, Step};
use crate::trace::{Coverage, Trace};

/// Values beside the source come from this many steps before the current one.
const STEPS_IN_MARGIN: usize = 1000;
const MOST_VALUES_IN_NOTE: usize = 4;

pub struct Following {
    pub thread: ThreadId,
    pub coverage: Coverage,
    pub steps: Vec<Step>,
    pub index: usize,
    /// For each line, what the thread did when it was last there.
    pub notes: Vec<(Site, String)>,
}

impl Following {
    pub(super) fn new(trace: &Trace, thread: ThreadId) -> Self {
        Self { thread, coverage: trace.coverage(thread), steps: trace.steps(thread), index: 0, notes: Vec::new() }
    }

    pub fn step(&self) -> Option<&Step> {
        self.steps.get(self.index)
    }

    /// The step with this order, or else the first that is no parameter.
    pub(super) fn index_of(&self, order: Option<u32>) -> usize {
        let is_wanted = |step: &Step| match order {
            Some(order) => step.moment.order == order,
            None => !matches!(step.action, Action::Parameter(..)),
        };
        self.steps.iter().position(is_wanted).unwrap_or(0)
    }

    /// The step that stands for the current one of `earlier`, which is the same thread in another recording.
    pub(super) fn index_like(&self, earlier: &Self) -> Option<usize> {
        let wanted = earlier.step()?;
        let is_alike = |step: &Step| match (&step.action, &wanted.action) {
            (Action::Access { kind, space, .. }, Action::Access { kind: wanted_kind, space: wanted_space, .. }) => {
                step.site == wanted.site && kind == wanted_kind && space == wanted_space
            }
            (Action::Branch(..), Action::Branch(..)) => step.statements == wanted.statements,
            _ => false,
        };
        let alike_before = earlier.steps[..earlier.index].iter().filter(|step| is_alike(step)).count();
        let mut alike = (0..self.steps.len()).filter(|&index| is_alike(&self.steps[index]));
        alike.nth(alike_before).or_else(|| self.steps.iter().position(|step| step.statements >= wanted.statements))
    }

    pub(super) fn select(&mut self, trace: &Trace, index: usize) {
        self.index = index.min(self.steps.len().saturating_sub(1));
        let Some(so_far) = self.steps.get(self.index.saturating_sub(STEPS_IN_MARGIN)..=self.index) else { return };
        let mut last_visits = HashMap::new();
        for visit in so_far.chunk_by(|one, next| one.site == next.site) {
            last_visits.insert(&visit[0].site, visit);
        }
        self.notes = last_visits.into_iter().map(|(site, visit)| (site.clone(), note_of(trace, visit))).collect();
    }
}

/// A variable says more than the accesses that led to it. A loop on one line shows only its newest values.
fn note_of(trace: &Trace, visit: &[Step]) -> String {
    let has_variable = visit.iter().any(|step| matches!(step.action, Action::Assign(..)));
    let mut names = Vec::new();
    let mut texts = Vec::new();
    // A true condition needs no note, since the notes of its body show it.
    let is_false = visit.last().is_some_and(|step| matches!(step.action, Action::Branch(_, false)));
    for step in visit.iter().rev() {
        match &step.action {
            Action::Assign(name, _) if !names.contains(&name) => names.push(name),
            Action::Parameter(_, value) if value.is_number() => {}
            Action::Access { .. } if !has_variable => {}
            _ => continue,
        }
        texts.insert(0, trace.step_text(step));
        if texts.len() == MOST_VALUES_IN_NOTE {
            break;
        }
    }
    let note = texts.join(", ");
    if is_false { format!("{note} → false").trim_start().into() } else { note }
}
