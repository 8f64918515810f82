//! Profile: the GPU time of every launch and copy, by CUDA events, which need no rights.

mod counters;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

pub use counters::Counters;
use serde::{Deserialize, Serialize};

use super::{Output, Pass, find_tools, missing_tool, read_help, relay, without_printf};
use crate::build::{self, Built};
use crate::cancel::locked;
use crate::config::Folders;
use crate::config::files::Settings;
use crate::config::target::Privileged;
use crate::cuda::Configuration;
use crate::finding::{Code, Failure, Finding, Result, Severity};
use crate::hash::key_of;
use crate::job::{Event, Job};
use crate::output::Ending;
use crate::output::timing::{MOST_SPANS, Span, Sum};
use crate::remote::{Session, sampler};
use crate::run;
use crate::words::grouped;

pub const METHOD: &str = "CUDA events";

/// All the launches of one kernel, or all the copies in one direction. Times are in nanoseconds.
#[derive(Debug, Clone, Serialize)]
pub struct Total {
    pub name: Arc<str>,
    pub is_kernel: bool,
    pub count: u64,
    pub total: u64,
    pub mean: u64,
    /// The mean in this program's last profile on this target.
    pub mean_before: Option<u64>,
    pub bytes: u64,
    #[serde(flatten)]
    pub counters: Counters,
    pub file: Option<String>,
    pub line: Option<u32>,
}

impl Total {
    fn new(name: Arc<str>, sum: Sum, built: &Built) -> Self {
        let kernel = if sum.is_kernel { built.snapshot.sources.kernel(&name) } else { None };
        let (file, line) = kernel.map(|(place, _)| place).unzip();
        Self {
            name,
            is_kernel: sum.is_kernel,
            count: sum.count,
            total: sum.nanoseconds,
            mean: sum.nanoseconds / sum.count,
            mean_before: None,
            bytes: sum.bytes,
            counters: Counters::default(),
            file,
            line,
        }
    }
    /// How the mean differs from the last profile's, in per cent. Below 0 is faster.
    pub fn change(&self) -> Option<f64> {
        self.mean_before.filter(|&before| before > 0).map(|before| (self.mean as f64 / before as f64 - 1.0) * 100.0)
    }
}

pub struct Profile {
    pub spans: Vec<Span>,
    /// The longest first.
    pub totals: Vec<Total>,
    pub ending: Ending,
}

/// The mean times of a program's last profile.
#[derive(Default, Serialize, Deserialize)]
struct LastProfile {
    #[serde(default)]
    nanoseconds: BTreeMap<String, u64>,
}

impl Settings for LastProfile {
    const FILE: &str = "profile.toml";
    const VERSION: u32 = 1;
}

/// Returns `None` if the program does not compile. For the counters it is run a second time, under ncu.
pub fn profile(
    session: &Session,
    folders: &Folders,
    request: &run::Request,
    with_counters: bool,
    job: &Job,
) -> Result<Option<Profile>> {
    let request =
        &run::Request { build: build::Request { probe: true, ..without_printf(&request.build) }, ..request.clone() };
    request.require_program("Profile")?;
    let Some(built) = build::build_program(session, &request.build, job)? else { return Ok(None) };
    if !built.probed {
        return Err(Failure::new(
            Code::ProbeOff,
            "The program cannot be timed, because it is built without the probe.",
            "The warning before this one says why.",
        ));
    }
    job.emit(Event::Stage(format!("Profiling on {}", session.target.name)));
    job.emit(Event::Started(run::about(session, &built)));
    let pass = |purpose, variables| Pass { session, request, built: &built, purpose, tool: None, variables };
    let relayed = job.clone();
    let (exit, mut seen) =
        pass(Privileged::Run, &["KERNELPAD_TIMING=1"]).run(job, move |output| relay(&relayed, output))?;
    let timings = std::mem::take(&mut seen.timings);
    let mut totals: Vec<_> = timings.sums.into_iter().map(|(name, sum)| Total::new(name, sum, &built)).collect();
    totals.sort_by_key(|total| std::cmp::Reverse(total.total));

    if with_counters && totals.iter().any(|total| total.is_kernel) {
        let counters = read_counters(pass(Privileged::Profile, &[]), job)?;
        for total in &mut totals {
            total.counters = counters.get(&*total.name).copied().unwrap_or_default();
        }
    }
    for warning in warnings(session, request, &totals, job) {
        job.emit(Event::Finding(warning));
    }
    if let Err(failure) = compare_with_last(&mut totals, session, folders, request, &built) {
        job.emit(Event::Finding(Finding { severity: Severity::Warning, ..failure.into() }));
    }
    // The kernels' printf did not go through the probe, so no kernel may be reported as having printed nothing.
    seen.kernels.clear();
    let ending = run::conclude(session, request, &built, &seen, exit, false, job);
    Ok(Some(Profile { spans: timings.spans, totals, ending }))
}

/// Whatever keeps ncu from counting is a note, since the times stand without it.
fn read_counters(pass: Pass, job: &Job) -> Result<HashMap<String, Counters>> {
    let note = |finding| job.emit(Event::Finding(Finding { severity: Severity::Note, ..finding }));
    let Some((_, ncu)) = find_tools(pass.session, &["ncu"], job)?.pop() else {
        let mut missing = missing_tool(pass.session, "ncu", "cuda-nsight-compute");
        missing.message += " It would add occupancy and throughput.";
        note(missing.into());
        return Ok(HashMap::new());
    };
    let help = match read_help(pass.session, &ncu, job)? {
        Ok(help) => help,
        Err(said) => {
            let fix = "Install what it asks for on the target. The times do not depend on it.";
            note(Failure::new(Code::NoCounters, format!("ncu does not start: {said}."), fix).into());
            return Ok(HashMap::new());
        }
    };
    job.emit(Event::Stage("Reading the GPU's counters with ncu".into()));
    let transcript = Arc::new(Mutex::new(counters::Transcript::default()));
    let shared = transcript.clone();
    Pass { tool: Some((&ncu, counters::arguments(&help))), ..pass }.run(job, move |output| {
        if let Output::Line(_, line) = output {
            locked(&shared).read(&line);
        }
    })?;
    let counters = locked(&transcript).counters();
    Ok(counters.unwrap_or_else(|why_none| {
        note(*why_none);
        HashMap::new()
    }))
}

fn warnings(session: &Session, request: &run::Request, totals: &[Total], job: &Job) -> Vec<Finding> {
    let mut warnings = Vec::new();
    if request.build.configuration == Configuration::Debug {
        let message = "This is a Debug build, whose kernels are many times slower.";
        warnings.push(Finding::new(Severity::Warning, Code::DebugBuild, message, "Profile the Release configuration."));
    }
    if session.machine.is_jetson
        && let Ok(state) = sampler::state_now(session, &job.cancel)
        && state.is_low_power()
    {
        let mode = state.power_mode.unwrap_or_default();
        let message = format!("The board is in the power mode {mode}, which holds its GPU back.");
        let fix = "Choose the highest mode with `sudo nvpmodel -m`, and fix the clocks with `sudo jetson_clocks`.";
        warnings.push(Finding::new(Severity::Warning, Code::LowPower, message, fix));
    }
    let spans: u64 = totals.iter().map(|total| total.count).sum();
    if spans > MOST_SPANS as u64 {
        let shown = grouped(MOST_SPANS as u64);
        let message = format!("The timeline has the first {shown} of {} launches and copies.", grouped(spans));
        warnings.push(Finding::new(Severity::Note, Code::TimelineCut, message, "The sums count them all."));
    }
    warnings
}

fn compare_with_last(
    totals: &mut [Total],
    session: &Session,
    folders: &Folders,
    request: &run::Request,
    built: &Built,
) -> Result<()> {
    let project = request.build.project.path();
    let key = key_of([project.as_os_str().as_encoded_bytes(), session.target.name.as_bytes(), built.name.as_bytes()]);
    let replace = |last: &mut LastProfile| {
        for total in totals.iter_mut() {
            total.mean_before = last.nanoseconds.get(&*total.name).copied();
        }
        if !totals.is_empty() {
            last.nanoseconds = totals.iter().map(|total| (total.name.to_string(), total.mean)).collect();
        }
        Ok(())
    };
    LastProfile::update(&folders.own.join("profiles").join(key), replace).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_format_opens() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(
            folder.path().join(LastProfile::FILE),
            include_str!("../../../tests/fixtures/formats/profile-1.toml"),
        )
        .unwrap();
        let means = LastProfile::load(folder.path()).unwrap().nanoseconds;
        assert_eq!(means, [("Copy to the GPU".into(), 347_600), ("iterate".into(), 1_623_295)].into());
    }
}
