//! Which lines of the shown file differ from the last commit.

use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use ropey::Rope;
use similar::{Algorithm, DiffTag};

use super::document::Document;
use crate::workbench::files::repository::committed_text;
use crate::workbench::workers::{Responder, Workers};

/// After this long, what is left to compare counts as changed.
const LONGEST_COMPARISON: Duration = Duration::from_millis(200);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LineChange {
    Added,
    Changed,
    /// Lines were removed under this one. Those removed from the very top are put on the first line.
    RemovedBelow,
}

/// Lines count from 0.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ChangedLines {
    pub lines: Range<usize>,
    pub change: LineChange,
}

/// A file, and the survey of the repository at which its committed text is read.
#[derive(Clone, PartialEq)]
struct Base {
    path: PathBuf,
    survey: u64,
}

pub struct Changes {
    comparer: Responder<(Base, Rope), (PathBuf, Vec<ChangedLines>)>,
    /// The last question, with the document's id and revision.
    asked: Option<(Base, u64, u64)>,
    by_path: HashMap<PathBuf, Vec<ChangedLines>>,
}

impl Changes {
    pub(super) fn new(workers: &Workers) -> Self {
        let mut read_for = None;
        let mut committed = None;
        let comparer = Responder::new(workers, "compare with commit", move |(base, text): (Base, Rope)| {
            if read_for.as_ref() != Some(&base) {
                committed = committed_text(&base.path);
                read_for = Some(base.clone());
            }
            let lines = committed.as_deref().map(|committed| compare(committed, &text.to_string()));
            (base.path, lines.unwrap_or_default())
        });
        Self { comparer, asked: None, by_path: HashMap::new() }
    }

    pub(super) fn of(&self, document: &Document) -> &[ChangedLines] {
        self.by_path.get(document.path()).map_or(&[], Vec::as_slice)
    }

    /// `survey` counts the looks at the repository, and is `None` outside one.
    pub(super) fn refresh(&mut self, shown: Option<&Document>, survey: Option<u64>) {
        self.by_path.extend(self.comparer.answer());
        let Some(survey) = survey else { return self.by_path.clear() };
        let Some(document) = shown else { return };
        let base = Base { path: document.path().into(), survey };
        let question = Some((base.clone(), document.id(), document.buffer.revision()));
        if !self.comparer.is_busy() && self.asked != question {
            self.asked = question;
            self.comparer.ask((base, document.buffer.rope().clone()));
        }
    }
}

/// Line ends do not count, since git may convert them as it checks a file out.
fn compare(committed: &str, text: &str) -> Vec<ChangedLines> {
    let old: Vec<_> = committed.lines().collect();
    let new: Vec<_> = text.lines().collect();
    let deadline = Some(Instant::now() + LONGEST_COMPARISON);
    let steps = similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline);
    let changed = |(tag, _, lines): (DiffTag, _, Range<usize>)| match tag {
        DiffTag::Equal => None,
        DiffTag::Insert => Some(ChangedLines { lines, change: LineChange::Added }),
        DiffTag::Replace => Some(ChangedLines { lines, change: LineChange::Changed }),
        DiffTag::Delete => {
            let above = lines.start.saturating_sub(1);
            Some(ChangedLines { lines: above..above + 1, change: LineChange::RemovedBelow })
        }
    };
    steps.iter().map(|step| step.as_tag_tuple()).filter_map(changed).collect()
}

#[cfg(test)]
mod tests {
    use super::LineChange::*;
    use super::*;

    #[test]
    fn lines_are_added_changed_or_removed_whatever_their_ends() {
        let check = |text, expected: &[(Range<usize>, LineChange)]| {
            let found: Vec<_> =
                compare("a\nb\nc\n", text).into_iter().map(|found| (found.lines, found.change)).collect();
            assert_eq!(found, expected, "{text:?}");
        };
        check("a\r\nb\r\nc", &[]);
        check("a\nx\ny\nb\nz\n", &[(1..3, Added), (4..5, Changed)]);
        check("a\nb\n", &[(1..2, RemovedBelow)]);
        check("b\nc\n", &[(0..1, RemovedBelow)]);
    }
}
