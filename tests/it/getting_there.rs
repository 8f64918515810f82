//! Jump hosts, ~/.ssh/config, IPv6, installing a key, and a terminal.

use std::fs;
use std::time::Duration;

use serde_json::json;

use crate::support::{Computer, Live, NEW_CUDA, PASSWORD, Proxy, Sshd, toolkit};

const PRINTS_BIG: &str =
    "#include <stdio.h>\nint main() { FILE *f = fopen(\"big\", \"r\"); for (int c; (c = getc(f)) >= 0;) putchar(c); }";

fn add_jump_host(computer: &Computer, name: &str, address: &str, sshd: &Sshd) {
    computer
        .kernelpad(&["target", "add", name, address, "--key", &sshd.client_key(), "--trust", &sshd.fingerprint()])
        .expect(0);
}

#[test]
fn two_jump_hosts_carry_megabytes_both_ways_and_their_faults_are_named() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    let outer = Sshd::start();
    let inner = Sshd::start();
    let link = Proxy::start(outer.port, Duration::from_millis(2));
    add_jump_host(&computer, "outer", &Sshd::address_at(link.port), &outer);
    add_jump_host(&computer, "inner", &inner.address(), &inner);
    computer.kernelpad(&["target", "edit", "inner", "--jump", "outer"]).expect(0);
    computer.edit_target(&["--jump", "inner"]);
    let big: String = (0..2_000_000).map(|number| format!("{number}\n")).collect();
    computer.write_all("p", &[("a.cpp", PRINTS_BIG), ("big", &big)]);
    assert!(computer.kernelpad(&["run", "p"]).expect(0).stdout == big);
    assert!(outer.saw_a_login_attempt() && inner.saw_a_login_attempt());

    let mut run = Live::start(&mut computer.command(&[
        "--json",
        "run",
        &computer.write("w.cpp", "#include <stdio.h>\nint main() { puts(\"up\"); getchar(); }"),
    ]));
    run.wait_for("\"up\"");
    link.cut();
    run.finish().expect(125).finding("link-lost", "lost");

    let closed = Sshd::start_with("AllowTcpForwarding no", "");
    add_jump_host(&computer, "closed", &closed.address(), &closed);
    computer.edit_target(&["--jump", "closed"]);
    computer.json(&["target", "test", "box"]).expect(125).finding("no-connection", &format!("port {}", sshd.port));
    // A host given by its address has to be known like any other.
    computer.edit_target(&["--jump", &closed.address()]);
    computer.json(&["target", "test", "box"]).expect(125).finding("host-key-unknown", &closed.fingerprint());
    computer.edit_target(&["--jump", "box"]);
    computer.json(&["target", "test", "box"]).expect(2).finding("invalid-target", "circle");
}

#[test]
fn a_pasted_ssh_line_with_an_ipv6_address_connects() {
    if std::net::TcpListener::bind("[::1]:0").is_err() {
        assert!(std::env::var_os("CI").is_none(), "this test needs IPv6 on loopback");
        crate::support::skip("needs IPv6 on loopback");
        return;
    }
    let port = std::net::TcpListener::bind("[::1]:0").unwrap().local_addr().unwrap().port();
    let computer = Computer::new();
    let sshd = Sshd::start_with(&format!("ListenAddress [::1]:{port}"), "");
    let user = sshd.address().split('@').next().unwrap().to_owned();
    computer.add_target(
        &sshd,
        &format!("ssh -p {port} -i {} {user}@::1", sshd.client_key()),
        &["--toolkit", &toolkit(NEW_CUDA)],
    );
    computer.json(&["target", "test", "box"]).expect(0).event("connected");
}

#[test]
fn hosts_are_imported_with_their_includes_defaults_and_jumps() {
    let computer = Computer::new();
    let config = "Include conf.d/*\r\n\
        Host orin o2\r\n  HostName %h.local\r\n  IdentityFile ~/.ssh/absent\r\n  IdentityFile ~/.ssh/board\r\n\
        Match originalhost o2\r\n  Port 9\r\n  Compression yes\r\n\
        Host old\r\n  ProxyCommand nc %h %p\r\n\
        Host *\r\n  User me\r\n  SomethingNew yes\r\n";
    computer.write_all(
        ".ssh",
        &[
            ("config", config),
            ("board", ""),
            (
                "conf.d/lab",
                "Host gpu\n ProxyJump gate\n User=lab\nMatch host nothing\n Port 8\n\
                 Host gate\n HostName ::1\n Port 2\n",
            ),
        ],
    );
    assert_eq!(
        computer.json(&["target", "import", "gpu"]).expect(0).event("imported")["names"],
        json!(["gpu", "gate"])
    );
    let remarks = computer.json(&["target", "import"]).expect(0).events("finding");
    assert_eq!(
        remarks.iter().map(|remark| &remark["message"]).collect::<Vec<_>>(),
        [
            "orin is imported without SomethingNew, the missing key ~/.ssh/absent.",
            "o2 is imported without SomethingNew, Compression, the missing key ~/.ssh/absent.",
            "old goes through this computer's ssh, for ProxyCommand."
        ]
    );
    let listed = computer.json(&["target", "list"]).events("target");
    let brief: Vec<_> = listed
        .iter()
        .take(5)
        .map(|target| format!("{} {}", target["address"].as_str().unwrap(), target["jumps"]))
        .collect();
    assert_eq!(brief, ["lab@gpu [\"gate\"]", "me@[::1]:2 []", "me@orin.local []", "me@o2.local:9 []", "old []"]);
    assert_eq!(listed[2]["key"], json!(computer.path(".ssh/board")));
    computer.json(&["target", "import", "absent"]).expect(2).finding("usage", "absent");
}

#[test]
fn settings_after_an_include_belong_to_the_block_that_has_it() {
    let computer = Computer::new();
    let config = "Include lab\nUser alice\nHost orin\n  Include lab\n  Port 2\n";
    computer.write_all(".ssh", &[("config", config), ("lab", "Host lab\n  HostName ::1\n")]);
    computer.json(&["target", "import"]).unremarkable();
    let listed = computer.json(&["target", "list"]).events("target");
    assert_eq!([&listed[0]["address"], &listed[1]["address"]], ["alice@::1", "alice@orin:2"]);
}

#[test]
fn every_setting_is_saved_changed_and_cleared_without_connecting() {
    let computer = Computer::new();
    let options = "--usb --gpu 1 --sudo run,profile --env A=1 --env B=2 --debugger-arg -nw --partition p \
        --srun-option --account=lab";
    computer
        .kernelpad(
            &[
                &["target", "add", "box", "me", "--prefix", "docker exec -i 'a b'"][..],
                &options.split(' ').collect::<Vec<_>>(),
            ]
            .concat(),
        )
        .expect(0);
    let listed = || computer.json(&["target", "list"]).events("target").remove(0);
    let all = listed();
    assert_eq!(
        (&all["address"], &all["sudo"], &all["prefix"][3]),
        (&json!("me@192.168.55.1"), &json!(["run", "profile"]), &json!("a b"))
    );
    assert_eq!((&all["slurm"]["partition"], &all["slurm"]["options"]), (&json!("p"), &json!(["--account=lab"])));
    computer.edit_target(&["--sudo=", "--slurm=false", "--env="]);
    assert_eq!((&listed()["sudo"], &listed()["slurm"], &listed()["gpu"]), (&json!([]), &json!(null), &json!("1")));
    assert!(!computer.read("settings/targets.toml").contains("A=1"));
    computer.json(&["target", "edit", "box", "--env", "A B=1"]).expect(2).finding("invalid-target", "NAME=value");
}

/// A server that takes a password, and keys from its private home.
pub fn password_target(computer: &Computer) -> Sshd {
    let sshd = Sshd::with_password("PasswordAuthentication yes");
    sshd.use_authorized_keys_in_home();
    computer.add_target(&sshd, &sshd.address(), &["--toolkit", &toolkit(NEW_CUDA)]);
    sshd
}

#[test]
fn a_password_login_offers_a_key_which_then_works_alone() {
    if !Sshd::can_mount() {
        return;
    }
    let computer = Computer::new();
    let sshd = password_target(&computer);
    for (command, outcome) in [("test", "install-key box"), ("install-key", "now takes the key")] {
        let line = format!("{} target {command} box", env!("CARGO_BIN_EXE_kernelpad"));
        let mut terminal = Live::start(computer.program("script").args(["-qec", &line, "/dev/null"]));
        terminal.wait_for("Password for");
        terminal.send(format!("{PASSWORD}\n"));
        terminal.wait_for(outcome);
        terminal.finish().expect(0);
    }
    computer.json(&["target", "test", "box"]).unremarkable();
    assert!(
        fs::read_to_string(sshd.path("home/.ssh/authorized_keys")).unwrap().starts_with("# no line end\nssh-ed25519 ")
    );
    assert!(!computer.path(".ssh").exists());
}

#[test]
fn the_terminal_is_the_systems_ssh_in_the_projects_copy() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    computer.edit_target(&["--remote-dir", "it's $here"]);
    computer.write("p/marker.cpp", "not built");
    computer.kernelpad(&["build", "p"]).expect(1);
    computer.write("settings/known_hosts", sshd.known_hosts_line());
    let mut terminal = Live::start(&mut computer.command(&["target", "terminal", "box", "p"]));
    terminal.send("ls; exit 7\n");
    assert!(terminal.finish().expect(7).stdout.contains("marker.cpp"));
}
