//! What the Kernel output panel shows of a run.

use std::collections::HashMap;
use std::sync::Arc;

use super::sorted_lines::Reach;
use crate::cancel::Cancel;
use crate::finding::Result;
use crate::output::cells::{Cells, Colouring};
use crate::output::compare::{Difference, Pair};
use crate::output::filter::Filter;
use crate::output::peek::{PeekSite, Summary};
use crate::output::store::Store;
use crate::output::table::{Order, Table};
use crate::output::{KernelLine, Launch, Site, ThreadId};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Query {
    /// `None` for all launches, as one stream.
    pub launch: Option<u32>,
    pub filter: String,
    pub order: Order,
    pub colouring: Colouring,
    /// The peek to colour by. Its line may have moved since, and the launch may have only others.
    pub peek: Option<PeekSite>,
    pub compare_with: Option<u64>,
}

impl Query {
    /// The lines of all launches are listed only as they arrived.
    pub fn listed_order(&self) -> Order {
        if self.launch.is_some() { self.order } else { Order::Arrival }
    }
}

pub struct Comparison {
    pub other: Store,
    /// The first pairs are this run's launches, in order.
    pub pairs: Arc<Vec<Pair>>,
    /// How many threads and launches differ in all.
    pub extent: (u64, u64),
    /// Those of the shown launch that pass the filter.
    pub differences: Vec<Difference>,
}

#[derive(Default)]
pub struct Map {
    pub cells: Option<Arc<Cells>>,
    /// The query's, unless that asks for a peek and the launch has none.
    pub colouring: Colouring,
    /// Those with values in the launch, in the order of the source.
    pub peeks: Vec<Summary>,
    /// The index of the one that `Colouring::Peek` is about.
    pub chosen_peek: usize,
    pub printing_threads: u64,
    /// What to call each number in the listed lines.
    pub number_names: Vec<String>,
}

#[derive(Clone)]
pub struct View {
    pub run: u64,
    pub query: Query,
    pub store: Store,
    pub launch: Option<Launch>,
    pub table: Arc<Table>,
    /// The table has only its first rows, and the rest are still being looked for.
    pub is_partial: bool,
    pub unfiltered_lines: usize,
    /// With many lines, it trails the table by a moment.
    pub map: Arc<Map>,
    pub reach: Arc<HashMap<Site, Reach>>,
    pub comparison: Option<Arc<Comparison>>,
    pub filter_error: Option<String>,
}

impl View {
    /// The table with all its rows. For a partial view that means searching, so this is not for the window's thread.
    pub fn whole_table(&self) -> Result<Arc<Table>> {
        if !self.is_partial {
            return Ok(self.table.clone());
        }
        let filter: Filter = self.query.filter.parse().unwrap_or_default();
        let found = filter.find(&self.store, self.query.launch, &Cancel::default())?;
        Ok(Arc::new(Table::new(&self.store, &found, &self.store.rows_by_thread(), self.query.listed_order())))
    }

    /// How many entries the table lists.
    pub fn len(&self) -> usize {
        self.comparison.as_ref().map_or(self.table.len(), |comparison| comparison.differences.len())
    }

    /// An entry's line, from the other run where only that has it.
    pub fn line(&self, entry: usize) -> KernelLine {
        match self.comparison.as_ref().map(|comparison| (comparison, comparison.differences[entry])) {
            Some((comparison, Difference { this: None, other: Some(row) })) => comparison.other.unpacked(row),
            Some((_, Difference { this: Some(row), .. })) => self.store.unpacked(row),
            _ => self.store.unpacked(self.table.entry(entry)[0]),
        }
    }

    /// An entry's thread on the map.
    pub fn thread(&self, entry: usize) -> Option<ThreadId> {
        let shape = self.launch.as_ref()?.shape;
        let line = self.line(entry);
        (shape.grid.contains(line.block) && shape.block.contains(line.thread))
            .then(|| shape.id(line.block, line.thread))
    }

    pub fn entry_of_thread(&self, id: ThreadId) -> Option<usize> {
        if self.comparison.is_some() {
            return (0..self.len()).find(|&entry| self.thread(entry) == Some(id));
        }
        let rows = &self.table.rows;
        let thread_of = |row: u32| self.store.owner(row).1;
        if self.query.listed_order() == Order::Thread {
            let entry = rows.partition_point(|&row| thread_of(row) < id);
            return (thread_of(*rows.get(entry)?) == id).then_some(entry);
        }
        (0..self.len()).find(|&entry| self.table.entry(entry).iter().any(|&row| thread_of(row) == id))
    }

    pub fn entry_of_row(&self, row: u32) -> Option<usize> {
        match &self.comparison {
            Some(comparison) => comparison.differences.iter().position(|difference| difference.this == Some(row)),
            None => (0..self.len()).find(|&entry| self.table.entry(entry).contains(&row)),
        }
    }

    /// The first entry of a printf, among `thread`'s if it has one there.
    pub fn entry_of_site(&self, site: &Site, thread: Option<ThreadId>) -> Option<usize> {
        if self.comparison.is_some() {
            return None;
        }
        let has_site: Vec<_> = self.store.sites().iter().map(|sites| sites.contains(site)).collect();
        let lines = (0..self.table.len()).map(|entry| (entry, self.store.line(self.table.entry(entry)[0])));
        let mut at_site = lines.filter(|(_, line)| has_site[line.site as usize]);
        let first = at_site.clone().next();
        thread.and_then(|id| at_site.find(|(_, line)| line.id == id)).or(first).map(|(entry, _)| entry)
    }
}
