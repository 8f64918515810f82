//! What runs is what a clean build by hand would give.

use super::{CALLS_V, PRINTS_VALUE};
use crate::support::{Computer, NEW_CUDA, toolkit};

const CMAKE: &str = "cmake_minimum_required(VERSION 3.10)\nproject(p C)\nadd_executable(app main.c)\n";

/// Writes `file` with each number in the place of `@`, and expects the program to print that number, twice over.
#[track_caller]
fn check_follows(computer: &Computer, file: &str, text: &str) {
    for value in ["1", "2", "1"] {
        computer.write(&format!("p/{file}"), text.replace('@', value));
        assert_eq!([computer.prints(&["p"]), computer.prints(&["p"])], [value; 2], "{file}");
    }
}

fn build_log(computer: &Computer) -> String {
    computer.json(&["build", "p"]).expect(0).texts("build_log").join("\n")
}

#[test]
fn a_library_that_lies_here_too_is_made_from_its_source() {
    for rules in [
        "libv.a: v.c\n\tcc -c v.c -o part.o && ar rcs libv.a part.o\n",
        "libv.a: v.o\n\tar rcs libv.a v.o\n",
        "libv.a: v.c\n\t$(MAKE) -f inner.mk\n",
    ] {
        let (computer, _sshd) = Computer::with_target(NEW_CUDA);
        let makefile = format!("app: main.c libv.a\n\tcc main.c libv.a -o app\n{rules}");
        let inner = "libv.a: v.o\n\tar rcs $@ $^\n";
        computer.write_all("p", &[("Makefile", &makefile), ("inner.mk", inner), ("main.c", CALLS_V)]);
        computer.write("p/v.c", "int v(void) { return 5; }");
        // It is newer than the source, and its member has another name.
        computer.by_hand("echo 'int v(void) { return 9; }' >old.c; cc -c old.c; ar rcs p/libv.a old.o");
        assert_eq!(computer.prints(&["p"]), "5");
        check_follows(&computer, "v.c", "int v(void) { return @; }");
        computer.json(&["build", "p", "--rebuild"]).expect(0);
        assert_eq!([computer.prints(&["p", "--config", "debug"]), computer.prints(&["p"])], ["1", "1"]);
        assert_eq!(computer.fetched(), []);
    }
}

#[test]
fn a_generated_header_that_lies_here_too_is_made_again_exactly_when_make_would() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let makefile = "app: main.c gen.h\n\tcc -include gen.h main.c -o app\n\
        gen.h: value.txt\n\techo \"#define VALUE $$(cat value.txt)\" >gen.h\n";
    computer.write_all("p", &[("Makefile", makefile), ("main.c", PRINTS_VALUE), ("value.txt", "3")]);
    computer.write("p/gen.h", "#define VALUE 9\n");
    computer.by_hand("touch -d '1 hour ago' p/value.txt");
    assert_eq!(computer.prints(&["p"]), "9", "a file that was edited after it was made stands, as by hand");
    computer.by_hand("touch -d '1 minute ago' p/gen.h");
    check_follows(&computer, "value.txt", "@");
    computer.json(&["build", "p", "--rebuild"]).expect(0);
    assert_eq!(computer.prints(&["p"]), "1");
}

#[test]
fn a_flag_is_followed_wherever_make_gets_it() {
    for (how, file, text) in [
        ("include Makefile.config", "Makefile.config", "VALUE = @"),
        ("-include $(firstword $(wildcard *.inc))", "make.inc", "VALUE = @"),
        ("VALUE = $(shell cat VERSION)", "VERSION", "@"),
        ("VALUE = $(shell sed -n 's,// ,,p' also.h)", "also.h", "// @"),
    ] {
        let (computer, _sshd) = Computer::with_target(NEW_CUDA);
        let makefile = format!(
            "{how}\napp: main.c other.o\n\tcc main.c other.o -o app\nother.o: other.c\n\tcc -DVALUE=$(VALUE) -c \
                other.c\n"
        );
        let main = format!("#include \"also.h\"\n{CALLS_V}");
        let other = "int v(void) { return VALUE; }";
        computer.write_all("p", &[("Makefile", &makefile), ("main.c", &main), ("other.c", other), ("also.h", "")]);
        check_follows(&computer, file, text);
    }
}

#[test]
fn cmake_starts_from_a_fresh_cache_when_anything_but_a_source_changes() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write("p/main.c", PRINTS_VALUE);
    let define = "target_compile_definitions(app PRIVATE VALUE=${TILE})\n";
    check_follows(&computer, "CMakeLists.txt", &format!("{CMAKE}set(TILE @ CACHE STRING \"\")\n{define}"));
    computer.write("p/CMakeLists.txt", format!("{CMAKE}file(STRINGS tile.txt TILE)\n{define}"));
    check_follows(&computer, "tile.txt", "@");
    computer.write("p/main.c", PRINTS_VALUE.replace("VALUE", "VALUE + 10"));
    assert!(!build_log(&computer).contains("compiler identification"));
    assert_eq!(computer.prints(&["p"]), "11");
    assert_eq!(computer.fetched(), []);
}

#[test]
fn a_header_is_followed_however_it_is_reached() {
    let nvcc = ("kernelpad.toml", "flags = ['-Ithird']");
    let make = ("Makefile", "app: main.o\n\tnvcc main.o -o app\nmain.o: main.cpp\n\tnvcc -Ithird -c main.cpp\n");
    for build in [nvcc, make] {
        let (computer, _sshd) = Computer::with_target(NEW_CUDA);
        let main = "#include <stdio.h>\n#include <Eigen/Dense>\n#include \\\n\"split.h\"\n\
            #if __has_include(\"extra.h\")\n#define EXTRA 100\n#else\n#define EXTRA 0\n#endif\n\
            int main() { printf(\"%d\\n\", CORE + SPLIT + EXTRA); }";
        computer.write_all("p", &[build, ("main.cpp", main), ("third/Eigen/Dense", "#include \"src/Core.h\"")]);
        computer.write("p/split.h", "#define SPLIT 0");
        check_follows(&computer, "third/Eigen/src/Core.h", "#define CORE @");
        check_follows(&computer, "split.h", "#define SPLIT (@ - 1)");
        computer.write("p/extra.h", "");
        assert_eq!(computer.prints(&["p"]), "101");
    }
}

#[test]
fn an_edit_remakes_only_what_read_it_even_through_an_archive_and_an_unwrapped_compiler() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let makefile = "CC = /usr/bin/gcc\napp: main.o libv.a\n\t$(CC) $^ -o $@\nlibv.a: v.o\n\tar rcs $@ $^\n";
    let v = "#include \"v.h\"\nint v(void) { return VALUE; }";
    computer.write_all("p", &[("Makefile", makefile), ("main.c", CALLS_V), ("v.c", v), ("v.h", "#define VALUE 1")]);
    assert!(build_log(&computer).contains("main.c"));
    computer.write("p/v.h", "#define VALUE oops");
    computer.json(&["build", "p"]).expect(1);
    computer.write("p/v.h", "#define VALUE 2");
    let log = build_log(&computer);
    assert!(log.contains("v.c") && !log.contains("main.c"), "{log}");
    assert_eq!(computer.prints(&["p"]), "2");
}

#[test]
fn a_script_that_goes_on_after_a_compile_error_runs_no_old_program() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let script =
        "#!/bin/sh\ncc test.c -o test 2>/dev/null || echo no such feature\ncc main.c -o app\ncp app copy; echo done\n";
    computer.write_all("p", &[("kernelpad.toml", "command = './build.sh'"), ("build.sh", script), ("test.c", "no")]);
    computer.write("p/main.c", "int main() { return 3; }");
    computer.json(&["run", "p", "--program", "copy"]).expect(3);
    computer.write("p/main.c", "int main() { return oops; }");
    for _ in 0..2 {
        let run = computer.json(&["run", "p", "--program", "copy"]).expect(1);
        assert!(run.events("exit").is_empty() && run.events("diagnostic")[0]["file"] == "main.c");
    }
    computer.write("p/main.c", "int main() { return 4; }");
    computer.json(&["run", "p", "--program", "copy"]).expect(4);
}

#[test]
fn half_a_file_from_a_failed_recipe_is_not_taken_for_a_whole_one() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    let makefile = "app: main.c gen.h\n\tcc -include gen.h main.c -o app\n\
        gen.h:\n\techo '#define VALUE 0' >gen.h; test -e ~/works || ! echo 'spec:3: error: bad' \n\techo '#define \
        VALUE 1' >gen.h\n";
    computer.write_all("p", &[("Makefile", makefile), ("main.c", PRINTS_VALUE)]);
    computer.json(&["build", "p"]).expect(1);
    std::fs::write(sshd.path("home/works"), "").unwrap();
    assert_eq!(computer.prints(&["p"]), "1");
}

#[test]
fn nvcc_is_found_however_the_makefile_spells_it() {
    let source = "#include <stdio.h>\nint main() {\n#if defined KERNELPAD_PROBE_H && defined __CUDACC_DEBUG__\n\
        puts(\"probed\");\n#endif\n}\n";
    for root in [toolkit(NEW_CUDA), "/no/such/folder".into()] {
        let (computer, _sshd) = Computer::with_target(NEW_CUDA);
        // The recipes keep their own shell: dash's echo makes a line end of \n, where bash's does not.
        let makefile =
            format!("ROOT = {root}\nBIN = $(ROOT)/bin\napp: a.cu\n\t$(BIN)/nvcc a.cu -o app\n\t@echo 'one\\ntwo'\n");
        computer.write_all("p", &[("Makefile", &makefile), ("a.cu", source)]);
        let run = computer.json(&["run", "p", "--config", "debug"]).unremarkable();
        assert_eq!(run.texts("host_line"), ["probed"]);
        assert!(run.texts("build_log").join("\n").ends_with(&computer.by_hand("echo 'one\\ntwo'")));
    }
}

#[test]
fn a_build_that_compiles_no_kernel_into_its_program_gets_no_warning() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let makefile = "app: main.c k.ptx\n\tcc -DVALUE=1 main.c -o app\nk.ptx: k.cu\n\tnvcc -ptx k.cu\n";
    computer.write_all("p", &[("Makefile", makefile), ("main.c", PRINTS_VALUE), ("k.cu", "__global__ void k() {}")]);
    computer.write("p/for_nvrtc.cu", "__global__ void other() {}");
    assert_eq!(computer.prints(&["p"]), "1");
}

#[test]
fn asserts_stay_on_unless_the_project_turns_them_off() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let main =
        "#include <assert.h>\nint main() { int checked = 0; assert(checked = 1); return checked + 10 * __OPTIMIZE__; }";
    computer.write_all("p", &[("CMakeLists.txt", CMAKE), ("main.c", main)]);
    computer.json(&["run", "p"]).expect(11);
    computer.write(
        "p/CMakeLists.txt",
        format!("{CMAKE}if(NOT CMAKE_BUILD_TYPE)\nset(CMAKE_BUILD_TYPE Release)\nendif()\n"),
    );
    computer.json(&["run", "p"]).expect(10);
}

#[test]
fn a_change_is_followed_through_a_pipe_an_included_makefile_and_a_side_product() {
    let generator = "#include <stdio.h>\nint main() { puts(\"@\"); }";
    let reads_file = "#include <stdlib.h>\nint main() { return system(\"./side\"); }";
    for (rules, main) in [
        (
            "app: main.c v.h\n\tcc -include v.h main.c -o app\nv.h: gen\n\t./gen | sed 's/^/#define VALUE /' >v.h\n",
            PRINTS_VALUE,
        ),
        (
            "app: main.c\n\tcc -DVALUE=$(V) main.c -o app\n-include v.mk\nv.mk: gen\n\techo V=`./gen` >v.mk\n",
            PRINTS_VALUE,
        ),
        ("app: main.c\n\tcc gen.c -o side; cc main.c -o app\n", reads_file),
    ] {
        let (computer, _sshd) = Computer::with_target(NEW_CUDA);
        computer.write_all("p", &[("Makefile", rules), ("main.c", main)]);
        for value in ["1", "2", "1"] {
            computer.write("p/gen.c", generator.replace('@', value));
            assert_eq!(computer.prints(&["p", "--program", "app"]), value, "{rules}");
        }
    }
}

#[test]
fn an_old_library_is_made_again_however_make_goes_into_its_folder() {
    for recipe in ["cd lib && make", "make -C lib", "$(MAKE) -C lib"] {
        let (computer, _sshd) = Computer::with_target(NEW_CUDA);
        let makefile = format!("app: main.c stamp\n\tcc main.c lib/libv.a -o app\nstamp:\n\t{recipe} && touch stamp\n");
        let inner = "libv.a: v.o\n\tar rcs $@ $^\n";
        computer.write_all("p", &[("Makefile", &makefile), ("lib/Makefile", inner), ("main.c", CALLS_V)]);
        computer.by_hand("echo 'int v(void) { return 9; }' >old.c; cc -c old.c; ar rcs p/lib/libv.a old.o");
        check_follows(&computer, "lib/v.c", "int v(void) { return @; }");
    }
}

#[test]
fn a_library_that_make_has_no_source_for_is_used_as_it_is() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let makefile = "app: main.c libv.a\n\tcc $^ -o app\nlibv.a:\n\techo Download it first; false\n";
    computer.write_all("p", &[("Makefile", makefile), ("main.c", CALLS_V)]);
    computer.by_hand("echo 'int v(void) { return 9; }' >old.c; cc -c old.c; ar rcs p/libv.a old.o");
    assert_eq!(computer.prints(&["p"]), "9");
}

#[test]
fn cmake_makes_an_outdated_file_among_the_sources_again() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let rule = "add_custom_command(OUTPUT ${CMAKE_SOURCE_DIR}/gen.h DEPENDS gen.in\n\
        COMMAND cp ${CMAKE_SOURCE_DIR}/gen.in ${CMAKE_SOURCE_DIR}/gen.h)\ntarget_sources(app PRIVATE gen.h)\n";
    let main = format!("#include \"gen.h\"\n{PRINTS_VALUE}");
    computer.write_all("p", &[("CMakeLists.txt", &format!("{CMAKE}{rule}")), ("main.c", &main)]);
    computer.by_hand("echo '#define VALUE 9' >p/gen.h; touch -d yesterday p/gen.h");
    check_follows(&computer, "gen.in", "#define VALUE @\n");
}

#[test]
fn objects_outside_the_copy_are_made_again() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let makefile = "app: $(HOME)/main.o\n\tcc $^ -o app\n$(HOME)/main.o: main.c\n\tcc -include v.h -c $^ -o $@\n";
    computer.write_all("p", &[("Makefile", makefile), ("main.c", PRINTS_VALUE)]);
    check_follows(&computer, "v.h", "#define VALUE @");
}

#[test]
fn a_generator_is_not_run_in_the_place_of_a_program_that_did_not_compile() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let settings = "command = 'cc gen.c -o gen; ./gen; cc main.c -o app; true'";
    computer.write_all("p", &[("kernelpad.toml", settings), ("gen.c", "int main() {}"), ("main.c", "oops")]);
    assert!(computer.json(&["run", "p"]).expect(1).events("exit").is_empty());
}

#[test]
fn a_feature_test_with_a_new_name_each_time_does_not_fail_a_renamed_program() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write("p/main.c", PRINTS_VALUE);
    let makefile = "HAS := $(shell t=`mktemp`.c; echo no >$$t; cc $$t 2>/dev/null)\n\
        app@: main.c\n\tcc -DVALUE=@ main.c -o app@\n";
    check_follows(&computer, "Makefile", makefile);
}

#[test]
fn the_toolkits_folder_can_be_worked_out_from_nvccs_path() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let makefile = "NVCC := $(shell which nvcc)\nROOT := $(shell dirname $(shell dirname $(NVCC)))\n\
        app: main.c\n\ttest -x $(NVCC) -a -d $(ROOT)/nvvm\n\tmkdir -p out/nvcc && cc -DVALUE=1 main.c -o \
        out/nvcc/app\n";
    computer.write_all("p", &[("Makefile", makefile), ("main.c", PRINTS_VALUE)]);
    assert_eq!(computer.prints(&["p"]), "1");
}
