//! A build or a run that failed over a file that was not sent, or that lies beside the program.

use std::collections::{BTreeMap, BTreeSet};

use super::named_files::{Unsent, complaints, offer_to_send, paths_in, paths_in_sources};
use super::{Case, setting};
use crate::cuda::diagnostics::normalised;
use crate::finding::{Code, Finding, Severity};
use crate::job::Job;
use crate::project::snapshot::Snapshot;
use crate::project::{Project, folder_of, relative};
use crate::remedy::Setting;
use crate::remote::Session;
use crate::remote::locate::ask;

const MOST_OFFERS: usize = 5;
/// How much of a run's output is searched. A program that went on for long after a complaint did without the file.
const LAST_BYTES: usize = 32 << 10;
const MOST_ASKED_OF_TARGET: usize = 500;

pub fn after_build(case: &Case) -> Vec<Finding> {
    let unsent = Unsent::new(case.project, case.snapshot);
    let mut places = BTreeMap::new();
    for line in complaints(case.log).iter().take(10 * MOST_OFFERS) {
        let paths: Vec<_> = paths_in(line).into_iter().map(|path| from_copy(path, case.remote_folder)).collect();
        // A tool that names the file which it was reading may mean a path from that file's folder.
        let readers = paths.iter().filter(|path| case.snapshot.hashes.contains_key(*path));
        let folders: Vec<_> = readers.map(|reader| folder_of(reader)).chain(["."]).collect();
        for path in &paths {
            let direct = folders.iter().find_map(|folder| unsent.at(folder, path));
            if let Some(name) = direct.or_else(|| unsent.ending_in(path)) {
                let error = case.errors.iter().find(|error| line.contains(&error.message));
                places.entry(name).or_insert(error.and_then(|error| error.file.clone().zip(error.line)));
            }
        }
    }
    let offer = |(name, place): (String, _)| {
        offer_to_send(case.project, Severity::Error, &format!("The build misses {name}"), name).at(place)
    };
    places.into_iter().take(MOST_OFFERS).map(offer).collect()
}

/// A whole path on the target as a path from the project's copy, which is in `remote_folder`.
pub(super) fn from_copy(path: &str, remote_folder: &str) -> String {
    if path.starts_with('/') { relative(&normalised(path), remote_folder) } else { path.into() }
}

/// A build that asks git for its version may fail, or go on with an empty one.
pub fn repository(case: &Case) -> Option<Finding> {
    if !case.missed_git {
        return None;
    }
    let levels_up = case.project.folder.ancestors().position(|folder| folder.join(".git").exists())?;
    let name = format!("{}.git", "../".repeat(levels_up));
    let severity = if case.errors.is_empty() { Severity::Warning } else { Severity::Error };
    let finding = |fix| Finding::new(severity, Code::FileNotSent, "The build runs git, and .git is not sent.", fix);
    // In a worktree or a submodule, .git is a file that points to a folder on this computer.
    if !case.project.folder.join(&name).is_dir() || case.snapshot.manifest.send.contains(&name) {
        return Some(finding("Give the build what it asks git for in kernelpad.toml, under options or defines."));
    }
    let fix = "Send it, with all its history, or give the build what it asks git for under options in kernelpad.toml.";
    Some(finding(fix).offering(setting(format!("Send {name}"), Setting::Send(name))))
}

/// A run that has ended by itself.
pub struct Run<'a> {
    pub project: &'a Project,
    pub snapshot: &'a Snapshot,
    /// The project's copy.
    pub remote_folder: &'a str,
    /// From the project's copy, or a whole path.
    pub working_folder: &'a str,
    /// The folder that it could be started in instead.
    pub program_folder: Option<&'a str>,
    pub arguments: &'a [String],
    /// The end of what its host code printed.
    pub output: &'a str,
    /// It failed, and no other cause was seen.
    pub is_unexplained_failure: bool,
}

/// Goes by the files that the program complained of. If it failed without naming one, as when it crashes on a null
/// `FILE *`, this goes by its arguments and the names in its sources.
pub fn after_run(run: &Run, session: &Session, job: &Job) -> Vec<Finding> {
    let unsent = Unsent::new(run.project, run.snapshot);
    let lines = complaints(&run.output[run.output.floor_char_boundary(run.output.len().saturating_sub(LAST_BYTES))..]);
    let complained: BTreeSet<_> = lines.iter().flat_map(|line| paths_in(line)).collect();
    let locate = |path: &str| {
        if path.starts_with('/') {
            return unsent.at(".", &from_copy(path, run.remote_folder));
        }
        unsent.at(run.working_folder, path).or_else(|| unsent.ending_in(path))
    };
    let names = complained.iter().filter_map(|path| locate(path)).collect();
    let severity = if run.is_unexplained_failure { Severity::Error } else { Severity::Warning };
    let findings = explain(run, severity, "The program could not open", &complained, names, session, job);
    if !findings.is_empty() || !run.is_unexplained_failure {
        return findings;
    }
    let arguments = run.arguments.iter().filter_map(|argument| argument.rsplit('=').next());
    let named: BTreeSet<_> = arguments.chain(paths_in_sources(&run.snapshot.sources)).collect();
    let names = named.iter().filter_map(|path| unsent.at(run.working_folder, path));
    let files = names.filter(|name| run.project.folder.join(name).is_file()).collect();
    // Here the cause is only inferred.
    explain(run, Severity::Warning, "The program may have failed for want of", &named, files, session, job)
}

/// `paths` are as the program has them. `unsent` are the names of those that this computer has.
fn explain(
    run: &Run,
    severity: Severity,
    observed: &str,
    paths: &BTreeSet<&str>,
    unsent: BTreeSet<String>,
    session: &Session,
    job: &Job,
) -> Vec<Finding> {
    let ask_about = |function, folders: &[&str], names: Vec<&str>| {
        if names.is_empty() {
            return Vec::new();
        }
        ask(session, function, &[folders, &names[..names.len().min(MOST_ASKED_OF_TARGET)]].concat(), job)
    };
    if let Some(program_folder) = run.program_folder {
        let file_names = paths.iter().copied().filter(|path| path.contains('.')).collect();
        if let Some(name) = ask_about("only_in_second", &[run.remote_folder, program_folder], file_names).first() {
            let message = format!("{observed} {name}, which lies beside the program and not in its working folder.");
            let fix = "Set start_beside_program = true in kernelpad.toml.";
            let remedy = setting("Start the program in its own folder".into(), Setting::StartBesideProgram);
            return vec![Finding::new(severity, Code::FileBesideProgram, message, fix).offering(remedy)];
        }
    }
    // An earlier run may have written it there.
    let absent = ask_about("absent_from", &[run.remote_folder], unsent.iter().map(String::as_str).collect());
    let offer = |name: String| offer_to_send(run.project, severity, &format!("{observed} {name}"), name);
    unsent.into_iter().filter(|name| absent.contains(name)).take(MOST_OFFERS).map(offer).collect()
}
