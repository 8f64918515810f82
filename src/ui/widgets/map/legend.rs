use egui::{RichText, Ui};

use super::paint::Inks;
use crate::output::ThreadId;
use crate::output::cells::{Cell, Cells, Kind};
use crate::ui::theme::{self, palette};
use crate::ui::widgets::viewer::shading::{self, Shading, legend_entry, legend_text, number_text};
use crate::words::grouped;

const MOST_CATEGORIES: usize = 8;

pub fn show(ui: &mut Ui, cells: &Cells, inks: Inks, shading: &mut Shading, has_borders: &mut bool) {
    let census = &cells.census;
    let meanings = &cells.meanings;
    let colour = |kind, value| Some(inks.colour(&Cell::new(ThreadId { block: 0, thread: 0 }, kind, value)));
    let count_entry = |ui: &mut Ui, count: u128, fill, name: &str| {
        if count > 0 {
            legend_entry(ui, fill, format!("{} {name}", grouped(count)));
        }
    };
    shading::legend_row(ui, |ui| {
        match census.range {
            Some((low, high)) if low < high => shading.legend(ui, inks.scale, true),
            Some((only, _)) => legend_entry(ui, colour(Kind::Number, only), format!("all {}", number_text(only))),
            None => {}
        }
        for (index, name) in meanings.categories.iter().enumerate().take(MOST_CATEGORIES) {
            legend_entry(ui, colour(Kind::Category, index as f64), name.clone());
        }
        if meanings.categories.len() > MOST_CATEGORIES {
            legend_text(ui, "(colours then repeat)".into());
        }
        count_entry(ui, census.plain.into(), colour(Kind::Plain, 0.0), meanings.plain);
        count_entry(ui, census.flagged.into(), colour(Kind::Flagged, 0.0), meanings.flagged);
        shading::legend_of_non_finite(ui, census.nan, census.infinite);
        count_entry(ui, census.aside.into(), colour(Kind::Aside, 0.0), meanings.aside);
        count_entry(ui, census.rare.into(), colour(Kind::Rare, 0.0), meanings.rare);
        count_entry(ui, census.blank.into(), colour(Kind::Blank, 0.0), meanings.blank);
        count_entry(ui, cells.missing_count(), None, meanings.missing);
        let borders = ui.checkbox(has_borders, RichText::new("Borders").font(theme::small()).color(palette(ui).muted));
        if borders.on_hover_text("Between blocks, warps and threads").changed() {
            ui.ctx().request_repaint();
        }
    });
}
