//! `kernelpad ls`, `get` and `put`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base64::Engine;
use clap::Args;
use serde_json::{Value, json};

use super::printer::Printer;
use super::program_arguments::TargetChoice;
use super::{existing, printing_job, usage};
use crate::finding::{Code, Failure, Result};
use crate::host::{RemotePath, name_to_bytes, readable_name};
use crate::job::{Event, Job};
use crate::project::Project;
use crate::remote::files::{Entry, Kind, Storage};
use crate::remote::local_names::{to_local, to_remote};
use crate::remote::transfer::{Copied, Existing};
use crate::remote::{Sessions, sync};
use crate::words::{counted, file_name, grouped, size};

#[derive(Args)]
pub struct Remote {
    #[command(flatten)]
    target: TargetChoice,
    /// REMOTE starts in this project's copy [default: in your home folder there]
    #[arg(long, value_name = "PATH")]
    project: Option<PathBuf>,
}

#[derive(Args)]
pub struct Ls {
    /// A folder or a file on the target
    #[arg(value_name = "REMOTE", default_value = ".")]
    path: PathBuf,
    #[command(flatten)]
    remote: Remote,
}

#[derive(Args)]
pub struct Get {
    /// Files or folders on the target
    #[arg(value_name = "REMOTE", required = true)]
    from: Vec<PathBuf>,
    /// An existing folder here to put them in, or the new path of a single one
    #[arg(value_name = "LOCAL")]
    to: PathBuf,
    /// Fail if that name is in use, rather than replace files
    #[arg(long)]
    no_clobber: bool,
    #[command(flatten)]
    remote: Remote,
}

#[derive(Args)]
pub struct Put {
    /// Files or folders here
    #[arg(value_name = "LOCAL", required = true)]
    from: Vec<PathBuf>,
    /// An existing folder on the target to put them in, or the new path of a single one
    #[arg(value_name = "REMOTE")]
    to: PathBuf,
    /// Fail if that name is in use, rather than replace files
    #[arg(long)]
    no_clobber: bool,
    #[command(flatten)]
    remote: Remote,
}

impl Remote {
    /// Connects, and calls `work` with the target's files and a function that turns a REMOTE into its path there.
    fn with_files<T>(
        &self,
        sessions: &Sessions,
        job: &Job,
        work: impl FnOnce(Storage, &dyn Fn(&Path) -> Result<String>) -> Result<T>,
    ) -> Result<T> {
        let target = self.target.find(sessions)?;
        let Some(project) = self.project.as_deref().map(Project::open).transpose()? else {
            let as_typed = |typed: &Path| Ok(to_remote(typed));
            if target.is_preview() {
                return work(Storage::ThisComputer, &as_typed);
            }
            // Unlike a session, this needs no toolkit.
            return work(Storage::Target(&*sessions.enter(&target, job)?), &as_typed);
        };
        if target.is_preview() {
            return work(Storage::ThisComputer, &|typed| Ok(to_remote(&project.folder.join(typed))));
        }
        let session = sessions.get(&target, job)?;
        let copy = sync::copy_folder(&session, &project, &job.cancel)?;
        let storage = Storage::Target(&*session.host);
        let has_copy = storage.look_at(copy.as_str(), &job.cancel)?.is_folder();
        work(storage, &|typed| {
            let typed = to_remote(typed);
            if !has_copy && !typed.starts_with('/') {
                let message = format!("The project has no copy on {} yet.", target.name);
                return Err(Failure::new(Code::NoSuchPath, message, "Build or run it to make one."));
            }
            Ok(copy.join(&typed).to_string())
        })
    }
}

pub fn ls(Ls { path, remote }: &Ls, sessions: &Sessions, printer: &Arc<Printer>) -> Result<u8> {
    let job = printing_job(printer);
    let listing = remote.with_files(sessions, &job, |storage, path_of| storage.list(&path_of(path)?, &job.cancel))?;
    let own = listing.own.existing()?;
    let mut entries = if own.is_folder() { listing.entries } else { vec![own] };
    entries.sort_by(|one, other| one.path.as_str().cmp(other.path.as_str()));
    for entry in &entries {
        if print_entry(entry, printer).is_err() {
            break;
        }
    }
    Ok(0)
}

fn print_entry(entry: &Entry, printer: &Printer) -> std::io::Result<()> {
    let name = readable_name(entry.path.name());
    let (kind, text) = match entry.kind {
        Kind::File => ("file", format!("{:>14}  {name}", grouped(entry.bytes))),
        Kind::Folder => ("folder", format!("{:>14}  {name}/", "")),
        Kind::Other | Kind::Missing => ("other", format!("{:>14}  {name}", "")),
    };
    let mut event = file_event(entry.path.name(), entry.bytes);
    event["kind"] = kind.into();
    event["link"] = entry.is_link.into();
    event["modified"] = entry.modified.into();
    printer.result(&event, &text)
}

fn file_event(name: &str, bytes: u64) -> Value {
    let exact = name_to_bytes(name);
    let mut event = json!({"event": "file", "name": String::from_utf8_lossy(&exact), "bytes": bytes});
    if str::from_utf8(&exact).is_err() {
        event["name_bytes"] = base64::engine::general_purpose::STANDARD.encode(exact).into();
    }
    event
}

fn if_existing(no_clobber: bool) -> Existing {
    if no_clobber { Existing::Refuse } else { Existing::Replace }
}

/// Checks a destination that is no folder yet. A file must not get a name that ends in a slash.
fn check_new_name(to: &Path, sources: usize, is_folder: bool) -> Result<()> {
    let typed = to_remote(to);
    if sources > 1 || (typed.ends_with('/') && !is_folder) {
        return Err(usage(format!("There is no folder {}.", readable_name(&typed)), "Make it first."));
    }
    Ok(())
}

/// Whether a path ends in `.` or `..`. As for cp, it then stands for what the folder holds.
fn means_contents(from: &Path) -> bool {
    matches!(file_name(to_remote(from).trim_end_matches('/')), "." | "..")
}

/// Refuses two sources of one name, since the second would replace the first.
fn check_distinct(sources: &[PathBuf]) -> Result<()> {
    let mut names = HashSet::new();
    for name in sources.iter().filter(|from| !means_contents(from)).filter_map(|from| from.file_name()) {
        if !names.insert(name) {
            let message = format!("More than one of these is named {}.", readable_name(&to_remote(name.as_ref())));
            return Err(usage(message, "Copy them one by one, to names of their own."));
        }
    }
    Ok(())
}

pub fn get(Get { from, to, no_clobber, remote }: &Get, sessions: &Sessions, printer: &Arc<Printer>) -> Result<u8> {
    if to.as_os_str() == "-" {
        let fix = "Use `kernelpad exec PATH -- cat FILE` for that, or ./- for a file of that name.";
        return Err(usage("`get` does not write to stdout.", fix));
    }
    check_distinct(from)?;
    let job = printing_job(printer);
    remote.with_files(sessions, &job, |storage, path_of| {
        let mut entries = Vec::new();
        for typed in from {
            entries.push(storage.look_at(&path_of(typed)?, &job.cancel)?.existing()?);
        }
        if !to.is_dir() {
            check_new_name(to, from.len(), entries[0].is_folder())?;
        }
        for (typed, entry) in from.iter().zip(&entries) {
            let name = entry.path.name();
            let to = if to.is_dir() && !means_contents(typed) { to.join(to_local(name)) } else { to.clone() };
            job.emit(Event::Stage(format!("Downloading {}", readable_name(name))));
            let copied = storage.get(entry, &to, if_existing(*no_clobber), &job)?;
            report(name, &copied, &RemotePath::new(to_remote(&to)), |name| to_remote(&to_local(name)), printer);
        }
        Ok(0)
    })
}

pub fn put(Put { from, to, no_clobber, remote }: &Put, sessions: &Sessions, printer: &Arc<Printer>) -> Result<u8> {
    for source in from {
        existing(source)?;
    }
    check_distinct(from)?;
    let job = printing_job(printer);
    remote.with_files(sessions, &job, |storage, path_of| {
        let there = storage.look_at(&path_of(to)?, &job.cancel)?;
        if !there.is_folder() {
            check_new_name(to, from.len(), from[0].is_dir())?;
        }
        for source in from {
            // A path such as `.` has no name of its own.
            let whole = dunce::canonicalize(source).unwrap_or_default();
            let name = to_remote(source.file_name().or(whole.file_name()).unwrap_or_default().as_ref());
            let goes_inside = there.is_folder() && !means_contents(source);
            let to = if goes_inside { there.path.join(&name) } else { there.path.clone() };
            job.emit(Event::Stage(format!("Uploading {}", readable_name(&name))));
            let copied = storage.put(source, &to, if_existing(*no_clobber), &job)?;
            report(&name, &copied, &to, str::to_owned, printer);
        }
        Ok(0)
    })
}

/// `name` is that of the file or folder that was copied. `stored_as` gives the name that a file in it has now.
fn report(name: &str, copied: &[Copied], to: &RemotePath, stored_as: fn(&str) -> String, printer: &Printer) {
    if !printer.json {
        let bytes = size(copied.iter().map(|file| file.bytes).sum());
        let files = counted(copied.len() as u64, "file");
        printer.result(&(), &format!("Copied {files}, {bytes}, to {}", to.readable())).ok();
        return;
    }
    for file in copied {
        let (name, path) = if file.name.is_empty() {
            (name.to_owned(), to.clone())
        } else {
            (format!("{name}/{}", file.name), to.join(&stored_as(&file.name)))
        };
        let mut event = file_event(&name, file.bytes);
        event["path"] = String::from_utf8_lossy(&name_to_bytes(path.as_str())).into();
        printer.result(&event, "").ok();
    }
}
