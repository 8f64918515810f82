//! What the grid map shows for each thread.

use super::peek;
use super::store::Store;
use super::{Shape, Site, ThreadId};

/// More threads than this are not listed or marked one by one.
pub const FEW: usize = 300;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Colouring {
    Printed,
    Count,
    SourceLine,
    /// The nth number in the thread's last line that has one.
    Number(usize),
    /// The thread's last value of a peek, or the nth part of that if it is a vector.
    Peek(usize),
}

/// A launch with no peek is shown as `Printed`.
impl Default for Colouring {
    fn default() -> Self {
        Self::Peek(0)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Plain,
    /// `value` is a number, which may be NaN or infinite.
    Number,
    /// `value` is an index into the legend's categories.
    Category,
    /// The thread is there but has nothing to show.
    Blank,
    /// Set apart from the rest.
    Flagged,
    /// Somewhere else than the rest.
    Aside,
    /// One of a few that would be lost among the rest, though nothing need be wrong with them.
    Rare,
}

/// Packed, since there may be millions.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub struct Cell {
    block: u64,
    thread: u16,
    pub kind: Kind,
    value: f64,
}

impl Cell {
    pub fn new(id: ThreadId, kind: Kind, value: f64) -> Self {
        Self { block: id.block, thread: id.thread, kind, value }
    }

    pub fn value(&self) -> f64 {
        self.value
    }

    pub fn id(&self) -> ThreadId {
        ThreadId { block: self.block, thread: self.thread }
    }
}

/// What each kind of cell, and a missing one, means on this map.
#[derive(Debug, Clone, Default)]
pub struct Meanings {
    pub plain: &'static str,
    pub blank: &'static str,
    pub flagged: &'static str,
    pub aside: &'static str,
    pub rare: &'static str,
    pub missing: &'static str,
    pub categories: Vec<String>,
}

/// Which kinds occur, so that the legend lists no others.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Census {
    pub range: Option<(f64, f64)>,
    pub nan: u64,
    pub infinite: u64,
    pub plain: u64,
    pub blank: u64,
    pub flagged: u64,
    pub aside: u64,
    pub rare: u64,
}

pub struct Cells {
    pub shape: Shape,
    /// Sorted by thread.
    pub list: Vec<Cell>,
    pub meanings: Meanings,
    pub census: Census,
    /// The first few threads that have no cell.
    pub first_missing: Vec<ThreadId>,
}

impl Cells {
    pub fn new(shape: Shape, list: Vec<Cell>, meanings: Meanings) -> Self {
        let mut census = Census::default();
        for cell in &list {
            match cell.kind {
                Kind::Number if cell.value().is_nan() => census.nan += 1,
                Kind::Number if cell.value().is_infinite() => census.infinite += 1,
                Kind::Number => {
                    let value = cell.value();
                    let (low, high) = census.range.unwrap_or((value, value));
                    census.range = Some((low.min(value), high.max(value)));
                }
                Kind::Plain => census.plain += 1,
                Kind::Blank => census.blank += 1,
                Kind::Flagged => census.flagged += 1,
                Kind::Aside => census.aside += 1,
                Kind::Rare => census.rare += 1,
                Kind::Category => {}
            }
        }
        let mut cells = Self { shape, list, meanings, census, first_missing: Vec::new() };
        cells.first_missing = cells.missing().take(cells.missing_count().min(FEW as u128) as usize).collect();
        cells
    }

    pub fn missing_count(&self) -> u128 {
        self.shape.threads().saturating_sub(self.list.len() as u128)
    }

    pub fn missing(&self) -> impl Iterator<Item = ThreadId> {
        let present = self.list.iter().map(|cell| self.shape.ordinal(cell.id()));
        let mut gap_start = 0;
        let gaps = present.chain([self.shape.threads()]).map(move |gap_end| {
            let gap = gap_start..gap_end;
            gap_start = gap_end + 1;
            gap
        });
        gaps.flatten().map(|ordinal| self.shape.nth(ordinal))
    }

    pub fn get(&self, id: ThreadId) -> Option<&Cell> {
        self.list.binary_search_by_key(&id, Cell::id).ok().map(|index| &self.list[index])
    }

    pub fn meaning_of(&self, id: ThreadId) -> String {
        let meanings = &self.meanings;
        let Some(cell) = self.get(id) else { return meanings.missing.into() };
        match cell.kind {
            Kind::Plain => meanings.plain.into(),
            Kind::Blank => meanings.blank.into(),
            Kind::Flagged => meanings.flagged.into(),
            Kind::Aside => meanings.aside.into(),
            Kind::Rare => meanings.rare.into(),
            Kind::Number => cell.value().to_string(),
            Kind::Category => meanings.categories[cell.value() as usize].clone(),
        }
    }

    /// `threads` are those that printed, with their rows, and `kept` the rows that pass the filter.
    /// Both are sorted by thread.
    pub fn of_output<'a>(
        store: &Store,
        shape: Shape,
        threads: impl Iterator<Item = (ThreadId, &'a [u32])> + Clone,
        kept: &[u32],
        colouring: Colouring,
        is_filtered: bool,
    ) -> Self {
        let blank = match colouring {
            Colouring::Number(_) if !is_filtered => "no such number",
            Colouring::Peek(_) if !is_filtered => "not at this peek",
            _ => "filtered out",
        };
        let mut meanings = Meanings { plain: "printed", blank, missing: "silent", ..Meanings::default() };
        let mut sites = Vec::new();
        let mut list = Vec::with_capacity(threads.clone().count());
        let mut rest = kept;
        for (id, rows) in threads {
            // `kept` has the rows in the same order, so this thread's are at the front of what is left.
            let mut count = 0;
            for row in rows {
                if rest.get(count) == Some(row) {
                    count += 1;
                }
            }
            let own = rest.split_off(..count).unwrap_or_default();
            let (kind, value) = colour(store, own, colouring, &mut sites).unwrap_or((Kind::Blank, 0.0));
            list.push(Cell::new(id, kind, value));
        }
        meanings.categories = sites.iter().map(|site| format!("{}:{}", site.file, site.line)).collect();
        Self::new(shape, list, meanings)
    }
}

/// What a thread with these rows shows, if anything. `sites` gathers the legend's categories.
fn colour<'a>(store: &'a Store, rows: &[u32], colouring: Colouring, sites: &mut Vec<&'a Site>) -> Option<(Kind, f64)> {
    let last = *rows.last()?;
    match colouring {
        Colouring::Printed => Some((Kind::Plain, 0.0)),
        Colouring::Count => Some((Kind::Number, rows.len() as f64)),
        Colouring::Number(nth) => {
            let (value, _) = rows.iter().rev().find_map(|&row| numbers(store.line(row).text).nth(nth))?;
            Some((Kind::Number, value))
        }
        Colouring::Peek(part) => {
            let line = store.line(last);
            let expression = &store.peeks().get(&line.site)?.peek.expression;
            let (value, _) = peek::parts(peek::value_in(line.text, expression)).nth(part)?;
            Some((Kind::Number, value))
        }
        Colouring::SourceLine => {
            let site = &store.sites()[store.line(last).site as usize][0];
            let index = sites.iter().position(|known| *known == site).unwrap_or(sites.len());
            if index == sites.len() {
                sites.push(site);
            }
            Some((Kind::Category, index as f64))
        }
    }
}

/// The numbers in a line, each with where it starts. The 2 in `x2` and the dash in `1-2` are not part of one.
/// Scanned by hand, because a regular expression here takes most of the time of colouring a million threads.
pub fn numbers(text: &[u8]) -> impl Iterator<Item = (f64, usize)> {
    let mut at = 0;
    let mut code_end = 0;
    std::iter::from_fn(move || {
        while at < text.len() {
            let start = at;
            // The digits of a colour code are no number, and its last letter is no word.
            if text[start..].starts_with(b"\x1b[") {
                at = run_end(text, start + 2, |byte| byte.is_ascii_digit() || *byte == b';') + 1;
                code_end = at;
                continue;
            }
            let follows_word = start > code_end && is_word(&text[start - 1]);
            if !follows_word && let Some((value, length)) = number_at(&text[start..]) {
                at += length;
                return Some((value, start));
            }
            at += 1;
        }
        None
    })
}

fn is_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

/// Where the run of bytes that starts at `from` ends.
fn run_end(text: &[u8], from: usize, belongs: fn(&u8) -> bool) -> usize {
    from + text.iter().skip(from).take_while(|byte| belongs(byte)).count()
}

/// The number that `text` starts with, and its length.
fn number_at(text: &[u8]) -> Option<(f64, usize)> {
    let start = usize::from(text.starts_with(b"-"));
    let end = match text[start..] {
        // Only `nan` and `inf` will parse.
        [b'n' | b'N' | b'i' | b'I', ..] if run_end(text, start, is_word) == start + 3 => start + 3,
        [b'0', b'x' | b'X', ..] => {
            let end = run_end(text, start + 2, u8::is_ascii_hexdigit);
            let digits = str::from_utf8(&text[start + 2..end]).ok()?;
            return Some((u64::from_str_radix(digits, 16).ok()? as f64, end));
        }
        _ => decimal_end(text, start)?,
    };
    Some((str::from_utf8(&text[..end]).ok()?.parse().ok()?, end))
}

/// Where a number such as `12`, `.5` or `1.5e+03` ends.
fn decimal_end(text: &[u8], start: usize) -> Option<usize> {
    let digits_end = |from| run_end(text, from, u8::is_ascii_digit);
    let mut end = digits_end(start);
    if let [b'.', b'0'..=b'9', ..] = text[end..] {
        end = digits_end(end + 1);
    }
    if end == start {
        return None;
    }
    Some(match text[end..] {
        [b'e' | b'E', b'0'..=b'9', ..] => digits_end(end + 1),
        [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => digits_end(end + 2),
        _ => end,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::output::store::tests::store_of;

    #[test]
    fn numbers_are_read_as_printf_writes_them() {
        let read = |text: &str| format!("{:?}", numbers(text.as_bytes()).map(|(value, _)| value).collect::<Vec<_>>());
        assert_eq!(read("x2=-1.5e+03, (4,5) 1-2 .5 0x1f 7ms"), "[-1500.0, 4.0, 5.0, 1.0, 2.0, 0.5, 31.0, 7.0]");
        assert_eq!(read("info: -nan -inf INF banana"), "[NaN, -inf, inf]");
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn any_printed_double_is_read_back(
            value in proptest::num::f64::NORMAL,
            before in "[a-z]{0,4}[ =(]",
            after in "[ ,)][ -~]{0,4}",
        ) {
            let first = numbers(format!("x{before}{value:e}{after}").as_bytes()).next();
            proptest::prop_assert_eq!(first, Some((value, before.len() + 1)));
        }
    }

    #[test]
    fn threads_are_coloured_by_what_passes_the_filter() {
        let store =
            store_of(&[(0, 0, 3, "v 1"), (0, 0, 4, "v 9"), (0, 2, 3, "v nan"), (0, 3, 3, "none"), (1, 0, 5, "v 4")]);
        let shape = store.launch(1).unwrap().launch.shape;
        let cells = |kept: &[u32], colouring| {
            Cells::of_output(
                &store,
                shape,
                store.per_thread(&[0, 1, 2, 3, 4]).collect::<Vec<_>>().into_iter(),
                kept,
                colouring,
                kept.len() < 5,
            )
        };

        let heat = cells(&[0, 1, 2, 3, 4], Colouring::Number(0));
        assert_eq!(heat.census, Census { range: Some((4.0, 9.0)), nan: 1, blank: 1, ..Census::default() });
        assert_eq!(
            (heat.missing_count(), heat.first_missing[..2].iter().map(|id| id.thread).collect()),
            (124, vec![1, 4])
        );
        assert_eq!(
            cells(&[0, 1, 4], Colouring::Count).census,
            Census { range: Some((1.0, 2.0)), blank: 2, ..Census::default() }
        );
        assert_eq!(cells(&[0, 2, 4], Colouring::SourceLine).meanings.categories, ["a.cu:3", "a.cu:5"]);
    }
}
