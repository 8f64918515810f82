//! What is asked before a target's files are changed. Each names its target, since another may be chosen meanwhile.

use std::path::PathBuf;

use crate::config::target::Target;
use crate::host::RemotePath;
use crate::remote::files::Entry;

#[derive(Clone)]
pub enum Transfer {
    /// `to` is the path that it gets on this computer.
    Download {
        from: Entry,
        to: PathBuf,
    },
    Upload {
        from: Vec<PathBuf>,
        into: RemotePath,
    },
}

/// A transfer that waits, because some of its names are in use.
pub struct Clash {
    pub target: Target,
    pub transfer: Transfer,
    /// As they are shown.
    pub names: Vec<String>,
    pub folder: String,
    pub has_folder: bool,
}

pub struct RenameForm {
    pub target: Target,
    pub path: RemotePath,
    pub name: String,
    /// The dialog has yet to place the cursor.
    pub is_fresh: bool,
}

impl RenameForm {
    pub fn is_valid(&self) -> bool {
        !["", ".", ".."].contains(&self.name.as_str()) && !self.name.contains(['/', '\0'])
    }
}
