//! The main menu.

use egui::{Button, RichText, Ui};

use super::commands::{self, Command};
use super::{theme, widgets};
use crate::workbench::{Action, Workbench};

pub fn show(ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
    let name: String =
        workbench.files().project().map_or("Kernelpad".into(), |project| project.name()).chars().take(22).collect();
    let button = Button::new(RichText::new(format!("≡  {name}")).font(theme::strong(13.0))).frame_when_inactive(false);
    ui.add_space(-10.0);
    let (response, _) = egui::containers::menu::MenuButton::from_button(button).ui(ui, |ui| {
        widgets::menu_body(ui, |ui| {
            ui.set_min_width(130.0);
            for (title, groups) in commands::menu() {
                let section =
                    ui.menu_button(title, |ui| widgets::menu_body(ui, |ui| section(ui, &groups, workbench, actions)));
                widgets::named(section.response, &format!("{title} menu"));
            }
        });
    });
    widgets::named(response, "Menu");
}

fn section(ui: &mut Ui, groups: &[Vec<Command>], workbench: &Workbench, actions: &mut Vec<Action>) {
    ui.set_min_width(250.0);
    widgets::compact(ui, egui::vec2(10.0, 3.0));
    // Zoomed in, a long one may not fit.
    egui::ScrollArea::vertical().max_height(ui.ctx().content_rect().height() - 60.0).show(ui, |ui| {
        for (index, group) in groups.iter().enumerate() {
            if index > 0 {
                ui.separator();
            }
            actions.extend(group.iter().filter_map(|command| command.menu_item(ui, workbench)));
        }
    });
}
