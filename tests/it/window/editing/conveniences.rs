//! Closing brackets, word wrap, the text's menu, the preferences, and two files side by side.

use egui::{Key, Modifiers, ViewportCommand, vec2};

use super::{editing, selected, text, type_keys};
use crate::support::Computer;
use crate::support::window::Screen;

#[test]
fn brackets_and_quotes_close_and_are_typed_over() {
    let (_computer, mut screen) = editing(b"");
    type_keys(&mut screen, "if (a[0]) {\nputs(\"hi");
    assert_eq!(text(&mut screen), "if (a[0]) {\n    puts(\"hi\")\n}");
    type_keys(&mut screen, "\");[");
    screen.key(Key::Backspace);
    assert_eq!(text(&mut screen), "if (a[0]) {\n    puts(\"hi\");\n}");
}

#[test]
fn wrapped_rows_take_the_arrows_and_the_pointer() {
    let long_line = "word ".repeat(40);
    let (computer, mut screen) = editing(format!("{long_line}\nlast").as_bytes());
    screen.press(Modifiers::ALT, Key::Z);
    screen.key(Key::ArrowDown);
    assert!(screen.shows("Line 1, column") && !screen.has("Line 1, column 1"));
    let fourth_row = screen.in_editor(4, 1);
    screen.click_at(fourth_row);
    screen.wait_for("Line 2, column 1");
    screen.wait_until("it is stored", |_| computer.read("settings/window.toml").contains("wraps_lines = true"));

    screen.go(">Turn off word wrap");
    screen.key(Key::ArrowUp);
    screen.wait_for("Line 1, column 1");
    assert_eq!(text(&mut screen), format!("{long_line}\nlast"));
}

#[test]
fn the_texts_menu_acts_where_it_was_opened() {
    let (_computer, mut screen) = editing(b"one\ntwo\n");
    let second_line = screen.in_editor(2, 2);
    screen.right_click_at(second_line);
    screen.click("Toggle comment");
    assert_eq!(text(&mut screen), "one\n// two\n");

    screen.right_click_at(second_line);
    screen.click("Select all Ctrl+A");
    screen.right_click_at(second_line);
    screen.node("Copy Ctrl+C").click();
    screen.0.step();
    let outputs = screen.0.output().viewport_output.values();
    assert!(outputs.flat_map(|output| &output.commands).any(|command| *command == ViewportCommand::RequestCopy));
    assert_eq!(selected(&mut screen), "one\n// two\n");
    screen.type_text("x");
    assert_eq!(text(&mut screen), "x");
}

#[test]
fn menus_open_by_key_and_give_the_keyboard_back() {
    for (modifiers, key) in [(Modifiers::SHIFT, Key::F10), (Modifiers::NONE, Key::Menu)] {
        let computer = Computer::new();
        let mut screen = Screen::on_project(&computer, &[("a.cu", "one\n"), ("b.h", "")]);
        screen.press(modifiers, key);
        screen.node("Toggle comment");
        screen.key(Key::ArrowDown);
        screen.key(Key::Enter);
        screen.wait_for("Remove the peek at one");
        screen.press(modifiers, key);
        screen.key(Key::Escape);
        screen.type_text("x");
        screen.wait_for_line("xone");

        screen.press(super::COMMAND_SHIFT, Key::E);
        screen.press(modifiers, key);
        screen.key(Key::Escape);
        screen.key(Key::ArrowDown);
        screen.press(modifiers, key);
        screen.key(Key::ArrowDown);
        screen.key(Key::Enter);
        screen.wait_for("Beside: a.cu");
    }
}

#[test]
fn preferences_take_what_is_typed_and_escape_puts_them_back() {
    let (computer, mut screen) = editing(b"a\nb\nc\nd");
    screen.go(">Preferences");
    screen.fill("Spaces per level", "8");
    screen.key(Key::Escape);
    screen.key(Key::Tab);
    screen.wait_for_line("    a");

    screen.go(">Preferences");
    screen.node("Font size");
    screen.type_text("2");
    assert_eq!(screen.node("Font size").value().unwrap(), "2");
    screen.type_text("6");
    screen.click("Keep to a file's own indentation");
    screen.fill("Spaces per level", "2");
    screen.key(Key::Enter);
    // Rows are twice as high now.
    let former_third_line = screen.in_editor(3, 1);
    screen.click_at(former_third_line);
    screen.key(Key::Tab);
    screen.wait_for_line("  b");
    screen.wait_until("it is stored", |_| computer.read("settings/window.toml").contains("font_size = 26"));
}

#[test]
fn two_files_stand_side_by_side_and_each_takes_its_own_keys() {
    let computer = Computer::new();
    let mut screen = Screen::on_project(&computer, &[("main.cu", "left"), ("b.h", "right"), ("c.h", "third")]);
    screen.press(Modifiers::COMMAND, Key::Backslash);
    screen.type_text("b.h");
    screen.key(Key::Enter);
    screen.wait_for_line("right");
    screen.type_text("1");
    let left = screen.node("Beside: main.cu").rect();
    assert!(left.right() <= screen.node("Editor").rect().left());

    screen.click_at(left.min + vec2(200.0, 16.0));
    screen.type_text("2");
    screen.wait_for_line("left2");
    screen.press(Modifiers::COMMAND, Key::Num2);
    screen.type_text("3");
    screen.wait_for_line("13right");
    screen.go("c.h");
    assert!(screen.has("Beside: main.cu"));
    screen.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::S);
    screen.press(Modifiers::COMMAND, Key::Q);
    drop(screen);

    let mut screen = Screen::on_project(&computer, &[]);
    screen.wait_for("Beside: main.cu");
    screen.press(Modifiers::COMMAND, Key::W);
    screen.wait_for_line("left2");
    assert!(!screen.shows("Beside:"));
}

#[test]
fn wrapped_text_keeps_the_cursor_in_view_when_its_width_changes() {
    let (_computer, mut screen) = editing(format!("{}\n", "word ".repeat(40)).repeat(200).as_bytes());
    screen.press(Modifiers::ALT, Key::Z);
    screen.go(":100");
    for _ in 0..2 {
        screen.press(super::COMMAND_SHIFT, Key::J);
        let view = screen.node("Editor").rect();
        let caret = screen.0.output().platform_output.ime.as_ref().unwrap().cursor_rect;
        assert!(view.contains(caret.center()), "{caret:?} is outside {view:?}");
    }
}
