//! The project's files as a tree whose folders fold.

use std::collections::{HashMap, HashSet};

/// A project with more files and folders than this starts folded.
const MOST_UNFOLDED: usize = 30;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    /// Within the project.
    pub name: String,
    pub is_folder: bool,
}

/// Returns a name's folder, which is empty for the project's own, and its last part.
pub fn split(name: &str) -> (&str, &str) {
    name.rsplit_once('/').unwrap_or(("", name))
}

/// Whether `name` is `other` or lies in it.
pub fn is_within(name: &str, other: &str) -> bool {
    name.strip_prefix(other).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Returns what `name` becomes when `old` is renamed to `new`, or `None` if that leaves it as it is.
pub fn renamed(name: &str, old: &str, new: &str) -> Option<String> {
    is_within(name, old).then(|| format!("{new}{}", &name[old.len()..]))
}

fn ancestors(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices('/').map(|(end, _)| &name[..end])
}

impl Entry {
    /// The entry itself if it is a folder, or else the folder that holds it.
    pub fn nearest_folder(&self) -> &str {
        if self.is_folder { &self.name } else { split(&self.name).0 }
    }

    pub fn depth(&self) -> usize {
        ancestors(&self.name).count()
    }

    /// A header above the project's folder, or the way to one.
    pub fn is_outside(&self) -> bool {
        is_within(&self.name, "..")
    }
}

/// Makes `frame2` sort before `frame10`.
pub fn with_padded_numbers(name: &str) -> Vec<u8> {
    const DIGITS: usize = 20;
    let mut key = Vec::new();
    for run in name.as_bytes().chunk_by(|one, next| one.is_ascii_digit() == next.is_ascii_digit()) {
        if run[0].is_ascii_digit() {
            key.resize(key.len() + DIGITS.saturating_sub(run.len()), b'0');
        }
        key.extend(run);
    }
    key
}

/// In the order shown: each folder before what it holds, folders before files, and numbers by their value.
pub fn entries(files: &[String], folders: Vec<String>) -> Vec<Entry> {
    let above: HashSet<_> = files.iter().flat_map(|name| ancestors(name)).collect();
    let folders: HashSet<_> = above.into_iter().map(str::to_owned).chain(folders).collect();
    let folders = folders.into_iter().map(|name| Entry { name, is_folder: true });
    let mut entries: Vec<_> =
        files.iter().map(|name| Entry { name: name.clone(), is_folder: false }).chain(folders).collect();
    entries.sort_by_cached_key(|entry| {
        let last = (!entry.is_folder).then(|| entry.depth());
        let parts = entry.name.split('/').enumerate();
        let key = |(index, part): (usize, &str)| {
            (Some(index) == last, with_padded_numbers(&part.to_lowercase()), part.to_owned())
        };
        parts.map(key).collect::<Vec<_>>()
    });
    entries
}

#[derive(Default)]
pub struct Tree {
    entries: Vec<Entry>,
    /// The entries that no folded folder hides.
    rows: Vec<usize>,
    starts_unfolded: Option<bool>,
    unfolded: HashMap<String, bool>,
    /// It may not have been listed yet.
    selected_name: String,
    selected_row: Option<usize>,
    /// Counts the times that the tree was asked to take the keyboard.
    focus_requests: u64,
}

impl Tree {
    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    pub fn row(&self, row: usize) -> &Entry {
        &self.entries[self.rows[row]]
    }

    pub fn selected_row(&self) -> Option<usize> {
        self.selected_row
    }

    pub fn focus_requests(&self) -> u64 {
        self.focus_requests
    }

    pub(in crate::workbench) fn ask_for_focus(&mut self) {
        self.focus_requests += 1;
    }

    pub fn selected(&self) -> Option<&Entry> {
        self.selected_row.map(|row| self.row(row))
    }

    pub fn is_listed(&self) -> bool {
        self.starts_unfolded.is_some()
    }

    pub fn is_unfolded(&self, folder: &str) -> bool {
        self.unfolded.get(folder).copied().or(self.starts_unfolded).unwrap_or_default()
    }

    pub(in crate::workbench) fn set_entries(&mut self, entries: Vec<Entry>) {
        self.starts_unfolded.get_or_insert(entries.len() <= MOST_UNFOLDED);
        self.entries = entries;
        self.lay_out();
    }

    pub(in crate::workbench) fn set_unfolded(&mut self, folder: String, is_unfolded: bool) {
        self.unfolded.insert(folder, is_unfolded);
        self.lay_out();
    }

    /// Also unfolds the folders above it.
    pub(in crate::workbench) fn select(&mut self, name: &str) {
        self.unfolded.extend(ancestors(name).map(|folder| (folder.to_owned(), true)));
        self.selected_name = name.into();
        self.lay_out();
    }

    fn lay_out(&mut self) {
        let mut rows = Vec::new();
        let mut folded: Option<&str> = None;
        for (index, Entry { name, is_folder }) in self.entries.iter().enumerate() {
            if folded.is_some_and(|folder| is_within(name, folder)) {
                continue;
            }
            rows.push(index);
            if *is_folder && !self.is_unfolded(name) {
                folded = Some(name);
            }
        }
        self.rows = rows;
        self.selected_row = self.rows.iter().position(|&index| self.entries[index].name == self.selected_name);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_in_order() {
        let sorted = entries(&["10_a.cu", "2_b.cu", "1_c.cu"].map(String::from), Vec::new());
        assert_eq!(sorted.iter().map(|entry| &entry.name).collect::<Vec<_>>(), ["1_c.cu", "2_b.cu", "10_a.cu"]);
    }

    #[test]
    fn folders_come_first_and_hide_only_their_own() {
        let mut tree = Tree::default();
        tree.set_entries(entries(&["B.cu", "a.cu", "s/t/x.h", "s.cu", "s-2/y.h"].map(String::from), vec!["e".into()]));
        let shown = |tree: &Tree| (0..tree.row_count()).map(|row| &*tree.row(row).name).collect::<Vec<_>>().join(" ");
        assert_eq!(shown(&tree), "e s s/t s/t/x.h s-2 s-2/y.h a.cu B.cu s.cu");
        tree.set_unfolded("s".into(), false);
        assert_eq!(shown(&tree), "e s s-2 s-2/y.h a.cu B.cu s.cu");
        tree.select("s/t/x.h");
        assert_eq!(tree.selected_row, Some(3));
    }
}
