//! The Pictures panel: a tab for each open picture, with its difference from another under or beside it.

mod controls;

use std::collections::HashMap;
use std::sync::Arc;

use egui::{Rect, RichText, ScrollArea, Ui, UiBuilder, Vec2, vec2};

use super::Panel;
use crate::finding::{Code, Failure, Finding};
use crate::picture::Picture;
use crate::picture::compare::Difference;
use crate::ui::theme::{self, palette};
use crate::ui::widgets::viewer::shading::number_text;
use crate::ui::widgets::viewer::{LEGEND_HEIGHT, Subject, Viewer};
use crate::ui::widgets::{self, empty, from_right, muted, padded};
use crate::words::{counted, grouped};
use crate::workbench::dialogs::PathUse;
use crate::workbench::pictures::comparison::Comparison;
use crate::workbench::pictures::follower::Version;
use crate::workbench::pictures::open_picture::OpenPicture;
use crate::workbench::pictures::{PictureAction, Pictures};
use crate::workbench::{Action, Workbench};

const CAPTION_HEIGHT: f32 = 26.0;
const READOUT_HEIGHT: f32 = 34.0;
const GAP: f32 = 10.0;

#[derive(Default)]
pub struct PicturesPanel {
    /// By the id of their picture.
    viewers: HashMap<u64, Viewer>,
    /// The second canvas has the other picture itself, rather than the difference.
    shows_other: bool,
    /// The tab that was last scrolled into view.
    revealed: u64,
}

impl Panel for PicturesPanel {
    fn show(&mut self, ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
        let pictures = workbench.pictures();
        let mut asked = Vec::new();
        self.viewers.retain(|id, _| pictures.open().iter().any(|picture| picture.id == *id));
        match pictures.shown() {
            None => nothing_open(ui, pictures, &mut asked, actions),
            Some(shown) => {
                self.tabs(ui, pictures, shown.id, &mut asked);
                ui.spacing_mut().item_spacing.y = 4.0;
                ui.add_space(12.0);
                // A kernel that failed explains a wrong picture.
                let writer = shown.versions.current.as_ref().and_then(|version| version.run);
                if let Some(run) = workbench.runs().history().runs().iter().find(|run| Some(run.number) == writer) {
                    super::output::findings(ui, workbench, run, actions);
                }
                padded(ui, |ui| self.picture(ui, workbench, shown, &mut asked));
            }
        }
        actions.extend(asked.into_iter().map(Action::from));
    }

    fn count(&self, workbench: &Workbench) -> usize {
        workbench.pictures().unseen_count()
    }
}

impl PicturesPanel {
    fn tabs(&mut self, ui: &mut Ui, pictures: &Pictures, shown: u64, asked: &mut Vec<PictureAction>) {
        widgets::tab_bar(ui, |ui| {
            ui.style_mut().always_scroll_the_only_direction = true;
            ScrollArea::horizontal().id_salt("pictures").animated(false).show(ui, |ui| {
                for picture in pictures.open() {
                    let title = widgets::shortened(&pictures.title_of(picture));
                    let is_shown = picture.id == shown;
                    let tab = widgets::tab(ui, &title, is_shown, 16.0);
                    if is_shown && std::mem::replace(&mut self.revealed, shown) != shown {
                        tab.scroll_to_me(None);
                    }
                    let corner = tab.rect.with_min_x(tab.rect.right() - 27.0);
                    let mut corner = ui.new_child(UiBuilder::new().id_salt(picture.id).max_rect(corner));
                    let symbol = if is_shown || tab.contains_pointer() { "×" } else { " " };
                    let whereabouts = format!("{} {}", picture.source.path(), picture.source.place());
                    if widgets::quiet(&mut corner, symbol, &format!("Close {title}")).clicked() || tab.middle_clicked()
                    {
                        asked.push(PictureAction::Close(picture.id));
                    } else if tab.on_hover_text(widgets::shortened(&whereabouts)).clicked() {
                        asked.push(PictureAction::Show(picture.id));
                    }
                }
            });
        });
    }

    fn picture(&mut self, ui: &mut Ui, workbench: &Workbench, shown: &OpenPicture, asked: &mut Vec<PictureAction>) {
        let pictures = workbench.pictures();
        let Some(version) = &shown.versions.current else { return no_picture(ui, pictures, shown, asked) };
        let picture = &version.picture;
        let viewer = self.viewers.entry(shown.id).or_insert_with(|| Viewer::new(workbench.workers()));
        ui.horizontal(|ui| {
            from_right(ui, |ui| {
                controls::file_menu(ui, pictures, shown, asked);
                controls::compare_menu(ui, pictures, shown, asked);
                viewer.channel_menu(ui, picture);
                ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                    ui.add(egui::Label::new(RichText::new(picture.describe()).color(palette(ui).muted)).truncate());
                });
            });
        });
        if controls::has_reading_fields(picture) {
            let fields = ui.horizontal_wrapped(|ui| controls::reading_fields(ui, picture, shown.reading));
            if fields.inner != shown.reading {
                asked.push(PictureAction::SetReading(shown.id, fields.inner));
            }
        }
        if let Some(failure) = &shown.versions.failure {
            stale_note(ui, failure);
        }
        let comparison = pictures.comparison();
        if let Some(comparison) = comparison {
            summary(ui, viewer, picture, comparison);
        }
        let caption = caption_of(version);
        canvases(ui, viewer, &caption, picture, comparison, &mut self.shows_other);
    }
}

fn nothing_open(ui: &mut Ui, pictures: &Pictures, asked: &mut Vec<PictureAction>, actions: &mut Vec<Action>) {
    let advice = "A PNG, JPEG, BMP, PGM, PPM or .npy file that a run writes opens here by itself. Try the sample \
        blur.cu, or pick a picture on the left.";
    empty(ui, "See what a run draws", advice);
    ui.vertical_centered(|ui| {
        if ui.button("Open a picture…").clicked() {
            actions.push(Action::AskForPath(PathUse::OpenPicture));
        }
        ScrollArea::vertical().show(ui, |ui| controls::written_buttons(ui, pictures, asked));
    });
}

fn no_picture(ui: &mut Ui, pictures: &Pictures, shown: &OpenPicture, asked: &mut Vec<PictureAction>) {
    match &shown.versions.failure {
        Some(failure) => widgets::card(ui, &Finding::from(failure.clone()), |ui| {
            if ui.button("Reload").clicked() {
                asked.push(PictureAction::Reload(shown.id));
            }
        }),
        None if pictures.is_running() => empty(ui, "Waiting for the picture", "It shows once all of it is written."),
        None => empty(ui, "Reading the picture…", ""),
    }
}

/// Says why the picture that is shown is not the file as it is now.
fn stale_note(ui: &mut Ui, failure: &Failure) {
    let text = match failure.code {
        Code::DamagedPicture => "The file was left incomplete. This is its last whole picture.".into(),
        Code::LinkLost => "The target is not connected. This is the last picture; File > Reload connects.".into(),
        _ => format!("{} This is the last picture that could be read.", failure.message),
    };
    ui.label(RichText::new(widgets::shortened(&text)).font(theme::small()).color(palette(ui).warning));
}

fn caption_of(version: &Version) -> String {
    match version.run {
        Some(run) => format!("Written by run {run} {}", version.place),
        None => format!("Stored {}", version.place),
    }
}

fn summary(ui: &mut Ui, viewer: &mut Viewer, picture: &Picture, comparison: &Comparison) {
    let other = widgets::shortened(&comparison.other_name);
    let Some(Difference { errors, unequal, largest, .. }) = &comparison.difference else {
        muted(ui, format!("Not compared with {other}, which is {}.", comparison.other.describe()));
        return;
    };
    let pixels = counted((errors.size()[0] * errors.size()[1]) as u64, "pixel");
    let text = match unequal {
        0 => format!("Every pixel is the same as in {other}"),
        1 => format!("1 of {pixels} differs from {other}"),
        _ => format!("{} of {pixels} differ from {other}", grouped(*unequal)),
    };
    ui.horizontal_wrapped(|ui| {
        ui.label(RichText::new(text).font(theme::strong(13.0)));
        if let Some((error, pixel @ [x, y])) = *largest {
            widgets::compact(ui, vec2(8.0, 3.0));
            let button = ui.button(format!("Largest error {}", number_text(error)));
            if button.on_hover_text(format!("Go to x {x}, y {y}")).clicked() {
                viewer.go_to(pixel);
            }
        }
    });
    if picture.sample() != comparison.other.sample() {
        let types = format!("{} with {}", picture.sample().name(), comparison.other.sample().name());
        muted(ui, format!("This compares {types}, with neither scaled."));
    }
}

/// Returns the rooms for two canvases with their captions and legends, whichever way makes the pictures larger.
fn halves(room: Rect, size: [usize; 2]) -> [Rect; 2] {
    let scale_in = |half: Vec2| {
        let canvas = half - vec2(0.0, CAPTION_HEIGHT + LEGEND_HEIGHT);
        (canvas / vec2(size[0] as f32, size[1] as f32)).min_elem()
    };
    let beside = vec2((room.width() - GAP) / 2.0, room.height()).floor();
    let stacked = vec2(room.width(), room.height() / 2.0).floor();
    // A narrower canvas has no room for its legend.
    let (half, step) = if beside.x >= 300.0 && scale_in(beside) > scale_in(stacked) {
        (beside, vec2(beside.x + GAP, 0.0))
    } else {
        (stacked, vec2(0.0, stacked.y))
    };
    [Rect::from_min_size(room.min, half), Rect::from_min_size(room.min + step, half)]
}

fn canvases(
    ui: &mut Ui,
    viewer: &mut Viewer,
    caption: &str,
    picture: &Arc<Picture>,
    comparison: Option<&Comparison>,
    shows_other: &mut bool,
) {
    let whole = ui.available_rect_before_wrap();
    let room = whole.with_max_y((whole.bottom() - READOUT_HEIGHT).max(whole.top()));
    // A comparison trails the picture, whose size may just have changed.
    let compared = comparison
        .filter(|comparison| comparison.other.size() == picture.size())
        .and_then(|comparison| Some((comparison, comparison.difference.as_ref()?)));
    let rooms = if compared.is_some() { halves(room, picture.size()) } else { [room; 2] };
    let size = rooms[0].size() - vec2(0.0, CAPTION_HEIGHT + LEGEND_HEIGHT);

    let mut first = ui.new_child(UiBuilder::new().id_salt("first").max_rect(rooms[0]));
    caption_row(&mut first, |ui| {
        ui.add(egui::Label::new(RichText::new(widgets::shortened(caption)).color(palette(ui).muted)).truncate());
    });
    viewer.show(&mut first, "Picture", size, Subject::Picture(picture));
    if let Some((comparison, difference)) = compared {
        let mut second = ui.new_child(UiBuilder::new().id_salt("second").max_rect(rooms[1]));
        caption_row(&mut second, |ui| {
            ui.selectable_value(shows_other, false, "Difference");
            ui.selectable_value(shows_other, true, widgets::shortened(&comparison.other_name));
        });
        if *shows_other {
            let other = Subject::Other { picture: &comparison.other, first: picture };
            viewer.show(&mut second, "The other picture", size, other);
        } else {
            viewer.show(&mut second, "Picture of the difference", size, Subject::Difference(difference));
        }
    }
    let mut footer = ui.new_child(UiBuilder::new().max_rect(whole.with_min_y(room.bottom() + 2.0)));
    viewer.readout(&mut footer, picture, compared.map(|(comparison, _)| (&*comparison.other_name, &*comparison.other)));
}

fn caption_row(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    let size = vec2(ui.available_width(), CAPTION_HEIGHT - ui.spacing().item_spacing.y);
    let (row, _) = ui.allocate_exact_size(size, egui::Sense::hover());
    let mut ui = ui.new_child(UiBuilder::new().max_rect(row).layout(egui::Layout::left_to_right(egui::Align::Center)));
    widgets::compact(&mut ui, vec2(8.0, 2.0));
    ui.spacing_mut().item_spacing.x = 4.0;
    contents(&mut ui);
}
