//! The Problems panel.

use egui::{Response, Ui};

use super::Panel;
use crate::finding::Finding;
use crate::ui::notice::show_finding;
use crate::ui::theme::{self, palette};
use crate::ui::widgets::list::{List, Rows};
use crate::ui::widgets::{self, empty, row_background, shortened, text_in};
use crate::words::abridged;
use crate::workbench::project::ProjectAction;
use crate::workbench::{Action, Workbench};

const LONGEST_DETAIL: usize = 400;

#[derive(Default)]
pub struct ProblemsPanel {
    list: List,
    selected: Option<usize>,
}

impl Panel for ProblemsPanel {
    fn count(&self, workbench: &Workbench) -> usize {
        workbench.runs().build().problems().len()
    }

    fn show(&mut self, ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
        let build = workbench.runs().build();
        let problems = build.problems();
        if problems.is_empty() {
            self.selected = None;
            return empty(ui, "No problems", "Errors from a build or a run are listed here; a click opens the line.");
        }
        let selected = self.selected;
        // A row cuts its message short, so the selected one is also given whole where there is room.
        if let Some(problem) = selected.and_then(|index| problems.get(index))
            && ui.available_height() > 200.0
        {
            egui::Panel::bottom("whole problem").resizable(false).frame(egui::Frame::NONE).show(ui, |ui| {
                let text = format!("{}\n{}", problem.message, problem.fix);
                let text = abridged(text.trim_end(), LONGEST_DETAIL);
                widgets::padded(ui, |ui| widgets::prose(ui, &text, palette(ui).text));
            });
        }
        let rows = Rows { name: "Problem list", count: problems.len(), selected, height: ui.available_height() };
        let mut is_clicked = false;
        let picked = self.list.show(ui, rows, |ui, row, index| {
            is_clicked |= row.clicked();
            draw(ui, row, &problems[index], selected == Some(index), actions);
        });
        self.selected = picked.or(selected).filter(|&index| index < problems.len());
        // Arrow keys only select, so that the list keeps the keyboard; a click or Enter goes there.
        let is_entered = self.list.has_focus && ui.input(|input| input.key_pressed(egui::Key::Enter));
        if is_clicked || is_entered {
            let index = *self.selected.get_or_insert(0);
            actions.extend(show_finding(&problems[index], build.numbering_of(&problems[index]), workbench));
        }
    }
}

fn draw(ui: &Ui, row: &Response, problem: &Finding, is_selected: bool, actions: &mut Vec<Action>) {
    let palette = palette(ui);
    let place = match (&problem.file, problem.line) {
        (Some(file), Some(line)) => format!("{file}:{line}  "),
        (Some(file), None) => format!("{file}  "),
        (None, _) => String::new(),
    };
    let mut rect = row_background(ui, row, &format!("{place}{}", problem.message), is_selected);
    if let Some(remedy) = &problem.remedy {
        let button = row_button(ui, row.id, rect, &remedy.title);
        if button.clicked() {
            actions.push(ProjectAction::Fix(Box::new(problem.clone())).into());
        }
        rect.max.x = button.rect.left() - 8.0;
    }
    text_in(ui, rect, problem.severity.name(), theme::small(), palette.severity(problem.severity));
    let room = rect.with_min_x(rect.left() + 56.0);
    // The folders are left out where they would take over half of the room from the message.
    let end = text_in(ui, room, widgets::place_that_fits(ui, &place, room.width() / 2.0), theme::code(), palette.muted);
    text_in(ui, rect.with_min_x(end), &problem.message, theme::body(), palette.text);
    row.clone().on_hover_text(shortened(format!("{}\n{}", problem.message, problem.fix).trim_end()));
}

/// At the right end of a list's row.
fn row_button(ui: &Ui, row: egui::Id, room: egui::Rect, title: &str) -> egui::Response {
    let text = ui.painter().layout_no_wrap(shortened(title), theme::small(), palette(ui).accent_text);
    let rect = room.with_min_x(room.right() - text.size().x - 16.0).shrink2(egui::vec2(0.0, 2.0));
    let response = widgets::named(ui.interact(rect, row.with("fix"), egui::Sense::click()), &format!("Fix: {title}"));
    ui.painter().rect_filled(rect, theme::RADIUS, ui.style().interact(&response).bg_fill);
    ui.painter().galley(rect.center() - text.size() / 2.0, text, palette(ui).accent_text);
    response
}
