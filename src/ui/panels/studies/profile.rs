use egui::{Align2, Color32, Rect, Ui, pos2};

use super::timeline::Timeline;
use crate::output::Site;
use crate::study::profile::{METHOD, Total};
use crate::ui::panels::Panel;
use crate::ui::theme::{self, ROW_HEIGHT, palette};
use crate::ui::widgets::list::{List, Rows};
use crate::ui::widgets::{self, heading, muted, padded, row_background, text_in};
use crate::words::{counted, duration, grouped};
use crate::workbench::runs::studies::StudyAction;
use crate::workbench::work::Study;
use crate::workbench::{Action, Workbench};

const COLUMNS: [(&str, f32); 4] = [("Count", 52.0), ("Total", 72.0), ("Mean", 72.0), ("Change", 64.0)];
/// Less than this is noise, in per cent.
const NOTABLE_CHANGE: f64 = 3.0;

#[derive(Default)]
pub struct ProfilePanel {
    timeline: Timeline,
    totals: List,
    selected: usize,
}

impl Panel for ProfilePanel {
    fn show(&mut self, ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
        let studies = workbench.runs().studies();
        let Some(profile) = &studies.profile else { return super::invite(ui, Study::Profile, workbench, actions) };
        let sum: u64 = profile.totals.iter().map(|row| row.total).sum();
        super::header(ui, Study::Profile, workbench, actions, |ui, _| {
            muted(ui, format!("{} on the GPU, by {METHOD}", duration(sum)));
        });
        let count = profile.totals.len();
        if count == 0 {
            return widgets::empty(
                ui,
                "Nothing ran on the GPU",
                "The program made no launch and no copy. The Console has its output.",
            );
        }
        let clicked = padded(ui, |ui| self.timeline.show(ui, profile));
        self.selected = clicked.unwrap_or(self.selected).min(count - 1);

        let (titles, _) = ui.allocate_exact_size(egui::vec2(ui.available_width(), ROW_HEIGHT), egui::Sense::hover());
        columns(
            ui,
            titles.shrink2(egui::vec2(theme::MARGIN.into(), 0.0)),
            COLUMNS.map(|(title, _)| (title.into(), palette(ui).muted)),
        );
        let height = (count as f32 * ROW_HEIGHT).min((ui.available_height() - 130.0).max(2.0 * ROW_HEIGHT));
        let picked = self.totals.show(
            ui,
            Rows { name: "GPU times", count, selected: Some(self.selected), height },
            |ui, row, index| {
                let total = &profile.totals[index];
                let palette = palette(ui);
                let change = total.change().map_or((String::new(), palette.muted), |change| {
                    let colour = if change.abs() < NOTABLE_CHANGE {
                        palette.muted
                    } else if change < 0.0 {
                        palette.accent_text
                    } else {
                        palette.error
                    };
                    (if change.abs() < 0.5 { "0 %".into() } else { format!("{change:+.0} %") }, colour)
                });
                let rect = row_background(
                    ui,
                    row,
                    &format!("{} {} {}", total.name, duration(total.total), change.0),
                    index == self.selected,
                );
                let figure = |text| (text, palette.text);
                let end = columns(
                    ui,
                    rect,
                    [figure(grouped(total.count)), figure(duration(total.total)), figure(duration(total.mean)), change],
                );
                ui.painter().rect_filled(
                    Rect::from_center_size(pos2(rect.left() + 5.0, rect.center().y), egui::Vec2::splat(10.0)),
                    2.0,
                    super::timeline::colour(index),
                );
                text_in(
                    ui,
                    rect.with_min_x(rect.left() + 18.0).with_max_x(end),
                    &total.name,
                    theme::body(),
                    palette.text,
                );
            },
        );
        self.selected = picked.unwrap_or(self.selected);
        let total = &profile.totals[self.selected];
        if picked.or(clicked).is_some()
            && let (Some(file), Some(line)) = (total.file.as_deref(), total.line)
        {
            actions.push(StudyAction::ShowSource(Study::Profile, Site { file: file.into(), line }).into());
        }
        padded(ui, |ui| details(ui, total));
    }
}

/// Right-aligned; gives where they begin.
fn columns(ui: &Ui, row: Rect, cells: [(String, Color32); 4]) -> f32 {
    cells.into_iter().zip(COLUMNS).rev().fold(row.right(), |right, ((text, colour), (_, width))| {
        ui.painter().text(pos2(right, row.center().y), Align2::RIGHT_CENTER, text, theme::small(), colour);
        right - width
    })
}

fn details(ui: &mut Ui, total: &Total) {
    ui.add_space(8.0);
    if total.bytes > 0 {
        muted(
            ui,
            format!("{} at {:.1} GB/s", counted(total.bytes, "byte"), total.bytes as f64 / total.total.max(1) as f64),
        );
    }
    let counters = total.counters;
    let shares = [("Occupancy", counters.occupancy), ("Compute", counters.compute), ("Memory", counters.memory)];
    if shares.iter().any(|share| share.1.is_some()) {
        heading(ui, "Of the GPU's peak, in its first launch, by ncu");
    }
    for (title, share) in shares.into_iter().filter_map(|(title, share)| Some((title, share?))) {
        let (row, response) = ui.allocate_exact_size(egui::vec2(ui.available_width(), 20.0), egui::Sense::hover());
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Label, true, format!("{title} {share:.0} %")));
        let bar = row.with_min_x(row.left() + 84.0).with_max_x(row.right() - 48.0).shrink2(egui::vec2(0.0, 6.0));
        text_in(ui, row, title, theme::body(), palette(ui).text);
        ui.painter().rect_filled(bar, 4.0, palette(ui).button);
        ui.painter().rect_filled(
            bar.with_max_x(bar.left() + bar.width() * (share / 100.0).clamp(0.0, 1.0) as f32),
            4.0,
            palette(ui).accent,
        );
        ui.painter().text(
            row.right_center(),
            Align2::RIGHT_CENTER,
            format!("{share:.0} %"),
            theme::body(),
            palette(ui).text,
        );
    }
}
