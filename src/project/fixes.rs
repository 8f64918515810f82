//! Makes the fixes that findings offer, and undoes them.

use std::fs;
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use super::Project;
use crate::config::Folders;
use crate::config::files::{self, Settings};
use crate::config::manifest::{self, Manifest};
use crate::config::target::Target;
use crate::config::targets::Targets;
use crate::cuda::mending::mended;
use crate::encoding::Encoding;
use crate::finding::{Code, Failure, Result};
use crate::hash::key_of;
use crate::remedy::{Mending, Remedy, Step};

const MOST_KEPT: usize = 20;

/// A project's last fixes, with what they replaced.
#[derive(Default, Serialize, Deserialize)]
struct Journal {
    #[serde(default, rename = "fix")]
    fixes: Vec<Fix>,
}

#[derive(Default, Serialize, Deserialize)]
struct Fix {
    titles: Vec<String>,
    #[serde(default, rename = "file")]
    files: Vec<FileChange>,
    target: Option<TargetChange>,
    /// The name of a target that had no prefix and was given one.
    prefixed_target: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct FileChange {
    name: String,
    /// In Base64; none for a file that the fix made.
    before: Option<String>,
    /// A hash of what the fix wrote.
    after: String,
}

#[derive(Serialize, Deserialize)]
struct TargetChange {
    name: String,
    arch_before: Option<String>,
}

impl Settings for Journal {
    const FILE: &str = "fixes.toml";
    const VERSION: u32 = 1;
}

pub struct Fixes<'a> {
    folders: &'a Folders,
    project: &'a Project,
    /// Whether the journal has an entry for this value yet. All that it makes joins that entry, and is undone together.
    has_begun: bool,
}

/// Where a project's fixes and offers are kept.
pub(super) fn folder_for(folders: &Folders, project: &Project) -> PathBuf {
    folders.own.join("fixes").join(key_of([project.path().as_os_str().as_encoded_bytes()]))
}

fn fix_failed(message: String, fix: &str) -> Failure {
    Failure::new(Code::FixFailed, message, fix)
}

impl<'a> Fixes<'a> {
    pub fn new(folders: &'a Folders, project: &'a Project) -> Self {
        Self { folders, project, has_begun: false }
    }

    fn journal_folder(&self) -> PathBuf {
        folder_for(self.folders, self.project)
    }

    /// Whether anything changed. Each step is in the journal before it is made.
    pub fn make(&mut self, remedy: &Remedy) -> Result<bool> {
        let mut changed = false;
        for step in &remedy.steps {
            changed |= match step {
                Step::Mend(file, Mending::Utf8) => {
                    self.rewrite(remedy, file, |bytes| Some(Encoding::decode(bytes)?.0.into()))?
                }
                Step::Mend(file, mending) => self.edit(remedy, file, |text| mended(*mending, text))?,
                Step::Replace { file, from, to } => self.edit(remedy, file, |text| text.replace(from, to))?,
                Step::Create { file, text } => {
                    !self.project.folder.join(file).exists() && self.rewrite(remedy, file, |_| Some((*text).into()))?
                }
                Step::Set(setting) => {
                    let old = files::read_stored(&self.project.folder.join(manifest::FILE))?.unwrap_or_default();
                    let mut settings = Manifest::parse(&old)?;
                    settings.apply(setting);
                    let new = settings.written_over(&old)?;
                    self.rewrite(remedy, manifest::FILE, |_| Some(new.into()))?
                }
                Step::TargetArchitecture { target, arch } => {
                    let arch_before = Targets::load(&self.folders.own)?.named(target)?.arch;
                    self.record(remedy, |fix| {
                        fix.target.get_or_insert(TargetChange { name: target.clone(), arch_before });
                    })?;
                    self.change_target(target, |target| target.arch = Some(arch.clone()))?;
                    true
                }
                Step::TargetPrefix { target, prefix } => {
                    self.record(remedy, |fix| fix.prefixed_target = Some(target.clone()))?;
                    self.change_target(target, |target| target.prefix = prefix.clone())?;
                    true
                }
            };
        }
        Ok(changed)
    }

    fn edit(&mut self, remedy: &Remedy, name: &str, change: impl FnOnce(&str) -> String) -> Result<bool> {
        self.rewrite(remedy, name, |bytes| {
            Encoding::decode(bytes).and_then(|(text, encoding)| encoding.encode(&change(&text)))
        })
    }

    fn rewrite(&mut self, remedy: &Remedy, name: &str, change: impl FnOnce(&[u8]) -> Option<Vec<u8>>) -> Result<bool> {
        let path = self.project.folder.join(name);
        let before = files::read_bytes(&path)?;
        let old = before.as_deref().unwrap_or_default();
        let new = change(old).ok_or_else(|| {
            fix_failed(format!("{name} is not text in any one encoding."), "Make the change by hand.")
        })?;
        if new == old {
            return Ok(false);
        }
        let before = before.map(|bytes| BASE64_STANDARD.encode(bytes));
        let after = key_of([&new]);
        self.record(remedy, |fix| match fix.files.iter_mut().find(|file| file.name == name) {
            Some(earlier) => earlier.after = after,
            None => fix.files.push(FileChange { name: name.into(), before, after }),
        })?;
        files::write_atomically(&path, &new)?;
        Ok(true)
    }

    fn record(&mut self, remedy: &Remedy, note: impl FnOnce(&mut Fix)) -> Result<()> {
        let joins_last_fix = self.has_begun;
        self.has_begun = true;
        let add = |journal: &mut Journal| {
            let mut fix = if joins_last_fix { journal.fixes.pop().unwrap_or_default() } else { Fix::default() };
            if !fix.titles.contains(&remedy.title) {
                fix.titles.push(remedy.title.clone());
            }
            note(&mut fix);
            journal.fixes.drain(..journal.fixes.len().saturating_sub(MOST_KEPT - 1));
            journal.fixes.push(fix);
            Ok(())
        };
        Journal::update(&self.journal_folder(), add).map(drop)
    }

    fn change_target(&self, name: &str, change: impl FnOnce(&mut Target)) -> Result<()> {
        let update = |targets: &mut Targets| {
            let mut target = targets.named(name)?;
            change(&mut target);
            targets.save(target, Some(name))
        };
        Targets::update(&self.folders.own, update).map(drop)
    }

    /// Undoes the last fix and gives its titles, unless that would lose a later edit.
    pub fn undo(&self) -> Result<Vec<String>> {
        let mut titles = Vec::new();
        Journal::update(&self.journal_folder(), |journal| {
            let fix = journal.fixes.pop().ok_or_else(|| {
                Failure::new(Code::Usage, "The project has no fix to undo.", "Only the last 20 are kept.")
            })?;
            let mut restorations = Vec::new();
            for FileChange { name, before, after } in fix.files {
                let path = self.project.folder.join(&name);
                let before = before.map(|text| BASE64_STANDARD.decode(text)).transpose();
                let before = before.map_err(|cause| Failure::unreadable(&self.journal_folder(), cause))?;
                let now = files::read_bytes(&path)?;
                if now != before && now.map(|bytes| key_of([bytes])) != Some(after) {
                    let message = format!("{name} has been edited since the fix, so nothing was undone.");
                    return Err(fix_failed(message, "Take that edit back first, or undo the fix by hand."));
                }
                restorations.push((path, before));
            }
            for (path, before) in restorations {
                match before {
                    Some(bytes) => files::write_atomically(&path, &bytes)?,
                    None if path.exists() => {
                        fs::remove_file(&path).map_err(|cause| Failure::unwritable(&path, cause))?
                    }
                    None => {}
                }
            }
            titles = fix.titles;
            if let Some(name) = fix.prefixed_target {
                self.change_target(&name, |target| target.prefix.clear())?;
            }
            if let Some(change) = fix.target {
                self.change_target(&change.name, |target| target.arch = change.arch_before)?;
            }
            Ok(())
        })?;
        Ok(titles)
    }
}
