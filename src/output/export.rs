//! Writes lines as text, CSV or JSON Lines.

use std::borrow::Cow;
use std::io::{self, Write};

use super::KernelLine;
use super::json::{Json, write_line};
use super::store::Store;
use super::table::Table;
use crate::words::printable;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Each line behind its launch, block and thread.
    #[default]
    Text,
    /// Only what was printed, byte for byte.
    Raw,
    Csv,
    Jsonl,
}

pub fn labelled(line: &KernelLine) -> String {
    let mut text = String::from_utf8_lossy(&line.text);
    // Two peeks may have the same expression.
    if line.peek.is_some() {
        text = format!("{}:{}: {text}", line.site.file, line.site.line).into();
    }
    format!("[block {} thread {}] {}", line.block, line.thread, printable(&text))
}

pub fn export(out: &mut dyn Write, store: &Store, table: &Table, format: Format) -> io::Result<()> {
    let mut lines = table.rows.iter().map(|&row| store.unpacked(row));
    match format {
        Format::Raw => lines.try_for_each(|line| out.write_all(&line.text).and_then(|()| out.write_all(b"\n"))),
        Format::Text => write_text(out, store, table),
        Format::Csv => write_csv(out, store, lines),
        Format::Jsonl => {
            for stored in store.launches() {
                write_line(out, &Json::Launch(Cow::Borrowed(&stored.launch)))?;
            }
            lines.try_for_each(|line| write_line(out, &Json::from(&line)))
        }
    }
}

fn write_text(out: &mut dyn Write, store: &Store, table: &Table) -> io::Result<()> {
    let mut previous_launch = 0;
    for index in 0..table.len() {
        let rows = table.entry(index);
        let line = store.unpacked(rows[0]);
        if line.launch != previous_launch
            && let Some(stored) = store.launch(line.launch)
        {
            writeln!(out, "launch {}: {}{}", line.launch, printable(stored.launch.name()), stored.launch.shape)?;
            previous_launch = line.launch;
        }
        if rows.len() == 1 {
            writeln!(out, "{}", labelled(&line))?;
        } else {
            let threads = table.thread_ranges(store, index, usize::MAX);
            writeln!(out, "[{} times: {threads}] {}", rows.len(), printable(&String::from_utf8_lossy(&line.text)))?;
        }
    }
    Ok(())
}

/// A spreadsheet would run a cell that starts like a formula; an apostrophe keeps it text.
fn as_cell(text: &str) -> String {
    let is_formula = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    format!("{}{}", if is_formula { "'" } else { "" }, printable(text))
}

fn write_csv(out: &mut dyn Write, store: &Store, lines: impl Iterator<Item = KernelLine>) -> io::Result<()> {
    out.write_all("\u{feff}".as_bytes())?; // or Excel reads UTF-8 as its local code page
    let mut writer = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(out);
    writer.write_record([
        "launch", "kernel", "block_x", "block_y", "block_z", "thread_x", "thread_y", "thread_z", "file", "line", "text",
    ])?;
    for line in lines {
        let kernel = store.launch(line.launch).map_or("", |stored| stored.launch.name());
        let text = as_cell(&String::from_utf8_lossy(&line.text));
        writer.serialize((
            line.launch,
            as_cell(kernel),
            line.block.0,
            line.thread.0,
            as_cell(&line.site.file),
            line.site.line,
            text,
        ))?;
    }
    writer.flush()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::output::row_set::RowSet;
    use crate::output::store::tests::store_of;
    use crate::output::table::Order;

    fn exported(lines: &[(u32, u32, u32, &str)], order: Order, format: Format) -> String {
        let store = store_of(lines);
        let mut out = Vec::new();
        let table = Table::new(&store, &RowSet::of_range(0..store.len()), &store.rows_by_thread(), order);
        export(&mut out, &store, &table, format).unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn cells_stay_text_in_a_spreadsheet() {
        let csv = exported(&[(1, 2, 7, "=1+1"), (1, 3, 7, " @x;=y"), (1, 4, 7, "a,\"b\"")], Order::Thread, Format::Csv);
        let rows: Vec<_> = csv.lines().skip(1).collect();
        assert_eq!(
            rows,
            [
                r#"1,"k",1,0,0,2,0,0,"a.cu",7,"'=1+1""#,
                r#"1,"k",1,0,0,3,0,0,"a.cu",7,"' @x;=y""#,
                r#"1,"k",1,0,0,4,0,0,"a.cu",7,"a,""b""""#
            ]
        );
    }

    #[test]
    fn text_is_labelled_and_raw_is_not() {
        let lines = [(0, 1, 7, "hi"), (0, 0, 7, "hi"), (1, 0, 7, "\x1b")];
        assert_eq!(
            exported(&lines, Order::Folded, Format::Text),
            "launch 1: k<<<2, 64>>>\n[2 times: block 0 threads 0–1] hi\n[block 1,0,0 thread 0,0,0] \\x1b\n"
        );
        assert_eq!(exported(&lines, Order::Arrival, Format::Raw), "hi\nhi\n\x1b\n");
    }
}
