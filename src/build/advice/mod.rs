//! Explains what commonly keeps a project from building or running, and offers fixes.

pub mod driver;
mod headers;
mod linking;
pub mod missing_files;
mod named_files;
pub mod python;
mod sought;
mod sources;
mod toolchain;
mod unneeded;

use super::Built;
use crate::config::manifest::FILE;
use crate::cuda::diagnostics::Diagnostic;
use crate::cuda::driver::RESTORE_JETSON_LIBRARY;
use crate::finding::{Code, Finding, Severity};
use crate::host::RemotePath;
use crate::job::Job;
use crate::project::snapshot::Snapshot;
use crate::project::{Project, relative};
use crate::remedy::{Remedy, Setting, Step};
use crate::remote::Session;
use crate::remote::locate::ask;

/// A build that has ended.
pub struct Case<'a> {
    pub project: &'a Project,
    pub snapshot: &'a Snapshot,
    /// Empty if it succeeded.
    pub errors: Vec<&'a Diagnostic>,
    /// What the steps that failed said.
    pub log: &'a str,
    /// The project's copy, as the target's tools name it.
    pub remote_folder: &'a str,
    /// Those that nvcc was given, as in `87`.
    pub architectures: &'a [u32],
    /// Whether git found no repository, even if the build went on.
    pub missed_git: bool,
    /// What Make looked for, as `native/scripts/sought.sh` prints it.
    pub sought: &'a [String],
}

pub fn after_build(case: &Case, session: &Session, job: &Job) -> Vec<Finding> {
    let mut findings = about_sources(case, &|header| folders_with(session, header, None, job).into_iter().next());
    findings.extend(toolchain::check(case, session, job));
    // A header that is misspelled or in another folder is missing too, and has its own fix.
    if !has_fix_for_header(&findings) {
        findings.extend(missing_files::after_build(case));
    }
    findings.extend(sought::unsent_files(case, &findings, &job.cancel));
    findings.extend(missing_files::repository(case));
    findings.extend(unneeded::architectures(case, &session.machine));
    findings
}

/// What needs no toolkit to tell. `on_target` gives a folder there that has a header.
pub fn about_sources(case: &Case, on_target: &dyn Fn(&str) -> Option<String>) -> Vec<Finding> {
    let unmatched = case.snapshot.unmatched.iter().map(|pattern| {
        let message = format!("\"{pattern}\" in {FILE} names no file.");
        Finding::new(
            Severity::Warning,
            Code::NoSuchFiles,
            message,
            "Write it from the project's folder, as in src/*.cu or data/*.png.",
        )
    });
    let mut findings: Vec<_> = unmatched.chain(sources::check(case)).chain(headers::check(case, on_target)).collect();
    if !has_fix_for_header(&findings) {
        findings.extend(unneeded::sources(case));
    }
    findings.extend(linking::check(case));
    findings
}

fn has_fix_for_header(findings: &[Finding]) -> bool {
    let is_about_header = |code: &Code| matches!(code, Code::MissingHeader | Code::HeaderSpelling);
    findings.iter().any(|finding| finding.remedy.is_some() && is_about_header(&finding.code))
}

/// What would keep a program from starting, told without starting it.
pub fn before_start(session: &Session, built: &Built, program: &RemotePath, job: &Job) -> Vec<Finding> {
    let folders = built.library_folders();
    let words: Vec<_> = std::iter::once(program.as_str()).chain(folders.iter().map(String::as_str)).collect();
    ask(session, "missing_libraries", &words, job)
        .iter()
        .map(|library| missing_at_run_time(session, built, library, job))
        .collect()
}

pub fn missing_at_run_time(session: &Session, built: &Built, library: &str, job: &Job) -> Finding {
    let message = format!("The program cannot start, because the shared library {library} is not found.");
    let finding = |fix: &str| Finding::new(Severity::Error, Code::LibraryNotFound, &message, fix);
    let Some(folder) = folders_with(session, library, Some(&built.locator.folder), job).into_iter().next() else {
        let is_drivers = library.starts_with("libcuda.so");
        return finding(if is_drivers && session.machine.is_jetson {
            RESTORE_JETSON_LIBRARY
        } else if is_drivers {
            "It comes with NVIDIA's driver. Install that on the target, or choose a target that has a GPU."
        } else {
            "Install it on the target, or add its folder to the project's library paths."
        });
    };
    let within = Some(relative(&folder, &built.locator.folder)).filter(|path| !path.starts_with("../"));
    let folder = within.map_or(folder, |path| if path.is_empty() { ".".into() } else { path });
    finding(&format!("It is in {folder}, where the loader does not look."))
        .offering(setting(format!("Add {folder} to the library paths"), Setting::LibraryPath(folder)))
}

fn setting(title: String, setting: Setting) -> Remedy {
    Remedy::new(title, [Step::Set(setting)])
}

fn folders_with(session: &Session, name: &str, first: Option<&str>, job: &Job) -> Vec<String> {
    ask(session, "folders_with", &[&[name, &session.machine.nvcc], first.as_slice()].concat(), job)
}
