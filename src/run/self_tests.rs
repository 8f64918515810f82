//! Short tests that a Jetson has to pass, once, before the probe relies on more than it always has there.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use crossbeam_channel::never;

use super::runner::{Invocation, Probe, Recipe, Runner};
use crate::build::flags::{PRINTF_MACRO_FLAG, probe_version_flag};
use crate::finding::Result;
use crate::host::Shell;
use crate::job::{Event, Job};
use crate::output::wire::Transport;
use crate::output::{Item, KernelLine};
use crate::remote::Session;
use crate::remote::support::{self, Mark, PTX_SAFE, PTX_UNSAFE, RING_SAFE, RING_UNSAFE};

const LIMIT: Duration = Duration::from_secs(20);

struct SelfTest {
    /// Of its source in `native/probe/`.
    name: &'static str,
    subject: &'static str,
    passed: Mark,
    failed: Mark,
    lines: u64,
    is_right: fn(&KernelLine) -> bool,
}

/// What one run of a test's program showed.
struct Trial {
    has_succeeded: bool,
    launch_failed: bool,
    used_ring: bool,
    right_lines: u64,
}

/// Each thread prints its own index in the grid.
const RING: SelfTest = SelfTest {
    name: "ring_test",
    subject: "live output",
    passed: RING_SAFE,
    failed: RING_UNSAFE,
    lines: 768 * 256,
    is_right: |line| line.text == (line.block.0[0] * 256 + line.thread.0[0]).to_string().as_bytes(),
};

/// The last thread of each launch prints the launch's number.
const PTX: SelfTest = SelfTest {
    name: "ptx_test",
    subject: "output from every launch",
    passed: PTX_SAFE,
    failed: PTX_UNSAFE,
    lines: 16,
    is_right: |line| {
        line.text == line.launch.to_string().as_bytes() && line.thread.0[0] == 1023 && line.site.file.ends_with(".cu")
    },
};

/// Decides how the probe is to work on this target.
pub fn choose_probe(session: &Session, wants_ring: bool, compiler_flags: &[String], job: &Job) -> Result<Probe> {
    let machine = &session.machine;
    let mut probe = Probe { uses_ring: wants_ring && machine.may_use_ring(), is_cautious: false };
    if probe.uses_ring && machine.is_jetson {
        let header = [probe_version_flag(machine), PRINTF_MACRO_FLAG.into(), "-include".into(), "probe/probe.h".into()];
        probe.uses_ring =
            RING.has_passed(session, Probe { is_cautious: true, ..probe }, &[compiler_flags, &header].concat(), job)?;
    }
    if session.needs_ptx_test() {
        probe.is_cautious = !PTX.has_passed(session, probe, compiler_flags, job)?;
    }
    Ok(probe)
}

impl SelfTest {
    fn has_passed(&self, session: &Session, probe: Probe, flags: &[String], job: &Job) -> Result<bool> {
        let support = &session.support;
        if !support.has(self.passed) && !support.has(self.failed) {
            job.emit(Event::Stage(format!("Testing {} on {}, once", self.subject, session.target.name)));
            if let Some(has_passed) = self.judge(session, probe, flags, job)? {
                let mark = if has_passed { self.passed } else { self.failed };
                support.note(mark);
                let mut script = support::script();
                script.call("mark", [support.folder.as_str(), mark]);
                Shell::start(&*session.host, &script, &job.cancel)?.lines(Some(LIMIT))?;
            }
        }
        Ok(support.has(self.passed))
    }

    fn build(&self, session: &Session, flags: &[String], job: &Job) -> Result<bool> {
        let Session { machine, support, .. } = session;
        let mut words = vec![support.folder.to_string(), self.name.into(), machine.gpu_number(), machine.nvcc.clone()];
        words.extend(machine.arch_flag());
        words.extend_from_slice(flags);
        let mut script = support::script();
        script.call("build_self_test", words);
        Ok(!Shell::start(&*session.host, &script, &job.cancel)?.lines(None)?.is_empty())
    }

    /// `None` where the test could not run at all, which says nothing about the target.
    fn judge(&self, session: &Session, probe: Probe, flags: &[String], job: &Job) -> Result<Option<bool>> {
        if !self.build(session, flags, job)? {
            return Ok(None);
        }
        let run = self.run(session, probe, job)?;
        if run.has_succeeded {
            return Ok(Some(run.used_ring == probe.uses_ring && run.right_lines == self.lines));
        }
        if run.launch_failed && probe.is_cautious {
            return Ok(None);
        }
        // It is the probe's fault only if the program works with less of it.
        let is_probes_fault =
            probe.is_cautious || self.run(session, Probe { is_cautious: true, ..probe }, job)?.has_succeeded;
        Ok(if is_probes_fault { Some(false) } else { None })
    }

    fn run(&self, session: &Session, probe: Probe, job: &Job) -> Result<Trial> {
        let right_lines = Arc::new(AtomicU64::new(0));
        let counter = right_lines.clone();
        let is_right = self.is_right;
        let checker = Job::new(job.cancel.clone(), move |event| {
            let Event::Output(items) = event else { return };
            let right = items.iter().filter(|item| matches!(item, Item::Line(line) if is_right(line)));
            counter.fetch_add(right.count() as u64, Ordering::Relaxed);
        });
        let folder = &session.support.folder;
        let mut recipe = Recipe::new(&folder.join(self.name), ".", &Invocation::default());
        recipe.load_probe(session, probe, folder.as_str());
        let mut runner = Runner::start(session, folder, Box::new(|_| None), &recipe, never(), &checker)?;
        let started = Instant::now();
        while runner.exit.is_none() && started.elapsed() < LIMIT {
            runner.step(&never::<()>())?;
        }
        job.cancel.check()?;
        let seen = &runner.assembler.seen;
        let launch_failed = !seen.failures.is_empty();
        Ok(Trial {
            has_succeeded: !launch_failed && runner.exit.is_some_and(|exit| !exit.by_signal && exit.number == 0),
            launch_failed,
            used_ring: seen.transports.contains(&Transport::Ring),
            right_lines: right_lines.load(Ordering::Relaxed),
        })
    }
}
