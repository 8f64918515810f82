//! Trace's build, as far as it can be seen without a GPU, and saved traces.

use std::collections::BTreeMap;

use regex::Regex;

use crate::support::{Computer, EVERY_CUDA, JETPACK_6_CUDA, NEW_CUDA, OLDEST_CUDA, Outcome, in_repo, toolkit};

/// Makes a program leave a copy of itself.
const KEEPS_ITSELF: &str = "\n#include <stdlib.h>\nstatic int kept = system(\"cp /proc/$PPID/exe \\\"$KEEP\\\"\");\n";

fn tool(computer: &Computer, cuda: &str, name: &str, arguments: &[&str]) -> String {
    Outcome::of(computer.program(&format!("{}/bin/{name}", toolkit(cuda))).args(arguments)).expect(0).stdout
}

/// The findings' codes, without repeats.
fn codes(outcome: &Outcome) -> Vec<String> {
    let mut codes: Vec<_> =
        outcome.events("finding").iter().map(|found| found["code"].as_str().unwrap().into()).collect();
    codes.dedup();
    codes
}

/// Builds a fixture for Trace, and leaves the program at `traced`.
fn build_traced(computer: &Computer, name: &str, options: &[&str]) {
    let source = std::fs::read_to_string(in_repo(&format!("tests/fixtures/trace/{name}"))).unwrap();
    let file = computer.write(name, source + KEEPS_ITSELF);
    let keep = format!("KEEP={}", computer.path("traced").display());
    let outcome = computer.json(&[&["trace", &file, "--env", &keep], options].concat());
    assert_eq!(codes(&outcome), ["launch-failed", "not-traced"].map(String::from), "{}", outcome.stdout);
    assert!(!outcome.stdout.contains("does not fit") && outcome.events("diagnostic").is_empty(), "{}", outcome.stdout);
}

/// Each kernel's own accesses, sorted.
fn accesses(ptx: &str) -> BTreeMap<String, Vec<String>> {
    let kernel = Regex::new(r"(?s)\.entry (\w+)(.*?)\n\}").unwrap();
    let access = Regex::new(r"\b((?:ld|st|atom|red)\.\S*)\s[^;]*;").unwrap();
    let own_accesses = |body: &str| {
        let own =
            access.captures_iter(body).filter(|found| !found[0].contains("kernelpad") && !found[1].contains(".param"));
        // A generic access to global memory is the same access.
        let mut own: Vec<_> = own.map(|found| found[1].replace(".global", "")).collect();
        own.sort();
        own
    };
    kernel.captures_iter(ptx).map(|found| (found[1].to_owned(), own_accesses(&found[2]))).collect()
}

#[test]
fn marks_change_no_access() {
    for (cuda, arch) in [(OLDEST_CUDA, "sm_72"), (NEW_CUDA, "sm_87")] {
        let (computer, _sshd) = Computer::with_target(cuda);
        computer.edit_target(&["--arch", arch]);
        build_traced(&computer, "habits.cu", &["--kernel", "coalesced"]);
        let traced = tool(&computer, cuda, "cuobjdump", &["-ptx", "traced"]);
        assert!(traced.contains("kernelpad_trace_mark") && !traced.contains("[kernelpad_mark]"));
        tool(&computer, cuda, "nvcc", &["-ptx", "-arch", arch, "habits.cu", "-o", "plain.ptx"]);
        let plain = accesses(&computer.read("plain.ptx"));
        assert_eq!(plain.len(), 34);
        assert_eq!(accesses(&traced), plain);
    }
}

/// A warp that yields falls apart, and no longer makes the plain build's requests.
#[test]
fn traced_code_lets_no_warp_yield() {
    for (cuda, arch) in [(OLDEST_CUDA, "sm_72"), (JETPACK_6_CUDA, "sm_87"), (NEW_CUDA, "sm_75")] {
        let (computer, _sshd) = Computer::with_target(cuda);
        computer.edit_target(&["--arch", arch]);
        build_traced(&computer, "habits.cu", &[]);
        let code = tool(&computer, cuda, "cuobjdump", &["-sass", "traced"]);
        assert!(code.contains("MATCH") && !code.contains("YIELD"), "{cuda} {arch}");
    }
}

/// With 32 registers, Trace's functions spill so much that a long launch takes minutes.
#[test]
fn relocatable_code_is_traced_with_as_many_registers_as_a_full_block_allows() {
    let kernel = "__global__ void k(float *a) { a[threadIdx.x] += 1; }\nint main() { k<<<1, 1024>>>(0); }\n";
    let registers = Regex::new(r"_Z1kPf:\s+REG:(\d+)").unwrap();
    for (cuda, arch, allowed) in [(NEW_CUDA, "sm_90", 33..=64), (OLDEST_CUDA, "sm_53", 1..=32)] {
        let (computer, _sshd) = Computer::with_target(cuda);
        computer.edit_target(&["--arch", arch]);
        let source = format!("{kernel}{KEEPS_ITSELF}");
        computer.write_all("p", &[("a.cu", &source), ("kernelpad.toml", "flags = [\"-rdc=true\"]\n")]);
        computer.json(&["trace", "p", "--env", &format!("KEEP={}", computer.path("traced").display())]);
        let usage = tool(&computer, cuda, "cuobjdump", &["-res-usage", "traced"]);
        let found = registers.captures(&usage).unwrap();
        assert!(allowed.contains(&found[1].parse::<i32>().unwrap()), "{usage}");
    }
}

#[test]
fn every_toolkit_compiles_follows_marks() {
    for cuda in EVERY_CUDA {
        let (computer, _sshd) = Computer::with_target(cuda);
        computer.edit_target(&["--arch", if cuda == OLDEST_CUDA { "sm_53" } else { "sm_87" }]);
        build_traced(&computer, "stories.cu", &["--follow", "0", "0", "--", "kinds"]);
    }
    // From Blackwell on, another compiler writes the PTX.
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.edit_target(&["--arch", "sm_120"]);
    build_traced(&computer, "stories.cu", &["--follow", "0", "0", "--", "kinds"]);
    let ptx = tool(&computer, NEW_CUDA, "cuobjdump", &["-ptx", "traced"]);
    assert!(!Regex::new(r"kernelpad_(mark|low|high)\b").unwrap().is_match(&ptx));
}

#[test]
fn marks_that_do_not_compile_are_dropped_and_the_users_errors_are_not() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    // A lambda that is called while compiling may hold no volatile store.
    let constant = "__global__ void k(int *out) {\n auto two = [] { return 2; };\n static_assert(two() == 2);\n}\n\
                    int main() { k<<<1, 1>>>(0); }\n";
    let unmarked = computer.json(&["trace", &computer.write("a.cu", constant)]);
    assert_eq!(codes(&unmarked)[0], "trace-unmarked");
    assert!(unmarked.events("diagnostic").iter().all(|message| message["severity"] != "error"));
    assert!(unmarked.texts("build_log").concat().contains("error"), "{}", unmarked.stdout);

    let wrong = computer.json(&["trace", &computer.write("a.cu", constant.replace("return 2", "return tw"))]).expect(1);
    let errors: Vec<_> = wrong.events("diagnostic").into_iter().filter(|found| found["severity"] == "error").collect();
    assert!(errors[0]["line"] == 2 && codes(&wrong).is_empty(), "{}", wrong.stdout);
}

#[test]
fn the_first_format_of_a_saved_trace_opens_and_answers() {
    let computer = Computer::new();
    let saved = in_repo("tests/fixtures/formats/trace-1.kptrace");
    let trace = computer.json(&["trace", &saved, "--follow", "0", "3", "--who-wrote", " out [9]", "--save", "again"]);
    let trace = trace.expect(0);
    let values: Vec<_> =
        trace.events("step").iter().map(|step| format!("{}={}", step["name"], step["value"])).collect();
    assert_eq!(values.join(" ").replace('"', ""), "i=3 x=0 x=4 k=0 x=4 k=1 x=5 k=2 x=7 out[3]=7");
    assert_eq!(trace.event("writer")["writer"]["thread"][0], 9);
    assert_eq!(trace.events("reached").len(), 12);
    assert_eq!(trace.event("accesses")["units"], 2);
    assert_eq!(std::fs::read(computer.path("again")).unwrap(), std::fs::read(&saved).unwrap());

    assert!(computer.kernelpad(&["trace", &saved, "--follow", "2", "0"]).expect(2).stderr.contains("<<<2, 48>>>"));
    let source = computer.write("a.cu", "precious");
    computer.kernelpad(&["trace", &saved, "--save", &source]).expect(2);
    assert_eq!(computer.read("a.cu"), "precious");
}
