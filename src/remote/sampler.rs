//! Samples the state of a target's GPU.

use std::time::{Duration, Instant};

use crossbeam_channel::{at, bounded, select, select_biased};

use super::session::Session;
use super::{Event, Job};
use crate::cancel::Cancel;
use crate::cuda::state::State;
use crate::finding::{Code, Failure, Result};
use crate::host::{Host, Input, Script, Shell, unless_suspended};

pub const INTERVAL: Duration = Duration::from_secs(1);
/// Above the limits that the script sets for its tools.
const SAMPLE_LIMIT: Duration = Duration::from_secs(30);
const LONGEST_SAMPLE: usize = 1 << 16;
/// A run that is over sooner waits until then for its state, and no longer.
const STATE_LIMIT: Duration = Duration::from_millis(1500);

pub(super) fn script() -> Script {
    let mut script = Script::new(include_str!("../../assets/target/describe.sh"));
    script.append(&Script::new(include_str!("../../assets/target/monitor.sh")));
    script
}

/// One shell on the target, which takes a sample whenever it is asked. Dropping it ends the shell.
pub(super) struct Sampler {
    shell: Shell,
    requests: Option<Input>,
    cancel: Cancel,
}

impl Sampler {
    pub fn start(host: &dyn Host, is_jetson: bool, cancel: &Cancel) -> Result<Self> {
        let mut script = script();
        let mut shell = Shell::start(host, script.call("sample_on_request", is_jetson.then_some("jetson")), cancel)?;
        Ok(Self { requests: shell.take_input(), shell, cancel: cancel.clone() })
    }

    fn of(session: &Session, cancel: &Cancel) -> Result<Self> {
        if session.target.slurm.is_some() {
            return Err(Failure::new(
                Code::GpuOnComputeNodes,
                "The GPU is on the compute nodes, which the monitor cannot see.",
                "To watch a running job, use `srun --overlap --jobid=ID nvidia-smi` on the login node.",
            ));
        }
        Self::start(&*session.host, session.machine.is_jetson, cancel)
    }

    /// `None` once the shell has ended.
    pub fn sample(&mut self) -> Result<Option<State>> {
        self.requests.iter().try_for_each(|requests| requests.send(b"sample\n".into(), &self.cancel))?;
        let (deadline, mut bytes) = (at(Instant::now() + SAMPLE_LIMIT), Vec::new());
        while !bytes.ends_with(b"sampled yes\n") && bytes.len() < LONGEST_SAMPLE {
            let chunk = select_biased! {
                recv(self.cancel.signal()) -> _ => return Err(Failure::cancelled()),
                recv(deadline) -> _ => return Err(unless_suspended(Failure::new(
                    Code::Timeout,
                    "The target's GPU tools do not answer.",
                    "Check whether the target is overloaded, or its driver hangs.",
                ))),
                recv(self.shell.chunks()) -> chunk => chunk.ok(),
            };
            let Some(more) = self.shell.absorb(chunk)? else { return Ok(None) };
            bytes.extend(more);
        }
        Ok(Some(State::parse(&String::from_utf8_lossy(&bytes).lines().map(str::to_owned).collect::<Vec<_>>())))
    }

    fn first_sample(&mut self) -> Result<State> {
        self.sample()?.ok_or_else(|| self.shell.failure("read its GPU's state"))
    }
}

pub fn state_now(session: &Session, cancel: &Cancel) -> Result<State> {
    Sampler::of(session, cancel)?.first_sample()
}

/// Hands `each` a sample every [`INTERVAL`], for as long as it answers true.
pub fn watch(session: &Session, cancel: &Cancel, mut each: impl FnMut(State) -> bool) -> Result<()> {
    // The shell ends if it is not asked for a while, as when `each` was held up.
    loop {
        let (mut asked, mut sampler) = (Instant::now(), Sampler::of(session, cancel)?);
        let mut next = Some(sampler.first_sample()?);
        while let Some(state) = next {
            if !each(state) {
                return Ok(());
            }
            cancel.signal().recv_deadline(asked + INTERVAL).ok();
            asked = Instant::now();
            next = sampler.sample()?;
        }
    }
}

/// Samples once, on a thread of its own, while `wait` waits for a program that has been started. The state is
/// emitted before this returns, if the target gives it in time.
pub fn with_state<T>(session: &Session, job: &Job, wait: impl FnOnce() -> Result<T>) -> Result<T> {
    let (cancel, deadline, (sampling, sampled)) =
        (Cancel::default(), at(Instant::now() + STATE_LIMIT), bounded::<()>(0));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let _until_done = sampling;
            // A run is none the worse for a state that cannot be read.
            let state = Sampler::of(session, &cancel).and_then(|mut sampler| sampler.first_sample());
            state.into_iter().filter(|state| !state.is_unknown()).for_each(|state| job.emit(Event::State(state)));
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
