//! A Windows PC's own Linux, and through it the PC's GPU.

use std::time::Duration;

use crossbeam_channel::{after, select};

use super::process::{Approach, Carried, Progress};
use super::script::bootstrap_in_octal;
use crate::cancel::Cancel;
use crate::config::programs::{WSL_PROGRAM, quiet_command};
use crate::finding::{Code, Failure, Result};

/// The first use after a restart boots WSL's virtual machine.
const START_LIMIT: Duration = Duration::from_secs(90);

/// The command that runs `script` in the default distribution. `--exec` passes the words on with no shell between.
pub fn words(script: &str) -> Vec<String> {
    // WSL starts in this program's own working folder, where ssh would start at home.
    [WSL_PROGRAM, "--exec", "/bin/sh", "-c", &format!("cd; {script}")].map(String::from).into()
}

pub fn connect(cancel: &Cancel) -> Result<Carried> {
    let words = words(&bootstrap_in_octal());
    let mut command = quiet_command(&words[0]);
    command.args(&words[1..]).env("WSL_UTF8", "1");
    let mut approach = Approach::start(&mut command).map_err(|cause| not_started(&cause.to_string()))?;
    let deadline = after(START_LIMIT);
    loop {
        let chunk = select! {
            recv(cancel.signal()) -> _ => return Err(Failure::cancelled()),
            recv(deadline) -> _ => return Err(not_started(&format!("it was silent for {} s", START_LIMIT.as_secs()))),
            recv(approach.pipes.output) -> chunk => chunk.ok(),
        };
        match approach.absorb(chunk) {
            Progress::OnItsWay => {}
            Progress::Arrived => return approach.into_host(),
            Progress::GaveUp => {
                // An older wsl.exe ignores WSL_UTF8 and writes UTF-16, which is legible without its NULs.
                let said = approach.said().replace('\0', "");
                return Err(not_started(
                    said.lines().find(|line| !line.trim().is_empty()).unwrap_or("it gave no reason"),
                ));
            }
        }
    }
}

fn not_started(reason: &str) -> Failure {
    Failure::new(
        Code::NoWsl,
        format!("WSL did not start: {}.", reason.trim().trim_end_matches('.')),
        "Run `wsl --install` in PowerShell, and check that `wsl` then opens a Linux shell.",
    )
}
