//! The bar along the top.

use egui::{Button, RichText, Ui};

use super::commands::Command;
use super::project::commands::ProjectCommand;
use super::theme::palette;
use super::widgets::{self, from_right};
use crate::cuda::Configuration;
use crate::words::file_name;
use crate::workbench::debugging::Debug;
use crate::workbench::setup::Change;
use crate::workbench::targets::TargetChange;
use crate::workbench::{Action, Workbench};

pub const HEIGHT: f32 = 46.0;

pub fn show(ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
    ui.horizontal_centered(|ui| {
        let start = ui.cursor().left();
        super::menu::show(ui, workbench, actions);
        ui.add_space((start + 206.0 - ui.cursor().left()).max(0.0));

        let current = workbench.targets.current().name;
        widgets::menu(ui, &current, |ui| {
            for target in workbench.targets.all() {
                actions.extend(
                    ui.selectable_label(target.name == current, &target.name)
                        .clicked()
                        .then_some(Action::Target(TargetChange::Choose(target.name))),
                );
            }
            ui.separator();
            actions.extend(Command::Project(ProjectCommand::RunOnSeveral).menu_item(ui, workbench));
            actions.extend(Command::AddTarget.menu_item(ui, workbench));
        });
        if workbench.debugging.is_active() {
            session_buttons(ui, workbench, actions);
        } else {
            start_buttons(ui, workbench, actions);
        }
        match &workbench.task {
            Some(task) if task.only_follows => {
                let stop =
                    widgets::named(ui.add_enabled(task.run.is_some(), Button::new("■ Stop")), "Stop the long run");
                actions.extend(stop.clicked().then_some(Action::Setup(Change::StopLongRun)));
                actions.extend(ui.button("Leave running").clicked().then_some(Action::Stop));
            }
            Some(_) => {
                actions.extend(Command::Stop.button(ui, workbench, |_, title| Button::new(format!("■ {title}"))))
            }
            None if workbench.has_long_run() => {
                actions.extend(Command::Project(ProjectCommand::LongRun).plain_button(ui, workbench))
            }
            None => {}
        }
        if ui.available_width() < 120.0 {
            return;
        }
        from_right(ui, |ui| {
            actions.extend(Command::Project(ProjectCommand::RunSettings).button(ui, workbench, |ui, title| {
                Button::new(RichText::new(title).color(palette(ui).muted)).frame_when_inactive(false)
            }));
        });
    });
}

fn start_buttons(ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
    let built_in = [(Configuration::Release, "Release — -O2 -lineinfo"), (Configuration::Debug, "Debug — -g -G")];
    let own = workbench.setup.manifest.variants().map(|name| (name, name));
    let configurations = built_in.map(|(it, title)| (it.name(), title)).into_iter().chain(own);
    let configurations = configurations.map(|(name, title)| (name.to_owned(), title.to_owned()));
    let chosen = widgets::choice(ui, "Config: ", &workbench.configuration_name(), configurations);
    actions.extend(chosen.map(|name| Action::Setup(Change::ChooseConfiguration(name))));
    actions.extend(Command::Build.plain_button(ui, workbench));
    actions.extend(Command::Run.button(ui, workbench, |ui, title| widgets::primary(ui, &format!("▶ {title}"))));
    what_to_run(ui, workbench, actions);
    actions.extend(Command::StartDebugging.plain_button(ui, workbench));
    let mut triggers = workbench.workspace.triggers;
    actions.extend(
        ui.checkbox(&mut triggers.main, "Break in main")
            .changed()
            .then_some(Action::Debug(Debug::SetTriggers(triggers))),
    );
}

/// Only where there is a choice.
fn what_to_run(ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
    let (runs, run) = (&workbench.setup.manifest.run, workbench.run_name());
    let programs = Some(&workbench.setup.programs[..]).filter(|names| names.len() > 1).unwrap_or_default();
    if runs.is_empty() && programs.is_empty() {
        return;
    }
    let program = workbench.preferred_programs().into_iter().find(|name| run.is_none() && programs.contains(name));
    let title = run.as_deref().or(program.as_deref()).map_or("Default", file_name);
    widgets::menu(ui, &title.chars().take(18).collect::<String>(), |ui| {
        let mut entry = |ui: &mut Ui, name: &str, is_chosen, change| {
            actions.extend(ui.selectable_label(is_chosen, name).clicked().then_some(Action::Setup(change)))
        };
        egui::ScrollArea::vertical().max_height(400.0).show(ui, |ui| {
            if programs.is_empty() {
                entry(ui, "Default", run.is_none(), Change::ChooseRun(None));
            }
            for name in programs {
                entry(ui, name, program.as_ref() == Some(name), Change::ChooseProgram(name.clone(), None));
            }
            if !runs.is_empty() {
                ui.separator();
            }
            for name in runs.keys() {
                entry(ui, name, run.as_ref() == Some(name), Change::ChooseRun(Some(name.clone())));
            }
        });
    });
}

fn session_buttons(ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
    actions
        .extend(Command::StartDebugging.button(ui, workbench, |ui, title| widgets::primary(ui, &format!("▶ {title}"))));
    let steps = [Command::Pause, Command::StepOver, Command::StepInto, Command::StepOut, Command::Restart];
    actions.extend(steps.iter().filter_map(|command| command.plain_button(ui, workbench)));
}
