//! What a front end and a debugging session say to each other.

use std::collections::BTreeSet;
use std::ops::Range;

use serde::Serialize;

use crate::config::breakpoint::{Breakpoint, Triggers};
use crate::mi::printed::Number;
use crate::output::{Dim, Shape, Site, ThreadId};
use crate::run;

#[derive(Debug, Clone)]
pub struct Request {
    pub run: run::Request,
    pub triggers: Triggers,
    pub breakpoints: Vec<Breakpoint>,
    pub goal: Option<Goal>,
}

/// Where "Debug this thread" stops, once.
#[derive(Debug, Clone)]
pub struct Goal {
    pub breakpoint: Breakpoint,
    /// Hits in launches before this one are passed over.
    pub launch: u32,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Resume {
    Continue,
    Over,
    Into,
    Out,
    To(Site),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Focus {
    Thread { block: Dim, thread: Dim },
    Kernel(u64),
    HostThread(u32),
    Frame(u32),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Scope {
    Warp,
    Block,
    #[default]
    Grid,
}

/// Where to read from. With the focus on the host, a pointer does not tell whose memory it means.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Location {
    pub expression: String,
    pub on_gpu: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Topic {
    HostThreads,
    /// Kernels, blocks, warps and lanes.
    Gpu,
    Registers,
    Memory(Location),
}

#[derive(Debug, Clone)]
pub enum Command {
    Resume(Resume),
    Pause,
    SetBreakpoints(Vec<Breakpoint>),
    SetTriggers(Triggers),
    Focus(Focus),
    /// Locals, then watches, with the members of the `expanded` paths.
    Variables {
        watches: Vec<String>,
        expanded: BTreeSet<String>,
    },
    /// Evaluates an expression, but never assigns or calls.
    Peek(String),
    /// Evaluates an expression, which may assign and call.
    Print(String),
    /// Evaluates an expression in many threads, in place of any earlier one. `None` only cancels that.
    Across(Option<(String, Scope)>),
    List(Topic),
    Array(Location, usize),
    Console(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    Breakpoint,
    Step,
    Pause,
    KernelLaunch,
    ApiError,
    Exception,
    Signal,
}

impl Reason {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Breakpoint => "Stopped at a breakpoint",
            Self::Step => "Stepped",
            Self::Pause => "Paused",
            Self::KernelLaunch => "Stopped at a kernel's start",
            Self::ApiError => "Stopped by a failed CUDA call",
            Self::Exception => "Stopped by a GPU exception",
            Self::Signal => "Stopped by a signal",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Frame {
    pub level: u32,
    pub function: String,
    /// Where it is in the project, if it is.
    pub site: Option<Site>,
}

/// Threads that follow on from each other and stand at one place.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Residents {
    pub ordinals: Range<u128>,
    pub site: Option<Site>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Kernel {
    /// cuda-gdb's number for it, which is not the launch's.
    pub number: u64,
    pub name: String,
    pub shape: Shape,
    pub focus: ThreadId,
    /// In thread order.
    pub residents: Vec<Residents>,
}

/// Where the focus is.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Context {
    /// The call stack, without the probe's frames.
    pub frames: Vec<Frame>,
    pub level: u32,
    /// `None` while the focus is on the host.
    pub kernel: Option<Kernel>,
}

impl Context {
    pub fn frame(&self) -> Option<&Frame> {
        self.frames.iter().find(|frame| frame.level == self.level)
    }

    pub fn site(&self) -> Option<&Site> {
        self.frame()?.site.as_ref()
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Binding {
    /// gdb has placed the breakpoint at this line.
    Bound(u32),
    /// Why gdb has not placed it, or not yet.
    Unbound(String),
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Variable {
    pub name: String,
    pub depth: usize,
    /// Names its place in the tree, and stays the same from stop to stop.
    #[serde(skip)]
    pub path: String,
    pub expression: String,
    pub value: String,
    #[serde(rename = "type")]
    pub type_name: String,
    #[serde(skip)]
    pub has_members: bool,
    #[serde(skip)]
    pub is_vector: bool,
    #[serde(skip)]
    pub is_watch: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sample {
    pub id: ThreadId,
    /// The expression's value in this thread, or why there is none.
    pub value: Result<String, String>,
    pub site: Option<Site>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Entry {
    pub text: String,
    pub is_heading: bool,
    pub is_current: bool,
    pub focus: Option<Focus>,
}

#[derive(Debug, Clone)]
pub enum Report {
    Running,
    /// `None` where only the focus has moved.
    Stopped(Option<Reason>, Context),
    Bindings(Vec<(Breakpoint, Binding)>),
    Variables(Vec<Variable>),
    Value {
        expression: String,
        value: Result<String, String>,
    },
    Samples {
        expression: String,
        samples: Vec<Sample>,
        remaining: u64,
    },
    Listing(Topic, Vec<Entry>),
    Array(Location, Vec<Number>),
    Console(String),
    /// A command could not be done; the session goes on.
    Refused(String),
    /// The program is stopped, and every command so far is done.
    Ready,
}
