//! Makes targets of the hosts in `~/.ssh/config`. A host keeps to the built-in client only if that loses nothing.

use std::collections::BTreeSet;
use std::path::Path;

use super::client::{Client, NO_CONFIG, Resolved};
use super::config_files::ConfigFiles;
use super::{NOT_NEEDED, address, certificate_file, public_key_file, remote_command_warning};
use crate::config::Folders;
use crate::config::files::read_text;
use crate::config::programs::quiet_command;
use crate::config::target::{Address, Target};
use crate::finding::{Code, Failure, Finding, Result, Severity};

/// The settings that a target holds, or that the built-in client looks up for itself.
const CARRIED: [&str; 7] = ["host", "hostname", "user", "port", "identityfile", "identityagent", "proxyjump"];
const DEEPEST_JUMP: usize = 8;

pub struct ConfiguredHost {
    pub name: String,
    /// The target, or why the host cannot be one.
    pub target: Result<Target>,
    /// Which settings made it go through ssh, or were left out.
    pub remarks: Vec<Finding>,
}

/// Each host that the config names. It starts ssh for each, so it may take a moment.
pub fn configured_hosts(folders: &Folders) -> Result<Vec<ConfiguredHost>> {
    let files = ConfigFiles::read(&folders.ssh)?;
    let names = files.host_names();
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let client = Client::new(folders);
    let defaults = client.resolve(&["-F", NO_CONFIG, "--", "host"].map(String::from))?;
    let mut importer = Importer { folders, client, files, defaults, unknown: Vec::new() };
    importer.find_unknown_keywords();
    Ok(names.into_iter().map(|name| importer.host(name)).collect())
}

struct Importer<'a> {
    folders: &'a Folders,
    client: Client<'a>,
    files: ConfigFiles,
    defaults: Resolved,
    /// Keywords that this computer's ssh does not know, such as another system's `UseKeychain`.
    unknown: Vec<String>,
}

/// What the built-in client would make of a host.
struct Reading {
    target: Target,
    /// What only ssh can follow.
    needs_ssh: Vec<String>,
    left_out: Vec<String>,
    remote_command: Option<String>,
}

impl Importer<'_> {
    fn find_unknown_keywords(&mut self) {
        // ssh names one at a time.
        while let Some(keyword) = self.client.unknown_keyword(&self.arguments(self.client.users_config_alone(), "host"))
        {
            if self.unknown.contains(&keyword) || !keyword.chars().all(|letter| letter.is_ascii_alphanumeric()) {
                return;
            }
            self.unknown.push(keyword);
        }
    }

    fn ignoring_unknown(&self) -> Vec<String> {
        if self.unknown.is_empty() {
            return Vec::new();
        }
        vec!["-o".into(), format!("IgnoreUnknown={}", self.unknown.join(","))]
    }

    fn arguments(&self, config: Vec<String>, destination: &str) -> Vec<String> {
        [config, self.ignoring_unknown(), vec!["--".into(), destination.into()]].concat()
    }

    fn resolve(&self, config: Vec<String>, destination: &str) -> Result<Resolved> {
        self.client.resolve(&self.arguments(config, destination))
    }

    fn spelt(&self, keyword: &str) -> String {
        self.files.spelling_of(keyword).unwrap_or(keyword).into()
    }

    fn host(&self, name: String) -> ConfiguredHost {
        let reading = match self.read(&name, 0) {
            Ok(reading) => reading,
            Err(failure) => {
                let failure = Failure { message: format!("{name} is not imported. {}", failure.message), ..failure };
                return ConfiguredHost { name, target: Err(failure), remarks: Vec::new() };
            }
        };
        let note = |code, message: String, fix: &str| Finding::new(Severity::Note, code, message, fix);
        let mut remarks = Vec::new();
        let mut target = Target { name: name.clone(), ..reading.target };
        if !reading.needs_ssh.is_empty() {
            let ssh_options = self.ignoring_unknown();
            target = Target {
                name: name.clone(),
                address: name.clone(),
                system_ssh: true,
                ssh_options,
                ..Target::default()
            };
            let message = format!("{name} goes through this computer's ssh, for {}.", reading.needs_ssh.join(", "));
            remarks.push(note(Code::ThroughSsh, message, "Later changes to ~/.ssh/config apply to it too."));
        } else if !reading.left_out.is_empty() {
            let message = format!("{name} is imported without {}.", reading.left_out.join(", "));
            remarks.push(note(Code::SettingsLeftOut, message, "Kernelpad needs none of that to log in."));
        }
        if let Some(command) = reading.remote_command {
            remarks.push(remote_command_warning(&name, &command));
        }
        ConfiguredHost { name, target: target.validate().map(|()| target), remarks }
    }

    /// `destination` is a name or an `ssh://` address, and `depth` counts the jump hosts behind it.
    fn read(&self, destination: &str, depth: usize) -> Result<Reading> {
        let all = self.resolve(self.client.config_arguments(), destination)?;
        let address = self.address_of(&all);
        let mut reading = Reading {
            target: Target { address, ..Target::default() },
            needs_ssh: Vec::new(),
            left_out: self.unknown.iter().map(|keyword| self.spelt(keyword)).collect(),
            remote_command: all.get("remotecommand").map(String::from),
        };
        // The system's config sets algorithms and the like for every host, which is no reason to need ssh.
        let own = self.resolve(self.client.users_config_alone(), destination)?;
        let mut changed: BTreeSet<_> = self.changed_in(&own).collect();
        changed.extend(all.get("proxycommand").map(|_| "proxycommand"));
        for keyword in changed.into_iter().filter(|keyword| !CARRIED.contains(keyword)) {
            if !NOT_NEEDED.contains(&keyword) {
                reading.needs_ssh.push(self.spelt(keyword));
            } else if self.files.mentions(keyword) {
                reading.left_out.push(self.spelt(keyword));
            }
        }
        if all.ran_a_command || self.files.matches_on("localnetwork") {
            reading.needs_ssh.push("Match".into());
        }
        if all.all("identityagent").iter().any(|socket| self.client.path_of(socket).is_none()) {
            reading.needs_ssh.push("IdentityAgent".into());
        }
        if self.trusts_a_certificate(&reading.target) {
            reading.needs_ssh.push("a host certificate".into());
        }
        self.read_keys(&all, &mut reading);
        self.read_jumps(&all, depth, &mut reading)?;
        Ok(reading)
    }

    fn changed_in<'a>(&'a self, resolved: &'a Resolved) -> impl Iterator<Item = &'a str> {
        resolved.values.keys().map(String::as_str).filter(|keyword| resolved.all(keyword) != self.defaults.all(keyword))
    }

    fn address_of(&self, resolved: &Resolved) -> String {
        let user = if self.files.mentions("user") || resolved.get("user") != self.defaults.get("user") {
            resolved.get("user")
        } else {
            None
        };
        address(user, resolved.get("hostname").unwrap_or_default(), resolved.get("port").filter(|port| *port != "22"))
    }

    fn trusts_a_certificate(&self, target: &Target) -> bool {
        let known_hosts = self.folders.ssh.join("known_hosts");
        let has_authority = read_text(&known_hosts).ok().flatten().is_some_and(|text| text.contains("@cert-authority"));
        if !has_authority {
            return false;
        }
        let Ok(address) = target.address.parse::<Address>() else { return false };
        let found = quiet_command("ssh-keygen").args(["-F", &address.known_name(), "-f"]).arg(known_hosts).output();
        found.is_ok_and(|found| String::from_utf8_lossy(&found.stdout).contains("@cert-authority"))
    }

    fn read_keys(&self, resolved: &Resolved, reading: &mut Reading) {
        let names = resolved.all("identityfile");
        let are_defaults = names == self.defaults.all("identityfile");
        let mut present = Vec::new();
        for name in names {
            match self.client.path_of(name) {
                None => reading.needs_ssh.push(format!("IdentityFile {name}")),
                Some(path) if path.is_file() => present.push(path),
                Some(path) if public_key_file(&path).is_file() => present.push(public_key_file(&path)),
                Some(_) if are_defaults => {}
                Some(_) => reading.left_out.push(format!("the missing key {name}")),
            }
        }
        if present.iter().any(|key| is_security_key(key)) {
            reading.needs_ssh.push("a security key".into());
        }
        if present.iter().any(|key| certificate_file(key).is_file()) {
            reading.needs_ssh.push("a certificate".into());
        }
        if are_defaults {
            return;
        }
        if present.len() > 1 {
            reading.needs_ssh.push("several keys".into());
        }
        reading.target.key = present.pop();
    }

    /// A jump host that the config names becomes a target of its own. Any other is known only by its address, and
    /// uses the target's key.
    fn read_jumps(&self, resolved: &Resolved, depth: usize, reading: &mut Reading) -> Result<()> {
        for jump in resolved.get("proxyjump").into_iter().flat_map(|jumps| jumps.split(',')) {
            let jump = jump.trim_start_matches("ssh://");
            let is_named = self.files.host_names().iter().any(|name| name == jump);
            let can_follow = depth < DEEPEST_JUMP && {
                let hop = self.read(&if is_named { jump.into() } else { format!("ssh://{jump}") }, depth + 1)?;
                let is_as_written = hop.target.address.parse::<Address>() == jump.parse::<Address>()
                    && hop.target.jumps.is_empty()
                    && hop.target.key == reading.target.key;
                hop.needs_ssh.is_empty() && (is_named || is_as_written)
            };
            if !can_follow {
                reading.needs_ssh.push(format!("the jump host {jump}"));
                break;
            }
            reading.target.jumps.push(jump.into());
        }
        Ok(())
    }
}

fn is_security_key(key: &Path) -> bool {
    let public = read_text(&public_key_file(key)).ok().flatten().unwrap_or_default();
    public.starts_with("sk-") || key.to_string_lossy().ends_with("_sk")
}
