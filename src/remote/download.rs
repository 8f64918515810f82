//! Brings files from a target: what runs wrote, or a whole project.

use std::fs;
use std::io::{self, Seek, Write};
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use super::locate;
use super::sync::Destination;
use super::{Session, sync};
use crate::config::files;
use crate::config::manifest::Manifest;
use crate::cuda::build_files::{is_build_file, upward_paths};
use crate::cuda::diagnostics::normalised;
use crate::cuda::machine::values;
use crate::finding::{Code, Failure, Result};
use crate::host::{RemotePath, Script, Shell};
use crate::job::{Event, Job};
use crate::project::{MOST_BYTES, MOST_FILES, Project, folder_of, relative};
use crate::words::grouped;

const SCRIPT: &str = include_str!("../../native/scripts/download.sh");
const LISTING_LIMIT: Duration = Duration::from_secs(60);
/// Within the project, unless the user names another.
const FETCHED: &str = "fetched";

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
    // Lines end in NULs here, so any line end belongs to a name.
    let listing = shell.lines(Some(LISTING_LIMIT))?.join("\n");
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
    let name = match path.strip_prefix("src/") {
        Some(within_copy) => relative(within_copy, nesting).trim_start_matches("../").to_owned(),
        None => path.to_owned(),
    };
    name.replace(|letter: char| letter.is_control() && (cfg!(windows) || letter != '\n'), "_")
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
    let folder = into.map_or_else(|| project.folder.join(FETCHED), Path::to_owned);
    let is_new = !folder.exists();
    fs::create_dir_all(&folder).map_err(|cause| Failure::unwritable(&folder, cause))?;
    if is_new && into.is_none() {
        // Or the next build would send them back.
        files::write_atomically(&folder.join(".gitignore"), b"*\n")?;
    }
    let remote = session.root.join(&sync::folder_name(session, project));
    for batch in wanted.chunks(500) {
        let words = std::iter::once(remote.as_str()).chain(batch.iter().map(|file| &*file.path));
        let name_of = |path: &str| Some(batch.iter().find(|file| file.path == path)?.name.clone());
        let most = batch.iter().map(|file| 2 * file.bytes).sum::<u64>() + MOST_BYTES;
        let arrived = receive(session, Script::new(SCRIPT).call("send_files", words), most, &folder, name_of, job)?;
        if let Some(missing) = batch.iter().find(|file| !arrived.contains(&file.name)) {
            let message = format!("{} is gone from the target, or cannot be read there.", missing.name);
            return Err(Failure::new(Code::TargetError, message, "Run the program again, then fetch it."));
        }
    }
    Ok(folder)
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
    let mut script = Script::new(SCRIPT);
    let name_of = |path: &str| Some(normalised(path));
    let names = receive(
        session,
        script.call("send_folder", [remote.as_str()]),
        MOST_BYTES + (128 << 20),
        folder,
        name_of,
        job,
    )?;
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

/// Takes in the whole tar that a script prints before anything is written, so that a cut link leaves no part.
fn receive(
    session: &Session,
    script: &Script,
    most_bytes: u64,
    folder: &Path,
    name_of: impl Fn(&str) -> Option<String>,
    job: &Job,
) -> Result<Vec<String>> {
    let unwritable = |cause| Failure::unwritable(&std::env::temp_dir(), cause);
    let mut archive = tempfile::tempfile().map_err(unwritable)?;
    let mut size = 0;
    let mut shell = Shell::start(&*session.host, script, &job.cancel)?;
    while let Some(bytes) = shell.next_bytes()? {
        size += bytes.len() as u64;
        if size > most_bytes {
            return Err(too_large("The download"));
        }
        archive.write_all(&bytes).map_err(unwritable)?;
    }
    if size == 0 || shell.complained_of("Permission denied") {
        return Err(shell.failure("send the files"));
    }
    archive.rewind().map_err(unwritable)?;
    // A tar that died on the way would otherwise leave the first part of a file.
    tar::Archive::new(&archive)
        .entries()
        .and_then(|mut all| all.try_for_each(|entry| entry.map(drop)))
        .map_err(garbled)?;
    archive.rewind().map_err(unwritable)?;
    unpack(archive, folder, name_of)
}

fn garbled(cause: io::Error) -> Failure {
    Failure::new(Code::Garbled, format!("The target's archive cannot be read: {cause}."), "Try again.")
}

fn is_unfit_for_a_name(letter: char) -> bool {
    if cfg!(windows) { letter.is_control() || "\\:".contains(letter) } else { letter.is_control() && letter != '\n' }
}

/// Only plain files, and only inside `folder`, whatever names the archive gives.
fn unpack(archive: impl io::Read, folder: &Path, name_of: impl Fn(&str) -> Option<String>) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in tar::Archive::new(archive).entries().map_err(garbled)? {
        let mut entry = entry.map_err(garbled)?;
        if !entry.header().entry_type().is_file() {
            continue;
        }
        let Some(name) = name_of(&String::from_utf8_lossy(&entry.path_bytes())) else { continue };
        let mut path = folder.to_owned();
        for part in Path::new(&name).components() {
            path.push(part);
            let is_plain = matches!(part, Component::Normal(part) if !part.eq_ignore_ascii_case(".git"));
            if !is_plain || path.is_symlink() || name.contains(is_unfit_for_a_name) {
                let message =
                    format!("The target sent a file named {name:?}, which would not stay in {}.", folder.display());
                return Err(Failure::new(Code::UnsafeName, message, "Rename it on the target."));
            }
        }
        fs::create_dir_all(path.parent().unwrap_or(folder)).map_err(|cause| Failure::unwritable(&path, cause))?;
        files::replace(&path, |file| io::copy(&mut entry, file).map(drop))?;
        #[cfg(unix)]
        if entry.header().mode().is_ok_and(|mode| mode & 0o100 != 0) {
            let runnable = std::os::unix::fs::PermissionsExt::from_mode(0o755);
            fs::set_permissions(&path, runnable).map_err(|cause| Failure::unwritable(&path, cause))?;
        }
        names.push(name);
    }
    Ok(names)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn archive(name: &str, kind: tar::EntryType) -> Vec<u8> {
        let mut header = tar::Header::new_old();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_entry_type(kind);
        header.set_link_name("..").unwrap();
        header.set_size(0);
        header.set_cksum();
        header.as_bytes().to_vec()
    }

    #[test]
    fn no_name_leads_out_of_the_folder() {
        let outer = tempfile::tempdir().unwrap();
        let folder = outer.path().join("chosen");
        fs::create_dir(&folder).unwrap();
        std::os::unix::fs::symlink(outer.path(), folder.join("link")).unwrap();
        let unpacked = |name: &str, kind| unpack(&archive(name, kind)[..], &folder, |name| Some(name.into()));
        for name in ["../out", "a/../../out", "link/out", ".git/hooks/x", outer.path().join("out").to_str().unwrap()] {
            assert_eq!(unpacked(name, tar::EntryType::Regular).unwrap_err().code, Code::UnsafeName, "{name}");
        }
        assert_eq!(unpacked("up", tar::EntryType::Symlink), Ok(Vec::new()));
        assert_eq!(unpacked("a/in", tar::EntryType::Regular), Ok(vec!["a/in".into()]));
        assert_eq!(fs::read_dir(outer.path()).unwrap().count(), 1);
    }
}
