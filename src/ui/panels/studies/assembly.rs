use egui::Ui;

use crate::output::Site;
use crate::study::assembly::{Function, Instruction};
use crate::ui::panels::Panel;
use crate::ui::theme::{self, palette};
use crate::ui::widgets::list::{List, Rows};
use crate::ui::widgets::{self, muted, padded, row_background, text_in};
use crate::workbench::runs::studies::StudyAction;
use crate::workbench::work::Study;
use crate::workbench::{Action, Workbench};

#[derive(Default)]
pub struct AssemblyPanel {
    code: List,
    selected: Option<usize>,
    /// The cursor's line, the function and the language, as they were when the list last followed them.
    followed: Option<(Option<Site>, usize, bool)>,
}

impl Panel for AssemblyPanel {
    fn show(&mut self, ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
        let studies = workbench.runs().studies();
        let Some(functions) = &studies.functions else { return super::invite(ui, Study::Assembly, workbench, actions) };
        let shown = studies.selected_function;
        let shows_ptx = studies.shows_ptx;
        let cursor = workbench.editor().cursor_site(&studies.about(Study::Assembly).numbering);
        super::header(ui, Study::Assembly, workbench, actions, |ui, actions| {
            let Some(function) = functions.get(shown) else { return };
            let sass = format!("SASS {}", function.arch.as_deref().unwrap_or_default());
            for (is_ptx, title) in [(false, sass.as_str()), (true, "PTX")] {
                if ui.selectable_label(shows_ptx == is_ptx, title).clicked() {
                    actions.push(StudyAction::ShowPtx(is_ptx).into());
                }
            }
            widgets::menu(ui, &widgets::shortened(&function.name), |ui| {
                egui::ScrollArea::vertical().max_height(420.0).show(ui, |ui| {
                    for (index, function) in functions.iter().enumerate() {
                        let entry =
                            ui.selectable_label(index == shown, function.name.chars().take(80).collect::<String>());
                        if entry.clicked() {
                            actions.push(StudyAction::SelectFunction(index).into());
                        }
                    }
                })
            });
        });
        let Some(function) = functions.get(shown) else {
            return widgets::empty(
                ui,
                "The program has no kernel",
                "Only __global__ and __device__ functions have GPU code.",
            );
        };
        padded(ui, |ui| {
            if let Some(needs) = function.describe_resources() {
                ui.label(needs);
            }
            if let Some(fill) = function.describe_occupancy() {
                muted(ui, fill);
            }
        });
        let code = function.code(shows_ptx);
        if code.is_empty() {
            return widgets::empty(
                ui,
                "The program does not carry this",
                "Its build flags keep only the other of PTX and SASS.",
            );
        }
        if let Some(index) = self.follow(functions, (cursor.clone(), shown, shows_ptx)) {
            actions.push(StudyAction::SelectFunction(index).into());
        }

        let rows =
            Rows { name: "Instructions", count: code.len(), selected: self.selected, height: ui.available_height() };
        let picked = self.code.show(ui, rows, |ui, row, index| {
            let Instruction { text, site } = &code[index];
            let palette = palette(ui);
            let line = site.as_ref().map(|site| site.line.to_string()).unwrap_or_default();
            let rect =
                row_background(ui, row, &format!("Line {line}: {}", text.trim()), site.is_some() && *site == cursor);
            if let Some(site) = site {
                ui.painter().vline(rect.left() + 34.0, row.rect.y_range(), (3.0, theme::of_line(site.line)));
            }
            if index == 0 || code[index - 1].site != *site {
                text_in(ui, rect.with_max_x(rect.left() + 32.0), &line, theme::small(), palette.muted);
            }
            let rect = rect.with_min_x(rect.left() + 34.0);
            // An address comes first in SASS, and a predicate may come before the operation.
            let is_operation = |word: &&str| {
                !word.is_empty()
                    && !word.starts_with('@')
                    && (shows_ptx || !word.starts_with(|c: char| c.is_numeric() || c.is_lowercase()))
            };
            let operation = text
                .split(' ')
                .find(is_operation)
                .and_then(|word| Some(text.find(word)?).map(|at| at..at + word.len()))
                .unwrap_or(0..0);
            let pieces = [
                (&text[..operation.start], palette.faint),
                (&text[operation.clone()], palette.token(crate::syntax::Token::Builtin)),
                (&text[operation.end..], palette.text),
            ];
            let mut left = rect.left();
            for (piece, colour) in pieces {
                left = text_in(ui, rect.with_min_x(left), piece, theme::code(), colour);
            }
        });
        self.selected = picked.or(self.selected);
        if let Some(site) = picked.and_then(|index| code[index].site.clone()) {
            actions.push(StudyAction::ShowSource(Study::Assembly, site).into());
        }
    }
}

impl AssemblyPanel {
    /// Goes to the cursor's instructions. Returns another function, if only that one has any.
    fn follow(&mut self, functions: &[Function], now: (Option<Site>, usize, bool)) -> Option<usize> {
        let before = self.followed.replace(now.clone());
        if before.as_ref() == Some(&now) {
            return None;
        }
        let (cursor, shown, shows_ptx) = now;
        let first_in = |function: &Function| {
            function.code(shows_ptx).iter().position(|instruction| cursor.is_some() && instruction.site == cursor)
        };
        let code = functions[shown].code(shows_ptx);
        let stays = before.as_ref().is_some_and(|(_, function, was_ptx)| *function == shown && *was_ptx == shows_ptx);
        if !stays {
            self.code.rewind();
        }
        let clicked = self
            .selected
            .filter(|&index| stays && code.get(index).is_some_and(|instruction| instruction.site == cursor));
        self.selected = clicked.or_else(|| first_in(&functions[shown]));
        let has_moved = before.is_none_or(|before| before.0 != cursor);
        if !has_moved || self.selected.is_some() {
            return None;
        }
        functions.iter().position(|function| first_in(function).is_some())
    }
}
