//! The project's breakpoints, whose lines follow edits.

use crate::config::breakpoint::Breakpoint;
use crate::workbench::editor::documents::Documents;
use crate::workbench::editor::numbering::Numbering;
use crate::workbench::files::tree::{is_within, renamed};
use crate::workbench::preferences::Preferences;

#[derive(Default)]
pub struct Breakpoints {
    /// Sorted by file and line.
    list: Vec<Breakpoint>,
    /// The numbering that their lines are in.
    numbering: Numbering,
}

/// Returns the breakpoint with the line that it has in another numbering.
pub(super) fn renumbered(breakpoint: &Breakpoint, documents: &Documents, numbering: &Numbering) -> Breakpoint {
    let mut renumbered = breakpoint.clone();
    if let Some(document) = documents.named(&breakpoint.file) {
        renumbered.line = document.line_in(numbering, breakpoint.line.saturating_sub(1) as usize);
    }
    renumbered
}

/// Edits can bring two breakpoints onto one line.
fn merge_duplicates(list: &mut Vec<Breakpoint>) {
    list.dedup_by(|one, other| one.file == other.file && one.line == other.line);
}

impl Breakpoints {
    pub(super) fn new(list: Vec<Breakpoint>) -> Self {
        Self { list, numbering: Numbering::default() }
    }

    pub fn all(&self) -> &[Breakpoint] {
        &self.list
    }

    pub(super) fn at(&self, file: &str, line: u32) -> Option<&Breakpoint> {
        self.list.iter().find(|breakpoint| breakpoint.file == file && breakpoint.line == line)
    }

    /// Puts `new`, or nothing, on a line.
    pub(super) fn set(&mut self, file: &str, line: u32, new: Option<Breakpoint>) {
        self.list.retain(|breakpoint| breakpoint.file != file || breakpoint.line != line);
        self.list.extend(new);
        self.list.sort_by(|one, other| one.file.cmp(&other.file).then(one.line.cmp(&other.line)));
    }

    /// Moves breakpoints along with the text that they stand on.
    pub(in crate::workbench) fn follow_edits(&mut self, documents: &Documents) {
        for document in documents.iter().filter(|document| document.has_shifted_since(&self.numbering)) {
            let line_count = document.buffer.rope().len_lines();
            for breakpoint in self.list.iter_mut().filter(|breakpoint| breakpoint.file == document.name) {
                breakpoint.line = (document.line_now(&self.numbering, breakpoint.line) + 1).min(line_count) as u32;
            }
        }
        merge_duplicates(&mut self.list);
        self.numbering = documents.numbering();
    }

    /// Puts the file's breakpoints where they are without its unsaved edits, before those are discarded.
    pub(in crate::workbench) fn undo_unsaved_moves(&mut self, file: &str, documents: &Documents) {
        self.follow_edits(documents);
        let saved = documents.saved_numbering();
        for breakpoint in self.list.iter_mut().filter(|breakpoint| breakpoint.file == file) {
            *breakpoint = renumbered(breakpoint, documents, &saved);
        }
        merge_duplicates(&mut self.list);
    }

    /// Stores them as they lie in the saved files. Recovered edits move them on from there.
    pub(in crate::workbench) fn store(&mut self, documents: &Documents, preferences: &mut Preferences) {
        self.follow_edits(documents);
        let saved = documents.saved_numbering();
        let mut list = self.list.iter().map(|breakpoint| renumbered(breakpoint, documents, &saved)).collect();
        merge_duplicates(&mut list);
        if list != preferences.project().breakpoints {
            preferences.change_project(move |settings| settings.breakpoints.clone_from(&list));
        }
    }

    pub(in crate::workbench) fn follow_rename(&mut self, old: &str, new: &str) {
        for breakpoint in &mut self.list {
            if let Some(file) = renamed(&breakpoint.file, old, new) {
                breakpoint.file = file;
            }
        }
    }

    pub(in crate::workbench) fn follow_removal(&mut self, removed: &str) {
        self.list.retain(|breakpoint| !is_within(&breakpoint.file, removed));
    }
}
