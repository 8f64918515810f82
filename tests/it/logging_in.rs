//! Targets, host keys and every way to log in.

use std::net::TcpListener;
use std::process::Command;

use crate::support::{Computer, Live, NEW_CUDA, Outcome, PASSWORD, Sshd, keygen, toolkit};

const TEST: [&str; 3] = ["target", "test", "box"];

/// `script` gives the command a terminal.
fn at_terminal(computer: &Computer, arguments: &str) -> Live {
    Live::start(computer.program("script").args([
        "-qec",
        &format!("'{}' {arguments}", env!("CARGO_BIN_EXE_kernelpad")),
        "/dev/null",
    ]))
}

fn keyless(sshd: &Sshd) -> Computer {
    let computer = Computer::new();
    computer.add_target(sshd, &sshd.address(), &["--toolkit", &toolkit(NEW_CUDA)]);
    computer
}

fn assert_stored_nowhere(computer: &Computer, secret: &str) {
    Outcome::of(computer.program("grep").args(["-rF", secret, "."])).expect(1);
}

#[test]
fn targets_are_added_edited_copied_chosen_and_removed() {
    let computer = Computer::new();
    for command in [
        "add a me@localhost:2 --arch sm_87",
        "duplicate a",
        "edit a-2 --rename b --arch= --toolkit /cuda",
        "choose b",
        "add c me@::1",
        "remove c",
    ] {
        computer.kernelpad(&[&["target"], &command.split(' ').collect::<Vec<_>>()[..]].concat()).expect(0);
    }
    let listed = computer.json(&["target", "list"]).events("target");
    let listed: Vec<_> = listed
        .iter()
        .map(|target| format!("{} {} {} {}", target["name"], target["chosen"], target["arch"], target["toolkit"]))
        .collect();
    assert_eq!(
        listed,
        [
            r#""a" false "sm_87" null"#,
            r#""b" true null "/cuda""#,
            r#""preview" false null null"#,
            r#""local" false null null"#
        ]
    );
    for (command, words) in [
        ("add a me@x", "exists already"),
        ("add local me@x", "built-in"),
        ("add d me@x:99999", "port"),
        ("add d me@x --arch 87", "sm_87"),
    ] {
        computer
            .json(&[&["target"], &command.split(' ').collect::<Vec<_>>()[..]].concat())
            .expect(2)
            .finding("invalid-target", words);
    }
}

#[test]
fn an_unknown_host_key_needs_consent_before_anything_is_sent() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    computer.edit_target(&["--trust="]);
    computer.json(&TEST).expect(125).finding("host-key-unknown", &sshd.fingerprint());
    assert!(!sshd.saw_a_login_attempt());

    let mut terminal = at_terminal(&computer, "target test box");
    terminal.wait_for("Type yes");
    terminal.send("yes\n");
    terminal.wait_for("CUDA 13.2");
    computer.json(&TEST).expect(0);
    assert!(sshd.saw_a_login_attempt() && !computer.path(".ssh").exists());
}

#[test]
fn a_changed_host_key_is_refused_until_it_is_replaced_on_purpose() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    computer.edit_target(&["--trust="]);
    let known = format!("# mine\n[127.0.0.1]:{} {}", sshd.port, keygen(&computer.path("old"), &[]));
    computer.write(".ssh/known_hosts", &known);
    let finding = computer.json(&TEST).expect(125).finding("host-key-changed", &sshd.fingerprint());
    assert_eq!(finding["message"].as_str().unwrap().matches("SHA256:").count(), 2);
    assert!(!sshd.saw_a_login_attempt());

    let mut terminal = at_terminal(&computer, "target test box");
    terminal.wait_for("Type replace");
    terminal.send("replace\n");
    terminal.wait_for("CUDA 13.2");
    computer.json(&TEST).expect(0);
    assert_eq!(computer.read(".ssh/known_hosts"), known);
}

#[test]
fn the_users_known_hosts_is_honoured() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    computer.edit_target(&["--trust="]);
    // Only the key type that Kernelpad would not pick first, and hashed.
    let key = std::fs::read_to_string(sshd.path("host_ecdsa.pub")).unwrap();
    let path = computer.write(".ssh/known_hosts", format!("[127.0.0.1]:{} {key}", sshd.port));
    Outcome::of(Command::new("ssh-keygen").args(["-H", "-f", &path])).expect(0);
    let hashed = format!("a line that makes no sense\r\n{}", computer.read(".ssh/known_hosts"));
    computer.write(".ssh/known_hosts", &hashed);
    computer.json(&TEST).expect(0);

    computer.write(".ssh/known_hosts", format!("{hashed}@revoked * {key}"));
    computer.json(&TEST).expect(125).finding("host-key-revoked", "revoked");
}

#[test]
fn usual_keys_of_each_type_work_even_after_a_trip_through_windows() {
    let sshd = Sshd::start();
    for (name, options) in
        [("id_ed25519", &[][..]), ("id_ecdsa", &["-t", "ecdsa"]), ("id_rsa", &["-t", "rsa", "-m", "PEM"])]
    {
        let computer = keyless(&sshd);
        let name = format!(".ssh/{name}");
        computer.write(".ssh/config", "");
        sshd.authorize(&keygen(&computer.path(&name), options));
        computer.write(&name, format!("\u{feff}{}", computer.read(&name).trim_end().replace('\n', "\r\n")));
        computer.json(&TEST).expect(0);
    }
}

#[test]
fn the_agents_second_identity_is_tried_wherever_the_agent_is_named() {
    let sshd = Sshd::start();
    let computer = keyless(&sshd);
    keygen(&computer.path("other"), &[]);
    let socket = computer.path("my agent");
    let mut agent = Live::start(Command::new("ssh-agent").args(["-D", "-a"]).arg(&socket));
    agent.wait_until("the agent listens", || socket.exists());
    Outcome::of(computer.program("ssh-add").args(["other", &sshd.client_key()]).env("SSH_AUTH_SOCK", &socket))
        .expect(0);
    Outcome::of(computer.command(&TEST).env("SSH_AUTH_SOCK", &socket)).expect(0);

    // As when started from Finder, with nothing from a shell's profile.
    for (host, status) in [("another", 125), ("box", 0), ("127.*", 0)] {
        computer.write(".ssh/config", format!("Host {host}\n  IdentityAgent \"~/my agent\"\n"));
        computer.kernelpad(&TEST).expect(status);
    }
}

#[test]
fn a_passphrase_is_asked_for_again_when_wrong() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    sshd.authorize(&keygen(&computer.path("ключ"), &["-N", PASSWORD]));
    computer.edit_target(&["--key", "ключ"]);
    computer.json(&TEST).expect(125).finding("wrong-passphrase", "needs a passphrase");

    let mut terminal = at_terminal(&computer, "target test box");
    for (prompt, typed) in [("Passphrase for", "wrong"), ("not accepted", PASSWORD)] {
        terminal.wait_for(prompt);
        terminal.send(format!("{typed}\n"));
    }
    terminal.wait_for("CUDA 13.2");
    assert_stored_nowhere(&computer, PASSWORD);
}

#[test]
fn passwords_work_directly_and_through_the_servers_prompts() {
    if !Sshd::can_mount() {
        return;
    }
    for settings in ["PasswordAuthentication yes", "KbdInteractiveAuthentication yes\nUsePAM yes"] {
        let sshd = Sshd::with_password(settings);
        let computer = keyless(&sshd);
        computer.json(&TEST).expect(125).finding("login-refused", "a terminal");
        let mut terminal = at_terminal(&computer, "target test box");
        for (prompt, typed) in [("Password for", "wrong"), ("not accepted", PASSWORD)] {
            terminal.wait_for(prompt);
            terminal.send(format!("{typed}\n"));
        }
        terminal.wait_for("CUDA 13.2");
        assert_stored_nowhere(&computer, PASSWORD);
    }
}

#[test]
fn three_wrong_passwords_end_in_one_sentence() {
    if Sshd::can_mount() {
        let sshd = Sshd::with_password("PasswordAuthentication yes");
        let computer = keyless(&sshd);
        let mut terminal = at_terminal(&computer, "target test box");
        for _ in 0..3 {
            terminal.wait_for("Password for");
            terminal.send("wrong\n");
        }
        terminal.wait_for("did not accept the password for root");
        terminal.finish().expect(125);
    }
}

#[test]
fn a_secret_goes_into_the_keychain_only_when_asked() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    sshd.authorize(&keygen(&computer.path("key"), &["-N", PASSWORD]));
    computer.edit_target(&["--key", "key"]);
    // A bus and a keyring of the test's own, inside the computer's home folder.
    let session = format!(
        "printf unlock | gnome-keyring-daemon --foreground --unlock --components=secrets &
         daemon=$!; trap 'kill $daemon' EXIT
         until dbus-send --session --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.ListNames |
           grep -q secrets; do sleep 0.1; done
         kp='{}'; unattended() {{ $kp target test box </dev/null >/dev/null 2>&1; echo \"$1 $?.\"; }}
         $kp target test box; unattended unasked
         $kp target edit box --keychain; $kp target test box; unattended asked
         $kp target edit box --keychain=false; $kp target edit box --keychain; unattended withdrawn",
        env!("CARGO_BIN_EXE_kernelpad")
    );
    computer.write("session", session);
    let mut script = computer.program("script");
    script
        .args(["-qec", "dbus-run-session sh session", "/dev/null"])
        .env("XDG_RUNTIME_DIR", computer.path(""))
        .env("XDG_DATA_HOME", computer.path("data"));
    let mut terminal = Live::start(script.env_remove("GNOME_KEYRING_CONTROL").env_remove("DISPLAY"));
    for then in ["unasked 125.", "asked 0."] {
        terminal.wait_for("Passphrase for");
        terminal.send(format!("{PASSWORD}\n"));
        terminal.wait_for(then);
    }
    terminal.wait_for("withdrawn 125.");
    terminal.finish().expect(0);
}

#[test]
fn each_wrong_setting_gets_a_sentence_and_a_fix() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    keygen(&computer.path("stranger"), &[]);
    computer.write("junk", "-----BEGIN OPENSSH PRIVATE KEY-----\nAAAA\n-----END OPENSSH PRIVATE KEY-----\n");
    let closed = Sshd::address_at(TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port());
    let mute = TcpListener::bind("127.0.0.1:0").unwrap();
    for (setting, value, code, words) in [
        ("--toolkit", "/nowhere", "no-toolkit", "no nvcc in /nowhere"),
        ("--key", "stranger", "key-refused", "authorized_keys"),
        ("--key", "stranger.pub", "bad-key", "not a private key"),
        ("--key", "junk", "bad-key", "damaged"),
        ("--key", "absent", "bad-key", "does not exist"),
        ("--address", &closed, "no-connection", "refused the connection"),
        ("--address", &Sshd::address_at(mute.local_addr().unwrap().port()), "not-ssh", "within 10 s"),
    ] {
        computer.edit_target(&[setting, value]);
        computer.json(&TEST).expect(125).finding(code, words);
    }
    drop(sshd);
}

#[test]
fn a_toolkit_is_found_below_bashrcs_return_and_its_greeting_is_ignored() {
    // /usr/local/cuda would be found first.
    if Sshd::can_mount() {
        let sshd = Sshd::start_with("", "mount -t tmpfs none /usr/local");
        let bashrc = format!(
            "echo Welcome; echo Note >&2\ncase $- in *i*) ;; *) return ;; esac\nPATH={}/bin:$PATH\n",
            toolkit(NEW_CUDA)
        );
        std::fs::write(sshd.path("home/.bashrc"), bashrc).unwrap();
        let computer = Computer::new();
        computer.add_target(&sshd, &sshd.address(), &["--key", &sshd.client_key()]);
        let run = computer
            .json(&["run", &computer.write("a.cu", "#include <stdio.h>\nint main() { puts(\"mine\"); }")])
            .unremarkable();
        assert_eq!(run.event("connected")["nvcc"], format!("{}/bin/nvcc", toolkit(NEW_CUDA)));
        assert_eq!(run.texts("host_line"), ["mine"]);
    }
}
