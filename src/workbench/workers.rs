//! Work that is done off the window's thread. Whoever starts it owns its result, and picks it up in a later frame.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crossbeam_channel::{Receiver, Sender, bounded, unbounded};

use crate::cancel::Cancel;
use crate::finding::{Failure, Result};
use crate::threads::{self, catch_panic};

/// Starts threads for the window, and wakes it when they have something to show.
#[derive(Clone)]
pub struct Workers {
    wake: Arc<dyn Fn() + Send + Sync>,
    /// How many pieces of work are unfinished.
    busy: Arc<AtomicUsize>,
    failures: Sender<Failure>,
}

/// Counts as unfinished work until it is dropped.
pub(super) struct Busy(Arc<AtomicUsize>);

impl Drop for Busy {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::SeqCst);
    }
}

impl Workers {
    /// `wake` asks the front end for another frame. The receiver gets the failures that no owner waits for.
    pub(super) fn new(wake: impl Fn() + Send + Sync + 'static) -> (Self, Receiver<Failure>) {
        let (failures, received) = unbounded();
        (Self { wake: Arc::new(wake), busy: Arc::default(), failures }, received)
    }

    pub(super) fn wake(&self) {
        (self.wake)();
    }

    pub(super) fn is_idle(&self) -> bool {
        self.busy.load(Ordering::SeqCst) == 0
    }

    pub(super) fn busy(&self) -> Busy {
        self.busy.fetch_add(1, Ordering::SeqCst);
        Busy(self.busy.clone())
    }

    /// Has the window show a failure.
    pub(super) fn report(&self, failure: Failure) {
        self.failures.send(failure).ok();
        self.wake();
    }

    /// Starts a thread that mostly waits, and so does not count as work. A failure or a panic becomes a notice.
    pub(super) fn spawn_service(&self, name: &str, serve: impl FnOnce() -> Result<()> + Send + 'static) {
        let workers = self.clone();
        threads::spawn(name, move || {
            if let Err(failure) = catch_panic(serve) {
                workers.report(failure);
            }
        });
    }

    /// Starts work whose end nobody waits for. A failure or a panic becomes a notice.
    pub(super) fn spawn(&self, name: &str, work: impl FnOnce() -> Result<()> + Send + 'static) {
        let busy = self.busy();
        let workers = self.clone();
        self.spawn_service(name, move || {
            let _busy = busy;
            work()?;
            workers.wake();
            Ok(())
        });
    }

    /// Drops a value on another thread, since freeing millions of lines takes longer than a frame.
    pub fn discard(&self, value: impl Send + 'static) {
        self.spawn_service("free memory", move || {
            drop(value);
            Ok(())
        });
    }

    /// Starts work that has one result.
    pub(super) fn start<T: Send + 'static>(
        &self,
        name: &str,
        work: impl FnOnce(&Cancel) -> Result<T> + Send + 'static,
    ) -> Pending<T> {
        let (sender, result) = bounded(1);
        let cancel = Cancel::default();
        let pending = Pending { result, cancel: cancel.clone() };
        self.spawn(name, move || {
            sender.send(catch_panic(|| work(&cancel))).ok();
            Ok(())
        });
        pending
    }
}

/// A result that is being worked out. Dropping this cancels the work and discards the result.
pub(super) struct Pending<T> {
    result: Receiver<Result<T>>,
    cancel: Cancel,
}

impl<T> Drop for Pending<T> {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

/// Returns the result if it has come, and then empties the slot.
pub(super) fn take_finished<T>(slot: &mut Option<Pending<T>>) -> Option<Result<T>> {
    let result = slot.as_ref()?.result.try_recv().ok()?;
    *slot = None;
    Some(result)
}

/// Returns the results that have come, and removes their work from the list.
pub(super) fn take_all_finished<T>(list: &mut Vec<Pending<T>>) -> Vec<Result<T>> {
    let mut results = Vec::new();
    list.retain(|pending| match pending.result.try_recv() {
        Ok(result) => {
            results.push(result);
            false
        }
        Err(_) => true,
    });
    results
}

/// A thread that answers one question at a time, and can keep what it has worked out for the next.
pub struct Responder<Question, Answer> {
    workers: Workers,
    questions: Sender<Question>,
    replies: Receiver<Reply<Answer>>,
    is_busy: bool,
}

enum Reply<Answer> {
    Early(Answer),
    /// It has no answer if the work was given up.
    Last(Result<Option<Answer>>),
}

impl<Question: Send + 'static, Answer: Send + 'static> Responder<Question, Answer> {
    pub fn new(workers: &Workers, name: &str, mut answer: impl FnMut(Question) -> Answer + Send + 'static) -> Self {
        Self::in_stages(workers, name, move |question, _| Some(answer(question)))
    }

    /// `answer` also gets a function with which to publish early forms of its answer. It returns `None` to give up.
    pub fn in_stages(
        workers: &Workers,
        name: &str,
        mut answer: impl FnMut(Question, &dyn Fn(Answer)) -> Option<Answer> + Send + 'static,
    ) -> Self {
        let (questions, asked) = bounded(1);
        let (sender, replies) = unbounded();
        let own_workers = workers.clone();
        workers.spawn_service(name, move || {
            let reply = |reply| {
                sender.send(reply).ok();
                own_workers.wake();
            };
            for question in asked {
                let _busy = own_workers.busy();
                reply(Reply::Last(catch_panic(|| Ok(answer(question, &|early| reply(Reply::Early(early)))))));
            }
            Ok(())
        });
        Self { workers: workers.clone(), questions, replies, is_busy: false }
    }

    pub fn is_busy(&self) -> bool {
        self.is_busy
    }

    /// Call this only while it is not busy.
    pub fn ask(&mut self, question: Question) {
        self.is_busy = self.questions.send(question).is_ok();
    }

    /// Returns the latest answer that has come, early or not.
    pub fn answer(&mut self) -> Option<Answer> {
        let mut latest = None;
        for reply in self.replies.try_iter() {
            self.is_busy = matches!(reply, Reply::Early(_));
            match reply {
                Reply::Early(answer) | Reply::Last(Ok(Some(answer))) => latest = Some(answer),
                Reply::Last(Ok(None)) => {}
                Reply::Last(Err(failure)) => self.workers.report(failure),
            }
        }
        latest
    }
}
