//! The filter language: `words "a phrase" /regex/ launch:2 block:1 thread:0..31 warp:0 line:10`.

mod page_search;
mod text;

use std::ops::{Range, RangeInclusive};
use std::sync::{LazyLock, Mutex};

use super::page::{Line, PAGE_LENGTH, Page};
use super::row_set::{PageRows, RowSet};
use super::store::Store;
use super::{Dim, WARP_SIZE};
use crate::cancel::{Cancel, locked};
use crate::cuda::diagnostics::pattern;
use crate::finding::Result;
use crate::threads;
use text::Text;

const FEWEST_LINES_FOR_A_CORE: usize = 1 << 16;

/// One range of flattened indices, or a range for each axis.
#[derive(Debug, Clone)]
struct Ranges(Vec<RangeInclusive<u64>>);

#[derive(Debug, Clone)]
enum Term {
    Launch(Ranges),
    Block(Ranges),
    Thread(Ranges),
    Warp(Ranges),
    SourceLine(Ranges),
    Text(Text),
}

/// A line must meet every term.
#[derive(Debug, Clone, Default)]
pub struct Filter(Vec<Term>);

/// Reads `3`, `0..31`, `40..`, `..7` or `*`.
fn parse_range(text: &str) -> Option<RangeInclusive<u64>> {
    let range = match text.split_once("..") {
        _ if text == "*" => 0..=u64::MAX,
        None => text.parse().ok()?..=text.parse().ok()?,
        Some(("", high)) => 0..=high.parse().ok()?,
        Some((low, "")) => low.parse().ok()?..=u64::MAX,
        Some((low, high)) => low.parse().ok()?..=high.parse().ok()?,
    };
    if range.is_empty() { None } else { Some(range) }
}

impl Ranges {
    fn parse(term: &str, text: &str, most_axes: usize) -> Result<Self, String> {
        let ranges: Option<Vec<_>> = text.trim_matches(['(', ')']).split(',').map(parse_range).collect();
        if let Some(ranges) = ranges
            && ranges.len() <= most_axes
        {
            return Ok(Self(ranges));
        }
        let example = if most_axes > 1 { "3, 0..31 or 1,0,0" } else { "3 or 0..31" };
        Err(format!("{term}: takes a number or a range, such as {example}"))
    }

    fn has(&self, number: u64) -> bool {
        self.0[0].contains(&number)
    }

    fn is_flat(&self) -> bool {
        self.0.len() == 1
    }

    fn has_line_of(&self, store: &Store, site: u32) -> bool {
        store.sites()[site as usize].iter().any(|site| self.has(site.line.into()))
    }

    fn has_index(&self, flat: u64, size: impl FnOnce() -> Dim) -> bool {
        if self.is_flat() {
            self.has(flat)
        } else {
            self.0.iter().zip(size().unflatten(flat).0).all(|(range, index)| range.contains(&index.into()))
        }
    }
}

impl Term {
    /// `found` is a match of `TERM`.
    fn parse(found: &regex::Captures) -> Result<Self, String> {
        let part = |name| found.name(name).map(|part| part.as_str());
        if let Some(key) = part("key") {
            let ranges = |most_axes| Ranges::parse(key, &found["ranges"], most_axes);
            return Ok(match key {
                "block" => Self::Block(ranges(3)?),
                "thread" => Self::Thread(ranges(3)?),
                "launch" => Self::Launch(ranges(1)?),
                "warp" => Self::Warp(ranges(1)?),
                _ => Self::SourceLine(ranges(1)?),
            });
        }
        Ok(Self::Text(match part("regex") {
            Some(expression) => Text::expression(expression)?,
            None => Text::phrase(part("phrase").unwrap_or(&found[0]))?,
        }))
    }

    fn matches(&self, store: &Store, line: &Line) -> bool {
        match self {
            Self::Launch(ranges) => ranges.has(line.launch.into()),
            Self::Block(ranges) => ranges.has_index(line.id.block, || store.shape_of(line).grid),
            Self::Thread(ranges) => ranges.has_index(line.id.thread.into(), || store.shape_of(line).block),
            Self::Warp(ranges) => ranges.has((line.id.thread / WARP_SIZE).into()),
            Self::SourceLine(ranges) => ranges.has_line_of(store, line.site),
            Self::Text(text) => text.matches(line.text),
        }
    }

    /// Keeps the rows that [`Self::matches`] would, but reads only the column that the term is about.
    fn narrow(&self, store: &Store, page: &Page, rows: &mut PageRows) {
        match self {
            Self::Launch(ranges) => rows.retain(|index| ranges.has(page.launches[index].into())),
            Self::Block(_) => {
                // Finding x, y and z takes divisions, and a warp's lines mostly arrive together.
                let mut last_block = None;
                let mut passes = false;
                rows.retain(|index| {
                    let block = Some((page.launches[index], page.blocks[index]));
                    if block != last_block {
                        last_block = block;
                        passes = self.matches(store, &page.line(index));
                    }
                    passes
                });
            }
            Self::Thread(ranges) if ranges.is_flat() => rows.retain(|index| ranges.has(page.threads[index].into())),
            Self::Warp(ranges) => rows.retain(|index| ranges.has((page.threads[index] / WARP_SIZE).into())),
            Self::SourceLine(ranges) => rows.retain(|index| ranges.has_line_of(store, page.sites[index])),
            Self::Text(text) => text.narrow(page, rows),
            _ => rows.retain(|index| self.matches(store, &page.line(index))),
        }
    }
}

static TERM: LazyLock<regex::Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#""(?<phrase>[^"]*)""#,
        r"|/(?<regex>(?:\\.|[^/\\])+)/(?:\s|$)",
        r"|(?<key>launch|block|thread|warp|line):(?<ranges>\S*)",
        r"|\S+",
    ))
});

impl std::str::FromStr for Filter {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut terms = TERM.captures_iter(text).map(|found| Term::parse(&found)).collect::<Result<Vec<_>, _>>()?;
        // Text is the slowest to match, so it goes last.
        terms.sort_by_key(|term| matches!(term, Term::Text(_)));
        Ok(Self(terms))
    }
}

impl Filter {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn matches(&self, store: &Store, line: &Line) -> bool {
        self.0.iter().all(|term| term.matches(store, line))
    }

    /// The rows that match, of one launch or of all.
    pub fn find(&self, store: &Store, launch: Option<u32>, cancel: &Cancel) -> Result<RowSet> {
        let Some(number) = launch else { return self.scan(store, 0..store.len(), cancel) };
        let Some(stored) = store.launch(number) else { return Ok(RowSet::of_range(0..0)) };
        let mut filter = self.clone();
        if stored.rows.len() > stored.lines as usize {
            filter.0.insert(0, Term::Launch(Ranges(vec![number.into()..=number.into()])));
        }
        filter.scan(store, stored.rows.start as usize..stored.rows.end as usize, cancel)
    }

    /// Terms that keep the same lines, and are quicker on pages like this one.
    fn terms_for(&self, sample: &Page) -> Vec<Term> {
        let mut terms = Vec::new();
        for term in &self.0 {
            if let Term::Text(text) = term {
                terms.extend(text.rarer_end(sample).map(Term::Text));
            }
            terms.push(term.clone());
        }
        terms
    }

    /// Lines are read in the order in which they lie in memory, by all cores: jumping about in
    /// thread order costs more than the matching does.
    fn scan(&self, store: &Store, range: Range<usize>, cancel: &Cancel) -> Result<RowSet> {
        let mut found = RowSet::of_range(range.clone());
        if self.is_empty() || range.is_empty() {
            return Ok(found);
        }
        let terms = self.terms_for(&store.pages()[range.start.midpoint(range.end) / PAGE_LENGTH]);
        let pages = Mutex::new(store.pages().iter().zip(found.pages()).skip(range.start / PAGE_LENGTH));
        let next_page = || locked(&pages).next();
        let narrow_pages = |between_pages: fn()| {
            // A regular expression is quickest on the one thread that uses it.
            let terms = terms.clone();
            while cancel.check().is_ok()
                && let Some((page, mut rows)) = next_page()
            {
                for term in &terms {
                    term.narrow(store, page, &mut rows);
                }
                between_pages();
            }
        };
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        std::thread::scope(|scope| {
            // The extra threads give way to any other, so that the window's need not wait for a core.
            for _ in 1..cores.min(range.len() / FEWEST_LINES_FOR_A_CORE) {
                threads::spawn_within(scope, "filter", || narrow_pages(std::thread::yield_now));
            }
            narrow_pages(|| ());
        });
        drop(pages);
        cancel.check()?;
        Ok(found)
    }
}

#[cfg(test)]
mod tests;
