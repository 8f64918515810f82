//! The jobs that read, copy and change a target's files. Each runs as a task.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::cancel::Cancel;
use crate::encoding::Encoding;
use crate::finding::{Code, Failure, Result};
use crate::host::{RemotePath, readable_name};
use crate::job::Event;
use crate::remote::Session;
use crate::remote::files::{self, Entry, Storage, local_path};
use crate::remote::local_names::{free_name, os_string, to_remote};
use crate::remote::transfer::Existing;
use crate::words::counted;
use crate::workbench::dialogs::target_files::{Clash, Transfer};
use crate::workbench::files::disk::{LARGEST_FILE, move_to_bin};
use crate::workbench::task_handle::TaskContext;

/// A larger file is read whole only once its start looks like text.
const SAMPLE_BYTES: u64 = 64 << 10;

/// What a transfer does about names that are in use.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IfTaken {
    Ask,
    Replace,
    KeepBoth,
}

pub struct Text {
    pub path: RemotePath,
    pub text: String,
    pub encoding: Encoding,
}

pub enum Outcome {
    Opened(Text),
    Clashed(Box<Clash>),
    Downloaded(PathBuf),
    /// The target's files are no longer as listed.
    Changed {
        status: String,
        to_select: Option<RemotePath>,
    },
}

/// Connects if need be. The preview has no session.
pub fn session_of(task: &TaskContext) -> Result<Option<Arc<Session>>> {
    if task.target.is_preview() { Ok(None) } else { task.session().map(Some) }
}

pub fn read_text(storage: Storage, path: &RemotePath, cancel: &Cancel) -> Result<Text> {
    let refuse = |why: &str| {
        let message = format!("{} {why}.", readable_name(path.name()));
        Failure::new(Code::NotEditable, message, "Right-click it to download it, or to open it as a picture.")
    };
    let mut bytes = storage.read(path, SAMPLE_BYTES, cancel)?;
    let is_binary = bytes.contains(&0) && encoding_rs::Encoding::for_bom(&bytes).is_none();
    if !is_binary && bytes.len() as u64 == SAMPLE_BYTES {
        if storage.look_at(path.as_str(), cancel)?.bytes > LARGEST_FILE {
            return Err(refuse(&format!("is over {} MB, too large to show here", LARGEST_FILE >> 20)));
        }
        bytes = storage.read(path, LARGEST_FILE, cancel)?;
    }
    let (text, encoding) =
        Encoding::decode(&bytes).ok_or_else(|| refuse("is binary, or not text in any one encoding"))?;
    Ok(Text { path: path.clone(), text, encoding })
}

pub fn open(task: &TaskContext, path: &RemotePath) -> Result<Outcome> {
    let session = session_of(task)?;
    task.job.emit(Event::Stage(format!("Opening {}", readable_name(path.name()))));
    read_text(Storage::of(session.as_deref()), path, &task.job.cancel).map(Outcome::Opened)
}

pub fn rename(task: &TaskContext, old: &RemotePath, name: &str) -> Result<Outcome> {
    let new = old.parent().unwrap_or_default().join(name);
    Storage::of(session_of(task)?.as_deref()).rename(old, &new, &task.job.cancel)?;
    let status = format!("Renamed {} to {}", readable_name(old.name()), readable_name(name));
    Ok(Outcome::Changed { status, to_select: Some(new) })
}

pub fn delete(task: &TaskContext, path: &RemotePath) -> Result<Outcome> {
    let name = readable_name(path.name());
    let Some(session) = session_of(task)? else {
        move_to_bin(&local_path(path), &name)?;
        return Ok(Outcome::Changed { status: format!("Moved {name} to the bin"), to_select: None });
    };
    task.job.emit(Event::Stage(format!("Deleting {name}")));
    files::delete(&*session.host, path, &task.job.cancel)?;
    Ok(Outcome::Changed { status: format!("Deleted {name} on {}", task.target.name), to_select: None })
}

pub fn transfer(task: &TaskContext, transfer: &Transfer, if_taken: IfTaken) -> Result<Outcome> {
    match transfer {
        Transfer::Download { from, to } => download(task, from, to, if_taken),
        Transfer::Upload { from, into } => upload(task, from, into, if_taken),
    }
}

fn name_of(path: &Path) -> String {
    to_remote(path.file_name().unwrap_or_default().as_ref())
}

fn download(task: &TaskContext, from: &Entry, to: &Path, if_taken: IfTaken) -> Result<Outcome> {
    let folder = to.parent().unwrap_or(to);
    let is_taken = |name: &str| folder.join(os_string(name)).symlink_metadata().is_ok();
    let mut name = name_of(to);
    if is_taken(&name) && if_taken == IfTaken::Ask {
        return Ok(Outcome::Clashed(Box::new(Clash {
            target: task.target.clone(),
            transfer: Transfer::Download { from: from.clone(), to: to.into() },
            names: vec![readable_name(&name)],
            folder: folder.display().to_string(),
            has_folder: from.is_folder(),
        })));
    }
    if is_taken(&name) && if_taken == IfTaken::KeepBoth {
        name = free_name(&name, is_taken);
    }
    let to = folder.join(os_string(&name));
    let existing = if if_taken == IfTaken::Replace { Existing::Replace } else { Existing::Refuse };
    let session = session_of(task)?;
    task.job.emit(Event::Stage(format!("Downloading {}", readable_name(from.path.name()))));
    std::fs::create_dir_all(folder).map_err(|cause| Failure::unwritable(folder, cause))?;
    Storage::of(session.as_deref()).get(from, &to, existing, task.job)?;
    Ok(Outcome::Downloaded(to))
}

fn upload(task: &TaskContext, from: &[PathBuf], into: &RemotePath, if_taken: IfTaken) -> Result<Outcome> {
    let session = session_of(task)?;
    let storage = Storage::of(session.as_deref());
    let there = storage.list(into.as_str(), &task.job.cancel)?.entries;
    let taken: HashSet<_> = there.iter().map(|entry| entry.path.name()).collect();
    let clashing: Vec<_> = from.iter().filter(|path| taken.contains(name_of(path).as_str())).collect();
    if if_taken == IfTaken::Ask && !clashing.is_empty() {
        return Ok(Outcome::Clashed(Box::new(Clash {
            target: task.target.clone(),
            transfer: Transfer::Upload { from: from.into(), into: into.clone() },
            names: clashing.iter().map(|path| readable_name(&name_of(path))).collect(),
            folder: format!("{} on {}", into.readable(), task.target.name),
            has_folder: clashing.iter().any(|path| path.is_dir()),
        })));
    }

    let mut sent = Vec::<String>::new();
    for (index, path) in from.iter().enumerate() {
        let mut name = name_of(path);
        if name.is_empty() {
            return Err(Failure::unreadable(path, "it has no name of its own"));
        }
        let is_taken = |name: &str| taken.contains(name) || sent.iter().any(|earlier| earlier == name);
        // Two of one name may have come from different folders.
        if sent.contains(&name) || (is_taken(&name) && if_taken == IfTaken::KeepBoth) {
            name = free_name(&name, is_taken);
        }
        let replaces = taken.contains(name.as_str()) && if_taken == IfTaken::Replace;
        let count = if from.len() > 1 { format!(" ({} of {})", index + 1, from.len()) } else { String::new() };
        task.job.emit(Event::Stage(format!("Uploading {}{count}", readable_name(&name))));
        storage.put(path, &into.join(&name), if replaces { Existing::Replace } else { Existing::Refuse }, task.job)?;
        sent.push(name);
    }
    let what = match &sent[..] {
        [only] => readable_name(only),
        _ => counted(sent.len() as u64, "item"),
    };
    let to_select = sent.first().map(|name| into.join(name));
    Ok(Outcome::Changed { status: format!("Uploaded {what} to {}", task.target.name), to_select })
}
