//! `kernelpad exec`, and named runs that are commands.

use crate::launching::set;
use crate::support::{Computer, Live, NEW_CUDA, is_running, toolkit, wait_until};

const PRINTS_ARGUMENT: &str = "#include <stdio.h>\nint main(int, char **words) { printf(\"got %s\\n\", words[1]); }\n";

#[test]
fn exec_sends_the_project_and_exits_as_the_command_did() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    set(&computer, "setup = ['export FROM_SETUP=yes']");
    computer.write_all("p", &[("broken.cu", "does not compile"), ("data/notes", "one\n")]);
    let exec = |words: &[&str]| computer.kernelpad(&[&["exec", "p", "--target", "box"], words].concat());

    assert_eq!(exec(&["--", "cat", "data/notes"]).expect(0).stdout, "one\n");
    computer.write("p/data/notes", "two\n");
    assert_eq!(exec(&["--cwd", "data", "--", "cat", "notes"]).expect(0).stdout, "two\n");
    // A pipe here is a pipe there, so ls prints no columns.
    assert_eq!(exec(&["--", "ls"]).stdout, "broken.cu\ndata\n");
    assert_eq!(exec(&["--", "printf", "<%s>", "a b", "$HOME", "*", ""]).stdout, "<a b><$HOME><*><>");
    let surroundings = exec(&["--env", "OWN=1", "--", "sh", "-c", "echo $FROM_SETUP $OWN; command -v nvcc"]);
    assert_eq!(surroundings.stdout, format!("yes 1\n{}/bin/nvcc\n", toolkit(NEW_CUDA)));

    assert!(exec(&["--", "no-such-command"]).expect(127).stderr.contains("\nno-such-command: command not found\n"));
    assert!(exec(&["--", "ls | wc"]).expect(127).stderr.contains("sh -c"));
    exec(&["--", "./broken.cu"]).expect(126);
    exec(&["--", "sh", "-c", "kill -SEGV $$"]).expect(139);
    exec(&[]).expect(2);
    computer.json(&["exec", "p", "--target", "preview", "--", "ls"]).expect(125).finding("needs-real-target", "");

    let failed = computer.json(&["exec", "p", "--", "sh", "-c", "echo wrong >&2; exit 7"]).expect(7);
    assert_eq!(failed.event("host_line")["stream"], "stderr");
    assert_eq!(failed.event("exit")["code"], 7);
}

#[test]
fn exec_carries_any_bytes_and_ends_at_ctrl_c() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write("p/notes", "");
    let bytes: Vec<u8> = (0..=255).cycle().take(100_000).collect();
    let mut cat = computer.command(&["exec", "p", "--", "cat"]);
    let output = cat.stdin(std::fs::File::open(computer.write("bytes", &bytes)).unwrap()).output().unwrap();
    assert!(output.stdout == bytes);

    let mut sleeper =
        Live::start(&mut computer.command(&["exec", "p", "--", "sh", "-c", "echo $$ .; exec sleep 1000"]));
    sleeper.wait_for(" .");
    let printed = sleeper.printed();
    let process = printed.lines().find_map(|line| line.strip_suffix(" .")).unwrap();
    assert!(is_running(process));
    sleeper.signal("INT");
    sleeper.finish().expect(130);
    wait_until("the command ends", || !is_running(process));
}

#[test]
fn a_build_after_exec_has_the_files_that_exec_sent() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write_all("p", &[("main.cpp", PRINTS_ARGUMENT), ("Makefile", "main: main.cpp\n")]);
    assert_eq!(computer.prints(&["p", "--", "x"]), "got x");
    computer.write("p/main.cpp", PRINTS_ARGUMENT.replace("got", "has"));
    computer.json(&["exec", "p", "--", "true"]).unremarkable();
    assert_eq!(computer.prints(&["p", "--", "x"]), "has x");
}

#[test]
fn exec_finds_the_newest_build_of_a_program_by_its_name() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    computer.write_all("plain", &[("tool.cpp", PRINTS_ARGUMENT)]);
    computer.write_all("make", &[("tool.cpp", PRINTS_ARGUMENT), ("Makefile", "tool: tool.cpp\n")]);
    for project in ["plain", "make"] {
        computer.kernelpad(&["exec", project, "--", "tool", "x"]).expect(127);
        for word in ["first", "second", "first"] {
            computer.write(&format!("{project}/tool.cpp"), PRINTS_ARGUMENT.replace("got", word));
            computer.json(&["build", project]).expect(0);
            assert_eq!(computer.kernelpad(&["exec", project, "--", "tool", "x"]).stdout, format!("{word} x\n"));
        }
    }

    // That is where `pip install --user` puts its programs.
    std::fs::create_dir_all(sshd.path("home/.local/bin")).unwrap();
    std::os::unix::fs::symlink("/bin/sh", sshd.path("home/.local/bin/mine")).unwrap();
    computer.kernelpad(&["exec", "plain", "--", "mine", "-c", "exit 5"]).expect(5);
}

#[test]
fn a_named_run_is_a_command_that_finds_the_built_program() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let settings = "[run.check]\ncommand = 'sh check.sh'\narguments = ['a b']\nenvironment = { STATUS = '0' }\n";
    let script = "\"$KERNELPAD_PROGRAM\" \"$1\"; echo \"${KERNELPAD_PROBE##*/}\"; exit $STATUS";
    computer.write_all("p", &[("kernelpad.toml", settings), ("check.sh", script), ("tool.cpp", PRINTS_ARGUMENT)]);
    assert_eq!(computer.prints(&["p", "--run", "check"]), "got a b\nruntime.so");
    computer.write("p/check.sh", "tool \"$1\"; exit $STATUS");
    let failed = computer.json(&["run", "p", "--run", "check", "--env", "STATUS=4", "--", "$x"]).expect(4);
    assert_eq!(failed.texts("host_line"), ["got $x"]);

    computer.json(&["run", "p", "--run", "check", "--detach"]).expect(0);
    assert_eq!(computer.prints(&["p", "--attach"]), "got a b");
    for tool in ["debug", "check", "profile"] {
        computer.json(&[tool, "p", "--run", "check"]).expect(2).finding("usage", "needs a program");
    }

    computer.write("p/tool.cpp", "does not compile");
    assert!(computer.json(&["run", "p", "--run", "check"]).expect(1).texts("host_line").is_empty());
    std::fs::remove_file(computer.path("p/tool.cpp")).unwrap();
    computer.write("p/check.sh", "echo only a script");
    assert_eq!(computer.prints(&["p", "--run", "check"]), "only a script");
}

#[test]
fn ctest_runs_the_tests_of_several_programs() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let lists = "cmake_minimum_required(VERSION 3.10)\nproject(p CXX)\nenable_testing()\n\
        add_executable(one a.cpp)\nadd_executable(two a.cpp)\nadd_test(first one x)\nadd_test(second two y)\n\
        set_tests_properties(first second PROPERTIES PASS_REGULAR_EXPRESSION \"got x\")\n";
    let settings = "[run.tests]\ncommand = 'ctest'\n";
    computer.write_all("p", &[("CMakeLists.txt", lists), ("a.cpp", PRINTS_ARGUMENT), ("kernelpad.toml", settings)]);
    let all = computer.kernelpad(&["run", "p", "--run", "tests"]).expect(8);
    assert!(all.stdout.contains("1 tests failed out of 2"), "{}", all.stdout);
    computer.kernelpad(&["run", "p", "--run", "tests", "--", "-R", "first"]).expect(0);
}
