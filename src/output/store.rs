//! A run's launches and lines, packed tightly. A clone is cheap, so other threads work on snapshots.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use super::page::{Line, PAGE_LENGTH, Page};
use super::peek::{PeekSite, Summary};
use super::{KernelLine, Launch, Shape, Site, ThreadId};

pub const MOST_LINES: usize = 12_000_000;
pub const MOST_TEXT_BYTES: usize = 1 << 30;
pub const MOST_LAUNCHES: usize = 1_000_000;

#[derive(Clone)]
pub struct StoredLaunch {
    pub launch: Launch,
    pub lines: u32,
    /// From its first line to its last. Other launches may have lines in between.
    pub rows: Range<u32>,
}

/// The printfs of a line, and the expression if it is a peek's.
type SiteKey = (Vec<Site>, Option<Arc<str>>);

/// Only the last page of each kind is copied when a snapshot shares it.
#[derive(Clone, Default)]
pub struct Store {
    pages: Vec<Arc<Page>>,
    launches: Vec<Arc<Vec<StoredLaunch>>>,
    sites: Arc<Vec<Vec<Site>>>,
    site_numbers: Arc<HashMap<SiteKey, u32>>,
    peeks: BTreeMap<u32, Summary>,
    latest_site: u32,
    text_bytes: usize,
    /// Lines that came after a limit above was reached.
    pub dropped_lines: u64,
    pub dropped_launches: u64,
}

impl Store {
    pub fn len(&self) -> usize {
        self.pages.last().map_or(0, |last| (self.pages.len() - 1) * PAGE_LENGTH + last.len())
    }

    pub(super) fn pages(&self) -> &[Arc<Page>] {
        &self.pages
    }

    pub fn launch_count(&self) -> usize {
        self.launches.last().map_or(0, |last| (self.launches.len() - 1) * PAGE_LENGTH + last.len())
    }

    pub fn launch(&self, number: u32) -> Option<&StoredLaunch> {
        let index = (number as usize).checked_sub(1)?;
        self.launches.get(index / PAGE_LENGTH)?.get(index % PAGE_LENGTH)
    }

    pub fn launches(&self) -> impl Iterator<Item = &StoredLaunch> {
        self.launches.iter().flat_map(|page| page.iter())
    }

    pub fn shape_of(&self, line: &Line) -> Shape {
        let index = line.launch as usize - 1;
        self.launches[index / PAGE_LENGTH][index % PAGE_LENGTH].launch.shape
    }

    /// By a line's `site`: the printf that began it, then any that added to it.
    pub fn sites(&self) -> &[Vec<Site>] {
        &self.sites
    }

    /// By the `site` of their lines.
    pub fn peeks(&self) -> &BTreeMap<u32, Summary> {
        &self.peeks
    }

    fn expression_at(&self, site: u32) -> Option<&Arc<str>> {
        Some(&self.peeks.get(&site)?.peek.expression)
    }

    #[inline]
    pub fn line(&self, row: u32) -> Line<'_> {
        self.pages[row as usize / PAGE_LENGTH].line(row as usize % PAGE_LENGTH)
    }

    /// The launch and the thread that printed a row.
    #[inline]
    pub fn owner(&self, row: u32) -> (u32, ThreadId) {
        let page = &self.pages[row as usize / PAGE_LENGTH];
        let index = row as usize % PAGE_LENGTH;
        (page.launches[index], page.id(index))
    }

    pub fn add_launch(&mut self, launch: Launch) {
        if self.launch_count() == MOST_LAUNCHES {
            self.dropped_launches += 1;
            return;
        }
        if self.launch_count().is_multiple_of(PAGE_LENGTH) {
            self.launches.push(Arc::default());
        }
        if let Some(page) = self.launches.last_mut() {
            Arc::make_mut(page).push(StoredLaunch { launch, lines: 0, rows: 0..0 });
        }
    }

    /// Counts the lines that were not kept, too.
    #[cfg(any(feature = "gui", test))]
    pub fn lines_printed(&self) -> u64 {
        self.len() as u64 + self.dropped_lines
    }

    pub fn add_line(&mut self, line: &KernelLine) {
        let has_room =
            self.dropped_lines == 0 && self.len() < MOST_LINES && self.text_bytes + line.text.len() <= MOST_TEXT_BYTES;
        let shape = match self.launch(line.launch) {
            Some(stored) if has_room => stored.launch.shape,
            _ => {
                self.dropped_lines += 1;
                return;
            }
        };
        let index = line.launch as usize - 1;
        let row = self.len() as u32;
        let stored = &mut Arc::make_mut(&mut self.launches[index / PAGE_LENGTH])[index % PAGE_LENGTH];
        if stored.lines == 0 {
            stored.rows.start = row;
        }
        stored.rows.end = row + 1;
        stored.lines += 1;
        let site = self.site_number(line);
        if let Some(expression) = &line.peek {
            let first = || Summary::new(PeekSite { site: line.site.clone(), expression: expression.clone() }, row);
            self.peeks.entry(site).or_insert_with(first).add(row, &line.text);
        }
        if self.len().is_multiple_of(PAGE_LENGTH) {
            self.pages.push(Arc::default());
        }
        let Some(page) = self.pages.last_mut().map(Arc::make_mut) else { return };
        page.push(Line { launch: line.launch, id: shape.id(line.block, line.thread), site, text: &line.text });
        self.text_bytes += line.text.len();
    }

    fn site_number(&mut self, line: &KernelLine) -> u32 {
        let sites = std::iter::once(&line.site).chain(&line.continued_at);
        // Lines mostly come in runs from one printf, and this saves hashing its file's name for each.
        if self.sites.get(self.latest_site as usize).is_some_and(|latest| latest.iter().eq(sites.clone()))
            && self.expression_at(self.latest_site) == line.peek.as_ref()
        {
            return self.latest_site;
        }
        let key: SiteKey = (sites.cloned().collect(), line.peek.clone());
        if let Some(&known) = self.site_numbers.get(&key) {
            self.latest_site = known;
        } else {
            self.latest_site = self.sites.len() as u32;
            Arc::make_mut(&mut self.sites).push(key.0.clone());
            Arc::make_mut(&mut self.site_numbers).insert(key, self.latest_site);
        }
        self.latest_site
    }

    pub fn unpacked(&self, row: u32) -> KernelLine {
        let line = self.line(row);
        let (block, thread) = self.shape_of(&line).indices(line.id);
        let sites = &self.sites[line.site as usize];
        KernelLine {
            launch: line.launch,
            block,
            thread,
            site: sites[0].clone(),
            continued_at: sites[1..].into(),
            text: line.text.to_vec(),
            peek: self.expression_at(line.site).cloned(),
        }
    }

    /// All rows by launch and thread; each thread's stay in their order.
    pub fn rows_by_thread(&self) -> Vec<u32> {
        self.sorted_by_thread(0..self.len() as u32)
    }

    pub fn sorted_by_thread(&self, rows: impl Iterator<Item = u32>) -> Vec<u32> {
        // Plain numbers sort quickest. From the top: 28 bits for the launch, 64 for the block, 12 for the thread
        // and 24 for the row.
        let key = |row: u32| {
            let (launch, id) = self.owner(row);
            u128::from(launch) << 100
                | u128::from(id.block) << 36
                | u128::from(id.thread & 0xfff) << 24
                | u128::from(row)
        };
        let mut keys: Vec<_> = rows.map(key).collect();
        keys.sort_unstable();
        keys.iter().map(|key| *key as u32 & 0xff_ffff).collect()
    }

    /// One launch's part of rows that are sorted by thread.
    pub fn of_launch<'a>(&self, rows: &'a [u32], number: u32) -> &'a [u32] {
        let start = |number| rows.partition_point(|&row| self.line(row).launch < number);
        &rows[start(number)..start(number + 1)]
    }

    /// Splits rows that are sorted by thread into each thread's.
    pub fn per_thread<'a>(&'a self, mut rows: &'a [u32]) -> impl Iterator<Item = (ThreadId, &'a [u32])> {
        std::iter::from_fn(move || {
            let (launch, id) = self.owner(*rows.first()?);
            let others = rows[1..].iter().take_while(|&&row| self.owner(row) == (launch, id)).count();
            Some((id, rows.split_off(..=others)?))
        })
    }
}

// `sorted_by_thread` has 24 bits for a row.
const _: () = assert!(MOST_LINES <= 1 << 24);

#[cfg(test)]
pub mod tests {
    use super::*;
    use crate::output::Dim;

    /// One launch of 2 blocks of 64 threads; each line is `(block, thread, source line, text)`.
    pub fn store_of(lines: &[(u32, u32, u32, &str)]) -> Store {
        let mut store = Store::default();
        store.add_launch(Launch {
            number: 1,
            kernel: Some("k".into()),
            shape: Shape { grid: Dim([2, 1, 1]), block: Dim([64, 1, 1]) },
            error: None,
            plain_text: false,
        });
        for &(block, thread, line, text) in lines {
            let site = Site { file: "a.cu".into(), line };
            store.add_line(&KernelLine {
                launch: 1,
                block: Dim([block, 0, 0]),
                thread: Dim([thread, 0, 0]),
                site,
                continued_at: Vec::new(),
                text: text.into(),
                peek: None,
            });
        }
        store
    }

    /// Short lines of awkward bytes, from three launches that overlap. One seed in four has newlines inside lines.
    pub fn random_store(seed: u64, lines: usize) -> Store {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut store = Store::default();
        let shape = Shape { grid: Dim([3, 2, 1]), block: Dim([40, 2, 1]) };
        for number in 1..=3 {
            store.add_launch(Launch { number, kernel: None, shape, error: None, plain_text: false });
        }
        // The second last is the Kelvin sign, whose lower case is k.
        let texts = ["a", "b", "B", "7", " ", "\r", "é", "\u{212a}", if seed.is_multiple_of(4) { "\n" } else { "a" }];
        let pieces: Vec<&[u8]> = texts.map(str::as_bytes).into_iter().chain([&b"\x80"[..], b"\xc3"]).collect();
        for row in 0..lines {
            let (block, thread) = shape.indices(shape.nth(random.u128(..shape.threads())));
            let text = (0..random.usize(..5)).flat_map(|_| pieces[random.usize(..pieces.len())]).copied().collect();
            store.add_line(&KernelLine {
                launch: 1 + (2 * row / lines) as u32 + random.u32(..2),
                block,
                thread,
                site: Site { file: "a.cu".into(), line: random.u32(1..4) },
                continued_at: Vec::new(),
                text,
                peek: None,
            });
        }
        store
    }

    #[test]
    fn lines_keep_their_text_across_pages_and_snapshots() {
        let texts: Vec<_> = (0..PAGE_LENGTH + 5).map(|number| number.to_string()).collect();
        let mut store = store_of(&texts.iter().map(|text| (1, 3, 7, text.as_str())).collect::<Vec<_>>());
        let snapshot = store.clone();
        store.add_line(&store.unpacked(0));
        assert_eq!((snapshot.len(), store.len()), (texts.len(), texts.len() + 1));
        assert!(texts.iter().zip(0..).all(|(text, row)| snapshot.line(row).text == text.as_bytes()));
    }

    #[test]
    fn sorting_keeps_each_threads_order() {
        assert_eq!(
            store_of(&[(1, 0, 1, ""), (0, 5, 1, "z"), (0, 2, 1, ""), (0, 5, 1, "a")]).rows_by_thread(),
            [2, 1, 3, 0]
        );
    }

    #[test]
    fn lines_past_the_limit_are_counted() {
        let mut store = Store { text_bytes: MOST_TEXT_BYTES, ..store_of(&[(0, 0, 1, "kept")]) };
        store.add_line(&store.unpacked(0));
        assert_eq!((store.len(), store.dropped_lines, store.lines_printed()), (1, 1, 2));
    }
}
