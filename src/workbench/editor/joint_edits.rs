//! Edits that change several files at once, such as a rename. Undo and Redo take each as one step.

use ropey::Rope;

use super::Editor;
use super::document::Reveal;
use super::documents::Documents;
use super::edit::Edit;
use crate::finding::Result;
use crate::text::{Buffer, Change, Version};
use crate::words::counted;
use crate::workbench::shared::{Shared, Tone};

#[derive(Clone)]
pub struct JointEdit {
    /// What messages call it, such as "rename".
    kind: &'static str,
    parts: Vec<Part>,
}

/// What it did to one file.
#[derive(Clone)]
struct Part {
    file: String,
    after: Version,
}

/// A file's text on both sides of a joint edit, or of its undoing. Peeks follow the names that it has changed.
pub struct Rewrite {
    pub file: String,
    pub before: Rope,
    pub after: Rope,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Undo,
    Redo,
}

impl Part {
    /// Whether it is what an undo or a redo would take in this buffer.
    fn is_next(&self, direction: Direction, buffer: &Buffer) -> bool {
        match direction {
            Direction::Undo => buffer.version() == self.after,
            Direction::Redo => buffer.version_after_redo() == Some(self.after),
        }
    }
}

impl JointEdit {
    pub fn file_count(&self) -> u64 {
        self.parts.len() as u64
    }

    pub fn can_undo(&self, documents: &Documents) -> bool {
        documents.iter().any(|document| self.is_next(Direction::Undo, &document.buffer))
    }

    fn is_next(&self, direction: Direction, buffer: &Buffer) -> bool {
        self.parts.iter().any(|part| part.is_next(direction, buffer))
    }
}

impl Editor {
    /// The files stay unsaved, so that nothing is written before the user says so.
    pub(in crate::workbench) fn edit_jointly(
        &mut self,
        kind: &'static str,
        changes_by_file: Vec<(String, Vec<Change>)>,
    ) -> Result<JointEdit> {
        let mut parts = Vec::new();
        for (file, changes) in changes_by_file {
            let buffer = &mut self.open_unseen(&file)?.buffer;
            let before = buffer.rope().clone();
            let version_before = buffer.version();
            buffer.change(changes);
            if buffer.version() != version_before {
                parts.push(Part { file: file.clone(), after: buffer.version() });
                let after = buffer.rope().clone();
                self.news.rewrites.push(Rewrite { file, before, after });
            }
        }
        let joint = JointEdit { kind, parts };
        self.joint_edits.push(joint.clone());
        Ok(joint)
    }

    /// Returns whether the edit was the undoing or redoing of a joint edit, which is then done in all its files.
    pub(in crate::workbench) fn undo_or_redo_jointly(&mut self, edit: &Edit, shared: &mut Shared) -> bool {
        let direction = match edit {
            Edit::Undo => Direction::Undo,
            Edit::Redo => Direction::Redo,
            _ => return false,
        };
        let Some(shown) = self.documents.active_mut() else { return false };
        let Some(joint) = self.joint_edits.iter().rfind(|joint| joint.is_next(direction, &shown.buffer)).cloned()
        else {
            return false;
        };
        shown.wants_reveal = Some(Reveal::Focus);
        self.step_through(&joint, direction, shared);
        true
    }

    /// Undoes or redoes it in each file that has not been edited or closed since.
    pub(in crate::workbench) fn step_through(&mut self, joint: &JointEdit, direction: Direction, shared: &mut Shared) {
        let mut left_out = Vec::new();
        for part in &joint.parts {
            let Some(document) = self.documents.iter_mut().find(|open| part.is_next(direction, &open.buffer)) else {
                left_out.push(part.file.as_str());
                continue;
            };
            let before = document.buffer.rope().clone();
            match direction {
                Direction::Undo => document.buffer.undo(),
                Direction::Redo => document.buffer.redo(),
            }
            let after = document.buffer.rope().clone();
            self.news.rewrites.push(Rewrite { file: document.name.clone(), before, after });
        }
        let done = format!("{} the {}", if direction == Direction::Undo { "Undid" } else { "Redid" }, joint.kind);
        if left_out.is_empty() {
            shared.set_status(Tone::Neutral, format!("{done} in {}", counted(joint.file_count(), "file")));
        } else {
            let files = left_out.join(", ");
            shared.set_status(Tone::Bad, format!("{done}, except in files edited or closed since: {files}"));
        }
    }
}
