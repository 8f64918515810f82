//! The form for kernelpad.toml.

use egui::{ScrollArea, Ui};

use super::{aside, code_field, environment_field, submit_if_right};
use crate::config::manifest::FILE;
use crate::config::system::System;
use crate::cuda::Configuration;
use crate::ui::widgets::{self, muted};
use crate::workbench::Action;
use crate::workbench::dialogs::manifest::Page;
use crate::workbench::dialogs::manifest::{LISTS, ManifestForm, RunFields, VariantFields};
use crate::workbench::runs::options::OptionsAction;

pub fn show(ui: &mut Ui, form: &mut ManifestForm) -> Option<Action> {
    ui.set_width(560.0);
    ui.heading("Project settings");
    let pages = [(Page::Build, "Build"), (Page::Configurations, "Configurations"), (Page::Runs, "Named runs")];
    form.page = widgets::tabs(ui, &pages, form.page).unwrap_or(form.page);
    ui.add_space(6.0);
    let height = (ui.ctx().content_rect().height() - 330.0).min(420.0);
    ScrollArea::vertical().max_height(height).min_scrolled_height(height).auto_shrink(false).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 6.0;
        match form.page {
            Page::Build => build(ui, form),
            Page::Configurations => {
                entries(ui, "configuration", "Each adds its flags to Debug or Release.", &mut form.variants, variant)
            }
            Page::Runs => {
                entries(ui, "run", "Each is a way to start the project, offered beside Run.", &mut form.runs, run)
            }
        }
    });
    aside(ui, &format!("These are kept in {FILE}, which is meant to be committed. Put no secrets in it."));
    submit_if_right(ui, "Save", form.manifest(), OptionsAction::SaveManifest)
}

fn labelled_choice<T: PartialEq>(
    ui: &mut Ui,
    label: &str,
    value: &mut T,
    options: impl IntoIterator<Item = (T, &'static str)>,
) {
    ui.horizontal(|ui| {
        let width = muted(ui, label).rect.width();
        ui.add_space(104.0 - width);
        if let Some(chosen) =
            widgets::choice(ui, "", value, options.into_iter().map(|(option, title)| (option, title.into())))
        {
            *value = chosen;
        }
    });
}

fn build(ui: &mut Ui, form: &mut ManifestForm) {
    let mut systems = vec![(None, "What the folder has — as its files suggest")];
    systems.extend(System::ALL.iter().map(|system| (Some(*system), system.kind().label)));
    labelled_choice(ui, "Build with", &mut form.system, systems);
    if form.system == Some(System::Command) || !form.command.is_empty() {
        code_field(ui, "Command", &mut form.command, "./build.sh");
    }
    code_field(ui, "Python", &mut form.python, "the target's; or ~/venv, or a conda environment's name");
    for ((label, hint, _), text) in LISTS.iter().zip(&mut form.lists) {
        code_field(ui, label, text, hint);
    }
    code_field(ui, "Host compiler", &mut form.host_compiler, "nvcc's choice; or g++-11");
    ui.checkbox(&mut form.start_beside_program, "Start the program in its own folder (CMake, Make or a command)");
}

fn entries<T: Default>(ui: &mut Ui, kind: &str, about: &str, list: &mut Vec<T>, fields: fn(&mut Ui, &mut T)) {
    muted(ui, about);
    let mut index = 0;
    list.retain_mut(|entry| {
        index += 1;
        ui.push_id(index, |ui| fields(ui, entry));
        let removes =
            ui.horizontal(|ui| widgets::from_right(ui, |ui| ui.button(format!("Remove this {kind}")).clicked()));
        ui.separator();
        !removes.inner
    });
    if ui.button(format!("Add a {kind}")).clicked() {
        list.push(T::default());
    }
}

fn variant(ui: &mut Ui, fields: &mut VariantFields) {
    code_field(ui, "Name", &mut fields.name, "fast");
    fields.base.take_if(|base| *base == Configuration::Release);
    labelled_choice(ui, "Based on", &mut fields.base, [(None, "Release"), (Some(Configuration::Debug), "Debug")]);
    code_field(ui, "Defines", &mut fields.defines, "NDEBUG");
    code_field(ui, "nvcc flags", &mut fields.flags, "--use_fast_math");
}

fn run(ui: &mut Ui, fields: &mut RunFields) {
    code_field(ui, "Name", &mut fields.name, "large");
    code_field(ui, "Program", &mut fields.program, "where there are several; or train.py, or -m pytest");
    code_field(ui, "Or a command", &mut fields.command, "after the build: ctest, or ./check.sh");
    code_field(ui, "Arguments", &mut fields.arguments, "--size 4096");
    environment_field(ui, &mut fields.environment, 1);
    code_field(ui, "Working folder", &mut fields.folder, "the project's copy on the target");
}
