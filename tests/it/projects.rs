//! kernelpad.toml, templates, and files that travel to and from a target.

use std::fs;

use serde_json::json;

use crate::support::{Computer, NEW_CUDA, OLD_CUDA, in_repo};

const SHOWS: &str = "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n#include \"n.h\"\nint part();\n\
    int main(int count, char **words) { printf(\"%d %d %s %d %s %s\\n\
        \", N, part(), WORDS, LEVEL, words[count - 1], getenv(\"MODE\")); return access(\"in.png\", R_OK); }\n";

#[test]
fn every_setting_of_the_stored_project_file_takes_effect() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let manifest = fs::read_to_string(in_repo("tests/fixtures/formats/kernelpad-1.toml")).unwrap();
    let part = "#include <zlib_or_not.h>\nint part() { return 7; }";
    computer.write_all(
        "p",
        &[
            ("kernelpad.toml", &manifest),
            ("main.cu", SHOWS),
            ("parts/deep/a.cpp", part),
            ("unlisted.cu", "does not compile"),
            (".gitignore", "data\n"),
            ("data/in.png", "x"),
            ("data/other.raw", "x"),
            (
                "../common/n.h",
                "#define N 4\n#if !defined __CUDACC_EXTENDED_LAMBDA__ || (__CUDA_ARCH__ && \
                __CUDA_ARCH__ != 750 && __CUDA_ARCH__ != 870)\n#error\n#endif\n",
            ),
            ("../common/zlib_or_not.h", ""),
            ("../common/unused.h", ""),
        ],
    );
    let first = computer.json(&["run", "p", "--run", "small"]).unremarkable();
    assert_eq!(first.texts("host_line"), ["4 7 a, b 1 two words quick"]);
    // The project's four, one image and two headers.
    assert_eq!(first.event("built")["sent"], 7);
    assert_eq!(
        computer.prints(&["p", "--run", "small", "--config", "fast", "--env", "MODE=mine", "--", "x"]),
        "4 7 a, b 3 x mine"
    );
    computer.json(&["run", "p", "--run", "huge"]).expect(2).finding("usage", "Use small");
    computer.json(&["run", "p", "--config", "slow"]).expect(2).finding("usage", "release or debug or fast");
}

#[test]
fn a_mistake_in_the_project_file_names_its_line_and_a_lone_file_uses_the_one_beside_it() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write_all(
        "p",
        &[
            ("a.cpp", "#include <stdio.h>\nint main() { printf(\"%d\\n\", N); }"),
            ("kernelpad.toml", "\ndefine = [\"N=1\"]\n"),
        ],
    );
    let finding = computer.json(&["build", "p"]).expect(1).finding("bad-project-file", "defines");
    assert_eq!((&finding["file"], &finding["line"]), (&json!("kernelpad.toml"), &json!(2)));
    computer.write("p/kernelpad.toml", "\u{feff}defines = [\"N=1\"]\r\nsend = [\"*.png\"]\r\n");
    let run = computer.json(&["run", "p/a.cpp"]).expect(0);
    run.finding("no-such-files", "*.png");
    assert_eq!(run.texts("host_line"), ["1"]);
}

#[test]
fn every_template_builds_and_the_cmake_ones_with_a_nanos_cmake() {
    let (computer, sshd) = Computer::with_target(OLD_CUDA);
    computer.edit_target(&["--arch", "sm_53"]);
    sshd.set_profile(&format!("PATH={}/bin:$PATH", crate::support::toolkit("cmake-3.10")));
    for template in ["hello", "dimensions", "vector-add", "cmake", "cmake-library"] {
        computer.json(&["new", template, "--template", template]).expect(0).event("created");
        let build = computer.json(&["build", template]).unremarkable();
        assert!(build.events("diagnostic").is_empty(), "{}", build.stdout);
        assert_eq!(build.stdout.contains("CUDA compiler identification"), template.starts_with("cmake"));
    }
    // The probe, inside the library, sees a launch fail for want of a GPU.
    assert_eq!(
        computer.json(&["run", "cmake-library", "--env", "CUDA_VISIBLE_DEVICES="]).event("launch")["kernel"],
        "square"
    );
    computer.write("hello/main.cu", "mine");
    computer.json(&["new", "hello"]).expect(2).finding("bad-project", "exists already");
    assert_eq!(computer.read("hello/main.cu"), "mine");
}

#[test]
fn what_a_run_wrote_is_fetched_and_survives_a_clean() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let runs_shell = "#include <stdlib.h>\nint main(int, char **argv) { return system(argv[1]); }\n";
    computer
        .write_all("p", &[("a.cpp", runs_shell), ("Makefile", "a: a.cpp\n\tg++ a.cpp -o a\n"), ("log.txt", "old\n")]);
    computer.prints(&[
        "p",
        "--",
        "mkdir -p out; echo 1 >'out/a b.txt'; echo 2 >-dash; sleep 0.1; echo new >>log.txt; ln -s /etc/passwd link",
    ]);
    computer.json(&["clean", "p"]).expect(0).event("cleaned");
    let listed = computer.json(&["fetch", "p", "--list"]).expect(0).events("file");
    assert_eq!(
        listed.iter().map(|file| file["name"].as_str().unwrap()).collect::<Vec<_>>(),
        ["-dash", "log.txt", "out/a b.txt"]
    );
    computer.json(&["fetch", "p", "out", "--into", "here"]).expect(0).event("file");
    assert_eq!(computer.read("here/out/a b.txt"), "1\n");
    computer.json(&["fetch", "p"]).expect(0);
    assert_eq!([computer.read("p/fetched/log.txt"), computer.read("p/log.txt")], ["old\nnew\n", "old\n"]);
    computer.json(&["fetch", "p", "absent"]).expect(2).finding("usage", "absent");
    // The file that the run changed stays as it is, and the program is built anew.
    assert_eq!(
        computer.json(&["build", "p"]).event("built"),
        json!({"event": "built", "ok": true, "sent": 0, "compiled": 1})
    );
    computer.json(&["exec", "p", "--", "test", "-e", "fetched"]).expect(1);
}

#[test]
fn a_project_on_the_target_is_imported_and_builds_with_the_headers_left_there() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    let there = sshd.path("home/samples");
    let files = [
        ("simple/add/a.cpp", "#include <stdio.h>\n#include <shared.h>\nint main() { puts(WORD); }"),
        (
            "simple/add/Makefile",
            "add: a.cpp\n\tg++ -I../../common/inc a.cpp -o add\n\tmkdir -p ../../bin && cp add ../../bin\n",
        ),
        ("common/inc/shared.h", "#define WORD \"imported\""),
    ];
    computer.write_all(there.to_str().unwrap(), &files);
    assert_eq!(
        computer.json(&["import", "~/samples/simple/add", "p"]).expect(0).event("created")["files"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    assert_eq!(computer.prints(&["p"]), "imported");
    computer.json(&["import", "samples", "p"]).expect(2).finding("bad-project", "exists already");
    computer.json(&["import", "absent", "q"]).expect(2).finding("bad-project", "no folder absent");
    assert!(!computer.path("q").exists());
}

#[test]
fn a_huge_folder_is_refused_before_anything_is_sent() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write("p/a.cu", "int main() {}");
    fs::File::create(computer.path("p/video")).unwrap().set_len(3 << 30).unwrap();
    computer.json(&["build", "p"]).expect(125).finding("project-too-large", "2 GiB");
}
