//! A build by the project's own CMake, Make or command, with `native/scripts/compiler.sh` standing
//! in for its compilers.

use super::flags::Inputs;
use super::plan::{Plan, Step};
use crate::config::manifest::{self, System};
use crate::cuda::Configuration;
use crate::cuda::build_files::is_build_file;
use crate::hash::key_of;
use crate::host::{RemotePath, Script};
use crate::project::is_compiled;

pub const SCRIPT: &str = include_str!("../../native/scripts/own_build.sh");

impl Inputs<'_> {
    /// `root` holds the support folder.
    pub fn own_plan(&self, root: &RemotePath) -> Plan {
        let (snapshot, settings) = (self.snapshot, self.settings);
        let (title, command): (_, Vec<_>) = match snapshot.system {
            System::Cmake => ("with CMake", ["with_cmake".into()].into_iter().chain(self.cmake_options()).collect()),
            System::Make => ("with Make", ["with_make".into()].into_iter().chain(settings.options.clone()).collect()),
            _ => ("with the project's command", vec!["with_command".into(), settings.command.clone()]),
        };
        let hashes = |is_wanted: fn(&str) -> bool| {
            key_of(snapshot.hashes.iter().filter(|(name, _)| is_wanted(name)).flat_map(|(name, hash)| [name, hash]))
        };
        let (rules, variables) = (hashes(is_build_file), self.variables(root));
        // CMake follows its own files; Make does not notice that its rules have changed.
        let unnoticed = if snapshot.system == System::Cmake { "" } else { &rules };
        let fixed = [&self.machine.nvcc, self.support, unnoticed, &snapshot.nesting.join("/")];
        let chosen = command.iter().chain(&variables).chain(&settings.include).chain(&settings.library_paths);
        let key = key_of(chosen.map(String::as_str).chain(fixed));
        let layout = key_of(snapshot.hashes.keys().filter(|name| is_compiled(name)).chain([&rules]));
        let contents = hashes(|name| name != manifest::FILE);
        let arguments = [contents, layout, self.support.into()].into_iter().chain(command).collect();

        let mut preparation = Script::new(SCRIPT);
        preparation.call("set_variables", variables);
        for (variable, folders) in [("CPATH", &settings.include), ("LIBRARY_PATH", &settings.library_paths)] {
            preparation.call("search_first", std::iter::once(variable).chain(folders.iter().map(String::as_str)));
        }
        Plan {
            objects: Vec::new(),
            last: Step { key, title: title.into(), arguments, inputs: Vec::new() },
            own: Some(preparation),
            program: None,
        }
    }

    fn cmake_options(&self) -> Vec<String> {
        let has_preset = self.settings.options.iter().any(|option| option.starts_with("--preset"));
        let mut options = Vec::new();
        // A variable on the command line would override the preset's.
        if !has_preset {
            let kind = if self.configuration == Configuration::Debug { "Debug" } else { "Release" };
            options.push(format!("-DCMAKE_BUILD_TYPE={kind}"));
        }
        let numbers = self.architectures().join(";").replace("sm_", "");
        let preset_decides = has_preset && self.settings.architectures.is_empty();
        if !numbers.is_empty() && !preset_decides {
            options.push(format!("-DCMAKE_CUDA_ARCHITECTURES={numbers}"));
        }
        let libraries = self.libraries().collect::<Vec<_>>().join(" ");
        if !libraries.is_empty() {
            options.push(format!("-DCMAKE_CUDA_STANDARD_LIBRARIES={libraries}"));
        }
        options.extend(self.settings.options.clone());
        options
    }

    /// What `compiler.sh` reads.
    fn variables(&self, root: &RemotePath) -> Vec<String> {
        let flag = |is_set: bool| Vec::from_iter(is_set.then(|| "yes".to_owned()));
        let lists = [
            ("DEBUG", flag(self.configuration == Configuration::Debug)),
            ("ARCH", self.architecture_flags()),
            ("FORCES_ARCH", flag(!self.settings.architectures.is_empty())),
            ("GPU", vec![self.gpu_number()]),
            ("HOST_COMPILER", vec![self.settings.host_compiler.clone()]),
            ("DEFINES", self.defines().collect()),
            ("LIBRARIES", self.libraries().collect()),
            ("NVCC_FLAGS", self.nvcc_flags().collect()),
            ("PROBE_FLAGS", self.probe_flags(&format!("{root}/"))),
        ];
        lists.iter().map(|(name, words)| format!("KERNELPAD_{name}={}", words.join("\n"))).collect()
    }
}
