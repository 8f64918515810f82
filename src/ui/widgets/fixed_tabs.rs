//! A bar of fixed tabs. Where it is narrow, their margins shrink, and then the last ones go into a menu.

use egui::{Popup, Ui};

use super::{menu_body, quiet, tab, tab_bar, tab_width};
use crate::ui::theme::MARGIN;

const BUTTON_WIDTH: f32 = 22.0;
/// How much of a tab's two margins may give way.
const MOST_SQUEEZED: f32 = 2.0 * MARGIN as f32 - 11.0;

/// Returns the tab that was clicked.
pub fn tabs<Tab: Copy + PartialEq>(ui: &mut Ui, tabs: &[(Tab, impl AsRef<str>)], selected: Tab) -> Option<Tab> {
    tabs_with_buttons(ui, tabs, selected, "More tabs", |_| {})
}

/// `buttons` are added from the right end. `menu_name` names the menu of the tabs that do not fit.
pub fn tabs_with_buttons<Tab: Copy + PartialEq>(
    ui: &mut Ui,
    tabs: &[(Tab, impl AsRef<str>)],
    selected: Tab,
    menu_name: &str,
    buttons: impl FnOnce(&mut Ui),
) -> Option<Tab> {
    let mut clicked = None;
    tab_bar(ui, |ui| {
        let layout = egui::Layout::right_to_left(egui::Align::Center);
        let mut right_end = ui.new_child(egui::UiBuilder::new().max_rect(ui.max_rect()).layout(layout));
        right_end.add_space(3.0);
        buttons(&mut right_end);

        let mut room = right_end.available_width();
        let mut in_bar: Vec<_> = tabs.iter().map(|(tab, title)| (*tab, title.as_ref())).collect();
        if !fit(ui, &in_bar, room) {
            room -= BUTTON_WIDTH;
        }
        let mut in_menu = Vec::new();
        while !fit(ui, &in_bar, room)
            && let Some(last) = in_bar.iter().rposition(|(tab, _)| *tab != selected)
        {
            in_menu.insert(0, in_bar.remove(last));
        }

        let spare = ((room - width_of(ui, &in_bar)) / in_bar.len() as f32).clamp(-MOST_SQUEEZED, 0.0);
        for (this, title) in in_bar {
            if tab(ui, title, this == selected, spare).clicked() {
                clicked = Some(this);
            }
        }
        if in_menu.is_empty() {
            return;
        }
        Popup::menu(&quiet(&mut right_end, "…", menu_name)).show(|ui| {
            menu_body(ui, |ui| {
                for (this, title) in in_menu {
                    if ui.button(title).clicked() {
                        clicked = Some(this);
                    }
                }
            });
        });
    });
    clicked
}

fn width_of<Tab>(ui: &Ui, tabs: &[(Tab, &str)]) -> f32 {
    tabs.iter().map(|(_, title)| tab_width(ui, title)).sum()
}

fn fit<Tab>(ui: &Ui, tabs: &[(Tab, &str)], room: f32) -> bool {
    width_of(ui, tabs) - MOST_SQUEEZED * tabs.len() as f32 <= room
}
