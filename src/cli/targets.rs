//! `kernelpad target …`

use std::sync::Arc;

use clap::ValueEnum;
use serde_json::json;

use super::printer::Printer;
use super::target_arguments::{TargetCommand, TargetOptions};
use crate::config::files::{Settings, typed_path};
use crate::config::target::{Privileged, Slurm, Target, USB_ADDRESS, words};
use crate::config::targets::Targets;
use crate::config::{Folders, openssh};
use crate::finding::{Finding, Result, Severity};
use crate::project::Project;
use crate::remote::{Sessions, keys, terminal};

pub fn execute(command: TargetCommand, sessions: &Sessions, printer: &Arc<Printer>) -> Result<u8> {
    let update = |change: &dyn Fn(&mut Targets) -> Result<()>| Targets::update(&sessions.folders.own, change).map(drop);
    let named = |name: &str| Targets::load(&sessions.folders.own)?.named(name);
    match command {
        TargetCommand::Add { name, address, usb, options } => {
            if usb && address.trim_end_matches('@').contains('@') {
                return Err(super::usage("With --usb, the address is the cable's.", "Give only the user's name."));
            }
            let address = if usb { format!("{}@{USB_ADDRESS}", address.trim_end_matches('@')) } else { address };
            let mut target = options.applied_to(Target { name, address, ..Target::default() })?;
            if options.system_ssh.is_none() {
                target.system_ssh |= openssh::is_redirected(&sessions.folders, &target);
            }
            update(&|targets| targets.save(target.clone(), None))?;
        }
        TargetCommand::Edit { name, address, rename, options } => update(&|targets| {
            let before = targets.named(&name)?;
            let renamed = Target {
                name: rename.clone().unwrap_or(before.name),
                address: address.clone().unwrap_or(before.address),
                ..before
            };
            targets.save(options.applied_to(renamed)?, Some(&name))
        })?,
        TargetCommand::Import { hosts } => import(&hosts, &sessions.folders, printer)?,
        TargetCommand::InstallKey { name } => {
            let key = keys::install(sessions, &named(&name)?, &super::printing_job(printer))?;
            let text = format!("{name} now takes the key {}.", key.display());
            printer.result(&json!({"event": "key_installed", "key": key}), &text).ok();
        }
        TargetCommand::Terminal { name, path } => {
            let project = path.as_deref().map(Project::open).transpose()?;
            let words =
                terminal::command_line(sessions, &named(&name)?, project.as_ref(), &super::printing_job(printer))?;
            let ended = std::process::Command::new(&words[0]).args(&words[1..]).status();
            let status = ended.map_err(|_| terminal::not_started(&words[0]))?;
            return Ok(status.code().map_or(super::INTERRUPTED, |code| code as u8));
        }
        TargetCommand::Duplicate { name, new_name } => update(&|targets| {
            let copy = targets.duplicate(&targets.named(&name)?);
            targets.save(Target { name: new_name.clone().unwrap_or(copy.name), ..copy }, None)
        })?,
        TargetCommand::Remove { name } => update(&|targets| targets.remove(&name))?,
        TargetCommand::Choose { name } => update(&|targets| targets.choose(&name))?,
        TargetCommand::List => list(&Targets::load(&sessions.folders.own)?, printer),
        TargetCommand::Test { name } => {
            let target = named(&name)?;
            let session = sessions.connect(&target, &super::printing_job(printer))?;
            if !printer.json {
                printer.result(&(), &format!("{name} is ready, with {}", session.machine.nvcc)).ok();
            }
        }
    }
    Ok(0)
}

fn list(targets: &Targets, printer: &Printer) {
    let current = targets.current();
    let width = targets.all().map(|target| target.name.chars().count()).max().unwrap_or(0);
    for target in targets.all() {
        let chosen = current == target;
        let name = &target.name;
        let object = json!({"event": "target", "name": name, "address": target.address, "chosen": chosen,
            "built_in": target.is_built_in(), "key": target.key, "trust": target.trust, "toolkit": target.toolkit,
            "remote_dir": target.remote_dir, "arch": target.arch, "jumps": target.jumps, "gpu": target.gpu,
            "sudo": target.sudo, "prefix": target.prefix, "slurm": target.slurm, "system_ssh": target.system_ssh,
            "ssh_options": target.ssh_options});
        let place = target.place();
        printer.result(&object, &format!("{} {name:width$}  {place}", if chosen { '*' } else { ' ' })).ok();
    }
}

fn import(hosts: &[String], folders: &Folders, printer: &Printer) -> Result<()> {
    let configured = openssh::configured_hosts(folders)?;
    if let Some(absent) = hosts.iter().find(|name| configured.iter().all(|host| host.name != **name)) {
        return Err(super::usage(format!("~/.ssh/config has no Host {absent}."), "Name none to import all."));
    }
    let mut wanted = Vec::new();
    for host in configured.iter().filter(|host| hosts.is_empty() || hosts.contains(&host.name)) {
        match host.target.clone() {
            Err(failure) if hosts.is_empty() => {
                printer.finding(&Finding { severity: Severity::Warning, ..failure.into() })
            }
            target => wanted.push(target?),
        }
    }
    let known: Vec<_> = configured.iter().filter_map(|host| host.target.clone().ok()).collect();
    let mut names = Vec::new();
    Targets::update(&folders.own, |targets| {
        names = targets.import(wanted, &known)?.into_iter().map(|target| target.name).collect();
        Ok(())
    })?;
    for remark in configured.iter().filter(|host| names.contains(&host.name)).flat_map(|host| &host.remarks) {
        printer.finding(remark);
    }
    let text = if names.is_empty() {
        "There is no new host to import.".into()
    } else {
        format!("Imported {}.", names.join(", "))
    };
    printer.result(&json!({"event": "imported", "names": names}), &text).ok();
    Ok(())
}

impl TargetOptions {
    /// An empty value clears a setting, and a list replaces the one before.
    fn applied_to(&self, target: Target) -> Result<Target> {
        let mut target = target.unpack_address()?;
        let mut slurm = target.slurm.clone().unwrap_or_default();
        let texts = [
            (&self.trust, &mut target.trust),
            (&self.toolkit, &mut target.toolkit),
            (&self.remote_dir, &mut target.remote_dir),
            (&self.arch, &mut target.arch),
            (&self.gpu, &mut target.gpu),
            (&self.partition, &mut slurm.partition),
            (&self.gpus, &mut slurm.gpus),
            (&self.time, &mut slurm.time),
        ];
        for (given, setting) in texts {
            if let Some(text) = given {
                *setting = if text.is_empty() { None } else { Some(text.clone()) };
            }
        }
        let lists = [
            (&self.jump, &mut target.jumps),
            (&self.ssh_option, &mut target.ssh_options),
            (&self.env, &mut target.environment),
            (&self.setup, &mut target.setup),
            (&self.debugger_arg, &mut target.debugger_arguments),
            (&self.srun_option, &mut slurm.options),
        ];
        for (given, setting) in lists {
            if let Some(list) = given {
                *setting = list.iter().filter(|word| !word.is_empty()).cloned().collect();
            }
        }
        let purposes =
            |names: &Vec<String>| names.iter().filter_map(|name| Privileged::from_str(name, false).ok()).collect();
        let uses_slurm = self.slurm.unwrap_or(target.slurm.is_some() || slurm != Slurm::default());
        let has_ssh_options = self.ssh_option.is_some() && !target.ssh_options.is_empty();
        Ok(Target {
            key: self.key.as_deref().map_or(target.key, typed_path),
            system_ssh: self.system_ssh.unwrap_or(target.system_ssh || has_ssh_options),
            keychain: self.keychain.unwrap_or(target.keychain),
            sudo: self.sudo.as_ref().map_or(target.sudo, purposes),
            prefix: self.prefix.as_deref().map_or(Ok(target.prefix), words)?,
            slurm: uses_slurm.then_some(slurm),
            ..target
        })
    }
}
