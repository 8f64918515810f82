//! The plainer panes: lists from the debugger, and the breakpoints.

use egui::{Response, ScrollArea, Sense, Ui, UiBuilder, vec2};

use crate::debug::Entry;
use crate::ui::theme::{self, ROW_HEIGHT, palette};
use crate::ui::widgets::list::{List, Rows};
use crate::ui::widgets::{self, add_field, field, heading, muted, padded, row_background, text_in};
use crate::workbench::Workbench;
use crate::workbench::debugger::DebugAction;

pub fn row(ui: &mut Ui) -> Response {
    ui.allocate_response(vec2(ui.available_width(), ROW_HEIGHT), Sense::click())
}

pub fn listing(ui: &mut Ui, list: &mut List, answer: &Result<Vec<Entry>, String>, asked: &mut Vec<DebugAction>) {
    let entries = match answer {
        Ok(entries) => entries,
        Err(reason) => {
            padded(ui, |ui| ui.colored_label(palette(ui).error, widgets::shortened(reason)));
            return;
        }
    };
    let rows = Rows { name: "Listing", count: entries.len(), selected: None, height: ui.available_height() };
    let picked = list.show(ui, rows, |ui, row, index| {
        let entry = &entries[index];
        let (font, colour) =
            if entry.is_heading { (theme::strong(11.5), palette(ui).muted) } else { (theme::code(), palette(ui).text) };
        text_in(ui, row_background(ui, row, &entry.text, entry.is_current), &entry.text, font, colour);
    });
    asked.extend(picked.and_then(|index| entries[index].focus.clone()).map(DebugAction::Focus));
}

/// An expression as it is being typed.
#[derive(Default)]
pub struct ExpressionField(String);

impl ExpressionField {
    /// Changes `expression` only once the field is left, so that a half-typed one is never evaluated.
    pub fn show(&mut self, ui: &mut Ui, name: &str, hint: &str, width: f32, expression: &mut String) {
        let text = field(&mut self.0, hint).id_salt(name).font(theme::code()).desired_width(width);
        let response = add_field(ui, name, text);
        if response.lost_focus() {
            *expression = self.0.trim().into();
        } else if !response.has_focus() {
            self.0.clone_from(expression);
        }
    }
}

pub fn breakpoints(ui: &mut Ui, workbench: &Workbench, asked: &mut Vec<DebugAction>) {
    let mut triggers = workbench.preferences().workspace().triggers;
    padded(ui, |ui| {
        widgets::compact(ui, egui::vec2(8.0, 3.0));
        ui.checkbox(&mut triggers.kernel_launch, "Break at the start of every kernel");
        ui.checkbox(&mut triggers.api_error, "Break when a CUDA call fails");
        ui.add_space(10.0);
        heading(ui, "Breakpoints");
        if workbench.debugger().breakpoints().is_empty() {
            muted(ui, "None yet. A right-click beside a line number sets one with a condition, or for one thread.");
        }
    });
    if triggers != workbench.preferences().workspace().triggers {
        asked.push(DebugAction::SetTriggers(triggers));
    }
    ScrollArea::vertical().id_salt("breakpoints").show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        for breakpoint in workbench.debugger().breakpoints() {
            let response = row(ui);
            let place = format!("{}:{}", breakpoint.file, breakpoint.line);
            let about = workbench.debugger().describe(breakpoint, workbench.documents());
            let rect = row_background(ui, &response, format!("Breakpoint {place} {about}").trim_end(), false);
            let end = widgets::place_in(ui, rect.with_max_x(rect.center().x), &place, palette(ui).text);
            text_in(
                ui,
                rect.with_min_x(end + 12.0).with_max_x(rect.right() - 26.0),
                &about,
                theme::body(),
                palette(ui).muted,
            );
            let mut corner =
                ui.new_child(UiBuilder::new().id_salt(&place).max_rect(rect.with_min_x(rect.right() - 22.0)));
            if widgets::quiet(&mut corner, "×", &format!("Remove {place}")).clicked() {
                asked.push(DebugAction::ToggleBreakpoint(breakpoint.file.clone(), breakpoint.line));
            } else if response.clicked() {
                asked.push(DebugAction::EditBreakpoint(breakpoint.file.clone(), breakpoint.line));
            }
        }
    });
}
