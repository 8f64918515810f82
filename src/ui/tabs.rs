//! The tabs of the open files.

use egui::{Button, Popup, ScrollArea, Ui, UiBuilder};

use super::theme::palette;
use super::widgets::{self, context_menu};
use crate::workbench::files::tree::split;
use crate::workbench::project::ProjectAction;
use crate::workbench::{Action, Workbench};

const LIST_BUTTON_WIDTH: f32 = 28.0;

#[derive(Default)]
pub struct Tabs {
    /// The tab that was last scrolled into view, and the bar's width then.
    revealed: (String, f32),
}

/// With as many folders as it takes to tell the file from the others.
fn title<'a>(name: &'a str, all: &[&str]) -> &'a str {
    let mut endings = name.rmatch_indices('/').map(|(at, _)| &name[at + 1..]);
    let ends_so = |other: &str, ending| other.strip_suffix(ending).is_some_and(|rest| split(rest).1.is_empty());
    endings.find(|ending| !all.iter().any(|other| *other != name && ends_so(other, *ending))).unwrap_or(name)
}

impl Tabs {
    pub fn show(&mut self, ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
        let active = workbench.documents().active().map(|document| &document.name);
        let width = ui.available_width();
        let names: Vec<_> = workbench.documents().iter().map(|document| document.name.as_str()).collect();
        widgets::tab_bar(ui, |ui| {
            ui.style_mut().always_scroll_the_only_direction = true;
            let area = ScrollArea::horizontal().id_salt("tabs").animated(false).max_width(width - LIST_BUTTON_WIDTH);
            let scrolled = area.show(ui, |ui| {
                for document in workbench.documents().iter() {
                    let name = &document.name;
                    let is_active = Some(&document.name) == active;
                    let state = if document.is_read_only() {
                        " (read-only)"
                    } else if document.is_deleted() {
                        " (deleted)"
                    } else {
                        ""
                    };
                    let tab = widgets::tab(ui, &format!("{}{state}", title(name, &names)), is_active, 16.0);
                    if is_active && (&self.revealed.0, self.revealed.1) != (name, width) {
                        self.revealed = (name.clone(), width);
                        tab.scroll_to_me(None);
                    }
                    if workbench.documents().beside().is_some_and(|beside| beside.name == *name) {
                        ui.painter().hline(tab.rect.x_range(), tab.rect.bottom() - 1.0, (2.0, palette(ui).faint));
                    }
                    context_menu::show(&tab, tab.has_focus(), |ui| menu(ui, name, &names, workbench, actions));
                    let corner = tab.rect.with_min_x(tab.rect.right() - 27.0);
                    let mut corner = ui.new_child(UiBuilder::new().id_salt(name).max_rect(corner));
                    let symbol = if document.is_modified() {
                        "•"
                    } else if is_active || tab.contains_pointer() {
                        "×"
                    } else {
                        " "
                    };
                    if widgets::quiet(&mut corner, symbol, &format!("Close {name}")).clicked() || tab.middle_clicked() {
                        actions.push(Action::CloseFiles(vec![name.clone()]));
                    } else if tab.on_hover_text(name).clicked() {
                        actions.push(ProjectAction::Show(name.clone()).into());
                    }
                }
            });
            if scrolled.content_size.x > scrolled.inner_rect.width() + 1.0 {
                let button = widgets::quiet(ui, "▾", "All open files");
                Popup::menu(&button).show(|ui| widgets::menu_body(ui, |ui| list(ui, workbench, actions)));
            }
        });
    }
}

fn list(ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
    let active = workbench.documents().active_name();
    ScrollArea::vertical().max_height(ui.ctx().content_rect().height() - 140.0).show(ui, |ui| {
        for document in workbench.documents().iter() {
            let name = &document.name;
            let title = if document.is_modified() { format!("{name} •") } else { name.clone() };
            let item = ui.selectable_label(active.as_ref() == Some(name), title);
            if widgets::named(item, &format!("Show {name}")).clicked() {
                actions.push(ProjectAction::Show(name.clone()).into());
            }
        }
    });
}

fn menu(ui: &mut Ui, name: &str, all: &[&str], workbench: &Workbench, actions: &mut Vec<Action>) {
    let documents = workbench.documents();
    let others = all.iter().filter(|other| **other != name);
    let to_the_right = all.iter().skip_while(|other| **other != name).skip(1);
    let saved = documents.iter().filter(|document| !document.is_modified());
    let closings: [(_, Vec<String>); 5] = [
        ("Close", vec![name.into()]),
        ("Close the others", others.map(ToString::to_string).collect()),
        ("Close those to the right", to_the_right.map(ToString::to_string).collect()),
        ("Close the saved ones", saved.map(|document| document.name.clone()).collect()),
        ("Close all", all.iter().map(ToString::to_string).collect()),
    ];
    for (title, files) in closings {
        if ui.add_enabled(!files.is_empty(), Button::new(title)).clicked() {
            actions.push(Action::CloseFiles(files));
        }
    }
    ui.separator();
    if ui.add_enabled(all.len() > 1, Button::new("Open to the side")).clicked() {
        actions.push(ProjectAction::ShowBeside(name.into()).into());
    }
    if ui.button("Copy the path").clicked() {
        let own = documents.named(name).filter(|document| !document.is_read_only());
        actions.push(Action::CopyText(own.map_or(name.into(), |document| document.path().display().to_string())));
    }
    if ui.button("Copy the path in the project").clicked() {
        actions.push(Action::CopyText(name.into()));
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn same_names_are_told_apart() {
        let all = ["a.cu", "x/a.cu", "p/y/a.cu", "q/y/a.cu", "x/ba.cu"];
        assert_eq!(all.map(|name| super::title(name, &all)), ["a.cu", "x/a.cu", "p/y/a.cu", "q/y/a.cu", "ba.cu"]);
    }
}
