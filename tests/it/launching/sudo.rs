//! The real sudo, for an account that exists only in one server's private mounts.

use std::time::Duration;

use super::{SHELL, linger, set, wait_for_end_of};
use crate::support::{Computer, Live, NEW_CUDA, PASSWORD, Proxy, Sshd, toolkit};

pub const WITH_PASSWORD: &str = "tester ALL=(ALL) ALL";
const WITHOUT_PASSWORD: &str = "tester ALL=(ALL) NOPASSWD: ALL";

pub fn allow(sshd: &Sshd, rule: &str) {
    let quiet = "Defaults env_reset, !fqdn, !syslog, !lecture, !mail_no_user, timestamp_timeout=0";
    std::fs::write(
        sshd.path("sudoers"),
        format!("{quiet}\nDefaults logfile={}\n{rule}\n", sshd.path("sudo.log").display()),
    )
    .unwrap();
}

pub fn with_account(rule: &str) -> (Computer, Sshd, Proxy) {
    let remote = format!("{}/remote-of-tester", env!("CARGO_TARGET_TMPDIR"));
    let mounts = format!(
        "chmod 755 . && chown 4242 home && mkdir -p {remote} && chown 4242:4242 {remote}
        {{ cat /etc/passwd; echo \"tester:x:4242:4242::$PWD/home:/bin/bash\"; }} >passwd
        hash=$(perl -e 'print crypt($ARGV[0], q($6$kernelpad$))' '{PASSWORD}')
        printf '%s:19000:0:99999:7:::\\n' 'root:*' \"tester:$hash\" >shadow
        echo \"127.0.0.1 localhost $(uname -n)\" >hosts
        true >sudoers && chmod 440 sudoers
        for file in passwd shadow sudoers hosts; do mount --bind $file /etc/$file; done
        mount -t tmpfs none /mnt && mkdir /mnt/cuda /mnt/remote
        mount --bind {} /mnt/cuda && mount --bind {remote} /mnt/remote",
        toolkit(NEW_CUDA)
    );
    let computer = Computer::new();
    let sshd = Sshd::start_with("", &mounts);
    allow(&sshd, rule);
    let proxy = Proxy::start(sshd.port, Duration::ZERO);
    let address = format!("tester@127.0.0.1:{}", proxy.port);
    computer.add_target(&sshd, &address, &["--key", &sshd.client_key(), "--toolkit", "/mnt/cuda"]);
    computer.edit_target(&["--remote-dir", "/mnt/remote"]);
    computer.write("a.cpp", SHELL);
    (computer, sshd, proxy)
}

fn typing(computer: &Computer, arguments: &str, passwords: &[&str]) -> Live {
    let command = format!("'{}' {arguments}", env!("CARGO_BIN_EXE_kernelpad"));
    let mut terminal = Live::start(computer.program("script").args(["-qec", &command, "/dev/null"]));
    for password in passwords {
        terminal.wait_for("Password for sudo on box");
        terminal.send(format!("{password}\n"));
    }
    terminal
}

#[test]
fn the_password_is_asked_for_and_kept_nowhere() {
    if !Sshd::can_mount() {
        return;
    }
    let (computer, sshd, _proxy) = with_account(WITH_PASSWORD);
    set(&computer, "sudo = ['run']");
    sshd.set_profile("export OWN=mine");
    computer.json(&["run", "a.cpp"]).expect(125).finding("sudo-password", "none was given");

    let look =
        "echo user $(id -u) $OWN; echo seen $(cat /proc/$PPID/cmdline /proc/$PPID/environ | grep -ac correct.horse)";
    let mut terminal = typing(&computer, &format!("run a.cpp -- '{look}'"), &["wrong", PASSWORD]);
    terminal.wait_for("user 0 mine");
    let said = terminal.finish().stdout;
    assert!(said.contains("not accepted") && said.contains("seen 0"), "{said}");

    typing(&computer, "run a.cpp --detach -- 'echo user $(id -u) $OWN'", &[PASSWORD]).finish().expect(0);
    assert_eq!(computer.prints(&["a.cpp", "--attach"]), "user 0 mine");
    let mut search = computer.program("grep");
    search
        .args(["-rlI", PASSWORD, "."])
        .arg(sshd.path(""))
        .arg(format!("{}/remote-of-tester", env!("CARGO_TARGET_TMPDIR")));
    assert_eq!(crate::support::Outcome::of(&mut search).stdout, "");

    allow(&sshd, &format!("Defaults passwd_tries=1\n{WITH_PASSWORD}"));
    typing(&computer, "run a.cpp", &["wrong"]).wait_for("did not accept the password");
    allow(&sshd, "");
    typing(&computer, "run a.cpp", &[PASSWORD]).wait_for("may not use sudo on box");
}

#[test]
fn only_what_is_chosen_is_roots_and_it_leaves_nothing_behind() {
    if !Sshd::can_mount() {
        return;
    }
    let (computer, _sshd, proxy) = with_account(WITHOUT_PASSWORD);
    set(&computer, "sudo = ['run']");
    assert_eq!(computer.prints(&["a.cpp", "--", "mkdir made && id -u >made/file && cat made/file"]), "0");
    assert_eq!(computer.debug(&["a.cpp"], &["print (int)getuid()"]).values(), ["4242"]);

    let (run, processes) = linger(&computer);
    run.signal("INT");
    run.finish().expect(130);
    processes.iter().for_each(|process| wait_for_end_of(process));
    let (run, processes) = linger(&computer);
    proxy.cut();
    run.finish().expect(125);
    processes.iter().for_each(|process| wait_for_end_of(process));

    set(&computer, "sudo = ['debug']");
    assert_eq!(computer.debug(&["a.cpp"], &["print (int)getuid()"]).values(), ["0"]);
    assert_eq!(computer.prints(&["a.cpp", "--", "rm -r made && id -u"]), "4242");
    computer.json(&["clean", "a.cpp"]).unremarkable();
}
