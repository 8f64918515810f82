//! A project at one moment: its settings, and every file that a build or a run of it needs.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;
use std::io::Read;
use std::sync::Arc;

use super::digests::{Digest, Signature};
use super::entries::Entry;
use super::includes::{Scanned, Scanner};
use super::listing::Listing;
use super::scripts::{Scripts, is_built_extension};
use super::{MOST_BYTES, Project, folder_of, is_compiled, safe_file_name};
use crate::cancel::Cancel;
use crate::config::files;
use crate::config::manifest::{self, Manifest};
use crate::config::system::System;
use crate::cuda::build_files;
use crate::cuda::diagnostics::normalised;
use crate::cuda::source::Sources;
use crate::finding::{Failure, Result};
use crate::hash::key_of;
use crate::python::{is_python, is_python_program};
use crate::words::file_name;

/// What unsaved files would hold, by name.
pub type Edits = BTreeMap<String, Vec<u8>>;

/// Names are relative to the project's folder, and may start with `../`.
#[derive(Default)]
pub struct Snapshot {
    pub manifest: Manifest,
    pub system: System,
    /// The hash of each file, those behind links too.
    pub hashes: BTreeMap<String, String>,
    /// What the copy is to hold.
    pub entries: BTreeMap<String, Entry>,
    pub sources: Sources,
    pub scripts: Scripts,
    /// The program is a Python script, even if the project's own CMake, Make or command builds something first.
    pub runs_python: bool,
    pub compiled: Vec<String>,
    pub includes: BTreeMap<String, Vec<String>>,
    namesakes: HashMap<String, Vec<String>>,
    has_computed_include: bool,
    /// Folders that the build files name outside the project.
    pub outside_folders: Vec<String>,
    /// Sources that are not plain ASCII or may call Windows' `pause`, and so may need a fix even if they compile.
    pub suspects: BTreeSet<String>,
    /// Paths and patterns of kernelpad.toml that name no file.
    pub unmatched: Vec<String>,
    /// The folders that the copy is put in, so that `../` stays inside it.
    pub nesting: Vec<String>,
}

impl Project {
    pub fn snapshot(&self, cancel: &Cancel) -> Result<Snapshot> {
        self.snapshot_with(None, &Edits::new(), cancel)
    }

    /// `program` is the one that was asked for, if any.
    pub fn snapshot_with(&self, program: Option<&str>, edits: &Edits, cancel: &Cancel) -> Result<Snapshot> {
        let mut snapshot = Snapshot { manifest: Manifest::load(&self.folder)?, ..Snapshot::default() };
        let mut listing = self.own_files(cancel)?;
        if self.lone.is_none() {
            snapshot.system = snapshot.manifest.system(|name| listing.files.contains(name));
        }
        // What is only sent because git tracks it is not compiled.
        snapshot.compiled = listing.files.iter().filter(|name| is_compiled(name)).cloned().collect();
        let (unlisted, tracked) = self.tracked_files(cancel, &listing)?;
        listing.add(unlisted);
        if snapshot.system == System::Cmake {
            listing.files.extend(snapshot.manifest.presets.files.iter().cloned());
        }
        let mut references = Vec::new();
        if snapshot.system != System::Nvcc {
            listing.files.retain(|name| tracked.contains(name) || !self.was_built_here(name));
            references = self.outside_references(&listing.files)?;
            listing.files.extend(references.iter().filter(|name| self.folder.join(name).is_file()).cloned());
            snapshot.outside_folders =
                references.iter().filter(|name| self.folder.join(name).is_dir()).cloned().collect();
        }
        self.add_named_files(&mut snapshot, &mut listing, cancel)?;
        self.read_files(&mut snapshot, &listing, edits, cancel)?;
        snapshot.recognise_python(self.lone.as_deref(), program);
        self.add_links_and_folders(&listing, &mut snapshot.entries);

        let levels_up = |name: &String| name.split('/').take_while(|part| *part == "..").count();
        let depth = snapshot.entries.keys().chain(&references).map(levels_up).max().unwrap_or(0);
        let folders = self.folder_names();
        snapshot.nesting =
            folders[folders.len().saturating_sub(depth)..].iter().map(|name| safe_file_name(name)).collect();
        Ok(snapshot)
    }

    /// Adds what `sources` and `send` in kernelpad.toml name.
    fn add_named_files(&self, snapshot: &mut Snapshot, listing: &mut Listing, cancel: &Cancel) -> Result<()> {
        let Snapshot { manifest, unmatched, compiled, .. } = snapshot;
        let mut named = |patterns: &[String]| -> Result<Listing> {
            let mut all = Listing::default();
            for pattern in patterns {
                let found = self.files_named(pattern, cancel)?;
                if found.files.is_empty() && found.folders.is_empty() {
                    unmatched.push(pattern.clone());
                }
                all.add(found);
            }
            Ok(all)
        };
        if self.lone.is_none() && !manifest.sources.is_empty() {
            let sources = named(&manifest.sources)?;
            *compiled = sources.files.iter().filter(|name| is_compiled(name)).cloned().collect();
            listing.add(sources);
        }
        listing.add(named(&manifest.send)?);
        Ok(())
    }

    /// Hashes the listed files, and the headers that they include from elsewhere.
    fn read_files(&self, snapshot: &mut Snapshot, listing: &Listing, edits: &Edits, cancel: &Cancel) -> Result<()> {
        let mut signatures = HashMap::new();
        for name in &listing.files {
            cancel.check()?;
            signatures.insert(name, self.signature(name)?);
        }
        if signatures.values().map(|signature| signature.length).sum::<u64>() > MOST_BYTES {
            return Err(self.too_large(format!("{} GiB", MOST_BYTES >> 30)));
        }
        let signature = |name: &String| signatures.get(name).map_or_else(|| self.signature(name), |known| Ok(*known));
        let digest = |name: &String, is_code| {
            cancel.check()?;
            if let Some(bytes) = edits.get(name) {
                return Ok(Arc::new(Digest::of_code(bytes)));
            }
            let digest = self.digests.get(&self.folder, name, signature(name)?, is_code);
            digest.map_err(|cause| Failure::unreadable(&self.folder.join(name), cause))
        };

        let folders = [&snapshot.manifest.include[..], &snapshot.outside_folders[..]].concat();
        for scanned in Scanner::new(self, &listing.files, folders).scan(|name| digest(name, true))? {
            snapshot.add_source(scanned);
        }
        for name in &listing.files {
            if !snapshot.hashes.contains_key(name) {
                let digest = digest(name, false)?;
                snapshot.hashes.insert(name.clone(), digest.hash.clone());
                if let Some(script) = &digest.script {
                    snapshot.scripts.0.insert(name.clone(), script.clone());
                }
            }
        }
        for (name, hash) in &snapshot.hashes {
            snapshot.entries.insert(name.clone(), Entry::file(name, hash.clone(), signature(name)?));
        }
        Ok(())
    }

    fn signature(&self, name: &str) -> Result<Signature> {
        let path = self.folder.join(name);
        path.metadata().and_then(|metadata| Signature::of(&metadata)).map_err(|cause| Failure::unreadable(&path, cause))
    }

    /// An object or a program from this computer is of no use on the target, and a wildcard might link it.
    fn was_built_here(&self, name: &str) -> bool {
        let file = file_name(name);
        if file.ends_with(".o") {
            return true;
        }
        let may_be_program =
            !file.contains('.') || [".out", ".x", ".exe", ".bin"].iter().any(|end| file.ends_with(end));
        let mut start = [0; 4];
        may_be_program
            && File::open(self.folder.join(name)).and_then(|mut file| file.read_exact(&mut start)).is_ok()
            && matches!(&start, b"\x7fELF" | b"\xcf\xfa\xed\xfe" | b"\xca\xfe\xba\xbe")
    }

    /// What the build files name above the project's folder, such as `../common`.
    fn outside_references(&self, own: &BTreeSet<String>) -> Result<Vec<String>> {
        let mut found = BTreeSet::new();
        for name in own.iter().filter(|name| build_files::is_build_file(name)) {
            let text = files::read_text(&self.folder.join(name))?.unwrap_or_default();
            let names = build_files::upward_paths(&text)
                .filter_map(|path| self.name_of(&format!("{}/{path}", folder_of(name))));
            found.extend(names.filter(|name| name.starts_with("../")));
        }
        Ok(found.into_iter().collect())
    }
}

impl Snapshot {
    /// A folder that builds as C++ goes on doing so, unless a script in it is asked for by name.
    fn recognise_python(&mut self, lone: Option<&str>, program: Option<&str>) {
        let is_asked_for = lone.map_or(program.is_some_and(is_python_program), is_python);
        let is_open = self.manifest.build.is_none() && self.manifest.sources.is_empty() && lone.is_none();
        let has_main = || self.compiled.iter().any(|name| self.sources.0[name].defines_main());
        let is_only_python = || self.compiled.is_empty() || (self.scripts.compile_sources() && !has_main());
        // A Makefile beside scripts is often for chores, such as installing, so it is run only if the settings say so.
        let names_own_build = self.system != System::Nvcc && (!is_open || !self.manifest.command.is_empty());
        if is_asked_for && !names_own_build {
            self.system = System::Python;
        }
        // A build file may make a program from no C++ of the folder's, so beside one the signs have to be clearer.
        let is_clearly_python = self.scripts.have_extensions() || self.scripts.0.contains_key("main.py");
        let may_be_python = self.system == System::Nvcc || (is_clearly_python && !names_own_build);
        if is_open && may_be_python && !self.scripts.0.is_empty() && is_only_python() {
            self.system = System::Python;
        }
        self.runs_python = is_asked_for || self.system == System::Python;
        if self.system == System::Python && self.scripts.have_extensions() {
            self.hashes.retain(|name, _| !is_built_extension(name));
            self.entries.retain(|name, _| !is_built_extension(name));
        }
    }

    fn add_source(&mut self, Scanned { name, digest, includes, namesakes }: Scanned) {
        let Some(code) = &digest.code else { return };
        self.has_computed_include |= code.has_computed_include;
        if code.is_suspect {
            self.suspects.insert(name.clone());
        }
        if !namesakes.is_empty() {
            self.namesakes.insert(name.clone(), namesakes);
        }
        if !includes.is_empty() {
            self.includes.insert(name.clone(), includes);
        }
        self.hashes.insert(name.clone(), digest.hash.clone());
        self.sources.0.insert(name, code.source.clone());
    }

    /// The name within the copy.
    pub fn remote_name(&self, name: &str) -> String {
        if self.nesting.is_empty() { name.into() } else { normalised(&format!("./{}/{name}", self.nesting.join("/"))) }
    }

    /// A hash of all that the project holds.
    pub fn contents_key(&self) -> String {
        self.key_of_entries(Entry::id)
    }

    /// A hash of all but the text of its files.
    pub fn layout_key(&self) -> String {
        self.key_of_entries(Entry::shape)
    }

    /// kernelpad.toml is left out, since its settings reach a build as flags.
    fn key_of_entries(&self, describe: fn(&Entry) -> String) -> String {
        let entries = self.entries.iter().filter(|(name, _)| *name != manifest::FILE);
        key_of(entries.map(|(name, entry)| format!("{} {name}", describe(entry))).chain(self.nesting.clone()))
    }

    /// The source and the files that its text seems to include. It is a guess, and no ground for reusing a build.
    pub fn read_by<'a>(&'a self, source: &'a String) -> BTreeSet<&'a String> {
        if self.has_computed_include {
            return self.hashes.keys().collect();
        }
        let mut reached = BTreeSet::new();
        let mut unvisited = vec![source];
        while let Some(name) = unvisited.pop() {
            if reached.insert(name) {
                unvisited.extend([self.includes.get(name), self.namesakes.get(name)].into_iter().flatten().flatten());
            }
        }
        reached
    }
}
