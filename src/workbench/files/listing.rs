//! Lists the project's folder, and says what in it is worth watching.

use std::collections::{BTreeSet, HashSet};

use super::disk::{Stamp, name_within, stamp_of};
use super::repository::{self, Survey};
use super::tree::{self, Entry};
use super::watcher::Interest;
use crate::cancel::Cancel;
use crate::finding::Result;
use crate::project::scripts::is_made_by_python;
use crate::project::{FETCHED, MOST_FILES, Project, is_code};
use crate::words::file_name;

const MOST_FOLDERS: usize = 50_000;

pub struct Listing {
    pub files: Vec<String>,
    pub by_file_name: ByFileName,
    /// What came from a target. It is shown with the project, but is no part of it.
    pub fetched: Vec<String>,
    pub entries: Vec<Entry>,
    pub survey: Option<Survey>,
    /// Those of the source files. They come without names, so that a rename does not count as a save.
    pub stamps: HashSet<Stamp>,
}

/// The project's files, sorted by the last part of their names.
#[derive(Default)]
pub struct ByFileName(Vec<String>);

impl ByFileName {
    fn new(mut names: Vec<String>) -> Self {
        names.sort_by(|one, other| file_name(one).cmp(file_name(other)));
        Self(names)
    }

    pub fn get(&self, wanted: &str) -> &[String] {
        let start = self.0.partition_point(|name| file_name(name) < wanted);
        let end = self.0.partition_point(|name| file_name(name) <= wanted);
        &self.0[start..end]
    }
}

/// This includes the empty ones, which the list of files does not tell of.
fn folders_of(project: &Project) -> Vec<String> {
    let mut walk = ignore::WalkBuilder::new(&project.folder);
    walk.require_git(false).git_global(false).max_depth(project.lone.is_some().then_some(0));
    walk.filter_entry(|entry| {
        let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
        is_folder && !entry.path().join("CMakeCache.txt").exists() && !is_made_by_python(entry.path())
    });
    let below_top = walk.build().flatten().skip(1);
    below_top.take(MOST_FOLDERS).filter_map(|entry| name_within(&project.folder, entry.path())).collect()
}

/// Leaves out any that are among the project's `files`, which are sorted.
fn fetched_files(project: &Project, files: &[String]) -> Vec<String> {
    let mut walk = ignore::WalkBuilder::new(project.folder.join(FETCHED));
    let found = walk.standard_filters(false).hidden(true).build().flatten().take(MOST_FILES);
    let plain = found.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    let names = plain.filter_map(|entry| name_within(&project.folder, entry.path()));
    let mut fetched: Vec<_> = names.filter(|name| files.binary_search(name).is_err()).collect();
    fetched.sort();
    fetched
}

/// Fills in as much of `interest` as it can, even where it fails.
pub fn list(project: &Project, interest: &mut Interest, cancel: &Cancel) -> Result<Listing> {
    let targets: Vec<_> = interest.chosen.iter().filter_map(|path| dunce::canonicalize(path).ok()).collect();
    interest.chosen.extend(targets);
    interest.folders = BTreeSet::from([project.folder.clone()]);
    let files = project.listed_files(cancel)?;
    let fetched = fetched_files(project, &files);
    let entries = tree::entries(&[&files[..], &fetched].concat(), folders_of(project));
    let survey = repository::survey(&project.folder, &files);

    let inside = entries.iter().filter(|entry| entry.is_folder && !entry.is_outside());
    interest.folders.extend(inside.map(|entry| project.folder.join(&entry.name)));
    interest.listed = files.iter().map(|name| project.folder.join(name)).collect();
    let outside = files.iter().filter(|name| name.starts_with("../"));
    interest.chosen.extend(outside.filter_map(|name| dunce::canonicalize(project.folder.join(name)).ok()));
    if let Some(survey) = &survey {
        interest.chosen.extend(["HEAD", "index", "logs/HEAD"].map(|name| survey.git_folder.join(name)));
    }

    let sources = files.iter().filter(|name| is_code(name));
    let stamps = sources.filter_map(|name| stamp_of(&project.folder.join(name))).collect();
    Ok(Listing { by_file_name: ByFileName::new(files.clone()), files, fetched, entries, survey, stamps })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_are_found_by_the_last_part_of_their_names() {
        let names = ByFileName::new(["a/same.h", "a/z.cu", "b/not-same.h", "same.h"].map(String::from).into());
        assert_eq!(names.get("same.h"), ["a/same.h", "same.h"]);
        assert_eq!(names.get("z.cu"), ["a/z.cu"]);
        assert!(names.get("a").is_empty());
    }
}
