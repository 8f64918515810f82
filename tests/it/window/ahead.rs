//! Building ahead, and that what it leaves never stands in for a program that it does not match.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, Instant};

use egui::{Key, Modifiers};

use crate::support::window::Screen;
use crate::support::{Computer, NEW_CUDA, Sshd, is_running, toolkit};

/// The real nvcc behind a script that notes each compiling of the project, and holds those ahead while `gate` exists.
fn watched_nvcc(computer: &Computer, flags: &str) {
    let (folder, real) = (computer.path("").display().to_string(), toolkit(NEW_CUDA));
    let script = format!(
        "#!/bin/sh\ncase $* in *' a.cpp '*)\n  echo \"$$ $(nice)\" >>{folder}/compiled\n  \
         mktemp >>{folder}/temporary\n  \
         case $PWD in *ahead*) while [ -e {folder}/gate ]; do sleep 0.05; done ;; esac\nesac\n\
         exec {real}/bin/nvcc {flags} \"$@\"\n"
    );
    fs::set_permissions(computer.write("cuda/bin/nvcc", script), fs::Permissions::from_mode(0o755)).unwrap();
}

/// The process and the niceness of each.
fn compilings(computer: &Computer) -> Vec<(String, i32)> {
    let parse = |(process, nice): (&str, &str)| (process.into(), nice.parse().unwrap());
    let noted = fs::read_to_string(computer.path("compiled")).unwrap_or_default();
    noted.lines().filter_map(|line| line.split_once(' ')).map(parse).collect()
}

/// Several pauses long, for what must not happen.
fn linger(screen: &mut Screen) {
    let end = Instant::now() + Duration::from_secs(2);
    screen.wait_until("time to pass", |_| Instant::now() > end);
}

fn run(screen: &mut Screen, printed: &str) {
    screen.click("Run");
    screen.wait_until(printed, |screen| screen.has(printed) && screen.shows("▸ "));
}

fn saying(word: &str) -> String {
    format!(
        "#include <stdio.h>\n#include \"b.h\"\n#ifndef FLAG\n#define FLAG 0\n#endif\n\
         int main() {{ printf(\"{word} %d %d\\n\", HEADER, FLAG); }}\n"
    )
}

fn watched_project() -> (Computer, Sshd, Screen) {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    watched_nvcc(&computer, "");
    computer.edit_target(&["--toolkit", computer.path("cuda").to_str().unwrap()]);
    let screen = Screen::on_project(&computer, &[("a.cpp", &saying("one")), ("b.h", "#define HEADER 1\n")]);
    (computer, sshd, screen)
}

#[test]
fn a_stale_program_never_runs() {
    let (computer, _sshd, mut screen) = watched_project();
    let ahead = |screen: &mut Screen, word| {
        screen.retype("a.cpp", &saying(word));
        screen.wait_for("Built ahead");
    };
    run(&mut screen, "one 1 0");

    // Each of these comes after the build ahead, and just before the click.
    ahead(&mut screen, "two");
    computer.write("p/b.h", "#define HEADER 2\n");
    run(&mut screen, "two 2 0");
    ahead(&mut screen, "three");
    computer.write("p/kernelpad.toml", "version = 1\ndefines = [\"FLAG=1\"]\n");
    run(&mut screen, "three 2 1");

    computer.write("gate", "");
    let held = |screen: &mut Screen, word| {
        let before = compilings(&computer).len();
        screen.retype("a.cpp", &saying(word));
        screen.wait_until("a build ahead", |_| compilings(&computer).len() > before);
        compilings(&computer).remove(before).0
    };
    let (first, second) = (held(&mut screen, "four"), held(&mut screen, "five"));
    assert!(!is_running(&first) && is_running(&second));
    screen.retype("a.cpp", &saying("six"));
    run(&mut screen, "six 2 1");
    assert!(!is_running(&second));

    // The one that makes the very program is waited for.
    held(&mut screen, "seven");
    let before = compilings(&computer).len();
    screen.click("Run");
    linger(&mut screen);
    fs::remove_file(computer.path("gate")).unwrap();
    screen.wait_until("its output", |screen| screen.has("seven 2 1") && screen.shows("▸ "));
    let is_gone = |name: &str| !fs::exists(name).unwrap();
    screen.wait_until("nvcc's temporary files to go", |_| computer.read("temporary").lines().all(is_gone));
    assert_eq!(compilings(&computer).len(), before);

    fs::remove_file(computer.path("p/kernelpad.toml")).unwrap();
    ahead(&mut screen, "eight");
    watched_nvcc(&computer, "-DFLAG=9");
    screen.click("Run");
    screen.wait_for("has changed since Kernelpad connected");
    run(&mut screen, "eight 2 9");
}

#[test]
fn it_clears_what_the_status_bar_says_of_the_last_build_but_no_later_message() {
    let (computer, _sshd, mut screen) = watched_project();
    screen.click("Build on");
    screen.wait_for("files sent");
    screen.retype("a.cpp", &saying("two"));
    screen.wait_for("Built ahead");
    assert!(screen.has("Ready"));

    computer.write("gate", "");
    screen.retype("a.cpp", &saying("three"));
    screen.key(Key::F12);
    screen.wait_for("Put the cursor on a name");
    screen.wait_until("the next build ahead", |screen| !screen.shows("Built ahead"));
    fs::remove_file(computer.path("gate")).unwrap();
    screen.wait_for("Built ahead");
    assert!(screen.shows("Put the cursor on a name"));
}

#[test]
fn typing_is_compiled_after_the_first_build_but_not_during_a_run_or_when_switched_off() {
    let (computer, _sshd, mut screen) = watched_project();
    let mark = computer.path("ran");
    let waits = format!("#include <stdio.h>\nint main() {{ fopen({mark:?}, \"w\"); puts(\"waits\"); getchar(); }}\n");
    screen.go(">Clean");
    screen.wait_for("Cleaned");
    screen.retype("a.cpp", &saying("early"));
    linger(&mut screen);
    assert_eq!(compilings(&computer), []);
    run(&mut screen, "early 1 0");

    screen.retype("a.cpp", "\n\n\n\n\n\n\n\nint main() { return nothing; }\n");
    screen.wait_for("1 error as typed");
    screen.press(Modifiers::COMMAND, Key::Home);
    screen.key(Key::Enter);
    screen.click("Problems");
    screen.click("a.cpp:");
    screen.wait_for("Line 10, column 1");

    screen.retype("a.cpp", &waits);
    screen.wait_for("Built ahead");
    screen.wait_for("No problems");
    assert_eq!((computer.read("p/a.cpp"), mark.exists()), (saying("early"), false));
    let before = compilings(&computer);
    assert!(before.last().unwrap().1 > before[0].1, "{before:?}");
    screen.click("Run");
    screen.wait_until("its output", |screen| screen.has("waits"));
    screen.retype("a.cpp", &saying("during"));
    linger(&mut screen);
    assert_eq!(compilings(&computer), before);
    screen.click("Stop");
    screen.wait_for("Built ahead");

    screen.go(">Turn off build ahead");
    screen.retype("a.cpp", &saying("off"));
    linger(&mut screen);
    screen.retype("a.cpp", &saying("early"));
    run(&mut screen, "early 1 0");
    assert_eq!(compilings(&computer).len(), before.len() + 1);
}

#[test]
fn a_program_built_ahead_is_debugged_in_the_users_own_files() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write("shared.h", "static int twice(int number)\n{\n    return 2 * number;\n}\n");
    let source = |value| format!("#include \"../shared.h\"\nint main()\n{{\n    return twice({value});\n}}\n");
    let mut screen = Screen::on_project(&computer, &[("a.cu", &source(1))]);
    screen.click("Debug");
    screen.wait_for("Frame main a.cu:4");
    screen.click("Stop");
    screen.wait_for("▸ Stopped");
    // The copy for builds ahead is left with other text than the program's.
    for text in [source(21), "mistake".into()] {
        screen.retype("a.cu", &text);
        screen.wait_for(if text == "mistake" { "as typed" } else { "Built ahead" });
    }
    screen.go(">Turn off build ahead");
    screen.retype("a.cu", &source(21));
    screen.click("Debug");
    screen.wait_for("Frame main a.cu:4");
    screen.click("Build log");
    assert!(screen.shows("Up to date"));
    screen.click("cuda-gdb");
    screen.fill("cuda-gdb command", "list a.cu:4,4");
    screen.key(Key::Enter);
    screen.wait_for("4\t    return twice(21);");
    screen.key(Key::F11);
    screen.wait_for("Frame twice ../shared.h:3");
}

#[test]
fn a_cluster_builds_ahead_only_when_asked() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.edit_target(&["--slurm"]);
    let mut screen = Screen::on_project(&computer, &[("a.cpp", "int main() {}\n")]);
    screen.click("Build on box");
    screen.wait_for("Built; 1 file sent");
    screen.retype("a.cpp", "mistake");
    linger(&mut screen);
    assert!(!screen.shows("as typed") && !screen.shows("Building ahead"));
    screen.go(">Turn on build ahead");
    screen.wait_for("1 error as typed");
}
