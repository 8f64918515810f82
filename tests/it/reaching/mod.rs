//! Wherever `ssh HOST` gets in, Kernelpad gets in: by the built-in client, through ssh itself, and into WSL.

mod like_openssh;
mod through_ssh;
mod wsl;

use std::fs;
use std::path::PathBuf;

use crate::support::{Computer, Live, NEW_CUDA, Outcome, PASSWORD, Sshd, keygen, toolkit};

/// A user with an agent and a `~/.ssh` whose config names one server as `box`.
pub struct User {
    pub computer: Computer,
    pub sshd: Sshd,
    _agent: Live,
}

impl User {
    pub fn of(sshd: Sshd) -> Self {
        let computer = Computer::new();
        let socket = computer.path("agent");
        let mut agent = Live::start(computer.program("ssh-agent").args(["-D", "-a"]).arg(&socket));
        agent.wait_until("the agent listens", || socket.exists());
        let user = Self { computer, sshd, _agent: agent };
        user.computer.write(".ssh/known_hosts", user.sshd.known_hosts_line());
        user.configure("");
        user
    }

    /// Writes the config, with these lines first in the block of `box`.
    pub fn configure(&self, lines: &str) {
        let config = format!("Host box\n{lines}\nHost box\nHostName 127.0.0.1\nPort {}\n", self.sshd.port);
        self.computer.write(".ssh/config", config);
    }

    fn in_ssh_folder(&self, name: &str) -> PathBuf {
        self.computer.path(".ssh").join(name)
    }

    /// Makes a key in `~/.ssh` and returns its public line.
    pub fn key(&self, name: &str) -> String {
        keygen(&self.in_ssh_folder(name), &[])
    }

    /// The same, with [`PASSWORD`] as its passphrase.
    pub fn locked_key(&self, name: &str) -> String {
        keygen(&self.in_ssh_folder(name), &["-N", PASSWORD, "-a", "1"])
    }

    fn add_to_agent(&self, name: &str) {
        let mut command = self.computer.program("ssh-add");
        Outcome::of(command.arg(self.in_ssh_folder(name)).env("SSH_AUTH_SOCK", self.computer.path("agent"))).expect(0);
    }

    /// Makes a key that only the agent holds, as a password manager does. Its `.pub` file stays.
    fn agent_key(&self, name: &str) -> String {
        let public = self.key(name);
        self.add_to_agent(name);
        fs::remove_file(self.in_ssh_folder(name)).unwrap();
        public
    }

    /// Saves `box` as a target that goes through ssh.
    pub fn add_target(&self) {
        self.computer.kernelpad(&["target", "add", "box", "box"]).expect(0);
        self.name_toolkit();
    }

    fn name_toolkit(&self) {
        self.computer.edit_target(&["--toolkit", &toolkit(NEW_CUDA), "--remote-dir", &crate::support::remote_folder()]);
    }
}
