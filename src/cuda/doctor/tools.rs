//! The toolkit, the other tools, and the folders that builds use.

use super::{Check, TargetFacts};
use crate::cuda::machine::{values, version_number, version_text};
use crate::cuda::state::UNKNOWN;
use crate::finding::Code;
use crate::finding::Severity::{Error, Note, Warning};

/// Below these a build is likely to fail, or soon will.
const FULL_KIB: u64 = 50 << 10;
const LOW_KIB: u64 = 500 << 10;

impl TargetFacts<'_> {
    pub(super) fn tools(&self) -> Vec<Check> {
        let mut checks = vec![self.toolkit()];
        let toolkits: Vec<_> = values(self.lines, "toolkit").filter_map(|line| line.split_once(' ')).collect();
        let in_use = if self.machine.is_ok() { 1 } else { 0 };
        if toolkits.len() > in_use {
            let listed: Vec<_> = toolkits.iter().map(|(version, folder)| format!("{version} in {folder}")).collect();
            checks.push(Check::new("Toolkits present", listed.join(", ")));
        }
        checks.extend([
            self.tool("Host compiler", "g++", Warning, "nvcc needs it, unless it brings its own"),
            self.cmake(),
            self.tool("Make", "make", Note, "projects with a Makefile or CMake need it"),
            self.debugger(),
        ]);
        for tool in values(self.lines, "missing") {
            let message = format!("The target has no {tool}, which copying a project needs.");
            let fix = install(&tool.replace("sha256sum", "coreutils"));
            checks.push(Check::new("Basic tools", format!("no {tool}")).with(Error, Code::MissingTool, message, fix));
        }
        checks.push(self.folder("Disk", "disk", "Set another remote folder in the target's settings."));
        checks.push(self.temporary_folder());
        checks
    }

    fn temporary_folder(&self) -> Check {
        let elsewhere = "Set TMPDIR to another in the target's environment.";
        let check = self.folder("Temporary folder", "temporary", elsewhere);
        match (self.value("unusable-temporary"), self.value("substitute-temporary")) {
            (Some(unusable), Some(substitute)) if check.finding.is_none() => {
                let message = format!("{unusable} is missing or cannot be written, so {substitute} is used instead.");
                check.with(Warning, Code::FolderUnwritable, message, elsewhere)
            }
            _ => check,
        }
    }

    fn toolkit(&self) -> Check {
        let machine = match &self.machine {
            Ok(machine) => machine,
            Err(failure) => return Check { finding: Some(failure.clone().into()), ..Check::new("Toolkit", "none") },
        };
        let cuda = version_text(machine.cuda);
        let check = Check::new("Toolkit", format!("CUDA {cuda}, {}", machine.nvcc));
        if machine.accepts_own_architecture() {
            return check;
        }
        let message = format!("CUDA {cuda} cannot build for {}.", machine.arch.as_deref().unwrap_or_default());
        let fix = machine.fitting_architecture().map(|arch| format!("Set the target's architecture to {arch}."));
        check.with(Error, Code::UnknownArchitecture, message, fix.unwrap_or_else(|fix| fix))
    }

    fn tool(&self, name: &'static str, tool: &'static str, severity: crate::finding::Severity, why: &str) -> Check {
        let message = format!("The target has no {tool}; {why}.");
        let missing = || Check::new(name, "none").with(severity, Code::MissingTool, message, install(tool));
        self.value(tool).map_or_else(missing, |version| Check::new(name, version))
    }

    fn cmake(&self) -> Check {
        let check = self.tool("CMake", "cmake", Note, "only projects with a CMakeLists.txt need it");
        // It has known CUDA as a language since 3.8.
        match check.value.rsplit(' ').next().and_then(version_number) {
            Some(..3080) => check.with(
                Note,
                Code::CmakeTooOld,
                "This CMake is too old to know CUDA as a language.",
                "Build with nvcc, or get a newer one with `pip3 install --user cmake`.",
            ),
            _ => check,
        }
    }

    fn debugger(&self) -> Check {
        let version = self.machine.as_ref().map(|machine| format!("-{}", version_text(machine.cuda).replace('.', "-")));
        let fix = install(&format!("cuda-gdb{}", version.unwrap_or_default()));
        let Some(path) = self.value("cuda-gdb") else {
            let message = "The target has no cuda-gdb, so kernels cannot be debugged.";
            return Check::new("cuda-gdb", "none").with(Warning, Code::NoDebugger, message, fix);
        };
        if let Some(said) = self.value("cuda-gdb-error") {
            let message = format!("cuda-gdb does not start: {said}");
            let fix = "Install what it asks for on the target.";
            return Check::new("cuda-gdb", path).with(Warning, Code::NoDebugger, message, fix);
        }
        let mut words = values(self.lines, "cuda-gdb-banner").flat_map(str::split_whitespace);
        let version = words.find(|word| version_number(word).is_some()).unwrap_or("version unknown");
        Check::new("cuda-gdb", format!("{version}, {path}"))
    }

    /// The folder under this key, unless programs cannot be made and run in it.
    pub(super) fn usable_folder(&self, key: &'static str) -> Option<&str> {
        let is_refused = values(self.lines, &format!("{key}-refuses")).next().is_some();
        if is_refused { None } else { self.value(key) }
    }

    fn folder(&self, name: &'static str, key: &'static str, elsewhere: &str) -> Check {
        let detail = |detail| values(self.lines, &format!("{key}-{detail}")).next().map(str::to_owned);
        let path = self.value(key).unwrap_or(UNKNOWN);
        let free = detail("free").and_then(|kib| kib.parse::<u64>().ok());
        let room = free.map_or(format!("room {UNKNOWN}"), |kib| match kib >> 20 {
            0 => format!("{} MiB free", kib >> 10),
            _ => format!("{:.1} GiB free", kib as f64 / f64::from(1 << 20)),
        });
        let check = Check::new(name, format!("{room} in {path}"));
        let make_room = format!("Delete what is not needed; `df -h` shows each disk. {elsewhere}");
        match (free, detail("refuses").as_deref()) {
            (Some(..FULL_KIB), _) => {
                check.with(Error, Code::DiskFull, format!("The disk of {path} is full."), make_room)
            }
            (_, Some("files")) => {
                check.with(Error, Code::FolderUnwritable, format!("This account cannot write in {path}."), elsewhere)
            }
            (_, Some(_)) if key == "temporary" => {
                let message = format!("Programs may not run from {path}, which cuda-gdb needs.");
                check.with(Warning, Code::FolderForbidsPrograms, message, elsewhere)
            }
            (_, Some(_)) => {
                check.with(Error, Code::FolderForbidsPrograms, format!("Programs may not run from {path}."), elsewhere)
            }
            (Some(..LOW_KIB), _) => {
                check.with(Warning, Code::DiskLow, format!("The disk of {path} is nearly full."), make_room)
            }
            _ => check,
        }
    }
}

fn install(package: &str) -> String {
    format!("Run `sudo apt install {package}` on the target.")
}
