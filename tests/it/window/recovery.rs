//! What comes back after a crash, and at the next start. A window that is dropped without Quit has crashed.

use egui::{Key, Modifiers};

use crate::support::window::Screen;
use crate::support::{Computer, wait_until};

fn drafts(computer: &Computer) -> usize {
    let entries = ignore::Walk::new(computer.path("")).flatten();
    entries.filter(|entry| entry.path().extension().is_some_and(|extension| extension == "json")).count()
}

fn typing(computer: &Computer, text: &str) -> Screen {
    let mut screen = Screen::on_project(computer, &[("a.cu", "old")]);
    screen.type_text(text);
    screen
}

#[test]
fn closing_a_minimised_window_asks_about_unsaved_text() {
    let computer = Computer::new();
    let mut screen = typing(&computer, "new ");
    let (context, mut input) = (screen.0.ctx.clone(), egui::RawInput::default());
    input.viewports.entry(egui::ViewportId::ROOT).or_default().events.push(egui::ViewportEvent::Close);
    // All that eframe calls while the window is hidden.
    let output = context.run_logic(&input, |context| {
        eframe::App::logic(screen.0.state_mut(), context, &mut eframe::Frame::_new_kittest());
    });
    assert!(output.viewport_commands[&egui::ViewportId::ROOT].contains(&egui::ViewportCommand::CancelClose));
    screen.node("Discard");
}

#[test]
fn typing_survives_a_kill() {
    if let Some(computer) = Computer::of_parent() {
        return typing(&computer, "new ").wait_for("the kill");
    }
    let computer = Computer::new();
    let mut window = computer.rerun_test().stdout(std::process::Stdio::null()).spawn().unwrap();
    wait_until("there is a draft", || drafts(&computer) == 1);
    window.kill().unwrap();
    window.wait().unwrap();

    std::fs::rename(computer.path("child/settings"), computer.path("settings")).unwrap();
    let mut screen = Screen::open(&computer, None);
    screen.wait_for("Unsaved edits of a.cu were recovered");
    screen.wait_for_line("new old");
    assert_eq!(computer.read("child/p/a.cu"), "old");
    screen.press(Modifiers::COMMAND, Key::S);
    assert_eq!(computer.read("child/p/a.cu"), "new old");
    wait_until("the draft has gone", || drafts(&computer) == 0);
}

#[test]
fn discarded_edits_stay_away() {
    for key in [Key::W, Key::Q] {
        let computer = Computer::new();
        let mut screen = typing(&computer, "new ");
        wait_until("there is a draft", || drafts(&computer) == 1);
        screen.press(Modifiers::COMMAND, key);
        screen.click("Discard");
        drop(screen);
        assert_eq!(drafts(&computer), 0);
    }
}

#[test]
fn two_windows_keep_their_drafts_apart() {
    let computer = Computer::new();
    let first = typing(&computer, "first ");
    wait_until("there is a draft", || drafts(&computer) == 1);
    let mut second = typing(&computer, "second ");
    second.wait_for_line("second old");
    let mut third = typing(&computer, "third ");
    third.press(Modifiers::COMMAND, Key::Q);
    third.click("Discard");
    drop((first, second, third));
    assert_eq!(drafts(&computer), 2);

    let mut screen = Screen::on_project(&computer, &[]);
    screen.wait_for("A second window also left unsaved edits of a.cu");
    screen.press(Modifiers::COMMAND, Key::S);
    let saved = computer.read("p/a.cu");
    drop(screen);
    Screen::on_project(&computer, &[]).wait_for_line(if saved == "first old" { "second old" } else { "first old" });
}

#[test]
fn a_file_that_changed_meanwhile_asks_even_after_a_second_crash() {
    let computer = Computer::new();
    drop(typing(&computer, "new "));
    Screen::on_project(&computer, &[("a.cu", "theirs")]).wait_for("a.cu has changed on disk");
    let mut screen = Screen::on_project(&computer, &[]);
    screen.click("Cancel");
    screen.press(Modifiers::COMMAND, Key::S);
    assert_eq!(computer.read("p/a.cu"), "theirs");
    screen.click("Overwrite it");
    assert_eq!(computer.read("p/a.cu"), "new old");
}

#[test]
fn a_file_that_was_deleted_meanwhile_keeps_its_text() {
    let computer = Computer::new();
    drop(typing(&computer, "new "));
    std::fs::remove_file(computer.path("p/a.cu")).unwrap();
    let mut screen = Screen::on_project(&computer, &[]);
    screen.wait_for("a.cu (deleted)");
    screen.press(Modifiers::COMMAND, Key::S);
    assert_eq!(computer.read("p/a.cu"), "new old");
}

#[test]
fn tabs_cursors_panels_and_zoom_come_back() {
    let computer = Computer::new();
    let mut screen = Screen::on_project(&computer, &[("a.cu", "a1\na2\n"), ("b.h", "b1\nb2\nb3\n"), ("gone.h", "")]);
    ["gone.h", "b.h:3", "a.cu:2"].into_iter().for_each(|typed| screen.go(typed));
    let edge = screen.node("Files").rect().right_center();
    screen.0.hover_at(edge);
    screen.0.drag_at(edge);
    screen.0.hover_at(edge + egui::vec2(80.0, 0.0));
    screen.0.run_steps(5);
    screen.0.drop_at(edge + egui::vec2(80.0, 0.0));
    [Key::Plus, Key::Num0, Key::Equals, Key::Plus, Key::Minus]
        .into_iter()
        .for_each(|key| screen.press(Modifiers::COMMAND, key));
    let sidebar = screen.node("Files").rect().width();
    assert!(sidebar > 280.0);
    screen.press(Modifiers::COMMAND, Key::Q);
    drop(screen);
    assert!(computer.read("settings/window.toml").contains("window = ["));

    std::fs::remove_file(computer.path("p/gone.h")).unwrap();
    let mut screen = Screen::open(&computer, None);
    screen.wait_for_line("a2");
    assert!((screen.node("Files").rect().width() - sidebar).abs() < 2.0);
    assert_eq!(screen.0.ctx.zoom_factor(), 1.1);
    screen.press(Modifiers::CTRL, Key::Tab);
    screen.wait_for_line("b3");
}

#[test]
fn breakpoints_stay_on_their_code_whether_edits_are_recovered_or_discarded() {
    let computer = Computer::new();
    let mut screen = Screen::on_project(&computer, &[("a.cu", "one\ntwo\nthree\nfour")]);
    screen.key(Key::Enter);
    screen.press(Modifiers::COMMAND, Key::End);
    screen.type_text("!");
    screen.toggle_breakpoint(4);
    wait_until("there is a draft", || drafts(&computer) == 1);
    drop(screen);

    let mut again = Screen::open(&computer, None);
    again.click("Debugger");
    again.wait_for("Breakpoint a.cu:4");
    again.press(Modifiers::COMMAND, Key::W);
    again.click("Discard");
    again.wait_for("Breakpoint a.cu:3");
}

#[test]
fn the_editor_keeps_the_keyboard_after_a_click_in_the_toolbar() {
    let computer = Computer::new();
    let mut screen = typing(&computer, "a ");
    for names in [&["Break in main"][..], &["Config: ", "Debug — -g -G"]] {
        names.iter().for_each(|name| screen.click(name));
        screen.0.run_steps(5);
        screen.type_text("b ");
    }
    screen.wait_for_line("a b b old");
}
