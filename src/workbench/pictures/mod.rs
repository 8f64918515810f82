//! The open pictures, from this computer and from targets, and those that runs write.

pub mod comparison;
pub mod follower;
pub mod open_picture;
pub mod source;
pub mod written;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use comparison::{Comparer, Comparison, Pair};
use open_picture::{Against, OpenPicture};
use source::Source;
use written::{Found, Search, Written};

use super::files::Files;
use super::files::disk::name_within;
use super::runs::Runs;
use super::shared::Shared;
use super::tabs::Tab;
use super::task_handle::{TaskHandle, take_outcomes};
use super::tasks::Role;
use super::workers::Workers;
use crate::finding::Result;
use crate::host::RemotePath;
use crate::picture::Reading;

/// If a run writes more pictures than this, only the newest opens by itself.
const FEW: usize = 3;

/// The numbers are ids of open pictures.
pub enum PictureAction {
    /// Opens a file on this computer. One with no known header is taken for raw bytes.
    OpenHere(PathBuf),
    /// Opens a file on the target of this name, by its whole path.
    OpenOnTarget {
        target: String,
        path: RemotePath,
    },
    OpenWritten(Written),
    Show(u64),
    Close(u64),
    /// Connects again if need be.
    Reload(u64),
    ToggleWatching(u64),
    Compare(u64, Against),
    SetReading(u64, Reading),
}

pub struct Pictures {
    open: Vec<OpenPicture>,
    shown: u64,
    opened_count: u64,
    comparer: Comparer,
    /// For the pictures of the latest run.
    search: Option<Search>,
    written: Vec<Written>,
    /// The latest run has written pictures, and the panel has not been shown since.
    has_unseen: bool,
    /// The names that the user has closed, which do not open by themselves again.
    dismissed: HashSet<String>,
    connecting: Vec<TaskHandle<()>>,
    /// A program is about to start, and a look now could miss that a change is its doing.
    is_building: bool,
}

/// What panels see.
impl Pictures {
    pub fn open(&self) -> &[OpenPicture] {
        &self.open
    }

    pub fn shown(&self) -> Option<&OpenPicture> {
        self.with_id(self.shown)
    }

    /// That of the shown picture.
    pub fn comparison(&self) -> Option<&Comparison> {
        self.comparer.latest()
    }

    /// What the latest run has written, newest first.
    pub fn written(&self) -> &[Written] {
        &self.written
    }

    pub fn unseen_count(&self) -> usize {
        if self.has_unseen { self.written.len() } else { 0 }
    }

    pub fn is_running(&self) -> bool {
        self.running().is_some()
    }

    fn running(&self) -> Option<u64> {
        self.search.as_ref().filter(|search| search.is_running()).map(|search| search.run)
    }

    fn with_id(&self, id: u64) -> Option<&OpenPicture> {
        self.open.iter().find(|picture| picture.id == id)
    }
}

/// What the user asks for.
impl Pictures {
    pub(super) fn new(workers: &Workers) -> Self {
        Self {
            open: Vec::new(),
            shown: 0,
            opened_count: 0,
            comparer: Comparer::new(workers),
            search: None,
            written: Vec::new(),
            has_unseen: false,
            dismissed: HashSet::new(),
            connecting: Vec::new(),
            is_building: false,
        }
    }

    pub(super) fn act(&mut self, action: PictureAction, files: &mut Files, shared: &mut Shared) -> Result<()> {
        match action {
            PictureAction::OpenHere(path) => {
                let path = dunce::canonicalize(&path).unwrap_or(path);
                let name = name_within(&files.folder(), &path).unwrap_or_else(|| slashed(&path));
                self.bring_up(name, Source::Here(path), shared);
                // The next listing has the file watched.
                files.mark_stale();
            }
            PictureAction::OpenOnTarget { target, path } => {
                let target = Box::new(shared.targets.named(&target)?);
                self.bring_up(path.readable(), Source::OnTarget(target, path), shared);
            }
            PictureAction::OpenWritten(written) => self.bring_up(written.name, written.source, shared),
            PictureAction::Show(id) => self.shown = id,
            PictureAction::Close(id) => self.close(id),
            PictureAction::Reload(id) => self.reload(id, shared),
            PictureAction::ToggleWatching(id) => self.change(id, |picture| picture.is_watched = !picture.is_watched),
            PictureAction::Compare(id, against) => self.change(id, |picture| picture.against = against),
            PictureAction::SetReading(id, reading) => self.change(id, |picture| {
                picture.reading = reading;
                picture.look(None);
            }),
        }
        Ok(())
    }

    fn change(&mut self, id: u64, change: impl FnOnce(&mut OpenPicture)) {
        if let Some(picture) = self.open.iter_mut().find(|picture| picture.id == id) {
            change(picture);
        }
    }

    fn bring_up(&mut self, name: String, source: Source, shared: &mut Shared) {
        shared.close_dialog();
        self.dismissed.remove(&name);
        match self.open.iter().find(|picture| picture.source == source) {
            Some(picture) => self.shown = picture.id,
            None => self.add(name, source, shared),
        }
        self.reload(self.shown, shared);
        shared.tabs.show(Tab::PICTURES);
    }

    fn add(&mut self, name: String, source: Source, shared: &Shared) {
        self.opened_count += 1;
        self.shown = self.opened_count;
        self.open.push(OpenPicture::new(self.shown, name, source, shared));
    }

    fn reload(&mut self, id: u64, shared: &mut Shared) {
        let Some(picture) = self.with_id(id) else { return };
        match &picture.source {
            Source::OnTarget(target, _) if shared.sessions.live(target).is_none() => {
                let target = (**target).clone();
                let task = TaskHandle::start(shared, "connect", Role::Side, target, |task| task.session().map(drop));
                self.connecting.push(task);
            }
            _ => picture.look(self.writer_of(&picture.source)),
        }
    }

    fn writer_of(&self, source: &Source) -> Option<u64> {
        let is_unread = self.open.iter().any(|picture| picture.source == *source && picture.versions.current.is_none());
        let is_written = self.written.iter().any(|written| written.source == *source);
        if is_unread && is_written { self.search.as_ref().map(|search| search.run) } else { None }
    }

    fn close(&mut self, id: u64) {
        let Some(index) = self.open.iter().position(|picture| picture.id == id) else { return };
        self.dismissed.insert(self.open.remove(index).name);
        for picture in self.open.iter_mut().filter(|picture| picture.against == Against::Other(id)) {
            picture.against = Against::Previous;
        }
        if self.shown == id {
            self.shown = self.open.get(index).or(self.open.last()).map_or(0, |next| next.id);
        }
    }
}

/// Keeping up with files and runs.
impl Pictures {
    /// The files on this computer that are to be watched.
    pub(super) fn paths_here(&self) -> impl Iterator<Item = PathBuf> {
        self.open.iter().filter_map(|picture| match &picture.source {
            Source::Here(path) => Some(path.clone()),
            Source::OnTarget(..) => None,
        })
    }

    /// Another program may have changed files on this computer.
    pub(super) fn look_at_disk(&self) {
        // The run's own looks will come.
        if self.is_building {
            return;
        }
        for picture in self.open.iter().filter(|picture| matches!(picture.source, Source::Here(_))) {
            picture.look(None);
        }
    }

    pub(super) fn catch_up(&mut self, shared: &mut Shared) {
        for picture in &mut self.open {
            picture.catch_up();
        }
        for connected in take_outcomes(&mut self.connecting, shared) {
            if connected.is_ok() {
                shared.set_ready();
            }
            shared.report(connected);
            for picture in &self.open {
                picture.look(None);
            }
        }
    }

    pub(super) fn follow_up(&mut self, runs: &Runs, files: &Files, shared: &mut Shared) {
        self.follow_run(runs, files, shared);
        if let Some(found) = self.search.as_ref().and_then(Search::take_found) {
            self.take_found(found, runs, shared);
            shared.workers.wake();
        }
        let is_panel_shown = shared.tabs.is_shown(Tab::PICTURES);
        self.has_unseen &= !is_panel_shown;
        self.follow_files(is_panel_shown);
        self.comparer.refresh(self.pair());
    }

    fn follow_files(&mut self, is_panel_shown: bool) {
        let running = self.running();
        let against = self.shown().map(|picture| picture.against);
        for picture in &mut self.open {
            let is_wanted = picture.id == self.shown || against == Some(Against::Other(picture.id));
            picture.follow(running, is_panel_shown && is_wanted && !self.is_building);
        }
    }

    fn follow_run(&mut self, runs: &Runs, files: &Files, shared: &Shared) {
        let is_running = runs.activity().is_some_and(|activity| activity.has_started_program());
        self.is_building = runs.is_busy() && !is_running;
        let Some(run) = runs.history().runs().iter().rfind(|run| run.file.is_none()) else { return };
        if self.search.as_ref().is_none_or(|search| search.run != run.number)
            && let Ok(target) = shared.targets.named(&run.record.about.target)
            && let Some(project) = files.project()
        {
            self.search = Some(Search::start(run.number, target, project.clone(), runs.last_began(), shared));
            self.written.clear();
            // A run may start and end between two frames, and its pictures still have to hear of it.
            self.follow_files(false);
        }
        if !is_running && let Some(search) = &mut self.search {
            search.note_end_of_run();
        }
    }

    fn take_found(&mut self, Found { pictures, is_last }: Found, runs: &Runs, shared: &mut Shared) {
        let Some(run) = self.search.as_ref().map(|search| search.run) else { return };
        let is_first_news = self.written.is_empty();
        self.written = pictures;
        self.move_tabs_to_written(run, is_last);
        self.open_written(run, is_last, shared);

        let record = runs.history().runs().iter().find(|other| other.number == run).map(|run| &run.record);
        let has_kernel_output = record.is_some_and(|record| record.store.lines_printed() > 0);
        let has_findings = record.is_some_and(|record| !record.findings.is_empty());
        if self.written.is_empty() {
            // The panel stayed up for a picture that has not come.
            if is_last && shared.tabs.is_shown(Tab::PICTURES) && (has_kernel_output || has_findings) {
                shared.tabs.show(Tab::KERNEL_OUTPUT);
            }
        } else if is_first_news {
            self.has_unseen = true;
            let has_one_open = self.open.iter().any(|picture| self.is_written(picture));
            if has_one_open && !has_kernel_output && shared.tabs.is_shown(Tab::KERNEL_OUTPUT) {
                shared.tabs.show(Tab::PICTURES);
            }
        }
    }

    fn is_written(&self, picture: &OpenPicture) -> bool {
        self.written.iter().any(|written| written.source == picture.source)
    }

    /// A tab follows its name from one target to the next, and a run's numbered frames from one to the next.
    fn move_tabs_to_written(&mut self, run: u64, is_last: bool) {
        for index in 0..self.open.len() {
            let picture = &self.open[index];
            let frames: Vec<_> = self.written.iter().filter(|other| are_frames(&other.name, &picture.name)).collect();
            let next = if picture.is_from_run && frames.len() > FEW {
                // While the run goes on, its newest frame is probably half written.
                Some(frames[usize::from(!is_last)])
            } else {
                self.written.iter().find(|written| written.name == picture.name)
            };
            let Some(next) = next.cloned() else { continue };
            if self.open.iter().all(|other| other.source != next.source) {
                let picture = &mut self.open[index];
                picture.name = next.name;
                picture.source = next.source;
                picture.look(Some(run));
            }
        }
    }

    fn open_written(&mut self, run: u64, is_last: bool, shared: &Shared) {
        let follows_one = self.open.iter().any(|picture| {
            self.is_written(picture) || self.written.iter().any(|written| are_frames(&written.name, &picture.name))
        });
        let count = if is_last && self.written.len() <= FEW { FEW } else { usize::from(!follows_one) };
        for written in self.written.clone().into_iter().take(count).rev() {
            let is_open = self.open.iter().any(|picture| picture.source == written.source);
            if is_open || self.dismissed.iter().any(|name| are_frames(name, &written.name)) {
                continue;
            }
            self.add(written.name, written.source, shared);
            self.change(self.shown, |picture| {
                picture.is_from_run = true;
                picture.look(Some(run));
            });
        }
    }

    fn pair(&self) -> Option<Pair> {
        let shown = self.shown()?;
        let (other, other_name) = match shown.against {
            Against::Nothing => return None,
            Against::Previous => {
                let previous = shown.versions.previous.as_ref()?;
                (previous, previous.run.map_or("the earlier file".into(), |run| format!("run {run}")))
            }
            Against::Other(id) => {
                let other = self.with_id(id)?;
                (other.versions.current.as_ref()?, self.title_of(other))
            }
        };
        let pictures = [shown.versions.current.as_ref()?.picture.clone(), other.picture.clone()];
        Some(Pair { tab: shown.id, pictures, other_name })
    }

    /// The file's name, with as much more as it takes to tell it from the other open ones.
    pub fn title_of(&self, picture: &OpenPicture) -> String {
        let name = crate::words::file_name(&picture.name);
        let mut others = self.open.iter().filter(|other| other.id != picture.id);
        match others.find(|other| crate::words::file_name(&other.name) == name) {
            None => name.into(),
            Some(other) if other.source.place() == picture.source.place() => picture.name.clone(),
            Some(_) => format!("{name} {}", picture.source.place()),
        }
    }
}

/// Whether the names differ in their digits at most.
fn are_frames(one: &str, other: &str) -> bool {
    let letters = |name: &str| name.replace(|letter: char| letter.is_ascii_digit(), "");
    letters(one) == letters(other)
}

fn slashed(path: &Path) -> String {
    path.display().to_string().replace(std::path::MAIN_SEPARATOR, "/")
}
