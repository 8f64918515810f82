//! Files arrive in a hidden folder near their place, and get their real names only once all of them are whole.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::local_names::{free_name, to_local};
use super::transfer::{Existing, failure_in};
use crate::finding::{Code, Failure, Finding, Result, Severity};
use crate::host::readable_name;
use crate::job::{Event, Job};

pub const HIDDEN_PREFIX: &str = ".kernelpad-part-";
const BUFFER_BYTES: usize = 256 << 10;

/// Dropping it removes all that has arrived.
pub struct Staging {
    _hidden_folder: TempDir,
    /// What becomes the file or the folder.
    item: PathBuf,
    destination: PathBuf,
    is_folder: bool,
    /// The first file that had to take another name, and that name.
    first_clash: Option<(String, String)>,
}

impl Staging {
    pub fn for_file(destination: &Path) -> Result<Self> {
        Self::new(destination, false)
    }

    pub fn for_folder(destination: &Path) -> Result<Self> {
        let staging = Self::new(destination, true)?;
        fs::create_dir(&staging.item).map_err(|cause| Failure::unwritable(destination, cause))?;
        Ok(staging)
    }

    fn new(destination: &Path, is_folder: bool) -> Result<Self> {
        let unwritable = |cause| Failure::unwritable(destination, cause);
        // The user chose this path, so it may be a link.
        let whole = dunce::canonicalize(destination).or_else(|_| std::path::absolute(destination));
        let whole = whole.map_err(unwritable)?;
        check_replaceable(&whole, is_folder)?;
        // A folder that exists may be another disk than the one above it.
        let near = if whole.is_dir() { &whole } else { whole.parent().unwrap_or(&whole) };
        let hidden_folder = TempDir::with_prefix_in(HIDDEN_PREFIX, near);
        // Its own message would name the hidden folder.
        let hidden_folder = hidden_folder.map_err(|cause| unwritable(cause.kind().into()))?;
        let item = hidden_folder.path().join("item");
        Ok(Self { _hidden_folder: hidden_folder, item, destination: whole, is_folder, first_clash: None })
    }

    /// Takes a name within the folder, or an empty one for the item itself.
    fn place_of(&self, name: &str) -> Result<PathBuf> {
        if name.is_empty() {
            return Ok(self.item.clone());
        }
        if name.split('/').any(|part| ["", ".", ".."].contains(&part)) {
            return Err(self.unsafe_name(name));
        }
        Ok(self.item.join(to_local(name)))
    }

    pub fn unsafe_name(&self, name: &str) -> Failure {
        let message = format!(
            "The target sent a file named \"{}\", which would not stay in {}.",
            readable_name(name),
            self.destination.display()
        );
        Failure::new(Code::UnsafeName, message, "Rename it on the target.")
    }

    pub fn add_folder(&self, name: &str) -> Result<()> {
        fs::create_dir_all(self.place_of(name)?).map_err(|cause| self.unwritable(name, cause))
    }

    /// Returns how many bytes there were.
    pub fn add_file(&mut self, name: &str, mode: u32, mut content: impl Read) -> Result<u64> {
        let path = self.place_of(name)?;
        let file = self.create(name, &path, mode).map_err(|cause| self.unwritable(name, cause))?;
        let mut buffered = BufWriter::with_capacity(BUFFER_BYTES, file);
        let written = io::copy(&mut content, &mut buffered).and_then(|bytes| buffered.flush().map(|()| bytes));
        written.map_err(|error| failure_in(error, |cause| self.unwritable(name, cause)))
    }

    fn create(&mut self, name: &str, path: &Path, mode: u32) -> io::Result<File> {
        let folder = path.parent().unwrap_or(path);
        match create_new(path, mode) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                fs::create_dir_all(folder)?;
                create_new(path, mode)
            }
            // A Mac or Windows takes `a` and `A` for one name.
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists && !name.is_empty() => {
                let taken = path.file_name().unwrap_or_default().to_string_lossy();
                let free = free_name(&taken, |other| folder.join(other).exists());
                let file = create_new(&folder.join(&free), mode);
                self.first_clash.get_or_insert((name.into(), free));
                file
            }
            created => created,
        }
    }

    fn unwritable(&self, name: &str, cause: io::Error) -> Failure {
        let path = if name.is_empty() { self.destination.clone() } else { self.destination.join(to_local(name)) };
        Failure::unwritable(&path, cause)
    }

    /// Gives what has arrived its real name. Nothing moves unless all of it may.
    pub fn commit(self, existing: Existing, job: &Job) -> Result<()> {
        job.cancel.check()?;
        if existing == Existing::Refuse && self.destination.symlink_metadata().is_ok() {
            let failure = Failure::unwritable(&self.destination, "that name is in use");
            return Err(Failure { fix: "Choose another name, or allow it to be replaced.".into(), ..failure });
        }
        let mut moves = Vec::new();
        plan_moves(self.item.clone(), self.destination.clone(), self.is_folder, &mut moves)?;
        for (from, to) in moves {
            let unwritable = |cause| Failure::unwritable(&to, cause);
            if let Ok(replaced) = to.metadata() {
                fs::set_permissions(&from, replaced.permissions()).map_err(unwritable)?;
            }
            fs::rename(&from, &to).map_err(unwritable)?;
        }
        if let Some((name, free)) = self.first_clash {
            let message = format!("{} is {free} here, since another file has its name.", readable_name(&name));
            let fix = "This computer takes names that differ only in letter case for one. Each such file is numbered.";
            job.emit(Event::Finding(Finding::new(Severity::Warning, Code::BadName, message, fix)));
        }
        Ok(())
    }
}

#[cfg(unix)]
fn create_new(path: &Path, mode: u32) -> io::Result<File> {
    use std::os::unix::fs::OpenOptionsExt;
    // The owner can always replace it later.
    File::options().write(true).create_new(true).mode(mode & 0o777 | 0o600).open(path)
}

#[cfg(not(unix))]
fn create_new(path: &Path, _mode: u32) -> io::Result<File> {
    File::create_new(path)
}

fn check_replaceable(path: &Path, by_folder: bool) -> Result<()> {
    let Ok(there) = path.symlink_metadata() else { return Ok(()) };
    if there.is_symlink() {
        let message = format!("{} is a link, so a file of that name would be written elsewhere.", path.display());
        return Err(Failure::new(Code::UnsafeName, message, "Remove the link, or choose another folder."));
    }
    if by_folder && !there.is_dir() {
        return Err(Failure::unwritable(path, "a file has that name"));
    }
    if !by_folder && (!there.is_file() || there.permissions().readonly()) {
        return Err(Failure::unwritable(path, "it is read-only, or not a plain file"));
    }
    Ok(())
}

/// A folder moves whole, unless there is one of its name already.
fn plan_moves(from: PathBuf, to: PathBuf, is_folder: bool, moves: &mut Vec<(PathBuf, PathBuf)>) -> Result<()> {
    check_replaceable(&to, is_folder)?;
    if !to.is_dir() {
        moves.push((from, to));
        return Ok(());
    }
    let unreadable = |cause| Failure::unreadable(&from, cause);
    for entry in fs::read_dir(&from).map_err(unreadable)? {
        let entry = entry.map_err(unreadable)?;
        let is_folder = entry.file_type().map_err(unreadable)?.is_dir();
        plan_moves(entry.path(), to.join(entry.file_name()), is_folder, moves)?;
    }
    Ok(())
}
