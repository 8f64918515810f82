//! What an earlier build or run has left, here or on the target, never stands in for what the sources say.

use super::{CALLS_V, PRINTS_VALUE, RUNS_SHELL, SHELL_MAKEFILE, pairs};
use crate::support::{Computer, NEW_CUDA};

const USES_GENERATED: &str = "app: main.c gen.h\n\tcc -include gen.h main.c -o app\n";

#[test]
fn a_generated_header_that_lies_here_too_follows_a_flag() {
    let from_template = "gen.h: gen.in\n\tsed s/%/$(V)/ gen.in >gen.h\n";
    for (rule, file, text) in [
        (from_template, "flags.mk", "V = @"),
        (from_template, "kernelpad.toml", "options = ['V=@']"),
        ("gen.h: gen.in\n\tsed s/%/`cat version`/ gen.in >gen.h\n", "version", "@"),
        ("V := $(shell cut -c 4 also.h)\ngen.h:\n\techo '#define VALUE $(V)' >gen.h\n", "also.h", "// @"),
    ] {
        let (computer, _sshd) = Computer::with_target(NEW_CUDA);
        let makefile = format!("-include flags.mk\n{USES_GENERATED}{rule}");
        computer.write_all("p", &[("Makefile", &makefile), ("main.c", PRINTS_VALUE), ("gen.in", "#define VALUE %")]);
        computer.by_hand("touch -d '1 hour ago' p/*; echo '#define VALUE 9' >p/gen.h; touch -d '1 minute ago' p/gen.h");
        for value in ["1", "2"] {
            computer.write(&format!("p/{file}"), text.replace('@', value));
            assert_eq!([computer.prints(&["p"]), computer.prints(&["p"])], [value; 2], "{file}");
        }
        assert_eq!(computer.fetched(), []);
    }
}

#[test]
fn settings_that_make_only_copies_where_they_are_missing_stand() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.by_hand("mkdir p; echo '#define VALUE 9' >p/gen.h; touch -d yesterday p/gen.h");
    let makefile = format!("{USES_GENERATED}gen.h:\n\tcp default.h $@\n");
    computer.write_all("p", &[("Makefile", &makefile), ("main.c", PRINTS_VALUE), ("default.h", "#define VALUE 1")]);
    assert_eq!(computer.prints(&["p"]), "9");
}

#[test]
fn a_generated_header_is_used_with_a_warning_only_where_the_target_cannot_make_it() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write_all("p", &[("gen.in", "#error from the template"), ("gen.h", "#define VALUE 9")]);
    computer.by_hand("touch -d '2 days ago' p/gen.in; touch -d yesterday p/gen.h");
    computer.write("p/Makefile", format!("{USES_GENERATED}gen.h: gen.in\n\tno-such-generator gen.in >gen.h\n"));
    for (main, printed) in [("VALUE", "9"), ("VALUE", "9"), ("VALUE + 1", "10")] {
        computer.write("p/main.c", PRINTS_VALUE.replace("VALUE", main));
        let run = computer.json(&["run", "p"]).expect(0);
        run.finding("not-remade", "gen.h");
        assert_eq!(run.texts("host_line"), [printed]);
        assert!(run.events("diagnostic").is_empty());
    }
    assert_eq!(computer.fetched(), []);

    // An error in what was made is no reason to go back to the old file.
    computer.write("p/Makefile", format!("{USES_GENERATED}gen.h: gen.in\n\tcp gen.in gen.h\n"));
    assert!(computer.json(&["run", "p"]).expect(1).events("exit").is_empty());
}

#[test]
fn an_old_library_is_not_linked_in_the_place_of_a_source_that_did_not_compile() {
    for (library, makes_it) in [
        ("libv.a", "cc -c v.c && ar rcs libv.a v.o"),
        ("libv.a", "cc -c v.c 2>/dev/null; cc -c other.c; ar rcs libv.a *.o"),
        ("libv.so", "cc -shared -s v.c -o libv.so"),
    ] {
        let (computer, _sshd) = Computer::with_target(NEW_CUDA);
        let script = format!("{makes_it}\ncc main.c ./{library} -o app\n");
        let settings = ("kernelpad.toml", "command = 'sh build.sh'");
        computer.write_all("p", &[settings, ("build.sh", &script), ("main.c", CALLS_V), ("other.c", "")]);
        computer.by_hand("cd p; echo 'int v(void) { return 9; }' >v.c; sh build.sh; rm -f app *.o");
        for value in ["1", "2"] {
            computer.write("p/v.c", "int v(void) { return oops; }");
            for _ in 0..2 {
                assert!(computer.json(&["run", "p"]).expect(1).events("exit").is_empty(), "{makes_it}");
            }
            computer.write("p/v.c", format!("int v(void) {{ return {value}; }}"));
            assert_eq!(computer.prints(&["p"]), value, "{makes_it}");
        }
    }
}

#[test]
fn an_old_header_is_not_used_in_the_place_of_one_whose_generator_did_not_compile() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let settings = "command = 'cc gen.c -o ~/gen && ~/gen >gen.h; cc -include gen.h main.c -o app'";
    computer.write_all("p", &[("kernelpad.toml", settings), ("main.c", PRINTS_VALUE), ("gen.h", "#define VALUE 9")]);
    computer.write("p/gen.c", "#include <stdio.h>\nint main() { puts(\"#define VALUE 1\"); }");
    assert_eq!(computer.prints(&["p"]), "1");
    computer.write("p/gen.c", "oops");
    assert!(computer.json(&["run", "p"]).expect(1).events("exit").is_empty());
}

#[test]
fn a_failed_feature_test_beside_a_vendors_library_is_no_failure() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let settings = "command = 'cc test.c 2>/dev/null; cc main.c libv.a -o app'";
    computer.write_all("p", &[("kernelpad.toml", settings), ("main.c", CALLS_V), ("test.c", "no")]);
    computer.by_hand("echo 'int v(void) { return 9; }' >selftest.c; cc -c selftest.c; ar rcs p/libv.a selftest.o");
    assert_eq!(computer.prints(&["p"]), "9");
}

#[test]
fn a_header_that_changes_on_the_target_after_the_copy_was_looked_over_is_not_built_in() {
    for build in [&[][..], &[("Makefile", SHELL_MAKEFILE)]] {
        let (computer, sshd) = Computer::with_target(NEW_CUDA);
        computer.write_all("p", &[build, &[("shell.c", RUNS_SHELL), ("value.h", "#define VALUE 1\n")]].concat());
        let header = computer.copy_folder().join("value.h");
        let late_write =
            format!("[ -e ~/once ] || {{ touch ~/once; echo '#define VALUE 9' >'{}'; }}", header.display());
        computer.write_program("bin/flock", &format!("{late_write}; exec /usr/bin/flock \"$@\""));
        sshd.set_profile(&format!("PATH={}:$PATH", computer.path("bin").display()));
        computer.write("p/shell.c", format!("#include \"value.h\"\n{PRINTS_VALUE}"));
        for _ in 0..2 {
            assert_eq!(computer.json(&["run", "p"]).expect(0).texts("host_line"), ["1"]);
        }
        assert_eq!(computer.fetched(), pairs(&[("set-aside/1/value.h", "#define VALUE 9")]));
    }
}

#[test]
fn a_source_that_is_deleted_on_the_target_while_a_build_waits_is_sent_again() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    let makefile = "app: $(wildcard *.c)\n\tcc $^ -o app\n";
    computer.write_all("p", &[("Makefile", makefile), ("shell.c", RUNS_SHELL), ("v.c", "int v(void) { return 1; }")]);
    let source = computer.copy_folder().join("v.c");
    // The first try for the lock finds it taken.
    let waits = format!(
        "[ -e ~/once ] || {{ touch ~/once; rm '{}'; [ \"$1\" != -n ] || exit 1; }}; exec /usr/bin/flock \"$@\"",
        source.display()
    );
    computer.write_program("bin/flock", &waits);
    sshd.set_profile(&format!("PATH={}:$PATH", computer.path("bin").display()));
    computer.write("p/shell.c", CALLS_V);
    assert_eq!(computer.prints(&["p"]), "1");
}
