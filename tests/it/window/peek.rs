//! Peeks in the window, on the preview.

use egui::{Key, Modifiers};

use crate::support::Computer;
use crate::support::window::Screen;

const SOURCE: &str = "__global__ void k(int launch)
{
    int id = threadIdx.x;
    float root = sqrtf(id * id - launch);
    if (id > 9) root = id++;
}
int main() { k<<<1, 4>>>(0); k<<<1, 4>>>(1); cudaDeviceSynchronize(); }
";

/// `place` is a line and a column. The selection goes on from there.
fn peek_at(screen: &mut Screen, place: &str, selected: usize) {
    screen.go(&format!(":{place}"));
    for _ in 0..selected {
        screen.press(Modifiers::SHIFT, Key::ArrowRight);
    }
    screen.press(Modifiers::SHIFT, Key::F9);
}

#[test]
fn a_peek_shows_its_range_colours_the_map_and_leads_to_a_nan() {
    let computer = Computer::new();
    let mut screen = Screen::on_project(&computer, &[("a.cu", SOURCE)]);
    peek_at(&mut screen, "4:24", 7);
    peek_at(&mut screen, "4:15", 0);
    peek_at(&mut screen, "5:17", 0);
    peek_at(&mut screen, "5:24", 4);
    screen.wait_for("id * id · Run to see it");
    screen.click("Run");
    screen.wait_for("id * id = 0 … 9");
    screen.wait_for("root · no thread came here");
    screen.wait_for("id++ · left out");
    screen.wait_for("The peek at id++ is left out: it would assign.");
    screen.wait_for("Colour: id * id");
    screen.wait_for("3,0,0  4  id * id = 9");

    screen.click("root = 0 … 3 · 1 NaN");
    screen.wait_for("Colour: root");
    screen.wait_until("the NaN to be selected", |screen| screen.has("root = nan"));
    assert!(screen.shows("block (0,0,0) thread (0,0,0), a.cu:4"));

    screen.click("Remove the peek at id++");
    assert!(!screen.shows("id++"), "{:#?}", screen.texts());
    assert_eq!(computer.read("p/a.cu"), SOURCE);
}

#[test]
fn a_peek_follows_edits_and_is_remembered_until_it_is_removed() {
    let computer = Computer::new();
    let mut screen = Screen::on_project(&computer, &[("a.cu", SOURCE)]);
    peek_at(&mut screen, "3:9", 0);
    screen.go(":1");
    screen.key(Key::Enter);
    screen.click("Run");
    screen.wait_for("3,0,0  4  id = 3");
    screen.wait_for("Finished");
    screen.press(Modifiers::COMMAND, Key::Q);
    drop(screen);

    let mut screen = Screen::open(&computer, Some("p"));
    screen.wait_for("id · Run to see it");
    screen.click("Run");
    screen.wait_for("3,0,0  4  id = 3");
    screen.wait_for("Finished");
    peek_at(&mut screen, "4:9", 0);
    assert!(!screen.shows("id = 0 … 3"));
    screen.click("Run");
    screen.wait_for("No thread has printed here.");
}

#[test]
fn check_leaves_peeks_out() {
    let computer = Computer::new();
    let mut screen = Screen::on_project(&computer, &[("a.cu", SOURCE)]);
    peek_at(&mut screen, "5:24", 4);
    screen.click_right_tab("Check");
    screen.click("Check for errors");
    screen.wait_for("findings from the CPU preview");
    assert!(!screen.shows("left out"), "{:#?}", screen.texts());
}

#[test]
fn a_label_that_has_to_stand_on_another_line_names_its_own() {
    let computer = Computer::new();
    let source = SOURCE.replace("threadIdx.x;", &format!("threadIdx.x; // {}", "long ".repeat(40)));
    let mut screen = Screen::on_project(&computer, &[("a.cu", &source)]);
    peek_at(&mut screen, "3:9", 0);
    screen.wait_for("↓ line 3: id · Run to see it");
}
