//! Kernel output: from the runner's bytes to lines, and from lines to what a front end shows. No I/O.

pub mod assembler;
#[cfg(feature = "gui")]
pub mod cells;
pub mod compare;
pub mod export;
pub mod filter;
pub mod flaw;
pub mod folded;
pub mod json;
mod launches;
#[cfg(feature = "gui")]
pub mod layout;
mod page;
pub mod peek;
pub mod record;
pub mod row_set;
pub mod saved;
pub mod store;
pub mod table;
pub mod timing;
pub mod wire;

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// A size or an index along x, y and z.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Dim(pub [u32; 3]);

impl Dim {
    pub fn volume(self) -> u64 {
        self.0.iter().fold(1_u64, |product, &side| product.saturating_mul(side.into()))
    }

    /// The position of `index` in CUDA's order, x fastest. Wraps for what no GPU could produce.
    pub fn flatten(self, index: Dim) -> u64 {
        let [width, height, _] = self.0.map(u64::from);
        let [x, y, z] = index.0.map(u64::from);
        let row = z.wrapping_mul(height).wrapping_add(y);
        row.wrapping_mul(width).wrapping_add(x)
    }

    pub fn unflatten(self, flat: u64) -> Dim {
        let [x, y, _] = self.0.map(|side| u64::from(side.max(1)));
        Dim([flat % x, flat / x % y, flat / x / y].map(|part| part as u32))
    }

    pub fn contains(self, index: Dim) -> bool {
        (0..3).all(|axis| index.0[axis] < self.0[axis])
    }

    /// A size as a launch writes it: `3` or `(4,2)`.
    fn as_written(self) -> String {
        match self.0 {
            [x, 1, 1] => x.to_string(),
            [x, y, 1] => format!("({x},{y})"),
            _ => format!("({self})"),
        }
    }
}

impl fmt::Display for Dim {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{},{},{}", self.0[0], self.0[1], self.0[2])
    }
}

/// Reads an index as `1`, `1,2` or `(1,2,3)`.
impl std::str::FromStr for Dim {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts: Result<Vec<u32>, _> =
            text.trim_matches(['(', ')', ' ']).split(',').map(|part| part.trim().parse()).collect();
        match parts.as_deref() {
            Ok(&[x]) => Ok(Dim([x, 0, 0])),
            Ok(&[x, y]) => Ok(Dim([x, y, 0])),
            Ok(&[x, y, z]) => Ok(Dim([x, y, z])),
            _ => Err(format!("\"{text}\" is not an index such as 1 or 1,0,0")),
        }
    }
}

/// A thread of a launch by flattened indices, which sort in CUDA's order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ThreadId {
    pub block: u64,
    pub thread: u16,
}

pub const WARP_SIZE: u16 = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    pub grid: Dim,
    pub block: Dim,
}

impl Shape {
    pub fn threads(self) -> u128 {
        u128::from(self.grid.volume()) * u128::from(self.block.volume())
    }

    pub fn id(self, block: Dim, thread: Dim) -> ThreadId {
        ThreadId { block: self.grid.flatten(block), thread: self.block.flatten(thread) as u16 }
    }

    pub fn indices(self, id: ThreadId) -> (Dim, Dim) {
        (self.grid.unflatten(id.block), self.block.unflatten(id.thread.into()))
    }

    /// The thread's place among all of the launch's.
    pub fn ordinal(self, id: ThreadId) -> u128 {
        u128::from(id.block) * u128::from(self.block.volume()) + u128::from(id.thread)
    }

    /// The reverse of [`Self::ordinal`].
    pub fn nth(self, ordinal: u128) -> ThreadId {
        let size = u128::from(self.block.volume().max(1));
        ThreadId { block: (ordinal / size) as u64, thread: (ordinal % size) as u16 }
    }

    /// As in `x 40, y 20`, where x is `blockIdx.x * blockDim.x + threadIdx.x`. Axes that the launch lacks are left out.
    #[cfg(feature = "gui")]
    pub fn position_in_grid(self, id: ThreadId) -> String {
        let (block, thread) = self.indices(id);
        let mut coordinates = Vec::new();
        for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
            if axis == 0 || self.grid.0[axis] > 1 || self.block.0[axis] > 1 {
                let place = u64::from(block.0[axis]) * u64::from(self.block.0[axis]) + u64::from(thread.0[axis]);
                coordinates.push(format!("{name} {place}"));
            }
        }
        coordinates.join(", ")
    }

    pub fn describe(self, id: ThreadId) -> String {
        let (block, thread) = self.indices(id);
        format!("block ({block}) thread ({thread})")
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "<<<{}, {}>>>", self.grid.as_written(), self.block.as_written())
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Launch {
    /// Counts from 1, without gaps.
    #[serde(rename = "launch")]
    pub number: u32,
    /// `None` for a grid that printed, but that neither its launch nor its code has named.
    pub kernel: Option<Arc<str>>,
    #[serde(flatten)]
    pub shape: Shape,
    pub error: Option<String>,
    /// The kernel came with no PTX, so whatever it prints is among the host's lines.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub plain_text: bool,
}

impl Launch {
    pub fn name(&self) -> &str {
        self.kernel.as_deref().unwrap_or("(graph or library)")
    }
}

/// Where a printf stands. `file` is relative to the project, if it is in it.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Site {
    pub file: Arc<str>,
    pub line: u32,
}

/// A whole line of one thread, without its line end.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct KernelLine {
    pub launch: u32,
    pub block: Dim,
    pub thread: Dim,
    pub site: Site,
    /// The other printfs that added to the line.
    pub continued_at: Vec<Site>,
    pub text: Vec<u8>,
    /// The expression, where the line is a peek's. Its text is then such as `sum = 25`.
    pub peek: Option<Arc<str>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stream {
    Stdout,
    Stderr,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Item {
    Launch(Launch),
    /// This many more launches of a library's own kernel.
    Folded(Arc<str>, u64),
    Line(KernelLine),
    /// Every line that threads have begun and not ended. It replaces the last such list.
    Unfinished(Vec<KernelLine>),
    Host(Stream, Vec<u8>),
}

/// Linux's numbers, whatever this computer is.
const SIGNALS: [(u8, &str); 15] = [
    (1, "SIGHUP"),
    (2, "SIGINT"),
    (3, "SIGQUIT"),
    (4, "SIGILL"),
    (5, "SIGTRAP"),
    (6, "SIGABRT"),
    (7, "SIGBUS"),
    (8, "SIGFPE"),
    (9, "SIGKILL"),
    (10, "SIGUSR1"),
    (11, "SIGSEGV"),
    (12, "SIGUSR2"),
    (13, "SIGPIPE"),
    (14, "SIGALRM"),
    (15, "SIGTERM"),
];

/// What has no number, such as a GPU exception, ends a program as SIGKILL does.
pub fn signal_number(name: &str) -> u8 {
    const SIGKILL: u8 = 9;
    SIGNALS.iter().find(|(_, known)| *known == name).map_or(SIGKILL, |(number, _)| *number)
}

/// How a program ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ending {
    pub code: Option<u8>,
    pub signal: Option<u8>,
    /// The user asked for it.
    pub stopped: bool,
    /// A launch failed, or a kernel faulted, and the program never read the error.
    pub failed: bool,
}

impl Ending {
    pub fn is_success(self) -> bool {
        self.code == Some(0) && !self.failed
    }

    pub fn describe(self) -> String {
        match (self.code, self.signal) {
            _ if self.stopped => "Stopped".into(),
            (Some(0), _) if self.failed => "A kernel failed, yet the exit code is 0".into(),
            (Some(code), _) => format!("Finished, exit code {code}"),
            (None, signal) => {
                let signal = signal.unwrap_or_default();
                match SIGNALS.iter().find(|(number, _)| *number == signal) {
                    Some((_, name)) => format!("Ended by signal {signal} ({name})"),
                    None => format!("Ended by signal {signal}"),
                }
            }
        }
    }
}
