//! Builds a program and runs it.

mod board_state;
pub mod detached;
mod ring_test;
pub mod runner;
pub mod saved_runs;
pub mod verdict;

use crossbeam_channel::Receiver;

use crate::build::flags::host_compiler_flags;
use crate::build::{self, Built, advice};
use crate::config::manifest::{Manifest, NamedRun};
use crate::cuda::diagnostics::normalised;
use crate::finding::Result;
use crate::job::{Event, Job};
use crate::output::Ending;
use crate::output::assembler::Observations;
use crate::output::record::About;
use crate::output::wire::{Entry, Exit};
use crate::remote::Session;
use runner::{Invocation, Recipe, Runner};
use verdict::Verdict;

#[derive(Debug, Clone)]
pub struct Request {
    pub build: build::Request,
    pub invocation: Invocation,
    /// Sends kernel output through CUDA's own printf even where the ring is safe.
    pub tagged: bool,
}

impl Request {
    /// Whatever `build` and `invocation` leave open is taken from the project's named run, if one is given.
    pub fn new(mut build: build::Request, mut invocation: Invocation, named_run: Option<&str>) -> Result<Self> {
        if let Some(name) = named_run {
            let NamedRun { program, arguments, environment, folder } =
                Manifest::load(&build.project.folder)?.named_run(name)?.clone();
            let program = normalised(&program);
            if build.program.is_none() && !program.is_empty() {
                build.program = Some(program);
            }
            if invocation.folder.is_none() && !folder.is_empty() {
                invocation.folder = Some(folder);
            }
            if invocation.arguments.is_empty() {
                invocation.arguments = arguments;
            }
            // A later entry overrides an earlier one of the same name.
            invocation.environment.splice(..0, environment.iter().map(|(name, value)| format!("{name}={value}")));
        }
        Ok(Self { build, invocation, tagged: false })
    }
}

/// Builds the program and runs it. Returns `None` if it does not compile.
pub fn run(session: &Session, request: &Request, stdin: Receiver<Vec<u8>>, job: &Job) -> Result<Option<Ending>> {
    let Some(built) = build::build_program(session, &request.build, job)? else { return Ok(None) };
    let recipe = prepare(session, request, &built, job)?;
    job.emit(Event::Stage(format!("Running on {}", session.target.name)));
    let mut runner = Runner::for_build(session, &built, &recipe, stdin, job)?;
    let exit = board_state::sample_during(session, job, || runner.wait_for_exit())?;
    Ok(Some(conclude(session, &built, &runner.assembler.seen, exit, runner.was_stopped(), job)))
}

/// Returns what the runner is to start, and reports that the run starts.
pub fn prepare(session: &Session, request: &Request, built: &Built, job: &Job) -> Result<Recipe> {
    let recipe = recipe_for(session, request, built, job)?;
    job.emit(Event::Started(about(session, built)));
    Ok(recipe)
}

pub fn about(session: &Session, built: &Built) -> About {
    About { program: built.name.clone(), target: session.target.name.clone(), machine: session.machine.summary() }
}

fn recipe_for(session: &Session, request: &Request, built: &Built, job: &Job) -> Result<Recipe> {
    let mut recipe = Recipe::new(&built.program, &built.locator.folder, &request.invocation);
    recipe.add(Entry::LibraryFolder, built.library_folders());
    if built.probed {
        let may_use_ring = !request.tagged && !built.is_before_volta;
        let compiler_flags = host_compiler_flags(&built.snapshot.manifest);
        let use_ring = may_use_ring && ring_test::ring_is_safe(session, &compiler_flags, job)?;
        recipe.load_probe(session, use_ring);
    }
    Ok(recipe)
}

/// Explains the run and reports its end.
pub fn conclude(session: &Session, built: &Built, seen: &Observations, exit: Exit, stopped: bool, job: &Job) -> Ending {
    if let Some(library) = &seen.missing_library {
        job.emit(Event::Finding(advice::missing_at_run_time(session, built, library, job)));
    }
    let arch = session.machine.arch.as_deref();
    let no_gpu = advice::driver::after_run(session, seen, job);
    Verdict { seen, exit, stopped, sources: &built.snapshot.sources, locator: &built.locator, arch, no_gpu }
        .announce(job)
}
