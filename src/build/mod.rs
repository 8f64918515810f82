//! Builds a project, and says what came of it.

pub mod advice;
pub mod ahead;
mod builder;
#[cfg(feature = "gui")]
pub mod commands;
pub mod flags;
mod log;
mod own_build;
pub mod plan;
pub mod prepare;
pub mod python;
#[cfg(feature = "gui")]
pub mod replay;

use std::sync::Arc;

use crate::config::manifest::Manifest;
use crate::config::system::System;
use crate::cuda::Configuration;
use crate::cuda::diagnostics::normalised;
use crate::finding::{Code, Failure, Finding, Result, Severity};
use crate::host::{RemotePath, Shell};
use crate::job::{Event, Job};
use crate::project::snapshot::{Edits, Snapshot};
use crate::project::{AHEAD_PREFIX, Locator, Project};
use crate::remote::Session;
use crate::remote::send::{Sent, send};
use crate::remote::support::{PROBED, TRACING};
use crate::remote::sync::{self, Destination};
use builder::{Builder, Programs};
use flags::host_compiler_flags;

#[derive(Debug, Clone)]
pub struct Request {
    pub project: Project,
    /// A source with a `main`, a program that the project's own build makes, a script, or a module as in `-m pytest`.
    pub program: Option<String>,
    /// Without `program`, the first of these that the project has.
    pub preferred: Vec<String>,
    pub configuration: Configuration,
    /// A configuration of the project's own, whose flags are added.
    pub variant: Option<String>,
    pub probe: bool,
    /// For nvcc, after the project's own.
    pub extra_flags: Vec<String>,
    /// Overrides the project's choice of Python.
    pub python: Option<String>,
    /// What is built in place of these files, which stay as they are.
    pub overlay: Edits,
}

pub struct Built {
    pub program: RemotePath,
    pub name: String,
    pub project_folder: RemotePath,
    /// Where the build has put its results.
    pub build_folder: String,
    pub locator: Locator,
    pub snapshot: Arc<Snapshot>,
    pub probed: bool,
    pub is_before_volta: bool,
    /// For a Python program. `program` is then the interpreter, and `name` is the script.
    pub interpreter: Option<python::Interpreter>,
    /// The script of an own build, which keeps other builds from replacing the program before it starts.
    pub _hold: Option<Shell>,
}

impl Built {
    /// The copy that a program built ahead names, and the one that holds its text for certain.
    pub fn copy_alias(&self) -> [String; 2] {
        let levels = "/..".repeat(self.snapshot.nesting.len() + 1);
        let project = normalised(&format!("{}{levels}", self.locator.folder));
        [AHEAD_PREFIX, ""].map(|prefix| normalised(&format!("{project}/{prefix}src")))
    }

    /// Where its shared libraries are looked for first.
    pub fn library_folders(&self) -> Vec<String> {
        let folder = RemotePath::new(&self.locator.folder);
        self.snapshot.manifest.library_paths.iter().map(|path| folder.join(path).to_string()).collect()
    }
}

impl Request {
    /// A build with the probe, of the project's only program. `configuration` is `debug`, `release` or one of its own.
    pub fn new(project: Project, configuration: &str) -> Result<Self> {
        Ok(Self {
            configuration: Manifest::load(&project.folder)?.base_of(configuration)?,
            variant: Some(configuration.into()),
            project,
            program: None,
            preferred: Vec::new(),
            probe: true,
            extra_flags: Vec::new(),
            python: None,
            overlay: Edits::new(),
        })
    }

    /// Without the probe, and with ptxas and nvlink telling each kernel's resources in the log.
    pub fn verbose_and_plain(&self) -> Self {
        Self { probe: false, extra_flags: vec!["-Xptxas=-v".into(), "-Xnvlink=-v".into()], ..self.clone() }
    }

    /// Picks the program that is asked for. Returns `None` where the project has none at all.
    pub fn choose<'a>(&self, programs: &'a [String], job: &Job) -> Result<Option<&'a String>> {
        job.emit(Event::Programs(programs.to_vec()));
        let named = |wanted: &String| {
            let by_ending: Vec<_> = programs.iter().filter(|name| name.ends_with(&format!("/{wanted}"))).collect();
            let only_by_ending = if let [only] = by_ending[..] { Some(only) } else { None };
            programs.iter().find(|name| *name == wanted).or(only_by_ending)
        };
        let listed = || programs.iter().take(8).cloned().collect::<Vec<_>>().join(", ");
        match (&self.program, programs) {
            (_, []) => Ok(None),
            (Some(wanted), _) => named(wanted).map(Some).ok_or_else(|| {
                Failure::new(
                    Code::Usage,
                    format!("The project has no program {wanted}."),
                    format!("It has {}.", listed()),
                )
            }),
            (None, [only]) => Ok(Some(only)),
            (None, _) => self.preferred.iter().find_map(named).map(Some).ok_or_else(|| {
                let message = format!("The project has several programs: {}.", listed());
                Failure::new(Code::SeveralPrograms, message, "Pick one in the window, or name it with --program.")
            }),
        }
    }
}

/// Whether the project compiles; if not, the events have said why.
pub fn build(session: &Session, request: &Request, inspects: bool, job: &Job) -> Result<bool> {
    let Some((built, programs)) = build_all(session, request, job)? else { return Ok(false) };
    if inspects {
        for (_, program) in &programs {
            for finding in advice::before_start(session, &built, program, job) {
                job.emit(Event::Finding(finding));
            }
        }
    }
    if built.snapshot.runs_python {
        job.emit(Event::Programs(built.snapshot.scripts.programs()));
    } else if built.snapshot.system != System::Nvcc {
        job.emit(Event::Programs(programs.into_iter().map(|(name, _)| name).collect()));
    }
    Ok(true)
}

/// Builds, and settles which program to start. `None` where the project does not compile.
pub fn build_program(session: &Session, request: &Request, job: &Job) -> Result<Option<Built>> {
    let Some((built, programs)) = build_all(session, request, job)? else { return Ok(None) };
    if built.snapshot.system == System::Nvcc {
        return Ok(Some(built));
    }
    if let Some(interpreter) = &built.interpreter {
        let program = interpreter.program.clone();
        return Ok(Some(Built { name: python::choose_program(request, &built.snapshot, job)?, program, ..built }));
    }
    let names: Vec<_> = programs.iter().map(|(name, _)| name.clone()).collect();
    let chosen = request.choose(&names, job)?;
    let (name, program) = programs.iter().find(|(name, _)| Some(name) == chosen).cloned().ok_or_else(|| {
        let fix = if built.snapshot.scripts.programs().is_empty() {
            "It has to leave one inside the project's folder; a library cannot be run by itself."
        } else {
            "To run a Python script instead, open it or name it with --program."
        };
        Failure::new(Code::NoProgram, "The build made no program.", fix)
    })?;
    Ok(Some(Built { name, program, ..built }))
}

/// Only sends the project, and makes sure of the runner. The result has no program.
pub fn send_only(session: &Session, project: &Project, job: &Job) -> Result<Built> {
    job.emit(Event::Stage(format!("Sending the project to {}", session.target.name)));
    let Sent { snapshot, folder } = send(session, project, job)?;
    prepare::ensure_built(session, &host_compiler_flags(&snapshot.manifest), job)?;
    Ok(without_program(session, project, snapshot, folder))
}

/// Describes a project whose copy is in `folder`, for work that builds nothing.
pub fn without_program(session: &Session, project: &Project, snapshot: Snapshot, folder: String) -> Built {
    let mut locator = Locator::new(&snapshot);
    locator.folder.clone_from(&folder);
    Built {
        program: RemotePath::default(),
        name: String::new(),
        project_folder: sync::project_folder(session, project),
        build_folder: folder,
        locator,
        snapshot: Arc::new(snapshot),
        probed: false,
        is_before_volta: false,
        interpreter: None,
        _hold: None,
    }
}

/// Makes sure that the target can add Trace to PTX.
pub fn ensure_tracer(session: &Session, project: &Project, job: &Job) -> Result<()> {
    if session.support.has(TRACING) {
        return Ok(());
    }
    let sent = send_only(session, project, job)?;
    prepare::build_tracer(session, &host_compiler_flags(&sent.snapshot.manifest), job)
}

/// Builds, and lists the programs that were made. `None` where the project does not compile.
pub fn build_all(session: &Session, request: &Request, job: &Job) -> Result<Option<(Built, Programs)>> {
    job.emit(Event::Stage(format!("Building on {}", session.target.name)));
    let mut builder = Builder::new(session, request, job);
    // A manifest that cannot be read is the build's to report.
    let compiler_flags = || host_compiler_flags(&Manifest::load(&request.project.folder).unwrap_or_default());
    let made = prepare::beside(session, compiler_flags, job, || builder.build());
    session.newest.stop_ahead();
    let mut made = made?;
    if let Some(snapshot) = &builder.snapshot {
        let mut errors = Vec::new();
        if made.is_none() {
            errors.extend(builder.reported.iter().filter(|diagnostic| diagnostic.severity == Severity::Error));
        }
        let case = advice::Case {
            project: &request.project,
            snapshot,
            errors,
            log: &builder.complaints,
            remote_folder: &builder.remote_folder,
            architectures: &Vec::from_iter(builder.architectures.clone()),
            missed_git: builder.missed_git,
            sought: &builder.sought,
        };
        for finding in advice::after_build(&case, session, job) {
            job.emit(Event::Finding(finding));
        }
    }
    if let Some((built, _)) = &mut made {
        prepare::ensure_built(session, &host_compiler_flags(&built.snapshot.manifest), job)?;
        if request.probe
            && let Some(warning) = probe_warning(session, built, builder.bypassed)
        {
            job.emit(Event::Finding(warning));
            built.probed = false;
        }
    }
    job.emit(Event::Built { ok: made.is_some(), sent: builder.sent, compiled: builder.compiled });
    Ok(made)
}

/// Says why the probe is off in a build that asked for it, if it is.
fn probe_warning(session: &Session, built: &Built, is_bypassed: bool) -> Option<Finding> {
    let (why, fix) = if !built.probed {
        (
            "the program does not compile with it",
            "The usual cause is a name of your own that the probe has too: kernelpad, or printf with -dlto and in a \
                Jetson's first build.",
        )
    } else if !session.support.has(PROBED) {
        ("its runtime does not compile with this toolkit", "The build log says why.")
    } else if is_bypassed {
        ("the build calls nvcc by its whole path", "Call it as plain nvcc, or as $CUDA_HOME/bin/nvcc.")
    } else {
        return None;
    };
    let fix = format!("Kernel output appears as plain text among the host's. {fix}");
    Some(Finding::new(Severity::Warning, Code::ProbeOff, format!("The probe is off, because {why}."), fix))
}

/// Deletes what builds of the project have made on the target. What runs wrote stays.
pub fn clean(session: &Session, project: &Project, job: &Job) -> Result<()> {
    job.emit(Event::Stage(format!("Cleaning on {}", session.target.name)));
    session.newest.stop_ahead();
    let mut script = Destination::of(session, project).script(session);
    script.call("clean", [""; 0]);
    let mut shell = Shell::start(&*session.host, &script, &job.cancel)?;
    if shell.lines(None)? == ["cleaned"] { Ok(()) } else { Err(shell.failure("delete the project's builds")) }
}
