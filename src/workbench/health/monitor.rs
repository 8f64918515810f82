//! Samples the chosen target while someone may be looking, over a connection that is already open.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use crate::cancel::Cancel;
use crate::cuda::state::State;
use crate::finding::Finding;
use crate::health::monitor;
use crate::job::Event;
use crate::remote::Session;
use crate::workbench::{BottomTab, Message, Workbench};

/// How far back the samples go from the newest.
pub const SPAN: Duration = Duration::from_secs(120);
/// A task needs the connection's waiting shell more than the monitor does.
const HEAD_START: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Monitor {
    /// Whose the samples are.
    target: String,
    pub samples: VecDeque<(Instant, State)>,
    pub failure: Option<Finding>,
    watcher: Option<Watcher>,
}

/// Stays after a failure, so that nothing is tried again unasked.
struct Watcher {
    session: Weak<Session>,
    cancel: Cancel,
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

impl Monitor {
    pub fn latest(&self) -> Option<&State> {
        self.samples.back().map(|sample| &sample.1)
    }

    pub fn is_sampling(&self) -> bool {
        self.watcher.is_some() && self.failure.is_none()
    }

    pub(super) fn pause(&mut self) {
        self.watcher = None;
    }

    fn add(&mut self, state: State) {
        self.samples.retain(|sample| sample.0.elapsed() <= SPAN);
        self.samples.push_back((Instant::now(), state));
    }
}

impl Workbench {
    pub(in crate::workbench) fn follow_monitor(&mut self) {
        let (target, is_shown) = (self.targets.current(), self.bottom_tab == BottomTab::Monitor);
        if self.health.monitor.target != target.name {
            self.health.monitor = Monitor { target: target.name.clone(), ..Monitor::default() };
        }
        let Some(session) = (is_shown || self.task.is_some()).then(|| self.sessions.live(&target)).flatten() else {
            return self.health.monitor.pause();
        };
        let weak = Arc::downgrade(&session);
        if self.health.monitor.watcher.as_ref().is_some_and(|watcher| watcher.session.ptr_eq(&weak)) {
            return;
        }
        let (cancel, post) = (Cancel::default(), self.poster());
        self.health.monitor.watcher = Some(Watcher { session: weak, cancel: cancel.clone() });
        self.health.monitor.failure = None;
        (self.wake)();
        std::thread::spawn(move || {
            let tell = |change: Box<dyn FnOnce(&mut Monitor) + Send>| {
                let cancel = cancel.clone();
                post(Message::Continue(Box::new(move |workbench| {
                    if cancel.check().is_ok() {
                        change(&mut workbench.health.monitor);
                    }
                    Ok(())
                })));
            };
            cancel.signal().recv_timeout(if is_shown { Duration::ZERO } else { HEAD_START }).ok();
            let watched = cancel.check().and_then(|()| {
                monitor::watch(&session, &cancel, |state| {
                    tell(Box::new(|monitor| monitor.add(state)));
                    true
                })
            });
            if let Some(failure) = watched.err().filter(|failure| !failure.is_cancelled()) {
                tell(Box::new(|monitor| monitor.failure = Some(failure.into())));
            }
        });
    }

    pub(in crate::workbench) fn take_health_event(&mut self, event: Event) {
        let (Event::State(state), Some(task)) = (event, &self.task) else { return };
        if task.target == self.health.monitor.target {
            self.health.monitor.add(state.clone());
        }
        if let Some(record) = task.run.and_then(|run| self.inspector.record_mut(run)) {
            record.state = Some(state);
        }
    }
}
