//! Python's indentation.

use std::ops::Range;

use super::buffer::{Buffer, Change};
use super::motion;
use super::typing::NextLine;
use crate::python::source::masked;

/// After these, nothing more of their block is run.
const BLOCK_ENDS: [&str; 5] = ["return", "pass", "break", "continue", "raise"];
/// The keywords that go on with a statement, each with those that it may follow.
const CLAUSES: [(&str, &[&str]); 4] = [
    ("else", &["if", "elif", "for", "while", "except"]),
    ("elif", &["if", "elif"]),
    ("except", &["try", "except"]),
    ("finally", &["try", "except", "else"]),
];

impl Buffer {
    pub fn break_python_line(&mut self, unit: &str) {
        let code = masked(&self.rope.to_string());
        self.break_line_by(|rope, selected| {
            let [start, end] = [selected.start, selected.end].map(|at| rope.char_to_byte(at));
            let before = &code[..start];
            let has_no_code = before[line_start(before)..].trim().is_empty();
            // A string of several lines is likely to hold CUDA.
            let is_in_string = before.ends_with('"') && code[start..].starts_with('"');
            if has_no_code || is_in_string {
                return NextLine::in_braces(rope, selected, unit);
            }
            next_line(&code, start..end, unit)
        });
    }

    /// Lines up an `else:` or a closing bracket that has just been typed with what it belongs to.
    pub fn align_python_lines(&mut self) {
        let code = masked(&self.rope.to_string());
        let mut changes = Vec::new();
        for selection in &self.selections {
            let line = self.rope.char_to_line(selection.cursor);
            let present = motion::indentation(&self.rope, line);
            if let Some(wanted) = aligned_indentation(&code[..self.rope.char_to_byte(selection.cursor)])
                && wanted != present
            {
                let start = self.rope.line_to_char(line);
                changes.push(Change::new(start..start + present.len(), wanted));
            }
        }
        changes.dedup_by_key(|change| change.range.start);
        self.change_around_selections(changes);
    }
}

fn line_start(code: &str) -> usize {
    code.rfind('\n').map_or(0, |end| end + 1)
}

fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches(motion::is_blank).len()]
}

fn first_word(line: &str) -> &str {
    line.trim_start().split(|letter: char| !letter.is_alphanumeric() && letter != '_').next().unwrap_or_default()
}

/// Returns where the last statement of masked code begins, and where its innermost open bracket is.
fn last_statement(code: &str) -> (usize, Option<usize>) {
    let mut start = 0;
    let mut open = Vec::new();
    for (at, letter) in code.char_indices() {
        match letter {
            '(' | '[' | '{' => open.push(at),
            ')' | ']' | '}' => drop(open.pop()),
            '\n' if open.is_empty() && !code[..at].trim_end_matches('\r').ends_with('\\') => start = at + 1,
            _ => {}
        }
    }
    (start, open.pop())
}

fn next_line(code: &str, selected: Range<usize>, unit: &str) -> NextLine {
    let before = &code[..selected.start];
    let line = &before[line_start(before)..];
    let plain = |indentation: String| NextLine { indentation, closing: None };
    let own = indentation(line);
    let (start, bracket) = last_statement(before);
    match bracket {
        Some(bracket) if bracket < line_start(before) => plain(own.into()),
        Some(bracket) if before[bracket + 1..].trim().is_empty() => {
            let is_closed_next = code[selected.end..].starts_with([')', ']', '}']);
            NextLine { indentation: format!("{own}{unit}"), closing: is_closed_next.then(|| own.into()) }
        }
        Some(bracket) => {
            let width = before[line_start(before) + own.len()..=bracket].chars().count();
            plain(format!("{own}{}", " ".repeat(width)))
        }
        None => {
            let statement = before[start..].trim_end();
            let base = indentation(statement);
            let is_whole = code[selected.end..].lines().next().is_none_or(|rest| rest.trim().is_empty());
            if statement.ends_with([':', '\\']) {
                plain(format!("{base}{unit}"))
            } else if is_whole && BLOCK_ENDS.contains(&first_word(statement)) {
                plain(base.strip_suffix(unit).unwrap_or(base).into())
            } else {
                plain(base.into())
            }
        }
    }
}

/// `before` is masked, and ends with the character that was typed.
fn aligned_indentation(before: &str) -> Option<&str> {
    let (above, line) = before.split_at(line_start(before));
    let (start, bracket) = last_statement(above);
    if matches!(line.trim_start(), ")" | "]" | "}") {
        return Some(indentation(&above[line_start(&above[..bracket?])..]));
    }
    if start != above.len() || !line.ends_with(':') || last_statement(line).1.is_some() {
        return None;
    }
    let (_, partners) = CLAUSES.iter().find(|(keyword, _)| *keyword == first_word(line))?;
    let mut deepest = indentation(line).len();
    for earlier in above.lines().rev().filter(|line| !first_word(line).is_empty()) {
        let depth = indentation(earlier).len();
        if depth > deepest {
            continue;
        }
        if partners.contains(&first_word(earlier)) {
            return Some(indentation(earlier));
        }
        deepest = depth.checked_sub(1)?;
    }
    None
}
