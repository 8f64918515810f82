//! Things that the user pins to lines, such as breakpoints and peeks. They follow edits and renames.

use super::documents::Documents;
use super::numbering::Numbering;
use crate::workbench::files::tree::{is_within, renamed};

pub trait Pin: Clone {
    /// The file, and the line from 1.
    fn place(&self) -> (&str, u32);

    fn move_to(&mut self, file: String, line: u32);

    /// Whether only one of the two can be kept.
    fn clashes_with(&self, other: &Self) -> bool {
        self.place() == other.place()
    }
}

/// Returns the pin with the line that it has in another numbering.
pub fn renumbered<T: Pin>(pin: &T, documents: &Documents, numbering: &Numbering) -> T {
    let (file, line) = pin.place();
    let mut renumbered = pin.clone();
    if let Some(document) = documents.named(file) {
        renumbered.move_to(file.into(), document.line_in(numbering, line.saturating_sub(1) as usize));
    }
    renumbered
}

/// Edits can bring two pins onto one line.
fn without_clashes<T: Pin>(pins: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::<T>::new();
    for pin in pins {
        if !kept.iter().any(|earlier| earlier.clashes_with(&pin)) {
            kept.push(pin);
        }
    }
    kept
}

#[derive(Default)]
pub struct Pins<T> {
    /// Sorted by file and line.
    list: Vec<T>,
    /// The numbering that their lines are in.
    numbering: Numbering,
}

impl<T: Pin> Pins<T> {
    pub fn new(list: Vec<T>) -> Self {
        Self { list, numbering: Numbering::default() }
    }

    pub fn all(&self) -> &[T] {
        &self.list
    }

    /// It replaces any that it clashes with.
    pub(in crate::workbench) fn add(&mut self, pin: T) {
        self.remove(&pin);
        self.list.push(pin);
        self.list.sort_by(|one, other| one.place().cmp(&other.place()));
    }

    /// Removes whichever clashes with this one, and returns whether there was any.
    pub(in crate::workbench) fn remove(&mut self, pin: &T) -> bool {
        let count = self.list.len();
        self.list.retain(|other| !other.clashes_with(pin));
        self.list.len() < count
    }

    /// Lets each be changed, though not moved. One that would then clash with another stays as it is, so none is lost.
    pub(in crate::workbench) fn change_each(&mut self, mut change: impl FnMut(&mut T)) {
        for index in 0..self.list.len() {
            let mut changed = self.list[index].clone();
            change(&mut changed);
            if !self.list.iter().any(|other| other.clashes_with(&changed)) {
                self.list[index] = changed;
            }
        }
    }

    pub(in crate::workbench) fn clear(&mut self) {
        self.list.clear();
    }

    /// Moves them along with the text that they stand on.
    pub(in crate::workbench) fn follow_edits(&mut self, documents: &Documents) {
        for document in documents.iter().filter(|document| document.has_shifted_since(&self.numbering)) {
            let line_count = document.buffer.rope().len_lines();
            for pin in self.list.iter_mut().filter(|pin| pin.place().0 == document.name) {
                let line = (document.line_now(&self.numbering, pin.place().1) + 1).min(line_count);
                pin.move_to(document.name.clone(), line as u32);
            }
            self.list = without_clashes(self.list.drain(..));
        }
        self.numbering = documents.numbering();
    }

    /// Puts those of a file where they are without its unsaved edits, before those are discarded.
    pub(in crate::workbench) fn undo_unsaved_moves(&mut self, file: &str, documents: &Documents) {
        self.follow_edits(documents);
        let saved = documents.saved_numbering();
        for pin in self.list.iter_mut().filter(|pin| pin.place().0 == file) {
            *pin = renumbered(pin, documents, &saved);
        }
        self.list = without_clashes(self.list.drain(..));
    }

    /// Returns them as they lie in the saved files, which is how they are stored. Recovered edits move them on.
    pub(in crate::workbench) fn as_saved(&mut self, documents: &Documents) -> Vec<T> {
        self.follow_edits(documents);
        let saved = documents.saved_numbering();
        without_clashes(self.list.iter().map(|pin| renumbered(pin, documents, &saved)))
    }

    pub(in crate::workbench) fn follow_rename(&mut self, old: &str, new: &str) {
        for pin in &mut self.list {
            let (file, line) = pin.place();
            if let Some(file) = renamed(file, old, new) {
                pin.move_to(file, line);
            }
        }
    }

    pub(in crate::workbench) fn follow_removal(&mut self, removed: &str) {
        self.list.retain(|pin| !is_within(pin.place().0, removed));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A name on the first line.
    impl Pin for char {
        fn place(&self) -> (&str, u32) {
            ("a.cu", 1)
        }

        fn move_to(&mut self, _file: String, _line: u32) {}

        fn clashes_with(&self, other: &Self) -> bool {
            self == other
        }
    }

    #[test]
    fn a_change_that_would_clash_is_left_out() {
        let mut pins = Pins::new(vec!['a', 'b', 'c']);
        pins.change_each(|pin| *pin = if *pin == 'c' { 'd' } else { 'b' });
        assert_eq!(pins.list, ['a', 'b', 'd']);
    }
}
