//! The nvcc commands that make a program. Each is named by a hash of all that goes into it, so a
//! result is reused exactly when it would come out the same, whatever any clock says.

use std::collections::BTreeSet;

use super::Request;
use super::flags::Inputs;
use crate::config::manifest;
use crate::finding::{Code, Failure, Result};
use crate::hash::key_of;
use crate::host::Script;
use crate::job::Job;
use crate::project::snapshot::Snapshot;
use crate::project::{INCLUDE_FOLDERS, extension, safe_file_name};
use crate::words::file_name;

const RUN_NVCC: &str = "run_nvcc";

pub struct Step {
    pub key: String,
    /// What it makes, for the log.
    pub title: String,
    pub arguments: Vec<String>,
    /// The project's files that it may read.
    pub inputs: Vec<String>,
}

pub struct Plan {
    /// These may run side by side. A lone source has none: `last` compiles it too.
    pub objects: Vec<Step>,
    pub last: Step,
    /// For a project's own build, of which `last` is the whole: what comes before it.
    pub own: Option<Script>,
    /// Its name, and its path within the project's folder on the target. An own build finds its programs afterwards.
    pub program: Option<(String, String)>,
}

impl Plan {
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.objects.iter().chain([&self.last])
    }

    pub fn add_to(&self, script: &mut Script) {
        if let Some(preparation) = &self.own {
            script.append(preparation).call("own_build", self.last.words());
            return;
        }
        for steps in [&self.objects[..], std::slice::from_ref(&self.last)].into_iter().filter(|it| !it.is_empty()) {
            script.define("plan", |script| steps.iter().for_each(|step| _ = script.call("step", step.words())));
            script.call("run_plan", ["plan"]);
        }
    }
}

impl Step {
    fn words(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.key).chain(&self.arguments)
    }
}

/// The sources of one program, the one with `main` first. Other files with a `main` are other programs.
pub fn sources(snapshot: &Snapshot, request: &Request, job: &Job) -> Result<Vec<String>> {
    let programs: Vec<_> =
        snapshot.compiled.iter().filter(|name| snapshot.sources.0[*name].defines_main()).cloned().collect();
    let main = request.choose(&programs, job)?;
    if snapshot.compiled.is_empty() && !snapshot.manifest.sources.is_empty() {
        let message = format!("sources in {} names no .cu or .cpp file.", manifest::FILE);
        return Err(Failure::new(Code::BadProject, message, "Write them from the project's folder, as in src/*.cu."));
    }
    if snapshot.compiled.is_empty() {
        return Err(Failure::new(
            Code::BadProject,
            "The folder has no .cu or .cpp file to build.",
            "Add one, or check that .gitignore does not hide it.",
        ));
    }
    // A source that another includes is compiled as part of that one.
    let included: BTreeSet<_> = snapshot.includes.values().flatten().collect();
    let shared = snapshot.compiled.iter().filter(|name| !programs.contains(name) && !included.contains(name));
    let sources: Vec<_> = main.into_iter().chain(shared).cloned().collect();
    match sources.iter().find(|name| safe_file_name(name) != **name) {
        Some(name) => Err(Failure::new(
            Code::UnsafeName,
            format!("nvcc would misread the name {name}."),
            "Rename it without $, `, \", \\ or a comma.",
        )),
        None if sources.is_empty() => Ok(snapshot.compiled[..1].to_vec()),
        None => Ok(sources),
    }
}

impl Inputs<'_> {
    pub fn plan(&self, sources: &[String]) -> Plan {
        let stem = file_name(&sources[0]).rsplit_once('.').map_or("", |(stem, _)| stem);
        let name = if matches!(stem, "" | "log" | "done" | "claimed" | "unprobed") { "program" } else { stem };
        let cuda_files = sources.iter().filter(|name| extension(name) == "cu").count();
        let common = self.architecture_flags().into_iter().chain(self.configuration.flags().map(str::to_owned));
        // Several .cu files may call each other's device functions.
        let common: Vec<_> =
            common.chain((cuda_files > 1).then(|| "-rdc=true".into())).chain(self.nvcc_flags()).collect();
        let folders = self.settings.library_paths.iter().map(|folder| format!("-L{folder}"));
        let linking: Vec<_> = folders.chain(self.libraries()).collect();
        let by_flags = self.snapshot.read_by_flags(&self.settings.flags);
        let compile = |source: &String, ending: &[String], output: &str| {
            let mut arguments = self.nvcc_command(source);
            arguments.extend(common.iter().cloned());
            arguments.extend(self.threads_flag().filter(|_| extension(source) == "cu"));
            // nvcc would end the value at a comma.
            arguments.extend(self.defines().map(|define| define.replace(',', r"\,")));
            arguments.extend(self.settings.include.iter().map(|folder| format!("-I{folder}")));
            arguments.extend(INCLUDE_FOLDERS.map(|folder| format!("-Xcompiler=-idirafter,{folder}")));
            if cuda_files > 0 && extension(source) != "c" {
                arguments.extend(self.probe_flags(&format!("{}../", self.up_to_project())));
            }
            // nvcc knows extensions only in lower case.
            let language = if extension(source) == "cu" { "-x=cu" } else { "-x=c++" };
            arguments.extend((!source.ends_with(extension(source))).then(|| language.into()));
            // A leading - or @ would make it an option.
            arguments.push(if source.starts_with(['-', '@']) { format!("./{source}") } else { source.clone() });
            arguments.extend_from_slice(ending);
            self.step(source, arguments, &self.snapshot.read_by(source) | &by_flags, output)
        };
        let (objects, last) = match sources {
            [only] => (Vec::new(), compile(only, &linking, name)),
            _ => {
                let objects: Vec<_> =
                    sources.iter().map(|source| compile(source, &["-c".into()], "object.o")).collect();
                let inputs = objects.iter().map(|step| self.output(&step.key, "object.o"));
                // All that a link compiles is nvcc's own start-up code, and optimising that takes longer than the rest.
                let unoptimised = common.iter().filter(|flag| *flag != "-O2").cloned();
                let arguments = [RUN_NVCC.into()].into_iter().chain(unoptimised).chain(inputs).chain(linking);
                let last = self.step(name, arguments.collect(), by_flags.clone(), name);
                (objects, last)
            }
        };
        Plan { objects, own: None, program: Some((sources[0].clone(), format!("build/{}/{name}", last.key))), last }
    }

    /// The function of `project.sh` that compiles `source`, with its own arguments.
    fn nvcc_command(&self, source: &str) -> Vec<String> {
        if self.probed && extension(source) == "cu" {
            vec!["run_probed_nvcc".into(), self.support.into(), self.gpu_number()]
        } else {
            vec![RUN_NVCC.into()]
        }
    }

    /// Paths stay relative, because nvcc expands `$` in them however they are quoted.
    fn up_to_project(&self) -> String {
        "../".repeat(self.snapshot.nesting.len() + 1)
    }

    fn output(&self, key: &str, name: &str) -> String {
        format!("{}build/{key}/{name}", self.up_to_project())
    }

    fn step(&self, title: &str, mut arguments: Vec<String>, read: BTreeSet<&String>, output: &str) -> Step {
        let Snapshot { hashes, nesting, .. } = self.snapshot;
        let is_linking = output != "object.o";
        let libraries = hashes.keys().filter(|name| is_linking && (name.ends_with(".a") || name.contains(".so")));
        let inputs: Vec<_> = read.into_iter().chain(libraries).cloned().collect();
        // The support folder's name stands for the toolkit, its surroundings and the probe.
        let setting = [self.support.into(), nesting.join("/"), output.into()];
        let key = key_of(arguments.iter().chain(inputs.iter().flat_map(|name| [name, &hashes[name]])).chain(&setting));
        arguments.extend(["-o".into(), self.output(&key, output)]);
        Step { key, title: title.into(), arguments, inputs }
    }
}
