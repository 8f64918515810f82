//! The open files.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ropey::Rope;

use super::repository::ChangedLines;
use crate::config::drafts::{Draft, fingerprint};
use crate::config::files;
use crate::encoding::Encoding;
use crate::finding::{Code, Failure, Finding, Result};
use crate::syntax::Highlighter;
use crate::text::{Buffer, line_length};

const LARGEST_FILE: u64 = 32 << 20;

/// When a file was last written, and its length.
pub(super) type Stamp = (SystemTime, u64);

/// Somewhere in the text as it is now. Lines and columns count from 0.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    pub file: String,
    pub line: usize,
    /// What to select; else the cursor goes to the start of the code.
    pub columns: Option<Range<usize>>,
}

pub struct Document {
    /// Within the project.
    pub name: String,
    pub(super) path: PathBuf,
    pub buffer: Buffer,
    pub encoding: Encoding,
    pub highlighter: Option<Highlighter>,
    saved_revision: u64,
    saved_moment: usize,
    /// What the file held at that revision; `None` after recovering edits of a version that it no longer holds.
    pub(super) saved_text: Option<Rope>,
    on_disk: Option<Stamp>,
    /// At the last look, so that one change raises one question.
    seen_on_disk: Option<Stamp>,
    has_new_conflict: bool,
    /// The buffer's moment at the last build, to which reported lines refer.
    built_moment: usize,
    /// The same for the compiler's own messages, which may come from a later build ahead.
    compiled_moment: usize,
    /// The moment up to which breakpoints have followed the edits.
    pub(super) followed_moment: usize,
    pub(super) changed_lines: Vec<ChangedLines>,
    /// The revision and the survey of the repository that those were last asked for.
    pub(super) compared: Option<(u64, u64)>,
    /// The editor should scroll to the cursor, and whether it should take the keyboard too.
    pub wants_reveal: Option<bool>,
}

pub(super) fn disk_state(path: &Path) -> Option<Stamp> {
    path.metadata().ok().and_then(|metadata| Some((metadata.modified().ok()?, metadata.len())))
}

pub(super) fn read(path: &Path) -> Result<(String, Encoding)> {
    let refuse = |why| {
        Failure::new(
            Code::NotEditable,
            format!("{} {why}.", path.display()),
            "It is still sent to the target as it is.",
        )
    };
    if disk_state(path).is_some_and(|(_, bytes)| bytes > LARGEST_FILE) {
        return Err(refuse(format!("is over {} MB, too large to edit here", LARGEST_FILE >> 20)));
    }
    let bytes = std::fs::read(path).map_err(|cause| Failure::unreadable(path, cause))?;
    Encoding::decode(&bytes).ok_or_else(|| refuse("is binary, or not text in any one encoding".into()))
}

impl Document {
    fn open(name: &str, path: PathBuf) -> Result<Self> {
        let on_disk = disk_state(&path);
        let (text, encoding) = read(&path)?;
        Ok(Self::new(name, path, &text, encoding, on_disk))
    }

    fn new(name: &str, path: PathBuf, text: &str, encoding: Encoding, on_disk: Option<Stamp>) -> Self {
        let buffer = Buffer::new(text);
        Self {
            name: name.into(),
            path,
            saved_text: Some(buffer.rope().clone()),
            buffer,
            encoding,
            highlighter: super::editing::highlighter_for(name),
            saved_revision: 0,
            saved_moment: 0,
            on_disk,
            seen_on_disk: on_disk,
            has_new_conflict: false,
            built_moment: 0,
            compiled_moment: 0,
            followed_moment: 0,
            changed_lines: Vec::new(),
            compared: None,
            wants_reveal: None,
        }
    }

    /// Whether closing it would lose text.
    pub fn is_modified(&self) -> bool {
        self.is_edited() || self.is_deleted()
    }

    pub(super) fn is_edited(&self) -> bool {
        self.buffer.revision() != self.saved_revision
    }

    pub fn is_deleted(&self) -> bool {
        self.seen_on_disk.is_none()
    }

    /// Saving everything, as a build does, brings back no deleted file unless it was edited.
    pub(super) fn is_covered_by_save(&self, only: Option<&str>) -> bool {
        only.map_or(self.is_edited(), |name| name == self.name && self.is_modified())
    }

    /// A file that was only touched, or written again as it was, has not changed.
    pub fn changed_on_disk(&self) -> bool {
        let Some(now) = disk_state(&self.path) else { return false };
        let Some(saved) = &self.saved_text else { return true };
        Some(now) != self.on_disk
            && !read(&self.path).is_ok_and(|(text, encoding)| encoding == self.encoding && *saved == text)
    }

    fn look_at_disk(&mut self) -> Result<()> {
        let now = disk_state(&self.path);
        if std::mem::replace(&mut self.seen_on_disk, now) == now || !self.changed_on_disk() {
            return Ok(());
        }
        if !self.is_edited() || read(&self.path).is_ok_and(|(text, _)| *self.buffer.rope() == text) {
            return self.reload();
        }
        self.has_new_conflict = true;
        Ok(())
    }

    pub(super) fn go_to(&mut self, Place { line, columns, .. }: &Place) {
        self.buffer.go_to_line(*line);
        if let Some(columns) = columns {
            let (rope, line) = (self.buffer.rope(), self.buffer.cursor_line());
            let [start, end] =
                [columns.start, columns.end].map(|it| rope.line_to_char(line) + it.min(line_length(rope, line)));
            self.buffer.select(start..end);
        }
    }

    /// Where a line that the compiler, the probe or the debugger named is now, counting from 0.
    pub fn line_of(&self, built_line: u32) -> usize {
        self.buffer.line_now(self.built_moment, built_line.saturating_sub(1) as usize)
    }

    pub fn line_of_problem(&self, problem: &Finding) -> Option<usize> {
        let moment = if problem.code == Code::Diagnostic { self.compiled_moment } else { self.built_moment };
        Some(self.buffer.line_now(moment, problem.line?.saturating_sub(1) as usize))
    }

    /// The reverse of [`Self::line_of`].
    pub fn built_line(&self, line: usize) -> u32 {
        self.buffer.line_then(self.built_moment, line) as u32 + 1
    }

    /// Where a line is in the file on disk. Both count from 1.
    pub(super) fn saved_line(&self, line: u32) -> u32 {
        self.buffer.line_then(self.saved_moment, line.saturating_sub(1) as usize) as u32 + 1
    }

    pub fn save(&mut self) -> Result<()> {
        let bytes = self.encoding.encode(&self.buffer.rope().to_string()).ok_or_else(|| {
            let message = format!(
                "{} was not saved: its encoding, {}, lacks a character in it.",
                self.name,
                self.encoding.name()
            );
            Failure::new(
                Code::UnwritableFile,
                message,
                "Remove that character, or choose Convert to UTF-8 in the File menu.",
            )
        })?;
        if let Some(folder) = self.path.parent() {
            std::fs::create_dir_all(folder).map_err(|cause| Failure::unwritable(folder, cause))?;
        }
        files::write_atomically(&self.path, &bytes)?;
        self.mark_saved(disk_state(&self.path));
        Ok(())
    }

    /// Saves it in another encoding, or else keeps the one it has.
    pub(super) fn save_in(&mut self, encoding: Encoding) -> Result<()> {
        let before = std::mem::replace(&mut self.encoding, encoding);
        self.save().inspect_err(|_| self.encoding = before)
    }

    /// Undo brings back what it replaces.
    fn reload(&mut self) -> Result<()> {
        let on_disk = disk_state(&self.path);
        let text;
        (text, self.encoding) = read(&self.path)?;
        self.buffer.set_text(&text);
        self.mark_saved(on_disk);
        Ok(())
    }

    fn mark_saved(&mut self, on_disk: Option<Stamp>) {
        self.buffer.end_typing();
        self.saved_moment = self.buffer.moment();
        (self.saved_revision, self.on_disk) = (self.buffer.revision(), on_disk);
        (self.saved_text, self.seen_on_disk, self.has_new_conflict) =
            (Some(self.buffer.rope().clone()), on_disk, false);
    }
}

#[derive(Default)]
pub struct Documents {
    pub open: Vec<Document>,
    active: usize,
}

impl Documents {
    pub fn active(&self) -> Option<&Document> {
        self.open.get(self.active)
    }

    pub fn active_mut(&mut self) -> Option<&mut Document> {
        self.open.get_mut(self.active)
    }

    pub fn named(&self, name: &str) -> Option<&Document> {
        self.open.iter().find(|document| document.name == name)
    }

    /// The tab so many after the active one, going round.
    pub fn neighbour(&self, step: isize) -> Option<&Document> {
        self.open.get((self.active as isize + step).checked_rem_euclid(self.open.len() as isize)? as usize)
    }

    /// Opens the file with the draft as an edit that can be undone.
    pub(super) fn recover(&mut self, folder: &Path, draft: Draft) {
        if self.show(folder, &draft.file).is_err() {
            let path = folder.join(&draft.file);
            let on_disk = disk_state(&path);
            self.active = self.open.len();
            self.open.push(Document::new(&draft.file, path, "", draft.encoding, on_disk));
        }
        let document = &mut self.open[self.active];
        let on_disk = document.buffer.rope().to_string();
        if !document.is_deleted() && on_disk != draft.text && draft.base != Some(fingerprint(&on_disk)) {
            (document.saved_text, document.has_new_conflict) = (None, true);
        }
        document.buffer.set_text(&draft.text);
    }

    /// Goes through all, even if one fails.
    pub(super) fn look_at_disk(&mut self) -> Result<()> {
        self.open.iter_mut().map(Document::look_at_disk).collect::<Vec<_>>().into_iter().collect()
    }

    pub(super) fn take_new_conflict(&mut self) -> Option<String> {
        self.open.iter_mut().find_map(|it| std::mem::take(&mut it.has_new_conflict).then(|| it.name.clone()))
    }

    pub fn show(&mut self, folder: &Path, name: &str) -> Result<&mut Document> {
        let known = self.open.iter().position(|document| document.name == name);
        if known.is_none() {
            self.open.push(Document::open(name, folder.join(name))?);
        }
        self.active = known.unwrap_or(self.open.len() - 1);
        Ok(&mut self.open[self.active])
    }

    pub fn close(&mut self, name: &str) {
        if let Some(index) = self.open.iter().position(|document| document.name == name) {
            self.open.remove(index);
            self.active -= usize::from(index < self.active || (self.active == self.open.len() && self.active > 0));
        }
    }

    pub fn reload_untouched(&mut self) -> Result<()> {
        self.open
            .iter_mut()
            .filter(|document| !document.is_edited() && document.changed_on_disk())
            .try_for_each(Document::reload)
    }

    pub fn resolve(&mut self, name: &str, keep_mine: bool) -> Result<()> {
        self.open.iter_mut().filter(|document| document.name == name).try_for_each(if keep_mine {
            Document::save
        } else {
            Document::reload
        })
    }

    pub fn mark_built(&mut self) {
        for document in &mut self.open {
            (document.built_moment, document.compiled_moment) = (document.buffer.moment(), document.buffer.moment());
        }
    }

    /// Takes the moment of each file that was open when its text was taken.
    pub(super) fn mark_compiled(&mut self, moments: &[(String, usize)]) {
        for document in &mut self.open {
            let taken = moments.iter().find(|(name, _)| *name == document.name).map_or(0, |(_, moment)| *moment);
            // It may have been closed and opened again since.
            document.compiled_moment = taken.min(document.buffer.moment());
        }
    }
}
