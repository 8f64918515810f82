//! Compiles the editor's text in a project that has its own build, with the commands that the build last used.
//!
//! Only a compiler is run, never CMake, Make or a recipe. It reads the copy of builds ahead, and its output is dropped.

use std::collections::{BTreeSet, HashSet};
use std::time::Instant;

use super::commands::{self, CompileCommands, is_source_word};
use crate::config::system::System;
use crate::cuda::diagnostics::{self, Diagnostic};
use crate::finding::{Code, Failure, Result, Severity};
use crate::host::Script;
use crate::job::{Event, Job};
use crate::project::snapshot::{Edits, Snapshot};
use crate::project::{AHEAD_PREFIX, Locator, Project, folder_of};
use crate::remote::Session;
use crate::remote::copies::RemoteCopy;
use crate::remote::sync::{self, Destination};
use crate::remote::upload::{self, Contents};
use crate::words::file_name;

/// A pause in typing should not cost a whole build.
const MOST_SOURCES: usize = 8;
/// Options that name a file to write, and those that write one under a name of their own.
const OUTPUT_OPTIONS: &str = "-o --output-file -MF -MT -MQ --dependency-output --dependency-target-name -odir \
    --output-directory -keep-dir --keep-dir -time --time";
const OUTPUT_SWITCHES: &str = "-MD -MMD -MP --generate-dependencies-with-compile -keep --keep -save-temps \
    --save-temps --generate-nonsystem-dependencies-with-compile -run --run -shared --shared -lib --lib";
/// Options whose value is for another tool, and so is neither a source nor an option of the compiler's own.
const PASSING_OPTIONS: &str = "-Xcompiler --compiler-options -Xlinker --linker-options -Xnvlink --nvlink-options \
    -Xarchive --archive-options -Xptxas --ptxas-options -Xcudafe -Xfatbin -Xassembler -Xpreprocessor -Xclang";
/// With one of these, a compiler stops before linking.
const COMPILE_SWITCHES: &str = "-c --compile -dc --device-c -dw --device-w -S -ptx --ptx -cubin --cubin -fatbin \
    --fatbin -optix-ir --optix-ir";

pub struct Replay<'a> {
    pub session: &'a Session,
    pub project: &'a Project,
    pub edits: &'a Edits,
    /// The sources and headers that are to be judged.
    pub files: &'a [String],
    pub asked: Instant,
    pub job: &'a Job,
}

pub struct Replayed {
    /// If not, the events have said why.
    pub compiles: bool,
    /// The sources that were compiled, and the project's headers that they include.
    pub judged: BTreeSet<String>,
}

impl Replay<'_> {
    /// Returns `None` where there is nothing new to compile.
    pub fn compile(&self) -> Result<Option<Replayed>> {
        self.compile_if_new().inspect_err(|_| self.session.newest.abandon(self.asked))
    }

    fn compile_if_new(&self) -> Result<Option<Replayed>> {
        let Self { session, project, job, .. } = *self;
        let to = Destination { is_ahead: true, ..Destination::of(session, project) };
        let mut has_begun = false;
        for _ in 0..upload::MOST_ATTEMPTS {
            let snapshot = project.snapshot_with(None, self.edits, &job.cancel)?;
            if snapshot.system == System::Nvcc {
                return Ok(None);
            }
            let commands = CompileCommands::fetch(session, project, &snapshot, &job.cancel)?;
            let sources = sources_for(self.files, &snapshot, &commands);
            if !has_begun {
                let program = format!("{}/{} as typed", to.folder, snapshot.contents_key());
                if sources.is_empty() || !session.newest.claim_ahead(program, self.asked, &job.cancel) {
                    return Ok(None);
                }
                job.emit(Event::Stage("Compiling as typed".into()));
                has_begun = true;
            }
            let mut calls = Script::new(commands::SCRIPT);
            calls.call("load", ["ownership", "building"]).call("use_scratch", [""; 0]);
            for (number, source) in sources.iter().enumerate() {
                calls.call("replay", std::iter::once(number.to_string()).chain(replayed(source, &commands)));
            }
            if let Some(lines) = self.send_and_run(&to, &snapshot, &calls)? {
                let compiles = self.report(&lines, &sources, &snapshot, &commands)?;
                let judged = sources.iter().flat_map(|source| snapshot.read_by(source)).cloned().collect();
                return Ok(Some(Replayed { compiles, judged }));
            }
        }
        Err(upload::kept_changing())
    }

    /// Returns what the script printed, or `None` where it has to be tried again.
    fn send_and_run(&self, to: &Destination, snapshot: &Snapshot, calls: &Script) -> Result<Option<Vec<String>>> {
        let Self { session, project, edits, job, .. } = *self;
        let mut shell = to.begin(session, job)?;
        let copy = session.copies.take(&to.name()).map_or_else(|| sync::survey(session, to, job), Ok)?;
        let contents = Contents { project, snapshot, edits, misread: &HashSet::new() };
        let Some(upload) = upload::pack(session, &contents, to, copy)? else { return Ok(None) };
        shell.go_on(upload.receiving_script(session).append(calls).call("echo", ["replayed"]))?;
        shell.upload(upload.archive)?;
        shell.send_heartbeats();
        let mut lines = Vec::new();
        let followed = shell.for_each_line(None, |line| lines.push(line.to_owned()));
        // Even if the next key has cancelled this, the copy is known for the next time.
        if let Some(stamp) = lines.iter().find_map(|line| line.strip_prefix("stamp ")) {
            session.copies.put(&to.name(), RemoteCopy { stamp: stamp.into(), ..upload.copy });
        }
        followed?;
        match lines.last().map(String::as_str) {
            Some("replayed") => Ok(Some(lines)),
            Some("stale") => Ok(None),
            Some("unsupported") => {
                session.support.forget();
                Ok(None)
            }
            _ => Err(shell.failure("compile the editor's text")),
        }
    }

    /// Emits the diagnostics, and returns whether every source compiled.
    fn report(
        &self,
        lines: &[String],
        sources: &[&String],
        snapshot: &Snapshot,
        commands: &CompileCommands,
    ) -> Result<bool> {
        let locator = Locator::new(snapshot);
        let mut reported = HashSet::new();
        let mut compiles = true;
        for (number, source) in sources.iter().enumerate() {
            let prefix = format!("log {number} ");
            let log: Vec<_> = lines.iter().filter_map(|line| line.strip_prefix(&prefix)).collect();
            let in_project = |path: &str| {
                let whole = commands.by_source[*source].whole_path(&path.replacen(AHEAD_PREFIX, "", 1));
                let name = commands.name_in_project(&whole).filter(|name| snapshot.hashes.contains_key(name));
                name.or_else(|| locator.in_project(path))
            };
            let mut found = diagnostics::parse(&log.join("\n"), in_project);
            if !lines.contains(&format!("made {number}")) {
                compiles = false;
                if !found.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
                    let said = log.last().copied().unwrap_or("the compiler gave no reason");
                    return Err(Failure::new(Code::TargetError, said, "Build the project."));
                }
            }
            found.retain(|diagnostic| reported.insert(diagnostic.clone()));
            for diagnostic in found {
                // An error of ptxas has no line, and is still this file's.
                let file = diagnostic.file.clone().or(Some(source.to_string()));
                self.job.emit(Event::Diagnostic(Diagnostic { file, ..diagnostic }));
            }
        }
        Ok(compiles)
    }
}

/// The files that have a command, and for each of the others a source that includes it.
fn sources_for<'a>(files: &[String], snapshot: &'a Snapshot, commands: &'a CompileCommands) -> Vec<&'a String> {
    let mut sources: Vec<_> =
        files.iter().filter_map(|file| commands.by_source.keys().find(|source| *source == file)).collect();
    for file in files {
        let reads_file = |source: &&String| snapshot.read_by(source).contains(file);
        if !sources.iter().any(reads_file) {
            sources.extend(commands.by_source.keys().find(reads_file));
        }
    }
    sources.truncate(MOST_SOURCES);
    sources
}

/// Returns the folder to compile in, followed by a command that compiles only `source` and names no output.
fn replayed(source: &str, commands: &CompileCommands) -> Vec<String> {
    let command = &commands.by_source[source];
    let in_ahead_copy = |word: &str| {
        let project = &commands.project_folder;
        word.replace(&format!("/{project}/src"), &format!("/{project}/{AHEAD_PREFIX}src"))
    };
    let mut words = vec![in_ahead_copy(&command.folder), command.compiler.clone()];
    // What the build has generated among the sources is only in the copy that it ran in.
    let mut real_folders = BTreeSet::new();
    let mut arguments = command.arguments.iter().peekable();
    let mut passed_on = PassedOn::default();
    while let Some(word) = arguments.next() {
        let (option, joined_value) = match word.split_once('=') {
            Some((option, value)) => (option, Some(value)),
            None => (word.as_str(), None),
        };
        let is_object = [".o", ".a", ".so"].iter().any(|ending| word.ends_with(ending)) && !word.starts_with('-');
        if is_among(word, OUTPUT_OPTIONS) {
            arguments.next();
        } else if is_among(option, PASSING_OPTIONS) {
            let Some(value) = joined_value.or_else(|| arguments.next().map(String::as_str)) else { break };
            let Some(value) = passed_on.without_outputs(value) else { continue };
            real_folders.extend(value.strip_prefix("-I").map(|folder| command.whole_path(folder)));
            if joined_value.is_some() {
                words.push(format!("{option}={}", in_ahead_copy(&value)));
            } else {
                words.extend([word.clone(), in_ahead_copy(&value)]);
            }
        } else if is_source_word(word) && words.last().is_none_or(|last| last != "-include") {
            let path = command.whole_path(word);
            if commands.name_in_project(&path).is_some_and(|name| name == source) {
                real_folders.insert(folder_of(&path).to_owned());
                words.push(in_ahead_copy(word));
            }
        } else if !is_object && !writes_file(word, command.is_nvcc()) {
            let folder =
                if word == "-I" { arguments.peek().map(|next| next.as_str()) } else { word.strip_prefix("-I") };
            real_folders.extend(folder.map(|folder| command.whole_path(folder)));
            words.push(in_ahead_copy(&without_stand_in(word, commands)));
        }
    }
    real_folders.retain(|folder| commands.name_in_project(folder).is_some());
    words.extend(real_folders.iter().map(|folder| format!("-I{folder}")));
    if !words.iter().any(|word| is_among(word, COMPILE_SWITCHES)) {
        words.push("-c".into());
    }
    words
}

/// Reads the values that are passed on to another tool, as in `-Xcompiler -MF,a.d`.
#[derive(Default)]
struct PassedOn {
    /// The last word named an output, whose name may come in the next value.
    awaits_file_name: bool,
}

impl PassedOn {
    /// A value may hold several words, between commas or spaces. Returns `None` if none of them is left.
    fn without_outputs(&mut self, value: &str) -> Option<String> {
        // Its commas are its own.
        if value.replace('\\', "").starts_with("-Wp,-M") {
            return None;
        }
        let mut kept = String::new();
        for piece in value.split_inclusive([',', ' ']) {
            let word = piece.trim_end_matches([',', ' ']);
            if !self.awaits_file_name && !writes_file(word, false) {
                kept += piece;
            }
            if !word.is_empty() {
                self.awaits_file_name = is_among(word, OUTPUT_OPTIONS);
            }
        }
        let kept = kept.trim_end_matches([',', ' ']);
        if kept.is_empty() { None } else { Some(kept.into()) }
    }
}

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// Whether this one word asks for an output.
fn writes_file(word: &str, is_for_nvcc: bool) -> bool {
    let option = word.split('=').next().unwrap_or_default();
    let is_joined = !is_for_nvcc && ["-o", "-MF", "-Wp,-M"].iter().any(|start| word.starts_with(start));
    is_joined || is_among(option, OUTPUT_OPTIONS) || is_among(option, OUTPUT_SWITCHES)
}

/// CMake may tell nvcc to use `compiler.sh` as the host compiler, which works only within a build.
fn without_stand_in(word: &str, commands: &CompileCommands) -> String {
    if !(word.contains(&commands.project_folder) && folder_of(word).ends_with("/toolkit/bin")) {
        return word.into();
    }
    match word.split_once('=') {
        Some((option, path)) => format!("{option}={}", file_name(path)),
        None => file_name(word).into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::build::commands::CompileCommand;

    #[test]
    fn a_replay_compiles_one_source_of_the_second_copy_and_writes_nothing() {
        for (compiler, recorded, expected) in [
            ("nvcc", "-O2 a.cu b.cu x.o -o app -lm --keep", "-O2 a.cu -lm -I/r/p-1/src -c"),
            (
                "nvcc",
                "-I /r/p-1/src/inc -MD -MT a.o -MF a.d -ccbin=/r/p-1/build/k/toolkit/bin/cc -dc /r/p-1/src/a.cu -o=a.o",
                "-I /r/p-1/kernelpad-ahead.src/inc -ccbin=cc -dc /r/p-1/kernelpad-ahead.src/a.cu -I/r/p-1/src \
                    -I/r/p-1/src/inc",
            ),
            ("nvcc", "-Xcompiler -MMD -c a.cu", "-c a.cu -I/r/p-1/src"),
            ("nvcc", "-Xcompiler -MF -Xcompiler a.d -Xcompiler -Wall a.cu", "-Xcompiler -Wall a.cu -I/r/p-1/src -c"),
            ("nvcc", "-Xcompiler=-MMD -Xcompiler=-MF -Xcompiler=a.d -c a.cu", "-c a.cu -I/r/p-1/src"),
            ("nvcc", "-Xcompiler=-Wall,-MMD,-MP -c a.cu", "-Xcompiler=-Wall -c a.cu -I/r/p-1/src"),
            ("nvcc", "--compiler-options -MF,a.d,-g,-DA=1 a.cu", "--compiler-options -g,-DA=1 a.cu -I/r/p-1/src -c"),
            ("nvcc", "-Xcompiler=-Wp\\,-MD\\,a.d -c a.cu", "-c a.cu -I/r/p-1/src"),
            ("nvcc", "-Xlinker x.a -Xlinker -shared a.cu", "-Xlinker x.a a.cu -I/r/p-1/src -c"),
            ("g++", "-Wp,-MD,a.d -oa.o -I/usr/x -c a.cu", "-I/usr/x -c a.cu -I/r/p-1/src"),
        ] {
            let arguments = recorded.split(' ').map(String::from).collect();
            let mut commands = CompileCommands { project_folder: "p-1".into(), ..CompileCommands::default() };
            let command = CompileCommand { folder: "/r/p-1/src".into(), compiler: compiler.into(), arguments };
            commands.by_source.insert("a.cu".into(), command);
            let words = replayed("a.cu", &commands).join(" ");
            assert_eq!(words, format!("/r/p-1/kernelpad-ahead.src {compiler} {expected}"));
        }
    }
}
