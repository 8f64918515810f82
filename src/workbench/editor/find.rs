//! Find and replace in the shown file. Searching happens on another thread, and steps wait for it.

use std::collections::VecDeque;
use std::ops::Range;

use super::document::{Document, Reveal};
use crate::text::search::{Matches, Query};
use crate::text::{Buffer, Version};
use crate::words::counted;
use crate::workbench::shared::{Shared, Tone};
use crate::workbench::workers::{Pending, take_finished};

/// A longer selection is not taken as the text to find.
const LONGEST_SEED: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FindStep {
    Open {
        to_replace: bool,
    },
    Close,
    /// To the first match from the selection's start on, as while the query is typed.
    Nearest,
    Next,
    Previous,
    Replace,
    ReplaceAll,
}

struct Search {
    document: u64,
    version: Version,
    query: Query,
    result: Result<Matches, String>,
}

#[derive(Default)]
pub struct Find {
    pub shows_replacement: bool,
    /// The bar should take the keyboard.
    pub wants_focus: bool,
    pub query: Query,
    pub replacement: String,
    is_open: bool,
    latest: Option<Search>,
    searching: Option<Pending<Search>>,
    waiting: VecDeque<FindStep>,
}

/// Makes the selected text the query, if it is short and on one line.
pub fn seed_from_selection(query: &mut Query, buffer: &Buffer) {
    if !(1..=LONGEST_SEED).contains(&buffer.selection().len()) {
        return;
    }
    let selected = buffer.selected_text();
    if !selected.contains('\n') {
        query.text = if query.is_regex { regex::escape(&selected) } else { selected };
    }
}

impl Find {
    pub fn is_open(&self) -> bool {
        self.is_open
    }

    /// The matches, or what is wrong with the query. It trails typing by a moment.
    pub fn result(&self) -> Option<&Result<Matches, String>> {
        self.latest.as_ref().map(|search| &search.result)
    }

    pub fn ranges(&self) -> &[Range<usize>] {
        self.result().and_then(|result| result.as_ref().ok()).map_or(&[], |matches| &matches.ranges)
    }

    fn is_current(&self, buffer: &Buffer) -> bool {
        self.latest.as_ref().is_some_and(|search| search.version == buffer.version() && search.query == self.query)
    }

    pub(super) fn ask(&mut self, step: FindStep, document: &mut Document, shared: &mut Shared) {
        self.is_open = step != FindStep::Close;
        document.wants_reveal = None;
        match step {
            FindStep::Open { to_replace } => {
                if !self.ranges().contains(&document.buffer.selection()) {
                    seed_from_selection(&mut self.query, &document.buffer);
                }
                self.shows_replacement = to_replace;
                self.wants_focus = true;
            }
            // Steps that are still waiting were asked for, and happen all the same.
            FindStep::Close => document.wants_reveal = Some(Reveal::Focus),
            _ => self.waiting.push_back(step),
        }
        self.refresh(document, shared);
    }

    /// Takes the steps that can be taken, and searches again if the text or the query has changed.
    pub(super) fn refresh(&mut self, document: &mut Document, shared: &mut Shared) {
        match take_finished(&mut self.searching) {
            Some(Ok(search)) => {
                // A replacement must not land in a file that was shown in the meantime.
                if search.document != document.id() {
                    self.waiting.clear();
                }
                self.latest = Some(search);
            }
            Some(Err(failure)) => {
                self.is_open = false;
                self.waiting.clear();
                shared.report(Err(failure));
            }
            None => {}
        }
        while self.is_current(&document.buffer)
            && let Some(step) = self.waiting.pop_front()
        {
            self.take_step(step, document, shared);
        }
        if !self.is_open && self.waiting.is_empty() {
            self.latest = None;
        } else if !self.is_current(&document.buffer) && self.searching.is_none() {
            let id = document.id();
            let version = document.buffer.version();
            let rope = document.buffer.rope().clone();
            let query = self.query.clone();
            self.searching = Some(shared.workers.start("find", move |_| {
                Ok(Search { document: id, version, result: Matches::find(&rope, &query), query })
            }));
        }
    }

    fn take_step(&mut self, step: FindStep, document: &mut Document, shared: &mut Shared) {
        let Some(Search { result: Ok(matches), .. }) = &self.latest else { return };
        let buffer = &mut document.buffer;
        let selection = buffer.selection();
        let count = matches.ranges.len();
        let to_select = match (step, matches.index_of(&selection)) {
            (FindStep::ReplaceAll, _) => {
                shared.set_status(Tone::Neutral, format!("Replaced {}", counted(count as u64, "match")));
                buffer.change(matches.replacements(buffer, 0..count, &self.replacement));
                None
            }
            (FindStep::Replace, Some(index)) => {
                buffer.change(matches.replacements(buffer, index..index + 1, &self.replacement));
                buffer.place(buffer.selection().end, false);
                self.waiting.push_front(FindStep::Next);
                None
            }
            (FindStep::Next, Some(index)) => matches.ranges.get((index + 1) % count),
            (FindStep::Previous, _) => matches.before(selection.start),
            _ => matches.from(selection.start),
        };
        if let Some(range) = to_select {
            buffer.select(range.clone());
        }
        document.wants_reveal.get_or_insert(Reveal::Scroll);
    }
}
