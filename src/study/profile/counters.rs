//! What ncu's hardware counters add to a profile.

use std::collections::HashMap;

use serde::Serialize;

use crate::cuda::kernel_name;
use crate::finding::{Code, Finding, Severity};
use crate::study::help::Help;

const OCCUPANCY: &str = "sm__warps_active.avg.pct_of_peak_sustained_active";
const COMPUTE: &str = "sm__throughput.avg.pct_of_peak_sustained_elapsed";
const MEMORY: &str = "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed";
const METRICS: [&str; 3] = [OCCUPANCY, COMPUTE, MEMORY];
const HEADER: &str = "\"ID\",\"Process ID\"";

/// Each in per cent of what the GPU can do.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Counters {
    pub occupancy: Option<f64>,
    pub compute: Option<f64>,
    pub memory: Option<f64>,
}

/// Only each kernel's first launch, since ncu replays it several times. The GPU's clocks are left alone.
pub fn arguments(help: &Help) -> Vec<String> {
    let names_option = if help.has_option("--print-kernel-base") { "--print-kernel-base" } else { "--kernel-base" };
    let mut arguments = ["--csv", "--kernel-id", ":::1", "--metrics", &METRICS.join(",")].map(str::to_owned).to_vec();
    arguments.extend(help.arguments(&[(names_option, "mangled"), ("--clock-control", "none")]));
    arguments
}

/// Keeps ncu's own lines, of all that it and the program print.
#[derive(Default)]
pub struct Transcript {
    table: String,
    complaint: Option<String>,
    /// The first line printed. If ncu refuses an option, it names it there and points to its help.
    first_line: Option<String>,
    has_refused: bool,
}

impl Transcript {
    pub fn read(&mut self, line: &str) {
        self.first_line.get_or_insert_with(|| line.into());
        self.has_refused |= line == "Use --help for further details.";
        // It may fail with a mere warning, and exit with 0.
        let is_complaint =
            line.contains("==ERROR==") || line.contains("Insufficient privileges") || line.contains("not supported");
        if let Some(at) = line.find(HEADER) {
            self.table = format!("{}\n", &line[at..]);
        } else if !self.table.is_empty() && line.starts_with('"') {
            self.table += &format!("{line}\n");
        } else if is_complaint && line.contains("==") && self.complaint.as_ref().is_none_or(|said| said.ends_with(':'))
        {
            self.complaint = line.rsplit("== ").next().map(|text| text.trim().into());
        }
    }

    /// Returns the counters by kernel name, or a note that says why there are none.
    pub fn counters(&self) -> Result<HashMap<String, Counters>, Box<Finding>> {
        let mut found = HashMap::<_, Counters>::new();
        let mut table = csv::ReaderBuilder::new().flexible(true).from_reader(self.table.as_bytes());
        let header = table.headers().cloned().unwrap_or_default();
        for row in table.records().flatten() {
            let field = |name| {
                let column = header.iter().position(|heading| heading == name);
                column.and_then(|column| row.get(column)).unwrap_or_default()
            };
            let metric = field("Metric Name");
            let value = field("Metric Value").replace(',', ".").parse().ok().filter(|value: &f64| value.is_finite());
            if value.is_some() && METRICS.contains(&metric) {
                let counters = found.entry(kernel_name(field("Kernel Name"))).or_default();
                match metric {
                    OCCUPANCY => counters.occupancy = value,
                    COMPUTE => counters.compute = value,
                    _ => counters.memory = value,
                }
            }
        }
        if !found.is_empty() {
            return Ok(found);
        }
        let said = if self.has_refused { &self.first_line } else { &self.complaint };
        let said = said.as_deref().unwrap_or("it reported nothing").trim_end_matches('.');
        let (why, fix) = if said.contains("ERR_NVGPUCTRPERM") || said.contains("privileges") {
            let fix = "Let the target profile under sudo. On a server, an administrator can instead set the nvidia \
                module's option NVreg_RestrictProfilingToAdminUsers=0.";
            ("this account may not read the GPU's counters", fix)
        } else if self.has_refused {
            (said, "Install another version of ncu. The times do not depend on it.")
        } else {
            (said, "ncu needs a Volta or newer GPU that no other profiler is using. The times do not depend on it.")
        };
        Err(Finding::new(Severity::Note, Code::NoCounters, format!("ncu gave no occupancy or throughput: {why}."), fix)
            .into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn read(text: &str) -> Result<HashMap<String, Counters>, Box<Finding>> {
        let mut transcript = Transcript::default();
        text.lines().for_each(|line| transcript.read(line));
        transcript.counters()
    }

    #[test]
    fn a_refusal_says_how_to_allow_it() {
        for text in [
            "==WARNING== Insufficient privileges to launch app for profiling. Launch app with root privileges",
            "==PROF== Connected\n==ERROR== ERR_NVGPUCTRPERM - The user does not have permission",
        ] {
            assert!(read(text).unwrap_err().fix.contains("sudo"));
        }
        assert!(
            read("==ERROR== An error was reported by the driver:\n==ERROR== LaunchFailed")
                .unwrap_err()
                .message
                .contains("LaunchFailed")
        );
    }

    /// A profile reaches ncu only after kernels have run, so without a GPU its options are tried from here.
    #[cfg(target_os = "linux")]
    #[test]
    fn the_oldest_ncu_takes_the_options() {
        let home = tempfile::tempdir().unwrap();
        let tools = std::env::var("KERNELPAD_TEST_TOOLS")
            .unwrap_or_else(|_| format!("{}/.cache/kernelpad-tests", std::env::var("HOME").unwrap()));
        let ncu = |arguments: &[String]| {
            let mut command = std::process::Command::new(format!("{tools}/cuda-11.2/bin/ncu"));
            let output = command.args(arguments).env("HOME", home.path()).output().expect("tests/run installs ncu");
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
        };
        let mut words = arguments(&Help::new(ncu(&["--help".into()])));
        assert!(words.join(" ").ends_with("--print-kernel-base mangled --clock-control none"), "{words:?}");
        words.push("/bin/true".into());
        let said = ncu(&words);
        assert!(said.contains("No kernels were profiled"), "{said}");

        words.insert(0, "--no-such-option".into());
        assert!(read(&ncu(&words)).unwrap_err().message.contains("--no-such-option"));
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn the_table_is_found_behind_whatever_the_program_printed(noise in "[ -~\n]{0,40}", value in 0..10_000_u32) {
            let percent = f64::from(value) / 100.0;
            let header = format!(r#"{HEADER},"Kernel Name","Metric Name","Metric Value""#);
            let row = format!(r#""0","9","_Z1kv","{COMPUTE}","{percent}""#);
            let counters = read(&format!("{noise}{header}\n{row}\n")).unwrap();
            prop_assert_eq!(counters["k"], Counters { compute: Some(percent), ..Counters::default() });
        }
    }
}
