//! Projects that are built by their own CMake, Make or command.

use serde_json::json;

use crate::support::{Computer, NEW_CUDA, OLD_CUDA, toolkit};

/// Says how it was built. `N` is in a header that no Makefile here lists.
const MAIN: &str = "#include <stdio.h>\n#include \"n.h\"\nconst char *kind();\nint main()\n\
    {\n    int n = N;\n    printf(\"%d %s\\n\", n, kind());\n}\n";
const KERNEL: &str = "#include <stdio.h>\n__device__ void say() { printf(\"x\"); }\nconst char *kind() { return\n\
    #ifdef __CUDACC_DEBUG__\n\"debug\"\n#else\n\"release\"\n#endif\n#ifdef KERNELPAD_PROBE_H\n\" probed\"\n\
        #endif\n; }\n";
const CMAKE: &str =
    "cmake_minimum_required(VERSION 3.10)\nproject(p CXX CUDA)\nadd_executable(app main.cpp gpu/k.cu)\n";

fn project(computer: &Computer, more: &[(&str, &str)]) {
    computer.write_all("p", &[&[("main.cpp", MAIN), ("gpu/k.cu", KERNEL), ("n.h", "#define N 1\n")], more].concat());
}

fn compiled(computer: &Computer, arguments: &[&str]) -> bool {
    computer.json(&[&["build", "p"], arguments].concat()).unremarkable().event("built")["compiled"] != 0
}

fn check_configurations_edits_and_debugging(computer: &Computer) {
    assert_eq!(computer.prints(&["p"]), "1 release probed");
    assert_eq!(computer.prints(&["p", "--plain"]), "1 release");
    assert!(!compiled(computer, &[]));
    computer.write("p/n.h", "#define N 2\n");
    assert_eq!(computer.prints(&["p", "--config", "debug"]), "2 debug probed");
    assert_eq!(computer.prints(&["p"]), "2 release probed");
    let session = computer.debug(&["p", "--break", "main.cpp:7"], &["continue", "print n"]);
    assert_eq!(
        (session.stops(), session.values()),
        (vec!["breakpoint main:6".into(), "breakpoint main:7".into()], vec!["2".into()])
    );
}

#[test]
fn cmake_builds_follow_configuration_probe_and_edits() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    // As Jetson guides advise, and with a build left over from this computer.
    let lists = format!("set(CMAKE_CUDA_COMPILER {}/bin/nvcc)\n{CMAKE}", toolkit(NEW_CUDA));
    project(
        &computer,
        &[("CMakeLists.txt", &lists), ("build/CMakeCache.txt", "stale"), ("build/id.cu", "int main() {}")],
    );
    check_configurations_edits_and_debugging(&computer);

    computer.write("p/CMakeLists.txt", format!("{CMAKE}add_executable(other main.cpp gpu/k.cu)\n"));
    assert_eq!(computer.json(&["build", "p"]).expect(0).event("programs")["names"], json!(["app", "other"]));
    computer.json(&["run", "p"]).expect(2).finding("several-programs", "app, other");
    assert_eq!(computer.prints(&["p", "--program", "other"]), "2 release probed");

    computer.write("p/CMakeLists.txt", format!("{CMAKE}oops()\n"));
    let error = computer.json(&["build", "p"]).expect(1).event("diagnostic");
    assert_eq!((&error["file"], &error["line"]), (&json!("CMakeLists.txt"), &json!(4)));
}

#[test]
fn make_builds_follow_configuration_probe_and_edits() {
    let (computer, _sshd) = Computer::with_target(OLD_CUDA);
    let makefile = "NVCC = /no/such/cuda/bin/nvcc -O3\napp: main.o gpu/k.o\n\t$(NVCC) $^ -o $@\n\
        main.o: main.cpp\n\tg++ -O2 -c $<\ngpu/k.o: gpu/k.cu\n\tcd gpu && $(NVCC) -c k.cu\n";
    project(&computer, &[("Makefile", makefile), ("main.o", "from a Mac"), ("app", "\x7fELF from a PC")]);
    check_configurations_edits_and_debugging(&computer);
    assert!(compiled(&computer, &["--rebuild"]));

    computer.write("p/gpu/k.cu", "\n\nint broken = ;\n");
    let error = computer.json(&["build", "p"]).expect(1).event("diagnostic");
    assert_eq!((&error["file"], &error["line"]), (&json!("gpu/k.cu"), &json!(3)));
}

#[test]
fn make_never_links_the_object_of_a_deleted_source() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let makefile = "app: $(patsubst %.c,%.o,$(wildcard *.c))\n\tcc *.o -o app\n";
    let main = "__attribute__((weak)) int status;\nint main() { return status; }\n";
    computer.write_all("p", &[("Makefile", makefile), ("main.c", main), ("a.c", "int status = 3;\n")]);
    computer.json(&["run", "p"]).expect(3);
    std::fs::remove_file(computer.path("p/a.c")).unwrap();
    computer.json(&["run", "p"]).expect(0);
}

#[test]
fn a_command_builds_with_the_projects_settings() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let script = "#!/bin/sh\nmkdir -p out\nnvcc main.cpp gpu/k.cu -o out/app\n";
    project(&computer, &[("build.sh", script), ("kernelpad.toml", "command = \"./build.sh\"\n")]);
    check_configurations_edits_and_debugging(&computer);

    let settings = "command = \"./build.sh\"\ninclude = [\"in c\"]\ndefines = [\"M=5\"]\n";
    computer
        .write_all("p", &[("kernelpad.toml", settings), ("n.h", "#include <m.h>\n"), ("in c/m.h", "#define N M\n")]);
    assert_eq!(computer.prints(&["p"]), "5 release probed");

    computer.write("p/build.sh", script.replace("nvcc", &format!("{}/bin/nvcc -DM=6", toolkit(NEW_CUDA))));
    computer.json(&["build", "p", "--rebuild"]).expect(0).finding("probe-off", "whole path");
    computer.write("p/build.sh", "true");
    computer.json(&["run", "p"]).expect(125).finding("no-program", "no program");
}

#[test]
fn an_edit_is_rebuilt_after_the_targets_clock_went_back() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    // Dating what a build leaves in the future is the same as setting the clock back after it.
    let source = |word| {
        format!(
            "#include <stdio.h>\n#include <stdlib.h>\n\
                int main() {{ puts(\"{word}\"); return system(\"touch -d '5 years' a\"); }}"
        )
    };
    computer.write_all("p", &[("Makefile", "a: a.cpp\n\tg++ a.cpp -o a\n"), ("a.cpp", &source("first"))]);
    assert_eq!(computer.prints(&["p"]), "first");
    computer.write("p/a.cpp", source("second"));
    assert_eq!(computer.json(&["run", "p"]).expect(0).texts("host_line"), ["second"]);
}

#[test]
fn a_method_named_printf_turns_the_probe_off_only_where_the_macro_is_needed() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let source = "struct Log { __device__ int printf(int) { return 0; } };\n\
        __global__ void k() { Log().printf(1); }\nint main() {}";
    computer.write_all("p", &[("Makefile", "a: a.cu\n\tnvcc a.cu -o a\n"), ("a.cu", source)]);
    computer.json(&["run", "p"]).expect(0).finding("never-launched", "k was never launched");
    computer.write("p/Makefile", "a: a.cu\n\tnvcc -dlto -arch=sm_90 a.cu -o a\n");
    computer.json(&["run", "p"]).expect(0).finding("probe-off", "printf");
}
