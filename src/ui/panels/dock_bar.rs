//! The tabs of a dock, with its buttons.

use egui::Ui;

use crate::ui::commands::view::name_of;
use crate::ui::widgets::{self, icons};
use crate::workbench::tabs::{Dock, Part, Tab};
use crate::workbench::{Action, Workbench};

pub fn show(ui: &mut Ui, dock: Dock, tabs: &[(Tab, String)], workbench: &Workbench, actions: &mut Vec<Action>) {
    let part = Part::Dock(dock);
    let name = name_of(part);
    let is_enlarged = workbench.tabs().enlarged() == Some(part);
    let shown = workbench.tabs().in_dock(dock);
    let clicked = widgets::tabs_with_buttons(ui, tabs, shown, &format!("More in {name}"), |ui| {
        if widgets::quiet(ui, "×", &format!("Hide {name}")).clicked() {
            actions.push(Action::HidePart(part));
        }
        let verb = if is_enlarged { "Shrink" } else { "Enlarge" };
        if icons::enlarge(ui, is_enlarged, &format!("{verb} {name}")).clicked() {
            actions.push(Action::Enlarge(if is_enlarged { None } else { Some(part) }));
        }
    });
    actions.extend(clicked.map(Action::ShowTab));
}
