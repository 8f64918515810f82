//! What is dropped on the window opens, or is uploaded while the sidebar shows a folder of the target.
//! The place of the drop cannot decide that, since the system does not say where the pointer is during a drag.

use std::path::{Path, PathBuf};

use egui::{Align2, Area, Frame, Id, Label, Order, RichText, Ui};

use crate::ui::sidebar::target_files::folder_title;
use crate::ui::theme;
use crate::words::counted;
use crate::workbench::target_files::TargetFilesAction;
use crate::workbench::{Action, Workbench};

/// Of several, only the first opens.
pub fn receive(ui: &Ui, workbench: &Workbench) -> Option<Action> {
    let uploads = workbench.preferences().workspace().shows_target_files
        && workbench.target_files().folder().is_some()
        && !workbench.search().is_shown();
    let hovered: Vec<_> =
        ui.input(|input| input.raw.hovered_files.iter().filter_map(|file| file.path.clone()).collect());
    if let Some(first) = hovered.first() {
        if uploads {
            let what = if hovered.len() == 1 { name_of(first) } else { counted(hovered.len() as u64, "item") };
            let target = workbench.targets().current().name;
            let detail =
                format!("Into {} on {target}.\nTo open it instead, fold that section.", folder_title(workbench));
            announce(ui, &format!("Drop to upload {what}"), &detail);
        } else {
            announce(ui, &format!("Drop to open {}", name_of(first)), "");
        }
    }
    let dropped: Vec<PathBuf> =
        ui.input(|input| input.raw.dropped_files.iter().map(|file| file.path().into()).collect());
    let first = dropped.first()?.clone();
    Some(if uploads { TargetFilesAction::Upload(dropped).into() } else { Action::Open(first) })
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).display().to_string()
}

fn announce(ui: &Ui, title: &str, detail: &str) {
    let frame = Frame::popup(ui.style()).inner_margin(24).stroke((1.5, theme::palette(ui).accent));
    let area = Area::new(Id::unique("drop")).order(Order::Foreground).anchor(Align2::CENTER_CENTER, [0.0; 2]);
    area.interactable(false).show(ui.ctx(), |ui| {
        frame.show(ui, |ui| {
            ui.add(Label::new(RichText::new(title).font(theme::strong(15.0))).extend());
            if !detail.is_empty() {
                ui.add(Label::new(RichText::new(detail).color(theme::palette(ui).muted)).extend());
            }
        })
    });
}
