//! Any file or folder of a target. The preview's are this computer's, which may have no POSIX shell.

mod on_target;
mod on_this_computer;

use std::path::Path;

pub(super) use on_target::{ask, refusal, script};
#[cfg(feature = "gui")]
pub use on_this_computer::local_path;

use super::transfer::{Copied, Existing};
use super::{Session, download, outgoing};
use crate::cancel::Cancel;
use crate::finding::{Code, Failure, Result};
use crate::host::{Host, RemotePath};
use crate::job::Job;

/// For a link, that of what it leads to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    /// A device, a pipe, a socket, or a link that leads nowhere.
    Other,
    /// Nothing has this path.
    Missing,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    /// The whole path.
    pub path: RemotePath,
    pub kind: Kind,
    pub is_link: bool,
    /// 0 for all but a file.
    pub bytes: u64,
    /// In seconds since 1970.
    pub modified: i64,
}

/// What is at a path and, if that is a folder, what it holds, in no order.
pub struct Listing {
    pub own: Entry,
    pub entries: Vec<Entry>,
}

impl Entry {
    pub fn is_folder(&self) -> bool {
        self.kind == Kind::Folder
    }

    pub fn existing(self) -> Result<Self> {
        if self.kind != Kind::Missing {
            return Ok(self);
        }
        let message = format!("There is no {} on the target.", self.path.readable());
        Err(Failure::new(Code::NoSuchPath, message, "Give its whole path, or one from your home folder there."))
    }
}

/// Where a target's files are. A path that is `typed` may start at the home folder, with or without `~/`.
#[derive(Clone, Copy)]
pub enum Storage<'a> {
    Target(&'a dyn Host),
    ThisComputer,
}

impl<'a> Storage<'a> {
    /// The preview has no session.
    pub fn of(session: Option<&'a Session>) -> Self {
        session.map_or(Self::ThisComputer, |session| Self::Target(&*session.host))
    }

    pub fn look_at(self, typed: &str, cancel: &Cancel) -> Result<Entry> {
        match self {
            Self::Target(host) => Ok(on_target::look_at(host, typed, false, cancel)?.own),
            Self::ThisComputer => Ok(on_this_computer::look_at(typed)),
        }
    }

    pub fn list(self, typed: &str, cancel: &Cancel) -> Result<Listing> {
        match self {
            Self::Target(host) => on_target::look_at(host, typed, true, cancel),
            Self::ThisComputer => on_this_computer::list(typed, cancel),
        }
    }

    /// Returns a file's first `most_bytes`.
    pub fn read(self, path: &RemotePath, most_bytes: u64, cancel: &Cancel) -> Result<Vec<u8>> {
        match self {
            Self::Target(host) => {
                let mut script = script();
                ask(host, script.call("read_start", [path.as_str(), &most_bytes.to_string()]), path, "read", cancel)
            }
            Self::ThisComputer => on_this_computer::read(path, most_bytes),
        }
    }

    /// Replaces nothing.
    pub fn rename(self, old: &RemotePath, new: &RemotePath, cancel: &Cancel) -> Result<()> {
        match self {
            Self::Target(host) => {
                ask(host, script().call("rename_entry", [old.as_str(), new.as_str()]), old, "renamed", cancel).map(drop)
            }
            Self::ThisComputer => on_this_computer::rename(old, new),
        }
    }

    /// Copies a file or a folder so that it has the path `to` on this computer.
    pub fn get(self, from: &Entry, to: &Path, existing: Existing, job: &Job) -> Result<Vec<Copied>> {
        if from.kind == Kind::Other {
            let message = format!("{} is neither a file nor a folder.", from.path.readable());
            return Err(Failure::new(Code::FileRefused, message, "Copy what it holds into a file first."));
        }
        match self {
            Self::Target(host) => download::get(host, &from.path, from.is_folder(), to, existing, job),
            Self::ThisComputer => on_this_computer::copy(&on_this_computer::local_path(&from.path), to, existing, job),
        }
    }

    /// Copies a file or a folder of this computer so that it has the whole path `to`.
    pub fn put(self, from: &Path, to: &RemotePath, existing: Existing, job: &Job) -> Result<Vec<Copied>> {
        match self {
            Self::Target(host) => outgoing::put(host, from, to, existing, job),
            Self::ThisComputer => on_this_computer::copy(from, &on_this_computer::local_path(to), existing, job),
        }
    }
}

/// Deletes a file, a link, or a folder with all that it holds. A target has no bin.
pub fn delete(host: &dyn Host, path: &RemotePath, cancel: &Cancel) -> Result<()> {
    ask(host, script().call("delete_entry", [path.as_str()]), path, "deleted", cancel).map(drop)
}
