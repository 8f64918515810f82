//! The menus and the buttons along the top: in one row where there is room, and else in two.

use egui::{Button, RichText, Ui};

use super::commands::Command;
use super::commands::project::ProjectCommand;
use super::menu;
use super::theme::palette;
use super::widgets;
use crate::words::file_name;
use crate::workbench::debugger::DebugAction;
use crate::workbench::runs::RunAction;
use crate::workbench::runs::activity::Purpose;
use crate::workbench::runs::options::{OptionsAction, preferred_programs};
use crate::workbench::targets::TargetAction;
use crate::workbench::{Action, Workbench};

const BUTTONS_HEIGHT: f32 = 46.0;
const MENU_HEIGHT: f32 = 22.0;
const NARROWEST_ROW: f32 = 1400.0;

fn has_two_rows(context: &egui::Context) -> bool {
    menu::IS_IN_WINDOW && context.content_rect().width() < NARROWEST_ROW
}

pub fn height(context: &egui::Context) -> f32 {
    if has_two_rows(context) { MENU_HEIGHT + BUTTONS_HEIGHT } else { BUTTONS_HEIGHT }
}

pub fn show(ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
    let has_two_rows = has_two_rows(ui.ctx());
    let whole = ui.max_rect();
    let buttons = whole.with_min_y(whole.bottom() - 29.0);
    if has_two_rows {
        let row = egui::Rect::from_min_size(whole.min - egui::vec2(0.0, 5.0), egui::vec2(whole.width(), 24.0));
        let mut ui = ui.new_child(egui::UiBuilder::new().id_salt("menu row").max_rect(row));
        widgets::compact(&mut ui, egui::vec2(7.0, 3.0));
        ui.horizontal_centered(|ui| {
            menu::show(ui, workbench, actions);
            run_settings(ui, workbench, actions);
        });
    }
    ui.new_child(egui::UiBuilder::new().id_salt("button row").max_rect(buttons)).horizontal_centered(|ui| {
        if menu::IS_IN_WINDOW && !has_two_rows {
            menu::show(ui, workbench, actions);
        }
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
        if !has_two_rows {
            run_settings(ui, workbench, actions);
        }
    });
}

fn run_settings(ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
    if ui.available_width() < 110.0 {
        return;
    }
    // Without an id of its own it would become another widget when Stop goes, and lose a click that has begun.
    let from_right = egui::Layout::right_to_left(egui::Align::Center);
    ui.scope_builder(egui::UiBuilder::new().scope_id(egui::Id::unique("run settings")).layout(from_right), |ui| {
        actions.extend(Command::Project(ProjectCommand::RunSettings).button(ui, workbench, |ui, title| {
            Button::new(RichText::new(title).color(palette(ui).muted)).frame_when_inactive(false)
        }));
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
    let configurations = workbench.runs().options().configurations();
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
    if Command::Attach.is_enabled(workbench) {
        actions.extend(Command::Attach.plain_button(ui, workbench));
        return;
    }
    actions.extend(Command::Trace.plain_button(ui, workbench));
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
    if workbench.debugger().is_attached() {
        actions.extend(Command::Detach.button(ui, workbench, |ui, title| widgets::primary(ui, &format!("▶ {title}"))));
        let steps = [Command::StartDebugging, Command::Pause, Command::StepOver, Command::StepInto, Command::StepOut];
        actions.extend(steps.iter().filter_map(|command| command.plain_button(ui, workbench)));
        return;
    }
    actions
        .extend(Command::StartDebugging.button(ui, workbench, |ui, title| widgets::primary(ui, &format!("▶ {title}"))));
    let steps = [Command::Pause, Command::StepOver, Command::StepInto, Command::StepOut, Command::Restart];
    actions.extend(steps.iter().filter_map(|command| command.plain_button(ui, workbench)));
}
