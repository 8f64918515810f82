//! One folder of a target, as the sidebar lists it.

use std::collections::HashSet;

use crate::cancel::Cancel;
use crate::config::Folders;
use crate::finding::Result;
use crate::host::{RemotePath, readable_name};
use crate::preview;
use crate::project::Project;
use crate::remote::files::{Entry, Kind, Listing, Storage};
use crate::remote::last_run::{self, WrittenFile};
use crate::remote::local_names::to_remote;
use crate::remote::{Session, sync};
use crate::workbench::files::tree::with_padded_numbers;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Place {
    /// The project's copy, or the home folder while no project is open.
    #[default]
    Copy,
    /// As the user has typed it, or a whole path.
    Path(String),
}

pub struct Row {
    pub entry: Entry,
    /// The last run wrote it, or something in it.
    pub is_written: bool,
    /// Its name as it is shown, in lower case.
    searched: String,
}

pub struct Folder {
    pub path: RemotePath,
    /// The files that the last run wrote in it and below it.
    pub written_count: usize,
    rows: Vec<Row>,
    /// The rows that the filter lets through.
    shown: Vec<usize>,
}

/// What a look at a place has found.
pub enum Found {
    Folder {
        folder: Folder,
        is_copy: bool,
        /// The file that the place named, where it was not the folder itself.
        file: Option<RemotePath>,
    },
    NoCopy,
}

impl Folder {
    fn new(listing: Listing, written: &[WrittenFile], is_copy: bool) -> Self {
        let path = listing.own.path;
        let mut entries = listing.entries;
        let mut marked = HashSet::new();
        let mut written_count = 0;
        for file in written {
            if let Some(rest) = file.path.within(&path) {
                marked.insert(path.join(rest.split('/').next().unwrap_or(rest)));
                written_count += 1;
            } else if is_copy {
                // A program that starts in its build folder writes there, where nobody would look.
                let WrittenFile { path, bytes, .. } = file.clone();
                marked.insert(path.clone());
                entries.push(Entry { path, kind: Kind::File, is_link: false, bytes, modified: 0 });
                written_count += 1;
            }
        }
        let row = |entry: Entry| Row {
            is_written: marked.contains(&entry.path),
            searched: readable_name(entry.path.name()).to_lowercase(),
            entry,
        };
        let mut rows: Vec<_> = entries.into_iter().map(row).collect();
        rows.sort_by_cached_key(|row| {
            let is_hidden = row.searched.starts_with('.');
            (!row.is_written, is_hidden, !row.entry.is_folder(), with_padded_numbers(&row.searched))
        });
        Self { path, written_count, shown: (0..rows.len()).collect(), rows }
    }

    pub fn entry_count(&self) -> usize {
        self.rows.len()
    }

    pub fn row_count(&self) -> usize {
        self.shown.len()
    }

    pub fn row(&self, index: usize) -> &Row {
        &self.rows[self.shown[index]]
    }

    pub(super) fn row_of(&self, path: &RemotePath) -> Option<usize> {
        self.shown.iter().position(|&index| self.rows[index].entry.path == *path)
    }

    pub(super) fn filter(&mut self, typed: &str) {
        let wanted = typed.to_lowercase();
        self.shown = (0..self.rows.len()).filter(|&index| self.rows[index].searched.contains(&wanted)).collect();
    }
}

/// `session` is `None` for the preview, which runs in the project's own folder.
pub fn find(
    place: &Place,
    session: Option<&Session>,
    project: Option<&Project>,
    folders: &Folders,
    cancel: &Cancel,
) -> Result<Found> {
    let typed = match (place, project, session) {
        (Place::Path(typed), ..) => typed.clone(),
        (Place::Copy, None, _) => "~".into(),
        (Place::Copy, Some(project), None) => to_remote(&project.folder),
        (Place::Copy, Some(project), Some(session)) => sync::copy_folder(session, project, cancel)?.to_string(),
    };
    let is_copy = *place == Place::Copy && project.is_some();
    let storage = Storage::of(session);
    let mut listing = storage.list(&typed, cancel)?;
    if is_copy && !listing.own.is_folder() {
        return Ok(Found::NoCopy);
    }
    let own = listing.own.clone().existing()?;
    let mut file = None;
    if !own.is_folder()
        && let Some(parent) = own.path.parent()
    {
        listing = storage.list(parent.as_str(), cancel)?;
        file = Some(own.path);
    }

    let path = &listing.own.path;
    let written = match (project, session) {
        (Some(project), Some(session)) if path.within(&last_run::searched_folder(session, project)).is_some() => {
            last_run::written(session, project, cancel)?
        }
        (Some(project), None) if path.within(&RemotePath::new(to_remote(&project.folder))).is_some() => {
            preview::last_written(folders, project, cancel)?
        }
        _ => Vec::new(),
    };
    Ok(Found::Folder { folder: Folder::new(listing, &written, is_copy), is_copy, file })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_the_run_wrote_comes_first_and_numbers_are_in_order() {
        let entry = |path: &str| {
            let kind = if path.contains('.') { Kind::File } else { Kind::Folder };
            Entry { path: RemotePath::new(path), kind, is_link: false, bytes: 0, modified: 0 }
        };
        let entries = ["/p/src/F10.x", "/p/src/f2.x", "/p/src/lib", "/p/src/out", "/p/src/z.x"].map(entry).into();
        let written = ["/p/src/z.x", "/p/src/out/a/b.x", "/p/build/beside.x"].map(|path| WrittenFile {
            path: RemotePath::new(path),
            bytes: 0,
            after: Default::default(),
        });
        let mut folder = Folder::new(Listing { own: entry("/p/src"), entries }, &written, true);
        let shown = |folder: &Folder| {
            let rows = (0..folder.row_count()).map(|index| folder.row(index));
            rows.map(|row| format!("{}{} ", row.entry.path.name(), if row.is_written { "*" } else { "" })).collect()
        };
        let all: String = shown(&folder);
        assert_eq!(all, "out* beside.x* z.x* lib f2.x F10.x ");
        assert_eq!(folder.written_count, 3);
        folder.filter("f1");
        assert_eq!(shown(&folder), "F10.x ");
    }
}
