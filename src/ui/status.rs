//! The bar along the bottom.

use egui::{RichText, Ui};

use super::commands::Command;
use super::commands::view::ViewCommand;
use super::theme::{self, palette};
use super::widgets::{self, from_right};
use crate::workbench::language::LanguageAction;
use crate::workbench::tabs::{Dock, Part};
use crate::workbench::{Action, Status, Tone, Workbench};

pub fn show(ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
    let palette = palette(ui);
    let small = |text: &str, colour| {
        egui::Label::new(RichText::new(widgets::shortened(text)).font(theme::small()).color(colour)).truncate()
    };
    from_right(ui, |ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        ui.add_space(-6.0);
        for part in [Part::Dock(Dock::Right), Part::Dock(Dock::Bottom), Part::Sidebar] {
            let toggle = Command::View(ViewCommand::Toggle(part));
            let name = format!("{} ({})", toggle.title(workbench), toggle.keys(ui));
            if widgets::icons::part(ui, part, workbench.tabs().is_in_view(part), &name).clicked() {
                actions.extend(toggle.action(workbench));
            }
        }
        ui.add_space(12.0);
        ui.spacing_mut().item_spacing.x = 18.0;
        if let Some(document) = workbench.documents().active() {
            let buffer = &document.buffer;
            let bom = if document.encoding.has_bom() { " with BOM" } else { "" };
            ui.add(small(
                &format!(
                    "{}{bom} · {}",
                    document.encoding.name(),
                    if buffer.line_ending() == "\n" { "LF" } else { "CRLF" }
                ),
                palette.muted,
            ));
            ui.add(small(
                &format!("Line {}, column {}", buffer.cursor_line() + 1, buffer.cursor_column() + 1),
                palette.muted,
            ));
            if let Some(text) = workbench.language().status(document) {
                let label = ui.add(small(&text, palette.muted).sense(egui::Sense::CLICK));
                if label.on_hover_cursor(egui::CursorIcon::PointingHand).clicked() {
                    actions.push(LanguageAction::Explain.into());
                }
            }
        }
        if workbench.preferences().workspace().layout.zoom != 100 {
            ui.add(small(&format!("Zoom {}%", workbench.preferences().workspace().layout.zoom), palette.muted));
        }
        if workbench.preferences().project().run_on_save {
            ui.add(small("Runs on save", palette.accent_text));
        }
        if let Some(survey) = workbench.files().survey() {
            ui.add(small(&format!("git: {:.40}", survey.branch), palette.muted));
        }
        let monitor = workbench.target_tools().monitor();
        if let Some(state) = monitor.latest().filter(|state| monitor.is_sampling() || !state.is_unknown()) {
            let summary = if state.is_unknown() { "GPU state unknown".into() } else { state.summary() };
            let (when, colour) = if monitor.is_sampling() { ("", palette.muted) } else { ("Earlier: ", palette.faint) };
            ui.scope(|ui| {
                // What the task is doing matters more.
                ui.set_max_width(ui.available_width() * 0.65);
                ui.add(small(&format!("{when}{summary}"), colour));
            });
        }
        ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
            let colour = |tone| match tone {
                Tone::Neutral => palette.text,
                Tone::Good => palette.accent_text,
                Tone::Doubtful => palette.warning,
                Tone::Bad => palette.error,
            };
            ui.add(small(&workbench.status().text, colour(workbench.status().tone)));
            if let Some(Status { tone, text }) = workbench.runs().ahead().status() {
                ui.add(small(&text, if tone == Tone::Bad { palette.error } else { palette.muted }));
            }
            // A build that waits for the preparation shows the same words.
            if let Some(text) = workbench.target_tools().preparation().status()
                && !workbench.status().text.starts_with(&text)
            {
                ui.add(small(&format!("{text}…"), palette.muted));
            }
            for task in workbench.tasks().background() {
                ui.add(small(&task.status, palette.muted));
                ui.add_space(-14.0);
                if widgets::quiet(ui, "×", &format!("Cancel the task on {}", task.target)).clicked() {
                    actions.push(Action::StopTask(task.id));
                }
            }
        });
    });
}
