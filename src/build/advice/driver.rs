//! Looks at the target's driver once a program could not use the GPU. The user may have changed it since connecting.

use crate::config::target::Privileged;
use crate::cuda::driver::{Driver, Problem, means_no_gpu};
use crate::host::{Script, Shell};
use crate::job::Job;
use crate::output::assembler::Observations;
use crate::remote::Session;
use crate::remote::locate::SEARCH_LIMIT;

/// Prints the lines that [`Driver`] reads.
pub fn script() -> Script {
    let mut script = Script::new(include_str!("../../../native/scripts/driver.sh"));
    script.call("describe_driver", [""; 0]);
    script
}

/// The lines that [`script`] prints. There are none where the target cannot be asked, and under Slurm,
/// where the GPU is on another machine.
fn facts(session: &Session, job: &Job) -> Vec<String> {
    if session.target.slurm.is_some() {
        return Vec::new();
    }
    Shell::start(&*session.host, &script(), &job.cancel)
        .and_then(|mut shell| shell.lines(Some(SEARCH_LIMIT)))
        .unwrap_or_default()
}

/// Why a run's calls found no GPU, if they did not and the cause can be seen.
pub fn after_run(session: &Session, seen: &Observations, job: &Job) -> Option<Problem> {
    let of_launches = seen.failures.iter().map(|(failure, _)| &failure.error);
    if !of_launches.chain(seen.failed_call.as_ref().map(|call| &call.error)).any(|error| means_no_gpu(error)) {
        return None;
    }
    let is_root = session.target.sudo.contains(&Privileged::Run);
    Driver::new(&facts(session, job)).problem(session.machine.is_jetson, is_root)
}

/// Why a sanitizer could not use the GPU, if the cause can be seen. It needs the debugger's device too.
pub fn after_check(session: &Session, job: &Job) -> Option<Problem> {
    let facts = facts(session, job);
    let driver = Driver::new(&facts);
    let is_root = session.target.sudo.contains(&Privileged::Debug);
    let denied = if is_root { None } else { driver.denied(true) };
    driver.problem(session.machine.is_jetson, is_root).or(denied)
}
