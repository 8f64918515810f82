//! Targets and files.

mod search;
pub mod target_files;
mod target_rows;
mod transfers;
mod tree;

use egui::{Rect, Sense, Ui, pos2, vec2};

use super::theme::{self, palette};
use super::widgets::{self, from_right, heading, padded, part, row_background, text_in};
use crate::config::target::Target;
use crate::cuda::machine::NO_GPU;
use crate::workbench::dialogs::Dialog;
use crate::workbench::targets::TargetAction;
use crate::workbench::terminals::TerminalAction;
use crate::workbench::{Action, Workbench};
use search::SearchPanel;
use target_files::TargetFilesPanel;
use tree::FileTree;

/// Of the room under the targets, while the target's files are shown too.
const TREE_SHARE: f32 = 0.38;
const THROUGH_SSH: &str = "through ssh";

#[derive(Default)]
pub struct Sidebar {
    tree: FileTree,
    target_files: TargetFilesPanel,
    search: SearchPanel,
    /// Once the user has dragged the line under the tree.
    tree_share: Option<f32>,
}

impl Sidebar {
    pub fn show(&mut self, ui: &mut Ui, workbench: &mut Workbench, actions: &mut Vec<Action>) {
        ui.take_available_space();
        ui.spacing_mut().item_spacing.y = 0.0;
        ui.add_space(6.0);
        if workbench.search().is_shown() {
            return self.search.show(ui, workbench, actions);
        }
        padded(ui, |ui| {
            ui.horizontal(|ui| {
                heading(ui, "Targets");
                if from_right(ui, |ui| widgets::quiet(ui, "+", "Add a target")).clicked() {
                    actions.push(TargetAction::Add.into());
                }
            })
        });
        egui::ScrollArea::vertical().max_height(ui.available_height() * 0.45).show(ui, |ui| {
            for target in workbench.targets().all() {
                target_row(ui, workbench, target, actions);
            }
        });
        if workbench.targets().saved.is_empty() {
            let adds = padded(ui, |ui| ui.button("Add your Jetson…").clicked());
            if adds {
                actions.push(TargetAction::Add.into());
            }
        }

        ui.add_space(8.0);
        let room = ui.available_rect_before_wrap();
        let (files, of_transfers) = split_off(room, transfers::height(workbench));
        let is_unfolded = workbench.preferences().workspace().shows_target_files;
        // The line between the two stays where it is as files and transfers come, so no row moves under the pointer.
        let tree_height = self.tree_share.unwrap_or(TREE_SHARE) * room.height();
        let height = if is_unfolded { files.height() - tree_height } else { 0.0 };
        let (of_tree, of_target) = split_off(files, height.max(target_files::HEADING_HEIGHT));
        self.tree.show(&mut part(ui, "tree", of_tree), workbench, actions);
        self.target_files.show(&mut part(ui, "target's files", of_target), workbench, actions);
        transfers::show(&mut part(ui, "transfers", of_transfers), workbench, actions);
        if is_unfolded {
            self.drag_divider(ui, room, of_target.top());
        }
    }

    fn drag_divider(&mut self, ui: &Ui, room: Rect, y: f32) {
        let grip = Rect::from_x_y_ranges(room.x_range(), y - 3.0..=y + 3.0);
        let response = ui.interact(grip, ui.scope_id().with("divider"), Sense::DRAG);
        if let Some(pointer) = response.on_hover_cursor(egui::CursorIcon::ResizeVertical).interact_pointer_pos() {
            self.tree_share = Some(((pointer.y - room.top()) / room.height()).clamp(0.1, 0.8));
        }
    }
}

/// Returns what is left above, and the part of this height at the bottom.
fn split_off(room: Rect, height: f32) -> (Rect, Rect) {
    room.split_top_bottom_at_y((room.bottom() - height).round().max(room.top()))
}

fn target_row(ui: &mut Ui, workbench: &Workbench, target: Target, actions: &mut Vec<Action>) {
    let palette = palette(ui);
    let summary =
        workbench.preferences().workspace().machines.get(&target.name).map_or(target.place(), |known| &known.summary);
    let font = egui::FontId::proportional(11.0);
    let width = ui.painter().layout_no_wrap(summary.into(), font.clone(), palette.muted).size().x;
    // The device gets a line of its own, rather than pushing the toolkit and the architecture out of sight.
    let details = match summary.split_once(" · ") {
        Some((device, rest)) if width > ui.available_width() - 34.0 => vec![device, rest],
        _ => vec![summary],
    };
    let row = ui.allocate_response(vec2(ui.available_width(), 26.0 + 16.0 * details.len() as f32), Sense::click());
    let mut spoken = format!("Target {}", target.name);
    if target.system_ssh {
        spoken += &format!(", {THROUGH_SSH}");
    }
    let rect = row_background(ui, &row, &spoken, workbench.targets().current() == target);
    let (upper, lower) =
        rect.shrink2(vec2(0.0, 4.0)).with_min_x(rect.left() + 15.0).split_top_bottom_at_y(rect.top() + 22.0);
    let light = if !workbench.is_connected(&target) {
        palette.faint
    } else if summary.starts_with(NO_GPU) {
        palette.warning
    } else {
        palette.accent
    };
    ui.painter().circle_filled(pos2(rect.left() + 4.0, upper.center().y), 4.0, light);
    let title = upper.with_max_x(upper.right() - 22.0);
    let name_end = text_in(ui, title, &target.name, theme::body(), palette.text);
    if target.system_ssh {
        text_in(ui, title.with_min_x(name_end + 6.0), THROUGH_SSH, font.clone(), palette.muted);
    }
    for (index, detail) in details.into_iter().enumerate() {
        let line = Rect::from_min_size(lower.min + vec2(0.0, 16.0 * index as f32), vec2(lower.width() + 10.0, 16.0));
        text_in(ui, line, detail, font.clone(), palette.muted);
    }
    if row.clicked() {
        actions.push(TargetAction::Choose(target.name.clone()).into());
    }

    if target.is_preview() {
        return;
    }
    let mut corner = ui.new_child(egui::UiBuilder::new().max_rect(upper.with_min_x(upper.right() - 22.0)));
    let more = widgets::quiet(&mut corner, "…", &format!("Options of {}", target.name));
    egui::Popup::menu(&more).show(|ui| widgets::menu_body(ui, |ui| target_menu(ui, workbench, &target, actions)));
    let row = row.on_hover_text(summary);
    widgets::context_menu::show(&row, row.has_focus(), |ui| target_menu(ui, workbench, &target, actions));
}

fn target_menu(ui: &mut Ui, workbench: &Workbench, target: &Target, actions: &mut Vec<Action>) {
    let name = || target.name.clone();
    // A test or a new key replaces the connection, which another task on this target may be using.
    let is_free = !workbench.tasks().is_any_on(&target.name);
    let mut item = |title: &str, is_enabled, action| {
        if ui.add_enabled(is_enabled, egui::Button::new(title)).clicked() {
            actions.push(action);
        }
    };
    item("Test the connection", is_free, TargetAction::Test(name()).into());
    item("Open a terminal on it", true, TerminalAction::Open(Some(name())).into());
    item(
        "Open the system's terminal on it",
        is_free || workbench.is_connected(target),
        TargetAction::OpenTerminal(name()).into(),
    );
    if !target.is_built_in() {
        item("Install a key", is_free, TargetAction::InstallKey(name()).into());
        item("Edit…", true, TargetAction::Edit(name()).into());
        item("Duplicate…", true, TargetAction::Duplicate(name()).into());
        item("Remove…", true, Action::ShowDialog(Dialog::RemoveTarget(name())));
    }
}
