//! The open files, and what helps in editing them.

pub mod changes;
pub mod completion;
pub mod document;
pub mod documents;
pub mod edit;
pub mod find;
pub mod includes;
pub mod joint_edits;
mod languages;
pub mod names;
pub mod numbering;
pub mod pins;
mod recovery;
mod saving;
mod typing;
pub mod underline;

use std::collections::HashSet;
use std::path::PathBuf;

use changes::{ChangedLines, Changes};
use completion::Completion;
use document::{Document, Reveal};
use documents::{Documents, Side};
use find::Find;
use joint_edits::{JointEdit, Rewrite};
use names::Names;
use numbering::Numbering;
use recovery::Recovery;

use super::files::Files;
use super::files::disk::Stamp;
use super::files::tree::{is_within, renamed};
use super::place::Place;
use super::shared::Shared;
use super::workers::Workers;
use crate::cuda::source::Source;
use crate::encoding::Encoding;
use crate::finding::Result;
use crate::output::Site;
use crate::project::is_compiled;
use crate::python::is_python;
use crate::python::source::ScriptFacts;

pub struct Editor {
    folder: PathBuf,
    documents: Documents,
    find: Find,
    completion: Option<Completion>,
    names: Names,
    changes: Changes,
    recovery: Recovery,
    joint_edits: Vec<JointEdit>,
    /// The last file with a `main` that was shown.
    last_program: Option<String>,
    /// The last Python program that was shown. It is kept apart, since a C++ project may have scripts too.
    last_script: Option<String>,
    /// What this window wrote, which must not be taken for another editor's save.
    own_writes: HashSet<Stamp>,
    news: EditorNews,
}

/// What has happened in the editor that the rest of the project follows.
#[derive(Default)]
pub(super) struct EditorNews {
    pub shown: Option<String>,
    /// It is to take the keyboard, and so has to be in view.
    pub is_wanted: bool,
    pub has_opened_file: bool,
    pub has_saved: bool,
    /// Escape was pressed with nothing else to close.
    pub dismisses_notice: bool,
    pub rewrites: Vec<Rewrite>,
}

/// What panels see, and what they change in place as it is typed.
impl Editor {
    pub fn documents(&self) -> &Documents {
        &self.documents
    }

    pub fn active_mut(&mut self) -> Option<&mut Document> {
        self.documents.active_mut()
    }

    pub fn on_side_mut(&mut self, side: Side) -> Option<&mut Document> {
        self.documents.on_side_mut(side)
    }

    pub fn find(&self) -> &Find {
        &self.find
    }

    pub fn find_mut(&mut self) -> &mut Find {
        &mut self.find
    }

    pub fn completion(&self) -> Option<&Completion> {
        self.completion.as_ref()
    }

    pub fn completion_mut(&mut self) -> &mut Option<Completion> {
        &mut self.completion
    }

    pub fn names(&self) -> &Names {
        &self.names
    }

    /// How a file differs from the last commit, in order. It trails typing by a moment.
    pub fn changed_lines(&self, document: &Document) -> &[ChangedLines] {
        self.changes.of(document)
    }

    /// The cursor's line, in this numbering.
    pub fn cursor_site(&self, numbering: &Numbering) -> Option<Site> {
        let document = self.documents.active()?;
        let line = document.line_in(numbering, document.buffer.cursor_line());
        Some(Site { file: document.name.as_str().into(), line })
    }

    pub fn take_focus(&mut self) {
        self.news.is_wanted = true;
        if let Some(document) = self.documents.active_mut() {
            document.wants_reveal = Some(Reveal::Focus);
        }
    }
}

/// Opening, showing and closing files.
impl Editor {
    pub(super) fn new(folder: PathBuf, workers: &Workers) -> Self {
        Self {
            folder,
            documents: Documents::default(),
            find: Find::default(),
            completion: None,
            names: Names::default(),
            changes: Changes::new(workers),
            recovery: Recovery::default(),
            joint_edits: Vec::new(),
            last_program: None,
            last_script: None,
            own_writes: HashSet::new(),
            news: EditorNews::default(),
        }
    }

    /// Brings back the tabs and the unsaved text of the project's last opening.
    pub(super) fn restore(&mut self, shared: &mut Shared) -> Result<()> {
        let recovered = self.recovery.restore(&self.folder, &mut self.documents, shared);
        let last_shown = shared.preferences.project().active_file.filter(|name| self.documents.named(name).is_some());
        if let Some(name) = last_shown.or(self.documents.active_name()) {
            self.show(&name, Reveal::Focus)?;
            self.note_program();
        }
        if let Some(name) = shared.preferences.project().file_beside {
            self.documents.put_beside(&name);
        }
        recovered
    }

    /// Closes every file. The user has saved or discarded what was unsaved.
    pub(super) fn close_all(&mut self, shared: &mut Shared) {
        recovery::store_tabs(&self.documents, &mut shared.preferences);
        self.documents = Documents::default();
        self.recovery.keep_drafts(&self.documents, shared.preferences.writer());
    }

    pub(super) fn close(&mut self, name: &str) -> Result<()> {
        self.documents.close(name);
        match self.documents.active_name() {
            Some(next) => self.show(&next, Reveal::Focus),
            None => Ok(()),
        }
    }

    pub(super) fn show(&mut self, file: &str, reveal: Reveal) -> Result<()> {
        let was_shown = self.documents.active().is_some_and(|document| document.name == file);
        let was_open = self.documents.named(file).is_some();
        self.documents.activate(&self.folder, file)?.wants_reveal = Some(reveal);
        self.news.shown = Some(file.into());
        self.news.is_wanted |= reveal == Reveal::Focus;
        self.news.has_opened_file |= !was_open;
        if !was_shown {
            self.note_program();
        }
        Ok(())
    }

    /// Gives a file a tab if it has none, without showing it.
    pub(super) fn open_unseen(&mut self, file: &str) -> Result<&mut Document> {
        self.news.has_opened_file |= self.documents.named(file).is_none();
        self.documents.open(&self.folder, file)
    }

    /// Shows a file on the other side, and moves there. For the active file, the tab before it stays behind.
    pub(super) fn show_beside(&mut self, file: &str) -> Result<()> {
        let Some(mut staying) = self.documents.active_name() else { return self.show(file, Reveal::Focus) };
        if staying == file {
            if self.documents.beside().is_some() {
                return Ok(());
            }
            staying = self.documents.neighbour(-1).map_or(staying, |before| before.name.clone());
        }
        self.open_unseen(file)?;
        self.documents.activate(&self.folder, &staying)?;
        self.documents.put_beside(file);
        self.show(file, Reveal::Focus)
    }

    /// Ends the view of two files, and keeps this one.
    pub(super) fn show_alone(&mut self, file: &str) -> Result<()> {
        self.documents.show_only_active();
        self.show(file, Reveal::Focus)
    }

    /// Shows the text of a target's file, which cannot be edited here.
    pub(super) fn show_read_only(&mut self, name: &str, text: &str, encoding: Encoding) -> Result<()> {
        if self.documents.named(name).is_none() {
            self.documents.add(Document::read_only(name, text, encoding));
        }
        self.update_read_only(name, text);
        self.documents.activate(&self.folder, name)?.wants_reveal = Some(Reveal::Scroll);
        self.news.is_wanted = true;
        Ok(())
    }

    pub(super) fn update_read_only(&mut self, name: &str, text: &str) {
        if let Some(document) = self.documents.iter_mut().find(|document| document.name == name)
            && document.is_read_only()
            && *document.buffer.rope() != text
        {
            document.buffer.set_text(text);
        }
    }

    /// Shows a line that a build, a run or the debugger named.
    pub(super) fn show_site(&mut self, site: &Site, numbering: &Numbering, reveal: Reveal) -> Result<()> {
        self.show(&site.file, reveal)?;
        if let Some(document) = self.documents.active_mut() {
            document.buffer.go_to_line(document.line_now(numbering, site.line));
        }
        Ok(())
    }

    pub(super) fn go_to(&mut self, place: &Place, reveal: Reveal) -> Result<()> {
        self.show(&place.file, reveal)?;
        if let Some(document) = self.documents.active_mut() {
            document.go_to(place);
        }
        Ok(())
    }

    pub(super) fn take_news(&mut self) -> EditorNews {
        std::mem::take(&mut self.news)
    }

    pub(super) fn last_programs(&self) -> impl Iterator<Item = &String> {
        self.last_program.iter().chain(&self.last_script)
    }

    pub(super) fn note_program(&mut self) {
        // A target's file is no program of the project.
        if self.documents.active().is_some_and(Document::is_read_only) {
            return;
        }
        if let Some(document) = self.documents.active()
            && is_compiled(&document.name)
            && Source::new(document.buffer.rope().to_string().as_bytes()).defines_main()
        {
            self.last_program = Some(document.name.clone());
        }
        if let Some(document) = self.documents.active()
            && is_python(&document.name)
            && ScriptFacts::new(&document.buffer.rope().to_string()).is_program
        {
            self.last_script = Some(document.name.clone());
        }
    }

    /// A file or folder has been renamed.
    pub(super) fn follow_rename(&mut self, old: &str, new: &str) {
        for document in self.documents.iter_mut() {
            if let Some(name) = renamed(&document.name, old, new) {
                document.rename(&self.folder, name);
            }
        }
        if let Some(name) = self.last_program.as_ref().and_then(|program| renamed(program, old, new)) {
            self.last_program = Some(name);
        }
    }

    /// A file or folder has gone to the bin. The bin does not have the unsaved edits, so those tabs stay.
    pub(super) fn follow_removal(&mut self, removed: &str) {
        let gone = self.documents.iter().filter(|document| is_within(&document.name, removed) && !document.is_edited());
        let gone: Vec<_> = gone.map(|document| document.name.clone()).collect();
        for name in gone {
            self.documents.close(&name);
        }
        self.last_program.take_if(|program| is_within(program, removed));
    }

    /// Starts what the edits so far call for, even while the editor is not drawn.
    pub(super) fn follow_up(&mut self, files: &Files, shared: &mut Shared) {
        let survey = files.survey().is_some().then(|| files.surveys_taken());
        self.changes.refresh(self.documents.active().filter(|document| !document.is_read_only()), survey);
        self.recovery.keep_drafts(&self.documents, shared.preferences.writer());
        self.recovery.keep_tabs(&self.documents, &mut shared.preferences);
        self.ask_about_conflict(shared);
    }
}
