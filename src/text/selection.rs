//! One cursor, and the text that it selects.

use std::ops::Range;

use ropey::Rope;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Selection {
    pub anchor: usize,
    pub cursor: usize,
    /// The distance from the line's start that is kept while moving up and down through shorter lines.
    pub(super) aim: Option<usize>,
    /// The one that the view follows.
    pub(super) is_primary: bool,
}

impl Selection {
    pub(super) fn new(range: Range<usize>) -> Self {
        Self { anchor: range.start, cursor: range.end, aim: None, is_primary: true }
    }

    pub fn range(&self) -> Range<usize> {
        self.anchor.min(self.cursor)..self.anchor.max(self.cursor)
    }

    pub fn is_empty(&self) -> bool {
        self.anchor == self.cursor
    }

    pub(super) fn mapped(self, map: impl Fn(usize) -> usize) -> Self {
        Self { anchor: map(self.anchor), cursor: map(self.cursor), aim: None, ..self }
    }

    pub(super) fn moved(self, to: usize, extend: bool) -> Self {
        Self { anchor: if extend { self.anchor } else { to }, cursor: to, aim: None, ..self }
    }

    /// A selection that ends at a line's very start leaves that line out.
    pub(super) fn lines(&self, rope: &Rope) -> Range<usize> {
        let Range { start, end } = self.range();
        let last = if self.is_empty() { end } else { end - 1 };
        rope.char_to_line(start)..rope.char_to_line(last) + 1
    }
}

/// Sorts the selections, merges those that overlap, and keeps them inside the text and out of the middle of `\r\n`.
/// If several are primary, the last of them stays so.
pub(super) fn tidied(rope: &Rope, mut selections: Vec<Selection>) -> Vec<Selection> {
    let valid_position = |at: usize| {
        let at = at.min(rope.len_chars());
        let splits_line_end = at > 0 && rope.get_char(at) == Some('\n') && rope.char(at - 1) == '\r';
        if splits_line_end { at - 1 } else { at }
    };
    let primary = selections.iter().rposition(|selection| selection.is_primary).unwrap_or(0);
    for (index, selection) in selections.iter_mut().enumerate() {
        *selection = Selection { aim: selection.aim, is_primary: index == primary, ..selection.mapped(valid_position) };
    }
    selections.sort_by_key(|selection| selection.range().start);
    let mut apart: Vec<Selection> = Vec::with_capacity(selections.len());
    for selection in selections {
        match apart.last_mut() {
            Some(last) if must_merge(*last, selection) => *last = merged(*last, selection),
            _ => apart.push(selection),
        }
    }
    apart
}

/// Two selections may touch, but a bare cursor joins what it touches.
fn must_merge(earlier: Selection, later: Selection) -> bool {
    let touches = later.range().start == earlier.range().end;
    later.range().start < earlier.range().end || (touches && (earlier.is_empty() || later.is_empty()))
}

/// The result points the way that the primary one did, or else the earlier one.
fn merged(earlier: Selection, later: Selection) -> Selection {
    let leader = if later.is_primary { later } else { earlier };
    let start = earlier.range().start;
    let end = earlier.range().end.max(later.range().end);
    if leader.cursor < leader.anchor {
        Selection { anchor: end, cursor: start, ..leader }
    } else {
        Selection { anchor: start, cursor: end, ..leader }
    }
}
