//! What a build compiles though the program has no need of it.

use std::collections::BTreeSet;

use super::{Case, setting};
use crate::config::manifest::NATIVE;
use crate::config::system::System;
use crate::cuda::machine::{Machine, architecture_number};
use crate::finding::{Code, Finding, Severity};
use crate::project::folder_of;
use crate::remedy::{Remedy, Setting, Step};
use crate::words::file_name;

/// Words in the names of folders and files that come with a library and are no part of it.
const EXTRAS: [&str; 14] = [
    "test",
    "tests",
    "testing",
    "unittest",
    "unittests",
    "example",
    "examples",
    "sample",
    "samples",
    "demo",
    "bench",
    "benchmark",
    "benchmarks",
    "docs",
];
const VENDOR_FOLDERS: [&str; 7] = ["extern", "external", "third_party", "thirdparty", "3rdparty", "vendor", "deps"];

fn is_extra(name: &str) -> bool {
    name.to_lowercase().split(['/', '_', '-', '.']).any(|word| EXTRAS.contains(&word))
}

fn is_vendored(name: &str) -> bool {
    name.to_lowercase().split('/').any(|folder| VENDOR_FOLDERS.contains(&folder))
}

/// With no build file every source is compiled, a library's own tests too. This offers a list without them.
pub fn sources(case: &Case) -> Option<Finding> {
    let snapshot = case.snapshot;
    if snapshot.system != System::Nvcc || case.project.lone.is_some() || !snapshot.manifest.sources.is_empty() {
        return None;
    }
    let has_main = |name: &str| snapshot.sources.0.get(name).is_some_and(|source| source.defines_main());
    let (error, failed) = case.errors.iter().find_map(|error| {
        let file = error.file.as_deref()?;
        let is_suspect = !has_main(file) && (is_extra(file) || is_vendored(file));
        (is_suspect && error.missing_header().is_some()).then_some((error, file))
    })?;
    let is_left_out = |name: &str| {
        let is_beside_failed = !is_extra(failed) && folder_of(name) == folder_of(failed);
        !has_main(name) && (is_extra(name) || is_beside_failed)
    };
    let (left_out, kept): (Vec<_>, Vec<_>) = snapshot.compiled.iter().partition(|name| is_left_out(name));
    if left_out.is_empty() || kept.is_empty() {
        return None;
    }
    // A pattern also takes the files that are added later, so it is used wherever nothing in its folder is left out.
    let mut patterns = BTreeSet::new();
    for name in kept {
        if left_out.iter().any(|other| folder_of(other) == folder_of(name)) {
            patterns.insert(name.clone());
        } else {
            let folder = name.strip_suffix(file_name(name)).unwrap_or_default();
            patterns.insert(format!("{folder}*.{}", name.rsplit('.').next().unwrap_or_default()));
        }
    }
    let message = format!(
        "{failed} needs {}. It is compiled only because the project has no build file, so every source is.",
        error.missing_header()?
    );
    let fix =
        format!("If the program does not need it, set sources to {}.", Vec::from_iter(patterns.clone()).join(" "));
    let steps = patterns.into_iter().map(|pattern| Step::Set(Setting::Source(pattern)));
    let finding = Finding::new(Severity::Error, Code::UnneededSources, message, fix);
    Some(finding.at(error.file.clone().zip(error.line)).offering(Remedy::new("Build only those sources", steps)))
}

/// Each architecture that a project names is compiled anew, and a target runs only one.
pub fn architectures(case: &Case, machine: &Machine) -> Option<Finding> {
    let own = machine.arch.as_ref()?;
    let others: BTreeSet<_> =
        case.architectures.iter().filter(|number| Some(**number) != architecture_number(own)).collect();
    let is_chosen = !case.snapshot.manifest.architectures.is_empty();
    if others.len() < 2 || is_chosen || !case.errors.is_empty() || !machine.accepts_own_architecture() {
        return None;
    }
    let listed: Vec<_> = others.iter().map(|number| format!("sm_{number}")).collect();
    let message = format!("The project compiles its kernels for {}, and this target is {own}.", listed.join(", "));
    let fix = "Builds are quicker for the target's architecture alone.";
    let remedy = setting("Build for this target alone".into(), Setting::Architecture(NATIVE.into()));
    Some(Finding::new(Severity::Note, Code::UnneededArchitectures, message, fix).offering(remedy))
}
