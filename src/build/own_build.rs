//! A build by the project's own CMake, Make or command, with `native/scripts/compiler.sh` standing
//! in for its compilers.

use super::flags::{Inputs, probe_version_flag};
use super::plan::{Plan, Step};
use crate::config::system::{Arguments, OwnBuild, System};
use crate::cuda::Configuration;
use crate::hash::key_of;
use crate::host::{RemotePath, Script};

impl Inputs<'_> {
    /// `root` holds the support folder.
    pub fn own_plan(&self, build: &OwnBuild, root: &RemotePath) -> Plan {
        let mut arguments = vec![build.function.to_owned()];
        if self.snapshot.system == System::Cmake {
            arguments.extend(self.cmake_options());
        }
        match build.arguments {
            Arguments::Options => arguments.extend(self.settings.options.clone()),
            Arguments::Command => arguments.push(self.settings.command.clone()),
        }
        let variables = self.variables(root);
        let search_paths = [("CPATH", &self.settings.include), ("LIBRARY_PATH", &self.settings.library_paths)];

        // Each configuration has a key of its own, which outlasts any edit.
        let nesting = self.snapshot.nesting.join("/");
        let python = if self.snapshot.runs_python { self.settings.python.as_str() } else { "" };
        let chosen = arguments.iter().chain(&variables).chain(search_paths.iter().flat_map(|(_, folders)| *folders));
        let key = key_of(chosen.map(String::as_str).chain([&self.machine.nvcc, self.support, &nesting, python]));

        let mut settings = Script::new("");
        settings.call("set_variables", variables);
        for (variable, folders) in search_paths {
            settings.call("search_first", std::iter::once(variable).chain(folders.iter().map(String::as_str)));
        }
        if self.snapshot.system == System::Python {
            settings.call("count_only_python_inputs", [""; 0]);
        }
        Plan::Own { settings, build: Step { key, title: build.title.into(), arguments } }
    }

    /// What CMake is told before the project's own options.
    fn cmake_options(&self) -> Vec<String> {
        let has_preset = self.settings.options.iter().any(|option| option.starts_with("--preset"));
        let mut options = Vec::new();
        // A variable on the command line would override the preset's. CMake's Release would turn asserts off, which is
        // for the project to decide, so `compiler.sh` optimises instead.
        if !has_preset && self.configuration == Configuration::Debug {
            options.push("-DCMAKE_BUILD_TYPE=Debug".to_owned());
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
        options
    }

    /// What `compiler.sh` reads.
    fn variables(&self, root: &RemotePath) -> Vec<String> {
        let flag = |is_set: bool| if is_set { vec!["yes".to_owned()] } else { Vec::new() };
        let mut probe_flags = self.probe_flags(&format!("{root}/"));
        // The driver's stand-in sees the launches of a Python program, so its kernels need no header.
        if self.snapshot.system == System::Python && self.probed {
            probe_flags = vec![probe_version_flag(self.machine)];
        }
        let lists = [
            ("DEBUG", flag(self.configuration == Configuration::Debug)),
            ("OPTIMISES", flag(self.configuration == Configuration::Release && self.snapshot.system == System::Cmake)),
            ("ARCH", self.architecture_flags()),
            ("FORCES_ARCH", flag(!self.settings.architectures.is_empty())),
            ("GPU", vec![self.machine.gpu_number()]),
            ("HOST_COMPILER", vec![self.settings.host_compiler.clone()]),
            ("DEFINES", self.defines().collect()),
            ("LIBRARIES", self.libraries().collect()),
            ("NVCC_FLAGS", self.nvcc_flags().collect()),
            ("PROBE_FLAGS", probe_flags),
        ];
        lists.iter().map(|(name, words)| format!("KERNELPAD_{name}={}", words.join("\n"))).collect()
    }
}
