//! Reading the project's files as the editor does.

use std::path::Path;
use std::time::SystemTime;

use crate::encoding::Encoding;
use crate::finding::{Code, Failure, Result};

pub const LARGEST_FILE: u64 = 32 << 20;

/// When a file was last written, and its length.
pub type Stamp = (SystemTime, u64);

pub fn stamp_of(path: &Path) -> Option<Stamp> {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

/// Returns the name of `path` within `folder`, with a slash between its parts on every system.
pub fn name_within(folder: &Path, path: &Path) -> Option<String> {
    let parts = path.strip_prefix(folder).ok()?.iter().map(|part| part.to_str());
    Some(parts.collect::<Option<Vec<_>>>()?.join("/"))
}

pub fn move_to_bin(path: &Path, name: &str) -> Result<()> {
    trash::delete(path).map_err(|cause| {
        let message = format!("{name} could not be moved to the bin: {cause}.");
        Failure::new(Code::NoBin, message, "Delete it with your file manager.")
    })
}

pub fn read(path: &Path) -> Result<(String, Encoding)> {
    let refuse = |why| {
        Failure::new(
            Code::NotEditable,
            format!("{} {why}.", path.display()),
            "It is still sent to the target as it is.",
        )
    };
    if stamp_of(path).is_some_and(|(_, bytes)| bytes > LARGEST_FILE) {
        return Err(refuse(format!("is over {} MB, too large to edit here", LARGEST_FILE >> 20)));
    }
    let bytes = std::fs::read(path).map_err(|cause| Failure::unreadable(path, cause))?;
    Encoding::decode(&bytes).ok_or_else(|| refuse("is binary, or not text in any one encoding".into()))
}
