//! A Python project in the window.

use egui::{Key, Modifiers};

use crate::python::with_python;
use crate::support::window::Screen;
use crate::support::{Computer, toolkit};

#[test]
fn the_shown_script_runs_in_the_chosen_environment_and_its_exception_is_a_problem() {
    let (computer, _sshd) = with_python("python-3.12");
    computer.write_all("p", &[("main.py", "import sys\nprint('on', sys.version[:3])"), ("other.py", "")]);
    let mut screen = Screen::open(&computer, Some("p"));
    screen.press(Modifiers::COMMAND, Key::Comma);
    screen.fill("Python", &toolkit("python-3.6"));
    screen.click("Save");
    assert!(computer.read("p/kernelpad.toml").contains("version = 2"));
    screen.click("Run");
    screen.wait_for("on 3.6");

    screen.retype("other.py", "for i in [0]:");
    screen.key(Key::Enter);
    screen.type_text("1 / i");
    screen.click("Run");
    screen.wait_for("The program's output has the whole traceback.");
    assert_eq!(computer.read("p/other.py"), "for i in [0]:\n    1 / i");
    screen.wait_for("other.py:2");
}

#[test]
fn a_script_is_not_promised_a_preview() {
    let computer = Computer::new();
    let mut screen = Screen::on_project(&computer, &[("main.py", "print(1)\n")]);
    screen.wait_for("Python needs a Jetson or a GPU server.");
    assert!(!screen.shows("runs as a preview"));
}
