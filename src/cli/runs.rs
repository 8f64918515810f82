//! `kernelpad show` and `kernelpad compare`, on saved runs.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;

use serde_json::json;

use super::arguments::Show;
use super::printer::{Named, Printer};
use super::{FAILED, existing};
use crate::finding::Result;
use crate::jobs::{Event, saved_runs};
use crate::output::compare::Pair;
use crate::output::export::{Format, export};
use crate::output::record::Record;
use crate::output::store::Store;
use crate::output::table::Table;
use crate::output::{self, Item, Launch};
use crate::words::{counted, printable};

pub fn show(arguments: &Show, printer: &Printer) -> Result<u8> {
    let record = saved_runs::open(existing(&arguments.file)?)?;
    // The printer keeps a failure to write.
    if arguments.host {
        print_host_lines(&record, printer)
    } else {
        print_kernel_lines(&record.store, arguments, printer)
    }
    .ok();
    if let Some(state) = &record.state {
        printer.aside(&Named { event: "state", body: state }, &format!("As it began: {}", state.summary())).ok();
    }
    record.findings.iter().for_each(|finding| printer.finding(finding));
    record.ending.map(|ending| printer.event(Event::Ended(ending)));
    Ok(0)
}

fn print_host_lines(record: &Record, printer: &Printer) -> io::Result<()> {
    let lines = record.host.iter().map(|(stream, text)| Item::Host(*stream, format!("{text}\n").into_bytes()));
    printer.event(Event::Output(lines.collect()))
}

fn print_kernel_lines(store: &Store, arguments: &Show, printer: &Printer) -> io::Result<()> {
    let table = Table::new(store, arguments.filter.apply(store, &store.rows_by_thread()), arguments.order);
    let format = if printer.json { Format::Jsonl } else { arguments.format };
    let mut out = BufWriter::new(io::stdout().lock());
    let written = if io::stdout().is_terminal() {
        let mut bytes = Vec::new();
        export(&mut bytes, store, &table, format)
            .and_then(|()| out.write_all(printable(&String::from_utf8_lossy(&bytes)).as_bytes()))
    } else {
        export(&mut out, store, &table, format)
    };
    printer.noted(written.and_then(|()| out.flush()))
}

pub fn compare_files(first: &Path, second: &Path, printer: &Printer) -> Result<u8> {
    Ok(compare(&saved_runs::open(existing(first)?)?, &saved_runs::open(existing(second)?)?, printer))
}

pub fn compare(first: &Record, second: &Record, printer: &Printer) -> u8 {
    let (this, other) = (&first.store, &second.store);
    let pairs = output::compare::compare(this, other);
    pairs.iter().filter(|pair| pair.differs()).try_for_each(|pair| print_pair(pair, this, other, printer)).ok();
    let (threads, launches) = output::compare::extent(&pairs);
    let is_complete = !first.lacks_kernel_lines() && !second.lacks_kernel_lines();
    let mut summary = match launches {
        0 if pairs.is_empty() => "Neither run has a launch to compare.".into(),
        0 if is_complete => "Every thread printed the same.".into(),
        0 => "The lines that both runs hold are the same.".into(),
        _ => format!("The runs differ in {} of {}.", counted(threads, "thread"), counted(launches, "launch")),
    };
    summary += if is_complete { "" } else { " Kernel lines may be missing from one of them." };
    let same = launches == 0 && is_complete;
    let object =
        json!({"event": "compared", "same": same, "complete": is_complete, "launches": launches, "threads": threads});
    printer.result(&object, &summary).ok();
    if same { 0 } else { FAILED }
}

fn print_pair(pair: &Pair, this: &Store, other: &Store, printer: &Printer) -> io::Result<()> {
    let title = |launch: &Option<Launch>| {
        launch.as_ref().map_or("no such launch".into(), |it| {
            format!("launch {}: {}{} {}", it.number, it.name(), it.shape, it.error.as_deref().unwrap_or_default())
        })
    };
    let object =
        json!({"event": "launch_differs", "first": pair.this, "second": pair.other, "threads": pair.differing_threads});
    printer.result(&object, &format!("--- {}\n+++ {}", title(&pair.this).trim_end(), title(&pair.other).trim_end()))?;
    for difference in &pair.differences {
        let lines = [difference.this.map(|row| this.unpacked(row)), difference.other.map(|row| other.unpacked(row))];
        let Some(any) = lines.iter().flatten().next() else { continue };
        let [first, second] =
            lines.each_ref().map(|line| line.as_ref().map(|line| String::from_utf8_lossy(&line.text)));
        let text: Vec<_> = ["-", "+"]
            .iter()
            .zip(&lines)
            .filter_map(|(sign, line)| Some(format!("{sign} {}", output::export::labelled(line.as_ref()?))))
            .collect();
        printer.result(&json!({"event": "line_differs", "block": any.block, "thread": any.thread, "first": first, "second": second}), &text.join("\n"))?;
    }
    Ok(())
}
