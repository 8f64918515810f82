//! Kernels under the target's cuda-gdb.

use serde_json::json;

use super::number;
use crate::support::{Computer, Live, Outcome, fixture};

fn in_reduce(options: &[&str], commands: &[&str]) -> Outcome {
    Computer::with_gpu()
        .debug(&[&[&fixture("reduce.cu"), "--no-break-main"], options].concat(), commands)
        .unremarkable()
}

fn square_at(index: u64) -> u64 {
    if index < 1000 { (index % 10).pow(2) } else { 0 }
}

#[test]
#[ignore = "needs a GPU"]
fn a_value_is_read_in_one_thread_and_across_all() {
    let session = in_reduce(
        &["--break", "reduce.cu:11"],
        &["focus 1 7", "print mine.value", "across mine.value", "print i", "across warp i", "across block i"],
    );
    assert!(session.stops()[0].starts_with("breakpoint reduce:11 "));
    assert_eq!(session.events("breakpoint").last().unwrap()["bound_line"], 11);
    let samples = session.events("value");
    let values = session.values();
    assert_eq!((values.len(), &*values[0], &*values[1025]), (2 + 1024 + 32 + 128, "25", "135"));
    let at_the_line: Vec<_> = samples[1..1025].iter().enumerate().filter(|(_, sample)| sample["line"] == 11).collect();
    assert!(!at_the_line.is_empty());
    for (index, sample) in at_the_line {
        assert_eq!(
            (number(&sample["block"][0]) * 128 + number(&sample["thread"][0]), &sample["value"]),
            (index as u64, &json!(square_at(index as u64).to_string()))
        );
    }
    assert_eq!((&samples[1026]["thread"], &samples[1026]["block"]), (&json!([0, 0, 0]), &json!([1, 0, 0])));
}

#[test]
#[ignore = "needs a GPU"]
fn a_condition_set_before_the_kernel_is_loaded_finds_its_thread() {
    // The first holds at the first hit; the second only some hits later.
    for (condition, thread, stride) in
        [("i == 135", "[1,0,0] [7,0,0]", "64"), ("i == 258 && stride == 4", "[2,0,0] [2,0,0]", "4")]
    {
        let session = in_reduce(&["--break", &format!("reduce.cu:13 if {condition}")], &["print stride"]);
        assert_eq!(
            (session.stops(), session.values()),
            (vec![format!("breakpoint reduce:13 {thread}")], vec![stride.into()])
        );
    }
}

#[test]
#[ignore = "needs a GPU"]
fn steps_go_over_into_and_out() {
    let session = in_reduce(&["--break-on-launch"], &["next", "step", "finish", "next", "next"]);
    let lines: Vec<_> = session.stops().iter().map(|stop| stop.split(" [").next().unwrap().to_owned()).collect();
    assert_eq!(
        lines,
        [
            "kernel-launch reduce:8",
            "step reduce:9",
            "step square:4",
            "step reduce:9",
            "step reduce:10",
            "step reduce:11"
        ]
    );
}

#[test]
#[ignore = "needs a GPU"]
fn a_step_passes_over_printf_and_its_line_arrives_at_the_stop() {
    for step in ["next", "step"] {
        let session = in_reduce(&["--break", "reduce.cu:19 block 3 thread 0"], &["delete reduce.cu:19", step]);
        assert_eq!(session.stops(), ["breakpoint reduce:19 [3,0,0] [0,0,0]", "step reduce:21 [3,0,0] [0,0,0]"]);
        let line = session.stdout.find(
            r#""launch":1,"block":[3,0,0],"thread":[0,0,0],"file":"reduce.cu","line":19,"text":"block 3 sum 3692.0""#,
        );
        assert!(
            line.is_some_and(|at| at < session.stdout.rfind("\"stopped\",\"reason").unwrap()),
            "{}",
            session.stdout
        );
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_step_over_printf_stays_in_its_thread_when_others_print_sooner() {
    let gpu = Computer::with_gpu();
    let program = fixture("slow_line.cu");
    for step in ["next", "step"] {
        let options = [&program, "--no-break-main", "--break", "slow_line.cu:10 block 3 thread 0"];
        let session = gpu.debug(&options, &["delete slow_line.cu:10", step, "continue"]).expect(0);
        assert_eq!(session.stops(), ["breakpoint say:10 [3,0,0] [0,0,0]", "step say:11 [3,0,0] [0,0,0]"]);
        assert_eq!(session.events("kernel_line").len(), 8);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn shared_and_global_memory_registers_and_units_are_shown() {
    let commands = [
        "array 4 tile",
        "array 3 in",
        "memory tile",
        "registers",
        "gpu",
        "locals",
        "delete reduce.cu:12",
        "until reduce.cu:32",
        "array 2 --gpu out",
    ];
    let session = in_reduce(&["--break", "reduce.cu:12 block 1 thread 7"], &commands);
    assert_eq!(session.stops(), ["breakpoint reduce:12 [1,0,0] [7,0,0]", "breakpoint main:32"]);
    let arrays: Vec<_> = session.events("array").iter().map(|array| array["values"].clone()).collect();
    assert_eq!(arrays, [json!([64, 81, 0, 1]), json!([0, 1, 2]), json!([3560, 3620])]);
    let entries = session.texts("entry").join("\n");
    assert!(
        ["00 00 80 42 00 00 a2 42", "R0 ", "reduce<<<", "warp 3 ", "lane 7  thread (7,0,0) active"]
            .iter()
            .all(|text| entries.contains(text)),
        "{entries}"
    );
    assert!(
        session
            .events("variable")
            .iter()
            .any(|variable| variable["name"] == "tile" && variable["type"] == "@shared float [128]")
    );
}

#[test]
#[ignore = "needs a GPU"]
fn faults_stop_at_their_line_in_their_thread() {
    for (case, stop, code) in [
        ("wild", "exception wild:5 [1,0,0] [5,0,0]", "illegal-address"),
        ("assert", "exception asserts:7 [0,0,0] [3,0,0]", "device-assert"),
    ] {
        let session =
            Computer::with_gpu().debug(&[&fixture("faults.cu"), "--no-break-main", "--", case], &[]).expect(0);
        assert_eq!(session.stops(), [stop]);
        session.finding(code, if case == "wild" { "warp 0 of block (1,0,0)" } else { "thread (3,0,0)" });
        assert!(!session.events("kernel_line").is_empty());
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_failed_cuda_call_stops_at_its_line() {
    let session = Computer::with_gpu()
        .debug(&[&fixture("faults.cu"), "--no-break-main", "--break-on-api-error", "--", "config"], &[]);
    assert_eq!(session.stops(), ["api-error main:19"], "{}", session.stdout);

    // Here a call of the probe's own fails, since the launch comes before there is a context.
    let options = [&fixture("launches.cu"), "--no-break-main", "--break-on-api-error", "--", "pieces"];
    assert_eq!(Computer::with_gpu().debug(&options, &[]).expect(0).stops(), [""; 0]);
}

#[test]
#[ignore = "needs a GPU"]
fn a_session_runs_to_the_programs_end() {
    let session = in_reduce(&["--break", "reduce.cu:11"], &["delete reduce.cu:11", "finish"]);
    assert_eq!(
        (session.events("kernel_line").len(), session.texts("host_line"), &session.event("exit")["code"]),
        (8, vec!["first 3560.0".into()], &json!(0))
    );
}

#[test]
#[ignore = "needs a GPU"]
fn a_pause_inside_printf_shows_the_users_line_and_steps_leave_it() {
    let gpu = Computer::with_gpu();
    if gpu.has_ring() {
        let source = "#include <stdio.h>\n__global__ void k()\n{\n    for (int i = 0;; i++)\n        \
                      printf(\"line %d\\n\", i);\n}\nint main() { k<<<1, 1>>>(); cudaDeviceSynchronize(); }\n";
        let mut session =
            Live::start(&mut gpu.command(&["--json", "debug", &gpu.write("a.cu", source), "--no-break-main"]));
        session.wait_for("\"line 3\"");
        session.signal("INT");
        session.send("print i > 2\nnext\nnext\nthread 1\n");
        let session = session.finish().unremarkable();
        // Which of the loop's two lines comes first depends on when the pause arrives.
        let stops = session.stops();
        assert!(
            stops.len() == 3
                && stops[0].starts_with("pause k:")
                && stops[1..].iter().all(|stop| stop.starts_with("step k:")),
            "{stops:?}"
        );
        assert_eq!((session.values(), &session.event("focus")["function"]), (vec!["true".into()], &json!("main")));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_reference_is_followed_in_a_file_whose_name_is_not_ascii() {
    let computer = Computer::with_gpu();
    let source = "__device__ __noinline__ void twice(int &n) {\nn *= 2;\n}\n\
        __global__ void k(int *all) { all[threadIdx.x] = threadIdx.x + 5; twice(all[threadIdx.x]); }\n\
        int main() { int *all; cudaMalloc(&all, 8); k<<<1, 2>>>(all); return cudaDeviceSynchronize(); }\n";
    computer.write("实验/ré.cu", source);
    let session =
        computer.debug(&["实验", "--no-break-main", "--break", "ré.cu:2"], &["print n", "across n", "locals"]);
    assert_eq!(
        (&session.event("stopped")["file"], session.values()),
        (&json!("ré.cu"), vec!["5".into(), "5".into(), "6".into()]),
        "{}",
        session.stdout
    );
    assert_eq!(session.event("variable")["value"], "5");
}
