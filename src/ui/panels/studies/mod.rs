//! The Check, Profile and Assembly panels.

pub mod assembly;
pub mod check;
pub mod profile;
mod timeline;

use egui::{ScrollArea, Ui};

use crate::ui::commands::Command;
use crate::ui::widgets::{self, from_right, padded};
use crate::workbench::work::Study;
use crate::workbench::{Action, Workbench};

/// Stands in for a study that has not been made yet.
fn invite(ui: &mut Ui, study: Study, workbench: &Workbench, actions: &mut Vec<Action>) {
    let (title, advice) = match study {
        Study::Check => (
            "Why is it wrong?",
            "Runs the program under NVIDIA's sanitizer, and shows the threads that overrun an array, \
             race, or read what nothing wrote.",
        ),
        Study::Profile => {
            ("Why is it slow?", "Times every launch and copy on the GPU, and compares them with the last profile.")
        }
        Study::Assembly => (
            "What did the compiler make of it?",
            "Shows each kernel's PTX and SASS beside its source, with its registers and occupancy.",
        ),
    };
    ui.spacing_mut().item_spacing.y = 4.0;
    widgets::empty(ui, title, advice);
    ui.add_space(8.0);
    ui.vertical_centered(|ui| actions.extend(Command::Study(study).button(ui, workbench, widgets::primary)));
}

/// A first row with the button that starts it again, and under it what the study remarked.
fn header(
    ui: &mut Ui,
    study: Study,
    workbench: &Workbench,
    actions: &mut Vec<Action>,
    left: impl FnOnce(&mut Ui, &mut Vec<Action>),
) {
    ui.spacing_mut().item_spacing.y = 4.0;
    ui.add_space(10.0);
    padded(ui, |ui| {
        ui.horizontal(|ui| {
            from_right(ui, |ui| {
                actions.extend(Command::Study(study).button(ui, workbench, |_, _| egui::Button::new("Again")));
                ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
                    left(ui, actions);
                });
            })
        })
    });
    ScrollArea::vertical().id_salt("remarks").max_height(ui.available_height() * 0.3).show(ui, |ui| {
        for remark in &workbench.runs().studies().about(study).remarks {
            padded(ui, |ui| widgets::card(ui, remark, |_| ()));
        }
    });
}
