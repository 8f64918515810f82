//! Finding and starting this computer's own programs.

use std::ffi::OsStr;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

pub const WSL_PROGRAM: &str = "wsl.exe";

/// A command whose output is captured, and for which Windows opens no console window.
pub fn quiet_command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    #[cfg(windows)]
    {
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(&mut command, CREATE_NO_WINDOW);
    }
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// The window asks in every frame, so PATH is searched only once.
pub fn has_wsl() -> bool {
    static HAS_WSL: LazyLock<bool> = LazyLock::new(|| {
        let path = std::env::var_os("PATH").unwrap_or_default();
        std::env::split_paths(&path).any(|folder| folder.is_absolute() && folder.join(WSL_PROGRAM).is_file())
    });
    *HAS_WSL
}
