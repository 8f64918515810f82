//! What `kernelpad trace` says to a person, on the preview.

use crate::support::{Computer, in_repo};

/// The lines of stdout and stderr, with single spaces.
fn said(computer: &Computer, arguments: &[&str]) -> Vec<String> {
    let outcome = computer.kernelpad(arguments);
    let lines = outcome.stdout.lines().chain(outcome.stderr.lines());
    lines.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

/// Traces a kernel of the fixture, and saves that as `a.kptrace`.
fn trace(computer: &Computer, kernel: &str, options: &[&str]) -> Vec<String> {
    let file = in_repo("tests/fixtures/trace/words.cu");
    said(computer, &[&["trace", &file, "--kernel", kernel, "--save", "a.kptrace"], options].concat())
}

#[track_caller]
fn assert_in_a_row(lines: &[String], expected: &[&str]) {
    assert!(lines.windows(expected.len()).any(|some| some == expected), "{expected:#?} is not in {lines:#?}");
}

/// The same on a GPU and on the preview.
pub fn assert_branches(computer: &Computer) {
    let steps = [
        "words.cu:6 if (threadIdx.x >= 64) → false",
        "words.cu:7 k = 0",
        "words.cu:8 read in[0] = 0 (from before this launch)",
        "words.cu:8 if (in[k] > 0) → false",
        "words.cu:7 k = 1",
        "words.cu:8 read in[1] = 1 (from before this launch)",
        "words.cu:8 if (in[k] > 0) → true",
        "words.cu:8 wrote out[2] = 1",
        "words.cu:7 k = 2",
        "words.cu:8 read in[2] = 0 (from before this launch)",
        "words.cu:8 if (in[k] > 0) → false",
        "words.cu:9 if (threadIdx.x % 2) → false",
    ];
    assert_in_a_row(&trace(computer, "branches", &["--follow", "0", "2"]), &steps);
    let returning = said(computer, &["trace", "a.kptrace", "--follow", "0", "64"]);
    assert_in_a_row(&returning, &["words.cu:6 if (threadIdx.x >= 64) → true", "words.cu:6 ran return;"]);
}

#[test]
fn an_if_says_which_way_it_went_and_how_many_of_its_warps_diverge() {
    let computer = Computer::new();
    assert_branches(&computer);
    // Two of the four warps have returned by then.
    assert_in_a_row(&said(&computer, &["trace", "a.kptrace"]), &["words.cu:9 64 64 2 of 2 warps diverge here"]);
}

#[test]
fn each_access_has_a_verdict_and_only_a_shared_address_is_contended() {
    let table = [
        "words.cu:15 global load 1 8 sectors 4 not coalesced",
        "At worst, 32 lanes take 8 sectors, where 4 would do. Neighbouring lanes are 2 elements apart. \
         Memory comes in 32-byte sectors, so let neighbouring threads take neighbouring elements.",
        "words.cu:17 global atomic 1 1 sector 1 contended",
        "At worst, all 32 lanes change one address. They change one word, one after another. \
         Adding up within the warp first would leave one atomic.",
        "words.cu:15 global store 1 4 sectors 4 coalesced",
        "words.cu:16 global atomic 1 4 sectors 4 coalesced",
        "words.cu:18 global atomic 1 1 sector 1 coalesced",
    ];
    assert_in_a_row(&trace(&Computer::new(), "atomics", &[]), &table);
}

/// The same on a GPU and on the preview.
pub fn assert_members(computer: &Computer) {
    let steps = trace(computer, "members", &["--follow", "0", "0"]);
    let text = steps.join("\n");
    let (_, rest) = text.split_once("node = &").expect(&text);
    let (second, _) = rest.split_once('\n').unwrap();
    assert_in_a_row(&steps, &[&format!("words.cu:23 read list[0] byte 8 = &{second} (from before this launch)")]);
    assert_in_a_row(&steps, &[&format!("words.cu:25 read {second} byte 8 = &list[0] (from before this launch)")]);
    assert_in_a_row(&steps, &["words.cu:25 wrote points[0].y = 1"]);
    for (element, answer) in [
        ("points[0].x", "points[0].x: written by block (0,0,0) thread (0,0,0), line 24."),
        ("points[0].y", "points[0].y: written by block (0,0,0) thread (0,0,0), line 25."),
        ("points[1].x", "points[1].x: from before this launch. The nearest write is to points[0].y, on line 25."),
        ("points[0].z", "points[0] has no member z."),
        ("list[0] byte 0", "list[0] byte 0: written by block (0,0,0) thread (0,0,0), line 26."),
        ("list[0] byte 8", "list[0] byte 8: from before this launch."),
        ("list[0] byte 16", "list[0] has the bytes 0 to 15."),
        ("list[0].next", "Trace does not know where a struct's members lie."),
    ] {
        let lines = said(computer, &["trace", "a.kptrace", "--who-wrote", element]);
        assert!(lines.iter().any(|line| line.starts_with(answer)), "{answer} is not in {lines:#?}");
    }
}

#[test]
fn pointers_and_members_read_as_in_the_source() {
    assert_members(&Computer::new());
}

#[test]
fn a_shared_element_has_its_block_and_a_thread_may_be_one_number() {
    let computer = Computer::new();
    let sample = in_repo("kernels/transpose.cu");
    let lines = said(&computer, &["trace", &sample, "--follow", "3", "992", "--who-wrote", "tile[0][31]"]);
    let nearest = "nearest write is to tile[0][30], on line 18";
    for expected in [
        "Following block (1,1,0) thread (0,31,0)",
        &format!("transpose.cu:24 read tile[0][31] = 0 (nothing had written it; the {nearest})"),
        &format!("tile[0][31] of block (1,1,0): nothing had written it. The {nearest}."),
    ] {
        assert_in_a_row(&lines, &[expected]);
    }
    let checked = said(&computer, &["check", &sample]);
    assert_in_a_row(&checked, &["The CPU preview's checks: 1 finding."]);
}

#[test]
fn an_error_is_printed_once_and_help_offers_nothing_that_is_refused() {
    let computer = Computer::new();
    let file = computer.write("a.cu", "__global__ void k(int *out) { *out = missing; }\nint main() {}\n");
    let lines = said(&computer, &["trace", &file]);
    assert_eq!(
        lines.iter().filter(|line| line.contains("error:") && line.contains("missing")).count(),
        1,
        "{lines:#?}"
    );

    let offers_plain = |command| said(&computer, &[command, "--help"]).concat().contains("--plain");
    assert_eq!(["run", "trace", "profile"].map(offers_plain), [true, false, false]);
}
