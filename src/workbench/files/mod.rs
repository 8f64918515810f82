//! The project's folder as the window knows it, kept true while other programs change it.

pub mod disk;
mod listing;
pub mod repository;
pub mod tree;
mod watcher;

use std::collections::HashSet;
use std::path::PathBuf;

use disk::Stamp;
use listing::{ByFileName, Listing};
use repository::Survey;
use tree::Tree;
use watcher::{Interest, Watcher};

use super::shared::{Shared, Tone};
use super::workers::{Pending, Workers, take_finished};
use crate::finding::{Code, Failure, Result};
use crate::project::Project;

#[derive(Default)]
pub struct Files {
    /// `None` while nothing is open.
    project: Option<Project>,
    names: Vec<String>,
    by_file_name: ByFileName,
    fetched: Vec<String>,
    tree: Tree,
    survey: Option<Survey>,
    /// Counts the looks at the repository, after any of which there may be a new commit.
    surveys_taken: u64,
    /// Those of the source files at the last listing.
    stamps: Option<HashSet<Stamp>>,
    watcher: Option<Watcher>,
    listing: Option<Pending<Listing>>,
    /// Something may have changed since the last listing began.
    is_stale: bool,
    /// The last listing failed, and the user has been told.
    has_failed: bool,
}

/// How a new listing differs from the one before.
pub(super) struct ListingNews {
    pub is_first: bool,
    pub has_other_names: bool,
    pub has_other_sources: bool,
    /// Those of the source files that have been written since.
    pub new_stamps: Vec<Stamp>,
}

impl Files {
    pub(super) fn open(project: Project, workers: &Workers) -> Self {
        Self { project: Some(project), watcher: Some(Watcher::start(workers)), is_stale: true, ..Self::default() }
    }

    pub fn project(&self) -> Option<&Project> {
        self.project.as_ref()
    }

    pub(super) fn require_project(&self) -> Result<Project> {
        let nothing_open = || Failure::new(Code::BadProject, "Nothing is open.", "Open a .cu file or a folder.");
        self.project.clone().ok_or_else(nothing_open)
    }

    /// The path is empty while nothing is open.
    pub fn folder(&self) -> PathBuf {
        self.project.as_ref().map(|project| project.folder.clone()).unwrap_or_default()
    }

    pub(super) fn names(&self) -> &Vec<String> {
        &self.names
    }

    /// The names whose last part is this. It is quick enough for every word on the screen.
    pub(super) fn with_file_name(&self, file_name: &str) -> &[String] {
        self.by_file_name.get(file_name)
    }

    pub(super) fn fetched(&self) -> &[String] {
        &self.fetched
    }

    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    pub(super) fn tree_mut(&mut self) -> &mut Tree {
        &mut self.tree
    }

    /// Returns `None` outside a git repository.
    pub fn survey(&self) -> Option<&Survey> {
        self.survey.as_ref()
    }

    pub(super) fn surveys_taken(&self) -> u64 {
        self.surveys_taken
    }

    pub(super) fn is_listed(&self, name: &str) -> bool {
        self.names.iter().any(|listed| listed == name)
    }

    /// Whether a name from a target or a saved run is one of the project's files.
    pub fn has(&self, name: &str) -> bool {
        self.is_listed(name)
            || (name.starts_with("../") && self.project.is_some() && self.folder().join(name).is_file())
    }

    /// Whether this file was opened by itself, and so is the whole project.
    pub fn is_lone_file(&self, name: &str) -> bool {
        self.project.as_ref().is_some_and(|project| project.lone.as_deref() == Some(name))
    }

    pub(super) fn rename_lone_file(&mut self, name: &str) {
        if let Some(project) = &mut self.project {
            project.lone = Some(name.into());
        }
    }

    /// Has the folder listed again.
    pub(super) fn mark_stale(&mut self) {
        self.is_stale = true;
    }

    /// Whether another program has changed something since the last call.
    pub(super) fn take_outside_change(&mut self, shared: &mut Shared) -> bool {
        match self.watcher.as_ref().map(Watcher::take_change) {
            Some(Ok(has_changed)) => has_changed,
            Some(Err(cause)) => {
                let text = format!("Other editors' changes show only when you return to this window: {cause}");
                shared.set_status(Tone::Bad, text);
                false
            }
            None => false,
        }
    }

    /// `open_paths` are watched wherever they are.
    pub(super) fn list_if_stale(&mut self, open_paths: impl Iterator<Item = PathBuf>, workers: &Workers) {
        if !self.is_stale || self.listing.is_some() {
            return;
        }
        let (Some(project), Some(watcher)) = (self.project.clone(), &self.watcher) else { return };
        self.is_stale = false;
        let interests = watcher.interests();
        let mut interest = Interest { chosen: open_paths.collect(), ..Interest::default() };
        self.listing = Some(workers.start("list files", move |cancel| {
            let listing = listing::list(&project, &mut interest, cancel);
            interests.send(interest).ok();
            listing
        }));
    }

    pub(super) fn take_listing(&mut self, shared: &mut Shared) -> Option<ListingNews> {
        let result = take_finished(&mut self.listing)?;
        let had_failed = std::mem::replace(&mut self.has_failed, result.is_err());
        match result {
            Ok(listing) => Some(self.adopt(listing)),
            Err(_) if had_failed => None,
            Err(failure) => {
                shared.report(Err(failure));
                None
            }
        }
    }

    fn adopt(&mut self, listing: Listing) -> ListingNews {
        let earlier_stamps = self.stamps.as_ref().unwrap_or(&listing.stamps);
        let news = ListingNews {
            is_first: self.stamps.is_none(),
            has_other_names: listing.files != self.names || listing.fetched != self.fetched,
            has_other_sources: listing.stamps != *earlier_stamps,
            new_stamps: listing.stamps.difference(earlier_stamps).copied().collect(),
        };
        self.names = listing.files;
        self.by_file_name = listing.by_file_name;
        self.fetched = listing.fetched;
        self.stamps = Some(listing.stamps);
        self.tree.set_entries(listing.entries);
        self.survey = listing.survey;
        self.surveys_taken += 1;
        news
    }
}
