//! A run's lines sorted by thread, with all else about them that no filter or colouring changes.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use crate::cancel::Cancel;
use crate::output::store::Store;
use crate::output::{Site, ThreadId};

/// How many threads reached a printf.
#[derive(Clone, Default)]
pub struct Reach {
    pub threads: u64,
    pub by_launch: BTreeMap<u32, u64>,
}

#[derive(Default)]
pub struct SortedLines {
    rows: Vec<u32>,
    printers: Vec<Printers>,
    /// The launch and the site of each peek that has a value.
    peeks: BTreeSet<(u32, u32)>,
    pub reach: Arc<HashMap<Site, Reach>>,
}

impl SortedLines {
    pub fn new(store: &Store) -> Self {
        let rows = store.rows_by_thread();
        Self { printers: printers(store, &rows), peeks: peeks(store), reach: Arc::new(reach(store, &rows)), rows }
    }

    /// Those of one launch, or of all.
    pub fn rows(&self, store: &Store, launch: Option<u32>) -> &[u32] {
        launch.map_or(&self.rows, |number| store.of_launch(&self.rows, number))
    }

    /// The sites of the peeks that have a value in one launch, or in any.
    pub fn peek_sites(&self, launch: Option<u32>) -> BTreeSet<u32> {
        let launches = (launch.unwrap_or(0), 0)..=(launch.unwrap_or(u32::MAX), u32::MAX);
        self.peeks.range(launches).map(|&(_, site)| site).collect()
    }

    /// The threads of a launch that printed, each with its rows. They end early once `cancel` is set.
    pub fn threads<'a>(
        &'a self,
        store: &Store,
        launch: u32,
        cancel: &'a Cancel,
    ) -> impl Iterator<Item = (ThreadId, &'a [u32])> + Clone + use<'a> {
        let from =
            |launch| self.printers.partition_point(|run| store.line(self.rows[run.start as usize]).launch < launch);
        let runs = self.printers[from(launch)..from(launch + 1)].iter().take_while(|_| cancel.check().is_ok());
        runs.flat_map(|run| {
            let ids = (run.first.thread..run.first.thread + run.threads).map(|thread| ThreadId { thread, ..run.first });
            ids.zip(self.rows[run.start as usize..].chunks(run.lines as usize))
        })
    }
}

/// Threads of one launch that follow on from each other and each printed `lines` lines.
struct Printers {
    first: ThreadId,
    threads: u16,
    lines: u32,
    /// Where their rows start among the sorted ones.
    start: u32,
}

fn printers(store: &Store, sorted: &[u32]) -> Vec<Printers> {
    let mut runs = Vec::<Printers>::new();
    let mut start = 0;
    for stored in store.launches().filter(|stored| stored.lines > 0) {
        let earlier = runs.len();
        for (id, rows) in store.per_thread(&sorted[start as usize..][..stored.lines as usize]) {
            let lines = rows.len() as u32;
            match runs[earlier..].last_mut() {
                Some(run)
                    if run.lines == lines
                        && id == (ThreadId { thread: run.first.thread + run.threads, ..run.first }) =>
                {
                    run.threads += 1
                }
                _ => runs.push(Printers { first: id, threads: 1, lines, start }),
            }
            start += lines;
        }
    }
    runs
}

fn peeks(store: &Store) -> BTreeSet<(u32, u32)> {
    let mut peeks = BTreeSet::new();
    if store.peeks().is_empty() {
        return peeks;
    }
    for line in (0..store.len() as u32).map(|row| store.line(row)) {
        if store.peeks().contains_key(&line.site) {
            peeks.insert((line.launch, line.site));
        }
    }
    peeks
}

fn reach(store: &Store, sorted: &[u32]) -> HashMap<Site, Reach> {
    let mut printfs = HashMap::new();
    let mut number = |site| {
        let next = printfs.len();
        *printfs.entry(site).or_insert(next)
    };
    let mut numbered = Vec::<Vec<usize>>::new();
    for (index, sites) in (0..).zip(store.sites()) {
        // A peek is no printf, though it may share a line with one.
        let is_peek = store.peeks().contains_key(&index);
        numbered.push(if is_peek { Vec::new() } else { sites.iter().map(&mut number).collect() });
    }
    let mut tallies = vec![(usize::MAX, Reach::default()); printfs.len()];
    for (thread, (_, rows)) in store.per_thread(sorted).enumerate() {
        for line in rows.iter().map(|&row| store.line(row)) {
            for &printf in &numbered[line.site as usize] {
                let (last_counted, reach) = &mut tallies[printf];
                if std::mem::replace(last_counted, thread) != thread {
                    reach.threads += 1;
                    *reach.by_launch.entry(line.launch).or_default() += 1;
                }
            }
        }
    }
    printfs.into_iter().map(|(site, printf)| (site.clone(), std::mem::take(&mut tallies[printf].1))).collect()
}
