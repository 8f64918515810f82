//! Making, renaming and binning the project's files.

use std::fs;
use std::io::Write;
use std::path::Path;

use super::dialog::Dialog;
use super::tree::{Entry, is_within, split};
use super::{Tone, Workbench};
use crate::finding::{Code, Failure, Result};
use crate::project::{extension, is_compiled};

pub enum Filing {
    Select(String),
    SetUnfolded(String, bool),
    /// Does what the open [`NameForm`] asks for.
    ApplyName,
    MoveToBin(String),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Naming {
    NewFile,
    NewFolder,
    Rename(String),
}

pub struct NameForm {
    pub purpose: Naming,
    /// Within the project, so that it also says where.
    pub name: String,
    pub uses_template: bool,
    pub failure: Option<Failure>,
    /// The dialog has yet to place the cursor.
    pub is_fresh: bool,
}

impl NameForm {
    /// New things start in the folder `near`, or beside the file.
    pub fn dialog(purpose: Naming, near: Option<&Entry>) -> Dialog {
        let near = near.filter(|entry| !entry.is_outside());
        let name = match (&purpose, near.map_or("", |it| if it.is_folder { &it.name } else { split(&it.name).0 })) {
            (Naming::Rename(name), _) => name.clone(),
            (_, "") => String::new(),
            (_, folder) => format!("{folder}/"),
        };
        Dialog::Name(Self { purpose, name, uses_template: true, failure: None, is_fresh: true })
    }
}

/// What a new file of this name starts with.
pub fn template(name: &str) -> Option<String> {
    let text = match extension(name) {
        "cu" => include_str!("../../assets/new-files/kernel.cu"),
        "cuh" => include_str!("../../assets/new-files/header.cuh"),
        "h" | "hpp" | "hh" | "hxx" => include_str!("../../assets/new-files/header.h"),
        "cpp" | "cc" | "cxx" | "c" => include_str!("../../assets/new-files/source.cpp"),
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

impl Workbench {
    pub(super) fn file(&mut self, filing: Filing) {
        match filing {
            Filing::Select(name) => self.tree.select(&name),
            Filing::SetUnfolded(folder, is_unfolded) => {
                self.tree.select(&folder);
                self.tree.set_unfolded(folder, is_unfolded);
            }
            Filing::ApplyName => {
                let Some(Dialog::Name(form)) = self.dialog.take() else { return };
                if let Err(failure) = self.apply_name(&form) {
                    self.dialog = Some(Dialog::Name(NameForm { failure: Some(failure), ..form }));
                }
                self.list_files();
            }
            Filing::MoveToBin(name) => self.move_to_bin(name),
        }
    }

    fn apply_name(&mut self, form: &NameForm) -> Result<()> {
        let Some(folder) = self.project.as_ref().map(|project| project.folder.clone()) else { return Ok(()) };
        let name = form.name.trim();
        let name = if form.purpose == Naming::NewFolder { name.trim_end_matches('/') } else { name };
        let (path, old) = (folder.join(name), if let Naming::Rename(old) = &form.purpose { Some(old) } else { None });
        if old.is_some_and(|old| old == name) {
            return Ok(());
        }
        check_name(name)?;
        let is_on_disk =
            path.symlink_metadata().is_ok() && !old.is_some_and(|old| is_only_respelled(&folder.join(old), &path));
        if is_on_disk || self.documents.open.iter().any(|document| is_within(&document.name, name)) {
            return Err(bad_name(format!("{name} already exists."), "Choose another name."));
        }
        let unwritable = |cause| Failure::unwritable(&path, cause);
        let make_parent = || fs::create_dir_all(folder.join(split(name).0)).map_err(unwritable);
        match &form.purpose {
            Naming::NewFolder => fs::create_dir_all(&path).map_err(unwritable)?,
            Naming::NewFile => {
                let text = template(name).filter(|_| form.uses_template).unwrap_or_default();
                make_parent()?;
                fs::File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes())).map_err(unwritable)?;
                self.run_on_save.note_own_write(&path);
                self.show(name, None)?;
            }
            Naming::Rename(old) => {
                self.check_move(old, name)?;
                make_parent()?;
                fs::rename(folder.join(old), &path).map_err(unwritable)?;
                self.follow_rename(&folder, old, name);
            }
        }
        self.tree.select(name);
        Ok(())
    }

    pub fn is_lone_file(&self, name: &str) -> bool {
        self.project.as_ref().is_some_and(|project| project.lone.as_deref() == Some(name))
    }

    fn check_move(&self, old: &str, new: &str) -> Result<()> {
        if is_within(new, old) {
            return Err(bad_name(format!("{old} cannot be moved into itself."), "Choose another name."));
        }
        if self.is_lone_file(old) && (new.contains('/') || !is_compiled(new)) {
            let message = format!("{old} was opened by itself, so it has to stay a source file in this folder.");
            return Err(bad_name(message, "Open its folder first."));
        }
        Ok(())
    }

    fn follow_rename(&mut self, folder: &Path, old: &str, new: &str) {
        let follow = |name: &mut String| {
            if is_within(name, old) {
                name.replace_range(..old.len(), new);
            }
        };
        if self.is_lone_file(old) {
            let old_key = self.project_key();
            self.project.iter_mut().flat_map(|project| &mut project.lone).for_each(follow);
            let key = self.project_key();
            self.remember(|workspace| {
                let settings = workspace.projects.remove(&old_key).unwrap_or_default();
                workspace.projects.insert(key.clone(), settings);
                workspace.last_project = Some(key.clone().into());
            });
        }
        for document in self.documents.open.iter_mut().filter(|document| is_within(&document.name, old)) {
            follow(&mut document.name);
            document.path = folder.join(&document.name);
            document.highlighter = super::editing::highlighter_for(&document.name);
        }
        self.breakpoints.iter_mut().map(|it| &mut it.file).chain(&mut self.program).for_each(follow);
        self.store_breakpoints();
        self.remember_for_project(|settings| settings.program.iter_mut().for_each(follow));
        self.tree.set_unfolded(new.into(), self.tree.is_unfolded(old));
    }

    fn move_to_bin(&mut self, name: String) {
        self.dialog = None;
        let Some(project) = self.project.clone() else { return };
        let path = project.folder.join(&name);
        self.in_background(
            move || trash::delete(path),
            move |workbench, outcome| {
                outcome.map_err(|cause| {
                    let message = format!("{name} could not be moved to the bin: {cause}.");
                    Failure::new(Code::NoBin, message, "Delete it with your file manager.")
                })?;
                workbench.status = (Tone::Neutral, format!("Moved {name} to the bin"));
                if workbench.project.as_ref().map(|open| open.path()) != Some(project.path()) {
                    return Ok(());
                }
                // The bin does not have the unsaved edits, so those tabs stay.
                let saved = workbench.documents.open.iter().filter(|it| is_within(&it.name, &name) && !it.is_edited());
                saved.map(|it| it.name.clone()).collect::<Vec<_>>().iter().for_each(|it| workbench.documents.close(it));
                workbench.breakpoints.retain(|breakpoint| !is_within(&breakpoint.file, &name));
                workbench.program.take_if(|program| is_within(program, &name));
                workbench.store_breakpoints();
                workbench.look_at_disk()
            },
        );
    }
}
