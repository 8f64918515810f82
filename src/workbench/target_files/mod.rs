//! The chosen target's files, a folder at a time. It never connects unless the user asks.

pub mod browser;
pub mod errands;
pub mod folder;

use std::collections::VecDeque;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use browser::Browser;
use errands::{IfTaken, Outcome, Text};
use folder::Place;

use super::dialogs::Dialog;
use super::dialogs::target_files::{Clash, RenameForm, Transfer};
use super::editor::Editor;
use super::files::Files;
use super::files::disk::name_within;
use super::shared::{Shared, Tone};
use super::task_handle::{TaskContext, TaskHandle};
use super::tasks::Role;
use super::workers::{Pending, take_all_finished};
use crate::config::target::Target;
use crate::finding::Result;
use crate::host::{RemotePath, readable_name};
use crate::remote::download;
use crate::remote::files::{Entry, Kind, Storage};
use crate::remote::local_names::to_local;

const CLOSING_LIMIT: Duration = Duration::from_secs(1);

pub enum TargetFilesAction {
    /// Unfolds the section, gives it the keyboard, and connects if need be.
    Show,
    Hide,
    GoTo(Place),
    /// Goes to the folder above, and selects the one that was shown.
    GoUp,
    Refresh,
    Filter(String),
    Select(RemotePath),
    /// Enters a folder, or shows a file's text.
    Open(Entry),
    /// Into the project's folder for fetched files.
    Download(Entry),
    /// Puts what is selected into this folder.
    DownloadInto(PathBuf),
    /// Into the folder that is shown.
    Upload(Vec<PathBuf>),
    /// Answers the open question about names that are in use.
    Resolve(IfTaken),
    AskForName(RemotePath),
    /// Does what the open [`RenameForm`] asks for.
    Rename,
    /// Answers the open question about deleting.
    Delete,
}

#[derive(Default)]
pub struct TargetFiles {
    pub(super) browser: Browser,
    was_running: bool,
    was_uploading: bool,
    errands: Vec<TaskHandle<Outcome>>,
    /// They wait until no other dialog is open.
    clashes: VecDeque<Box<Clash>>,
    /// The files that have been opened, each with its target's name.
    opened: Vec<(String, RemotePath)>,
    /// Each ends with a tab's name and its new text, if that could be read.
    reloading: Vec<Pending<(String, Option<Text>)>>,
}

impl TargetFiles {
    pub(super) fn act(&mut self, action: TargetFilesAction, files: &Files, shared: &mut Shared) -> Result<()> {
        self.browser.follow_target(shared);
        let target = shared.targets.current();
        match action {
            TargetFilesAction::Show => {
                shared.preferences.change(|workspace| workspace.shows_target_files = true);
                self.browser.ask_for_focus();
                self.browser.refresh(shared);
            }
            TargetFilesAction::Hide => shared.preferences.change(|workspace| workspace.shows_target_files = false),
            TargetFilesAction::GoTo(place) => self.browser.go_to(place, shared),
            TargetFilesAction::GoUp => self.browser.go_up(shared),
            TargetFilesAction::Refresh => self.browser.refresh(shared),
            TargetFilesAction::Filter(typed) => self.browser.set_filter(typed),
            TargetFilesAction::Select(path) => self.browser.select(path),
            TargetFilesAction::Open(entry) => self.open(entry, shared),
            TargetFilesAction::Download(from) => {
                // The same place as Fetch gives it. The copy itself has no name within the copy.
                let within_copy = self.browser.within_copy(&from.path).filter(|rest| !rest.is_empty());
                let name = download::fetched_name(within_copy.unwrap_or(from.path.name()));
                let to = download::make_fetched_folder(&files.require_project()?)?.join(to_local(&name));
                self.transfer(target, Transfer::Download { from, to }, IfTaken::Ask, shared);
            }
            TargetFilesAction::DownloadInto(folder) => {
                shared.close_dialog();
                if let Some(from) = self.browser.selected().cloned() {
                    let to = folder.join(to_local(from.path.name()));
                    self.transfer(target, Transfer::Download { from, to }, IfTaken::Ask, shared);
                }
            }
            TargetFilesAction::Upload(from) => {
                shared.close_dialog();
                if let Some(into) = self.browser.folder().map(|folder| folder.path.clone()) {
                    self.transfer(target, Transfer::Upload { from, into }, IfTaken::Ask, shared);
                }
            }
            TargetFilesAction::Resolve(if_taken) => {
                if let Some(Dialog::Clash(clash)) = shared.dialog.take() {
                    self.transfer(clash.target, clash.transfer, if_taken, shared);
                }
            }
            TargetFilesAction::AskForName(path) => {
                let name = readable_name(path.name());
                let form = RenameForm { target, path, name, is_fresh: true };
                shared.show_dialog(Dialog::RenameOnTarget(Box::new(form)));
            }
            TargetFilesAction::Rename => {
                if let Some(Dialog::RenameOnTarget(form)) = shared.dialog.take()
                    && form.is_valid()
                    && form.name != readable_name(form.path.name())
                {
                    let RenameForm { target, path, name, .. } = *form;
                    self.start("rename", target, shared, move |task| errands::rename(task, &path, &name));
                }
            }
            TargetFilesAction::Delete => {
                if let Some(Dialog::DeleteOnTarget(target, entry)) = shared.dialog.take() {
                    self.start("delete", *target, shared, move |task| errands::delete(task, &entry.path));
                }
            }
        }
        Ok(())
    }

    /// Cancels the transfers, and gives them a moment to remove what they have half written before the program ends.
    pub(super) fn close(&mut self, shared: &mut Shared) {
        let started = Instant::now();
        for task in std::mem::take(&mut self.errands) {
            shared.tasks.cancel(task.id());
            while task.outcome(shared).is_none() && started.elapsed() < CLOSING_LIMIT {
                std::thread::sleep(Duration::from_millis(2));
            }
        }
    }

    /// Takes in what other threads have sent.
    pub(super) fn catch_up(&mut self, files: &mut Files, editor: &mut Editor, shared: &mut Shared) {
        self.browser.catch_up(shared);
        for task in std::mem::take(&mut self.errands) {
            match task.outcome(shared) {
                None => self.errands.push(task),
                Some(Ok(outcome)) => self.take_outcome(outcome, task.target(), files, editor, shared),
                Some(Err(failure)) => {
                    // It may have done a part of its work.
                    self.browser.mark_stale();
                    shared.report(Err(failure));
                }
            }
        }
        for (name, text) in take_all_finished(&mut self.reloading).into_iter().flatten() {
            if let Some(text) = text {
                editor.update_read_only(&name, &text.text);
            }
        }
    }

    /// A build or a terminal sends the project, and the program or the shell that follows may go on for long.
    pub(super) fn follow_uploads(&mut self, is_uploading: bool) {
        if self.was_uploading && !is_uploading {
            self.browser.mark_stale();
        }
        self.was_uploading = is_uploading;
    }

    /// Starts the listing that the actions and runs so far call for.
    pub(super) fn follow_up(&mut self, is_running: bool, files: &Files, editor: &Editor, shared: &mut Shared) {
        self.browser.follow_target(shared);
        if self.was_running && !is_running {
            self.browser.mark_stale();
            self.reload_opened(editor, shared);
        }
        self.was_running = is_running;
        if shared.dialog.is_none()
            && let Some(clash) = self.clashes.pop_front()
        {
            shared.show_dialog(Dialog::Clash(clash));
            shared.workers.wake();
        }
        self.browser.list_if_stale(files.project(), shared);
    }

    fn open(&mut self, entry: Entry, shared: &mut Shared) {
        self.browser.select(entry.path.clone());
        match entry.kind {
            Kind::Folder => self.browser.enter(entry.path, shared),
            _ => self.start("open", shared.targets.current(), shared, move |task| errands::open(task, &entry.path)),
        }
    }

    fn start(
        &mut self,
        name: &str,
        target: Target,
        shared: &mut Shared,
        run: impl FnOnce(&TaskContext) -> Result<Outcome> + Send + 'static,
    ) {
        self.errands.push(TaskHandle::start(shared, name, Role::Side, target, run));
    }

    fn transfer(&mut self, target: Target, transfer: Transfer, if_taken: IfTaken, shared: &mut Shared) {
        self.start("transfer", target, shared, move |task| errands::transfer(task, &transfer, if_taken));
    }

    fn take_outcome(
        &mut self,
        outcome: Outcome,
        target: &str,
        files: &mut Files,
        editor: &mut Editor,
        shared: &mut Shared,
    ) {
        match outcome {
            Outcome::Opened(Text { path, text, encoding }) => {
                shared.report(editor.show_read_only(&tab_name(target, &path), &text, encoding));
                let opened = (target.to_owned(), path);
                if !self.opened.contains(&opened) {
                    self.opened.push(opened);
                }
                shared.set_status_if_idle(Tone::Neutral, "Ready");
            }
            Outcome::Clashed(clash) => self.clashes.push_back(clash),
            Outcome::Downloaded(path) => {
                let name = name_within(&files.folder(), &path);
                if let Some(name) = &name {
                    files.tree_mut().select(name);
                }
                files.mark_stale();
                let place = name.unwrap_or_else(|| path.display().to_string());
                shared.set_status_if_idle(Tone::Good, format!("Downloaded to {}", readable_name(&place)));
            }
            Outcome::Changed { status, to_select } => {
                self.browser.mark_stale();
                self.browser.select_once_listed(to_select);
                shared.set_status_if_idle(Tone::Good, status);
            }
        }
    }

    /// A run may have rewritten the files that are open. One that cannot be read keeps its text.
    fn reload_opened(&mut self, editor: &Editor, shared: &Shared) {
        self.opened.retain(|(target, path)| editor.documents().named(&tab_name(target, path)).is_some());
        let chosen = shared.targets.current();
        let session = shared.sessions.live(&chosen);
        if session.is_none() && !chosen.is_preview() {
            return;
        }
        for (target, path) in self.opened.iter().filter(|(target, _)| *target == chosen.name) {
            let name = tab_name(target, path);
            let path = path.clone();
            let session = session.clone();
            self.reloading.push(shared.workers.start("read again", move |cancel| {
                Ok((name, errands::read_text(Storage::of(session.as_deref()), &path, cancel).ok()))
            }));
        }
    }
}

fn tab_name(target: &str, path: &RemotePath) -> String {
    format!("{target}:{}", path.readable())
}
