//! Builds Kernelpad's own programs on a target.

use std::time::Duration;

use crate::cancel::{Cancel, locked};
use crate::finding::Result;
use crate::host::{Script, Shell};
use crate::job::{Event, Job};
use crate::remote::Session;
use crate::remote::support::{BUILT, PROBED, TRACING, pack_sources, script};
use crate::threads;

const BUILD_LIMIT: Duration = Duration::from_secs(900);
/// `build_parts` in support.sh starts this many.
const PARTS: usize = 5;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(10);

fn describe_progress(session: &Session, parts: usize) -> String {
    format!("Preparing {}, once for this toolkit: {parts} of {PARTS} parts", session.target.name)
}

/// Says how far [`build_early`] has come, while it runs.
pub fn early_progress(session: &Session) -> Option<String> {
    let parts = *locked(&session.support.early_parts);
    Some(describe_progress(session, parts?))
}

/// The arguments of `build_support` and `build_support_early`.
fn arguments(session: &Session, compiler_flags: &[String]) -> Vec<String> {
    let Session { support, machine, .. } = session;
    let arch_flag = if machine.accepts_own_architecture() { machine.arch_flag() } else { None };
    [&[support.folder.to_string(), arch_flag.unwrap_or_default(), machine.nvcc.clone()], compiler_flags].concat()
}

/// Builds the programs before anything waits for them, and calls `on_progress` as it goes. It reports no failure:
/// [`ensure_built`] tries again when they are needed, with the project's own choice of a compiler, and says why not.
/// Returns false if there was nothing to do, or another thread is doing it.
pub fn build_early(session: &Session, compiler_flags: &[String], cancel: &Cancel, on_progress: impl Fn()) -> bool {
    let support = &session.support;
    {
        let mut parts = locked(&support.early_parts);
        if parts.is_some() || support.has(BUILT) {
            return false;
        }
        *parts = Some(0);
    }
    on_progress();
    let outcome = start_early(session, compiler_flags, cancel).and_then(|mut shell| {
        shell.for_each_line(Some(BUILD_LIMIT), |line| match line {
            "built" => support.note(BUILT),
            "probed" => support.note(PROBED),
            "part" => {
                *locked(&support.early_parts).get_or_insert(0) += 1;
                on_progress();
            }
            _ => {}
        })
    });
    if let Err(failure) = outcome {
        crate::log::note(&format!("Preparing {} early has ended: {}", session.target.name, failure.message));
    }
    *locked(&support.early_parts) = None;
    true
}

fn start_early(session: &Session, compiler_flags: &[String], cancel: &Cancel) -> Result<Shell> {
    let mut tar = tar::Builder::new(Vec::new());
    let archive = pack_sources(&mut tar).and_then(|()| tar.into_inner()).expect("memory takes any bytes");
    let mut all = Script::new(include_str!("../../native/scripts/project.sh"));
    all.append(&Script::new(include_str!("../../native/scripts/building.sh"))).append(&script());
    all.call("receive_support", [session.root.as_str(), &session.support.name, &archive.len().to_string()]);
    all.call("end_with_stdin", [""; 0]).call("build_support_early", arguments(session, compiler_flags));
    let mut shell = Shell::start(&*session.host, &all, cancel)?;
    shell.upload(&archive[..])?;
    shell.send_heartbeats();
    Ok(shell)
}

/// Runs a project's build, and on a new target builds the programs beside it. Where that build makes nothing, nobody
/// is kept waiting for them.
pub fn beside<Made>(
    session: &Session,
    compiler_flags: impl FnOnce() -> Vec<String> + Send,
    job: &Job,
    build: impl FnOnce() -> Result<Option<Made>>,
) -> Result<Option<Made>> {
    if session.support.has(BUILT) {
        return build();
    }
    let cancel = Cancel::default();
    std::thread::scope(|scope| {
        threads::spawn_within(scope, "prepare target", || build_early(session, &compiler_flags(), &cancel, || {}));
        let mut made = threads::catch_panic(build);
        if let Ok(Some(_)) = &made
            && let Err(failure) = wait_for_early(session, job)
        {
            made = Err(failure);
        }
        cancel.cancel();
        made
    })
}

fn wait_for_early(session: &Session, job: &Job) -> Result<()> {
    let mut shown = String::new();
    while let Some(progress) = early_progress(session) {
        if progress != shown {
            job.emit(Event::Stage(progress.clone()));
            shown = progress;
        }
        job.cancel.signal().recv_timeout(PROGRESS_INTERVAL).ok();
        job.cancel.check()?;
    }
    Ok(())
}

/// The sources must have been sent, as every build does until this has succeeded.
pub fn ensure_built(session: &Session, compiler_flags: &[String], job: &Job) -> Result<()> {
    let support = &session.support;
    wait_for_early(session, job)?;
    if support.has(BUILT) {
        return Ok(());
    }
    let mut parts = 0;
    job.emit(Event::Stage(describe_progress(session, parts)));
    let mut script = script();
    script.call("build_support", arguments(session, compiler_flags));
    let mut shell = Shell::start(&*session.host, &script, &job.cancel)?;
    shell.for_each_line(Some(BUILD_LIMIT), |line| match line {
        "built" => support.note(BUILT),
        "probed" => support.note(PROBED),
        "part" => {
            parts += 1;
            job.emit(Event::Stage(describe_progress(session, parts)));
        }
        complaint => job.emit(Event::Log(complaint.into())),
    })?;
    if support.has(BUILT) { Ok(()) } else { Err(shell.failure("build Kernelpad's runner")) }
}

/// The rest of the support folder must have been built.
pub fn build_tracer(session: &Session, compiler_flags: &[String], job: &Job) -> Result<()> {
    let Session { support, machine, .. } = session;
    job.emit(Event::Stage(format!("Preparing {} for Trace, once for this toolkit", session.target.name)));
    let mut script = script();
    script.call("build_tracer", [support.folder.to_string(), machine.nvcc.clone()].iter().chain(compiler_flags));
    let mut shell = Shell::start(&*session.host, &script, &job.cancel)?;
    if shell.lines(Some(BUILD_LIMIT))? != ["built"] {
        return Err(shell.failure("build Kernelpad's tracer"));
    }
    support.note(TRACING);
    Ok(())
}
