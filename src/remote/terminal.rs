//! The system's own ssh and terminal, in the project's copy.

use std::process::Command;

use super::{Sessions, sync};
use crate::config::Folders;
use crate::config::openssh::Client;
use crate::config::target::{Address, Target};
use crate::finding::{Code, Failure, Result};
use crate::host::wsl;
use crate::job::Job;
use crate::project::Project;
use crate::threads;

/// The program and arguments that open a shell there. Until the project has been built, the shell starts at home.
pub fn command_line(sessions: &Sessions, target: &Target, project: Option<&Project>, job: &Job) -> Result<Vec<String>> {
    let shell = match project {
        Some(project) => {
            let session = sessions.get(target, job)?;
            interactive_shell_in(sync::copy_folder(&session, project, &job.cancel)?.as_str())
        }
        None => interactive_shell_in("."),
    };
    if target.is_wsl() {
        return Ok(wsl::words(&shell));
    }
    if target.is_built_in() {
        return Ok(vec!["/bin/sh".into(), "-c".into(), shell]);
    }
    // The config may give the host another user or port than the built-in client would use.
    let mut target = target.clone();
    if !target.system_ssh {
        let Address { user, host, port } = target.address.parse()?;
        target.address = format!("{user}@[{host}]:{port}");
    }
    let (arguments, settings) = Client::new(&sessions.folders).approach(&target)?;
    let mut words = [vec!["ssh".into(), "-t".into()], arguments].concat();
    // ssh takes no second command, and that one leads where the user expects.
    if settings.get("remotecommand").is_none() {
        words.push(shell);
    }
    Ok(words)
}

pub fn not_started(program: &str) -> Failure {
    Failure::new(
        Code::NoTerminal,
        format!("{program} could not be started."),
        "Install the OpenSSH client and a terminal program.",
    )
}

/// In a window of its own, which outlives Kernelpad.
pub fn open(words: &[String], folders: &Folders) -> Result<()> {
    let started = terminals(words, folders)?.iter_mut().find_map(|command| command.spawn().ok());
    let mut terminal = started.ok_or_else(|| not_started("A terminal with ssh"))?;
    threads::spawn("terminal reaper", move || terminal.wait());
    Ok(())
}

#[cfg(windows)]
fn terminals(words: &[String], _: &Folders) -> Result<Vec<Command>> {
    const NEW_CONSOLE: u32 = 0x10;
    let mut command = Command::new(&words[0]);
    std::os::windows::process::CommandExt::creation_flags(command.args(&words[1..]), NEW_CONSOLE);
    Ok(vec![command])
}

/// Terminal takes no command, only a script to open.
#[cfg(target_os = "macos")]
fn terminals(words: &[String], folders: &Folders) -> Result<Vec<Command>> {
    let path = folders.own.join("terminal.command");
    let line = shlex::try_join(words.iter().map(String::as_str)).map_err(|cause| Failure::unwritable(&path, cause))?;
    crate::config::files::write_atomically(&path, format!("#!/bin/sh\nexec {line}\n").as_bytes())?;
    let runnable = std::os::unix::fs::PermissionsExt::from_mode(0o700);
    std::fs::set_permissions(&path, runnable).map_err(|cause| Failure::unwritable(&path, cause))?;
    let mut command = Command::new("/usr/bin/open");
    command.arg(path);
    Ok(vec![command])
}

#[cfg(not(any(windows, target_os = "macos")))]
fn terminals(words: &[String], _: &Folders) -> Result<Vec<Command>> {
    let chosen = std::env::var("TERMINAL").ok();
    let usual = ["x-terminal-emulator", "gnome-terminal", "konsole", "xterm"];
    let command = |name: &str| {
        let mut command = Command::new(name);
        command.arg(if name.ends_with("gnome-terminal") { "--" } else { "-e" }).args(words);
        command
    };
    Ok(chosen.as_deref().into_iter().chain(usual).map(command).collect())
}

/// A command for any login shell that starts an interactive one in a folder, or at home if that is missing.
fn interactive_shell_in(folder: &str) -> String {
    let octal: String = folder.bytes().map(|byte| format!("\\{byte:03o}")).collect();
    format!(r#"exec /bin/sh -c 'cd "$(printf "{octal}")" 2>/dev/null; exec "$SHELL" -l'"#)
}
