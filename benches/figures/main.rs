//! The figures in docs/performance.md, each beside its baseline.
//! `cargo bench` measures all that needs no GPU, and `tests/gpu --bench USER@HOST` the rest.

mod by_hand;
mod clangd;
mod editor;
mod frame;
mod gpu;
mod panel;
mod preview;
mod run;
mod sharing;
mod start;
#[expect(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../../tests/it/support/mod.rs"]
mod support;
mod trace;
mod transfers;

use std::time::Instant;

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let wanted = arguments.get(1).map_or("", String::as_str);
    match arguments.first().map(String::as_str) {
        Some("gpu") => gpu::measure(wanted),
        Some("run") => run::measure_here(wanted),
        Some("sharing") => sharing::measure(),
        Some("transfers") => transfers::measure(wanted),
        Some("frame") => frame::measure(),
        Some("start") => start::measure(),
        Some("empty-window") => start::show_empty_window(),
        Some("preview") => preview::measure(),
        Some("editor") => editor::measure(),
        Some("clangd") => clangd::measure(),
        Some("panel") if wanted.is_empty() => measure_apart(&["panel 1048576", "panel 10485760"]),
        Some("panel") => panel::measure(wanted.parse().expect("a number of lines")),
        Some(other) => panic!("{other} is not a part that docs/performance.md names"),
        None => {
            measure_apart(&["run", "sharing", "transfers", "frame", "start", "preview", "panel", "editor", "clangd"])
        }
    }
}

/// A process for each part, so that one's memory does not count for the next.
fn measure_apart(parts: &[&str]) {
    for part in parts {
        let mut command = std::process::Command::new(std::env::current_exe().unwrap());
        assert!(command.args(part.split(' ')).status().unwrap().success());
    }
}

/// A field of a process's status in /proc.
fn status_number(process: &str, field: &str) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    status.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().next()?.parse().ok()).unwrap()
}

fn megabytes(process: &str, field: &str) -> f64 {
    status_number(process, field) as f64 * 1024.0 / 1e6
}

fn milliseconds(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64() * 1000.0
}

/// A frame as the window makes it, up to the triangles that go to the graphics card.
fn frame<State>(harness: &mut egui_kittest::Harness<State>) -> f64 {
    let time = milliseconds(|| {
        harness.step();
        harness.ctx.tessellate(harness.output().shapes.clone(), 1.0);
    });
    std::thread::sleep(std::time::Duration::from_millis(10));
    time
}

/// The value that this share of the samples does not exceed.
fn quantile(samples: &[f64], share: f64) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[((sorted.len() - 1) as f64 * share).round() as usize]
}

fn spread(samples: &[f64]) -> String {
    format!("median {:.1} ms, worst {:.1} ms of {}", quantile(samples, 0.5), quantile(samples, 1.0), samples.len())
}
