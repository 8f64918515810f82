//! A stop signal that blocking code can wait on beside its other channels.

use std::sync::{Arc, Mutex};

use crossbeam_channel::{Receiver, Sender, TryRecvError, bounded, select};

use crate::finding::{Failure, Result};
use crate::threads;

#[derive(Clone)]
pub struct Cancel {
    keeper: Arc<Mutex<Option<Sender<()>>>>,
    signal: Receiver<()>,
}

impl Default for Cancel {
    fn default() -> Self {
        let (keeper, signal) = bounded(0);
        Self { keeper: Arc::new(Mutex::new(Some(keeper))), signal }
    }
}

impl Cancel {
    pub fn cancel(&self) {
        locked(&self.keeper).take();
    }

    pub fn check(&self) -> Result<()> {
        match self.signal.try_recv() {
            Err(TryRecvError::Disconnected) => Err(Failure::cancelled()),
            _ => Ok(()),
        }
    }

    /// Becomes ready, for good, once cancelled.
    pub fn signal(&self) -> &Receiver<()> {
        &self.signal
    }

    /// Waits for a call that cannot itself be interrupted. If cancelled, it ends unwatched.
    pub fn wait_for<T: Send + 'static>(&self, call: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
        let (done, result) = bounded(1);
        threads::spawn("blocking call", move || done.send(threads::catch_panic(call)).ok());
        select! {
            recv(result) -> result => result.unwrap_or_else(|_| Err(Failure::cancelled())),
            recv(self.signal) -> _ => Err(Failure::cancelled()),
        }
    }
}

/// Locks a mutex whose contents stay sound even if a holder panicked.
pub fn locked<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
