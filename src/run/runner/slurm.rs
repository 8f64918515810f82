//! srun's command line, and what Slurm says of a job.

use crate::config::target::Slurm;
use crate::finding::{Code, Failure, Finding, Severity};

pub fn command(settings: &Slurm, job_name: &str) -> Vec<String> {
    let mut words = vec!["srun".to_owned(), "--export=ALL".to_owned()];
    let given = [("--partition=", &settings.partition), ("--gres=gpu:", &settings.gpus), ("--time=", &settings.time)];
    for (option, value) in given {
        if let Some(value) = value {
            words.push(format!("{option}{value}"));
        }
    }
    words.extend(settings.options.clone());
    // These come last so that no option overrides them: the runner is one process, and its frames are not lines.
    words.extend(["--ntasks=1".into(), "--unbuffered".into(), format!("--job-name={job_name}")]);
    words
}

#[derive(Debug, PartialEq, Eq)]
pub struct Waiting {
    pub job: String,
    reason: String,
}

/// Reads the last whole line that `launch.sh` has written about the queue.
pub fn waiting(stderr: &str) -> Option<Waiting> {
    let (whole_lines, _) = stderr.rsplit_once('\n')?;
    let (job, reason) = whole_lines.rsplit_once("KERNELPAD-QUEUED ")?.1.lines().next()?.split_once(' ')?;
    Some(Waiting { job: job.into(), reason: reason.into() })
}

impl Waiting {
    pub fn finding(&self) -> Finding {
        let meaning = match &*self.reason {
            "Resources" => ", since the nodes are busy",
            "Priority" => ", behind other jobs",
            "PartitionTimeLimit" => ", since it asks for more time than the partition allows",
            "PartitionConfig" => ", since it asks for more than the partition has",
            _ => "",
        };
        let message = format!("Slurm job {} is waiting in the queue{meaning} ({}).", self.job, self.reason);
        Finding::new(Severity::Note, Code::Queued, message, "It starts by itself; stopping the run cancels it.")
    }
}

/// Why a job that was accepted did not run to its end.
pub fn interruption(stderr: &str) -> Option<Failure> {
    let has = |words| stderr.contains(words);
    let (code, message, fix) = if has("DUE TO TIME LIMIT") {
        (
            Code::SlurmTimeLimit,
            "Slurm ended the job at its time limit.",
            "Give the target a longer time in its settings.",
        )
    } else if has("oom-kill") || has("oom_kill") || has("Out Of Memory") {
        let fix = "Ask for more in the target's srun options, such as --mem=16G.";
        (Code::SlurmMemory, "Slurm ended the job, since it used more memory than it was given.", fix)
    } else if has("DUE TO PREEMPTION") {
        (
            Code::SlurmCancelled,
            "Slurm ended the job to make room for another.",
            "Run it again, or use another partition.",
        )
    } else if has("CANCELLED AT") || has("has been revoked") || has("Job has been cancelled") {
        (Code::SlurmCancelled, "The job was cancelled in Slurm.", "`sacct` on the target says by whom. Run it again.")
    } else {
        return None;
    };
    Some(Failure::new(code, message, fix))
}

/// Why a job never started.
pub fn refusal(stderr: &str) -> Option<Failure> {
    let refused = |message: String, fix| Some(Failure::new(Code::SlurmRefused, message, fix));
    if stderr.contains("srun: not found") || stderr.contains("srun: command not found") {
        let fix = "Add a set-up line such as `module load slurm`, or switch Slurm off in the target's settings.";
        return refused("The target has no srun.".into(), fix);
    }
    if stderr.lines().any(|line| line.contains("launch.sh") && line.contains("No such file")) {
        let fix = "Set the target's remote folder to one that the login node shares with the others.";
        return refused("The job's node does not see the remote folder.".into(), fix);
    }
    let messages = stderr.lines().filter_map(|line| line.strip_prefix("srun: "));
    let reasons: Vec<_> = messages
        .filter(|message| !message.starts_with("job "))
        .map(|message| message.trim_start_matches("error: ").trim_end_matches('.'))
        .take(3)
        .collect();
    if reasons.is_empty() {
        return None;
    }
    let fix = "Check the partition, GPUs, time and srun options in the target's settings; \
               `sinfo -o \"%P %G %l\"` there lists what it has.";
    refused(format!("Slurm refused the job: {}.", reasons.join("; ")), fix)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn only_a_whole_line_tells_of_waiting(noise in "[a-z :\n]*", reason in "[A-Za-z, ]+", cut in 0..24_usize) {
            let stderr = format!("{noise}KERNELPAD-QUEUED 7 {reason}\n{noise}{}", &"KERNELPAD-QUEUED 7 Other"[..cut]);
            prop_assert_eq!(waiting(&stderr), Some(Waiting { job: "7".into(), reason }));
        }
    }
}
