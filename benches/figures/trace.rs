//! Trace beside a Run: the wait for a large transpose, and how a kernel's time and memory grow.

use crate::support::window::Screen;
use crate::support::{Computer, in_repo};
use crate::{frame, milliseconds, quantile, spread};

const ROUNDS: usize = 3;

/// The sample at 2048 × 2048. `edit` makes its text differ.
fn transpose(edit: usize) -> String {
    let sample = std::fs::read_to_string(in_repo("kernels/transpose.cu")).unwrap();
    let (before, after) = sample.split_once("const int n = ").unwrap();
    format!("{before}const int n = 2048;{}\nint edit = {edit};\n", after.split_once(';').unwrap().1)
}

pub fn measure(computer: &Computer) {
    in_window(computer);
    for steps in [10, 100, 1000, 10_000] {
        growth(computer, steps);
    }
}

/// Each click follows an edit.
fn in_window(computer: &Computer) {
    let mut screen = Screen::on_project(computer, &[("transpose.cu", &transpose(0))]);
    let mut runs = Vec::new();
    let mut traces = Vec::new();
    // The first round also builds what the target needs once.
    for round in 0..=ROUNDS {
        computer.write("p/transpose.cu", transpose(2 * round + 1));
        runs.push(milliseconds(|| {
            screen.click("Run");
            screen.wait_for("Stop");
            screen.wait_until("the end", |screen| !screen.has("Stop"));
        }));
        // The title tells this round's sums from the last one's.
        let kernel = format!("transpose_{round}");
        let renamed = transpose(2 * round + 2).replace("transpose(", &format!("{kernel}("));
        computer.write("p/transpose.cu", renamed.replace("transpose<", &format!("{kernel}<")));
        traces.push(milliseconds(|| {
            screen.press(egui::Modifiers::COMMAND | egui::Modifiers::SHIFT, egui::Key::R);
            screen.wait_for(&format!("Launch 1 · {kernel}"));
        }));
        screen.wait_until("the end", |screen| !screen.has("Stop"));
    }
    let ratio = quantile(&traces[1..], 0.5) / quantile(&runs[1..], 0.5);
    println!("2048 × 2048: Run {}, Trace {}, {ratio:.2} times", spread(&runs[1..]), spread(&traces[1..]));

    screen.click("Follow a thread");
    screen.wait_for("14 x = 0");
    let mut step = |_| {
        screen.node("Next").click();
        frame(&mut screen.0)
    };
    println!("the frame of a step: {}", spread(&(0..8).map(&mut step).collect::<Vec<_>>()));
}

/// What `walk.cu` says of itself: its kernel's milliseconds, and the megabytes taken on the GPU and on the host.
/// Nothing else may use the GPU meanwhile.
fn walk(computer: &Computer, command: &[&str], steps: u32) -> Vec<f64> {
    let program = in_repo("benches/figures/walk.cu");
    let outcome = computer.json(&[command, &[&program, "--", &steps.to_string()]].concat()).expect(0);
    outcome.texts("host_line")[0].split(' ').map(|number| number.parse().unwrap()).collect()
}

fn growth(computer: &Computer, steps: u32) {
    let run = walk(computer, &["run"], steps);
    let accesses = 2.0 * 4096.0 * 256.0 * f64::from(steps);
    println!("{steps} steps: the kernel takes {:.3} ms in a run", run[0]);
    for command in [&["trace"][..], &["trace", "--follow", "0", "0"]] {
        let traced = walk(computer, command, steps);
        println!(
            "  {}: {:.2} ms, {:.1} ps an access; {:.1} MB more on the GPU, and {:.1} MB on the host",
            command.join(" "),
            traced[0],
            traced[0] * 1e9 / accesses,
            traced[1] - run[1],
            traced[2] - run[2]
        );
    }
}
