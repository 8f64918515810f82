//! What a check finds, whether NVIDIA's sanitizer makes it or the CPU preview.

use std::collections::BTreeSet;

use serde::Serialize;

use super::wire::Exit;
use super::{Dim, Launch, ThreadId};
use crate::finding::{Finding, Severity};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Tool {
    Memcheck,
    Racecheck,
    Initcheck,
    Synccheck,
}

impl Tool {
    pub const ALL: [Self; 4] = [Self::Memcheck, Self::Racecheck, Self::Initcheck, Self::Synccheck];

    pub fn name(self) -> &'static str {
        match self {
            Self::Memcheck => "memcheck",
            Self::Racecheck => "racecheck",
            Self::Initcheck => "initcheck",
            Self::Synccheck => "synccheck",
        }
    }
}

#[derive(Clone)]
pub struct Checked {
    /// compute-sanitizer, cuda-memcheck or the preview.
    pub sanitizer: &'static str,
    /// The tools that ran to their end.
    pub tools: Vec<Tool>,
    pub flaws: Vec<Flaw>,
    /// How the program ended in the first run.
    pub exit: Exit,
}

/// All that one tool found wrong in one way at one line.
#[derive(Debug, Clone, Serialize)]
pub struct Flaw {
    #[serde(flatten)]
    pub finding: Finding,
    pub tool: Tool,
    /// The first launch in which it happened, where that is known.
    #[serde(skip)]
    pub launch: Option<Launch>,
    /// The block and thread index of each thread at fault in that launch.
    #[serde(serialize_with = "as_objects")]
    pub threads: BTreeSet<([u32; 3], [u32; 3])>,
    /// What happened, without who did it.
    #[serde(skip)]
    pub what: String,
}

fn as_objects<S: serde::Serializer>(
    threads: &BTreeSet<([u32; 3], [u32; 3])>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(threads.iter().map(|(block, thread)| serde_json::json!({"block": block, "thread": thread})))
}

impl Flaw {
    /// In the launch's own order.
    pub fn thread_ids(&self) -> BTreeSet<ThreadId> {
        let ids = |launch: &Launch| {
            self.threads.iter().map(|&(block, thread)| launch.shape.id(Dim(block), Dim(thread))).collect()
        };
        self.launch.as_ref().map(ids).unwrap_or_default()
    }
}

impl Checked {
    /// What `sanitizer` is for the preview.
    pub const PREVIEW: &str = "the CPU preview";

    /// A flaw that may do no harm is only a warning.
    pub fn has_errors(&self) -> bool {
        self.flaws.iter().any(|flaw| flaw.finding.severity == Severity::Error)
    }

    pub fn is_preview(&self) -> bool {
        self.sanitizer == Self::PREVIEW
    }
}
