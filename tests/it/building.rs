//! What is sent, what is rebuilt, and how errors come back.

use std::fs;
use std::path::PathBuf;

use serde_json::json;

use crate::support::{Computer, NEW_CUDA, OLD_CUDA, Outcome, Sshd, toolkit};

const PRINTS_ANSWER: &str = "#include <stdio.h>\n#include \"answer.h\"\nint answer();\n\
    int main() { printf(\"%d %d\\n\", ANSWER, answer()); }\n";

fn work(build: &Outcome) -> (u64, u64) {
    let built = build.event("built");
    (built["sent"].as_u64().unwrap(), built["compiled"].as_u64().unwrap())
}

/// The project's folder on the target, and the files in it.
fn remote_copy(computer: &Computer, path: &str) -> (PathBuf, Vec<String>) {
    let run = computer
        .json(&[
            "run",
            path,
            "--",
            "pwd; find .. -path '../build' -prune -o -path '../set-aside' -prune -o \
            -type f -path '../*/*' -print | sort",
        ])
        .expect(0)
        .texts("host_line");
    (
        run[0].clone().into(),
        run[1..].iter().map(|name| name.trim_start_matches("../").trim_start_matches("src/").into()).collect(),
    )
}

const RUNS_SHELL: &str = "#include <stdlib.h>\nint main(int, char **argv) { return system(argv[1]); }\n";

#[test]
fn errors_of_every_tool_name_the_local_file_and_line() {
    for cuda in [OLD_CUDA, NEW_CUDA] {
        let (computer, _sshd) = Computer::with_target(cuda);
        computer.write("inc/bad.h", "\n\nint broken = ;\n");
        for (name, source, file, line, words) in [
            ("a.cu", "__global__ void k()\n{\n    nothing = 1;\n}\n", json!("a.cu"), json!(3), "nothing"),
            ("a.cu", "\n#include \"absent.h\"\n", json!("a.cu"), json!(2), "absent.h"),
            ("a.cu", "#include \"inc/../inc/bad.h\"\n", json!("inc/bad.h"), json!(3), "expression"),
            ("a.cpp", "int main()\n{\n    return nothing;\n}\n", json!("a.cpp"), json!(3), "nothing"),
            ("a.cu", "void absent();\nint main()\n{ absent(); }\n", json!("a.cu"), json!(3), "undefined reference"),
            (
                "a.cu",
                "__global__ void k(int *p) { __shared__ int s[1 << 20]; p[0] = s[p[1]]; }\n",
                json!(null),
                json!(null),
                "too much shared data",
            ),
        ] {
            let build = computer.json(&["build", &computer.write(name, source), "--config", "debug"]).expect(1);
            let error = build.events("diagnostic").into_iter().find(|it| it["severity"] == "error").unwrap();
            assert!(
                error["file"] == file && error["line"] == line && error["message"].as_str().unwrap().contains(words),
                "{cuda} {error}"
            );
            assert_eq!(build.event("built")["ok"], false);
        }
    }
}

#[test]
fn only_what_changed_is_sent_and_rebuilt_whatever_the_clock_says() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write("p/main.cpp", PRINTS_ANSWER);
    computer.write("p/other.cpp", "int answer() { return 1; }\n");
    let header = computer.write("p/include/answer.h", "#define ANSWER 1\n");
    let run = |expected_work, printed: &str| {
        let run = computer.json(&["run", "p"]).unremarkable();
        assert_eq!((work(&run), run.texts("host_line")), (expected_work, vec![printed.into()]));
    };
    run((3, 3), "1 1");
    run((0, 0), "1 1");

    let stamp = fs::metadata(&header).unwrap().modified().unwrap();
    computer.write("p/include/answer.h", "#define ANSWER 2\n");
    fs::File::options().write(true).open(&header).unwrap().set_modified(stamp).unwrap();
    run((1, 2), "2 1");
    computer.write("p/include/answer.h", "#define ANSWER 1\n");
    run((1, 0), "1 1");
    assert_eq!(work(&computer.json(&["build", "p", "--config", "debug"]).expect(0)), (0, 3));
}

#[test]
fn the_copy_follows_the_folder_and_keeps_what_kernelpad_did_not_send() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write("p/main.cpp", RUNS_SHELL);
    computer.write("p/.gitignore", "*.log\r\nout/\r\n");
    for name in
        ["p/data/a\\b c.txt", "p/data/gone/x", "p/big.log", "p/out/b.cpp", "p/._main.cpp", "p/.DS_Store", "p/.env"]
    {
        computer.write(name, "not C++");
    }
    let (remote, files) = remote_copy(&computer, "p");
    assert_eq!(files, ["data/a\\b c.txt", "data/gone/x", "main.cpp"]);

    fs::write(remote.join("data/result"), "the program's own").unwrap();
    fs::write(remote.join("main.cpp"), "changed on the target").unwrap();
    fs::remove_dir_all(computer.path("p/data/gone")).unwrap();
    computer.write("p/data/gone", "a file where a folder was");
    let build = computer.json(&["build", "p"]).expect(0);
    build.finding("set-aside", "main.cpp");
    assert_eq!(work(&build), (2, 1));
    assert_eq!(fs::read_to_string(remote.join("../set-aside/1/main.cpp")).unwrap(), "changed on the target");
    assert_eq!(remote_copy(&computer, "p").1, ["data/a\\b c.txt", "data/gone", "data/result", "main.cpp"]);
    assert_eq!(fs::read_to_string(remote.join("main.cpp")).unwrap(), RUNS_SHELL);
}

#[test]
fn a_lone_file_brings_its_headers_and_nothing_else() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write("book/common/x.h", "#include \"deeper/y.h\"\n");
    computer.write("book/common/deeper/y.h", "static int unused() { int never; return 0; }\n");
    computer.write("book/one/unrelated.h", "");
    let path = computer
        .write("book/one/a.cu", format!("#include \"../common/x.h\"\n// #include \"unrelated.h\"\n{RUNS_SHELL}"));
    assert_eq!(remote_copy(&computer, &path).1, ["common/deeper/y.h", "common/x.h", "one/a.cu"]);
    // The warning is told again although nothing is compiled.
    let again = computer.json(&["build", &path]).expect(0);
    assert_eq!((work(&again), &again.events("diagnostic")[0]["file"]), ((0, 0), &json!("../common/deeper/y.h")));
}

#[test]
fn odd_folder_names_build_and_a_name_that_nvcc_would_expand_is_refused() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write("shared.h", "");
    for folder in ["a b", "a$(touch hit)'b", "資料"] {
        computer.write(&format!("{folder}/-é 1.cu"), "#include \"../shared.h\"\nint main() { return 7; }");
        computer.json(&["run", folder]).expect(7);
    }
    computer.json(&["build", &computer.write("a$b.cu", "int main() {}")]).expect(1).finding("unsafe-name", "a$b.cu");
}

#[test]
fn extensions_in_capitals_are_built() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write("p/MAIN.CPP", "int five();\nint main() { return five(); }");
    computer.write("p/FIVE.CU", "__global__ void k() {}\nint five() { return 5; }");
    computer.json(&["run", "p"]).expect(5);
    computer.json(&["run", &computer.write("A.CU", "__device__ int a;\nint main() { return 6; }")]).expect(6);
}

#[test]
fn a_folder_of_several_programs_needs_a_choice() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write("p/a.cpp", "int main() { return 3; }");
    computer.write("p/b.cpp", "int four();\nint main() { return four(); }");
    computer.write("p/four.cpp", "int four() { return 4; }");
    computer.json(&["run", "p"]).expect(2).finding("several-programs", "a.cpp, b.cpp");
    computer.json(&["run", "p", "--program", "b.cpp"]).expect(4);
}

#[test]
fn an_architecture_that_nvcc_lacks_gets_those_it_has() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.edit_target(&["--arch", "sm_53"]);
    computer
        .json(&["build", &computer.write("a.cu", "int main() {}")])
        .expect(1)
        .finding("unknown-architecture", "architecture to ");
}

#[test]
fn a_full_disk_is_named_and_a_later_build_is_whole() {
    if Sshd::can_mount() {
        let (computer, sshd) =
            (Computer::new(), Sshd::start_with("", "mkdir home/small && mount -t tmpfs -o size=6m none home/small"));
        computer.add_target(&sshd, &sshd.address(), &["--key", &sshd.client_key(), "--toolkit", &toolkit(NEW_CUDA)]);
        computer.edit_target(&["--remote-dir", "~/small"]);
        computer.write("p/a.cpp", "int main() { return 7; }");
        // Too large to arrive, then too large to unpack.
        for megabytes in [8, 4] {
            computer.write("p/data", vec![1; megabytes << 20]);
            computer.json(&["run", "p"]).expect(125).finding("disk-full", "full");
        }
        fs::remove_file(computer.path("p/data")).unwrap();
        computer.json(&["run", "p"]).expect(7);
    }
}

#[test]
fn an_unreadable_or_huge_project_is_refused_by_name() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write("p/a.cpp", "int main() {}");
    // Not even root can read this one.
    std::os::unix::fs::symlink("/proc/self/mem", computer.path("p/locked.h")).unwrap();
    computer.json(&["build", "p"]).expect(125).finding("unreadable-file", "locked.h");
    fs::File::create(computer.path("p/huge")).unwrap().set_len(3 << 30).unwrap();
    computer.json(&["build", "p"]).expect(125).finding("project-too-large", "2 GiB");
    computer.json(&["build", "absent.cu"]).expect(2).finding("bad-project", "absent.cu");
}

#[test]
fn the_local_target_needs_no_ssh() {
    let computer = Computer::new();
    let mut run = computer.command(&[
        "run",
        &computer.write("a.cu", "#include <stdio.h>\nint main() { puts(\"here\"); }"),
        "--target",
        "local",
    ]);
    run.env("PATH", format!("{}/bin:/usr/bin:/bin", toolkit(NEW_CUDA)));
    assert_eq!(Outcome::of(&mut run).expect(0).stdout, "here\n");
}

#[test]
fn a_header_that_only_a_flag_leads_to_is_followed_too() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write("p/kernelpad.toml", "version = 1\nflags = [\"-Ilib\", \"-include\", \"first/forced.h\"]\n");
    computer.write("p/a.cpp", "#include <found.h>\nint main() { return FOUND + FORCED; }\n");
    computer.write("p/first/forced.h", "#include \"inner.h\"\n");
    for (found, forced) in [(1, 10), (2, 10), (2, 20)] {
        computer.write("p/lib/found.h", format!("#define FOUND {found}\n"));
        computer.write("p/first/inner.h", format!("#define FORCED {forced}\n"));
        computer.json(&["run", "p"]).expect(found + forced);
    }
}

#[test]
fn a_header_in_angle_brackets_is_not_taken_for_its_namesake_beside_the_source() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write_all("p", &[("a.cpp", "#include <x.h>\nint main() { return X; }\n"), ("x.h", "#define X 9\n")]);
    for (setting, header) in [("flags = ['-Ilib']", "p/lib/x.h"), ("include = ['../outside']", "outside/x.h")] {
        computer.write("p/kernelpad.toml", setting);
        for value in [1, 2] {
            computer.write(header, format!("#define X {value}\n"));
            computer.json(&["run", "p"]).expect(value);
        }
    }
}

#[test]
fn the_twelve_builds_used_last_are_kept() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let compiled = |edit| {
        computer.write("p/a.cpp", format!("{RUNS_SHELL}// {edit}\n"));
        work(&computer.json(&["build", "p"]).expect(0)).1
    };
    assert_eq!([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11].map(compiled), [1; 12]);
    assert_eq!([0, 12, 0, 2, 1].map(compiled), [0, 1, 0, 0, 1]);
    assert_eq!(computer.prints(&["p", "--", "flock ../.kernelpad ls ../build | wc -l"]), "12");
}
