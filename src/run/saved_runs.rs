//! Saved runs as files.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use crate::config::files;
use crate::finding::{Code, Failure, Result};
use crate::output::record::Record;
use crate::output::saved;

pub fn save(path: &Path, record: &Record) -> Result<()> {
    files::replace(path, |out| saved::write(out, record))
}

/// Checks before a run that it can be saved at `path`, so that a mistyped name costs neither a file nor the run.
pub fn check_place(path: &Path) -> Result<()> {
    let problem = if path.exists() {
        if is_empty_or_saved_run(path) {
            return Ok(());
        }
        "exists, and is not a saved run"
    } else {
        if std::path::absolute(path).is_ok_and(|whole| whole.parent().is_some_and(Path::is_dir)) {
            return Ok(());
        }
        "lies in a folder that does not exist"
    };
    Err(Failure::new(Code::Usage, format!("{} {problem}.", path.display()), "Name another file, such as first.kprun."))
}

fn is_empty_or_saved_run(path: &Path) -> bool {
    let mut start = Vec::new();
    path.is_file()
        && File::open(path).and_then(|file| file.take(64).read_to_end(&mut start)).is_ok()
        && (start.is_empty() || saved::is_start_of_run(&start))
}

pub fn open(path: &Path) -> Result<Record> {
    let file = File::open(path).map_err(|cause| Failure::unreadable(path, cause))?;
    saved::read(BufReader::new(file)).map_err(|cause| Failure {
        fix: "Open a .kprun file as Kernelpad saved it.".into(),
        ..Failure::unreadable(path, cause)
    })
}
