use egui::{RichText, ScrollArea, TextEdit, Ui};

use super::{button_or_cancel, buttons, close, explain, failure, focus_first, labelled};
use crate::config::openssh::ConfiguredHost;
use crate::config::target::Privileged;
use crate::cuda::machine::NO_GPU;
use crate::finding::Severity;
use crate::ui::theme::{self, palette};
use crate::ui::widgets::{self, field, muted};
use crate::workbench::Action;
use crate::workbench::dialogs::Choice;
use crate::workbench::dialogs::target::Page;
use crate::workbench::dialogs::target::{Fields, TargetForm};
use crate::workbench::targets::TargetAction;

/// That of the tallest page, so that the dialog keeps still.
const PAGE_HEIGHT: f32 = 262.0;

pub fn show(ui: &mut Ui, form: &mut TargetForm, is_busy: bool) -> Option<Action> {
    if let Some(hosts) = &mut form.importable {
        return import(ui, hosts);
    }
    ui.heading(form.replacing.as_ref().map_or("Add a target".into(), |name| format!("Edit {name}")));
    let pages = [
        (Page::Connection, "Connection"),
        (Page::Cuda, "CUDA"),
        (Page::Launching, "Launching"),
        (Page::Cluster, "Cluster"),
    ];
    form.page = widgets::tabs(ui, &pages, form.page).unwrap_or(form.page);
    ui.add_space(6.0);
    let before = form.fields.clone();
    let page = ui.scope(|ui| {
        ui.set_min_height(PAGE_HEIGHT);
        ui.spacing_mut().item_spacing.y = 8.0;
        match form.page {
            Page::Connection => return connection(ui, form),
            Page::Cuda => cuda(ui, &mut form.fields),
            Page::Launching => launching(ui, &mut form.fields),
            Page::Cluster => cluster(ui, &mut form.fields),
        }
        None
    });
    if form.fields != before {
        form.outcome = None;
    }

    match &form.outcome {
        Some(Ok(found)) => {
            if found.starts_with(NO_GPU) {
                ui.colored_label(
                    palette(ui).warning,
                    format!("Connected: {found}. It can build, but not run kernels."),
                );
            } else {
                ui.colored_label(palette(ui).accent_text, format!("✓ Connected: {found}"));
            }
            if !form.offers_key {
                return buttons(ui, [("Done", close())]);
            }
            muted(ui, "It asked for a password. With a key installed, it needs none.");
            let install = TargetAction::InstallKey(form.fields.name.trim().into());
            return buttons(ui, [("Done", close()), ("Install a key", install.into())]);
        }
        Some(Err(mistake)) => failure(ui, mistake),
        None if form.save_when_checked.is_some() => {
            muted(ui, "Asking ssh what its config says about this host…");
            return buttons(ui, [("Cancel", close())]);
        }
        None if let Some(task) = form.connecting => {
            muted(ui, "Connecting…");
            return buttons(ui, [("Stop connecting", Action::StopTask(task))]);
        }
        None => {}
    }
    let mut choices = vec![("Save", save(false)), ("Cancel", close())];
    // Connecting would replace the connection that a task is using.
    if !is_busy {
        choices.insert(0, ("Save and connect", save(true)));
    }
    buttons(ui, choices).or(page.inner)
}

fn save(connect: bool) -> Action {
    TargetAction::Save { connect }.into()
}

fn connection(ui: &mut Ui, form: &mut TargetForm) -> Option<Action> {
    let fields = &mut form.fields;
    let address = labelled(
        ui,
        "Address",
        field(&mut fields.address, "user@host:port, a name from ~/.ssh/config, or an ssh line"),
    );
    focus_first(&address);
    labelled(ui, "Name", field(&mut fields.name, "optional: the host's"));
    labelled(ui, "Key file", field(&mut fields.key, "optional: the agent, your usual keys or a password"));
    labelled(ui, "Jump hosts", field(&mut fields.jumps, "optional: user@gateway, or another target's name"));
    ui.checkbox(&mut fields.system_ssh, "Connect through this computer's ssh, with ~/.ssh/config as it stands");
    if fields.system_ssh {
        labelled(ui, "For ssh", field(&mut fields.ssh_options, "optional: -o Compression=yes"));
    }
    ui.checkbox(&mut fields.keychain, "Keep the password or passphrase in the system's keychain");
    let shortcuts = ui.horizontal(|ui| {
        widgets::compact(ui, egui::vec2(9.0, 3.0));
        if ui
            .button("Jetson on a USB cable")
            .on_hover_text("Fills in its address. Put your user name before the @.")
            .clicked()
        {
            form.fill_in_usb();
            address.request_focus();
        }
        (form.replacing.is_none() && ui.button("Import from ~/.ssh/config…").clicked())
            .then_some(TargetAction::ListHosts.into())
    });
    shortcuts.inner
}

fn cuda(ui: &mut Ui, fields: &mut Fields) {
    labelled(ui, "CUDA toolkit", field(&mut fields.toolkit, "looked for, such as /usr/local/cuda"));
    labelled(ui, "Architecture", field(&mut fields.arch, "the GPU's own, such as sm_87"));
    labelled(ui, "GPU", field(&mut fields.gpu, "the first; or its number or UUID"));
    labelled(ui, "Remote folder", field(&mut fields.remote_dir, "~/.kernelpad"));
    labelled(ui, "For cuda-gdb", field(&mut fields.debugger_arguments, "-ex 'set print pretty on'"));
}

fn launching(ui: &mut Ui, fields: &mut Fields) {
    for (label, text, hint) in [
        ("Set-up lines", &mut fields.setup, "module load cuda"),
        ("Environment", &mut fields.environment, "NAME=value; stored, so no secrets"),
    ] {
        let lines = TextEdit::multiline(text).hint_text(hint).desired_rows(2).desired_width(f32::INFINITY);
        labelled(ui, label, lines.margin(egui::Margin::symmetric(8, 6)).font(theme::code()));
    }
    labelled(ui, "Command prefix", field(&mut fields.prefix, "docker exec -i NAME").font(theme::code()));
    ui.horizontal(|ui| {
        let width = muted(ui, "Under sudo").rect.width();
        ui.add_space(104.0 - width);
        for (purpose, title) in
            [(Privileged::Run, "Runs"), (Privileged::Debug, "Debugging"), (Privileged::Profile, "Profiling")]
        {
            let mut is_set = fields.sudo.contains(&purpose);
            if ui.checkbox(&mut is_set, title).changed() {
                fields.sudo.retain(|other| *other != purpose);
                fields.sudo.extend(is_set.then_some(purpose));
            }
        }
    });
}

fn cluster(ui: &mut Ui, fields: &mut Fields) {
    ui.checkbox(&mut fields.uses_slurm, "Build on this login node, and run through Slurm");
    ui.add_enabled_ui(fields.uses_slurm, |ui| {
        labelled(ui, "Partition", field(&mut fields.partition, "the default one"));
        labelled(ui, "GPUs", field(&mut fields.gpus, "1, or a100:2"));
        labelled(ui, "Time limit", field(&mut fields.time, "minutes, or 1:30:00"));
        labelled(ui, "For srun", field(&mut fields.srun_options, "--account=lab"));
    });
}

fn import(ui: &mut Ui, hosts: &mut [Choice<ConfiguredHost>]) -> Option<Action> {
    let about = if hosts.is_empty() {
        "It names no host that is not a target already."
    } else {
        "Nothing connects until you use a target."
    };
    explain(ui, "Import from ~/.ssh/config", about);
    if hosts.len() > 1 {
        choose_all(ui, hosts);
    }
    ScrollArea::vertical().max_height(320.0).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        for Choice { item: host, is_chosen } in hosts.iter_mut() {
            ui.horizontal(|ui| {
                ui.add_enabled(host.target.is_ok(), egui::Checkbox::new(is_chosen, host.name.as_str()));
                let note = match &host.target {
                    Ok(target) if target.system_ssh => "through ssh",
                    Ok(target) => &target.address,
                    Err(failure) => &failure.message,
                };
                ui.add(egui::Label::new(RichText::new(note).color(palette(ui).muted)).truncate());
            });
            // Remarks are shown before a host is chosen, so that no row moves under the pointer.
            for remark in &host.remarks {
                let colour = if remark.severity == Severity::Warning { palette(ui).warning } else { palette(ui).muted };
                ui.horizontal(|ui| {
                    ui.add_space(ui.spacing().icon_width + ui.spacing().icon_spacing);
                    ui.add(egui::Label::new(RichText::new(&remark.message).color(colour).small()).wrap());
                });
            }
        }
    });
    let has_chosen = hosts.iter().any(|host| host.is_chosen);
    button_or_cancel(ui, has_chosen, ("Import", TargetAction::ImportHosts.into()), TargetAction::Add.into())
}

fn choose_all(ui: &mut Ui, hosts: &mut [Choice<ConfiguredHost>]) {
    let chosen = hosts.iter().filter(|host| host.is_chosen).count();
    let usable = hosts.iter().filter(|host| host.item.target.is_ok()).count();
    let mut is_all = chosen > 0 && chosen == usable;
    let checkbox = egui::Checkbox::new(&mut is_all, "Select all").indeterminate(chosen > 0 && chosen < usable);
    if ui.add_enabled(usable > 0, checkbox).changed() {
        for host in hosts {
            host.is_chosen = is_all && host.item.target.is_ok();
        }
    }
}
