//! Kernelpad's command lines, on every real toolkit that can be installed. Any GPU is hidden.

use std::fs;

use crate::support::{Computer, EVERY_CUDA, JETPACK_6_CUDA, NEW_CUDA, OLD_CUDA, OLDEST_CUDA, Outcome, Sshd};
use crate::support::{fixture, toolkit};

const HIDE_GPU: [&str; 2] = ["--env", "CUDA_VISIBLE_DEVICES="];
const TOOLS: [&str; 4] = ["memcheck", "racecheck", "initcheck", "synccheck"];
const MAIN: &str = "#include <stdio.h>\n__device__ int twice(int);\n\
    __global__ void show() { printf(\"%d\\n\", twice(threadIdx.x)); }\n\
    int main() { show<<<1, 2>>>(); cudaDeviceSynchronize(); printf(\"CUDA %d\\n\", CUDART_VERSION); return 7; }\n";
const TWICE: &str = "__device__ int twice(int number) { return 2 * number; }\n";

/// The toolkits that most other tests leave out, each with its `CUDART_VERSION` and a board's architecture.
const BOARDS: [(&str, &str, &str); 2] = [(OLDEST_CUDA, "11020", "sm_53"), (JETPACK_6_CUDA, "12060", "sm_87")];

fn board(cuda: &str, arch: &str) -> (Computer, Sshd) {
    let (computer, sshd) = Computer::with_target(cuda);
    computer.edit_target(&["--arch", arch]);
    (computer, sshd)
}

/// Only the probe can tell that the launch failed, so that shows whether the build has it.
#[track_caller]
fn check_run(computer: &Computer, arguments: &[&str], version: &str) {
    let run = computer.json(&[&["run"], arguments, &HIDE_GPU].concat()).expect(7);
    assert_eq!(run.texts("host_line"), [format!("CUDA {version}")]);
    if arguments.contains(&"--plain") {
        assert!(run.events("finding").is_empty(), "{}", run.stdout);
    } else {
        run.finding("launch-failed", "show did not start");
    }
}

#[test]
fn a_boards_nvcc_builds_in_each_configuration() {
    for (cuda, version, arch) in BOARDS {
        let (computer, _sshd) = board(cuda, arch);
        computer.write_all("p", &[("main.cu", MAIN), ("twice.cu", TWICE)]);
        check_run(&computer, &["p"], version);
        check_run(&computer, &["p", "--config", "debug"], version);
        computer.write("q/main.cu", format!("{MAIN}{TWICE}"));
        computer.write("q/kernelpad.toml", "architectures = ['native', 'sm_80']");
        check_run(&computer, &["q", "--plain"], version);
    }
}

#[test]
fn a_boards_nvcc_builds_under_make_and_cmake() {
    let cmake = "cmake_minimum_required(VERSION 3.18)\nproject(show CUDA)\nadd_executable(show main.cu)\n";
    for (cuda, version, arch) in BOARDS {
        let (computer, _sshd) = board(cuda, arch);
        let source = format!("{MAIN}{TWICE}");
        computer.write_all("make", &[("main.cu", &source), ("Makefile", "show: main.cu\n\tnvcc main.cu -o show\n")]);
        computer.write_all("cmake", &[("main.cu", &source), ("CMakeLists.txt", cmake)]);
        check_run(&computer, &["make", "--config", "debug"], version);
        check_run(&computer, &["cmake"], version);
    }
}

#[test]
fn the_oldest_toolkit_has_a_nanos_compiler() {
    let (computer, _sshd) = Computer::with_target(OLDEST_CUDA);
    let source = computer.write("a.cu", "#include <stdio.h>\nint main() { puts(__VERSION__); }");
    assert_eq!(computer.prints(&[&source]), "7.5.0");
}

#[test]
fn a_boards_disassemblers_link_instructions_to_lines() {
    for (cuda, _, arch) in BOARDS {
        let (computer, _sshd) = board(cuda, arch);
        let reduce = computer.json(&["asm", &fixture("reduce.cu")]).unremarkable().event("function");
        assert!(
            reduce["arch"] == arch && reduce["shared"] == 512 && reduce["registers"].as_u64() > Some(0),
            "{reduce}"
        );
        for (listing, barrier) in [("ptx", "bar.sync"), ("sass", "BAR.SYNC")] {
            let instructions = reduce[listing].as_array().unwrap().iter();
            let barriers = instructions.filter(|instruction| instruction["text"].as_str().unwrap().contains(barrier));
            assert_eq!(
                barriers.map(|instruction| instruction["line"].clone()).collect::<Vec<_>>(),
                [11, 15],
                "{cuda} {listing}"
            );
        }
    }
}

/// A target whose toolkit has no sanitizer, with this script as one.
fn with_sanitizer(name: &str, script: &str) -> (Computer, Sshd) {
    let (computer, sshd) = Computer::with_target(OLD_CUDA);
    computer.write_program(&format!("bin/{name}"), script);
    sshd.set_profile(&format!("PATH={}:$PATH", computer.path("bin").display()));
    computer.write("a.cu", "__global__ void k() {}\nint main() { k<<<1, 1>>>(); }");
    (computer, sshd)
}

fn check(computer: &Computer, options: &[&str]) -> Outcome {
    computer.json(&[&["check", "a.cu"], options, &HIDE_GPU].concat())
}

#[test]
fn every_sanitizer_takes_the_options_for_each_of_its_tools() {
    for (cuda, name) in [
        (OLDEST_CUDA, "cuda-memcheck"),
        (OLDEST_CUDA, "compute-sanitizer"),
        (JETPACK_6_CUDA, "compute-sanitizer"),
        (NEW_CUDA, "compute-sanitizer"),
    ] {
        let noted = format!("echo \"$*\" >~/arguments\nexec {}/bin/{name} \"$@\"", toolkit(cuda));
        let (computer, sshd) = with_sanitizer(name, &noted);
        for tool in TOOLS {
            let finding = check(&computer, &["--tool", tool]).expect(125).event("finding");
            // A sanitizer says these only once it has taken its options. The last is cuda-memcheck's with no driver.
            let endings = ["reach no GPU", "before first instrumented", "memcheck: Internal error"];
            assert!(endings.iter().any(|words| finding["message"].as_str().unwrap().contains(words)), "{finding}");
            assert!(!finding.to_string().contains("usermod"), "{finding}");
            let arguments = fs::read_to_string(sshd.path("home/arguments")).unwrap();
            assert!(arguments.starts_with(&format!("--tool {tool} ")), "{arguments}");
            assert!(arguments.contains("--print-limit 10000 --show-backtrace device"), "{arguments}");
            assert_eq!(arguments.contains("--racecheck-report hazard"), tool == "racecheck");
            assert_eq!(arguments.contains("--strip-paths no"), cuda == NEW_CUDA);
        }
    }
}

#[test]
fn a_jetpacks_own_sanitizer_is_found() {
    for (cuda, _, arch) in BOARDS {
        let (computer, _sshd) = board(cuda, arch);
        let check = computer.json(&[&["check", &fixture("reduce.cu")][..], &HIDE_GPU].concat());
        check.expect(125).finding("check-failed", "compute-sanitizer could not run memcheck: ");
    }
}

#[test]
fn a_sanitizer_that_does_not_start_is_quoted() {
    let real = format!("{}/bin/compute-sanitizer", toolkit(JETPACK_6_CUDA));
    let refuses = format!("[ \"$1\" = --help ] || set -- --strip-paths no \"$@\"\nexec {real} \"$@\"");
    let (computer, _sshd) = with_sanitizer("compute-sanitizer", &refuses);
    check(&computer, &[]).expect(125).finding("check-failed", "unrecognised option '--strip-paths'");
    computer.write_program("bin/compute-sanitizer", "exec /absent/compute-sanitizer");
    check(&computer, &[]).expect(125).finding("check-failed", "/absent/compute-sanitizer: not found");
}

#[test]
fn a_tool_that_an_old_sanitizer_lacks_is_named_and_left_out() {
    let real = format!("{}/bin/cuda-memcheck", toolkit(OLDEST_CUDA));
    let script = format!(
        "[ \"$1\" != --help ] || {{ {real} --help | sed -E 's/synccheck|initcheck//g'; exit; }}\n\
         echo \"$4 ERROR SUMMARY: 0 errors\""
    );
    let (computer, _sshd) = with_sanitizer("cuda-memcheck", &script);
    let checked = check(&computer, &[]).expect(0);
    assert_eq!(checked.finding("missing-tool", "no initcheck or synccheck")["severity"], "warning");
    assert_eq!(checked.event("checked")["tools"], serde_json::json!(["memcheck", "racecheck"]));
    check(&computer, &["--tool", "initcheck"]).expect(125).finding("missing-tool", "no initcheck");
}

#[test]
fn an_argument_that_a_debugger_refuses_is_named() {
    for cuda in EVERY_CUDA {
        let (computer, _sshd) = Computer::with_target(cuda);
        computer.write("a.cpp", "int main() {}");
        for (argument, said) in [
            ("--no-such-option", "unrecognized option '--no-such-option'"),
            ("--command", "option '--command' requires an argument"),
            ("--batch", "check the debugger's arguments"),
        ] {
            computer.edit_target(&[&format!("--debugger-arg={argument}")]);
            let finding = computer.debug(&["a.cpp"], &[]).expect(125).found("debugger-ended").to_string();
            assert!(finding.contains(said) && finding.contains("debugger's arguments"), "{cuda} {finding}");
        }
        computer.edit_target(&["--debugger-arg=--eval-command=fly"]);
        let said = computer.debug(&["a.cpp"], &[]).expect(0).texts("debugger").concat();
        assert!(said.contains("Undefined command: \"fly\""), "{cuda} {said}");
    }
}

#[test]
fn a_preparation_that_did_not_finish_keeps_the_parts_that_the_same_compiler_made() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    computer.edit_target(&["--remote-dir", sshd.path("new").to_str().unwrap()]);
    let script = "echo \"$*\" >>\"$0.log\"\n\
        case $* in *runner.cpp*) [ -e \"$0.mended\" ] || exit 1 ;; esac\nexec g++ \"$@\"";
    computer.write("p/a.cu", "int main() { return 7; }");

    for name in ["first", "second"] {
        let compiler = computer.write_program(name, script);
        computer.write("p/kernelpad.toml", format!("host_compiler = {compiler:?}\n"));
        computer.json(&["run", "p"]).expect(125).finding("target-error", "Kernelpad's runner");
    }
    computer.write("second.mended", "");
    computer.json(&["run", "p"]).expect(7);
    for log in ["first.log", "second.log"] {
        assert_eq!(computer.read(log).matches("probe/runtime.cpp").count(), 1, "{log}");
    }
}

#[test]
fn an_unusable_temporary_folder_is_named_and_passed_over() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    let file = computer.write("file", "");
    // The program is new each time, so that nvcc has to run.
    for (status, folder) in [(1, "/absent/tmp"), (2, &*file), (3, ".")] {
        sshd.set_profile(&format!("export TMPDIR={folder}"));
        computer.write("a.cu", format!("int main() {{ return {status}; }}"));
        computer.json(&["run", "a.cu"]).expect(status).finding("temporary-folder", &format!("{folder}, is missing"));
    }

    sshd.set_profile("");
    computer.edit_target(&["--env", "TMPDIR=/absent/tmp"]);
    let session = computer.debug(&["a.cu"], &["continue"]).expect(3);
    assert_eq!(session.stops(), ["breakpoint main:1"]);
    let report = computer.json(&["doctor"]);
    assert_eq!(report.found("folder-unwritable")["severity"], "warning");
    assert!(report.checked("Test kernel").starts_with("built") && report.checked("cuda-gdb").starts_with("13.2"));
}

#[test]
fn a_temporary_folder_that_only_nvcc_finds_missing_is_named() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let makefile = "a: a.cu\n\tTMPDIR=/absent/tmp nvcc a.cu -o a\n";
    computer.write_all("p", &[("a.cu", "int main() {}"), ("Makefile", makefile)]);
    computer
        .json(&["build", "p"])
        .expect(1)
        .finding("temporary-folder", "/absent/tmp. Make that folder, or set TMPDIR");
}

#[test]
fn a_toolkit_is_found_wherever_the_users_shell_finds_it() {
    let sets_path = format!("export PATH={}/bin:$PATH", toolkit(JETPACK_6_CUDA));
    let interactive = |lines: &str| format!("[[ $- == *i* ]] || return\n{lines}\n");
    for files in [
        vec![(".bashrc", interactive(&sets_path))],
        vec![(".bashrc", interactive(&format!("{sets_path}\nexec zsh")))],
        vec![(".bashrc", interactive(&format!("{sets_path}\nexec fish")))],
        vec![(".bashrc", interactive(&format!("{sets_path}\nexec tcsh")))],
        vec![(".bashrc", interactive("exec zsh")), (".zshrc", sets_path.clone())],
        // As tmux does when it has no terminal.
        vec![(".bashrc", interactive(&format!("{sets_path}\nexec false")))],
        vec![(".bash_profile", sets_path.clone())],
    ] {
        let computer = Computer::new();
        let sshd = Sshd::start();
        for (name, lines) in &files {
            fs::write(sshd.path("home").join(name), lines).unwrap();
        }
        computer.add_target(&sshd, &sshd.address(), &["--key", &sshd.client_key()]);
        let nvcc = computer.json(&["target", "test", "box"]).event("connected")["nvcc"].clone();
        if nvcc.as_str().is_some_and(|path| path.starts_with("/usr/") || path.starts_with("/opt/")) {
            assert!(std::env::var_os("CI").is_none(), "this test needs a computer with no toolkit of its own");
            crate::support::skip("needs a computer with no toolkit of its own");
            return;
        }
        assert_eq!(nvcc, format!("{}/bin/nvcc", toolkit(JETPACK_6_CUDA)), "{files:?}");
    }
}
