//! The Kernel output panel with many lines: its filter against ripgrep, and its frames against those with 256 lines.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::time::{Duration, Instant};

use egui::{Event, Modifiers, vec2};

use crate::support::window::Screen;
use crate::support::{Computer, PATIENCE};
use crate::{frame, megabytes, milliseconds, quantile};

const FEW_LINES: u32 = 256;
const FILTER_ROUNDS: usize = 5;
/// With no frame and no work for this long, the window has finished.
const REST: Duration = Duration::from_millis(40);

/// A filter, and the same search for ripgrep.
struct Search {
    filter: String,
    ripgrep: Vec<String>,
    /// Text that the panel shows with the first rows.
    first: String,
}

/// ripgrep reads only the printed text, unless it needs each line's thread too.
fn searches(lines: u32) -> Vec<Search> {
    let search = |filter: &str, ripgrep: &[&str], first: &str| Search {
        filter: filter.into(),
        ripgrep: ripgrep.iter().map(|argument| argument.to_string()).collect(),
        first: first.into(),
    };
    let last = format!("value {}", lines - 1);
    let last_block = lines / 256 - 1;
    vec![
        search("77", &["-i", "77", "text"], "  value 77"),
        search("/e 2.5$/", &["e 2.5$", "text"], "  value 205"),
        search("value", &["-i", "value", "text"], "  value 0"),
        search(&format!("\"{last}\""), &["-i", &last, "text"], &last),
        search("nan", &["-i", "nan", "text"], "No line matches"),
        search("thread:100..130", &["thread (1[0-2][0-9]|130),", "labelled"], "  value 100"),
        search(
            &format!("block:{last_block},0,0"),
            &[&format!("block {last_block},0,0"), "labelled"],
            &format!("  value {}", lines - 256),
        ),
        search("warp:5 value", &["thread (1[6-8][0-9]|19[01]),.*(?i:value)", "labelled"], "  value 160"),
    ]
}

/// The threads of `faults.cu flood`, with warps arriving in a shuffled order.
fn arrivals(lines: u32) -> impl Iterator<Item = u32> {
    let mut warps: Vec<_> = (0..lines / 32).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut warps);
    warps.into_iter().flat_map(|warp| warp * 32..warp * 32 + 32)
}

fn write_run(computer: &Computer, lines: u32) -> std::io::Result<()> {
    let mut out = BufWriter::new(File::create(computer.path(&format!("{lines}.kprun")))?);
    let events = lines + 1;
    let blocks = lines / 256;
    write!(out, r#"{{"format":"kernelpad-run","version":1,"events":{events},"#)?;
    writeln!(out, r#""program":"a.cu","target":"t","machine":""}}"#)?;
    write!(out, r#"{{"event":"launch","launch":1,"kernel":"say","#)?;
    writeln!(out, r#""grid":[{blocks},1,1],"block":[256,1,1],"error":null}}"#)?;
    for index in arrivals(lines) {
        let block = index / 256;
        let thread = index % 256;
        write!(out, r#"{{"event":"kernel_line","launch":1,"block":[{block},0,0],"thread":[{thread},0,0],"#)?;
        writeln!(out, r#""file":"a.cu","line":9,"text":"value {index}"}}"#)?;
    }
    out.flush()
}

/// The same lines as Export writes them, with and without their threads.
fn write_texts(computer: &Computer, lines: u32) -> std::io::Result<()> {
    let mut text = BufWriter::new(File::create(computer.path("text"))?);
    let mut labelled = BufWriter::new(File::create(computer.path("labelled"))?);
    for index in arrivals(lines) {
        writeln!(text, "value {index}")?;
        writeln!(labelled, "[block {},0,0 thread {},0,0] value {index}", index / 256, index % 256)?;
    }
    text.flush()?;
    labelled.flush()
}

fn show_run(screen: &mut Screen, computer: &Computer, lines: u32) {
    screen.open_path(computer.path(&format!("{lines}.kprun")).to_str().unwrap());
    screen.click("Colour: printed");
    screen.click("value");
    screen.0.remove_cursor();
    run_until_rest(screen, |_, _| ());
}

pub fn measure(lines: u32) {
    let computer = Computer::new();
    write_run(&computer, lines).unwrap();
    write_run(&computer, FEW_LINES).unwrap();
    write_texts(&computer, lines).unwrap();
    let mut screen = Screen::open(&computer, None);
    screen.node("Editor");
    let before = megabytes("self", "VmRSS:");
    show_run(&mut screen, &computer, lines);

    println!("{lines} lines");
    for search in searches(lines) {
        measure_filter(&mut screen, &computer, &search);
    }
    screen.fill("Filter", "");
    run_until_rest(&mut screen, |_, _| ());
    scroll_and_zoom(&mut screen);
    println!("  memory: {:.0} MB more at the peak", megabytes("self", "VmHWM:") - before);
    drop(screen);
    measure_frames(&computer, lines);
}

/// Makes frames when the window asks for them, as eframe does, until it rests. `look` is told when each was finished.
fn run_until_rest(screen: &mut Screen, mut look: impl FnMut(&Screen, Instant)) {
    let started = Instant::now();
    let mut last_work = started;
    let mut is_first = true;
    while last_work.elapsed() < REST {
        assert!(started.elapsed() < PATIENCE, "the window never rests");
        if is_first || screen.0.ctx.has_requested_repaint() {
            screen.0.step();
            screen.0.ctx.tessellate(screen.0.output().shapes.clone(), 1.0);
            last_work = Instant::now();
            look(screen, last_work);
        } else {
            std::thread::sleep(Duration::from_micros(200));
        }
        if !screen.0.state().is_idle() {
            last_work = Instant::now();
        }
        is_first = false;
    }
}

/// Returns the time that ripgrep takes to print its matches into a file, and how many they are.
fn ripgrep(computer: &Computer, arguments: &[String]) -> (f64, usize) {
    let mut command = computer.program("rg");
    command.args(arguments).stdout(File::create(computer.path("matches")).unwrap());
    // It exits with 1 where nothing matches.
    let time = milliseconds(|| assert!(matches!(command.status().unwrap().code(), Some(0 | 1))));
    (time, BufReader::new(File::open(computer.path("matches")).unwrap()).lines().count())
}

/// The count in a text such as `1,024 of 4,096 lines`.
fn final_count(text: &str) -> Option<usize> {
    if text.starts_with("No line matches") {
        return Some(0);
    }
    let (count, _) = text.strip_suffix(" lines")?.split_once(" of ")?;
    count.replace(',', "").parse().ok()
}

fn measure_filter(screen: &mut Screen, computer: &Computer, search: &Search) {
    let mut baselines = Vec::new();
    let mut first_rows = Vec::new();
    let mut all_rows = Vec::new();
    let mut maps = Vec::new();
    for round in 0..FILTER_ROUNDS {
        let (baseline, matches) = ripgrep(computer, &search.ripgrep);
        baselines.push(baseline);
        screen.fill("Filter", "");
        run_until_rest(screen, |_, _| ());

        let typed = Instant::now();
        let mut last_frame = 0.0;
        screen.0.event(Event::Text(search.filter.clone()));
        run_until_rest(screen, |screen, finished| {
            last_frame = (finished - typed).as_secs_f64() * 1000.0;
            if all_rows.len() > round {
                return;
            }
            let texts = screen.texts();
            let shows = |wanted: &str| texts.iter().any(|text| text.contains(wanted));
            let count = texts.iter().find_map(|text| final_count(text));
            if first_rows.len() == round && (count.is_some() || shows("Still counting")) {
                assert!(shows(&search.first), "{} shows {texts:#?}", search.filter);
                first_rows.push(last_frame);
            }
            if let Some(count) = count {
                assert_eq!(count, matches, "{} finds what ripgrep does", search.filter);
                all_rows.push(last_frame);
            }
        });
        assert_eq!(all_rows.len(), round + 1, "{} ends with a count", search.filter);
        maps.push(last_frame);
    }
    let baseline = quantile(&baselines, 0.5);
    let all = quantile(&all_rows, 0.5);
    println!(
        "  {:18} first rows {:5.1} ms (worst {:5.1}), all rows {all:5.1} ms, ripgrep {baseline:5.1} ms, {:.2}; \
        map {:.0} ms",
        search.filter,
        quantile(&first_rows, 0.5),
        quantile(&first_rows, 1.0),
        all / baseline,
        quantile(&maps, 0.5),
    );
}

/// Returns the time of each frame.
fn scroll_and_zoom(screen: &mut Screen) -> Vec<f64> {
    let mut frames = Vec::new();
    for (name, wheel) in [("Kernel lines", -300.0), ("Kernel lines", 400.0), ("Grid map", 12.0), ("Grid map", -12.0)] {
        let centre = screen.node(name).rect().center();
        screen.0.hover_at(centre);
        screen.0.step();
        for _ in 0..100 {
            screen.0.event(Event::MouseWheel {
                unit: egui::MouseWheelUnit::Point,
                delta: vec2(0.0, wheel),
                source: egui::MouseWheelSource::Unknown,
                phase: egui::TouchPhase::Move,
                modifiers: Modifiers::NONE,
            });
            frames.push(frame(&mut screen.0));
        }
    }
    frames
}

/// Each round has a new window, so that what is slow only the first time counts every time.
fn measure_frames(computer: &Computer, lines: u32) {
    let mut many = Vec::new();
    let mut few = Vec::new();
    // Opening ten million lines takes too long to repeat.
    let round_count = if lines < 10_000_000 { 3 } else { 1 };
    for _ in 0..round_count {
        for (count, rounds) in [(lines, &mut many), (FEW_LINES, &mut few)] {
            let mut screen = Screen::open(computer, None);
            screen.node("Editor");
            show_run(&mut screen, computer, count);
            rounds.push(scroll_and_zoom(&mut screen));
        }
    }
    for (name, share) in [("median", 0.5), ("99 %", 0.99), ("slowest", 1.0)] {
        let typical = |rounds: &[Vec<f64>]| {
            let of_each: Vec<_> = rounds.iter().map(|frames| quantile(frames, share)).collect();
            quantile(&of_each, 0.5)
        };
        let time = typical(&many);
        let baseline = typical(&few);
        println!("  frame, {name:7} {time:4.1} ms, with {FEW_LINES} lines {baseline:4.1} ms, {:.2}", time / baseline);
    }
}
