//! Sends any file or folder to a target, as a tar that is made on the way. `files.sh` takes it in.

use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use super::archive::header;
use super::files::{refusal, script};
use super::local_names::os_string;
use super::transfer::{Copied, Existing, Meter, Source, Sources, failure_in, warn_of_left_out};
use crate::finding::{Failure, Result};
use crate::host::{Host, RemotePath, Shell};
use crate::job::Job;

const BUFFER_BYTES: usize = 256 << 10;

/// A script's stdin. Writing fails once the script has printed something or ended, since it has then given up.
struct Input {
    shell: Shell,
    printed: Vec<u8>,
    has_ended: bool,
}

impl Input {
    fn has_given_up(&self) -> bool {
        self.has_ended || !self.printed.is_empty()
    }
}

impl Write for Input {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        while !self.has_ended {
            // A lost link shows only here. Sending would go on without a word.
            let chunk = self.shell.chunks().try_recv();
            if chunk.as_ref().is_err_and(|error| error.is_empty()) {
                break;
            }
            match self.shell.absorb(chunk.ok()).map_err(io::Error::other)? {
                Some(printed) => self.printed.extend(printed),
                None => self.has_ended = true,
            }
        }
        if self.has_given_up() {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        self.shell.upload(bytes).map_err(io::Error::other)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Copies `from` so that it has the whole path `to` on the target.
pub fn put(host: &dyn Host, from: &Path, to: &RemotePath, existing: Existing, job: &Job) -> Result<Vec<Copied>> {
    let sources = Sources::at(from, &job.cancel)?;
    let may_replace = if existing == Existing::Replace { "replace" } else { "" };
    let shell = Shell::start(host, script().call("receive_upload", [to.as_str(), may_replace]), &job.cancel)?;
    let mut input = Input { shell, printed: Vec::new(), has_ended: false };
    let packed = pack(&sources, &mut input, job);
    if !input.has_given_up() {
        packed?;
    }
    // tar reads on until its input ends.
    drop(input.shell.take_input());
    if !input.has_ended {
        input.printed.extend(input.shell.bytes(None)?);
    }
    if !input.printed.ends_with(b"done\0") {
        let printed = String::from_utf8_lossy(&input.printed);
        let said = printed.strip_prefix("refused ").map_or_else(|| input.shell.complaints(), str::to_owned);
        return Err(refusal(to, "written", &said, &input.shell));
    }
    warn_of_left_out(sources.left_out, job);
    Ok(sources.into_copied())
}

fn pack(sources: &Sources, out: impl Write, job: &Job) -> Result<()> {
    let mut meter = Meter::new(sources.total_bytes(), job);
    let mut tar = tar::Builder::new(BufWriter::with_capacity(BUFFER_BYTES, out));
    for source in &sources.items {
        append(&mut tar, source, &mut meter)?;
    }
    // tar takes an archive that ends between two files for a whole one.
    let ended = tar.append_data(&mut header(tar::EntryType::Regular, 0o600, 0), "complete", io::empty());
    let flushed = ended.and_then(|()| tar.into_inner()?.flush());
    flushed.map_err(|error| failure_in(error, |_| crate::host::lost_link()))
}

fn append(tar: &mut tar::Builder<impl Write>, source: &Source, meter: &mut Meter) -> Result<()> {
    let unreadable = |error| failure_in(error, |cause| Failure::unreadable(&source.path, cause));
    let mut name = PathBuf::from("item");
    if !source.name.is_empty() {
        name.push(os_string(&source.name));
    }
    if source.is_folder {
        return tar
            .append_data(&mut header(tar::EntryType::Directory, 0o777, 0), name, io::empty())
            .map_err(unreadable);
    }
    let (file, mode) = source.open()?;
    let mut content = file.take(source.bytes);
    let mut header = header(tar::EntryType::Regular, mode | 0o600, source.bytes);
    tar.append_data(&mut header, name, meter.counting(&mut content)).map_err(unreadable)?;
    if content.limit() > 0 {
        return Err(Failure::unreadable(&source.path, "it shrank while it was sent"));
    }
    Ok(())
}
