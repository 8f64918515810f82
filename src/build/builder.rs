//! Sends what changed and builds it, in one round trip where the copy is known.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use super::flags::Inputs;
use super::log::{BuildLog, Outcome};
use super::plan::{self, Plan};
use super::{Built, Request};
use crate::config::manifest::System;
use crate::cuda::diagnostics::{self, Diagnostic};
use crate::finding::{Code, Failure, Result};
use crate::host::{RemotePath, Script, Shell};
use crate::job::{Event, Job};
use crate::project::snapshot::{Edits, Snapshot};
use crate::project::{Locator, extension, relative};
use crate::remote::Session;
use crate::remote::copies::RemoteCopy;
use crate::remote::sync::{self, Contents, Destination};

/// For a project that keeps changing, here or on the target, while it is sent.
const MOST_ATTEMPTS: usize = 6;

/// What a project's own build made, by name.
pub type Programs = Vec<(String, RemotePath)>;

pub struct Builder<'a> {
    session: &'a Session,
    request: &'a Request,
    job: &'a Job,
    to: Destination,
    edits: Edits,
    asked: Instant,
    /// A build ahead may turn out not to be needed.
    pub has_begun: bool,
    pub snapshot: Option<Arc<Snapshot>>,
    pub reported: HashSet<Diagnostic>,
    pub complaints: String,
    /// The project's own build compiled its kernels past `compiler.sh`.
    pub bypassed: bool,
    pub sent: usize,
    pub compiled: usize,
}

/// What a build that reached its end has told.
struct Report {
    outcome: Outcome,
    locator: Locator,
    programs: Vec<String>,
    marks: Vec<String>,
    hold: Option<Shell>,
}

impl<'a> Builder<'a> {
    pub fn new(session: &'a Session, request: &'a Request, job: &'a Job) -> Self {
        Self {
            session,
            request,
            job,
            to: Destination { folder: sync::folder_name(session, &request.project), is_ahead: false },
            edits: Edits::new(),
            asked: Instant::now(),
            has_begun: false,
            snapshot: None,
            reported: HashSet::new(),
            complaints: String::new(),
            bypassed: false,
            sent: 0,
            compiled: 0,
        }
    }

    pub fn ahead(session: &'a Session, request: &'a Request, edits: Edits, asked: Instant, job: &'a Job) -> Self {
        let mut builder = Self { edits, asked, ..Self::new(session, request, job) };
        builder.to.is_ahead = true;
        builder
    }

    /// `None` where the project does not compile, or the build has not begun.
    pub fn build(&mut self) -> Result<Option<(Built, Programs)>> {
        let Self { session, request, job, .. } = *self;
        let mut probed = request.probe;
        for _ in 0..MOST_ATTEMPTS {
            // The target looks over its files while this computer does. A build ahead may not be needed at all.
            let begun = (!self.to.is_ahead).then(|| self.to.begin(session, job)).transpose()?;
            let snapshot =
                self.snapshot.insert(Arc::new(request.project.snapshot_with(&self.edits, &job.cancel)?)).clone();
            let sources =
                match (snapshot.system == System::Nvcc).then(|| plan::sources(&snapshot, request, job)).transpose() {
                    Err(failure) if failure.code == Code::UnsafeName => {
                        job.emit(Event::Finding(failure.into()));
                        return Ok(None);
                    }
                    sources => sources?,
                };
            let mut settings = snapshot.manifest.configured(request.configuration, request.variant.as_deref());
            settings.flags.extend(request.extra_flags.iter().cloned());
            let (machine, support, configuration) = (&session.machine, &*session.support.name, request.configuration);
            let inputs =
                |probed| Inputs { snapshot: &snapshot, settings: &settings, machine, configuration, support, probed };
            let plan_for = |probed| match &sources {
                Some(sources) => inputs(probed).plan(sources),
                None => inputs(probed).own_plan(&session.root),
            };
            let plan = plan_for(probed);
            self.has_begun = self.has_begun || self.claim(&plan);
            if !self.has_begun {
                return Ok(None);
            }
            let abandoned = (request.probe && !probed).then(|| plan_for(true).last.key);
            let shell = begun.map_or_else(|| self.to.begin(session, job), Ok)?;
            let Some(report) = self.attempt(shell, &snapshot, &plan, probed, abandoned.as_deref())? else { continue };
            match report.outcome {
                Outcome::Stale => {}
                Outcome::Unsupported => session.support.forget(),
                Outcome::OtherToolkit => {
                    session.is_outdated.store(true, Ordering::Relaxed);
                    let message = format!("{} has changed since Kernelpad connected.", session.machine.nvcc);
                    return Err(Failure::new(Code::NvccChanged, message, "Try again: Kernelpad looks at the new one."));
                }
                Outcome::ProbeSuspected => probed = false,
                Outcome::Failed => return Ok(None),
                Outcome::Built => return Ok(Some(self.products(&inputs(probed), snapshot.clone(), plan, report))),
            }
        }
        Err(Failure::new(
            Code::ProjectChanging,
            "The project's files kept changing while they were sent.",
            "Wait for whatever writes them, or list them in .gitignore.",
        ))
    }

    fn claim(&self, plan: &Plan) -> bool {
        let (newest, program) = (&self.session.newest, format!("{}/{}", self.to.folder, plan.last.key));
        if !self.to.is_ahead {
            newest.claim(program);
            return true;
        }
        // CMake, Make and a user's command may do anything, so only the user starts them.
        let is_needed = plan.own.is_none() && newest.claim_ahead(program, self.asked, &self.job.cancel);
        if is_needed {
            self.job.emit(Event::Stage("Building ahead".into()));
        }
        is_needed
    }

    fn products(&mut self, inputs: &Inputs, snapshot: Arc<Snapshot>, plan: Plan, report: Report) -> (Built, Programs) {
        let (project_folder, has_mark) =
            (self.session.root.join(&self.to.folder), |mark| report.marks.iter().any(|it| it == mark));
        self.bypassed = !report.programs.is_empty()
            && !has_mark("wrapped")
            && snapshot.compiled.iter().any(|it| extension(it) == "cu");
        let own_folder = project_folder.join(&format!("src/{}", snapshot.nesting.join("/")));
        let in_cmakes = format!("{project_folder}/build/{}/cmake/", plan.last.key);
        let name_of = |path: &str| {
            path.strip_prefix(&in_cmakes).map_or_else(|| relative(path, own_folder.as_str()), str::to_owned)
        };
        let mut programs: Programs =
            report.programs.iter().map(|path| (name_of(path), RemotePath::new(path))).collect();
        // NVIDIA's Makefiles also copy each program to a folder above.
        if programs.iter().any(|(name, _)| !name.starts_with("../")) {
            programs.retain(|(name, _)| !name.starts_with("../"));
        }
        let (name, path) = plan.program.unwrap_or_default();
        let is_before_volta = inputs.is_before_volta() || has_mark("before-volta");
        let (program, probed) = (project_folder.join(&path), inputs.probed);
        let Report { locator, hold: _hold, .. } = report;
        (Built { program, name, project_folder, locator, snapshot, probed, is_before_volta, _hold }, programs)
    }

    /// `abandoned` names the probed build that this plain one replaces, so that it is not tried again.
    fn attempt(
        &mut self,
        mut shell: Shell,
        snapshot: &Snapshot,
        plan: &Plan,
        probed: bool,
        abandoned: Option<&str>,
    ) -> Result<Option<Report>> {
        let Self { session, job, .. } = *self;
        let copy = session.copies.take(&self.to.name()).map_or_else(|| sync::survey(session, &self.to, job), Ok)?;
        let only = self.to.is_ahead.then(|| plan.steps().flat_map(|step| &step.inputs).collect());
        let contents = Contents { project: &self.request.project, snapshot, edits: &self.edits, only };
        let Some(upload) = sync::pack(session, &contents, &self.to, &copy)? else { return Ok(None) };

        let mut script = Script::new("");
        script.call("open_project", [""; 0]).call("receive", [upload.bytes.to_string(), copy.stamp]);
        script.call("place_support", [&session.support.name]).call("end_with_stdin", [""; 0]);
        script.call("use_nvcc", [&session.machine.nvcc, &session.machine.nvcc_stamp]);
        script.call("enter_sources", [snapshot.nesting.join("/")]);
        // An own build's key outlasts edits, so its mark names the contents too.
        let contents = plan.own.as_ref().map_or("", |_| &plan.last.arguments[0]);
        if probed {
            script.call("skip_if_unprobed", [&plan.last.key, contents]);
        }
        plan.add_to(&mut script);
        if let Some(key) = abandoned {
            script.call("mark_unprobed", [key, contents]);
        }
        script.call("finish", ["ok"]);
        if plan.own.is_some() {
            script.call("hold_programs", [""; 0]);
        }
        shell.go_on(&script)?;
        shell.upload(upload.archive)?;
        shell.send_heartbeats();
        let mut log = BuildLog::new(job, snapshot, plan, probed, &mut self.reported);
        let followed = shell.try_each_line(None, |line| {
            log.read(line);
            if log.outcome == Some(Outcome::Built) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });

        let BuildLog { stamp, compiled, outcome, complaints, locator, programs, marks, .. } = log;
        if let Some(stamp) = stamp {
            self.sent += upload.sent;
            session.copies.put(&self.to.name(), RemoteCopy { stamp, hashes: upload.hashes });
        }
        followed?;
        (self.compiled, self.complaints) = (self.compiled + compiled, complaints);
        let outcome = outcome.ok_or_else(|| shell.failure("store or build the project"))?;
        if diagnostics::mentions_full_disk(&self.complaints) {
            return Err(diagnostics::full_disk());
        }
        Ok(Some(Report { outcome, locator, programs, marks, hold: plan.own.as_ref().map(|_| shell) }))
    }
}
