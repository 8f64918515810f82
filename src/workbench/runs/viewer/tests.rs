use std::cell::RefCell;

use super::*;
use crate::output::store::tests::{random_store, store_of};

fn question(progress: Progress, store: &Store, query: &Query) -> Question {
    Question {
        progress,
        query: query.clone(),
        folder: PathBuf::new(),
        store: store.clone(),
        unfinished: Vec::new(),
        other: None,
        cancel: Cancel::default(),
    }
}

/// All that the viewer gives the window, in order.
fn views(viewer: &mut Viewer, question: Question) -> Vec<View> {
    let views = RefCell::new(Vec::new());
    let whole = viewer.answer(question, &|early| views.borrow_mut().push(early));
    views.borrow_mut().extend(whole.ok());
    views.into_inner()
}

#[test]
fn rows_are_sorted_again_only_when_they_have_changed() {
    let mut viewer = Viewer::default();
    let mut view = |progress, threads: &[u32], begun: Option<u32>| {
        let store = |threads: &[u32]| store_of(&threads.iter().map(|&thread| (0, thread, 1, "")).collect::<Vec<_>>());
        let unfinished = begun.map(|thread| store(&[thread]).unpacked(0)).into_iter().collect();
        let query = Query { launch: Some(1), ..Query::default() };
        views(&mut viewer, Question { unfinished, ..question(progress, &store(threads), &query) }).remove(0)
    };
    let first = view((1, 1), &[5, 3], None);
    let unchanged = view((1, 2), &[5, 3], None);
    assert!(Arc::ptr_eq(&first.reach, &unchanged.reach));
    assert_eq!(unchanged.table.rows, [1, 0]);
    assert_eq!(view((1, 3), &[5, 3], Some(0)).table.rows, [2, 1, 0]);
    assert_eq!(view((1, 4), &[5, 3], Some(9)).table.rows, [1, 0, 2]);
    assert_eq!(view((1, 5), &[5, 3, 4], None).table.rows, [1, 2, 0]);
    assert_eq!(view((2, 5), &[1, 2, 3], None).table.rows, [0, 1, 2]);
}

#[test]
fn the_first_rows_come_early_and_are_the_start_of_the_whole_table() {
    let store = random_store(1, 3 * FEW_LINES);
    let mut viewer = Viewer::default();
    for (launch, order) in [(Some(2), Order::Thread), (Some(2), Order::Arrival), (None, Order::Thread)] {
        let mut query = Query { launch, order, ..Query::default() };
        views(&mut viewer, question((1, 1), &store, &query));
        // One keeps many rows, and one so few that they are sorted afresh.
        for typed in ["a", "/^77/ warp:0"] {
            query.filter = typed.into();
            let filter: Filter = typed.parse().unwrap();
            let mut expected = store.rows_by_thread();
            expected.retain(|&row| filter.matches(&store, &store.line(row)));
            expected.retain(|&row| launch.is_none_or(|launch| store.line(row).launch == launch));
            if query.listed_order() == Order::Arrival {
                expected.sort();
            }

            let stages = views(&mut viewer, question((1, 1), &store, &query));
            assert_eq!(stages.iter().map(|view| view.is_partial).collect::<Vec<_>>(), [true, false, false]);
            assert!(stages[0].len() < expected.len() && expected.starts_with(&stages[0].table.rows));
            assert!(stages.iter().all(|view| view.whole_table().unwrap().rows == expected));
            assert!(!Arc::ptr_eq(&stages[1].map, &stages[2].map));
        }
    }
}

#[test]
fn more_lines_under_the_same_filter_give_only_a_whole_view() {
    let mut store = random_store(1, 2 * FEW_LINES);
    let query = Query { filter: "a".into(), ..Query::default() };
    let mut viewer = Viewer::default();
    views(&mut viewer, question((1, 1), &store, &query));
    store.add_line(&store.unpacked(0));
    let stages = views(&mut viewer, question((1, 2), &store, &query));
    assert!(stages.len() == 1 && !stages[0].is_partial);
}

#[test]
fn a_cancelled_question_gives_no_view_that_passes_for_whole() {
    let store = random_store(1, 99);
    for filter in ["", "a"] {
        let asked = question((1, 1), &store, &Query { launch: Some(1), filter: filter.into(), ..Query::default() });
        asked.cancel.cancel();
        assert!(views(&mut Viewer::default(), asked).is_empty());
    }
}

#[test]
fn a_threads_first_entry_is_found_in_every_order() {
    let store = random_store(2, 900);
    let shape = store.launch(2).unwrap().launch.shape;
    for order in [Order::Thread, Order::Arrival, Order::Folded] {
        let query = Query { launch: Some(2), order, ..Query::default() };
        let view = views(&mut Viewer::default(), question((1, 1), &store, &query)).remove(0);
        for id in (0..shape.threads()).map(|ordinal| shape.nth(ordinal)) {
            let has_thread = |entry: &usize| view.table.entry(*entry).iter().any(|&row| store.line(row).id == id);
            assert_eq!(view.entry_of_thread(id), (0..view.len()).find(has_thread));
        }
    }
}
