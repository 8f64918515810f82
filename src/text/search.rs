//! What to look for, in one file or in all.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex, RegexBuilder};
use ropey::Rope;

use super::{Buffer, Change};
use crate::cuda::diagnostics::pattern;
use crate::words::grouped;

const MOST_MATCHES: usize = 500_000;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Query {
    pub text: String,
    pub is_regex: bool,
    pub match_case: bool,
    pub whole_word: bool,
}

impl Query {
    /// `^` and `$` match at the ends of every line. The error is a sentence for the user.
    pub fn compile(&self) -> Result<Regex, String> {
        let build = |pattern: &str| {
            let built =
                RegexBuilder::new(pattern).case_insensitive(!self.match_case).multi_line(true).crlf(true).build();
            built.map_err(|error| match error {
                // The lines before the last only draw the pattern.
                regex::Error::Syntax(report) => {
                    format!("Not a regular expression: {}.", report.rsplit("error: ").next().unwrap_or_default())
                }
                _ => "This is too much to search for. Shorten it, or repeat less in it.".into(),
            })
        };
        let pattern = if self.is_regex { self.text.clone() } else { regex::escape(&self.text) };
        // The pattern is checked alone first, since a group around it could hide a stray parenthesis.
        let alone = build(&pattern)?;
        if self.whole_word { build(&format!(r"\b{{start-half}}(?:{pattern})\b{{end-half}}")) } else { Ok(alone) }
    }
}

/// Where a query matches in one version of a text.
#[derive(Default)]
pub struct Matches {
    pub ranges: Vec<Range<usize>>,
    /// The regular expression and the text, for a replacement that names groups.
    searched: Option<(Regex, String)>,
}

impl Matches {
    /// The error is a sentence for the user.
    pub fn find(rope: &Rope, query: &Query) -> Result<Self, String> {
        if query.text.is_empty() {
            return Ok(Self::default());
        }
        let regex = query.compile()?;
        let text = String::from(rope);
        // Matches come in order, so each position in characters is counted on from the last.
        let mut counted_bytes = 0;
        let mut counted_characters = 0;
        let mut position = |byte: usize| {
            counted_characters += text[counted_bytes..byte].chars().count();
            counted_bytes = byte;
            counted_characters
        };
        let found = regex.find_iter(&text).take(MOST_MATCHES + 1);
        let ranges: Vec<_> = found.map(|found| position(found.start())..position(found.end())).collect();
        if ranges.len() > MOST_MATCHES {
            return Err(format!(
                "There are over {} matches. Search for something longer.",
                grouped(MOST_MATCHES as u64)
            ));
        }
        Ok(Self { ranges, searched: query.is_regex.then_some((regex, text)) })
    }

    /// Which match is exactly this range.
    pub fn index_of(&self, range: &Range<usize>) -> Option<usize> {
        self.ranges.binary_search_by_key(&(range.start, range.end), |found| (found.start, found.end)).ok()
    }

    /// The first match that starts at or after `at`. It wraps around to the start of the text.
    pub fn from(&self, at: usize) -> Option<&Range<usize>> {
        self.ranges.get(self.ranges.partition_point(|found| found.start < at)).or(self.ranges.first())
    }

    /// The last match that starts before `at`. It wraps around to the end of the text.
    pub fn before(&self, at: usize) -> Option<&Range<usize>> {
        self.ranges[..self.ranges.partition_point(|found| found.start < at)].last().or(self.ranges.last())
    }

    /// What replaces some of the matches. After a regular expression, `$1`, `\n` and `\t` have their meanings.
    pub fn replacements(&self, buffer: &Buffer, which: Range<usize>, replacement: &str) -> Vec<Change> {
        let template = buffer.with_own_line_ends(&template(replacement));
        let replaced = |range: &Range<usize>| {
            let Some((regex, text)) = &self.searched else { return Change::new(range.clone(), replacement) };
            let mut expanded = String::new();
            if let Some(groups) = regex.captures_at(text, buffer.rope().char_to_byte(range.start)) {
                groups.expand(&template, &mut expanded);
            }
            Change::new(range.clone(), expanded)
        };
        self.ranges[which].iter().map(replaced).collect()
    }
}

/// Resolves escapes, and braces group numbers: the library would read `$1x` as a group named `1x`.
fn template(replacement: &str) -> String {
    static SPECIAL: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$\$|\$[0-9]+|\\[nt\\]"));
    let resolved = |found: &Captures| match &found[0] {
        "$$" => "$$".into(),
        r"\n" => "\n".into(),
        r"\t" => "\t".into(),
        r"\\" => r"\".into(),
        group => format!("${{{}}}", &group[1..]),
    };
    SPECIAL.replace_all(replacement, resolved).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn query(text: &str, options: &str) -> Query {
        let [is_regex, match_case, whole_word] = ['r', 'c', 'w'].map(|letter| options.contains(letter));
        Query { text: text.into(), is_regex, match_case, whole_word }
    }

    #[test]
    fn options_decide_what_matches() {
        for (text, options, count) in [("a.", "", 2), ("a.", "c", 1), ("a.", "r", 3), ("a", "w", 2), ("b$", "r", 1)] {
            let found = query(text, options).compile().unwrap().find_iter("a. A. ab\r\n").count();
            assert_eq!(found, count, "{text} {options}");
        }
    }

    #[test]
    fn replacing_fills_in_groups_and_is_one_step() {
        for (options, expected) in [("r", "é 1x$\r\n 22x$\r\n\r\n"), ("", "é a1 a22\r\n")] {
            let mut buffer = Buffer::new("é a1 a22\r\n");
            let matches = Matches::find(buffer.rope(), &query(r"a(\d+)", options)).unwrap();
            buffer.change(matches.replacements(&buffer, 0..matches.ranges.len(), r"$1x$$\n"));
            assert_eq!(buffer.rope(), expected);
            buffer.undo();
            assert_eq!(buffer.rope(), "é a1 a22\r\n");
        }
    }

    #[test]
    fn too_many_matches_are_refused() {
        let refusal = Matches::find(&Rope::from("a".repeat(MOST_MATCHES + 1)), &query("a", "c")).err().unwrap();
        assert!(refusal.contains("over 500,000 matches"));
    }

    #[test]
    fn a_bad_pattern_is_explained_in_one_line() {
        assert_eq!(query("a)(", "rw").compile().unwrap_err(), "Not a regular expression: unopened group.");
    }
}
