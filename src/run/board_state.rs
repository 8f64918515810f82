//! Notes the state of the target's GPU while a program runs.

use std::time::{Duration, Instant};

use crossbeam_channel::{at, bounded, select};

use crate::cancel::Cancel;
use crate::finding::Result;
use crate::job::{Event, Job};
use crate::remote::{Session, sampler};

/// How long after its start a short run waits for the sample.
const STATE_LIMIT: Duration = Duration::from_millis(1500);

/// Samples once, on a thread of its own, while `wait` waits for a program that has been started. The state is
/// emitted before this returns, if the target gives it in time.
pub fn sample_during<T>(session: &Session, job: &Job, wait: impl FnOnce() -> Result<T>) -> Result<T> {
    let cancel = Cancel::default();
    let deadline = at(Instant::now() + STATE_LIMIT);
    let (sampling, sampled) = bounded::<()>(0);
    std::thread::scope(|scope| {
        crate::threads::spawn_within(scope, "board state", || {
            // The run goes on even if the state cannot be read.
            if let Ok(state) = sampler::state_now(session, &cancel)
                && !state.is_unknown()
            {
                job.emit(Event::State(state));
            }
            drop(sampling);
        });
        let result = wait();
        if result.is_ok() {
            select! {
                recv(sampled) -> _ => {}
                recv(deadline) -> _ => {}
                recv(job.cancel.signal()) -> _ => {}
            }
        }
        cancel.cancel();
        result
    })
}
