//! The plainer panes: lists from the debugger, and the breakpoints.

use egui::{ScrollArea, Ui, UiBuilder};

use super::variables::row;
use crate::debug::{Context, Entry, Location};
use crate::ui::theme::{self, palette};
use crate::ui::widgets::list::{List, Rows};
use crate::ui::widgets::{
    self, add_field, entered, field, from_right, heading, muted, padded, row_background, text_in,
};
use crate::workbench::Workbench;
use crate::workbench::debugger::DebugAction;

pub fn listing(ui: &mut Ui, list: &mut List, entries: &[Entry], asked: &mut Vec<DebugAction>) {
    let rows = Rows { name: "Listing", count: entries.len(), selected: None, height: ui.available_height() };
    let picked = list.show(ui, rows, |ui, row, index| {
        let entry = &entries[index];
        let (font, colour) =
            if entry.is_heading { (theme::strong(11.5), palette(ui).muted) } else { (theme::code(), palette(ui).text) };
        text_in(ui, row_background(ui, row, &entry.text, entry.is_current), &entry.text, font, colour);
    });
    asked.extend(picked.and_then(|index| entries[index].focus.clone()).map(DebugAction::Focus));
}

/// An expression that names memory, as it is being typed.
#[derive(Default)]
pub struct LocationField(String);

impl LocationField {
    /// Returns the location once it is entered or changed.
    pub fn show(&mut self, ui: &mut Ui, current: &Location, context: &Context, hint: &str) -> Option<Location> {
        let mut on_gpu = current.on_gpu;
        let row = |ui: &mut Ui| {
            let is_toggled = context.kernel.is_none() && ui.checkbox(&mut on_gpu, "From cudaMalloc").changed();
            let response = add_field(ui, "Location", field(&mut self.0, hint).font(theme::code()));
            let is_entered = entered(&response);
            if !response.has_focus() && !is_entered {
                self.0.clone_from(&current.expression);
            }
            is_toggled || is_entered
        };
        ui.horizontal(|ui| from_right(ui, row)).inner.then(|| Location { expression: self.0.trim().into(), on_gpu })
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
            let end = text_in(ui, rect.with_max_x(rect.center().x), &place, theme::code(), palette(ui).text);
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
