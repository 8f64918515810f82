//! The tabs of the open files.

use egui::{ScrollArea, Ui, UiBuilder};

use super::widgets;
use crate::workbench::files::tree::split;
use crate::workbench::project::ProjectAction;
use crate::workbench::{Action, Workbench};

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
            ScrollArea::horizontal().id_salt("tabs").animated(false).show(ui, |ui| {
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
                        actions.push(Action::CloseFile(name.clone()));
                    } else if tab.on_hover_text(name).clicked() {
                        actions.push(ProjectAction::Show(name.clone()).into());
                    }
                }
            });
        });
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
