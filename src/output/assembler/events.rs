//! Follows the probe's events: launches, their failures, faults and crashes.

use super::Assembler;
use super::observations::{FailedCall, Fault, MOST_EXPLAINED, Traced};
use crate::cuda::crash::Crash;
use crate::cuda::explain::{FailedLaunch, Limits};
use crate::output::launches::{Announced, Outcome};
use crate::output::wire::{ProbeEvent, TraceOutcome};
use crate::output::{Item, Shape};

impl Assembler {
    pub(super) fn note_event(&mut self, process: u32, event: ProbeEvent) {
        match event {
            ProbeEvent::Kernel { name } => {
                let name = self.launches.name(&name);
                self.seen.kernels.entry(name).or_default();
            }
            ProbeEvent::Name { name } => {
                self.launches.name(&name);
            }
            ProbeEvent::Folded { name, count } => self.items.push(Item::Folded(self.launches.name(&name), count)),
            ProbeEvent::Launch { id, name, grid, block, shared, plain_text, next } => {
                let shape = Shape { grid, block };
                let launch = Announced {
                    process,
                    id,
                    symbol: name,
                    shape,
                    dynamic_shared: shared,
                    plain_text,
                    next,
                    is_overtaken: false,
                };
                self.launches.announce(launch);
            }
            ProbeEvent::Started { id, grids } => {
                self.launches.settle(process, id, Outcome::Started(grids.unwrap_or(1)));
            }
            ProbeEvent::Failed { id, error, limits } => {
                if let Some(launch) = self.launches.settle(process, id, Outcome::Failed(error.clone())) {
                    self.note_failure(process, launch, error, limits);
                }
            }
            ProbeEvent::Fault { error, first, last } => {
                self.launches.settle_as_started(process, last);
                self.seen.unread_errors.insert((process, error.clone()));
                let suspects =
                    self.launches.get(process, first).cloned().zip(self.launches.get(process, last).cloned());
                if self.seen.faults.len() < MOST_EXPLAINED {
                    self.seen.faults.push(Fault { error, suspects });
                }
            }
            ProbeEvent::Refused { call, error } => {
                self.seen.failed_call.get_or_insert(FailedCall { name: Some(call), error });
            }
            ProbeEvent::Read { error } => {
                // This one only answers a question, and the others are a launch's.
                if error != "cudaErrorNotReady" && self.seen.failures.is_empty() {
                    self.seen.failed_call.get_or_insert(FailedCall { name: None, error: error.clone() });
                }
                self.seen.unread_errors.remove(&(process, error));
            }
            ProbeEvent::Timed(timed) => {
                self.launches.settle_as_started(process, timed.id);
                self.seen.timings.add(process, &timed, self.launches.get(process, timed.id));
            }
            ProbeEvent::Traced { id, outcome } => {
                if outcome != TraceOutcome::Taken {
                    let launch = self.launches.get(process, id).cloned();
                    self.seen.traced.get_or_insert(Traced { id, launch, outcome });
                }
            }
            ProbeEvent::Graph => self.seen.used_graphs = true,
            ProbeEvent::Transport { kind } => {
                self.seen.transports.insert(kind);
            }
            ProbeEvent::Unsynchronised { finished } => self.seen.unsynchronised = Some(finished),
            ProbeEvent::Crash { signal, address } => {
                self.seen.crash = Some((process, Crash { signal, address, stack: Vec::new() }));
            }
            ProbeEvent::Frame(address) => {
                if let Some((crashed, crash)) = &mut self.seen.crash
                    && *crashed == process
                {
                    crash.stack.push(address);
                }
            }
        }
        self.report_launches();
    }

    /// `launch` is the latest one that was reported.
    fn note_failure(&mut self, process: u32, launch: Announced, error: String, limits: Limits) {
        // After a fault every launch fails with the fault's error, which says nothing new.
        if self.seen.faults.iter().any(|fault| fault.error == error) {
            return;
        }
        self.seen.unread_errors.insert((process, error.clone()));
        for (earlier, times) in &mut self.seen.failures {
            if earlier.symbol == launch.symbol && earlier.error == error {
                *times += 1;
                return;
            }
        }
        if self.seen.failures.len() < MOST_EXPLAINED {
            let failure = FailedLaunch {
                number: self.launches.count(),
                kernel: self.launches.name(&launch.symbol).to_string(),
                symbol: launch.symbol,
                grid: launch.shape.grid.0,
                block: launch.shape.block.0,
                dynamic_shared: launch.dynamic_shared,
                error,
                limits,
            };
            self.seen.failures.push((failure, 1));
        }
    }
}
