//! The grid map of a view: each thread's cell, and what it can be coloured by.

use std::path::Path;
use std::sync::Arc;

use super::number_names;
use super::sorted_lines::SortedLines;
use super::view::{Comparison, Map, View};
use crate::cancel::Cancel;
use crate::finding::Result;
use crate::output::cells::{Cell, Cells, Colouring, Kind, Meanings};
use crate::output::compare::Difference;
use crate::output::peek::{PeekSite, Summary};
use crate::output::store::Store;

/// `kept` has the rows that pass the view's filter, sorted by thread. `folder` is the project's.
pub fn colour(view: &View, sorted: &SortedLines, kept: &[u32], folder: &Path, cancel: &Cancel) -> Result<Map> {
    let View { store, query, .. } = view;
    let peeks = peeks_in(store, sorted, query.launch);
    let chosen_peek = nearest_peek(&peeks, query.peek.as_ref());
    let mut colouring = query.colouring;
    let mut rows_of_peek = None;
    if let Colouring::Peek(part) = query.colouring {
        colouring = Colouring::Printed;
        if let Some(&(site, summary)) = peeks.get(chosen_peek) {
            colouring = Colouring::Peek(if part < summary.parts { part } else { 0 });
            rows_of_peek = Some(Vec::from_iter(kept.iter().copied().filter(|&row| store.line(row).site == site)));
        }
    }
    let drawable = view.launch.as_ref().filter(|launch| launch.error.is_none());
    let cells = drawable.map(|launch| {
        let threads = sorted.threads(store, launch.number, cancel);
        let coloured = rows_of_peek.as_deref().unwrap_or(kept);
        Cells::of_output(store, launch.shape, threads, coloured, colouring, kept.len() < view.unfiltered_lines)
    });
    cancel.check()?;
    let printing_threads = cells.as_ref().map_or(0, |cells| cells.list.len() as u64);
    let cells = cells.map(|cells| match &view.comparison {
        Some(comparison) => mark_differences(&cells, store, comparison),
        None => cells,
    });
    Ok(Map {
        cells: cells.map(Arc::new),
        colouring,
        peeks: peeks.into_iter().map(|(_, summary)| summary.clone()).collect(),
        chosen_peek,
        printing_threads,
        number_names: number_names::of(store, kept, folder),
    })
}

/// The peeks that have a value in the launch, each with its number among the store's sites.
fn peeks_in<'a>(store: &'a Store, sorted: &SortedLines, launch: Option<u32>) -> Vec<(u32, &'a Summary)> {
    let mut peeks: Vec<_> = sorted.peek_sites(launch).into_iter().map(|site| (site, &store.peeks()[&site])).collect();
    peeks.sort_by_key(|(_, Summary { peek, .. })| (&peek.site.file, peek.site.line, &peek.expression));
    peeks
}

/// The index of the peek with the wanted expression whose line is nearest, or else 0.
fn nearest_peek(peeks: &[(u32, &Summary)], wanted: Option<&PeekSite>) -> usize {
    let Some(wanted) = wanted else { return 0 };
    let peek_at = |index: &usize| &peeks[*index].1.peek;
    let alike = (0..peeks.len())
        .filter(|index| peek_at(index).expression == wanted.expression && peek_at(index).site.file == wanted.site.file);
    alike.min_by_key(|index| peek_at(index).site.line.abs_diff(wanted.site.line)).unwrap_or(0)
}

fn mark_differences(cells: &Cells, store: &Store, comparison: &Comparison) -> Cells {
    let shape = cells.shape;
    let theirs = |row| {
        Some(comparison.other.unpacked(row))
            .filter(|line| shape.grid.contains(line.block) && shape.block.contains(line.thread))
    };
    let thread_of = |difference: &Difference| match difference.this {
        Some(row) => Some(store.line(row).id),
        None => theirs(difference.other?).map(|line| shape.id(line.block, line.thread)),
    };
    // Those that differ come first, so that they are the ones kept of two cells for one thread.
    let differing = comparison.differences.iter().filter_map(thread_of);
    let mut list: Vec<_> = differing.map(|id| Cell::new(id, Kind::Flagged, 0.0)).collect();
    for cell in &cells.list {
        let kind = if cell.kind == Kind::Blank { Kind::Blank } else { Kind::Plain };
        list.push(Cell::new(cell.id(), kind, 0.0));
    }
    list.sort_by_key(Cell::id);
    list.dedup_by_key(|cell| cell.id());
    Cells::new(
        shape,
        list,
        Meanings {
            plain: "same",
            flagged: "different",
            blank: "filtered out",
            missing: "silent in both",
            ..Meanings::default()
        },
    )
}
