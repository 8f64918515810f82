//! The window, against the GPU.

use egui::{Key, vec2};

use crate::support::window::Screen;
use crate::support::{Computer, fixture, in_repo};

#[test]
#[ignore = "needs a GPU"]
fn run_fills_the_grid() {
    let computer = Computer::with_gpu();
    let mut screen = Screen::open(&computer, Some(&in_repo("kernels/dimensions.cu")));
    screen.click("Run");
    for text in ["5 of 6 threads printed", "Silent: block (1,0,0) thread (2,0,0)", "Finished, exit code 0"] {
        screen.wait_for(text);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_block_of_32_by_32_fills_the_panel_in_a_run_and_in_the_debugger() {
    let computer = Computer::with_gpu();
    let mut screen = Screen::open(&computer, Some(&fixture("full_block.cu")));
    screen.click("Run");
    screen.wait_for("Finished, exit code 0");
    screen.wait_for("1,024 of 1,024 threads printed");

    screen.toggle_breakpoint(7);
    screen.click("Break in main");
    screen.click("Debug");
    screen.wait_for("Frame table full_block.cu:7");
    screen.toggle_breakpoint(7);
    screen.click("Continue");
    screen.wait_for("Finished");
    screen.click("Kernel output");
    screen.wait_for("1,024 of 1,024 threads printed");
    screen.wait_for("0,0,0  1,0,0  7  1 x 0 = 0");
}

#[test]
#[ignore = "needs a GPU"]
fn an_expression_is_drawn_across_threads_and_a_click_moves_the_focus() {
    let computer = Computer::with_gpu();
    let mut screen = Screen::open(&computer, Some(&fixture("reduce.cu")));
    screen.toggle_breakpoint(11);
    screen.click("Break in main");
    screen.click("Debug");
    screen.wait_for("1,024 threads here");
    screen.fill("Expression across threads", "mine.value");
    screen.key(Key::Enter);
    screen.wait_until("every value", |screen| screen.texts().contains(&"81".into()) && !screen.shows("not evaluated"));

    let map = screen.node("Grid map").rect();
    screen.click_at(map.min + vec2(18.0, 28.0));
    screen.wait_for("mine = {index = 1, value = 1}");
    screen.click("Step over");
    screen.wait_for("at another line");
    screen.click("Stop");
    screen.node("Debug");
}

#[test]
#[ignore = "needs a GPU"]
fn debug_this_thread_stops_at_its_printf_in_its_launch() {
    let computer = Computer::with_gpu();
    let source = "#include <stdio.h>\n__global__ void k(int round)\n{\n    printf(\"round %d\\n\", round);\n}\n\
                  int main() { for (int i = 1; i <= 3; i++) k<<<2, 3>>>(i); cudaDeviceSynchronize(); }\n";
    let mut screen = Screen::open(&computer, Some(&computer.write("a.cu", source)));
    screen.click("Run");
    screen.wait_for("Finished");
    screen.click("2 k<<<");
    screen.click("1,0,0  2,0,0  4  round 2");
    screen.click("Debug this thread");
    screen.wait_for("Frame k a.cu:4");
    screen.wait_for("round = 2");
    assert_eq!(["Focus block", "Focus thread"].map(|field| screen.node(field).value().unwrap()), ["1,0,0", "2,0,0"]);
    screen.click("Stop");
    screen.node("Debug");
}

#[test]
#[ignore = "needs a GPU"]
fn a_kernel_that_was_built_ahead_prints_and_stops_in_the_users_file() {
    let computer = Computer::with_gpu();
    let source = |value| {
        format!(
            "#include <stdio.h>\n__global__ void k(int value)\n{{\n    printf(\"value %d\\n\", value);\n}}\n\
             int main() {{ k<<<1, 2>>>({value}); cudaDeviceSynchronize(); }}\n"
        )
    };
    let mut screen = Screen::on_project(&computer, &[("a.cu", &source(1))]);
    screen.toggle_breakpoint(4);
    screen.click("Break in main");
    screen.click("Debug");
    screen.wait_for("value = 1");
    screen.click("Stop");
    screen.wait_for("▸ Stopped");
    screen.retype("a.cu", &source(2));
    screen.wait_for("Built ahead");
    screen.click("Debug");
    screen.wait_for("Frame k a.cu:4");
    screen.wait_for("value = 2");
    screen.click("Build log");
    assert!(screen.shows("Up to date"));
    screen.click("Continue");
    screen.wait_for("Finished");
    screen.click("Kernel output");
    screen.wait_for("0,0,0  1,0,0  4  value 2");
}

#[test]
#[ignore = "needs a GPU"]
fn a_hung_kernel_shows_how_far_it_got_and_an_endless_one_stops() {
    let computer = Computer::with_gpu();
    if !computer.has_ring() {
        return;
    }
    let mut screen = Screen::open(&computer, Some(&fixture("behaviour.cu")));
    for (case, shown) in [("hang", "  waiting"), ("forever", "  line 3")] {
        screen.set_arguments(case);
        screen.click("Run");
        screen.wait_for(shown);
        screen.click("Stop");
        screen.wait_for("▸ Stopped");
    }
}

#[test]
#[ignore = "needs a GPU"]
fn the_last_of_100_000_launches_can_be_picked() {
    let computer = Computer::with_gpu();
    let mut screen = Screen::open(&computer, Some(&fixture("launches.cu")));
    screen.set_arguments("sometimes");
    screen.click("Run");
    screen.wait_for("Finished");
    screen.wait_for("LAUNCHES (100,000)");
    screen.node("Launch list").focus();
    screen.0.step();
    screen.key(Key::End);
    screen.wait_for("  100000");
}

#[test]
#[ignore = "needs a GPU"]
fn a_thread_at_fault_is_on_the_map_and_can_be_debugged() {
    let computer = Computer::with_gpu();
    let mut screen = Screen::open(&computer, Some(&fixture("flawed.cu")));
    screen.set_arguments("past");
    screen.click_right_tab("Check");
    screen.click("Check for errors");
    screen.wait_for("4 threads of past<<<2, 32>>>");
    screen.node("Grid map");
    screen.wait_for("block (1,0,0) thread (28,0,0)");
    screen.click("Debug this thread");
    screen.wait_for("Frame store flawed.cu:5");
}

#[test]
#[ignore = "needs a GPU"]
fn a_profile_has_a_timeline_and_a_row_for_each_kernel() {
    let computer = Computer::with_gpu();
    let mut screen = Screen::open(&computer, Some(&in_repo("kernels/vector_add.cu")));
    screen.click_right_tab("Profile");
    screen.click("Profile the kernels");
    screen.node("Timeline");
    screen.click("add ");
    screen.wait_for("Line 14, column");
    screen.click("Copy to the GPU");
    screen.wait_for("800 bytes at");
}

#[test]
#[ignore = "needs a GPU"]
fn an_edit_of_the_blur_sample_shows_the_new_picture_and_its_difference() {
    let computer = Computer::with_gpu();
    let sample = std::fs::read_to_string(in_repo("kernels/blur.cu")).unwrap();
    let mut screen = Screen::on_project(&computer, &[("blur.cu", &sample)]);
    crate::window::pictures::edit_the_blur_and_see_the_difference(&mut screen);
    assert!(screen.shows("Written by run 3 on box"));
}

/// The steps that the sample's own comment gives.
#[test]
#[ignore = "needs a GPU"]
fn the_sample_leads_to_its_bank_conflict_and_its_off_by_one() {
    crate::window::tracing::follow_the_samples_steps(&Computer::with_gpu());
}
