//! Check and Profile against NVIDIA's own tools.

use serde_json::Value;

use crate::studies::flaws;
use crate::support::{Computer, fixture, skip};

#[test]
#[ignore = "needs a GPU"]
fn check_finds_each_flaw_at_its_line_and_threads() {
    let computer = &Computer::with_gpu();
    computer.json(&["check", &fixture("flawed.cu")]).unremarkable();
    let cases: [(_, _, &[&str]); 6] = [
        ("faults.cu past", "memcheck", &["out-of-bounds 6: 1/28 1/29 1/30 1/31"]),
        ("flawed.cu past", "memcheck", &["out-of-bounds 5: 1/28 1/29 1/30 1/31"]),
        ("flawed.cu race", "racecheck", &["race 15: 1/3", "race 16: 1/40"]),
        ("flawed.cu unset", "initcheck", &["uninitialised 21: 0/6 0/7"]),
        ("flawed.cu mask", "synccheck", &["barrier 26: 0/2"]),
        ("flawed.cu call", "memcheck", &["call-failed null:"]),
    ];
    std::thread::scope(|scope| {
        for (case, tool, expected) in cases {
            let (program, flaw) = case.split_once(' ').unwrap();
            scope.spawn(move || {
                let check = computer.json(&["check", &fixture(program), "--tool", tool, "--", flaw]).expect(1);
                assert_eq!(flaws(&check), expected, "{}", check.stdout);
                assert!(case != "flawed.cu past" || check.event("finding")["launch"] == 2);
            });
        }
    });
}

/// Among them a launch before there is a context, and launches from threads that have none yet.
#[test]
#[ignore = "needs a GPU"]
fn check_blames_the_program_for_none_of_the_probes_calls() {
    let computer = Computer::with_gpu();
    for way in ["pieces", "threads", "reset", "api", "graph"] {
        computer.json(&["check", &fixture("launches.cu"), "--tool", "memcheck", "--", way]).unremarkable();
    }
    let check = computer.json(&["check", &fixture("faults.cu"), "--tool", "memcheck", "--", "assert"]).expect(1);
    assert!(
        matches!(&flaws(&check)[..], [only] if only.starts_with("device-assert") && only.ends_with(": 0/3")),
        "{}",
        check.stdout
    );
}

#[test]
#[ignore = "needs a GPU"]
fn occupancy_is_what_cuda_calculates() {
    let computer = Computer::with_gpu();
    let functions = computer.json(&["asm", &fixture("timed.cu")]).expect(0).events("function");
    let ours: Vec<_> = functions.iter().map(|function| function["occupancy"]["percent"].as_f64().unwrap()).collect();
    let cudas: Vec<f64> =
        computer.run("timed.cu", "occupancy").texts("host_line").iter().map(|line| line.parse().unwrap()).collect();
    assert!(
        ours.len() == 2 && cudas.len() == 2 && ours.iter().zip(&cudas).all(|(one, other)| (one - other).abs() < 0.01),
        "{ours:?} {cudas:?}"
    );
}

const UNDER_NCU: &str = "#include <stdlib.h>\nint main() { return system(\"nvcc -O2 -arch=$ARCH timed.cu -o timed && \
    ncu --csv --clock-control none --cache-control none --metrics gpu__time_duration.sum ./timed\"); }";

/// Run by itself, as `tests/gpu` does: other work on the GPU would be timed too.
#[test]
#[ignore = "needs a GPU"]
fn alone_profile_times_every_launch_and_copy_as_ncu_does() {
    let computer = Computer::with_gpu();
    computer.json(&["profile", &fixture("timed.cu"), "--no-counters"]).unremarkable();
    let profile = computer.json(&["profile", &fixture("timed.cu")]).expect(0);
    let spans: Vec<_> = profile
        .events("span")
        .iter()
        .map(|span| format!("{} {}", span["name"].as_str().unwrap(), span["stream"]))
        .collect();
    assert_eq!(
        spans,
        [&["Copy to the GPU 0"][..], &["iterate 0", "smooth<8> 0"].repeat(3), &["Copy to the host 1"]].concat()
    );
    if profile
        .events("finding")
        .iter()
        .any(|finding| finding["code"] == "no-counters" || finding["code"] == "missing-tool")
    {
        skip(&format!("needs ncu to be allowed: {}", profile.event("finding")["message"]));
        return;
    }

    computer.write_all("p", &[("main.cpp", UNDER_NCU), ("kernelpad.toml", "sources = ['main.cpp']")]);
    computer.write("p/timed.cu", std::fs::read(fixture("timed.cu")).unwrap());
    let rows = computer
        .json(&["run", "p", "--env", &format!("ARCH=sm_{}", computer.architecture())])
        .expect(0)
        .texts("host_line");
    let kernels: Vec<_> = profile.events("gpu_time").into_iter().filter(|total| total["is_kernel"] == true).collect();
    assert_eq!(kernels.len(), 2);
    for total in kernels {
        let own = rows
            .iter()
            .filter(|row| row.contains(total["name"].as_str().unwrap()) && row.contains("gpu__time_duration"));
        let by_ncu: f64 =
            own.map(|row| row.rsplit("\",\"").next().unwrap().replace([',', '"'], "").parse::<f64>().unwrap()).sum();
        let ratio = total["total"].as_f64().unwrap() / by_ncu;
        println!("{total}: {by_ncu} ns by ncu, ratio {ratio}");
        assert!((0.9..1.1).contains(&ratio) && total["mean"].as_u64() > Some(1_000_000));
        assert!(["occupancy", "compute", "memory", "mean_before"].iter().all(|field| total[field] != Value::Null));
    }
}
