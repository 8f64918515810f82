use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use super::files::{Get, Ls, Put};
use super::program_arguments::{Asm, Build, Check, Debug, Exec, Place, Profile, PythonChoice, Run, TargetChoice};
use super::target_arguments::TargetCommand;
use crate::output::export::Format;
use crate::output::filter::Filter;
use crate::output::table::Order;
use crate::project::templates::Template;

/// Write CUDA here, run it on a Jetson or a GPU server, and read what every thread printed.
#[derive(Parser)]
#[command(name = "kernelpad", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// A folder, a .cu or .py file, a saved run or trace, or a picture to open in the window
    pub path: Option<PathBuf>,
    /// Print one JSON object a line
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Add, list, test and remove targets
    #[command(subcommand)]
    Target(TargetCommand),
    /// Check a target's board, driver and tools, and try a small kernel; exits with 1 on an error
    Doctor {
        #[command(flatten)]
        target: TargetChoice,
        #[command(flatten)]
        python: PythonChoice,
    },
    /// Print the GPU's load, memory, temperature and power every second
    Monitor(Monitor),
    /// Make a project from a template
    New {
        /// A new or empty folder
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        #[arg(long, value_enum, default_value_t)]
        template: Template,
    },
    /// Copy a project that is on a target to this computer
    Import(Import),
    /// Build a .cu file or a folder on a target
    #[group(skip)]
    Build {
        #[command(flatten)]
        build: Build,
        /// Clean first
        #[arg(long)]
        rebuild: bool,
    },
    /// Build, and make the fixes that Kernelpad offers
    Fix(Fix),
    /// Delete what the project's builds have made on a target
    Clean(Place),
    /// Copy the files that the project's runs wrote to this computer
    Fetch(Fetch),
    /// List a folder on a target
    Ls(Ls),
    /// Copy files or folders from a target
    Get(Get),
    /// Copy files or folders to a target
    Put(Put),
    /// Build and run, and print each kernel line with its block and thread
    Run(Run),
    /// Send the project, and run a command in its copy; exits as the command did
    Exec(Exec),
    /// Debug with the target's cuda-gdb, reading a command a line from stdin
    #[command(after_help = super::debug_commands::COMMANDS)]
    Debug(Debug),
    /// Record one launch: which threads ran each line, what its accesses cost, and one thread's steps
    ///
    /// PATH may also be a saved trace.
    Trace(super::trace::Arguments),
    /// Run under NVIDIA's sanitizer; exits with 1 if it finds anything
    Check(Check),
    /// Time every launch and copy on the GPU
    Profile(Profile),
    /// Print each kernel's PTX and SASS, its resources and its occupancy
    Asm(Asm),
    /// Print the kernel lines of a saved run
    Show(Show),
    /// Compare two saved runs thread by thread; exits with 1 if they differ
    Compare { first: PathBuf, second: PathBuf },
    /// Print the version, the system, the last failures and the end of the log, for a report
    Diagnostics,
}

#[derive(Args)]
pub struct Monitor {
    #[command(flatten)]
    pub target: TargetChoice,
    /// Stop after this many samples [default: at Ctrl-C]
    #[arg(long, value_name = "N")]
    pub count: Option<std::num::NonZeroU64>,
}

#[derive(Args)]
pub struct Import {
    /// The folder on the target
    #[arg(value_name = "REMOTE_DIR")]
    pub remote: String,
    /// A new or empty folder here
    #[arg(value_name = "DIR")]
    pub folder: PathBuf,
    #[command(flatten)]
    pub target: TargetChoice,
}

#[derive(Args)]
pub struct Fetch {
    #[command(flatten)]
    pub place: Place,
    /// Files or folders [default: all]
    pub names: Vec<String>,
    /// Where to put them [default: fetched/ in the project]
    #[arg(long, value_name = "DIR")]
    pub into: Option<PathBuf>,
    /// Only list them
    #[arg(long)]
    pub list: bool,
}

#[derive(Args)]
pub struct Fix {
    #[command(flatten)]
    pub build: Build,
    /// Take the last fixes back instead
    #[arg(long)]
    pub undo: bool,
}

#[derive(Args)]
pub struct Show {
    /// A saved run
    pub file: PathBuf,
    /// Such as: sum "a phrase" /regex/ launch:2 block:1 thread:0..31 warp:0 line:10
    #[arg(long, default_value = "", hide_default_value = true)]
    pub filter: Filter,
    #[arg(long, value_enum, default_value_t)]
    pub order: Order,
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Print the host's lines instead
    #[arg(long, conflicts_with_all = ["filter", "order", "format"])]
    pub host: bool,
}
