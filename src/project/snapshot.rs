//! A project at one moment: its settings, and every file that a build or a run of it needs.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;
use std::io::Read;
use std::sync::Arc;

use super::digests::{Digest, Signature};
use super::{INCLUDE_FOLDERS, MOST_BYTES, Project, is_compiled, is_header, safe_file_name};
use crate::cancel::Cancel;
use crate::config::files;
use crate::config::manifest::{Manifest, System};
use crate::cuda::build_files::{self, MAKEFILES};
use crate::cuda::diagnostics::normalised;
use crate::cuda::source::Sources;
use crate::finding::{Failure, Result};
use crate::words::file_name;

/// What unsaved files would hold, by name.
pub type Edits = BTreeMap<String, Vec<u8>>;

/// Names are relative to the project's folder, and may start with `../`.
#[derive(Default)]
pub struct Snapshot {
    pub manifest: Manifest,
    pub system: System,
    pub hashes: BTreeMap<String, String>,
    pub sources: Sources,
    pub compiled: Vec<String>,
    pub includes: BTreeMap<String, Vec<String>>,
    /// The files that an include may mean by way of a search path that Kernelpad does not know.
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

pub fn folder_of(name: &str) -> &str {
    name.rsplit_once('/').map_or(".", |(folder, _)| folder)
}

impl Project {
    pub fn snapshot(&self, cancel: &Cancel) -> Result<Snapshot> {
        self.snapshot_with(&Edits::new(), cancel)
    }

    pub fn snapshot_with(&self, edits: &Edits, cancel: &Cancel) -> Result<Snapshot> {
        let mut snapshot = Snapshot { manifest: Manifest::load(&self.folder)?, ..Snapshot::default() };
        let mut own: BTreeSet<_> = self.own_files(cancel)?.into_iter().collect();
        snapshot.system = self.system(&snapshot.manifest, &own);
        let mut references = Vec::new();
        if snapshot.system != System::Nvcc {
            own.retain(|name| !self.was_built_here(name));
            references = self.outside_references(&own)?;
            own.extend(references.iter().filter(|name| self.folder.join(name).is_file()).cloned());
            snapshot.outside_folders =
                references.iter().filter(|name| self.folder.join(name).is_dir()).cloned().collect();
        }
        let mut named = |patterns: &[String]| {
            let mut names = BTreeSet::new();
            for pattern in patterns {
                let found = self.files_named(pattern, cancel)?;
                snapshot.unmatched.extend(found.is_empty().then(|| pattern.clone()));
                names.extend(found.iter().filter_map(|name| self.name_of(name)));
            }
            Ok(names)
        };
        let wanted = if self.lone.is_some() { &[][..] } else { &snapshot.manifest.sources };
        let (listed, sent) = (named(wanted)?, named(&snapshot.manifest.send)?);
        snapshot.compiled =
            (if wanted.is_empty() { &own } else { &listed }).iter().filter(|name| is_compiled(name)).cloned().collect();
        own.extend(listed.into_iter().chain(sent));
        let signatures = own.iter().map(|name| cancel.check().and_then(|()| Ok((name, self.signature(name)?))));
        let signatures: HashMap<_, _> = signatures.collect::<Result<_>>()?;
        if signatures.values().map(|signature| signature.length).sum::<u64>() > MOST_BYTES {
            return Err(self.too_large(format!("{} GiB", MOST_BYTES >> 30)));
        }

        let digest = |name: &String, is_code| {
            cancel.check()?;
            if let Some(bytes) = edits.get(name) {
                return Ok(Arc::new(Digest::of_code(bytes)));
            }
            let signature = signatures.get(name).map_or_else(|| self.signature(name), |known| Ok(*known))?;
            let digest = self.digests.get(&self.folder, name, signature, is_code);
            digest.map_err(|cause| Failure::unreadable(&self.folder.join(name), cause))
        };
        self.read_sources(&own, &mut snapshot, |name| digest(name, true))?;
        for name in &own {
            if !snapshot.hashes.contains_key(name) {
                snapshot.hashes.insert(name.clone(), digest(name, false)?.hash.clone());
            }
        }
        let ups = |name: &String| name.split('/').take_while(|part| *part == "..").count();
        let (depth, folders) = (snapshot.hashes.keys().chain(&references).map(ups).max(), self.folder_names());
        snapshot.nesting = folders[folders.len().saturating_sub(depth.unwrap_or(0))..]
            .iter()
            .map(|name| safe_file_name(name))
            .collect();
        Ok(snapshot)
    }

    fn signature(&self, name: &str) -> Result<Signature> {
        let path = self.folder.join(name);
        path.metadata().and_then(|metadata| Signature::of(&metadata)).map_err(|cause| Failure::unreadable(&path, cause))
    }

    fn system(&self, manifest: &Manifest, own: &BTreeSet<String>) -> System {
        match manifest.build {
            _ if self.lone.is_some() => System::Nvcc,
            Some(system) => system,
            None if !manifest.command.is_empty() => System::Command,
            None if !manifest.sources.is_empty() => System::Nvcc,
            None if own.contains("CMakeLists.txt") => System::Cmake,
            None if MAKEFILES.iter().any(|name| own.contains(*name)) => System::Make,
            None => System::Nvcc,
        }
    }

    /// Make would take an object or a program from this computer for its own, and leave it stale.
    fn was_built_here(&self, name: &str) -> bool {
        let is_program = || {
            let mut start = [0; 4];
            File::open(self.folder.join(name)).and_then(|mut file| file.read_exact(&mut start)).is_ok()
                && matches!(&start, b"\x7fELF" | b"\xcf\xfa\xed\xfe" | b"\xca\xfe\xba\xbe")
        };
        let file = file_name(name);
        file.ends_with(".o")
            || ((!file.contains('.') || [".out", ".x", ".exe", ".bin"].iter().any(|it| file.ends_with(it)))
                && is_program())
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

    /// Reads every source and header, and those that they include from outside.
    fn read_sources(
        &self,
        own: &BTreeSet<String>,
        snapshot: &mut Snapshot,
        digest: impl Fn(&String) -> Result<Arc<Digest>>,
    ) -> Result<()> {
        let searched =
            snapshot.manifest.include.iter().chain(&snapshot.outside_folders).filter(|it| !it.starts_with('/'));
        let searched: Vec<_> = searched.cloned().chain(INCLUDE_FOLDERS.map(str::to_owned)).collect();
        let is_ours = |name: &String| {
            name.starts_with("../")
                || own.contains(name)
                || (self.lone.is_some() && name.contains('.'))
                || searched[..searched.len() - INCLUDE_FOLDERS.len()]
                    .iter()
                    .any(|it| name.starts_with(&format!("{}/", normalised(it))))
        };
        let mut unread: Vec<_> = own.iter().filter(|name| is_compiled(name) || is_header(name)).cloned().collect();
        let mut by_file_name = HashMap::<&str, Vec<&String>>::new();
        own.iter().for_each(|name| by_file_name.entry(file_name(name)).or_default().push(name));
        let mut resolved = HashMap::new();
        while let Some(name) = unread.pop() {
            if snapshot.hashes.contains_key(&name) {
                continue;
            }
            let Digest { hash, code: Some(code) } = &*digest(&name)? else { continue };
            let (mut includes, mut namesakes) = (Vec::new(), Vec::new());
            for &(ref included, is_quoted) in &code.included {
                let found = resolved
                    .entry((folder_of(&name).to_owned(), included.clone(), is_quoted))
                    .or_insert_with(|| self.resolve(&name, included, is_quoted, &searched).filter(is_ours));
                // In quotes, no search path comes before the includer's own folder.
                if !is_quoted || found.as_ref().is_none_or(|found| folder_of(found) != folder_of(&name)) {
                    namesakes.extend(by_file_name.get(file_name(included)).into_iter().flatten().copied().cloned());
                }
                includes.extend(found.clone());
            }
            // A namesake of <vector> is more likely a program than a header.
            let headers = includes.iter().chain(namesakes.iter().filter(|it| file_name(it).contains('.')));
            unread.extend(headers.filter(|it| !snapshot.hashes.contains_key(*it)).cloned());
            snapshot.has_computed_include |= code.has_computed_include;
            snapshot.suspects.extend(code.is_suspect.then(|| name.clone()));
            snapshot.namesakes.extend((!namesakes.is_empty()).then(|| (name.clone(), namesakes)));
            snapshot.includes.extend((!includes.is_empty()).then(|| (name.clone(), includes)));
            snapshot.hashes.insert(name.clone(), hash.clone());
            snapshot.sources.0.insert(name, code.source.clone());
        }
        Ok(())
    }

    /// The file that `#include name` means in `includer`, if this computer has it.
    fn resolve(&self, includer: &str, name: &str, is_quoted: bool, searched: &[String]) -> Option<String> {
        let mut folders: Vec<_> = searched.iter().map(String::as_str).collect();
        folders.insert(if is_quoted { 0 } else { folders.len() }, folder_of(includer));
        let folders = folders
            .into_iter()
            .filter(|_| !name.starts_with('/') && !name.contains(|c: char| c == '\\' || c.is_control()));
        folders
            .filter_map(|folder| self.name_of(&format!("{folder}/{name}")))
            .find(|name| self.folder.join(name).is_file())
    }
}

impl Snapshot {
    pub fn remote_name(&self, name: &str) -> String {
        if self.nesting.is_empty() { name.into() } else { normalised(&format!("./{}/{name}", self.nesting.join("/"))) }
    }

    /// The files that flags such as `-include x.h` or `-Xlinker=-T,x.ld` may name, and those that they include.
    pub fn read_by_flags(&self, flags: &[String]) -> BTreeSet<&String> {
        let words: BTreeSet<_> =
            flags.iter().flat_map(|flag| flag.split(['=', ',', ' ', '@'])).map(file_name).collect();
        let named = self.hashes.keys().filter(|name| !words.is_empty() && words.contains(file_name(name)));
        named.flat_map(|name| self.read_by(name)).collect()
    }

    /// The source and each file that it may read.
    pub fn read_by<'a>(&'a self, source: &'a String) -> BTreeSet<&'a String> {
        let mut reached: BTreeSet<_> = self.hashes.keys().filter(|_| self.has_computed_include).collect();
        let mut unvisited = vec![source];
        while let Some(name) = unvisited.pop() {
            if reached.insert(name) {
                unvisited.extend([self.includes.get(name), self.namesakes.get(name)].into_iter().flatten().flatten());
            }
        }
        reached
    }
}
