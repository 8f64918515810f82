//! The menus and fields above a picture.

use egui::{DragValue, Ui};

use crate::picture::{Format, MOST_RAW_CHANNELS, Picture, RawLayout, Reading, Sample};
use crate::ui::widgets::viewer::{number_field, width_field};
use crate::ui::widgets::{self, choice, muted};
use crate::workbench::pictures::open_picture::{Against, OpenPicture};
use crate::workbench::pictures::source::Source;
use crate::workbench::pictures::{PictureAction, Pictures};

const TALLEST_LIST: f32 = 300.0;

pub fn compare_menu(ui: &mut Ui, pictures: &Pictures, shown: &OpenPicture, asked: &mut Vec<PictureAction>) {
    let mut options = vec![
        (Against::Nothing, "Do not compare".to_owned()),
        (Against::Previous, "With the previous run's".to_owned()),
    ];
    // The one that was opened last is the most likely to be wanted.
    for other in pictures.open().iter().rev().filter(|other| other.id != shown.id) {
        options.push((Against::Other(other.id), format!("With {}", widgets::shortened(&pictures.title_of(other)))));
    }
    widgets::menu(ui, "Compare", |ui| {
        egui::ScrollArea::vertical().max_height(TALLEST_LIST).show(ui, |ui| {
            for (against, name) in options {
                if ui.selectable_label(against == shown.against, name).clicked() {
                    asked.push(PictureAction::Compare(shown.id, against));
                }
            }
        });
        if pictures.open().len() == 1 {
            ui.separator();
            muted(ui, "Open another picture to compare with that.");
        }
    });
}

pub fn file_menu(ui: &mut Ui, pictures: &Pictures, shown: &OpenPicture, asked: &mut Vec<PictureAction>) {
    widgets::menu(ui, "File", |ui| {
        if ui.button("Reload").clicked() {
            asked.push(PictureAction::Reload(shown.id));
        }
        // Files on this computer are watched anyway.
        if matches!(shown.source, Source::OnTarget(..)) {
            let watch = ui.selectable_label(shown.is_watched, "Refresh between runs too");
            if watch.on_hover_text("For a program that was started in a terminal").clicked() {
                asked.push(PictureAction::ToggleWatching(shown.id));
            }
        }
        if ui.button("Copy the path").clicked() {
            ui.ctx().copy_text(shown.source.path());
        }
        if !pictures.written().is_empty() {
            ui.separator();
            muted(ui, "Written by the last run");
            egui::ScrollArea::vertical().max_height(TALLEST_LIST).show(ui, |ui| written_buttons(ui, pictures, asked));
        }
    });
}

pub fn written_buttons(ui: &mut Ui, pictures: &Pictures, asked: &mut Vec<PictureAction>) {
    for written in pictures.written() {
        if ui.button(format!("Open {}", widgets::shortened(&written.name))).clicked() {
            asked.push(PictureAction::OpenWritten(written.clone()));
        }
    }
}

/// Whether the file leaves anything open.
pub fn has_reading_fields(picture: &Picture) -> bool {
    match &picture.format {
        Format::Image { .. } => false,
        Format::Array { layers, channels_first, .. } => *layers > 1 || channels_first.is_some(),
        Format::Row | Format::Raw(_) => true,
    }
}

/// Returns the reading as the user has left it.
pub fn reading_fields(ui: &mut Ui, picture: &Picture, mut reading: Reading) -> Reading {
    match &picture.format {
        Format::Image { .. } => {}
        Format::Raw(used) => raw_fields(ui, &mut reading.raw, *used),
        Format::Row => width_field(ui, &mut reading.raw.width, picture.size()[0]),
        Format::Array { layers, channels_first, .. } => {
            if let Some(is_first) = channels_first {
                let orders = [(false, "y, x, channel".to_owned()), (true, "channel, y, x".to_owned())];
                reading.channels_first = choice(ui, "Axes: ", is_first, orders).or(reading.channels_first);
            }
            if *layers > 1 {
                number_field(ui, "Picture", DragValue::new(&mut reading.layer).range(0..=layers - 1).speed(0.1));
                muted(ui, format!("of 0 to {}", layers - 1));
            }
        }
    }
    reading
}

fn raw_fields(ui: &mut Ui, layout: &mut RawLayout, used: RawLayout) {
    width_field(ui, &mut layout.width, used.width);
    let samples = Sample::ALL.map(|sample| (sample, sample.name().to_owned()));
    let sample = used.sample.unwrap_or_default();
    layout.sample = choice(ui, "", &sample, samples).or(layout.sample);
    let counts = (1..=MOST_RAW_CHANNELS).map(|count| (count, crate::words::counted(count as u64, "channel")));
    layout.channels = choice(ui, "", &used.channels, counts).unwrap_or(layout.channels);
    number_field(ui, "Offset", DragValue::new(&mut layout.offset).speed(0.25));
    if sample.size() > 1 {
        ui.checkbox(&mut layout.is_big_endian, "Big-endian");
    }
}
