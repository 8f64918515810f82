//! Finds the errors in what a Python program printed: tracebacks, pytest's reports, and those of compilers.

use std::sync::LazyLock;

use regex::Regex;

use crate::cuda::diagnostics::{self, Diagnostic, pattern};

const LONGEST_MESSAGE: usize = 300;

static COLOUR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b\[[0-9;]*m"));
/// What stands before each line of an exception group, and of what torchrun's workers print.
static MARGIN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^(?: +\| |\[rank\d+\]: )"));
static FRAME: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^\s+File "(.+)", line (\d+)"#));
static EXCEPTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:[\w<>]+\.)*(\w+)(?::\s*(.*))?$"));
static TEST_HEADING: LazyLock<Regex> = LazyLock::new(|| pattern(r"^_+ (.*[^_ ].*?) _+$"));
static TEST_FRAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(\S.*\.py):(\d+):(?: in \S+| \w*)?$"));
static TRITON_PLACE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^at (\d+):\d+:$"));
/// pytest's mark and an exception's name, either of which may come before a compiler's line.
static BEFORE_COMPLAINT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^(?:E +)?(?:[\w.]+(?:Error|Exception): )?"));

/// A file of the project and a line in it.
pub type Place = (String, u32);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Exception {
    /// Without its module, as in `ValueError`.
    pub kind: String,
    /// The first line of what it says.
    pub message: String,
    /// The frames that are in the project, the innermost last.
    pub frames: Vec<Place>,
    /// The test that it failed, as pytest names it.
    pub test: Option<String>,
}

impl Exception {
    pub fn describe(&self) -> String {
        let parts = [self.test.as_deref().unwrap_or_default(), &self.kind, &self.message];
        let text = parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ");
        if text.len() <= LONGEST_MESSAGE {
            return text;
        }
        format!("{}…", &text[..text.floor_char_boundary(LONGEST_MESSAGE)])
    }
}

/// What is known of the project.
pub struct Files<'a> {
    /// Gives a path's name within the project, or `None` for one outside it.
    pub name_of: &'a dyn Fn(&str) -> Option<String>,
    /// Gives the names and texts of its Python files.
    pub scripts: &'a dyn Fn() -> Vec<(String, String)>,
}

fn plain_text(output: &str) -> String {
    MARGIN.replace_all(&COLOUR.replace_all(output, ""), "").into_owned()
}

/// What compilers said of the project's own lines while the program ran.
pub fn complaints(output: &str, files: &Files) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for complaint in diagnostics::parse(&BEFORE_COMPLAINT.replace_all(&plain_text(output), ""), files.name_of) {
        let is_in_project = complaint.file.as_deref().and_then(files.name_of).is_some();
        if is_in_project && complaint.line.is_some() && !found.contains(&complaint) {
            found.push(complaint);
        }
    }
    found
}

/// Every exception in the order printed, so that a cause comes before what it caused.
pub fn exceptions(output: &str, files: &Files) -> Vec<Exception> {
    let text = plain_text(output);
    let lines: Vec<_> = text.lines().collect();
    let mut found = Vec::new();
    for exception in in_tracebacks(&lines, files).into_iter().chain(in_test_reports(&lines, files)) {
        if !found.contains(&exception) {
            found.push(exception);
        }
    }
    found
}

fn place_in(frame: &Regex, line: &str, files: &Files) -> Option<Place> {
    let (_, [path, number]) = frame.captures(line)?.extract();
    Some(((files.name_of)(path)?, number.parse().ok()?))
}

fn in_tracebacks(lines: &[&str], files: &Files) -> Vec<Exception> {
    let mut found = Vec::new();
    // It is `None` outside a traceback. That of a SyntaxError has no heading, and begins with a frame.
    let mut frames: Option<Vec<Place>> = None;
    for (index, line) in lines.iter().enumerate() {
        if line.ends_with("Traceback (most recent call last):") {
            frames = Some(Vec::new());
        } else if FRAME.is_match(line) {
            frames.get_or_insert_default().extend(place_in(&FRAME, line, files));
        } else if frames.is_none() && line.starts_with("triton.compiler.errors.") {
            // Triton drops the frames of an error in a function that a kernel calls.
            found.extend(exception_from(&lines[index..], Vec::new(), files));
        } else if !line.is_empty()
            && !line.starts_with(char::is_whitespace)
            && let Some(frames) = frames.take()
        {
            // A stack that was only printed is followed by ordinary output, which may look like an exception.
            let has_heading = lines[..index].iter().rfind(|line| !line.is_empty() && !line.starts_with(' '));
            let has_heading = has_heading.is_some_and(|line| line.ends_with("(most recent call last):"));
            if has_heading || line.split(':').next().is_some_and(|kind| kind.ends_with("Error")) {
                found.extend(exception_from(&lines[index..], frames, files));
            }
        }
    }
    found
}

fn in_test_reports(lines: &[&str], files: &Files) -> Vec<Exception> {
    let mut found = Vec::new();
    let starts: Vec<_> = (0..lines.len()).filter(|&index| TEST_HEADING.is_match(lines[index])).collect();
    for start in starts {
        let rest = &lines[start + 1..];
        let is_end = |line: &&str| line.starts_with("==") || line.starts_with("--") || TEST_HEADING.is_match(line);
        let report = &rest[..rest.iter().position(is_end).unwrap_or(rest.len())];
        let is_link = |line: &&str| line.starts_with("The above exception") || line.starts_with("During handling of");
        for part in report.split(is_link) {
            if let Some(exception) = in_test_report(part, files) {
                found.push(Exception { test: Some(lines[start].trim_matches(['_', ' ']).into()), ..exception });
            }
        }
    }
    found
}

/// pytest marks the lines of an exception with `E`, and names each frame as `file:line:`.
fn in_test_report(lines: &[&str], files: &Files) -> Option<Exception> {
    let mut frames: Vec<_> = lines.iter().filter_map(|line| place_in(&TEST_FRAME, line, files)).collect();
    let is_marked = |line: &&&str| **line == "E" || line.starts_with("E ");
    let marked: Vec<_> = lines.iter().filter(is_marked).map(|line| &line[1..]).collect();
    let depth = |line: &&str| line.len() - line.trim_start_matches(' ').len();
    let margin = marked.iter().filter(|line| !line.trim().is_empty()).map(depth).min()?;
    let said: Vec<_> = marked.iter().map(|line| line.get(margin..).unwrap_or_default()).collect();
    // A SyntaxError has its own frame first.
    let first = said.iter().position(|line| !line.is_empty() && !line.starts_with(' '))?;
    frames.extend(said[..first].iter().filter_map(|line| place_in(&FRAME, line, files)));
    let failed_assert = Exception { kind: String::new(), message: said[first].into(), frames, test: None };
    exception_from(&said[first..], failed_assert.frames.clone(), files).or(Some(failed_assert))
}

/// `lines` begin with the one that names the exception.
fn exception_from(lines: &[&str], frames: Vec<Place>, files: &Files) -> Option<Exception> {
    let parts = EXCEPTION.captures(lines[0].trim_end())?;
    let mut message = parts.get(2).map_or("", |message| message.as_str());
    // PyTorch goes on with the compiler's whole command, and CuPy with its errors, which are reported by themselves.
    if message.starts_with("Error building extension") {
        message = message.split(": ").next().unwrap_or(message);
    }
    let mut exception = Exception { kind: parts[1].into(), message: message.into(), frames, test: None };
    if let Some(place) = TRITON_PLACE.captures(message) {
        read_triton_error(&mut exception, place[1].parse().ok()?, &lines[1..], files);
    }
    Some(exception)
}

/// Triton names a line by its number within the kernel, and quotes the lines up to it. A caret and the reason follow.
fn read_triton_error(exception: &mut Exception, number: usize, lines: &[&str], files: &Files) {
    let Some(caret) = lines.iter().take(number + 1).position(|line| line.trim() == "^") else { return };
    let reason = lines.get(caret + 1).map_or("", |line| line.trim());
    exception.message = if reason.is_empty() { "a function called here does not compile" } else { reason }.into();

    let quoted: Vec<_> = lines[..caret].iter().map(|line| line.trim()).collect();
    let mut places = Vec::new();
    for (name, text) in (files.scripts)() {
        let source: Vec<_> = text.lines().map(str::trim).collect();
        for end in number.max(1)..=source.len() {
            if source[..end].ends_with(&quoted) && source.get(end - number).is_some_and(|line| line.starts_with("def "))
            {
                places.push((name.clone(), end as u32));
            }
        }
    }
    // Of several copies of a kernel, it can be known only which one's file was running.
    if places.len() > 1 {
        let later =
            lines.iter().filter_map(|line| place_in(&FRAME, line, files).or(place_in(&TEST_FRAME, line, files)));
        let running: Vec<_> = exception.frames.iter().cloned().chain(later).collect();
        places.retain(|(name, _)| running.iter().any(|(file, _)| file == name));
    }
    if let [only] = &places[..] {
        exception.frames.push(only.clone());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn with_files<T>(read: impl Fn(&Files) -> T) -> T {
        let name_of =
            |path: &str| Some(path.trim_start_matches("/copy/").to_owned()).filter(|name| !name.contains('/'));
        let scripts = || vec![("kernels.py".into(), include_str!("../../tests/fixtures/python/kernels.py").into())];
        read(&Files { name_of: &name_of, scripts: &scripts })
    }

    fn read(output: &str) -> Vec<String> {
        let show = |exception: &Exception| {
            let (file, line) = exception.frames.last().cloned().unwrap_or_default();
            format!("{file}:{line} {}", exception.describe())
        };
        with_files(|files| exceptions(output, files)).iter().map(show).collect()
    }

    #[test]
    fn tritons_errors_lead_to_the_line_in_the_kernel() {
        let reason = "CompilationError: NameError('missing is not defined')";
        let call = "CompilationError: a function called here does not compile";
        assert_eq!(
            read(include_str!("../../tests/fixtures/python/triton-error.txt")),
            [format!("kernels.py:8 {reason}"), format!("kernels.py:14 {call}")]
        );
        assert_eq!(
            read(include_str!("../../tests/fixtures/python/triton-error-in-pytest.txt")),
            [format!("kernels.py:8 {reason}"), format!("kernels.py:14 test_it: {call}")]
        );
    }

    #[test]
    fn a_printed_stack_is_no_exception() {
        assert!(read("  File \"/copy/a.py\", line 3, in f\n    g()\nloss: 0.5\n").is_empty());
    }

    #[test]
    fn a_compilers_error_is_found_behind_an_exceptions_name() {
        let output = "E   cupy.cuda.compiler.CompileException: /copy/a.py(5): error: expected a \";\"\n\
            /usr/include/x.h(3): warning: unused\nsh: 1: tool: not found\n";
        let found = with_files(|files| complaints(output, files));
        let places: Vec<_> = found.iter().map(|complaint| (complaint.file.as_deref(), complaint.line)).collect();
        assert_eq!(places, [(Some("a.py"), Some(5))]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_traceback_is_found_among_any_output(
            noise in "((E|E  |___ a ___|at 0:1:|X: at 2:0:|\\^|  |[ -~é]{0,9}){0,2}\n){0,8}",
            name in "[a-z][a-z é]{0,8}",
            line in 1..100_000_u32,
        ) {
            let output = format!(
                "{noise}Traceback (most recent call last):\n  File \"/copy/{name}.py\", line {line}, in f\n    g()\n  \
                File \"/lib/b.py\", line 2, in g\n\x1b[35mb.Odd\x1b[0m: boom\n{noise}"
            );
            let expected = format!("{name}.py:{line} Odd: boom");
            prop_assert!(read(&output).contains(&expected));
        }
    }
}
