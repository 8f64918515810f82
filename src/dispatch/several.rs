//! One program on several targets at once.

use std::sync::{Arc, Mutex};

use crossbeam_channel::{Receiver, Sender, bounded};

use crate::cancel::locked;
use crate::config::target::Target;
use crate::finding::{Failure, Result};
use crate::job::{Event, Job};
use crate::output::Ending;
use crate::remote::Sessions;
use crate::run::Request;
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
        for bytes in stdin {
            for copy in &copies {
                copy.send(bytes.clone()).ok();
            }
        }
    });
    let sink = Arc::new(sink);
    let asker = Arc::new(Mutex::new(job.clone()));
    std::thread::scope(|scope| {
        let mut runs = Vec::new();
        for (index, (target, input)) in targets.iter().zip(inputs).enumerate() {
            let sink = sink.clone();
            let asker = asker.clone();
            let own_job = Job::new(job.cancel.clone(), move |event| match event {
                Event::Ask(question, reply) => drop(reply.send(locked(&asker).ask(question))),
                event => sink(index, event),
            });
            runs.push(threads::spawn_within(scope, "run on one of several", move || {
                let result = threads::catch_panic(|| sessions.run(target, request, input, &own_job));
                result.map_err(|failure| failure.on_target(&target.name))
            }));
        }
        runs.into_iter().map(|run| run.join().unwrap_or_else(|_| Err(Failure::cancelled()))).collect()
    })
}

/// The pairs of targets, by index, whose output is to be compared: the first that ran to its end with each other one.
pub fn comparisons(results: &[Result<Option<Ending>>]) -> Vec<[usize; 2]> {
    let ran_to_its_end = |index: &usize| matches!(results[*index], Ok(Some(ending)) if !ending.stopped);
    let mut ended = (0..results.len()).filter(ran_to_its_end);
    let Some(first) = ended.next() else { return Vec::new() };
    ended.map(|second| [first, second]).collect()
}
