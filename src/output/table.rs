//! Which lines are listed, in what order, and how they are grouped.

use std::collections::HashMap;

use super::row_set::RowSet;
use super::store::Store;
use super::{Dim, Shape, ThreadId};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Order {
    /// By launch, block and thread.
    #[default]
    Thread,
    /// As the lines arrived.
    Arrival,
    /// Identical lines as one, with the threads that printed them.
    Folded,
}

#[derive(Default)]
pub struct Table {
    pub rows: Vec<u32>,
    /// Where each entry's rows end; empty unless folded.
    ends: Vec<u32>,
    /// Where, in folded rows, a thread does not follow on from the one before.
    breaks: Vec<u32>,
}

impl Table {
    /// `sorted` is sorted by thread, and has at least the rows of `found`.
    pub fn new(store: &Store, found: &RowSet, sorted: &[u32], order: Order) -> Self {
        match order {
            Order::Arrival => Self::listing(found.to_vec()),
            Order::Thread => Self::listing(found.by_thread(store, sorted)),
            Order::Folded => Self::folded(store, &found.by_thread(store, sorted)),
        }
    }

    /// Lists these rows as they are.
    pub fn listing(rows: Vec<u32>) -> Self {
        Self { rows, ..Self::default() }
    }

    fn folded(store: &Store, rows: &[u32]) -> Self {
        // Identical lines form a group, and groups are numbered as they first appear.
        let mut groups = HashMap::new();
        let mut grouped = Vec::with_capacity(rows.len());
        for &row in rows {
            let line = store.line(row);
            let next_group = groups.len() as u32;
            let group = *groups.entry((line.launch, line.site, line.text)).or_insert(next_group);
            grouped.push((group, row));
        }
        grouped.sort_by_key(|&(group, _)| group);

        let mut table = Self { rows: Vec::with_capacity(rows.len()), ..Self::default() };
        for members in grouped.chunk_by(|(one, _), (next, _)| one == next) {
            table.rows.extend(members.iter().map(|&(_, row)| row));
            table.ends.push(table.rows.len() as u32);
        }
        let ordinal = |row| {
            let line = store.line(row);
            store.shape_of(&line).ordinal(line.id)
        };
        for at in 1..table.rows.len() {
            if ordinal(table.rows[at]) > ordinal(table.rows[at - 1]) + 1 {
                table.breaks.push(at as u32);
            }
        }
        table
    }

    pub fn len(&self) -> usize {
        if self.ends.is_empty() { self.rows.len() } else { self.ends.len() }
    }

    /// One row, or all that a folded entry stands for.
    pub fn entry(&self, index: usize) -> &[u32] {
        &self.rows[self.start(index)..self.start(index + 1)]
    }

    fn start(&self, index: usize) -> usize {
        if self.ends.is_empty() || index == 0 { index } else { self.ends[index - 1] as usize }
    }

    /// The threads of a folded entry, as `blocks 0–3 threads 0–31, block 4 thread 2`, up to `most` ranges.
    pub fn thread_ranges(&self, store: &Store, index: usize, most: usize) -> String {
        let mut start = self.start(index);
        let entry_end = self.start(index + 1);
        let shape = store.shape_of(&store.line(self.rows[start]));
        let id = |at: usize| store.line(self.rows[at]).id;
        let mut breaks = self.breaks[self.breaks.partition_point(|&at| at as usize <= start)..].iter();
        let mut parts = Vec::new();
        while start < entry_end {
            if parts.len() == most {
                parts.push("…".into());
                break;
            }
            let end = breaks.next().map_or(entry_end, |&at| entry_end.min(at as usize));
            parts.push(describe_range(shape, id(start), id(end - 1)));
            start = end;
        }
        parts.join(", ")
    }
}

/// `thread 3`, `threads 0–31`, or with more than one dimension `blocks (0,0,0)–(1,2,0)`.
fn describe_span(noun: &str, size: Dim, from: u64, to: u64) -> String {
    let is_one_dimensional = size.volume() == u64::from(size.0[0]);
    let index = |flat: u64| if is_one_dimensional { flat.to_string() } else { format!("({})", size.unflatten(flat)) };
    if from == to { format!("{noun} {}", index(from)) } else { format!("{noun}s {}–{}", index(from), index(to)) }
}

fn describe_range(shape: Shape, first: ThreadId, last: ThreadId) -> String {
    let describe = |from: ThreadId, to: ThreadId| {
        let blocks = describe_span("block", shape.grid, from.block, to.block);
        let threads = describe_span("thread", shape.block, from.thread.into(), to.thread.into());
        format!("{blocks} {threads}")
    };
    let has_whole_blocks = first.thread == 0 && u64::from(last.thread) + 1 == shape.block.volume();
    if first.block == last.block || has_whole_blocks {
        describe(first, last)
    } else {
        format!("{} to {}", describe(first, first), describe(last, last))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::output::store::tests::store_of;

    #[test]
    fn identical_lines_fold_into_ranges() {
        let store = store_of(&[
            (1, 0, 1, "a"),
            (0, 1, 1, "a"),
            (0, 2, 1, "b"),
            (0, 0, 1, "a"),
            (0, 63, 1, "a"),
            (0, 1, 1, "a"),
        ]);
        let table = Table::new(&store, &RowSet::of_range(0..store.len()), &store.rows_by_thread(), Order::Folded);
        let entries: Vec<_> = (0..table.len()).map(|index| table.thread_ranges(&store, index, 9)).collect();
        assert_eq!(entries, ["block 0 threads 0–1, block 0 thread 63 to block 1 thread 0", "block 0 thread 2"]);
    }
}
