mod live;
mod outcome;
mod proxy;
mod sshd;
#[cfg(feature = "gui")]
pub mod window;

use std::fmt::Debug;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

pub use live::Live;
pub use outcome::Outcome;
pub use proxy::Proxy;
pub use sshd::{PASSWORD, Sshd, keygen};
use tempfile::TempDir;

pub const NEW_CUDA: &str = "cuda-13.2";
pub const OLD_CUDA: &str = "cuda-12.0";
/// The oldest that can be installed, with a Nano's gcc 7.5. It knows sm_35 to sm_86.
pub const OLDEST_CUDA: &str = "cuda-11.2";
/// With the cuda-gdb of JetPack 6.0, which is 12.2.
pub const JETPACK_6_CUDA: &str = "cuda-12.6";
pub const EVERY_CUDA: [&str; 4] = [OLDEST_CUDA, OLD_CUDA, JETPACK_6_CUDA, NEW_CUDA];
/// Only ends a test that hangs; no test measures speed.
pub const PATIENCE: Duration = Duration::from_secs(120);
const POLL_INTERVAL: Duration = Duration::from_millis(2);

/// The folder of something that tests/install provides.
pub fn toolkit(name: &str) -> String {
    let tools = std::env::var("KERNELPAD_TEST_TOOLS")
        .unwrap_or_else(|_| format!("{}/.cache/kernelpad-tests", std::env::var("HOME").unwrap()));
    let folder = format!("{tools}/{name}");
    assert!(Path::new(&folder).join("bin").exists(), "{folder} is missing; tests/run installs it");
    folder
}

pub fn in_repo(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

pub fn fixture(name: &str) -> String {
    in_repo(&format!("tests/fixtures/programs/{name}"))
}

/// Tests share a remote folder, so that the runner is built once.
pub fn remote_folder() -> String {
    format!("{}/remote", env!("CARGO_TARGET_TMPDIR"))
}

/// For a condition with nothing to show. Where there is, use [`wait_for_state`] or [`Live::wait_until`].
#[track_caller]
pub fn wait_until(what: &str, is_so: impl FnMut() -> bool) {
    wait_for_state(what, is_so, |is_so| *is_so);
}

/// Looks until the state is the wanted one. A failure shows the last that was seen.
#[track_caller]
pub fn wait_for_state<State: Debug>(what: &str, mut look: impl FnMut() -> State, is_wanted: impl Fn(&State) -> bool) {
    let started = Instant::now();
    loop {
        let state = look();
        if is_wanted(&state) {
            return;
        }
        assert!(started.elapsed() < PATIENCE, "waited in vain until {what}; the last look gave {state:#?}");
        std::thread::sleep(POLL_INTERVAL);
    }
}

/// Says why a test does not run, past the harness's capture, and gives false.
pub fn skip(reason: &str) -> bool {
    let line = format!("SKIPPED: {} {reason}\n", std::thread::current().name().unwrap_or("a test"));
    std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes()).unwrap();
    false
}

/// Compiles a fixture that drives a part of the runner directly, and returns the program, which lies in `folder`.
pub fn build_with_runner_headers(name: &str, folder: &Path) -> PathBuf {
    let program = folder.join("program");
    let mut compiler = Command::new("g++");
    compiler.args(["-std=c++98", "-O2", "-I", &in_repo("native/runner"), &fixture(name), "-o"]).arg(&program);
    Outcome::of(&mut compiler).expect(0);
    program
}

pub fn is_running(process: &str) -> bool {
    fs::read_to_string(format!("/proc/{process}/stat")).is_ok_and(|status| !status.contains(") Z"))
}

/// A user's computer: a home folder and settings of its own, and no agent.
pub struct Computer {
    folder: TempDir,
    /// Whoever points the GPU suite at their board logs in with their own agent and keys.
    is_users: bool,
    /// The preview's, if it is not to be the system's own.
    pub compiler: Option<String>,
}

impl Computer {
    pub fn new() -> Self {
        Self { folder: TempDir::with_prefix("kernelpad-test-").unwrap(), is_users: false, compiler: None }
    }

    pub fn with_compiler(compiler: &str) -> Self {
        Self { compiler: Some(compiler.into()), ..Self::new() }
    }

    /// With the target that `tests/gpu` was pointed at.
    pub fn with_gpu() -> Self {
        let settings = std::env::var("KERNELPAD_GPU_SETTINGS").expect("run this through tests/gpu");
        let computer = Self::new();
        Outcome::of(Command::new("cp").args(["-r", &settings]).arg(computer.path("settings"))).expect(0);
        Self { is_users: true, ..computer }
    }

    #[cfg(feature = "gui")]
    pub fn ssh_folder(&self) -> PathBuf {
        if self.is_users { std::env::home_dir().unwrap().join(".ssh") } else { self.path(".ssh") }
    }

    /// With a target named `box` on a server of its own.
    pub fn with_target(cuda: &str) -> (Self, Sshd) {
        let computer = Self::new();
        let sshd = Sshd::start();
        computer.add_target(&sshd, &sshd.address(), &["--key", &sshd.client_key(), "--toolkit", &toolkit(cuda)]);
        (computer, sshd)
    }

    pub fn add_target(&self, sshd: &Sshd, address: &str, options: &[&str]) {
        let remote = remote_folder();
        let common = ["target", "add", "box", address, "--trust", &sshd.fingerprint(), "--remote-dir", &remote];
        self.kernelpad(&[&common, options].concat()).expect(0);
    }

    pub fn edit_target(&self, options: &[&str]) {
        self.kernelpad(&[&["target", "edit", "box"], options].concat()).expect(0);
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path.to_str().unwrap().into()
    }

    /// Writes a shell script that can be run.
    pub fn write_program(&self, name: &str, script: &str) -> String {
        let path = self.write(name, format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
        path
    }

    /// Names and contents, within a folder.
    pub fn write_all(&self, folder: &str, files: &[(&str, &str)]) {
        for (name, content) in files {
            self.write(&format!("{folder}/{name}"), content);
        }
    }

    /// What the program's host code prints in a run that needs no remark.
    #[track_caller]
    pub fn prints(&self, arguments: &[&str]) -> String {
        self.json(&[&["run"], arguments].concat()).unremarkable().texts("host_line").join("\n")
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.folder.path()).env("KERNELPAD_HOME", self.path("settings")).stdin(Stdio::null());
        // An address that leads nowhere keeps every test away from the real keychain.
        command.env("DBUS_SESSION_BUS_ADDRESS", "unix:path=/nonexistent");
        if let Some(compiler) = &self.compiler {
            command.env("CXX", compiler);
        }
        if !self.is_users {
            command.env("HOME", self.folder.path()).env_remove("SSH_AUTH_SOCK");
        }
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_kernelpad"));
        command.args(arguments);
        command
    }

    pub fn kernelpad(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(arguments))
    }

    /// `kernelpad debug`, with these commands on stdin.
    pub fn debug(&self, arguments: &[&str], commands: &[&str]) -> Outcome {
        let mut session = Live::start(&mut self.command(&[&["--json", "debug"], arguments].concat()));
        session.send(commands.join("\n"));
        session.finish()
    }

    pub fn json(&self, arguments: &[&str]) -> Outcome {
        self.kernelpad(&[&["--json"], arguments].concat())
    }
}
