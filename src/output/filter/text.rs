//! A term about what a line says: a word, a phrase or a regular expression.

use memchr::memmem;
use regex::bytes::{Regex, RegexBuilder};

use super::page_search::PageSearch;
use crate::output::page::Page;
use crate::output::row_set::PageRows;

/// Searching a page costs about as much as trying one in this many of its lines.
const SPARSE: usize = 16;
/// A search stops wherever this many of a phrase's first bytes occur.
const START_LENGTH: usize = 3;
const SAMPLE_BYTES: usize = 1 << 14;
const MOST_STARTS_TRIED: usize = 64;

#[derive(Debug, Clone)]
pub struct Text {
    regex: Regex,
    page_search: Option<PageSearch>,
    phrase: Option<String>,
}

impl Text {
    pub fn expression(expression: &str) -> Result<Self, String> {
        Self::new(expression, false)
    }

    /// It matches in either case.
    pub fn phrase(phrase: &str) -> Result<Self, String> {
        Ok(Self { phrase: Some(phrase.into()), ..Self::new(&regex::escape(phrase), true)? })
    }

    fn new(expression: &str, ignores_case: bool) -> Result<Self, String> {
        let regex = RegexBuilder::new(expression).case_insensitive(ignores_case).build().map_err(|error| {
            let report = error.to_string();
            let reason = report.rsplit("error: ").next().unwrap_or_default();
            format!("/{expression}/ is not a regular expression: {reason}")
        })?;
        Ok(Self { regex, page_search: PageSearch::new(expression, ignores_case), phrase: None })
    }

    pub fn matches(&self, text: &[u8]) -> bool {
        self.regex.is_match(text)
    }

    pub fn narrow(&self, page: &Page, rows: &mut PageRows) {
        match &self.page_search {
            Some(search) if !page.has_inner_newline && rows.len() > page.len() / SPARSE => {
                rows.retain_found(|first| search.next_match(page, first));
            }
            _ => rows.retain(|index| self.matches(page.line(index).text)),
        }
    }

    /// The end of a phrase, if that is far rarer in `sample` than its start, and so quicker to search for first.
    /// Lines from one printf all start alike, and a search for `sum 1234` would stop at every `sum`.
    pub fn rarer_end(&self, sample: &Page) -> Option<Self> {
        let phrase = self.phrase.as_ref()?;
        let lower_case = phrase.to_ascii_lowercase();
        let sample = sample.text()[..sample.text().len().min(SAMPLE_BYTES)].to_ascii_lowercase();
        let mut starts = Vec::new();
        for (at, bytes) in lower_case.as_bytes().windows(START_LENGTH).enumerate().take(MOST_STARTS_TRIED) {
            if phrase.is_char_boundary(at) {
                starts.push((memmem::find_iter(&sample, bytes).count(), at));
            }
        }
        let &(usual, _) = starts.first()?;
        let &(fewest, at) = starts.iter().min()?;
        if fewest < usual / SPARSE { Self::phrase(&phrase[at..]).ok() } else { None }
    }
}
