//! Replaces a password by a key.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::Sessions;
use crate::cancel::locked;
use crate::config::Folders;
use crate::config::files::{self, Settings};
use crate::config::openssh::public_key_file;
use crate::config::programs::quiet_command;
use crate::config::target::Target;
use crate::config::targets::Targets;
use crate::finding::{Code, Failure, Finding, Result, Severity};
use crate::host::ssh::{DEFAULT_KEYS, Question};
use crate::host::{Host, Script, Shell};
use crate::job::{Event, Job};

/// The user's own key if there is one; else one of Kernelpad's, made on first use.
fn key_for(target: &Target, folders: &Folders) -> Result<PathBuf> {
    let own = std::path::absolute(folders.own.join("id_ed25519")).unwrap_or_default();
    let mut candidates =
        target.key.clone().into_iter().chain(DEFAULT_KEYS.map(|name| folders.ssh.join(name))).chain([own.clone()]);
    if let Some(key) = candidates.find(|key| key.is_file() && public_key_file(key).is_file()) {
        return Ok(key);
    }
    let made =
        quiet_command("ssh-keygen").args(["-q", "-t", "ed25519", "-N", "", "-C", "kernelpad", "-f"]).arg(&own).output();
    if made.is_ok_and(|output| output.status.success()) {
        return Ok(own);
    }
    let message = "You have no key, and ssh-keygen could not make one.";
    Err(Failure::new(Code::BadKey, message, "Install the OpenSSH client, then try again."))
}

/// Which secrets a login needed.
#[derive(Clone, Copy, Default)]
struct Needed {
    password: bool,
    passphrase: bool,
}

fn log_in(sessions: &Sessions, target: &Target, job: &Job) -> Result<(Box<dyn Host>, Needed)> {
    let needed = Arc::new(Mutex::new(Needed::default()));
    let noted = needed.clone();
    let outer = job.clone();
    let watched = Job::new(job.cancel.clone(), move |event| match &event {
        Event::Finding(finding) if finding.code == Code::PasswordLogin => locked(&noted).password = true,
        Event::Ask(Question::Secret { prompt, .. }, _) if prompt.starts_with("Passphrase") => {
            locked(&noted).passphrase = true;
            outer.emit(event);
        }
        _ => outer.emit(event),
    });
    let host = sessions.log_in(target, &watched)?;
    Ok((host, *locked(&needed)))
}

/// Returns the key, which the target is then set to use.
pub fn install(sessions: &Sessions, target: &Target, job: &Job) -> Result<PathBuf> {
    let name = &target.name;
    if target.is_built_in() {
        return Err(Failure::new(Code::InvalidTarget, format!("{name} needs no login."), "Name a saved target."));
    }
    let key = key_for(target, &sessions.folders)?;
    let public = files::read_text(&public_key_file(&key))?.unwrap_or_default();
    // The key belongs to the account, so neither the prefix nor the set-up lines apply.
    let (host, _) = log_in(sessions, target, job)?;
    let mut script = Script::new(include_str!("../../native/scripts/authorize.sh"));
    let mut shell = Shell::start(&*host, script.call("authorize", public.lines().take(1).map(str::trim)), &job.cancel)?;
    if shell.lines(Some(Duration::from_secs(30)))? != ["authorized"] {
        return Err(shell.failure("add the key to ~/.ssh/authorized_keys"));
    }

    let (_, needed) = log_in(sessions, &Target { key: Some(key.clone()), ..target.clone() }, job)?;
    if needed.password && !needed.passphrase {
        let fix = "On the target, run `chmod go-w ~ ~/.ssh ~/.ssh/authorized_keys`, and check that sshd allows keys.";
        return Err(Failure::new(
            Code::KeyRefused,
            format!("The key is installed, but {name} still wants the password."),
            fix,
        ));
    }
    if needed.passphrase && !target.keychain {
        job.emit(Event::Finding(Finding::new(
            Severity::Note,
            Code::KeyHasPassphrase,
            format!("{} has a passphrase, so Kernelpad will ask for that once after each start.", key.display()),
            "To be asked nothing, add the key to your agent with `ssh-add`, or let the target use the keychain.",
        )));
    }
    Targets::update(&sessions.folders.own, |all| {
        all.save(Target { key: Some(key.clone()), ..all.named(name)? }, Some(name))
    })?;
    Ok(key)
}
