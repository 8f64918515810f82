//! Decides whether kernel output may use the ring. A Jetson has to pass a short test first, once.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use crossbeam_channel::never;

use super::runner::{Invocation, Recipe, Runner};
use crate::build::flags::probe_version_flag;
use crate::finding::Result;
use crate::host::Shell;
use crate::job::{Event, Job};
use crate::output::Item;
use crate::output::wire::Transport;
use crate::remote::Session;
use crate::remote::support::{self, RING_SAFE, RING_UNSAFE};

/// As `native/probe/ring_test.cu` launches them.
const THREADS: u64 = 768 * 256;
const LIMIT: Duration = Duration::from_secs(20);

pub fn ring_is_safe(session: &Session, compiler_flags: &[String], job: &Job) -> Result<bool> {
    let Session { machine, support, .. } = session;
    if !machine.may_use_ring() || !machine.is_jetson {
        return Ok(machine.may_use_ring());
    }
    if !support.has(RING_SAFE) && !support.has(RING_UNSAFE) {
        job.emit(Event::Stage("Testing live output on this board, once".into()));
        if let Some(passed) = run_test(session, compiler_flags, job)? {
            let mark = if passed { RING_SAFE } else { RING_UNSAFE };
            support.note(mark);
            Shell::start(&*session.host, support::script().call("mark", [support.folder.as_str(), mark]), &job.cancel)?
                .lines(Some(LIMIT))?;
        }
    }
    Ok(support.has(RING_SAFE))
}

/// `None` where the test could not run at all, which says nothing about the ring.
fn run_test(session: &Session, compiler_flags: &[String], job: &Job) -> Result<Option<bool>> {
    let Session { machine, support, .. } = session;
    let mut script = support::script();
    script.call(
        "build_ring_test",
        [support.folder.to_string(), machine.nvcc.clone(), probe_version_flag(machine)]
            .into_iter()
            .chain(machine.arch_flag())
            .chain(compiler_flags.iter().cloned()),
    );
    if Shell::start(&*session.host, &script, &job.cancel)?.lines(None)?.is_empty() {
        return Ok(None);
    }

    let right_lines = Arc::new(AtomicU64::new(0));
    let counter = right_lines.clone();
    let checker = Job::new(job.cancel.clone(), move |event| {
        let Event::Output(items) = event else { return };
        counter.fetch_add(items.iter().filter(|item| is_right_line(item)).count() as u64, Ordering::Relaxed);
    });
    let mut recipe = Recipe::new(&support.folder.join("ring-test"), ".", &Invocation::default());
    recipe.load_probe(session, true);
    let mut runner = Runner::start(session, &support.folder, Box::new(|_| None), &recipe, never(), &checker)?;
    let started = Instant::now();
    while runner.exit.is_none() && started.elapsed() < LIMIT {
        runner.step(&never::<()>())?;
    }
    job.cancel.check()?;
    let seen = &runner.assembler.seen;
    if !seen.failures.is_empty() {
        return Ok(None);
    }
    Ok(Some(seen.transports.contains(&Transport::Ring) && right_lines.load(Ordering::Relaxed) == THREADS))
}

/// Each thread of the test prints its own index in the grid.
fn is_right_line(item: &Item) -> bool {
    let Item::Line(line) = item else { return false };
    let index = line.block.0[0] * 256 + line.thread.0[0];
    line.text == index.to_string().as_bytes()
}
