//! The doctor's judgement, from the lines that `describe.sh`, `driver.sh` and `doctor.sh` print.

mod board;
pub mod kernel;
pub mod python;
#[cfg(test)]
mod tests;
mod tools;

use super::driver::Driver;
use super::machine::{Hardware, Machine, values};
use super::state::State;
use crate::finding::{Code, Finding, Result, Severity};

/// One thing that was looked at.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Check {
    pub name: &'static str,
    pub value: String,
    pub finding: Option<Finding>,
}

impl Check {
    fn new(name: &'static str, value: impl Into<String>) -> Self {
        Self { name, value: value.into(), finding: None }
    }

    fn with(self, severity: Severity, code: Code, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { finding: Some(Finding::new(severity, code, message, fix)), ..self }
    }

    pub fn severity(&self) -> Option<Severity> {
        self.finding.as_ref().map(|finding| finding.severity)
    }

    /// Its line of the report.
    pub fn line(&self) -> String {
        format!("{:<8} {:<17} {}", self.severity().map_or("ok", Severity::name), self.name, self.value)
    }

    /// The lines under that, if it has a finding.
    pub fn explanation(&self) -> String {
        let Some(Finding { message, fix, .. }) = &self.finding else { return String::new() };
        let indent = " ".repeat(26);
        format!("{indent} {message}\n{indent} Fix: {fix}")
    }

    pub fn hide(&mut self, secret: &str) {
        let hide = |text: &mut String| *text = text.replace(secret, "(hidden)");
        hide(&mut self.value);
        if let Some(finding) = &mut self.finding {
            hide(&mut finding.message);
            hide(&mut finding.fix);
        }
    }
}

/// `2 errors, 1 warning`.
pub fn tally(checks: &[Check]) -> String {
    let count = |severity: Severity| {
        let count = checks.iter().filter(|check| check.severity() == Some(severity)).count() as u64;
        (count > 0).then(|| crate::words::counted(count, severity.name()))
    };
    let parts: Vec<_> = [Severity::Error, Severity::Warning].into_iter().filter_map(count).collect();
    if parts.is_empty() { "no problems".into() } else { parts.join(" and ") }
}

pub fn has_error(checks: &[Check]) -> bool {
    checks.iter().any(|check| check.severity() == Some(Severity::Error))
}

/// What the target's settings say.
#[derive(Default)]
pub struct TargetSettings<'a> {
    pub toolkit: Option<&'a str>,
    pub arch: Option<&'a str>,
    pub uses_slurm: bool,
    pub runs_as_root: bool,
    pub debugs_as_root: bool,
}

/// What the scripts found on a target, from which the checks are made.
pub struct TargetFacts<'a> {
    lines: &'a [String],
    settings: TargetSettings<'a>,
    hardware: Hardware,
    driver: Driver<'a>,
    machine: Result<Machine>,
}

impl<'a> TargetFacts<'a> {
    pub fn new(lines: &'a [String], settings: TargetSettings<'a>) -> Self {
        let machine = Machine::parse(lines, settings.toolkit, settings.arch);
        Self { lines, settings, hardware: Hardware::parse(lines), driver: Driver::new(lines), machine }
    }

    pub fn is_jetson(&self) -> bool {
        self.hardware.is_jetson
    }

    fn value(&self, key: &'a str) -> Option<&'a str> {
        values(self.lines, key).next().map(str::trim)
    }

    /// Every check but the test kernel's.
    pub fn checks(&self) -> Vec<Check> {
        let system: Vec<_> = ["system", "processor"].into_iter().filter_map(|key| self.value(key)).collect();
        let mut checks = vec![Check::new("System", system.join(", "))];
        if self.settings.uses_slurm {
            checks.push(self.slurm());
        } else {
            checks.extend(self.board());
        }
        checks.extend(self.tools());
        checks
    }

    fn slurm(&self) -> Check {
        match self.value("srun") {
            Some(srun) => Check::new("Slurm", srun).with(
                Severity::Note,
                Code::GpuOnComputeNodes,
                "The GPU is on the compute nodes, so the test kernel is built here but not run.",
                "Run any program to try one of them.",
            ),
            None => Check::new("Slurm", "no srun").with(
                Severity::Error,
                Code::NoSrun,
                "The GPU is on the compute nodes, and the login node has no srun to reach them.",
                "Add the line that provides it, such as `module load slurm`, to the target's set-up lines.",
            ),
        }
    }
}

pub fn state_check(state: &State) -> Check {
    let check = Check::new("State", state.summary());
    match &state.power_mode {
        Some(mode) if state.is_low_power() => check.with(
            Severity::Note,
            Code::LowPowerMode,
            format!("The power mode {mode} holds the GPU below its full speed."),
            "Before timing, choose a faster one with nvpmodel -m; `grep '^< POWER_MODEL' /etc/nvpmodel.conf` lists \
                them.",
        ),
        _ => check,
    }
}
