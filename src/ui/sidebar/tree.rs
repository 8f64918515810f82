//! The file tree.

use egui::{Align2, Key, Rect, Response, Ui, pos2, vec2};

use crate::ui::commands::Command;
use crate::ui::commands::file::FileCommand::{self, *};
use crate::ui::theme::{self, palette};
use crate::ui::widgets::list::{List, Rows};
use crate::ui::widgets::{self, context_menu, from_right, heading, padded, row_background, text_in};
use crate::workbench::files::repository::FileChange;
use crate::workbench::files::tree::{Entry, split};
use crate::workbench::project::ProjectAction;
use crate::workbench::project::file_actions::FileAction;
use crate::workbench::project::search::SearchAction;
use crate::workbench::{Action, Workbench};

const INDENT: f32 = 13.0;

#[derive(Default)]
pub struct FileTree {
    list: List,
    focus_requests_seen: u64,
}

impl FileTree {
    pub fn show(&mut self, ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
        let tree = workbench.files().tree();
        self.list.wants_focus = tree.focus_requests() > self.focus_requests_seen;
        self.focus_requests_seen = tree.focus_requests();
        padded(ui, |ui| ui.horizontal(|ui| title(ui, workbench, actions)));
        if workbench.files().project().is_none() || (workbench.notice().is_some() && !tree.is_listed()) {
            padded(ui, |ui| widgets::muted(ui, "Open a .cu file or a folder from the File menu."));
        } else if tree.is_listed() && tree.row_count() == 0 {
            actions.extend(padded(ui, |ui| Command::File(NewFile).plain_button(ui, workbench)));
        }

        let rows = Rows {
            name: "Files",
            count: tree.row_count(),
            selected: tree.selected_row(),
            height: ui.available_height(),
        };
        let mut clicked = None;
        let has_focus = self.list.has_focus;
        let picked = self.list.show(ui, rows, |ui, row, index| {
            let entry = tree.row(index);
            draw(ui, row, entry, tree.selected_row() == Some(index), workbench);
            if row.clicked() {
                clicked = Some(entry);
            }
            let commands = [OpenBeside, NewFile, NewFolder, Rename, MoveToBin, OpenAsPicture];
            let has_keyboard = has_focus && tree.selected_row() == Some(index);
            context_menu::show(row, has_keyboard, |ui| menu(ui, &commands, Some(entry), workbench, actions));
        });
        if let Some(entry) = clicked {
            actions.push(activate(entry, workbench));
        } else if let Some(index) = picked {
            actions.push(FileAction::Select(tree.row(index).name.clone()).into());
        } else if self.list.has_focus
            && workbench.dialog().is_none()
            && let Some(entry) = tree.selected()
        {
            actions.extend(by_key(ui, entry, workbench));
        }
    }
}

fn title(ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
    let name = workbench.files().project().map_or("Files".into(), |project| project.name());
    ui.scope(|ui| {
        // The two buttons keep their room.
        ui.set_max_width(ui.available_width() - 54.0);
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
        heading(ui, &name);
    });
    from_right(ui, |ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        egui::Popup::menu(&widgets::quiet(ui, "+", "New file or folder"))
            .show(|ui| widgets::menu_body(ui, |ui| menu(ui, &[NewFile, NewFolder], None, workbench, actions)));
        let search = widgets::quiet(ui, " ", "Search in the project");
        let lens = search.rect.center() - vec2(1.0, 1.0);
        let stroke = egui::Stroke::new(1.2, palette(ui).muted);
        ui.painter().circle_stroke(lens, 3.5, stroke);
        ui.painter().line_segment([lens + vec2(2.7, 2.7), lens + vec2(6.0, 6.0)], stroke);
        if search.clicked() {
            actions.push(SearchAction::Open { to_replace: false }.into());
        }
    });
}

fn menu(
    ui: &mut Ui,
    commands: &[FileCommand],
    entry: Option<&Entry>,
    workbench: &Workbench,
    actions: &mut Vec<Action>,
) {
    for command in commands {
        let action = command.action_on(entry, workbench);
        if ui.add_enabled(action.is_some(), egui::Button::new(command.title(workbench))).clicked() {
            actions.extend(action);
        }
    }
}

fn activate(entry: &Entry, workbench: &Workbench) -> Action {
    let name = entry.name.clone();
    if entry.is_folder {
        FileAction::SetUnfolded(name, !workbench.files().tree().is_unfolded(&entry.name)).into()
    } else {
        ProjectAction::Show(name).into()
    }
}

fn by_key(ui: &Ui, entry: &Entry, workbench: &Workbench) -> Option<Action> {
    let keys = [Key::Enter, Key::ArrowLeft, Key::ArrowRight, Key::F2, Key::Delete, Key::Backspace];
    let key = keys.into_iter().find(|key| ui.input(|input| input.key_pressed(*key)))?;
    let is_unfolded = entry.is_folder.then(|| workbench.files().tree().is_unfolded(&entry.name));
    match (key, is_unfolded) {
        (Key::Enter, _) | (Key::ArrowLeft, Some(true)) | (Key::ArrowRight, Some(false)) => {
            Some(activate(entry, workbench))
        }
        (Key::ArrowLeft, _) => {
            let (parent, _) = split(&entry.name);
            (!parent.is_empty()).then(|| FileAction::Select(parent.into()).into())
        }
        (Key::F2, _) => Rename.action(workbench),
        (Key::Delete | Key::Backspace, _) => MoveToBin.action(workbench),
        _ => None,
    }
}

fn draw(ui: &Ui, row: &Response, entry: &Entry, is_selected: bool, workbench: &Workbench) {
    let palette = palette(ui);
    let is_unfolded = workbench.files().tree().is_unfolded(&entry.name);
    let (spoken, mark, colour) = match workbench.files().survey().and_then(|survey| survey.changes.get(&entry.name)) {
        None => ("", "", palette.text),
        Some(_) if entry.is_folder => (", changed", "•", palette.warning),
        Some(FileChange::Changed) => (", changed", "M", palette.warning),
        Some(FileChange::New) => (", new", "N", palette.accent_text),
    };
    let name = format!("{} {}{spoken}", if entry.is_folder { "Folder" } else { "File" }, entry.name);
    let rect = row_background(ui, row, &name, is_selected);
    let left = rect.left() + (entry.depth() as f32 * INDENT).min(rect.width() / 2.0);
    if entry.is_folder {
        ui.ctx().accesskit_node_builder(row.id, |node| node.set_expanded(is_unfolded));
        widgets::fold_arrow(ui, pos2(left + 3.5, rect.center().y), is_unfolded);
    }
    let end = ui.painter().text(rect.right_center(), Align2::RIGHT_CENTER, mark, theme::small(), colour).left();
    let room = Rect::from_x_y_ranges(left + INDENT..=end - 4.0, rect.y_range());
    let title = split(&entry.name).1;
    text_in(ui, room, title, theme::body(), if entry.is_folder { palette.text } else { colour });
    if row.hovered() && ui.painter().layout_no_wrap(title.into(), theme::body(), colour).size().x > room.width() {
        row.clone().on_hover_text(&entry.name);
    }
}
