//! Every line arrives, under its own launch and thread, and the program behaves as without the probe.

use serde_json::json;

use super::number;
use crate::support::{Computer, Live, Outcome, fixture, in_repo};

const TRANSPORTS: [&[&str]; 2] = [&[], &["--tagged"]];

/// Each line as `launch block thread file:line text`, sorted.
fn lines(run: &Outcome) -> Vec<String> {
    let show = |line: &serde_json::Value| {
        let [file, text] = ["file", "text"].map(|field| line[field].as_str().unwrap());
        format!("{} {} {} {file}:{} {text}", line["launch"], line["block"], line["thread"], line["line"])
    };
    let mut lines: Vec<_> = run.events("kernel_line").iter().map(show).collect();
    lines.sort();
    lines
}

fn for_each_transport(path: &str, rest: &[&str], check: impl Fn(Outcome)) {
    let gpu = Computer::with_gpu();
    for transport in TRANSPORTS {
        check(gpu.json(&[&["run", path], transport, rest].concat()).unremarkable());
    }
}

fn for_each_way(way: &str, check: impl Fn(Outcome)) {
    let arch = format!("ARCH=sm_{}", Computer::with_gpu().architecture());
    for_each_transport(&fixture("launches.cu"), &["--env", &arch, "--", way], check);
}

/// In these cases the nth launch prints n.
fn assert_tags_match_launches(run: &Outcome, count: usize) {
    let lines = run.events("kernel_line");
    assert!(
        lines.len() == count && lines.iter().all(|line| line["text"] == line["launch"].to_string().as_str()),
        "{lines:?}"
    );
}

#[test]
#[ignore = "needs a GPU"]
fn hello_gives_six_lines_under_their_threads() {
    for configuration in ["release", "debug"] {
        for_each_transport(&in_repo("kernels/hello.cu"), &["--config", configuration], |run| {
            let expected = (0..6)
                .map(|n| format!("1 [{0},0,0] [{1},0,0] hello.cu:6 Hello from block {0}, thread {1}", n / 3, n % 3));
            assert_eq!(lines(&run), expected.collect::<Vec<_>>());
            assert_eq!(
                run.event("launch"),
                json!({
                    "event": "launch", "launch": 1, "kernel": "hello", "grid": [2, 1, 1], "block": [3, 1, 1],
                    "error": null,
                })
            );
            assert_eq!(run.texts("host_line"), ["Hello from the CPU"]);
        });
    }
}

#[test]
#[ignore = "needs a GPU"]
fn the_sixth_thread_of_the_dimension_check_is_silent() {
    for_each_transport(&in_repo("kernels/dimensions.cu"), &[], |run| {
        let threads: Vec<_> = lines(&run).iter().map(|line| line[2..17].to_owned()).collect();
        assert_eq!(
            threads,
            ["[0,0,0] [0,0,0]", "[0,0,0] [1,0,0]", "[0,0,0] [2,0,0]", "[1,0,0] [0,0,0]", "[1,0,0] [1,0,0]"]
        );
    });
}

#[test]
#[ignore = "needs a GPU"]
fn text_that_names_no_thread_is_attributed() {
    for_each_transport(&in_repo("kernels/ripples.cu"), &[], |run| {
        let lines = run.events("kernel_line");
        assert_eq!(lines.len(), 64 * 48);
        for line in lines {
            let [x, y] = [0, 1].map(|axis| (number(&line["block"][axis]) * 16 + number(&line["thread"][axis])) as f64);
            let distance = (x - 40.0).hypot(y - 20.0);
            let printed: f64 = line["text"].as_str().unwrap()["height ".len()..].parse().unwrap();
            assert!(
                if distance == 0.0 {
                    printed.is_nan()
                } else {
                    (printed - (distance / 2.0).sin() / distance.sqrt()).abs() < 0.001
                },
                "{line}"
            );
        }
    });
}

#[test]
#[ignore = "needs a GPU"]
fn the_reduction_adds_up() {
    for_each_transport(&in_repo("kernels/reduction.cu"), &[], |run| {
        assert_eq!(
            (run.events("kernel_line").len(), run.texts("host_line")),
            (4 * 63, vec!["total 32640, expected 32640".into()])
        );
    });
}

#[test]
#[ignore = "needs a GPU"]
fn text_is_byte_for_byte_that_of_a_plain_build() {
    let gpu = Computer::with_gpu();
    let program = fixture("formats.cu");
    let expected = gpu.kernelpad(&["run", &program, "--plain"]).expect(0);
    assert!(expected.stdout.lines().count() > 1000);
    for options in [&["--config", "release"], &["--config", "debug"], &["--tagged", "--"]] {
        gpu.json(&[&["run", &program, "--save", "run.kprun"], &options[..]].concat()).expect(0);
        let shown = gpu.kernelpad(&["show", "run.kprun", "--format", "raw"]);
        assert_eq!(shown.stdout.lines().zip(expected.stdout.lines()).find(|(ours, theirs)| ours != theirs), None);
        assert!(shown.bytes == expected.bytes);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn pieces_are_joined_per_thread() {
    for_each_way("pieces", |run| {
        let lines = run.events("kernel_line");
        assert!(
            lines.len() == 80
                && lines.iter().all(|line| line["text"] == format!("{0}-{0}-{0}", line["thread"][0]).as_str())
        );
    });
}

#[test]
#[ignore = "needs a GPU"]
fn all_three_axes_arrive() {
    for_each_way("shape", |run| {
        assert_eq!(lines(&run), [0, 1].map(|x| format!("1 [69999,2,1] [{x},0,3] launches.cu:12 last")))
    });
}

#[test]
#[ignore = "needs a GPU"]
fn templates_resets_api_launches_and_libraries_keep_their_launches() {
    for (way, kernels) in [
        ("templates", &["say<int>", "say<float>"][..]),
        ("reset", &["say<int>"; 3]),
        ("api", &["say<int>"; 2]),
        ("library", &["say<int>", "inLibrary", "inLibrary", "say<int>"]),
    ] {
        for_each_way(way, |run| {
            assert_eq!(
                run.events("launch").iter().map(|launch| launch["kernel"].as_str().unwrap()).collect::<Vec<_>>(),
                kernels
            );
            assert_tags_match_launches(&run, kernels.len());
        });
    }
}

#[test]
#[ignore = "needs a GPU"]
fn of_100_000_launches_those_that_print_are_known() {
    for_each_way("sometimes", |run| {
        assert_eq!(run.events("launch").len(), 100_000);
        assert_tags_match_launches(&run, 100);
    });
}

#[test]
#[ignore = "needs a GPU"]
fn host_threads_and_streams_keep_their_launches() {
    for_each_way("threads", |run| {
        let launches = run.events("launch");
        let lines = run.events("kernel_line");
        assert_eq!((launches.len(), lines.len()), (100, 5050));
        assert!(
            lines
                .iter()
                .all(|line| line["text"]
                    == launches[number(&line["launch"]) as usize - 1]["grid"][0].to_string().as_str())
        );
    });
}

#[test]
#[ignore = "needs a GPU"]
fn a_graphs_lines_are_shown_under_their_replay() {
    for_each_way("graph", |run| {
        assert_eq!(run.texts("kernel_line"), ["7"; 6]);
        let launches = run.events("launch");
        assert_eq!(launches.len(), 3);
        assert!(launches.iter().all(|launch| launch["kernel"] == "say<int>" && launch["block"] == json!([2, 1, 1])));
    });
}

#[test]
#[ignore = "needs a GPU"]
fn several_source_files_print_under_their_own_names() {
    for configuration in ["release", "debug"] {
        for_each_transport(&fixture("several_files"), &["--config", configuration], |run| {
            assert_eq!(
                lines(&run),
                [
                    "1 [0,0,0] [0,0,0] first.cu:5 report 1",
                    "2 [0,0,0] [0,0,0] first.cu:5 report 2",
                    "3 [0,0,0] [0,0,0] second.cu:7 third"
                ]
            );
            assert_eq!(
                run.events("launch").iter().map(|launch| launch["kernel"].as_str().unwrap()).collect::<Vec<_>>(),
                ["first", "second", "third"]
            );
        });
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_million_lines_all_arrive() {
    let gpu = Computer::with_gpu();
    if gpu.has_ring() {
        let mut seen = vec![false; 1 << 20];
        for line in gpu.run("faults.cu", "flood").unremarkable().events("kernel_line") {
            let index = number(&line["block"][0]) * 256 + number(&line["thread"][0]);
            assert!(
                line["text"] == format!("value {index}").as_str()
                    && !std::mem::replace(&mut seen[index as usize], true)
            );
        }
        assert!(seen.iter().all(|&seen| seen));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn lines_that_cudas_own_buffer_loses_are_counted() {
    let gpu = Computer::with_gpu();
    let program = gpu.write(
        "many.cu",
        "#include <stdio.h>\n__global__ void k() { printf(\"x\\n\"); }\nint main() { \
        k<<<512, 256>>>(); cudaDeviceSynchronize(); }",
    );
    let run = gpu.json(&["run", &program, "--tagged"]).expect(0);
    let message =
        run.finding("lines-lost", "of 131,072 kernel printf calls")["message"].as_str().unwrap().replace(',', "");
    assert_eq!(message.split(' ').nth(1).unwrap().parse::<usize>().unwrap() + run.events("kernel_line").len(), 131_072);
    assert_eq!(run.texts("host_line"), [""; 0]);
}

#[test]
#[ignore = "needs a GPU"]
fn an_endless_loop_prints_while_it_runs_and_can_be_stopped() {
    let gpu = Computer::with_gpu();
    if gpu.has_ring() {
        let mut run = Live::start(&mut gpu.command(&["--json", "run", &fixture("behaviour.cu"), "--", "forever"]));
        run.wait_for("\"line 3\"");
        run.signal("INT");
        assert_eq!(run.finish().expect(130).event("exit")["stopped"], true);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_full_ring_drops_and_counts_rather_than_hangs() {
    let gpu = Computer::with_gpu();
    if gpu.has_ring() {
        // The program halts the runner, its parent, so that nothing drains the ring.
        let source = "#include <signal.h>\n#include <stdio.h>\n#include <unistd.h>\n\
                      __global__ void k() { printf(\"x\\n\"); }\n\
                      int main() { kill(getppid(), SIGSTOP); k<<<512, 256>>>(); cudaDeviceSynchronize(); \
                      kill(getppid(), SIGCONT); }";
        let run = gpu.json(&["run", &gpu.write("stall.cu", source)]).expect(0);
        run.finding("lines-lost", "Lost 65,536 of 131,072");
        assert_eq!(run.events("kernel_line").len(), 65_536);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn output_that_a_reader_is_slow_to_take_waits_on_the_target() {
    let gpu = Computer::with_gpu();
    if gpu.has_ring() {
        // Far longer than a GPU thread waits for room in the ring.
        let pipeline = format!(
            "'{}' run '{}' -- flood | (sleep 15; wc -l)",
            env!("CARGO_BIN_EXE_kernelpad"),
            fixture("faults.cu")
        );
        assert_eq!(Outcome::of(gpu.program("sh").args(["-c", &pipeline])).stdout.trim(), "1048576");
    }
}

#[test]
#[ignore = "needs a GPU"]
fn lines_outlive_a_crash_of_the_host() {
    let gpu = Computer::with_gpu();
    if gpu.has_ring() {
        assert_eq!(gpu.run("behaviour.cu", "abort").expect(134).texts("kernel_line"), ["said"; 4]);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn the_probe_leaves_the_programs_behaviour_alone() {
    for (case, expected) in [
        ("context", &["context 0"][..]),
        ("last-error", &["cudaErrorMemoryAllocation", "cudaSuccess"]),
        ("overlap", &["launched while the first still ran"]),
        ("capture", &["cudaSuccess", "1 node"]),
        ("resets", &[]),
        ("by-hand", &["said"]),
    ] {
        for transport in TRANSPORTS {
            let run =
                Computer::with_gpu().json(&[&["run", &fixture("behaviour.cu")], transport, &["--", case]].concat());
            assert_eq!(run.expect(0).texts("host_line"), expected, "{case}");
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn redirected_output_goes_where_the_program_sent_it() {
    let run = Computer::with_gpu().run("behaviour.cu", "redirect").expect(0);
    run.finding("probe-off", "stdout elsewhere");
    assert_eq!(run.texts("host_line"), ["said"]);
}
