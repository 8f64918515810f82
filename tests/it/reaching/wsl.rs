//! The built-in `wsl` target, against a stand-in for `wsl.exe` that runs its command on this computer.

use crate::bad_days::SHOWS_NOTES;
use crate::support::{Computer, NEW_CUDA, Outcome, toolkit};

/// Returns a way to run Kernelpad with this `wsl.exe` on PATH.
fn with_wsl(computer: &Computer, script: &str) -> impl Fn(&[&str]) -> std::process::Command {
    computer.write_program("bin/wsl.exe", script);
    let path = format!("{}:{}", computer.path("bin").display(), std::env::var("PATH").unwrap());
    move |arguments| {
        let mut command = computer.command(&[&["--json"], arguments].concat());
        command.env("PATH", &path);
        command
    }
}

#[test]
fn a_program_is_run_and_debugged_through_one_wsl() {
    let computer = Computer::new();
    let script = format!(
        "echo started >>starts; mkdir -p linux; [ \"$1\" = --exec ] && shift &&\n\
         exec env HOME=\"$PWD/linux\" PATH={}/bin:\"$PATH\" \"$@\"",
        toolkit(NEW_CUDA)
    );
    let kernelpad = with_wsl(&computer, &script);
    computer.write_all("p", &[("a.cpp", SHOWS_NOTES), ("notes", "hello")]);
    let run = Outcome::of(&mut kernelpad(&["run", "p", "--target", "wsl"])).unremarkable();
    assert_eq!(run.texts("host_line"), ["notes say hello."]);
    assert_eq!(computer.read("starts"), "started\n");
    assert!(computer.path("linux/.kernelpad").is_dir());

    let mut session = crate::support::Live::start(&mut kernelpad(&["debug", "p", "--target", "wsl"]));
    session.send("print count\ncontinue\n");
    assert_eq!(session.finish().expect(0).values(), ["1"]);
}

#[test]
fn a_wsl_with_no_distribution_is_quoted() {
    let computer = Computer::new();
    let kernelpad = with_wsl(&computer, "echo 'It has no installed distributions.' | iconv -t UTF-16LE; exit 255");
    Outcome::of(&mut kernelpad(&["target", "test", "wsl"])).expect(125).finding("no-wsl", "no installed distributions");
}

#[test]
fn a_saved_target_keeps_the_name() {
    let computer = Computer::new();
    computer.json(&["target", "test", "wsl"]).expect(2).finding("unknown-target", "no wsl.exe");
    let kernelpad = with_wsl(&computer, "exit 1");
    for command in [&["add", "wsl", "me@localhost:1"][..], &["edit", "wsl", "--arch", "sm_86"]] {
        Outcome::of(&mut kernelpad(&[&["target"], command].concat())).expect(0);
    }
    let listed = Outcome::of(&mut kernelpad(&["target", "list"])).events("target");
    let named: Vec<_> = listed.iter().filter(|target| target["name"] == "wsl").map(|target| &target["arch"]).collect();
    assert_eq!(named, ["sm_86"]);
}
