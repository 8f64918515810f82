//! The ways to a target that the window offers.

use egui::Key;

use crate::getting_there::password_target;
use crate::support::window::Screen;
use crate::support::{Computer, PASSWORD, Sshd};

#[test]
fn the_form_saves_a_preset_a_pasted_line_and_every_page_without_connecting() {
    let computer = Computer::new();
    let mut screen = Screen::open(&computer, None);
    screen.click("Add your Jetson…");
    screen.fill("Address", "me@");
    screen.click("Jetson on a USB cable");
    screen.click("Save");
    assert!(computer.read("settings/targets.toml").contains("me@192.168.55.1"));
    screen.click("Options of jetson");
    screen.click("Edit…");
    screen.fill("Address", "ssh -p 2 -J gate me@localhost");
    screen.click("Launching");
    screen.fill("Set-up lines", "module load cuda");
    screen.click("Profiling");
    screen.click("Cluster");
    screen.click("Build on this login node");
    screen.fill("Partition", "gpu");
    screen.click("Save");
    let stored = computer.read("settings/targets.toml");
    for line in [
        "address = \"me@localhost:2\"",
        "jumps = [\"gate\"]",
        "setup = [\"module load cuda\"]",
        "sudo = [\"profile\"]",
        "partition = \"gpu\"",
    ] {
        assert!(stored.contains(line), "{stored}");
    }
}

#[test]
fn an_address_is_enough() {
    let computer = Computer::new();
    let mut screen = Screen::open(&computer, None);
    screen.click("Add your Jetson…");
    screen.node("Address");
    screen.type_text("me@orin.local");
    screen.click("Save");
    screen.wait_for("Build on orin");
}

#[test]
fn picked_hosts_of_the_ssh_config_become_targets() {
    let computer = Computer::new();
    computer.write(".ssh/config", "Host first\n HostName localhost\nHost second\n HostName localhost\n");
    let mut screen = Screen::open(&computer, None);
    screen.click("Add your Jetson…");
    screen.click("Import from ~/.ssh/config");
    screen.click("second");
    screen.click("Import");
    screen.wait_for("Build on second");
    assert!(!screen.shows("Target first"));
}

#[test]
fn all_hosts_are_chosen_at_once_and_no_row_moves() {
    let computer = Computer::new();
    let config = "Host first\n HostName localhost\n ProxyCommand false\nHost second\n HostName localhost\n";
    computer.write(".ssh/config", config);
    let mut screen = Screen::open(&computer, None);
    screen.click("Add your Jetson…");
    screen.click("Import from ~/.ssh/config");
    let place = screen.node("second").rect();
    screen.click("Select all");
    assert_eq!(screen.node("second").rect(), place);
    screen.click("Import");
    screen.wait_for("Target first, through ssh");
    assert!(screen.has("Target second"));
}

#[test]
fn a_key_is_offered_after_a_password() {
    if !Sshd::can_mount() {
        return;
    }
    let computer = Computer::new();
    let _sshd = password_target(&computer);
    let mut screen = Screen::open(&computer, None);
    screen.click("Options of box");
    screen.click("Test the connection");
    screen.fill("Secret", PASSWORD);
    screen.key(Key::Enter);
    screen.click("Install a key");
    screen.wait_for("now takes the key");
    computer.json(&["target", "test", "box"]).unremarkable();
}

#[test]
fn the_box_for_ssh_ticks_itself_as_the_address_is_typed() {
    let computer = Computer::new();
    computer.write(".ssh/config", "Host lab\n HostName localhost\n ProxyCommand false\n");
    let mut screen = Screen::open(&computer, None);
    screen.click("Add your Jetson…");
    for (address, is_ticked) in [("lab", true), ("me@localhost", false), ("ssh -K me@localhost", true)] {
        screen.fill("Address", address);
        screen.wait_until(address, |screen| screen.has("For ssh") == is_ticked);
    }
    // Saving waits for ssh's answer.
    screen.fill("Address", "lab");
    screen.click("Save");
    screen.wait_for("Build on lab");
    assert!(screen.has("Target lab, through ssh"));
    assert!(computer.read("settings/targets.toml").contains("system_ssh = true"));
}
