//! What the copies on a target were last seen to hold. It outlasts the connection, so that the next one need not
//! hash them again; nothing is lost with it, and the target's stamp says whether it is still true.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use crate::cancel::locked;
use crate::hash::key_of;

/// What Kernelpad sent to a copy, by name. Each value is an entry's ID as it was sent.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct RemoteCopy {
    /// While the target's stamp is this one, the rest is true.
    pub stamp: String,
    /// Those that are still as they were sent.
    pub sent: BTreeMap<String, String>,
    /// Those that a run, a person or a build has changed since.
    pub released: BTreeMap<String, String>,
    /// The released files that a build made.
    pub made: BTreeSet<String>,
}

pub struct Copies {
    folder: PathBuf,
    /// The target and its remote folder.
    place: String,
    known: Mutex<HashMap<String, RemoteCopy>>,
}

impl Copies {
    pub fn new(folder: PathBuf, place: String) -> Self {
        Self { folder, place, known: Mutex::default() }
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder.join(key_of(["3", &self.place, name]))
    }

    /// Removes what is known of the copy and returns it. A build puts it back once the target has confirmed it.
    pub fn take(&self, name: &str) -> Option<RemoteCopy> {
        locked(&self.known).remove(name).or_else(|| {
            let bytes = std::fs::read(self.file(name)).ok()?;
            std::fs::remove_file(self.file(name)).ok()?;
            serde_json::from_slice(&bytes).ok()
        })
    }

    pub fn put(&self, name: &str, copy: RemoteCopy) {
        locked(&self.known).insert(name.into(), copy);
    }
}

impl Drop for Copies {
    fn drop(&mut self) {
        for (name, copy) in &*locked(&self.known) {
            // Not through `files::replace`, which waits for the disk.
            let store = || -> std::io::Result<()> {
                std::fs::create_dir_all(&self.folder)?;
                let draft = tempfile::NamedTempFile::new_in(&self.folder)?;
                std::fs::write(&draft, serde_json::to_vec(copy)?)?;
                Ok(draft.into_temp_path().persist(self.file(name))?)
            };
            store().ok();
        }
    }
}
