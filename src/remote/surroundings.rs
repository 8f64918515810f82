//! What a target's scripts run in: its command prefix, set-up lines, environment and GPU.
//! The set-up lines run once for a connection; each script gets only what they changed.

use std::collections::BTreeMap;
use std::time::Duration;

use crossbeam_channel::{after, select};

use crate::config::target::Target;
use crate::cuda::machine::{Machine, values};
use crate::finding::{Code, Failure, Finding, Result, Severity};
use crate::host::{Host, Prepared, Script, Shell};
use crate::job::{Event, Job};

pub const SCRIPT: &str = include_str!("../../native/scripts/surroundings.sh");
const SETUP_LIMIT: Duration = Duration::from_secs(60);
const PREFIX_LIMIT: Duration = Duration::from_secs(30);
const MOST_OUTPUT: usize = 16 << 20;
const MARK: &str = "\0KERNELPAD-";

type Variables<'a> = BTreeMap<&'a str, &'a str>;

/// From `/proc/self/environ`, without what is a shell's own or cannot be set in one.
pub fn variables(environ: &str) -> Variables<'_> {
    let is_carried = |name: &str| {
        name.starts_with(|c: char| !c.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            && !["_", "PWD", "OLDPWD", "SHLVL", "PS1", "IFS", "SHELLOPTS", "BASHOPTS", "CDPATH"].contains(&name)
    };
    environ.split('\0').filter_map(|entry| entry.split_once('=')).filter(|(name, _)| is_carried(name)).collect()
}

pub fn enter(mut host: Box<dyn Host>, target: &Target, job: &Job) -> Result<Box<dyn Host>> {
    if target.prefix.is_empty() && target.setup.is_empty() && target.environment.is_empty() && target.gpu.is_none() {
        return Ok(host);
    }
    if !target.prefix.is_empty() {
        host = Box::new(Prepared::behind(host, &target.prefix));
    }
    if !target.setup.is_empty() {
        job.emit(Event::Stage(format!("Running the set-up lines of {}", target.name)));
    }
    let report = set_up(&*host, target, job)?;
    Ok(Box::new(Prepared::new(host, &prelude(&report, target)?)))
}

fn set_up(host: &dyn Host, target: &Target, job: &Job) -> Result<String> {
    let mut script = Script::new(SCRIPT);
    script.call("set_up", [&SETUP_LIMIT.as_secs().to_string()].into_iter().chain(&target.setup));
    let mut shell = Shell::start(host, &script, &job.cancel)?;
    let limit = if target.setup.is_empty() { PREFIX_LIMIT } else { PREFIX_LIMIT + SETUP_LIMIT };
    let deadline = after(limit);
    let end = format!("{MARK}END\0");
    let mut report = Vec::new();
    // This reads up to the mark. The output may never end, if a set-up line has started something that keeps it open.
    loop {
        let bytes = select! {
            recv(job.cancel.signal()) -> _ => return Err(Failure::cancelled()),
            recv(deadline) -> _ => None,
            recv(shell.chunks()) -> chunk => shell.absorb(chunk.ok())?,
        };
        let Some(bytes) = bytes else { return Err(no_shell(&shell, target)) };
        let searched = report.len().saturating_sub(end.len());
        report.extend(bytes);
        if report.len() > MOST_OUTPUT || memchr::memmem::find(&report[searched..], end.as_bytes()).is_some() {
            return Ok(String::from_utf8_lossy(&report).into_owned());
        }
    }
}

fn no_shell(shell: &Shell, target: &Target) -> Failure {
    if target.prefix.is_empty() {
        return shell.failure("run a shell script");
    }
    let fix =
        "It has to run the command that follows it and pass on its input, with no terminal: `docker exec -i NAME`.";
    Failure {
        code: Code::PrefixFailed,
        fix: fix.into(),
        ..shell.failure(&format!("start a shell behind `{}`", target.prefix.join(" ")))
    }
}

/// A report's sections in order, each as its mark's words and its text.
fn sections(report: &str) -> impl Iterator<Item = (&str, &str)> {
    report.split(MARK).skip(1).map(|section| section.split_once('\0').unwrap_or((section, "")))
}

/// The commands that repeat, at the start of each script, what the set-up lines and the target's settings change.
fn prelude(report: &str, target: &Target) -> Result<Script> {
    let section = |name| sections(report).find(|section| section.0 == name).map(|section| section.1);
    let before = variables(section("BEFORE").unwrap_or_default());
    let after = match section("AFTER") {
        Some(environ) => variables(environ),
        None if target.setup.is_empty() => before.clone(),
        None => return Err(failed_line(report, &target.setup)),
    };
    let changed = after.iter().filter(|(name, value)| before.get(*name) != Some(value));
    let mut settings: Vec<_> = changed.map(|(name, value)| format!("{name}={value}")).collect();
    for (name, value) in target.environment.iter().filter_map(|entry| entry.split_once('=')) {
        settings.push(format!("{name}={}", with_own_value(name, value, after.get(name).unwrap_or(&""))));
    }
    if let Some(gpu) = &target.gpu {
        // So that its number is nvidia-smi's.
        settings.extend(["CUDA_DEVICE_ORDER=PCI_BUS_ID".into(), format!("CUDA_VISIBLE_DEVICES={gpu}")]);
    }

    let mut script = Script::new("");
    for name in before.keys().filter(|name| !after.contains_key(*name)) {
        script.call("unset", [name]);
    }
    // A terminal sets these again after its shell's start-up files.
    let names: Vec<_> = settings.iter().filter_map(|setting| Some(setting.split_once('=')?.0)).collect();
    script.call("readonly", [format!("kernelpad_variables={}", names.join(" "))]);
    for setting in settings {
        script.call("command export", [setting]);
    }
    for limit in section("LIMITS").unwrap_or_default().lines() {
        script.call("ulimit -S", limit.split(' '));
    }
    Ok(script)
}

/// A value is taken as it stands, but for its variable's own name, as in `PATH=/opt/bin:$PATH`.
fn with_own_value(name: &str, value: &str, old: &str) -> String {
    let own = regex::Regex::new(&format!(r"\$(?:{0}\b|\{{{0}\}})", regex::escape(name)));
    own.map_or(value.into(), |own| own.replace_all(value, regex::NoExpand(old)).into_owned())
}

fn failed_line(report: &str, lines: &[String]) -> Failure {
    let numbered = |word: &'static str| {
        sections(report).filter_map(move |(mark, text)| Some((mark.strip_prefix(word)?.parse::<usize>().ok()?, text)))
    };
    let how = match numbered("STATUS ").last() {
        Some((status, _)) => format!("failed with status {status}"),
        None if sections(report).any(|(mark, _)| mark == "SLOW") => {
            format!("did not finish within {} s", SETUP_LIMIT.as_secs())
        }
        None if report.len() > MOST_OUTPUT => format!("printed more than {} MB", MOST_OUTPUT >> 20),
        None => "ended the shell".into(),
    };
    let last = numbered("LINE ").last().and_then(|(remaining, said)| Some((lines.iter().nth_back(remaining)?, said)));
    let Some((line, said)) = last else {
        let fix = "Set-up lines run in a login shell. Check ~/.profile and ~/.bashrc on the target.";
        return Failure::new(Code::SetupFailed, format!("The account's start-up files {how}."), fix);
    };
    let said = said.lines().map(str::trim).filter(|line| !line.is_empty() && *line != "logout");
    let said: String = said.take(3).collect::<Vec<_>>().join(" ").chars().take(300).collect();
    let colon = if said.is_empty() { "" } else { ": " };
    Failure::new(
        Code::SetupFailed,
        format!("The set-up line `{line}` {how}{colon}{}.", said.trim_end_matches('.')),
        "Try it in a terminal on the target, and correct it in the target's settings.",
    )
}

/// What is wrong with a target's settings, now that it has been described.
pub fn check_settings(target: &Target, machine: &Machine, description: &[String]) -> Option<Finding> {
    let others = values(description, "other-gpu").collect::<Vec<_>>().join(", ");
    let (code, message, fix) = match (&target.slurm, &target.gpu) {
        (Some(_), _) if machine.arch.is_none() => (
            Code::ArchitectureUnknown,
            "The login node has no GPU to ask, so programs are built for nvcc's default architecture.".into(),
            format!(
                "Set that of the partition's GPUs, such as sm_80 for an A100 or sm_90 for an H100: `kernelpad target \
                    edit {} --arch sm_80`.",
                target.name
            ),
        ),
        (None, Some(gpu)) if !others.is_empty() && !gpu.starts_with("MIG-") => (
            Code::UnknownGpu,
            format!("{} has no GPU {gpu}.", target.name),
            format!("Choose one of its own in the target's settings: {others}."),
        ),
        _ => return None,
    };
    Some(Finding::new(Severity::Warning, code, message, fix))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn only_a_variables_own_name_is_replaced() {
        assert_eq!(with_own_value("PATH", "/a:$PATH:${PATH}:$PATHS:$HOME", "$1"), "/a:$1:$1:$PATHS:$HOME");
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn any_value_survives(value in "[^\0]*") {
            let environ = format!("BASH_FUNC_f%%=() {{}}\0A={value}\0PWD=/\0");
            prop_assert_eq!(variables(&environ), Variables::from([("A", &*value)]));
        }

        #[test]
        fn the_failing_line_is_named_whatever_it_prints(said in "[^\0]*", failing in 0..3_usize) {
            let lines = ["one", "two", "three"].map(String::from);
            let report: String = (0..=failing).map(|index| format!("{MARK}LINE {}\0{said}", 2 - index)).collect();
            let message = failed_line(&format!("{report}{MARK}STATUS 1\0"), &lines).message;
            let expected = format!("The set-up line `{}` failed with status 1", lines[failing]);
            prop_assert!(message.starts_with(&expected));
        }
    }
}
