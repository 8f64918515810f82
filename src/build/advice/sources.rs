//! What is wrong with a file's own bytes and words.

use std::collections::BTreeMap;

use super::Case;
use crate::cuda::mending::{self, Flaw};
use crate::encoding::Encoding;
use crate::finding::{Code, Finding, Severity};
use crate::remedy::{Mending, Remedy, Step};
use crate::words::counted;

pub fn check(case: &Case) -> Vec<Finding> {
    let (snapshot, failed) = (case.snapshot, !case.errors.is_empty());
    let misses_thread_calls = case.errors.iter().any(|error| error.message.contains("cudaThread"));
    let mut findings = Vec::new();
    for (name, source) in &snapshot.sources.0 {
        let is_suspect = snapshot.suspects.contains(name)
            || (failed && source.code().contains("declspec"))
            || (misses_thread_calls && source.code().contains("cudaThread"));
        if let Some(file) = is_suspect.then(|| File::read(case, name)).flatten() {
            findings.extend([file.encoding(), file.pause()].into_iter().flatten());
            findings.extend([file.characters(), file.exports()].into_iter().flatten().filter(|_| failed));
            findings.extend(file.thread_calls().filter(|_| misses_thread_calls));
        }
    }
    // The shell's own complaint, such as "not found", names another cause.
    let scripts = snapshot.manifest.command.split_whitespace().map(|word| word.trim_start_matches("./"));
    let scripts = scripts.chain(
        snapshot.hashes.keys().map(String::as_str).filter(|name| case.log.contains(name) && name.ends_with(".sh")),
    );
    let scripts: std::collections::BTreeSet<_> =
        scripts.filter(|name| failed && snapshot.hashes.contains_key(*name)).collect();
    findings.extend(scripts.into_iter().filter_map(|name| File::read(case, name)?.line_ends()));
    findings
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

    fn finding(
        &self,
        severity: Severity,
        code: Code,
        at: usize,
        [message, fix, title]: [&str; 3],
        mending: Mending,
    ) -> Finding {
        let line = self.text[..at].matches('\n').count() as u32 + 1;
        Finding::new(severity, code, message, fix)
            .at(Some((self.name.into(), line)))
            .offering(Remedy::new(title, [Step::Mend(self.name.into(), mending)]))
    }

    fn first(&self, mending: Mending) -> Option<usize> {
        mending::flaws(mending, &self.text).first().map(|flaw| flaw.range.start)
    }

    fn encoding(&self) -> Option<Finding> {
        let Self { name, text, .. } = self;
        let charset = self.encoding.name();
        let hides_backslash =
            |c: char| !c.is_ascii() && self.encoding.encode(&c.to_string()).is_some_and(|it| it.contains(&b'\\'));
        let (severity, at, message) = if self.bytes.contains(&0) {
            (Severity::Error, 0, format!("{name} is saved as {charset}, which the compiler cannot read."))
        } else if charset == "UTF-8" {
            return None;
        } else if let Some((at, c)) = text.char_indices().find(|(_, c)| hides_backslash(*c)) {
            let effect = "so the compiler may spoil a string or take the next line for part of a comment";
            (
                Severity::Warning,
                at,
                format!("{name} is saved as {charset}, in which {c} ends in the byte of a backslash, {effect}."),
            )
        } else {
            let message = format!("{name} is saved as {charset}, so the text of its strings will not print readably.");
            (Severity::Warning, mending::first_foreign_string(text)?, message)
        };
        let words = [&*message, "Save it as UTF-8, which keeps every character.", "Convert to UTF-8"];
        Some(self.finding(severity, Code::SourceEncoding, at, words, Mending::Utf8))
    }

    fn characters(&self) -> Option<Finding> {
        let flaws = mending::flaws(Mending::PlainCharacters, &self.text);
        let mut kinds = BTreeMap::<_, u64>::new();
        for Flaw { range, .. } in &flaws {
            *kinds.entry(mending::plain_form(self.text[range.clone()].chars().next()?)?.1).or_default() += 1;
        }
        let listed = kinds.iter().map(|(kind, count)| counted(*count, kind)).collect::<Vec<_>>().join(", ");
        let message = format!("{} has characters that look like C++'s but are not: {listed}.", self.name);
        let fix =
            "Web pages and word processors put them in. Replace them with plain ones; comments and strings can stay.";
        let words = [&*message, fix, "Use plain characters"];
        Some(self.finding(
            Severity::Error,
            Code::OddCharacters,
            flaws.first()?.range.start,
            words,
            Mending::PlainCharacters,
        ))
    }

    fn pause(&self) -> Option<Finding> {
        let message = "system(\"pause\") works only on Windows; elsewhere it prints that pause is not found.";
        let words = [message, "Remove it. The output stays on the screen without it.", "Remove the pause"];
        Some(self.finding(
            Severity::Warning,
            Code::WindowsPause,
            self.first(Mending::NoPause)?,
            words,
            Mending::NoPause,
        ))
    }

    fn exports(&self) -> Option<Finding> {
        let mending = Mending::ExportsOnlyOnWindows;
        let message = "__declspec(dllexport) and dllimport exist only on Windows.";
        let words = [message, "A Linux library exports its functions without them.", "Export only on Windows"];
        Some(self.finding(Severity::Error, Code::WindowsExport, self.first(mending)?, words, mending))
    }

    fn thread_calls(&self) -> Option<Finding> {
        let message = "CUDA 13 has dropped cudaThreadSynchronize, cudaThreadExit and their kin.";
        let fix = "cudaDeviceSynchronize, cudaDeviceReset and the like do the same, with old toolkits too.";
        let (mending, words) = (Mending::DeviceCalls, [message, fix, "Use the current names"]);
        Some(self.finding(Severity::Error, Code::RemovedCall, self.first(mending)?, words, mending))
    }

    fn line_ends(&self) -> Option<Finding> {
        let message =
            format!("{} has Windows line ends (CRLF), which a shell takes for part of each command.", self.name);
        let words = [&*message, "Save it with LF line ends.", "Convert the line ends"];
        let is_script = self.name.ends_with(".sh") || self.text.starts_with("#!");
        let at = self.first(Mending::UnixLineEnds).filter(|_| is_script)?;
        Some(self.finding(Severity::Error, Code::ScriptLineEnds, at, words, Mending::UnixLineEnds))
    }
}
