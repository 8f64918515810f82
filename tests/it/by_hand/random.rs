//! Random edits, renames, mode changes, stops and detached runs. After each, the program prints what a clean build
//! by hand does, and every file that a run wrote is still there.
//!
//! `KERNELPAD_RANDOM_STEPS` and `KERNELPAD_RANDOM_SEED` make a longer or another series.

use std::collections::BTreeSet;
use std::fs;
use std::time::Duration;

use fastrand::Rng;

use crate::support::{Computer, Live, NEW_CUDA, toolkit};

/// Prints the sum of its parts. With an argument it also runs that as a command.
const MAIN: &str = "#include <stdio.h>\n#include <stdlib.h>\n#include \"shared.h\"\nlong sum;\n\
    int main(int count, char **words) {\n\
    printf(\"%ld %d %d %d\\n\", sum, SHARED, FLAG, GENERATED); fflush(stdout);\n\
    return count > 1 && system(words[1]); }\n";
const SHARED: &str = "#if __has_include(\"optional.h\")\n#include \"optional.h\"\n#else\n#define OPTIONAL 0\n#endif\n\
    #define SHARED (@ + OPTIONAL)\n";
/// It lists no header, and links whatever objects it finds.
const MAKEFILE: &str = "include settings\nCFLAGS = -DFLAG=$(FLAG) -DGENERATED=$$(./generate 2>/dev/null || echo 0)\n\
    app: main.o libparts.a\n\tcc main.o -Wl,--whole-archive libparts.a -Wl,--no-whole-archive -o app\n\
    libparts.a: $(patsubst %.c,%.o,$(wildcard parts/*.c))\n\tar rcs $@ parts/*.o\n";
const CMAKE: &str = "cmake_minimum_required(VERSION 3.10)\nproject(p C)\ninclude(settings)\n\
    execute_process(COMMAND sh -c \"./generate || echo 0\" WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}\n\
    OUTPUT_VARIABLE GENERATED OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)\n\
    add_definitions(-DFLAG=${FLAG} -DGENERATED=${GENERATED})\n\
    file(GLOB PARTS parts/*.c)\nadd_executable(app main.c ${PARTS})\n";

#[derive(Debug, Clone, Copy, PartialEq)]
enum System {
    Nvcc,
    Make,
    Cmake,
}

struct Series {
    computer: Computer,
    system: System,
    random: Rng,
    flag: u32,
    parts: Vec<String>,
    /// What runs have written. Each text is unlike any other.
    results: BTreeSet<String>,
}

impl Series {
    fn number(&mut self) -> u32 {
        // Few enough that an edit often brings back an earlier text.
        self.random.u32(1..4)
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        self.computer.write(&format!("p/{name}"), text);
    }

    fn set_flag(&mut self) {
        self.flag = self.number();
        let flag = self.flag;
        match self.system {
            System::Nvcc => self.write("kernelpad.toml", format!("defines = ['FLAG={flag}', 'GENERATED=0']")),
            System::Make => self.write("settings", format!("FLAG = {flag}")),
            System::Cmake => self.write("settings", format!("set(FLAG {flag} CACHE STRING \"\")")),
        }
    }

    fn write_part(&mut self, name: &str) {
        let term = format!("{} * SHARED * FLAG", 10_u32.pow(self.number()));
        let part = format!(
            "#include \"../shared.h\"\nextern long sum;\n__attribute__((constructor)) static void add() {{ sum += \
                {term}; }}\n"
        );
        self.write(name, part);
    }

    fn edit_header(&mut self) {
        let text = SHARED.replace('@', &self.number().to_string());
        self.write("shared.h", text);
    }

    fn change_parts(&mut self, step: usize) -> &'static str {
        let name = format!("parts/{step}.c");
        let index = self.random.usize(..self.parts.len());
        let old = self.computer.path(&format!("p/{}", self.parts[index]));
        match self.random.u8(..3) {
            0 if self.parts.len() > 1 => {
                fs::remove_file(old).unwrap();
                self.parts.remove(index);
                "remove a source"
            }
            1 if self.parts.len() < 4 => {
                self.write_part(&name);
                self.parts.push(name);
                "add a source"
            }
            _ => {
                fs::rename(old, self.computer.path(&format!("p/{name}"))).unwrap();
                self.parts[index] = name;
                "rename a source"
            }
        }
    }

    /// A command that writes a new result, in a file of its own or at the end of one that the project has too.
    fn command_that_writes(&mut self, step: usize) -> String {
        let text = format!("result-{step}");
        let file = if self.random.bool() { "table.csv".into() } else { format!("out/{step}") };
        self.results.insert(text.clone());
        format!("mkdir -p out; echo {text} >>{file}")
    }

    fn take_step(&mut self, step: usize) -> &'static str {
        match self.random.u8(..12) {
            0 => {
                self.edit_header();
                "edit a header"
            }
            1 => {
                let name = self.parts[self.random.usize(..self.parts.len())].clone();
                self.write_part(&name);
                "edit a source"
            }
            2 => {
                self.set_flag();
                "edit a flag"
            }
            3 => self.change_parts(step),
            4 => {
                self.computer.set_mode("p/generate", if self.random.bool() { 0o755 } else { 0o644 });
                "change a mode"
            }
            5 => {
                if fs::remove_file(self.computer.path("p/optional.h")).is_err() {
                    self.write("optional.h", "#define OPTIONAL 5");
                }
                "add or remove an optional header"
            }
            6 => {
                self.edit_header();
                let mut build = Live::start(&mut self.computer.command(&["--json", "build", "p"]));
                build.wait_for("connected");
                std::thread::sleep(Duration::from_millis(self.random.u64(..400)));
                build.signal(if self.random.bool() { "INT" } else { "KILL" });
                build.finish();
                "stop a build"
            }
            7 => {
                let command = format!("sleep 0.{}; {}", self.number(), self.command_that_writes(step));
                self.computer.json(&["run", "p", "--detach", "--", &command]).expect(0);
                self.set_flag();
                self.computer.json(&["build", "p"]).expect(0);
                self.computer.json(&["run", "p", "--attach"]).expect(0);
                "build during a detached run"
            }
            8 => {
                let command = self.command_that_writes(step);
                self.computer.json(&["run", "p", "--config", "debug", "--", &command]).expect(0);
                "write a result in another configuration"
            }
            9 => {
                self.write("table.csv", format!("edited in step {step}\n"));
                "edit a file that runs write too"
            }
            10 => {
                self.write("shared.h", "#error broken");
                self.computer.json(&["run", "p"]).expect(1);
                self.edit_header();
                "break the build and mend it"
            }
            _ => {
                self.computer.json(&["clean", "p"]).expect(0);
                "clean"
            }
        }
    }

    fn printed_by_hand(&self) -> String {
        let build = match self.system {
            System::Nvcc => {
                format!("{}/bin/nvcc -DFLAG={} -DGENERATED=0 main.c parts/*.c -o app", toolkit(NEW_CUDA), self.flag)
            }
            System::Make => "make".into(),
            System::Cmake => "cmake . && make".into(),
        };
        self.computer.by_hand(&format!("rm -rf clean; cp -a p clean; cd clean; {{ {build}; }} >&2; ./app"))
    }
}

fn check(system: System) {
    let setting = |name, usual| std::env::var(name).map_or(usual, |text| text.parse().unwrap());
    let seed = setting("KERNELPAD_RANDOM_SEED", 1) * 3 + system as usize;
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let random = Rng::with_seed(seed as u64);
    let parts = vec!["parts/first.c".to_owned()];
    let mut series = Series { computer, system, random, flag: 0, parts, results: BTreeSet::new() };
    series.computer.write_all("p", &[("main.c", MAIN), ("generate", "#!/bin/sh\necho 7"), ("table.csv", "")]);
    match system {
        System::Nvcc => {}
        System::Make => series.write("Makefile", MAKEFILE),
        System::Cmake => series.write("CMakeLists.txt", CMAKE),
    }
    series.write_part("parts/first.c");
    series.edit_header();
    series.set_flag();

    let mut history = Vec::new();
    for step in 0..setting("KERNELPAD_RANDOM_STEPS", 12) {
        history.push(series.take_step(step));
        let printed = series.computer.json(&["run", "p"]).expect(0).texts("host_line");
        assert_eq!(printed, [series.printed_by_hand()], "{system:?}, seed {seed}, after {history:?}");
        let fetched = series.computer.fetched();
        let found: BTreeSet<_> = fetched.iter().flat_map(|(_, text)| text.lines()).collect();
        let lost: Vec<_> = series.results.iter().filter(|text| !found.contains(text.as_str())).collect();
        assert!(lost.is_empty(), "{system:?}, seed {seed} lost {lost:?} after {history:?}");
    }
}

#[test]
fn with_nvcc() {
    check(System::Nvcc);
}

#[test]
fn with_make() {
    check(System::Make);
}

#[test]
fn with_cmake() {
    check(System::Cmake);
}
