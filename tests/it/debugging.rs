//! Host code under real cuda-gdbs. Any GPU is hidden, so that the results are the same everywhere.

use serde_json::json;

use crate::support::{Computer, EVERY_CUDA, Live, NEW_CUDA, Outcome, fixture, is_running, toolkit, wait_until};

fn debug(computer: &Computer, options: &[&str], commands: &[&str]) -> Outcome {
    computer.debug(&[&[&fixture("stepping.cu"), "--env", "CUDA_VISIBLE_DEVICES="], options].concat(), commands)
}

fn refusals(session: &Outcome) -> Vec<String> {
    session
        .events("finding")
        .iter()
        .filter(|finding| finding["code"] == "debug-command")
        .map(|finding| finding["message"].as_str().unwrap().into())
        .collect()
}

/// A session stopped in main, with the debugger's process and the program's.
fn live(computer: &Computer, arguments: &[&str]) -> (Live, [String; 2]) {
    let mut session =
        Live::start(&mut computer.command(&[&["--json", "debug", &fixture("stepping.cu"), "--"], arguments].concat()));
    session.send("print (int)getppid()\nprint (int)getpid()\nlocals\n");
    let processes = [(); 2].map(|()| session.wait_for("\"value\":\""));
    session.wait_for("\"variable\"");
    (session, processes)
}

#[test]
fn stepping_stays_in_the_users_code() {
    for cuda in EVERY_CUDA {
        let (computer, _sshd) = Computer::with_target(cuda);
        let commands =
            ["until stepping.cu:21", "step", "print number", "finish", "next", "step", "next", "print pair", "finish"];
        let session = debug(&computer, &["--", "a $b 'c'"], &commands).expect(9);
        assert_eq!(
            session.stops(),
            [
                "breakpoint main:18",
                "breakpoint main:21",
                "step twice:13",
                "step main:21",
                "step main:22",
                "step main:23",
                "step main:24"
            ],
            "{cuda}"
        );
        assert_eq!(session.values(), ["3", "{index = 6, value = 1.5}"]);
        assert_eq!(session.texts("host_line"), ["pid <a $b 'c'> ^done"]);
    }
}

#[test]
fn stepping_into_a_launch_never_lands_in_the_probe() {
    for cuda in EVERY_CUDA {
        let (computer, _sshd) = Computer::with_target(cuda);
        let session = debug(&computer, &["--no-break-main", "--break", "stepping.cu:23"], &["step"; 5]).expect(0);
        let stops = session.events("stopped");
        assert!(stops.len() == 6 && stops.iter().all(|stop| stop["file"] == "stepping.cu"), "{:?}", session.stops());
        assert_eq!(session.stops()[1], "step main:24", "{cuda}");
    }
}

#[test]
fn breakpoints_say_where_they_bound_and_heed_conditions() {
    for cuda in EVERY_CUDA {
        let (computer, _sshd) = Computer::with_target(cuda);
        let breaks =
            ["stepping.cu:8", "stepping.cu:11", "stepping.cu:25 if i == 3"].map(|place| ["--break", place]).concat();
        let session =
            debug(&computer, &[&["--no-break-main"], &breaks[..]].concat(), &["continue", "print i", "continue"])
                .expect(9);
        assert_eq!(
            (session.stops(), session.values()),
            (vec!["breakpoint twice:13".into(), "breakpoint main:25".into()], vec!["3".into()]),
            "{cuda}"
        );
        let breakpoints = session.events("breakpoint");
        let bound = |line| breakpoints.iter().rfind(|event| event["line"] == line).unwrap()["bound_line"].clone();
        assert_eq!([8, 11, 25].map(bound), [json!(null), json!(13), json!(25)]);
        let no_driver = "Only host code can be debugged, because the target has no NVIDIA driver";
        let findings = session.events("finding");
        let says_so = findings.first().is_some_and(|first| first["message"].as_str().unwrap().contains(no_driver));
        assert_eq!(says_so, session.event("connected")["device"].is_null(), "{findings:?}");
    }
}

#[test]
fn the_program_can_be_looked_at_in_every_way() {
    for cuda in EVERY_CUDA {
        let (computer, _sshd) = Computer::with_target(cuda);
        let commands = [
            "locals",
            "array 6 table",
            "memory pointer",
            "registers",
            "threads",
            "gdb info line 13",
            "step",
            "frame 1",
            "print pair.index",
        ];
        let session = debug(&computer, &["--no-break-main", "--break", "stepping.cu:21"], &commands).expect(0);
        assert_eq!(refusals(&session), [""; 0]);
        let pair = session.events("variable").into_iter().find(|variable| variable["name"] == "pair").unwrap();
        assert_eq!((&pair["value"], &pair["type"]), (&json!("{index = 3, value = 1.5}"), &json!("Pair")));
        assert_eq!(session.event("array")["values"], json!([1, 2, 3, 4, 5, 6]));
        let entries = session.texts("entry").join("\n");
        assert!(
            ["03 00 00 00 00 00 c0 3f", "rip ", "in main at stepping.cu:21"].iter().all(|text| entries.contains(text)),
            "{entries}"
        );
        // gdb may make remarks of its own too.
        let said = session.texts("debugger");
        assert!(said.iter().any(|text| text.starts_with("Line 13 of")), "{cuda}: {said:?}");
        assert_eq!((&session.event("focus")["function"], session.values()), (&json!("main"), vec!["3".into()]));
    }
}

#[test]
fn mistakes_are_refused_and_the_session_goes_on() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let commands = [
        "fly",
        "print nothing",
        "across count = 1",
        "across count",
        "focus 1 7",
        "gdb define x",
        "memory twice(1)",
        "print \"\\n-gdb-exit\"[0]",
        "print count",
    ];
    let session = debug(&computer, &[], &commands).expect(0);
    let expected = [
        "not a command",
        "No symbol",
        "would assign",
        "on the host",
        "not on the GPU",
        "needs a terminal",
        "would call",
    ];
    assert!(
        refusals(&session).len() == expected.len()
            && refusals(&session).iter().zip(expected).all(|(said, words)| said.contains(words)),
        "{:?}",
        refusals(&session)
    );
    assert_eq!(session.values(), ["10 '\\n'", "1"]);
}

#[test]
fn a_crash_stops_at_its_line_and_input_stays_apart() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let program = computer.write(
        "a b.cu",
        "#include <stdio.h>\nint main()\n{\n    putchar(getchar()), puts(\"\");\n    return *(int *)0;\n}\n",
    );
    let session = computer
        .debug(
            &[&program, "--no-break-main", "--break", "a b.cu:4", "--stdin", &computer.write("input", "x")],
            &["continue", "continue"],
        )
        .expect(139);
    assert_eq!(
        (session.stops(), session.texts("host_line")),
        (vec!["breakpoint main:4".into(), "signal main:5".into()], vec!["x".into()])
    );
    assert_eq!(session.events("finding").iter().find(|finding| finding["code"] == "host-signal").unwrap()["line"], 5);
}

#[test]
fn a_whole_path_long_integers_and_odd_commands_are_taken_for_what_they_are() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let source =
        computer.write("a.cpp", "unsigned long big[] = {9007199254740993, ~0ul};\nint main() {\nreturn 0;\n}\n");
    let mut session = Live::start(&mut computer.command(&[
        "--json",
        "debug",
        "a.cpp",
        "--no-break-main",
        "--break",
        &format!("{source}:3"),
    ]));
    session.send(b"caf\xe9\ngdb comm\nuntil a.cpp:4 if 0\narray 2 big\n");
    let session = session.finish().expect(0);
    assert_eq!((session.stops(), refusals(&session).len()), (vec!["breakpoint main:3".into()], 3));
    assert_eq!(session.event("array")["values"], json!([9007199254740993_u64, u64::MAX]));
}

pub const CONTAINERS: &str = r#"#include <string>
#include <vector>
struct Both { std::vector<int> few; std::string name; };
int look(int &count, const std::vector<float> &many, Both &both, std::vector<int> none) {
return count;
}
int main() { int n = 3; Both both = {{4, 5}, "a, é"}; return look(n, std::vector<float>(50000, 1.5f), both, {}); }
"#;

#[test]
fn references_vectors_and_strings_show_what_they_hold() {
    for cuda in EVERY_CUDA {
        let (computer, _sshd) = Computer::with_target(cuda);
        let commands =
            ["locals", "print count", "print both.few", "print both.name", "array 2 many", "print count += 1", "c"];
        let options = [&*computer.write("a.cu", CONTAINERS), "--no-break-main", "--break", "a.cu:5"];
        let session = computer.debug(&options, &commands).expect(4);
        let local = |name| {
            session.events("variable").into_iter().find(|variable| variable["name"] == name).unwrap()["value"].clone()
        };
        let many = format!("{{{}...}}", ["1.5"; 200].join(", "));
        assert_eq!(["count", "many", "none"].map(local), ["3", &many, "{}"], "{cuda}");
        assert_eq!(session.values(), ["3", "{4, 5}", "\"a, é\"", "4"]);
        assert_eq!(session.event("array")["values"], json!([1.5, 1.5]));
    }
}

#[test]
fn looking_never_runs_an_overloaded_operator() {
    let source = "struct Row { int reads; int &operator[](int) { return ++reads; } };\n\
        int main() {\nRow row = {0};\nrow[0];\nreturn row.reads;\n}\n";
    for cuda in EVERY_CUDA {
        let (computer, _sshd) = Computer::with_target(cuda);
        let options = [&*computer.write("a.cpp", source), "--no-break-main", "--break", "a.cpp:4"];
        let session = computer.debug(&options, &["array 2 &row[0]", "next", "continue"]).expect(1);
        assert_eq!(refusals(&session).len(), 1, "{cuda}");
        assert_eq!(session.stops(), ["breakpoint main:4", "step main:5"], "{cuda}");
    }
}

#[test]
fn names_need_not_be_ascii() {
    for cuda in EVERY_CUDA {
        let (computer, _sshd) = Computer::with_target(cuda);
        let main = "int one();\nint main() {\nint n = one();\nreturn n;\n}\n";
        computer.write_all("实验", &[("dé/ré.cu", main), ("一.cpp", "int one() {\nreturn 1;\n}\n")]);
        let session = computer.debug(&["实验", "--break", "dé/ré.cu:4", "--break", "一.cpp:2"], &["c"; 3]).expect(1);
        assert_eq!(session.stops(), ["breakpoint main:3", "breakpoint one:2", "breakpoint main:4"], "{cuda}");
        assert_eq!(session.events("stopped")[2]["file"], "dé/ré.cu");
    }
}

#[test]
fn a_breakpoint_that_cannot_stop_says_why() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let session = debug(&computer, &[], &["break stepping.cu:25 if nothing == 3", "break other.cu:3"]).expect(0);
    assert!(session.stdout.contains("Its condition is no valid expression"), "{}", session.stdout);
    assert_eq!(refusals(&session), ["The project has no file other.cu."]);
}

#[test]
fn being_told_to_end_is_no_pause() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    for signal in ["TERM", "HUP"] {
        let (mut session, processes) = live(&computer, &["loop", "on"]);
        session.send("continue\n");
        session.wait_for("^done");
        session.signal(signal);
        session.wait_for("\"stopped\":true");
        session.finish().expect(130);
        assert!(!processes.iter().any(|process| is_running(process)));
    }
}

#[test]
fn ctrl_c_pauses_and_quit_leaves_nothing() {
    for cuda in EVERY_CUDA {
        let (computer, _sshd) = Computer::with_target(cuda);
        let (mut session, processes) = live(&computer, &["loop", "on"]);
        let environment = std::fs::read_to_string(format!("/proc/{}/environ", processes[0])).unwrap();
        let scratch =
            std::path::Path::new(environment.split('\0').find_map(|entry| entry.strip_prefix("TMPDIR=")).unwrap());
        session.send("continue\n");
        session.wait_for("^done");
        session.signal("INT");
        session.wait_for("\"reason\":\"pause\",\"function\":\"main\"");
        session.send("next\nquit\n");
        assert!(session.finish().expect(0).stops().last().unwrap().starts_with("step main:2"));
        assert!(!processes.iter().any(|process| is_running(process)));
        wait_until("cuda-gdb's files are gone", || !scratch.exists());
    }
}

#[test]
fn a_debugger_that_dies_or_hangs_is_reported_and_leaves_nothing() {
    for (signal, code) in [("KILL", "debugger-ended"), ("STOP", "debugger-hung")] {
        let (computer, _sshd) = Computer::with_target(NEW_CUDA);
        let (mut session, processes) = live(&computer, &[]);
        Outcome::of(computer.program("sh").args(["-c", &format!("kill -{signal} {}", processes[0])])).expect(0);
        session.send("print 1\n");
        session.wait_for(code);
        session.finish().expect(125);
        assert!(!processes.iter().any(|process| is_running(process)));
    }
}

#[test]
fn where_cuda_gdb_gives_up_on_the_gpu_host_code_is_still_debugged() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    // The real tools, but for what cuda-gdb says on a board whose GPU drives a display.
    let real = toolkit(NEW_CUDA);
    let says = "fatal:  All CUDA devices are used for display and cannot be used while debugging.";
    computer.write("board/bin/nvcc", format!("#!/bin/sh\nexec {real}/bin/nvcc \"$@\"\n"));
    computer.write(
        "board/bin/cuda-gdb",
        format!("#!/bin/sh\n{real}/bin/cuda-gdb \"$@\" | sed -u '/^\\*running/a {says}'\n"),
    );
    Outcome::of(computer.program("chmod").args(["-R", "+x", "board"])).expect(0);
    computer.edit_target(&["--toolkit", computer.path("board").to_str().unwrap()]);
    let session = debug(&computer, &["--break", "stepping.cu:8"], &["print count"]).expect(0);
    assert!(
        session.events("finding").last().unwrap()["message"].as_str().unwrap().contains("the GPU drives a display")
    );
    assert_eq!((session.stops(), session.values()), (vec!["breakpoint main:18".into()], vec!["1".into()]));
    let breakpoints = session.events("breakpoint");
    assert!(!breakpoints.is_empty() && breakpoints.iter().all(|breakpoint| breakpoint["bound"] == false));
}
