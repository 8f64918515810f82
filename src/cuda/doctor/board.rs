//! The board or the GPUs, the driver, and who may use them.

use std::ops::RangeInclusive;

use super::{Check, TargetFacts};
use crate::cuda::driver::Problem;
use crate::cuda::machine::{values, version_number, version_text};
use crate::cuda::state::UNKNOWN;
use crate::finding::Code;
use crate::finding::Severity::{Error, Note, Warning};

type Release = (u32, u32);

/// L4T releases, their JetPack, and the CUDA that comes with it.
const JETPACKS: [(RangeInclusive<Release>, &str, u32); 14] = [
    ((21, 0)..=(21, 9), "1.0 to 2.3.1", 6050),
    ((23, 0)..=(24, 1), "2.0 to 2.2.1", 7000),
    ((24, 2)..=(24, 2), "2.3", 8000),
    ((27, 1)..=(27, 1), "3.0", 8000),
    ((28, 1)..=(28, 1), "3.1", 8000),
    ((28, 2)..=(28, 4), "3.2 or 3.3", 9000),
    ((31, 0)..=(32, 3), "4.0 to 4.3", 10000),
    ((32, 4)..=(32, 7), "4.4 to 4.6", 10020),
    ((34, 0)..=(35, 6), "5", 11040),
    ((36, 2)..=(36, 3), "6.0", 12020),
    ((36, 4)..=(36, 5), "6.1 or 6.2", 12060),
    ((38, 2)..=(38, 2), "7.0", 13000),
    ((38, 4)..=(38, 4), "7.1", 13000),
    ((39, 2)..=(39, 2), "7.2", 13020),
];

fn jetpack_of(l4t: &str) -> Option<(&'static str, u32)> {
    let mut numbers = l4t.split('.').map(|part| part.parse().ok());
    let release = (numbers.next()??, numbers.next()??);
    let (_, jetpack, cuda) = JETPACKS.iter().find(|(releases, ..)| releases.contains(&release))?;
    Some((jetpack, *cuda))
}

impl TargetFacts<'_> {
    pub(super) fn board(&self) -> Vec<Check> {
        let mut checks = if self.is_jetson() { self.jetson() } else { self.server() };
        checks.extend(self.access());
        checks
    }

    /// Such as `36.4.7`.
    fn l4t(&self) -> Option<String> {
        let from_file = self.value("release").and_then(|line| {
            let major = line.strip_prefix("# R")?.split(' ').next()?;
            Some(format!("{major}.{}", line.split_once("REVISION: ")?.1.split(',').next()?))
        });
        from_file.or_else(|| Some(self.value("l4t-package")?.split('-').next()?.into()))
    }

    fn jetson(&self) -> Vec<Check> {
        let arch =
            self.hardware.architecture.map_or(format!("architecture {UNKNOWN}"), |number| format!("sm_{number}"));
        let name = self.hardware.device.as_deref().unwrap_or("of an unknown kind");
        let board = Check::new("Board", format!("Jetson {name}, {arch}"));
        let l4t = self.l4t();
        let Some((l4t, (jetpack, cuda))) = l4t.as_ref().zip(l4t.as_deref().and_then(jetpack_of)) else {
            let release =
                Check::new("Release", format!("L4T {}, JetPack {UNKNOWN}", l4t.as_deref().unwrap_or(UNKNOWN)));
            let message = "Kernelpad does not know this release, nor which CUDA its driver is for.";
            return vec![
                board,
                release.with(Note, Code::UnknownRelease, message, "If the test kernel runs, all is well."),
            ];
        };
        let mut driver = Check::new("Driver", format!("part of L4T, for CUDA {}", version_text(cuda)));
        if let Some(Problem { cause, fix }) = self.missing_on_jetson() {
            let message = format!("No CUDA program can run, because {cause}.");
            driver = Check::new("Driver", "incomplete").with(Error, Code::NoDriver, message, fix);
        } else if let Some(machine) = self.machine.as_ref().ok().filter(|machine| machine.cuda > cuda) {
            driver = driver.with(
                Warning,
                Code::DriverTooOld,
                format!("CUDA {} is newer than this JetPack's driver.", version_text(machine.cuda)),
                format!(
                    "Set the target's toolkit folder to /usr/local/cuda-{}, or put the newer toolkit's compat folder \
                        in LD_LIBRARY_PATH.",
                    version_text(cuda)
                ),
            );
        }
        vec![board, Check::new("Release", format!("L4T {l4t}, JetPack {jetpack}")), driver]
    }

    fn server(&self) -> Vec<Check> {
        let mut checks = Vec::new();
        let mut driver_version = None;
        for line in values(self.lines, "listed") {
            let [index, name, driver, memory] = line.split(", ").collect::<Vec<_>>()[..] else { continue };
            let memory = if memory.ends_with("MiB") { memory.to_string() } else { format!("memory {UNKNOWN}") };
            checks.push(Check::new("GPU", format!("{index}: {name}, {memory}")));
            driver_version.get_or_insert(driver);
        }
        checks.push(self.server_driver(driver_version));
        checks
    }

    /// The nodes of a release that Kernelpad does not know may have other names, so nothing is missed there.
    fn missing_on_jetson(&self) -> Option<Problem> {
        jetpack_of(&self.l4t()?)?;
        self.driver.missing_on_jetson()
    }

    pub(super) fn lacks_driver(&self) -> bool {
        if self.is_jetson() {
            return self.missing_on_jetson().is_some();
        }
        ["listed", "node", "denied", "driver-error"].iter().all(|key| self.value(key).is_none())
    }

    fn server_driver(&self, version: Option<&str>) -> Check {
        if self.lacks_driver() {
            let fix =
                "Install it, on Ubuntu with `sudo ubuntu-drivers install`, and restart. A container needs --gpus all.";
            return Check::new("Driver", "none").with(Error, Code::NoDriver, "The target has no NVIDIA driver.", fix);
        }
        if let Some(said) = self.value("driver-error") {
            let message = format!("nvidia-smi fails: {}.", said.trim_end_matches('.'));
            let fix =
                "After an update of the driver or of Linux, restart with `sudo reboot`; else install the driver again.";
            return Check::new("Driver", "does not answer").with(Error, Code::DriverBroken, message, fix);
        }
        let supported = self.value("driver-cuda").and_then(version_number);
        let reach = supported.map(|cuda| format!(", for CUDA up to {}", version_text(cuda))).unwrap_or_default();
        let check = Check::new("Driver", format!("{}{reach}", version.unwrap_or("version unknown")));
        let Some((driver, toolkit)) = supported.zip(self.machine.as_ref().ok().map(|machine| machine.cuda)) else {
            return check;
        };
        let [supported, used] = [driver, toolkit].map(version_text);
        let fix = format!("Update the driver, or set the target's toolkit folder to CUDA {supported} or older.");
        if driver / 1000 < toolkit / 1000 {
            check.with(
                Error,
                Code::DriverTooOld,
                format!("The driver cannot run programs built with CUDA {used}."),
                fix,
            )
        } else if driver < toolkit {
            let message = format!("The driver is older than CUDA {used}: programs run, but PTX and cuda-gdb may fail.");
            check.with(Warning, Code::DriverTooOld, message, fix)
        } else {
            check
        }
    }

    fn access(&self) -> Vec<Check> {
        let access = |name, for_debugging, as_root, severity, code, loss| {
            let Some(Problem { cause, fix }) = self.driver.denied(for_debugging) else {
                let nodes = self.driver.open_nodes(for_debugging);
                return (!nodes.is_empty()).then(|| Check::new(name, nodes.join(", ")));
            };
            if as_root {
                return Some(Check::new(name, "through sudo"));
            }
            Some(Check::new(name, "denied").with(severity, code, format!("{loss}, because {cause}."), fix))
        };
        let settings = &self.settings;
        [
            self.groups(),
            access("GPU access", false, settings.runs_as_root, Error, Code::GpuDenied, "No CUDA program runs"),
            access(
                "Debug access",
                true,
                settings.debugs_as_root,
                Warning,
                Code::DebugDenied,
                "Kernels cannot be debugged",
            ),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    /// Left out where a closed device node names the group that counts.
    fn groups(&self) -> Option<Check> {
        if !self.is_jetson() || self.driver.denied(false).or(self.driver.denied(true)).is_some() {
            return None;
        }
        if self.value("user") == Some("0") {
            return Some(Check::new("Groups", "root, which needs none"));
        }
        let groups: Vec<_> = self.value("groups").unwrap_or_default().split(' ').collect();
        let membership = |group| format!("{} {group}", if groups.contains(&group) { "in" } else { "not in" });
        let listed = ["video", "debug"].map(membership).join(", ");
        if groups.contains(&"video") || self.settings.runs_as_root {
            return Some(Check::new("Groups", listed));
        }
        if self.driver.has_gpu_node() {
            return Some(Check::new("Groups", format!("{listed}; the GPU is open to this account all the same")));
        }
        Some(Check::new("Groups", listed).with(
            Warning,
            Code::NotInVideo,
            "This account is not in the group video, to which a Jetson gives its GPU.",
            "Run `sudo usermod -a -G video $USER` on the target, then test the connection to log in afresh.",
        ))
    }
}
