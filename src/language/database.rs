//! Tells clangd how each file is compiled, in this computer's paths. It needs no connection.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::flags::Flags;
use super::headers::{Cache, Known, caches_folder, command_from_settings, project_key};
use super::mirror::{Mirror, write_cached};
use super::preamble::{Preamble, directives, included_by};
use crate::build::commands::CompileCommand;
use crate::cancel::Cancel;
use crate::config::manifest::Manifest;
use crate::config::system::System;
use crate::config::target::Target;
use crate::config::{Folders, files};
use crate::cuda::diagnostics::normalised;
use crate::finding::{Failure, Result};
use crate::hash::key_of;
use crate::preview;
use crate::project::snapshot::Snapshot;
use crate::project::{Project, extension, folder_of, is_compiled, is_header};
use crate::remote::local_names::to_remote;
use crate::words::file_name;

const PREVIEW_PRELUDE: &str = include_str!("../../native/clangd/preview.h");
/// clang's CUDA wrapper includes these, and a toolkit may lack them. Empty ones will do.
const OPTIONAL_HEADERS: [&str; 2] = ["curand_mtgp32_kernel.h", "texture_fetch_functions.h"];
/// clang is kept from any toolkit on this computer. The version only picks the call that `<<< >>>` stands for, which
/// has been the same since, and clang takes one that it does not know for a very old one.
const CUDA_FLAGS: [&str; 6] =
    ["-xcuda", "--cuda-host-only", "-nocudainc", "-nocudalib", "-Xclang", "-target-sdk-version=10.1"];
/// Plain C++ has none of these.
const CUDA_WORDS: [&str; 6] = ["__global__", "__device__", "__host__", "__shared__", "__constant__", "<<<"];

#[derive(PartialEq, Eq)]
pub struct Database {
    pub project_folder: PathBuf,
    /// Holds `compile_commands.json`, and clangd's index.
    pub folder: PathBuf,
    /// The target whose headers are used. Without one, they are the preview's.
    pub target: Option<String>,
    /// The names of the project's sources and headers, of which some may start with `../`.
    pub files: BTreeSet<String>,
    /// For each of those, the arguments that go before its path.
    arguments: BTreeMap<String, Vec<String>>,
    /// For any other file, such as one of the toolkit's.
    other_arguments: Vec<String>,
    caches: PathBuf,
}

/// What the arguments of every file are made from.
struct Maker<'a> {
    project: &'a Project,
    snapshot: &'a Snapshot,
    guess: CompileCommand,
    files_with_cuda_words: BTreeSet<&'a String>,
    mirror: Mirror,
    known: Option<Known>,
    /// Holds the headers that Kernelpad brings itself.
    own_headers: PathBuf,
    /// Holds what is read before each of the project's headers.
    preambles: PathBuf,
}

impl Database {
    pub fn make(
        folders: &Folders,
        project: &Project,
        target: &Target,
        settings: &Manifest,
        cancel: &Cancel,
    ) -> Result<Self> {
        let snapshot = project.snapshot(cancel)?;
        let cache = Cache::of(folders, target);
        let project_caches = caches_folder(folders).join("projects").join(project_key(project));
        let maker = Maker {
            project,
            snapshot: &snapshot,
            guess: guessed_command(&snapshot, settings),
            files_with_cuda_words: files_with_cuda_words(&snapshot),
            known: cache.known(project),
            mirror: cache.mirror,
            own_headers: write_own_headers(&caches_folder(folders))?,
            preambles: project_caches.join("preambles"),
        };
        let arguments = maker.arguments_of_all()?;
        let headers_stamp = maker.known.as_ref().map(|known| known.stamp.clone()).unwrap_or_default();
        // clangd indexes a file again only if its text has changed, so other flags or headers need another index.
        let of_sources = arguments.iter().filter(|(name, _)| is_compiled(name)).map(|(_, words)| words.join(" "));
        let index_key = key_of(of_sources.chain([headers_stamp]).collect::<BTreeSet<_>>());
        let folder = project_caches.join(index_key);
        for other in paths_in(&project_caches) {
            if other != folder && other != maker.preambles {
                std::fs::remove_dir_all(other).ok();
            }
        }
        let database = Self {
            project_folder: project.folder.clone(),
            folder,
            target: maker.known.as_ref().map(|_| target.name.clone()),
            files: snapshot.sources.0.keys().cloned().collect(),
            arguments,
            other_arguments: maker.arguments("any.cuh"),
            caches: caches_folder(folders),
        };
        // clangd indexes what this lists: the sources, and the headers that none of them includes.
        let sources = database.files.iter().filter(|name| is_compiled(name));
        let included: BTreeSet<_> = sources.flat_map(|source| snapshot.read_by(source)).collect();
        let listed = database.files.iter().filter(|name| is_compiled(name) || !included.contains(name));
        let mut entries: Vec<_> = listed.map(|name| database.entry(name, database.command(name))).collect();
        let starter = database.starter().to_string_lossy().into_owned();
        entries.push(database.entry(&starter, vec!["clang".into(), starter.clone()]));
        cancel.check()?;
        write_cached(&database.folder.join("compile_commands.json"), &entries)?;
        files::write_atomically(&database.starter(), b"")?;
        database.remove_unused_preambles(&maker.preambles);
        Ok(database)
    }

    /// Each edit of a source's includes or macros makes new ones.
    fn remove_unused_preambles(&self, preambles: &Path) {
        let last_arguments: BTreeSet<_> = self.arguments.values().filter_map(|words| words.last()).collect();
        for path in paths_in(preambles) {
            if !last_arguments.contains(&preamble_argument(&path)) {
                std::fs::remove_file(path).ok();
            }
        }
    }

    /// Takes a name in the project, or a whole path.
    pub fn path_of(&self, file: &str) -> PathBuf {
        local_path(&self.project_folder, file)
    }

    /// The reverse of [`Self::path_of`]. Any file that is not the project's keeps its whole path.
    pub fn name_of(&self, path: &Path) -> String {
        // The project may be a folder that holds Kernelpad's own, as the home folder does.
        if let Ok(within) = path.strip_prefix(&self.project_folder)
            && !path.starts_with(&self.caches)
        {
            return to_remote(within);
        }
        let mut above = self.files.iter().filter(|name| name.starts_with("../"));
        above.find(|name| self.path_of(name) == path).cloned().unwrap_or_else(|| to_remote(path))
    }

    pub(super) fn command(&self, file: &str) -> Vec<String> {
        let mut command = self.arguments.get(file).unwrap_or(&self.other_arguments).clone();
        command.push(self.path_of(file).to_string_lossy().into_owned());
        command
    }

    /// An empty source. clangd reads the list and starts to index only once a file is opened whose flags it has to look
    /// up there, and every other file comes with its flags.
    pub(super) fn starter(&self) -> PathBuf {
        self.folder.join("starter.c")
    }

    fn entry(&self, file: &str, command: Vec<String>) -> Value {
        let directory = self.folder.to_string_lossy();
        json!({"directory": directory, "file": self.path_of(file).to_string_lossy(), "arguments": command})
    }
}

fn paths_in(folder: &Path) -> Vec<PathBuf> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

fn preamble_argument(path: &Path) -> String {
    format!("--include={}", path.display())
}

/// It has no `..`, as clangd's own paths have none.
fn local_path(project_folder: &Path, name: &str) -> PathBuf {
    if Path::new(name).is_absolute() {
        return name.into();
    }
    let mut path = project_folder.to_owned();
    for part in name.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part == ".." {
            path.pop();
        } else {
            path.push(part);
        }
    }
    path
}

/// Before a build has shown better, any folder with a header may be one that CMake or Make searches.
fn guessed_command(snapshot: &Snapshot, settings: &Manifest) -> CompileCommand {
    let mut command = command_from_settings(settings);
    if snapshot.system != System::Nvcc {
        let headers = snapshot.sources.0.keys().filter(|name| is_header(name));
        let folders: BTreeSet<_> = headers.flat_map(|name| [folder_of(name), folder_of(folder_of(name))]).collect();
        command.arguments.extend(folders.iter().map(|folder| format!("-idirafter{folder}")));
    }
    command
}

fn files_with_cuda_words(snapshot: &Snapshot) -> BTreeSet<&String> {
    let mut files = BTreeSet::new();
    for (name, source) in &snapshot.sources.0 {
        if CUDA_WORDS.iter().any(|word| source.code().contains(word)) {
            files.insert(name);
        }
    }
    files
}

/// Returns their folder, which has `preview/`, `optional/` and `prelude.h`.
fn write_own_headers(caches: &Path) -> Result<PathBuf> {
    let mut headers = preview::runtime_files();
    headers.push(("prelude.h".into(), PREVIEW_PRELUDE));
    headers.extend(OPTIONAL_HEADERS.map(|name| (format!("optional/{name}"), "")));
    let folder = caches.join(format!("own-{}", key_of(headers.iter().map(|(_, text)| text))));
    for (name, text) in headers {
        write_if_missing(&folder.join(name), text)?;
    }
    Ok(folder)
}

fn write_if_missing(path: &Path, text: &str) -> Result<()> {
    if let Some(parent) = path.parent()
        && !path.exists()
    {
        std::fs::create_dir_all(parent).map_err(|cause| Failure::unwritable(parent, cause))?;
        files::write_atomically(path, text.as_bytes())?;
    }
    Ok(())
}

impl Maker<'_> {
    /// A header is read as part of a source that includes it, and by preference of a CUDA source.
    fn arguments_of_all(&self) -> Result<BTreeMap<String, Vec<String>>> {
        let names = || self.snapshot.sources.0.keys();
        let mut sources: Vec<_> = names().filter(|name| is_compiled(name)).collect();
        sources.sort_by_key(|source| (self.recorded(source).is_none(), extension(source) != "cu"));
        let mut all = BTreeMap::new();
        for source in sources {
            let arguments = self.arguments(source);
            self.add_headers_of(source, &arguments, &mut all)?;
            all.insert(source.clone(), arguments);
        }
        for name in names() {
            all.entry(name.clone()).or_insert_with(|| self.arguments(name));
        }
        Ok(all)
    }

    fn add_headers_of(
        &self,
        source: &String,
        arguments: &[String],
        all: &mut BTreeMap<String, Vec<String>>,
    ) -> Result<()> {
        let mut preamble = Preamble::default();
        let own_includes = self.snapshot.includes.get(source).map_or(&[][..], Vec::as_slice);
        for directive in directives(&self.snapshot.sources.0[source]) {
            let Some((written, delimited)) = included_by(&directive) else {
                preamble.add_directive(&directive);
                continue;
            };
            let has_name = |name: &&String| file_name(name) == file_name(&written);
            let own =
                own_includes.iter().find(has_name).or_else(|| self.snapshot.read_by(source).into_iter().find(has_name));
            let Some(own) = own else {
                preamble.add_include(&delimited);
                continue;
            };
            for header in self.snapshot.read_by(own).into_iter().filter(|name| !is_compiled(name)) {
                if !all.contains_key(header) && (extension(header) != "cuh" || extension(source) == "cu") {
                    all.insert(header.clone(), self.after_preamble(arguments, &preamble)?);
                }
            }
            preamble.add_include(&format!("\"{}\"", local_path(&self.project.folder, own).display()));
        }
        Ok(())
    }

    /// Returns the arguments with one more, which has the preamble read first.
    fn after_preamble(&self, arguments: &[String], preamble: &Preamble) -> Result<Vec<String>> {
        let text = preamble.as_header();
        let path = self.preambles.join(format!("{}.h", key_of([&text])));
        write_if_missing(&path, &text)?;
        let mut arguments = arguments.to_vec();
        arguments.push(preamble_argument(&path));
        Ok(arguments)
    }

    fn recorded(&self, source: &str) -> Option<&CompileCommand> {
        self.known.as_ref()?.commands.by_source.get(source)
    }

    /// A file that the build has not compiled gets the command of the nearest that it has, and the guess besides.
    fn commands_for(&self, file: &str) -> Vec<&CompileCommand> {
        if let Some(command) = self.recorded(file) {
            return vec![command];
        }
        let recorded = self.known.iter().flat_map(|known| &known.commands.by_source);
        let nearest = recorded.max_by_key(|(source, _)| {
            let shared_folders = source.split('/').zip(file.split('/')).take_while(|(one, other)| one == other).count();
            (shared_folders, extension(source) == "cu")
        });
        nearest.map(|(_, command)| command).into_iter().chain([&self.guess]).collect()
    }

    /// A build may compile a `.cpp` file as CUDA. Until one has shown how, the text is all there is to go by.
    fn seems_to_be_cuda(&self, source: &str) -> bool {
        if self.recorded(source).is_some() || extension(source) == "c" {
            return false;
        }
        self.snapshot.read_by(&source.to_owned()).into_iter().any(|name| self.files_with_cuda_words.contains(name))
    }

    fn arguments(&self, source: &str) -> Vec<String> {
        let mut arguments = vec!["clang".to_owned(), "-ferror-limit=0".into(), "-w".into()];
        let mut is_cuda = extension(source) == "cu" || !is_compiled(source) || self.seems_to_be_cuda(source);
        let mut searched = vec![folder_of(source).to_owned()];
        for command in self.commands_for(source) {
            let flags = Flags::read(&command.arguments, command.is_nvcc());
            is_cuda |= flags.language.as_deref() == Some("cu");
            arguments.extend(flags.words);
            for (option, path) in flags.paths {
                let path = command.whole_path(&path);
                searched.extend(self.name_in_project(&path));
                if let Some(local) = self.local(option, &path) {
                    arguments.extend([option.to_owned(), local.to_string_lossy().into_owned()]);
                }
            }
        }
        let is_c = extension(source) == "c" && !is_cuda;
        arguments.retain(|word| !word.starts_with("-std=") || word.contains("++") != is_c);
        if is_cuda {
            arguments.extend(CUDA_FLAGS.map(String::from));
        } else {
            arguments.retain(|word| word != "-fgpu-rdc");
            arguments.push(if is_c { "-xc" } else { "-xc++" }.into());
        }
        match &self.known {
            Some(known) => self.add_target_headers(&mut arguments, known, &searched, is_cuda, is_c),
            None => self.add_preview_headers(&mut arguments, is_cuda),
        }
        arguments
    }

    /// With `-idirafter`, clang's own headers come first, which its CUDA support needs.
    fn add_target_headers(
        &self,
        words: &mut Vec<String>,
        known: &Known,
        searched: &[String],
        is_cuda: bool,
        is_c: bool,
    ) {
        words.extend([format!("--target={}", known.triple), "-nostdlibinc".into()]);
        let system = known.system_folders.iter().filter(|folder| !(is_c && folder.contains("/c++/")));
        let mut folders: Vec<_> = system.filter_map(|folder| self.mirrored(folder)).collect();
        if let Some(copy) = &known.generating_copy {
            folders.extend(searched.iter().map(|name| self.mirror.local(&normalised(&format!("{copy}/{name}")))));
        }
        folders.push(self.own_headers.join("optional"));
        words.extend(folders.iter().map(|folder| format!("-idirafter{}", folder.display())));
        if is_cuda {
            words.extend(["-include".into(), "__clang_cuda_runtime_wrapper.h".into()]);
        }
    }

    /// The C++ library is then this computer's, which clangd finds by itself.
    fn add_preview_headers(&self, words: &mut Vec<String>, is_cuda: bool) {
        // They need C++17, which is clang's default.
        words.retain(|word| !word.starts_with("-std=") || word.contains("++2"));
        words.push(format!("-I{}", self.own_headers.join("preview").display()));
        if is_cuda {
            words.extend(["-include".into(), self.own_headers.join("prelude.h").to_string_lossy().into_owned()]);
        }
    }

    /// Takes a whole path on the target, or one from the project's folder.
    fn name_in_project(&self, path: &str) -> Option<String> {
        if path.starts_with('/') { self.known.as_ref()?.commands.name_in_project(path) } else { Some(path.into()) }
    }

    /// Returns `None` for what is not on this computer, or is among the system's folders, whose order has to stay.
    fn local(&self, option: &str, path: &str) -> Option<PathBuf> {
        if let Some(name) = self.name_in_project(path) {
            let local = local_path(&self.project.folder, &name);
            return if option == "-include" && !local.is_file() { None } else { Some(local) };
        }
        if option == "-include" {
            return Some(self.mirror.local(path)).filter(|header| header.is_file());
        }
        let local = self.mirrored(path)?;
        let mut system_folders = self.known.as_ref()?.system_folders.iter();
        if system_folders.any(|folder| self.mirrored(folder).as_ref() == Some(&local)) { None } else { Some(local) }
    }

    fn mirrored(&self, folder: &str) -> Option<PathBuf> {
        Some(self.mirror.local(self.known.as_ref()?.real_paths.get(folder)?))
    }
}
