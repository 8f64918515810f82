//! Edits that happen at every cursor. `unit` is one level of indentation.

use std::ops::Range;

use ropey::Rope;

use super::buffer::{Buffer, Change, ends_after};
use super::motion::{self, Motion};
use super::selection::Selection;

/// What follows a line break.
pub(super) struct NextLine {
    pub indentation: String,
    /// Between two brackets, the closing one gets a line of its own, with this indentation.
    pub closing: Option<String>,
}

impl NextLine {
    /// For a language whose blocks are in braces.
    pub fn in_braces(rope: &Rope, Range { start, end }: Range<usize>, unit: &str) -> Self {
        let line = rope.char_to_line(start);
        let mut indentation = motion::indentation(rope, line);
        indentation.truncate(start - rope.line_to_char(line));
        let last = rope.chars_at(start).reversed().find(|&c| !motion::is_blank(c));
        if last == Some(':') && starts_with_label(rope, line) {
            return Self { indentation: format!("{indentation}{unit}"), closing: None };
        }
        if last != Some('{') {
            return Self { indentation, closing: None };
        }
        let closes_block = rope.get_char(end) == Some('}');
        Self { indentation: format!("{indentation}{unit}"), closing: closes_block.then_some(indentation) }
    }
}

fn starts_with_label(rope: &Rope, line: usize) -> bool {
    let code_start = rope.line_to_char(line) + motion::indentation(rope, line).len();
    let first_word = rope.slice(motion::name_at(rope, code_start));
    ["case", "default", "public", "protected", "private"].iter().any(|word| first_word == *word)
}

impl Buffer {
    /// Makes one change for each selection, and leaves its cursor after the new text.
    pub(super) fn replace_each(&mut self, mut change: impl FnMut(&Self, Selection) -> Change) {
        let mut changes: Vec<_> = self.selections.iter().map(|&selection| change(self, selection)).collect();
        // Two cursors in one word may both reach for its start.
        let mut previous_end = 0;
        for Change { range, .. } in &mut changes {
            *range = range.start.max(previous_end)..range.end.max(previous_end);
            previous_end = range.end;
        }
        let cursors = self
            .selections
            .iter()
            .zip(ends_after(&changes))
            .map(|(selection, end)| selection.moved(end, false))
            .collect();
        self.commit(changes, cursors);
    }

    pub fn with_own_line_ends(&self, text: &str) -> String {
        text.replace("\r\n", "\n").replace('\n', self.line_ending())
    }

    /// Replaces every selection. Characters typed one by one are undone a word at a time.
    pub fn insert(&mut self, text: &str) {
        let is_typing = text.chars().count() == 1 && !text.contains(char::is_whitespace);
        let text = self.with_own_line_ends(text);
        let revision = self.revision();
        self.is_typing &= is_typing;
        self.replace_each(|_, selection| Change::new(selection.range(), &text));
        self.is_typing = is_typing && self.revision() != revision;
    }

    /// If the text has as many lines as there are cursors, each cursor gets one line.
    pub fn paste(&mut self, text: &str) {
        let mut lines = text.lines();
        let count = self.selections.len();
        self.end_typing();
        if count > 1 && lines.clone().count() == count {
            self.replace_each(|_, selection| Change::new(selection.range(), lines.next().unwrap_or_default()));
        } else {
            self.insert(text);
        }
    }

    /// The selected texts, one to a line.
    pub fn copy(&self) -> String {
        let texts: Vec<_> =
            self.selections.iter().map(|selection| String::from(self.rope.slice(selection.range()))).collect();
        texts.join(self.line_ending())
    }

    /// Replaces the part of a name that lies before each cursor.
    pub fn complete(&mut self, name: &str) {
        self.end_typing();
        self.replace_each(|buffer, selection| {
            let Range { start, end } = selection.range();
            Change::new(motion::name_at(&buffer.rope, start).start..end, name)
        });
    }

    pub fn break_line(&mut self, unit: &str) {
        self.break_line_by(|rope, selected| NextLine::in_braces(rope, selected, unit));
    }

    /// `next_line` is given each selection.
    pub(super) fn break_line_by(&mut self, next_line: impl Fn(&Rope, Range<usize>) -> NextLine) {
        let ending = self.line_ending();
        let mut after_cursors = Vec::new();
        self.end_typing();
        self.replace_each(|buffer, selection| {
            let Range { start, end } = selection.range();
            let NextLine { indentation, closing } = next_line(&buffer.rope, start..end);
            after_cursors.push(closing.map(|closing| format!("{ending}{closing}")).unwrap_or_default());
            // Indentation with no code after it is not left behind.
            let from = start - motion::blanks_before(&buffer.rope, start).unwrap_or(0);
            Change::new(from..end, format!("{ending}{indentation}"))
        });
        if after_cursors.iter().any(|text| !text.is_empty()) {
            self.insert_after_cursors(after_cursors);
        }
    }

    /// Inserts one ASCII text after each cursor, as part of the last undo step.
    fn insert_after_cursors(&mut self, texts: Vec<String>) {
        let mut changes = Vec::new();
        let mut cursors = Vec::new();
        let mut inserted = 0;
        for (selection, text) in self.selections.iter().zip(texts) {
            cursors.push(selection.moved(selection.cursor + inserted, false));
            inserted += text.len();
            changes.push(Change::new(selection.range(), text));
        }
        self.is_typing = true;
        self.commit(changes, cursors);
    }

    /// Gives a `}` just typed at the start of a line the indentation of its partner's line.
    pub fn align_closing_braces(&mut self, partner: impl Fn(&Rope, usize) -> Option<usize>) {
        let aligned = |selection: &Selection| {
            let brace = selection.cursor.checked_sub(1)?;
            let blanks = motion::blanks_before(&self.rope, brace)?;
            let opening_line = self.rope.char_to_line(partner(&self.rope, brace)?);
            Some(Change::new(brace - blanks..brace, motion::indentation(&self.rope, opening_line)))
        };
        self.change_around_selections(self.selections.iter().filter_map(aligned).collect());
    }

    /// Deletes the selections, or else as far as the motion goes. In indentation, Backspace takes a level.
    pub fn delete(&mut self, motion: Motion, unit: &str) {
        self.end_typing();
        self.replace_each(|buffer, selection| {
            if !selection.is_empty() {
                return Change::new(selection.range(), "");
            }
            let at = selection.cursor;
            let to = deletion_end(&buffer.rope, at, motion, unit);
            Change::new(to.min(at)..to.max(at), "")
        });
    }

    /// Deletes so many characters before and after the primary selection, as an input method may ask.
    pub fn delete_around(&mut self, before: usize, after: usize) {
        let Range { start, end } = self.selection();
        let length = self.rope.len_chars();
        let sides = [start.saturating_sub(before)..start, end..end.saturating_add(after).min(length)];
        self.change(sides.map(|range| Change::new(range, "")).into());
    }

    /// Tab: indents the selected lines, or with no selection types up to the next level.
    pub fn indent(&mut self, unit: &str) {
        if !self.selections.iter().all(Selection::is_empty) {
            return self.indent_lines(unit);
        }
        self.end_typing();
        self.replace_each(|buffer, selection| {
            let column = selection.cursor - buffer.rope.line_to_char(buffer.rope.char_to_line(selection.cursor));
            Change::new(selection.range(), &unit[column % unit.len()..])
        });
    }
}

/// How far a deletion from a cursor goes.
fn deletion_end(rope: &Rope, at: usize, motion: Motion, unit: &str) -> usize {
    if motion == Motion::Left
        && let Some(blanks @ 1..) = motion::blanks_before(rope, at)
    {
        let past_previous_level = (blanks - 1) % unit.len() + 1;
        let spaces = rope.chars_at(at).reversed().take(past_previous_level).take_while(|&c| c == ' ').count();
        return at - spaces.max(1);
    }
    let to = motion.from(rope, at, 0);
    // Where the line has nothing left on that side, one character goes.
    match motion {
        Motion::LineEnd if to == at => Motion::Right.from(rope, at, 0),
        Motion::LineStart if to >= at => Motion::Left.from(rope, at, 0),
        _ => to,
    }
}
