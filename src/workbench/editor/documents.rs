//! The open files, in the order of their tabs.

use std::collections::HashMap;
use std::path::Path;

use ropey::Rope;

use super::document::Document;
use super::numbering::Numbering;
use crate::config::drafts::Draft;
use crate::finding::Result;
use crate::workbench::files::disk::stamp_of;

/// A half of the editor, while two files are side by side.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Side {
    #[default]
    Left,
    Right,
}

impl Side {
    pub fn other(self) -> Self {
        match self {
            Self::Left => Self::Right,
            Self::Right => Self::Left,
        }
    }
}

#[derive(Default)]
pub struct Documents {
    open: Vec<Document>,
    active: usize,
    /// The id of the document that is shown next to the active one. Commands act only on the active one.
    beside: Option<u64>,
    active_side: Side,
}

impl Documents {
    pub fn iter(&self) -> std::slice::Iter<'_, Document> {
        self.open.iter()
    }

    pub(super) fn iter_mut(&mut self) -> std::slice::IterMut<'_, Document> {
        self.open.iter_mut()
    }

    pub fn active(&self) -> Option<&Document> {
        self.open.get(self.active)
    }

    pub(super) fn active_mut(&mut self) -> Option<&mut Document> {
        self.open.get_mut(self.active)
    }

    pub fn beside(&self) -> Option<&Document> {
        self.open.iter().find(|document| Some(document.id()) == self.beside)
    }

    pub fn active_side(&self) -> Side {
        self.active_side
    }

    pub fn on_side(&self, side: Side) -> Option<&Document> {
        if side == self.active_side { self.active() } else { self.beside() }
    }

    pub(super) fn on_side_mut(&mut self, side: Side) -> Option<&mut Document> {
        let id = self.on_side(side)?.id();
        self.open.iter_mut().find(|document| document.id() == id)
    }

    /// Shows an open file next to the active one.
    pub(super) fn put_beside(&mut self, name: &str) {
        if self.active().is_some_and(|active| active.name != name) {
            self.beside = self.named(name).map(Document::id);
        }
    }

    pub(super) fn show_only_active(&mut self) {
        self.beside = None;
        self.active_side = Side::Left;
    }

    pub fn active_name(&self) -> Option<String> {
        self.active().map(|document| document.name.clone())
    }

    pub fn named(&self, name: &str) -> Option<&Document> {
        self.open.iter().find(|document| document.name == name)
    }

    /// The text of each by its name, for another thread to read.
    pub fn texts(&self) -> HashMap<String, Rope> {
        self.iter().map(|document| (document.name.clone(), document.buffer.rope().clone())).collect()
    }

    pub fn is_read_only(&self, name: &str) -> bool {
        self.named(name).is_some_and(Document::is_read_only)
    }

    /// Returns the tab so many after the active one, going round at the ends.
    pub fn neighbour(&self, step: isize) -> Option<&Document> {
        let index = (self.active as isize + step).checked_rem_euclid(self.open.len() as isize)?;
        self.open.get(index as usize)
    }

    /// How the lines are numbered now.
    pub fn numbering(&self) -> Numbering {
        Numbering::new(self.iter().map(|document| (document.id(), document.buffer.moment())))
    }

    /// How the lines are numbered without the unsaved edits.
    pub fn saved_numbering(&self) -> Numbering {
        Numbering::new(self.iter().map(|document| (document.id(), document.saved_moment())))
    }

    /// Opens the file if need be, and makes it the active one.
    pub(super) fn activate(&mut self, folder: &Path, name: &str) -> Result<&mut Document> {
        if let Some(index) = self.open.iter().position(|document| document.name == name) {
            // A file that is shown already stays on its side.
            if Some(self.open[index].id()) == self.beside {
                self.beside = self.active().map(Document::id);
                self.active_side = self.active_side.other();
            }
            self.active = index;
        } else {
            self.open.push(Document::open(name, folder.join(name))?);
            self.active = self.open.len() - 1;
        }
        Ok(&mut self.open[self.active])
    }

    /// Opens the file if need be, and leaves the active one as it is.
    pub(super) fn open(&mut self, folder: &Path, name: &str) -> Result<&mut Document> {
        match self.open.iter().position(|document| document.name == name) {
            Some(index) => Ok(&mut self.open[index]),
            None => Ok(self.open.push_mut(Document::open(name, folder.join(name))?)),
        }
    }

    pub(super) fn add(&mut self, document: Document) {
        self.open.push(document);
    }

    pub(super) fn recover(&mut self, folder: &Path, draft: &Draft) {
        if self.activate(folder, &draft.file).is_err() {
            let path = folder.join(&draft.file);
            let on_disk = stamp_of(&path);
            self.active = self.open.len();
            self.open.push(Document::new(&draft.file, path, "", draft.encoding, on_disk));
        }
        self.open[self.active].recover(draft);
    }

    pub(super) fn close(&mut self, name: &str) {
        let Some(index) = self.open.iter().position(|document| document.name == name) else { return };
        let closed = self.open.remove(index);
        // When either side is closed, the other takes the whole editor.
        if let Some(beside) = self.beside
            && (index == self.active || closed.id() == beside)
        {
            self.show_only_active();
            if let Some(remaining) = self.open.iter().position(|document| document.id() == beside) {
                self.active = remaining;
                return;
            }
        }
        if index < self.active || self.active == self.open.len() {
            self.active = self.active.saturating_sub(1);
        }
    }
}
