//! Making, renaming and binning the project's files.

use std::fs;
use std::io::Write;
use std::path::Path;

use super::OpenProject;
use crate::finding::{Code, Failure, Result};
use crate::project::{can_stand_alone, extension};
use crate::workbench::dialogs::Dialog;
use crate::workbench::dialogs::name::{NameForm, Naming};
use crate::workbench::editor::document::Reveal;
use crate::workbench::files::disk::move_to_bin;
use crate::workbench::files::tree::{is_within, renamed, split};
use crate::workbench::place::Place;
use crate::workbench::shared::{Shared, Tone};
use crate::workbench::workers::take_all_finished;

pub enum FileAction {
    Select(String),
    SetUnfolded(String, bool),
    /// Gives the keyboard to the file tree.
    FocusTree,
    /// Does what the open [`NameForm`] asks for.
    ApplyName,
    MoveToBin(String),
}

/// What a new file of this name starts with.
pub fn template(name: &str) -> Option<String> {
    let text = match extension(name) {
        "cu" => include_str!("../../../assets/new-files/kernel.cu"),
        "cuh" => include_str!("../../../assets/new-files/header.cuh"),
        "h" | "hpp" | "hh" | "hxx" => include_str!("../../../assets/new-files/header.h"),
        "cpp" | "cc" | "cxx" | "c" => include_str!("../../../assets/new-files/source.cpp"),
        _ => return None,
    };
    // Named after the file, so that two new files can be linked together.
    let stem = split(name).1.rsplit_once('.')?.0;
    Some(text.replace("NAME", &stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_")))
}

fn bad_name(message: String, fix: &str) -> Failure {
    Failure::new(Code::BadName, message, fix)
}

fn check_name(name: &str) -> Result<()> {
    if let Some(odd) = name.chars().find(|&c| c.is_control() || "\\:*?\"<>|".contains(c)) {
        let message = format!("A name cannot hold {odd:?} on every system.");
        return Err(bad_name(message, "Leave it out, and put / between folders."));
    }
    if name.split('/').any(|part| ["", ".", ".."].contains(&part)) {
        let message = format!("\"{name}\" is not a name inside the project.");
        return Err(bad_name(message, "Type one such as blur.cu or src/blur.cu."));
    }
    Ok(())
}

/// On a Mac or Windows a file answers to its name in any letter case, yet may be renamed to that.
fn is_only_respelled(old: &Path, new: &Path) -> bool {
    let mut beside = new.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
    old.parent() == new.parent()
        && old.as_os_str().eq_ignore_ascii_case(new)
        && !beside.any(|entry| Some(&*entry.file_name()) == new.file_name())
}

impl OpenProject {
    pub(super) fn manage_files(&mut self, action: FileAction, shared: &mut Shared) {
        let tree = self.files.tree_mut();
        match action {
            FileAction::Select(name) => tree.select(&name),
            FileAction::SetUnfolded(folder, is_unfolded) => {
                tree.select(&folder);
                tree.set_unfolded(folder, is_unfolded);
            }
            FileAction::FocusTree => {
                tree.ask_for_focus();
                self.search.hide();
            }
            FileAction::ApplyName => {
                let Some(Dialog::Name(form)) = shared.dialog.take() else { return };
                if let Err(failure) = self.apply_name(&form, shared) {
                    shared.show_dialog(Dialog::Name(NameForm { failure: Some(failure), ..form }));
                }
                self.files.mark_stale();
            }
            FileAction::MoveToBin(name) => {
                shared.close_dialog();
                let path = self.files.folder().join(&name);
                self.binning
                    .push(shared.workers.start("move to bin", move |_| move_to_bin(&path, &name).map(|()| name)));
            }
        }
    }

    pub(super) fn take_binned(&mut self, shared: &mut Shared) {
        for binned in take_all_finished(&mut self.binning) {
            let followed = binned.and_then(|name| self.follow_removal(&name, shared));
            shared.report(followed);
        }
    }

    fn follow_removal(&mut self, name: &str, shared: &mut Shared) -> Result<()> {
        shared.set_status(Tone::Neutral, format!("Moved {name} to the bin"));
        self.editor.follow_removal(name);
        self.debugger.breakpoints.follow_removal(name);
        self.runs.peeks.follow_removal(name);
        self.store_pins(shared);
        self.look_at_disk()
    }

    fn apply_name(&mut self, form: &NameForm, shared: &mut Shared) -> Result<()> {
        let folder = self.files.require_project()?.folder;
        let name = form.name.trim();
        let name = if form.purpose == Naming::NewFolder { name.trim_end_matches('/') } else { name };
        if form.purpose == Naming::Rename(name.into()) {
            return Ok(());
        }
        check_name(name)?;
        let path = folder.join(name);
        let is_respelling = matches!(&form.purpose, Naming::Rename(old) if is_only_respelled(&folder.join(old), &path));
        let is_on_disk = path.symlink_metadata().is_ok() && !is_respelling;
        if is_on_disk || self.editor.documents().iter().any(|document| is_within(&document.name, name)) {
            return Err(bad_name(format!("{name} already exists."), "Choose another name."));
        }

        let unwritable = |cause| Failure::unwritable(&path, cause);
        let parent = folder.join(split(name).0);
        match &form.purpose {
            Naming::NewFolder => fs::create_dir_all(&path).map_err(unwritable)?,
            Naming::NewFile => {
                let text = if form.uses_template { template(name).unwrap_or_default() } else { String::new() };
                fs::create_dir_all(parent).map_err(unwritable)?;
                fs::File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes())).map_err(unwritable)?;
                self.editor.note_own_write(name);
                // Typing goes on after the template, and not before its `#pragma once`.
                let end = Place { file: name.into(), line: text.lines().count(), columns: None };
                self.editor.go_to(&end, Reveal::Focus)?;
            }
            Naming::Rename(old) => {
                self.check_move(old, name)?;
                fs::create_dir_all(parent).map_err(unwritable)?;
                fs::rename(folder.join(old), &path).map_err(unwritable)?;
                self.follow_rename(old, name, shared);
            }
        }
        self.files.tree_mut().select(name);
        Ok(())
    }

    fn check_move(&self, old: &str, new: &str) -> Result<()> {
        if is_within(new, old) {
            return Err(bad_name(format!("{old} cannot be moved into itself."), "Choose another name."));
        }
        if self.files.is_lone_file(old) && (new.contains('/') || !can_stand_alone(new)) {
            let message = format!("{old} was opened by itself, so it has to stay a source file in this folder.");
            return Err(bad_name(message, "Open its folder first."));
        }
        Ok(())
    }

    fn follow_rename(&mut self, old: &str, new: &str, shared: &mut Shared) {
        if self.files.is_lone_file(old) {
            self.files.rename_lone_file(new);
            shared.preferences.move_project(&self.files.folder().join(new));
        }
        self.editor.follow_rename(old, new);
        self.debugger.breakpoints.follow_rename(old, new);
        self.runs.peeks.follow_rename(old, new);
        self.store_pins(shared);
        if let Some(program) = shared.preferences.project().program.and_then(|program| renamed(&program, old, new)) {
            shared.preferences.change_project(move |settings| settings.program = Some(program.clone()));
        }
        let tree = self.files.tree_mut();
        tree.set_unfolded(new.into(), tree.is_unfolded(old));
    }
}
