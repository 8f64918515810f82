//! The baseline: rsync and ssh, over an OpenSSH connection that is already open.

use std::process::{Child, Command};

use crate::support::{Computer, Live, Outcome, wait_until};

pub struct ByHand<'a> {
    computer: &'a Computer,
    ssh: Vec<String>,
    master: Child,
    /// On the target. It is removed afterwards.
    pub folder: String,
}

impl<'a> ByHand<'a> {
    /// To a port of this computer. `key` is empty for the agent and the usual keys.
    pub fn connect(computer: &'a Computer, user: &str, port: u16, key: &str) -> Self {
        let socket = computer.path("ssh-socket");
        let ssh = format!("ssh -F /dev/null -S {} -l {user} -p {port}", socket.display());
        let ssh: Vec<_> = ssh.split(' ').map(str::to_owned).collect();
        let mut master = computer.program("ssh");
        master.args(&ssh[1..]).args(["-MNq", "-oStrictHostKeyChecking=no", "-oUserKnownHostsFile=/dev/null"]);
        if !key.is_empty() {
            master.args(["-oIdentitiesOnly=yes", "-i", key]);
        }
        let master = master.arg("127.0.0.1").spawn().unwrap();
        wait_until("ssh connects", || socket.exists());
        let mut by_hand = Self { computer, ssh, master, folder: ".".into() };
        by_hand.folder = by_hand.run("mktemp -d");
        by_hand
    }

    fn command(&self, line: &str) -> Command {
        let mut command = self.computer.program("ssh");
        command.args(&self.ssh[1..]).args(["127.0.0.1", &format!("cd {} && {line}", self.folder)]);
        command
    }

    pub fn run(&self, line: &str) -> String {
        Outcome::of(&mut self.command(line)).expect(0).stdout.trim().into()
    }

    pub fn start(&self, line: &str) -> Live {
        Live::start(&mut self.command(line))
    }

    /// Into a folder of the same name.
    pub fn rsync(&self, folder: &str) {
        let shell = self.ssh.join(" ");
        let to = format!("127.0.0.1:{}/", self.folder);
        Outcome::of(self.computer.program("rsync").args(["-a", "-e", &shell, folder, &to])).expect(0);
    }
}

impl Drop for ByHand<'_> {
    fn drop(&mut self) {
        self.command(&format!("rm -rf {}", self.folder)).status().unwrap();
        self.master.kill().ok();
        self.master.wait().ok();
    }
}
