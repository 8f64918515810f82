//! The arguments of `kernelpad target`.

use std::path::PathBuf;

use clap::{Args, Subcommand};

#[derive(Subcommand)]
pub enum TargetCommand {
    /// Save a target, without connecting to it
    Add {
        name: String,
        /// Or a name from ~/.ssh/config, or a whole ssh line in quotes; with --usb, only the user
        #[arg(value_name = "[USER@]HOST[:PORT]")]
        address: String,
        /// A Jetson on a USB cable
        #[arg(long)]
        usb: bool,
        #[command(flatten)]
        options: Box<TargetOptions>,
    },
    /// Change a target; an empty value clears a setting
    Edit {
        name: String,
        #[arg(long, value_name = "[USER@]HOST[:PORT]")]
        address: Option<String>,
        #[arg(long, value_name = "NAME")]
        rename: Option<String>,
        #[command(flatten)]
        options: Box<TargetOptions>,
    },
    /// Save hosts of ~/.ssh/config as targets, without connecting to them
    Import {
        /// [default: all]
        hosts: Vec<String>,
    },
    /// Log in with the password once more, and set up a key instead
    InstallKey { name: String },
    /// Start the system's ssh on a target, in the project's copy if one is given
    Terminal { name: String, path: Option<PathBuf> },
    /// Save a copy of a target
    Duplicate { name: String, new_name: Option<String> },
    /// List the targets; * marks the chosen one
    List,
    /// Forget a target, and its secret in the keychain
    Remove { name: String },
    /// Use this target where --target is not given
    Choose { name: String },
    /// Connect, and show the board or GPU, the toolkit and the architecture
    Test { name: String },
}

#[derive(Args)]
pub struct TargetOptions {
    /// A private key, or the .pub file of one in the agent; otherwise the agent and the usual keys in ~/.ssh are tried
    #[arg(long, value_name = "FILE")]
    pub key: Option<String>,
    /// Accept the host key with this fingerprint
    #[arg(long, value_name = "SHA256:…")]
    pub trust: Option<String>,
    /// Connect through this computer's own ssh, with ~/.ssh/config as it stands
    #[arg(long, value_name = "true|false", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub system_ssh: Option<bool>,
    /// An argument for that ssh, such as -oCompression=yes; it implies --system-ssh
    #[arg(long, value_name = "WORD", allow_hyphen_values = true)]
    pub ssh_option: Option<Vec<String>>,
    /// The CUDA toolkit's folder on the target; otherwise it is looked for
    #[arg(long, value_name = "DIR")]
    pub toolkit: Option<String>,
    /// Where Kernelpad keeps its folders on the target [default: ~/.kernelpad]
    #[arg(long, value_name = "DIR")]
    pub remote_dir: Option<String>,
    /// Build for this architecture instead of the GPU's own
    #[arg(long, value_name = "sm_87")]
    pub arch: Option<String>,
    /// Keep the password or passphrase in the system's keychain
    #[arg(long, value_name = "true|false", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub keychain: Option<bool>,
    /// Go through these hosts or targets, in order
    #[arg(long, value_name = "HOST,…", value_delimiter = ',')]
    pub jump: Option<Vec<String>>,
    /// Set a variable for builds and runs; it is stored, so give no secret. May be repeated; `edit` replaces all
    /// earlier ones
    #[arg(long, value_name = "NAME=VALUE")]
    pub env: Option<Vec<String>>,
    /// A shell line that comes before anything else, such as 'module load cuda'. May be repeated; `edit` replaces all
    /// earlier ones
    #[arg(long, value_name = "LINE")]
    pub setup: Option<Vec<String>>,
    /// An argument for cuda-gdb. May be repeated; `edit` replaces all earlier ones
    #[arg(long, value_name = "WORD", allow_hyphen_values = true)]
    pub debugger_arg: Option<Vec<String>>,
    /// The GPU to use, by number or UUID
    #[arg(long)]
    pub gpu: Option<String>,
    /// What to start under sudo
    #[arg(long, value_name = "run,debug,profile", value_delimiter = ',')]
    #[arg(value_parser = ["run", "debug", "profile", ""], hide_possible_values = true)]
    pub sudo: Option<Vec<String>>,
    /// Run everything behind this command, such as 'docker exec -i NAME'
    #[arg(long, value_name = "COMMAND")]
    pub prefix: Option<String>,
    /// Run programs through Slurm; each option below implies it
    #[arg(long, value_name = "true|false", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub slurm: Option<bool>,
    #[arg(long, value_name = "NAME")]
    pub partition: Option<String>,
    /// As 1, or as a100:2
    #[arg(long, value_name = "COUNT")]
    pub gpus: Option<String>,
    /// In minutes, or as 1:30:00
    #[arg(long, value_name = "LIMIT")]
    pub time: Option<String>,
    /// Another argument for srun
    #[arg(long, value_name = "WORD", allow_hyphen_values = true)]
    pub srun_option: Option<Vec<String>>,
}
