//! The filter language: `words "a phrase" /regex/ launch:2 block:1 thread:0..31 warp:0 line:10`.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use super::store::{Line, Store};
use super::{Dim, WARP_SIZE};
use crate::cuda::diagnostics::pattern;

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
    Text(Regex),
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

    fn has_index(&self, flat: u64, size: impl FnOnce() -> Dim) -> bool {
        if self.0.len() == 1 {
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
        let expression = match part("regex") {
            Some(expression) => expression.to_owned(),
            None => regex::escape(part("phrase").unwrap_or(&found[0])),
        };
        let regex = RegexBuilder::new(&expression).case_insensitive(part("regex").is_none()).build();
        regex.map(Self::Text).map_err(|error| {
            let report = error.to_string();
            let reason = report.rsplit("error: ").next().unwrap_or_default();
            format!("/{expression}/ is not a regular expression: {reason}")
        })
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
    pub fn matches(&self, store: &Store, line: &Line) -> bool {
        self.0.iter().all(|term| match term {
            Term::Launch(ranges) => ranges.has(line.launch.into()),
            Term::Block(ranges) => ranges.has_index(line.id.block, || store.shape_of(line).grid),
            Term::Thread(ranges) => ranges.has_index(line.id.thread.into(), || store.shape_of(line).block),
            Term::Warp(ranges) => ranges.has((line.id.thread / WARP_SIZE).into()),
            Term::SourceLine(ranges) => {
                store.sites()[line.site as usize].iter().any(|site| ranges.has(site.line.into()))
            }
            Term::Text(regex) => regex.is_match(line.text),
        })
    }

    /// Lines are read in the order in which they lie in memory, by all cores: jumping about in
    /// thread order costs more than the matching does.
    pub fn apply(&self, store: &Store, rows: &[u32]) -> Vec<u32> {
        if self.0.is_empty() {
            return rows.into();
        }
        let Some((&first, &last)) = rows.iter().min().zip(rows.iter().max()) else { return Vec::new() };
        let mut passes = vec![false; (last - first) as usize + 1];
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let share = passes.len().div_ceil(cores).max(FEWEST_LINES_FOR_A_CORE);
        std::thread::scope(|scope| {
            for (part, start) in passes.chunks_mut(share).zip((first..).step_by(share)) {
                // A regular expression is quickest on the one thread that uses it.
                let filter = self.clone();
                crate::threads::spawn_within(scope, "filter", move || {
                    for (passes, row) in part.iter_mut().zip(start..) {
                        *passes = filter.matches(store, &store.line(row));
                    }
                });
            }
        });
        rows.iter().copied().filter(|row| passes[(row - first) as usize]).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::output::store::tests::store_of;
    use proptest::prelude::*;

    #[test]
    fn each_term_picks_its_lines() {
        let store =
            store_of(&[(0, 0, 10, "Sum 1.5"), (0, 40, 10, "sum a/b"), (1, 2, 12, "1x5 sum"), (1, 63, 12, "thread:9")]);
        for (filter, rows) in [
            ("", &[0, 1, 2, 3][..]),
            ("SUM", &[0, 1, 2]),
            ("1.5", &[0]),
            ("/1.5/", &[0, 2]),
            ("\"sum 1\"", &[0]),
            ("a/b", &[1]),
            ("\"thread:9\"", &[3]),
            ("block:1 sum", &[2]),
            ("block:1,0,0", &[2, 3]),
            ("thread:0..31", &[0, 2]),
            ("thread:40..,*", &[1, 3]),
            ("warp:1", &[1, 3]),
            ("line:12 launch:1", &[2, 3]),
        ] {
            assert_eq!(filter.parse::<Filter>().unwrap().apply(&store, &[0, 1, 2, 3]), rows, "{filter}");
        }
    }

    #[test]
    fn mistakes_are_named() {
        for (filter, words) in [
            ("block:x", "block: takes"),
            ("line:", "line: takes"),
            ("warp:5..1", "warp: takes"),
            ("/(/", "unclosed group"),
        ] {
            assert!(filter.parse::<Filter>().unwrap_err().contains(words), "{filter}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn any_text_in_quotes_finds_itself(text in "[^\"\\p{C}]{0,20}") {
            let filter: Filter = format!("\"{text}\"").parse().unwrap();
            prop_assert_eq!(filter.apply(&store_of(&[(0, 0, 1, &text)]), &[0]), [0]);
        }
    }
}
