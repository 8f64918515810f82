//! Samples the state of a target's GPU.

use std::time::{Duration, Instant};

use crossbeam_channel::{at, select_biased};

use super::Session;
use crate::cancel::Cancel;
use crate::cuda::state::State;
use crate::finding::{Code, Failure, Result};
use crate::host::{Host, Input, Script, Shell, unless_suspended};

/// Above the limits that the script sets for its tools.
const SAMPLE_LIMIT: Duration = Duration::from_secs(30);
const LONGEST_SAMPLE: usize = 1 << 16;

pub fn script() -> Script {
    let mut script = Script::new(include_str!("../../native/scripts/describe.sh"));
    script.append(&Script::new(include_str!("../../native/scripts/monitor.sh")));
    script
}

/// One shell on the target, which takes a sample whenever it is asked. Dropping it ends the shell.
pub struct Sampler {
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

    pub fn of(session: &Session, cancel: &Cancel) -> Result<Self> {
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
        if let Some(requests) = &self.requests {
            requests.send(b"sample\n".into(), &self.cancel)?;
        }
        let deadline = at(Instant::now() + SAMPLE_LIMIT);
        let mut bytes = Vec::new();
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

    pub fn first_sample(&mut self) -> Result<State> {
        self.sample()?.ok_or_else(|| self.shell.failure("read its GPU's state"))
    }
}

pub fn state_now(session: &Session, cancel: &Cancel) -> Result<State> {
    Sampler::of(session, cancel)?.first_sample()
}
