//! Saved runs: a header, then the events of [`Json`], one a line.

use std::borrow::Cow;
use std::io::{self, BufRead, Read, Write};

use serde::{Deserialize, Serialize};

use super::json::{Json, write_line};
use super::record::{About, Record};
use super::{Item, Shape};
use crate::cuda::state::State;

pub const EXTENSION: &str = "kprun";
const FORMAT: &str = "kernelpad-run";
const VERSION: u32 = 1;
const LONGEST_LINE: u64 = 128 << 20;

#[derive(Serialize, Deserialize)]
struct Kind {
    format: String,
    version: u32,
}

#[derive(Serialize, Deserialize)]
struct Header {
    #[serde(flatten)]
    kind: Kind,
    /// How many events follow, so that a file that was cut short is noticed.
    events: usize,
    #[serde(flatten)]
    about: About,
    #[serde(skip_serializing_if = "Option::is_none")]
    state: Option<State>,
}

pub fn write(out: &mut dyn Write, record: &Record) -> io::Result<()> {
    let store = &record.store;
    let host = record
        .host
        .iter()
        .map(|(stream, text)| (*stream, Cow::from(text)))
        .chain(record.host_lines.begun().map(|(stream, text)| (stream, text.into())));
    let findings = record.findings.iter().cloned().chain(record.overflow());
    let closing: Vec<_> = (record.unfinished.iter().map(Json::from))
        .chain(host.map(|(stream, text)| Json::HostLine { stream, text }))
        .chain(findings.map(|finding| Json::Finding(Cow::Owned(finding))))
        .chain(record.ending.map(Json::Exit))
        .collect();
    let events = store.launch_count() + store.len() + closing.len();
    let (about, state) = (record.about.clone(), record.state.clone());
    write_line(out, &Header { kind: Kind { format: FORMAT.into(), version: VERSION }, events, about, state })?;
    store.launches().try_for_each(|it| write_line(out, &Json::Launch(Cow::Borrowed(&it.launch))))?;
    (0..store.len() as u32).try_for_each(|row| write_line(out, &Json::from(&store.unpacked(row))))?;
    closing.iter().try_for_each(|event| write_line(out, event))
}

/// The error completes "FILE cannot be read: …".
pub fn read(mut input: impl BufRead) -> Result<Record, String> {
    let (mut bytes, mut number) = (Vec::new(), 0);
    let mut next_line = || loop {
        bytes.clear();
        number += 1;
        if (&mut input).take(LONGEST_LINE).read_until(b'\n', &mut bytes).map_err(|error| error.to_string())? == 0 {
            return Ok::<_, String>(None);
        }
        let text = encoding_rs::UTF_8.decode_with_bom_removal(&bytes).0;
        if !text.trim().is_empty() {
            return Ok(Some((number, text.into_owned())));
        }
    };
    let (_, first) = next_line()?.unwrap_or_default();
    let kind = serde_json::from_str::<Kind>(&first).ok().filter(|kind| kind.format == FORMAT);
    if kind.ok_or("it is not a run as Kernelpad saves it, in UTF-8")?.version > VERSION {
        return Err("it was saved by a newer Kernelpad".into());
    }
    let header: Header = serde_json::from_str(&first).map_err(|_| "its first line is damaged")?;
    let (mut record, mut events) = (Record::default(), 0);
    (record.about, record.state) = (header.about, header.state);
    while let Some((number, text)) = next_line()? {
        serde_json::from_str(&text)
            .ok()
            .and_then(|event| add(&mut record, event))
            .ok_or_else(|| format!("line {number} is damaged"))?;
        events += 1;
    }
    if events < header.events {
        Err(format!("it was cut short, after {events} of {} events", header.events))
    } else {
        Ok(record)
    }
}

/// Whether a file that begins so is a saved run, of any version.
pub fn is_start_of_run(bytes: &[u8]) -> bool {
    memchr::memmem::find(bytes, format!(r#""format":"{FORMAT}""#).as_bytes()).is_some_and(|at| at < 8)
}

fn could_run(Shape { grid, block }: Shape) -> bool {
    block.volume() <= 1024 && grid.0[0] < 1 << 31 && grid.0[1].max(grid.0[2]) < 1 << 16
}

fn add(record: &mut Record, event: Json) -> Option<()> {
    match event {
        Json::Launch(launch) => (launch.number as usize == record.store.launch_count() + 1)
            .then(|| record.add(Item::Launch(launch.into_owned())))?,
        Json::KernelLine { .. } => {
            let line = event.into_kernel_line()?;
            let shape = record.store.launch(line.launch)?.launch.shape;
            (could_run(shape) && shape.grid.contains(line.block) && shape.block.contains(line.thread))
                .then(|| record.add(Item::Line(line)))?;
        }
        Json::HostLine { stream, text } => record.add(Item::Host(stream, format!("{text}\n").into_bytes())),
        Json::Finding(finding) => record.findings.push(finding.into_owned()),
        Json::Exit(ending) => record.ending = Some(ending),
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::output::KernelLine;
    use crate::output::store::tests::store_of;
    use proptest::prelude::*;

    fn saved(text: &[u8]) -> Vec<u8> {
        let (mut record, mut out) = (Record::default(), Vec::new());
        record.store = store_of(&[(1, 5, 9, "first")]);
        record.add(Item::Line(KernelLine { text: text.into(), ..record.store.unpacked(0) }));
        write(&mut out, &record).unwrap();
        out
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn any_bytes_come_back(text in any::<Vec<u8>>()) {
            prop_assert_eq!(read(saved(&text).as_slice()).unwrap().store.unpacked(1).text, text);
        }

        #[test]
        fn a_file_cut_anywhere_is_refused(cut in 2..300_usize) {
            let file = saved(b"second");
            prop_assert!(read(&file[..file.len() - cut]).is_err());
        }
    }
}
