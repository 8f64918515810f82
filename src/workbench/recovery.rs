//! What comes back at the next opening: unsaved text, tabs and layout.

use std::collections::HashMap;
use std::sync::Arc;

use super::Workbench;
use super::documents::Document;
use crate::config::drafts::{Draft, Drafts, fingerprint};
use crate::config::files::Settings;
use crate::config::workspace::{Layout, OpenFile, Workspace};
use crate::finding::{Code, Finding, Result, Severity};

#[derive(Default)]
pub struct Recovery {
    drafts: Option<Arc<Drafts>>,
    /// By file, the revision that its draft holds; `None` for one that was taken over.
    kept: HashMap<String, Option<u64>>,
    /// The tabs, and the active one, as last stored.
    tabs: (Vec<String>, Option<String>),
}

impl Workbench {
    /// For a project that has just been opened.
    pub(super) fn restore(&mut self) -> Result<()> {
        let Some(folder) = self.project.as_ref().map(|project| project.folder.clone()) else { return Ok(()) };
        let settings = self.project_settings();
        for OpenFile { file, line } in &settings.open_files {
            // One that has gone since is simply not opened.
            if let Ok(document) = self.documents.show(&folder, file) {
                document.buffer.go_to_line(line.saturating_sub(1) as usize);
                document.wants_reveal = Some(true);
            }
        }
        let recovered = self.recover_drafts(&folder);
        let shown = settings.active_file.filter(|name| self.documents.named(name).is_some());
        if let Some(name) = shown.or(self.documents.active().map(|document| document.name.clone())) {
            self.show(&name, None)?;
            self.note_program();
        }
        recovered
    }

    fn recover_drafts(&mut self, folder: &std::path::Path) -> Result<()> {
        let (drafts, left) = Drafts::open(&self.sessions.folders.own, folder)?;
        self.recovery.drafts = Some(Arc::new(drafts));
        let mut outcome = Ok(());
        for draft in left {
            match draft {
                Ok(draft) => {
                    self.recovery.kept.insert(draft.file.clone(), None);
                    self.documents.recover(folder, draft);
                }
                Err(failure) => outcome = Err(failure),
            }
        }
        let names: Vec<_> = self.documents.open.iter().filter(|it| it.is_modified()).map(|it| &*it.name).collect();
        if !names.is_empty() {
            let message = format!("Unsaved edits of {} were recovered.", names.join(", "));
            let fix = "Save to keep them. Undo goes back to the file as it is on disk.";
            self.notice = Some(Finding::new(Severity::Note, Code::Recovered, message, fix));
        }
        outcome
    }

    /// Gives each unsaved file a draft, and no other.
    pub(super) fn keep_drafts(&mut self) {
        let Recovery { drafts: Some(drafts), kept, .. } = &mut self.recovery else { return };
        let subject = |file: &str| format!("draft of {file}");
        for document in self.documents.open.iter().filter(|document| document.is_modified()) {
            let revision = Some(document.buffer.revision());
            if kept.insert(document.name.clone(), revision) != Some(revision) {
                let (file, encoding, drafts) = (document.name.clone(), document.encoding, drafts.clone());
                let (text, base) = (document.buffer.rope().clone(), document.saved_text.clone());
                self.deferred.soon(subject(&file), move || {
                    let base = base.map(|base| fingerprint(&base.to_string()));
                    drafts.write(&Draft { file, encoding, base, text: text.into() })
                });
            }
        }
        for (file, _) in kept.extract_if(|file, _| !self.documents.named(file).is_some_and(Document::is_modified)) {
            let drafts = drafts.clone();
            self.deferred.at_once(subject(&file), move || drafts.remove(&file));
        }
    }

    /// Cursor lines go along, but moving a cursor alone writes nothing.
    pub(super) fn keep_tabs(&mut self) {
        let names = self.documents.open.iter().map(|document| document.name.clone()).collect();
        let tabs = (names, self.documents.active().map(|document| document.name.clone()));
        if tabs != self.recovery.tabs {
            self.recovery.tabs = tabs;
            self.store_tabs();
        }
    }

    fn store_tabs(&mut self) {
        let place = |it: &Document| OpenFile { file: it.name.clone(), line: it.buffer.cursor_line() as u32 + 1 };
        let (key, open_files) = (self.project_key(), self.documents.open.iter().map(place).collect::<Vec<_>>());
        let active_file = self.documents.active().map(|document| document.name.clone());
        self.remember_soon("tabs", move |workspace| {
            let settings = workspace.projects.entry(key.clone()).or_default();
            (settings.open_files, settings.active_file) = (open_files.clone(), active_file.clone());
        });
    }

    pub fn keep_layout(&mut self, layout: Layout) {
        if layout != self.workspace.layout {
            self.remember_soon("layout", move |workspace| workspace.layout = layout);
        }
    }

    fn remember_soon(&mut self, subject: &str, change: impl Fn(&mut Workspace) + Send + 'static) {
        change(&mut self.workspace);
        let folder = self.sessions.folders.own.clone();
        let store = move |stored: &mut Workspace| {
            change(stored);
            Ok(())
        };
        self.deferred.soon(subject.into(), move || Workspace::update(&folder, store).map(drop));
    }

    /// Closes every file. The user has saved or discarded what was unsaved.
    pub(super) fn leave_project(&mut self) {
        if self.project.is_some() && !self.should_quit {
            self.store_tabs();
            self.store_breakpoints();
        }
        self.documents = Default::default();
        self.keep_drafts();
        self.deferred.finish();
        self.recovery = Recovery::default();
    }
}
