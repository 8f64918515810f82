//! The launches that libraries and frameworks made for themselves, folded into one row.

use egui::{RichText, Ui};

use crate::output::record::Record;
use crate::ui::theme::{self, palette};
use crate::ui::widgets::{padded, shortened};
use crate::words::grouped;

const MOST_ROWS: usize = 200;
const TALLEST: f32 = 120.0;

pub fn show(ui: &mut Ui, record: &Record) {
    let Some(summary) = record.folded.summary() else { return };
    let muted = palette(ui).muted;
    padded(ui, |ui| {
        let heading = RichText::new(summary).font(theme::small()).color(muted);
        egui::CollapsingHeader::new(heading).id_salt("folded launches").show(ui, |ui| {
            egui::ScrollArea::vertical().max_height(TALLEST).auto_shrink([false, true]).show(ui, |ui| {
                for (kernel, count) in record.folded.most_frequent_first().into_iter().take(MOST_ROWS) {
                    let text = RichText::new(format!("{:>9}  {}", grouped(count), shortened(kernel)));
                    ui.add(egui::Label::new(text.font(theme::code()).color(muted)).truncate());
                }
            });
        });
    });
}
