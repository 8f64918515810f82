//! Builds Kernelpad's own programs on a new target as soon as it is connected, so that the first Run need not wait.

use std::sync::{Arc, Weak};

use crate::build::prepare;
use crate::remote::Session;
use crate::remote::support::BUILT;
use crate::workbench::shared::Shared;
use crate::workbench::workers::{Pending, take_finished};

#[derive(Default)]
pub struct Preparation {
    /// The chosen target's connection.
    session: Weak<Session>,
    /// Each connection gets one try. After that, a build says what is wrong.
    has_tried: bool,
    work: Option<Pending<bool>>,
}

impl Preparation {
    pub fn status(&self) -> Option<String> {
        self.work.as_ref()?;
        prepare::early_progress(&*self.session.upgrade()?)
    }

    pub(super) fn follow_up(&mut self, shared: &Shared) {
        let target = shared.targets.current();
        let Some(session) = shared.sessions.live(&target) else {
            *self = Self::default();
            return;
        };
        if !self.session.ptr_eq(&Arc::downgrade(&session)) {
            *self = Self { session: Arc::downgrade(&session), ..Self::default() };
        }
        if let Some(outcome) = take_finished(&mut self.work) {
            self.has_tried = outcome.unwrap_or(true);
        }
        // A first build prepares the target itself, but gives that up if the project does not compile.
        let is_under_way = self.work.is_some() || prepare::early_progress(&session).is_some();
        // A cluster's login node is shared by many, so nothing is compiled there unasked.
        if is_under_way || self.has_tried || session.support.has(BUILT) || target.slurm.is_some() {
            return;
        }
        let workers = shared.workers.clone();
        self.work = Some(shared.workers.start("prepare target", move |cancel| {
            // The open folder may name a compiler, but nothing of it runs until the user builds it.
            Ok(prepare::build_early(&session, &[], cancel, || workers.wake()))
        }));
    }
}
