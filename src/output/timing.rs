//! How long each launch and copy took on the GPU, as the probe timed it.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Launch;

/// Later launches and copies only count towards the sums.
pub const MOST_SPANS: usize = 200_000;

/// As the probe reports it. Times are in nanoseconds.
#[derive(Debug, PartialEq, Eq, Deserialize)]
pub struct Timed {
    /// The process's own number for the launch; 0 for anything else.
    pub id: u32,
    /// A `cudaMemcpyKind`, or -1 for a graph.
    kind: i32,
    bytes: u64,
    stream: u64,
    start: i64,
    length: i64,
}

impl Timed {
    fn is_kernel(&self) -> bool {
        self.id != 0
    }

    fn general_name(&self) -> &'static str {
        if self.is_kernel() {
            return "(unnamed kernel)";
        }
        match self.kind {
            -1 => "Graph",
            1 => "Copy to the GPU",
            2 => "Copy to the host",
            3 => "Copy within the GPU",
            _ => "Copy",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Span {
    /// The kernel's name, or the direction of a copy.
    pub name: Arc<str>,
    pub launch: Option<u32>,
    pub bytes: u64,
    /// Numbered from 0 in the order of first use.
    pub stream: usize,
    /// In nanoseconds since the first one began.
    pub start: u64,
    pub duration: u64,
}

#[derive(Debug, Default)]
pub struct Sum {
    pub is_kernel: bool,
    pub count: u64,
    pub nanoseconds: u64,
    pub bytes: u64,
}

#[derive(Debug, Default)]
pub struct Timings {
    pub spans: Vec<Span>,
    pub sums: BTreeMap<Arc<str>, Sum>,
    streams: HashMap<(u32, u64), usize>,
}

impl Timings {
    pub fn add(&mut self, process: u32, timed: &Timed, launch: Option<&Launch>) {
        let name = launch.and_then(|launch| launch.kernel.clone()).unwrap_or_else(|| timed.general_name().into());
        let start = timed.start.max(0) as u64;
        let duration = timed.length.max(0) as u64;
        let sum = self.sums.entry(name.clone()).or_default();
        sum.is_kernel = timed.is_kernel();
        sum.count += 1;
        sum.nanoseconds = sum.nanoseconds.saturating_add(duration);
        sum.bytes = sum.bytes.saturating_add(timed.bytes);
        if self.spans.len() < MOST_SPANS {
            let next = self.streams.len();
            let stream = *self.streams.entry((process, timed.stream)).or_insert(next);
            self.spans.push(Span {
                name,
                launch: launch.map(|launch| launch.number),
                bytes: timed.bytes,
                stream,
                start,
                duration,
            });
        }
    }
}
