//! Headers that the compiler did not find.

use std::collections::BTreeMap;
use std::path::Path;

use super::{Case, setting, sought};
use crate::config::system::System;
use crate::cuda::diagnostics::Diagnostic;
use crate::cuda::mending::uses_cutil;
use crate::finding::{Code, Finding, Severity};
use crate::project::INCLUDE_FOLDERS;
use crate::project::folder_of;
use crate::remedy::{Mending, Remedy, Setting, Step};

const STAND_INS: [(&str, &str); 4] = [
    ("helper_cuda.h", include_str!("../../../native/stand-ins/helper_cuda.h")),
    ("helper_functions.h", include_str!("../../../native/stand-ins/helper_functions.h")),
    ("cutil.h", include_str!("../../../native/stand-ins/cutil.h")),
    ("cutil_inline.h", include_str!("../../../native/stand-ins/cutil.h")),
];
const WINDOWS_ONLY: [&str; 6] = ["windows.h", "conio.h", "tchar.h", "direct.h", "io.h", "stdafx.h"];
const WELL_KNOWN: &str = "assert.h ctype.h float.h limits.h math.h stdint.h stdio.h stdlib.h string.h time.h algorithm \
    cmath cstdio cstdlib fstream iostream string vector cuda.h cuda_runtime.h cuda_runtime_api.h cublas_v2.h curand.h \
    device_launch_parameters.h sys/stat.h sys/time.h sys/types.h GL/gl.h GL/glew.h GL/glut.h";

pub fn check(case: &Case, on_target: &dyn Fn(&str) -> Option<String>) -> Vec<Finding> {
    let missed = case.errors.iter().filter_map(|error| Some((error.missing_header()?, *error)));
    let by_place: BTreeMap<_, _> = missed.map(|(header, error)| ((header, &error.file), error)).collect();
    let explained = by_place.iter().filter_map(|((header, _), error)| explain(case, header, error, on_target));
    explained.collect()
}

fn explain(
    case: &Case,
    header: &str,
    error: &Diagnostic,
    on_target: &dyn Fn(&str) -> Option<String>,
) -> Option<Finding> {
    let file = error.file.as_ref().filter(|file| case.snapshot.sources.0.contains_key(*file))?;
    let finding = |code, message: String, fix: &str| {
        Finding::new(Severity::Error, code, message, fix).at(Some(file.clone()).zip(error.line))
    };
    if let Some(right) = true_spelling(case, file, header) {
        let replace = |open: char, close: char| Step::Replace {
            file: file.clone(),
            from: format!("{open}{header}{close}"),
            to: format!("{open}{right}{close}"),
        };
        let message = format!("{header} is spelled {right} on the target.");
        let fix = "Linux tells capital letters from small ones, and parts folders only with /.";
        let remedy = Remedy::new(format!("Write {right}"), [replace('"', '"'), replace('<', '>')]);
        return Some(finding(Code::HeaderSpelling, message, fix).offering(remedy));
    }
    let is_from_samples = header.starts_with("helper_");
    let mut folder = folder_here(case, header);
    if folder.is_none() && is_from_samples {
        folder = on_target(header);
    }
    if let Some(folder) = folder {
        let message = format!("{header} is in {folder}, where the compiler does not look.");
        let remedy = setting(format!("Look for headers in {folder}"), Setting::Include(folder));
        return Some(finding(Code::MissingHeader, message, "Add that folder to the include paths.").offering(remedy));
    }
    let stand_in = stand_in(case, header);
    Some(if is_from_samples {
        let fix = "Add the samples' Common folder to the include paths, \
                   or use a header of your own with the calls that you need.";
        finding(Code::MissingHeader, format!("{header} belongs to NVIDIA's CUDA samples, not to the toolkit."), fix)
            .offering(stand_in)
    } else if header.starts_with("cutil") {
        let message = format!("{header} belonged to NVIDIA's samples until CUDA 5, and no toolkit has it.");
        if stand_in.is_none() || case.snapshot.sources.0.values().any(|source| uses_cutil(source.code())) {
            finding(Code::MissingHeader, message, "Its error checks and timers are easily replaced.").offering(stand_in)
        } else {
            let remedy = Remedy::new("Remove the #include", [Step::Mend(file.clone(), Mending::NoCutil)]);
            finding(Code::MissingHeader, message, "This program uses nothing from it.").offering(remedy)
        }
    } else if WINDOWS_ONLY.iter().any(|name| name.eq_ignore_ascii_case(header)) {
        let fix = "Put it, and the calls that need it, between #ifdef _WIN32 and #endif.";
        finding(Code::MissingHeader, format!("{header} exists only on Windows."), fix)
    } else {
        return None;
    })
}

/// The offer to add Kernelpad's small version of a header from NVIDIA's samples.
fn stand_in(case: &Case, header: &str) -> Option<Remedy> {
    let (_, text) = STAND_INS.iter().find(|(name, _)| *name == header)?;
    let mut steps = vec![Step::Create { file: header.into(), text }];
    if case.snapshot.system != System::Nvcc {
        steps.push(Step::Set(Setting::Include(".".into())));
    }
    Some(Remedy::new(format!("Add a small {header}"), steps))
}

/// The header as its file is named, where that differs in letter case or slashes.
fn true_spelling(case: &Case, includer: &str, header: &str) -> Option<String> {
    let parts: Vec<_> = header.split(['/', '\\']).filter(|part| !part.is_empty()).collect();
    let on_disk = |folder: &str| {
        let mut spelled: Vec<String> = Vec::new();
        for part in &parts {
            let entries = std::fs::read_dir(case.project.folder.join(folder).join(spelled.join("/"))).ok()?;
            let names = entries.flatten().filter_map(|entry| entry.file_name().into_string().ok());
            let fitting = names.chain([".".into(), "..".into()]).filter(|name| name.eq_ignore_ascii_case(part));
            spelled.push(fitting.max_by_key(|name| name == part)?);
        }
        Some(spelled.join("/"))
    };
    let searched = case.snapshot.manifest.include.iter().chain(&case.snapshot.outside_folders).map(String::as_str);
    let folders = [folder_of(includer)].into_iter().chain(searched).chain(INCLUDE_FOLDERS);
    let with_slashes = parts.join("/");
    let well_known = WELL_KNOWN.split(' ').find(|name| name.eq_ignore_ascii_case(&with_slashes)).map(str::to_owned);
    let found = folders.filter(|folder| !folder.starts_with('/')).find_map(on_disk);
    let right = found.or(well_known).unwrap_or(with_slashes);
    if right == header || header.starts_with('/') { None } else { Some(right) }
}

/// A folder that has the header: one above the project that the build searches, one of the project's, or one that
/// NVIDIA's samples keep above theirs.
fn folder_here(case: &Case, header: &str) -> Option<String> {
    let ending = format!("/{header}");
    let own = case
        .snapshot
        .hashes
        .keys()
        .filter_map(|name| if name == header { Some(".") } else { name.strip_suffix(&ending) });
    let above = (1..=4)
        .flat_map(|depth| ["Common", "common/inc", "common"].map(|name| format!("{}{name}", "../".repeat(depth))));
    let has_it = |folder: &String| case.project.folder.join(Path::new(folder)).join(header).is_file();
    let folders = sought::include_folders(case).into_iter().chain(own.map(str::to_owned)).chain(above);
    folders.filter(|folder| !case.snapshot.manifest.include.contains(folder)).find(has_it)
}
