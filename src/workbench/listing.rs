//! Keeps the window's picture of the project's folder true.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use crossbeam_channel::Sender;

use super::dialog::Dialog;
use super::documents::{Stamp, disk_state};
use super::repository::{self, Survey};
use super::tree::{self, Entry};
use super::watcher::{self, Interest};
use super::{Message, Tone, Workbench};
use crate::cancel::Cancel;
use crate::finding::Result;
use crate::project::{Project, extension, is_compiled, is_header};

const MOST_FOLDERS: usize = 50_000;

/// Lives as long as the project is open.
#[derive(Default)]
pub struct Lister {
    cancel: Cancel,
    watcher: Option<Sender<Interest>>,
    is_busy: bool,
    /// Something changed while it was busy.
    is_behind: bool,
    /// Of the source files at the last listing. Without names, so that a rename does not count as a save.
    stamps: Option<HashSet<Stamp>>,
    was_refused: bool,
}

impl Drop for Lister {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

struct Listing {
    files: Vec<String>,
    entries: Vec<Entry>,
    survey: Option<Survey>,
    stamps: HashSet<Stamp>,
}

pub(super) fn name_within(folder: &Path, path: &Path) -> Option<String> {
    let parts = path.strip_prefix(folder).ok()?.iter().map(|part| part.to_str());
    Some(parts.collect::<Option<Vec<_>>>()?.join("/"))
}

/// Even empty ones, which the list of files does not tell of.
fn folders_of(project: &Project) -> Vec<String> {
    let mut walk = ignore::WalkBuilder::new(&project.folder);
    walk.require_git(false).git_global(false).max_depth(project.lone.is_some().then_some(0));
    walk.filter_entry(|it| {
        it.file_type().is_some_and(|kind| kind.is_dir()) && !it.path().join("CMakeCache.txt").exists()
    });
    walk.build().flatten().skip(1).take(MOST_FOLDERS).filter_map(|it| name_within(&project.folder, it.path())).collect()
}

/// Fills in as much of `interest` as it can, even where it fails.
fn list(project: &Project, interest: &mut Interest, cancel: &Cancel) -> Result<Listing> {
    let targets: Vec<_> = interest.chosen.iter().filter_map(|path| dunce::canonicalize(path).ok()).collect();
    interest.chosen.extend(targets);
    interest.folders = BTreeSet::from([project.folder.clone()]);
    let files = project.listed_files(cancel)?;
    let (entries, survey) = (tree::entries(&files, folders_of(project)), repository::survey(&project.folder, &files));

    let inside = entries.iter().filter(|entry| entry.is_folder && !entry.is_outside());
    interest.folders.extend(inside.map(|entry| project.folder.join(&entry.name)));
    interest.listed = files.iter().map(|name| project.folder.join(name)).collect();
    let outside = files.iter().filter(|name| name.starts_with("../"));
    interest.chosen.extend(outside.filter_map(|name| dunce::canonicalize(project.folder.join(name)).ok()));
    let git = survey.iter().flat_map(|it| ["HEAD", "index", "logs/HEAD"].map(|name| it.git_folder.join(name)));
    interest.chosen.extend(git);

    let sources = files.iter().filter(|name| is_compiled(name) || is_header(name));
    let stamps = sources.filter_map(|name| disk_state(&project.folder.join(name))).collect();
    Ok(Listing { files, entries, survey, stamps })
}

impl Workbench {
    pub(super) fn start_watching(&mut self) {
        let post = self.poster();
        let report = move |outcome: notify::Result<()>| {
            post(Message::Continue(Box::new(|workbench| match outcome {
                Ok(()) => workbench.look_at_disk(),
                Err(cause) => {
                    let text = format!("Other editors' changes show only when you return to this window: {cause}");
                    workbench.status = (Tone::Bad, text);
                    Ok(())
                }
            })));
        };
        self.lister = Lister::default();
        self.lister.watcher = Some(watcher::start(report));
        self.list_files();
    }

    pub(super) fn look_at_disk(&mut self) -> Result<()> {
        self.list_files();
        self.documents.look_at_disk()
    }

    /// One at a time, and never over another dialog.
    pub(super) fn ask_about_conflicts(&mut self) {
        if self.dialog.is_none()
            && let Some(file) = self.documents.take_new_conflict()
        {
            self.dialog = Some(Dialog::Conflict(file));
            (self.wake)();
        }
    }

    pub(super) fn list_files(&mut self) {
        let Some((project, watcher)) = self.project.clone().zip(self.lister.watcher.clone()) else { return };
        self.lister.is_behind = std::mem::replace(&mut self.lister.is_busy, true);
        if self.lister.is_behind {
            return;
        }
        let chosen: HashSet<PathBuf> = self.documents.open.iter().map(|document| document.path.clone()).collect();
        let cancel = self.lister.cancel.clone();
        let work = move || {
            let mut interest = Interest { chosen, ..Interest::default() };
            let listing = list(&project, &mut interest, &cancel);
            watcher.send(interest).ok();
            (listing, cancel)
        };
        self.in_background(work, |workbench, (listing, cancel)| {
            if cancel.check().is_err() {
                return Ok(());
            }
            workbench.lister.is_busy = false;
            let was_refused = std::mem::replace(&mut workbench.lister.was_refused, listing.is_err());
            let outcome = match listing {
                Ok(listing) => workbench.take_listing(listing),
                Err(_) if was_refused => Ok(()),
                Err(failure) => Err(failure),
            };
            if workbench.lister.is_behind {
                workbench.list_files();
            }
            outcome
        });
    }

    fn take_listing(&mut self, Listing { files, entries, survey, stamps }: Listing) -> Result<()> {
        // A mistake in it may be half typed; the next build reports it.
        self.reload_manifest().ok();
        self.ahead.note_change();
        let are_other_files = files != self.files;
        self.files = files;
        self.tree.set_entries(entries);
        self.repository.take_survey(survey);
        if let Some(Dialog::Palette(palette)) = self.dialog.as_mut().filter(|_| are_other_files) {
            palette.forget_files();
        }
        if let Some(before) = self.lister.stamps.replace(stamps.clone()) {
            self.note_saves_by_others(stamps.difference(&before));
            if are_other_files || stamps != before {
                self.search_again();
            }
            return Ok(());
        }
        self.search_again();
        let rank = |name: &&String| (!["main.cu", "hello.cu"].contains(&name.as_str()), extension(name) != "cu");
        let first = self.files.iter().filter(|name| is_compiled(name)).min_by_key(rank).cloned();
        first.filter(|_| self.documents.open.is_empty()).map_or(Ok(()), |name| self.show(&name, None))
    }
}
