//! The arguments of the commands that build a program.

use std::path::PathBuf;

use clap::{ArgAction, ArgMatches, Args, Command, FromArgMatches, ValueEnum};

use crate::config::breakpoint::Breakpoint;
use crate::cuda::peek::Peek;
use crate::output::flaw::Tool;
use crate::run::detached::KEPT_MEGABYTES;

/// The options that mean nothing for a run that has started already.
const ONLY_AT_START: [&str; 10] =
    ["arguments", "env", "cwd", "run", "config", "program", "python", "plain", "tagged", "peeks"];

/// Those of `debug` that mean nothing for a process that it attaches to.
const ONLY_WHEN_STARTING: [&str; 11] =
    ["arguments", "env", "cwd", "run", "config", "program", "python", "plain", "tagged", "stdin", "save"];

#[derive(Args)]
pub struct TargetChoice {
    /// The target's name [default: the chosen one]
    #[arg(long, value_name = "NAME")]
    pub target: Option<String>,
}

#[derive(Args)]
pub struct PythonChoice {
    /// On the target: a virtual environment's folder, a conda environment's name, or an interpreter
    #[arg(long, value_name = "ENVIRONMENT")]
    pub python: Option<String>,
}

#[derive(Args)]
pub struct Place {
    /// A .cu file, a .py file or a folder
    pub path: PathBuf,
    #[command(flatten)]
    pub target: TargetChoice,
}

#[derive(Args)]
pub struct Program {
    #[command(flatten)]
    pub place: Place,
    /// Where there are several: the file with its main, its name in a CMake or Make build, a script, or '-m MODULE'
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    pub program: Option<String>,
    #[command(flatten)]
    pub python: PythonChoice,
    /// Build without the probe
    #[arg(long)]
    pub plain: bool,
}

#[derive(Args)]
pub struct Build {
    #[command(flatten)]
    pub program: Program,
    /// debug, release, one from kernelpad.toml, or a CMake preset
    #[arg(long, value_name = "NAME", default_value = "release")]
    pub config: String,
}

#[derive(Args)]
pub struct Start {
    /// Start from this named run of kernelpad.toml
    #[arg(long, value_name = "NAME")]
    pub run: Option<String>,
    /// Set a variable for the program; with no =VALUE, pass on this shell's
    #[arg(long, value_name = "NAME[=VALUE]")]
    pub env: Vec<String>,
    /// The working folder on the target [default: the project's copy]
    #[arg(long, value_name = "DIR")]
    pub cwd: Option<String>,
    /// The program's arguments
    #[arg(last = true, value_name = "ARGS")]
    pub arguments: Vec<String>,
}

#[derive(Args)]
pub struct Exec {
    #[command(flatten)]
    pub place: Place,
    /// Set a variable for the command; with no =VALUE, pass on this shell's
    #[arg(long, value_name = "NAME[=VALUE]")]
    pub env: Vec<String>,
    /// The working folder on the target [default: the project's copy]
    #[arg(long, value_name = "DIR")]
    pub cwd: Option<String>,
    /// A program and its arguments; for pipes or patterns, use sh -c '…'
    #[arg(last = true, required = true)]
    pub command: Vec<String>,
}

#[derive(Args)]
pub struct Capture {
    /// Carry kernel output through CUDA's own printf, as on old boards
    #[arg(long)]
    pub tagged: bool,
    /// Save the run, for `show`, `compare` and the window
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
}

#[derive(Args)]
#[command(mut_arg("target", |target| target.action(ArgAction::Append).help(
    "The target's name; give several to run on all and compare their output [default: the chosen one]"
)))]
pub struct Run {
    /// This has to come before `build`, whose parsing removes the names from the matches.
    #[command(flatten)]
    pub targets: TargetNames,
    #[command(flatten)]
    pub build: Build,
    #[command(flatten)]
    pub start: Start,
    #[command(flatten)]
    pub capture: Capture,
    /// Show EXPR in every thread, as it is just before that line's statement runs; may be repeated
    #[arg(long = "peek", value_name = "FILE:LINE:EXPR", conflicts_with = "plain")]
    pub peeks: Vec<Peek>,
    /// Leave the program running on the target, with no input, and return at once
    #[arg(long, conflicts_with_all = ["attach", "stop", "save"])]
    pub detach: bool,
    /// How much of a detached run's output the target keeps
    #[arg(long, value_name = "MB", requires = "detach", default_value_t = KEPT_MEGABYTES)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    pub keep: u32,
    /// Show the project's detached run from its start, and follow it; Ctrl-C leaves it running
    #[arg(long, conflicts_with = "stop", conflicts_with_all = ONLY_AT_START)]
    pub attach: bool,
    /// End the project's detached run, and show it
    #[arg(long, conflicts_with_all = ONLY_AT_START)]
    pub stop: bool,
}

/// The values of every `--target`. The option itself is declared in [`TargetChoice`].
pub struct TargetNames(pub Vec<String>);

impl FromArgMatches for TargetNames {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(matches.get_many("target").unwrap_or_default().cloned().collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|names| *self = names)
    }
}

impl Args for TargetNames {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}

#[derive(Args)]
pub struct Debug {
    #[command(flatten)]
    pub program: Program,
    /// A configuration of kernelpad.toml whose flags are added to those for debugging
    #[arg(long, value_name = "NAME", default_value = "debug")]
    pub config: String,
    /// Attach to this process on the target, and leave it running at the end
    #[arg(long, value_name = "N", group = "running", value_parser = clap::value_parser!(u32).range(1..))]
    #[arg(conflicts_with_all = ONLY_WHEN_STARTING)]
    pub pid: Option<u32>,
    /// The same for the project's run that is going on, detached or not; shows where its threads are
    #[arg(long, group = "running", conflicts_with_all = ONLY_WHEN_STARTING)]
    pub attach: bool,
    /// Attach as root
    #[arg(long, requires = "running")]
    pub sudo: bool,
    /// Do not stop at the start of main
    #[arg(long)]
    pub no_break_main: bool,
    /// Stop at this line; "block B", "thread T" and "if EXPR" may follow it
    #[arg(long = "break", value_name = "FILE:LINE", value_parser = super::debug_commands::parse_breakpoint)]
    pub breakpoints: Vec<Breakpoint>,
    /// Stop at the start of every kernel
    #[arg(long)]
    pub break_on_launch: bool,
    /// Stop when a CUDA call fails
    #[arg(long)]
    pub break_on_api_error: bool,
    /// The program's input [default: none]
    #[arg(long, value_name = "FILE")]
    pub stdin: Option<PathBuf>,
    #[command(flatten)]
    pub capture: Capture,
    #[command(flatten)]
    pub start: Start,
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    pub build: Build,
    /// The program runs once for each [default: all]
    #[arg(long, value_enum, value_delimiter = ',')]
    pub tool: Vec<Tool>,
    #[command(flatten)]
    pub start: Start,
}

#[derive(Args)]
#[command(mut_arg("plain", |plain| plain.hide(true)))]
pub struct Profile {
    #[command(flatten)]
    pub build: Build,
    /// Do not run the program a second time, under ncu
    #[arg(long)]
    pub no_counters: bool,
    #[command(flatten)]
    pub start: Start,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Listing {
    Ptx,
    Sass,
    Both,
    /// Only what each kernel needs
    None,
}

#[derive(Args)]
pub struct Asm {
    #[command(flatten)]
    pub build: Build,
    /// Only the functions whose names have this text
    #[arg(long, value_name = "NAME", default_value = "", hide_default_value = true)]
    pub kernel: String,
    #[arg(long, value_enum, default_value = "both")]
    pub show: Listing,
    /// The threads in a block [default: as the source launches it]
    #[arg(long, value_name = "THREADS", value_parser = clap::value_parser!(u32).range(1..))]
    pub block: Option<u32>,
}
