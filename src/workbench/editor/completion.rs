//! Suggestions for the name that is being typed.

use std::collections::HashSet;
use std::ops::Range;

use ropey::Rope;

use super::document::Document;
use super::includes;
use super::languages::is_source;
use super::names::{Help, Names};
use crate::syntax::Token;
use crate::syntax::lexer::pieces;
use crate::syntax::reference::REFERENCE;
use crate::text::{Version, name_at};

const MOST_SUGGESTIONS: usize = 60;
/// How many characters on each side of the cursor give words, such as local variables.
const NEARBY: usize = 3000;
/// How much has to be typed before suggestions come unasked, and before it may match inside a name.
pub const SHORTEST_START: usize = 2;
const SHORTEST_PART: usize = 4;

pub struct Completion {
    /// Never empty.
    pub names: Vec<Help>,
    pub selected: usize,
    /// Where the name starts.
    pub start: usize,
    typed: String,
    /// The user asked for the list, or moved in it.
    pub(in crate::workbench) was_asked_for: bool,
    pub(super) made_for: (Version, usize),
}

impl Completion {
    /// Returns `None` where there is nothing to offer.
    pub(super) fn at_cursor(document: &mut Document, known: &Names, was_asked_for: bool) -> Option<Self> {
        let cursor = document.buffer.cursor();
        let name = name_at(document.buffer.rope(), cursor);
        let typed = String::from(document.buffer.rope().slice(name.start..cursor));
        if let Some(path) = includes::typed_path(document) {
            return Self::of(headers(&path, &typed, &document.name, known), document, was_asked_for);
        }
        if !was_asked_for && (typed.len() < SHORTEST_START || name.end != cursor || !is_in_code(document, name.start)) {
            return None;
        }

        let rope = document.buffer.rope();
        let mut declared = Vec::new();
        if is_source(&document.name) {
            let own = best(known.symbols(&document.name), |(_, symbol)| rank(&symbol.name, &typed));
            declared.extend(own.into_iter().map(|(file, symbol)| Help::of_symbol(file, symbol)));
            let before = String::from(rope.slice(name.start.saturating_sub(2)..name.start));
            let is_member = before.ends_with('.') || before.ends_with("->");
            if !is_member {
                declared
                    .extend(REFERENCE.iter().filter(|entry| rank(entry.name, &typed).is_some()).map(Help::of_entry));
            }
        }
        // A word that is in use nearby comes first, with what is known of it.
        let mut candidates = Vec::new();
        for word in nearby_words(rope, &name, &typed) {
            let help = declared.iter().find(|help| help.name == word).cloned();
            candidates.push(help.unwrap_or(Help {
                name: word,
                kind: "",
                declaration: String::new(),
                note: String::new(),
            }));
        }
        candidates.extend(declared);
        let mut seen = HashSet::new();
        candidates.retain(|help| seen.insert(help.name.clone()));
        let names = best(candidates.into_iter(), |help| rank(&help.name, &typed));
        Self::of(names, document, was_asked_for)
    }

    /// Offers these names, in their order, for the one at the cursor. Returns `None` where they have nothing to add.
    pub(in crate::workbench) fn of(names: Vec<Help>, document: &Document, was_asked_for: bool) -> Option<Self> {
        let cursor = document.buffer.cursor();
        let start = name_at(document.buffer.rope(), cursor).start;
        let typed = String::from(document.buffer.rope().slice(start..cursor));
        if !names.iter().any(|help| was_asked_for || help.name != typed) {
            return None;
        }
        Some(Self { names, selected: 0, start, typed, was_asked_for, made_for: (document.buffer.version(), cursor) })
    }

    /// Whether Enter takes the selected name. Otherwise it is meant as a line break.
    pub fn takes_enter(&self) -> bool {
        self.was_asked_for && self.names[self.selected].name != self.typed
    }

    pub fn move_selection(&mut self, is_down: bool) {
        let step = if is_down { 1 } else { self.names.len() - 1 };
        self.selected = (self.selected + step) % self.names.len();
        self.was_asked_for = true;
    }
}

/// `path` ends with `last_word`, which is all that a suggestion replaces.
fn headers(path: &str, last_word: &str, includer: &str, known: &Names) -> Vec<Help> {
    let mut found = Vec::new();
    for header in known.files() {
        if let Some(spelling) = includes::spelling(header, includer, path) {
            let name = spelling[path.len() - last_word.len()..].into();
            found.push(Help { name, kind: "header", declaration: header.clone(), note: String::new() });
        }
    }
    found.truncate(MOST_SUGGESTIONS);
    found
}

/// Whether this position is in a source file, and outside comments, strings, numbers and keywords.
fn is_in_code(document: &mut Document, position: usize) -> bool {
    if !is_source(&document.name) {
        return false;
    }
    let token = document.current_highlighter().map(|(highlighter, rope)| highlighter.token_at(rope, position));
    matches!(token, Some(Token::Plain | Token::Builtin | Token::Qualifier))
}

/// Returns the matching words around `name`: those before it, nearest first, and then those after it.
fn nearby_words(rope: &Rope, name: &Range<usize>, typed: &str) -> Vec<String> {
    let before = String::from(rope.slice(name.start.saturating_sub(NEARBY)..name.start));
    let after = String::from(rope.slice(name.end..rope.len_chars().min(name.end + NEARBY)));
    let mut around: Vec<_> = pieces(&before).collect();
    around.reverse();
    around.extend(pieces(&after));
    let mut seen = HashSet::new();
    let words = around.into_iter().filter(|piece| piece.is_name() && seen.insert(piece.text)).map(|piece| piece.text);
    best(words, |word| rank(word, typed)).into_iter().map(String::from).collect()
}

/// Says how well a name matches what was typed. Lower is better, and `None` is no match.
fn rank(name: &str, typed: &str) -> Option<usize> {
    if name == typed {
        return Some(0);
    }
    if name.starts_with(typed) {
        return Some(1);
    }
    let found_at = name.as_bytes().windows(typed.len()).position(|part| part.eq_ignore_ascii_case(typed.as_bytes()))?;
    if found_at == 0 {
        return Some(2);
    }
    (typed.len() >= SHORTEST_PART).then_some(3)
}

/// The best few by rank; among equals, the earliest.
fn best<T>(candidates: impl Iterator<Item = T>, rank: impl Fn(&T) -> Option<usize>) -> Vec<T> {
    let mut ranked: Vec<_> = candidates.filter_map(|candidate| Some((rank(&candidate)?, candidate))).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().take(MOST_SUGGESTIONS).map(|(_, candidate)| candidate).collect()
}
