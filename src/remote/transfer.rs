//! What downloads and uploads have in common.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::local_names;
use crate::cancel::Cancel;
use crate::finding::{Code, Failure, Finding, Result, Severity};
use crate::job::{Event, Job, Progress};
use crate::words::counted;

const REPORT_INTERVAL: Duration = Duration::from_millis(100);

/// What becomes of a file that already has the name. A folder that has it keeps its other files.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Existing {
    Replace,
    Refuse,
}

/// A file that a transfer has copied.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Copied {
    /// Within the folder that was copied, and empty where the file itself was.
    pub name: String,
    pub bytes: u64,
}

/// Counts the bytes of a transfer, and reports them now and then.
pub struct Meter<'a> {
    pub job: &'a Job,
    progress: Progress,
    reported: Instant,
}

impl<'a> Meter<'a> {
    pub fn new(total_bytes: u64, job: &'a Job) -> Self {
        let progress = Progress { bytes: 0, total_bytes };
        job.emit(Event::Progress(progress));
        Self { job, progress, reported: Instant::now() }
    }

    /// Reads through the result to have the bytes counted. It fails once the job is cancelled.
    pub fn counting<'b>(&'b mut self, source: impl Read + 'b) -> impl Read + 'b {
        Counting { meter: self, source }
    }

    fn add(&mut self, bytes: usize) {
        self.progress.bytes += bytes as u64;
        // A file may have grown since it was measured.
        self.progress.total_bytes = self.progress.total_bytes.max(self.progress.bytes);
        if self.reported.elapsed() >= REPORT_INTERVAL {
            self.reported = Instant::now();
            self.job.emit(Event::Progress(self.progress));
        }
    }
}

struct Counting<'a, 'b, Source> {
    meter: &'b mut Meter<'a>,
    source: Source,
}

impl<Source: Read> Read for Counting<'_, '_, Source> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.meter.job.cancel.check().map_err(io::Error::other)?;
        let count = self.source.read(buffer)?;
        self.meter.add(count);
        Ok(count)
    }
}

/// Readers and writers carry a failure inside an `io::Error`. This takes it out, or else explains the error.
pub fn failure_in(error: io::Error, explain: impl FnOnce(io::Error) -> Failure) -> Failure {
    error.downcast::<Failure>().unwrap_or_else(explain)
}

pub fn warn_of_left_out(count: u64, job: &Job) {
    if count > 0 {
        let message = format!("Left out {}, since only files and folders are copied.", counted(count, "item"));
        let fix = "Look for devices, pipes, sockets, and links that lead nowhere or in a circle.";
        job.emit(Event::Finding(Finding::new(Severity::Warning, Code::LeftOut, message, fix)));
    }
}

/// A file or folder on this computer that is to be copied.
pub struct Source {
    pub path: PathBuf,
    /// As in [`Copied`].
    pub name: String,
    pub is_folder: bool,
    pub bytes: u64,
}

/// A file, or a folder with all that it holds, each folder before its contents. Links are followed.
pub struct Sources {
    pub items: Vec<Source>,
    pub left_out: u64,
}

impl Sources {
    pub fn at(top: &Path, cancel: &Cancel) -> Result<Self> {
        let metadata = top.metadata().map_err(|cause| Failure::unreadable(top, cause))?;
        if !metadata.is_file() && !metadata.is_dir() {
            return Err(Failure::unreadable(top, "it is neither a file nor a folder"));
        }
        // The walker takes a lone dash for stdin.
        let top = &std::path::absolute(top).map_err(|cause| Failure::unreadable(top, cause))?;
        let mut sources = Self { items: Vec::new(), left_out: 0 };
        for entry in ignore::WalkBuilder::new(top).standard_filters(false).follow_links(true).build() {
            cancel.check()?;
            match entry.and_then(|entry| Ok((entry.metadata()?, entry.into_path()))) {
                Ok((metadata, path)) if metadata.is_file() || metadata.is_dir() => {
                    let name = local_names::to_remote(path.strip_prefix(top).unwrap_or(&path));
                    let bytes = if metadata.is_file() { metadata.len() } else { 0 };
                    sources.items.push(Source { path, name, is_folder: metadata.is_dir(), bytes });
                }
                Err(error) if error.io_error().is_some_and(|cause| cause.kind() == io::ErrorKind::PermissionDenied) => {
                    return Err(Failure::unreadable(top, error));
                }
                _ => sources.left_out += 1,
            }
        }
        Ok(sources)
    }

    pub fn total_bytes(&self) -> u64 {
        self.items.iter().map(|item| item.bytes).sum()
    }

    pub fn into_copied(self) -> Vec<Copied> {
        let files = self.items.into_iter().filter(|item| !item.is_folder);
        files.map(|file| Copied { name: file.name, bytes: file.bytes }).collect()
    }
}

impl Source {
    /// Returns the file and its permissions.
    pub fn open(&self) -> Result<(File, u32)> {
        let unreadable = |cause| Failure::unreadable(&self.path, cause);
        let file = File::open(&self.path).map_err(unreadable)?;
        #[cfg(unix)]
        let mode = std::os::unix::fs::MetadataExt::mode(&file.metadata().map_err(unreadable)?) & 0o777;
        #[cfg(not(unix))]
        let mode = 0o666;
        Ok((file, mode))
    }
}
