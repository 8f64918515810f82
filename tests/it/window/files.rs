//! The file tree and the tabs.

use egui::{Key, Modifiers};

use crate::support::window::Screen;
use crate::support::{Computer, Outcome};

#[test]
fn the_tree_folds_and_is_walked_by_keyboard() {
    let computer = Computer::new();
    let mut screen = Screen::on_project(&computer, &[("main.cu", "top"), ("src/deep/b.h", "deep"), ("src/a.h", "")]);
    screen.click("Folder src");
    assert!(!screen.has("File src/a.h"));
    [Key::ArrowRight, Key::ArrowDown, Key::ArrowDown].into_iter().for_each(|key| screen.key(key));
    screen.wait_for_line("top");
    screen.key(Key::Enter);
    screen.wait_for_line("deep");

    screen.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::E);
    screen.0.run_steps(2);
    [Key::ArrowLeft, Key::ArrowLeft].into_iter().for_each(|key| screen.key(key));
    assert!(screen.has("File src/a.h") && !screen.has("File src/deep/b.h"));
    screen.key(Key::F2);
    screen.wait_for("Rename deep");
}

#[test]
fn only_the_rows_in_view_are_drawn() {
    let computer = Computer::new();
    (0..3000).for_each(|index| drop(computer.write(&format!("p/many/{index:04}.h"), "")));
    let mut screen = Screen::on_project(&computer, &[("main.cu", "")]);
    assert!(!screen.shows("File many/"), "a large project starts folded");
    screen.go("2999");
    screen.wait_for("File many/2999.h");
    assert!(screen.texts().iter().filter(|text| text.starts_with("File many/")).count() < 40);
}

fn name(screen: &mut Screen, name: &str) {
    screen.fill("Name", name);
    screen.key(Key::Enter);
    screen.0.run_steps(3);
}

#[test]
fn new_files_start_from_a_template_and_never_replace_one() {
    let computer = Computer::new();
    let mut screen = Screen::on_project(&computer, &[("main.cu", "mine")]);
    screen.press(Modifiers::COMMAND, Key::N);
    for (typed, refusal) in [("main.cu", "already exists"), ("../a.cu", "not a name inside"), ("a?.cu", "cannot hold")]
    {
        name(&mut screen, typed);
        screen.wait_for(refusal);
    }
    name(&mut screen, "src/box-blur.cu");
    screen.wait_for("File src/box-blur.cu");
    let made = computer.read("p/src/box-blur.cu");
    assert!(made.contains("__global__ void scale_box_blur(") && !made.contains("main"));

    screen.press(Modifiers::COMMAND, Key::N);
    assert_eq!(screen.node("Name").value().unwrap(), "src/");
    screen.type_text("a.cuh");
    screen.click("Create");
    assert!(computer.read("p/src/a.cuh").starts_with("#pragma once"));
    screen.wait_for("Line 5, column 1");

    screen.press(Modifiers::COMMAND, Key::N);
    screen.fill("Name", "empty.h");
    screen.click("Start from a template");
    screen.click("Create");
    screen.0.run_steps(3);
    screen.type_text("typed");
    screen.press(Modifiers::COMMAND, Key::S);
    assert_eq!([computer.read("p/empty.h"), computer.read("p/main.cu")], ["typed", "mine"]);

    screen.go(">new folder");
    name(&mut screen, "data");
    screen.wait_for("Folder data");
}

#[test]
fn tabs_edits_and_breakpoints_follow_a_rename() {
    let computer = Computer::new();
    let mut screen = Screen::on_project(&computer, &[("src/main.cu", "one\n"), ("taken/b.h", "b")]);
    screen.type_text("my ");
    screen.key(Key::F9);
    screen.node("Folder src").click_secondary();
    screen.click("Rename…");
    for (typed, refusal) in [("taken", "already exists"), ("src/in", "into itself")] {
        name(&mut screen, typed);
        screen.wait_for(refusal);
    }
    name(&mut screen, "code");
    screen.wait_for("File code/main.cu");
    screen.press(Modifiers::COMMAND, Key::S);
    assert_eq!([computer.read("p/code/main.cu"), computer.read("p/taken/b.h")], ["my one\n", "b"]);
    assert!(!computer.path("p/src").exists());
    screen.click("Debugger");
    screen.wait_for("Breakpoint code/main.cu:1");
}

#[test]
fn a_file_opened_by_itself_can_be_renamed() {
    let computer = Computer::new();
    computer.write("a.cu", "text");
    let mut screen = Screen::open(&computer, Some("a.cu"));
    screen.node("Editor");
    screen.go(">rename");
    screen.node("Name");
    screen.type_text("b");
    screen.key(Key::Enter);
    screen.wait_for("File b.cu");
    drop(screen);
    Screen::open(&computer, None).wait_for("Close b.cu");
}

#[test]
fn the_bin_gets_a_file_only_after_a_question() {
    let Some(computer) = Computer::of_parent() else {
        let computer = Computer::new();
        Outcome::of(&mut computer.rerun_test()).expect(0);
        return assert_eq!(computer.read("data/Trash/files/old.h"), "saved");
    };
    let mut screen = Screen::on_project(&computer, &[("main.cu", "main"), ("old.h", "saved")]);
    screen.go("old.h");
    screen.go(">move to the bin");
    screen.click("Cancel");
    assert!(computer.path("p/old.h").exists());
    screen.node("File old.h").click_secondary();
    screen.click("Move to the bin…");
    screen.wait_for("Move old.h to the bin?");
    screen.click("Move to the bin");
    screen.wait_until("it has gone", |screen| !screen.has("File old.h") && !screen.has("Close old.h"));

    screen.go("main.cu");
    screen.type_text("unsaved ");
    screen.go(">move to the bin");
    screen.click("Move to the bin");
    screen.wait_for("main.cu (deleted)");
    screen.wait_for_line("unsaved main");
}

#[test]
fn tabs_go_round_differ_in_name_and_come_into_view() {
    let computer = Computer::new();
    let names: Vec<_> = (0..9).map(|index| format!("folder-{index}/kernel.cu")).collect();
    let mut screen = Screen::on_project(&computer, &names.iter().map(|it| (&**it, &**it)).collect::<Vec<_>>());
    names.iter().for_each(|name| screen.click(&format!("File {name}")));
    for (modifiers, index) in [(Modifiers::CTRL, 0), (Modifiers::CTRL | Modifiers::SHIFT, 8)] {
        screen.press(modifiers, Key::Tab);
        screen.wait_for_line(&names[index]);
        let editor = screen.node("Editor").rect();
        assert!(editor.x_range().contains(screen.node(&format!("Close {}", names[index])).rect().center().x));
        assert!(screen.has(&names[index]));
    }
}
