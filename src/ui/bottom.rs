//! The Console, Problems, the Build log, cuda-gdb's console and the Monitor.

use egui::{Color32, Label, Panel, RichText, ScrollArea, Ui};

use super::list::{List, Rows};
use super::theme::{self, palette};
use super::widgets::{self, empty, from_right, padded, row_background, shortened, text_in};
use crate::output::Stream;
use crate::output::record::Record;
use crate::words::counted;
use crate::workbench::debugging::Debug;
use crate::workbench::setup::Change;
use crate::workbench::{Action, BottomTab, Task, Workbench};

#[derive(Default)]
pub struct Bottom {
    typed: String,
    gdb_command: String,
    problems: List,
    picked_problem: Option<usize>,
}

impl Bottom {
    pub fn show(&mut self, ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
        ui.take_available_space();
        let (record, log) = (workbench.inspector.shown().map(|run| &run.record), &workbench.build.log);
        let problems = match workbench.build.problems.len() {
            0 => "Problems".into(),
            count => format!("Problems ({count})"),
        };
        let tabs = [
            (BottomTab::Console, "Console"),
            (BottomTab::Problems, &problems),
            (BottomTab::BuildLog, "Build log"),
            (BottomTab::Gdb, "cuda-gdb"),
            (BottomTab::Monitor, "Monitor"),
        ];
        actions.extend(widgets::tabs(ui, &tabs, workbench.bottom_tab).map(Action::ShowTab));
        match (workbench.bottom_tab, record) {
            (BottomTab::Console, Some(record)) => self.console(ui, workbench, record, actions),
            (BottomTab::Console, None) => {
                empty(ui, "Nothing has run yet", "Click Run. What the host prints appears here.")
            }
            (BottomTab::Gdb, _) => self.gdb(ui, workbench, actions),
            (BottomTab::Monitor, _) => super::health::monitor::show(ui, workbench, actions),
            (BottomTab::Problems, _) => self.problems(ui, workbench, actions),
            (BottomTab::BuildLog, _) if log.is_empty() && workbench.task.is_none() => {
                empty(ui, "Nothing has been built yet", &format!("Click {}.", workbench.build_label()))
            }
            (BottomTab::BuildLog, _) => lines(ui, "log", log.len(), |ui, index| (log[index].clone(), palette(ui).text)),
        }
    }

    fn console(&mut self, ui: &mut Ui, workbench: &Workbench, record: &Record, actions: &mut Vec<Action>) {
        if workbench.task.as_ref().is_some_and(Task::takes_input) {
            input_row(ui, "input", |ui| {
                actions.extend(ui.button("End input").clicked().then_some(Action::Input(None)));
                actions.extend(
                    typed_line(ui, "Program input", "Input for the program; Enter sends it", &mut self.typed)
                        .map(|line| Action::Input(Some(line))),
                );
            });
        }
        let colour = |ui: &Ui, stream| if stream == Stream::Stderr { palette(ui).error } else { palette(ui).text };
        let mut tail: Vec<_> = record.host_lines.begun().map(|(stream, text)| (text, colour(ui, stream))).collect();
        if let Some(ending) = record.ending {
            let count = record.store.lines_printed();
            let printed = format!("; kernels printed {}", counted(count, "line"));
            let text = format!("▸ {}{}", ending.describe(), if count > 0 { &printed } else { "" });
            tail.push((
                text,
                if ending.is_success() || ending.stopped { palette(ui).accent_text } else { palette(ui).error },
            ));
        }
        if record.host.is_empty() && tail.is_empty() {
            return padded(ui, |ui| {
                ui.add_space(4.0);
                widgets::muted(ui, "The host has printed nothing.");
            });
        }
        lines(ui, "console", record.host.len() + tail.len(), |ui, index| match record.host.get(index) {
            Some((stream, text)) => (shortened(text), colour(ui, *stream)),
            None => tail[index - record.host.len()].clone(),
        });
    }

    fn gdb(&mut self, ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
        let console = &workbench.debugging.console;
        if workbench.debugging.is_active() {
            input_row(ui, "gdb input", |ui| {
                let line = typed_line(ui, "cuda-gdb command", "A command for cuda-gdb", &mut self.gdb_command);
                actions.extend(line.map(|line| Action::Debug(Debug::Console(line))));
            });
        } else if console.is_empty() {
            return empty(ui, "cuda-gdb is not running", "Click Debug. Any command of its own can then be typed here.");
        }
        lines(ui, "gdb", console.len(), |ui, index| (console[index].trim_end().into(), palette(ui).text));
    }

    fn problems(&mut self, ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
        let problems = &workbench.build.problems;
        if problems.is_empty() {
            self.picked_problem = None;
            return empty(ui, "No problems", "Errors from a build or a run are listed here; a click opens the line.");
        }
        let (selected, palette) = (self.picked_problem, palette(ui));
        let picked = self.problems.show(
            ui,
            Rows { name: "Problem list", count: problems.len(), selected, height: ui.available_height() },
            |ui, row, index| {
                let problem = &problems[index];
                let place = problem
                    .file
                    .as_ref()
                    .map(|file| problem.line.map_or(format!("{file}  "), |line| format!("{file}:{line}  ")))
                    .unwrap_or_default();
                let mut rect = row_background(ui, row, &format!("{place}{}", problem.message), selected == Some(index));
                if let Some(remedy) = &problem.remedy {
                    let button = row_button(ui, row.id, rect, &remedy.title);
                    actions.extend(button.clicked().then(|| Action::Setup(Change::Fix(Box::new(problem.clone())))));
                    rect.max.x = button.rect.left() - 8.0;
                }
                text_in(ui, rect, problem.severity.name(), theme::small(), palette.severity(problem.severity));
                let end = text_in(ui, rect.with_min_x(rect.left() + 56.0), &place, theme::code(), palette.muted);
                text_in(ui, rect.with_min_x(end), &problem.message, theme::body(), palette.text);
                row.clone().on_hover_text(shortened(format!("{}\n{}", problem.message, problem.fix).trim_end()));
            },
        );
        self.picked_problem = picked.or(selected);
        actions.extend(picked.map(|index| Action::ShowProblem(Box::new(problems[index].clone()))));
    }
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

/// A strip along the bottom, filled from the right.
fn input_row(ui: &mut Ui, name: &str, contents: impl FnOnce(&mut Ui)) {
    Panel::bottom(name)
        .exact_size(38.0)
        .resizable(false)
        .show_separator_line(false)
        .frame(egui::Frame::NONE)
        .show(ui, |ui| padded(ui, |ui| from_right(ui, contents)));
}

/// Gives the line once Enter is pressed, and stays ready for the next.
fn typed_line(ui: &mut Ui, name: &str, hint: &str, typed: &mut String) -> Option<String> {
    let response = widgets::add_field(ui, name, widgets::field(typed, hint).font(theme::code()));
    widgets::entered(&response).then(|| {
        response.request_focus();
        std::mem::take(typed)
    })
}

fn lines(ui: &mut Ui, name: &str, count: usize, line: impl Fn(&Ui, usize) -> (String, Color32)) {
    padded(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        ui.add_space(4.0);
        let height = ui.text_style_height(&egui::TextStyle::Monospace);
        ScrollArea::both().id_salt(name).auto_shrink(false).stick_to_bottom(true).show_rows(
            ui,
            height,
            count,
            |ui, shown| {
                for index in shown {
                    let (text, colour) = line(ui, index);
                    ui.add(
                        Label::new(RichText::new(shortened(&text)).monospace().color(colour)).extend().selectable(true),
                    );
                }
            },
        );
    });
}
