//! The copy is the project: empty folders, modes, links and all that git tracks.

use std::fs;

use super::{RUNS_SHELL, SHELL_MAKEFILE};
use crate::support::{Computer, NEW_CUDA};

/// Lists each name with its kind, mode and link, the same way here and on the target.
const DESCRIBES: &str =
    "find . -mindepth 1 -name .git -prune -o -type d -printf '%p/\\n' -o -printf '%p %y %m %l\\n' | sort";

#[test]
fn folders_modes_and_links_arrive_and_follow_every_change() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write("p/shell.c", RUNS_SHELL);
    for change in [
        "mkdir -p obj deep/er data; echo 1 >data/a; echo 2 >gen.py; ln -s data/a file; ln -s data folder
         ln -s /mnt/only/on/the/target away; ln -s .. data/up",
        "chmod +x gen.py; chmod 600 data/a; rm file; ln -s gen.py file",
        "rm file folder; mkdir file; echo 3 >folder; rmdir obj; echo 4 >obj; echo 5 >deep/er/b",
        "rm -r deep/er/b data away obj; rmdir file; ln -s deep file; mkdir obj; echo 6 >obj/c",
        "rm file; mkdir file; echo 7 >file/er; rm -r deep",
    ] {
        computer.by_hand(&format!("cd p; {change}"));
        let there = computer.prints(&["p", "--", DESCRIBES]);
        assert_eq!(there.trim(), computer.by_hand(&format!("cd p; {DESCRIBES}")), "after {change}");
    }
}

#[test]
fn a_link_that_leaves_the_project_brings_what_it_leads_to() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write_all(".", &[("p/shell.c", RUNS_SHELL), ("elsewhere/a", "1")]);
    computer.by_hand("ln -s ../elsewhere p/data; ln -s \"$PWD/elsewhere/a\" p/b");
    assert_eq!(computer.prints(&["p", "--", "cat data/a b; find . -type l"]), "11");
}

#[test]
fn a_makefile_finds_its_empty_folder_even_after_a_run_has_removed_it() {
    for keeps in [&[][..], &[("obj/.gitkeep", "")]] {
        let (computer, _sshd) = Computer::with_target(NEW_CUDA);
        let makefile = "app: obj/shell.o\n\tcc $^ -o $@\nobj/shell.o: shell.c\n\tcc -c $^ -o $@\n";
        computer.write_all("p", &[keeps, &[("shell.c", RUNS_SHELL), ("Makefile", makefile)]].concat());
        fs::create_dir_all(computer.path("p/obj")).unwrap();
        computer.prints(&["p", "--", "rm -r obj"]);
        assert_eq!(computer.prints(&["p", "--", "ls obj"]), "shell.o");
    }
}

#[test]
fn a_mode_that_changes_rebuilds() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let makefile = format!("{SHELL_MAKEFILE}\t./gen.py >generated || true\n");
    computer.write_all("p", &[("shell.c", RUNS_SHELL), ("Makefile", &makefile), ("gen.py", "#!/bin/sh\necho ran")]);
    assert_eq!(computer.in_copy("cat generated"), "");
    computer.set_mode("p/gen.py", 0o755);
    assert_eq!(computer.in_copy("cat generated"), "ran");
}

#[test]
fn what_git_tracks_is_sent_although_it_is_ignored_or_hidden() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let files = ["scenes/tri.obj", "scenes/made.obj", ".config", ".env", "vendor.o"].map(|name| (name, ""));
    computer.write_all("p", &[&files[..], &[("shell.c", RUNS_SHELL), ("Makefile", SHELL_MAKEFILE)]].concat());
    computer.write(".gitignore", "*.obj\n");
    computer.by_hand("git init -q; git add -f p/scenes/tri.obj p/.config p/vendor.o");
    let there = computer.in_copy("find . -type f ! -name app | sort");
    assert_eq!(there, "./.config\n./Makefile\n./scenes/tri.obj\n./shell.c\n./vendor.o");
}

#[test]
fn thousands_of_files_go_without_a_command_for_each() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    computer.write("p/shell.c", RUNS_SHELL);
    for number in 0..4950 {
        computer.write(&format!("p/data/{}/{number}", number % 50), "");
    }
    assert_eq!(computer.in_copy("find data -type f | wc -l"), "4950");
    for tool in ["rm", "rmdir"] {
        computer.write_program(&format!("bin/{tool}"), &format!("echo >>~/calls; exec /bin/{tool} \"$@\""));
    }
    sshd.set_profile(&format!("PATH={}:$PATH", computer.path("bin").display()));
    fs::remove_dir_all(computer.path("p/data")).unwrap();
    assert_eq!(computer.in_copy("ls"), "shell.c");
    let calls = fs::read_to_string(sshd.path("home/calls")).unwrap().len();
    assert!((2..30).contains(&calls), "{calls}");
}
