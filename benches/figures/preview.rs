//! What printing and the checks cost on the CPU preview.

use crate::support::{Computer, fixture};
use crate::{milliseconds, quantile, spread};

const REPEATS: usize = 3;

pub fn measure() {
    printing();
    checks();
}

/// Compiling included, against the same program with nothing to print.
fn printing() {
    for case in ["flood", "none"] {
        let mut lines = 0;
        let run = |_| {
            let computer = Computer::new();
            let arguments = ["run", &fixture("faults.cu"), "--", case];
            milliseconds(|| lines = computer.kernelpad(&arguments).expect(0).stdout.lines().count())
        };
        let times: Vec<_> = (0..REPEATS).map(run).collect();
        println!("preview, {lines} lines: {}", spread(&times));
    }
}

/// The program tells its own CPU time.
fn checks() {
    let computer = Computer::new();
    computer.write("accesses.cu", include_str!("accesses.cu"));
    for case in ["tiled", "untiled", "vectors", "host"] {
        let seconds = |command: &[&str]| {
            let printed = computer.kernelpad(&[command, &["accesses.cu", "--", case]].concat()).expect(0).stdout;
            printed.split_once(" seconds").unwrap().0.parse::<f64>().unwrap()
        };
        let median = |command| quantile(&[(); REPEATS].map(|()| seconds(command)), 0.5);
        let [plain, run, check] = [&["run", "--plain"][..], &["run"], &["check"]].map(median);
        println!("preview, {case}: plain {plain:.2} s, run {run:.2} s, check {check:.2} s");
    }
}
