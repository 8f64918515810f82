//! `kernelpad new`, `import`, `fetch`, `fix` and `clean`.

use std::path::Path;
use std::sync::{Arc, Mutex};

use serde_json::json;

use super::arguments::{Fetch, Fix, Import};
use super::printer::Printer;
use super::program_arguments::Place;
use super::{FAILED, printing_job, usage};
use crate::cancel::locked;
use crate::finding::Result;
use crate::job::{Event, Job};
use crate::project::Project;
use crate::project::fixes::Fixes;
use crate::project::offers::Offers;
use crate::project::templates::Template;
use crate::remedy::Remedy;
use crate::remote::{Sessions, download};
use crate::words::{counted, grouped};

/// Each build shows only the first missing header of a file.
const MOST_ROUNDS_OF_FIXES: usize = 20;

fn report_created(folder: &Path, files: &[String], printer: &Printer) -> u8 {
    let text = format!("Made {}, with {}.", folder.display(), counted(files.len() as u64, "file"));
    printer.result(&json!({"event": "created", "folder": folder, "files": files}), &text).ok();
    0
}

pub fn new(folder: &Path, template: Template, printer: &Printer) -> Result<u8> {
    Ok(report_created(folder, &template.create(folder)?, printer))
}

pub fn import(Import { remote, folder, target }: &Import, sessions: &Sessions, printer: &Arc<Printer>) -> Result<u8> {
    let job = printing_job(printer);
    let session = target.session(sessions, &job)?;
    Ok(report_created(folder, &download::import(&session, remote, folder, &job)?, printer))
}

pub fn clean(Place { path, target }: &Place, sessions: &Sessions, printer: &Arc<Printer>) -> Result<u8> {
    let project = Project::open(path)?;
    let job = printing_job(printer);
    sessions.clean(&target.find(sessions)?, &project, &job)?;
    printer.result(&json!({"event": "cleaned"}), "Cleaned.").ok();
    Ok(0)
}

pub fn fetch(Fetch { place, names, into, list }: &Fetch, sessions: &Sessions, printer: &Arc<Printer>) -> Result<u8> {
    let project = Project::open(&place.path)?;
    let job = printing_job(printer);
    let session = place.target.session(sessions, &job)?;
    let mut files = download::written(&session, &project, &job)?;
    let covers = |wanted: &str, name: &str| Path::new(name).starts_with(wanted.trim_start_matches("./"));
    if let Some(wanted) = names.iter().find(|wanted| !files.iter().any(|file| covers(wanted, &file.name))) {
        return Err(usage(
            format!("No run has written {wanted}."),
            "`kernelpad fetch PATH --list` shows what they have.",
        ));
    }
    files.retain(|file| names.is_empty() || names.iter().any(|wanted| covers(wanted, &file.name)));
    let mut folder = None;
    if !list && !files.is_empty() {
        folder = Some(download::fetch(&session, &project, &files, into.as_deref(), &job)?);
    }
    for file in &files {
        let path = folder.as_ref().map(|folder| folder.join(&file.name));
        let text =
            format!("{:>14}  {}", grouped(file.bytes), path.as_deref().unwrap_or(Path::new(&file.name)).display());
        printer.result(&json!({"event": "file", "name": file.name, "bytes": file.bytes, "path": path}), &text).ok();
    }
    if files.is_empty() && !printer.json {
        printer.aside(&(), "No run has written a file in the project's copy.").ok();
    }
    Ok(0)
}

/// Makes the fixes that the last run offered. Then builds and makes those on offer, until there are none.
pub fn fix(arguments: &Fix, sessions: &Sessions, printer: &Arc<Printer>) -> Result<u8> {
    let request = arguments.build.request()?;
    let mut fixes = Fixes::new(&sessions.folders, &request.project);
    if arguments.undo {
        for title in fixes.undo()? {
            printer.result(&json!({"event": "fix_undone", "remedy": title}), &format!("Undone: {title}")).ok();
        }
        return Ok(0);
    }
    make_all(&mut fixes, Offers::new(&sessions.folders, &request.project).take()?, printer)?;
    let offered = Arc::new(Mutex::new(Vec::new()));
    let printing = printing_job(printer);
    let collected = offered.clone();
    let job = Job::new(printing.cancel.clone(), move |event| {
        if let Event::Finding(finding) = &event {
            locked(&collected).extend(finding.remedy.clone());
        }
        printing.emit(event);
    });
    for _ in 0..MOST_ROUNDS_OF_FIXES {
        let target = arguments.build.program.place.target.find(sessions)?;
        let compiles = sessions.build(&target, &request, true, &job)?;
        let remedies = std::mem::take(&mut *locked(&offered));
        if !make_all(&mut fixes, remedies, printer)? {
            return Ok(if compiles { 0 } else { FAILED });
        }
    }
    Ok(FAILED)
}

/// Returns whether anything changed.
fn make_all(fixes: &mut Fixes, remedies: Vec<Remedy>, printer: &Printer) -> Result<bool> {
    let mut changed = false;
    for remedy in remedies {
        if fixes.make(&remedy)? {
            changed = true;
            printer.result(&json!({"event": "fixed", "remedy": remedy}), &format!("Fixed: {}", remedy.title)).ok();
        }
    }
    Ok(changed)
}
