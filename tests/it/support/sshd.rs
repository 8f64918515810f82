mod processes;
mod variants;

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use tempfile::TempDir;

pub const PASSWORD: &str = "correct horse";

fn stdout_of(program: &str, arguments: &[&str]) -> String {
    super::Outcome::of(Command::new(program).args(arguments)).expect(0).stdout.trim().into()
}

/// Makes a key pair and gives its public line.
pub fn keygen(path: &Path, options: &[&str]) -> String {
    stdout_of("ssh-keygen", &[&["-q", "-N", "", "-t", "ed25519", "-f", path.to_str().unwrap()], options].concat());
    fs::read_to_string(format!("{}.pub", path.display())).unwrap()
}

/// OpenSSH on loopback, whose sessions have a home folder of their own.
pub struct Sshd {
    folder: TempDir,
    server: Child,
    pub port: u16,
}

impl Sshd {
    pub fn start() -> Self {
        Self::start_with("", "")
    }

    /// The account's password is [`PASSWORD`], for this server alone.
    pub fn with_password(settings: &str) -> Self {
        let hash = stdout_of("perl", &["-e", "print crypt($ARGV[0], '$6$kernelpad$')", PASSWORD]);
        Self::start_with(
            settings,
            &format!("echo 'root:{hash}:19000:0:99999:7:::' >shadow && mount --bind shadow /etc/shadow"),
        )
    }

    /// `mounts` is a shell command run first, in mounts that only this server sees. That takes root.
    pub fn start_with(settings: &str, mounts: &str) -> Self {
        let folder = TempDir::with_prefix("kernelpad-sshd-").unwrap();
        let at = folder.path().display().to_string();
        keygen(&folder.path().join("host"), &[]);
        keygen(&folder.path().join("host_ecdsa"), &["-t", "ecdsa"]);
        fs::write(folder.path().join("authorized"), keygen(&folder.path().join("client"), &[])).unwrap();
        fs::create_dir(folder.path().join("home")).unwrap();
        // Another test may take the port between finding it free and sshd's start.
        for _ in 0..5 {
            let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
            let config = format!(
                "{settings}\nListenAddress 127.0.0.1:{port}\nHostKey {at}/host\nHostKey {at}/host_ecdsa\n\
                 AuthorizedKeysFile {at}/authorized\nPidFile {at}/pid\nSetEnv HOME={at}/home\n\
                 StrictModes no\nPermitUserRC no\nPermitRootLogin yes\nLogLevel VERBOSE\n\
                 PasswordAuthentication no\nKbdInteractiveAuthentication no\n"
            );
            fs::write(folder.path().join("config"), config).unwrap();
            let serve = format!("exec /usr/sbin/sshd -D -f {at}/config -E {at}/log");
            let mut command = Command::new(if mounts.is_empty() { "env" } else { "unshare" });
            command.args((!mounts.is_empty()).then_some("--mount")).args(["sh", "-ec", &format!("{mounts}\n{serve}")]);
            let mut server = command.current_dir(&at).spawn().unwrap();
            super::wait_until("sshd starts", || {
                folder.path().join("pid").exists() || server.try_wait().unwrap().is_some()
            });
            if server.try_wait().unwrap().is_none() && TcpStream::connect(("127.0.0.1", port)).is_ok() {
                return Self { folder, server, port };
            }
            server.wait().unwrap();
        }
        panic!("sshd did not start: {:?}", fs::read_to_string(folder.path().join("log")));
    }

    /// Whether a test that needs private mounts can run. In CI it must.
    pub fn can_mount() -> bool {
        let can =
            Command::new("unshare").args(["--mount", "true"]).output().is_ok_and(|output| output.status.success());
        assert!(can || std::env::var_os("CI").is_none(), "this test needs root");
        can || super::skip("needs root")
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Runs these lines at the start of each session.
    pub fn set_profile(&self, lines: &str) {
        fs::write(self.path("home/.bashrc"), lines).unwrap();
    }

    pub fn address(&self) -> String {
        Self::address_at(self.port)
    }

    pub fn address_at(port: u16) -> String {
        format!("{}@127.0.0.1:{port}", stdout_of("id", &["-un"]))
    }

    pub fn client_key(&self) -> String {
        self.path("client").to_str().unwrap().into()
    }

    pub fn fingerprint(&self) -> String {
        stdout_of("ssh-keygen", &["-lf", self.path("host.pub").to_str().unwrap()]).split(' ').nth(1).unwrap().into()
    }

    pub fn authorize(&self, public_line: &str) {
        fs::write(self.path("authorized"), public_line).unwrap();
    }

    /// From now on the account's own `~/.ssh/authorized_keys` counts, which holds no key yet.
    pub fn use_authorized_keys_in_home(&self) {
        fs::create_dir(self.path("home/.ssh")).unwrap();
        fs::write(self.path("home/.ssh/authorized_keys"), "# no line end").unwrap();
        fs::remove_file(self.path("authorized")).unwrap();
        std::os::unix::fs::symlink(self.path("home/.ssh/authorized_keys"), self.path("authorized")).unwrap();
    }

    pub fn known_hosts_line(&self) -> String {
        format!("[127.0.0.1]:{} {}", self.port, fs::read_to_string(self.path("host.pub")).unwrap())
    }

    /// Whether any client got as far as offering a key or a password.
    pub fn saw_a_login_attempt(&self) -> bool {
        let log = fs::read_to_string(self.path("log")).unwrap();
        ["Accepted", "Failed", "authenticating user"].iter().any(|word| log.contains(word))
    }
}

impl Drop for Sshd {
    fn drop(&mut self) {
        self.server.kill().ok();
        self.server.wait().ok();
    }
}
