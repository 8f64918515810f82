//! The target's files in the sidebar.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

use egui::{Key, Modifiers};

use super::dropping::drop_on;
use crate::support::window::Screen;
use crate::support::{Computer, NEW_CUDA, Sshd, wait_for_state, wait_until};

/// Writes its argument into the file of that name.
const WRITES: &str = "#include <stdio.h>\nint main(int, char **words) {\n\
    fputs(words[2], fopen(words[1], \"w\"));\n}\n";

fn run_with(screen: &mut Screen, arguments: &str) {
    screen.set_arguments(arguments);
    screen.click("Run");
}

fn choose(screen: &mut Screen, row: &str, item: &str) {
    screen.node(row).click_secondary();
    screen.0.run_steps(2);
    screen.click(item);
}

fn go_to(screen: &mut Screen, path: &str) {
    screen.click("Type a path on the target");
    screen.fill("Path on the target", path);
    screen.key(Key::Enter);
}

/// A window whose sidebar shows the target's home folder.
fn at_home(computer: &Computer) -> Screen {
    let mut screen = Screen::on_project(computer, &[("a.cpp", WRITES)]);
    screen.click("Browse box");
    screen.click("Go to the home folder");
    screen
}

fn read(sshd: &Sshd, name: &str) -> String {
    fs::read_to_string(sshd.path("home").join(name)).unwrap_or_default()
}

fn check_what_runs_write(computer: &Computer, target: &str) {
    let mut screen = Screen::on_project(computer, &[("a.cpp", WRITES)]);
    screen.click(&format!("Browse {target}"));
    run_with(&mut screen, "first.txt one");
    screen.wait_for("Target's file first.txt, written by the last run");
    assert!(screen.has("Target's file a.cpp"));

    screen.click("Target's file first.txt");
    screen.wait_for("first.txt (read-only)");
    screen.wait_for_line("one");
    screen.click("Editor");
    screen.type_text("typed");
    screen.wait_for("read-only here");
    screen.wait_for_line("one");
    run_with(&mut screen, "first.txt again");
    screen.wait_for_line("again");

    screen.node("Run");
    run_with(&mut screen, "second.txt two");
    screen.wait_for("Target's file second.txt, written by the last run");
    assert!(screen.has("Target's file first.txt") && screen.has("The last run wrote 1 file"));

    choose(&mut screen, "Target's file second.txt", "Download");
    screen.wait_for("File fetched/second.txt");
    screen.go("fetched/second");
    screen.wait_for_line("two");
    // What is uploaded afterwards is not the run's.
    drop_on(&mut screen, computer.write("later.txt", "").into());
    screen.wait_until("the upload", |screen| screen.has("Target's file later.txt"));
}

#[test]
fn what_the_last_run_wrote_is_marked_opened_and_downloaded() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    check_what_runs_write(&computer, "box");
}

#[test]
fn the_whole_copy_is_downloaded_into_a_folder_of_its_own() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let mut screen = Screen::on_project(&computer, &[("a.cpp", WRITES)]);
    screen.click("Browse box");
    run_with(&mut screen, "out.txt one");
    screen.wait_for("Target's file out.txt, written by the last run");
    screen.click("Go to the folder above");
    choose(&mut screen, "Target's folder src, written by the last run", "Download");
    screen.wait_for("Downloaded to fetched/src");
    assert_eq!(computer.read("p/fetched/src/out.txt"), "one");
}

#[test]
fn the_previews_folder_shows_what_its_last_run_wrote() {
    let computer = Computer::new();
    computer.kernelpad(&["target", "choose", "preview"]).expect(0);
    check_what_runs_write(&computer, "preview");
}

#[test]
fn nothing_is_replaced_or_deleted_without_a_question() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    fs::write(sshd.path("home/data.txt"), "theirs").unwrap();
    let mut screen = at_home(&computer);
    screen.node("Target's file data.txt");
    let mine = computer.write("data.txt", "mine");
    for (answer, expected) in [("Cancel", ["theirs", ""]), ("Keep both", ["theirs", "mine"]), ("Replace", ["mine"; 2])]
    {
        drop_on(&mut screen, mine.clone().into());
        screen.wait_for("data.txt already exists");
        screen.click(answer);
        screen.wait_until(answer, |screen| screen.0.state().is_idle());
        assert_eq!([read(&sshd, "data.txt"), read(&sshd, "data-2.txt")], expected);
    }

    computer.write("p/fetched/data.txt", "earlier");
    choose(&mut screen, "Target's file data.txt", "Download");
    screen.click("Keep both");
    screen.wait_for("Downloaded to fetched/data-2.txt");
    assert_eq!([computer.read("p/fetched/data.txt"), computer.read("p/fetched/data-2.txt")], ["earlier", "mine"]);

    choose(&mut screen, "Target's file data-2.txt", "Rename…");
    screen.fill("Name", "data.txt");
    screen.key(Key::Enter);
    screen.wait_for("That name is in use");
    choose(&mut screen, "Target's file data-2.txt", "Rename…");
    screen.fill("Name", "-it's $new");
    screen.key(Key::Enter);
    screen.wait_for("Target's file -it's $new");
    assert_eq!(read(&sshd, "-it's $new"), "mine");

    choose(&mut screen, "Target's file data.txt", "Delete…");
    screen.click("Cancel");
    choose(&mut screen, "Target's file -it's $new", "Delete…");
    screen.click("Delete");
    screen.wait_until("it has gone", |screen| !screen.shows("Target's file -it's"));
    assert_eq!([read(&sshd, "data.txt"), read(&sshd, "-it's $new")], ["mine", ""]);

    screen.click("Go to the folder above");
    choose(&mut screen, "Target's folder home", "Delete…");
    screen.click("Delete");
    screen.wait_for("It holds your home folder");
    assert_eq!(read(&sshd, "data.txt"), "mine");
}

#[test]
fn a_cancelled_download_stops_on_the_target_and_leaves_nothing() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    let huge = sshd.path("home/huge");
    fs::File::create(&huge).unwrap().set_len(50_000_000_000).unwrap();
    let mut screen = at_home(&computer);
    screen.click("Target's file huge");
    screen.wait_for("huge is binary");
    choose(&mut screen, "Target's file huge", "Download");
    screen.wait_until("progress", |screen| screen.shows(" MB of 50 GB"));
    let is_being_read = || {
        let mut files = glob::glob("/proc/[0-9]*/fd/*").unwrap().flatten();
        files.any(|file| file.read_link().is_ok_and(|path| path == huge))
    };
    assert!(is_being_read());
    screen.click("Cancel the transfer");
    screen.wait_for("Stopped");
    wait_until("tar has ended", || !is_being_read());
    let fetched =
        || fs::read_dir(computer.path("p/fetched")).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    wait_for_state("the part has gone", fetched, |names: &Vec<_>| *names == [".gitignore"]);
}

#[test]
fn a_folder_of_a_hundred_thousand_entries_is_walked_and_filtered() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    let frames = sshd.path("home/frames");
    fs::create_dir(&frames).unwrap();
    for number in 1..=100_000 {
        fs::write(frames.join(format!("frame{number}")), if number == 99_999 { "found" } else { "" }).unwrap();
    }
    let mut screen = at_home(&computer);
    screen.node("Target's folder frames");
    go_to(&mut screen, "absent");
    screen.wait_for("There is no ");
    go_to(&mut screen, "~/frames");
    screen.wait_until("the first", |screen| screen.has("Target's file frame2"));
    assert!(screen.texts().iter().filter(|text| text.starts_with("Target's file")).count() < 40);
    screen.go(">Go to the target's files");
    screen.key(Key::End);
    screen.wait_for("Target's file frame100000");
    screen.fill("Filter the target's files", "E99999");
    screen.click("Target's file frame99999");
    screen.wait_for_line("found");
    screen.press(Modifiers::NONE, Key::Backspace);
    screen.wait_for("Target's folder frames");
}

#[test]
fn a_picture_opens_in_the_viewer() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    fs::write(sshd.path("home").join(OsStr::from_bytes(b"caf\xe9.pgm")), "P2 2 2 255 1 2 3 4\n").unwrap();
    fs::write(sshd.path("home/unnamed"), [7; 81]).unwrap();
    let mut screen = at_home(&computer);
    screen.click(r"Target's file caf\xe9.pgm");
    screen.wait_for("2 × 2");
    choose(&mut screen, "Target's file unnamed", "Open as picture");
    screen.wait_for("9 × 9");
}

#[test]
fn the_list_shows_what_a_terminal_or_a_run_that_goes_on_has_uploaded() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let mut screen = Screen::on_project(&computer, &[("a.cpp", "#include <unistd.h>\nint main() { pause(); }\n")]);
    screen.click("Browse box");
    screen.wait_for("The project has no copy there yet.");
    screen.click("Terminal");
    screen.wait_for("Target's file a.cpp");

    screen.click("Console");
    computer.write("p/data.txt", "");
    screen.click("Run");
    screen.wait_for("Target's file data.txt");
    screen.click("Stop");
}
