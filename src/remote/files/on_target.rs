//! Calls the functions of `files.sh`, and reads their answers.

use super::{Entry, Kind, Listing};
use crate::cancel::Cancel;
use crate::cuda::diagnostics::normalised;
use crate::finding::{Code, Failure, Result};
use crate::host::{Host, RemotePath, Script, Shell, name_from_bytes, readable_name, unless_suspended};

const DONE: &[u8] = b"done\0";

pub fn script() -> Script {
    Script::new(include_str!("../../../native/scripts/files.sh"))
}

/// Returns what a function printed before it said that it was done. `done_to_it` is a word such as "renamed".
pub fn ask(host: &dyn Host, script: &Script, path: &RemotePath, done_to_it: &str, cancel: &Cancel) -> Result<Vec<u8>> {
    let mut shell = Shell::start(host, script, cancel)?;
    let mut printed = shell.bytes(None)?;
    if !printed.ends_with(DONE) {
        return Err(refusal(path, done_to_it, &shell.complaints(), &shell));
    }
    printed.truncate(printed.len() - DONE.len());
    Ok(printed)
}

/// Explains a function that failed, from what a tool `said`.
pub fn refusal(path: &RemotePath, done_to_it: &str, said: &str, shell: &Shell) -> Failure {
    let Some(line) = said.lines().find(|line| !line.trim().is_empty()) else {
        return shell.failure(&format!("get to {}", path.readable()));
    };
    // A tool names itself and the file before it gives the reason.
    let reason = readable_name(line.rsplit(": ").next().unwrap_or(line));
    let message = format!("{} could not be {done_to_it} on the target: {reason}.", path.readable());
    if crate::cuda::diagnostics::mentions_full_disk(line) {
        return Failure::new(Code::DiskFull, message, "The target's disk is full. Make room there, and try again.");
    }
    unless_suspended(Failure::new(Code::FileRefused, message, "Check the name, and your permissions there."))
}

pub fn look_at(host: &dyn Host, typed: &str, with_entries: bool, cancel: &Cancel) -> Result<Listing> {
    let mut script = script();
    script.call("look_at", [typed, if with_entries { "entries" } else { "" }]);
    let printed = ask(host, &script, &RemotePath::new(typed), "opened", cancel)?;
    parse_listing(&printed)
        .ok_or_else(|| Failure::new(Code::Garbled, "The target's list of files cannot be read.", "Try again."))
}

fn parse_listing(printed: &[u8]) -> Option<Listing> {
    let text = name_from_bytes(printed);
    let mut records = text.split_terminator('\0');
    let mut own = parse_entry(records.next()?)?;
    own.path = RemotePath::new(normalised(own.path.as_str()));
    let mut entries = Vec::new();
    for record in records {
        let entry = parse_entry(record)?;
        let name = entry.path.as_str().strip_prefix("./")?;
        if ["", ".", ".."].contains(&name) || name.contains('/') {
            return None;
        }
        entries.push(Entry { path: own.path.join(name), ..entry });
    }
    Some(Listing { own, entries })
}

fn parse_entry(record: &str) -> Option<Entry> {
    let mut fields = record.splitn(4, ' ');
    let (own_kind, kind) = fields.next()?.split_at_checked(1)?;
    let kind = match kind {
        "f" => Kind::File,
        "d" => Kind::Folder,
        _ if own_kind == "?" => Kind::Missing,
        _ => Kind::Other,
    };
    let bytes = fields.next()?.parse().ok()?;
    let modified = fields.next()?.parse().ok()?;
    let path = RemotePath::new(fields.next()?);
    Some(Entry { path, kind, is_link: own_kind == "l", bytes: if kind == Kind::File { bytes } else { 0 }, modified })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn an_entry_is_always_directly_in_its_folder(record in r"[fdl?é]{0,2} [0-9x] -?[0-9] (\./)?[./a \n]{0,4}") {
            let listing = parse_listing(format!("dd 0 0 /top\0{record}\0").as_bytes());
            for entry in listing.map(|listing| listing.entries).unwrap_or_default() {
                prop_assert_eq!(entry.path.parent(), Some(RemotePath::new("/top")));
                prop_assert!(![".", ".."].contains(&entry.path.name()));
            }
        }
    }
}
