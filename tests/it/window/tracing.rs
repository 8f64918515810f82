//! The Trace panel, on a trace that was recorded on a GPU.

use egui::{Key, Modifiers};

use crate::support::window::Screen;
use crate::support::{Computer, in_repo};

#[test]
fn a_saved_trace_is_shown_beside_its_source_and_can_be_stepped_through() {
    let computer = Computer::new();
    computer.write("p/a.kptrace", std::fs::read(in_repo("tests/fixtures/formats/trace-1.kptrace")).unwrap());
    let source = std::fs::read_to_string(in_repo("tests/fixtures/trace/stories.cu")).unwrap();
    let mut screen = Screen::on_project(&computer, &[("stories.cu", &source)]);
    screen.go("a.kptrace");
    for text in ["Launch 2 · paths <<<2, 48>>>", "26 global store 2 sectors 2", "4 of 4 warps diverge here"] {
        screen.wait_for(text);
    }
    screen.wait_for("Line 22: 84 of 96 threads ran this line, 336 times in all");

    ask_who_wrote(&mut screen, "out[3]");
    screen.wait_for("out[3]: written by block (0,0,0) thread (3,0,0), line 26.");
    screen.wait_for("15 of 17");
    screen.click("Back");
    screen.wait_for("14 of 17");
    assert!(screen.shows("x = 7") && !screen.texts().contains(&"wrote out[3] = 7".into()));
    screen.click("Next");
    screen.wait_until("the store in the margin", |screen| screen.texts().contains(&"wrote out[3] = 7".into()));

    screen.click("Pick on map");
    screen.wait_for("10 ran the line");
    screen.click("First NaN");
    screen.wait_for("No step made a NaN");
    ask_who_wrote(&mut screen, "result[3]");
    screen.wait_for("The recording has no array result. It has out.");
}

#[test]
fn the_sample_leads_to_its_faults_on_the_preview() {
    follow_the_samples_steps(&Computer::new());
}

/// The steps that the sample's own comment gives, on the computer's chosen target.
pub fn follow_the_samples_steps(computer: &Computer) {
    let mut screen = open_sample(computer);
    trace(&mut screen);
    for text in ["24 shared load 32 passes 1", "Rows of 33 would put each lane", "32-way bank conflict", "out[4032] is"]
    {
        screen.wait_for(text);
    }
    ask_who_wrote(&mut screen, "out[4032]");
    screen.click("nothing had written it; see line 18");
    screen.wait_for("64 did not run it");
    // The map is as wide as it is high, and its last column skipped the line.
    let map = screen.node("Grid map").rect();
    screen.click_at(map.min + egui::vec2(map.height() * 0.9, 2.0));
    for _ in 0..10 {
        screen.key(Key::ArrowRight);
    }
    screen.wait_for("14 x = 63");
    assert!(screen.shows("17 if (x < n - 1 && y < n) → false") && !screen.shows("18 read in["));
}

fn open_sample(computer: &Computer) -> Screen {
    let sample = std::fs::read_to_string(in_repo("kernels/transpose.cu")).unwrap();
    Screen::on_project(computer, &[("transpose.cu", &sample)])
}

fn ask_who_wrote(screen: &mut Screen, element: &str) {
    screen.fill("Who wrote", element);
    screen.key(Key::Enter);
}

fn trace(screen: &mut Screen) {
    screen.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::R);
}

#[test]
fn recording_the_variables_keeps_the_answer_and_the_step() {
    let computer = Computer::new();
    let mut screen = open_sample(&computer);
    trace(&mut screen);
    ask_who_wrote(&mut screen, "out[4032]");
    screen.wait_for("22 ran y = blockIdx.x * TILE + threadIdx.y;");
    screen.wait_for("14 of 14");
    screen.click("Run again and record it");
    screen.wait_for("22 y = 63");
    screen.wait_for("15 of 15");
    assert!(screen.shows("out[4032]: written by block (1,0,0) thread (0,31,0), line 25."));

    screen.click("Line 18: 4,032 of 4,096 threads ran this line");
    screen.wait_for("64 did not run it");
}

#[test]
fn a_line_has_one_label_for_one_conflict_and_a_question_stays_with_its_kernel() {
    let computer = Computer::new();
    let source = std::fs::read_to_string(in_repo("tests/fixtures/trace/words.cu")).unwrap();
    let mut screen = Screen::on_project(&computer, &[("words.cu", &source)]);
    screen.go(":33");
    trace(&mut screen);
    screen.wait_for("load and store: 32-way bank conflict");
    screen.wait_for("34 global store 4 sectors 4 coalesced");
    assert_eq!(screen.texts().iter().filter(|text| text.contains("32-way")).count(), 3);
    screen.fill("Who wrote", "out[7]");

    screen.go(":17");
    trace(&mut screen);
    screen.wait_for("17 global atomic 1 sector 1 contended");
    screen.node("Who wrote").focus();
    screen.0.step();
    screen.type_text("out[33]");
    screen.key(Key::Enter);
    screen.wait_for("out[33]: written by block (0,0,0) thread (1,0,0), line 15.");
}

#[test]
fn a_launch_with_a_finding_has_not_crashed() {
    let computer = Computer::new();
    let mut screen = open_sample(&computer);
    screen.click("Run");
    screen.wait_for("0 lines · 1 finding");
    assert!(!screen.shows("crashed"));
}

#[test]
fn the_memory_table_takes_the_room_that_the_panel_has() {
    let stores: String = (0..7).map(|row| format!("out[{row} * 32 + threadIdx.x] = 1;\n")).collect();
    let main = "int main() { int *out; cudaMalloc(&out, 1024); k<<<1, 32>>>(out); cudaDeviceSynchronize(); }";
    let source = format!("__global__ void k(int *out) {{\n{stores}}}\n{main}\n");
    let computer = Computer::new();
    let mut screen = Screen::on_project(&computer, &[("a.cu", &source)]);
    trace(&mut screen);
    screen.wait_for("8 global store 4 sectors 4 coalesced");
}
