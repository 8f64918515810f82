//! Finds the pictures that a run writes, while it goes on and once it has ended.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded, unbounded};

use super::source::Source;
use crate::cancel::Cancel;
use crate::config::target::Target;
use crate::picture::has_header;
use crate::project::Project;
use crate::remote::Sessions;
use crate::remote::pictures::{self, MOST_LISTED};
use crate::workbench::files::disk::name_within;
use crate::workbench::shared::Shared;

const PAUSE: Duration = Duration::from_millis(700);
/// After a search that took long, the next waits this many times as long, so that it does not slow the program.
const REST: u32 = 10;
const MOST_ENTRIES: usize = 50_000;

#[derive(Clone, PartialEq)]
pub struct Written {
    /// Its name in the project.
    pub name: String,
    pub source: Source,
}

pub(super) struct Found {
    /// Newest first.
    pub pictures: Vec<Written>,
    pub is_last: bool,
}

/// Dropping it ends the search.
pub(super) struct Search {
    pub run: u64,
    /// It is dropped when the run ends.
    running: Option<Sender<()>>,
    found: Receiver<Found>,
    cancel: Cancel,
}

impl Drop for Search {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

struct Place {
    sessions: Arc<Sessions>,
    target: Target,
    project: Project,
    began: SystemTime,
}

impl Search {
    /// `began` is a time on this computer before the program started.
    pub fn start(run: u64, target: Target, project: Project, began: SystemTime, shared: &Shared) -> Self {
        let (running, ended) = bounded(0);
        let (results, found) = unbounded();
        let cancel = Cancel::default();
        let search = Self { run, running: Some(running), found, cancel: cancel.clone() };
        let place = Place { sessions: shared.sessions.clone(), target, project, began };
        let workers = shared.workers.clone();
        shared.workers.spawn("find pictures", move || {
            let mut pause = PAUSE;
            let mut known = Vec::new();
            loop {
                let is_last = ended.recv_timeout(pause) != Err(RecvTimeoutError::Timeout);
                cancel.check()?;
                let started = Instant::now();
                let pictures = place.search(&cancel);
                pause = PAUSE.max(started.elapsed() * REST);
                if is_last || pictures != known {
                    known.clone_from(&pictures);
                    results.send(Found { pictures, is_last }).ok();
                    workers.wake();
                }
                if is_last {
                    return Ok(());
                }
            }
        });
        search
    }

    pub fn is_running(&self) -> bool {
        self.running.is_some()
    }

    pub fn note_end_of_run(&mut self) {
        self.running = None;
    }

    pub fn take_found(&self) -> Option<Found> {
        self.found.try_iter().last()
    }
}

impl Place {
    fn search(&self, cancel: &Cancel) -> Vec<Written> {
        if self.target.is_preview() {
            return self.search_here();
        }
        // The run itself reports a lost link.
        let Some(session) = self.sessions.live(&self.target) else { return Vec::new() };
        let found = pictures::written(&session, &self.project, cancel).unwrap_or_default();
        let on_target = |path| Source::OnTarget(Box::new(self.target.clone()), path);
        found.into_iter().map(|(name, path)| Written { name, source: on_target(path) }).collect()
    }

    /// The preview runs in the project's own folder.
    fn search_here(&self) -> Vec<Written> {
        let mut walk = ignore::WalkBuilder::new(&self.project.folder);
        walk.standard_filters(false).hidden(true);
        // A file that was opened by itself may lie in a home folder.
        if self.project.lone.is_some() {
            walk.max_depth(Some(2));
        }
        let mut found = Vec::new();
        for entry in walk.build().flatten().take(MOST_ENTRIES) {
            let Some(name) = name_within(&self.project.folder, entry.path()) else { continue };
            if (has_header(&name) || name.ends_with(".raw"))
                && let Ok(written) = entry.path().metadata().and_then(|metadata| metadata.modified())
                && written >= self.began
            {
                found.push((written, Written { name, source: Source::Here(entry.into_path()) }));
            }
        }
        found.sort_by(|one, other| (other.0, &other.1.name).cmp(&(one.0, &one.1.name)));
        found.into_iter().take(MOST_LISTED).map(|(_, picture)| picture).collect()
    }
}
