//! The call stack, and where all the threads of an attached program stand.

use egui::Ui;

use super::panes::row;
use crate::debug::{Context, Focus};
use crate::output::Site;
use crate::ui::theme::{self, palette};
use crate::ui::widgets::{heading, padded, place_in, row_background, text_in};
use crate::words::counted;
use crate::workbench::debugger::DebugAction;
use crate::workbench::debugger::session::Session;
use crate::workbench::editor::documents::Documents;

/// `file:line`, with the line that it has after any edits.
fn place_now(site: &Site, session: &Session, documents: &Documents) -> String {
    let edited = documents.named(&site.file).map(|document| document.line_now(&session.numbering, site.line) + 1);
    format!("{}:{}", site.file, edited.unwrap_or(site.line as usize))
}

pub fn frames(ui: &mut Ui, session: &Session, context: &Context, documents: &Documents, asked: &mut Vec<DebugAction>) {
    padded(ui, |ui| heading(ui, "Call stack"));
    for frame in &context.frames {
        let response = row(ui);
        let place = frame.site.as_ref().map(|site| place_now(site, session, documents)).unwrap_or_default();
        let name = format!("Frame {} {place}", frame.function);
        let rect = row_background(ui, &response, &name, frame.level == context.level);
        let colour = if frame.site.is_some() { palette(ui).text } else { palette(ui).faint };
        let end = text_in(ui, rect.with_max_x(rect.right() - 120.0), &frame.function, theme::code(), colour);
        place_in(ui, rect.with_min_x(end + 14.0), &place, palette(ui).muted);
        if response.clicked() {
            asked.push(DebugAction::Focus(Focus::Frame(frame.level)));
        }
    }
}

pub fn places(ui: &mut Ui, session: &Session, context: &Context, documents: &Documents, asked: &mut Vec<DebugAction>) {
    if session.places.is_empty() {
        return;
    }
    padded(ui, |ui| heading(ui, "Where the threads are"));
    for place in &session.places {
        let response = row(ui);
        let who = counted(place.threads, if place.is_on_gpu { "GPU thread" } else { "host thread" });
        let line = match &place.site {
            Some(site) => place_now(site, session, documents),
            None => "outside the project".into(),
        };
        let is_current = place.site.as_ref() == context.site() && place.is_on_gpu == context.kernel.is_some();
        let rect = row_background(ui, &response, &format!("{who} at {line} in {}", place.function), is_current);
        let end = text_in(ui, rect, &who, theme::body(), palette(ui).text).max(rect.left() + 130.0);
        let end = place_in(ui, rect.with_min_x(end + 10.0), &line, palette(ui).accent_text);
        text_in(ui, rect.with_min_x(end + 14.0), &place.function, theme::code(), palette(ui).muted);
        if response.clicked() {
            asked.push(DebugAction::ShowPlace(place.clone()));
        }
    }
    ui.add_space(8.0);
}
