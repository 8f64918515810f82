//! The Console: what the host printed, and the program's input.

use egui::{Color32, Ui};

use super::Panel;
use crate::output::Stream;
use crate::output::record::Record;
use crate::ui::theme::palette;
use crate::ui::widgets::transcript::{input_row, lines, typed_line};
use crate::ui::widgets::{empty, muted, padded, shortened};
use crate::words::counted;
use crate::workbench::runs::RunAction;
use crate::workbench::runs::activity::Activity;
use crate::workbench::{Action, Workbench};

#[derive(Default)]
pub struct ConsolePanel {
    typed: String,
}

impl Panel for ConsolePanel {
    fn show(&mut self, ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
        let Some(run) = workbench.runs().history().shown() else {
            return empty(ui, "Nothing has run yet", "Click Run. What the host prints appears here.");
        };
        if workbench.runs().activity().is_some_and(Activity::takes_input) {
            input_row(ui, "input", |ui| {
                if ui.button("End input").clicked() {
                    actions.push(RunAction::Input(None).into());
                }
                let hint = "Input for the program; Enter sends it";
                if let Some(line) = typed_line(ui, "Program input", hint, &mut self.typed) {
                    actions.push(RunAction::Input(Some(line)).into());
                }
            });
        }
        let record = &run.record;
        let mut tail: Vec<_> = record.host_lines.begun().map(|(stream, text)| (text, colour_of(ui, stream))).collect();
        tail.extend(last_line(ui, record));
        if record.host.is_empty() && tail.is_empty() {
            return padded(ui, |ui| {
                ui.add_space(4.0);
                muted(ui, "The host has printed nothing.");
            });
        }
        lines(ui, "console", record.host.len() + tail.len(), |ui, index| match record.host.get(index) {
            Some((stream, text)) => (shortened(text), colour_of(ui, *stream)),
            None => tail[index - record.host.len()].clone(),
        });
    }
}

fn colour_of(ui: &Ui, stream: Stream) -> Color32 {
    if stream == Stream::Stderr { palette(ui).error } else { palette(ui).text }
}

/// Says how the run ended, once it has.
fn last_line(ui: &Ui, record: &Record) -> Option<(String, Color32)> {
    let ending = record.ending?;
    let mut text = format!("▸ {}", ending.describe());
    if record.store.lines_printed() > 0 {
        text += &format!("; kernels printed {}", counted(record.store.lines_printed(), "line"));
    }
    let colour = if ending.is_success() || ending.stopped { palette(ui).accent_text } else { palette(ui).error };
    Some((text, colour))
}
