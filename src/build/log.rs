//! Follows a build's lines: streams the log, reports problems, and tells the probe's from the user's.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::plan::Plan;
use crate::config::system::System;
use crate::cuda::diagnostics::{self, Diagnostic};
use crate::finding::Severity;
use crate::job::{Event, Job};
use crate::project::Locator;
use crate::project::snapshot::Snapshot;
use crate::python::errors::{self, Files};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Built,
    Failed,
    /// It failed in a way that the probe may have caused.
    ProbeSuspected,
    /// The copy was not as last seen, so nothing was done.
    Stale,
    /// Nothing was compiled, because the support folder has gone.
    Unsupported,
    /// Nothing was compiled, because nvcc is not the one that was described.
    OtherToolkit,
}

#[derive(Default)]
struct StepLog {
    lines: Vec<String>,
    shown: usize,
}

pub struct BuildLog<'a> {
    job: &'a Job,
    snapshot: &'a Snapshot,
    titles: HashMap<&'a str, &'a str>,
    probed: bool,
    is_own_build: bool,
    steps: HashMap<String, StepLog>,
    /// Kept from one attempt to the next, so that none is reported twice.
    reported: &'a mut HashSet<Diagnostic>,
    suspected: bool,
    pub locator: Locator,
    pub stamp: Option<String>,
    pub outcome: Option<Outcome>,
    pub compiled: usize,
    /// What the steps that failed said.
    pub complaints: String,
    /// Whether git found no repository.
    pub missed_git: bool,
    /// The paths of the programs that the build made, and the marks that an own build left.
    pub programs: Vec<String>,
    pub marks: Vec<String>,
    /// Those that nvcc was asked to compile for, where the project's own build named them.
    pub architectures: BTreeSet<u32>,
    /// The files in the copy that the build read, and that are not as Kernelpad sent them.
    pub foreign: Vec<String>,
    /// The sent files that changed on the target while the build was under way, and that it read.
    pub misread: Vec<String>,
    /// Generated files that are used as they were sent, because their recipes failed.
    pub not_remade: Vec<String>,
    /// The lines of `sought.sh`.
    pub sought: Vec<String>,
    /// Where the files are now that stood in the way.
    pub set_aside: Vec<String>,
}

impl<'a> BuildLog<'a> {
    pub fn new(
        job: &'a Job,
        snapshot: &'a Snapshot,
        plan: &'a Plan,
        probed: bool,
        reported: &'a mut HashSet<Diagnostic>,
    ) -> Self {
        let titles = plan.steps().into_iter().map(|step| (step.key.as_str(), step.title.as_str())).collect();
        let locator = Locator::new(snapshot);
        Self {
            job,
            snapshot,
            titles,
            probed,
            is_own_build: plan.is_own(),
            steps: HashMap::new(),
            reported,
            suspected: false,
            locator,
            stamp: None,
            outcome: None,
            compiled: 0,
            complaints: String::new(),
            missed_git: false,
            programs: Vec::new(),
            marks: Vec::new(),
            architectures: BTreeSet::new(),
            foreign: Vec::new(),
            misread: Vec::new(),
            not_remade: Vec::new(),
            sought: Vec::new(),
            set_aside: Vec::new(),
        }
    }

    pub fn read(&mut self, line: &str) {
        let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
        match word {
            "stamp" => self.stamp = Some(rest.into()),
            "folder" => self.locator.folder = rest.into(),
            "program" => self.programs.push(rest.into()),
            "mark" => self.marks.push(rest.into()),
            "architectures" => {
                let numbers = rest.split(|letter: char| !letter.is_ascii_digit());
                self.architectures.extend(numbers.filter_map(|number| number.parse::<u32>().ok()));
            }
            "foreign" => self.foreign.push(rest.into()),
            "misread" => self.misread.push(rest.into()),
            "not-remade" => self.not_remade.push(rest.into()),
            "sought" => self.sought.push(rest.into()),
            "aside" => self.set_aside.push(rest.into()),
            "again" => {
                // What the first try said no longer counts.
                self.steps.remove(rest);
                self.job.emit(Event::Log("Building again, from scratch".into()));
            }
            "stale" => self.outcome = Some(Outcome::Stale),
            "unsupported" => self.outcome = Some(Outcome::Unsupported),
            "other-toolkit" => self.outcome = Some(Outcome::OtherToolkit),
            "unprobed" => self.outcome = Some(Outcome::ProbeSuspected),
            "finished" if rest == "ok" => self.outcome = Some(Outcome::Built),
            "finished" => {
                self.outcome = Some(if self.suspected && self.complaints.is_empty() {
                    Outcome::ProbeSuspected
                } else {
                    Outcome::Failed
                })
            }
            "began" => {
                self.compiled += 1;
                self.job.emit(Event::Log(format!("Building {}", self.titles.get(rest).unwrap_or(&rest))));
            }
            "log" => {
                let (key, text) = rest.split_once(' ').unwrap_or((rest, ""));
                let step = self.steps.entry(key.into()).or_default();
                // nvcc exits right after its errors, so holding them until then costs nothing.
                let may_be_error = self.probed
                    && !self.is_own_build
                    && ["error", "fatal", "kernelpad"].iter().any(|word| text.contains(word));
                if step.shown == step.lines.len() && !may_be_error {
                    step.shown += 1;
                    self.job.emit(Event::Log(text.into()));
                }
                step.lines.push(text.into());
            }
            "made" | "reused" | "failed" => self.end_step(rest, word == "failed"),
            _ => {}
        }
    }

    fn end_step(&mut self, key: &str, failed: bool) {
        let StepLog { lines, shown } = self.steps.remove(key).unwrap_or_default();
        let text = lines.join("\n");
        self.missed_git |= text.to_lowercase().contains("not a git repository");
        let mut found = diagnostics::parse(&text, |path| self.locator.in_project(path));
        if failed && self.snapshot.system == System::Python && !found.iter().any(|found| found.line.is_some()) {
            found.splice(..0, self.exception_in(&text));
        }
        let first_error = found.iter().find(|diagnostic| diagnostic.severity == Severity::Error);
        if failed && self.probed && self.may_be_the_probes(first_error, &text) {
            self.suspected = true;
            return;
        }
        if failed && first_error.is_none() {
            let message = lines
                .iter()
                .rfind(|line| !line.trim().is_empty())
                .map_or("The build failed without saying why", String::as_str);
            found.push(Diagnostic { severity: Severity::Error, file: None, line: None, message: message.into() });
        }
        if failed {
            self.complaints += &format!("{text}\n");
        }
        for line in lines.into_iter().skip(shown) {
            self.job.emit(Event::Log(line));
        }
        for diagnostic in found {
            if self.reported.insert(diagnostic.clone()) {
                self.job.emit(Event::Diagnostic(diagnostic));
            }
        }
    }

    /// The one that ended setup.py.
    fn exception_in(&self, log: &str) -> Option<Diagnostic> {
        let files = Files { name_of: &|path| self.locator.in_project(path), scripts: &Vec::new };
        let mut exception = errors::exceptions(log, &files).pop()?;
        let (file, line) = exception.frames.pop().unzip();
        Some(Diagnostic { severity: Severity::Error, file, line, message: exception.describe() })
    }

    /// The probe adds a macro named printf, the declarations of stdio.h, hooks and device code.
    /// An error that touches none of these is the user's own, and is reported at once.
    fn may_be_the_probes(&self, error: Option<&Diagnostic>, log: &str) -> bool {
        let Some(error) = error else { return !self.is_own_build };
        let is_in_foreign_header = error
            .file
            .as_ref()
            .is_some_and(|file| !self.snapshot.hashes.contains_key(file) && !file.ends_with(".cmake"));
        let clashes = ["kernelpad", "printf", "stdio", "declar", "overload", "redefin", "conflict"]
            .iter()
            .any(|word| error.message.contains(word));
        let is_plainly_missing = error.message.contains("not declared") && !error.message.contains("kernelpad");
        let is_about_resources =
            error.file.is_none() && (log.contains("ptxas") || log.contains("nvlink") || log.contains("Segmentation"));
        // Python's extensions are compiled without the header.
        if self.snapshot.system == System::Python {
            return is_about_resources;
        }
        is_in_foreign_header
            || (clashes && !is_plainly_missing)
            || is_about_resources
            || self.snapshot.sources.0.values().any(|source| source.has_own_printf())
    }
}
