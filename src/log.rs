//! A small record of what Kernelpad did, for a user to send with a report.
//!
//! It holds codes, counts and Kernelpad's own fixed words. A failure's message stays out, since it may quote a
//! program's output, its arguments or its environment.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::Serialize;

use crate::finding::{Finding, Severity};

const FILE: &str = "kernelpad.log";
const OLDER_FILE: &str = "kernelpad.old.log";
/// At this size the log becomes the older file, which drops the one before.
const MOST_BYTES: u64 = 256 << 10;
const FAILURE_MARK: &str = "] error: ";
const SHOWN_FAILURES: usize = 10;
const SHOWN_LINES: usize = 60;

static FOLDER: OnceLock<PathBuf> = OnceLock::new();

/// From now on notes and panics are written to a file in `folder`.
pub fn start(folder: &Path, command: &str) {
    FOLDER.get_or_init(|| folder.into());
    let print_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        // A message that was put together at run time may hold the user's text.
        let message = panic.payload().downcast_ref::<&str>().unwrap_or(&"");
        note(&format!("panic at {place} {message}"));
        print_panic(panic);
    }));
    note(&format!("Kernelpad {} started: {command}", env!("CARGO_PKG_VERSION")));
}

pub fn note(text: &str) {
    if let Some(folder) = FOLDER.get() {
        // A log that cannot be written must not get in the way of the work.
        append(folder, text).ok();
    }
}

pub fn note_failure(finding: &Finding) {
    if finding.severity != Severity::Note {
        note(&format!("{}: {}", finding.severity.name(), finding.code));
    }
}

/// A compiler's errors are not findings, so a build that fails may have no code of its own.
pub fn note_failed_build() {
    note("error: build-failed");
}

fn append(folder: &Path, text: &str) -> std::io::Result<()> {
    let path = folder.join(FILE);
    if fs::metadata(&path).is_ok_and(|file| file.len() >= MOST_BYTES) {
        fs::rename(&path, folder.join(OLDER_FILE))?;
    }
    let time = humantime::format_rfc3339_millis(std::time::SystemTime::now());
    let thread = std::thread::current();
    let text: String = text.chars().filter(|letter| !letter.is_control()).take(300).collect();
    let line = format!("{time} [{} {}] {text}\n", std::process::id(), thread.name().unwrap_or("unnamed"));
    fs::create_dir_all(folder)?;
    // One write, so that the lines of two Kernelpads do not mix.
    OpenOptions::new().append(true).create(true).open(path)?.write_all(line.as_bytes())
}

/// What a report of a fault should come with. Its `Display` is the text to paste.
#[derive(Serialize)]
pub struct Diagnostics {
    version: &'static str,
    system: String,
    /// The codes of the last errors, oldest first.
    failures: Vec<String>,
    log: Vec<String>,
}

/// `folder` is the settings folder.
pub fn diagnostics(folder: &Path) -> Diagnostics {
    let text = [OLDER_FILE, FILE].map(|name| fs::read(folder.join(name)).unwrap_or_default()).concat();
    let text = String::from_utf8_lossy(&text);
    let failures = text.lines().filter_map(|line| Some(line.split_once(FAILURE_MARK)?.1));
    let distribution = whoami::distro().unwrap_or_else(|_| std::env::consts::OS.into());
    Diagnostics {
        version: env!("CARGO_PKG_VERSION"),
        system: format!("{distribution}, {}", std::env::consts::ARCH),
        failures: last(failures, SHOWN_FAILURES),
        log: last(text.lines(), SHOWN_LINES),
    }
}

fn last<'a>(lines: impl DoubleEndedIterator<Item = &'a str>, count: usize) -> Vec<String> {
    let mut lines: Vec<_> = lines.rev().take(count).map(String::from).collect();
    lines.reverse();
    lines
}

impl std::fmt::Display for Diagnostics {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let failures = if self.failures.is_empty() { "none".into() } else { self.failures.join(", ") };
        writeln!(out, "Kernelpad {} on {}", self.version, self.system)?;
        writeln!(out, "Last failures: {failures}")?;
        write!(out, "End of the log:\n{}", self.log.join("\n"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_stays_small_and_keeps_its_end() {
        let folder = tempfile::tempdir().unwrap();
        for number in 0..6000 {
            append(folder.path(), &format!("error: code-{number}\n{}", "x".repeat(100))).unwrap();
        }
        let bytes: u64 = fs::read_dir(&folder).unwrap().map(|file| file.unwrap().metadata().unwrap().len()).sum();
        assert!((MOST_BYTES..2 * MOST_BYTES + 1000).contains(&bytes), "{bytes}");
        let diagnostics = diagnostics(folder.path());
        assert_eq!([diagnostics.failures.len(), diagnostics.log.len()], [SHOWN_FAILURES, SHOWN_LINES]);
        assert!(diagnostics.failures[SHOWN_FAILURES - 1].starts_with("code-5999"));
    }
}
