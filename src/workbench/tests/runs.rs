//! What is shown of runs.

use super::Fixture;
use crate::output::record::Record;
use crate::output::store::tests::store_of;
use crate::workbench::Workbench;
use crate::workbench::editor::edit::Edit;
use crate::workbench::editor::numbering::Numbering;
use crate::workbench::runs::history::Inspect;
use crate::workbench::work::Work;

#[test]
fn a_runs_lines_stay_true_after_a_later_build() {
    let mut fixture = Fixture::new();
    fixture.finish(Work::Run);
    fixture.wait_until("the output shows", |workbench| {
        workbench.runs().history().view().is_some_and(|view| view.len() == 2)
    });
    fixture.act(Edit::Paste("\n\n".into()));
    fixture.finish(Work::Build);

    fixture.act(Inspect::Entry(0));
    let buffer = &fixture.workbench.documents().active().unwrap().buffer;
    let line = buffer.rope().line(buffer.cursor_line()).to_string();
    assert!(line.contains("printf("), "{line}");
}

#[test]
fn a_comparison_follows_the_other_run_while_that_goes_on() {
    let record_of = |threads: u32| {
        let mut record = Record::default();
        record.store = store_of(&(0..threads).map(|thread| (0, thread, 1, "")).collect::<Vec<_>>());
        record
    };
    let differing_threads =
        |workbench: &Workbench| Some(workbench.runs().history().view()?.comparison.as_ref()?.extent.0);
    let mut fixture = Fixture::new();
    let history = &mut fixture.workbench.project.runs.history;
    let live = history.add(record_of(1), None, Numbering::default());
    history.add(record_of(3), None, Numbering::default());
    fixture.act(Inspect::CompareWith(Some(live)));
    fixture.wait_until("two threads differ", |workbench| differing_threads(workbench) == Some(2));

    *fixture.workbench.project.runs.history.record_mut(live).unwrap() = record_of(3);
    fixture.wait_until("no thread differs", |workbench| differing_threads(workbench) == Some(0));
}
