//! nvcc and cuda-gdb need a temporary folder, so a target whose own is unusable gets another.

use crate::cuda::machine::values;
use crate::finding::{Code, Finding, Severity};
use crate::host::{Host, Prepared, Script};
use crate::job::{Event, Job};

/// Returns the host with a `TMPDIR` that works. `description` holds the lines of `describe.sh`.
pub fn ensure_usable(host: Box<dyn Host>, description: &[String], job: &Job) -> Box<dyn Host> {
    let Some(unusable) = values(description, "unusable-temporary").next() else { return host };
    let substitute = values(description, "substitute-temporary").next();
    let outcome = match substitute {
        Some(folder) => format!("so TMPDIR is set to {folder} instead"),
        None => "so nvcc will fail".into(),
    };
    job.emit(Event::Finding(Finding::new(
        Severity::Warning,
        Code::TemporaryFolder,
        format!("The target's temporary folder, {unusable}, is missing or cannot be written, {outcome}."),
        "Make that folder, or set TMPDIR to another one's whole path in the target's environment.",
    )));
    match substitute {
        Some(folder) => Box::new(Prepared::new(host, Script::new("").call("export", [format!("TMPDIR={folder}")]))),
        None => host,
    }
}
