//! Search and replace in the project.

use std::ops::Range;
use std::time::Duration;

use regex::Regex;

use super::texts::Texts;
use crate::cancel::Cancel;
use crate::finding::Result;
use crate::text::search::{Matches, Query};
use crate::words::{counted, grouped};
use crate::workbench::editor::Editor;
use crate::workbench::editor::documents::Documents;
use crate::workbench::editor::find::seed_from_selection;
use crate::workbench::editor::joint_edits::{Direction, JointEdit};
use crate::workbench::files::Files;
use crate::workbench::place::Place;
use crate::workbench::shared::{Shared, Tone};
use crate::workbench::tabs::Part;
use crate::workbench::workers::{Pending, Workers, take_finished};

const MOST_LINES: usize = 2000;
/// The next letter usually comes sooner.
const TYPING_PAUSE: Duration = Duration::from_millis(100);
/// How much of a line is shown before a match, and from its start on.
const BYTES_BEFORE: usize = 14;
const BYTES_FROM_MATCH: usize = 200;

pub enum SearchAction {
    /// Shows the panel, with the selected text as the query.
    Open {
        to_replace: bool,
    },
    Close,
    /// The query has changed.
    Start,
    Stop,
    /// Replaces every match in the files that are listed. They are opened, and left unsaved.
    ReplaceAll,
    UndoReplace,
}

pub enum Row {
    File(String),
    /// The first match on a line, and where it is in `excerpt`.
    Line {
        place: Place,
        excerpt: String,
        found: Range<usize>,
    },
}

#[derive(Default)]
struct Results {
    rows: Vec<Row>,
    /// The query, if `rows` has all its matches and there are some.
    complete_for: Option<Query>,
    /// What was found, or what is wrong with the query.
    summary: Option<Result<String, String>>,
}

#[derive(Default)]
pub struct Search {
    pub wants_focus: bool,
    pub query: Query,
    pub shows_replacement: bool,
    pub replacement: String,
    last_replacement: Option<JointEdit>,
    is_shown: bool,
    results: Results,
    running: Option<Pending<Results>>,
}

impl Search {
    pub fn is_shown(&self) -> bool {
        self.is_shown
    }

    pub fn is_running(&self) -> bool {
        self.running.is_some()
    }

    pub fn rows(&self) -> &[Row] {
        &self.results.rows
    }

    pub fn summary(&self) -> Option<&Result<String, String>> {
        self.results.summary.as_ref()
    }

    /// Replace waits for the whole list, so that it changes nothing that is not shown.
    pub fn can_replace(&self) -> bool {
        !self.is_running() && self.results.complete_for.as_ref() == Some(&self.query)
    }

    pub fn can_undo_replace(&self, documents: &Documents) -> bool {
        self.last_replacement.as_ref().is_some_and(|replacement| replacement.can_undo(documents))
    }

    pub(super) fn hide(&mut self) {
        self.is_shown = false;
        self.running = None;
    }

    pub(super) fn act(
        &mut self,
        action: SearchAction,
        files: &Files,
        editor: &mut Editor,
        shared: &mut Shared,
    ) -> Result<()> {
        match action {
            SearchAction::Open { to_replace } => {
                shared.tabs.reveal(Part::Sidebar);
                self.shows_replacement = to_replace;
                if let Some(document) = editor.documents().active() {
                    seed_from_selection(&mut self.query, &document.buffer);
                }
                self.is_shown = true;
                self.wants_focus = true;
                self.restart(files, editor, &shared.workers);
            }
            SearchAction::Close => {
                self.hide();
                editor.take_focus();
            }
            SearchAction::Start => self.restart(files, editor, &shared.workers),
            SearchAction::Stop => {
                self.running = None;
                self.results = Results { summary: Some(Ok("Stopped.".into())), ..Results::default() };
            }
            SearchAction::ReplaceAll => {
                if self.can_replace() {
                    self.replace_all(editor, shared)?;
                }
            }
            SearchAction::UndoReplace => {
                if let Some(replacement) = &self.last_replacement {
                    editor.step_through(replacement, Direction::Undo, shared);
                }
            }
        }
        Ok(())
    }

    /// All the changes are worked out first, so that a file which cannot be read leaves the others as they are.
    fn replace_all(&mut self, editor: &mut Editor, shared: &mut Shared) -> Result<()> {
        let mut changes_by_file = Vec::new();
        let mut count = 0;
        for row in &self.results.rows {
            let Row::File(name) = row else { continue };
            if editor.documents().is_read_only(name) {
                continue;
            }
            let buffer = &editor.open_unseen(name)?.buffer;
            let matches = match Matches::find(buffer.rope(), &self.query) {
                Ok(matches) => matches,
                Err(mistake) => {
                    shared.set_status(Tone::Bad, format!("Nothing was replaced, because of {name}. {mistake}"));
                    return Ok(());
                }
            };
            count += matches.ranges.len() as u64;
            let changes = matches.replacements(buffer, 0..matches.ranges.len(), &self.replacement);
            changes_by_file.push((name.clone(), changes));
        }
        let replacement = editor.edit_jointly("replacement", changes_by_file)?;
        let files = counted(replacement.file_count(), "file");
        shared.set_status(Tone::Neutral, format!("Replaced {} in {files}", counted(count, "match")));
        self.last_replacement = Some(replacement);
        Ok(())
    }

    pub(super) fn restart(&mut self, files: &Files, editor: &Editor, workers: &Workers) {
        if !self.is_shown || self.query.text.is_empty() {
            self.running = None;
            self.results = Results::default();
            return;
        }
        let texts = Texts::new(files, editor.documents());
        let query = self.query.clone();
        self.running = Some(workers.start("search", move |cancel| {
            cancel.signal().recv_timeout(TYPING_PAUSE).ok();
            match query.compile() {
                Ok(pattern) => search(&texts, query, &pattern, cancel),
                Err(mistake) => Ok(Results { summary: Some(Err(mistake)), ..Results::default() }),
            }
        }));
    }

    pub(super) fn catch_up(&mut self, shared: &mut Shared) {
        match take_finished(&mut self.running) {
            Some(Ok(results)) => self.results = results,
            Some(Err(failure)) => shared.report(Err(failure)),
            None => {}
        }
    }
}

fn matching_lines<'a>(file: &'a str, text: &'a str, pattern: &'a Regex) -> impl Iterator<Item = Row> + 'a {
    // The search goes on from the byte `from`, which is the start of the line `from_line`.
    let mut from = 0;
    let mut from_line = 0;
    std::iter::from_fn(move || {
        if from >= text.len() {
            return None;
        }
        let found = pattern.find_at(text, from)?;
        let start = text[..found.start()].rfind('\n').map_or(0, |at| at + 1);
        let end = text[found.start()..].find('\n').map_or(text.len(), |at| found.start() + at);
        let line = from_line + text[from..start].matches('\n').count();
        from = end + 1;
        from_line = line + 1;
        Some(row(file, line, &text[start..end], found.start() - start..found.end().min(end) - start))
    })
}

/// `found` is in bytes of `text`, which is the whole line.
fn row(file: &str, line: usize, text: &str, found: Range<usize>) -> Row {
    let column = text[..found.start].chars().count();
    let columns = column..column + text[found.clone()].chars().count();
    let place = Place { file: file.into(), line, columns: Some(columns) };

    let printable = |text: &str| text.replace(char::is_control, " ");
    let before = text[..found.start].trim_start();
    let cut = before.floor_char_boundary(before.len().saturating_sub(BYTES_BEFORE));
    let rest = &text[found.start..];
    let rest = &rest[..rest.floor_char_boundary(BYTES_FROM_MATCH)];
    let (matched, after) = rest.split_at(found.len().min(rest.len()));

    let mut excerpt = String::from(if cut > 0 { "…" } else { "" });
    excerpt += &printable(&before[cut..]);
    let start = excerpt.len();
    excerpt += &printable(matched);
    let end = excerpt.len();
    excerpt += &printable(after);
    Row::Line { place, excerpt, found: start..end }
}

fn search(texts: &Texts, query: Query, pattern: &Regex, cancel: &Cancel) -> Result<Results> {
    let mut rows = Vec::new();
    let mut lines = 0;
    let mut files = 0_u64;
    let mut skipped = 0_u64;
    for file in &texts.files {
        cancel.check()?;
        let Some(text) = texts.read(file) else {
            skipped += 1;
            continue;
        };
        for (index, row) in matching_lines(file, &text, pattern).enumerate() {
            if lines == MOST_LINES {
                let summary = format!("Only the first {} lines. Narrow the search.", grouped(lines as u64));
                return Ok(Results { rows, complete_for: None, summary: Some(Ok(summary)) });
            }
            if index == 0 {
                rows.push(Row::File(file.clone()));
                files += 1;
            }
            rows.push(row);
            lines += 1;
        }
    }
    let mut summary = match lines {
        0 => "No line matches.".into(),
        _ => format!("{} in {}.", counted(lines as u64, "line"), counted(files, "file")),
    };
    if skipped > 0 {
        summary += &format!(" Skipped {}.", counted(skipped, "binary or huge file"));
    }
    Ok(Results { rows, complete_for: (lines > 0).then_some(query), summary: Some(Ok(summary)) })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn every_matching_line_is_found_at_its_column(text in "[ab漢\t\r\n\u{85}]{0,80}", word in "[ab漢]{1,2}") {
            let mut found = Vec::new();
            for row in matching_lines("a", &text, &Regex::new(&word).unwrap()) {
                let Row::Line { place, excerpt, found: range } = row else { unreachable!() };
                found.push((place.line, place.columns.unwrap().start, excerpt[range].to_owned()));
            }
            let mut expected = Vec::new();
            for (number, line) in text.split('\n').enumerate() {
                if let Some(at) = line.find(&word) {
                    expected.push((number, line[..at].chars().count(), word.clone()));
                }
            }
            prop_assert_eq!(found, expected);
        }
    }
}
