//! Works out what a target's copy of a project lacks, and packs it for `unpack.sh`.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::File;
use std::io::{self, Read, Seek};
use std::time::SystemTime;

use tempfile::SpooledTempFile;

use super::Session;
use super::archive::header;
use super::copies::RemoteCopy;
use super::support::{BUILT, pack_sources};
use super::sync::{self, Destination};
use crate::cuda::build_files::is_build_file;
use crate::finding::{Code, Failure, Finding, Result, Severity};
use crate::host::Script;
use crate::project::digests::{Digest, Hashing};
use crate::project::entries::{Entry, parents};
use crate::project::snapshot::{Edits, Snapshot};
use crate::project::{Project, is_code};
use crate::words::counted;

/// For a project that keeps changing, here or on the target, while it is sent.
pub const MOST_ATTEMPTS: usize = 10;
const MOST_FILES_NAMED: usize = 5;
/// A build ahead gets larger files empty, unless they are code. If it reads one, its result is never reused.
const LARGEST_DATA_AHEAD: u64 = 1 << 20;

/// What a copy is to hold.
pub struct Contents<'a> {
    pub project: &'a Project,
    pub snapshot: &'a Snapshot,
    pub edits: &'a Edits,
    /// Names in the copy of files that a build has read although they were changed on the target.
    pub misread: &'a HashSet<String>,
}

pub struct Upload {
    pub archive: SpooledTempFile,
    pub bytes: u64,
    /// How many files and links are in it.
    pub sent: usize,
    /// What the copy holds afterwards. The target tells its stamp.
    pub copy: RemoteCopy,
}

impl Upload {
    /// The script that takes the project's lock and then the archive. It follows [`Destination::begin`].
    pub fn receiving_script(&self, session: &Session) -> Script {
        let mut script = Script::new("");
        if self.bytes > 0 {
            script
                .append(&sync::ownership_script())
                .append(&Script::new(include_str!("../../native/scripts/unpack.sh")));
        }
        script.call("open_project", [""; 0]).call("receive", [&self.bytes.to_string(), &self.copy.stamp]);
        script.call("place_support", [&session.support.name]).call("end_with_stdin", [""; 0]);
        script
    }
}

/// One entry that is to be sent.
struct Item<'a> {
    name: &'a str,
    remote_name: String,
    entry: Entry,
    /// Its text, where that is not the file's on this computer.
    text: Option<&'a [u8]>,
}

/// The difference between a project and its copy. Names are those within the copy.
#[derive(Default)]
struct Changes<'a> {
    added: Vec<Item<'a>>,
    /// The sent entries that have to go, with their IDs.
    deleted: BTreeMap<String, String>,
    /// The released files that the project no longer has.
    forgotten: Vec<String>,
}

impl Contents<'_> {
    /// Whether a build may read the file, so that the target's own version must not stand in for this computer's.
    fn is_for_building(&self, remote_name: &str) -> bool {
        is_code(remote_name) || is_build_file(remote_name)
    }

    fn item<'a>(&'a self, name: &'a str, entry: &Entry, to: &Destination) -> Item<'a> {
        let text = self.edits.get(name).map(Vec::as_slice);
        let mut item = Item { name, remote_name: self.snapshot.remote_name(name), entry: entry.clone(), text };
        let is_code = self.snapshot.sources.0.contains_key(name) || name.ends_with(".a") || name.contains(".so");
        if let Entry::File { hash, length, .. } = &mut item.entry
            && to.is_ahead
            && *length > LARGEST_DATA_AHEAD
            && !is_code
        {
            hash.clone_from(&Digest::of_code(&[]).hash);
            item.text = Some(&[]);
        }
        item
    }

    /// Returns what has to change, and makes `copy` what the copy is afterwards.
    fn changes(&self, to: &Destination, copy: &mut RemoteCopy) -> Changes<'_> {
        let mut sent_before = std::mem::take(&mut copy.sent);
        let mut released_before = std::mem::take(&mut copy.released);
        let mut changes = Changes::default();
        for (name, entry) in &self.snapshot.entries {
            let item = self.item(name, entry, to);
            let id = item.entry.id();
            let remote_name = item.remote_name.clone();
            // Only the target has changed it. That stands, unless a build would take it for the user's text.
            if released_before.remove(&remote_name).is_some_and(|sent_id| sent_id == id)
                && !self.misread.contains(&remote_name)
                && (copy.made.contains(&remote_name) || !self.is_for_building(&remote_name))
            {
                copy.released.insert(remote_name, id);
                continue;
            }
            match sent_before.remove(&remote_name) {
                Some(sent_id) if sent_id == id => {}
                Some(sent_id) => {
                    changes.deleted.insert(remote_name.clone(), sent_id);
                    changes.added.push(item);
                }
                None => changes.added.push(item),
            }
            copy.sent.insert(remote_name, id);
        }
        changes.deleted.extend(sent_before);
        changes.forgotten.extend(released_before.into_keys());
        changes
    }

    /// The lists that `unpack.sh` goes by. They are made here, since each command on the target delays the run.
    fn lists(&self, changes: &Changes) -> [(&'static str, String); 9] {
        let is_folder = |name: &str| changes.deleted.get(name).is_some_and(|id| *id == Entry::EmptyFolder.id());
        let mut entries = Vec::new();
        let mut times = Vec::new();
        let mut added = Vec::new();
        let mut new = Vec::new();
        let mut folders = BTreeSet::new();
        let mut overwritten = HashSet::new();
        for Item { remote_name: name, entry, .. } in &changes.added {
            entries.push(format!("{} {name}", entry.id()));
            if *entry == Entry::EmptyFolder {
                folders.insert(name.as_str());
                continue;
            }
            if let Entry::File { written, .. } = entry {
                let since_1970 = written.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
                times.push(format!("{:024} {name}", since_1970.as_nanos()));
            }
            added.push(name.as_str());
            if changes.deleted.contains_key(name) && !is_folder(name) {
                overwritten.insert(name.as_str());
            } else {
                new.push(name.as_str());
            }
        }
        // A wildcard would still compile a source that the project no longer has.
        new.extend(changes.forgotten.iter().map(String::as_str).filter(|name| self.is_for_building(name)));

        let gone = || changes.deleted.keys().map(String::as_str).filter(|name| !overwritten.contains(name));
        let mut emptied: BTreeSet<_> = gone().filter_map(|name| parents(name).last()).collect();
        emptied.extend(gone().filter(|name| is_folder(name)));
        let mut unlisted: BTreeSet<_> = changes.added.iter().map(|item| item.remote_name.as_str()).collect();
        unlisted.extend(changes.deleted.keys().chain(&changes.forgotten).map(String::as_str));
        folders.extend(unlisted.iter().flat_map(|name| parents(name)));
        // A sent file or link in a folder's place is simply deleted.
        folders.retain(|name| !changes.deleted.contains_key(*name) || is_folder(name));
        [
            ("added", lines(added)),
            ("entries", lines(entries)),
            ("times", lines(times)),
            ("new", lines(new)),
            ("deleted", lines(gone().filter(|name| !is_folder(name)))),
            ("emptied", lines(emptied.iter().rev())),
            ("parents", lines(folders)),
            ("touched", lines(unlisted.iter().map(|name| format!("\t{name}\t")))),
            ("unlisted", lines(unlisted)),
        ]
    }
}

fn lines<Line: AsRef<str>>(lines: impl IntoIterator<Item = Line>) -> String {
    lines.into_iter().map(|line| format!("{}\n", line.as_ref())).collect()
}

fn unwritable(cause: io::Error) -> Failure {
    Failure::unwritable(&std::env::temp_dir(), cause)
}

/// Returns `None` where a file has changed since the snapshot.
pub fn pack(session: &Session, contents: &Contents, to: &Destination, mut copy: RemoteCopy) -> Result<Option<Upload>> {
    let changes = contents.changes(to, &mut copy);
    let needs_support = !session.support.has(BUILT);
    let mut archive = SpooledTempFile::new(16 << 20);
    if needs_support || !(changes.added.is_empty() && changes.deleted.is_empty() && changes.forgotten.is_empty()) {
        let mut texts = vec![(format!("{}upload-name", to.prefix()), fastrand::u128(..).to_string())];
        texts.extend(contents.lists(&changes).map(|(name, text)| (format!("lists/{name}"), text)));
        let mut tar = tar::Builder::new(&mut archive);
        for (name, text) in texts {
            let mut header = header(tar::EntryType::Regular, 0o644, text.len() as u64);
            tar.append_data(&mut header, name, text.as_bytes()).map_err(unwritable)?;
        }
        if needs_support {
            pack_sources(&mut tar).map_err(unwritable)?;
        }
        for item in &changes.added {
            if !append(&mut tar, contents.project, item, &format!("{}src/{}", to.prefix(), item.remote_name))? {
                contents.project.digests.forget(item.name);
                return Ok(None);
            }
        }
        tar.finish().map_err(unwritable)?;
    }
    let bytes = archive.stream_position().map_err(unwritable)?;
    archive.rewind().map_err(unwritable)?;
    let sent = changes.added.iter().filter(|item| item.entry != Entry::EmptyFolder).count();
    Ok(Some(Upload { archive, bytes, sent, copy }))
}

/// Returns whether what it packed is what the snapshot saw.
fn append(tar: &mut tar::Builder<impl io::Write>, project: &Project, item: &Item, packed_as: &str) -> Result<bool> {
    let appended = match (&item.entry, item.text) {
        (Entry::EmptyFolder, _) => {
            tar.append_data(&mut header(tar::EntryType::Directory, 0o755, 0), packed_as, io::empty())
        }
        (Entry::Link(text), _) => tar.append_link(&mut header(tar::EntryType::Symlink, 0o777, 0), packed_as, text),
        (Entry::File { mode, .. }, Some(text)) => {
            tar.append_data(&mut header(tar::EntryType::Regular, *mode, text.len() as u64), packed_as, text)
        }
        (Entry::File { hash, mode, .. }, None) => {
            let path = project.folder.join(item.name);
            let packed_hash = File::open(&path).and_then(|file| {
                let length = file.metadata()?.len();
                let mut content = Hashing::new(file.take(length));
                tar.append_data(&mut header(tar::EntryType::Regular, *mode, length), packed_as, &mut content)?;
                content.finish()
            });
            return Ok(packed_hash.map_err(|cause| Failure::unreadable(&path, cause))? == *hash);
        }
    };
    appended.map_err(unwritable)?;
    Ok(true)
}

pub fn kept_changing() -> Failure {
    Failure::new(
        Code::ProjectChanging,
        "The project's files kept changing while they were sent.",
        "Wait for whatever writes them, or list them in .gitignore.",
    )
}

pub fn set_aside_warning(target: &str, places: &[String]) -> Finding {
    let mut named = places[..places.len().min(MOST_FILES_NAMED)].join(", ");
    if places.len() > MOST_FILES_NAMED {
        named += ", …";
    }
    let files = counted(places.len() as u64, "file");
    Finding::new(
        Severity::Warning,
        Code::SetAside,
        format!(
            "Kernelpad moved {files} on {target} to {named}. Something there had written under a name that the \
            project or its build needs."
        ),
        "Fetch what runs wrote (`kernelpad fetch`) brings what was set aside.",
    )
}
