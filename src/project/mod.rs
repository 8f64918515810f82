//! A folder or a lone file, and which of the files on this computer belong to it.

pub mod digests;
pub mod entries;
pub mod fixes;
mod includes;
mod listing;
mod locator;
pub mod offers;
pub mod scripts;
pub mod snapshot;
pub mod templates;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::cancel::Cancel;
use crate::config::manifest;
use crate::cuda::diagnostics::normalised;
use crate::finding::{Code, Failure, Result};
use crate::python::is_python;
use digests::Digests;
pub use locator::{AHEAD_PREFIX, Locator};

/// The folder that files from a target go into, unless the user names another.
pub const FETCHED: &str = "fetched";
pub const MOST_FILES: usize = 50_000;
pub const MOST_BYTES: u64 = 2 << 30;
const COMPILED: [&str; 5] = ["cu", "cpp", "cc", "cxx", "c"];
const HEADERS: [&str; 10] = ["h", "hpp", "cuh", "hh", "hxx", "inl", "cu_inl", "inc", "ipp", "tpp"];
/// Searched for headers after the toolkit's and the system's folders.
pub const INCLUDE_FOLDERS: [&str; 3] = [".", "include", "src"];

#[derive(Debug, Clone)]
pub struct Project {
    pub folder: PathBuf,
    /// The file, where one was opened by itself.
    pub lone: Option<String>,
    pub digests: Digests,
}

/// Returns a C++ or CUDA file's extension in lower case, however it is written. For any other file it is empty.
pub fn extension(name: &str) -> &'static str {
    match name.rsplit_once('.').map_or("", |(_, written)| written) {
        "C" => "cpp",
        written => {
            COMPILED.into_iter().chain(HEADERS).find(|known| known.eq_ignore_ascii_case(written)).unwrap_or_default()
        }
    }
}

pub fn folder_of(name: &str) -> &str {
    name.rsplit_once('/').map_or(".", |(folder, _)| folder)
}

pub fn is_compiled(name: &str) -> bool {
    COMPILED.contains(&extension(name))
}

/// Whether the file may be opened and run by itself.
pub fn can_stand_alone(name: &str) -> bool {
    is_compiled(name) || is_python(name)
}

/// Whether the file is C++, CUDA or Python.
pub fn is_code(name: &str) -> bool {
    can_stand_alone(name) || is_header(name)
}

/// Whether the file is a source or a header of C, C++ or CUDA.
pub fn is_cpp(name: &str) -> bool {
    !extension(name).is_empty()
}

pub fn is_header(name: &str) -> bool {
    HEADERS.contains(&extension(name))
}

/// Whatever could upset nvcc, which passes paths through a shell, becomes `_`.
pub fn safe_file_name(name: &str) -> String {
    name.chars().map(|c| if c.is_control() || "$`\"\\,".contains(c) { '_' } else { c }).collect()
}

fn unusable(message: String, fix: &str) -> Failure {
    Failure::new(Code::BadProject, message, fix)
}

impl Project {
    pub fn open(path: &Path) -> Result<Self> {
        let whole = dunce::canonicalize(path)
            .map_err(|cause| unusable(format!("{} cannot be opened: {cause}.", path.display()), "Check the path."))?;
        if whole.is_dir() {
            return Ok(Self { folder: whole, lone: None, digests: Digests::default() });
        }
        let name = whole.file_name().and_then(|name| name.to_str()).filter(|name| can_stand_alone(name));
        let name = name.ok_or_else(|| {
            unusable(
                format!("{} is not a CUDA, C++ or Python source file.", path.display()),
                "Open a .cu file, a .py file or a folder.",
            )
        })?;
        Ok(Self {
            lone: Some(name.into()),
            folder: whole.parent().unwrap_or(&whole).into(),
            digests: Digests::default(),
        })
    }

    pub fn path(&self) -> PathBuf {
        self.lone.as_ref().map_or_else(|| self.folder.clone(), |name| self.folder.join(name))
    }

    pub fn name(&self) -> String {
        self.path().file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// What a file list shows: a lone file comes with its headers or its modules.
    pub fn listed_files(&self, cancel: &Cancel) -> Result<Vec<String>> {
        let Some(name) = &self.lone else { return Ok(self.own_files(cancel)?.files.into_iter().collect()) };
        let mut names: BTreeSet<_> = self.snapshot(cancel).unwrap_or_default().hashes.into_keys().collect();
        names.insert(name.clone());
        if self.folder.join(manifest::FILE).exists() {
            names.insert(manifest::FILE.into());
        }
        Ok(names.into_iter().collect())
    }

    pub fn too_large(&self, limit: String) -> Failure {
        let fix = "Open the project's own folder or a single .cu file, or list what is not needed in .gitignore.";
        Failure::new(
            Code::ProjectTooLarge,
            format!("{} holds more than {limit}, so nothing was sent.", self.folder.display()),
            fix,
        )
    }

    pub fn folder_names(&self) -> Vec<String> {
        let names = self.folder.components().filter(|part| matches!(part, std::path::Component::Normal(_)));
        names.map(|part| part.as_os_str().to_string_lossy().into_owned()).collect()
    }

    /// The plain name of a path that starts at the project's folder; `None` if it leaves the disk.
    pub fn name_of(&self, path: &str) -> Option<String> {
        let above = self.folder_names().join("/");
        Some(normalised(&format!("./{above}/{path}")))
            .filter(|whole| !whole.starts_with(".."))
            .map(|whole| relative(&whole, &above))
    }
}

/// `path` as seen from `folder`; both are normalised and start at the same place.
pub fn relative(path: &str, folder: &str) -> String {
    let [path, folder] = [path, folder].map(|text| text.split('/').filter(|part| !part.is_empty()).collect::<Vec<_>>());
    let shared = path.iter().zip(&folder).take_while(|(one, other)| one == other).count();
    "../".repeat(folder.len() - shared) + &path[shared..].join("/")
}
