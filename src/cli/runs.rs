//! `kernelpad show` and `kernelpad compare`, on saved runs.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;

use serde_json::json;

use super::arguments::Show;
use super::printer::{Named, Printer};
use super::{FAILED, existing};
use crate::cancel::Cancel;
use crate::finding::Result;
use crate::job::Event;
use crate::output::compare::Pair;
use crate::output::export::{Format, export, labelled};
use crate::output::record::Record;
use crate::output::row_set::RowSet;
use crate::output::store::Store;
use crate::output::table::Table;
use crate::output::{self, Item, Launch};
use crate::run::saved_runs;
use crate::words::{counted, printable};

pub fn show(arguments: &Show, printer: &Printer) -> Result<u8> {
    let record = saved_runs::open(existing(&arguments.file)?)?;
    // A failure to write is kept by the printer, and reported when the command ends.
    if arguments.host {
        print_host_lines(&record, printer).ok();
    } else {
        let found = arguments.filter.find(&record.store, None, &Cancel::default())?;
        print_kernel_lines(&record.store, &found, arguments, printer).ok();
    }
    if let Some(state) = &record.state {
        printer.aside(&Named { event: "state", body: state }, &format!("As it began: {}", state.summary())).ok();
    }
    for finding in &record.findings {
        printer.finding(finding);
    }
    printer.folded(&record.folded).ok();
    if let Some(ending) = record.ending {
        printer.event(Event::Ended(ending)).ok();
    }
    Ok(0)
}

fn print_host_lines(record: &Record, printer: &Printer) -> io::Result<()> {
    let lines = record.host.iter().map(|(stream, text)| Item::Host(*stream, format!("{text}\n").into_bytes()));
    printer.event(Event::Output(lines.collect()))
}

fn print_kernel_lines(store: &Store, found: &RowSet, arguments: &Show, printer: &Printer) -> io::Result<()> {
    let table = Table::new(store, found, &store.rows_by_thread(), arguments.order);
    let format = if printer.json { Format::Jsonl } else { arguments.format };
    let mut out = BufWriter::new(io::stdout().lock());
    let written = if io::stdout().is_terminal() {
        let mut bytes = Vec::new();
        export(&mut bytes, store, &table, format)
            .and_then(|()| out.write_all(printable(&String::from_utf8_lossy(&bytes)).as_bytes()))
    } else {
        export(&mut out, store, &table, format)
    };
    printer.note_write(written.and_then(|()| out.flush()))
}

pub fn compare_files(first: &Path, second: &Path, printer: &Printer) -> Result<u8> {
    Ok(compare(&saved_runs::open(existing(first)?)?, &saved_runs::open(existing(second)?)?, printer))
}

pub fn compare(first: &Record, second: &Record, printer: &Printer) -> u8 {
    let pairs = output::compare::compare(&first.store, &second.store);
    pairs
        .iter()
        .filter(|pair| pair.differs())
        .try_for_each(|pair| print_pair(pair, &first.store, &second.store, printer))
        .ok();
    let (threads, launches) = output::compare::extent(&pairs);
    let is_complete = !first.lacks_kernel_lines() && !second.lacks_kernel_lines();
    let mut summary = match launches {
        0 if pairs.is_empty() => "Neither run has a launch to compare.".into(),
        0 if is_complete => "Every thread printed the same.".into(),
        0 => "The lines that both runs hold are the same.".into(),
        _ => format!("The runs differ in {} of {}.", counted(threads, "thread"), counted(launches, "launch")),
    };
    if !is_complete {
        summary += " Kernel lines may be missing from one of them.";
    }
    let same = launches == 0 && is_complete;
    let object =
        json!({"event": "compared", "same": same, "complete": is_complete, "launches": launches, "threads": threads});
    printer.result(&object, &summary).ok();
    if same { 0 } else { FAILED }
}

fn launch_title(launch: Option<&Launch>) -> String {
    let Some(launch) = launch else { return "no such launch".into() };
    let error = launch.error.as_deref().unwrap_or_default();
    format!("launch {}: {}{} {error}", launch.number, launch.name(), launch.shape).trim_end().into()
}

fn print_pair(pair: &Pair, first: &Store, second: &Store, printer: &Printer) -> io::Result<()> {
    let object =
        json!({"event": "launch_differs", "first": pair.this, "second": pair.other, "threads": pair.differing_threads});
    let titles = format!("--- {}\n+++ {}", launch_title(pair.this.as_ref()), launch_title(pair.other.as_ref()));
    printer.result(&object, &titles)?;
    for difference in &pair.differences {
        let removed = difference.this.map(|row| first.unpacked(row));
        let added = difference.other.map(|row| second.unpacked(row));
        let Some(either) = removed.as_ref().or(added.as_ref()) else { continue };
        let object = json!({"event": "line_differs", "block": either.block, "thread": either.thread,
            "first": removed.as_ref().map(|line| String::from_utf8_lossy(&line.text)),
            "second": added.as_ref().map(|line| String::from_utf8_lossy(&line.text))});
        let mut text = Vec::new();
        text.extend(removed.as_ref().map(|line| format!("- {}", labelled(line))));
        text.extend(added.as_ref().map(|line| format!("+ {}", labelled(line))));
        printer.result(&object, &text.join("\n"))?;
    }
    Ok(())
}
