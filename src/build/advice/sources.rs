//! What is wrong with a file's own bytes and words.

use std::collections::{BTreeMap, BTreeSet};

use super::Case;
use crate::cuda::mending::{self, Flaw};
use crate::encoding::Encoding;
use crate::finding::{Code, Finding, Severity};
use crate::remedy::{Mending, Remedy, Step};
use crate::words::counted;

pub fn check(case: &Case) -> Vec<Finding> {
    let snapshot = case.snapshot;
    let failed = !case.errors.is_empty();
    let misses_thread_calls = case.errors.iter().any(|error| error.message.contains("cudaThread"));
    let mut findings = Vec::new();
    for (name, source) in &snapshot.sources.0 {
        let is_suspect = snapshot.suspects.contains(name)
            || (failed && source.code().contains("declspec"))
            || (misses_thread_calls && source.code().contains("cudaThread"));
        if !is_suspect {
            continue;
        }
        let Some(file) = File::read(case, name) else { continue };
        findings.extend(file.encoding());
        findings.extend(file.pause());
        if failed {
            findings.extend(file.characters());
            findings.extend(file.exports());
        }
        if misses_thread_calls {
            findings.extend(file.thread_calls());
        }
    }
    if failed {
        findings.extend(scripts(case).into_iter().filter_map(|name| File::read(case, name)?.line_ends()));
    }
    findings
}

/// The files that the build's command or its log names. Given CRLF, a shell's own complaint points elsewhere.
fn scripts<'a>(case: &Case<'a>) -> BTreeSet<&'a str> {
    let command = &case.snapshot.manifest.command;
    let is_in_command = |name: &str| command.split_whitespace().any(|word| word.trim_start_matches("./") == name);
    let is_in_log = |name: &str| name.ends_with(".sh") && case.log.contains(name);
    case.snapshot.hashes.keys().map(String::as_str).filter(|name| is_in_command(name) || is_in_log(name)).collect()
}

struct File<'a> {
    name: &'a str,
    bytes: Vec<u8>,
    text: String,
    encoding: Encoding,
}

impl<'a> File<'a> {
    fn read(case: &Case, name: &'a str) -> Option<Self> {
        let bytes = std::fs::read(case.project.folder.join(name)).ok()?;
        let (text, encoding) = Encoding::decode(&bytes)?;
        Some(Self { name, bytes, text, encoding })
    }

    /// Places `finding` at the byte `offset` of the text, and has it offer `mending` under `title`.
    fn offer(&self, finding: Finding, offset: usize, title: &str, mending: Mending) -> Finding {
        let line = self.text[..offset].matches('\n').count() as u32 + 1;
        finding.at(Some((self.name.into(), line))).offering(Remedy::new(title, [Step::Mend(self.name.into(), mending)]))
    }

    /// As [`Self::offer`], at the first place that `mending` would change. Returns `None` if there is none.
    fn offer_if_needed(&self, finding: Finding, title: &str, mending: Mending) -> Option<Finding> {
        let offset = mending::flaws(mending, &self.text).first()?.range.start;
        Some(self.offer(finding, offset, title, mending))
    }

    fn encoding(&self) -> Option<Finding> {
        let charset = self.encoding.name();
        let report = |severity, offset, effect: &str| {
            let message = format!("{} is saved as {charset}, {effect}.", self.name);
            let fix = "Save it as UTF-8, which keeps every character.";
            let finding = Finding::new(severity, Code::SourceEncoding, message, fix);
            Some(self.offer(finding, offset, "Convert to UTF-8", Mending::Utf8))
        };
        if self.bytes.contains(&0) {
            return report(Severity::Error, 0, "which the compiler cannot read");
        }
        if charset == "UTF-8" {
            return None;
        }
        let hides_backslash =
            |c: char| !c.is_ascii() && self.encoding.encode(&c.to_string()).is_some_and(|bytes| bytes.contains(&b'\\'));
        if let Some((offset, c)) = self.text.char_indices().find(|(_, c)| hides_backslash(*c)) {
            let effect = format!(
                "in which {c} ends in the byte of a backslash, \
                 so the compiler may spoil a string or take the next line for part of a comment"
            );
            return report(Severity::Warning, offset, &effect);
        }
        let offset = mending::first_foreign_string(&self.text)?;
        report(Severity::Warning, offset, "so the text of its strings will not print readably")
    }

    fn characters(&self) -> Option<Finding> {
        let mut counts = BTreeMap::<_, u64>::new();
        for Flaw { range, .. } in mending::flaws(Mending::PlainCharacters, &self.text) {
            let (_, kind) = mending::plain_form(self.text[range].chars().next()?)?;
            *counts.entry(kind).or_default() += 1;
        }
        let listed = counts.iter().map(|(kind, count)| counted(*count, kind)).collect::<Vec<_>>().join(", ");
        let message = format!("{} has characters that look like C++'s but are not: {listed}.", self.name);
        let fix =
            "Web pages and word processors put them in. Replace them with plain ones; comments and strings can stay.";
        let finding = Finding::new(Severity::Error, Code::OddCharacters, message, fix);
        self.offer_if_needed(finding, "Use plain characters", Mending::PlainCharacters)
    }

    fn pause(&self) -> Option<Finding> {
        let message = "system(\"pause\") works only on Windows; elsewhere it prints that pause is not found.";
        let fix = "Remove it. The output stays on the screen without it.";
        let finding = Finding::new(Severity::Warning, Code::WindowsPause, message, fix);
        self.offer_if_needed(finding, "Remove the pause", Mending::NoPause)
    }

    fn exports(&self) -> Option<Finding> {
        let message = "__declspec(dllexport) and dllimport exist only on Windows.";
        let fix = "A Linux library exports its functions without them.";
        let finding = Finding::new(Severity::Error, Code::WindowsExport, message, fix);
        self.offer_if_needed(finding, "Export only on Windows", Mending::ExportsOnlyOnWindows)
    }

    fn thread_calls(&self) -> Option<Finding> {
        let message = "CUDA 13 has dropped cudaThreadSynchronize, cudaThreadExit and their kin.";
        let fix = "cudaDeviceSynchronize, cudaDeviceReset and the like do the same, with old toolkits too.";
        let finding = Finding::new(Severity::Error, Code::RemovedCall, message, fix);
        self.offer_if_needed(finding, "Use the current names", Mending::DeviceCalls)
    }

    fn line_ends(&self) -> Option<Finding> {
        if !self.name.ends_with(".sh") && !self.text.starts_with("#!") {
            return None;
        }
        let message =
            format!("{} has Windows line ends (CRLF), which a shell takes for part of each command.", self.name);
        let finding = Finding::new(Severity::Error, Code::ScriptLineEnds, message, "Save it with LF line ends.");
        self.offer_if_needed(finding, "Convert the line ends", Mending::UnixLineEnds)
    }
}
