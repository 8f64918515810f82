//! Everything that one run produced.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::folded::Folded;
use super::store::{MOST_LAUNCHES, MOST_LINES, Store};
use super::{Ending, Item, KernelLine, Stream};
use crate::cuda::state::State;
use crate::finding::{Code, Finding, Severity};
use crate::words::{counted, grouped};

pub const MOST_HOST_LINES: usize = 200_000;
const MOST_HOST_BYTES: usize = 64 << 20;
/// A longer line of the host's is broken here.
const LONGEST_HOST_LINE: usize = 1 << 20;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct About {
    pub program: String,
    pub target: String,
    /// The board or GPU, the toolkit and the architecture.
    pub machine: String,
}

/// How `About::machine` begins for a run of the preview. Saved runs hold it too.
pub const PREVIEW_MACHINE: &str = "CPU preview";

impl About {
    pub fn is_preview(&self) -> bool {
        self.machine.starts_with(PREVIEW_MACHINE)
    }
}

/// Cuts the program's two streams into lines.
#[derive(Clone, Default)]
pub struct HostLines([Vec<u8>; 2]);

impl HostLines {
    pub fn push(&mut self, stream: Stream, bytes: &[u8], mut each: impl FnMut(String)) {
        let begun = &mut self.0[stream as usize];
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            begun.extend(piece);
            if begun.pop_if(|byte| *byte == b'\n').is_some() || begun.len() > LONGEST_HOST_LINE {
                each(String::from_utf8_lossy(&std::mem::take(begun)).into_owned());
            }
        }
    }

    /// What has no line end yet, such as a prompt.
    pub fn begun(&self) -> impl Iterator<Item = (Stream, String)> {
        let streams = [Stream::Stdout, Stream::Stderr].into_iter().zip(&self.0);
        streams
            .filter(|(_, bytes)| !bytes.is_empty())
            .map(|(stream, bytes)| (stream, String::from_utf8_lossy(bytes).into_owned()))
    }
}

#[derive(Clone, Default)]
pub struct Record {
    pub about: About,
    /// The board's, as the program began.
    pub state: Option<State>,
    pub store: Store,
    pub folded: Folded,
    pub unfinished: Vec<KernelLine>,
    /// The newest of the host's lines.
    pub host: VecDeque<(Stream, String)>,
    pub host_lines: HostLines,
    host_bytes: usize,
    pub dropped_host_lines: u64,
    pub findings: Vec<Finding>,
    pub ending: Option<Ending>,
}

impl Record {
    /// False where the build or the connection failed first.
    pub fn has_started(&self) -> bool {
        !self.about.program.is_empty()
    }

    pub fn add(&mut self, item: &Item) {
        match item {
            Item::Launch(launch) => self.store.add_launch(launch.clone()),
            Item::Folded(kernel, launches) => self.folded.add(kernel, *launches),
            Item::Line(line) => {
                // One of them may be this line; the next pause lists them again.
                self.unfinished.clear();
                self.store.add_line(line);
            }
            Item::Unfinished(lines) => self.unfinished = lines.clone(),
            Item::Host(stream, bytes) => {
                self.host_lines.push(*stream, bytes, |line| {
                    self.host_bytes += line.len();
                    self.host.push_back((*stream, line));
                });
                while self.host.len() > MOST_HOST_LINES || self.host_bytes > MOST_HOST_BYTES {
                    self.host_bytes -= self.host.pop_front().map_or(0, |(_, text)| text.len());
                    self.dropped_host_lines += 1;
                }
            }
        }
    }

    /// Whether the program's kernels may have printed more than this holds.
    pub fn lacks_kernel_lines(&self) -> bool {
        let is_gap = |finding: &Finding| {
            matches!(finding.code, Code::LinesLost | Code::OutputDropped | Code::ProbeOff | Code::UntiedOutput)
        };
        self.ending.is_none_or(|ending| ending.stopped) || self.findings.iter().chain(&self.overflow()).any(is_gap)
    }

    /// What did not fit, if anything.
    pub fn overflow(&self) -> Option<Finding> {
        let dropped = [
            (self.store.dropped_lines, "later kernel line"),
            (self.store.dropped_launches, "later launch"),
            (self.dropped_host_lines, "earlier host line"),
        ];
        let parts: Vec<_> =
            dropped.into_iter().filter(|&(count, _)| count > 0).map(|(count, noun)| counted(count, noun)).collect();
        if parts.is_empty() {
            return None;
        }
        let fix = format!(
            "A run keeps {} kernel lines (1 GiB), {} launches and {} host lines. `kernelpad run --json` has no limit.",
            grouped(MOST_LINES as u64),
            grouped(MOST_LAUNCHES as u64),
            grouped(MOST_HOST_LINES as u64),
        );
        let only_host_lines = self.store.dropped_lines + self.store.dropped_launches == 0;
        let code = if only_host_lines { Code::HostOutputDropped } else { Code::OutputDropped };
        Some(Finding::new(Severity::Warning, code, format!("Not kept: {}.", parts.join(", ")), fix))
    }
}
