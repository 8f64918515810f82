//! Nothing on the target is destroyed unless Kernelpad can make it again.

use std::fs;

use super::{PRINTS_VALUE, RUNS_SHELL, SHELL_MAKEFILE, pairs};
use crate::support::{Computer, Live, NEW_CUDA, wait_until};

const SHELL_CMAKE: &str = "cmake_minimum_required(VERSION 3.10)\nproject(p C)\nadd_executable(app shell.c)\n";

#[test]
fn what_a_detached_run_and_a_person_write_during_a_build_is_theirs() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    computer.write_all("p", &[("shell.c", RUNS_SHELL), ("Makefile", SHELL_MAKEFILE), ("old.c", "")]);
    let copy = computer.copy_folder();
    let checkpoints =
        "until [ -e ~/building ]; do sleep 0.05; done; mkdir out; echo 1 >out/checkpoint; touch ~/written";
    computer.json(&["run", "p", "--detach", "--", checkpoints]).expect(0);
    let waits = "\ttouch ~/building; until [ -e ~/written -a -e ~/typed ]; do sleep 0.05; done; date >by-product\n";
    computer.write("p/Makefile", format!("{SHELL_MAKEFILE}{waits}"));
    let build = Live::start(&mut computer.command(&["--json", "build", "p"]));
    wait_until("the build runs", || sshd.path("home/building").exists());
    fs::write(copy.join("notes"), "2").unwrap();
    fs::write(sshd.path("home/typed"), "").unwrap();
    build.finish().expect(0);

    let theirs = pairs(&[("notes", "2"), ("out/checkpoint", "1")]);
    assert_eq!(computer.fetched(), theirs);
    fs::rename(computer.path("p/old.c"), computer.path("p/new.c")).unwrap();
    computer.json(&["build", "p", "--config", "debug"]).unremarkable();
    computer.json(&["clean", "p"]).unremarkable();
    assert_eq!(computer.fetched(), theirs);
    assert!(!copy.join("by-product").exists() && !copy.join("app").exists());
}

#[test]
fn data_that_is_put_into_the_copy_after_a_stopped_build_stays_as_it_is() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write_all("p", &[("shell.c", RUNS_SHELL), ("Makefile", SHELL_MAKEFILE)]);
    let copy = computer.copy_folder();
    computer.write("p/Makefile", format!("{SHELL_MAKEFILE}\t@echo half >download; echo begun; sleep 600\n"));
    let mut build = Live::start(&mut computer.command(&["--json", "build", "p"]));
    build.wait_for("begun");
    build.signal("INT");
    build.finish().expect(130);
    // This waits for the build's lock, so the build has ended on the target too.
    assert_eq!(computer.fetched(), []);
    for name in ["data", "download"] {
        fs::write(copy.join(name), "by hand").unwrap();
    }
    let written = || fs::metadata(copy.join("data")).unwrap().modified().unwrap();
    let at_first = written();
    computer.write("p/Makefile", SHELL_MAKEFILE);
    computer.json(&["build", "p"]).unremarkable();
    computer.json(&["clean", "p"]).unremarkable();
    assert_eq!(computer.fetched(), pairs(&[("data", "by hand"), ("download", "by hand")]));
    assert_eq!(written(), at_first);
}

#[test]
fn a_sent_file_that_a_run_rewrites_stays_until_this_side_changes_it_too() {
    for build in [&[][..], &[("Makefile", SHELL_MAKEFILE)]] {
        let (computer, _sshd) = Computer::with_target(NEW_CUDA);
        computer.write_all("p", &[build, &[("shell.c", RUNS_SHELL), ("results.csv", "head\n")]].concat());
        computer.in_copy("echo one >>results.csv; echo made >out.pgm");
        computer.write("p/shell.c", format!("{RUNS_SHELL}// edited"));
        assert_eq!(computer.prints(&["p", "--", "echo two >>results.csv; cat results.csv"]), "head\none\ntwo");
        assert_eq!(computer.fetched(), pairs(&[("out.pgm", "made"), ("results.csv", "head\none\ntwo")]));

        computer.write_all("p", &[("results.csv", "mine"), ("out.pgm", "from the preview")]);
        let run = computer.json(&["run", "p", "--", "cat results.csv out.pgm"]).expect(0);
        run.finding("set-aside", "set-aside/1/out.pgm, set-aside/1/results.csv");
        assert_eq!(run.texts("host_line"), ["minefrom the preview"]);
        let aside = [("set-aside/1/out.pgm", "made"), ("set-aside/1/results.csv", "head\none\ntwo")];
        assert_eq!(computer.fetched(), pairs(&aside));
    }
}

#[test]
fn a_result_that_is_fetched_into_the_project_is_no_conflict_and_outlasts_its_local_copy() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write_all("p", &[("shell.c", RUNS_SHELL), ("log", "old")]);
    computer.in_copy("echo 1 >result; echo new >log");
    computer.json(&["fetch", "p", "result", "--into", "p"]).expect(0);
    fs::remove_file(computer.path("p/log")).unwrap();
    assert_eq!(computer.prints(&["p", "--", "cat result log"]), "1\nnew");
}

#[test]
fn a_file_that_the_build_reads_is_always_this_computers() {
    let nvcc = ("kernelpad.toml", "flags = ['-include', 'value.txt']");
    let make = ("Makefile", "app: main.c\n\tcc -include value.txt main.c -o app\n");
    for build in [nvcc, make] {
        let (computer, _sshd) = Computer::with_target(NEW_CUDA);
        let spoils = "#include <stdlib.h>\nint main() { return system(\"echo '#define VALUE 9' >value.txt\"); }";
        computer.write_all("p", &[build, ("main.c", spoils), ("value.txt", "#define VALUE 1")]);
        computer.prints(&["p"]);
        computer.write("p/main.c", PRINTS_VALUE);
        let run = computer.json(&["run", "p"]).expect(0);
        run.finding("set-aside", "value.txt");
        assert_eq!(run.texts("host_line"), ["1"]);
        assert_eq!(computer.fetched(), pairs(&[("set-aside/1/value.txt", "#define VALUE 9")]));
    }
}

#[test]
fn what_a_run_writes_beside_its_program_survives_a_fresh_cache_and_clean() {
    for build in [&[][..], &[("CMakeLists.txt", SHELL_CMAKE)]] {
        let (computer, _sshd) = Computer::with_target(NEW_CUDA);
        let main = RUNS_SHELL.replace("return", "setenv(\"PROGRAM\", words[0], 1); return");
        computer.write_all("p", &[build, &[("shell.c", &main)]].concat());
        computer.in_copy("echo kept >\"${PROGRAM%/*}/weights\"");
        computer.write("p/README", "");
        computer.json(&["build", "p"]).unremarkable();
        computer.json(&["clean", "p"]).unremarkable();
        let [(name, text)] = &computer.fetched()[..] else { panic!("{:?}", computer.fetched()) };
        assert!(name.ends_with("/weights") && text == "kept", "{name}");
    }
}

#[test]
fn a_copy_left_by_the_first_release_loses_nothing_and_builds_afresh() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let makefile = "app: shell.o\n\tcc shell.o -o app\n";
    computer.write_all("p", &[("shell.c", RUNS_SHELL), ("Makefile", makefile), ("table", "sent")]);
    let copy = computer.copy_folder();
    computer.json(&["clean", "p"]).expect(0);
    // That release listed only names, and took whatever appeared during a build for the build's.
    let as_it_left_it = "rm ../hashes ../released ../watched ../times; echo old >../upload-name; echo a1 >../made-by
        mkdir -p ../build/a1 ../build/b2/made; echo checkpoint >../build/a1/made-list; echo early >../build/b2/made-list
        echo 1 >checkpoint; echo 2 >../build/b2/made/early; echo 3 >table
        echo 'int main() { return 1; }' | cc -x c -c - -o shell.o; cc shell.o -o app";
    computer.by_hand(&format!("cd '{}'; {as_it_left_it}", copy.display()));

    assert_eq!(computer.in_copy("cat table"), "sent");
    computer.json(&["clean", "p"]).expect(0);
    let (objects, texts): (Vec<_>, Vec<_>) = computer.fetched().into_iter().partition(|file| file.1.contains("ELF"));
    assert_eq!(texts, pairs(&[("build/b2/made/early", "2"), ("checkpoint", "1"), ("set-aside/1/table", "3")]));
    assert_eq!([&objects[0].0, &objects[1].0], ["set-aside/2/app", "set-aside/2/shell.o"]);
}

#[test]
fn a_result_with_a_line_end_or_a_backslash_in_its_name_is_fetched() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write("p/shell.c", RUNS_SHELL);
    computer.in_copy("echo 1 >'two\nlines'; echo 2 >'shell.c\n'; echo 3 >'x\\new'");
    assert_eq!(computer.fetched(), pairs(&[("shell.c\n", "2"), ("two\nlines", "1"), ("x\\new", "3")]));
}

#[test]
fn a_product_that_a_run_has_written_to_stays_and_is_set_aside_before_it_is_made_again() {
    let make = format!("all: app state\n{SHELL_MAKEFILE}state: seed\n\tcp seed state\n");
    let cmake = format!("{SHELL_CMAKE}configure_file(seed ${{CMAKE_SOURCE_DIR}}/state COPYONLY)\n");
    for build in [("Makefile", &*make), ("CMakeLists.txt", &cmake)] {
        let (computer, _sshd) = Computer::with_target(NEW_CUDA);
        computer.write_all("p", &[build, ("shell.c", RUNS_SHELL), ("seed", "seed\n")]);
        computer.in_copy("echo one >>state");
        assert_eq!(computer.prints(&["p", "--", "cat state"]), "seed\none");
        computer.write("p/shell.c", format!("{RUNS_SHELL}// edited"));
        assert_eq!(computer.prints(&["p", "--", "cat state"]), "seed\none");
        computer.json(&["clean", "p"]).unremarkable();
        computer.json(&["build", "p"]).expect(0).finding("set-aside", "state");
        assert_eq!(computer.fetched(), pairs(&[("set-aside/1/state", "seed\none")]));
    }
}

#[test]
fn a_result_that_a_recipe_edits_is_still_a_result() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let makefile = format!("{SHELL_MAKEFILE}\t-@sed -i /^#/d results 2>/dev/null\n\ttouch log\n");
    computer.write_all("p", &[("shell.c", RUNS_SHELL), ("Makefile", &makefile)]);
    computer.in_copy("echo 1 >results; echo 2 >>log");
    computer.write("p/shell.c", format!("{RUNS_SHELL}// edited"));
    computer.json(&["build", "p"]).expect(0);
    computer.json(&["clean", "p"]).expect(0);
    assert_eq!(computer.fetched(), pairs(&[("log", "2"), ("results", "1")]));
}

#[test]
fn what_make_by_hand_leaves_in_the_copy_is_set_aside_and_not_built_on() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let makefile = format!("all: app config\n{SHELL_MAKEFILE}config:\n\techo @ >config\n");
    computer.write_all("p", &[("shell.c", RUNS_SHELL), ("Makefile", &makefile.replace('@', "1"))]);
    let copy = computer.copy_folder();
    computer.json(&["clean", "p"]).expect(0);
    computer.by_hand(&format!("make -C '{}' config", copy.display()));
    computer.write("p/Makefile", makefile.replace('@', "2"));
    assert_eq!(computer.in_copy("cat config"), "2");
    assert_eq!(computer.fetched(), pairs(&[("set-aside/1/config", "1")]));
}

#[test]
fn what_is_written_while_an_upload_waits_for_the_lock_is_not_overwritten() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    computer.write_all("p", &[("shell.c", RUNS_SHELL), ("table", "old\n")]);
    let table = computer.copy_folder().join("table");
    let late_write = format!("[ -e ~/once ] || {{ touch ~/once; echo late >>'{}'; }}", table.display());
    computer.write_program("bin/flock", &format!("{late_write}; exec /usr/bin/flock \"$@\""));
    sshd.set_profile(&format!("PATH={}:$PATH", computer.path("bin").display()));
    computer.write("p/table", "new\n");
    assert_eq!(computer.in_copy("cat table"), "new");
    assert_eq!(computer.fetched(), pairs(&[("set-aside/1/table", "old\nlate")]));
}
