//! Works out what a target's copy of a project lacks, and packs it.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::File;
use std::io::{self, Read, Seek};
use std::time::Duration;

use tempfile::SpooledTempFile;

use super::Session;
use super::copies::RemoteCopy;
use super::support::{BUILT, SOURCES};
use crate::config::manifest::System;
use crate::cuda::machine::values;
use crate::finding::{Failure, Result};
use crate::host::{Script, Shell};
use crate::job::Job;
use crate::project::AHEAD_PREFIX;
use crate::project::Project;
use crate::project::digests::Hashing;
use crate::project::snapshot::{Edits, Snapshot};

const SURVEY_LIMIT: Duration = Duration::from_secs(300);

/// A copy of a project on the target.
pub struct Destination {
    pub folder: String,
    /// The one for builds ahead, which gets only what the compiler reads.
    pub is_ahead: bool,
}

impl Destination {
    /// What its files' names begin with, within the project's folder.
    fn prefix(&self) -> &'static str {
        if self.is_ahead { AHEAD_PREFIX } else { "" }
    }

    pub fn name(&self) -> String {
        format!("{}/{}src", self.folder, self.prefix())
    }

    /// The functions, with this copy named.
    fn prelude(&self, session: &Session) -> Script {
        let mut script = Script::new(include_str!("../../native/scripts/project.sh"));
        script.call("name_copy", [session.root.as_str(), &self.folder, self.prefix()]);
        script
    }

    fn script(&self, session: &Session) -> Script {
        let mut script = self.prelude(session);
        script.call("open_project", [""; 0]);
        script
    }

    /// A shell that looks over the copy, and then waits for the script that calls `receive`.
    pub fn begin(&self, session: &Session, job: &Job) -> Result<Shell> {
        Shell::begin(&*session.host, self.prelude(session).call("look_over", [""; 0]), &job.cancel)
    }
}

/// The files that a copy is to hold.
pub struct Contents<'a> {
    pub project: &'a Project,
    pub snapshot: &'a Snapshot,
    pub edits: &'a Edits,
    /// Of the snapshot's.
    pub only: Option<HashSet<&'a String>>,
}

pub struct Upload {
    pub archive: SpooledTempFile,
    pub bytes: u64,
    pub sent: usize,
    /// What the copy holds afterwards.
    pub hashes: BTreeMap<String, String>,
}

/// Unique to this computer and path, so that projects of one name stay apart.
pub fn folder_name(session: &Session, project: &Project) -> String {
    let readable: String =
        project.name().chars().take(40).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    format!(
        "{readable}-{}",
        crate::hash::key_of([session.installation.as_bytes(), project.path().as_os_str().as_encoded_bytes()])
    )
}

pub fn script(session: &Session, project: &Project) -> Script {
    Destination { folder: folder_name(session, project), is_ahead: false }.script(session)
}

pub fn survey(session: &Session, to: &Destination, job: &Job) -> Result<RemoteCopy> {
    let mut shell = Shell::start(&*session.host, to.script(session).call("survey", [""; 0]), &job.cancel)?;
    let lines = shell.lines(Some(SURVEY_LIMIT))?;
    if lines.last().is_none_or(|line| line != "surveyed") {
        return Err(shell.failure("open the project's folder"));
    }
    let mut hashes: BTreeMap<_, _> = values(&lines, "sent").map(|name| (name.to_owned(), String::new())).collect();
    for (hash, name) in values(&lines, "hash").filter_map(|line| line.split_once("  ")) {
        // sha256sum marks a line in which it doubled backslashes.
        let (hash, name) =
            hash.strip_prefix('\\').map_or((hash, name.into()), |hash| (hash, name.replace(r"\\", r"\")));
        hashes.insert(name, hash.into());
    }
    Ok(RemoteCopy { stamp: values(&lines, "stamp").next().unwrap_or_default().into(), hashes })
}

/// `None` where a file has changed since the snapshot.
pub fn pack(session: &Session, contents: &Contents, to: &Destination, copy: &RemoteCopy) -> Result<Option<Upload>> {
    let Contents { project, snapshot, edits, only } = contents;
    let wanted = snapshot.hashes.iter().filter(|(name, _)| only.as_ref().is_none_or(|only| only.contains(name)));
    let named: Vec<_> = wanted.map(|(name, hash)| (name, snapshot.remote_name(name), hash)).collect();
    let hashes: BTreeMap<_, _> = named.iter().map(|(_, remote, hash)| (remote.clone(), (*hash).clone())).collect();
    let mut differing: HashSet<_> =
        named.iter().filter(|(_, remote, hash)| copy.hashes.get(remote) != Some(hash)).map(|it| it.0).collect();
    // Few Makefiles list headers, so a source is made newer along with those that it reads.
    if matches!(snapshot.system, System::Make | System::Command) && !differing.is_empty() {
        let reads_one = |source: &&String| snapshot.read_by(source).iter().any(|name| differing.contains(name));
        differing.extend(snapshot.compiled.iter().filter(reads_one).collect::<Vec<_>>());
    }
    let changed: Vec<_> = named.iter().filter(|(name, ..)| differing.contains(name)).collect();
    let deleted: Vec<_> = copy.hashes.keys().filter(|name| !hashes.contains_key(*name)).map(String::as_str).collect();
    let support = if session.support.has(BUILT) { &[] } else { SOURCES };

    let mut archive = SpooledTempFile::new(16 << 20);
    let unpackable = |cause| Failure::unwritable(&std::env::temp_dir(), cause);
    if !(changed.is_empty() && deleted.is_empty() && support.is_empty()) {
        let mut builder = tar::Builder::new(&mut archive);
        let added: Vec<_> = changed.iter().map(|(_, remote, _)| remote.as_str()).collect();
        let support = support.iter().map(|(name, text)| (format!("support/{name}"), (*text).to_owned()));
        for (name, text) in lists(to, &added, &deleted).into_iter().chain(support) {
            append(&mut builder, &name, text.len() as u64, false, text.as_bytes()).map_err(unpackable)?;
        }
        for (name, remote, hash) in &changed {
            let (path, packed_as) = (project.folder.join(name), format!("{}src/{remote}", to.prefix()));
            if let Some(bytes) = edits.get(*name) {
                append(&mut builder, &packed_as, bytes.len() as u64, false, &bytes[..]).map_err(unpackable)?;
                continue;
            }
            let attempt = File::open(&path).and_then(|file| {
                let metadata = file.metadata()?;
                let mut content = Hashing::new(file.take(metadata.len()));
                // Windows has no such mark.
                let runs = is_executable(&metadata) || name.ends_with(".sh") || name.ends_with("configure");
                append(&mut builder, &packed_as, metadata.len(), runs, &mut content)?;
                content.finish()
            });
            if attempt.map_err(|cause| Failure::unreadable(&path, cause))? != **hash {
                project.digests.forget(name);
                return Ok(None);
            }
        }
        builder.finish().map_err(unpackable)?;
    }
    let bytes = archive.stream_position().map_err(unpackable)?;
    archive.rewind().map_err(unpackable)?;
    Ok(Some(Upload { archive, bytes, sent: changed.len(), hashes }))
}

/// What `unpack` goes by. They are made here, since each command on the target delays the run.
fn lists(to: &Destination, added: &[&str], deleted: &[&str]) -> [(String, String); 5] {
    let touched = || added.iter().chain(deleted);
    let folders: BTreeSet<_> = touched().flat_map(|name| name.match_indices('/').map(|(at, _)| &name[..at])).collect();
    let lines = |names: &[&str]| names.iter().flat_map(|name| [name, "\n"]).collect();
    [
        (format!("{}upload-name", to.prefix()), fastrand::u128(..).to_string()),
        ("added".into(), lines(added)),
        ("deleted".into(), lines(deleted)),
        ("folders".into(), lines(&Vec::from_iter(folders))),
        // As `states_of` writes their names.
        ("touched".into(), touched().flat_map(|name| ["\t", name, "\t\n"]).collect()),
    ]
}

fn append(
    builder: &mut tar::Builder<impl io::Write>,
    name: &str,
    size: u64,
    is_executable: bool,
    content: impl Read,
) -> io::Result<()> {
    let mut header = tar::Header::new_gnu();
    header.set_size(size);
    header.set_mode(if is_executable { 0o755 } else { 0o644 });
    builder.append_data(&mut header, name, content)
}

#[cfg(unix)]
fn is_executable(metadata: &std::fs::Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0
}

#[cfg(not(unix))]
fn is_executable(_: &std::fs::Metadata) -> bool {
    false
}
