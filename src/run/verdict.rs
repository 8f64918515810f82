//! Why a run printed less than expected, from what the probe saw.

use crate::cuda::driver::{Problem, means_no_gpu};
use crate::cuda::explain::{self, FailedLaunch};
use crate::cuda::source::Sources;
use crate::finding::{Code, Finding, Severity};
use crate::job::{Event, Job};
use crate::output::Ending;
use crate::output::assembler::{Fault, Observations};
use crate::output::wire::{Exit, Transport};
use crate::project::Locator;
use crate::words::{counted, grouped};

pub struct Verdict<'a> {
    pub seen: &'a Observations,
    pub exit: Exit,
    pub stopped: bool,
    pub sources: &'a Sources,
    pub locator: &'a Locator,
    /// What the program was built for.
    pub arch: Option<&'a str>,
    /// What was seen to keep the program from the GPU.
    pub no_gpu: Option<Problem>,
}

impl Verdict<'_> {
    /// Explains the run and reports its end.
    pub fn announce(&self, job: &Job) -> Ending {
        self.findings().into_iter().for_each(|finding| job.emit(Event::Finding(finding)));
        let Exit { by_signal, number, .. } = self.exit;
        let (code, signal) = if by_signal { (None, Some(number)) } else { (Some(number), None) };
        let ending = Ending { code, signal, stopped: self.stopped, failed: !self.seen.unread_errors.is_empty() };
        job.emit(Event::Ended(ending));
        ending
    }

    fn findings(&self) -> Vec<Finding> {
        let failures = self.seen.failures.iter().map(|(failure, times)| self.failure(failure, *times));
        let mut findings: Vec<_> = failures.chain(self.seen.faults.iter().map(|fault| self.fault(fault))).collect();
        findings.extend([self.unsynchronised(), self.lost_lines(), self.transport()].into_iter().flatten());
        if findings.is_empty() {
            findings.extend(self.never_launched());
        }
        findings.extend(self.seen.beyond_cuda.iter().map(|site| {
            let message = "This printf goes beyond CUDA's, so a plain build may print wrong values here.";
            let fix = "Pass one argument for each conversion, 32 at most, and use no size but h, l and ll (%llu for %zu) and no .* precision.";
            Finding::new(Severity::Warning, Code::UnsupportedFormat, message, fix).at(Some((site.file.to_string(), site.line)))
        }));
        findings
    }

    fn failure(&self, failure: &FailedLaunch, times: u64) -> Finding {
        let mut finding = failure.explain(self.arch);
        if let Some(Problem { cause, fix }) = &self.no_gpu
            && means_no_gpu(&failure.error)
        {
            finding.message = format!("{} did not start: {cause} ({}).", failure.kernel, failure.error);
            finding.fix.clone_from(fix);
        }
        if times > 1 {
            finding.message += &format!(" It happened {} times.", grouped(times));
        }
        finding.at(self.sources.launch_place(&failure.kernel))
    }

    fn fault(&self, Fault { error, suspects }: &Fault) -> Finding {
        let (culprit, only) = match suspects {
            Some((first, last)) if first.number == last.number && !self.seen.used_graphs => {
                (format!("{}{}", last.name(), last.shape), Some(last))
            }
            Some((first, last)) if !self.seen.used_graphs => (
                format!("One of launches {} ({}) to {} ({})", first.number, first.name(), last.number, last.name()),
                None,
            ),
            _ => ("A kernel".into(), None),
        };
        let mut finding = Finding { launch: only.map(|launch| launch.number), ..explain::fault(error, &culprit) };
        match self.seen.assertion.as_ref().filter(|_| error == "cudaErrorAssert") {
            Some(assertion) => {
                finding.message += &format!(" It was {}.", assertion.description);
                finding.at(self.locator.in_project(&assertion.file).map(|file| (file, assertion.line)))
            }
            None => finding.at(only.and_then(|launch| self.sources.kernel(launch.name())).map(|(place, _)| place)),
        }
    }

    fn unsynchronised(&self) -> Option<Finding> {
        let finished = self.seen.unsynchronised?;
        let message = match finished {
            true if self.seen.calls == 0 => return None,
            true => {
                "The program ended without waiting for its last kernel. Its lines are shown all the same; a plain run would not print them."
            }
            false => {
                "The program ended without waiting for its kernels, and they were still running 3 s later, so their output may be incomplete."
            }
        };
        let place = self.seen.last_launch.as_ref().and_then(|launch| self.sources.launch_place(launch.name()));
        Some(
            Finding::new(
                Severity::Warning,
                Code::NoSynchronise,
                message,
                "Call cudaDeviceSynchronize() after the launch.",
            )
            .at(place),
        )
    }

    fn lost_lines(&self) -> Option<Finding> {
        let lost = self.exit.calls.saturating_sub(self.seen.calls);
        let is_tagged = self.seen.transports.contains(&Transport::Tagged);
        let died_unflushed = is_tagged && self.exit.by_signal;
        let (why, fix) = if self.exit.cut {
            ("the run was stopped while they were on their way", "Print less, so that the connection keeps up.")
        } else if is_tagged {
            (
                "on this target they go through CUDA's own buffer, which keeps only the newest",
                "Print from fewer threads, or synchronise between smaller launches.",
            )
        } else if self.exit.by_signal || !self.seen.faults.is_empty() {
            ("their threads were ended in mid-call", "Lines printed before that are all there.")
        } else {
            (
                "the connection stalled for over 2 s with the target's spill file full, or they were over 1.9 MB each",
                "Print less, or use a faster connection.",
            )
        };
        let message = match lost {
            1.. => format!("Lost {} of {}: {why}.", grouped(lost), counted(self.exit.calls, "kernel printf call")),
            0 if self.exit.cut => "The run was stopped while some of its output was on its way, and that part is missing.".into(),
            0 if died_unflushed => "Kernel lines printed since the program last waited for the GPU are missing: on this target they go through CUDA's own buffer.".into(),
            0 => return None,
        };
        Some(Finding::new(Severity::Warning, Code::LinesLost, message, fix))
    }

    fn transport(&self) -> Option<Finding> {
        let (message, fix) = if self.seen.transports.contains(&Transport::Redirected) {
            (
                "The program sent its stdout elsewhere, so kernel output went there too.",
                "Leave stdout alone to see the lines by thread.",
            )
        } else if self.seen.transports.contains(&Transport::Failed) && self.seen.failures.is_empty() {
            (
                "The probe could not start on the GPU, so kernel output appears as plain text.",
                "It needs 1 MB of free GPU memory.",
            )
        } else {
            return None;
        };
        Some(Finding::new(Severity::Warning, Code::ProbeOff, message, fix))
    }

    fn never_launched(&self) -> Option<Finding> {
        if self.seen.calls > 0 || self.seen.used_graphs || self.stopped || self.exit.by_signal {
            return None;
        }
        let idle = self.seen.kernels.iter().filter(|(_, launched)| !**launched);
        let placed = idle.filter_map(|(name, _)| Some(name).zip(self.sources.kernel(name)));
        let mut telling: Vec<_> =
            placed.filter(|(_, (_, prints))| *prints || self.seen.last_launch.is_none()).collect();
        telling.sort_by(|one, other| one.1.cmp(&other.1));
        let place = telling.first()?.1.0.clone();
        let names = telling.iter().take(6).map(|(name, _)| &***name).collect::<Vec<_>>().join(", ");
        let message = format!(
            "No kernel printed anything, and {names} {} never launched.",
            if telling.len() == 1 { "was" } else { "were" }
        );
        Some(
            Finding::new(
                Severity::Note,
                Code::NeverLaunched,
                message,
                "A kernel runs only when the host reaches name<<<blocks, threads>>>(…).",
            )
            .at(Some(place)),
        )
    }
}
