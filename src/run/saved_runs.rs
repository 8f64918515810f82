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

/// Asked before a run, so that a slip of the keyboard costs neither a file nor the run.
pub fn check_place(path: &Path) -> Result<()> {
    let mut start = Vec::new();
    let problem = match File::open(path).and_then(|file| file.take(64).read_to_end(&mut start)) {
        Ok(_) if path.is_file() && (start.is_empty() || saved::is_start_of_run(&start)) => return Ok(()),
        _ if path.exists() => "exists, and is not a saved run",
        _ if std::path::absolute(path).is_ok_and(|whole| whole.parent().is_some_and(Path::is_dir)) => return Ok(()),
        _ => "lies in a folder that does not exist",
    };
    Err(Failure::new(Code::Usage, format!("{} {problem}.", path.display()), "Name another file, such as first.kprun."))
}

pub fn open(path: &Path) -> Result<Record> {
    let file = File::open(path).map_err(|cause| Failure::unreadable(path, cause))?;
    saved::read(BufReader::new(file)).map_err(|cause| Failure {
        fix: "Open a .kprun file as Kernelpad saved it.".into(),
        ..Failure::unreadable(path, cause)
    })
}
