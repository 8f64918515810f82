//! A row of the target's files: how it looks, its menu and its keys.

use std::time::{Duration, SystemTime};

use egui::{Align2, Key, Rect, Response, Sense, Ui, pos2, vec2};

use crate::host::readable_name;
use crate::picture::is_picture;
use crate::remote::files::{Entry, Kind, local_path};
use crate::ui::theme::{self, palette};
use crate::ui::widgets::{self, row_background, text_in};
use crate::words::{counted, size};
use crate::workbench::dialogs::{Dialog, PathUse};
use crate::workbench::pictures::PictureAction;
use crate::workbench::target_files::TargetFilesAction;
use crate::workbench::target_files::folder::Row;
use crate::workbench::{Action, Workbench};

/// As in the project's tree.
const INDENT: f32 = 13.0;

pub fn show(
    ui: &Ui,
    response: &Response,
    row: &Row,
    is_selected: bool,
    has_keyboard: bool,
    workbench: &Workbench,
) -> Vec<Action> {
    let entry = &row.entry;
    let palette = palette(ui);
    let name = readable_name(entry.path.name());
    let kind = if entry.is_folder() { "folder" } else { "file" };
    let spoken = format!("Target's {kind} {name}{}", if row.is_written { ", written by the last run" } else { "" });
    let rect = row_background(ui, response, &spoken, is_selected);
    if row.is_written {
        ui.painter().circle_filled(pos2(rect.left() + 3.5, rect.center().y), 2.5, palette.accent);
    }

    let mut actions = Vec::new();
    let end = if response.contains_pointer() && can_download(entry, workbench) {
        let button = download_button(ui, response, rect, &name);
        if button.clicked() {
            actions.push(TargetFilesAction::Download(entry.clone()).into());
        }
        button.rect.left()
    } else {
        let detail = match entry.kind {
            Kind::File => size(entry.bytes),
            Kind::Folder => "›".into(),
            Kind::Other | Kind::Missing => String::new(),
        };
        ui.painter().text(rect.right_center(), Align2::RIGHT_CENTER, detail, theme::small(), palette.muted).left()
    };
    let colour = match entry.kind {
        _ if row.is_written => palette.accent_text,
        Kind::Other => palette.faint,
        _ if name.starts_with('.') => palette.muted,
        _ => palette.text,
    };
    let title = if entry.is_folder() { format!("{name}/") } else { name };
    text_in(ui, Rect::from_x_y_ranges(rect.left() + INDENT..=end - 6.0, rect.y_range()), &title, theme::body(), colour);

    // The second half of a double click would open whatever has come under the pointer.
    if response.clicked() && !response.double_clicked() {
        actions.push(open(entry, workbench));
    } else if response.secondary_clicked() {
        actions.push(TargetFilesAction::Select(entry.path.clone()).into());
    }
    let response = response.clone().on_hover_ui(|ui| _ = ui.label(description(row, workbench)));
    widgets::context_menu::show(&response, has_keyboard && is_selected, |ui| menu(ui, entry, workbench, &mut actions));
    actions
}

fn can_download(entry: &Entry, workbench: &Workbench) -> bool {
    entry.kind != Kind::Other && workbench.files().project().is_some()
}

fn download_button(ui: &Ui, row: &Response, room: Rect, name: &str) -> Response {
    let place = Rect::from_center_size(room.right_center() - vec2(6.0, 0.0), vec2(20.0, 20.0));
    let button = ui.interact(place, row.id.with("download"), Sense::CLICK);
    if button.hovered() {
        ui.painter().rect_filled(place, 4.0, palette(ui).button);
    }
    let colour = if button.hovered() { palette(ui).text } else { palette(ui).muted };
    ui.painter().text(place.center(), Align2::CENTER_CENTER, "↓", theme::body(), colour);
    widgets::named(button, &format!("Download {name}")).on_hover_text("Download into fetched/")
}

fn description(row: &Row, workbench: &Workbench) -> String {
    let entry = &row.entry;
    // Only what a run wrote beside its program lies outside the folder that is shown.
    let name = workbench.target_files().folder().and_then(|folder| entry.path.within(&folder.path));
    let mut lines = vec![readable_name(name.unwrap_or(entry.path.as_str()))];
    if entry.kind == Kind::File {
        lines.push(counted(entry.bytes, "byte"));
    }
    if entry.is_link {
        lines.push(if entry.kind == Kind::Other { "A link that leads to no file" } else { "A link" }.into());
    }
    // RFC 3339 has no years past 9999.
    if let Ok(seconds @ 1..253_402_300_800) = u64::try_from(entry.modified) {
        let time = humantime::format_rfc3339_seconds(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds));
        lines.push(format!("Modified {} UTC", time.to_string().replace('T', " ").trim_end_matches('Z')));
    }
    if row.is_written {
        lines.push(if entry.is_folder() { "The last run wrote in it" } else { "The last run wrote it" }.into());
    }
    lines.join("\n")
}

fn open(entry: &Entry, workbench: &Workbench) -> Action {
    if entry.kind == Kind::File && is_picture(entry.path.name()) {
        return open_as_picture(entry, workbench);
    }
    TargetFilesAction::Open(entry.clone()).into()
}

fn open_as_picture(entry: &Entry, workbench: &Workbench) -> Action {
    let target = workbench.targets().current();
    if target.is_preview() {
        PictureAction::OpenHere(local_path(&entry.path)).into()
    } else {
        PictureAction::OpenOnTarget { target: target.name, path: entry.path.clone() }.into()
    }
}

fn ask_to_delete(entry: &Entry, workbench: &Workbench) -> Action {
    Action::ShowDialog(Dialog::DeleteOnTarget(Box::new(workbench.targets().current()), entry.clone()))
}

fn menu(ui: &mut Ui, entry: &Entry, workbench: &Workbench, actions: &mut Vec<Action>) {
    let mut item = |ui: &mut Ui, title: &str, is_enabled, action| {
        if ui.add_enabled(is_enabled, egui::Button::new(title)).clicked() {
            actions.push(action);
        }
    };
    let is_plain = entry.kind != Kind::Other;
    item(ui, "Open", is_plain, open(entry, workbench));
    if entry.kind == Kind::File {
        item(ui, "Open as picture", true, open_as_picture(entry, workbench));
    }
    ui.separator();
    item(ui, "Download", can_download(entry, workbench), TargetFilesAction::Download(entry.clone()).into());
    item(ui, "Download to…", is_plain, Action::AskForPath(PathUse::DownloadFolder));
    if ui.button("Copy the path").clicked() {
        ui.ctx().copy_text(entry.path.readable());
    }
    ui.separator();
    item(ui, "Rename…", true, TargetFilesAction::AskForName(entry.path.clone()).into());
    item(ui, "Delete…", true, ask_to_delete(entry, workbench));
}

/// What a key does while the list has the keyboard.
pub fn by_key(ui: &Ui, workbench: &Workbench) -> Option<Action> {
    let keys = [Key::Enter, Key::ArrowLeft, Key::ArrowRight, Key::Backspace, Key::F2, Key::Delete, Key::D];
    let key = keys.into_iter().find(|key| widgets::pressed_with(ui.ctx(), *key).is_some_and(|held| !held.any()))?;
    if matches!(key, Key::ArrowLeft | Key::Backspace) {
        return Some(TargetFilesAction::GoUp.into());
    }
    let entry = workbench.target_files().selected()?;
    match key {
        Key::Enter => Some(open(entry, workbench)),
        Key::ArrowRight if entry.is_folder() => Some(open(entry, workbench)),
        Key::F2 => Some(TargetFilesAction::AskForName(entry.path.clone()).into()),
        Key::Delete => Some(ask_to_delete(entry, workbench)),
        Key::D if can_download(entry, workbench) => Some(TargetFilesAction::Download(entry.clone()).into()),
        _ => None,
    }
}
