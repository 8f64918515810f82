//! Targets that go through this computer's own ssh.

use std::time::Duration;

use serde_json::json;

use super::User;
use crate::bad_days::servers::check_everything_from;
use crate::bad_days::{SHOWS_NOTES, side_by_side};
use crate::support::{Computer, Live, Proxy, Sshd, keygen, wait_until};

const TEST: [&str; 3] = ["target", "test", "box"];

fn user_with_key(settings: &str) -> User {
    let user = User::of(Sshd::start_with(settings, ""));
    user.sshd.authorize(&user.key("id_ed25519"));
    user.add_target();
    user
}

#[test]
fn everything_works_over_one_session_whatever_the_config_asks_for_a_terminal() {
    let user = user_with_key("MaxSessions 1");
    user.configure(
        "RequestTTY force\nControlMaster auto\nControlPath ~/%C\nLogLevel QUIET\nLocalCommand echo hi\n\
        PermitLocalCommand yes",
    );
    user.sshd.set_profile("echo Welcome; printf 'no end of line'; echo 'error: none' >&2");
    check_everything_from(&user.computer, &user.sshd);
}

#[test]
fn host_keys_are_asked_about_or_refused_as_with_the_built_in_client() {
    let user = user_with_key("");
    let computer = &user.computer;
    computer.write(".ssh/known_hosts", "");
    computer.json(&TEST).expect(125).finding("host-key-unknown", &user.sshd.fingerprint());
    assert!(!user.sshd.saw_a_login_attempt());
    computer.edit_target(&["--trust", &user.sshd.fingerprint()]);
    computer.json(&TEST).unremarkable();
    assert!(computer.read(".ssh/known_hosts").contains("ssh-ed25519"));

    computer.edit_target(&["--trust="]);
    let other = keygen(&computer.path("other"), &[]);
    computer.write(".ssh/known_hosts", format!("[127.0.0.1]:{} {other}", user.sshd.port));
    computer.json(&TEST).expect(125).finding("host-key-changed", "ssh-keygen -R");
    // A key that was accepted in Kernelpad counts for ssh too.
    computer.write("settings/known_hosts", user.sshd.known_hosts_line());
    computer.json(&TEST).unremarkable();
}

#[test]
fn each_way_to_fail_gets_its_reason() {
    let user = user_with_key("");
    for (lines, code, words) in [
        ("Port 1", "no-connection", "refused the connection on port 1"),
        ("ProxyCommand sh -c 'echo your token has expired >&2'", "no-connection", "your token has expired"),
        ("Colour blue", "ssh-config", "line 2"),
        ("PubkeyAuthentication no", "login-refused", "Permission denied"),
    ] {
        user.configure(lines);
        user.computer.json(&TEST).expect(125).finding(code, words);
    }
    let mut without_ssh = user.computer.command(&["--json", "target", "test", "box"]);
    crate::support::Outcome::of(without_ssh.env("PATH", "/nonexistent")).expect(125).finding("no-ssh", "OpenSSH");
}

#[test]
fn a_remote_command_is_warned_of_until_its_prefix_is_taken() {
    let user = User::of(Sshd::start());
    let computer = &user.computer;
    user.sshd.authorize(&user.key("id_ed25519"));
    user.configure("RemoteCommand env INSIDE=yes bash -l\nRequestTTY yes");
    let imported = computer.json(&["target", "import"]).expect(0).events("finding");
    assert_eq!(imported[1]["remedy"], "Use the prefix env INSIDE=yes");
    user.name_toolkit();
    computer.json(&TEST).expect(0).finding("remote-command", "--prefix 'env INSIDE=yes'");
    computer.write("a.cpp", "#include <stdio.h>\n#include <stdlib.h>\nint main() { puts(getenv(\"INSIDE\")); }");
    computer.json(&["fix", "a.cpp"]).expect(0).event("fixed");
    assert_eq!(computer.prints(&["a.cpp"]), "yes");
    computer.kernelpad(&["fix", "a.cpp", "--undo"]).expect(0);
    assert_eq!(computer.json(&["target", "list"]).events("target")[0]["prefix"], json!([]));
}

/// A program that stays, started with either client, over a link that can be made to fail.
fn running_program(through_ssh: bool) -> (User, Proxy, Live) {
    let user = user_with_key("");
    let proxy = Proxy::start(user.sshd.port, Duration::ZERO);
    let client = format!("--system-ssh={through_ssh}");
    user.computer.edit_target(&[
        "--address",
        &Sshd::address_at(proxy.port),
        "--trust",
        &user.sshd.fingerprint(),
        &client,
    ]);
    user.computer.write_all("p", &[("a.cpp", SHOWS_NOTES), ("notes", "x")]);
    let mut run = Live::start(&mut user.computer.command(&["--json", "run", "p", "--", "stay"]));
    run.wait_for("notes say");
    (user, proxy, run)
}

#[test]
fn a_link_that_is_cut_or_goes_silent_is_reported_as_lost() {
    side_by_side([Proxy::cut, |proxy: &Proxy| proxy.stall(true)], |fail| {
        let (user, proxy, run) = running_program(true);
        fail(&proxy);
        run.finish().expect(125).finding("link-lost", "lost");
        drop(proxy);
        user.sshd.wait_until_no_session_is_left();
    });
}

#[test]
fn a_suspended_kernelpad_does_not_blame_the_target() {
    side_by_side([(false, false), (false, true), (true, false), (true, true)], |(through_ssh, is_long)| {
        let (user, _proxy, run) = running_program(through_ssh);
        run.signal("STOP");
        if is_long {
            let is_running =
                || user.sshd.processes_of_sessions().iter().any(|process| process.name.starts_with("kernelpad-run"));
            wait_until("the target gives up on the run", || !is_running());
            run.signal("CONT");
            run.finish().expect(125).finding("suspended", "--detach");
        } else {
            // Longer than a link may be silent, and shorter than the target waits.
            std::thread::sleep(Duration::from_secs(13));
            run.signal("CONT");
            run.signal("INT");
            assert_eq!(run.finish().expect(130).event("exit")["stopped"], true);
        }
    });
}

#[test]
fn a_new_target_goes_through_ssh_if_the_config_redirects_it_or_its_jump_host() {
    let computer = Computer::new();
    computer
        .write(".ssh/config", "Host gpu-*\nHostName localhost\nHost *\nIdentityFile ~/.ssh/id_rsa\nCompression yes\n");
    for (name, address) in [("a", "gpu-3"), ("b", "ssh -J gpu-1 me@localhost"), ("c", "me@localhost")] {
        computer.kernelpad(&["target", "add", name, address]).expect(0);
    }
    let listed = computer.json(&["target", "list"]).events("target");
    assert_eq!(listed[..3].iter().map(|target| &target["system_ssh"]).collect::<Vec<_>>(), [true, true, false]);
}

#[test]
fn saved_jump_hosts_keep_their_keys() {
    let (computer, _sshd) = Computer::with_target(crate::support::NEW_CUDA);
    let gates = [Sshd::start(), Sshd::start()];
    for (name, gate) in ["outer", "inner"].into_iter().zip(&gates) {
        let key = computer.write(&format!("100% {name}'s key"), std::fs::read(gate.client_key()).unwrap());
        crate::support::Outcome::of(computer.program("chmod").args(["600", &key])).expect(0);
        computer
            .kernelpad(&["target", "add", name, &gate.address(), "--key", &key, "--trust", &gate.fingerprint()])
            .expect(0);
    }
    computer.edit_target(&["--jump", "outer,inner", "--system-ssh"]);
    computer.json(&TEST).unremarkable();
    assert!(gates.iter().all(Sshd::saw_a_login_attempt));
}

#[test]
fn a_proxy_that_waits_for_a_sign_in_is_quoted_and_ends_with_kernelpad() {
    let user = user_with_key("");
    user.configure("ProxyCommand sh -c 'echo Open https://localhost/$$ to sign in >&2; exec sleep 600'");
    let mut test = Live::start(&mut user.computer.command(&["--json", "target", "test", "box"]));
    let proxy = test.wait_for("Open https://localhost/");
    test.signal("INT");
    test.finish().expect(130);
    wait_until("the proxy ends", || !crate::support::is_running(&proxy));
}

#[test]
fn a_pasted_line_with_a_proxy_command_goes_through_ssh() {
    let sshd = Sshd::start();
    let computer = Computer::new();
    computer.write(".ssh/known_hosts", "");
    let line = format!("ssh -i {} -o 'ProxyCommand socat - TCP:127.0.0.1:{}' far-away", sshd.client_key(), sshd.port);
    computer.add_target(&sshd, &line, &["--toolkit", &crate::support::toolkit(crate::support::NEW_CUDA)]);
    computer.json(&TEST).unremarkable();
}

#[cfg(feature = "gui")]
#[test]
fn the_window_shows_sshs_questions_once_however_many_shells_it_needs() {
    use crate::support::PASSWORD;
    if !Sshd::can_mount() {
        return;
    }
    let user = User::of(Sshd::with_password("PasswordAuthentication yes"));
    user.computer.write(".ssh/known_hosts", "");
    user.add_target();
    let files = [("a.cpp", SHOWS_NOTES), ("notes", "hello")];
    let mut screen = crate::support::window::Screen::on_project(&user.computer, &files);
    screen.click("Run");
    screen.wait_for(&user.sshd.fingerprint());
    screen.click("Trust");
    screen.fill("Secret", "wrong");
    screen.key(egui::Key::Enter);
    screen.wait_for("not accepted");
    screen.fill("Secret", PASSWORD);
    screen.key(egui::Key::Enter);
    screen.wait_for("notes say hello.");
    screen.click("Debug");
    screen.wait_for("Continue");
    let log = std::fs::read_to_string(user.sshd.path("log")).unwrap();
    assert_eq!(log.matches("Accepted password").count(), 1);
    crate::support::Outcome::of(user.computer.program("grep").args(["-rF", PASSWORD, "."])).expect(1);
}
