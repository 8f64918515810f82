//! A new target gets Kernelpad's own programs before the first Run.

use std::fs;
use std::path::Path;

use crate::support::window::Screen;
use crate::support::{Computer, NEW_CUDA, OLD_CUDA, OLDEST_CUDA, Outcome, toolkit};

fn has_mark(root: &Path, mark: &str) -> bool {
    fs::read_dir(root).into_iter().flatten().flatten().any(|folder| folder.path().join(mark).exists())
}

#[test]
fn a_first_build_that_fails_leaves_the_window_preparing_and_another_compiler_can_trace() {
    let (computer, sshd) = Computer::with_target(OLD_CUDA);
    let root = sshd.path("new");
    computer.edit_target(&["--remote-dir", root.to_str().unwrap()]);
    let mut screen = Screen::on_project(&computer, &[("a.cu", "#error mistake\n")]);
    screen.click("Build on box");
    screen.wait_for("a.cu:1");
    screen.wait_until("the target is prepared", |_| has_mark(&root, "is-probed"));

    let compiler = format!("{}/host-compiler/g++", toolkit(OLDEST_CUDA));
    computer.write("p/kernelpad.toml", format!("host_compiler = {compiler:?}\n"));
    computer.write("p/a.cu", "__global__ void k() {}\nint main() { k<<<1, 1>>>(); }\n");
    let traced = computer.json(&["trace", "p"]);
    assert!(has_mark(&root, "is-tracing"), "{}", traced.stdout);
}

#[test]
fn connecting_prepares_the_target_and_runs_nothing_of_the_project() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    let root = sshd.path("new");
    computer.edit_target(&["--remote-dir", root.to_str().unwrap()]);
    let compiler = computer.write("p/compiler", "#!/bin/sh\ntouch \"$0.ran\"\nexec g++ \"$@\"\n");
    Outcome::of(computer.program("chmod").args(["+x", &compiler])).expect(0);
    computer.write("p/kernelpad.toml", format!("host_compiler = {compiler:?}\n"));
    computer.write("p/a.cu", "#include <stdio.h>\nint main() { puts(\"it ran\"); }\n");

    let mut screen = Screen::open(&computer, Some("p"));
    screen.click("Options of box");
    screen.click("Test the connection");
    screen.wait_for("Preparing box, once for this toolkit: ");
    screen.wait_until("the target is prepared", |screen| !screen.shows("Preparing box"));
    assert!(has_mark(&root, "is-built") && has_mark(&root, "is-probed"));
    assert_eq!(fs::read_dir(&root).unwrap().count(), 1);
    assert!(!computer.path("p/compiler.ran").exists());

    screen.click("Run");
    screen.wait_for("▸ Finished, exit code 0");
    assert!(computer.path("p/compiler.ran").exists());
}
