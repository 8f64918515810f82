//! Other SSH servers and login shells.

use std::fs;
use std::time::Duration;

use super::{SHOWS_NOTES, computer_for, wait_until_nothing_is_left};
use crate::support::{Computer, Live, Proxy, Sshd};

fn check_everything(sshd: &Sshd) -> Computer {
    let computer = computer_for(sshd);
    check_everything_from(&computer, sshd);
    computer
}

/// Sends, builds, runs, debugs and stops, on the computer's target.
pub fn check_everything_from(computer: &Computer, sshd: &Sshd) {
    // Larger than any server's window.
    let notes = format!("it's!$a\\b{}", " ".repeat(3 << 20));
    computer.write_all("a b", &[("a.cpp", SHOWS_NOTES), ("notes", &notes)]);
    assert_eq!(computer.prints(&["a b"]), "notes say it's!$a\\b.");

    let session = computer.debug(&["a b", "--break", "a.cpp:7"], &["continue", "print count", "continue"]).expect(0);
    assert_eq!(session.stops(), ["breakpoint main:6", "breakpoint main:7"]);
    assert_eq!((session.values(), session.texts("host_line").len()), (vec!["1".into()], 1));

    let mut run = Live::start(&mut computer.command(&["--json", "run", "a b", "--", "stay"]));
    run.wait_for("notes say");
    run.signal("INT");
    assert_eq!(run.finish().expect(130).event("exit")["stopped"], true);

    computer.write_all("slow", &[("Makefile", "a:\n\tsleep 600\n")]);
    let mut build = Live::start(&mut computer.command(&["--json", "build", "slow"]));
    build.wait_until("the build starts", || sshd.descendants().iter().any(|process| process.name == "sleep"));
    build.signal("INT");
    build.finish().expect(130);
    wait_until_nothing_is_left(sshd);
}

#[test]
fn few_sessions_cost_nothing_but_speed() {
    for most in [1, 2, 4] {
        let sshd = Sshd::start_with(&format!("MaxSessions {most}"), "");
        check_everything(&sshd);
        assert!(fs::read_to_string(sshd.path("log")).unwrap().contains("no more sessions"));
    }
    let sshd = Sshd::start_with("MaxSessions 0", "");
    computer_for(&sshd).json(&["target", "test", "box"]).expect(125).finding("target-error", "no session");
}

#[test]
fn dropbear() {
    if Sshd::can_mount() {
        let sshd = Sshd::dropbear();
        check_everything(&sshd);
        assert!(fs::read_to_string(sshd.path("log")).unwrap().contains("Pubkey auth succeeded"));
    }
}

#[test]
fn dropbear_over_a_slow_link_never_meets_a_half_opened_channel() {
    if Sshd::can_mount() {
        let sshd = Sshd::dropbear();
        let computer = computer_for(&sshd);
        let proxy = Proxy::start(sshd.port, Duration::from_millis(40));
        computer.edit_target(&["--address", &sshd.address().replace(&sshd.port.to_string(), &proxy.port.to_string())]);
        computer.write_all("p", &[("a.cpp", SHOWS_NOTES), ("notes", "x")]);
        for _ in 0..5 {
            computer.debug(&["p"], &["continue"]).expect(0);
        }
        assert!(!fs::read_to_string(sshd.path("log")).unwrap().contains("Failed assertion"));
    }
}

#[test]
fn dash_fish_and_tcsh_as_login_shells() {
    if !Sshd::can_mount() {
        return;
    }
    for shell in ["dash", "fish", "tcsh"] {
        let sshd = Sshd::with_login_shell(shell);
        let computer = check_everything(&sshd);
        computer.write("b.cpp", "#include <stdio.h>\n#include <stdlib.h>\nint main() { puts(getenv(\"SHELL\")); }");
        assert_eq!(computer.prints(&["b.cpp"]), format!("/usr/bin/{shell}"));
    }
}

#[test]
fn a_bashrc_that_prints() {
    let sshd = Sshd::start();
    sshd.set_profile("echo Welcome; printf 'no end of line'; echo 'error: none' >&2");
    check_everything(&sshd);
}
