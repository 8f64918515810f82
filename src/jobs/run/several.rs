//! One program on several targets at once.

use std::sync::{Arc, Mutex};

use crossbeam_channel::{Receiver, Sender, bounded};

use super::Request;
use crate::cancel::locked;
use crate::config::target::Target;
use crate::finding::{Failure, Result};
use crate::jobs::session::Sessions;
use crate::jobs::{Event, Job};
use crate::output::Ending;
use crate::threads;

/// The window keeps ten runs.
pub const MOST_TARGETS: usize = 8;

/// Each target's result, in order. One that fails does not stop the others, and each gets all of `stdin`.
/// Questions go to `job`, one at a time; the other events go to `sink`, with their target's index.
pub fn run(
    sessions: &Sessions,
    targets: &[Target],
    request: &Request,
    stdin: Receiver<Vec<u8>>,
    job: &Job,
    sink: impl Fn(usize, Event) + Send + Sync + 'static,
) -> Vec<Result<Option<Ending>>> {
    let (copies, inputs): (Vec<Sender<Vec<u8>>>, Vec<_>) = targets.iter().map(|_| bounded(4)).unzip();
    threads::spawn("stdin copier", move || {
        stdin.iter().for_each(|bytes| copies.iter().for_each(|to| drop(to.send(bytes.clone()))))
    });
    let (sink, asker) = (Arc::new(sink), Arc::new(Mutex::new(job.clone())));
    std::thread::scope(|scope| {
        let start = |(index, (target, input))| {
            let (sink, asker) = (sink.clone(), asker.clone());
            let own = Job::new(job.cancel.clone(), move |event| match event {
                Event::Ask(question, reply) => drop(reply.send(locked(&asker).ask(question))),
                event => sink(index, event),
            });
            scope.spawn(move || threads::catch_panic(|| sessions.run(target, request, input, &own)))
        };
        let threads: Vec<_> = targets.iter().zip(inputs).enumerate().map(start).collect();
        threads.into_iter().map(|thread| thread.join().unwrap_or_else(|_| Err(Failure::cancelled()))).collect()
    })
}
