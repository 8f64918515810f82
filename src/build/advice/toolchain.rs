//! What the target's libraries, compilers and CMake lack.

use std::sync::LazyLock;

use regex::Regex;

use super::{Case, folders_with, setting};
use crate::config::files;
use crate::config::manifest::NATIVE;
use crate::cuda::build_files;
use crate::cuda::diagnostics::pattern;
use crate::cuda::machine::version_text;
use crate::finding::{Code, Finding, Severity};
use crate::job::Job;
use crate::remedy::{Remedy, Setting, Step};
use crate::remote::Session;
use crate::remote::locate::ask;
use crate::words::file_name;

pub fn check(case: &Case, session: &Session, job: &Job) -> Vec<Finding> {
    if case.errors.is_empty() {
        return Vec::new();
    }
    // These fail CMake's own checks too, which then blames itself.
    let refusal =
        temporary_folder(case).or_else(|| architecture(case, session)).or_else(|| host_compiler(case, session, job));
    let others = [refusal.or_else(|| build_tool(case)), absent_library(case, session, job)];
    others.into_iter().flatten().collect()
}

fn error(code: Code, message: String, fix: impl Into<String>) -> Finding {
    Finding::new(Severity::Error, code, message, fix)
}

/// The folder was usable when the connection was made, or another would have been chosen.
fn temporary_folder(case: &Case) -> Option<Finding> {
    static UNOPENED: LazyLock<Regex> = LazyLock::new(|| pattern(r"Could not open output file\s+'?(.+)/tmpxft_"));
    let folder = &UNOPENED.captures(case.log)?[1];
    let fix = "Make that folder, or set TMPDIR to another in the target's environment.";
    Some(error(Code::TemporaryFolder, format!("nvcc cannot write in its temporary folder, {folder}."), fix))
}

fn absent_library(case: &Case, session: &Session, job: &Job) -> Option<Finding> {
    static ABSENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"cannot find -l([\w.+-]+)"));
    let name = &ABSENT.captures(case.log)?[1];
    let files = ["so", "a"].map(|kind| format!("lib{name}.{kind}"));
    let own = case.snapshot.hashes.keys().find(|path| files.iter().any(|file| file_name(path) == *file));
    let own = own.map(|path| crate::project::folder_of(path).to_owned());
    let message = format!("The linker did not find the library {name}.");
    Some(match own.or_else(|| folders_with(session, &files[0], None, job).into_iter().next()) {
        Some(folder) => {
            error(Code::MissingLibrary, message, format!("It is in {folder}, where the linker does not look."))
                .offering(setting(format!("Add {folder} to the library paths"), Setting::LibraryPath(folder)))
        }
        None => error(
            Code::MissingLibrary,
            message,
            "Install it on the target, with its -dev package, or add its folder to the library paths.",
        ),
    })
}

fn host_compiler(case: &Case, session: &Session, job: &Job) -> Option<Finding> {
    static REFUSED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"unsupported (?:GNU|clang) version!",
            r"(?:\s+gcc\s+versions\s+later\s+than\s+(?<last_accepted>\d+)",
            r"|\s+gcc\s+(?<first_refused>[\d.]+)\s+and\s+up)?",
        ))
    });
    let found = REFUSED.captures(case.log)?;
    let version_named = |name| found.name(name)?.as_str().parse::<f32>().ok();
    let too_new = version_named("first_refused").or_else(|| Some(version_named("last_accepted")? + 1.0));
    let message = format!("CUDA {} refuses the target's host compiler as too new.", version_text(session.machine.cuda));
    let versioned = |name: String| Some((name.strip_prefix("g++-")?.parse::<f32>().ok()?, name));
    let installed = ask(session, "host_compilers", &[], job).into_iter().filter_map(versioned);
    let fitting =
        installed.filter(|(version, name)| Some(*version) < too_new && *name != case.snapshot.manifest.host_compiler);
    if let Some((_, name)) = fitting.max_by(|one, other| one.0.total_cmp(&other.0)) {
        let fix = format!("The target also has {name}, which it accepts.");
        return Some(
            error(Code::HostCompiler, message, fix)
                .offering(setting(format!("Use {name}"), Setting::HostCompiler(name))),
        );
    }
    let install = too_new.map_or("an older one".into(), |version| format!("g++-{}", (version - 0.1).floor()));
    let flag = "-allow-unsupported-compiler";
    let fix = format!(
        "Install {install} on the target and set it as the project's host compiler. \
         A newer one is untested, but often works."
    );
    let finding = error(Code::HostCompiler, message, fix);
    if !case.log.contains(flag) {
        return Some(finding);
    }
    Some(finding.offering(setting("Allow this host compiler".into(), Setting::Flag(flag.into()))))
}

fn architecture(case: &Case, session: &Session) -> Option<Finding> {
    static REFUSED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"Unsupported\s+gpu\s+architecture\s+'(\w+)'",
            r"|Value\s+'(\w+)'\s+is\s+not\s+defined\s+for\s+option\s+'gpu-",
        ))
    });
    let found = REFUSED.captures(case.log)?;
    let refused = found.get(1).or(found.get(2))?.as_str().replace("compute_", "sm_");
    let machine = &session.machine;
    let message = format!("The target's nvcc, of CUDA {}, does not know {refused}.", version_text(machine.cuda));
    let finding = |fix: String| error(Code::UnknownArchitecture, message.clone(), fix);
    let settings = &case.snapshot.manifest;
    let is_targets = machine.arch.as_ref() == Some(&refused) && !settings.architectures.contains(&refused);
    if !is_targets && machine.accepts_own_architecture() && settings.architectures != [NATIVE] {
        let remedy = setting("Build for the target's GPU".into(), Setting::Architecture(NATIVE.into()));
        return Some(
            finding("The project asks for it. Build for the target's own GPU instead.".into()).offering(remedy),
        );
    }
    Some(match machine.fitting_architecture() {
        Ok(arch) if arch != refused => {
            // A built-in target has no settings of its own, so the project's are changed.
            let step = if session.target.is_built_in() {
                Step::Set(Setting::Architecture(arch.clone()))
            } else {
                Step::TargetArchitecture { target: session.target.name.clone(), arch: arch.clone() }
            };
            let remedy = Remedy::new(format!("Build for {arch}"), [step]);
            finding(format!("Set the target's architecture to {arch}, which its GPU can run.")).offering(remedy)
        }
        Ok(_) => finding("Set a toolkit folder that can build for the target's GPU.".into()),
        Err(fix) => finding(fix),
    })
}

fn build_tool(case: &Case) -> Option<Finding> {
    static TOO_OLD: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"CMake ([\d.]+) or higher is required. You are running version (\d+)\.(\d+)"));
    let with_nvcc = || setting("Build with nvcc instead".into(), Setting::BuildWithNvcc);
    let tool = case.snapshot.system.kind().tool?;
    let endings = [format!(" {tool}: not found"), format!(" {tool}: command not found")];
    if case.errors.iter().any(|error| endings.iter().any(|ending| error.message.ends_with(ending))) {
        let fix = format!("Run `sudo apt install {tool}` there, or let Kernelpad build the sources with nvcc.");
        return Some(error(Code::MissingTool, format!("The target has no {tool}."), fix).offering(with_nvcc()));
    }
    let (_, [wanted, major, minor]) = case.errors.iter().find_map(|error| TOO_OLD.captures(&error.message))?.extract();
    let message = format!("The project asks for CMake {wanted}, and the target has {major}.{minor}.");
    let newer = "`pip3 install --user cmake` on the target gives a newer one.";
    // CMake has known CUDA as a language since 3.8.
    if (major.parse().ok()?, minor.parse().ok()?) < (3, 8) {
        return Some(
            error(Code::CmakeTooOld, message, format!("That is too old to know CUDA. {newer}")).offering(with_nvcc()),
        );
    }
    let lowered = case.snapshot.hashes.keys().filter(|name| name.ends_with("CMakeLists.txt")).filter_map(|file| {
        let text = files::read_text(&case.project.folder.join(file)).ok()??;
        let from = build_files::version_demand(&text).filter(|demand| demand.contains(wanted))?.into();
        Some(Step::Replace { file: file.clone(), from, to: format!("cmake_minimum_required(VERSION {major}.{minor}") })
    });
    let remedy = Remedy::new(format!("Ask for CMake {major}.{minor}"), lowered);
    let fix = format!("Most small projects need less than they ask for. If this one does not, {newer}");
    let finding = error(Code::CmakeTooOld, message, fix);
    Some(if remedy.steps.is_empty() { finding } else { finding.offering(remedy) })
}
