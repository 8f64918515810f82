//! Trace against ncu, and against what the source says its kernels do.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::number;
use super::old_toolkit::with_old_toolkit;
use crate::support::{Computer, Outcome, in_repo, skip};

pub const HABITS: u32 = 34;
const METRICS: [(&str, &str); 9] = [
    ("l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum", "global load requests"),
    ("l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum", "global load units"),
    ("l1tex__t_requests_pipe_lsu_mem_global_op_st.sum", "global store requests"),
    ("l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum", "global store units"),
    ("l1tex__t_requests_pipe_lsu_mem_global_op_red.sum", "global atomic requests"),
    ("l1tex__t_sectors_pipe_lsu_mem_global_op_red.sum", "global atomic units"),
    ("l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum", "shared load units"),
    ("l1tex__data_pipe_lsu_wavefronts_mem_shared_op_st.sum", "shared store units"),
    ("l1tex__data_pipe_lsu_wavefronts_mem_shared_op_atom.sum", "shared atomic units"),
];

pub fn trace(computer: &Computer, file: &str, options: &str) -> Outcome {
    let path = in_repo(&format!("tests/fixtures/trace/{file}"));
    computer.json(&[&["trace", &path][..], &Vec::from_iter(options.split(' '))].concat())
}

fn text(value: &Value) -> String {
    value.to_string().replace('"', "")
}

/// Each of these events as the values of some of its fields.
pub fn rows(outcome: &Outcome, event: &str, fields: &[&str]) -> Vec<String> {
    let row = |event: &Value| fields.iter().map(|field| text(&event[field])).collect::<Vec<_>>().join(" ");
    outcome.events(event).iter().map(row).collect()
}

/// The sums that are not 0, under the names that `METRICS` gives them.
fn counts(outcome: &Outcome) -> BTreeMap<String, u64> {
    let mut counts = BTreeMap::new();
    for sums in outcome.events("accesses") {
        for field in ["requests", "units"] {
            *counts.entry(format!("{} {} {field}", text(&sums["space"]), text(&sums["kind"]))).or_default() +=
                number(&sums[field]);
        }
    }
    counts.retain(|name, _| METRICS.iter().any(|metric| metric.1 == name));
    counts
}

#[test]
#[ignore = "needs a GPU"]
fn alone_profile_counts_are_those_of_ncu() {
    let computer = Computer::with_gpu();
    computer.write("p/habits.cu", std::fs::read(in_repo("tests/fixtures/trace/habits.cu")).unwrap());
    let metrics = METRICS.map(|metric| metric.0).join(",");
    let by_hand = format!(
        "nvcc -arch=sm_{} habits.cu -o plain && ncu --csv --metrics {metrics} ./plain",
        computer.architecture()
    );
    let report = computer.kernelpad(&["exec", "p", "--", "sh", "-c", &by_hand]);
    if !report.stdout.contains("\"Metric Value\"") {
        skip(&format!("needs ncu to be allowed: {} {}", report.stdout, report.stderr));
        return;
    }
    let mut differences = Vec::new();
    for launch in 1..=HABITS {
        let mut by_ncu = BTreeMap::new();
        for row in report.stdout.lines().filter(|row| row.starts_with(&format!("\"{}\",", launch - 1))) {
            let (_, name) = METRICS.iter().find(|metric| row.contains(metric.0)).unwrap();
            let count: u64 = row.trim().rsplit("\",\"").next().unwrap().replace([',', '"'], "").parse().unwrap();
            by_ncu.extend((count > 0).then(|| (name.to_string(), count)));
        }
        let traced = trace(&computer, "habits.cu", &format!("--launch {launch}"));
        if counts(&traced) != by_ncu || by_ncu.is_empty() {
            differences.push(format!("{}: {:?}, and by ncu {by_ncu:?}", launch, counts(&traced)));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

pub fn assert_patterns(computer: &Computer) {
    for (kernel, expected) in [
        ("coalesced", "null null"),
        ("stride_2", "stride null"),
        ("shifted", "misaligned null"),
        ("scattered", "null null"),
        ("after_branch", "null null"),
        ("structs", "array-of-structs null"),
        ("banks_2", "stride stride null null"),
        ("column<32>", "column-of-tile column-of-tile null null"),
        ("column<33>", "null null null null"),
    ] {
        let traced = trace(computer, "habits.cu", &format!("--kernel {kernel}")).unremarkable();
        assert_eq!(rows(&traced, "accesses", &["pattern"]).join(" "), expected, "{}", traced.stdout);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_pattern_is_named_only_where_it_is() {
    assert_patterns(&Computer::with_gpu());
}

pub fn assert_paths(computer: &Computer) {
    let traced = trace(computer, "stories.cu", "--launch 2 -- paths").unremarkable();
    let expected = [
        "9 48 48",
        "14 96 96",
        "15 96 96",
        "16 96 96",
        "17 48 48",
        "19 48 48",
        "21 96 96",
        "22 84 336",
        "23 96 96",
        "24 10 10",
        "26 10 10",
        "27 10 10",
    ];
    assert_eq!(rows(&traced, "reached", &["line", "threads", "times"]), expected);
    let parted = rows(&traced, "parted", &["line", "warps"]);
    assert!(["16 4", "21 4", "23 1", "27 1"].iter().all(|line| parted.contains(&line.to_string())), "{parted:?}");
    assert_eq!(
        rows(&traced, "kernel_line", &["launch", "line", "text"]),
        ["1 27 x is 7", "2 27 x is 7", "3 27 x is 7"]
    );
}

#[test]
#[ignore = "needs a GPU"]
fn paths_are_those_of_the_source_whatever_the_compiler_makes_of_it() {
    assert_paths(&Computer::with_gpu());
}

pub fn assert_transpose(computer: &Computer) {
    let sample = in_repo("kernels/transpose.cu");
    let traced = computer.json(&["trace", &sample, "--follow", "1", "7,3", "--who-wrote", "out[4032]"]).unremarkable();
    let expected = [
        "14 assign x 39",
        "15 assign y 3",
        "18 load in[231] 58",
        "18 store tile[3][7] 58",
        "21 assign x 7",
        "22 assign y 35",
        "24 load tile[7][3] 121",
        "24 assign v 121",
        "25 store out[2247] 121",
    ];
    assert_eq!(rows(&traced, "step", &["line", "kind", "name", "value"]), expected);
    let steps = traced.events("step");
    assert_eq!(steps[2]["writer"], Value::Null);
    assert_eq!(
        steps[6]["writer"],
        json!({"block": [1, 0, 0], "thread": [3, 7, 0], "file": "transpose.cu", "line": 18})
    );
    let writer = &traced.event("writer")["writer"];
    assert_eq!(format!("{} {} {}", writer["block"], writer["thread"], writer["line"]), "[1,0,0] [0,31,0] 25");
    let worst = &rows(&traced, "accesses", &["line", "space", "kind", "requests", "units", "least", "pattern"])[0];
    assert_eq!(worst, "24 shared load 128 4096 128 column-of-tile");

    let culprit = computer.json(&["trace", &sample, "--follow", "1", "0,31"]).unremarkable();
    assert!(rows(&culprit, "step", &["name", "origin"]).contains(&"tile[0][31] not-written".into()));
}

#[test]
#[ignore = "needs a GPU"]
fn follow_finds_the_samples_off_by_one_and_memory_its_bank_conflict() {
    assert_transpose(&Computer::with_gpu());
}

#[test]
#[ignore = "needs a GPU"]
fn branches_pointers_and_members_read_as_on_the_preview() {
    let computer = Computer::with_gpu();
    crate::trace_words::assert_branches(&computer);
    crate::trace_words::assert_members(&computer);
}

fn assert_either_memory(computer: &Computer) {
    for (thread, read) in [(4, "in[4] 0"), (5, "row[5] 7")] {
        let traced = trace(computer, "stories.cu", &format!("--follow 0 {thread} -- either")).unremarkable();
        assert!(rows(&traced, "step", &["name", "value"]).contains(&read.into()), "{}", traced.stdout);
        let accesses = rows(&traced, "accesses", &["space", "kind", "requests", "units"]);
        assert!(["global load 1 4", "shared load 1 1"].iter().all(|row| accesses.contains(&row.to_string())));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn one_instruction_may_read_either_memory() {
    assert_either_memory(&Computer::with_gpu());
}

#[test]
#[ignore = "needs a GPU"]
fn code_for_a_nano_is_traced_alike() {
    let Some(computer) = with_old_toolkit() else { return };
    assert_paths(&computer);
    assert_transpose(&computer);
    assert_patterns(&computer);
    assert_either_memory(&computer);
}

#[test]
#[ignore = "needs a GPU"]
fn variables_of_every_kind_have_their_values() {
    let traced = trace(&Computer::with_gpu(), "stories.cu", "--follow 0 0 -- kinds").unremarkable();
    let expected = [
        "v (0.5, -2) null",
        "h 1.5 null",
        "yes true null",
        "colour 1 null",
        "big -5000000000 null",
        "p &out[3] null",
        "own[threadIdx.x % 2] 7 null",
        "v.x 2 null",
    ];
    let steps = rows(&traced, "step", &["name", "value", "outside"]);
    assert_eq!(steps[..8], expected);
    assert!(steps[8].starts_with("in[4] ") && steps[8].ends_with(" true"), "{steps:?}");
}

#[test]
#[ignore = "needs a GPU"]
fn a_read_past_a_shared_array_is_marked() {
    let traced = trace(&Computer::with_gpu(), "stories.cu", "--follow 0 31 -- overrun").unremarkable();
    assert_eq!(rows(&traced, "step", &["name", "outside"]), ["row[31] null", "row[32] true", "out[31] null"]);
}

#[test]
#[ignore = "needs a GPU"]
fn an_order_that_no_barrier_gives_is_unknown() {
    let traced = trace(
        &Computer::with_gpu(),
        "stories.cu",
        "--who-wrote last --who-wrote out[0] --who-wrote out[1] \
        -- race",
    );
    assert_eq!(
        rows(&traced.unremarkable(), "writer", &["writer", "origin"]),
        ["null unordered", "null unordered", "null not-written"]
    );
}

#[test]
#[ignore = "needs a GPU"]
fn the_first_nan_is_found_where_it_was_made() {
    let computer = Computer::with_gpu();
    let fields = ["block", "thread", "line", "name", "value"];
    let found = |options: &str| rows(&trace(&computer, "stories.cu", options).unremarkable(), "first_nan", &fields);
    assert_eq!(found("--first-nan -- nan"), ["[1,0,0] [6,0,0] 61 share nan"]);
    assert_eq!(found("--first-nan -- far-nan"), ["[15625,0,0] [0,0,0] null null null"]);
    assert_eq!(found("--first-nan --follow 15625 0 -- far-nan"), ["[15625,0,0] [0,0,0] 61 share nan"]);
    assert_eq!(found("--first-nan -- halves"), ["[0,0,0] [0,0,0] 105 out[0] inf"]);
    assert!(found("--first-nan -- paths").is_empty());
}

#[test]
#[ignore = "needs a GPU"]
fn sums_cover_a_launch_of_which_only_some_blocks_have_steps() {
    let computer = Computer::with_gpu();
    let traced = trace(&computer, "stories.cu", "--follow 1000 255 --save a.kptrace -- busy").unremarkable();
    assert_eq!(rows(&traced, "accesses", &["requests", "units"]), ["1638400 6553600"]);
    assert!((1..1024).contains(&number(&traced.event("traced")["recorded_blocks"])));
    assert_eq!(rows(&traced, "step", &["name", "value"]).last().unwrap(), "out[256255] 256454");
    let saved = computer.json(&["trace", "a.kptrace", "--follow", "1000", "255"]).unremarkable();
    assert_eq!(saved.events("step"), traced.events("step"));
    assert!(
        computer.kernelpad(&["trace", "a.kptrace", "--follow", "999", "0"]).stderr.contains("not in the recording")
    );

    // Not even one block fits, but the followed warp does.
    let traced = trace(&computer, "stories.cu", "--follow 2 77 -- long").unremarkable();
    assert_eq!(traced.event("traced")["recorded_blocks"], 0);
    assert_eq!(traced.events("step").len(), 1 + 2 * 4000);
}

#[test]
#[ignore = "needs a GPU"]
fn the_chosen_launch_is_the_one_that_is_recorded() {
    let computer = Computer::with_gpu();
    let traced = trace(&computer, "stories.cu", "--launch 3 -- streams").unremarkable();
    assert_eq!(rows(&traced, "accesses", &["launch", "requests"]), ["3 3072000"]);
    assert_eq!(trace(&computer, "stories.cu", "-- awaits").unremarkable().event("traced")["kernel"], "awaits_host");
    for (options, why) in [
        ("--launch 4 -- paths", "no launch 4"),
        ("--kernel race -- paths", "3 launches, of paths"),
        ("-- crash", "crashed"),
    ] {
        let refused = trace(&computer, "stories.cu", options);
        assert!(
            refused.status != Some(0) && refused.stdout.contains("not-traced") && refused.stdout.contains(why),
            "{}",
            refused.stdout
        );
    }
}

#[test]
#[ignore = "needs a GPU"]
fn threads_that_wait_for_each_other_are_traced() {
    for options in ["-- locks", "--follow 1 5 -- locks"] {
        let traced = trace(&Computer::with_gpu(), "stories.cu", options).unremarkable();
        assert_eq!(traced.texts("host_line"), ["192", "cudaSuccess"]);
        assert!(rows(&traced, "reached", &["line", "threads", "times"]).contains(&"90 192 192".into()));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn python_kernels_have_paths_and_memory() {
    for (library, script, store) in [("triton", "strided_triton.py", 11), ("cupy", "strided_cupy.py", 8)] {
        let Some(computer) = super::python::project(library, &[script]) else { continue };
        let traced = computer.json(&["trace", "p"]).unremarkable();
        assert_eq!(traced.texts("host_line"), ["True"]);
        let accesses = rows(&traced, "accesses", &["file", "line", "kind", "requests", "units", "least", "pattern"]);
        let expected = [
            format!("{script} {} load 8 64 32 stride", store - 1),
            format!(
                "{script} {store} store 8 32 \
            32 null"
            ),
        ];
        assert_eq!(accesses, expected);
        assert!(rows(&traced, "reached", &["line", "threads", "times"]).contains(&format!("{store} 256 256")));
    }
}
