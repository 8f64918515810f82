//! `kernelpad ls`, `get` and `put`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use base64::Engine;
use clap::Args;
use serde_json::{Value, json};

use super::printer::Printer;
use super::program_arguments::TargetChoice;
use super::{existing, printing_job, usage};
use crate::finding::Result;
use crate::host::{RemotePath, name_to_bytes, readable_name};
use crate::job::{Event, Job};
use crate::project::Project;
use crate::remote::files::{Entry, Kind, Storage};
use crate::remote::local_names::{to_local, to_remote};
use crate::remote::transfer::{Copied, Existing};
use crate::remote::{Sessions, sync};
use crate::words::{counted, grouped, size};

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
    /// A file or a folder on the target
    #[arg(value_name = "REMOTE")]
    from: PathBuf,
    /// Its path here, or an existing folder to put it in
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
    /// A file or a folder here
    #[arg(value_name = "LOCAL")]
    from: PathBuf,
    /// Its path on the target, or an existing folder to put it in
    #[arg(value_name = "REMOTE")]
    to: PathBuf,
    /// Fail if that name is in use, rather than replace files
    #[arg(long)]
    no_clobber: bool,
    #[command(flatten)]
    remote: Remote,
}

impl Remote {
    /// Connects, and calls `work` with the target's files and the path that `typed` stands for there.
    fn with_files<T>(
        &self,
        typed: &Path,
        sessions: &Sessions,
        job: &Job,
        work: impl FnOnce(Storage, &str) -> Result<T>,
    ) -> Result<T> {
        let target = self.target.find(sessions)?;
        let typed = to_remote(typed);
        let Some(project) = self.project.as_deref().map(Project::open).transpose()? else {
            if target.is_preview() {
                return work(Storage::ThisComputer, &typed);
            }
            // Unlike a session, this needs no toolkit.
            return work(Storage::Target(&*sessions.enter(&target, job)?), &typed);
        };
        if target.is_preview() {
            let path = project.folder.join(crate::remote::local_names::os_string(&typed));
            return work(Storage::ThisComputer, &to_remote(&path));
        }
        let session = sessions.get(&target, job)?;
        let path = sync::copy_folder(&session, &project, &job.cancel)?.join(&typed);
        work(Storage::Target(&*session.host), path.as_str())
    }
}

pub fn ls(Ls { path, remote }: &Ls, sessions: &Sessions, printer: &Arc<Printer>) -> Result<u8> {
    let job = printing_job(printer);
    let listing = remote.with_files(path, sessions, &job, |storage, path| storage.list(path, &job.cancel))?;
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

/// A path that ends in a slash names a folder, so a file must not get that name.
fn refuse_missing_folder(to: &Path) -> Result<()> {
    let typed = to_remote(to);
    if typed.ends_with('/') {
        return Err(usage(format!("There is no folder {}.", readable_name(&typed)), "Make it first."));
    }
    Ok(())
}

pub fn get(Get { from, to, no_clobber, remote }: &Get, sessions: &Sessions, printer: &Arc<Printer>) -> Result<u8> {
    let job = printing_job(printer);
    remote.with_files(from, sessions, &job, |storage, from| {
        let from = storage.look_at(from, &job.cancel)?.existing()?;
        let name = from.path.name();
        if !to.is_dir() && !from.is_folder() {
            refuse_missing_folder(to)?;
        }
        let to = if to.is_dir() { to.join(to_local(name)) } else { to.clone() };
        job.emit(Event::Stage(format!("Downloading {}", readable_name(name))));
        let copied = storage.get(&from, &to, if_existing(*no_clobber), &job)?;
        report(name, &copied, &RemotePath::new(to_remote(&to)), |name| to_remote(&to_local(name)), printer);
        Ok(0)
    })
}

pub fn put(Put { from, to, no_clobber, remote }: &Put, sessions: &Sessions, printer: &Arc<Printer>) -> Result<u8> {
    // A path such as `.` has no name of its own.
    let whole = dunce::canonicalize(existing(from)?).unwrap_or_default();
    let name = to_remote(from.file_name().or(whole.file_name()).unwrap_or_default().as_ref());
    let job = printing_job(printer);
    remote.with_files(to, sessions, &job, |storage, path| {
        let there = storage.look_at(path, &job.cancel)?;
        if !there.is_folder() && !from.is_dir() {
            refuse_missing_folder(to)?;
        }
        let to = if there.is_folder() { there.path.join(&name) } else { there.path };
        job.emit(Event::Stage(format!("Uploading {}", readable_name(&name))));
        let copied = storage.put(from, &to, if_existing(*no_clobber), &job)?;
        report(&name, &copied, &to, str::to_owned, printer);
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
