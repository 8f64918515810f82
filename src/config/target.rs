use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::cuda::diagnostics::pattern;
use crate::finding::{Code, Failure, Result};

pub const LOCAL: &str = "local";
/// Where a Jetson answers on its USB cable.
pub const USB_ADDRESS: &str = "192.168.55.1";
pub const PREVIEW: &str = "preview";
pub const WSL: &str = "wsl";

/// A computer that builds and runs programs. It holds no secret.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Target {
    pub name: String,
    /// `[USER@]HOST[:PORT]`; empty for this computer.
    pub address: String,
    pub key: Option<PathBuf>,
    /// A host key's fingerprint that is accepted without asking.
    pub trust: Option<String>,
    pub toolkit: Option<String>,
    pub remote_dir: Option<String>,
    pub arch: Option<String>,
    /// It is reached through this computer's own `ssh`, so the address may be a name from `~/.ssh/config`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub system_ssh: bool,
    /// More arguments for that `ssh`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ssh_options: Vec<String>,
    /// The user asked for this target's secret to be kept in the system's keychain.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub keychain: bool,
    /// Hosts to go through, in order, each as `[USER@]HOST[:PORT]` or as another target's name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub jumps: Vec<String>,
    /// `NAME=value`, for builds and runs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub environment: Vec<String>,
    /// Shell lines that come before anything else, such as `module load cuda`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub setup: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub debugger_arguments: Vec<String>,
    /// As `CUDA_VISIBLE_DEVICES` names it: a number or a UUID.
    pub gpu: Option<String>,
    /// What is started under sudo.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sudo: Vec<Privileged>,
    /// The words that everything is run behind, such as `docker exec -i NAME`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub prefix: Vec<String>,
    /// Programs run under `srun`.
    pub slurm: Option<Slurm>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Privileged {
    Run,
    Debug,
    Profile,
}

/// What is not given is the cluster's default.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Slurm {
    pub partition: Option<String>,
    /// As `--gres=gpu:` takes it: `1` or `a100:2`.
    pub gpus: Option<String>,
    pub time: Option<String>,
    /// More of srun's, such as `--account=lab`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<String>,
}

/// An address as it was written.
pub struct Destination {
    pub user: Option<String>,
    pub host: String,
    pub port: Option<u16>,
}

/// An address with the usual user and port filled in.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Address {
    pub user: String,
    pub host: String,
    pub port: u16,
}

fn invalid(message: String, fix: &str) -> Failure {
    Failure::new(Code::InvalidTarget, message, fix)
}

/// Parts a prefix or a list of arguments as a shell would.
pub fn words(typed: &str) -> Result<Vec<String>> {
    shlex::split(typed)
        .ok_or_else(|| invalid(format!("{typed} has a quote that is not closed."), "Close it, or put a \\ before it."))
}

/// Joins words as a person would type them, with quotes only where they are needed.
pub fn typed(list: &[String]) -> String {
    let quoted = |word: &String| {
        let needs_quotes = word.is_empty() || word.contains(|c: char| c.is_whitespace() || "'\"\\#".contains(c));
        if needs_quotes { shlex::try_quote(word).unwrap_or_default().into_owned() } else { word.clone() }
    };
    list.iter().map(quoted).collect::<Vec<_>>().join(" ")
}

impl Target {
    pub fn built_in(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub fn is_local(&self) -> bool {
        self.name == LOCAL
    }

    pub fn is_preview(&self) -> bool {
        self.name == PREVIEW
    }

    /// A saved target may have this name too, and is told apart by having an address.
    pub fn is_wsl(&self) -> bool {
        self.name == WSL && self.address.is_empty()
    }

    pub fn is_built_in(&self) -> bool {
        self.is_local() || self.is_preview() || self.is_wsl()
    }

    /// Its address, or what a built-in one is.
    pub fn place(&self) -> &str {
        match &*self.name {
            LOCAL => "this computer's own toolkit",
            PREVIEW => "this computer's CPU; no GPU",
            _ if self.is_wsl() => "this computer's Linux and its GPU",
            _ => &self.address,
        }
    }

    pub fn validate(&self) -> Result<()> {
        if self.name.trim().is_empty() || self.name.contains(char::is_control) {
            return Err(invalid("A target needs a name.".into(), "Give it a short one, such as orin."));
        }
        if self.is_local() || self.is_preview() {
            return Err(invalid(
                format!("The name {} is kept for a built-in target.", self.name),
                "Choose another name.",
            ));
        }
        self.address.parse::<Address>()?;
        if self.ssh_options.first().is_some_and(|word| !word.starts_with('-')) {
            let message = format!("{} is not an option of ssh.", self.ssh_options[0]);
            return Err(invalid(message, "Write options as ssh takes them, such as -o Compression=yes."));
        }
        if let Some(arch) = self.arch.as_ref().filter(|arch| crate::cuda::machine::architecture_number(arch).is_none())
        {
            return Err(invalid(format!("{arch} is not a GPU architecture."), "Write it as nvcc does, such as sm_87."));
        }
        if let Some(trust) = self.trust.as_ref().filter(|trust| !pattern("^SHA256:[A-Za-z0-9+/]{43}$").is_match(trust))
        {
            let fix =
                "Copy the SHA256:… part of `ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub`, run on the target.";
            return Err(invalid(format!("{trust} is not a host key's fingerprint."), fix));
        }
        let is_variable = |entry: &String| entry.split_once('=').is_some_and(|(name, _)| super::is_variable_name(name));
        if let Some(index) = self.environment.iter().position(|entry| !is_variable(entry)) {
            return Err(invalid(
                format!("Variable {} of the environment has no plain name.", index + 1),
                "Write it as NAME=value.",
            ));
        }
        if let Some(gpu) =
            self.gpu.as_ref().filter(|gpu| !gpu.chars().all(|c| c.is_ascii_alphanumeric() || "-,/".contains(c)))
        {
            return Err(invalid(
                format!("{gpu} names no GPU."),
                "Give its number or its UUID, as `nvidia-smi -L` lists them.",
            ));
        }
        Ok(())
    }
}

impl std::str::FromStr for Address {
    type Err = Failure;

    fn from_str(text: &str) -> Result<Self> {
        let Destination { user, host, port } = text.parse()?;
        let user = user.or_else(|| whoami::username().ok()).unwrap_or_default();
        Ok(Self { user, host, port: port.unwrap_or(22) })
    }
}

impl std::str::FromStr for Destination {
    type Err = Failure;

    fn from_str(text: &str) -> Result<Self> {
        let wrong = |problem: &str| {
            invalid(
                format!("The address \"{text}\" {problem}."),
                "Write it as user@host or user@host:port; an IPv6 address with a port goes in [ ].",
            )
        };
        let (user, place) = match text.trim().rsplit_once('@') {
            Some((user, place)) => (Some(user), place),
            None => (None, text.trim()),
        };
        if user.is_some_and(|user| user.contains(':')) {
            let fix = "Write it as user@host. Kernelpad asks for the password when it connects.";
            return Err(invalid("The address has a password in it, which would be stored as plain text.".into(), fix));
        }
        let (host, port) = match place.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            Some((host, "")) => (host, None),
            Some((host, rest)) => (host, Some(rest.strip_prefix(':').unwrap_or(""))),
            None if place.matches(':').count() > 1 => (place, None),
            None => place.split_once(':').map_or((place, None), |(host, port)| (host, Some(port))),
        };
        let is_odd = |part: &str| {
            part.is_empty()
                || part.starts_with('-')
                || part.contains(|c: char| c.is_whitespace() || c.is_control() || "/[],".contains(c))
        };
        if is_odd(host) {
            return Err(wrong("names no host"));
        }
        if user.is_some_and(is_odd) {
            return Err(wrong("names no user"));
        }
        let port = port.map(str::parse::<std::num::NonZeroU16>).transpose();
        let port = port.map_err(|_| wrong("has a port outside 1 to 65535"))?;
        Ok(Self { user: user.map(String::from), host: host.into(), port: port.map(u16::from) })
    }
}

impl Address {
    /// The host as known_hosts names it.
    pub fn known_name(&self) -> String {
        let host = self.host.to_lowercase();
        if self.port == 22 { host } else { format!("[{host}]:{}", self.port) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_parse() {
        for (text, user, host, port) in [
            ("me@orin", "me", "orin", 22),
            (" me@orin.local:2222 ", "me", "orin.local", 2222),
            ("me@corp@gate", "me@corp", "gate", 22),
            ("me@::1", "me", "::1", 22),
            ("me@[::1]:23", "me", "::1", 23),
        ] {
            assert_eq!(text.parse(), Ok(Address { user: user.into(), host: host.into(), port }));
        }
    }

    #[test]
    fn wrong_addresses_name_their_fault() {
        for (text, fault) in [
            ("me@", "no host"),
            ("@orin", "no user"),
            ("me@orin:0", "port"),
            ("me@orin:x", "port"),
            ("me@a b", "no host"),
            ("me:secret@orin", "a password"),
        ] {
            assert!(text.parse::<Address>().unwrap_err().message.contains(fault), "{text}");
        }
    }
}
