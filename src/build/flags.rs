//! What a project's settings mean to the compilers of one target.

use crate::config::manifest::{Manifest, NATIVE};
use crate::cuda::Configuration;
use crate::cuda::machine::{Machine, architecture_number};
use crate::project::snapshot::Snapshot;

/// Has `probe.h` catch printf with a macro, where the PTX is not rewritten.
pub const PRINTF_MACRO_FLAG: &str = "-DKERNELPAD_PRINTF_MACRO";

pub struct Inputs<'a> {
    pub snapshot: &'a Snapshot,
    /// With those of the configuration folded in.
    pub settings: &'a Manifest,
    pub machine: &'a Machine,
    pub configuration: Configuration,
    /// The support folder's name.
    pub support: &'a str,
    pub probed: bool,
    /// A Jetson does, until it has passed a self-test of the PTX step.
    pub uses_printf_macro: bool,
}

/// The flags that let nvcc use the host compiler. Kernelpad's own code needs them too.
pub fn host_compiler_flags(settings: &Manifest) -> Vec<String> {
    let chosen = Some(&settings.host_compiler).filter(|name| !name.is_empty()).map(|name| format!("-ccbin={name}"));
    chosen
        .into_iter()
        .chain(settings.flags.iter().filter(|flag| flag.ends_with("-allow-unsupported-compiler")).cloned())
        .collect()
}

pub fn probe_version_flag(machine: &Machine) -> String {
    format!("-DKERNELPAD_CUDA={}", machine.cuda)
}

impl Inputs<'_> {
    /// The project's choice, else the target's. Empty for nvcc's default.
    pub fn architectures(&self) -> Vec<&str> {
        let own = self.machine.arch.as_deref();
        match &self.settings.architectures[..] {
            [] => own.into_iter().collect(),
            listed => listed.iter().filter_map(|arch| if arch == NATIVE { own } else { Some(arch) }).collect(),
        }
    }

    pub fn architecture_flags(&self) -> Vec<String> {
        let with_ptx = |arch: &&str| {
            let virtual_arch = arch.replace("sm_", "compute_");
            format!("-gencode=arch={virtual_arch},code=[{arch},{virtual_arch}]")
        };
        match &self.architectures()[..] {
            [only] => vec![format!("-arch={only}")],
            several => several.iter().map(with_ptx).collect(),
        }
    }

    /// Whether the code that the target's GPU will run is for a GPU before Volta.
    pub fn is_before_volta(&self) -> bool {
        let fitting = 70..=self.machine.gpu_architecture.unwrap_or(u32::MAX);
        let numbers: Vec<_> = self.architectures().into_iter().filter_map(architecture_number).collect();
        !numbers.is_empty() && !numbers.iter().any(|number| fitting.contains(number))
    }

    /// From CUDA 11.2, nvcc can preprocess for the host and the device at once. With several architectures it would
    /// compile them all at once too, which a small board has no memory for.
    pub fn threads_flag(&self) -> Option<String> {
        let decides = |flag: &String| {
            ["-t", "--threads", "-gencode", "--generate-code"].iter().any(|start| flag.starts_with(start))
        };
        let is_open = self.architectures().len() <= 1 && !self.settings.flags.iter().any(decides);
        (self.machine.has_threads_option && is_open).then(|| "--threads=2".into())
    }

    pub fn defines(&self) -> impl Iterator<Item = String> {
        self.settings.defines.iter().map(|define| format!("-D{define}"))
    }

    pub fn libraries(&self) -> impl Iterator<Item = String> {
        self.settings.libraries.iter().map(|name| format!("-l{name}"))
    }

    pub fn nvcc_flags(&self) -> impl Iterator<Item = String> {
        let compiler = host_compiler_flags(self.settings).into_iter().filter(|flag| flag.starts_with("-ccbin"));
        compiler.chain(self.settings.flags.iter().cloned())
    }

    /// `root` leads to the folder that holds the support folder, and ends in `/`.
    pub fn probe_flags(&self, root: &str) -> Vec<String> {
        let header = format!("{root}{}/probe/probe.h", self.support);
        let mut flags = Vec::new();
        if self.probed {
            flags.extend([probe_version_flag(self.machine), "-include".into(), header]);
            if self.uses_printf_macro {
                flags.push(PRINTF_MACRO_FLAG.into());
            }
        }
        flags
    }
}
