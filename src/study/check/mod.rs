//! Check: runs the program under each of the sanitizer's tools.

mod flaws;
mod log;

use std::sync::{Arc, Mutex};

pub use flaws::Flaw;
use flaws::{Flaws, may_be_about};
use log::{Log, Report};
use serde::Serialize;

use super::{Heard, Pass, find_tools, missing_tool, quiet, relay};
use crate::cancel::locked;
use crate::config::target::Privileged;
use crate::finding::{Code, Failure, Finding, Result, Severity};
use crate::jobs::session::Session;
use crate::jobs::{Event, Job, build, run};
use crate::output::Launch;
use crate::output::wire::Exit;
use crate::words::grouped;

/// The tool's own limit is 100, less than a block.
const MOST_REPORTS: u64 = 10_000;
const REMEMBERED_LAUNCHES: usize = 1000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Tool {
    Memcheck,
    Racecheck,
    Initcheck,
    Synccheck,
}

impl Tool {
    pub const ALL: [Self; 4] = [Self::Memcheck, Self::Racecheck, Self::Initcheck, Self::Synccheck];

    pub fn name(self) -> &'static str {
        ["memcheck", "racecheck", "initcheck", "synccheck"][self as usize]
    }
}

pub struct Checked {
    /// compute-sanitizer or cuda-memcheck.
    pub by: &'static str,
    /// Those that ran to their end.
    pub tools: Vec<Tool>,
    pub flaws: Vec<Flaw>,
    /// Of the first run.
    pub exit: Exit,
}

struct Listener<Locate> {
    log: Log,
    flaws: Flaws<Locate>,
    launches: Vec<Launch>,
    /// A blocking launch is heard of when it returns, which is after the reports about it.
    waiting: Vec<Report>,
    reports: u64,
    /// What it said that is about no flaw.
    trouble: Option<String>,
}

impl<Locate: Fn(&str) -> Option<String>> Listener<Locate> {
    fn read(&mut self, line: &str) {
        let Some(report) = self.log.read(line) else { return };
        let Report { heading, accesses, .. } = &report;
        if accesses.is_empty()
            && ["Error:", "Warning:", "Internal", "Unable", "No "].iter().any(|start| heading.starts_with(start))
        {
            self.trouble.get_or_insert_with(|| heading.trim_start_matches("Error: ").trim_end_matches('.').into());
        } else {
            self.reports += 1;
            self.waiting.push(report);
        }
    }

    fn launched(&mut self, tool: Tool, launch: &Launch) {
        self.launches.drain(..self.launches.len().saturating_sub(REMEMBERED_LAUNCHES));
        self.launches.push(launch.clone());
        self.settle(tool, |report| !report.accesses.is_empty() && may_be_about(report, launch));
    }

    fn settle(&mut self, tool: Tool, is_due: impl Fn(&Report) -> bool) {
        for report in self.waiting.extract_if(.., |report| is_due(report)) {
            self.flaws.add(tool, &report, &self.launches);
        }
    }
}

/// `None` where the program does not compile. Its own output is passed on from the first run.
pub fn check(session: &Session, request: &run::Request, tools: &[Tool], job: &Job) -> Result<Option<Checked>> {
    let found = find_tools(session, &["compute-sanitizer", "cuda-memcheck"], job)?.into_iter().next();
    let missing = if session.machine.cuda < 11000 {
        ("cuda-memcheck", "cuda-memcheck")
    } else {
        ("compute-sanitizer", "cuda-sanitizer")
    };
    let (by, sanitizer) = found.ok_or_else(|| missing_tool(session, missing.0, missing.1))?;
    let Some(built) = build::build_program(session, &quiet(&request.build), job)? else { return Ok(None) };
    let (locator, prefix) = (built.locator.clone(), format!("=kernelpad{:08x}=", fastrand::u32(..)));
    let flaws = Flaws { locate: move |path: &str| locator.in_project(path), found: Vec::new() };
    let listener = Arc::new(Mutex::new(Listener {
        log: Log::default(),
        flaws,
        launches: Vec::new(),
        waiting: Vec::new(),
        reports: 0,
        trouble: None,
    }));
    let (mut first_exit, mut finished) = (None, Vec::new());
    for &tool in tools {
        job.emit(Event::Stage(format!("Checking with {}", tool.name())));
        let mut arguments =
            format!("--tool {} --prefix {prefix} --print-limit {MOST_REPORTS} --show-backtrace device", tool.name());
        // Its usual report names no thread.
        arguments += if tool == Tool::Racecheck { " --racecheck-report hazard" } else { "" };
        arguments += if by == "compute-sanitizer" { " --strip-paths no" } else { "" };
        let (shared, prefix, relayed) = (listener.clone(), prefix.clone(), first_exit.is_none().then(|| job.clone()));
        let hear = move |heard| {
            let (listener, pass_on) =
                (&mut *locked(&shared), |heard| relayed.iter().zip([heard]).for_each(|(job, heard)| relay(job, heard)));
            match heard {
                Heard::Launch(launch) => {
                    listener.launched(tool, &launch);
                    pass_on(Heard::Launch(launch));
                }
                Heard::Line(stream, line) => match line.split_once(&prefix) {
                    Some((begun, own)) => {
                        listener.read(own);
                        Some(begun)
                            .filter(|text| !text.is_empty())
                            .into_iter()
                            .for_each(|text| pass_on(Heard::Line(stream, text.into())));
                    }
                    None => pass_on(Heard::Line(stream, line)),
                },
            }
        };
        let tool_words = Some((&sanitizer, arguments.split(' ').map(str::to_owned).collect()));
        let pass = Pass {
            session,
            request,
            built: &built,
            purpose: Privileged::Debug,
            tool: tool_words,
            variables: &["CUDA_LAUNCH_BLOCKING=1"],
        };
        if first_exit.is_none() {
            job.emit(Event::Started(run::about(session, &built)));
        }
        let ran = pass.run(job, hear).map(|(exit, _)| _ = first_exit.get_or_insert(exit));
        let listener = &mut *locked(&listener);
        match ran.and_then(|()| conclude(by, tool, listener, job)) {
            Ok(()) => finished.push(tool),
            Err(failure) if failure.is_cancelled() || finished.is_empty() || listener.flaws.found.is_empty() => {
                return Err(failure);
            }
            // What the tools before it found still stands.
            Err(failure) => {
                job.emit(Event::Finding(failure.into()));
                break;
            }
        }
    }
    let mut flaws = std::mem::take(&mut locked(&listener).flaws.found);
    flaws.sort_by_key(|flaw| (flaw.finding.file.is_none(), flaw.finding.file.clone(), flaw.finding.line));
    Ok(first_exit.map(|exit| Checked { by, tools: finished, flaws, exit }))
}

/// A run that the tool did not see through must never pass for a clean one.
fn conclude<Locate: Fn(&str) -> Option<String>>(
    by: &str,
    tool: Tool,
    listener: &mut Listener<Locate>,
    job: &Job,
) -> Result<()> {
    listener.read("");
    listener.settle(tool, |_| true);
    listener.launches.clear();
    let (total, reports) = (std::mem::take(&mut listener.log).total, std::mem::take(&mut listener.reports));
    let trouble = listener.trouble.take().or_else(|| total.is_none().then(|| "it ended without a summary".into()));
    if let Some(trouble) = trouble
        .filter(|it| reports == 0 || ["not supported", "disabled", "initialize"].iter().any(|words| it.contains(words)))
    {
        let fix = if trouble.contains("before first instrumented") {
            "The program made no CUDA call, or found no GPU. Run it to see which."
        } else {
            "On a Jetson, run `sudo usermod -a -G debug $USER` and connect again, or let the target debug under sudo. The Doctor checks the rest."
        };
        return Err(Failure::new(Code::CheckFailed, format!("{by} could not run {}: {trouble}.", tool.name()), fix));
    }
    if let Some(total) = total.filter(|&total| total > reports.max(MOST_REPORTS)) {
        let message =
            format!("{} found {} errors and listed the first {}.", tool.name(), grouped(total), grouped(reports));
        job.emit(Event::Finding(Finding::new(
            Severity::Note,
            Code::CheckCut,
            message,
            "More threads may be at fault than are shown. Mend these and check again.",
        )));
    }
    Ok(())
}
