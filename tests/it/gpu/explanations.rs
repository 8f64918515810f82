//! Why is there no output?

use serde_json::json;

use crate::support::{Computer, in_repo};

#[test]
#[ignore = "needs a GPU"]
fn each_silent_failure_is_explained_at_its_line() {
    let gpu = Computer::with_gpu();
    for (program, case, status, code, words, line, lines) in [
        ("faults.cu", "config", 1, "launch-failed", "2,048 threads, and this GPU allows 1,024", 9, 0),
        ("faults.cu", "wild", 1, "illegal-address", "wild<<<2, 8>>>", 5, 16),
        ("faults.cu", "assert", 1, "device-assert", "block (0,0,0) thread (3,0,0)", 7, 4),
        ("faults.cu", "nosync", 0, "no-synchronise", "a plain run would not", 9, 4),
        ("behaviour.cu", "shared", 1, "launch-failed", "1,048,576 bytes of shared memory", 9, 0),
        ("behaviour.cu", "bounds", 1, "launch-failed", "the kernel allows 128", 73, 0),
        ("behaviour.cu", "checked", 0, "launch-failed", "is 0", 9, 0),
        ("behaviour.cu", "nothing", 0, "never-launched", "idle", 9, 0),
        ("behaviour.cu", "odd-format", 0, "unsupported-format", "%llu for %zu", 12, 1),
        ("no_memory.cu", "", 0, "call-failed", "cudaMalloc failed with cudaErrorMemoryAllocation", 8, 0),
        ("registers.cu", "", 1, "launch-failed", "Use blocks of at most", 18, 0),
    ] {
        let run = gpu.run(program, case).expect(status);
        let finding = run.finding(code, words);
        assert_eq!(
            (&finding["file"], &finding["line"], run.events("kernel_line").len()),
            (&json!(program), &json!(line), lines),
            "{case}"
        );
    }
}

#[test]
#[ignore = "needs a GPU"]
fn the_wait_at_exit_is_bounded() {
    let gpu = Computer::with_gpu();
    let run = gpu.run("behaviour.cu", "leave-running").expect(0);
    run.finding("no-synchronise", "still running");
    if gpu.has_ring() {
        assert_eq!(run.texts("kernel_line"), ["waiting"; 2]);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_build_for_a_newer_gpu_is_named() {
    let gpu = Computer::with_gpu();
    let own = gpu.architecture();
    // Whether this toolkit knows an architecture newer than its GPU decides which of the two is told.
    gpu.edit_target(&["--arch", if own < 75 { "sm_75" } else { "sm_121" }]);
    let run = gpu.json(&["run", &in_repo("kernels/hello.cu")]).expect(1);
    let code = if run.event("built")["ok"] == true { "launch-failed" } else { "unknown-architecture" };
    run.finding(code, &format!("architecture to sm_{own}"));
}

#[test]
#[ignore = "needs a GPU"]
fn a_hidden_gpu_is_named() {
    Computer::with_gpu()
        .json(&["run", &in_repo("kernels/hello.cu"), "--env", "CUDA_VISIBLE_DEVICES="])
        .expect(1)
        .finding("launch-failed", "no GPU is open");
}
