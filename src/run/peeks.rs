//! Builds a program with its peeks, and without those that cannot be had.
//!
//! A peek is blamed for an error only once the program has compiled without it. What the builds on the way report is
//! held back, so that the user sees one build.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::Request;
use crate::cancel::locked;
use crate::cuda::diagnostics::Diagnostic;
use crate::cuda::peek::{self, Insertion, Peek, Placer, Refusal};
use crate::cuda::tokens::tokens;
use crate::encoding::Encoding;
use crate::finding::{Code, Failure, Finding, Result, Severity};
use crate::job::{Event, Job};
use crate::project::Project;

/// A peek that has its place in the text of its file.
#[derive(Clone)]
struct Placed<'a> {
    peek: &'a Peek,
    insertion: Insertion,
}

/// The text of each file with a peek, by name.
type Texts<'a> = BTreeMap<&'a str, (String, Encoding)>;

/// One build.
struct Attempt<Made> {
    /// `Ok(None)` where it does not compile.
    result: Result<Option<Made>>,
    events: Vec<Event>,
    errors: Vec<Diagnostic>,
}

/// How clearly a build's errors point at a peek.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    None,
    ErrorOnItsLine,
    ErrorQuotesItsName,
}

/// Calls `build`, which returns `None` where the program does not compile, with the peeks as the request's overlay.
pub fn build_with_peeks<Made>(
    request: &Request,
    job: &Job,
    build: impl Fn(&Request, &Job) -> Result<Option<Made>>,
) -> Result<Option<Made>> {
    if request.peeks.is_empty() {
        return build(request, job);
    }
    let (texts, mut kept) = place_all(request, job)?;
    let attempt_with = |peeks: &[Placed]| {
        let mut request = request.clone();
        request.build.overlay.extend(overlays(&texts, peeks));
        Attempt::make(job, |job| build(&request, job), !peeks.is_empty())
    };

    // The likeliest causes are taken out until it compiles.
    let mut suspects = Vec::new();
    let mut attempt = attempt_with(&kept);
    while attempt.has_errors() && !kept.is_empty() {
        let strongest = kept.iter().map(|placed| attempt.evidence_against(placed)).max();
        for placed in std::mem::take(&mut kept) {
            if Some(attempt.evidence_against(&placed)) == strongest {
                let error = attempt.error_at(&placed).map(str::to_owned);
                suspects.push((placed, error));
            } else {
                kept.push(placed);
            }
        }
        attempt = attempt_with(&kept);
    }
    if !matches!(attempt.result, Ok(Some(_))) {
        return attempt.report(job);
    }

    // An error names only a line. Where that does not single out a peek, each is tried by itself.
    for (placed, error) in &suspects {
        let is_alone = suspects.iter().filter(|(other, _)| other.shares_line_with(placed)).count() == 1;
        if is_alone && let Some(error) = error {
            job.emit(left_out(placed.peek, &Refusal::of_error(error)));
            continue;
        }
        // A build holds its program, and so would hold up the next.
        drop(attempt);
        kept.push(placed.clone());
        attempt = attempt_with(&kept);
        if attempt.has_errors() {
            let first = attempt.errors.first().map_or("the build failed", |error| &error.message);
            job.emit(left_out(placed.peek, &Refusal::of_error(attempt.error_at(placed).unwrap_or(first))));
            kept.pop();
        } else if attempt.result.is_err() {
            break;
        }
    }
    if attempt.has_errors() {
        attempt = attempt_with(&kept);
    }
    attempt.report(job)
}

impl Placed<'_> {
    fn shares_line_with(&self, other: &Self) -> bool {
        self.peek.file == other.peek.file && self.insertion.line == other.insertion.line
    }
}

/// Reports the peeks that have no place, and returns the others.
fn place_all<'a>(request: &'a Request, job: &Job) -> Result<(Texts<'a>, Vec<Placed<'a>>)> {
    let build = &request.build;
    let snapshot = build.project.snapshot_with(build.program.as_deref(), &build.overlay, &job.cancel)?;
    let placer = Placer::new(&snapshot.sources);
    let mut texts = Texts::new();
    for peek in &request.peeks {
        if snapshot.sources.0.contains_key(&peek.file) && !texts.contains_key(&*peek.file) {
            texts.extend(read(&build.project, &peek.file)?.map(|text| (&*peek.file, text)));
        }
    }
    let place = |peek: &Peek| {
        if !build.probe {
            return Err(Refusal::new("the probe is off", "Switch it on in Run settings."));
        }
        let Some((text, encoding)) = texts.get(&*peek.file) else {
            let reason = "its file is not among the project's C++ sources, or is not text";
            return Err(Refusal::new(reason, "Peek works in the CUDA C++ files that Kernelpad builds."));
        };
        if encoding.encode(&peek.expression).is_none() {
            return Err(Refusal::new("its file's encoding lacks a character in it", "Check its spelling."));
        }
        placer.place(peek, text)
    };
    let mut all = Vec::new();
    for peek in &request.peeks {
        match place(peek) {
            Ok(insertion) => all.push(Placed { peek, insertion }),
            Err(refusal) => job.emit(left_out(peek, &refusal)),
        }
    }
    Ok((texts, all))
}

fn read(project: &Project, name: &str) -> Result<Option<(String, Encoding)>> {
    let path = project.folder.join(name);
    Ok(Encoding::decode(&std::fs::read(&path).map_err(|cause| Failure::unreadable(&path, cause))?))
}

/// The bytes that are built in place of each file with one of these peeks.
fn overlays(texts: &Texts, peeks: &[Placed]) -> Vec<(String, Vec<u8>)> {
    let mut files = Vec::new();
    for (&name, (text, encoding)) in texts {
        let in_file = peeks.iter().filter(|placed| placed.peek.file == name);
        let insertions: Vec<_> = in_file.map(|placed| &placed.insertion).collect();
        if !insertions.is_empty() {
            files.extend(encoding.encode(&peek::overlay(text, &insertions)).map(|bytes| (name.into(), bytes)));
        }
    }
    files
}

/// How the message of a [`Code::PeekLeftOut`] begins.
pub fn left_out_heading(expression: &str) -> String {
    format!("The peek at `{expression}` is left out: ")
}

fn left_out(peek: &Peek, Refusal { reason, fix }: &Refusal) -> Event {
    let message = format!("{}{reason}.", left_out_heading(&peek.expression));
    let finding = Finding::new(Severity::Warning, Code::PeekLeftOut, message, *fix);
    Event::Finding(finding.at(Some((peek.file.clone(), peek.line))))
}

impl<Made> Attempt<Made> {
    fn make(job: &Job, build: impl FnOnce(&Job) -> Result<Option<Made>>, has_peeks: bool) -> Self {
        let held = Arc::new(Mutex::new(Vec::new()));
        let mut result = build(&holding_back(job, held.clone()));
        let events = std::mem::take(&mut *locked(&held));
        let mut errors = Vec::new();
        for event in &events {
            if let Event::Diagnostic(diagnostic) = event
                && diagnostic.severity == Severity::Error
            {
                errors.push(diagnostic.clone());
            }
        }
        // The preview refuses some names before its compiler sees them.
        if let Err(Failure { code: Code::PreviewUnsupported, message, place, .. }) = &result
            && has_peeks
        {
            let (file, line) = place.clone().unzip();
            errors.push(Diagnostic { severity: Severity::Error, file, line, message: message.clone() });
            result = Ok(None);
        }
        Self { result, events, errors }
    }

    fn has_errors(&self) -> bool {
        matches!(self.result, Ok(None))
    }

    /// The message of the first error on the line of the peek's call.
    fn error_at(&self, placed: &Placed) -> Option<&str> {
        let is_there = |error: &&Diagnostic| {
            error.file.as_ref() == Some(&placed.peek.file) && error.line == Some(placed.insertion.line)
        };
        self.errors.iter().find(is_there).map(|error| error.message.as_str())
    }

    fn evidence_against(&self, placed: &Placed) -> Evidence {
        let Some(message) = self.error_at(placed) else { return Evidence::None };
        let mut quoted = message.split(['"', '\'']).skip(1).step_by(2);
        if quoted.any(|name| tokens(&placed.peek.expression).any(|token| token.is_name() && token.text == name)) {
            Evidence::ErrorQuotesItsName
        } else {
            Evidence::ErrorOnItsLine
        }
    }

    /// Lets this be the build that the user sees.
    fn report(self, job: &Job) -> Result<Option<Made>> {
        for event in self.events {
            job.emit(event);
        }
        self.result
    }
}

/// A job that keeps a build's results in `held`. The log passes until it speaks of an error, since a build may be long.
pub(super) fn holding_back(job: &Job, held: Arc<Mutex<Vec<Event>>>) -> Job {
    let outer = job.clone();
    Job::new(job.cancel.clone(), move |event| {
        let is_held = match &event {
            Event::Log(line) => {
                let has_begun_holding = locked(&held).iter().any(|earlier| matches!(earlier, Event::Log(_)));
                has_begun_holding || line.contains("error") || line.contains(": In ")
            }
            // Files are set aside only once, whatever becomes of the build.
            Event::Finding(finding) => finding.code != Code::SetAside,
            Event::Diagnostic(_) | Event::Built { .. } | Event::Programs(_) => true,
            _ => false,
        };
        if is_held { locked(&held).push(event) } else { outer.emit(event) }
    })
}
