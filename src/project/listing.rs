//! Which of the files, links and folders on this computer belong to a project.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use ignore::overrides::OverrideBuilder;
use ignore::{DirEntry, WalkBuilder};

use super::scripts::is_made_by_python;
use super::{MOST_FILES, Project, unusable};
use crate::cancel::Cancel;
use crate::cuda::diagnostics::normalised;
use crate::finding::{Failure, Result};
use crate::words::grouped;

/// Names start at the project's folder. Links are followed, so `files` also has what lies behind them.
#[derive(Default)]
pub struct Listing {
    pub files: BTreeSet<String>,
    pub folders: BTreeSet<String>,
    /// What each link says.
    pub links: BTreeMap<String, String>,
}

impl Listing {
    pub fn add(&mut self, other: Self) {
        self.files.extend(other.files);
        self.folders.extend(other.folders);
        self.links.extend(other.links);
    }
}

fn is_cmakes(entry: &DirEntry) -> bool {
    let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
    (is_folder && entry.path().join("CMakeCache.txt").exists())
        || ["CMakeFiles", "CMakeCache.txt"].iter().any(|name| entry.file_name() == *name)
}

fn is_pythons(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir()) && is_made_by_python(entry.path())
}

/// The link that a walk could not follow, because it leads nowhere or in a circle.
fn broken_link(error: &ignore::Error) -> Option<&Path> {
    match error {
        ignore::Error::WithPath { path, .. } | ignore::Error::Loop { child: path, .. } => Some(path),
        ignore::Error::WithDepth { err, .. } => broken_link(err),
        _ => None,
    }
}

impl Project {
    /// The project's own files: no hidden ones, none that a .gitignore names, and none that CMake or Python
    /// made.
    pub(super) fn own_files(&self, cancel: &Cancel) -> Result<Listing> {
        if let Some(name) = &self.lone
            && !self.needs_whole_folder(name)
        {
            return Ok(Listing { files: self.with_imports(name), ..Listing::default() });
        }
        let mut walk = WalkBuilder::new(&self.folder);
        walk.require_git(false).git_global(false).filter_entry(|entry| !is_cmakes(entry) && !is_pythons(entry));
        let mut listing = self.walk(walk, cancel)?;
        listing.files.extend(self.lone.clone());
        Ok(listing)
    }

    /// What git tracks in the project's folder, ignored or hidden as it may be. A fresh clone would have these.
    pub(super) fn tracked_files(&self, cancel: &Cancel, known: &Listing) -> Result<(Listing, BTreeSet<String>)> {
        let mut names = BTreeSet::new();
        if self.lone.is_none() {
            self.read_index(git2::Repository::discover(&self.folder).ok(), &mut names);
        }
        let mut listing = Listing::default();
        for name in names.iter().filter(|name| !known.files.contains(*name) && !known.folders.contains(*name)) {
            cancel.check()?;
            let path = self.folder.join(name);
            if name.ends_with("CMakeCache.txt") || name.contains("CMakeFiles/") || name.contains("__pycache__/") {
                continue;
            }
            self.note_link(&path, &mut listing)?;
            if path.is_file() {
                listing.files.insert(name.clone());
            }
            if known.files.len() + listing.files.len() > MOST_FILES {
                return Err(self.too_large(format!("{} files", grouped(MOST_FILES as u64))));
            }
        }
        Ok((listing, names))
    }

    fn read_index(&self, repository: Option<git2::Repository>, names: &mut BTreeSet<String>) {
        const SUBMODULE_MODE: u32 = 0o160000;
        let Some(repository) = repository else { return };
        let Some(top) = repository.workdir().and_then(|top| dunce::canonicalize(top).ok()) else { return };
        let Ok(index) = repository.index() else { return };
        for entry in index.iter() {
            let path = top.join(&*String::from_utf8_lossy(&entry.path));
            if !path.starts_with(&self.folder) {
                continue;
            }
            if entry.mode == SUBMODULE_MODE {
                self.read_index(git2::Repository::open(&path).ok(), names);
            } else {
                names.extend(self.name_within(&path).ok());
            }
        }
    }

    /// What a path or a pattern such as `data/*.png` names, ignored or not.
    pub fn files_named(&self, pattern: &str, cancel: &Cancel) -> Result<Listing> {
        let pattern = normalised(pattern);
        let plain_end = pattern.find(['*', '?', '[']).map_or(pattern.len(), |at| pattern[..at].rfind('/').unwrap_or(0));
        let start = self.folder.join(&pattern[..plain_end]);
        let wild = pattern[plain_end..].trim_start_matches('/');
        let mut walk = WalkBuilder::new(&start);
        walk.standard_filters(false).hidden(true);
        if !wild.is_empty() {
            let only = OverrideBuilder::new(&start).add(&format!("/{wild}")).and_then(|only| only.build());
            walk.overrides(only.map_err(|cause| {
                unusable(format!("{pattern} is not a pattern: {cause}."), "Write it as data/*.png.")
            })?);
            if !wild.contains("**") {
                walk.max_depth(Some(wild.split('/').count()));
            }
        }
        let found = self.walk(walk, cancel)?;
        let plain = |name: &String| self.name_of(name);
        Ok(Listing {
            files: found.files.iter().filter_map(plain).collect(),
            // A pattern walks through folders that it does not name.
            folders: if wild.is_empty() { found.folders.iter().filter_map(plain).collect() } else { BTreeSet::new() },
            links: found.links.into_iter().filter_map(|(name, text)| Some((plain(&name)?, text))).collect(),
        })
    }

    fn walk(&self, mut walk: WalkBuilder, cancel: &Cancel) -> Result<Listing> {
        let mut listing = Listing::default();
        for (seen, entry) in walk.follow_links(true).build().enumerate() {
            cancel.check()?;
            if listing.files.len() > MOST_FILES || seen > 4 * MOST_FILES {
                return Err(self.too_large(format!("{} files", grouped(MOST_FILES as u64))));
            }
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) if error.io_error().is_none_or(|cause| cause.kind() == std::io::ErrorKind::NotFound) => {
                    // Editors mark an open file with a hidden link that leads nowhere.
                    let is_shown =
                        |link: &&Path| !link.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b".");
                    if let Some(link) = broken_link(&error).filter(is_shown) {
                        self.note_link(link, &mut listing)?;
                    }
                    continue;
                }
                Err(error) => return Err(Failure::unreadable(&self.folder, error)),
            };
            // A Mac keeps a folder's icon in a file of that name.
            if entry.file_name() == "Icon\r" || entry.path() == self.folder {
                continue;
            }
            if entry.path_is_symlink() {
                self.note_link(entry.path(), &mut listing)?;
            }
            match entry.file_type() {
                Some(kind) if kind.is_file() => listing.files.insert(self.name_within(entry.path())?),
                Some(kind) if kind.is_dir() => listing.folders.insert(self.name_within(entry.path())?),
                _ => continue,
            };
        }
        Ok(listing)
    }

    fn note_link(&self, path: &Path, listing: &mut Listing) -> Result<()> {
        if let Ok(text) = path.read_link() {
            listing
                .links
                .insert(self.name_within(path)?, text.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"));
        }
        Ok(())
    }

    fn name_within(&self, path: &Path) -> Result<String> {
        let within = path.strip_prefix(&self.folder).unwrap_or(path);
        let parts: Option<Vec<_>> = within.iter().map(|part| part.to_str()).collect();
        parts.map(|parts| parts.join("/")).filter(|name| !name.contains(char::is_control)).ok_or_else(|| {
            unusable(format!("The name {path:?} is not plain text."), "Rename the file, or list it in .gitignore.")
        })
    }
}
