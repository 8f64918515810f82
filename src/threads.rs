//! Threads with names, which the log and a debugger show, and work that survives a panic.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread::{Builder, JoinHandle, Scope, ScopedJoinHandle};

use crate::finding::{Code, Failure, Result};

pub fn spawn<T: Send + 'static>(name: &str, work: impl FnOnce() -> T + Send + 'static) -> JoinHandle<T> {
    Builder::new().name(name.into()).spawn(work).expect("the system has room for another thread")
}

pub fn spawn_within<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    name: &str,
    work: impl FnOnce() -> T + Send + 'scope,
) -> ScopedJoinHandle<'scope, T> {
    Builder::new().name(name.into()).spawn_scoped(scope, work).expect("the system has room for another thread")
}

/// Turns a panic into a failure. The panic hook has logged its place by then.
pub fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        Err(Failure::new(
            Code::Internal,
            "Kernelpad hit an error of its own. Neither your program nor the target is at fault.",
            "Please report it, with the text from Help > Copy diagnostics or `kernelpad diagnostics`.",
        ))
    })
}
