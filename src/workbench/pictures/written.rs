//! Finds the pictures that a run writes, while it goes on and once it has ended.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded, unbounded};

use super::source::Source;
use crate::cancel::Cancel;
use crate::config::target::Target;
use crate::host::{RemotePath, readable_name};
use crate::picture::is_picture;
use crate::preview;
use crate::project::Project;
use crate::remote::Sessions;
use crate::remote::files::local_path;
use crate::remote::last_run::{self, WrittenFile};
use crate::remote::local_names::to_remote;
use crate::workbench::shared::Shared;

const PAUSE: Duration = Duration::from_millis(700);
/// After a search that took long, the next waits this many times as long, so that it does not slow the program.
const REST: u32 = 10;
const MOST_LISTED: usize = 30;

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
}

impl Search {
    pub fn start(run: u64, target: Target, project: Project, shared: &Shared) -> Self {
        let (running, ended) = bounded(0);
        let (results, found) = unbounded();
        let cancel = Cancel::default();
        let search = Self { run, running: Some(running), found, cancel: cancel.clone() };
        let place = Place { sessions: shared.sessions.clone(), target, project };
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
    /// The run itself reports a lost link, so a search that fails just finds nothing.
    fn search(&self, cancel: &Cancel) -> Vec<Written> {
        let Some((folder, mut files)) = self.written_files(cancel) else { return Vec::new() };
        // A .bin file is seldom a picture.
        files.retain(|file| is_picture(file.path.name()) && !file.path.name().ends_with(".bin"));
        files.sort_by(|one, other| (other.after, other.path.as_str()).cmp(&(one.after, one.path.as_str())));
        files.truncate(MOST_LISTED);
        let mut pictures = Vec::new();
        for WrittenFile { path, .. } in files {
            let name = readable_name(path.within(&folder).unwrap_or(path.name()));
            let source = if self.target.is_preview() {
                Source::Here(local_path(&path))
            } else {
                Source::OnTarget(Box::new(self.target.clone()), path)
            };
            pictures.push(Written { name, source });
        }
        pictures
    }

    /// Returns them with the folder that holds the project's files.
    fn written_files(&self, cancel: &Cancel) -> Option<(RemotePath, Vec<WrittenFile>)> {
        let project = &self.project;
        if self.target.is_preview() {
            let files = preview::last_written(&self.sessions.folders, project, cancel).ok()?;
            return Some((RemotePath::new(to_remote(&project.folder)), files));
        }
        let session = self.sessions.live(&self.target)?;
        let files = last_run::written(&session, project, cancel).ok()?;
        Some((last_run::searched_folder(&session, project).join("src"), files))
    }
}
