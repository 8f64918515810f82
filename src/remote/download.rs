//! Brings files from a target: what runs wrote, a whole project, or any file or folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::incoming::{Expected, receive};
use super::local_names::to_utf8;
use super::locate;
use super::staging::{HIDDEN_PREFIX, Staging};
use super::sync::Destination;
use super::transfer::{Copied, Existing, Meter, warn_of_left_out};
use super::{Session, sync};
use crate::config::files;
use crate::config::manifest::Manifest;
use crate::cuda::build_files::{is_build_file, upward_paths};
use crate::cuda::diagnostics::normalised;
use crate::cuda::machine::values;
use crate::finding::{Code, Failure, Result};
use crate::host::{Host, RemotePath, Script, Shell, name_from_bytes, readable_name};
use crate::job::{Event, Job};
use crate::project::{FETCHED, MOST_BYTES, MOST_FILES, Project, folder_of, relative};
use crate::words::grouped;

const SCRIPT: &str = include_str!("../../native/scripts/download.sh");
const LISTING_LIMIT: Duration = Duration::from_secs(60);

/// A file on the target that neither Kernelpad nor a build put there as it is now.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Written {
    pub name: String,
    pub bytes: u64,
    /// From the project's folder on the target.
    path: String,
}

pub fn written(session: &Session, project: &Project, job: &Job) -> Result<Vec<Written>> {
    let nesting = project.snapshot(&job.cancel)?.nesting.join("/");
    let destination = Destination::of(session, project);
    // The survey finds the sent files that a run has changed.
    let copy = sync::survey(session, &destination, job)?;
    session.copies.put(&destination.name(), copy);
    let mut script = destination.script(session);
    script.append(&Script::new(SCRIPT)).call("list_results", [""; 0]);
    let mut shell = Shell::start(&*session.host, &script, &job.cancel)?;
    let listing = name_from_bytes(&shell.bytes(Some(LISTING_LIMIT))?);
    let Some(listing) = listing.strip_suffix("listed\0") else { return Err(shell.failure("list the project's files")) };
    let mut files = Vec::new();
    for (bytes, path) in listing.split('\0').filter_map(|entry| entry.split_once(' ')) {
        files.push(Written { name: local_name(path, &nesting), bytes: bytes.parse().unwrap_or(0), path: path.into() });
    }
    files.sort_by(|one, other| one.name.cmp(&other.name));
    Ok(files)
}

/// The name under which a file of the project's folder on the target is listed and stored here.
fn local_name(path: &str, nesting: &str) -> String {
    match path.strip_prefix("src/") {
        Some(within_copy) => fetched_name(relative(within_copy, nesting).trim_start_matches("../")),
        None => fetched_name(path),
    }
}

/// A name that the project's tree can show.
pub fn fetched_name(name: &str) -> String {
    let is_unfit = |letter: char| letter.is_control() && (cfg!(windows) || letter != '\n');
    to_utf8(&name.replace(is_unfit, "_"))
}

/// Returns the project's folder for fetched files, which it makes if need be.
pub fn make_fetched_folder(project: &Project) -> Result<PathBuf> {
    let folder = project.folder.join(FETCHED);
    if !folder.exists() {
        fs::create_dir_all(&folder).map_err(|cause| Failure::unwritable(&folder, cause))?;
        // Or the next build would send them back.
        files::write_atomically(&folder.join(".gitignore"), b"*\n")?;
    }
    Ok(folder)
}

/// Gives the folder that they went into.
pub fn fetch(
    session: &Session,
    project: &Project,
    wanted: &[Written],
    into: Option<&Path>,
    job: &Job,
) -> Result<PathBuf> {
    job.emit(Event::Stage(format!("Fetching from {}", session.target.name)));
    let folder = match into {
        Some(folder) => folder.to_owned(),
        None => make_fetched_folder(project)?,
    };
    fs::create_dir_all(&folder).map_err(|cause| Failure::unwritable(&folder, cause))?;
    let remote = sync::project_folder(session, project);
    let mut meter = Meter::new(wanted.iter().map(|file| file.bytes).sum(), job);
    for batch in wanted.chunks(500) {
        let mut script = Script::new(SCRIPT);
        script.call("send_files", std::iter::once(remote.as_str()).chain(batch.iter().map(|file| &*file.path)));
        let expected = Expected {
            name_of: &|path| Some(batch.iter().find(|file| file.path == path)?.name.clone()),
            most_bytes: batch.iter().map(|file| 2 * file.bytes).sum::<u64>() + MOST_BYTES,
            allows_git: false,
        };
        let mut staging = Staging::for_folder(&folder)?;
        let arrived = receive(&*session.host, &script, &expected, &mut staging, &mut meter)?;
        if let Some(missing) = batch.iter().find(|file| !arrived.iter().any(|copied| copied.name == file.name)) {
            let message = format!("{} is gone from the target, or cannot be read there.", missing.name);
            return Err(Failure::new(Code::TargetError, message, "Run the program again, then fetch it."));
        }
        staging.commit(Existing::Replace, job)?;
    }
    Ok(folder)
}

/// Copies a file or a folder, whose whole path is `from`, so that it has the path `to` here.
pub(super) fn get(
    host: &dyn Host,
    from: &RemotePath,
    is_folder: bool,
    to: &Path,
    existing: Existing,
    job: &Job,
) -> Result<Vec<Copied>> {
    let mut staging = if is_folder { Staging::for_folder(to)? } else { Staging::for_file(to)? };
    let mut shell = Shell::start(host, Script::new(SCRIPT).call("measure_tree", [from.as_str()]), &job.cancel)?;
    let lines = shell.lines(None)?;
    if let Some(path) = values(&lines, "unreadable").next() {
        let message = format!("{} cannot be read on the target, so nothing was copied.", readable_name(path));
        return Err(Failure::new(Code::FileRefused, message, "Change its permissions there, or copy less."));
    }
    if values(&lines, "sizeless").next().is_some() {
        let message = format!("{} has no size, since it is made as it is read.", from.readable());
        return Err(Failure::new(Code::FileRefused, message, "Copy what it holds into a file first."));
    }
    let number = |key| values(&lines, key).next().and_then(|number| number.parse::<u64>().ok());
    let total_bytes = number("bytes").ok_or_else(|| shell.failure("measure the files"))?;

    let mut script = Script::new(SCRIPT);
    let file_in_archive = format!("./{}", from.name());
    match from.parent() {
        Some(parent) if !is_folder => script.call("send_tree", [parent.as_str(), from.name(), ""]),
        // Where both ends share a disk, this download's own hidden folder may be inside the one that is copied.
        _ => script.call("send_tree", [from.as_str(), ".", &format!("{HIDDEN_PREFIX}*")]),
    };
    let name_of = |path: &str| {
        if is_folder {
            Some(without_dots(path))
        } else if path == file_in_archive {
            Some(String::new())
        } else {
            None
        }
    };
    let expected = Expected { name_of: &name_of, most_bytes: u64::MAX, allows_git: true };
    let copied = receive(host, &script, &expected, &mut staging, &mut Meter::new(total_bytes, job))?;
    if !is_folder && copied.is_empty() {
        let message = format!("{} is gone from the target.", from.readable());
        return Err(Failure::new(Code::NoSuchPath, message, "Try again once it has been written."));
    }
    staging.commit(existing, job)?;
    warn_of_left_out(number("others").unwrap_or(0), job);
    Ok(copied)
}

/// `././a/b/` as `a/b`. Whatever would lead out of the folder stays, and is refused later.
fn without_dots(path: &str) -> String {
    let path = path.trim_start_matches("./").trim_end_matches('/');
    if path == "." { String::new() } else { path.into() }
}

/// Copies a folder on the target to a new or empty one here.
pub fn import(session: &Session, remote: &str, folder: &Path, job: &Job) -> Result<Vec<String>> {
    crate::project::templates::require_empty(folder)?;
    job.emit(Event::Stage(format!("Importing from {}", session.target.name)));
    let limit = (MOST_FILES + 1).to_string();
    let mut shell =
        Shell::start(&*session.host, Script::new(SCRIPT).call("measure_folder", [remote, &limit]), &job.cancel)?;
    let lines = shell.lines(Some(LISTING_LIMIT))?;
    let remote = RemotePath::new(values(&lines, "folder").next().ok_or_else(|| {
        let message = format!("{} has no folder {remote} that you may read.", session.target.name);
        Failure::new(Code::BadProject, message, "Give its whole path, or one from your home folder there.")
    })?);
    let is_within =
        |key, most| values(&lines, key).any(|count| count.trim().parse().is_ok_and(|count: u64| count <= most));
    if !is_within("files", MOST_FILES as u64) || !is_within("size", MOST_BYTES >> 10) {
        return Err(too_large(remote.as_str()));
    }
    let kibibytes = values(&lines, "size").find_map(|size| size.parse::<u64>().ok()).unwrap_or(0);
    let mut script = Script::new(SCRIPT);
    script.call("send_tree", [remote.as_str(), ".", ".git"]);
    let expected =
        Expected { name_of: &|path| Some(without_dots(path)), most_bytes: MOST_BYTES + (128 << 20), allows_git: false };
    fs::create_dir_all(folder).map_err(|cause| Failure::unwritable(folder, cause))?;
    let mut staging = Staging::for_folder(folder)?;
    let copied = receive(&*session.host, &script, &expected, &mut staging, &mut Meter::new(kibibytes << 10, job))?;
    staging.commit(Existing::Replace, job)?;
    let names: Vec<_> = copied.into_iter().map(|file| file.name).collect();
    keep_outside_headers(session, &remote, folder, &names, job)?;
    Ok(names)
}

fn too_large(what: &str) -> Failure {
    let message = format!("{what} holds more than {} files or {} GiB.", grouped(MOST_FILES as u64), MOST_BYTES >> 30);
    Failure::new(Code::ProjectTooLarge, message, "Choose one project's own folder.")
}

/// The toolkit's samples include headers from above their own folders. Those stay on the target.
fn keep_outside_headers(
    session: &Session,
    remote: &RemotePath,
    folder: &Path,
    names: &[String],
    job: &Job,
) -> Result<()> {
    let mut outside = Vec::new();
    for name in names.iter().filter(|name| is_build_file(name)) {
        let text = files::read_text(&folder.join(name))?.unwrap_or_default();
        let includes = text.lines().filter(|line| line.contains("-I") || line.contains("include_directories"));
        outside.extend(
            includes.flat_map(upward_paths).map(|path| normalised(&format!("{remote}/{}/{path}", folder_of(name)))),
        );
    }
    outside.retain(|path| !path.starts_with(&format!("{remote}/")));
    let existing =
        locate::ask(session, "existing_folders", &outside.iter().map(String::as_str).collect::<Vec<_>>(), job);
    if existing.is_empty() {
        return Ok(());
    }
    let mut manifest = Manifest::load(folder)?;
    for path in existing {
        manifest.apply(&crate::remedy::Setting::Include(path));
    }
    manifest.save(folder)
}
