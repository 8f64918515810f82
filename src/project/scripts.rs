//! The Python in a project: what a lone script needs, and which files are programs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use super::digests::Signature;
use super::{Project, extension, folder_of, is_compiled};
use crate::python::source::ScriptFacts;
use crate::python::{SETUP_FILE, is_python};
use crate::words::file_name;

/// Files that tools start or read, and that nobody runs by themselves.
const NOT_PROGRAMS: [&str; 3] = [SETUP_FILE, "conftest.py", "__init__.py"];

/// A script that names a source and imports none of these is only a tool beside a C++ program.
const COMPILING_PACKAGES: [&str; 5] = ["torch", "cupy", "pycuda", "numba", "cuda"];

/// A project's Python files, by name.
#[derive(Default)]
pub struct Scripts(pub BTreeMap<String, Arc<ScriptFacts>>);

impl Scripts {
    /// The files that do something when they are started. Where none does, any may be meant.
    pub fn programs(&self) -> Vec<String> {
        let mut names: Vec<_> =
            self.0.keys().filter(|name| !NOT_PROGRAMS.contains(&file_name(name))).cloned().collect();
        if names.iter().any(|name| self.0[name].is_program) {
            names.retain(|name| self.0[name].is_program);
        }
        names
    }

    /// Whether there is a setup.py with something to compile.
    pub fn have_extensions(&self) -> bool {
        self.0.get(SETUP_FILE).is_some_and(|setup| setup.has_extensions)
    }

    /// Whether they seem to compile the project's C++ themselves.
    pub fn compile_sources(&self) -> bool {
        let names_source = self.0.values().flat_map(|script| &script.file_names).any(|name| is_compiled(name));
        let mut packages = self.0.values().flat_map(|script| &script.imports).filter_map(|name| name.split('.').next());
        self.have_extensions() || (names_source && packages.any(|package| COMPILING_PACKAGES.contains(&package)))
    }
}

/// Whether a folder is a virtual or conda environment, or holds what Python has compiled on this computer.
pub fn is_made_by_python(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let is_setuptools = folder.parent().is_some_and(|parent| parent.ends_with("build"))
        && ["temp.", "lib.", "bdist."].iter().any(|start| name.starts_with(start));
    name == "__pycache__" || is_setuptools || folder.join("pyvenv.cfg").exists() || folder.join("conda-meta").exists()
}

/// Whether a file is named as setuptools names the extensions that it builds.
pub fn is_built_extension(name: &str) -> bool {
    name.ends_with(".pyd") || name.ends_with(".abi3.so") || (name.ends_with(".so") && name.contains(".cpython-"))
}

impl Project {
    /// A file that cannot be read has no facts here; sending it reports why.
    fn script_facts(&self, name: &str) -> Option<Arc<ScriptFacts>> {
        let signature = Signature::of(&self.folder.join(name).metadata().ok()?).ok()?;
        self.digests.get(&self.folder, name, signature, false).ok()?.script.clone()
    }

    /// A script beside a setup.py is of no use without the rest of the folder.
    pub(super) fn needs_whole_folder(&self, lone: &str) -> bool {
        is_python(lone) && self.script_facts(SETUP_FILE).is_some_and(|setup| setup.has_extensions)
    }

    /// The file, the modules beside it that it imports, and the sources that any of them names.
    pub(super) fn with_imports(&self, lone: &str) -> BTreeSet<String> {
        let mut found = BTreeSet::from([lone.to_owned()]);
        let mut unread = vec![lone.to_owned()];
        while let Some(name) = unread.pop() {
            if !is_python(&name) {
                continue;
            }
            let Some(script) = self.script_facts(&name) else { continue };
            let mut paths: Vec<_> = script.imports.iter().flat_map(|module| files_of(module, &name)).collect();
            for file in script.file_names.iter().filter(|file| !extension(file).is_empty() || file.ends_with(".ptx")) {
                paths.extend([format!("./{file}"), format!("{}/{file}", folder_of(&name))]);
            }
            for path in paths.iter().filter(|path| self.folder.join(path).is_file()) {
                if let Some(needed) = self.name_of(path)
                    && found.insert(needed.clone())
                {
                    unread.push(needed);
                }
            }
        }
        found
    }
}

/// The files that importing a module may run: its own, and those of the packages above it.
fn files_of(module: &str, importer: &str) -> Vec<String> {
    let absolute = module.trim_start_matches('.');
    let mut path = match module.len() - absolute.len() {
        0 => ".".to_owned(),
        dots => format!("{}{}", folder_of(importer), "/..".repeat(dots - 1)),
    };
    let mut files = Vec::new();
    for part in absolute.split('.').filter(|part| !part.is_empty()) {
        path = format!("{path}/{part}");
        files.extend([format!("{path}.py"), format!("{path}/__init__.py")]);
    }
    files
}
