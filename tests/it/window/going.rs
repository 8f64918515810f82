//! The palette, the menu, and search in the project.

use egui::{Key, Modifiers};

use crate::support::Computer;
use crate::support::window::Screen;

const FILES: [(&str, &str); 2] =
    [("main.cu", "one\ntwo\nthree\n"), ("src/blur.cuh", "// needle\n\n__global__ void boxBlur() {}\n")];

#[test]
fn the_palette_goes_to_files_lines_and_symbols() {
    let computer = Computer::new();
    let mut screen = Screen::on_project(&computer, &FILES);
    screen.go("sblr");
    screen.wait_for_line("// needle");
    screen.go("main:2");
    screen.wait_for_line("two");

    for (modifiers, key, typed, offer, place) in [
        (Modifiers::CTRL, Key::G, "3:4", "Go to line 3", "Line 3, column 4"),
        (Modifiers::CTRL, Key::G, "99", "Go to line 4", "Line 4, column 1"),
        (Modifiers::COMMAND, Key::T, "bxbl", "boxBlur kernel · src/blur.cuh:3", "Line 3, column 17"),
    ] {
        screen.press(modifiers, key);
        screen.node("Palette");
        screen.type_text(typed);
        screen.click(&format!("Offer {offer}"));
        screen.wait_for(place);
    }
    screen.key(Key::Home);
    screen.type_text("int unsavedName() {}\n");
    screen.go("main");
    screen.go("@unsaved");
    screen.wait_for_line("int unsavedName() {}");
}

#[test]
fn the_palette_runs_commands_and_gives_the_keyboard_back() {
    let computer = Computer::new();
    let mut screen = Screen::on_project(&computer, &FILES);
    screen.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::P);
    screen.node("Palette");
    screen.type_text("zoom");
    screen.wait_for("Offer Zoom out View Ctrl+");
    screen.key(Key::ArrowDown);
    screen.key(Key::Enter);
    screen.wait_for("Zoom 90%");

    screen.press(Modifiers::COMMAND, Key::P);
    screen.node("Palette");
    screen.type_text("qqq");
    screen.wait_for("No file matches");
    screen.key(Key::Escape);
    screen.0.run_steps(3);
    screen.type_text("x");
    screen.wait_for_line("xone");

    // Unless the command has a use for it.
    screen.go(">find…");
    screen.type_text("three");
    screen.wait_for_line("three");
}

#[test]
fn every_menu_fits_a_small_screen() {
    let computer = Computer::new();
    let mut screen = Screen::on_project(&computer, &FILES);
    screen.0.set_size(egui::vec2(1280.0, 720.0));
    for (menu, last) in [
        ("File", "Quit"),
        ("Edit", "Go to matching bracket"),
        ("Go", "Previous tab"),
        ("Debug", "Toggle breakpoint"),
        ("View", "Light theme"),
    ] {
        screen.click(&format!("{menu} menu"));
        assert!(screen.node(last).rect().bottom() < 720.0);
        screen.key(Key::Escape);
    }
    screen.click("View menu");
    screen.click("Light theme");
    assert_eq!(screen.0.ctx.theme(), egui::Theme::Light);
}

#[test]
fn search_reads_unsaved_text_and_any_encoding_and_says_what_it_left_out() {
    let computer = Computer::new();
    let utf16: Vec<_> = "\u{feff}\r\n漢字 Needle\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    computer.write("p/wide.h", utf16);
    computer.write("p/image.bin", b"needle\0\0");
    computer.write("p/many.txt", "hay\n".repeat(2001));
    let mut screen = Screen::on_project(&computer, &FILES);
    screen.type_text("needles ");
    screen.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::F);
    screen.0.run_steps(2);
    screen.type_text("needle");
    screen.wait_for("3 lines in 3 files. Skipped 1 binary");
    screen.wait_for("Match main.cu:1 needles one");
    screen.click("Match wide.h:2");
    screen.type_text("pin");
    screen.wait_for_line("漢字 pin");

    screen.click("Whole words in the project");
    screen.wait_for("1 line in 1 file.");
    screen.fill("Search for", "hay");
    screen.wait_for("Only the first 2,000 lines");
    screen.click("Regular expression in the project");
    screen.fill("Search for", "(");
    screen.wait_for("Not a regular expression");
    screen.click("Close the search");
    screen.wait_for("File main.cu");
}

#[test]
fn replacing_in_the_project_leaves_the_files_unsaved_and_can_be_undone() {
    let computer = Computer::new();
    computer.write("p/many.txt", "hay\n".repeat(2001));
    let files = [("main.cu", "f(1); f(2);\n"), ("src/a.h", "f(3);\r\n"), ("b.h", "none")];
    let mut screen = Screen::on_project(&computer, &files);
    screen.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::H);
    screen.click("Regular expression in the project");
    screen.fill("Search for", r"f\((\d)\)");
    screen.fill("Replacement", "g[$1]");
    screen.click("Replace all in the project");
    screen.wait_for("Replaced 3 matches in 2 files");
    screen.wait_for_line("g[1]; g[2];");
    assert_eq!(computer.read("p/src/a.h"), "f(3);\r\n");
    screen.click("Undo the replacement");
    screen.wait_for_line("f(1); f(2);");
    screen.click("Replace all in the project");
    screen.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::S);
    assert_eq!(computer.read("p/src/a.h"), "g[3];\r\n");

    // The editor's own Undo and Redo reach every file too, and the list follows them.
    screen.press(Modifiers::COMMAND, Key::Num1);
    screen.press(Modifiers::COMMAND, Key::Z);
    screen.wait_for("Undid the replacement in 2 files");
    screen.wait_for("Match src/a.h:1 f(3);");
    assert!(!screen.has("Undo the replacement"));
    screen.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z);
    screen.wait_for("No line matches");
    screen.type_text("x");
    screen.click("Undo the replacement");
    screen.wait_for("except in files edited or closed since: main.cu");
    screen.wait_for("Match src/a.h:1 f(3);");

    // A list that is cut short replaces nothing.
    screen.fill("Search for", "hay");
    screen.wait_for("Only the first 2,000 lines");
    screen.fill("Replacement", "straw");
    screen.key(Key::Enter);
    assert!(!screen.has("Close many.txt"));
}

#[test]
fn symbols_show_their_scope_and_are_found_by_it() {
    let computer = Computer::new();
    let main = "namespace Cpu {\nvoid scan(int a) {}\n}\nnamespace Naive {\nvoid scan(int b) {}\n}\n";
    let mut screen = Screen::on_project(&computer, &[("main.cu", main)]);
    screen.press(Modifiers::COMMAND, Key::T);
    screen.wait_for("Offer scan function of Cpu · main.cu:2");
    screen.key(Key::Escape);
    screen.go("@Naive::scan");
    screen.wait_for("Line 5, column 6");
    screen.wait_for_line("void scan(int b) {}");
}

#[test]
fn tab_selects_the_projects_last_replacement_and_ctrl_enter_replaces_all() {
    let computer = Computer::new();
    let mut screen = Screen::on_project(&computer, &[("main.cu", "hay hay\n")]);
    screen.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::H);
    screen.fill("Replacement", "old");
    screen.fill("Search for", "hay");
    screen.wait_for("Match main.cu:1");
    screen.key(Key::Tab);
    screen.type_text("new");
    screen.press(Modifiers::COMMAND, Key::Enter);
    screen.wait_for_line("new new");
}
