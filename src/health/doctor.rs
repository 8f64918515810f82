//! Examines a target, toolkit or none, and leaves it as it was.

use std::time::Duration;

use crate::build::advice;
use crate::config::target::{Privileged, Target};
use crate::cuda::doctor::{Check, TargetFacts, TargetSettings, python as libraries, state_check};
use crate::cuda::machine::values;
use crate::finding::Result;
use crate::host::{Host, Script, Shell};
use crate::job::{Event, Job};
use crate::remote::session::DEFAULT_REMOTE_FOLDER;
use crate::remote::{Sessions, sampler};

const EXAMINE_LIMIT: Duration = Duration::from_secs(120);
/// Above the limits that the script itself sets.
const KERNEL_LIMIT: Duration = Duration::from_secs(400);
/// Hiding a value such as `1` would only garble the report.
const SHORTEST_SECRET: usize = 4;

/// Hands each check to `report` as soon as it is made, and gives them all at the end.
/// `python` is the environment to look at, or empty for the target's own Python.
pub fn examine(
    sessions: &Sessions,
    target: &Target,
    python: &str,
    job: &Job,
    report: impl Fn(&Check),
) -> Result<Vec<Check>> {
    let host = sessions.enter(target, job)?;
    let secrets = secrets(target);
    let mut all = Vec::new();
    let mut add = |checks: Vec<Check>| {
        for mut check in checks {
            for secret in &secrets {
                check.hide(secret);
            }
            report(&check);
            all.push(check);
        }
    };

    job.emit(Event::Stage(format!("Examining {}", target.name)));
    let mut survey = script();
    survey.call("describe", [target.toolkit.as_deref().unwrap_or_default(), &remote_folder(sessions, target)]);
    survey.append(&advice::driver::script());
    let lines = run_script(&*host, survey.call("examine", [""; 0]), "examined", EXAMINE_LIMIT, job)?;
    let settings = TargetSettings {
        toolkit: target.toolkit.as_deref(),
        arch: target.arch.as_deref(),
        uses_slurm: target.slurm.is_some(),
        runs_as_root: target.sudo.contains(&Privileged::Run),
        debugs_as_root: target.sudo.contains(&Privileged::Debug),
    };
    let facts = TargetFacts::new(&lines, settings);
    add(facts.checks());
    if target.slurm.is_none() {
        let state = sampler::Sampler::start(&*host, facts.is_jetson(), &job.cancel)?.sample()?;
        add(state.iter().filter(|state| !state.is_unknown()).map(state_check).collect());
    }

    if let Some(kernel) = facts.test_kernel() {
        job.emit(Event::Stage("Trying a small kernel".into()));
        let source = include_str!("../../native/doctor/check.cu");
        let arguments = [kernel.folder, source, if kernel.may_run() { "run" } else { "" }, &kernel.machine.nvcc];
        let mut script = script();
        script.call("try_kernel", arguments.map(str::to_owned).into_iter().chain(kernel.machine.arch_flag()));
        add(kernel.checks(&run_script(&*host, &script, "build-status", KERNEL_LIMIT, job)?));
    }

    job.emit(Event::Stage("Trying Python's libraries".into()));
    let has_gpu = if target.slurm.is_none() { "yes" } else { "" };
    let arguments = [python, include_str!("../../native/python/doctor.py"), has_gpu];
    let mut script = script();
    script.append(&Script::new(include_str!("../../native/scripts/find_python.sh")));
    script.call("examine_python", [arguments, libraries::modules()].concat());
    add(libraries::checks(&run_script(&*host, &script, "examined", KERNEL_LIMIT, job)?, python, facts.is_jetson()));
    Ok(all)
}

fn remote_folder(sessions: &Sessions, target: &Target) -> String {
    let own = || std::path::absolute(&sessions.folders.own).unwrap_or_default().to_string_lossy().into_owned();
    target.remote_dir.clone().unwrap_or_else(|| if target.is_local() { own() } else { DEFAULT_REMOTE_FOLDER.into() })
}

fn script() -> Script {
    let mut script = sampler::script();
    script.append(&Script::new(include_str!("../../native/scripts/doctor.sh")));
    script
}

/// Returns the script's lines. Fails unless one has the key `needed`, which shows that the script got far enough.
fn run_script(host: &dyn Host, script: &Script, needed: &str, limit: Duration, job: &Job) -> Result<Vec<String>> {
    let mut shell = Shell::start(host, script, &job.cancel)?;
    let lines = shell.lines(Some(limit))?;
    values(&lines, needed).next().ok_or_else(|| shell.failure("run the doctor's script"))?;
    Ok(lines)
}

/// What a tool's complaint might repeat of the target's settings, the longest first.
fn secrets(target: &Target) -> Vec<String> {
    let environment = target.environment.iter().filter_map(|entry| Some(entry.split_once('=')?.1));
    let assigned = target.setup.iter().filter_map(|line| shlex::split(line)).flatten();
    let assigned = assigned.filter_map(|word| Some(word.split_once('=')?.1.to_owned()));
    let key = target.key.iter().map(|path| path.to_string_lossy().into_owned());
    let mut secrets: Vec<_> =
        environment.map(str::to_owned).chain(target.setup.clone()).chain(assigned).chain(key).collect();
    secrets.retain(|secret| secret.len() >= SHORTEST_SECRET);
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    secrets
}
