//! OpenSSH and Kernelpad, over the same configs, keys and servers: the same questions, and the same outcome.

use std::fs;
use std::process::Command;

use super::User;
use crate::support::{Live, Outcome, PASSWORD, Sshd, keygen, wait_for_state};

const TAKES_PASSWORDS: &str = "PasswordAuthentication yes";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Asked {
    Password,
    Passphrase,
}

#[derive(Debug, PartialEq, Eq)]
struct Login {
    got_in: bool,
    asked: Vec<Asked>,
}

fn gets_in(asked: &[Asked]) -> Login {
    Login { got_in: true, asked: asked.into() }
}

fn questions_in(transcript: &str) -> Vec<Asked> {
    let question = regex::Regex::new(r"(?i)passphrase for|password for|password:").unwrap();
    let kind =
        |found: regex::Match| if found.as_str().contains("phrase") { Asked::Passphrase } else { Asked::Password };
    question.find_iter(transcript).map(kind).collect()
}

impl User {
    /// A shell command in mounts where this computer's folder is the account's home, which is where ssh looks.
    fn at_home(&self, line: &str) -> Command {
        let script = format!(
            "sed \"s|^root:.*|root:x:0:0::$PWD:/bin/sh|\" /etc/passwd >passwd; mount --bind passwd /etc/passwd; {line}"
        );
        let mut command = self.computer.program("unshare");
        command.args(["--mount", "sh", "-ec", &script]).env("SSH_AUTH_SOCK", self.computer.path("agent"));
        command
    }

    fn by_hand(&self) -> Login {
        self.computer.write("asked", "");
        let askpass = self.computer.write_program("askpass", &format!("echo \"$1\" >>~/asked; echo '{PASSWORD}'"));
        let mut ssh = self.at_home("ssh box true");
        let status = Outcome::of(ssh.env("SSH_ASKPASS", askpass).env("SSH_ASKPASS_REQUIRE", "force")).status;
        Login { got_in: status == Some(0), asked: questions_in(&self.computer.read("asked")) }
    }

    /// Runs `kernelpad target` at a terminal, and answers each question rightly.
    fn at_terminal(&self, arguments: &str) -> Outcome {
        let line = format!("script -qec '{} target {arguments}' /dev/null", env!("CARGO_BIN_EXE_kernelpad"));
        let mut terminal = Live::start(&mut self.at_home(&line));
        let mut answered = 0;
        let look = || {
            let printed = terminal.printed();
            if questions_in(&printed).len() > answered {
                answered += 1;
                terminal.send(format!("{PASSWORD}\n"));
            }
            (terminal.has_ended(), printed)
        };
        wait_for_state("the command ends", look, |(has_ended, _)| *has_ended);
        terminal.finish()
    }

    fn in_kernelpad(&self) -> Login {
        let outcome = self.at_terminal("test box");
        println!("{}", outcome.stdout);
        Login { got_in: outcome.status == Some(0), asked: questions_in(&outcome.stdout) }
    }

    /// Returns whether the import chose ssh.
    fn import(&self) -> bool {
        self.at_terminal("import").expect(0);
        self.name_toolkit();
        self.computer.json(&["target", "list"]).events("target")[0]["system_ssh"] == true
    }

    fn keys_turned_down(&self) -> usize {
        fs::read_to_string(self.sshd.path("log")).unwrap().matches("Failed publickey").count()
    }

    /// Logs in by hand, as imported, and through ssh. Each way offers as many wrong keys as OpenSSH does.
    #[track_caller]
    fn check(&self, expected: Login, needs_ssh: bool) {
        assert_eq!(self.by_hand(), expected, "by hand");
        let wrong_keys = self.keys_turned_down();
        assert_eq!(self.import(), needs_ssh);
        assert_eq!(self.in_kernelpad(), expected, "as imported");
        assert_eq!(self.keys_turned_down(), 2 * wrong_keys);
        if !needs_ssh {
            self.computer.edit_target(&["--address", "box", "--system-ssh", "--key=", "--jump="]);
            assert_eq!(self.in_kernelpad(), expected, "through ssh");
        }
    }
}

/// Private mounts take root, so the case is skipped without.
fn with_server(settings: &str, case: impl FnOnce(&User)) {
    if Sshd::can_mount() {
        case(&User::of(Sshd::with_password(settings)));
    }
}

#[test]
fn five_keys_in_the_agent_leave_room_for_the_password() {
    with_server(TAKES_PASSWORDS, |user| {
        for name in ["a", "b", "c", "d", "e"] {
            user.agent_key(name);
        }
        user.check(gets_in(&[Asked::Password]), false);
    });
}

#[test]
fn a_key_that_is_in_the_agent_and_in_a_file_is_offered_once() {
    with_server(TAKES_PASSWORDS, |user| {
        user.agent_key("a");
        for name in ["id_ed25519", "id_rsa"] {
            user.key(name);
            user.add_to_agent(name);
        }
        user.check(gets_in(&[Asked::Password]), false);
    });
}

#[test]
fn the_built_in_client_goes_on_after_a_server_has_had_enough_of_wrong_keys() {
    for settings in [TAKES_PASSWORDS, "KbdInteractiveAuthentication yes\nUsePAM yes"] {
        with_server(&format!("{settings}\nMaxAuthTries 3"), |user| {
            let keys: Vec<_> = (0..6).map(|number| user.agent_key(&format!("key{number}"))).collect();
            assert!(!user.by_hand().got_in && !user.import());
            let before = user.keys_turned_down();
            assert_eq!(user.in_kernelpad(), gets_in(&[Asked::Password]));
            assert_eq!(user.keys_turned_down() - before, keys.len());
            user.sshd.authorize(&keys[5]);
            assert_eq!(user.in_kernelpad(), gets_in(&[]));
        });
    }
}

#[test]
fn a_passphrase_is_asked_only_for_a_key_that_the_server_wants() {
    for is_wanted in [false, true] {
        with_server(TAKES_PASSWORDS, |user| {
            user.locked_key("id_ecdsa");
            let public = user.locked_key("id_ed25519");
            // The public half can be read from the private file too.
            fs::remove_file(user.in_ssh_folder("id_ed25519.pub")).unwrap();
            if is_wanted {
                user.sshd.authorize(&public);
                fs::remove_file(user.in_ssh_folder("id_ecdsa")).unwrap();
                fs::remove_file(user.in_ssh_folder("id_ecdsa.pub")).unwrap();
            }
            user.check(gets_in(&[if is_wanted { Asked::Passphrase } else { Asked::Password }]), false);
        });
    }
}

#[test]
fn installing_a_key_with_a_passphrase_says_why_a_question_remains() {
    with_server(TAKES_PASSWORDS, |user| {
        user.sshd.use_authorized_keys_in_home();
        user.locked_key("id_ed25519");
        user.import();
        let installed = user.at_terminal("install-key box").expect(0);
        assert!(installed.stdout.contains("has a passphrase") && installed.stdout.contains("ssh-add"));
        assert_eq!(user.in_kernelpad(), gets_in(&[Asked::Passphrase]));
    });
}

#[test]
fn identity_files_are_found_however_the_config_names_them() {
    for (lines, needs_ssh) in [
        ("IdentityFile %d/.ssh/lab_key", false),
        ("IdentityFile ~/.ssh/absent\nIdentityFile \"~/.ssh/lab_key\"", false),
        ("IdentityFile ~/.ssh/old_key\nIdentityFile ~/.ssh/lab_key", true),
        ("IdentityFile ~/.ssh/%n_key", true),
        ("Match originalhost box\nIdentityFile ~/.ssh/lab_key", false),
        ("Match exec true\nIdentityFile ~/.ssh/lab_key", true),
    ] {
        with_server("", |user| {
            user.key("old_key");
            user.sshd.authorize(&(user.key("lab_key") + &user.key("box_key")));
            user.configure(lines);
            user.check(gets_in(&[]), needs_ssh);
        });
    }
}

#[test]
fn a_public_keys_file_picks_that_key_from_a_crowded_agent() {
    for (more, needs_ssh) in [("", false), ("IdentitiesOnly yes", true)] {
        with_server("", |user| {
            let keys: Vec<_> = (0..8).map(|number| user.agent_key(&format!("key{number}"))).collect();
            user.sshd.authorize(&keys[7]);
            user.configure(&format!("IdentityFile ~/.ssh/key7.pub\n{more}"));
            user.check(gets_in(&[]), needs_ssh);
            assert_eq!(user.keys_turned_down(), 0);
        });
    }
}

#[test]
fn the_agent_is_still_asked_when_the_named_key_is_refused() {
    with_server("", |user| {
        user.key("stale");
        user.sshd.authorize(&user.agent_key("current"));
        user.configure("IdentityFile ~/.ssh/stale");
        assert!(!user.import());
        assert_eq!([user.by_hand(), user.in_kernelpad()], [gets_in(&[]), gets_in(&[])]);
    });
}

#[test]
fn a_certificate_beside_a_key_logs_in() {
    let folder = tempfile::tempdir().unwrap();
    let authority = folder.path().join("authority");
    keygen(&authority, &[]);
    for (kind, passphrase, asked) in
        [("ed25519", "", &[][..]), ("rsa", "", &[]), ("ecdsa", PASSWORD, &[Asked::Passphrase])]
    {
        with_server(&format!("TrustedUserCAKeys {}.pub", authority.display()), |user| {
            let key = user.in_ssh_folder(&format!("id_{kind}"));
            keygen(&key, &["-t", kind, "-N", passphrase, "-a", "1"]);
            let mut sign = user.computer.program("ssh-keygen");
            sign.args(["-I", "test", "-n", "root", "-s"]).arg(&authority).arg(key.with_extension("pub"));
            Outcome::of(&mut sign).expect(0);
            user.check(gets_in(asked), true);
            user.computer.edit_target(&["--address", &user.sshd.address(), "--system-ssh=false"]);
            assert_eq!(user.in_kernelpad(), gets_in(asked), "by the built-in client");
            if passphrase.is_empty() {
                user.add_to_agent(&format!("id_{kind}"));
                assert_eq!(user.in_kernelpad(), gets_in(&[]), "with the key in the agent too");
            }
        });
    }
}

#[test]
fn a_proxy_command_logs_in() {
    with_server(TAKES_PASSWORDS, |user| {
        // Nothing listens on the config's own port.
        user.configure(&format!(
            "Port 1\nHostKeyAlias [127.0.0.1]:{0}\nProxyCommand socat - TCP:%h:{0}",
            user.sshd.port
        ));
        user.check(gets_in(&[Asked::Password]), true);
    });
}

#[test]
fn a_jump_host_asks_its_own_question() {
    with_server("", |user| {
        let gate = Sshd::with_password(TAKES_PASSWORDS);
        user.computer.write(".ssh/known_hosts", user.sshd.known_hosts_line() + &gate.known_hosts_line());
        user.sshd.authorize(&user.key("id_ed25519"));
        user.configure(&format!("ProxyJump gate\nHost gate\nHostName 127.0.0.1\nPort {}", gate.port));
        user.check(gets_in(&[Asked::Password]), false);
    });
}

#[test]
fn a_key_that_opens_the_jump_host_too_is_asked_about_once() {
    with_server("", |user| {
        let gate = Sshd::start();
        user.computer.write(".ssh/known_hosts", user.sshd.known_hosts_line() + &gate.known_hosts_line());
        let public = user.locked_key("id_ed25519");
        gate.authorize(&public);
        user.sshd.authorize(&public);
        user.configure(&format!("ProxyJump gate\nHost gate\nHostName 127.0.0.1\nPort {}", gate.port));
        assert_eq!(user.by_hand(), gets_in(&[Asked::Passphrase; 2]));
        user.add_target();
        assert_eq!(user.in_kernelpad(), gets_in(&[Asked::Passphrase]));
    });
}

#[test]
fn two_factors_are_given_in_either_order() {
    for order in ["publickey,password", "password,publickey"] {
        with_server(&format!("{TAKES_PASSWORDS}\nAuthenticationMethods {order}"), |user| {
            user.sshd.authorize(&user.key("id_ed25519"));
            user.check(gets_in(&[Asked::Password]), false);
        });
    }
}

#[test]
fn a_server_that_wants_none_of_the_keys_turns_both_down() {
    with_server("", |user| {
        user.agent_key("a");
        user.locked_key("id_ed25519");
        user.check(Login { got_in: false, asked: Vec::new() }, false);
    });
}

#[test]
fn a_right_password_is_not_blamed_for_a_missing_second_factor() {
    with_server(&format!("{TAKES_PASSWORDS}\nAuthenticationMethods password,publickey"), |user| {
        user.key("id_ed25519");
        user.check(Login { got_in: false, asked: vec![Asked::Password] }, false);
        assert!(user.at_terminal("test box").stdout.contains("Permission denied (publickey)"));
    });
}

#[test]
fn a_password_that_comes_after_the_server_stopped_waiting_is_sent_again() {
    with_server(&format!("{TAKES_PASSWORDS}\nLoginGraceTime 4"), |user| {
        user.import();
        let line = format!("script -qec '{} target test box' /dev/null", env!("CARGO_BIN_EXE_kernelpad"));
        let mut terminal = Live::start(&mut user.at_home(&line));
        terminal.wait_for("Password for");
        terminal.wait_until("the server hangs up", || user.sshd.descendants().is_empty());
        terminal.send(format!("{PASSWORD}\n"));
        terminal.wait_for("is ready");
    });
}

#[test]
fn a_passphrase_that_comes_after_the_server_stopped_waiting_still_opens_its_key() {
    with_server("LoginGraceTime 4", |user| {
        user.sshd.authorize(&user.locked_key("id_ed25519"));
        user.import();
        let line = format!("script -qec '{} target test box' /dev/null", env!("CARGO_BIN_EXE_kernelpad"));
        let mut terminal = Live::start(&mut user.at_home(&line));
        terminal.wait_for("Passphrase for");
        terminal.wait_until("the server hangs up", || user.sshd.descendants().is_empty());
        terminal.send(format!("{PASSWORD}\n"));
        terminal.wait_for("is ready");
    });
}

#[test]
fn one_session_is_enough_and_costs_no_second_question() {
    with_server(&format!("{TAKES_PASSWORDS}\nMaxSessions 1"), |user| user.check(gets_in(&[Asked::Password]), false));
}
