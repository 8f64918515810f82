//! Pictures that runs write, and pictures from the project's folder.

use std::time::Duration;

use egui::{Key, vec2};
use egui_kittest::kittest::Queryable;

use crate::support::window::Screen;
use crate::support::{Computer, NEW_CUDA, OLD_CUDA, Outcome, Proxy, Sshd, fixture, in_repo, toolkit};

/// Runs the blur sample, which has to be open, then edits it and runs it again. The figures are NumPy's.
pub fn edit_the_blur_and_see_the_difference(screen: &mut Screen) {
    screen.click("Run");
    screen.wait_for("Written by run 1");
    screen.wait_for("480 × 240 × 3 · uint8 · PPM");
    screen.wait_for("Finished, exit code 0");
    assert!(!screen.shows("Difference"));

    let sample = std::fs::read_to_string(in_repo("kernels/blur.cu")).unwrap();
    screen.retype("blur.cu", &sample.replace("RADIUS = 1", "RADIUS = 4"));
    screen.click("Run");
    screen.wait_for("40,564 of 115,200 pixels differ from run 1");
    screen.wait_for("Written by run 2");
    screen.node("Picture of the difference");
    screen.click("Largest error 117");
    screen.wait_for("x 281, y 41: 123 147 188   run 1: 240 244 250");

    screen.click("Run");
    screen.wait_for("Every pixel is the same as in run 2");
}

#[test]
fn an_edit_of_the_blur_sample_shows_its_difference_on_the_preview() {
    let computer = Computer::new();
    let mut screen = Screen::open(&computer, None);
    screen.wait_for("Close hello.cu");
    screen.go("blur.cu");
    edit_the_blur_and_see_the_difference(&mut screen);

    // A program that prints and draws nothing brings the kernel output back.
    screen.go("hello.cu");
    screen.click("Run");
    screen.wait_for("hello<<<2, 3>>> 6 lines");
}

/// Writes a picture whose name needs quoting. It needs no GPU.
fn painter(value: u8) -> String {
    format!(
        "#include <stdio.h>\nint main() {{\n    FILE *file = fopen(\"it's $(a) 圖.pgm\", \"w\");\n    \
        fprintf(file, \"P2 2 2 255 1 2 3 {value}\\n\");\n    return fclose(file);\n}}\n"
    )
}

#[test]
fn an_edit_shows_its_difference_through_ssh_and_from_one_target_to_the_next() {
    let (computer, _sshd) = Computer::with_target(OLD_CUDA);
    let mut screen = Screen::on_project(&computer, &[("a.cu", &painter(4))]);
    screen.click("Run");
    screen.wait_for("Written by run 1 on box");
    screen.wait_for("Close it's $(a) 圖.pgm");
    screen.retype("a.cu", &painter(54));
    screen.click("Run");
    screen.wait_for("1 of 4 pixels differs from run 1");
    screen.click("Largest error 50");
    screen.wait_for("x 1, y 1: 54   run 1: 4");

    screen.click("box ▾");
    screen.click("preview");
    screen.click("Run");
    screen.wait_for("Written by run 3 on this computer");
    screen.wait_for("Every pixel is the same as in run 2");

    // The board's run leaves an empty file, so the picture is still the preview's.
    screen.click("preview ▾");
    screen.click("box");
    screen.retype("a.cu", &painter(4).replace("fprintf(file,", "printf("));
    screen.click("Run");
    screen.wait_for("The file was left incomplete.");
    assert!(screen.shows("Written by run 3 on this computer"));
}

/// Selects the pixel in the middle of the picture.
fn click_middle(screen: &mut Screen) {
    screen.wait_for("Colours and range");
    let canvas = screen.node("Picture").rect();
    screen.click_at(canvas.center() + vec2(2.0, 2.0));
}

/// The camera goes on to its next step whenever the test makes a file of that step's name.
fn watch_the_camera(computer: &Computer) {
    let camera = std::fs::read_to_string(fixture("camera.cu")).unwrap();
    let mut screen = Screen::on_project(computer, &[("camera.cu", &camera)]);
    screen.set_arguments(computer.path("step-").to_str().unwrap());
    screen.click("Run");
    screen.wait_for("half of frame 1");
    screen.wait_for("Waiting for the picture");

    computer.write("step-1", "");
    click_middle(&mut screen);
    screen.wait_for("x 2, y 2: 10");
    computer.write("step-2", "");
    screen.wait_for("half of frame 2");
    screen.click("File ▾");
    screen.click("Reload");
    computer.write("step-3", "");
    screen.wait_until("the second frame", |screen| {
        assert!(!screen.shows("damaged") && !screen.shows("incomplete"), "{:#?}", screen.texts());
        screen.shows("x 2, y 2: 20")
    });
    assert!(!screen.shows("differ"), "frames of one run are not compared");

    computer.write("step-4", "");
    screen.wait_for("half of frame 3");
    screen.click("Stop");
    screen.wait_for("This is its last whole picture");
    assert!(screen.shows("x 2, y 2: 20") && !screen.shows("damaged"));

    screen.wait_until("nothing to be under way", |screen| screen.0.state().is_idle());
    screen.0.try_run_realtime().expect("an idle window does not repaint");
}

#[test]
fn frames_refresh_while_a_run_goes_on_and_half_of_one_is_no_error_through_ssh() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    watch_the_camera(&computer);
}

#[test]
fn frames_refresh_on_the_preview() {
    watch_the_camera(&Computer::new());
}

#[test]
fn frames_refresh_on_this_computers_own_toolkit() {
    let Some(computer) = Computer::of_parent() else {
        let path = format!("{}/bin:/usr/bin:/bin", toolkit(NEW_CUDA));
        Outcome::of(Computer::new().rerun_test().env("PATH", path)).expect(0);
        return;
    };
    computer.kernelpad(&["target", "choose", "local"]).expect(0);
    watch_the_camera(&computer);
}

#[test]
fn numbered_frames_share_one_tab() {
    let program = "#include <stdio.h>\nint main() {\n    for (int frame = 1; frame <= 9; frame++) {\n        \
        char name[20];\n        snprintf(name, sizeof name, \"frame%d.pgm\", frame);\n        \
        FILE *file = fopen(name, \"w\");\n        fprintf(file, \"P2 1 1 255 %d\\n\", frame);\n        \
        fclose(file);\n    }\n}\n";
    let computer = Computer::new();
    let mut screen = Screen::on_project(&computer, &[("a.cu", program)]);
    screen.click("Run");
    screen.wait_for("Close frame9.pgm");
    assert_eq!(screen.texts().iter().filter(|text| text.starts_with("Close frame")).count(), 1);
    screen.click("File ▾");
    screen.click("Open frame2.pgm");
    screen.click("Compare ▾");
    screen.click("With frame9.pgm");
    screen.wait_for("Largest error 7");
}

#[test]
fn raw_bytes_are_read_as_the_user_says_and_follow_their_file() {
    let computer = Computer::new();
    let floats = |last: f32| [9.0, 0.5, f32::NAN, -2.0, last].map(f32::to_le_bytes).concat();
    computer.write("p/out.bin", floats(8.0));
    let mut screen = Screen::on_project(&computer, &[("a.cu", "")]);
    screen.go("out.bin");
    screen.click("uint8 ▾");
    screen.click("float32");
    for (field, number) in [("Offset", "4"), ("Width", "2")] {
        screen.fill(field, number);
        screen.key(Key::Enter);
    }
    screen.wait_for("2 × 2 · float32");
    screen.wait_for("1 NaN");
    click_middle(&mut screen);
    screen.wait_for("x 1, y 1: 8");
    screen.key(Key::ArrowUp);
    screen.wait_for("x 1, y 0: NaN");

    screen.click("Colours and range");
    screen.click("Blue to red");
    screen.wait_until("a range around zero", |screen| screen.has("-8"));
    screen.fill("From", "-30");
    screen.key(Key::Enter);
    screen.wait_until("the typed range", |screen| screen.has("-30"));
    screen.key(Key::Escape);

    computer.write("p/out.bin", floats(8.25));
    screen.wait_for("1 of 4 pixels differs from the earlier file");
    screen.wait_for("Largest error 0.25");
}

#[test]
fn a_damaged_or_huge_picture_is_refused_and_the_editor_stays() {
    let computer = Computer::new();
    let files = [("a.cu", ""), ("cut.ppm", "P6 4 4 255\nabc"), ("vast.pgm", "P5 30000 30000 255\n")];
    let mut screen = Screen::on_project(&computer, &files);
    std::fs::File::create(computer.path("huge.png")).unwrap().set_len(300 << 20).unwrap();
    screen.go("cut.ppm");
    screen.wait_for("it has 3 of its 48 bytes of pixels");
    screen.go("vast.pgm");
    screen.wait_for("it has 30,000 × 30,000 pixels");
    screen.open_path(computer.path("huge.png").to_str().unwrap());
    screen.wait_for("its file has 300 MB");
    screen.click("Close huge.png");
    screen.wait_for("it has 30,000 × 30,000 pixels");
    assert!(screen.has("Close a.cu"));
}

#[test]
fn a_targets_picture_is_watched_between_runs_and_outlasts_a_lost_link() {
    let computer = Computer::new();
    let sshd = Sshd::start();
    let proxy = Proxy::start(sshd.port, Duration::ZERO);
    let options = ["--key", &sshd.client_key(), "--toolkit", &toolkit(NEW_CUDA)];
    computer.add_target(&sshd, &Sshd::address_at(proxy.port), &options);
    let save = |value: u8| std::fs::write(sshd.path("home/a.pgm"), format!("P2 1 1 255 {value}\n")).unwrap();
    save(1);
    std::fs::File::create(sshd.path("home/huge.png")).unwrap().set_len(300 << 20).unwrap();
    let mut screen = Screen::on_project(&computer, &[("a.cu", "")]);
    screen.click("Browse box");
    screen.click("Go to the home folder");
    screen.click("Target's file huge.png");
    screen.wait_for("its file has 300 MB");
    screen.click("Target's file a.pgm");
    screen.wait_for("Stored on box");

    screen.click("File ▾");
    screen.click("Refresh between runs too");
    save(21);
    screen.wait_for("Largest error 20");

    proxy.cut();
    screen.wait_for("The target is not connected");
    assert!(screen.shows("Largest error 20"));
    save(121);
    screen.click("File ▾");
    screen.click("Reload");
    screen.wait_for("Largest error 100");
    assert!(!screen.shows("The target is not connected"));
}

#[test]
fn the_compare_menu_stays_in_the_window_with_many_pictures() {
    let computer = Computer::new();
    let names: Vec<_> = (10..45).map(|number| format!("{number}.pgm")).collect();
    let mut files = vec![("main.cpp", "int main() {}\n")];
    files.extend(names.iter().map(|name| (name.as_str(), "P2 1 1 255 7\n")));
    let mut screen = Screen::on_project(&computer, &files);
    for name in &names {
        screen.go(name);
        screen.wait_for(&format!("Close {name}"));
    }
    screen.click("Compare ▾");
    for option in ["Do not compare", "With 43.pgm"] {
        assert!(screen.node(option).rect().bottom() < 430.0, "{option}");
    }
    screen.click("With 43.pgm");
    screen.wait_for("Every pixel is the same");
}

#[test]
fn a_legend_that_wraps_leaves_the_readout_free() {
    let computer = Computer::new();
    let values = [-1.234_567e20, 1.234_567e20, f32::NAN, f32::INFINITY].map(f32::to_le_bytes);
    computer.write("p/wide_f32.raw", values.concat().repeat(10_000));
    let mut screen = Screen::on_project(&computer, &[("main.cpp", "int main() {}\n")]);
    screen.0.set_size(vec2(1000.0, 600.0));
    screen.go("wide_f32.raw");
    screen.wait_for("10,000 infinite");
    screen.0.run_steps(3);
    let last_entry = screen.0.get_by_label("10,000 infinite").rect();
    assert!(last_entry.top() > screen.node("Colours and range").rect().center().y, "the legend has to wrap");
    assert!(last_entry.bottom() <= screen.0.get_by_label_contains("Scroll to zoom").rect().top());
}
