//! However a kernel is written, loaded or started, its lines arrive under its own launch. Each is held to a plain run.

use std::collections::BTreeMap;

use serde_json::json;

use super::number;
use crate::support::{Computer, Outcome, fixture, in_repo, skip};

/// The grid counter with the ring, with tagged printf, and the marker that serves where no counter is found.
const WAYS_TO_TIE: [&[&str]; 3] = [&[], &["--tagged"], &["--env", "KERNELPAD_MARKERS=1"]];

/// Runs the program with the probe and without it. Both must print the same lines and end alike.
fn run_beside_plain(gpu: &Computer, path: &str, options: &[&str], arguments: &[&str]) -> Outcome {
    let plain = gpu.json(&[&["run", path, "--plain", "--"], arguments].concat());
    let probed = gpu.json(&[&["run", path], options, &["--"], arguments].concat());
    let sorted = |run: &Outcome| {
        let mut lines = [run.texts("kernel_line"), run.texts("host_line")].concat();
        lines.sort();
        lines
    };
    assert!(!sorted(&plain).is_empty(), "{}", plain.stdout);
    assert_eq!(sorted(&probed), sorted(&plain), "{options:?} {arguments:?} {}", probed.stdout);
    probed.expect(plain.status.unwrap())
}

/// Each launch that printed, by number: its kernel's name and its lines.
fn printed(run: &Outcome) -> BTreeMap<u64, (String, Vec<String>)> {
    let launches = run.events("launch");
    let mut printed = BTreeMap::new();
    for line in run.events("kernel_line") {
        let launch = number(&line["launch"]);
        let kernel = launches[launch as usize - 1]["kernel"].as_str().unwrap_or("no name");
        let (_, texts) = printed.entry(launch).or_insert((kernel.to_owned(), Vec::new()));
        texts.push(line["text"].as_str().unwrap().to_owned());
    }
    printed
}

fn kernels(run: &Outcome) -> Vec<String> {
    run.events("launch").iter().map(|launch| launch["kernel"].as_str().unwrap_or("no name").into()).collect()
}

/// All four threads of each launch in `ties.cu` print the same, and no two launches do.
fn check_ties(kind: &str, check: impl Fn(&Outcome, &[&str])) {
    let gpu = Computer::with_gpu();
    gpu.write("p/ties.cu", std::fs::read(fixture("ties.cu")).unwrap());
    gpu.write("p/kernelpad.toml", "flags = [\"-rdc=true\"]\n");
    for options in WAYS_TO_TIE {
        check(&run_beside_plain(&gpu, "p", options, &[kind]).unremarkable(), options);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn one_kernel_on_many_streams_keeps_its_launches() {
    check_ties("streams", |run, options| {
        let expected = (1..=400).filter(|launch| launch % 3 != 0);
        let expected = expected.map(|launch| (launch, ("say".into(), vec![launch.to_string(); 4])));
        assert_eq!(printed(run), expected.collect(), "{options:?}");
        assert_eq!(run.events("launch").len(), 400);
    });
}

#[test]
#[ignore = "needs a GPU"]
fn one_kernel_from_many_host_threads_is_never_tied_wrongly() {
    check_ties("threads", |run, options| {
        let printed = printed(run);
        assert_eq!(printed.len(), 800, "{options:?}");
        assert!(printed.values().all(|(kernel, texts)| kernel == "say" && *texts == vec![texts[0].clone(); 4]));
        if options.contains(&"--env") {
            return; // Another thread's memset may take a marker's grid, and that launch is then listed twice.
        }
        assert_eq!(run.events("launch").len(), 800);
        let numbers: Vec<u32> = printed.values().map(|(_, texts)| texts[0].parse().unwrap()).collect();
        for thread in 0..4 {
            assert!(numbers.iter().filter(|&number| number / 1000 == thread).is_sorted());
        }
    });
}

#[test]
#[ignore = "needs a GPU"]
fn each_replay_of_a_graph_has_its_own_launches() {
    check_ties("replays", |run, options| {
        let printed = printed(run);
        assert!(printed.values().all(|(kernel, texts)| texts.iter().all(|text| text.starts_with(kernel))));
        if options.contains(&"--env") {
            return assert_eq!(printed.len(), 2, "with no counter, the replays of a node share a launch");
        }
        let expected = (1..=20).flat_map(|replay| ["firstNode", "secondNode"].map(|node| format!("{node} {replay}")));
        let texts: Vec<_> = printed.into_values().map(|(_, texts)| texts).collect();
        assert_eq!(texts, expected.map(|text| vec![text; 4]).collect::<Vec<_>>());
    });
}

#[test]
#[ignore = "needs a GPU"]
fn each_launch_from_a_kernel_is_its_own() {
    check_ties("children", |run, _| {
        let mut printed: Vec<_> = printed(run).into_values().collect();
        printed.sort();
        let children = [11, 12, 13, 21, 22, 23].map(|number| ("child".into(), vec![format!("child {number}"); 4]));
        let parents = [1, 2].map(|number| ("parent".into(), vec![format!("parent {number}")]));
        assert_eq!(printed, [&children[..], &parents].concat());
    });
}

#[test]
#[ignore = "needs a GPU"]
fn a_kernel_that_may_start_early_still_does() {
    if Computer::with_gpu().architecture() < 90 {
        skip("needs Hopper or newer");
        return;
    }
    check_ties("early", |run, options| {
        assert_eq!(run.texts("host_line"), ["overlapped 1"]);
        let launch = if options.contains(&"--env") { 4 } else { 3 };
        assert_eq!(printed(run), [(launch, ("follower".into(), vec!["follower 1".into(); 4]))].into());
    });
}

#[test]
#[ignore = "needs a GPU"]
fn every_spelling_of_printf_has_its_line() {
    let run = run_beside_plain(&Computer::with_gpu(), &fixture("spellings"), &[], &[]).unremarkable();
    assert_eq!(kernels(&run), ["spellings", "spellings", "call<Body>"]);
    assert_eq!(run.events("kernel_line").len(), 9);
    for line in run.events("kernel_line") {
        let is_right = line["text"].as_str().unwrap().starts_with(&format!("{} ", line["line"]));
        assert!(is_right && line["file"] == "main.cu", "{line}");
    }
}

#[test]
#[ignore = "needs a GPU"]
fn builds_that_start_no_ptxas_keep_their_threads_and_lines() {
    let gpu = Computer::with_gpu();
    let own = gpu.architecture();
    gpu.write("p/hello.cu", std::fs::read(in_repo("kernels/hello.cu")).unwrap());
    for flags in [
        format!("-dlto -arch=sm_{own}"),
        format!("-gencode arch=compute_{own},code=compute_{own}"),
        format!("-arch=sm_{own} -DKERNELPAD_PRINTF_MACRO"),
    ] {
        gpu.write("p/kernelpad.toml", format!("command = \"nvcc {flags} hello.cu -o app\"\n"));
        let run = run_beside_plain(&gpu, "p", &[], &[]).unremarkable();
        let lines = run.events("kernel_line");
        assert_eq!((kernels(&run), lines.len()), (vec!["hello".into()], 6), "{flags}");
        assert!(lines.iter().all(|line| line["file"] == "hello.cu" && line["line"] == 6 && line["launch"] == 1));
    }
}

fn load(gpu: &Computer, way: &str) -> Outcome {
    run_beside_plain(gpu, &fixture("loading"), &[], &[way, &gpu.architecture().to_string()]).expect(7)
}

fn assert_greetings(run: &Outcome, way: &str) {
    assert_eq!(kernels(run), ["greet", "silent", "greet"], "{way}");
    assert!(run.events("finding").is_empty(), "{way}: {}", run.stdout);
    let lines = run.events("kernel_line");
    assert_eq!(lines.len(), 4, "{way}");
    for line in lines {
        let text = format!("greeting {} from {}", line["launch"], line["thread"][0]);
        assert!(line["text"] == text && line["file"] == "greet.cu" && line["line"] == 6, "{way}: {line}");
    }
}

#[test]
#[ignore = "needs a GPU"]
fn the_driver_api_shows_its_launches_however_the_code_comes() {
    let gpu = Computer::with_gpu();
    for way in ["greet.ptx", "greet.cubin", "greet.fatbin", "data", "library", "link"] {
        assert_greetings(&load(&gpu, way), way);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn nvrtc_and_nvjitlink_keep_their_threads_and_lines() {
    let gpu = Computer::with_gpu();
    for way in ["nvrtc-ptx", "nvrtc-cubin", "nvjitlink"] {
        assert_greetings(&load(&gpu, way), way);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_librarys_silent_launches_are_counted_and_take_no_number() {
    let run = load(&Computer::with_gpu(), "cublas");
    assert_greetings(&run, "cublas");
    let folded = run.event("library_launches");
    assert!(folded["launches"] == 5 && folded["kernels"].to_string().contains("scal"), "{folded}");
}

#[test]
#[ignore = "needs a GPU"]
fn the_driver_apis_graphs_and_failures_are_shown() {
    let gpu = Computer::with_gpu();
    let replays = printed(&load(&gpu, "graph"));
    assert!(replays.len() == 2 && replays.values().all(|(kernel, texts)| kernel == "greet" && texts.len() == 2));
    load(&gpu, "too-large").finding("launch-failed", "2,048 threads, and this GPU allows 1,024");
}

#[test]
#[ignore = "needs a GPU"]
fn code_with_no_ptx_is_listed_and_its_text_is_kept() {
    let gpu = Computer::with_gpu();
    for way in ["foreign.cubin", "foreign.so"] {
        let run = load(&gpu, way);
        let launch = &run.events("launch")[0];
        assert_eq!(
            run.events("launch").iter().filter(|launch| launch["plain_text"] == true).count() * 2,
            run.texts("host_line").len()
        );
        assert_eq!((&launch["kernel"], &launch["plain_text"]), (&json!("greet"), &json!(true)), "{way}");
        assert!(run.texts("host_line").contains(&"greeting 1 from 1".into()));
        run.finding("untied-output", "not tied to threads");
    }
}

#[test]
#[ignore = "needs a GPU"]
fn code_built_elsewhere_prints_by_thread_if_it_has_ptx() {
    let gpu = Computer::with_gpu();
    assert_greetings(&load(&gpu, "foreign.fatbin"), "foreign.fatbin");
    let run = load(&gpu, "with-ptx.so");
    assert_eq!(kernels(&run), ["greet"], "the library's silent launch takes no number");
    assert_eq!((run.events("kernel_line").len(), run.events("finding").len()), (2, 0));
}
