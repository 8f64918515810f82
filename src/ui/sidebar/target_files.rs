//! The chosen target's files: a heading that folds, the path, and one folder's entries.

use egui::{Margin, Rect, RichText, Role, Sense, Ui, UiBuilder, WidgetInfo, pos2, vec2};

use super::target_rows;
use crate::host::{RemotePath, readable_name};
use crate::ui::theme::{self, MARGIN, palette};
use crate::ui::widgets::list::{List, Rows};
use crate::ui::widgets::{self, from_right, padded, text_in};
use crate::words::{counted, grouped};
use crate::workbench::dialogs::PathUse;
use crate::workbench::target_files::TargetFilesAction;
use crate::workbench::target_files::browser::View;
use crate::workbench::target_files::folder::{Folder, Place};
use crate::workbench::{Action, Workbench};

pub const HEADING_HEIGHT: f32 = 34.0;
const BAR_HEIGHT: f32 = 26.0;
/// A folder with more entries than this gets a filter.
const MOST_UNFILTERED: usize = 20;

#[derive(Default)]
pub struct TargetFilesPanel {
    list: List,
    /// The folder and the filter that the list is scrolled for.
    listed: (RemotePath, String),
    /// While the path is being typed.
    typed_path: Option<String>,
    /// The path's field has yet to get the keyboard.
    is_fresh: bool,
    focus_requests_seen: u64,
}

impl TargetFilesPanel {
    pub fn show(&mut self, ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
        let is_open = workbench.preferences().workspace().shows_target_files;
        heading(ui, is_open, workbench, actions);
        if !is_open {
            return;
        }
        let files = workbench.target_files();
        let target = workbench.targets().current();
        let is_connected = target.is_preview() || workbench.is_connected(&target);
        if !files.is_busy() && files.folder().is_none() {
            // A list that comes much later must not take the keyboard from whoever is typing then.
            self.focus_requests_seen = files.focus_requests();
            self.list.wants_focus = false;
        }
        if !is_connected && !matches!(files.view(), View::Folder(_)) {
            if workbench.tasks().is_any_on(&target.name) {
                return remark(ui, "Connecting…");
            }
            remark(ui, "Not connected.");
            return offer(ui, "Connect", TargetFilesAction::Refresh, actions);
        }
        self.path_bar(ui, workbench, actions);
        match files.view() {
            View::Unlisted => remark(ui, "Listing…"),
            View::NoCopy => {
                remark(ui, "The project has no copy there yet. Build or run it to make one.");
                offer(ui, "Go to the home folder", TargetFilesAction::GoTo(Place::Path("~".into())), actions);
            }
            View::Failed(failure) => {
                padded(ui, |ui| {
                    widgets::card(ui, &failure.clone().into(), |ui| {
                        if ui.button("Try again").clicked() {
                            actions.push(TargetFilesAction::Refresh.into());
                        }
                    })
                });
            }
            View::Folder(folder) => {
                if !is_connected {
                    offer(ui, "Connect again", TargetFilesAction::Refresh, actions);
                }
                self.entries(ui, folder, workbench, actions);
            }
        }
    }

    fn path_bar(&mut self, ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
        let files = workbench.target_files();
        let (whole, _) = ui.allocate_exact_size(vec2(ui.available_width(), BAR_HEIGHT + 4.0), Sense::hover());
        let bar = whole.shrink2(vec2(MARGIN.into(), 0.0)).with_max_y(whole.top() + BAR_HEIGHT);
        if let Some(typed) = &mut self.typed_path {
            let mut inside = ui.new_child(UiBuilder::new().max_rect(bar));
            let field = widgets::field(typed, "~/data").margin(Margin::symmetric(8, 4));
            let field = widgets::add_field(&mut inside, "Path on the target", field);
            if std::mem::take(&mut self.is_fresh) {
                widgets::focus_with_selection(&field, 0..typed.chars().count());
            } else if field.lost_focus() {
                if widgets::entered(&field) {
                    let place = if typed.trim().is_empty() { Place::Copy } else { Place::Path(typed.trim().into()) };
                    actions.push(TargetFilesAction::GoTo(place).into());
                    self.list.wants_focus = true;
                }
                self.typed_path = None;
            }
            return;
        }

        let mut corner = ui.new_child(UiBuilder::new().max_rect(bar.translate(vec2(-5.0, 2.0))));
        if widgets::quiet(&mut corner, "↑", "Go to the folder above").clicked() {
            actions.push(TargetFilesAction::GoUp.into());
        }
        let path = match (files.folder(), files.place()) {
            (Some(folder), _) => folder.path.readable(),
            (None, Place::Path(typed)) => readable_name(typed),
            (None, Place::Copy) => String::new(),
        };
        // A large folder takes a moment, during which the rows are still the last one's.
        let is_leaving = files.is_busy() && matches!(files.place(), Place::Path(next) if readable_name(next) != path);
        let title = if is_leaving { "Listing…".into() } else { folder_title(workbench) };
        let rect = bar.with_min_x(bar.left() + 22.0);
        let response = ui.interact(rect, ui.scope_id().with("target's path"), Sense::click());
        let response = widgets::named(response, &format!("Type a path on the target: {title}"));
        let fill = if response.hovered() { palette(ui).button } else { palette(ui).well };
        ui.painter().rect(rect, theme::RADIUS, fill, palette(ui).line(), egui::StrokeKind::Inside);
        let room = rect.shrink2(vec2(8.0, 0.0));
        text_in(ui, room, &end_that_fits(ui, &title, room.width()), theme::small(), palette(ui).text);
        if response.on_hover_text(format!("{path}\nClick to type a path").trim_start()).clicked() {
            self.typed_path = Some(path);
            self.is_fresh = true;
        }
    }

    fn entries(&mut self, ui: &mut Ui, folder: &Folder, workbench: &Workbench, actions: &mut Vec<Action>) {
        let files = workbench.target_files();
        if folder.entry_count() > MOST_UNFILTERED || !files.filter().is_empty() {
            let mut typed = files.filter().to_owned();
            let hint = format!("Filter {} names", grouped(folder.entry_count() as u64));
            let field = widgets::field(&mut typed, &hint).margin(Margin::symmetric(8, 4));
            let field = padded(ui, |ui| widgets::add_field(ui, "Filter the target's files", field));
            if field.changed() {
                actions.push(TargetFilesAction::Filter(typed).into());
            }
            self.list.wants_focus |= widgets::entered(&field);
        }
        if folder.written_count > 0 {
            let text = format!("The last run wrote {}", counted(folder.written_count as u64, "file"));
            padded(ui, |ui| ui.label(RichText::new(text).font(theme::small()).color(palette(ui).muted)));
        }
        if folder.entry_count() == 0 {
            remark(ui, "Empty. Drop files on the window to upload them here.");
        } else if folder.row_count() == 0 {
            remark(ui, "No name matches.");
        }

        if self.listed.0 != folder.path || self.listed.1 != files.filter() {
            self.listed = (folder.path.clone(), files.filter().into());
            self.list.rewind();
        }
        // The Enter that left a field is not meant for the list.
        let had_focus = self.list.has_focus;
        self.list.wants_focus |= files.focus_requests() > self.focus_requests_seen;
        self.focus_requests_seen = files.focus_requests();
        let selected = files.selected_row();
        let rows =
            Rows { name: "The target's files", count: folder.row_count(), selected, height: ui.available_height() };
        let mut of_rows = Vec::new();
        let picked = self.list.show(ui, rows, |ui, response, index| {
            let is_selected = selected == Some(index);
            of_rows.extend(target_rows::show(ui, response, folder.row(index), is_selected, had_focus, workbench));
        });
        if let Some(index) = picked {
            actions.push(TargetFilesAction::Select(folder.row(index).entry.path.clone()).into());
        } else if had_focus && self.list.has_focus && !workbench.is_asking() {
            actions.extend(target_rows::by_key(ui, workbench));
        }
        actions.extend(of_rows);
    }
}

/// The path of the folder that is shown, with a short name for the project's copy.
pub fn folder_title(workbench: &Workbench) -> String {
    let files = workbench.target_files();
    let copy = if workbench.targets().current().is_preview() { "Project's folder" } else { "Project's copy" };
    match (files.folder(), files.place()) {
        (Some(folder), _) => match files.within_copy(&folder.path) {
            Some("") => copy.into(),
            Some(rest) => format!("{copy}/{}", readable_name(rest)),
            None => folder.path.readable(),
        },
        (None, Place::Copy) => copy.into(),
        (None, Place::Path(typed)) => readable_name(typed),
    }
}

/// The end of a path says more than its start.
fn end_that_fits(ui: &Ui, path: &str, width: f32) -> String {
    let fits =
        |text: &str| ui.painter().layout_no_wrap(text.into(), theme::small(), palette(ui).text).size().x <= width;
    let mut shown = path.to_owned();
    for (at, _) in path.match_indices('/') {
        if fits(&shown) {
            break;
        }
        shown = format!("…{}", &path[at..]);
    }
    shown
}

fn heading(ui: &mut Ui, is_open: bool, workbench: &Workbench, actions: &mut Vec<Action>) {
    let palette = palette(ui);
    let name = workbench.targets().current().name;
    let (whole, response) = ui.allocate_exact_size(vec2(ui.available_width(), HEADING_HEIGHT), Sense::click());
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("Browse {name}")));
    ui.ctx().accesskit_node_builder(response.id, |node| node.set_expanded(is_open));
    if response.hovered() || response.has_focus() {
        ui.painter().rect_filled(whole, 0.0, palette.selected_row.gamma_multiply(0.5));
    }
    ui.painter().hline(whole.x_range(), whole.top() + 0.5, palette.line());
    let room: Rect = whole.shrink2(vec2(MARGIN.into(), 0.0));
    widgets::fold_arrow(ui, pos2(room.left() + 3.5, room.center().y), is_open);
    if response.clicked() {
        actions.push(if is_open { TargetFilesAction::Hide } else { TargetFilesAction::Show }.into());
    }

    let mut inside = ui.new_child(UiBuilder::new().max_rect(room.with_min_x(room.left() + 13.0)));
    from_right(&mut inside, |ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        if is_open {
            egui::Popup::menu(&widgets::quiet(ui, "…", "Upload, or go to another folder"))
                .show(|ui| widgets::menu_body(ui, |ui| menu(ui, workbench, actions)));
            let symbol = if workbench.target_files().is_busy() { "·" } else { "↻" };
            if widgets::quiet(ui, symbol, "List the folder again").clicked() {
                actions.push(TargetFilesAction::Refresh.into());
            }
        }
        ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
            widgets::heading(ui, &format!("Files on {name}"));
        });
    });
}

fn menu(ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
    let has_folder = workbench.target_files().folder().is_some();
    let has_project = workbench.files().project().is_some();
    let items = [
        ("Upload files…", has_folder, Action::AskForPath(PathUse::UploadFiles)),
        ("Upload a folder…", has_folder, Action::AskForPath(PathUse::UploadFolder)),
        ("Go to the project's copy", has_project, TargetFilesAction::GoTo(Place::Copy).into()),
        ("Go to the home folder", true, TargetFilesAction::GoTo(Place::Path("~".into())).into()),
    ];
    for (title, is_enabled, action) in items {
        if ui.add_enabled(is_enabled, egui::Button::new(title)).clicked() {
            actions.push(action);
        }
    }
}

fn remark(ui: &mut Ui, text: &str) {
    padded(ui, |ui| widgets::muted(ui, text));
}

fn offer(ui: &mut Ui, title: &str, action: TargetFilesAction, actions: &mut Vec<Action>) {
    if padded(ui, |ui| ui.button(title).clicked()) {
        actions.push(action.into());
    }
}
