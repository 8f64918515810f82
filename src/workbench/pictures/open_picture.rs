//! One tab of the Pictures panel.

use super::follower::{Follower, Order, Versions};
use super::source::Source;
use crate::picture::Reading;
use crate::workbench::shared::Shared;

/// What a picture is compared with.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Against {
    Nothing,
    Previous,
    /// Holds the id of another open picture.
    Other(u64),
}

pub struct OpenPicture {
    pub id: u64,
    /// Its name in the project, or else its path. A run that writes this name anywhere takes the tab over.
    pub name: String,
    pub source: Source,
    pub reading: Reading,
    pub against: Against,
    /// The file is looked at again and again, even while no run goes on.
    pub is_watched: bool,
    pub versions: Versions,
    /// A run opened it, so it may move on to that run's later frames.
    pub(super) is_from_run: bool,
    /// The last order's `run`, if that was going on, and its `keeps_looking`.
    ordered: (Option<u64>, bool),
    follower: Follower,
}

impl OpenPicture {
    /// Nothing is read until the first look.
    pub(super) fn new(id: u64, name: String, source: Source, shared: &Shared) -> Self {
        Self {
            id,
            name,
            source,
            reading: Reading::default(),
            against: Against::Previous,
            is_watched: false,
            versions: Versions::default(),
            is_from_run: false,
            ordered: (None, false),
            follower: Follower::start(shared),
        }
    }

    /// Has the file looked at now. A change is put down to `run`, or else to the run that is going on.
    pub(super) fn look(&self, run: Option<u64>) {
        let (running, keeps_looking) = self.ordered;
        self.follower.order(Order {
            source: self.source.clone(),
            reading: self.reading,
            run: run.or(running),
            is_running: running.is_some(),
            keeps_looking,
        });
    }

    /// Only a picture on the screen is fetched frame after frame. Every one gets a last look when a run ends.
    pub(super) fn follow(&mut self, running: Option<u64>, is_on_screen: bool) {
        let wanted = (running, is_on_screen && (running.is_some() || self.is_watched));
        if wanted != self.ordered {
            let (was_running, _) = std::mem::replace(&mut self.ordered, wanted);
            self.look(running.or(was_running));
        }
    }

    pub(super) fn catch_up(&mut self) {
        if let Some(versions) = self.follower.take_news() {
            self.versions = versions;
        }
    }
}
