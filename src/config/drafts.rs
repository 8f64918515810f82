//! Copies of unsaved text, for after a crash. Each window holds a lock on a folder of its own for as long as it lives.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::files;
use crate::encoding::Encoding;
use crate::finding::{Code, Failure, Result};

const VERSION: u32 = 1;
const LOCK: &str = "lock";

#[derive(Serialize, Deserialize)]
pub struct Draft {
    /// Within the project.
    pub file: String,
    pub encoding: Encoding,
    /// The [`fingerprint`] of the saved text that was edited; `None` if the file is known to have moved on.
    pub base: Option<String>,
    pub text: String,
}

#[derive(Serialize, Deserialize)]
struct Versioned<Body> {
    version: u32,
    #[serde(flatten)]
    body: Body,
}

pub fn fingerprint(text: &str) -> String {
    Sha256::digest(text)[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}

fn read(path: &Path) -> Result<Draft> {
    let text = files::read_stored(path)?.unwrap_or_default();
    if serde_json::from_str::<Versioned<serde::de::IgnoredAny>>(&text).is_ok_and(|stored| stored.version > VERSION) {
        let message = format!("The unsaved text in {} was kept by a newer Kernelpad.", path.display());
        return Err(Failure::new(Code::NewerDraft, message, "Update Kernelpad to get it back."));
    }
    serde_json::from_str(&text).map_err(|cause| {
        let message = format!("The unsaved text in {} is damaged: {cause}.", path.display());
        Failure::new(Code::DamagedDraft, message, "Copy what you need out of that file, then delete it.")
    })
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn drafts_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    entries(folder).filter(|path| path.extension().is_some_and(|extension| extension == "json"))
}

/// One window's drafts of one project.
pub struct Drafts {
    folder: PathBuf,
    lock: File,
}

impl Drafts {
    /// Also takes over what dead windows left. A draft that cannot be taken stays where it is.
    pub fn open(settings: &Path, project: &Path) -> Result<(Self, Vec<Result<Draft>>)> {
        let windows = settings.join("drafts").join(fingerprint(&project.to_string_lossy()));
        let folder = windows.join(format!("{:016x}", fastrand::u64(..)));
        // Without this lock, a window could mistake another's new folder for a dead window's.
        let _opening = files::lock(&folder)?;
        fs::create_dir(&folder).map_err(|cause| Failure::unwritable(&folder, cause))?;
        let own = Self::claim(folder.clone()).map_err(|cause| Failure::unwritable(&folder, cause))?;
        let dead = entries(&windows).filter(|other| *other != folder).filter_map(|other| Self::claim(other).ok());
        let mut left = Vec::new();
        for window in dead {
            left.extend(drafts_in(&window.folder).map(|path| own.adopt(&path)));
        }
        Ok((own, left))
    }

    fn claim(folder: PathBuf) -> std::io::Result<Self> {
        let lock = File::create(folder.join(LOCK))?;
        lock.try_lock()?;
        Ok(Self { folder, lock })
    }

    fn adopt(&self, path: &Path) -> Result<Draft> {
        let draft = read(path)?;
        if self.path(&draft.file).exists() {
            let message = format!("A second window also left unsaved edits of {}.", draft.file);
            return Err(Failure::new(
                Code::SecondDraft,
                message,
                "Save this one, then open the project again for those.",
            ));
        }
        fs::rename(path, self.path(&draft.file)).map_err(|cause| Failure::unwritable(path, cause))?;
        Ok(draft)
    }

    fn path(&self, file: &str) -> PathBuf {
        self.folder.join(format!("{}.json", fingerprint(file)))
    }

    pub fn write(&self, draft: &Draft) -> Result<()> {
        let stored = Versioned { version: VERSION, body: draft };
        files::replace(&self.path(&draft.file), |out| Ok(serde_json::to_writer(out, &stored)?))
    }

    pub fn remove(&self, file: &str) -> Result<()> {
        let path = self.path(file);
        if path.exists() { fs::remove_file(&path).map_err(|cause| Failure::unwritable(&path, cause)) } else { Ok(()) }
    }
}

impl Drop for Drafts {
    fn drop(&mut self) {
        if drafts_in(&self.folder).next().is_none() {
            fs::remove_dir_all(&self.folder).ok();
        }
        // Closing the file would not release the lock while a child process that is just starting shares it.
        self.lock.unlock().ok();
    }
}
