//! What undo and redo keep, and what edits did to line numbers.

use super::selection::Selection;

/// A change that can be applied and inverted.
pub struct Edit {
    pub at: usize,
    pub removed: String,
    pub inserted: String,
}

pub struct State {
    pub revision: u64,
    pub selections: Vec<Selection>,
}

/// What one undo takes back. Each edit's place is in the text that those before it leave.
pub struct Step {
    pub edits: Vec<Edit>,
    pub before: State,
    pub after: State,
}

/// `removed` lines from `first` on became `inserted` lines.
pub struct LineShift {
    pub first: usize,
    pub removed: usize,
    pub inserted: usize,
}

impl LineShift {
    /// Where a line is after the shift. A deleted line becomes the one that followed it.
    pub fn follow(&self, line: usize) -> usize {
        match line.checked_sub(self.first) {
            None => line,
            Some(offset) if offset < self.removed => self.first + offset.min(self.inserted),
            Some(_) => line - self.removed + self.inserted,
        }
    }
}
