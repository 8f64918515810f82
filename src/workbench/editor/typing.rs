//! How the editor handles an edit, with the suggestions, matches and names that go with it.

use super::Editor;
use super::completion::Completion;
use super::document::Reveal;
use super::edit::Edit;
use super::find::FindStep;
use super::includes;
use super::languages::is_source;
use crate::finding::Result;
use crate::text::{MOST_CURSORS, name_at};
use crate::words::grouped;
use crate::workbench::files::Files;
use crate::workbench::shared::{Shared, Tone};

impl Editor {
    pub(in crate::workbench) fn edit(&mut self, edit: Edit, shared: &mut Shared) {
        let Some(document) = self.documents.active_mut() else { return };
        if document.is_read_only() && !edit.leaves_text_alone() {
            if std::path::Path::new(&document.name).is_absolute() {
                return shared.set_status(Tone::Neutral, "This header is not the project's, so it is read-only.");
            }
            return shared.set_status(Tone::Neutral, "A target's file is read-only here. Download it to edit it.");
        }
        self.news.is_wanted = true;
        let offered = self.completion.take();
        document.wants_reveal = Some(Reveal::Focus);
        edit.apply(&document.name, &mut document.buffer, shared.preferences.workspace().editing);
        let is_in_include = includes::typed_path(document).is_some();
        let buffer = &mut document.buffer;
        match edit {
            Edit::Type(text) if is_in_include || text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') => {
                let was_asked_for = offered.is_some_and(|completion| completion.was_asked_for);
                self.completion = Completion::at_cursor(document, &self.names, was_asked_for);
            }
            Edit::Delete(_) if offered.is_some() => {
                self.completion = Completion::at_cursor(document, &self.names, false)
            }
            Edit::Suggest => self.completion = Completion::at_cursor(document, &self.names, true),
            Edit::Complete(index) => {
                if let Some(help) = offered.as_ref().and_then(|completion| completion.names.get(index)) {
                    buffer.complete(&help.name);
                }
            }
            Edit::SelectOccurrences => {
                let is_within_limit = buffer.select_occurrences();
                if !is_within_limit {
                    let limit = grouped(MOST_CURSORS as u64);
                    shared.set_status(Tone::Bad, format!("That would be over {limit} cursors. Use Replace instead."));
                }
            }
            Edit::GoToDefinition if is_source(&document.name) => {
                self.names.seek(buffer.rope().slice(name_at(buffer.rope(), buffer.cursor())).into());
            }
            Edit::Escape if offered.is_some() => {}
            Edit::Escape if buffer.selections().len() > 1 => {
                buffer.select(buffer.primary().anchor..buffer.primary().cursor);
            }
            Edit::Escape if self.find.is_open() => self.find.ask(FindStep::Close, document, shared),
            Edit::Escape if buffer.primary().is_empty() => self.news.dismisses_notice = true,
            Edit::Escape => buffer.place(buffer.cursor(), false),
            Edit::Find(step) => self.find.ask(step, document, shared),
            _ => {}
        }
    }

    /// Starts the searching and indexing that the latest edits call for.
    pub(in crate::workbench) fn follow_text(&mut self, files: &Files, shared: &mut Shared) -> Result<()> {
        let Some(document) = self.documents.active_mut() else { return Ok(()) };
        let here = (document.buffer.version(), document.buffer.cursor());
        self.completion.take_if(|completion| completion.made_for != here);
        self.find.refresh(document, shared);
        match self.names.refresh(&self.documents, files, shared) {
            Some(definition) => self.go_to(&definition, Reveal::Focus),
            None => Ok(()),
        }
    }
}
