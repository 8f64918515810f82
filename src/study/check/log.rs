//! Reads what compute-sanitizer and cuda-memcheck print, a line at a time and without their prefix.

use std::sync::LazyLock;

use regex::Regex;

use crate::cuda::diagnostics::pattern;
use crate::output::Dim;

/// One thread's part in a report; a race has two.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Access {
    /// `Read` or `Write`, in a race.
    pub role: String,
    pub thread: Option<Dim>,
    /// From the innermost: each function, and its file and line where known.
    pub frames: Vec<(String, Option<(String, u32)>)>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Report {
    pub heading: String,
    pub block: Option<Dim>,
    pub accesses: Vec<Access>,
    pub details: Vec<String>,
}

impl Report {
    /// The name of the error, if this is about a CUDA call that failed.
    pub fn failed_with(&self) -> Option<&str> {
        self.heading.strip_prefix("Program hit ")?.split(' ').next()
    }
}

#[derive(Default)]
pub struct Log {
    open: Option<Report>,
    /// What the tool counted itself; it may have printed fewer.
    pub total: Option<u64>,
}

/// `past(int *)+0x90 in a.cu:6`, or as older tools have it, `0x90 in /a.cu:6:past(int*)`.
fn frame(text: &str) -> (String, Option<(String, u32)>) {
    static SHAPES: LazyLock<[Regex; 4]> = LazyLock::new(|| {
        [
            r"^(?<function>.+?)(?:\+0x[0-9a-f]+| \[0x[0-9a-f]+\])? in (?<file>.+):(?<line>\d+)$",
            r"^(?:0x[0-9a-f]+ in )?(?<file>[^()]+?):(?<line>\d+):(?<function>.+?)(?: \[0x[0-9a-f]+\])?$",
            r"^0x[0-9a-f]+ in (?<function>.+)$",
            r"^(?<function>.*?)(?:\+0x[0-9a-f]+.*)?$",
        ]
        .map(pattern)
    });
    let found = SHAPES.iter().find_map(|shape| shape.captures(text.trim()));
    let part = |name| found.as_ref().and_then(|found| Some(found.name(name)?.as_str()));
    let place = part("file").zip(part("line").and_then(|line| line.parse().ok()));
    (part("function").unwrap_or_default().into(), place.map(|(file, line)| (file.into(), line)))
}

impl Log {
    /// Gives a report once it is whole.
    pub fn read(&mut self, line: &str) -> Option<Report> {
        static SUMMARY: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"^(?:ERROR SUMMARY: (\d+) errors?$|RACECHECK SUMMARY: .*\((\d+) errors?, (\d+) warnings?\))")
        });
        static BLOCK: LazyLock<Regex> = LazyLock::new(|| pattern(r"in block (\([\d, ]+\))"));
        static THREAD: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"^(?:by|(?<role>Read|Write)) [Tt]hread (?<index>\([\d, ]+\))(?: at (?<frame>.*))?")
        });
        let is_indented = line.starts_with("  ");
        let text = line.trim();
        let block = BLOCK.captures(text).and_then(|found| found[1].parse().ok());
        if !is_indented {
            if let Some(found) = SUMMARY.captures(text) {
                let counts = found.iter().skip(1).filter_map(|count| count?.as_str().parse::<u64>().ok());
                self.total = Some(counts.fold(0, u64::saturating_add));
            }
            let about_the_tool = [
                "SUMMARY",
                "COMPUTE-SANITIZER",
                "CUDA-MEMCHECK",
                "Target application returned",
                "process didn't terminate",
                "is deprecated",
            ];
            let finished = self.open.take();
            if !text.is_empty() && !about_the_tool.iter().any(|words| text.contains(words)) {
                self.open = Some(Report { heading: text.into(), block, ..Report::default() });
            }
            return finished;
        }
        let report = self.open.as_mut()?;
        report.block = report.block.or(block);
        if let Some(found) = THREAD.captures(text) {
            if let Some(role) = found.name("role") {
                let frames = found.name("frame").map(|text| frame(text.as_str())).into_iter().collect();
                report.accesses.push(Access { role: role.as_str().into(), thread: None, frames });
            }
            report.accesses.last_mut()?.thread = found["index"].parse().ok();
        } else if let Some(place) = text.strip_prefix("at ") {
            report.accesses.push(Access { frames: vec![frame(place)], ..Access::default() });
        } else if let Some(place) = text.strip_prefix("Device Frame:") {
            report.accesses.last_mut()?.frames.push(frame(place));
        } else if !["Host Frame", "Saved host backtrace", "in /", "Current Value"]
            .iter()
            .any(|start| text.starts_with(start))
        {
            report.details.push(text.into());
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::*;

    const BODY_LINE: &str = "(at |by thread |Read Thread |Device Frame:)?[ -~é]{0,20}";

    fn reports(text: &str) -> (Vec<Report>, Option<u64>) {
        let mut log = Log::default();
        (text.lines().chain([""]).filter_map(|line| log.read(line)).collect(), log.total)
    }

    #[test]
    fn every_generation_of_the_tool_names_the_same_line_and_thread() {
        for place in [
            "past(int *)+0x90 in /p/a b.cu:6",
            "0x90 in /p/a b.cu:6:past(int *)",
            "0x00000090 in /p/a b.cu:6:past(int *)",
        ] {
            let text = format!(
                " CUDA-MEMCHECK\n Invalid __global__ write of size 4\n     at {place}\n     by thread (28,0,0) in \
                    block (1,0,0)\n     Address 0x7f is out of bounds\n     Host Frame:main [0x8d]\n \n ERROR \
                    SUMMARY: 1 error"
            );
            let access = Access {
                role: String::new(),
                thread: Some(Dim([28, 0, 0])),
                frames: vec![("past(int *)".into(), Some(("/p/a b.cu".into(), 6)))],
            };
            let expected = Report {
                heading: "Invalid __global__ write of size 4".into(),
                block: Some(Dim([1, 0, 0])),
                accesses: vec![access],
                details: vec!["Address 0x7f is out of bounds".into()],
            };
            assert_eq!(reports(&text), (vec![expected], Some(1)));
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn each_heading_gives_one_report_whatever_stands_under_it(bodies in vec(vec(BODY_LINE, 0..4), 0..4)) {
            let mut text = String::new();
            for body in &bodies {
                text += " Flaw\n";
                text.extend(body.iter().map(|line| format!("    {line}\n")));
            }
            prop_assert_eq!(reports(&text).0.len(), bodies.len());
        }
    }
}
