//! Reads what nvcc, the host compiler, ptxas and the linkers complain of.

use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use crate::finding::{Code, Failure, Severity};

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub message: String,
}

impl Diagnostic {
    /// The header that it says was not found, in gcc's words or clang's.
    pub fn missing_header(&self) -> Option<&str> {
        let by_clang = || self.message.strip_prefix('\'')?.split_once("' file not found").map(|(name, _)| name);
        self.message.strip_suffix(": No such file or directory").or_else(by_clang)
    }
}

/// Compiles a regular expression that is written in the source.
pub fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("patterns are fixed, and tests run each")
}

const SEVERITY: &str = r"(?<severity>(?:catastrophic |fatal |internal compiler )?error|fatal|warning|remark)";
/// nvcc gives this for a place, and names the file only when it sums up.
const AT_END: &str = "At end of source";
static SUMMING_UP: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^\d+ errors? detected in the compilation of "(?<file>.+)"\.$"#));
/// CMake's message is the indented paragraph below this line.
static CMAKE_HEADING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^CMake (?<severity>Error|Warning)(?: at (?<file>.+):(?<line>\d+)(?: \(\w+\))?| in .+)?:(?<message>.*)")
});
/// The first that matches a line reads it.
static COMPLAINTS: LazyLock<[Regex; 8]> = LazyLock::new(|| {
    [
        // nvcc and MSVC.
        pattern(&format!(r"^(?<file>\S.*?)\((?<line>\d+)\): {SEVERITY}(?: #[\w-]+| [A-Z]+\d+)?: (?<message>.*)")),
        pattern(&format!(r"^{AT_END}: {SEVERITY}(?: #[\w-]+)?: (?<message>.*)")),
        // gcc and clang.
        pattern(&format!(r"^(?<file>\S.*?):(?<line>\d+):(?:\d+:)? {SEVERITY}: (?<message>.*)")),
        // The host's linker.
        pattern(concat!(
            r"^(?:\S*ld: )?(?<file>.+?):(?:(?<line>\d+):)?(?:\(\S+\):)? ",
            r"(?<message>(?:undefined reference|multiple definition) .*)",
        )),
        // Make.
        pattern(r"^(?<file>\S.*?):(?<line>\d+): \*\*\* (?<message>.*?)\.?  Stop\.$"),
        CMAKE_HEADING.clone(),
        // The rest have no place. ptxas names a line, but of PTX and not of the source.
        pattern(&format!(r"^(?:ptxas .*?; |(?:ptxas|nvlink|nvcc|fatbinary) |\S+: ){SEVERITY} *: (?<message>.*)")),
        pattern(concat!(
            r"^(?:\S*ld: (?:cannot|final link)|make\S*: \*\*\* No ",
            r"|.*(?:No such file or directory|Segmentation fault|not found|Killed)$)",
        )),
    ]
});
/// Lines that tie a complaint about someone else's header to the code that led there.
static CONTEXTS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    [
        pattern(r"^(?<file>\S.*?)[(:](?<line>\d+)(?:\): here$|:\d+: note: in expansion of macro)"),
        pattern(r"instantiation of .* at line (?<line>\d+) of (?<file>.+?)\s*$"),
    ]
});

/// `a/./b/../c` as `a/c`. A leading `..` stays.
pub fn normalised(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part == ".." && parts.last().is_some_and(|last| *last != "..") {
            parts.pop();
        } else {
            parts.push(part);
        }
    }
    format!("{}{}", if path.starts_with('/') { "/" } else { "" }, parts.join("/"))
}

/// `in_project` gives a path's name within the project, or `None` for one outside it.
pub fn parse(log: &str, in_project: impl Fn(&str) -> Option<String>) -> Vec<Diagnostic> {
    let mut found: Vec<Diagnostic> = Vec::new();
    // The last diagnostic is on a line outside the project, and a later line may say what led there.
    let mut last_is_foreign = false;
    let mut in_cmake_message = false;
    // The indices of those that are at the end of a file which has not been named yet.
    let mut at_end = Vec::new();
    for text in log.lines() {
        if in_cmake_message
            && text.starts_with("  ")
            && let Some(last) = found.last_mut()
        {
            last.message = format!("{} {}", last.message, text.trim()).trim_start().replace("  ", " ");
            continue;
        }
        in_cmake_message = text.starts_with("CMake ") && CMAKE_HEADING.is_match(text);
        if let Some(mut diagnostic) = complaint_in(text) {
            if is_summary(&diagnostic) && found.iter().any(|earlier| earlier.severity == Severity::Error) {
                continue;
            }
            let own_file = diagnostic.file.as_deref().and_then(&in_project);
            last_is_foreign = own_file.is_none() && diagnostic.line.is_some();
            // A foreign file with no line is a temporary one of the compiler's, and is left out.
            if !last_is_foreign {
                diagnostic.file = own_file;
            }
            if text.starts_with(AT_END) {
                diagnostic.message += " at the end of the file";
                at_end.push(found.len());
            }
            found.push(diagnostic);
        } else if let Some(summary) = SUMMING_UP.captures(text) {
            for index in at_end.drain(..) {
                found[index].file = in_project(&summary["file"]);
            }
        } else if last_is_foreign
            && let Some(context) = CONTEXTS.iter().find_map(|pattern| pattern.captures(text))
            && let Some(file) = in_project(&context["file"])
            && let Some(last) = found.last_mut()
        {
            let foreign_file = last.file.replace(file).unwrap_or_default();
            last.message += &format!(" (in {foreign_file}:{})", last.line.unwrap_or_default());
            last.line = context["line"].parse().ok();
            last_is_foreign = false;
        }
    }
    found
}

/// Its file is as the tool wrote it.
fn complaint_in(text: &str) -> Option<Diagnostic> {
    let parts = COMPLAINTS.iter().find_map(|pattern| pattern.captures(text))?;
    let part = |name| parts.name(name).map(|part| part.as_str());
    Some(Diagnostic {
        severity: match part("severity") {
            Some("warning" | "Warning") => Severity::Warning,
            Some("remark") => Severity::Note,
            _ => Severity::Error,
        },
        file: part("file").map(str::to_owned),
        line: part("line").and_then(|line| line.parse().ok()),
        message: part("message").unwrap_or(text).trim().to_owned(),
    })
}

/// Whether it only says that there were errors.
fn is_summary(diagnostic: &Diagnostic) -> bool {
    diagnostic.message.starts_with("ld returned") || diagnostic.message.starts_with("Ptx assembly aborted")
}

pub fn mentions_full_disk(text: &str) -> bool {
    ["No space left on device", "Disk quota exceeded", ": Wrote only "].iter().any(|words| text.contains(words))
}

pub fn full_disk() -> Failure {
    Failure::new(
        Code::DiskFull,
        "The target's disk is full.",
        "Free some space there, or set a remote folder on another disk.",
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn read(log: &str) -> Vec<String> {
        let in_project = |path: &str| {
            Some(normalised(path.trim_start_matches("/remote/")))
                .filter(|path| path.ends_with(".cu") || path.ends_with(".cpp"))
        };
        let show = |Diagnostic { severity, file, line, message }| {
            format!("{} {}:{} {message}", severity.name(), file.unwrap_or_default(), line.unwrap_or(0))
        };
        parse(log, in_project).into_iter().map(show).collect()
    }

    #[test]
    fn every_tool_is_understood() {
        for (log, expected) in [
            (
                "a (1).cu(3): error: identifier \"x\" is undefined\n    x;\n    ^\n1 error detected in \"a.cu\".",
                "error a (1).cu:3 identifier \"x\" is undefined",
            ),
            (
                "At end of source: error: expected a \";\"\n\n1 error detected in the compilation of \"a.cu\".",
                "error a.cu:0 expected a \";\" at the end of the file",
            ),
            ("./a.cu(28): warning #177-D: unused\n\nRemark: The warnings can be suppressed", "warning a.cu:28 unused"),
            (
                "a.cu:3:10: fatal error: x.h: No such file or directory\ncompilation terminated.",
                "error a.cu:3 x.h: No such file or directory",
            ),
            (
                "m.cpp:4:11: warning: variable set but not used [-Wunused]",
                "warning m.cpp:4 variable set but not used [-Wunused]",
            ),
            (
                "ptxas /tmp/x.ptx, line 26; error   : Bad vote\nptxas fatal   : Ptx assembly aborted due to errors",
                "error :0 Bad vote",
            ),
            (
                "ptxas error   : Entry function '_Z1k' uses too much shared data",
                "error :0 Entry function '_Z1k' uses too much shared data",
            ),
            (
                "nvlink error   : Undefined reference to '_Z1fv' in 'a.o'",
                "error :0 Undefined reference to '_Z1fv' in 'a.o'",
            ),
            (
                "nvcc fatal   : Unsupported gpu architecture 'compute_20'",
                "error :0 Unsupported gpu architecture 'compute_20'",
            ),
            (
                "/usr/bin/ld: a.o: in function `main':\n/remote/a.cu:7: undefined reference to `f()'\n\
                 collect2: error: ld returned 1 exit status",
                "error a.cu:7 undefined reference to `f()'",
            ),
            ("/remote/a.cu:7:(.text+0x9): undefined reference to `f()'", "error a.cu:7 undefined reference to `f()'"),
            (
                "tmpxft_1.cudafe1.cpp.x:(.text+0x9): undefined reference to `f()'",
                "error :0 undefined reference to `f()'",
            ),
            (
                "a.cu:3: *** missing separator.  Stop.\nmake: *** [a.cu:2: all] Error 1",
                "error a.cu:3 missing separator",
            ),
            ("a.cu(3): error C2065: 'x': undeclared identifier", "error a.cu:3 'x': undeclared identifier"),
            ("make: *** No targets.  Stop.", "error :0 make: *** No targets.  Stop."),
            (
                "CMake Error at a.cu:1 (project):\n  Too old.  You are\n  running 3.10\n\n  Details\n\
                 -- Configuring incomplete",
                "error a.cu:1 Too old. You are running 3.10",
            ),
            (
                "/cuda/t.h:9:2: error: expected ';'\na.cu:4:5: note: in expansion of macro 'M'",
                "error a.cu:4 expected ';' (in /cuda/t.h:9)",
            ),
            ("/usr/bin/ld: cannot find -lfoo", "error :0 /usr/bin/ld: cannot find -lfoo"),
            (
                "/cuda/t.h(9): error: no operator\n  detected during:\n    instantiation of \"f\" at line 5 of a.cu",
                "error a.cu:5 no operator (in /cuda/t.h:9)",
            ),
            (
                "/cuda/t.h(9): error: no operator\n  instantiation of \"f\"\na.cu(17): here",
                "error a.cu:17 no operator (in /cuda/t.h:9)",
            ),
        ] {
            assert_eq!(read(log), [expected]);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn an_error_is_found_among_any_indented_noise(
            noise in "( [ -~]{0,40};\n){0,5}",
            name in "[a-z][a-z é]{0,8}",
            line in 1..100_000_u32,
        ) {
            let log = format!("{noise}{name}.cu({line}): error: boom\n{noise}");
            prop_assert_eq!(read(&log), [format!("error {name}.cu:{line} boom")]);
        }
    }
}
