use std::process::Command;

use super::{Host, Pipes, process};
use crate::finding::{Code, Failure, Result};
use crate::threads;

/// This computer, running the same scripts as any other target.
pub struct Local;

impl Host for Local {
    fn open(&self) -> Result<Pipes> {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", super::script::BOOTSTRAP]);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let (mut child, pipes) = process::spawn(&mut command).map_err(|cause| {
            Failure::new(Code::NoShell, format!("/bin/sh did not start: {cause}."), "Choose another target.")
        })?;
        threads::spawn("shell reaper", move || child.wait());
        Ok(pipes)
    }

    fn is_alive(&self) -> bool {
        true
    }
}
