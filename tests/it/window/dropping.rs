//! Files and folders dragged onto the window.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::support::Computer;
use crate::support::window::Screen;

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|cause| cause.to_string())
    }
}

pub fn drop_on(screen: &mut Screen, path: PathBuf) {
    screen.0.input_mut().hovered_files.clear();
    screen.0.input_mut().dropped_files.push(Arc::new(Dropped(path)));
    screen.0.run_steps(2);
}

#[test]
fn a_dropped_file_or_folder_opens() {
    let computer = Computer::new();
    computer.write_all("other", &[("lone.cu", "alone"), ("folder/main.cu", "inside"), ("notes.pdf", "")]);
    let mut screen = Screen::on_project(&computer, &[("main.cu", "first")]);

    let lone = computer.path("other/lone.cu");
    screen.0.input_mut().hovered_files.push(egui::HoveredFile { path: Some(lone.clone()), ..Default::default() });
    screen.wait_for("Drop to open lone.cu");
    drop_on(&mut screen, lone);
    screen.wait_for_line("alone");
    assert!(!screen.shows("Drop to open"));

    drop_on(&mut screen, computer.path("other/folder"));
    screen.wait_for_line("inside");
    drop_on(&mut screen, computer.path("other/notes.pdf"));
    screen.wait_for("is not a CUDA, C++ or Python source file");
}

#[test]
fn a_drop_asks_before_it_loses_edits() {
    let computer = Computer::new();
    let other = computer.write("other.cu", "other");
    let mut screen = Screen::on_project(&computer, &[("main.cu", "first")]);
    screen.type_text("edited ");
    drop_on(&mut screen, other.into());
    screen.click("Save");
    screen.wait_for_line("other");
    assert_eq!(computer.read("p/main.cu"), "edited first");
}
