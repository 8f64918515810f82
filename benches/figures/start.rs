//! The real window under Xvfb, beside an empty one: its start, and what it does and holds while idle.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::FileExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::support::{Computer, Outcome, wait_until};
use crate::{megabytes, milliseconds, quantile, status_number};

const SIZE: [u16; 2] = [1440, 860];
const IDLE: Duration = Duration::from_secs(10);

pub fn show_empty_window() {
    let viewport = egui::ViewportBuilder::default().with_inner_size(SIZE.map(f32::from));
    let draw = |ui: &mut egui::Ui, _: &mut eframe::Frame| drop(egui::CentralPanel::default().show(ui, |_| ()));
    eframe::run_ui_native("Empty", eframe::NativeOptions { viewport, ..Default::default() }, draw).unwrap();
}

pub fn measure() {
    let computer = Computer::new();
    let mut server = Command::new("Xvfb");
    server.args(["-displayfd", "1", "-noreset", "-nocursor", "-nolisten", "tcp", "-fbdir"]).arg(computer.path(""));
    server.args(["-screen", "0", &format!("{}x{}x24", SIZE[0], SIZE[1])]);
    let mut server = server.stdout(Stdio::piped()).spawn().unwrap();
    let display = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let screen = File::open(computer.path("Xvfb_screen0")).unwrap();
    // In a row of pixels through the toolbar's text.
    let colours = || {
        let mut row = vec![0; 4 * usize::from(SIZE[0])];
        let from_end = row.len() as u64 * u64::from(SIZE[1] - 23);
        screen.read_exact_at(&mut row, screen.metadata().unwrap().len() - from_end).unwrap();
        row.chunks(4).map(|pixel| [pixel[0], pixel[1], pixel[2]]).collect::<HashSet<_>>()
    };
    // With settings and a repository, which the window watches.
    computer.write_all("p", &[("hello.cu", include_str!("hello.cu")), ("kernelpad.toml", "version = 1\n")]);
    Outcome::of(computer.program("git").args(["init", "--quiet", "p"])).expect(0);
    let mut empty = Command::new(std::env::current_exe().unwrap());
    let mut own = computer.command(&["p"]);
    empty.arg("empty-window");

    let mut starts = [Vec::new(), Vec::new()];
    let background = colours();
    for round in 0..=11 {
        for (side, (command, fewest_colours)) in [(&mut empty, 1), (&mut own, 20)].into_iter().enumerate() {
            wait_until("the screen is clear", || colours() == background);
            let mut window = None;
            let time = milliseconds(|| {
                window = Some(command.env("DISPLAY", format!(":{display}")).spawn().unwrap());
                wait_until("the first frame", || (&colours() - &background).len() >= fewest_colours);
            });
            let mut window = window.unwrap();
            match round {
                0 => idle(["empty window", "Kernelpad"][side], &window.id().to_string()),
                _ => starts[side].push(time),
            }
            window.kill().unwrap();
            window.wait().unwrap();
        }
    }
    let [empty, own] = starts.map(|times| quantile(&times, 0.5));
    println!("start to first frame: {own:.0} ms, empty window {empty:.0} ms, {:.2}", own / empty);
    Command::new("kill").arg(server.id().to_string()).status().unwrap();
    server.wait().unwrap();
}

/// A repaint needs the window's thread to wake.
fn idle(name: &str, process: &str) {
    let wakings = || status_number(process, "voluntary_ctxt_switches:");
    std::thread::sleep(Duration::from_secs(4));
    let before = wakings();
    std::thread::sleep(IDLE);
    println!("{name}, idle for {IDLE:?}: woke {} times, {:.0} MB", wakings() - before, megabytes(process, "VmRSS:"));
}
