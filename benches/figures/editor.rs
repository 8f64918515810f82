//! Opening large files and typing in them, against a small file and against egui's own text field.

use std::time::Duration;

use egui::{Event, Key, Modifiers};

use crate::support::Computer;
use crate::support::window::Screen;
use crate::{frame, milliseconds, quantile, spread};

/// It brings up suggestions, a bracket's partner and new lines.
const TYPED: &str = "total = scale1(values[threadIdx.x]);\n";

/// Ten lines and one name for each kernel.
fn source(lines: usize) -> String {
    let kernel = |number| {
        format!(
            "// Scales part {number} of the values.\n__global__ void scale{number}(float *values, int count)\n{{\n    \
             int i = blockIdx.x * blockDim.x + threadIdx.x;\n    if (i < count) {{\n        \
             values[i] *= {number}.5f;\n        printf(\"%d\\n\", i);\n    }}\n}}\n\n"
        )
    };
    (0..lines / 10).map(kernel).collect()
}

fn keystroke(typed: char) -> Event {
    let enter =
        Event::Key { key: Key::Enter, physical_key: None, pressed: true, repeat: false, modifiers: Modifiers::NONE };
    if typed == '\n' { enter } else { Event::Text(typed.into()) }
}

fn type_in<State>(harness: &mut egui_kittest::Harness<State>, text: &str) -> String {
    let time = |typed| {
        harness.event(keystroke(typed));
        frame(harness)
    };
    let frames: Vec<_> = text.chars().map(time).collect();
    format!("{}, 99 % within {:.1} ms", spread(&frames), quantile(&frames, 0.99))
}

fn in_kernelpad(title: &str, text: &str) {
    let computer = Computer::new();
    computer.write("p/a.cu", "int main() {}");
    computer.write("p/measured.cu", text);
    let mut screen = Screen::open(&computer, Some("p"));
    let open = |_| {
        screen.node("File measured.cu").click_accesskit();
        let time = milliseconds(|| screen.0.step()) + frame(&mut screen.0);
        assert!(text.starts_with(&screen.node("Editor").value().unwrap()));
        screen.press(Modifiers::COMMAND, Key::W);
        std::thread::sleep(Duration::from_millis(300));
        time
    };
    let openings: Vec<_> = (0..7).map(open).collect();
    println!("{title}\n  open               {}", spread(&openings));

    screen.click("File measured.cu");
    // Enter would cut a long line short.
    let typed = if text.contains('\n') { TYPED } else { TYPED.trim_end() }.repeat(6);
    for (place, key) in [("start", Key::Home), ("end  ", Key::End)] {
        screen.press(Modifiers::COMMAND, key);
        println!("  key at the {place}   {}", type_in(&mut screen.0, &typed));
    }
    screen.press(Modifiers::COMMAND, Key::S);
    assert_eq!(computer.read("p/measured.cu").matches("total = ").count(), 12);
}

fn in_text_edit(title: &str, text: String) {
    let show = |ui: &mut egui::Ui, text: &mut String| {
        let field = egui::TextEdit::multiline(text).code_editor().desired_width(f32::INFINITY);
        egui::ScrollArea::both().show(ui, |ui| {
            let label = ui.label("Source");
            ui.add(field).labelled_by(label.id).request_focus()
        });
    };
    let mut harness = egui_kittest::Harness::builder().with_size([1440.0, 860.0]).build_ui_state(show, text);
    println!("{title}, in egui's TextEdit\n  key                {}", type_in(&mut harness, &TYPED[..10]));
    assert!(harness.state().contains(&TYPED[..10]));
}

pub fn measure() {
    in_kernelpad("100 lines", &source(100));
    in_kernelpad("100,000 lines", &source(100_000));
    in_kernelpad("One line of 1 MB", &"f(a[1], b);".repeat(100_000));
    in_text_edit("100,000 lines", source(100_000));
}
