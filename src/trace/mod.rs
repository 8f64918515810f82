//! One recorded launch, and the questions that it answers. No I/O. `study::trace` makes the recording.

pub mod answers;
pub mod cost;
pub mod description;
mod first_nan;
pub mod marks;
pub mod patterns;
pub mod recording;
pub mod regions;
pub mod saved;
pub mod steps;
pub mod sums;
pub mod value;
pub mod writes;

use description::Description;
use recording::Recording;
use regions::Regions;
use sums::{AccessSums, LineSums};
use writes::Writes;

use crate::output::{Dim, ThreadId, WARP_SIZE};
use crate::words::{counted, grouped};

/// Which launch to record, and how much of it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Choice {
    /// Empty for any kernel of the user's own. It may lack its namespaces and its template's arguments.
    pub kernel: String,
    /// By its number in its process.
    pub launch: Option<u32>,
    /// Which of the kernel's launches, from 1.
    pub occurrence: Option<u32>,
    /// The steps of this thread are recorded first, and then those of its block and the next ones.
    pub block: Dim,
    pub thread: Dim,
    pub detail: Detail,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Detail {
    /// Only as many steps as give the arrays their names.
    Sums,
    /// Lines, loads and stores.
    #[default]
    Steps,
    /// Also each assignment, from a build of its own.
    Variables,
}

impl Detail {
    /// The most blocks whose steps are kept, and the megabytes of the GPU's memory for them.
    pub fn budget(self) -> (u32, u32) {
        if self == Self::Sums { (1, 1) } else { (65_536, 40) }
    }
}

pub struct Trace {
    pub description: Description,
    pub recording: Recording,
    pub regions: Regions,
    pub lines: Vec<LineSums>,
    pub accesses: Vec<AccessSums>,
    writes: Writes,
}

/// How much a recording has of one thread.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Coverage {
    Whole,
    /// Its first steps, until the recording was full.
    Start,
    Outside,
}

impl Trace {
    pub fn new(description: Description, recording: Recording) -> Self {
        let regions = Regions::new(&recording, &description.marks);
        Self {
            lines: sums::lines(&recording, &description),
            accesses: sums::accesses(&recording, &description, &regions),
            writes: Writes::new(&recording),
            description,
            recording,
            regions,
        }
    }

    /// As in "Launch 1 · transpose <<<4, 32>>>".
    pub fn title(&self) -> String {
        let launch = &self.description.launch;
        format!("Launch {} · {} {}", launch.number, launch.name(), self.recording.shape)
    }

    /// That warp has had more room in the recording than any other.
    pub fn is_in_first_warp(&self, thread: ThreadId) -> bool {
        thread.block == self.recording.first_block && thread.thread / WARP_SIZE == self.recording.first_warp
    }

    pub fn coverage(&self, thread: ThreadId) -> Coverage {
        let recording = &self.recording;
        if recording.is_whole(thread.block) || (self.is_in_first_warp(thread) && !recording.is_first_warp_cut) {
            Coverage::Whole
        } else if thread.block == recording.first_block {
            Coverage::Start
        } else {
            Coverage::Outside
        }
    }

    /// A sentence that says which blocks have their steps recorded.
    pub fn coverage_text(&self) -> String {
        let recording = &self.recording;
        let grid = recording.shape.grid;
        let first = grid.unflatten(recording.first_block);
        match recording.whole_blocks {
            1 if recording.has_all_blocks() => "The one block was recorded.".into(),
            blocks if recording.has_all_blocks() => format!("All {} were recorded.", counted(blocks, "block")),
            0 => format!("Steps were recorded for the start of block ({first}), until the recording was full."),
            1 => format!("Steps were recorded for block ({first}), of {} blocks.", grouped(grid.volume())),
            blocks => {
                let last = grid.unflatten((recording.first_block + blocks - 1) % grid.volume());
                let all = grouped(grid.volume());
                format!("Steps were recorded for {} of {all} blocks, from ({first}) to ({last}).", grouped(blocks))
            }
        }
    }

    /// What to say where [`Self::first_nan`] finds nothing.
    pub fn no_nan_text(&self) -> String {
        let steps = if self.recording.has_all_blocks() { "step" } else { "recorded step" };
        format!("No {steps} made a NaN or an infinity. One that the kernel reads may come from an earlier launch.")
    }

    /// Sentences on what the sums leave out.
    pub fn caveats(&self) -> Vec<String> {
        let mut caveats = Vec::new();
        if self.recording.has_lost_sites {
            caveats.push("The launch runs more lines than a trace can count, so some are missing.".into());
        }
        let uncounted = self.lines.iter().filter(|line| line.has_uncounted).take(6);
        let uncounted: Vec<_> = uncounted.map(|line| line.site.line.to_string()).collect();
        if !uncounted.is_empty() {
            let lines = if uncounted.len() == 1 { "line" } else { "lines" };
            caveats.push(format!(
                "Textures, tensor cores and asynchronous copies are not counted ({lines} {}).",
                uncounted.join(", ")
            ));
        }
        if self.lines.iter().any(|line| line.is_compiled) {
            caveats.push("Lines are counted in the compiled code, where short branches and loops may be gone.".into());
        }
        caveats
    }
}
