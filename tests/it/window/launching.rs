//! Long runs, several targets, sudo and Slurm, through the window.

use crate::launching::slurm::Cluster;
use crate::launching::{WAITS_FOR_FILE, set, sudo, wait_for_end_of};
use crate::support::window::Screen;
use crate::support::{Computer, NEW_CUDA, PASSWORD, Sshd, in_repo};

fn shown_process(screen: &mut Screen) -> String {
    screen.wait_until("its output", |screen| screen.texts().iter().any(|text| text.starts_with("pid ")));
    screen.texts().iter().find_map(|text| Some(text.strip_prefix("pid ")?.trim().to_owned())).unwrap()
}

#[test]
fn a_long_run_is_offered_to_the_next_window_and_can_be_stopped() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write("a.cpp", WAITS_FOR_FILE);
    let mut screen = Screen::open(&computer, Some("a.cpp"));
    screen.click("Run settings…");
    screen.fill("Arguments", "never");
    screen.click("Let runs outlive the connection");
    screen.click("Done");
    screen.click("Run");
    screen.click("Leave running");
    screen.wait_for("Left running on box");
    drop(screen);

    let mut screen = Screen::open(&computer, Some("a.cpp"));
    screen.click("Return to the long run");
    let process = shown_process(&mut screen);
    screen.click("Stop the long run");
    wait_for_end_of(&process);
    screen.wait_until("its end", |screen| screen.shows("Stopped") && !screen.shows("Leave running"));
    assert!(!screen.shows("Return to the long run"));
}

#[test]
fn runs_on_several_targets_are_compared() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write("hello.cu", std::fs::read(in_repo("kernels/hello.cu")).unwrap());
    let mut screen = Screen::open(&computer, Some("hello.cu"));
    screen.node("Editor");
    screen.go(">Run on several");
    assert!(!screen.shows("Run and compare"));
    screen.click("preview");
    screen.click("Run and compare");
    screen.wait_for("Comparing");
    screen.wait_until("both runs", |screen| screen.shows("hello.cu on preview") && screen.shows("hello.cu on box"));
}

#[test]
fn sudo_asks_once() {
    if !Sshd::can_mount() {
        return;
    }
    let (computer, _sshd, _proxy) = sudo::with_account(sudo::WITH_PASSWORD);
    set(&computer, "sudo = ['run']");
    let mut screen = Screen::open(&computer, Some("a.cpp"));
    screen.set_arguments("'echo first $(id -u)'");
    screen.click("Run");
    screen.wait_for("Password for sudo on box");
    screen.fill("Secret", PASSWORD);
    screen.click("Continue");
    screen.wait_for("first 0");
    screen.set_arguments("'echo second $(id -u)'");
    screen.wait_until("the first run's end", |screen| !screen.has("Stop"));
    screen.click("Run");
    screen.wait_for("second 0");
}

#[test]
fn the_queue_is_shown_until_stop() {
    if !Sshd::can_mount() {
        return;
    }
    let cluster = Cluster::start();
    cluster.ask("scontrol", &["update", "PartitionName=gpu", "State=DOWN"]);
    let mut screen = Screen::open(&cluster.computer, Some("a.cpp"));
    screen.click("Run");
    screen.wait_for("Slurm job 1 is waiting in the queue (PartitionDown)");
    screen.click("Stop");
    screen.wait_for("Stopped");
    cluster.wait_for_jobs("");
}
