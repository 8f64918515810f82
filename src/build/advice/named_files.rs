//! The files that a tool or a program names, and which of them this computer has but did not send.

use std::cell::OnceCell;
use std::sync::LazyLock;

use ignore::WalkBuilder;
use regex::Regex;

use super::setting;
use crate::cuda::diagnostics::{normalised, pattern};
use crate::cuda::source::Sources;
use crate::cuda::tokens::{Kind, comments_and_literals};
use crate::finding::{Code, Finding, Severity};
use crate::project::snapshot::Snapshot;
use crate::project::{MOST_FILES, Project};
use crate::remedy::Setting;

static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)no such file|not found|no rule to make|not an existing|does(?: not|n't) exist|missing",
        r"|(?:can ?not|can't|could ?not|couldn't|unable to|failed to|error) (?:open|find|read|load|stat|access|source)",
    ))
});
static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#"["'`‘<]([^"'`‘’<>]+)["'’>]"#));
static WRITES_OR_INCLUDES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?i)"[wa][b+]*"|ofstream|write|save|output|O_CREAT|#\s*include"#));

/// The lines that say that something could not be found or opened.
pub fn complaints(output: &str) -> Vec<String> {
    let lines: Vec<_> = output.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let mut found = Vec::new();
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| COMPLAINT.is_match(line)) {
        match lines.get(index + 1) {
            // CMake puts the name on a line of its own.
            Some(next) if line.ends_with(':') => found.push(format!("{line} {next}")),
            _ => found.push((*line).into()),
        }
    }
    found
}

/// The parts of a line that may be paths: what is quoted, what stands between colons, and words with a dot or a slash.
pub fn paths_in(line: &str) -> Vec<&str> {
    let quoted = QUOTED.captures_iter(line).filter_map(|found| Some(found.get(1)?.as_str()));
    let words = line.split(|c: char| c.is_whitespace() || "\"'`‘’<>()[]:,;!".contains(c));
    let words = words.map(|word| word.trim_end_matches('.')).filter(|word| word.contains(['.', '/']));
    quoted.chain(line.split(": ")).chain(words).filter(|path| !path.is_empty()).collect()
}

/// The strings in the sources that look like the name of a file to read.
pub fn paths_in_sources(sources: &Sources) -> Vec<&str> {
    let mut paths = Vec::new();
    for line in sources.0.values().flat_map(|source| source.code().lines()) {
        if !line.contains('"') || WRITES_OR_INCLUDES.is_match(line) {
            continue;
        }
        for (kind, range) in comments_and_literals(line) {
            let text = line[range].trim_matches('"');
            let looks_like_path = text.contains(['.', '/']) && text.ends_with(char::is_alphanumeric);
            if kind == Kind::Literal && looks_like_path && !text.contains(['%', '\\']) {
                paths.push(text);
            }
        }
    }
    paths
}

/// Finds what exists on this computer and is not in a snapshot. Its results are names from the project's folder.
pub struct Unsent<'a> {
    project: &'a Project,
    snapshot: &'a Snapshot,
    /// Every file in the project's folder, ignored and hidden ones too.
    all_files: OnceCell<Vec<String>>,
}

impl<'a> Unsent<'a> {
    pub fn new(project: &'a Project, snapshot: &'a Snapshot) -> Self {
        Self { project, snapshot, all_files: OnceCell::new() }
    }

    /// The file or folder that a relative `path` means from `folder`.
    pub fn at(&self, folder: &str, path: &str) -> Option<String> {
        if path.starts_with('/') || folder.starts_with('/') {
            return None;
        }
        let name = self.project.name_of(&format!("{folder}/{path}"))?;
        (may_be_offered(&name) && self.project.folder.join(&name).exists() && !self.is_sent(&name)).then_some(name)
    }

    /// The only file whose name ends in `path`, for tools that look in folders which they do not name.
    pub fn ending_in(&self, path: &str) -> Option<String> {
        let ending = format!("/{}", normalised(path));
        let fits = |name: &&String| format!("/{name}").ends_with(&ending);
        if self.project.lone.is_some() || self.snapshot.hashes.keys().any(|name| fits(&name)) {
            return None;
        }
        match self.all_files.get_or_init(|| self.list_all_files()).iter().filter(fits).collect::<Vec<_>>()[..] {
            [only] => self.at(".", only),
            _ => None,
        }
    }

    /// Letter case is ignored, since this computer's disk may ignore it too.
    pub fn is_sent(&self, name: &str) -> bool {
        let start = format!("{name}/").to_lowercase();
        self.snapshot.hashes.keys().any(|sent| format!("{sent}/").to_lowercase().starts_with(&start))
    }

    fn list_all_files(&self) -> Vec<String> {
        let mut walk = WalkBuilder::new(&self.project.folder);
        walk.standard_filters(false);
        walk.filter_entry(|entry| entry.file_name() != ".git" && !entry.path().join("CMakeCache.txt").exists());
        let mut names = Vec::new();
        for entry in walk.build().flatten().take(MOST_FILES) {
            if let Ok(within) = entry.path().strip_prefix(&self.project.folder)
                && entry.file_type().is_some_and(|kind| kind.is_file())
            {
                names.push(within.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"));
            }
        }
        names
    }
}

/// `send` has to be able to name it. Above the project hidden files are never offered, since keys lie in those.
pub fn may_be_offered(name: &str) -> bool {
    let parts: Vec<_> = name.split('/').filter(|part| !["..", ""].contains(part)).collect();
    let is_hidden_outside = name.starts_with("../") && parts.iter().any(|part| part.starts_with('.'));
    let is_plain = !name.starts_with('~') && !name.contains(|c: char| c.is_control() || "\\:$`\",*?[".contains(c));
    !parts.is_empty() && !is_hidden_outside && is_plain
}

/// `observed` is the first half of a sentence, such as "The build misses x.h".
pub fn offer_to_send(project: &Project, severity: Severity, observed: &str, name: String) -> Finding {
    let reason = if project.lone.is_some() {
        "A lone file is sent only with the headers and modules that it names."
    } else if name.starts_with("../") {
        "It lies outside the project's folder."
    } else {
        "Hidden and ignored files, and what was built on this computer, stay here."
    };
    let message = format!("{observed}, which is on this computer but was not sent.");
    Finding::new(severity, Code::FileNotSent, message, format!("{reason} Name it under send in kernelpad.toml."))
        .offering(setting(format!("Send {name}"), Setting::Send(name)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn the_path_is_found_in_each_tools_complaint(path in r"(\.\./)?[a-zé]{1,5}(/[a-z_]{1,5})?\.[a-z]{1,3}") {
            for output in [
                format!("a.cu:3:10: fatal error: {path}: No such file or directory"),
                format!("make: *** No rule to make target '{path}', needed by 'a'.  Stop."),
                format!("  Cannot find source file:\n\n    {path}\n"),
                format!("> findModulePath file not found: <{path}> "),
                format!("Could not open {path}."),
            ] {
                let lines = complaints(&format!("Reading other.txt\n{output}"));
                prop_assert!(lines.len() == 1 && paths_in(&lines[0]).contains(&&*path), "{}", output);
            }
        }
    }
}
