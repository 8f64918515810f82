//! Code from tutorials and from Windows: each fault is explained, fixed, and the fix undone.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use crate::support::{Computer, NEW_CUDA, OLD_CUDA, Outcome, in_repo, toolkit};

fn contents(computer: &Computer) -> BTreeMap<PathBuf, Vec<u8>> {
    let files = ignore::Walk::new(computer.path("p")).flatten().filter(|entry| entry.path().is_file());
    files.map(|entry| (entry.path().into(), fs::read(entry.path()).unwrap())).collect()
}

/// The project in `p` is explained with this code and these words, prints `ok` once fixed, and is then put back.
#[track_caller]
fn check(computer: &Computer, code: &str, words: &str) {
    let before = contents(computer);
    let build = computer.json(&["build", "p"]);
    let is_expected = |finding: &serde_json::Value| {
        finding["code"] == code && finding["remedy"].is_string() && finding.to_string().contains(words)
    };
    assert!(build.events("finding").iter().any(is_expected), "no {code} with {words} in\n{}", build.stdout);
    computer.json(&["fix", "p"]).expect(0);
    assert_eq!(computer.prints(&["p"]), "ok", "{code}");
    computer.json(&["fix", "p", "--undo"]).expect(0);
    assert_eq!(contents(computer), before);
    fs::remove_dir_all(computer.path("p")).unwrap();
}

const OK: &str = "#include <stdio.h>\nint main() { puts(\"ok\"); }\n";

#[test]
fn pasted_characters_and_encodings() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write(
        "p/a.cu",
        "#include <stdio.h>\r\nint main()\u{a0}{ // 檔名：“a”\r\n\u{a0}\u{a0}puts(“ok”)；\u{200b}}\r\n",
    );
    check(
        &computer,
        "odd-characters",
        "2 curly quotes, 1 full-width character, 1 invisible character, 3 no-break spaces",
    );
    computer.write("p/a.cu", format!("\u{feff}{OK}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    check(&computer, "source-encoding", "UTF-16LE");
    let swallows_a_line = "#include <stdio.h>\nint main() { // 這個程式會印出結果，表示執行成功\nputs(\"ok\");\n}\n";
    computer.write("p/a.cpp", encoding_rs::BIG5.encode(swallows_a_line).0);
    check(&computer, "source-encoding", "功");
}

#[test]
fn calls_that_cuda_13_has_dropped() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write("p/a.cu", OK.replace("puts", "cudaThreadSynchronize(); cudaThreadExit(); puts"));
    check(&computer, "removed-call", "CUDA 13");
}

#[test]
fn windows_habits() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write(
        "p/a.cpp",
        "#include <stdio.h>\n#include <stdlib.h>\n#include <cutil.h>\nint main() {\n\
        puts(\"ok\");\nsystem(\"pause\");\n}\n",
    );
    check(&computer, "windows-pause", "only on Windows");
    computer.write_all(
        "p",
        &[
            ("a.cpp", &format!("#include \"api.h\"\n{OK}")),
            ("api.h", "#define API __declspec(dllexport)\nextern \"C\" API int f();\n"),
        ],
    );
    check(&computer, "windows-export", "__declspec");
    computer.write_all(
        "p",
        &[
            ("a.cpp", "#include <Stdio.h>\n#include \"Inc\\Word.H\"\nint main() { puts(WORD); }"),
            ("inc/word.h", "#define WORD \"ok\""),
        ],
    );
    check(&computer, "header-spelling", "stdio.h");
    computer.write_all(
        "p",
        &[("a.cpp", OK), ("build.sh", "#!/bin/sh\r\ng++ a.cpp -o a\r\n"), ("kernelpad.toml", "command = './build.sh'")],
    );
    check(&computer, "script-line-ends", "CRLF");
}

#[test]
fn headers_of_nvidias_samples() {
    let (computer, _sshd) = Computer::with_target(OLD_CUDA);
    let calls = "void unused() { CUT_DEVICE_INIT(0, 0); CUDA_SAFE_CALL(cudaFree(0)); unsigned t; \
        CUT_SAFE_CALL(cutCreateTimer(&t)); }";
    computer.write("p/a.cu", format!("#include <cutil.h>\n{calls}\n{OK}"));
    check(&computer, "missing-header", "Add a small cutil.h");
    let calls = "void unused() { checkCudaErrors(cudaFree(0)); findCudaDevice(0, 0); StopWatchInterface *w; \
        sdkCreateTimer(&w); }";
    computer.write("p/a.cu", format!("#include <helper_cuda.h>\n#include <helper_functions.h>\n{calls}\n{OK}"));
    check(&computer, "missing-header", "Add a small helper_cuda.h");
    computer.write_all("p", &[("a.cpp", &format!("#include <helper_cuda.h>\n{OK}")), ("../Common/helper_cuda.h", "")]);
    check(&computer, "missing-header", "../Common");
}

#[test]
fn libraries_missing_at_link_time_and_at_run_time() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write("p/a.cu", "#include <cuda.h>\nint main() { return cuInit(0); }");
    computer.json(&["build", "p"]).expect(1).finding("missing-library", "-lcuda");
    computer.json(&["fix", "p"]).expect(0);
    assert_eq!(computer.read("p/kernelpad.toml"), "version = 1\nlibraries = [\"cuda\"]\n");

    let makefile =
        "a: a.cpp\n\tmkdir -p lib && g++ -shared -fPIC word.cpp -o lib/libword.so\n\tg++ a.cpp -Llib -lword -o a\n";
    let main = "#include <stdio.h>\nconst char *word();\nint main() { puts(word()); }";
    computer.write_all(
        "q",
        &[("Makefile", makefile), ("a.cpp", main), ("word.cpp", "const char *word() { return \"ok\"; }")],
    );
    let finding = computer.json(&["run", "q"]).expect(127).finding("library-not-found", "libword.so");
    assert_eq!(finding["remedy"], "Add lib to the library paths");
    computer.json(&["fix", "q"]).expect(0);
    assert_eq!(computer.prints(&["q"]), "ok");
}

#[test]
fn architectures_that_the_toolkit_refuses() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.edit_target(&["--arch", "sm_87"]);
    computer.write_all(
        "p",
        &[("a.cu", OK), ("Makefile", "a: a.cu\n\tnvcc -gencode arch=compute_20,code=sm_20 a.cu -o a\n")],
    );
    check(&computer, "unknown-architecture", "sm_20");
}

#[test]
fn a_targets_wrong_architecture_is_replaced_by_its_gpus() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    let recording = computer.write("bin/nvidia-smi", "#!/bin/sh\necho 'NVIDIA H200, 9.0'");
    Outcome::of(computer.program("chmod").args(["+x", &recording])).expect(0);
    sshd.set_profile(&format!("PATH={}:$PATH", computer.path("bin").display()));
    computer.edit_target(&["--arch", "sm_53"]);
    computer.write("p/a.cu", OK);
    check(&computer, "unknown-architecture", "Build for sm_90");
    assert_eq!(computer.json(&["target", "list"]).events("target")[0]["arch"], "sm_53");
}

#[test]
fn a_host_compiler_that_the_toolkit_refuses() {
    let (computer, sshd) = Computer::with_target(OLD_CUDA);
    // The real gcc, claiming to be a newer one; and again under an older one's name.
    for (name, flags) in [("gcc", "-U__GNUC__ -D__GNUC__=13"), ("g++-11", "")] {
        let script = computer.write(&format!("bin/{name}"), format!("#!/bin/sh\nexec /usr/bin/g++ {flags} \"$@\""));
        Outcome::of(computer.program("chmod").args(["+x", &script])).expect(0);
    }
    sshd.set_profile(&format!("PATH={}:$PATH", computer.path("bin").display()));
    // On a new target, the refused compiler must not cost later builds their probe.
    computer.edit_target(&["--remote-dir", sshd.path("new").to_str().unwrap()]);
    computer.write("p/a.cu", OK);
    check(&computer, "host-compiler", "Use g++-1");
    let mut folders = fs::read_dir(sshd.path("new")).unwrap().flatten();
    assert!(folders.any(|folder| folder.path().join("is-probed").exists()));
}

#[test]
fn a_cmake_too_old_for_the_project() {
    let (computer, sshd) = Computer::with_target(OLD_CUDA);
    sshd.set_profile(&format!("PATH={}/bin:$PATH", toolkit("cmake-3.10")));
    let lists = |rest| format!("cmake_minimum_required(VERSION 3.17)\n{rest}\n");
    let top = lists("project(p CUDA)\nadd_subdirectory(app)");
    let inner = lists("add_executable(a a.cu)");
    computer.write_all("p", &[("CMakeLists.txt", &top), ("app/CMakeLists.txt", &inner), ("app/a.cu", OK)]);
    check(&computer, "cmake-too-old", "Ask for CMake 3.10");
}

#[test]
fn a_target_without_cmake() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    let programs = sshd.path("bin");
    fs::create_dir(&programs).unwrap();
    for program in fs::read_dir("/usr/bin").unwrap().flatten().filter(|entry| entry.file_name() != "cmake") {
        std::os::unix::fs::symlink(program.path(), programs.join(program.file_name())).unwrap();
    }
    sshd.set_profile(&format!("PATH={}", programs.display()));
    computer.write_all("p", &[("CMakeLists.txt", "project(p CUDA)\nadd_executable(a a.cu)\n"), ("a.cu", OK)]);
    check(&computer, "missing-tool", "sudo apt install cmake");
}

#[test]
fn lone_files_in_one_folder_undo_their_own_fixes() {
    let computer = Computer::new();
    for name in ["a.cu", "b.cu"] {
        computer.json(&["fix", &computer.write(name, "int\u{a0}main() {}\n")]).expect(0);
    }
    computer.json(&["fix", "a.cu", "--undo"]).expect(0);
    assert_eq!(["a.cu", "b.cu"].map(|name| computer.read(name).is_ascii()), [false, true]);
}

#[test]
fn undo_never_loses_a_later_edit_and_reads_the_stored_journal() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write("p/a.cpp", "int\u{a0}main() {}\n");
    computer.json(&["fix", "p"]).expect(0).event("fixed");
    computer.write("p/a.cpp", "int main() { return 0; }\n");
    computer.json(&["fix", "p", "--undo"]).expect(125).finding("fix-failed", "edited since");

    computer.write("p/a.cpp", "int main() {}\n");
    let folder = fs::read_dir(computer.path("settings/fixes")).unwrap().next().unwrap().unwrap().path();
    fs::copy(in_repo("tests/fixtures/formats/fixes-1.toml"), folder.join("fixes.toml")).unwrap();
    computer.json(&["fix", "p", "--undo"]).expect(0).event("fix_undone");
    assert_eq!(computer.read("p/a.cpp"), "int\u{a0}main() {}\n");
    computer.json(&["fix", "p", "--undo"]).expect(2).finding("usage", "no fix");
}

#[test]
fn a_librarys_own_tests_are_left_out_of_a_project_with_no_build_file() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write_all(
        "p",
        &[
            ("a.cpp", "#include <stdio.h>\nconst char *word();\nint main() { puts(word()); }"),
            ("extern/tiny/tiny.cpp", "const char *word() { return \"ok\"; }"),
            ("extern/tiny/tiny_test.cpp", "#include <gtest/absent.h>"),
            ("extern/tiny/tests/more.cpp", "#include <gtest/absent.h>"),
        ],
    );
    check(&computer, "unneeded-sources", "extern/tiny/");
}

#[test]
fn a_project_that_names_many_architectures_can_be_built_for_the_target_alone() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.edit_target(&["--arch", "sm_87"]);
    let flags = [75, 80, 87].map(|number| format!("-gencode arch=compute_{number},code=sm_{number}")).join(" ");
    computer.write_all("p", &[("a.cu", OK), ("Makefile", &format!("a: a.cu\n\tnvcc {flags} a.cu -o a\n"))]);
    check(&computer, "unneeded-architectures", "sm_75, sm_80, and this target is sm_87");
}
