//! The runner and the probe on a target: sent as source, and built there once for each toolkit.

use std::collections::HashSet;
use std::io;
use std::sync::Mutex;

use super::archive::header;
use crate::cancel::locked;
use crate::config::target::Target;
use crate::cuda::machine::Machine;
use crate::hash::key_of;
use crate::host::{RemotePath, Script};

macro_rules! native_files {
    ($($path:literal),* $(,)?) => {
        &[$(($path, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/native/", $path)))),*]
    };
}
pub(crate) use native_files;

const SOURCES: &[(&str, &str)] = native_files![
    "debugger/admit.h",
    "debugger/attach.sh",
    "debugger/nodes.gdb",
    "debugger/watch.cpp",
    "driver/compilers.cpp",
    "driver/exports.map",
    "driver/foreign.h",
    "driver/functions.h",
    "driver/graphs.h",
    "driver/hook.h",
    "driver/images.h",
    "driver/loading.h",
    "driver/services.h",
    "driver/stand_in.cpp",
    "probe/context.h",
    "probe/conversion.h",
    "probe/device_printf.h",
    "probe/device_printf_98.h",
    "probe/device_record.h",
    "probe/driver.h",
    "probe/driver_services.h",
    "probe/grid_counter.h",
    "probe/hooks.h",
    "probe/hooks_generated_code.h",
    "probe/interface.h",
    "probe/kernel.h",
    "probe/launches.h",
    "probe/layout.h",
    "probe/marker.cu",
    "probe/probe.h",
    "probe/ptx_test.cu",
    "probe/ring_test.cu",
    "probe/runner_link.h",
    "probe/runtime.cpp",
    "probe/state.h",
    "probe/timing.h",
    "ptx/edits.h",
    "ptx/main.cpp",
    "ptx/module.h",
    "ptx/print.cu",
    "ptx/rewriter.cpp",
    "ptx/rewriter.h",
    "ptx/sites.h",
    "ptx/tokens.h",
    "ptx/vendored.h",
    "python/kernelpad_startup/__init__.py",
    "python/kernelpad_startup/build.py",
    "python/kernelpad_startup/for_cupy.py",
    "python/kernelpad_startup/for_numba.py",
    "python/kernelpad_startup/for_torch.py",
    "python/kernelpad_startup/for_triton.py",
    "python/kernelpad_startup/lines.py",
    "python/kernelpad_startup/rewriter.py",
    "python/kernelpad_startup/stacks.py",
    "python/ptxas.sh",
    "python/sitecustomize.py",
    "recorder/recorder.c",
    "recorder/wildcards.c",
    "runner/descendants.h",
    "runner/frames.h",
    "runner/pace.h",
    "runner/probe_listener.h",
    "runner/probed_process.h",
    "runner/program.h",
    "runner/record_text.h",
    "runner/ring_reader.h",
    "runner/runner.cpp",
    "runner/spool.h",
    "runner/stand_in.h",
    "runner/system.h",
    "runner/tag_reader.h",
    "scripts/building.sh",
    "scripts/compiler.sh",
    "scripts/find_python.sh",
    "scripts/fit_registers.sh",
    "scripts/launch.sh",
    "scripts/make.sh",
    "scripts/makeable.sh",
    "scripts/no-recipes.mk",
    "scripts/outcome.sh",
    "scripts/own_build.sh",
    "scripts/ownership.sh",
    "scripts/probed_nvcc.sh",
    "scripts/probed_ptxas.sh",
    "scripts/project.sh",
    "scripts/ptx_step.sh",
    "scripts/python.sh",
    "scripts/record.sh",
    "scripts/sought.sh",
    "scripts/steps.sh",
    "scripts/support.sh",
    "trace/accesses.h",
    "trace/file.h",
    "trace/launch.h",
    "trace/marks.h",
    "trace/notes.cu",
    "trace/recording.h",
    "trace/shared_state.h",
    "trace/tracer.cpp",
    "trace/values.h",
    "trace/warp.h",
];

/// A fact about the support folder, kept there as a file of this name.
pub type Mark = &'static str;
pub const BUILT: Mark = "is-built";
pub const PROBED: Mark = "is-probed";
pub const TRACING: Mark = "is-tracing";
pub const RING_SAFE: Mark = "is-ring-safe";
pub const RING_UNSAFE: Mark = "is-ring-unsafe";
pub const PTX_SAFE: Mark = "is-ptx-safe";
pub const PTX_UNSAFE: Mark = "is-ptx-unsafe";

pub struct Support {
    /// Changes with the sources, the toolkit and its surroundings, so that a stale one is never used.
    pub name: String,
    pub folder: RemotePath,
    marks: Mutex<HashSet<String>>,
    /// How many parts are done, while they are built ahead of need.
    pub early_parts: Mutex<Option<usize>>,
}

pub fn script() -> Script {
    Script::new(include_str!("../../native/scripts/support.sh"))
}

/// Adds the sources to an archive, in a folder named `support`.
pub fn pack_sources(tar: &mut tar::Builder<impl io::Write>) -> io::Result<()> {
    for (name, text) in SOURCES {
        let mut header = header(tar::EntryType::Regular, 0o644, text.len() as u64);
        tar.append_data(&mut header, format!("support/{name}"), text.as_bytes())?;
    }
    Ok(())
}

impl Support {
    /// `found` lists the marks under `root`, as `folder/mark`.
    pub fn new<'a>(
        root: &RemotePath,
        target: &Target,
        machine: &Machine,
        found: impl Iterator<Item = &'a str>,
    ) -> Self {
        let toolkit = format!("{} {} {} {:?}", machine.nvcc, machine.nvcc_stamp, machine.cuda, machine.arch);
        // Any of these may bring another compiler, or flags for it.
        let surroundings = [&target.prefix, &target.setup, &target.environment].into_iter().flatten();
        let parts = SOURCES.iter().map(|source| source.1).chain([&*toolkit]).chain(surroundings.map(String::as_str));
        let name = format!("kernelpad-support-{}", key_of(parts));
        let marks = found.filter_map(|path| path.strip_prefix(&name)?.strip_prefix('/')).map(str::to_owned).collect();
        Self { folder: root.join(&name), name, marks: Mutex::new(marks), early_parts: Mutex::default() }
    }

    pub fn has(&self, mark: Mark) -> bool {
        locked(&self.marks).contains(mark)
    }

    pub fn note(&self, mark: Mark) {
        locked(&self.marks).insert(mark.into());
    }

    /// For when the folder turns out to be gone.
    pub fn forget(&self) {
        locked(&self.marks).clear();
    }
}
