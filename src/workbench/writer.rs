//! The thread that writes settings and drafts, so that no frame waits for a disk.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, bounded, unbounded};

use super::workers::{Busy, Workers};
use crate::finding::Result;
use crate::threads::catch_panic;

const DELAY: Duration = Duration::from_millis(300);

struct Write {
    /// A later write with the same subject replaces one that is still delayed.
    subject: String,
    is_urgent: bool,
    perform: Box<dyn FnOnce() -> Result<()> + Send>,
    _busy: Busy,
}

pub struct Writer {
    workers: Workers,
    writes: Sender<Write>,
}

impl Writer {
    pub fn new(workers: &Workers) -> Self {
        let (writes, incoming) = unbounded();
        let own_workers = workers.clone();
        workers.spawn_service("writer", move || {
            serve(&incoming, &own_workers);
            Ok(())
        });
        Self { workers: workers.clone(), writes }
    }

    /// For writes that come with every keystroke, of which only the last matters.
    pub fn soon(&self, subject: &str, write: impl FnOnce() -> Result<()> + Send + 'static) {
        self.send(subject, false, Box::new(write));
    }

    /// Writes straight after those that are waiting. No later write replaces this one.
    pub fn at_once(&self, subject: &str, write: impl FnOnce() -> Result<()> + Send + 'static) {
        self.send(subject, true, Box::new(write));
    }

    fn send(&self, subject: &str, is_urgent: bool, perform: Box<dyn FnOnce() -> Result<()> + Send>) {
        self.writes.send(Write { subject: subject.into(), is_urgent, perform, _busy: self.workers.busy() }).ok();
    }

    /// Waits until all is written.
    pub fn finish(&self) {
        let (done, finished) = bounded(1);
        self.at_once("", move || {
            done.send(()).ok();
            Ok(())
        });
        finished.recv().ok();
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.finish();
    }
}

fn serve(incoming: &Receiver<Write>, workers: &Workers) {
    // A subject that keeps failing is reported once, rather than at every keystroke.
    let mut failing = HashSet::new();
    while let Ok(first) = incoming.recv() {
        let deadline = Instant::now() + DELAY;
        let mut batch = vec![first];
        while batch.last().is_some_and(|last| !last.is_urgent)
            && let Ok(next) = incoming.recv_deadline(deadline)
        {
            batch.retain(|earlier| earlier.subject != next.subject);
            batch.push(next);
        }
        for write in batch {
            if let Err(failure) = catch_panic(write.perform) {
                if failing.insert(write.subject) {
                    workers.report(failure);
                }
            } else {
                failing.remove(&write.subject);
            }
        }
    }
}
