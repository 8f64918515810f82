//! What a build settles about a Python program: the interpreter, what that runs, and its environment.

use super::Request;
use super::flags::Inputs;
use crate::config::manifest::FILE;
use crate::config::target::words;
use crate::cuda::doctor::python::unusable;
use crate::cuda::machine::values;
use crate::finding::{Code, Failure, Result};
use crate::host::{RemotePath, Script};
use crate::job::{Event, Job};
use crate::project::snapshot::Snapshot;
use crate::python::is_python;
use crate::remote::Session;

/// Where a project has several scripts and none is chosen, this one runs.
const USUAL_SCRIPT: &str = "main.py";

/// The Python that a build has found on the target, as `python.sh` describes it.
pub struct Interpreter {
    pub program: RemotePath,
    /// Each is `NAME=value`.
    variables: Vec<String>,
    /// Folders that go before a run's own PYTHONPATH, with colons between them.
    first_module_folders: String,
    /// The target's PYTHONPATH.
    module_folders: String,
}

/// Comes before the build, which needs the interpreter too.
pub fn find(script: &mut Script, session: &Session, inputs: &Inputs) {
    // Torch asks the GPU which architecture to compile for, but a cluster's login node has none.
    let is_chosen = session.target.slurm.is_some() || session.target.arch.is_some();
    let number = session.machine.arch.as_deref().filter(|arch| is_chosen && arch.starts_with("sm_"));
    let architecture = number.map(torch_architecture).unwrap_or_default();
    let extensions = if inputs.snapshot.scripts.have_extensions() { "yes" } else { "" };
    script.call("load", ["find_python", "python"]);
    script.call("use_python", [inputs.settings.python.as_str(), extensions, &architecture]);
}

/// `sm_87` as `8.7`, and `sm_100a` as `10.0a`.
fn torch_architecture(arch: &str) -> String {
    let number = arch.trim_start_matches("sm_");
    let (major, minor) = number.split_at(number.rfind(|letter: char| letter.is_ascii_digit()).unwrap_or(0));
    format!("{major}.{minor}")
}

impl Interpreter {
    /// `marks` are those of the build, and `chosen` is what the user asked for.
    pub fn from_marks(marks: &[String], chosen: &str, target: &str) -> Result<Self> {
        let value = |key| values(marks, key).next();
        let Some(program) = value("python") else {
            return Err(unusable(marks, chosen, target));
        };
        Ok(Self {
            program: RemotePath::new(program),
            variables: values(marks, "python-variable").map(str::to_owned).collect(),
            first_module_folders: value("python-first-path").unwrap_or_default().into(),
            module_folders: value("python-path").unwrap_or_default().into(),
        })
    }

    /// A run's whole environment, given its own. Later entries override earlier ones.
    pub fn environment(&self, own: &[String]) -> Vec<String> {
        let own_folders = own.iter().rev().find_map(|entry| entry.strip_prefix("PYTHONPATH="));
        let mut folders = vec![self.first_module_folders.as_str(), own_folders.unwrap_or(&self.module_folders)];
        folders.retain(|folders| !folders.is_empty());
        [&self.variables, own, &[format!("PYTHONPATH={}", folders.join(":"))]].concat()
    }
}

/// The script that is asked for, or a module as in `-m pytest`.
pub fn choose_program(request: &Request, snapshot: &Snapshot, job: &Job) -> Result<String> {
    let programs = snapshot.scripts.programs();
    let wanted = request.program.as_ref().or(request.project.lone.as_ref());
    // A file that is asked for by name is run even if it does not look like a program.
    if let Some(wanted) = wanted
        && (wanted.starts_with("-m ") || snapshot.scripts.0.contains_key(wanted))
    {
        job.emit(Event::Programs(if request.project.lone.is_some() { vec![wanted.clone()] } else { programs }));
        return Ok(wanted.clone());
    }
    let preferred = [&request.preferred[..], &[USUAL_SCRIPT.into()]].concat();
    Request { preferred, ..request.clone() }.choose(&programs, job)?.cloned().ok_or_else(|| {
        let fix = format!("Add a .py file, or give a named run in {FILE} a module, as in program = \"-m pytest\".");
        Failure::new(Code::NoProgram, "The project has no script to run.", fix)
    })
}

/// What the interpreter is given before the run's own arguments. `folder` leads to the project's copy.
pub fn arguments(program: &str, folder: &str) -> Result<Vec<String>> {
    if is_python(program) && !program.starts_with("-m ") {
        let needs_folder = folder != "." || program.starts_with('-');
        return Ok(vec![if needs_folder { format!("{folder}/{program}") } else { program.into() }]);
    }
    words(program).map_err(|failure| Failure { code: Code::Usage, ..failure })
}

#[cfg(test)]
mod tests {
    #[test]
    fn architectures_are_spelled_as_torch_wants_them() {
        assert_eq!(["sm_87", "sm_90a", "sm_120"].map(super::torch_architecture), ["8.7", "9.0a", "12.0"]);
    }
}
