//! The list of names to complete, under or over the one being typed.

use egui::{Align2, Area, Frame, Id, Margin, Order, Sense, Ui, pos2, vec2};

use super::help;
use super::page::Page;
use crate::ui::theme::{self, palette};
use crate::ui::widgets;
use crate::workbench::editor::completion::Completion;
use crate::workbench::editor::edit::Edit;
use crate::workbench::{Action, Workbench};

const WIDTH: f32 = 420.0;
const ROW_HEIGHT: f32 = 22.0;
const ROWS: usize = 8;
/// With less room below the line, the list goes above it.
const TALLEST: f32 = 300.0;

pub fn show(ui: &Ui, page: &Page, workbench: &Workbench) -> Option<Action> {
    let completion = workbench.editor().completion()?;
    let start =
        Some(page.caret(ui, completion.start)).filter(|start| page.view.y_range().contains(start.center().y))?;
    let left = start.left().max(page.text_left) - f32::from(theme::MARGIN) - 1.0;
    let (pivot, y) = if start.bottom() + TALLEST < ui.ctx().content_rect().bottom() {
        (Align2::LEFT_TOP, start.bottom() + 3.0)
    } else {
        (Align2::LEFT_BOTTOM, start.top() - 3.0)
    };
    let area = Area::new(Id::unique("suggestions")).order(Order::Foreground).fade_in(false);
    let shown = area.pivot(pivot).fixed_pos(pos2(left, y)).show(ui.ctx(), |ui| {
        Frame::popup(ui.style()).inner_margin(Margin::symmetric(0, 4)).show(ui, |ui| list(ui, completion)).inner
    });
    shown.inner.map(|index| Edit::Complete(index).into())
}

/// Returns the row that was clicked.
fn list(ui: &mut Ui, completion: &Completion) -> Option<usize> {
    let palette = palette(ui);
    let mut clicked = None;
    ui.set_width(WIDTH);
    ui.spacing_mut().item_spacing.y = 0.0;
    for (index, help) in completion.names.iter().enumerate().skip(completion.selected / ROWS * ROWS).take(ROWS) {
        let response = ui.allocate_response(vec2(WIDTH, ROW_HEIGHT), Sense::CLICK);
        let is_selected = index == completion.selected;
        let row = widgets::row_background(ui, &response, &format!("Suggestion {}", help.name), is_selected);
        let kind =
            ui.painter().text(row.right_center(), Align2::RIGHT_CENTER, help.kind, theme::small(), palette.muted);
        let colour = if is_selected { palette.accent_text } else { palette.text };
        widgets::text_in(ui, row.with_max_x(kind.left() - 8.0), &help.name, theme::code(), colour);
        if response.clicked() {
            clicked = Some(index);
        }
    }
    ui.add_space(4.0);
    ui.painter().hline(ui.max_rect().x_range(), ui.cursor().top(), palette.line());
    ui.add_space(3.0);
    widgets::padded(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 4.0;
        help::describe(ui, &completion.names[completion.selected]);
        let keys = if completion.takes_enter() { "Tab or Enter" } else { "Tab" };
        let hint = format!("{} of {} · {keys} to take it", completion.selected + 1, completion.names.len());
        ui.label(egui::RichText::new(hint).font(theme::small()).color(palette.faint));
    });
    clicked
}
