//! The target's Python, and whether its libraries can use the GPU. `native/python/doctor.py` gives the facts.

use super::Check;
use crate::cuda::machine::values;
use crate::finding::Severity::{Error, Note, Warning};
use crate::finding::{Code, Failure};

struct Library {
    name: &'static str,
    module: &'static str,
    /// How to get a build that uses the GPU.
    for_jetson: &'static str,
    for_others: &'static str,
}

const LIBRARIES: [Library; 3] = [
    Library {
        name: "PyTorch",
        module: "torch",
        for_jetson: "Install the wheel that NVIDIA builds for this JetPack; see its guide, Installing PyTorch for \
            Jetson \
            Platform. A later `pip install` may replace that one again.",
        for_others: "Install a build for a CUDA version that the driver and the GPU support; pytorch.org has the \
            command.",
    },
    Library {
        name: "CuPy",
        module: "cupy",
        for_jetson: "Install the one package for this JetPack's CUDA, such as cupy-cuda12x, and remove any other.",
        for_others: "Install the one package for the toolkit's CUDA, such as cupy-cuda12x, and remove any other.",
    },
    Library {
        name: "OpenCV",
        module: "cv2",
        for_jetson: "Neither JetPack's OpenCV nor pip's has CUDA. For cv2.cuda, build it with -DWITH_CUDA=ON.",
        for_others: "pip's OpenCV has no CUDA. For cv2.cuda, build it with -DWITH_CUDA=ON.",
    },
];

pub fn modules() -> [&'static str; 3] {
    LIBRARIES.map(|library| library.module)
}

/// Why `find_python.sh` found nothing to use. `chosen` is empty for the target's own Python.
pub fn unusable(lines: &[String], chosen: &str, target: &str) -> Failure {
    let how_to_choose = "Give a virtual environment's folder, a conda environment's name or an interpreter's path, \
        as the target has them.";
    if let Some(said) = values(lines, "python-unusable").next() {
        let message = format!("Kernelpad needs Python 3.6 or newer, and on {target} {}.", said.trim_end_matches('.'));
        return Failure::new(Code::NoPython, message, how_to_choose);
    }
    if chosen.is_empty() {
        let fix = "Run `sudo apt install python3` there, or choose an environment in the project's settings.";
        return Failure::new(Code::NoPython, format!("{target} has no python3."), fix);
    }
    let known: Vec<_> = values(lines, "python-environment").collect();
    let known = if known.is_empty() { String::new() } else { format!(" It has {}.", known.join(", ")) };
    let mut fix = format!("{how_to_choose}{known}");
    if chosen.starts_with('/') {
        fix += " On a command line, put a path with ~ in quotes, or it leads to this computer's home folder.";
    }
    Failure::new(Code::NoPython, format!("{target} has no Python or environment named {chosen}."), fix)
}

pub fn checks(lines: &[String], chosen: &str, is_jetson: bool) -> Vec<Check> {
    let Some(python) = values(lines, "python").next() else {
        // Whoever writes only C++ needs none.
        if chosen.is_empty() {
            return vec![Check::new("Python", "none that is 3.6 or newer")];
        }
        let Failure { code, message, fix, .. } = unusable(lines, chosen, "the target");
        return vec![Check::new("Python", "none").with(Error, code, message.replacen("the", "The", 1), fix)];
    };
    let version = values(lines, "python-version").next().unwrap_or_default();
    let mut checks = vec![Check::new("Python", format!("{version}, {python}"))];
    checks.extend(LIBRARIES.iter().map(|library| library.check(lines, is_jetson)));
    checks
}

impl Library {
    fn check(&self, lines: &[String], is_jetson: bool) -> Check {
        let fact = |key: &str| values(lines, &format!("{}-{key}", self.module)).next().map(str::to_owned);
        let name = self.name;
        if fact("absent").is_some() {
            return Check::new(name, "not installed");
        }
        let fix = if is_jetson { self.for_jetson } else { self.for_others };
        let trouble = fact("error").unwrap_or_else(|| "it crashed, or did not answer in time".into());
        let Some(version) = fact("version") else {
            let message = format!("{name} cannot be imported: {trouble}");
            return Check::new(name, "broken").with(Warning, Code::LibraryWithoutGpu, message, fix);
        };
        if fact("cpu-only").is_some() {
            // Most programs use OpenCV only to read and write pictures.
            let severity = if self.module == "cv2" { Note } else { Warning };
            let message = format!("This {name} was built without CUDA, so it runs on the CPU only.");
            return Check::new(name, format!("{version}, CPU only")).with(
                severity,
                Code::LibraryWithoutGpu,
                message,
                fix,
            );
        }
        if fact("untried").is_some() {
            return Check::new(name, format!("{version}, built with CUDA; not tried, since the GPU is on other nodes"));
        }
        if fact("works").is_some() {
            return Check::new(name, format!("{version}, uses the GPU"));
        }
        let message = format!("{name} was built with CUDA, but cannot use the GPU: {trouble}");
        let fix = format!("Mend any problem with the driver first. If there is none: {fix}");
        Check::new(name, format!("{version}, no GPU")).with(Warning, Code::LibraryWithoutGpu, message, fix)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_state_of_a_library_is_told_apart() {
        for (facts, value, words) in [
            ("torch-absent yes", "not installed", ""),
            ("torch-version 2.1\ntorch-works yes", "2.1, uses the GPU", ""),
            ("torch-version 2.1\ntorch-cpu-only yes", "2.1, CPU only", "JetPack"),
            ("torch-version 2.1\ntorch-error no kernel image", "2.1, no GPU", "no kernel image"),
            ("torch-error libcudnn.so.8: cannot open", "broken", "libcudnn.so.8"),
            ("", "broken", "crashed"),
        ] {
            let lines: Vec<_> = facts.lines().chain(["python /usr/bin/python3"]).map(str::to_owned).collect();
            let check = &checks(&lines, "", true)[1];
            assert_eq!((&*check.value, check.finding.is_none()), (value, words.is_empty()));
            assert!(check.explanation().contains(words), "{check:?}");
        }
    }
}
