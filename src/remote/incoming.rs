//! Unpacks the tar that `download.sh` prints, as it arrives.

use std::io::{self, Cursor, Read};

use super::staging::Staging;
use super::transfer::{Copied, Meter, failure_in};
use crate::finding::{Code, Failure, Finding, Result, Severity};
use crate::host::{Host, Script, Shell, name_from_bytes, readable_name};
use crate::job::Event;
use crate::words::size;

/// tar pads its archive to a whole record, which is 10 kB unless the account has set another size.
const LONGEST_PADDING: u64 = 16 << 20;

pub struct Expected<'a> {
    /// Takes a name in the archive. Returns the name to store it under, or `None` to pass it over.
    pub name_of: &'a dyn Fn(&str) -> Option<String>,
    pub most_bytes: u64,
    /// A project must not get a `.git`, whose hooks and settings would run here.
    pub allows_git: bool,
}

/// A script's stdout.
struct Output {
    shell: Shell,
    piece: Cursor<Vec<u8>>,
    has_ended: bool,
}

impl Read for Output {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.piece.read(buffer)?;
            if count > 0 || buffer.is_empty() || self.has_ended {
                return Ok(count);
            }
            match self.shell.next_bytes().map_err(io::Error::other)? {
                Some(bytes) => self.piece = Cursor::new(bytes),
                None => self.has_ended = true,
            }
        }
    }
}

/// Returns the files, once the target has said that its archive is whole. They are still to be committed.
pub fn receive(
    host: &dyn Host,
    script: &Script,
    expected: &Expected,
    staging: &mut Staging,
    meter: &mut Meter,
) -> Result<Vec<Copied>> {
    let shell = Shell::start_bulk(host, script, &meter.job.cancel)?;
    let mut output = Output { shell, piece: Cursor::default(), has_ended: false };
    let copied = match unpack(&mut output, expected, staging, meter) {
        Err(failure) if failure.code == Code::Garbled => return Err(complaint(&output.shell).unwrap_or(failure)),
        unpacked => unpacked?,
    };
    let mut rest = Vec::new();
    (&mut output).take(LONGEST_PADDING).read_to_end(&mut rest).map_err(garbled)?;
    if rest.ends_with(b"KERNELPAD-SENT 0\n") {
        return Ok(copied);
    }
    // With this status tar has only warned. It fills up a file that has shrunk with zeros, which is no copy of it.
    if rest.ends_with(b"KERNELPAD-SENT 1\n") && !output.shell.complained_of("shrank") {
        let message = format!("The files changed while they were copied: {}.", first_complaint(&output.shell));
        let fix = "Copy them again once nothing writes to them.";
        meter.job.emit(Event::Finding(Finding::new(Severity::Warning, Code::ChangedWhileRead, message, fix)));
        return Ok(copied);
    }
    Err(complaint(&output.shell).unwrap_or_else(|| garbled(io::ErrorKind::UnexpectedEof.into())))
}

fn first_complaint(shell: &Shell) -> String {
    readable_name(shell.complaints().lines().next().unwrap_or_default().trim_start_matches("tar: "))
}

fn complaint(shell: &Shell) -> Option<Failure> {
    let said = first_complaint(shell);
    if said.is_empty() {
        return None;
    }
    let message = format!("The target could not send the files: {said}.");
    Some(Failure::new(Code::TargetError, message, "Check that you may read them and that nothing writes to them."))
}

fn garbled(error: io::Error) -> Failure {
    failure_in(error, |cause| {
        let message = format!("The target's archive cannot be read: {}.", readable_name(&cause.to_string()));
        Failure::new(Code::Garbled, message, "Try again.")
    })
}

/// Only plain files and folders, and only inside the staging folder, whatever the archive holds.
fn unpack(archive: impl Read, expected: &Expected, staging: &mut Staging, meter: &mut Meter) -> Result<Vec<Copied>> {
    let mut copied = Vec::new();
    let mut total_bytes = 0_u64;
    for entry in tar::Archive::new(archive).entries().map_err(garbled)? {
        let entry = entry.map_err(garbled)?;
        let Some(name) = (expected.name_of)(&name_from_bytes(&entry.path_bytes())) else { continue };
        if !expected.allows_git && name.split('/').any(is_unfit_for_a_project) {
            return Err(staging.unsafe_name(&name));
        }
        let kind = entry.header().entry_type();
        if kind.is_dir() {
            staging.add_folder(&name)?;
        }
        if !kind.is_file() {
            continue;
        }
        let bytes = entry.size();
        total_bytes = total_bytes.saturating_add(bytes);
        if total_bytes > expected.most_bytes {
            let message = format!("The download has grown to more than {}.", size(expected.most_bytes));
            return Err(Failure::new(Code::ProjectTooLarge, message, "Copy it with `kernelpad get`."));
        }
        let mode = entry.header().mode().map_err(garbled)?;
        if staging.add_file(&name, mode, meter.counting(entry))? != bytes {
            return Err(garbled(io::ErrorKind::UnexpectedEof.into()));
        }
        copied.push(Copied { name, bytes });
    }
    Ok(copied)
}

fn is_unfit_for_a_project(part: &str) -> bool {
    part.eq_ignore_ascii_case(".git") || part.contains(|letter: char| letter.is_control() && letter != '\n')
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use super::*;
    use crate::cancel::Cancel;
    use crate::job::Job;
    use crate::remote::transfer::Existing;

    fn entry(name: &str, kind: tar::EntryType) -> Vec<u8> {
        let mut header = tar::Header::new_old();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_entry_type(kind);
        header.set_link_name("..").unwrap();
        header.set_size(0);
        header.set_mode(0o644);
        header.set_cksum();
        header.as_bytes().to_vec()
    }

    fn unpack_into(folder: &std::path::Path, archive: &[u8]) -> Result<Vec<String>> {
        let job = Job::new(Cancel::default(), drop);
        let expected = Expected { name_of: &|name| Some(name.into()), most_bytes: 0, allows_git: false };
        let mut staging = Staging::for_folder(folder)?;
        let copied = unpack(archive, &expected, &mut staging, &mut Meter::new(0, &job))?;
        staging.commit(Existing::Replace, &job)?;
        Ok(copied.into_iter().map(|file| file.name).collect())
    }

    #[test]
    fn no_name_leads_out_of_the_folder() {
        let outer = tempfile::tempdir().unwrap();
        let folder = outer.path().join("chosen");
        fs::create_dir(&folder).unwrap();
        std::os::unix::fs::symlink(outer.path(), folder.join("link")).unwrap();
        let unpacked = |name: &str, kind| unpack_into(&folder, &entry(name, kind));
        for name in ["../out", "a/../../out", "link/out", ".git/hooks/x", outer.path().join("out").to_str().unwrap()] {
            for kind in [tar::EntryType::Regular, tar::EntryType::Directory] {
                assert_eq!(unpacked(name, kind).unwrap_err().code, Code::UnsafeName, "{name}");
            }
        }
        assert_eq!(unpacked("up", tar::EntryType::Symlink), Ok(Vec::new()));
        assert_eq!(unpacked("a/in", tar::EntryType::Regular), Ok(vec!["a/in".into()]));
        assert_eq!(fs::read_dir(outer.path()).unwrap().count(), 1);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
    }

    #[test]
    fn two_files_that_have_one_name_here_are_both_kept() {
        let folder = tempfile::tempdir().unwrap();
        unpack_into(folder.path(), &entry("a.txt", tar::EntryType::Regular).repeat(2)).unwrap();
        assert!(folder.path().join("a.txt").exists() && folder.path().join("a-2.txt").exists());
    }
}
