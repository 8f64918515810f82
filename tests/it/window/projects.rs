//! New projects, their settings, and one-click fixes.

use egui::{Key, Modifiers};

use crate::support::window::Screen;
use crate::support::{Computer, NEW_CUDA};

#[test]
fn the_wizard_makes_a_project_and_refuses_a_folder_in_use() {
    let computer = Computer::new();
    computer.write("cuda/taken/mine.txt", "mine");
    let mut screen = Screen::open(&computer, None);
    screen.go(">New project");
    screen.click("CMake library");
    screen.fill("Location", computer.path("cuda").to_str().unwrap());
    screen.fill("Name", "taken");
    screen.click("Create");
    screen.wait_for("exists already");
    screen.fill("Name", "squares");
    screen.click("Create");
    screen.wait_for("square.cu");
    assert!(computer.read("cuda/squares/CMakeLists.txt").contains("add_library"));
}

#[test]
fn the_form_writes_the_project_file_and_its_runs_are_offered() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let source =
        "#include <stdio.h>\nint main(int count, char **words) { printf(\"got %d %s\\n\", N, words[count - 1]); }";
    computer.write_all("p", &[("a.cpp", source), ("kernelpad.toml", "# ours\nlibraries = ['m']\n")]);
    let mut screen = Screen::open(&computer, Some("p"));
    screen.press(Modifiers::COMMAND, Key::Comma);
    screen.fill("Defines", "-DN=3");
    screen.wait_for("without -D");
    screen.fill("Defines", "N=3");
    screen.click("Named runs");
    screen.click("Add a run");
    screen.fill("Name", "large");
    screen.fill("Arguments", "'two words'");
    screen.click("Save");
    assert!(computer.read("p/kernelpad.toml").starts_with("# ours\nlibraries = ['m']\n"));
    screen.click("Default");
    screen.click("large");
    screen.click("Run");
    screen.wait_for("got 3 two words");
}

#[test]
fn a_fix_is_one_click_runs_again_and_can_be_undone() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let pasted = "#include <stdio.h>\nint main() {\u{a0}puts(“mended run”); }\n";
    computer.write("a.cpp", pasted);
    let mut screen = Screen::open(&computer, Some("a.cpp"));
    screen.click("Run");
    screen.wait_for("The build failed");
    screen.click("Fix: Use plain characters");
    screen.wait_until("the output", |screen| screen.texts().contains(&"mended run".into()));
    assert!(computer.read("a.cpp").is_ascii());
    screen.click("Undo the fix");
    assert_eq!(computer.read("a.cpp"), pasted);
}

#[test]
fn a_program_is_picked_and_what_it_wrote_is_fetched() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let source = "#include <stdio.h>\nint main() { fputs(WORD, fopen(\"out.txt\", \"w\")); puts(\"ran \" WORD); }";
    let makefile = "all: one two\none two: a.cpp\n\tg++ -DWORD='\"$@\"' a.cpp -o $@\n";
    computer.write_all("p", &[("a.cpp", source), ("Makefile", makefile)]);
    let mut screen = Screen::open(&computer, Some("p"));
    screen.click("Run");
    screen.wait_for("Which program?");
    screen.click("two");
    screen.wait_for("ran two");
    screen.node("Run");
    screen.go(">Fetch what runs wrote");
    screen.click("Fetch");
    screen.wait_for("Fetched 1 file");
    assert_eq!(computer.read("p/fetched/out.txt"), "two");
    screen.wait_for("Folder fetched");
    screen.go("fetched/out");
    screen.wait_for_line("two");
    screen.go(">Rebuild");
    screen.wait_until("the rebuild", |screen| screen.has("Built"));
}

#[test]
fn a_project_is_imported_from_the_target() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    computer.write(sshd.path("home/demo/there.cu").to_str().unwrap(), "int main() {}");
    let mut screen = Screen::open(&computer, None);
    screen.go(">Import from the target");
    screen.fill("Location", computer.path("cuda").to_str().unwrap());
    screen.fill("Folder there", "absent");
    screen.click("Import");
    screen.wait_for("no folder absent");
    screen.fill("Folder there", "~/demo/");
    screen.click("Import");
    screen.wait_for("there.cu");
    assert_eq!(computer.read("cuda/demo/there.cu"), "int main() {}");
}

#[test]
fn a_cmake_preset_is_chosen_as_a_configuration() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write_all("p", &crate::presets::PROJECT);
    let mut screen = Screen::open(&computer, Some("p"));
    screen.click("Config: ");
    screen.click("mine");
    screen.click("Run");
    screen.wait_for("mine MinSizeRel");
}

#[test]
fn a_file_that_a_run_missed_is_sent_with_one_click() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let source = crate::missing_files::reader("\"in.txt\"", "return 1;");
    computer.write_all("p", &[("a.cpp", &source), ("in.txt", "it has arrived\n"), (".gitignore", "*.txt")]);
    let mut screen = Screen::open(&computer, Some("p"));
    screen.click("Run");
    screen.wait_for("was not sent");
    screen.click("Send in.txt");
    screen.wait_for("it has arrived");
    screen.node("Undo the fix");
    screen.press(egui::Modifiers::COMMAND, egui::Key::Num1);
    screen.key(egui::Key::Escape);
    assert!(!screen.has("Undo the fix"));
}
