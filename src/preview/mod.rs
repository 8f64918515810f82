//! The `preview` target: the user's source, compiled by this computer's C++ compiler and run on its CPU.

mod architecture;
mod build;
pub mod compiler;
mod copy;
mod declarations;
mod flaws;
mod lines;
mod packets;
mod process;
mod reports;
mod tracing;
mod translate;
mod unsupported;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crossbeam_channel::{Receiver, bounded};
use regex::Regex;

use crate::build::{Request, advice, plan};
use crate::cancel::Cancel;
use crate::config::programs::quiet_command;
use crate::config::target::PREVIEW;
use crate::config::{Folders, files};
use crate::cuda::diagnostics::{Diagnostic, pattern};
use crate::finding::{Code, Failure, Finding, Result, Severity};
use crate::hash::key_of;
use crate::job::{Event, Job};
use crate::output::Ending;
use crate::output::flaw::{Checked, Tool};
use crate::output::record::{About, PREVIEW_MACHINE};
use crate::project::snapshot::Snapshot;
use crate::project::{Locator, Project};
use crate::remote::last_run::{self, WrittenFile};
use crate::run;
use crate::run::marked::build_with_marks;
use crate::run::peeks::build_with_peeks;
use crate::run::tracing::{BUILD_FLAG, not_launched};
use crate::run::verdict::Verdict;
use crate::trace::{Choice, Detail};
#[cfg(feature = "gui")]
pub use build::runtime_files;
use compiler::Compiler;
use lines::Lines;
use process::{Finished, Process};
use tracing::Tracing;

struct Program {
    path: PathBuf,
    about: About,
    snapshot: Snapshot,
    lines: Lines,
    has_hooks: bool,
    /// Keeps another build from deleting the program before it has started.
    lock: std::fs::File,
}

fn folder(folders: &Folders, project: &Project) -> PathBuf {
    let own = std::path::absolute(&folders.own).unwrap_or_default();
    own.join("previews").join(key_of([project.path().as_os_str().as_encoded_bytes()]))
}

/// A run of hello.cu on a real GPU, for a computer that cannot build it.
pub fn recording(folders: &Folders) -> Result<PathBuf> {
    let path = folders.own.join("Recording from a real GPU.kprun");
    let _lock = files::lock(&path)?;
    files::write_atomically(&path, include_bytes!("../../assets/hello.kprun")).map(|()| path)
}

pub fn clean(folders: &Folders, project: &Project) -> Result<()> {
    let folder = folder(folders, project);
    if folder.exists() {
        std::fs::remove_dir_all(&folder).map_err(|cause| Failure::unwritable(&folder, cause))
    } else {
        Ok(())
    }
}

pub fn build(folders: &Folders, request: &Request, job: &Job) -> Result<bool> {
    Ok(make(folders, request, job)?.is_some())
}

fn make(folders: &Folders, request: &Request, job: &Job) -> Result<Option<Program>> {
    let snapshot = request.project.snapshot_with(request.program.as_deref(), &request.overlay, &job.cancel)?;
    if snapshot.runs_python {
        let message = "The CPU preview runs CUDA C++ only; Python needs a real target.";
        return Err(Failure::new(Code::NeedsRealTarget, message, "Choose a Jetson or a GPU server as the target."));
    }
    let Some(compiler) = Compiler::find() else {
        let mut failure = compiler::how_to_get_one();
        failure.fix += &format!(" Meanwhile, a recording from a real GPU is in {}.", recording(folders)?.display());
        return Err(failure);
    };
    job.emit(Event::Stage("Building the CPU preview".into()));
    let folder = folder(folders, &request.project);
    let made = folder.join("made");
    let lock = job.cancel.wait_for(move || files::lock(&made))?;
    let sources = plan::sources(&snapshot, request, job)?;
    let shared = folder.parent().unwrap_or(&folder).to_owned();
    let mut build = build::Build {
        compiler: &compiler,
        request,
        snapshot: &snapshot,
        folder,
        job,
        hooks: String::new(),
        compiled: 0,
        errors: Vec::new(),
        log: String::new(),
    };
    let path = build.make(&sources, &shared)?;
    let copy = build.copy();
    let build::Build { errors, log, compiled, hooks, .. } = build;
    for error in &errors {
        job.emit(Event::Diagnostic(error.clone()));
    }
    let case = advice::Case {
        project: &request.project,
        snapshot: &snapshot,
        errors: errors.iter().collect(),
        log: &log,
        remote_folder: "",
        architectures: &[],
        missed_git: false,
        sought: &[],
    };
    let findings = advice::about_sources(&case, &|_| None).into_iter().chain(errors.iter().find_map(unknown_cuda_name));
    for finding in findings {
        job.emit(Event::Finding(finding));
    }
    job.emit(Event::Built { ok: path.is_some(), sent: 0, compiled });
    let about = About {
        program: sources[0].clone(),
        target: PREVIEW.into(),
        machine: format!("{PREVIEW_MACHINE}, built by {}", compiler.name()),
    };
    let Some(path) = path else { return Ok(None) };
    let lines = Lines::new(&path, &copy, &snapshot);
    Ok(Some(Program { path, about, snapshot, lines, has_hooks: !hooks.is_empty(), lock }))
}

/// A name that looks like CUDA's, and that the compiler did not know.
fn unknown_cuda_name(error: &Diagnostic) -> Option<Finding> {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"['‘](cuda[A-Z]\w*|__[a-z]\w*|atomic[A-Z]\w*|half2?|clock64)['’]"));
    let phrases = ["declared", "not name a type", "unknown type", "not found"];
    if !phrases.iter().any(|phrase| error.message.contains(phrase)) {
        return None;
    }
    let mut refusal = copy::refusal(&NAME.captures(&error.message)?[1], error.file.clone().zip(error.line));
    refusal.fix = "Check its spelling. If it is right, run this on a Jetson or a GPU server.".into();
    Some(refusal.into())
}

/// As the runner does on a target. A run matters more than knowing what it wrote, so this may fail.
fn mark_time(mark: &Path) {
    std::fs::write(mark, "\n").ok();
}

/// The files in the project's folder, where the preview runs, that its last run wrote.
pub fn last_written(folders: &Folders, project: &Project, cancel: &Cancel) -> Result<Vec<WrittenFile>> {
    last_run::written_here(&folder(folders, project), &project.folder, cancel)
}

/// A run that has ended.
struct Ran {
    finished: Finished,
    snapshot: Snapshot,
    locator: Locator,
}

impl Ran {
    fn verdict(&self) -> Verdict<'_> {
        let Finished { exit, stopped, ref seen, .. } = self.finished;
        Verdict {
            seen,
            exit,
            stopped,
            sources: &self.snapshot.sources,
            locator: &self.locator,
            arch: None,
            no_gpu: None,
        }
    }
}

/// What a run looks for.
#[derive(Clone, Copy)]
enum Watching<'a> {
    Nothing,
    SomeBlocks,
    AllBlocks,
    Trace(&'a Tracing<'a>),
}

fn execute(
    folders: &Folders,
    request: &run::Request,
    program: Program,
    watching: Watching,
    stdin: Receiver<Vec<u8>>,
    job: &Job,
) -> Result<Ran> {
    let Program { path, about, snapshot, lines, has_hooks, lock } = program;
    let (checks, tracing) = match watching {
        Watching::Nothing => ("none", None),
        Watching::SomeBlocks => ("quick", None),
        Watching::AllBlocks => ("all", None),
        Watching::Trace(tracing) => ("quick", Some(tracing)),
    };
    job.emit(Event::Stage("Running the CPU preview".into()));
    job.emit(Event::Started(about));
    let invocation = &request.invocation;
    let mut command = quiet_command(&path);
    command.args(&invocation.arguments).envs(invocation.environment.iter().filter_map(|entry| entry.split_once('=')));
    command.env("KERNELPAD_CHECKS", checks);
    if let Some(tracing) = tracing {
        tracing.prepare(&mut command);
    }
    command.current_dir(request.build.project.folder.join(invocation.folder.as_deref().unwrap_or_default()));
    let marks = folder(folders, &request.build.project);
    mark_time(&marks.join(last_run::BEGAN));
    let process = Process::start(command, stdin)?;
    drop(lock);
    let finished = process.follow(&snapshot, lines, tracing, job);
    mark_time(&marks.join(last_run::ENDED));
    let mut finished = finished?;
    // The preview's own reports know the thread.
    finished.seen.faults.clear();
    if !has_hooks && checks != "none" && finished.seen.last_launch.is_some() {
        finished.found.notes.push(reports::guard_pages_only());
    }
    let locator = Locator::new(&snapshot);
    Ok(Ran { finished, snapshot, locator })
}

/// `None` where the program does not compile.
pub fn run(folders: &Folders, request: &run::Request, stdin: Receiver<Vec<u8>>, job: &Job) -> Result<Option<Ending>> {
    request.require_program("The CPU preview")?;
    let made = build_with_peeks(request, job, |request, job| make(folders, &request.build, job))?;
    let Some(program) = made else { return Ok(None) };
    let watching = if request.build.probe { Watching::SomeBlocks } else { Watching::Nothing };
    let ran = execute(folders, request, program, watching, stdin, job)?;
    let found = &ran.finished.found;
    for flaw in found.flaws.iter().chain(&found.faults) {
        job.emit(Event::Finding(flaw.finding.clone()));
    }
    for note in &found.notes {
        job.emit(Event::Finding(note.clone()));
    }
    let ending = ran.verdict().announce(job);
    let flaws = found.flaws.clone();
    let exit = ran.finished.exit;
    job.emit(Event::Checked(Checked { sanitizer: Checked::PREVIEW, tools: Tool::ALL.into(), flaws, exit }));
    Ok(Some(ending))
}

/// One run with no input, in which every block is watched. `None` where the program does not compile.
pub fn check(folders: &Folders, request: &run::Request, tools: &[Tool], job: &Job) -> Result<Option<Checked>> {
    let mut request = request.clone();
    request.build.probe = true;
    request.require_program("The CPU preview")?;
    let Some(program) = make(folders, &request.build, job)? else { return Ok(None) };
    let ran = execute(folders, &request, program, Watching::AllBlocks, bounded(0).1, job)?;
    job.cancel.check()?;
    let found = &ran.finished.found;
    let mut flaws = [&found.flaws[..], &found.faults].concat();
    for finding in found.notes.iter().cloned().chain(ran.verdict().findings()) {
        if finding.severity == Severity::Error {
            flaws.push(flaws::without_threads(finding));
        } else {
            job.emit(Event::Finding(finding));
        }
    }
    flaws.retain(|flaw| tools.contains(&flaw.tool));
    Ok(Some(Checked { sanitizer: Checked::PREVIEW, tools: tools.into(), flaws, exit: ran.finished.exit }))
}

/// Runs the program, and reports the trace of one launch as an event. `None` where the program does not compile.
pub fn trace(
    folders: &Folders,
    request: &run::Request,
    choice: &Choice,
    stdin: Receiver<Vec<u8>>,
    job: &Job,
) -> Result<Option<Ending>> {
    request.require_program("Trace")?;
    let mut marked = request.build.clone();
    marked.extra_flags.push(BUILD_FLAG.into());
    let with_variables = choice.detail == Detail::Variables;
    let made = build_with_marks(&marked, with_variables, job, |request, job| make(folders, request, job))?;
    let Some((program, marks)) = made else { return Ok(None) };
    let tracing = Tracing::new(choice, program.about.clone(), marks, &folder(folders, &marked.project))?;
    let ran = execute(folders, request, program, Watching::Trace(&tracing), stdin, job)?;
    let Finished { found, seen, stopped, traced, .. } = &ran.finished;
    // As on a GPU, Trace is no check. The flaws are told only if one of them may be why there is no recording.
    let flaws = if matches!(traced, Some(Ok(()))) { &[][..] } else { &found.flaws };
    for flaw in flaws.iter().chain(&found.faults) {
        job.emit(Event::Finding(flaw.finding.clone()));
    }
    let ending = ran.verdict().announce(job);
    match traced {
        Some(Err(failure)) => Err(failure.clone()),
        None if !stopped => Err(not_launched(choice, seen)),
        _ => Ok(Some(ending)),
    }
}
