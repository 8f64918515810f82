//! The test kernel: how to try it, and what came of that.

use super::{Check, TargetFacts};
use crate::cuda::driver::means_no_gpu;
use crate::cuda::machine::{Machine, values, version_text};
use crate::cuda::state::UNKNOWN;
use crate::finding::Code;
use crate::finding::Severity::{Error, Note};
use crate::words::grouped;

const NAME: &str = "Test kernel";
/// As `timeout` reports it.
const TIMED_OUT: &str = "124";

pub struct TestKernel<'a> {
    target: &'a TargetFacts<'a>,
    pub machine: &'a Machine,
    pub folder: &'a str,
    /// Set if it can only be built.
    why_not_run: Option<&'static str>,
}

impl TargetFacts<'_> {
    /// `None` where an error found already rules a build out.
    pub fn test_kernel(&self) -> Option<TestKernel<'_>> {
        let why_not_run = match self.driver.denied(false) {
            _ if self.settings.uses_slurm => Some("this is a login node"),
            Some(_) if self.settings.runs_as_root => Some("the doctor does not use sudo"),
            Some(_) => Some("the GPU is closed to this account"),
            None => None,
        };
        Some(TestKernel {
            target: self,
            machine: self.machine.as_ref().ok().filter(|machine| machine.accepts_own_architecture())?,
            folder: self.usable_folder("temporary").or(self.usable_folder("disk"))?,
            why_not_run,
        })
    }
}

impl TestKernel<'_> {
    pub fn may_run(&self) -> bool {
        self.why_not_run.is_none()
    }

    /// From the lines of `try_kernel`.
    pub fn checks(&self, lines: &[String]) -> Vec<Check> {
        if values(lines, "build-status").next() != Some("0") {
            return vec![self.build_failure(lines)];
        }
        if let Some(reason) = self.why_not_run {
            return vec![Check::new(NAME, format!("built, but not run: {reason}"))];
        }
        let printed: Vec<_> = values(lines, "run").map(str::to_owned).collect();
        let mut checks = vec![self.outcome(&printed, values(lines, "run-status").next().unwrap_or(UNKNOWN))];
        checks.extend(properties(&printed));
        checks
    }

    fn build_failure(&self, lines: &[String]) -> Check {
        let log = || values(lines, "build").map(str::trim);
        let check = Check::new(NAME, "does not build");
        if log().any(|line| line.contains("unsupported GNU version") || line.contains("unsupported clang version")) {
            let message = format!("CUDA {} refuses the host compiler as too new.", version_text(self.machine.cuda));
            let fix = "Install an older g++, and name it in NVCC_CCBIN in the target's environment or as a project's \
                host compiler.";
            return check.with(Error, Code::HostCompiler, message, fix);
        }
        let said = log().find(|line| line.contains("error") || line.contains("fatal")).or(log().next());
        let fix = match self.target.value("g++") {
            Some(_) => "Install the whole CUDA toolkit again, or set another toolkit folder.",
            None => "Run `sudo apt install g++` on the target.",
        };
        check.with(Error, Code::KernelUnbuilt, format!("nvcc fails: {}", said.unwrap_or("it gave no reason.")), fix)
    }

    fn outcome(&self, printed: &[String], status: &str) -> Check {
        let value = |key| values(printed, key).next();
        let failed = |message: String, fix: &str| {
            Check::new(NAME, "built, but fails").with(Error, Code::KernelFailed, message, fix)
        };
        let restart = "Restart the target. If it fails again, see what `sudo dmesg` says of the GPU.";
        if let Some(wrong) = value("wrong").filter(|&wrong| wrong != "0") {
            return failed(format!("The GPU got {wrong} results wrong."), restart);
        }
        if let Some(error) = value("error") {
            if self.target.lacks_driver() {
                return Check::new(NAME, "built, but there is no driver to run it");
            }
            let [step, reason] = ["step", "reason"].map(|key| value(key).unwrap_or(UNKNOWN));
            let problem = self.target.driver.problem(self.target.is_jetson(), false);
            let fix = match problem {
                Some(problem) if means_no_gpu(error) => problem.fix,
                _ => fix_for(error, printed).unwrap_or(restart.into()),
            };
            return failed(format!("The test failed while {step}: {reason} ({error})."), &fix);
        }
        match (status, value("checked").and_then(|count| count.parse::<u64>().ok())) {
            ("0", Some(count)) => Check::new(NAME, format!("built and run; all {} results are right", grouped(count))),
            (TIMED_OUT, _) => failed("The test did not end within a minute.".into(), restart),
            _ => {
                let said = printed.last().map_or("nothing", String::as_str);
                failed(format!("The test ended with status {status}, having last said: {said}"), restart)
            }
        }
    }
}

fn fix_for(error: &str, printed: &[String]) -> Option<String> {
    let value = |key| values(printed, key).next();
    Some(match error.trim_start_matches("cudaError") {
        "InsufficientDriver" | "StubLibrary" | "UnsupportedPtxVersion" | "CallRequiresNewerDriver" => {
            match value("driver")?.parse().ok()? {
                0 => "The driver's library, libcuda.so.1, was not found. \
                      Install it, or add its folder to LD_LIBRARY_PATH."
                    .into(),
                driver => {
                    format!("Update the driver, or set the toolkit folder to CUDA {} or older.", version_text(driver))
                }
            }
        }
        "NoDevice" | "InvalidDevice" => "Check the target's GPU setting, and CUDA_VISIBLE_DEVICES.".into(),
        "NoKernelImageForDevice" | "InvalidDeviceFunction" => {
            format!("Set the target's architecture to sm_{}.", value("architecture")?)
        }
        "MemoryAllocation" | "DevicesUnavailable" => "End other programs on the GPU, or choose another GPU.".into(),
        _ => return None,
    })
}

/// Each `{key}` is what the program printed under it. A part whose key is missing is left out.
const PROPERTIES: [(&str, &[&str]); 7] = [
    ("Device", &["{name}", "sm_{architecture}", "{multiprocessors} SMs", "{clock-mhz} MHz"]),
    ("Device memory", &["{memory-mib} MiB", "{bus-bits}-bit bus", "{memory-clock-mhz} MHz", "{l2-kib} KiB of L2"]),
    ("A block's limits", &["{threads} threads", "{registers} registers", "{shared-kib} KiB shared", "warps of {warp}"]),
    ("Largest sizes", &["block ({block})", "grid ({grid})"]),
    ("Pinned copies", &["{pinned-in} GB/s to the device", "{pinned-out} GB/s back"]),
    ("Pageable copies", &["{pageable-in} GB/s to the device", "{pageable-out} GB/s back"]),
    ("Device copies", &["{within} GB/s"]),
];

fn properties(printed: &[String]) -> Vec<Check> {
    let filled = |part: &&str| {
        let (before, rest) = part.split_once('{')?;
        let (key, after) = rest.split_once('}')?;
        Some(format!("{before}{}{after}", values(printed, key).next()?))
    };
    let row = |(name, parts): &(&'static str, &[&str])| {
        let parts: Vec<_> = parts.iter().filter_map(filled).collect();
        (!parts.is_empty()).then(|| Check::new(name, parts.join(", ")))
    };
    let mut checks: Vec<_> = PROPERTIES.iter().filter_map(row).collect();
    if values(printed, "watchdog").any(|value| value == "1") {
        let message = "The driver ends any kernel that runs for more than a few seconds.";
        let fix = "Split long work into several launches.";
        checks.push(Check::new("Watchdog", "on").with(Note, Code::Watchdog, message, fix));
    }
    checks
}
