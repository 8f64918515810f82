//! Files above the project that a Makefile uses, however it spells their names.

use super::CALLS_V;
use crate::support::{Computer, NEW_CUDA};

const LINKS: &str = "\tcc $(CFLAGS) $^ -o app\n";

/// The project is `p`. Its program prints 1, or 2 where it gets `options.mk` or `extra.c`.
fn write_tree(computer: &Computer, top: &str, makefile: &str) {
    let v = "#include \"v.h\"\nint extra __attribute__((weak));\nint v(void) { return VALUE + extra; }";
    let files = [
        ("p/Makefile", makefile),
        ("p/main.c", CALLS_V),
        ("shared/v.c", v),
        ("shared/v.h", "#ifndef VALUE\n#define VALUE 1\n#endif\n"),
        ("more/extra.c", "int extra = 1;"),
        ("options.mk", "CFLAGS = -DVALUE=2"),
        ("rules.mk", &format!("app: main.c $(ROOT)/shared/v.c\n{LINKS}")),
    ];
    computer.write_all(top, &files);
}

#[test]
fn what_make_finds_above_the_project_by_hand_is_offered() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let forms = [
        "include $(ROOT)/rules.mk\n".to_owned(),
        "include $(ROOT)/rules.mk\n-include $(ROOT)/options.mk\n".into(),
        "include $(ROOT)/rules.mk $(wildcard $(ROOT)/options.mk)\n".into(),
        format!("VPATH = ../shared\napp: main.o v.o\n{LINKS}"),
        format!("VPATH = $(ROOT)/more $(ROOT)/shared\napp: main.o v.o extra.o\n{LINKS}"),
        format!("vpath %.c $(ROOT)/shared\napp: main.c v.c\n{LINKS}"),
        format!("app: main.o v.o\n{LINKS}%.o: $(ROOT)/shared/%.c\n\tcc -c $< -o $@\n"),
        format!("app: main.c $(wildcard ../shared/*.c)\n{LINKS}"),
        format!("app: main.c $(foreach part,shared more,$(wildcard $(abspath $(ROOT))/$(part)/*.c))\n{LINKS}"),
        format!("app: main.c ../shared/v.c $(wildcard $(ROOT)/m*/*.c)\n{LINKS}"),
    ];
    for (number, form) in forms.iter().enumerate() {
        let top = format!("top{number}");
        let project = format!("{top}/p");
        write_tree(&computer, &top, &format!("ROOT = ..\n{form}"));
        let expected = computer.by_hand(&format!("cp -r {top} hand{number}; cd hand{number}/p; make -s; ./app"));
        let first = computer.json(&["run", &project]);
        let is_offered = first.events("finding").iter().any(|finding| finding["remedy"].is_string());
        assert!(is_offered || first.texts("host_line") == [&*expected], "{form}{}", first.stdout);
        computer.json(&["fix", &project]).expect(0);
        assert_eq!(computer.prints(&[&project]), expected, "{form}");
    }
}

#[test]
fn a_header_folder_above_the_project_is_offered() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    write_tree(&computer, ".", &format!("ROOT = ..\nCFLAGS = -I $(ROOT)/shared\napp: main.c\n{LINKS}"));
    computer.write("p/main.c", format!("#include <v.h>\n{}", super::PRINTS_VALUE));
    computer.json(&["run", "p"]).expect(1).finding("missing-header", "../shared");
    computer.json(&["fix", "p"]).expect(0);
    assert_eq!(computer.prints(&["p"]), "1");
}

#[test]
fn what_a_build_makes_above_the_project_and_hidden_files_there_are_not_offered() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let makefile = "OUT = ..\nOLD := $(wildcard $(OUT)/out/* $(OUT)/.secret $(OUT)/private/* $(OUT)/absent/*)\n\
        $(OUT)/out/app: main.c\n\tmkdir -p $(@D) && cc -MMD -DVALUE=1 main.c -o $@\n-include $(OUT)/out/app.d\n";
    computer.write_all("p", &[("Makefile", makefile), ("main.c", super::PRINTS_VALUE)]);
    computer.write_all(".", &[(".secret", "key"), ("private/.key", "key")]);
    computer.by_hand("make -C p");
    computer.json(&["build", "p"]).unremarkable();
}
