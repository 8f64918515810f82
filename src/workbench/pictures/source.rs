//! Where a picture's file is, and how it is read from there.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::cancel::Cancel;
use crate::config::target::Target;
use crate::finding::{Code, Failure, Result};
use crate::host::RemotePath;
use crate::picture::LARGEST_FILE;
use crate::remote::Sessions;
use crate::remote::pictures::{FileReader, Look};

#[derive(Clone, PartialEq)]
pub enum Source {
    Here(PathBuf),
    OnTarget(Box<Target>, RemotePath),
}

impl Source {
    pub fn path(&self) -> String {
        match self {
            Self::Here(path) => path.display().to_string(),
            Self::OnTarget(_, path) => path.readable(),
        }
    }

    /// Such as `on orin`.
    pub fn place(&self) -> String {
        match self {
            Self::Here(_) => "on this computer".into(),
            Self::OnTarget(target, _) => format!("on {}", target.name),
        }
    }
}

pub(super) struct Reader {
    sessions: Arc<Sessions>,
    cancel: Cancel,
    /// Kept from one look to the next, until [`Self::hang_up`].
    on_target: Option<FileReader>,
}

impl Reader {
    pub fn new(sessions: Arc<Sessions>, cancel: Cancel) -> Self {
        Self { sessions, cancel, on_target: None }
    }

    /// Call this before a look at another source, and whenever no look will follow soon.
    pub fn hang_up(&mut self) {
        self.on_target = None;
    }

    /// It never logs in, since nobody could answer a question of the login's.
    pub fn look(&mut self, source: &Source, known_stamp: Option<&str>) -> Result<Look> {
        let (target, path) = match source {
            Source::Here(path) => {
                return look_here(path, known_stamp).map_err(|cause| Failure::unreadable(path, cause));
            }
            Source::OnTarget(target, path) => (target, path),
        };
        let mut reader = match self.on_target.take() {
            Some(reader) => reader,
            None => {
                let session = self.sessions.live(target).ok_or_else(|| not_connected(target))?;
                FileReader::start(&session, path, &self.cancel)?
            }
        };
        let look = reader.look(known_stamp)?;
        self.on_target = Some(reader);
        Ok(look)
    }
}

fn not_connected(target: &Target) -> Failure {
    Failure::new(Code::LinkLost, format!("{} is not connected.", target.name), "Click Reload to connect.")
}

fn look_here(path: &Path, known_stamp: Option<&str>) -> std::io::Result<Look> {
    // Opening a named pipe would wait for ever.
    if !path.is_file() {
        return Ok(Look::Missing);
    }
    let file = std::fs::File::open(path)?;
    let metadata = file.metadata()?;
    let written = metadata.modified()?;
    let stamp = format!("{} {written:?}", metadata.len());
    if known_stamp == Some(&stamp) {
        return Ok(Look::Unchanged);
    }
    if metadata.len() > LARGEST_FILE {
        return Ok(Look::TooLarge(metadata.len()));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    file.take(LARGEST_FILE).read_to_end(&mut bytes)?;
    Ok(Look::Changed { bytes, stamp, age: written.elapsed().unwrap_or_default() })
}
