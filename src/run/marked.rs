//! Builds a project with Trace's marks in its device functions.

use std::sync::{Arc, Mutex};

use super::peeks::holding_back;
use crate::build;
use crate::cancel::locked;
use crate::config::files::read_bytes;
use crate::cuda::Configuration;
use crate::finding::{Code, Finding, Result, Severity};
use crate::job::{Event, Job};
use crate::project::snapshot::Edits;
use crate::trace::marks::{Mark, Marker};

/// Calls `build` with the marked sources, or with the plain ones if those do not compile. Returns its result and the
/// marks. The build is a Release build, since Debug code makes other accesses.
pub fn build_with_marks<Made>(
    request: &build::Request,
    with_variables: bool,
    job: &Job,
    build: impl Fn(&build::Request, &Job) -> Result<Option<Made>>,
) -> Result<Option<(Made, Vec<Mark>)>> {
    let mut plain = build::Request { probe: true, ..request.clone() };
    if plain.configuration == Configuration::Debug {
        plain.configuration = Configuration::Release;
        plain.variant = Some(Configuration::Release.name().into());
    }
    let (overlay, marks) = marked_sources(&plain, with_variables, job)?;
    if overlay.is_empty() {
        return Ok(build(&plain, job)?.map(|made| (made, Vec::new())));
    }

    // The compiler's messages may be about the marks, so they wait until the build has turned out well.
    let held = Arc::new(Mutex::new(Vec::new()));
    let made = build(&build::Request { overlay, ..plain.clone() }, &holding_back(job, held.clone()));
    if !matches!(made, Ok(None)) {
        locked(&held).drain(..).for_each(|event| job.emit(event));
        return Ok(made?.map(|made| (made, marks)));
    }
    let Some(made) = build(&plain, job)? else { return Ok(None) };
    for event in locked(&held).drain(..).filter(|event| matches!(event, Event::Log(_))) {
        job.emit(event);
    }
    let message = "The kernels do not compile with Trace's marks, so their variables and arrays have no names.";
    let fix = "Lines are counted in the compiled code instead. The build log says what the compiler refused.";
    job.emit(Event::Finding(Finding::new(Severity::Warning, Code::TraceUnmarked, message, fix)));
    Ok(Some((made, Vec::new())))
}

fn marked_sources(request: &build::Request, with_variables: bool, job: &Job) -> Result<(Edits, Vec<Mark>)> {
    let project = &request.project;
    let sources = project.snapshot_with(request.program.as_deref(), &Edits::new(), &job.cancel)?.sources.0;
    let mut marker = Marker::new(sources.values().map(|source| source.code()), with_variables);
    let mut overlay = Edits::new();
    for (name, source) in &sources {
        job.cancel.check()?;
        if marker.is_wanted(name, source.code())
            && let Some(bytes) = read_bytes(&project.folder.join(name))?
            && let Some(marked) = marker.mark(name, &bytes)
        {
            overlay.insert(name.clone(), marked);
        }
    }
    Ok((overlay, marker.marks))
}
