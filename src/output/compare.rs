//! Compares two runs thread by thread, whatever order their lines arrived in.

use std::collections::{HashMap, VecDeque};

use super::store::Store;
use super::{Dim, Launch, ThreadId};

/// One line of one thread that differs, as its row in this run and in the other.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Difference {
    pub this: Option<u32>,
    pub other: Option<u32>,
}

/// A kernel's nth launch in this run, and its nth launch in the other.
#[derive(Debug, PartialEq, Eq)]
pub struct Pair {
    pub this: Option<Launch>,
    pub other: Option<Launch>,
    pub differing_threads: u64,
    pub differences: Vec<Difference>,
}

impl Pair {
    pub fn differs(&self) -> bool {
        let outline = |launch: &Option<Launch>| launch.as_ref().map(|launch| (launch.shape, launch.error.clone()));
        self.differing_threads > 0 || outline(&self.this) != outline(&self.other)
    }
}

/// How many threads, and how many launches, differ.
pub fn extent(pairs: &[Pair]) -> (u64, u64) {
    let threads = pairs.iter().map(|pair| pair.differing_threads).sum();
    let launches = pairs.iter().filter(|pair| pair.differs()).count();
    (threads, launches as u64)
}

/// This run's launches in order, then those that only the other has.
pub fn compare(this: &Store, other: &Store) -> Vec<Pair> {
    let mut unmatched: HashMap<&str, VecDeque<&Launch>> = HashMap::new();
    for stored in other.launches() {
        unmatched.entry(stored.launch.name()).or_default().push_back(&stored.launch);
    }
    let this_run = Run::new(this);
    let other_run = Run::new(other);
    let mut pairs = Vec::new();
    for stored in this.launches() {
        let counterpart = unmatched.get_mut(stored.launch.name()).and_then(VecDeque::pop_front);
        pairs.push(compare_launch(&this_run, Some(&stored.launch), &other_run, counterpart));
    }
    let mut only_other: Vec<_> = unmatched.into_values().flatten().collect();
    only_other.sort_by_key(|launch| launch.number);
    for launch in only_other {
        pairs.push(compare_launch(&this_run, None, &other_run, Some(launch)));
    }
    pairs
}

struct Run<'a> {
    store: &'a Store,
    /// Sorted by thread.
    rows: Vec<u32>,
}

/// A block's and a thread's indices, z first. It orders threads alike in launches of different shapes.
type Position = ([u32; 3], [u32; 3]);

fn position(launch: &Launch, id: ThreadId) -> Position {
    let z_first = |Dim([x, y, z])| [z, y, x];
    let (block, thread) = launch.shape.indices(id);
    (z_first(block), z_first(thread))
}

impl<'a> Run<'a> {
    fn new(store: &'a Store) -> Self {
        Self { store, rows: store.rows_by_thread() }
    }

    /// Each thread of the launch that printed, with its rows.
    fn threads(&self, launch: Option<&'a Launch>) -> impl Iterator<Item = (Position, &[u32])> {
        launch.into_iter().flat_map(move |launch| {
            let rows = self.store.of_launch(&self.rows, launch.number);
            self.store.per_thread(rows).map(move |(id, rows)| (position(launch, id), rows))
        })
    }

    fn text(&self, row: Option<u32>) -> Option<&[u8]> {
        Some(self.store.line(row?).text)
    }
}

fn compare_launch<'a>(
    this_run: &'a Run,
    this: Option<&'a Launch>,
    other_run: &'a Run,
    other: Option<&'a Launch>,
) -> Pair {
    let mut pair = Pair { this: this.cloned(), other: other.cloned(), differing_threads: 0, differences: Vec::new() };
    let mut these = this_run.threads(this).peekable();
    let mut others = other_run.threads(other).peekable();
    // Both are sorted, so the earlier of their next threads is the next that printed in either run.
    while let Some(next) = these.peek().into_iter().chain(others.peek()).map(|(position, _)| *position).min() {
        let (_, this_rows) = these.next_if(|(position, _)| *position == next).unwrap_or_default();
        let (_, other_rows) = others.next_if(|(position, _)| *position == next).unwrap_or_default();
        let known = pair.differences.len();
        for index in 0..this_rows.len().max(other_rows.len()) {
            let line = Difference { this: this_rows.get(index).copied(), other: other_rows.get(index).copied() };
            if this_run.text(line.this) != other_run.text(line.other) {
                pair.differences.push(line);
            }
        }
        if pair.differences.len() > known {
            pair.differing_threads += 1;
        }
    }
    pair
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::output::store::tests::store_of;

    #[test]
    fn order_of_arrival_and_source_lines_do_not_matter() {
        let pairs = compare(&store_of(&[(0, 0, 1, "a"), (1, 0, 1, "b")]), &store_of(&[(1, 0, 2, "b"), (0, 0, 2, "a")]));
        assert!(pairs.len() == 1 && !pairs[0].differs());
    }

    #[test]
    fn changed_missing_and_extra_lines_are_listed() {
        let this = store_of(&[(0, 0, 1, "same"), (0, 0, 1, "new"), (0, 1, 1, "only here")]);
        let other = store_of(&[(1, 9, 1, "only there"), (0, 0, 1, "same"), (0, 0, 1, "old")]);
        let pair = compare(&this, &other).remove(0);
        let rows: Vec<_> = pair.differences.iter().map(|line| (line.this, line.other)).collect();
        assert_eq!((pair.differing_threads, rows), (3, vec![(Some(1), Some(2)), (Some(2), None), (None, Some(0))]));
    }
}
