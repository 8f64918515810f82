//! Which files the last run wrote: those whose times lie between the marks of its start and its end.
//! Only the target's own clock is read, so it may be wrong.

use std::path::Path;
use std::time::Duration;

use super::files::{ask, script};
use super::local_names::to_remote;
use super::{Session, sync};
use crate::cancel::Cancel;
use crate::cuda::diagnostics::normalised;
use crate::finding::Result;
use crate::host::{RemotePath, name_from_bytes};
use crate::project::{MOST_FILES, Project};

pub const BEGAN: &str = "run-began";
pub const ENDED: &str = "run-ended";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct WrittenFile {
    /// The whole path.
    pub path: RemotePath,
    pub bytes: u64,
    /// How long after the run began it was last written.
    pub after: Duration,
}

/// The folder that holds all that [`written`] finds, spelled as in a listing: with no `.` or `..`.
pub fn searched_folder(session: &Session, project: &Project) -> RemotePath {
    RemotePath::new(normalised(sync::project_folder(session, project).as_str()))
}

/// What the last run wrote in the copy or beside its program, so far if it goes on. This waits for no build.
pub fn written(session: &Session, project: &Project, cancel: &Cancel) -> Result<Vec<WrittenFile>> {
    let folder = searched_folder(session, project);
    let printed = ask(&*session.host, script().call("list_recent", [folder.as_str()]), &folder, "listed", cancel)?;
    Ok(between_marks(&name_from_bytes(&printed), &folder))
}

/// A record of `list_recent`.
struct Recent<'a> {
    bytes: u64,
    /// When it was written, and when it was last renamed or otherwise changed.
    times: [f64; 2],
    name: &'a str,
}

fn parse(record: &str) -> Option<Recent<'_>> {
    let mut fields = record.splitn(4, ' ');
    let bytes = fields.next()?.parse().ok()?;
    let times = [fields.next()?.parse().ok()?, fields.next()?.parse().ok()?];
    Some(Recent { bytes, times, name: fields.next()? })
}

fn between_marks(listing: &str, folder: &RemotePath) -> Vec<WrittenFile> {
    let recent: Vec<_> = listing.split('\0').filter_map(parse).collect();
    let time_of = |mark| recent.iter().find(|file| file.name == mark).map(|file| file.times[0]);
    let Some(began) = time_of(BEGAN) else { return Vec::new() };
    // While a run goes on, the mark of the end is the previous run's.
    let run = began..=time_of(ENDED).filter(|ended| *ended >= began).unwrap_or(f64::INFINITY);
    let mut written = Vec::new();
    for file in &recent {
        if ![BEGAN, ENDED].contains(&file.name) && file.times.iter().any(|time| run.contains(time)) {
            let after = Duration::try_from_secs_f64(file.times[0] - began).unwrap_or_default();
            written.push(WrittenFile { path: folder.join(file.name), bytes: file.bytes, after });
        }
    }
    written
}

/// The same for a run in `folder` on this computer, whose marks are in the folder `marks`.
pub fn written_here(marks: &Path, folder: &Path, cancel: &Cancel) -> Result<Vec<WrittenFile>> {
    let time_of = |mark| marks.join(mark).metadata().and_then(|metadata| metadata.modified()).ok();
    let Some(began) = time_of(BEGAN) else { return Ok(Vec::new()) };
    let run = began..=time_of(ENDED).filter(|ended| *ended >= began).unwrap_or_else(std::time::SystemTime::now);
    let mut written = Vec::new();
    let mut walk = ignore::WalkBuilder::new(folder);
    for entry in walk.standard_filters(false).hidden(true).build().take(4 * MOST_FILES).flatten() {
        cancel.check()?;
        let Ok(metadata) = entry.metadata() else { continue };
        let Ok(time) = metadata.modified() else { continue };
        if metadata.is_file() && run.contains(&time) {
            let after = time.duration_since(began).unwrap_or_default();
            written.push(WrittenFile { path: RemotePath::new(to_remote(entry.path())), bytes: metadata.len(), after });
        }
    }
    Ok(written)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_lies_between_the_marks_is_the_runs() {
        let files =
            ["1 9.9 9.9 src/before", "2 10.0 10.0 src/at once", "3 1.0 11.0 src/moved", "4 13.0 13.0 src/after"]
                .join("\0");
        let names = |marks: &str| {
            let written = between_marks(&format!("{marks}{files}"), &RemotePath::new("/p"));
            written.iter().map(|file| file.path.name().to_owned()).collect::<Vec<_>>()
        };
        assert_eq!(names("0 10.0 14.0 run-began\x000 12.0 14.0 run-ended\0"), ["at once", "moved"]);
        assert_eq!(names("0 10.0 10.0 run-began\x000 9.5 9.5 run-ended\0"), ["at once", "moved", "after"]);
        assert_eq!(names(""), [""; 0]);
    }
}
