//! The bar along the top.

use egui::{Button, RichText, Ui};

use super::commands::Command;
use super::commands::project::ProjectCommand;
use super::theme::palette;
use super::widgets::{self, from_right};
use crate::cuda::Configuration;
use crate::words::file_name;
use crate::workbench::debugger::DebugAction;
use crate::workbench::runs::RunAction;
use crate::workbench::runs::activity::Purpose;
use crate::workbench::runs::options::{OptionsAction, preferred_programs};
use crate::workbench::targets::TargetAction;
use crate::workbench::{Action, Workbench};

pub const HEIGHT: f32 = 46.0;

pub fn show(ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
    ui.horizontal_centered(|ui| {
        let start = ui.cursor().left();
        super::menu::show(ui, workbench, actions);
        ui.add_space((start + 206.0 - ui.cursor().left()).max(0.0));

        let current = workbench.targets().current().name;
        widgets::menu(ui, &current, |ui| {
            for target in workbench.targets().all() {
                if ui.selectable_label(target.name == current, &target.name).clicked() {
                    actions.push(TargetAction::Choose(target.name).into());
                }
            }
            ui.separator();
            actions.extend(Command::Project(ProjectCommand::RunOnSeveral).menu_item(ui, workbench));
            actions.extend(Command::AddTarget.menu_item(ui, workbench));
        });
        if workbench.debugger().is_active() {
            session_buttons(ui, workbench, actions);
        } else {
            start_buttons(ui, workbench, actions);
        }
        stop_buttons(ui, workbench, actions);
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

fn stop_buttons(ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
    if let Some(activity) = workbench.runs().activity()
        && activity.purpose == Purpose::FollowLongRun
    {
        let stop = ui.add_enabled(activity.has_started_program(), Button::new("■ Stop"));
        if widgets::named(stop, "Stop the long run").clicked() {
            actions.push(RunAction::StopLongRun.into());
        }
        if ui.button("Leave running").clicked() {
            actions.extend(Command::Stop.action(workbench));
        }
    } else if Command::Stop.is_enabled(workbench) {
        actions.extend(Command::Stop.button(ui, workbench, |_, title| Button::new(format!("■ {title}"))));
    } else if workbench.preferences().project().detached_on.contains(&workbench.targets().current().name) {
        actions.extend(Command::Project(ProjectCommand::LongRun).plain_button(ui, workbench));
    }
}

fn start_buttons(ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
    let built_in = [(Configuration::Release, "Release — -O2 -lineinfo"), (Configuration::Debug, "Debug — -g -G")];
    let built_in = built_in.map(|(configuration, title)| (configuration.name().to_owned(), title.to_owned()));
    let own = workbench.runs().options().manifest().variants();
    let configurations = built_in.into_iter().chain(own.into_iter().map(|name| (name.clone(), name)));
    let chosen = widgets::choice(
        ui,
        "Config: ",
        &workbench.runs().options().configuration_name(workbench.preferences()),
        configurations,
    );
    if let Some(name) = chosen {
        actions.push(OptionsAction::ChooseConfiguration(name).into());
    }
    actions.extend(Command::Build.plain_button(ui, workbench));
    actions.extend(Command::Run.button(ui, workbench, |ui, title| widgets::primary(ui, &format!("▶ {title}"))));
    what_to_run(ui, workbench, actions);
    actions.extend(Command::StartDebugging.plain_button(ui, workbench));
    let mut triggers = workbench.preferences().workspace().triggers;
    if ui.checkbox(&mut triggers.main, "Break in main").changed() {
        actions.push(DebugAction::SetTriggers(triggers).into());
    }
}

/// Only where there is a choice.
fn what_to_run(ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
    let options = workbench.runs().options();
    let runs = &options.manifest().run;
    let run = options.run_name(workbench.preferences());
    let programs = if options.programs().len() > 1 { options.programs() } else { &[] };
    if runs.is_empty() && programs.is_empty() {
        return;
    }
    let program = preferred_programs(workbench.editor(), workbench.preferences())
        .into_iter()
        .find(|name| run.is_none() && programs.contains(name));
    let title = run.as_deref().or(program.as_deref()).map_or("Default", file_name);
    widgets::menu(ui, &title.chars().take(18).collect::<String>(), |ui| {
        let mut entry = |ui: &mut Ui, name: &str, is_chosen, action| {
            if ui.selectable_label(is_chosen, name).clicked() {
                actions.push(action);
            }
        };
        egui::ScrollArea::vertical().max_height(400.0).show(ui, |ui| {
            if programs.is_empty() {
                entry(ui, "Default", run.is_none(), OptionsAction::ChooseRun(None).into());
            }
            for name in programs {
                entry(ui, name, program.as_ref() == Some(name), RunAction::ChooseProgram(name.clone(), None).into());
            }
            if !runs.is_empty() {
                ui.separator();
            }
            for name in runs.keys() {
                entry(ui, name, run.as_ref() == Some(name), OptionsAction::ChooseRun(Some(name.clone())).into());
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
