use egui::{Color32, Rect, RichText, Sense, StrokeKind, Ui, vec2};

use super::paint;
use crate::output::ThreadId;
use crate::output::cells::{Cell, Cells, Kind};
use crate::ui::theme::{self, palette};
use crate::words::grouped;

const MOST_CATEGORIES: usize = 8;

pub fn number_text(number: f64) -> String {
    let plain = number.to_string();
    if plain.len() <= 10 { plain } else { format!("{number:.4e}") }
}

pub fn show(ui: &mut Ui, cells: &Cells) {
    let palette = palette(ui);
    let census = &cells.census;
    let meanings = &cells.meanings;
    let text = |ui: &mut Ui, text: String| {
        ui.add(egui::Label::new(RichText::new(text).font(theme::small()).color(palette.muted)).extend())
    };
    let entry = |ui: &mut Ui, fill: Option<Color32>, name: String| {
        let (swatch, _) = ui.allocate_exact_size(vec2(10.0, 10.0), Sense::hover());
        ui.painter().rect(
            swatch,
            2.0,
            fill.unwrap_or_default(),
            (1.0, fill.unwrap_or(palette.faint)),
            StrokeKind::Inside,
        );
        text(ui, name);
        ui.add_space(6.0);
    };
    let colour =
        |kind, value| Some(paint::colour(&Cell::new(ThreadId { block: 0, thread: 0 }, kind, value), cells, palette));
    ui.spacing_mut().interact_size.y = 14.0;
    ui.horizontal_wrapped(|ui| {
        ui.set_max_width(ui.available_width() - super::ZOOM_BUTTONS_WIDTH);
        ui.spacing_mut().item_spacing = vec2(5.0, 3.0);
        match census.range {
            Some((low, high)) if low < high => {
                text(ui, number_text(low));
                let (bar, _) = ui.allocate_exact_size(vec2(96.0, 10.0), Sense::hover());
                for step in 0..48 {
                    ui.painter().rect_filled(
                        Rect::from_min_size(bar.min + vec2(step as f32 * 2.0, 0.0), vec2(2.0, 10.0)),
                        0.0,
                        theme::heat(f64::from(step) / 47.0),
                    );
                }
                text(ui, number_text(high));
                ui.add_space(6.0);
            }
            Some((only, _)) => entry(ui, colour(Kind::Number, only), format!("all {}", number_text(only))),
            None => {}
        }
        for (index, name) in meanings.categories.iter().enumerate().take(MOST_CATEGORIES) {
            entry(ui, colour(Kind::Category, index as f64), name.clone());
        }
        if meanings.categories.len() > MOST_CATEGORIES {
            text(ui, "(colours then repeat)".into());
        }
        let kinds = [
            (census.plain.into(), colour(Kind::Plain, 0.0), meanings.plain),
            (census.flagged.into(), colour(Kind::Flagged, 0.0), meanings.flagged),
            (census.nan.into(), colour(Kind::Number, f64::NAN), "NaN"),
            (census.infinite.into(), colour(Kind::Number, f64::INFINITY), "infinite"),
            (census.aside.into(), colour(Kind::Aside, 0.0), meanings.aside),
            (census.blank.into(), colour(Kind::Blank, 0.0), meanings.blank),
            (cells.missing_count(), None, meanings.missing),
        ];
        for (count, fill, name) in kinds.into_iter().filter(|kind| kind.0 > 0) {
            entry(ui, fill, format!("{} {name}", grouped(count)));
        }
    });
}
