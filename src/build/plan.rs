//! The commands that make a program. Which of them need running, the target decides from what they read last time.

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
    /// A hash of its command and of all else that could change its result, but for the text of the project's files.
    pub key: String,
    /// What it makes, for the log.
    pub title: String,
    /// What the target's script is given after the key.
    pub arguments: Vec<String>,
}

pub enum Plan {
    /// The objects may be compiled side by side. A lone source has none: `program` compiles it too.
    Nvcc { objects: Vec<Step>, program: Step, main_source: String, up_to_project: String },
    /// The project's own CMake, Make or command, after some settings for it.
    Own { settings: Script, build: Step },
}

impl Plan {
    pub fn is_own(&self) -> bool {
        matches!(self, Self::Own { .. })
    }

    pub fn steps(&self) -> Vec<&Step> {
        match self {
            Self::Nvcc { objects, program, .. } => objects.iter().chain([program]).collect(),
            Self::Own { build, .. } => vec![build],
        }
    }

    /// Names this plan over these contents, and so the program that it will make.
    pub fn key_with(&self, contents_key: &str) -> String {
        key_of(self.steps().iter().map(|step| step.key.as_str()).chain([contents_key]))
    }

    pub fn add_to(&self, script: &mut Script) {
        match self {
            Self::Own { settings, build } => {
                script
                    .call("load", ["record", "makeable", "outcome", "own_build"])
                    .append(settings)
                    .call("own_build", build.words());
            }
            Self::Nvcc { objects, program, up_to_project, .. } => {
                script.call("load", ["steps"]).define("plan_program", |script| {
                    script.call("step", program.words());
                });
                if objects.is_empty() {
                    script.call("build_with_nvcc", [up_to_project, "plan_program"]);
                    return;
                }
                script.define("plan_objects", |script| {
                    for object in objects {
                        script.call("step", object.words());
                    }
                });
                script.call("build_with_nvcc", [up_to_project, "plan_program", "plan_objects"]);
            }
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
        // A step's folder keeps its own notes in hidden files.
        let name = if stem.is_empty() || stem.starts_with('.') { "program" } else { stem };
        let cuda_files = sources.iter().filter(|name| extension(name) == "cu").count();
        let mut common = self.architecture_flags();
        common.extend(self.configuration.flags().iter().map(|flag| flag.to_string()));
        // Several .cu files may call each other's device functions.
        if cuda_files > 1 {
            common.push("-rdc=true".into());
        }
        common.extend(self.nvcc_flags());
        let folders = self.settings.library_paths.iter().map(|folder| format!("-L{folder}"));
        let linking: Vec<_> = folders.chain(self.libraries()).collect();

        // Any new name may be the header that an include now finds first, so the layout is part of every key.
        let layout = self.snapshot.layout_key();
        let step = |title: &str, output: &str, command: Vec<String>| {
            let arguments = [vec![output.to_owned()], command].concat();
            // The support folder's name stands for the toolkit, its surroundings and the probe.
            let key = key_of(arguments.iter().map(String::as_str).chain([self.support, &layout]));
            Step { key, title: title.into(), arguments }
        };
        let compile = |source: &str| self.compile_command(source, &common, cuda_files > 0);
        let mut objects = Vec::new();
        let program = if let [only] = sources {
            let mut command = compile(only);
            if self.settings.flags.is_empty() && linking.is_empty() {
                command.insert(0, "without_device_link".into());
            }
            step(only, name, [command, linking].concat())
        } else {
            for source in sources {
                objects.push(step(source, "object.o", [compile(source), vec!["-c".into()]].concat()));
            }
            // All that a link compiles is nvcc's own start-up code, and optimising that takes longer than the rest.
            let unoptimised = common.iter().filter(|flag| *flag != "-O2").cloned();
            step(name, name, [RUN_NVCC.into()].into_iter().chain(unoptimised).chain(linking).collect())
        };
        Plan::Nvcc { objects, program, main_source: sources[0].clone(), up_to_project: self.up_to_project() }
    }

    /// A function of `steps.sh` with its arguments, which end with the source.
    fn compile_command(&self, source: &str, common: &[String], program_has_kernels: bool) -> Vec<String> {
        let is_cuda = extension(source) == "cu";
        let mut words = vec![RUN_NVCC.into()];
        if self.probed && is_cuda {
            words = vec!["run_probed_nvcc".into(), self.machine.gpu_number()];
        }
        words.extend_from_slice(common);
        if is_cuda {
            words.extend(self.threads_flag());
        }
        // nvcc would end the value at a comma.
        words.extend(self.defines().map(|define| define.replace(',', r"\,")));
        words.extend(self.settings.include.iter().map(|folder| format!("-I{folder}")));
        words.extend(INCLUDE_FOLDERS.map(|folder| format!("-Xcompiler=-idirafter,{folder}")));
        if program_has_kernels && extension(source) != "c" {
            words.extend(self.probe_flags(&format!("{}../", self.up_to_project())));
        }
        // nvcc knows extensions only in lower case.
        if !source.ends_with(extension(source)) {
            words.push(if is_cuda { "-x=cu" } else { "-x=c++" }.into());
        }
        // A leading - or @ would make it an option.
        words.push(if source.starts_with(['-', '@']) { format!("./{source}") } else { source.into() });
        words
    }

    /// Paths stay relative, because nvcc expands `$` in them however they are quoted.
    fn up_to_project(&self) -> String {
        "../".repeat(self.snapshot.nesting.len() + 1)
    }
}
