//! The panel, on runs recorded on a real GPU.

use egui::{Key, vec2};

use crate::support::window::Screen;
use crate::support::{Computer, in_repo, wait_until};

fn recording(name: &str) -> String {
    in_repo(&format!("tests/fixtures/runs/{name}.kprun"))
}

fn rows(screen: &Screen) -> usize {
    screen.texts().iter().filter(|text| text.contains("  element ")).count()
}

#[test]
fn map_table_and_editor_select_together() {
    let computer = Computer::new();
    let mut screen = Screen::open(&computer, Some(&recording("dimensions")));
    ["5 of 6 threads printed", "Silent: block (1,0,0) thread (2,0,0)", "File dimensions.cu"]
        .into_iter()
        .for_each(|text| screen.wait_for(text));

    let map = screen.node("Grid map").rect();
    screen.click_at(map.min + vec2(80.0, 48.0));
    ["block (0,0,0) thread (1,0,0), dimensions.cu:9", "Line 9,"].into_iter().for_each(|text| screen.wait_for(text));
    assert!(screen.texts().contains(&"5 of 6 threads".into()));
    (0..4).for_each(|_| screen.key(Key::ArrowRight));
    screen.wait_for("block (1,0,0) thread (2,0,0) has no line");

    let printf = screen.in_editor(9, 12);
    screen.click_at(printf);
    screen.wait_for("block (0,0,0) thread (0,0,0), dimensions.cu:9");
    screen.click("1,0,0  0,0,0  9");
    screen.key(Key::ArrowDown);
    screen.wait_for("block (1,0,0) thread (1,0,0), dimensions.cu:9");
}

#[test]
fn a_filter_narrows_the_table_the_map_and_the_export() {
    let computer = Computer::new();
    let mut screen = Screen::open(&computer, Some(&recording("dimensions")));
    screen.fill("Filter", "block:x");
    screen.wait_for("block: takes");
    screen.fill("Filter", "block:0 /[12] =/");
    screen.wait_for("3 filtered out");
    assert_eq!(rows(&screen), 2);
    assert!(screen.has("2 of 5 lines"));
    screen.click("Export");
    screen.click("Copy 2 lines");
    screen.click("Raw stream");
    screen.wait_until("bare lines", |screen| screen.texts().contains(&"element 2 = block 0 x 3 + thread 2".into()));
}

#[test]
fn a_printed_float_gives_a_heat_map_with_its_nan() {
    let computer = Computer::new();
    let mut screen = Screen::open(&computer, Some(&recording("ripples")));
    screen.click("Colour: printed");
    screen.click("height");
    ["-0.328", "0.601", "1 NaN"].into_iter().for_each(|text| screen.wait_for(text));
}

#[test]
fn identical_lines_fold() {
    let computer = Computer::new();
    let mut screen = Screen::open(&computer, Some(&recording("wild")));
    screen.wait_for("used an address that it may not");
    screen.wait_for("crashed after 16 lines");
    screen.click("By thread");
    screen.click("Folded");
    screen.wait_for("16  before the fault  blocks 0–1 threads 0–7");
}

#[test]
fn two_runs_are_compared_on_the_map_and_on_the_command_line() {
    let (computer, first) = (Computer::new(), recording("dimensions"));
    let second =
        computer.write("second.kprun", std::fs::read_to_string(&first).unwrap().replace("element 3 =", "element 33 ="));
    let mut screen = Screen::open(&computer, Some(&first));
    screen.wait_for("5 of 6");
    screen.open_path(&second);
    screen.wait_for("element 33");
    screen.click("Compare");
    screen.click("With dimensions.kprun");
    [
        "in 1 thread of 1 launch",
        "1 different",
        "4 same",
        "1,0,0  0,0,0  element 33 = block 1 x 3 + thread 0  element 3 =",
    ]
    .into_iter()
    .for_each(|text| screen.wait_for(text));

    assert_eq!(
        computer.json(&["compare", &first, &second]).expect(1).event("line_differs")["block"],
        serde_json::json!([1, 0, 0])
    );
    computer.json(&["compare", &first, &first]).expect(0);
}

#[test]
fn a_grid_of_billions_shows_its_few_printers() {
    let computer = Computer::new();
    let run = [
        r#"{"format":"kernelpad-run","version":1,"events":2,"program":"a.cu","target":"t","machine":""}"#,
        r#"{"event":"launch","launch":1,"kernel":"k","grid":[2000000000,1,1],"block":[1024,1,1],"error":null}"#,
        r#"{"event":"kernel_line","launch":1,"block":[0,0,0],"thread":[77,0,0],"file":"a.cu","line":1,"text":"found"}"#,
    ];
    let mut screen = Screen::open(&computer, Some(&computer.write("huge.kprun", run.join("\n"))));
    screen.wait_for("1 of 2,048,000,000,000 threads printed");
    let map = screen.node("Grid map").rect();
    screen.click_at(map.min + vec2(2.0, 2.0));
    screen.wait_for("block (0,0,0) thread (77,0,0), a.cu:1");
    (0..30).for_each(|_| screen.key(Key::Plus));
    screen.key(Key::ArrowDown);
    screen.wait_for("thread (109,0,0) has no line");
    wait_until("the map rests", || screen.0.run_ok().is_some());
}

#[test]
fn a_saved_run_opens_from_the_tree_and_is_not_replaced_unasked() {
    let computer = Computer::new();
    let run = std::fs::read_to_string(recording("dimensions")).unwrap();
    let mut screen = Screen::on_project(&computer, &[("a.cu", ""), ("old.kprun", &run)]);
    screen.click("File old.kprun");
    screen.wait_for("5 of 6 threads printed");
    computer.write("p/old.kprun", "other");
    screen.click("old.kprun");
    screen.click("Save this run…");
    screen.fill("Path", "old");
    for _ in 0..2 {
        screen.key(Key::Enter);
        screen.wait_for("There is a file of that name already.");
    }
    assert_eq!(computer.read("p/old.kprun"), "other");
    screen.click("Replace");
    screen.wait_for("Saved ");
    computer.json(&["compare", "p/old.kprun", &recording("dimensions")]).expect(0);
}

#[test]
fn a_librarys_launches_are_folded_into_one_row_and_kept_in_a_saved_run() {
    let computer = Computer::new();
    let saved = std::fs::read_to_string(recording("dimensions")).unwrap();
    let counts = r#""library_launches":{"gemm":2,"scal":1200},"events":"#;
    let path = computer.write("run.kprun", saved.replacen(r#""events":"#, counts, 1));
    assert_eq!(computer.json(&["show", &path]).event("library_launches")["kernels"]["scal"], 1200);

    let mut screen = Screen::open(&computer, Some(&path));
    screen.wait_for("1,202 launches by libraries");
    assert!(!screen.shows("scal"));
    screen.click("1,202 launches by libraries");
    screen.wait_for("1,200  scal");
}

#[test]
fn the_map_names_the_printfs_arguments_drops_its_borders_and_gives_x_and_y() {
    let computer = Computer::new();
    let source = r#"#include <stdio.h>
__global__ void k()
{
    int column = blockIdx.x * 8 + threadIdx.x;
    printf("\033[31m%d %.1f\033[0m\n", column, column * 0.5f);
}
int main() { k<<<dim3(2, 2), dim3(8, 8)>>>(); cudaDeviceSynchronize(); }
"#;
    let mut screen = Screen::on_project(&computer, &[("main.cu", source)]);
    screen.click("Run");
    screen.wait_for("256 of 256 threads printed");
    assert!(screen.has("0,0,0  1,0,0  5  1 0.5"), "{:#?}", screen.texts());
    screen.click("Colour: printed");
    screen.click("column * 0.5f");
    screen.wait_for("7.5");
    screen.click("Colours and range");
    screen.click("Grey");
    screen.key(Key::Escape);

    screen.click("Borders");
    let map = screen.node("Grid map").rect();
    let cell = map.height() / 16.0;
    for (x, y) in [(7.0, 8.0), (8.0, 7.0)] {
        screen.click_at(map.min + vec2(x + 0.5, y + 0.5) * cell);
        screen.wait_for(&format!("x {x}, y {y} in grid (2,2,1)"));
    }
}
