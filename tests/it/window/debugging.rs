//! Host code under real cuda-gdbs, by clicks and keys.

use egui::{Key, Modifiers};

use crate::support::window::Screen;
use crate::support::{Computer, NEW_CUDA, OLD_CUDA, Sshd, fixture};

fn stepping(cuda: &str) -> (Computer, Sshd, Screen) {
    let (computer, sshd) = Computer::with_target(cuda);
    computer.write("a.cu", std::fs::read(fixture("stepping.cu")).unwrap());
    let screen = Screen::open(&computer, Some("a.cu"));
    (computer, sshd, screen)
}

#[test]
fn every_pane_is_within_reach_in_a_small_window() {
    let (_computer, _sshd, mut screen) = stepping(NEW_CUDA);
    screen.0.set_size(egui::vec2(1024.0, 600.0));
    screen.click("Debug");
    screen.wait_for("Frame main a.cu:18");
    screen.click("More tabs");
    screen.click("Breakpoints");
    assert!(screen.node("Breakpoints").rect().right() < 1024.0 && !screen.shows("Frame main"));
}

#[test]
fn break_in_main_step_and_look() {
    for cuda in [OLD_CUDA, NEW_CUDA] {
        let (_computer, _sshd, mut screen) = stepping(cuda);
        screen.toggle_breakpoint(21);
        screen.click("Debug");
        screen.wait_for("The program has not started yet");
        screen.wait_for("Frame main a.cu:18");
        screen.key(Key::F5);
        screen.click("pointer = 0x");
        screen.click("* = {index = 3");
        screen.wait_for("value = 1.5");
        screen.fill("Watch", "table[1][2] * 2");
        screen.key(Key::Enter);
        screen.wait_for("table[1][2] * 2 = 12");

        screen.key(Key::F11);
        screen.wait_for("Frame twice a.cu:13");
        let number = screen.in_editor(13, 18);
        screen.0.hover_at(number);
        screen
            .wait_until("the hover", |screen| screen.texts().iter().filter(|text| *text == "number = 3").count() == 2);
        screen.press(Modifiers::SHIFT, Key::F11);
        screen.wait_for("pair = {index = 3");
        screen.click("Step over");
        screen.wait_for("index = 6 (changed)");

        screen.click("cuda-gdb");
        screen.fill("cuda-gdb command", "set var pair.value = 8");
        screen.key(Key::Enter);
        screen.wait_for("value = 8");
        screen.click("Array");
        screen.fill("Location", "table");
        screen.key(Key::Enter);
        screen.wait_for("[0] 1 2 3 4");
        for (from, to) in [("Table ▾", "Plot"), ("Plot ▾", "Picture")] {
            screen.click(from);
            screen.click(to);
            screen.wait_for(&format!("Array {}", to.to_lowercase()));
        }
        screen.click("Variables");
        screen.click("Restart");
        screen.wait_for("Frame main a.cu:18");
        let later = screen.in_editor(20, 8);
        screen.click_at(later);
        screen.press(Modifiers::COMMAND, Key::F10);
        screen.wait_for("Frame main a.cu:20");
        screen.click("Stop");
        screen.node("Debug");
    }
}

#[test]
fn a_running_program_takes_breakpoints_and_pauses() {
    let (_computer, _sshd, mut screen) = stepping(NEW_CUDA);
    screen.set_arguments("loop on");
    screen.click("Break in main");
    screen.click("Debug");
    screen.wait_for("pid <loop>");
    let above = screen.in_editor(26, 8);
    screen.click_at(above);
    [Key::ArrowDown, Key::ArrowDown, Key::F9].into_iter().for_each(|key| screen.key(key));
    screen.wait_for("Stopped at a breakpoint");
    screen.click("Breakpoints");
    screen.wait_for("Breakpoint a.cu:28 bound at line 28");
    screen.click("Remove a.cu:28");
    screen.click("Continue");
    screen.click("Pause");
    screen.wait_for("Paused");
    screen.click("Stop");
    screen.wait_for("▸ Stopped");
}

#[test]
fn breakpoints_follow_edits_and_are_remembered() {
    let (computer, _sshd, mut screen) = stepping(NEW_CUDA);
    screen.toggle_breakpoint(25);
    screen.click("Debugger");
    screen.click("Breakpoint a.cu:25");
    screen.fill("Condition", "i == 2");
    screen.click("Set");
    screen.node("Editor").focus();
    screen.0.step();
    (0..2).for_each(|_| screen.key(Key::Enter));
    screen.press(Modifiers::COMMAND, Key::S);

    let mut again = Screen::open(&computer, None);
    again.click("Debugger");
    again.wait_for("Breakpoint a.cu:27 if i == 2");
    again.click("Break in main");
    again.click("Debug");
    ["Frame main a.cu:27", "i = 2"].into_iter().for_each(|text| again.wait_for(text));
}

#[test]
fn looking_never_runs_an_overloaded_operator() {
    for cuda in [OLD_CUDA, NEW_CUDA] {
        let (computer, _sshd) = Computer::with_target(cuda);
        computer.write(
            "a.cu",
            "int calls;\nstruct Counter { int operator[](int) { return ++calls; } } \
            counter;\nint main() { return counter[0]; }\n",
        );
        let mut screen = Screen::open(&computer, Some("a.cu"));
        screen.click("Debug");
        for (watch, shown) in
            [("counter[0]", "counter[0] = <"), ("calls++", "calls++ = <not evaluated"), ("calls", "calls = 0")]
        {
            screen.fill("Watch", watch);
            screen.key(Key::Enter);
            screen.wait_for(shown);
        }
    }
}

#[test]
fn a_vector_unfolds_to_its_elements() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write("a.cu", crate::debugging::CONTAINERS);
    let mut screen = Screen::open(&computer, Some("a.cu"));
    screen.toggle_breakpoint(5);
    screen.click("Break in main");
    screen.click("Debug");
    screen.click("both = ");
    screen.wait_for("name = \"a, é\"");
    screen.click("few = {4, 5}");
    screen.wait_for("[1] = 5");
}
