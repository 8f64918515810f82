//! The Doctor and Monitor panels.

use crate::health::{FakeTarget, H200};
use crate::support::window::Screen;
use crate::support::{Computer, in_repo, wait_until};

impl Screen {
    /// What a click on this button puts on the clipboard.
    fn copied_by(&mut self, name: &str) -> String {
        self.node(name).click();
        let copied = |command: &egui::OutputCommand| match command {
            egui::OutputCommand::CopyText(text) => Some(text.clone()),
            _ => None,
        };
        self.0.step();
        self.0.output().platform_output.commands.iter().find_map(copied).unwrap()
    }
}

#[test]
fn one_click_gives_a_report_and_fixes_to_copy_without_secrets() {
    let target = FakeTarget::server();
    target.set("environment = [\"TOKEN=hunter2\"]\nsetup = [\"export LICENCE=swordfish PATH=$HOME/../bin:$PATH\"]");
    let key = target.sshd.client_key();
    target.tool("bin/cmake", &format!("echo 'hunter2 swordfish {key} version 3.22.1'"));
    let mut screen = Screen::open(&target.computer, None);
    screen.click_right_tab("Doctor");
    screen.click("Check the target");
    screen.wait_for("The doctor found");
    assert!(screen.shows("0: NVIDIA H200, 143771 MiB") && screen.shows("all 8 results are right"));
    assert!(screen.shows("Run sudo apt") && !screen.shows("`"));
    assert_eq!(screen.copied_by("Copy the fix for cuda-gdb"), "sudo apt install cuda-gdb-13-0");
    let report = screen.copied_by("Copy the report");
    assert!(report.contains("580.178.04") && report.contains("Fix: Run `sudo apt"), "{report}");
    assert!(report.contains("(hidden) (hidden) (hidden) version 3.22.1"), "{report}");

    std::fs::remove_file(target.sshd.path("bin/nvcc")).unwrap();
    screen.click("Check the target");
    screen.wait_for("The doctor found 1 error");
    assert!(
        screen.shows("The target has no nvcc") && screen.shows("NVIDIA H200") && !screen.shows("results are right")
    );
}

#[test]
fn the_doctor_says_that_the_preview_is_no_real_target() {
    let computer = Computer::new();
    computer.kernelpad(&["target", "choose", "preview"]).expect(0);
    let mut screen = Screen::open(&computer, None);
    screen.go(">Check the target");
    screen.wait_for("Not finished");
    assert!(screen.has("Copy the fix for the connection"));
}

#[test]
fn the_monitor_connects_only_when_asked_and_samples_only_while_shown() {
    let target = FakeTarget::server();
    let mut screen = Screen::open(&target.computer, None);
    screen.click("Monitor");
    screen.0.run();
    assert!(screen.shows("Not connected") && !target.sshd.saw_a_login_attempt());

    screen.click("Watch the GPU");
    screen.wait_for(H200);
    for plot in ["GPU load: 2%", "Memory: 0.0 of 140.4 GiB", "Temperature: 40 °C", "Power: 138.4 W"] {
        assert!(screen.has(plot), "{plot}");
    }
    target.tool("bin/nvidia-smi", "echo '1 MiB, 2 MiB, 97 %, [N/A], 600 W'");
    screen.wait_for("GPU load: 97%");
    assert!(screen.has("Temperature: unknown"));

    wait_until("the sampler waits", || target.is_sampled());
    screen.click("Console");
    wait_until("the sampler ends", || !target.is_sampled());
    // This fails if the window goes on repainting.
    screen.0.run();
    assert!(screen.shows("Earlier: GPU 97%"));
}

#[test]
fn the_help_menu_copies_the_diagnostics() {
    let computer = Computer::new();
    let mut screen = Screen::open(&computer, None);
    screen.click("Help menu");
    assert!(screen.copied_by("Copy diagnostics").contains("Last failures: none"));
}

#[test]
fn a_run_shows_the_state_it_was_saved_with() {
    let computer = Computer::new();
    Screen::open(&computer, Some(&in_repo("tests/fixtures/formats/run-1-state.kprun")))
        .wait_for("As it began: GPU 12%");
}
