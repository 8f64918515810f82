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

pub fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("patterns are fixed, and tests run each")
}

const SEVERITY: &str = r"(?<severity>(?:catastrophic |fatal |internal compiler )?error|fatal|warning|remark)";
static PLACED: LazyLock<[Regex; 5]> = LazyLock::new(|| {
    [
        pattern(&format!(r"^(?<file>\S.*?)\((?<line>\d+)\): {SEVERITY}(?: #[\w-]+| [A-Z]+\d+)?: (?<message>.*)")),
        pattern(&format!(r"^(?<file>\S.*?):(?<line>\d+):(?:\d+:)? {SEVERITY}: (?<message>.*)")),
        pattern(
            r"^(?:\S*ld: )?(?<file>.+?):(?:(?<line>\d+):)?(?:\(\S+\):)? (?<message>(?:undefined reference|multiple definition) .*)",
        ),
        pattern(r"^(?<file>\S.*?):(?<line>\d+): \*\*\* (?<message>.*?)\.?  Stop\.$"),
        pattern(
            r"^CMake (?<severity>Error|Warning)(?: at (?<file>.+):(?<line>\d+)(?: \(\w+\))?| in .+)?:(?<message>.*)",
        ),
    ]
});
/// ptxas counts lines of PTX, not of the source.
static UNPLACED: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    [
        pattern(&format!(r"^(?:ptxas .*?; |(?:ptxas|nvlink|nvcc|fatbinary) |\S+: ){SEVERITY} *: (?<message>.*)")),
        pattern(
            r"^(?:\S*ld: (?:cannot|final link)|make\S*: \*\*\* No |.*(?:No such file or directory|Segmentation fault|not found|Killed)$)",
        ),
    ]
});
/// Lines that tie a complaint about someone else's header to the code that led there.
static CONTEXT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"instantiation of .* at line (?<line>\d+) of (?<file>.+?)\s*$",
        r"|^(?<file2>\S.*?)[(:](?<line2>\d+)(?:\): here$|:\d+: note: in expansion of macro)"
    ))
});

/// `a/./b/../c` as `a/c`. A leading `..` stays.
pub fn normalised(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part != ".." || parts.pop_if(|last| *last != "..").is_none() {
            parts.push(part);
        }
    }
    format!("{}{}", if path.starts_with('/') { "/" } else { "" }, parts.join("/"))
}

/// `in_project` gives a path's name within the project, or `None` for one outside it.
pub fn parse(log: &str, in_project: impl Fn(&str) -> Option<String>) -> Vec<Diagnostic> {
    let mut found: Vec<Diagnostic> = Vec::new();
    let (mut last_is_foreign, mut cmake_goes_on) = (false, false);
    for text in log.lines() {
        // CMake's message is the indented paragraph below its heading.
        if let Some(last) = found.last_mut().filter(|_| cmake_goes_on && text.starts_with("  ")) {
            last.message = format!("{} {}", last.message, text.trim()).trim_start().replace("  ", " ");
            continue;
        }
        cmake_goes_on =
            ["CMake Error", "CMake Warning"].iter().any(|it| text.starts_with(it)) && PLACED[4].is_match(text);
        if let Some(parts) = PLACED.iter().chain(&*UNPLACED).find_map(|pattern| pattern.captures(text)) {
            let part = |name| parts.name(name).map(|it| it.as_str());
            let severity = match part("severity") {
                Some("warning" | "Warning") => Severity::Warning,
                Some("remark") => Severity::Note,
                _ => Severity::Error,
            };
            let message = part("message").unwrap_or(text).trim().to_owned();
            let is_summary = ["ld returned", "Ptx assembly aborted"].iter().any(|it| message.starts_with(it));
            if is_summary && found.iter().any(|it| it.severity == Severity::Error) {
                continue;
            }
            let line = part("line").and_then(|line| line.parse().ok());
            let own = part("file").and_then(&in_project);
            last_is_foreign = own.is_none() && line.is_some();
            found.push(Diagnostic {
                severity,
                file: own.or(part("file").filter(|_| line.is_some()).map(str::to_owned)),
                line,
                message,
            });
        } else if let (true, Some(parts), Some(last)) = (last_is_foreign, CONTEXT.captures(text), found.last_mut()) {
            let either = |one, other| parts.name(one).or(parts.name(other)).map_or("", |it| it.as_str());
            if let Some(file) = in_project(either("file", "file2")) {
                last.message +=
                    &format!(" (in {}:{})", last.file.as_deref().unwrap_or_default(), last.line.unwrap_or_default());
                (last.file, last.line, last_is_foreign) = (Some(file), either("line", "line2").parse().ok(), false);
            }
        }
    }
    found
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
        let show = |it: Diagnostic| {
            format!("{} {}:{} {}", it.severity.name(), it.file.unwrap_or_default(), it.line.unwrap_or(0), it.message)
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
                "/usr/bin/ld: a.o: in function `main':\n/remote/a.cu:7: undefined reference to `f()'\ncollect2: error: ld returned 1 exit status",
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
                "CMake Error at a.cu:1 (project):\n  Too old.  You are\n  running 3.10\n\n  Details\n-- Configuring incomplete",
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
        fn an_error_is_found_among_any_indented_noise(noise in "( [ -~]{0,40};\n){0,5}", name in "[a-z][a-z é]{0,8}", line in 1..100_000_u32) {
            prop_assert_eq!(read(&format!("{noise}{name}.cu({line}): error: boom\n{noise}")), [format!("error {name}.cu:{line} boom")]);
        }
    }
}
