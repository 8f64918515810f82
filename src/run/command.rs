//! Runs a command in the project's copy: `kernelpad exec`, and a named run that is a command.

use std::collections::BTreeSet;

use crossbeam_channel::Receiver;

use super::Request;
use super::runner::{Invocation, Recipe, Runner};
use super::verdict::Verdict;
use crate::build::{self, Built};
use crate::config::system::System;
use crate::finding::Result;
use crate::host::RemotePath;
use crate::job::{Event, Job};
use crate::output::Ending;
use crate::output::wire::Entry;
use crate::project::{Project, folder_of};
use crate::remote::{Session, sync};

const SHELL: &str = "/bin/sh";
const SCRIPT: &str =
    concat!(include_str!("../../native/scripts/toolkit.sh"), include_str!("../../native/scripts/command.sh"));

/// The shell's arguments for calling a function of `command.sh`.
fn shell_arguments(session: &Session, function: &str, arguments: &[String]) -> Vec<String> {
    let start = ["-c", SCRIPT, "sh", function, session.machine.toolkit_programs()];
    start.into_iter().map(String::from).chain(arguments.iter().cloned()).collect()
}

/// Sends the project, and runs the first of the invocation's arguments with the others. Nothing is built or probed.
pub fn exec(
    session: &Session,
    project: &Project,
    invocation: &Invocation,
    output_is_terminal: bool,
    stdin: Receiver<Vec<u8>>,
    job: &Job,
) -> Result<Ending> {
    let built = build::send_only(session, project, job)?;
    let mut words = vec![sync::programs_folder(session, project).to_string()];
    words.extend(invocation.arguments.iter().cloned());
    let arguments = shell_arguments(session, "run_words", &words);
    let through_shell = Invocation { arguments, ..invocation.clone() };
    let mut recipe = Recipe::new(&RemotePath::new(SHELL), &built.locator.folder, &through_shell);
    recipe.add(Entry::LibraryFolder, built.library_folders());
    if !output_is_terminal {
        recipe.add(Entry::PipedOutput, [""]);
    }
    job.emit(Event::Stage(format!("Running on {}", session.target.name)));
    let mut runner = Runner::for_build(session, &built, &recipe, stdin, job)?;
    let exit = runner.wait_for_exit()?;
    let verdict = Verdict {
        seen: &runner.assembler.seen,
        exit,
        stopped: runner.was_stopped(),
        sources: &built.snapshot.sources,
        locator: &built.locator,
        arch: None,
        no_gpu: None,
    };
    Ok(verdict.announce(job))
}

/// Builds the project for a named run's command. Returns the shell as the program, with the request that starts the
/// command in it, or `None` where the project does not compile.
pub fn build(session: &Session, request: &Request, command: &str, job: &Job) -> Result<Option<(Built, Request)>> {
    let project = &request.build.project;
    let snapshot = project.snapshot(&job.cancel)?;
    let has_nothing_to_build = snapshot.system == System::Nvcc && snapshot.compiled.is_empty();
    let (mut built, programs) = if has_nothing_to_build {
        (build::send_only(session, project, job)?, Vec::new())
    } else {
        let Some(made) = build::build_all(session, &request.build, job)? else { return Ok(None) };
        made
    };

    // Started by a script or by ctest, a program often prints into a pipe. The probe then serves both.
    let mut environment = vec![format!("KERNELPAD_BUILD_FOLDER={}", built.build_folder), "KERNELPAD_ECHO=1".into()];
    if let Some(program) = chosen_program(&request.build, &built, &programs, job)? {
        environment.push(format!("KERNELPAD_PROGRAM={program}"));
    }
    environment.extend(request.invocation.environment.iter().cloned());
    // The shell takes the interpreter's place, in its environment.
    if let Some(interpreter) = built.interpreter.take() {
        environment = interpreter.environment(&environment);
    }
    let program_folders: BTreeSet<_> = programs.iter().map(|(_, path)| folder_of(path.as_str())).collect();
    let mut words = vec![command.trim().to_owned(), Vec::from_iter(program_folders).join(":")];
    words.extend(request.invocation.arguments.iter().cloned());
    let invocation = Invocation {
        arguments: shell_arguments(session, "run_line", &words),
        environment,
        // With a folder of its own, `start_beside_program` does not lead to the shell's.
        folder: Some(request.invocation.folder.clone().unwrap_or_else(|| ".".into())),
        interactive: request.invocation.interactive,
    };
    let name = command.trim().lines().next().unwrap_or_default().to_owned();
    Ok(Some((Built { program: RemotePath::new(SHELL), name, ..built }, Request { invocation, ..request.clone() })))
}

/// A command need not choose among the programs of the project's own build, unless the run names one.
fn chosen_program(
    request: &build::Request,
    built: &Built,
    programs: &[(String, RemotePath)],
    job: &Job,
) -> Result<Option<RemotePath>> {
    if built.snapshot.system == System::Nvcc {
        return Ok(programs.first().map(|(_, path)| path.clone()));
    }
    let names: Vec<_> = programs.iter().map(|(name, _)| name.clone()).collect();
    let chosen = match request.choose(&names, job) {
        Err(_) if request.program.is_none() => None,
        chosen => chosen?,
    };
    Ok(programs.iter().find(|(name, _)| Some(name) == chosen).map(|(_, path)| path.clone()))
}
