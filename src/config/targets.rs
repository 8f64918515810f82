use serde::{Deserialize, Serialize};

use super::files::Settings;
use super::programs::has_wsl;
use super::target::{Address, LOCAL, PREVIEW, Target, WSL};
use crate::finding::{Code, Failure, Result};

/// The saved targets.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Targets {
    /// The one that the window shows, and that commands use without `--target`.
    pub chosen: Option<String>,
    #[serde(default, rename = "target")]
    pub saved: Vec<Target>,
}

impl Settings for Targets {
    const FILE: &str = "targets.toml";
    const VERSION: u32 = 2;

    /// Version 2 adds `system_ssh` and `ssh_options`. A file without them stays readable for older releases.
    fn version(&self) -> u32 {
        if self.saved.iter().any(|target| target.system_ssh || !target.ssh_options.is_empty()) { 2 } else { 1 }
    }
}

fn cannot_change(name: &str) -> Failure {
    Failure::new(
        Code::InvalidTarget,
        format!("{name} is built in, and cannot be changed or removed."),
        "Add a target of your own.",
    )
}

impl Targets {
    /// The saved targets, then the built-in ones that this computer can be.
    pub fn all(&self) -> impl Iterator<Item = Target> {
        let mut built_in = vec![PREVIEW];
        if cfg!(target_os = "linux") {
            built_in.push(LOCAL);
        }
        if has_wsl() && !self.has_saved(WSL) {
            built_in.push(WSL);
        }
        self.saved.iter().cloned().chain(built_in.into_iter().map(Target::built_in))
    }

    pub fn has_saved(&self, name: &str) -> bool {
        self.saved.iter().any(|target| target.name == name)
    }

    pub fn named(&self, name: &str) -> Result<Target> {
        self.all().find(|target| target.name == name).ok_or_else(|| {
            let message = if name == LOCAL {
                "Only a Linux computer can be its own target.".into()
            } else if name == WSL {
                "This computer has no wsl.exe.".into()
            } else {
                format!("There is no target named {name}.")
            };
            Failure::new(
                Code::UnknownTarget,
                message,
                "`kernelpad target list` shows the targets, and `kernelpad target add` adds one.",
            )
        })
    }

    pub fn current(&self) -> Target {
        let chosen = self.chosen.as_ref().and_then(|name| self.named(name).ok());
        chosen.or_else(|| self.saved.first().cloned()).unwrap_or_else(|| Target::built_in(PREVIEW))
    }

    /// The hosts on the way to a target, in order. One that is given by its address uses the target's key.
    pub fn route(target: &Target, folder: &std::path::Path) -> Result<Vec<Target>> {
        const MOST_JUMPS: usize = 8;
        let saved = if target.jumps.is_empty() { Vec::new() } else { Self::load(folder)?.saved };
        let mut route = Vec::new();
        let mut ahead = target.jumps.clone();
        while let Some(name) = ahead.pop() {
            let unnamed =
                || Target { name: name.clone(), address: name.clone(), key: target.key.clone(), ..Target::default() };
            let hop = saved.iter().find(|saved| saved.name == name).cloned().unwrap_or_else(unnamed);
            // As in OpenSSH, only the first host's own jumps count.
            if ahead.is_empty() {
                ahead.clone_from(&hop.jumps);
            }
            route.insert(0, hop);
            if route.len() > MOST_JUMPS {
                let message =
                    format!("The way to {} has over {MOST_JUMPS} jump hosts, or goes in a circle.", target.name);
                return Err(Failure::new(Code::InvalidTarget, message, "Check the jump hosts of each."));
            }
        }
        Ok(route)
    }

    /// Saves these hosts, and those among `known` that they jump through. A name in use is left alone.
    pub fn import(&mut self, wanted: Vec<Target>, known: &[Target]) -> Result<Vec<Target>> {
        let mut imported = Vec::new();
        let mut waiting = std::collections::VecDeque::from(wanted);
        while let Some(target) = waiting.pop_front() {
            if !self.has_saved(&target.name) {
                waiting.extend(known.iter().filter(|host| target.jumps.contains(&host.name)).cloned());
                self.save(target.clone(), None)?;
                imported.push(target);
            }
        }
        Ok(imported)
    }

    /// Adds a target, or with `replacing` puts it in that one's place.
    pub fn save(&mut self, target: Target, replacing: Option<&str>) -> Result<()> {
        if let Some(name) = replacing.filter(|name| Target::built_in(name).is_built_in() && !self.has_saved(name)) {
            return Err(cannot_change(name));
        }
        target.validate()?;
        for jump in target.jumps.iter().filter(|jump| self.saved.iter().all(|saved| saved.name != **jump)) {
            jump.parse::<Address>()?;
        }
        if replacing != Some(&target.name) && self.has_saved(&target.name) {
            let message = format!("A target named {} exists already.", target.name);
            return Err(Failure::new(
                Code::InvalidTarget,
                message,
                "Choose another name, or edit or remove that target.",
            ));
        }
        if replacing.is_some() && self.chosen.as_deref() == replacing {
            self.chosen = Some(target.name.clone());
        }
        // Other targets follow a renamed jump host, since its old name would be taken for an address.
        for jump in self.saved.iter_mut().flat_map(|saved| &mut saved.jumps) {
            if Some(jump.as_str()) == replacing {
                jump.clone_from(&target.name);
            }
        }
        match self.saved.iter_mut().find(|saved| Some(saved.name.as_str()) == replacing) {
            Some(place) => {
                if place.name != target.name || place.address != target.address || !target.keychain {
                    super::secrets::forget(place);
                }
                *place = target;
            }
            None => self.saved.push(target),
        }
        Ok(())
    }

    pub fn choose(&mut self, name: &str) -> Result<()> {
        self.chosen = Some(self.named(name)?.name);
        Ok(())
    }

    pub fn remove(&mut self, name: &str) -> Result<()> {
        let target = self.named(name)?;
        if target.is_built_in() {
            return Err(cannot_change(name));
        }
        if let Some(user) = self.saved.iter().find(|other| other.name != name && other.jumps.contains(&target.name)) {
            let message = format!("{} is reached through {name}.", user.name);
            return Err(Failure::new(Code::InvalidTarget, message, "Change that target's jump hosts first."));
        }
        super::secrets::forget(&target);
        self.saved.retain(|target| target.name != name);
        if self.chosen.as_deref() == Some(name) {
            self.chosen = None;
        }
        Ok(())
    }

    /// A copy under a free name. It does not share the original's keychain entries.
    pub fn duplicate(&self, target: &Target) -> Target {
        let name = (2..).map(|number| format!("{}-{number}", target.name)).find(|name| self.named(name).is_err());
        Target { name: name.unwrap_or_default(), keychain: false, ..target.clone() }
    }
}
