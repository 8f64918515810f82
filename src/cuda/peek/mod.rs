//! Peeks: expressions that every thread prints before a statement, from a copy of the source. See docs/peek.md.

mod branches;
mod effects;
mod statements;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::bodies::{QualifierMacros, add_qualifier_macros, device_functions};
use super::diagnostics::pattern;
use super::prelude;
use super::source::Sources;
use super::tokens::{Kind, TokenList};
use crate::words::counted;
use effects::Definitions;
use statements::{Spot, Statements};

const HELPER: &str = include_str!("../../../native/peek/peek.h");
/// The helper's function that has no overload for a type which cannot be shown.
const VALUE_FUNCTION: &str = "kernelpad_value";

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Peek {
    /// Within the project.
    pub file: String,
    pub line: u32,
    /// On one line, with no comments.
    pub expression: String,
    /// Which of the expression's occurrences in the line was selected, from 0. It chooses among several statements.
    pub occurrence: Option<usize>,
}

/// Why a peek is left out of a run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Refusal {
    /// It completes "The peek is left out: …".
    pub reason: String,
    pub fix: &'static str,
}

impl Refusal {
    pub fn new(reason: impl Into<String>, fix: &'static str) -> Self {
        Self { reason: reason.into(), fix }
    }

    /// `message` is the compiler's.
    pub fn of_error(message: &str) -> Self {
        if message.contains(VALUE_FUNCTION) {
            let fix = "Peek at one of its members. Numbers, pointers, vectors and half precision can be shown.";
            return Self::new("values of its type cannot be shown", fix);
        }
        let fix = "It is worked out just before the statement, so it can use only what is declared by then.";
        Self::new(format!("it does not compile ({})", message.trim_end_matches('.')), fix)
    }
}

/// Reads `FILE:LINE:EXPR`.
impl std::str::FromStr for Peek {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        static PARTS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)^(.+?):([0-9]+):(.*)$"));
        let mistake = "write it as FILE:LINE:EXPR, such as add.cu:12:sum";
        let (_, [file, line, expression]) = PARTS.captures(text).ok_or(mistake)?.extract();
        let line = line.parse().ok().filter(|line| *line > 0).ok_or("lines count from 1")?;
        Self::new(file, line, expression).ok_or(mistake)
    }
}

impl Peek {
    /// Returns `None` where `expression` holds no code.
    fn new(file: &str, line: u32, expression: &str) -> Option<Self> {
        let tokens = TokenList::new(expression);
        let expression = tokens.joined(0..tokens.len());
        if expression.is_empty() { None } else { Some(Self { file: file.into(), line, expression, occurrence: None }) }
    }

    /// The peek at these bytes of `text`, which starts at the start of `line`.
    pub fn of_selection(file: &str, line: u32, text: &str, selected: Range<usize>) -> Option<Self> {
        let mut peek = Self::new(file, line, text[selected.clone()].trim_end().trim_end_matches(';'))?;
        let tokens = TokenList::new(text);
        let first = tokens.token((0..tokens.len()).find(|&at| tokens.token(at).range().end > selected.start)?);
        let occurrences = peek.occurrences(&tokens, first.line);
        peek.line += first.line as u32;
        peek.occurrence = Some(occurrences.partition_point(|&at| tokens.token(at).offset < first.offset));
        Some(peek)
    }

    /// Takes the names that stand in the expression's place after an edit, if that edit has only exchanged tokens.
    /// Both texts start at the start of the peek's line.
    pub fn follow_names(&mut self, before: &str, after: &str) {
        let before = TokenList::new(before);
        let after = TokenList::new(after);
        let Some(&start) = self.occurrences(&before, 0).get(self.occurrence.unwrap_or(0)) else { return };
        if before.len() != after.len() {
            return;
        }
        self.expression = after.joined(start..start + TokenList::new(&self.expression).len());
        if self.occurrence.is_some() {
            self.occurrence = Some(self.occurrences(&after, 0).partition_point(|&at| at < start));
        }
    }

    /// The tokens of a line, counted from 0, at which the expression is written.
    fn occurrences(&self, tokens: &TokenList, line: usize) -> Vec<usize> {
        let wanted = TokenList::new(&self.expression);
        let is_written_at = |at: usize| {
            let is_member = matches!(tokens.before(at, 1), "." | "->" | "::");
            !is_member && (0..wanted.len()).all(|index| tokens.text(at + index) == wanted.text(index))
        };
        (0..tokens.len()).filter(|&at| tokens.token(at).line == line && is_written_at(at)).collect()
    }

    /// The call of the helper's macro. Its label tells `output/peek.rs` which peek a value is of.
    fn call(&self) -> String {
        let mut label = String::new();
        for byte in format!("{} {}\x1f{}", self.line, self.file, self.expression).bytes() {
            // Two question marks would begin a trigraph.
            if byte == b' ' || (byte.is_ascii_graphic() && !b"\"\\?".contains(&byte)) {
                label.push(byte.into());
            } else {
                label += &format!("\\{byte:03o}");
            }
        }
        format!("KERNELPAD_PEEK(\"{label}\", ({}))", self.expression)
    }
}

/// What a peek adds to its file. It holds no line end.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Insertion {
    /// In bytes.
    offset: usize,
    text: String,
    /// Where a brace has to close the one that `text` opens.
    closing_brace: Option<usize>,
    /// The line that the compiler names for an error in it.
    pub line: u32,
}

/// Finds where peeks go, in the light of what the whole project defines.
pub struct Placer<'a> {
    qualifier_macros: QualifierMacros,
    definitions: Definitions<'a>,
}

impl<'a> Placer<'a> {
    pub fn new(sources: &'a Sources) -> Self {
        let mut qualifier_macros = QualifierMacros::new();
        // The second round finds the macros that are made of those in a later file.
        for source in sources.0.values().chain(sources.0.values()) {
            let code = source.code();
            if code.contains("__device__") || code.contains("__global__") || !qualifier_macros.is_empty() {
                add_qualifier_macros(code, &mut qualifier_macros);
            }
        }
        Self { definitions: Definitions::new(sources, qualifier_macros.clone()), qualifier_macros }
    }

    /// `source` is the text of the peek's file.
    pub fn place(&self, peek: &Peek, source: &str) -> Result<Insertion, Refusal> {
        let expression = TokenList::new(&peek.expression);
        if peek.expression.contains(['\n', '\r']) || !is_one_expression(&expression) {
            return Err(Refusal::new("it is not one whole expression", "Select a variable, or all of an expression."));
        }
        if let Some(effect) = self.definitions.effect_of(&expression) {
            return Err(Refusal::new(effect, "A peek must leave the program as it is. Peek at a variable instead."));
        }

        let line = peek.line.saturating_sub(1) as usize;
        let lines = source.lines().count();
        if line >= lines {
            let reason = format!("its file has only {}", counted(lines as u64, "line"));
            return Err(Refusal::new(reason, "Check the line's number."));
        }
        let code = branches::code_around(source, line).ok_or_else(|| {
            Refusal::new("it is inside a macro's definition", "Put it on a line where the macro is used.")
        })?;
        let outside = || {
            let fix = "Put it on a statement of a __global__ or __device__ function.";
            Refusal::new("its line is not in a kernel or a device function", fix)
        };
        let tokens = TokenList::new(&code);
        let anchor = anchor_of(peek, &tokens, line).ok_or_else(outside)?;
        let offset = tokens.token(anchor).offset;
        let functions = device_functions(&code, &self.qualifier_macros);
        let function = functions.iter().find(|function| function.line <= peek.line && offset < function.body.end);
        let body_start = function.ok_or_else(outside)?.body.start;
        let brace = (0..tokens.len()).find(|&at| tokens.token(at).offset == body_start).ok_or_else(outside)?;
        let spot = Statements::new(&tokens, anchor, &expression).spot_in_block(brace);
        Ok(insertion(spot, &peek.call(), &tokens, source))
    }
}

/// Whether the tokens stay inside the brackets that they are put in.
fn is_one_expression(tokens: &TokenList) -> bool {
    let mut closers = Vec::new();
    for at in 0..tokens.len() {
        match tokens.text(at) {
            "(" => closers.push(")"),
            "[" => closers.push("]"),
            "{" => closers.push("}"),
            closer @ (")" | "]" | "}") if closers.pop() != Some(closer) => return false,
            ";" | "#" | "##" | "\\" => return false,
            _ if tokens.token(at).kind == Kind::UnclosedLiteral => return false,
            _ => {}
        }
    }
    closers.is_empty() && tokens.len() > 0
}

/// The token that says which statement is meant: where the expression was selected, or else where the line begins.
fn anchor_of(peek: &Peek, tokens: &TokenList, line: usize) -> Option<usize> {
    let occurrences = peek.occurrences(tokens, line);
    if (peek.occurrence.is_some() || needs_rest_of_line(peek, tokens, line))
        && let Some(&written) = occurrences.get(peek.occurrence.unwrap_or(0)).or(occurrences.last())
    {
        return Some(written);
    }
    let first = (0..tokens.len()).find(|&at| tokens.token(at).line >= line)?;
    let continues_statement = tokens.text(first) == "}" && matches!(tokens.text(first + 1), "else" | "while");
    Some(if continues_statement && tokens.token(first + 1).line == line { first + 1 } else { first })
}

/// Whether the expression reads memory, which an `if` on its line may guard, or a variable that the line declares.
fn needs_rest_of_line(peek: &Peek, tokens: &TokenList, line: usize) -> bool {
    let expression = TokenList::new(&peek.expression);
    let has = |text: &str| expression.find(0..expression.len(), &[text]).is_some();
    let is_declared = |at: usize| match tokens.before(at, 1) {
        "" | "return" | "else" | "do" | "case" => false,
        "*" | "&" | ">" => tokens.text(at + 1) == "=",
        _ => tokens.token(at - 1).is_name(),
    };
    let mut names = (0..tokens.len()).filter(|&at| tokens.token(at).line == line && tokens.token(at).is_name());
    has("[") || has("->") || expression.text(0) == "*" || names.any(|at| has(tokens.text(at)) && is_declared(at))
}

fn insertion(spot: Spot, call: &str, tokens: &TokenList, source: &str) -> Insertion {
    let end_of = |at: usize| tokens.token(at).range().end;
    let start_of = |at: usize| {
        let start = tokens.token(at).offset;
        if branches::ends_in_pragma(&source[end_of(at - 1)..start]) { end_of(at - 1) } else { start }
    };
    let (offset, text, closing_brace) = match spot {
        Spot::Before(at) => (start_of(at), format!(" {call}; "), None),
        Spot::After(at) => (end_of(at), format!(" {call}; "), None),
        // A macro may stand for several statements, or bring its own semicolon, so braces could take in too much.
        Spot::Around { first, .. } if is_macro_call(tokens, first) => {
            (start_of(first), format!(" if ({call}, false) {{}} else "), None)
        }
        Spot::Around { first, last } => (start_of(first), format!(" {{ {call}; "), Some(end_of(last))),
        Spot::InCondition(bracket) => (end_of(bracket), format!("{call}, "), None),
    };
    Insertion { offset, text, closing_brace, line: source[..offset].matches('\n').count() as u32 + 1 }
}

fn is_macro_call(tokens: &TokenList, first: usize) -> bool {
    let name = tokens.token(first);
    name.is_name() && !name.text.contains(char::is_lowercase) && ["(", ";"].contains(&tokens.text(first + 1))
}

/// Returns the text that is built in place of `source`.
pub fn overlay(source: &str, insertions: &[&Insertion]) -> String {
    // A brace ends a statement, so it comes before whatever goes in front of the next.
    let mut pieces: Vec<_> = insertions.iter().filter_map(|added| Some((added.closing_brace?, " }"))).collect();
    pieces.extend(insertions.iter().map(|added| (added.offset, added.text.as_str())));
    pieces.sort_by_key(|(offset, _)| *offset);
    let mut text = String::new();
    let mut kept_from = 0;
    for (offset, piece) in pieces {
        text += &source[kept_from..offset];
        text += piece;
        kept_from = offset;
    }
    prelude::prepend(HELPER, &(text + &source[kept_from..]))
}
