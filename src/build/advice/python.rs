//! Turns what a Python program printed into problems, and explains the usual ones.

use super::named_files::{Unsent, offer_to_send};
use crate::config::files;
use crate::config::manifest::FILE;
use crate::cuda::diagnostics::Diagnostic;
use crate::finding::{Code, Finding, Severity};
use crate::project::snapshot::Snapshot;
use crate::project::{Locator, Project};
use crate::python::errors::{self, Exception, Files};

const MOST_EXCEPTIONS: usize = 100;
const MOST_CALLERS: usize = 4;

/// Words of an exception's message, each with what to do about it.
const FIXES: [(&str, &str); 9] = [
    ("Ninja is required", "Run `pip install ninja` in that environment on the target."),
    (
        "Torch not compiled with CUDA",
        "This PyTorch is a build for the CPU. The doctor says which one the target needs.",
    ),
    ("Found no NVIDIA driver", "Run the doctor on this target."),
    ("No CUDA GPUs are available", "Run the doctor on this target."),
    ("no kernel image is available", "The library was not built for this GPU. Run the doctor on this target."),
    ("The detected CUDA version", "Set the target's toolkit to one of the CUDA version that PyTorch was built with."),
    (
        "illegal memory access",
        "An earlier kernel is at fault, and this line only learnt of it. Check finds that kernel.",
    ),
    ("device-side assert", "An earlier kernel is at fault. With CUDA_LAUNCH_BLOCKING=1 the traceback leads to it."),
    ("Error building extension", "The compiler's errors say why."),
];

pub struct Output<'a> {
    pub project: &'a Project,
    pub snapshot: &'a Snapshot,
    pub locator: &'a Locator,
    pub text: &'a str,
}

impl Output<'_> {
    fn with_files<T>(&self, read: impl Fn(&str, &Files) -> T) -> T {
        let name_of = |path: &str| self.locator.in_project(path);
        let text_of = |name: &String| Some((name.clone(), files::read_text(&self.project.folder.join(name)).ok()??));
        let scripts = || self.snapshot.scripts.0.keys().filter_map(text_of).collect();
        read(self.text, &Files { name_of: &name_of, scripts: &scripts })
    }

    pub fn complaints(&self) -> Vec<Diagnostic> {
        self.with_files(errors::complaints)
    }

    /// They are only warnings where the program went on and ended well.
    pub fn exceptions(&self, has_failed: bool) -> Vec<Finding> {
        let mut exceptions = self.with_files(errors::exceptions);
        let copy = format!("{}/", self.locator.folder);
        for exception in &mut exceptions {
            exception.message = exception.message.replace(&copy, "");
        }
        // Stop interrupts the program.
        exceptions.retain(|exception| exception.kind != "KeyboardInterrupt");
        // A cause that lies wholly within a library says little, unless it is the reason why a kernel does not compile.
        let last = exceptions.pop();
        exceptions.retain(|exception| !exception.frames.is_empty() || exception.kind == "CompilationError");
        exceptions.extend(last);
        let severity = if has_failed { Severity::Error } else { Severity::Warning };
        let latest = &exceptions[exceptions.len().saturating_sub(MOST_EXCEPTIONS)..];
        latest.iter().map(|exception| self.explain(exception, severity).at(exception.frames.last().cloned())).collect()
    }

    fn explain(&self, exception: &Exception, severity: Severity) -> Finding {
        if let Some(module) = exception.message.strip_prefix("No module named ") {
            return self.missing_module(module.split('\'').nth(1).unwrap_or(module), severity);
        }
        let callers = exception.frames.iter().rev().skip(1).take(MOST_CALLERS);
        let callers: Vec<_> = callers.map(|(file, line)| format!("{file}:{line}")).collect();
        let fix = match FIXES.iter().find(|(words, _)| exception.message.contains(words)) {
            Some((_, fix)) => (*fix).to_owned(),
            None if callers.is_empty() => "The program's output has the whole traceback.".into(),
            None => format!("Called from {}.", callers.join(", from ")),
        };
        Finding::new(severity, Code::PythonException, exception.describe(), fix)
    }

    fn missing_module(&self, module: &str, severity: Severity) -> Finding {
        let unsent = Unsent::new(self.project, self.snapshot);
        let path = module.replace('.', "/");
        if let Some(name) = unsent.at(".", &format!("{path}.py")).or_else(|| unsent.at(".", &path)) {
            return offer_to_send(self.project, severity, &format!("The program imports {name}"), name);
        }
        let fix = format!(
            "Install it on the target with that Python's own pip, or choose an environment that has it: under Python \
            in the project's settings, as python = \"~/venv\" in {FILE}, or with --python."
        );
        Finding::new(severity, Code::MissingModule, format!("This Python has no module named {module}."), fix)
    }
}
