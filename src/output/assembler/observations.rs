//! What is kept of a run in order to explain it afterwards.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use crate::cuda::crash::Crash;
use crate::cuda::explain::{Assertion, FailedLaunch};
use crate::output::timing::Timings;
use crate::output::wire::{TraceOutcome, Transport};
use crate::output::{Launch, Site, Stream};

/// How many failures, faults and doubtful printfs a run keeps for its findings.
pub const MOST_EXPLAINED: usize = 20;
/// The messages that are looked for on stderr are shorter than this.
const LONGEST_WATCHED_LINE: usize = 4096;
/// How much of the end of the host's output is kept, to look for the files that a program missed.
const KEPT_HOST_BYTES: usize = 256 << 10;

/// What happened in a run, apart from its lines.
#[derive(Debug, Default)]
pub struct Observations {
    /// One for each kernel and error, with how often it happened.
    pub failures: Vec<(FailedLaunch, u64)>,
    pub faults: Vec<Fault>,
    pub assertion: Option<Assertion>,
    /// The last of a process on the host, with that process.
    pub crash: Option<(u32, Crash)>,
    /// The first since the last launch.
    pub failed_call: Option<FailedCall>,
    /// The end of what the host code printed, on both streams.
    pub host_output: Vec<u8>,
    /// The shared library that kept the program from starting.
    pub missing_library: Option<String>,
    /// The errors that the program never asked for, each with its process.
    pub unread_errors: HashSet<(u32, String)>,
    /// Each kernel in the program, and whether it was launched.
    pub kernels: BTreeMap<Arc<str>, bool>,
    pub used_graphs: bool,
    /// The kernels that came with no PTX, from code that has a printf.
    pub plain_text_kernels: BTreeSet<Arc<str>>,
    pub transports: HashSet<Transport>,
    /// The program ended without waiting; whether its kernels then finished in time.
    pub unsynchronised: Option<bool>,
    /// The printfs whose formats go beyond what CUDA's own printf knows.
    pub beyond_cuda: Vec<Site>,
    /// The printf calls that arrived.
    pub calls: u64,
    pub timings: Timings,
    pub last_launch: Option<Launch>,
    pub traced: Option<Traced>,
    /// The line that stderr has begun.
    stderr_line: Vec<u8>,
}

#[derive(Debug, Clone)]
pub struct Traced {
    /// The launch's number within its process.
    pub id: u32,
    pub launch: Option<Launch>,
    pub outcome: TraceOutcome,
}

#[derive(Debug)]
pub struct FailedCall {
    /// Not known where the probe only saw the program read the error.
    pub name: Option<String>,
    pub error: String,
}

#[derive(Debug)]
pub struct Fault {
    pub error: String,
    /// The earliest and the latest launch that it may have been.
    pub suspects: Option<(Launch, Launch)>,
}

impl Observations {
    pub(super) fn note_host_output(&mut self, stream: Stream, bytes: &[u8]) {
        if stream == Stream::Stderr {
            self.watch_stderr(bytes);
        }
        let kept = &mut self.host_output;
        kept.extend(bytes);
        if kept.len() > 2 * KEPT_HOST_BYTES {
            kept.drain(..kept.len() - KEPT_HOST_BYTES);
        }
    }

    fn watch_stderr(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.stderr_line.extend(piece.iter().take(LONGEST_WATCHED_LINE.saturating_sub(self.stderr_line.len())));
            if piece.ends_with(b"\n") {
                let line = std::mem::take(&mut self.stderr_line);
                let line = String::from_utf8_lossy(&line);
                if self.assertion.is_none() {
                    self.assertion = Assertion::parse(&line);
                }
                if let Some((_, rest)) = line.split_once(": error while loading shared libraries: ") {
                    self.missing_library = rest.split_once(": cannot open").map(|(name, _)| name.into());
                }
            }
        }
    }
}
