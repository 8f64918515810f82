//! Notices what other programs do to the project's files.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, at, never, select, unbounded};
use notify::event::ModifyKind;
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

use crate::workbench::workers::Workers;

/// Linux shares a small number of watches among all of a user's programs.
const MOST_WATCHES: usize = 2000;
/// A save is several steps, and a checkout is many saves.
const QUIET: Duration = Duration::from_millis(80);
const LONGEST_WAIT: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Interest {
    /// Where files that come and go matter. The project's own folder is the first.
    pub folders: BTreeSet<PathBuf>,
    pub listed: HashSet<PathBuf>,
    /// Watched wherever they are, and however many folders there are.
    pub chosen: HashSet<PathBuf>,
}

impl Interest {
    fn covers(&self, event: &Event) -> bool {
        let comes_or_goes =
            matches!(event.kind, EventKind::Create(_) | EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)));
        let matters = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let is_inside = path.parent().is_some_and(|folder| self.folders.contains(folder));
            self.listed.contains(path)
                || self.chosen.contains(path)
                || (is_inside && (name == ".gitignore" || (comes_or_goes && !name.starts_with('.'))))
        };
        event.need_rescan() || event.paths.iter().any(matters)
    }

    fn watches(&self) -> HashSet<(PathBuf, RecursiveMode)> {
        // Outside Linux one watch covers a whole tree, and on Windows a watch inside a folder would stop its renaming.
        let watches_tree = !cfg!(target_os = "linux") && self.folders.len() > 1;
        let tree = if watches_tree { self.folders.first() } else { None };
        let mut folders: Vec<&Path> = self.folders.iter().map(PathBuf::as_path).collect();
        folders.sort_by_key(|folder| folder.components().count());
        folders.truncate(MOST_WATCHES);
        folders.extend(self.chosen.iter().filter_map(|file| file.parent()));
        let singly = folders.into_iter().filter(|folder| tree.is_none_or(|tree| !folder.starts_with(tree)));
        let singly = singly.map(|folder| (folder.to_owned(), RecursiveMode::NonRecursive));
        singly.chain(tree.map(|tree| (tree.clone(), RecursiveMode::Recursive))).collect()
    }
}

/// Watches the last [`Interest`] that it was sent, until it is dropped.
pub struct Watcher {
    interests: Sender<Interest>,
    changes: Receiver<notify::Result<()>>,
}

impl Watcher {
    pub fn start(workers: &Workers) -> Self {
        let (interests, incoming) = unbounded();
        let (reports, changes) = unbounded();
        let own_workers = workers.clone();
        workers.spawn_service("watch files", move || {
            let report = |change| {
                reports.send(change).ok();
                own_workers.wake();
            };
            if let Err(error) = watch(&incoming, || report(Ok(()))) {
                report(Err(error));
            }
            Ok(())
        });
        Self { interests, changes }
    }

    pub fn interests(&self) -> Sender<Interest> {
        self.interests.clone()
    }

    /// Returns whether anything has changed since the last call, or why watching is impossible.
    pub fn take_change(&self) -> notify::Result<bool> {
        let mut has_changed = false;
        for change in self.changes.try_iter() {
            change?;
            has_changed = true;
        }
        Ok(has_changed)
    }
}

fn watch(interests: &Receiver<Interest>, changed: impl Fn()) -> notify::Result<()> {
    let (sender, events) = unbounded();
    // By default Linux reports reading too, and a report makes Kernelpad read.
    let changes_only = Config::default().with_event_kinds(EventKindMask::CORE);
    let mut watcher =
        RecommendedWatcher::new(move |event: notify::Result<Event>| drop(sender.send(event)), changes_only)?;
    let mut interest = Interest::default();
    let mut watches = HashSet::new();
    // The first and the last change that have not been reported.
    let mut pending: Option<(Instant, Instant)> = None;
    loop {
        let due = pending.map_or_else(never, |(first, last)| at((last + QUIET).min(first + LONGEST_WAIT)));
        let has_changed = select! {
            recv(events) -> event => matches!(event, Ok(Ok(event)) if interest.covers(&event)),
            recv(interests) -> next => {
                let Ok(next) = next else { return Ok(()) };
                let wanted = next.watches();
                watches.difference(&wanted).for_each(|(folder, _)| drop(watcher.unwatch(folder)));
                // Linux drops the watch of a folder that is deleted and made again. One that has gone needs none.
                for watch @ (folder, mode) in &wanted {
                    if cfg!(target_os = "linux") || !watches.contains(watch) {
                        watcher.watch(folder, *mode).ok();
                    }
                }
                // Whatever happened to these since they were listed went unseen.
                let has_grown = !wanted.is_subset(&watches) || !next.listed.is_subset(&interest.listed);
                interest = next;
                watches = wanted;
                has_grown
            }
            recv(due) -> _ => {
                pending = None;
                changed();
                false
            }
        };
        if has_changed {
            pending = Some((pending.map_or_else(Instant::now, |(first, _)| first), Instant::now()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use notify::event::{CreateKind, DataChange};

    fn interest(folders: usize) -> Interest {
        let folders = (0..folders).map(|index| format!("/p/a/{index}").into()).chain(["/p".into()]).collect();
        Interest { folders, listed: ["/p/a.cu".into()].into(), chosen: ["/q/open.h".into()].into() }
    }

    #[test]
    fn hidden_and_ignored_files_wake_nothing() {
        let covers = |kind, path: &str| interest(0).covers(&Event::new(kind).add_path(path.into()));
        let write = EventKind::Modify(ModifyKind::Data(DataChange::Any));
        let create = EventKind::Create(CreateKind::Any);
        assert!(covers(write, "/p/a.cu") && covers(write, "/q/open.h") && covers(create, "/p/b.cu"));
        assert!(!covers(write, "/p/ignored.log") && !covers(create, "/p/.a.cu.swp") && !covers(create, "/p/build/a.o"));
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn reading_a_file_is_no_change() {
        let folder = tempfile::tempdir().unwrap();
        let folder_path = dunce::canonicalize(folder.path()).unwrap();
        let file = folder_path.join("a.cu");
        std::fs::write(&file, "one").unwrap();
        let (workers, _failures) = Workers::new(|| {});
        let Watcher { interests, changes } = Watcher::start(&workers);
        let interest = Interest { folders: [folder_path].into(), listed: [file.clone()].into(), ..Default::default() };
        interests.send(interest).unwrap();
        let patience = Duration::from_secs(60);
        changes.recv_timeout(patience).unwrap().unwrap();
        std::fs::read(&file).unwrap();
        assert!(changes.recv_timeout(2 * LONGEST_WAIT).is_err());
        std::fs::write(&file, "two").unwrap();
        changes.recv_timeout(patience).unwrap().unwrap();
    }

    #[test]
    fn a_huge_project_takes_few_watches_and_keeps_those_that_matter() {
        let watched: Vec<_> = interest(10_000).watches().into_iter().map(|(folder, _)| folder).collect();
        assert!(watched.len() <= MOST_WATCHES + 1);
        assert!(watched.contains(&"/p".into()) && watched.contains(&"/q".into()));
    }
}
