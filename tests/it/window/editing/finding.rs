//! The find bar.

use egui::{Key, Modifiers};

use super::{editing, selected, text, type_keys};

#[test]
fn matches_are_counted_and_stepped_through() {
    let (_computer, mut screen) = editing(b"sum\nSum summed\nsum");
    screen.press(Modifiers::COMMAND, Key::F);
    type_keys(&mut screen, "sum");
    screen.wait_for("1 of 4");
    screen.key(Key::Enter);
    screen.wait_for("2 of 4");
    assert_eq!(selected(&mut screen), "Sum");
    screen.click("Whole word");
    screen.wait_for("2 of 3");
    screen.click("Match case");
    screen.wait_for("2 of 2");
    screen.key(Key::F3);
    screen.wait_for("1 of 2");
    screen.press(Modifiers::SHIFT, Key::Enter);
    screen.wait_for("2 of 2");
    screen.key(Key::Escape);
    type_keys(&mut screen, "1");
    assert_eq!(text(&mut screen), "sum\nSum summed\n1");
    assert!(!screen.shows("Match case"));
}

#[test]
fn a_regular_expression_replaces_one_or_all_and_a_bad_one_is_explained() {
    let (_computer, mut screen) = editing(b"a[1] b[2] c[3]");
    screen.press(Modifiers::COMMAND, Key::H);
    screen.click("Regular expression");
    screen.type_text(r"(\w)\[(\d");
    screen.wait_for("Not a regular expression: unclosed group.");
    screen.type_text(r")\]");
    screen.wait_for("1 of 3");
    screen.key(Key::Tab);
    screen.type_text("$1_$2");
    screen.key(Key::Enter);
    screen.wait_for("1 of 2");
    screen.click("Replace all");
    screen.wait_for("No matches");
    assert!(screen.shows("Replaced 2 matches"));
    assert_eq!(text(&mut screen), "a_1 b_2 c_3");
    screen.click("Close the find bar");
    screen.press(Modifiers::COMMAND, Key::Z);
    assert_eq!(text(&mut screen), "a_1 b[2] c[3]");
}

#[test]
fn the_selection_becomes_the_query_and_the_window_comes_to_rest() {
    let (_computer, mut screen) = editing(b"tile tile");
    screen.press(Modifiers::COMMAND, Key::D);
    screen.press(Modifiers::COMMAND, Key::F);
    screen.wait_for("1 of 2");
    screen.type_text("x");
    assert_eq!(screen.node("Find").value().unwrap(), "x");
    screen.wait_until("rest", |screen| screen.shows("No matches") && !screen.0.ctx.has_requested_repaint());
}

#[test]
fn ctrl_enter_replaces_all_even_if_ctrl_is_let_go_before_the_next_frame() {
    let (_computer, mut screen) = editing(b"a a a");
    screen.press(Modifiers::COMMAND, Key::H);
    screen.type_text("a");
    screen.wait_for("1 of 3");
    screen.fill("Replace with", "b");
    let modifiers = Modifiers::COMMAND;
    screen.0.event(egui::Event::Key { key: Key::Enter, physical_key: None, pressed: true, repeat: false, modifiers });
    screen.wait_for("Replaced 3 matches");
}
