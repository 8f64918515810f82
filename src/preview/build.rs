//! Compiles a program for the preview. Each object is named by a hash of the preprocessed text that it is compiled
//! from, so it is reused only for that very text, whatever was included and whenever it was saved.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use super::compiler::{Compiler, flags_for_tracing, hook_flags};
use super::copy::{self, Refusals, write};
use crate::build::Request;
use crate::config::files;
use crate::config::system::System;
use crate::cuda::diagnostics::{self, Diagnostic};
use crate::finding::{Code, Failure, Result, Severity};
use crate::hash::key_of;
use crate::job::{Event, Job};
use crate::project::snapshot::Snapshot;
use crate::project::{INCLUDE_FOLDERS, Locator, extension, folder_of, is_header};
use crate::remote::support::native_files;
use crate::run::tracing;

const RUNTIME: &[(&str, &str)] = native_files![
    "preview/assert.h",
    "preview/cooperative_groups.h",
    "preview/cuda_fp16.h",
    "preview/cuda_runtime.h",
    "preview/preview_accesses.h",
    "preview/preview_allocations.h",
    "preview/preview_block.h",
    "preview/preview_copies.h",
    "preview/preview_device.h",
    "preview/preview_flaws.h",
    "preview/preview_hooks.h",
    "preview/preview_host.h",
    "preview/preview_lanes.h",
    "preview/preview_link.h",
    "preview/preview_marks.h",
    "preview/preview_order.h",
    "preview/preview_pages.h",
    "preview/preview_races.h",
    "preview/preview_recording.h",
    "preview/preview_regions.h",
    "preview/preview_state.h",
    "preview/preview_system.h",
    "preview/preview_tracer.h",
    "preview/preview_types.h",
    "preview/preview_watch.h",
    "preview/runtime.cpp",
    "probe/layout.h",
    "runner/frames.h",
    "trace/recording.h",
    "trace/values.h",
];
/// Headers of the toolkit that cuda_runtime.h stands in for.
const ALIASES: &str = "cuda.h cuda_runtime_api.h cuda_device_runtime_api.h device_launch_parameters.h \
    device_functions.h device_atomic_functions.h driver_types.h vector_types.h vector_functions.h builtin_types.h \
    math_functions.h driver_functions.h";
/// And those that cooperative_groups.h does.
const GROUP_ALIASES: [&str; 2] = ["cooperative_groups/reduce.h", "cooperative_groups/scan.h"];

const STAND_INS: [&str; 3] =
    ["-DKERNELPAD_PRINTF=printf", "-DKERNELPAD_MALLOC=malloc", "-DKERNELPAD_HIDDEN_VARIABLES(number)="];

/// The name and the text of each file of the runtime. Its headers are in `preview/`.
pub fn runtime_files() -> Vec<(String, &'static str)> {
    let aliases = ALIASES.split(' ').map(|name| (format!("preview/{name}"), "#include \"cuda_runtime.h\"\n"));
    let group_aliases = GROUP_ALIASES.map(|name| (format!("preview/{name}"), "#include \"../cooperative_groups.h\"\n"));
    RUNTIME.iter().map(|(name, text)| (name.to_string(), *text)).chain(aliases).chain(group_aliases).collect()
}

pub struct Build<'a> {
    pub compiler: &'a Compiler,
    pub request: &'a Request,
    pub snapshot: &'a Snapshot,
    /// Holds the translated copy, and what is made from it.
    pub folder: PathBuf,
    pub job: &'a Job,
    /// The flags for hooks. It is empty for a plain build, or if the compiler has none.
    pub hooks: String,
    pub compiled: usize,
    pub errors: Vec<Diagnostic>,
    /// What the steps that failed said.
    pub log: String,
}

impl Build<'_> {
    pub fn copy(&self) -> PathBuf {
        self.folder.join("src").join(self.snapshot.nesting.join("/"))
    }

    /// Returns the program, or `None` if it does not compile. The runtime is kept in `shared`.
    /// The caller holds the folder's lock.
    pub fn make(&mut self, sources: &[String], shared: &Path) -> Result<Option<PathBuf>> {
        let identity = self.compiler.identity();
        let runtime_key = key_of(RUNTIME.iter().map(|(_, text)| *text).chain([&*identity, env!("CARGO_PKG_VERSION")]));
        let runtime = shared.join(format!("runtime-{runtime_key}"));
        let flags = self.flags(&runtime);

        // The old copy goes first, so that a header which has been deleted is not found.
        let old_copy = self.folder.join("src");
        if old_copy.exists() {
            fs::remove_dir_all(&old_copy).map_err(|cause| Failure::unwritable(&old_copy, cause))?;
        }
        let refusals = copy::make(self.request, self.snapshot, sources, &flags, &self.copy())?;
        let mut objects = vec![self.runtime_object(&runtime)?];
        if self.request.probe {
            self.hooks = self.hooks_that_compile(&runtime)?;
        }
        if self.request.extra_flags.iter().any(|flag| flag == tracing::BUILD_FLAG) {
            self.hooks = flags_for_tracing(&self.hooks)?;
        }
        for source in sources {
            objects.extend(self.object(source, &flags, &refusals)?);
        }
        if !self.errors.is_empty() {
            return Ok(None);
        }
        // The runtime comes last, as a library would.
        objects.rotate_left(1);
        let made = self.folder.join("made");
        let key = key_of(objects.iter().map(|object| object.as_os_str().as_encoded_bytes()));
        let program = made.join(key).with_extension("exe");
        if !program.exists() {
            let compiler = self.compiler;
            self.step("the program", &program, |draft| compiler.link(&objects, draft))?;
        }
        for entry in fs::read_dir(&made).into_iter().flatten().flatten() {
            if entry.path() != program && !objects.contains(&entry.path()) {
                // A program that is running cannot be deleted on Windows; it goes next time.
                fs::remove_file(entry.path()).ok();
            }
        }
        Ok(self.errors.is_empty().then_some(program))
    }

    fn flags(&self, runtime: &Path) -> Vec<String> {
        let settings = self.snapshot.manifest.configured(self.request.configuration, self.request.variant.as_deref());
        let mut flags = vec![format!("-I{}", runtime.join("preview").display())];
        // These are for files that do not include cuda_runtime.h.
        flags.extend(STAND_INS.map(String::from));
        flags.extend(self.request.extra_flags.iter().cloned());
        flags.extend(self.include_folders().iter().map(|folder| format!("-I{folder}")));
        flags.extend(settings.defines.iter().map(|define| format!("-D{define}")));
        flags.extend(settings.flags.into_iter().filter(|flag| flag.starts_with("-D") || flag.starts_with("-std=")));
        flags
    }

    /// CMake's and Make's files are not read, so every folder with a header is searched.
    fn include_folders(&self) -> Vec<&str> {
        let Snapshot { manifest, sources, system, .. } = self.snapshot;
        let mut folders: Vec<_> = manifest.include.iter().map(String::as_str).chain(INCLUDE_FOLDERS).collect();
        if *system != System::Nvcc {
            let headers = sources.0.keys().filter(|name| is_header(name));
            folders.extend(headers.map(|name| folder_of(name)).collect::<BTreeSet<_>>());
        }
        folders
    }

    /// Returns the source's object, compiled now if need be, or `None` if it cannot be preprocessed.
    fn object(&mut self, source: &str, flags: &[String], refusals: &Refusals) -> Result<Option<PathBuf>> {
        let compiler = self.compiler;
        let is_c = extension(source) == "c";
        let Output { status, stdout: text, stderr } = self.output_of(compiler.preprocess(source, is_c, flags))?;
        if !status.success() {
            let log = String::from_utf8_lossy(&stderr);
            if let Some(refusal) = refusals.met_in(&log) {
                return Err(refusal);
            }
            self.note_errors(&log);
            return Ok(None);
        }
        // The flags name the runtime's folder, and so the compiler.
        let key = key_of(flags.iter().map(String::as_bytes).chain([source.as_bytes(), self.hooks.as_bytes(), &text]));
        let object = self.folder.join("made").join(key).with_extension("o");
        if !object.exists() {
            let preprocessed = object.with_extension(if is_c { "i" } else { "ii" });
            write(&preprocessed, &text)?;
            let hooks = self.hooks.clone();
            let result = self.step(source, &object, |draft| {
                let mut command = compiler.compile(&preprocessed, is_c, flags, draft);
                command.args(hooks.split_whitespace());
                command
            });
            fs::remove_file(&preprocessed).ok();
            result?;
        }
        Ok(Some(object))
    }

    fn runtime_object(&mut self, folder: &Path) -> Result<PathBuf> {
        let object = folder.join("runtime.o");
        let _lock = files::lock(&object)?;
        if object.exists() {
            return Ok(object);
        }
        for (name, text) in runtime_files() {
            write(&folder.join(name), text.as_bytes())?;
        }
        let compiler = self.compiler;
        let source = folder.join("preview/runtime.cpp");
        self.step("the preview's runtime, once", &object, |draft| compiler.compile(&source, false, &[], draft))?;
        let Some(error) = self.errors.first() else { return Ok(object) };
        let message = format!("{} cannot build the preview: {}.", compiler.path.display(), error.message);
        let fix = "It has to know C++17. Update it, or name another in the variable CXX.";
        Err(Failure::new(Code::NoCompiler, message, fix))
    }

    /// Asks the compiler once, and keeps its answer beside the runtime.
    fn hooks_that_compile(&self, runtime: &Path) -> Result<String> {
        let answer = runtime.join("hooks");
        let _lock = files::lock(&answer)?;
        if let Ok(flags) = fs::read_to_string(&answer) {
            return Ok(flags);
        }
        let source = runtime.join("empty.cpp");
        write(&source, b"")?;
        let mut taken = "";
        for flags in hook_flags() {
            let mut command = self.compiler.compile(&source, false, &[], &source.with_extension("o"));
            command.args(flags.split_whitespace());
            if self.output_of(command)?.status.success() {
                taken = flags;
                break;
            }
        }
        files::write_atomically(&answer, taken.as_bytes())?;
        Ok(taken.into())
    }

    /// Runs a command that makes `result`, which appears under its name only once it is whole.
    fn step(&mut self, title: &str, result: &Path, command: impl FnOnce(&Path) -> Command) -> Result<()> {
        self.job.emit(Event::Log(format!("Building {title}")));
        self.compiled += 1;
        let draft = result
            .with_file_name(format!("draft-{}", fastrand::u32(..)))
            .with_extension(result.extension().unwrap_or_default());
        let output = self.output_of(command(&draft))?;
        if output.status.success() {
            return fs::rename(&draft, result).map_err(|cause| Failure::unwritable(result, cause));
        }
        self.note_errors(&String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
        Ok(())
    }

    fn output_of(&self, mut command: Command) -> Result<Output> {
        command.current_dir(self.copy());
        let path = self.compiler.path.clone();
        self.job.cancel.wait_for(move || command.output().map_err(|cause| Failure::unreadable(&path, cause)))
    }

    fn note_errors(&mut self, log: &str) {
        // The compiler would quote lines of the translated copy, which are not the user's.
        let about_the_copy = diagnostics::pattern(r"^ *\d* \||: In lambda function:$");
        for line in log.lines().filter(|line| !about_the_copy.is_match(line)) {
            self.job.emit(Event::Log(line.into()));
        }
        let locator = Locator::new(self.snapshot);
        let mut errors = diagnostics::parse(log, |path| locator.in_project(path));
        errors.retain(|error| error.severity == Severity::Error);
        if errors.is_empty() {
            let message = log.lines().find(|line| !line.trim().is_empty()).unwrap_or("the compiler gave no reason");
            errors.push(Diagnostic { severity: Severity::Error, file: None, line: None, message: message.into() });
        }
        self.errors.extend(errors);
        self.log += log;
    }
}
