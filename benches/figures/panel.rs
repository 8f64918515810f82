//! The Kernel output panel with many lines, against the same window with 256.

use std::io::{BufWriter, Write};

use egui::{Event, Key, Modifiers, vec2};

use crate::support::Computer;
use crate::support::window::Screen;
use crate::{frame, megabytes, milliseconds, spread};

/// What `faults.cu flood` prints, with warps arriving in a shuffled order.
fn write_run(path: &std::path::Path, lines: u32) {
    let mut out = BufWriter::new(std::fs::File::create(path).unwrap());
    writeln!(
        out,
        r#"{{"format":"kernelpad-run","version":1,"events":{},"program":"a.cu","target":"t","machine":""}}"#,
        lines + 1
    )
    .unwrap();
    writeln!(
        out,
        r#"{{"event":"launch","launch":1,"kernel":"say","grid":[{},1,1],"block":[256,1,1],"error":null}}"#,
        lines / 256
    )
    .unwrap();
    let mut warps: Vec<_> = (0..lines / 32).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut warps);
    for index in warps.into_iter().flat_map(|warp| warp * 32..warp * 32 + 32) {
        let block = index / 256;
        let thread = index % 256;
        write!(out, r#"{{"event":"kernel_line","launch":1,"block":[{block},0,0],"thread":[{thread},0,0],"#).unwrap();
        writeln!(out, r#""file":"a.cu","line":9,"text":"value {index}"}}"#).unwrap();
    }
}

pub fn measure(lines: u32) {
    let computer = Computer::new();
    write_run(&computer.path("many.kprun"), lines);
    let mut screen = Screen::open(&computer, None);
    screen.node("Editor");
    let before = megabytes("self", "VmRSS:");
    screen.open_path(computer.path("many.kprun").to_str().unwrap());
    screen.click("Colour: printed");
    screen.click("number 1");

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

    let mut filters = Vec::new();
    for (filter, first_row) in [
        ("77", "  value 77"),
        ("/e 2.5$/", "  value 205"),
        ("thread:100..130", "  value 100"),
        ("warp:5 value", "  value 160"),
    ]
    .repeat(3)
    {
        screen.fill("Filter", "");
        screen.wait_for("  value 0");
        screen.key(Key::End);
        filters.push(milliseconds(|| {
            screen.type_text(filter);
            screen.wait_for(first_row);
        }));
    }
    println!("{lines} lines\n  frame   {}, 99 % within {:.1} ms", spread(&frames), crate::quantile(&frames, 0.99));
    println!(
        "  filter  {}\n  memory  {:.0} MB more at the peak",
        spread(&filters),
        megabytes("self", "VmHWM:") - before
    );
}
