//! Samples the chosen target while someone may be looking, over a connection that is already open.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, unbounded};

use crate::cuda::state::State;
use crate::finding::Finding;
use crate::health::monitor;
use crate::remote::Session;
use crate::workbench::shared::Shared;
use crate::workbench::tabs::Tab;
use crate::workbench::workers::{Pending, Workers, take_finished};

/// How far back the samples go from the newest.
pub const SPAN: Duration = Duration::from_secs(120);
/// A task needs the connection's waiting shell more than the monitor does.
const TASKS_HEAD_START: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Monitor {
    /// The target that the samples are of.
    target: String,
    samples: VecDeque<(Instant, State)>,
    failure: Option<Finding>,
    /// It stays after a failure, so that nothing is tried again unasked.
    sampler: Option<Sampler>,
}

struct Sampler {
    session: Weak<Session>,
    states: Receiver<State>,
    thread: Option<Pending<()>>,
}

impl Sampler {
    fn start(session: Arc<Session>, delay: Duration, workers: &Workers) -> Self {
        let (sender, states) = unbounded();
        let weak_session = Arc::downgrade(&session);
        let own_workers = workers.clone();
        let thread = workers.start("monitor", move |cancel| {
            cancel.signal().recv_timeout(delay).ok();
            cancel.check()?;
            monitor::watch(&session, cancel, |state| {
                let is_wanted = sender.send(state).is_ok();
                own_workers.wake();
                is_wanted
            })
        });
        Self { session: weak_session, states, thread: Some(thread) }
    }
}

impl Monitor {
    pub fn samples(&self) -> &VecDeque<(Instant, State)> {
        &self.samples
    }

    pub fn latest(&self) -> Option<&State> {
        self.samples.back().map(|(_, state)| state)
    }

    pub fn failure(&self) -> Option<&Finding> {
        self.failure.as_ref()
    }

    pub fn is_sampling(&self) -> bool {
        self.sampler.is_some() && self.failure.is_none()
    }

    pub(super) fn pause(&mut self) {
        self.sampler = None;
    }

    fn add(&mut self, state: State) {
        self.samples.retain(|(taken, _)| taken.elapsed() <= SPAN);
        self.samples.push_back((Instant::now(), state));
    }

    pub(super) fn catch_up(&mut self, shared: &mut Shared) {
        for (target, state) in std::mem::take(&mut shared.board_states) {
            if target == self.target {
                self.add(state);
            }
        }
        while let Some(state) = self.sampler.as_ref().and_then(|sampler| sampler.states.try_recv().ok()) {
            self.add(state);
        }
        if let Some(sampler) = &mut self.sampler
            && let Some(Err(failure)) = take_finished(&mut sampler.thread)
            && !failure.is_cancelled()
        {
            self.failure = Some(failure.on_target(&self.target).into());
        }
    }

    /// Starts, moves or ends the sampling.
    pub(super) fn follow_up(&mut self, shared: &Shared) {
        let target = shared.targets.current();
        if self.target != target.name {
            *self = Self { target: target.name.clone(), ..Self::default() };
        }
        let is_shown = shared.tabs.is_shown(Tab::MONITOR);
        if !is_shown && !shared.tasks.is_any_on(&target.name) {
            return self.pause();
        }
        let Some(session) = shared.sessions.live(&target) else { return self.pause() };
        if self.sampler.as_ref().is_some_and(|sampler| sampler.session.ptr_eq(&Arc::downgrade(&session))) {
            return;
        }
        let delay = if is_shown { Duration::ZERO } else { TASKS_HEAD_START };
        self.sampler = Some(Sampler::start(session, delay, &shared.workers));
        self.failure = None;
        shared.workers.wake();
    }
}
