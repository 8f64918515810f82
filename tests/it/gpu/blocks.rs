//! Every launch that starts in a plain build starts with the probe.

use super::number;
use crate::support::{Computer, Outcome, fixture};

/// The lines of `full_block.cu`: one from each thread, about that thread.
#[track_caller]
pub fn assert_whole_table(run: &Outcome) {
    let mut threads = Vec::new();
    for line in run.events("kernel_line") {
        let [x, y] = [0, 1].map(|axis| number(&line["thread"][axis]));
        assert!(line["text"] == format!("{x} x {y} = {}", x * y) && line["launch"] == 1 && line["line"] == 7, "{line}");
        threads.push(y * 32 + x);
    }
    threads.sort();
    assert_eq!(threads, Vec::from_iter(0..1024));
}

/// Asks the driver how large a block each kernel of a plain `blocks.cu` allows, and launches those with the probe.
pub fn assert_largest_blocks_start(gpu: &Computer, configuration: &str) {
    let run = ["run", &fixture("blocks.cu"), "--config", configuration];
    let limits = gpu.json(&[&run[..], &["--plain", "--", "limits"]].concat()).expect(0).texts("host_line");
    let limits: Vec<_> = limits.iter().map(String::as_str).collect();
    let launched = gpu.json(&[&run[..], &["--", "launch"], &limits].concat()).unremarkable();
    let launches = launched.events("launch");
    assert_eq!(launches.len(), 15);
    let lines = launched.events("kernel_line");
    for launch in launches.iter().filter(|launch| launch["kernel"] != "silent") {
        let mut threads: Vec<_> = lines
            .iter()
            .filter(|line| line["launch"] == launch["launch"])
            .map(|line| number(&line["thread"][0]))
            .collect();
        threads.sort();
        assert!(!threads.is_empty(), "{launch}");
        let printing = if launch["kernel"] == "gridStride" { 32 } else { number(&launch["block"][0]) };
        assert_eq!(threads, Vec::from_iter(0..printing), "{launch}");
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_block_of_32_by_32_prints_in_release_and_debug() {
    let gpu = Computer::with_gpu();
    let program = fixture("full_block.cu");
    for configuration in ["release", "debug"] {
        assert_whole_table(&gpu.json(&["run", &program, "--config", configuration]).unremarkable());
        assert_whole_table(&gpu.json(&["run", &program, "--config", configuration, "--tagged"]).unremarkable());
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_block_of_32_by_32_stops_at_a_breakpoint() {
    let session = Computer::with_gpu()
        .debug(
            &[&fixture("full_block.cu"), "--no-break-main", "--break", "full_block.cu:7 thread 31,30"],
            &["print product", "delete full_block.cu:7", "continue"],
        )
        .unremarkable();
    assert_eq!(session.stops(), ["breakpoint table:7 [0,0,0] [31,30,0]"]);
    assert_eq!(session.values(), ["930"]);
    assert_whole_table(&session);
}

#[test]
#[ignore = "needs a GPU"]
fn each_kernel_starts_with_the_largest_block_of_its_plain_build() {
    let gpu = Computer::with_gpu();
    assert_largest_blocks_start(&gpu, "release");
    assert_largest_blocks_start(&gpu, "debug");
}

#[test]
#[ignore = "needs a GPU"]
fn a_full_block_prints_through_a_function_of_another_file() {
    let gpu = Computer::with_gpu();
    let main = "__device__ void say(int value);\n\
                __global__ void __launch_bounds__(1024) bounded() { say(threadIdx.x); }\n\
                int main() { bounded<<<1, 1024>>>(); return cudaDeviceSynchronize(); }\n";
    let say = "#include <stdio.h>\n__device__ void say(int value) { printf(\"%d\\n\", value); }\n";
    gpu.write_all("p", &[("main.cu", main), ("say.cu", say)]);
    for configuration in ["release", "debug"] {
        let lines = gpu.json(&["run", "p", "--config", configuration]).unremarkable().events("kernel_line");
        assert_eq!(lines.len(), 1024);
        assert!(lines.iter().all(|line| line["text"] == line["thread"][0].to_string().as_str()));
    }
}
