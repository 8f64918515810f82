//! The Assembly and Check panels.

use crate::studies::with_recorded_sanitizer;
use crate::support::window::Screen;
use crate::support::{Computer, NEW_CUDA, fixture};

#[test]
fn source_lines_and_instructions_lead_to_each_other() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.edit_target(&["--arch", "sm_90"]);
    let mut screen = Screen::open(&computer, Some(&fixture("timed.cu")));
    screen.click_right_tab("Assembly");
    screen.click("Show the assembly");
    screen.wait_for("Theoretical occupancy 94 % with its 192 threads");
    screen.click("Line 8: ");
    screen.wait_for("Line 8, column");
    // A line of the other kernel brings that one up.
    screen.go(":20");
    screen.wait_for("36,000 B shared");
    screen.wait_for("BAR.SYNC");
    screen.click("PTX");
    screen.wait_for("Line 20: bar.sync");
}

#[test]
fn the_assembly_brings_up_its_source() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let files = [("main.cu", "int main() {}\n"), ("other.cu", "\n\n__global__ void k(int *a) { *a = 1; }\n")];
    let mut screen = Screen::on_project(&computer, &files);
    screen.go(">Show the assembly");
    screen.wait_for_line("__global__ void k(int *a) { *a = 1; }");
}

#[test]
fn findings_are_listed_by_line_and_reach_the_problems() {
    let (computer, _sshd) = with_recorded_sanitizer();
    let mut screen = Screen::open(&computer, Some("flawed.cu"));
    screen.set_arguments("all");
    screen.click_right_tab("Check");
    screen.click("Check for errors");
    screen.wait_for("4 threads of past<<<2, 32>>> wrote global memory out of bounds");
    screen.node("Grid map");
    screen.wait_for("block (1,0,0) thread (28,0,0)");
    screen.node("Debug this thread");
    screen.wait_for("Problems (5)");
    screen.click("flawed.cu:16 race");
    screen.wait_for("another thread writes at flawed.cu:15");
    screen.wait_for("Line 16, column");
}
