//! The card above the editor that says why something could not be done.

use egui::Ui;

use super::widgets::{self, padded};
use crate::finding::{Finding, Offer};
use crate::workbench::setup::Change;
use crate::workbench::targets::TargetChange;
use crate::workbench::{Action, Workbench};

pub fn show(ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
    last_fix(ui, workbench, actions);
    let Some(notice) = &workbench.notice else { return };
    ui.add_space(6.0);
    padded(ui, |ui| {
        widgets::card(ui, notice, |ui| {
            ui.horizontal(|ui| {
                actions.extend(buttons(ui, workbench, notice));
                for offer in notice.code.offers() {
                    actions.extend(offer_button(ui, workbench, *offer));
                }
                actions.extend(ui.button("Dismiss").clicked().then_some(Action::DismissNotice));
            });
        });
    });
}

fn offer_button(ui: &mut Ui, workbench: &Workbench, offer: Offer) -> Option<Action> {
    let target = workbench.targets.current();
    let (title, action) = match offer {
        Offer::EditTarget | Offer::InstallKey if target.is_built_in() => return None,
        Offer::EditTarget => (format!("Edit {}…", target.name), Action::Target(TargetChange::Edit(target.name))),
        Offer::InstallKey => ("Install a key".into(), Action::Target(TargetChange::InstallKey(target.name))),
        Offer::AddTarget => ("Add your Jetson…".into(), Action::Target(TargetChange::Add)),
        Offer::ShowRecording => ("Show a recording from a real GPU".into(), Action::OpenRecording),
    };
    let is_enabled = offer != Offer::InstallKey || workbench.task.is_none();
    ui.add_enabled(is_enabled, egui::Button::new(title)).clicked().then_some(action)
}

/// The fix that a finding offers, and the way to its line.
pub fn buttons(ui: &mut Ui, workbench: &Workbench, finding: &Finding) -> Option<Action> {
    let fixes = finding
        .remedy
        .as_ref()
        .is_some_and(|it| ui.add(widgets::primary(ui, &widgets::shortened(&it.title))).clicked());
    let place = finding.file.as_ref().zip(finding.line).filter(|(file, _)| workbench.has_file(file));
    let shown = place.filter(|(file, line)| ui.button(format!("Show {file}:{line}")).clicked());
    let show = shown.map(|(file, line)| Action::Show { file: file.clone(), line: Some(line) });
    show.or(fixes.then(|| Action::Setup(Change::Fix(Box::new(finding.clone())))))
}

fn last_fix(ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
    let Some(title) = &workbench.setup.last_fix else { return };
    padded(ui, |ui| {
        ui.horizontal(|ui| {
            widgets::compact(ui, egui::vec2(9.0, 3.0));
            ui.colored_label(super::theme::palette(ui).accent_text, format!("✓ Fixed: {title}"));
            actions.extend(ui.button("Undo the fix").clicked().then_some(Action::Setup(Change::UndoFix)));
            actions
                .extend(widgets::quiet(ui, "×", "Keep the fix").clicked().then_some(Action::Setup(Change::DismissFix)));
        })
    });
}
