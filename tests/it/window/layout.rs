//! The menu bar, the panels and the tabs, in windows of several sizes.

use egui::accesskit::Role;
use egui::{Key, Modifiers, Rect, vec2};
use egui_kittest::kittest::NodeT;
use egui_kittest::kittest::Queryable;

use crate::support::window::Screen;
use crate::support::{Computer, in_repo};

const MAIN: [(&str, &str); 1] = [("main.cu", "one\n")];
const COMMAND_SHIFT: Modifiers = Modifiers::COMMAND.plus(Modifiers::SHIFT);

#[test]
fn menus_open_by_keyboard_and_name_their_keys() {
    let computer = Computer::new();
    let mut screen = Screen::on_project(&computer, &MAIN);
    screen.press(Modifiers::ALT, Key::E);
    screen.wait_for("Undo Ctrl+Z");
    assert!(screen.has("Toggle comment Ctrl+/"));
    screen.press(Modifiers::ALT, Key::H);
    screen.node("About Kernelpad");
    screen.key(Key::ArrowDown);
    screen.key(Key::Enter);
    screen.wait_for("Every other command is in the menus");
    screen.key(Key::Enter);
    screen.type_text("x");
    screen.wait_for_line("xone");
}

#[test]
fn panels_hide_and_take_the_whole_window_and_that_is_remembered() {
    let computer = Computer::new();
    let mut screen = Screen::on_project(&computer, &MAIN);
    let usual = screen.node("Editor").rect();
    screen.press(COMMAND_SHIFT, Key::Enter);
    assert!(screen.node("Editor").rect().width() > 1350.0 && !screen.has("Console"));
    screen.press(COMMAND_SHIFT, Key::Enter);
    assert_eq!(screen.node("Editor").rect(), usual);

    for (go_there, kept) in [(Key::E, "File main.cu"), (Key::M, "No problems")] {
        screen.press(COMMAND_SHIFT, go_there);
        screen.0.run_steps(3);
        screen.press(COMMAND_SHIFT, Key::Enter);
        screen.wait_until("the editor goes", |screen| !screen.has("Editor"));
        assert!(screen.has(kept) && !screen.has("Kernel output"));
        screen.key(Key::Escape);
        assert_eq!(screen.node("Editor").rect(), usual);
    }

    for (modifiers, key) in [(Modifiers::COMMAND, Key::E), (Modifiers::COMMAND, Key::J), (COMMAND_SHIFT, Key::J)] {
        screen.press(modifiers, key);
    }
    screen.press(Modifiers::COMMAND, Key::Q);
    drop(screen);
    let mut screen = Screen::on_project(&computer, &[]);
    assert!(!screen.has("File main.cu") && !screen.has("Console") && !screen.has("Kernel output"));
    screen.click("Show the sidebar");
    screen.go(">Go to Profile");
    screen.wait_until("they are back", |screen| screen.has("File main.cu") && screen.has("Kernel output"));
}

#[test]
fn a_window_that_was_small_for_a_while_gets_its_sizes_back() {
    let computer = Computer::new();
    computer.write("settings/window.toml", "version = 1\n[layout]\ninspector = 640\nsidebar = 300\n");
    let mut screen = Screen::on_project(&computer, &MAIN);
    let before = screen.node("Kernel output").rect();
    screen.0.set_size(vec2(1024.0, 600.0));
    assert!(screen.node("Editor").rect().width() > 300.0);
    screen.0.set_size(vec2(1440.0, 860.0));
    assert_eq!(screen.node("Kernel output").rect(), before);
}

#[test]
fn small_windows_have_room_for_code_and_output_and_every_button() {
    for size in [vec2(960.0, 1080.0), vec2(1024.0, 600.0)] {
        let computer = Computer::new();
        let mut screen = Screen::open(&computer, Some(&in_repo("tests/fixtures/runs/ripples.kprun")));
        screen.0.set_size(size);
        screen.wait_for("threads printed");
        assert!(screen.node("Editor").rect().width() > 390.0 && screen.node("Editor").rect().height() > 300.0);
        assert!(screen.node("Grid map").rect().height() > 140.0, "{size}");
        screen.click("Lines");
        assert!(screen.node("Kernel lines").rect().height() > 140.0, "{size}");
        let window = Rect::from_min_size(egui::Pos2::ZERO, size);
        for button in screen.0.query_all_by_role(Role::Button) {
            assert!(window.contains_rect(button.rect()), "{button:?} in {size}");
        }
        screen.click("Add your Jetson…");
        assert!(window.contains_rect(screen.node("Save and connect").rect()));
        screen.key(Key::Escape);
        screen.click_right_tab("Doctor");
        screen.wait_for("Is the target ready for CUDA?");
        screen.click("Enlarge the right panel");
        assert!(!screen.has("Editor"));
        screen.click("Shrink the right panel");
        screen.click("Hide the right panel");
        assert!(screen.has("Editor") && !screen.has("Doctor"));
    }
}

#[test]
fn tabs_that_overflow_are_listed_and_their_menu_closes_several() {
    let computer = Computer::new();
    let names: Vec<_> = (1..=7).map(|number| format!("a_rather_long_name_{number}.h")).collect();
    for name in &names {
        computer.write(&format!("p/{name}"), name);
    }
    let mut screen = Screen::on_project(&computer, &MAIN);
    assert!(!screen.has("All open files"));
    screen.type_text("new ");
    for name in &names {
        screen.go(name);
    }
    screen.click("All open files");
    screen.click("Show a_rather_long_name_2.h");
    screen.wait_for_line("a_rather_long_name_2.h");

    let tab = screen.node("a_rather_long_name_2.h").rect().center();
    screen.right_click_at(tab);
    screen.click("Close the others");
    screen.wait_for("Not saved yet: main.cu.");
    screen.key(Key::Enter);
    assert_eq!(computer.read("p/main.cu"), "new one\n");
    assert_eq!(screen.texts().iter().filter(|text| text.starts_with("Close ")).count(), 1);
}

#[test]
fn a_notice_moves_no_code_and_goes_with_its_tab() {
    let computer = Computer::new();
    computer.add_unreachable_target("orin");
    let mut screen = Screen::on_project(&computer, &[MAIN[0], ("b.h", "")]);
    screen.click("Target preview");
    let top = screen.node("Editor").rect().top();
    screen.go(">Profile the kernels");
    screen.wait_for("Dismiss");
    assert_eq!(screen.node("Editor").rect().top(), top);
    screen.go("b.h");
    assert!(!screen.has("Dismiss"));

    screen.go(">Profile the kernels");
    screen.click("Use orin");
    assert!(screen.has("Build on orin") && !screen.shows("Add your Jetson"));
}

#[test]
fn a_badge_never_covers_code() {
    let computer = Computer::new();
    let mut screen = Screen::open(&computer, None);
    screen.click("Run");
    screen.wait_for("6 of 6 threads");
    for width in [1440.0, 1900.0] {
        screen.0.set_size(vec2(width, 860.0));
        let printf = r#"    printf("Hello from block %d, thread %d\n", blockIdx.x, threadIdx.x);"#;
        let code = Rect::from_two_pos(screen.in_editor(6, 1), screen.in_editor(6, printf.len() as i16)).expand(4.0);
        let editor = screen.node("Editor").rect();
        let badge = screen.0.get_by_label("6 of 6 threads").rect();
        assert!(editor.contains_rect(badge) && !badge.intersects(code), "{badge} at {width}");
    }
}

#[test]
fn a_notice_goes_by_a_spare_escape_by_its_command_and_with_the_target() {
    let computer = Computer::new();
    computer.add_unreachable_target("orin");
    let mut screen = Screen::on_project(&computer, &MAIN);
    screen.click("Target preview");
    screen.go(">Profile the kernels");
    screen.wait_for("Dismiss");
    screen.press(Modifiers::COMMAND, Key::Num1);
    screen.press(Modifiers::COMMAND, Key::A);
    screen.key(Key::Escape);
    assert!(screen.has("Dismiss"));
    screen.key(Key::Escape);
    assert!(!screen.has("Dismiss"));

    screen.go(">Profile the kernels");
    screen.wait_for("Dismiss");
    screen.go(">Dismiss the notice");
    assert!(!screen.has("Dismiss"));

    // This notice has nothing to do with the preview.
    screen.key(Key::F2);
    screen.wait_for("Dismiss");
    screen.click("Target orin");
    assert!(!screen.has("Dismiss"));
}

#[test]
fn splitting_a_narrow_editor_hides_the_right_panel_until_one_file_is_left() {
    for (size, keeps_panel) in [(vec2(1920.0, 1080.0), true), (vec2(1440.0, 860.0), false)] {
        let computer = Computer::new();
        let mut screen = Screen::on_project(&computer, &[MAIN[0], ("b.h", "one\ntwo")]);
        screen.0.set_size(size);
        screen.go("|b.h:2");
        screen.wait_for("Beside: main.cu");
        screen.wait_for_line("two");
        screen.press(Modifiers::COMMAND, Key::W);
        screen.wait_for("Kernel output");
        screen.go("|b.h");
        assert_eq!(screen.has("Kernel output"), keeps_panel);
        screen.press(COMMAND_SHIFT, Key::J);
        assert_eq!(screen.has("Kernel output"), !keeps_panel);
    }
}

/// A click is lost if its button becomes another widget between the press and the release.
#[test]
fn run_settings_stays_the_same_button_when_stop_comes_and_goes() {
    let computer = Computer::new();
    let mut screen = Screen::on_project(&computer, &[("a.cu", "#include <unistd.h>\nint main() { pause(); }\n")]);
    let idle = screen.node("Run settings…").accesskit_node().locate();
    screen.click("Run");
    screen.node("Stop");
    assert_eq!(screen.node("Run settings…").accesskit_node().locate(), idle);
}
