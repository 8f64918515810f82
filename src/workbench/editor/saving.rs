//! How the editor keeps its files and the disk in step.

use super::Editor;
use super::document::Reveal;
use crate::encoding::Encoding;
use crate::finding::Result;
use crate::workbench::dialogs::Dialog;
use crate::workbench::files::disk::{Stamp, stamp_of};
use crate::workbench::shared::{Shared, Tone};

impl Editor {
    /// Saves one file or all. Returns false where the user has to settle a conflict first.
    pub(in crate::workbench) fn save(&mut self, only: Option<&str>, shared: &mut Shared) -> Result<bool> {
        for document in self.documents.iter_mut().filter(|document| document.is_covered_by_save(only)) {
            if document.changed_on_disk() {
                shared.show_dialog(Dialog::Conflict(document.name.clone()));
                return Ok(false);
            }
            document.save()?;
            self.own_writes.extend(stamp_of(document.path()));
            self.news.has_saved = true;
        }
        Ok(true)
    }

    /// Saves the file, with any edits, as UTF-8 without a byte order mark.
    pub(in crate::workbench) fn convert_to_utf8(&mut self, file: &str, shared: &mut Shared) -> Result<()> {
        self.reload_unedited()?;
        self.show(file, Reveal::Focus)?;
        let Some(document) = self.documents.active_mut() else { return Ok(()) };
        if document.changed_on_disk() {
            shared.show_dialog(Dialog::Conflict(file.into()));
            return Ok(());
        }
        let before = document.encoding.name();
        document.save_in(Encoding::UTF_8)?;
        self.own_writes.extend(stamp_of(document.path()));
        self.news.has_saved = true;
        shared.set_status(Tone::Good, format!("Converted {file} from {before} to UTF-8"));
        Ok(())
    }

    pub(in crate::workbench) fn note_own_write(&mut self, name: &str) {
        self.own_writes.extend(stamp_of(&self.folder.join(name)));
    }

    pub(in crate::workbench) fn is_own_write(&self, stamp: &Stamp) -> bool {
        self.own_writes.contains(stamp)
    }

    /// Goes through all the open files, even if one fails, and returns the first failure.
    pub(in crate::workbench) fn look_at_disk(&mut self) -> Result<()> {
        let mut outcome = Ok(());
        for document in self.documents.iter_mut() {
            outcome = outcome.and(document.look_at_disk());
        }
        outcome
    }

    pub(in crate::workbench) fn reload_unedited(&mut self) -> Result<()> {
        for document in self.documents.iter_mut() {
            if !document.is_edited() && document.changed_on_disk() {
                document.reload()?;
            }
        }
        Ok(())
    }

    /// Settles a file that changed both here and on disk.
    pub(in crate::workbench) fn resolve_conflict(&mut self, file: &str, keep_mine: bool) -> Result<()> {
        if let Some(document) = self.documents.iter_mut().find(|document| document.name == file) {
            if keep_mine {
                document.save()?
            } else {
                document.reload()?
            }
            self.news.has_saved = true;
        }
        self.show(file, Reveal::Focus)
    }

    /// Asks about one file at a time, and never over another dialog.
    pub(super) fn ask_about_conflict(&mut self, shared: &mut Shared) {
        for document in self.documents.iter_mut() {
            if shared.dialog.is_none() && document.take_new_conflict() {
                shared.show_dialog(Dialog::Conflict(document.name.clone()));
                shared.workers.wake();
            }
        }
    }
}
