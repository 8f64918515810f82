//! Finds the step that made the first NaN or infinity.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::Trace;
use super::marks::{COMPUTED_BIT, MarkKind};
use super::recording::{AccessKind, Kind};
use super::steps::{Action, Step};
use super::value::Value;
use crate::output::{Site, ThreadId};

/// First NaN looks at the steps of this many threads, of those that hold a NaN or an infinity.
const MOST_NAN_THREADS: usize = 4096;

impl Trace {
    /// The first recorded step that made a NaN or an infinity from finite values, or else a NaN from infinities.
    pub fn first_nan(&self) -> Option<Step> {
        self.first_to_make(Value::is_non_finite).or_else(|| self.first_to_make(Value::is_nan))
    }

    /// The first recorded step that made a bad value from values of which none is bad.
    fn first_to_make(&self, is_bad: fn(Value) -> bool) -> Option<Step> {
        let mut first_orders = HashMap::new();
        for entry in self.recording.entries() {
            let is_computed = entry.kind == Kind::Value && entry.subject() & COMPUTED_BIT != 0;
            if !is_computed && entry.kind != Kind::Access(AccessKind::Store) {
                continue;
            }
            for lane in entry.lanes().filter(|&lane| is_bad(self.value_of(&entry, lane))) {
                first_orders.entry(entry.thread(lane)).or_insert(entry.order);
            }
        }
        let mut threads: Vec<_> = first_orders.into_iter().map(|(thread, order)| (order, thread)).collect();
        threads.sort_unstable();
        let threads = threads.into_iter().take(MOST_NAN_THREADS).map(|(_, thread)| thread);
        threads.chain(self.recording.nan_thread).find_map(|thread| self.first_of_thread_to_make(thread, is_bad))
    }

    fn first_of_thread_to_make(&self, thread: ThreadId, is_bad: fn(Value) -> bool) -> Option<Step> {
        let mut bad_variables = HashSet::new();
        // By line: whether its newest statement works a value out, from nothing but good values so far.
        let mut statements: HashMap<Site, bool> = HashMap::new();
        let mut newest_statement = None;
        let mut has_read_one = false;
        for step in self.all_steps(thread) {
            let (name, value) = match &step.action {
                Action::Line(_) | Action::Branch(..) => {
                    let mark = self.recording.entry(step.moment.order).filter(|entry| entry.kind == Kind::Statement);
                    let mark = mark.and_then(|entry| self.description.mark_of(&entry));
                    if let Some(MarkKind::Statement { reads, computes, .. }) = mark.map(|mark| &mark.kind) {
                        let uses_one = bad_variables.iter().any(|name: &Arc<str>| {
                            reads.iter().any(|read| name.split(['.', '[']).next() == Some(read))
                        });
                        statements.insert(step.site.clone(), *computes && !uses_one);
                        newest_statement = Some(step.site);
                    }
                    continue;
                }
                Action::Parameter(name, value) | Action::Assign(name, value) => (Some(name), value),
                Action::Access { value, .. } => (None, value),
            };
            if !is_bad(*value) {
                if let Some(name) = name {
                    bad_variables.remove(name);
                }
                continue;
            }
            let is_made = matches!(step.action, Action::Assign(..) | Action::Access { kind: AccessKind::Store, .. });
            let is_from_good = if self.description.has_variables {
                statements.get(&step.site).or_else(|| statements.get(newest_statement.as_ref()?)) == Some(&true)
            } else {
                !has_read_one
            };
            if is_made && is_from_good {
                return Some(step);
            }
            // Any statement that is under way, such as the call of this function, may use it.
            statements.values_mut().for_each(|is_from_good| *is_from_good = false);
            bad_variables.extend(name.cloned());
            has_read_one = true;
        }
        None
    }
}
