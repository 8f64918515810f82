//! Peeks: their values in the preview, and their builds with real toolkits. `gpu/peek.rs` has their values on a GPU.

use serde_json::json;

use crate::support::{Computer, NEW_CUDA, OLDEST_CUDA, Outcome, fixture};

const SUMS: &str = "#include <stdio.h>
struct Body { float mass, speed; };
__global__ void k(int *count) {
    Body body = {1, 2};
    int sum = threadIdx.x + 24;
    if (count) *count = sum + body.mass;
}
int main() { k<<<1, 2>>>(0); cudaDeviceSynchronize(); puts(\"done\"); }
";

/// A peek that a comment in `fixtures/programs/peeks` asks for.
pub struct Wanted {
    pub argument: String,
    values: String,
}

/// Reads each `// peek EXPR: VALUES` of these files.
pub fn wanted_in(folder: &str, files: &[&str]) -> Vec<Wanted> {
    let mut wanted = Vec::new();
    for file in files {
        for (number, line) in (1..).zip(std::fs::read_to_string(format!("{folder}/{file}")).unwrap().lines()) {
            if let Some((expression, values)) = line.split_once("// peek ").and_then(|(_, rest)| rest.rsplit_once(':'))
            {
                wanted.push(Wanted { argument: format!("{file}:{number}:{expression}"), values: values.trim().into() });
            }
        }
    }
    assert!(!wanted.is_empty());
    wanted
}

pub fn run_with(computer: &Computer, arguments: &[&str], peeks: &[&str]) -> Outcome {
    let options: Vec<_> = peeks.iter().flat_map(|peek| ["--peek", peek]).collect();
    computer.json(&[&["run"], arguments, &options].concat())
}

/// The values of a peek, by thread and then in their order.
pub fn values_of(run: &Outcome, peek: &str) -> String {
    let mut events = run.events("peek");
    events.retain(|event| {
        let [file, expression] = ["file", "expression"].map(|field| event[field].as_str().unwrap());
        format!("{file}:{}:{expression}", event["line"]) == peek
    });
    events.sort_by_key(|event| event["thread"][0].as_u64());
    events.iter().map(|event| event["value"].as_str().unwrap()).collect::<Vec<_>>().join("; ")
}

#[track_caller]
pub fn assert_values(run: &Outcome, wanted: &[Wanted]) {
    for Wanted { argument, values } in wanted {
        assert_eq!(&values_of(run, argument), values, "{argument}");
    }
}

/// Runs `fixtures/programs/peeks` with all its peeks, which must leave what it prints as it is.
#[track_caller]
pub fn check_every_kind(run: impl Fn(&[&str]) -> Outcome) {
    let folder = fixture("peeks");
    let wanted = wanted_in(&folder, &["main.cu", "maths.cuh"]);
    let mut arguments = vec!["run", &folder];
    arguments.extend(wanted.iter().flat_map(|peek| ["--peek", &peek.argument]));
    let peeked = run(&arguments).unremarkable();
    assert_values(&peeked, &wanted);
    assert_eq!(peeked.texts("kernel_line"), ["begun, ended at line 30"; 2]);
    assert_eq!(peeked.events("kernel_line")[0]["line"], 27);
    assert_eq!(peeked.texts("host_line"), ["103 19 8"]);

    let plain = run(&["run", &folder]).unremarkable();
    assert!(plain.events("peek").is_empty());
    assert_eq!(plain.texts("host_line"), peeked.texts("host_line"));
}

#[test]
fn the_preview_shows_every_kind_of_value_before_every_kind_of_statement() {
    for compiler in ["g++", "clang++"] {
        let computer = Computer::new();
        check_every_kind(|arguments| {
            Outcome::of(computer.command(&[&["--json"], arguments].concat()).env("CXX", compiler))
        });
    }
}

#[test]
fn a_peek_is_printed_and_saved_and_its_file_stays_as_it_is() {
    let computer = Computer::new();
    let source = format!("\u{feff}// Größe\n{SUMS}").replace('\n', "\r\n");
    computer.write("p/a é.cu", &source);
    let run = run_with(&computer, &["p/a é.cu", "--save", "a.kprun"], &["p/a é.cu:7:sum", "a é.cu:7:sum"]);
    let events = run.unremarkable().events("peek");
    let second = json!({"event": "peek", "launch": 1, "block": [0, 0, 0], "thread": [1, 0, 0], "file": "a é.cu",
        "line": 7, "expression": "sum", "value": "25"});
    assert_eq!((events.len(), events[1].to_string()), (2, second.to_string()));
    assert_eq!(computer.json(&["show", "a.kprun"]).expect(0).events("peek"), events);
    assert_eq!(computer.read("p/a é.cu"), source);

    let text = computer.kernelpad(&["run", "p", "--peek", "a é.cu:7:sum ? \"a\\\\\"[1] : 0"]).expect(0).stdout;
    assert!(text.starts_with("[block 0,0,0 thread 0,0,0] a é.cu:7: sum ? \"a\\\\\"[1] : 0 = 92\n"), "{text}");
    for mistake in ["a é.cu:7", "b.cu:7:sum"] {
        computer.kernelpad(&["run", "p", "--peek", mistake]).expect(2);
    }
}

/// Each peek that is left out, as its line and message.
fn left_out(run: &Outcome) -> Vec<String> {
    let findings = run.events("finding").into_iter().filter(|finding| finding["code"] == "peek-left-out");
    findings.map(|finding| format!("{} {}", finding["line"], finding["message"].as_str().unwrap())).collect()
}

/// Returns the run of `SUMS` with one good peek among bad ones.
#[track_caller]
pub fn check_bad_peeks(computer: &Computer) -> Outcome {
    computer.write("p/a.cu", SUMS);
    let peeks = ["a.cu:6:sum++", "a.cu:8:1", "a.cu:5:missing", "a.cu:6:body", "a.cu:6:sum + 0"];
    let run = run_with(computer, &["p"], &peeks).expect(0);
    let explained = left_out(&run);
    let expected = [
        "6 The peek at `sum++` is left out: it would assign.",
        "8 The peek at `1` is left out: its line is not in a kernel",
        "5 The peek at `missing` is left out: it does not compile",
        "6 The peek at `body` is left out: values of its type cannot be shown.",
    ];
    assert_eq!(explained.len(), expected.len(), "{explained:#?}");
    assert!(explained.iter().zip(expected).all(|(found, start)| found.starts_with(start)), "{explained:#?}");
    assert!(run.events("diagnostic").is_empty() && run.event("built")["ok"] == true, "{}", run.stdout);
    assert!(!run.texts("build_log").concat().contains("error"), "{}", run.stdout);
    assert_eq!(run.texts("host_line"), ["done"]);

    // The user's own error is on the line of a peek.
    computer.write("p/a.cu", SUMS.replace("body.mass", "body.weight"));
    let broken = run_with(computer, &["p"], &["a.cu:6:sum"]).expect(1);
    assert!(left_out(&broken).is_empty() && broken.event("diagnostic")["line"] == 6, "{}", broken.stdout);
    run
}

#[test]
fn a_bad_peek_is_explained_and_the_run_goes_on() {
    let computer = Computer::new();
    assert_eq!(values_of(&check_bad_peeks(&computer), "a.cu:6:sum + 0"), "24; 25");

    computer.write("p/a.cu", SUMS);
    let run = run_with(&computer, &["p"], &["a.cu:4:1 +", "a.cu:6:sum"]).expect(0);
    run.finding("peek-left-out", "`1 +`");
    assert_eq!(values_of(&run, "a.cu:6:sum"), "24; 25");

    // An error that quotes a name tells two peeks on one line apart, so the second build is the last.
    let run = run_with(&computer, &["p"], &["a.cu:6:count", "a.cu:6:missing"]).expect(0);
    assert_eq!(run.texts("build_log"), ["Building a.cu", "Building a.cu", "Building the program"]);
    assert_eq!(values_of(&run, "a.cu:6:count"), "0x0; 0x0");
}

const HIDE_GPU: [&str; 2] = ["--env", "CUDA_VISIBLE_DEVICES="];

#[test]
fn nvcc_tells_a_bad_peek_from_the_users_error() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write("p/kernelpad.toml", "architectures = ['sm_80']");
    computer.write("p/Makefile", "a: a.cu\n\tnvcc a.cu -o a\n");
    computer.write("p/a.cu", SUMS.replace("k<<<1, 2>>>(0);", ""));
    let run = run_with(&computer, &[&["p"], &HIDE_GPU[..]].concat(), &["a.cu:5:body", "a.cu:6:missing"]).expect(0);
    let explained = left_out(&run);
    assert!(explained.len() == 2 && explained[0].contains("\"missing\" is undefined"), "{explained:#?}");

    computer.write("p/a.cu", SUMS.replace("body.mass", "body.weight"));
    let broken = run_with(&computer, &["p"], &["a.cu:6:sum"]).expect(1);
    assert!(left_out(&broken).is_empty() && broken.event("diagnostic")["line"] == 6, "{}", broken.stdout);
}

#[test]
fn every_kind_of_peek_compiles_without_a_warning() {
    let programs = [
        (OLDEST_CUDA, "peeks", &["main.cu", "maths.cuh"][..], "architectures = ['sm_53']\nflags = ['-std=c++03']"),
        (
            OLDEST_CUDA,
            "peeks",
            &["main.cu", "maths.cuh"],
            "architectures = ['sm_53']\ndefines = ['KERNELPAD_PRINTF_MACRO']",
        ),
        (OLDEST_CUDA, "peeks-modern", &["main.cu"], "architectures = ['sm_53']\nflags = ['--extended-lambda']"),
        (NEW_CUDA, "peeks-modern", &["main.cu"], "architectures = ['sm_80']\nflags = ['--extended-lambda']"),
    ];
    for (cuda, name, files, settings) in programs {
        let (computer, _sshd) = Computer::with_target(cuda);
        for file in files {
            computer.write(&format!("p/{file}"), std::fs::read(fixture(&format!("{name}/{file}"))).unwrap());
        }
        computer.write("p/kernelpad.toml", settings);
        let wanted = wanted_in(&fixture(name), files);
        let peeks: Vec<_> = wanted.iter().map(|peek| peek.argument.as_str()).collect();
        let run = run_with(&computer, &[&["p"], &HIDE_GPU[..]].concat(), &peeks);
        assert!(run.event("built")["ok"] == true && run.events("diagnostic").is_empty(), "{}", run.stdout);
        let codes: Vec<_> = run.events("finding").iter().map(|finding| finding["code"].clone()).collect();
        assert!(!codes.is_empty() && codes.iter().all(|code| code == "launch-failed"), "{}", run.stdout);
    }
}

#[test]
fn each_kind_of_build_has_the_peek_and_then_loses_it() {
    // The program looks for the peek's label in itself, since there is no GPU to run it.
    let source = "#include <stdlib.h>\n#include \"k.cuh\"\nint main(int count, char **words) {\n\
        if (count > 1) k<<<1, 1>>>(1);\nsetenv(\"SELF\", words[0], 1);\n\
        return system(\"grep -q '2 k[.]cuh' \\\"$SELF\\\"\") ? 0 : 5; }\n";
    let header = "__global__ void k(int number) {\n    __syncthreads();\n}\n";
    let cmake = "cmake_minimum_required(VERSION 3.18)\nproject(a CUDA)\nadd_executable(a main.cu)\n";
    let (computer, _sshd) = Computer::with_target(OLDEST_CUDA);
    computer.edit_target(&["--arch", "sm_53"]);
    for (folder, build_file) in [
        ("nvcc", ("notes.txt", "")),
        ("make", ("Makefile", "a: main.cu\n\tnvcc main.cu -o a\n")),
        ("cmake", ("CMakeLists.txt", cmake)),
    ] {
        computer.write_all(folder, &[("main.cu", source), ("k.cuh", header), build_file]);
        run_with(&computer, &[folder], &["k.cuh:2:number"]).expect(5);
        run_with(&computer, &[folder], &[]).expect(0);
    }
}

#[test]
fn what_a_peek_reads_is_no_flaw_on_the_preview() {
    let source = "__global__ void k(int *out) { __shared__ int own[4];\n\
        own[threadIdx.x] = 1;\n\
        __syncthreads();\n\
        out[threadIdx.x] = own[3 - threadIdx.x]; }\n\
        int main() { int *out; cudaMalloc(&out, 16); k<<<1, 4>>>(out); cudaDeviceSynchronize(); }";
    let computer = Computer::new();
    computer.write("a.cu", source);
    let peeks = ["a.cu:2:own[threadIdx.x]", "a.cu:3:own[3 - threadIdx.x]", "a.cu:4:out[threadIdx.x]"];
    assert_eq!(run_with(&computer, &["a.cu"], &peeks).unremarkable().events("peek").len(), 12);
}
