//! Works out views of a run, off the window's thread.
//!
//! A long run's view is published as it grows: the first rows that match, then all rows, and last the map.

use std::path::PathBuf;
use std::sync::Arc;

use super::sorted_lines::SortedLines;
use super::view::{Comparison, Map, Query, View};
use super::view_map;
use crate::cancel::Cancel;
use crate::finding::Result;
use crate::output::KernelLine;
use crate::output::compare::{Pair, compare, extent};
use crate::output::filter::Filter;
use crate::output::store::Store;
use crate::output::table::{Order, Table};

/// A view of no more lines than this is ready within a frame, and is published whole.
const FEW_LINES: usize = 1 << 15;
/// How many lines are tried one by one for the first rows, and how many rows fill any screen.
const FIRST_LINES_TRIED: usize = 1 << 14;
const FIRST_ROWS: usize = 200;

/// A run's number and how far it had come.
pub type Progress = (u64, u64);

pub struct Question {
    pub progress: Progress,
    pub query: Query,
    /// The project's, whose source names the printed numbers.
    pub folder: PathBuf,
    pub store: Store,
    pub unfinished: Vec<KernelLine>,
    /// The run that it is compared with.
    pub other: Option<(Progress, Store)>,
    /// Set once the user has asked for something else.
    pub cancel: Cancel,
}

/// Keeps what a change of filter or colour leaves as it is.
#[derive(Default)]
pub struct Viewer {
    progress: Option<Progress>,
    store: Store,
    sorted: SortedLines,
    /// The run and the number of lines in `sorted`, unless some were unfinished and may yet change.
    settled: Option<(u64, usize)>,
    /// The comparison, and how far the other run had come when it was made.
    pairs: Option<(Progress, Arc<Vec<Pair>>)>,
    shown: Option<Shown>,
}

/// What the window was last given.
struct Shown {
    run: u64,
    query: Query,
    map: Arc<Map>,
}

impl Viewer {
    /// Returns the whole view. `publish` may get earlier forms of it, which still have the last view's map.
    pub fn answer(&mut self, question: Question, publish: &dyn Fn(View)) -> Result<View> {
        let Question { progress, query, folder, store, unfinished, other, cancel } = question;
        if self.progress != Some(progress) {
            self.take_store(progress, store, &unfinished);
        }
        let parsed = query.filter.parse::<Filter>();
        let filter_error = parsed.as_ref().err().cloned();
        let filter = parsed.unwrap_or_default();
        let comparison = other.map(|(progress, other)| self.compare_with(progress, other, query.launch, &filter));

        let store = &self.store;
        let all = self.sorted.rows(store, query.launch);
        let order = query.listed_order();
        let mut view = View {
            run: progress.0,
            store: store.clone(),
            launch: query.launch.and_then(|number| store.launch(number)).map(|stored| stored.launch.clone()),
            table: Arc::default(),
            is_partial: false,
            unfiltered_lines: all.len(),
            map: Arc::default(),
            reach: self.sorted.reach.clone(),
            comparison: comparison.map(Arc::new),
            filter_error,
            query,
        };
        let mut is_in_stages = false;
        if let Some(shown) = &mut self.shown
            && all.len() > FEW_LINES
            && shown.has_other_rows_of_same_launch(&view)
        {
            is_in_stages = true;
            view.map = shown.map.clone();
            shown.query = view.query.clone();
        }

        if is_in_stages && !filter.is_empty() {
            let rows = first_rows(&view, all, &filter);
            if !rows.is_empty() {
                publish(View { table: Arc::new(Table::listing(rows)), is_partial: true, ..view.clone() });
            }
        }
        let found = filter.find(store, view.query.launch, &cancel)?;
        view.table = Arc::new(Table::new(store, &found, all, order));
        if is_in_stages {
            publish(view.clone());
        }
        let kept = if order == Order::Thread { &view.table.rows } else { &found.by_thread(store, all) };
        view.map = Arc::new(view_map::colour(&view, &self.sorted, kept, &folder, &cancel)?);
        self.shown = Some(Shown { run: view.run, query: view.query.clone(), map: view.map.clone() });
        Ok(view)
    }

    fn take_store(&mut self, progress: Progress, mut store: Store, unfinished: &[KernelLine]) {
        let finished = store.len();
        for line in unfinished {
            store.add_line(line);
        }
        // Host output, silent launches and lines past the limit move a run on without adding a row to sort.
        let settled = (store.len() == finished).then_some((progress.0, finished));
        if settled.is_none() || settled != self.settled {
            self.sorted = SortedLines::new(&store);
        }
        self.progress = Some(progress);
        self.settled = settled;
        self.store = store;
        self.pairs = None;
    }

    fn compare_with(&mut self, progress: Progress, other: Store, launch: Option<u32>, filter: &Filter) -> Comparison {
        let pairs = match &self.pairs {
            Some((compared, pairs)) if *compared == progress => pairs.clone(),
            _ => Arc::new(compare(&self.store, &other)),
        };
        self.pairs = Some((progress, pairs.clone()));
        let is_shown = |pair: &&Pair| launch.is_none() || pair.this.as_ref().map(|this| this.number) == launch;
        let passes = |store: &Store, row: Option<u32>| row.is_some_and(|row| filter.matches(store, &store.line(row)));
        let differences = pairs
            .iter()
            .filter(is_shown)
            .flat_map(|pair| &pair.differences)
            .filter(|difference| passes(&self.store, difference.this) || passes(&other, difference.other))
            .copied()
            .collect();
        Comparison { differences, extent: extent(&pairs), other, pairs }
    }
}

impl Shown {
    /// More lines of a live run do not count: its table must not shrink to the first rows each time that they come.
    fn has_other_rows_of_same_launch(&self, view: &View) -> bool {
        let is_comparing = self.query.compare_with.is_some() || view.query.compare_with.is_some();
        let is_same_launch = self.run == view.run && self.query.launch == view.query.launch;
        let has_other_rows = self.query.filter != view.query.filter || self.query.order != view.query.order;
        is_same_launch && has_other_rows && !is_comparing
    }
}

/// The rows that the view's table will start with, as far as a short look finds them. `all` is sorted by thread.
fn first_rows(view: &View, all: &[u32], filter: &Filter) -> Vec<u32> {
    let store = &view.store;
    let passes = |row: &u32| {
        let line = store.line(*row);
        view.query.launch.is_none_or(|launch| line.launch == launch) && filter.matches(store, &line)
    };
    match view.query.listed_order() {
        Order::Thread => all.iter().copied().take(FIRST_LINES_TRIED).filter(passes).take(FIRST_ROWS).collect(),
        Order::Arrival => {
            let launch = view.query.launch.and_then(|number| store.launch(number));
            let rows = launch.map_or(0..store.len() as u32, |launch| launch.rows.clone());
            rows.take(FIRST_LINES_TRIED).filter(passes).take(FIRST_ROWS).collect()
        }
        // A folded row shows a count, which is not known yet.
        Order::Folded => Vec::new(),
    }
}

#[cfg(test)]
mod tests;
