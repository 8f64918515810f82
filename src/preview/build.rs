//! Translates a program's sources into a folder of their own, and compiles them there.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::compiler::Compiler;
use super::translate::{Unsupported, translate};
use crate::build::Request;
use crate::config::files;
use crate::config::manifest::System;
use crate::cuda::diagnostics::{self, Diagnostic};
use crate::encoding::Encoding;
use crate::finding::{Code, Failure, Result, Severity};
use crate::hash::key_of;
use crate::job::{Event, Job};
use crate::project::snapshot::{Snapshot, folder_of};
use crate::project::{INCLUDE_FOLDERS, Locator, extension, is_header};
use crate::remote::support::native_files;

const RUNTIME: &[(&str, &str)] = native_files![
    "preview/assert.h",
    "preview/cuda_runtime.h",
    "preview/preview_block.h",
    "preview/preview_device.h",
    "preview/preview_host.h",
    "preview/preview_link.h",
    "preview/preview_system.h",
    "preview/preview_types.h",
    "preview/runtime.cpp",
    "runner/frames.h",
];
/// Headers of the toolkit that cuda_runtime.h stands in for.
const ALIASES: &str = "cuda.h cuda_runtime_api.h cuda_device_runtime_api.h device_launch_parameters.h device_functions.h \
    device_atomic_functions.h driver_types.h vector_types.h vector_functions.h builtin_types.h math_functions.h";

pub fn refusal(what: &str, place: Option<(String, u32)>) -> Failure {
    let failure = Failure::new(
        Code::PreviewUnsupported,
        format!("The CPU preview does not have {what}."),
        "Run this on a Jetson or a GPU server.",
    );
    Failure { place, ..failure }
}

pub struct Build<'a> {
    pub compiler: &'a Compiler,
    pub request: &'a Request,
    pub snapshot: &'a Snapshot,
    /// Holds the translated copy, and what is made from it.
    pub folder: PathBuf,
    pub job: &'a Job,
    pub compiled: usize,
    pub errors: Vec<Diagnostic>,
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| fs::write(path, bytes))
        .map_err(|cause| Failure::unwritable(path, cause))
}

impl Build<'_> {
    fn copy(&self) -> PathBuf {
        self.folder.join("src").join(self.snapshot.nesting.join("/"))
    }

    /// The program; `None` where it does not compile. Its runtime is kept in `shared`.
    pub fn make(&mut self, sources: &[String], shared: &Path) -> Result<Option<PathBuf>> {
        let Self { snapshot, request, compiler, .. } = *self;
        let runtime =
            shared.join(format!("runtime-{}", key_of(RUNTIME.iter().map(|it| it.1).chain([&*compiler.identity()]))));
        let settings = snapshot.manifest.configured(request.configuration, request.variant.as_deref());
        let folders = self.include_folders();
        let flags =
            [format!("-I{}", runtime.join("preview").display()), "-DKERNELPAD_PRINTF=printf".into()].into_iter();
        let flags: Vec<_> = flags
            .chain(folders.iter().map(|folder| format!("-I{folder}")))
            .chain(settings.defines.iter().map(|define| format!("-D{define}")))
            .chain(settings.flags.iter().filter(|flag| ["-D", "-std="].iter().any(|it| flag.starts_with(it))).cloned())
            .collect();
        let key = |source: &String| {
            let read = snapshot.read_by(source).into_iter().flat_map(|name| [name, &snapshot.hashes[name]]);
            key_of(read.chain(&flags).map(String::as_str).chain([source, env!("CARGO_PKG_VERSION")]))
        };
        let made = self.folder.join("made");
        let mut objects: Vec<_> = sources.iter().map(|source| made.join(key(source)).with_extension("o")).collect();
        let program =
            made.join(key_of(objects.iter().map(|it| it.as_os_str().as_encoded_bytes()))).with_extension("exe");
        let _lock = files::lock(&self.folder.join("made"))?;
        if program.exists() {
            return Ok(Some(program));
        }

        self.translate_all(sources)?;
        fs::create_dir_all(&made).map_err(|cause| Failure::unwritable(&made, cause))?;
        let runtime_object = self.runtime_object(&runtime)?;
        for (source, object) in sources.iter().zip(&objects).filter(|(_, object)| !object.exists()) {
            self.step(source, object, |draft| compiler.compile(source, extension(source) == "c", &flags, draft))?;
        }
        objects.push(runtime_object);
        if self.errors.is_empty() {
            self.step("the program", &program, |draft| compiler.link(&objects, draft))?;
        }
        // A program that is running cannot be deleted on Windows; it goes next time.
        let stale = fs::read_dir(&made).into_iter().flatten().flatten().map(|entry| entry.path());
        stale.filter(|path| *path != program && !objects.contains(path)).for_each(|path| drop(fs::remove_file(path)));
        Ok(self.errors.is_empty().then_some(program))
    }

    /// CMake's and Make's files are not read, so every folder with a header is searched.
    fn include_folders(&self) -> Vec<&str> {
        let Snapshot { manifest, sources, system, .. } = self.snapshot;
        let guessed =
            sources.0.keys().filter(|name| *system != System::Nvcc && is_header(name)).map(|name| folder_of(name));
        manifest
            .include
            .iter()
            .map(String::as_str)
            .chain(INCLUDE_FOLDERS)
            .chain(guessed.collect::<BTreeSet<_>>())
            .collect()
    }

    fn translate_all(&self, sources: &[String]) -> Result<()> {
        let Snapshot { sources: all, system, .. } = self.snapshot;
        let read: BTreeSet<_> = sources.iter().flat_map(|source| self.snapshot.read_by(source)).collect();
        // So that a header which has been deleted is not found.
        fs::remove_dir_all(self.folder.join("src")).ok();
        for name in all.0.keys().filter(|name| read.contains(name) || (*system != System::Nvcc && is_header(name))) {
            let path = self.request.project.folder.join(name);
            let bytes = fs::read(&path).map_err(|cause| Failure::unreadable(&path, cause))?;
            let (text, _) = Encoding::decode(&bytes)
                .ok_or_else(|| Failure::unreadable(&path, "it is not text in any one encoding"))?;
            let is_own = |header: &str| self.snapshot.hashes.keys().any(|own| Path::new(own).ends_with(header));
            let body = match translate(&text, &is_own) {
                Ok(body) => body,
                Err(Unsupported(what, line)) if read.contains(name) => {
                    return Err(refusal(&what, Some((name.clone(), line))));
                }
                Err(Unsupported(what, _)) => format!("#error The CPU preview does not have {what}"),
            };
            let runtime = if extension(name) == "cu" { "#include <cuda_runtime.h>\n" } else { "" };
            write(
                &self.copy().join(name),
                format!("{runtime}#line 1 \"{}\"\n{body}\n", name.replace(['"', '\\'], "_")).as_bytes(),
            )?;
        }
        Ok(())
    }

    fn runtime_object(&mut self, folder: &Path) -> Result<PathBuf> {
        let object = folder.join("runtime.o");
        let _lock = files::lock(&object)?;
        if !object.exists() {
            RUNTIME.iter().try_for_each(|(name, text)| write(&folder.join(name), text.as_bytes()))?;
            ALIASES
                .split(' ')
                .try_for_each(|name| write(&folder.join("preview").join(name), b"#include \"cuda_runtime.h\"\n"))?;
            let compiler = self.compiler;
            self.step("the preview's runtime, once", &object, |draft| {
                let mut command = compiler.compile("preview/runtime.cpp", false, &[], draft);
                command.current_dir(folder);
                command
            })?;
        }
        match self.errors.first() {
            None => Ok(object),
            Some(error) => {
                let message = format!("{} cannot build the preview: {}.", self.compiler.path.display(), error.message);
                Err(Failure::new(
                    Code::NoCompiler,
                    message,
                    "It has to know C++17. Update it, or name another in the variable CXX.",
                ))
            }
        }
    }

    /// The result appears under its name only once it is whole.
    fn step(&mut self, title: &str, result: &Path, command: impl FnOnce(&Path) -> Command) -> Result<()> {
        self.job.emit(Event::Log(format!("Building {title}")));
        self.compiled += 1;
        let draft = result
            .with_file_name(format!("draft-{}", fastrand::u32(..)))
            .with_extension(result.extension().unwrap_or_default());
        let mut command = command(&draft);
        if command.get_current_dir().is_none() {
            command.current_dir(self.copy());
        }
        let path = self.compiler.path.clone();
        let output =
            self.job.cancel.wait_for(move || command.output().map_err(|cause| Failure::unreadable(&path, cause)))?;
        if output.status.success() {
            return fs::rename(&draft, result).map_err(|cause| Failure::unwritable(result, cause));
        }
        let (log, locator) = (
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
            Locator::new(self.snapshot),
        );
        // gcc would quote lines of the translated copy, which are not those that it numbers.
        let about_the_copy = diagnostics::pattern(r"^ *\d* \||: In lambda function:$");
        let shown = log.lines().filter(|line| !about_the_copy.is_match(line));
        shown.for_each(|line| self.job.emit(Event::Log(line.into())));
        let mut errors = diagnostics::parse(&log, |path| locator.in_project(path));
        errors.retain(|it| it.severity == Severity::Error);
        if errors.is_empty() {
            let message =
                log.lines().find(|line| !line.trim().is_empty()).unwrap_or("the compiler gave no reason").into();
            errors.push(Diagnostic { severity: Severity::Error, file: None, line: None, message });
        }
        self.errors.extend(errors);
        Ok(())
    }
}
