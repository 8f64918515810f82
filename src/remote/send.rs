//! Brings a project's copy up to date without building it, for a command or a shell.

use std::collections::HashSet;

use super::Session;
use super::copies::RemoteCopy;
use super::sync::{self, Destination};
use super::upload::{self, Contents};
use crate::finding::Result;
use crate::host::Script;
use crate::job::{Event, Job};
use crate::project::Project;
use crate::project::snapshot::{Edits, Snapshot};

const REPORT_FOLDER: &str = r#"report_folder() { cd "$copy/$1" && printf 'folder %s\n' "$(pwd -P)"; }"#;

pub struct Sent {
    pub snapshot: Snapshot,
    /// Where the project's folder is on the target, links resolved.
    pub folder: String,
}

pub fn send(session: &Session, project: &Project, job: &Job) -> Result<Sent> {
    let to = Destination::of(session, project);
    for _ in 0..upload::MOST_ATTEMPTS {
        if let Some(sent) = try_to_send(session, project, &to, job)? {
            return Ok(sent);
        }
    }
    Err(upload::kept_changing())
}

/// Returns `None` where it has to be tried again, because a file is not what it was thought to be.
fn try_to_send(session: &Session, project: &Project, to: &Destination, job: &Job) -> Result<Option<Sent>> {
    let mut shell = to.begin(session, job)?;
    let snapshot = project.snapshot(&job.cancel)?;
    let copy = session.copies.take(&to.name()).map_or_else(|| sync::survey(session, to, job), Ok)?;
    let contents = Contents { project, snapshot: &snapshot, edits: &Edits::new(), misread: &HashSet::new() };
    let Some(upload) = upload::pack(session, &contents, to, copy)? else { return Ok(None) };

    let mut script = upload.receiving_script(session);
    script.append(&Script::new(REPORT_FOLDER)).call("report_folder", [snapshot.nesting.join("/")]);
    shell.go_on(&script)?;
    shell.upload(upload.archive)?;
    shell.send_heartbeats();
    let lines = shell.lines(None)?;
    let after = |word: &'static str| lines.iter().filter_map(move |line| line.strip_prefix(word)).map(String::from);

    let set_aside: Vec<_> = after("aside ").collect();
    if !set_aside.is_empty() {
        job.emit(Event::Finding(upload::set_aside_warning(&session.target.name, &set_aside)));
    }
    if let Some(stamp) = after("stamp ").next() {
        session.copies.put(&to.name(), RemoteCopy { stamp, ..upload.copy });
    }
    match lines.last().map(String::as_str) {
        Some("stale") => Ok(None),
        Some("unsupported") => {
            session.support.forget();
            Ok(None)
        }
        _ => {
            let folder = after("folder ").next().ok_or_else(|| shell.failure("store the project"))?;
            Ok(Some(Sent { snapshot, folder }))
        }
    }
}
