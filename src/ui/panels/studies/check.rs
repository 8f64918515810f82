use egui::{Align, Layout, Ui};

use crate::ui::panels::Panel;
use crate::ui::theme::{self, ROW_HEIGHT, palette};
use crate::ui::widgets::list::{List, Rows};
use crate::ui::widgets::map::GridMap;
use crate::ui::widgets::{self, from_right, muted, padded, row_background, text_in};
use crate::words::counted;
use crate::workbench::runs::RunAction;
use crate::workbench::runs::studies::StudyAction;
use crate::workbench::work::Study;
use crate::workbench::workers::Workers;
use crate::workbench::{Action, Workbench};

pub struct CheckPanel {
    flaws: List,
    map: GridMap,
}

impl CheckPanel {
    pub fn new(workers: &Workers) -> Self {
        Self { flaws: List::default(), map: GridMap::new(workers) }
    }
}

impl Panel for CheckPanel {
    fn show(&mut self, ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
        let studies = workbench.runs().studies();
        let Some(checked) = &studies.checked else { return super::invite(ui, Study::Check, workbench, actions) };
        let count = checked.flaws.len();
        super::header(ui, Study::Check, workbench, actions, |ui, _| {
            muted(ui, format!("{} from {}", counted(count as u64, "finding"), checked.sanitizer));
        });
        let Some(flaw) = studies.shown_flaw() else {
            let tools = checked.tools.iter().map(|tool| tool.name()).collect::<Vec<_>>().join(", ");
            let extent = if checked.is_preview() {
                "In this run, on the CPU. Check it on a GPU too, which orders its threads in other ways.".into()
            } else {
                format!("By {tools}, in this run. Races in global memory are beyond them.")
            };
            return widgets::empty(ui, "Nothing was found", &extent);
        };
        let rows = Rows {
            name: "Findings",
            count,
            selected: Some(studies.selected_flaw),
            height: (count as f32).min(5.5) * ROW_HEIGHT,
        };
        let picked = self.flaws.show(ui, rows, |ui, row, index| {
            let flaw = &checked.flaws[index];
            let palette = palette(ui);
            let place = flaw
                .finding
                .file
                .as_ref()
                .zip(flaw.finding.line)
                .map_or("host".into(), |(file, line)| format!("{file}:{line}"));
            let kind = flaw.finding.code.to_string().replace('-', " ");
            let rect = row_background(ui, row, &format!("{place} {kind}"), index == studies.selected_flaw);
            let end = widgets::place_in(ui, rect.with_max_x(rect.center().x), &place, palette.text);
            let end = text_in(ui, rect.with_min_x(end + 12.0), &kind, theme::body(), palette.error);
            let threads =
                Some(flaw.threads.len() as u64).filter(|&count| count > 0).map(|count| counted(count, "thread"));
            text_in(ui, rect.with_min_x(end + 12.0), &threads.unwrap_or_default(), theme::body(), palette.muted);
        });
        if let Some(index) = picked {
            actions.push(StudyAction::SelectFlaw(index).into());
        }
        padded(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 8.0;
            widgets::card(ui, &flaw.finding, |_| ());
            let Some(cells) = &studies.cells else { return };
            let picked =
                self.map.show(ui, cells, studies.selected_thread, (ui.available_height() - 90.0).min(520.0), |id| {
                    cells.meaning_of(id)
                });
            if let Some(id) = picked {
                actions.push(StudyAction::SelectThread(id).into());
            }
            self.map.legend(ui, cells);
            let (Some(thread), Some(_)) = (studies.selected_thread, studies.flaw_site(workbench.files())) else {
                return;
            };
            let can_debug = !workbench.runs().is_busy() && !workbench.targets().current().is_preview();
            ui.horizontal(|ui| {
                from_right(ui, |ui| {
                    let button = ui.add_enabled(can_debug, egui::Button::new("Debug this thread"));
                    if button.clicked() {
                        actions.push(RunAction::DebugSelectedFlaw.into());
                    }
                    ui.with_layout(Layout::left_to_right(Align::Center), |ui| muted(ui, cells.shape.describe(thread)));
                })
            });
        });
    }
}
