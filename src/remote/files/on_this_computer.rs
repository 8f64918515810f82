//! The preview's files. Their paths have `/` between their parts on every system.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::{Entry, Kind, Listing};
use crate::cancel::Cancel;
use crate::finding::{Failure, Result};
use crate::host::RemotePath;
use crate::job::Job;
use crate::remote::local_names::{os_string, to_remote};
use crate::remote::staging::Staging;
use crate::remote::transfer::{Copied, Existing, Meter, Sources, warn_of_left_out};

pub fn local_path(path: &RemotePath) -> PathBuf {
    os_string(path.as_str()).into()
}

fn whole_path(typed: &str) -> PathBuf {
    // On Windows, `C:` alone would be that drive's working folder.
    let is_drive = cfg!(windows) && typed.ends_with(':');
    let typed = PathBuf::from(os_string(&format!("{typed}{}", if is_drive { "/" } else { "" })));
    let path = std::env::home_dir().unwrap_or_default().join(typed.strip_prefix("~").unwrap_or(&typed));
    if path.is_dir() { dunce::canonicalize(&path).unwrap_or(path) } else { path }
}

fn entry_at(path: &Path) -> Entry {
    let is_link = path.is_symlink();
    let kind = if is_link { Kind::Other } else { Kind::Missing };
    let mut entry = Entry { path: RemotePath::new(to_remote(path)), kind, is_link, bytes: 0, modified: 0 };
    let Ok(metadata) = path.metadata() else { return entry };
    let age = metadata.modified().ok().and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
    entry.modified = age.unwrap_or_default().as_secs() as i64;
    entry.kind = if metadata.is_dir() { Kind::Folder } else { Kind::Other };
    if metadata.is_file() {
        entry.kind = Kind::File;
        entry.bytes = metadata.len();
    }
    entry
}

pub fn look_at(typed: &str) -> Entry {
    entry_at(&whole_path(typed))
}

pub fn list(typed: &str, cancel: &Cancel) -> Result<Listing> {
    let path = whole_path(typed);
    let mut listing = Listing { own: entry_at(&path), entries: Vec::new() };
    if listing.own.is_folder() {
        let unreadable = |cause| Failure::unreadable(&path, cause);
        for found in fs::read_dir(&path).map_err(unreadable)? {
            cancel.check()?;
            listing.entries.push(entry_at(&found.map_err(unreadable)?.path()));
        }
    }
    Ok(listing)
}

pub fn read(path: &RemotePath, most_bytes: u64) -> Result<Vec<u8>> {
    let path = local_path(path);
    if !path.is_file() {
        return Err(Failure::unreadable(&path, "it is gone, or not a plain file"));
    }
    let mut bytes = Vec::new();
    let read = File::open(&path).and_then(|file| file.take(most_bytes).read_to_end(&mut bytes));
    read.map_err(|cause| Failure::unreadable(&path, cause))?;
    Ok(bytes)
}

pub fn rename(old: &RemotePath, new: &RemotePath) -> Result<()> {
    let new = local_path(new);
    if new.symlink_metadata().is_ok() {
        return Err(Failure::unwritable(&new, "that name is in use"));
    }
    fs::rename(local_path(old), &new).map_err(|cause| Failure::unwritable(&new, cause))
}

pub fn copy(from: &Path, to: &Path, existing: Existing, job: &Job) -> Result<Vec<Copied>> {
    let sources = Sources::at(from, &job.cancel)?;
    let mut staging = if from.is_dir() { Staging::for_folder(to)? } else { Staging::for_file(to)? };
    let mut meter = Meter::new(sources.total_bytes(), job);
    for source in &sources.items {
        if source.is_folder {
            staging.add_folder(&source.name)?;
        } else {
            let (file, mode) = source.open()?;
            staging.add_file(&source.name, mode, meter.counting(file))?;
        }
    }
    staging.commit(existing, job)?;
    warn_of_left_out(sources.left_out, job);
    Ok(sources.into_copied())
}
