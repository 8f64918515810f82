//! A debugging session with the target's cuda-gdb: commands go in, reports come out.

mod across;
mod breakpoints;
mod context;
mod gdb;
mod listings;
mod model;
mod peek;
mod readable;
mod session;
mod stops;
mod trouble;
mod variables;

use std::time::Duration;

use crossbeam_channel::Receiver;

#[cfg(feature = "gui")]
pub use listings::MOST_ELEMENTS;
pub use model::*;

use crate::build::{self, advice};
use crate::config::target::Privileged;
use crate::cuda::Configuration;
use crate::cuda::driver::Driver;
use crate::cuda::machine::values;
use crate::finding::{Code, Failure, Result};
use crate::host::{Script, Shell};
use crate::job::{Event, Job};
use crate::output::wire;
use crate::output::{Ending, signal_number};
use crate::remote::Session;
use crate::run;
use crate::run::runner::Runner;
use gdb::Gdb;
use session::{Debugger, End};

const CHECK_LIMIT: Duration = Duration::from_secs(30);

/// How a front end takes part. The session ends when `commands` closes.
pub struct Link<'a> {
    pub commands: Receiver<Command>,
    pub report: &'a dyn Fn(Report),
    pub stdin: Receiver<Vec<u8>>,
}

/// `None` where the program does not compile.
pub fn debug(target: &Session, mut request: Request, link: &Link, job: &Job) -> Result<Option<Ending>> {
    request.run.build.configuration = Configuration::Debug;
    let Some(built) = build::build_program(target, &request.run.build, job)? else { return Ok(None) };
    job.emit(Event::Stage("Starting cuda-gdb".into()));
    let mut script = Script::new(include_str!("../../native/scripts/debug.sh"));
    script.call("find_debuggers", [target.machine.toolkit_programs()]).append(&advice::driver::script());
    let facts = Shell::start(&*target.host, &script, &job.cancel)?.lines(Some(CHECK_LIMIT))?;
    let cuda_gdb = values(&facts, "cuda-gdb").next().ok_or_else(|| {
        Failure::new(Code::NoDebugger, "The target has no cuda-gdb.", "Install it beside nvcc; on a Jetson or with NVIDIA's packages, `sudo apt install cuda-gdb-X-Y` for CUDA X.Y.")
    })?;

    let is_root = target.target.sudo.contains(&Privileged::Debug);
    // Under Slurm those facts are the login node's.
    let mut obstacle = match target.target.slurm {
        Some(_) => None,
        None => trouble::foreseen(&Driver::new(&facts), &target.machine, is_root),
    };
    loop {
        let mut recipe = run::prepare(target, &request.run, &built, job)?;
        // cuda-gdb ends a program whose GPU it cannot debug, so then it must not see the GPU.
        let avoids_gpu = obstacle.as_ref().is_some_and(|obstacle| obstacle.is_fatal);
        let plain_gdb = values(&facts, "gdb").next().filter(|_| avoids_gpu);
        recipe.add(wire::Entry::Variable, (avoids_gpu && plain_gdb.is_none()).then_some("CUDA_VISIBLE_DEVICES="));
        recipe.add(
            wire::Entry::DebuggerArgument,
            [plain_gdb.unwrap_or(cuda_gdb), "--interpreter=mi2", "--quiet", "--nx"],
        );
        // Plain gdb would refuse those that only cuda-gdb knows.
        recipe.add(
            wire::Entry::DebuggerArgument,
            target.target.debugger_arguments.iter().filter(|_| plain_gdb.is_none()),
        );
        recipe.purpose = Privileged::Debug;
        if let Some(obstacle) = &obstacle {
            job.emit(Event::Finding(obstacle.finding(avoids_gpu && plain_gdb.is_none())));
        }
        let runner = Runner::for_build(target, &built, &recipe, link.stdin.clone(), job)?;
        let mut debugger = Debugger::new(Gdb::new(runner, link.report), &built, link, job, obstacle.as_ref());
        let end = debugger.run(target, &mut request);
        let mut runner = debugger.into_runner();
        let was_stopped = runner.was_stopped();
        runner.stop();
        let mut exit = runner.wait_for_exit()?;
        match end {
            Ok(End::Obstructed(fatal)) => obstacle = Some(fatal),
            Err(failure) if !was_stopped => return Err(failure),
            end => {
                // The runner's own figures are gdb's. A program that was not let finish, gdb has killed.
                (exit.by_signal, exit.number) = if let Ok(End::Exited { by_signal, number }) = end {
                    (by_signal, number)
                } else {
                    (true, signal_number("SIGKILL"))
                };
                let stopped = !matches!(end, Ok(End::Exited { .. }));
                return Ok(Some(run::conclude(target, &built, &runner.assembler.seen, exit, stopped, job)));
            }
        }
    }
}
