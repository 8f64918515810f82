use std::collections::HashMap;
use std::path::PathBuf;

use ropey::Rope;

use crate::workbench::editor::documents::Documents;
use crate::workbench::files::{Files, disk};

/// The project's text as the user sees it, unsaved edits included, for another thread to read.
pub struct Texts {
    pub files: Vec<String>,
    folder: PathBuf,
    open: HashMap<String, Rope>,
}

impl Texts {
    pub fn new(files: &Files, documents: &Documents) -> Self {
        let unlisted = documents.iter().map(|document| &document.name).filter(|name| !files.is_listed(name));
        Self {
            files: files.names().iter().chain(unlisted).cloned().collect(),
            folder: files.folder(),
            open: documents.texts(),
        }
    }

    /// Returns `None` for a file that the editor would refuse.
    pub fn read(&self, name: &str) -> Option<String> {
        if let Some(rope) = self.open.get(name) {
            return Some(rope.to_string());
        }
        let (text, _) = disk::read(&self.folder.join(name)).ok()?;
        Some(text)
    }
}
