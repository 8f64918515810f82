//! Builds Kernelpad's own programs on a new target as soon as it is connected, so that the first Run need not wait.

use std::collections::HashSet;
use std::sync::Arc;

use crate::build::prepare;
use crate::remote::Session;
use crate::remote::support::BUILT;
use crate::workbench::shared::Shared;
use crate::workbench::workers::{Pending, take_finished};

#[derive(Default)]
pub struct Preparation {
    /// Each target and support folder gets one try. After that, a build says what is wrong.
    tried: HashSet<(String, String)>,
    session: Option<Arc<Session>>,
    work: Option<Pending<()>>,
}

impl Preparation {
    pub fn status(&self) -> Option<String> {
        prepare::early_progress(self.session.as_ref()?)
    }

    pub(super) fn follow_up(&mut self, shared: &Shared) {
        if take_finished(&mut self.work).is_some() {
            self.session = None;
        }
        let target = shared.targets.current();
        // A cluster's login node is shared by many, so nothing is compiled there unasked.
        if self.work.is_some() || target.slurm.is_some() {
            return;
        }
        let Some(session) = shared.sessions.live(&target) else { return };
        if session.support.has(BUILT) || !self.tried.insert((target.name, session.support.name.clone())) {
            return;
        }
        self.session = Some(session.clone());
        let workers = shared.workers.clone();
        self.work = Some(shared.workers.start("prepare target", move |cancel| {
            // The open folder may name a compiler, but nothing of it runs until the user builds it.
            prepare::build_early(&session, &[], cancel, || workers.wake());
            Ok(())
        }));
    }
}
