//! What a project's files hold, remembered for as long as they have not been touched.

use std::collections::HashMap;
use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use sha2::{Digest as _, Sha256};

use crate::cancel::locked;
use crate::cuda::source::{Include, Source};
use crate::hash::hex;
use crate::python::is_python;
use crate::python::source::ScriptFacts;

/// FAT's clock ticks every 2 s, and a second write within one tick leaves the times as they were.
const SETTLED: Duration = Duration::from_secs(3);

pub struct Digest {
    pub hash: String,
    pub code: Option<SourceFacts>,
    pub script: Option<Arc<ScriptFacts>>,
}

pub struct SourceFacts {
    pub source: Source,
    /// Each with whether it is in quotes.
    pub included: Vec<(String, bool)>,
    pub has_computed_include: bool,
    pub is_suspect: bool,
}

impl Digest {
    pub fn of_code(bytes: &[u8]) -> Self {
        let source = Source::new(bytes);
        let mut included = Vec::new();
        let mut has_computed_include = false;
        for include in source.includes() {
            match include {
                Include::Quoted(name) => included.push((name.to_owned(), true)),
                Include::Angled(name) => included.push((name.to_owned(), false)),
                Include::Computed => has_computed_include = true,
            }
        }
        let is_suspect =
            !bytes.is_ascii() || ["pause", "PAUSE", "Pause"].iter().any(|word| source.code().contains(word));
        let code = SourceFacts { source, included, has_computed_include, is_suspect };
        Self { hash: hex(&Sha256::digest(bytes)), code: Some(code), script: None }
    }

    fn of_script(bytes: &[u8]) -> Self {
        let script = Arc::new(ScriptFacts::new(&String::from_utf8_lossy(bytes)));
        Self { hash: hex(&Sha256::digest(bytes)), code: None, script: Some(script) }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Signature {
    pub length: u64,
    /// Its permissions, where the system has them.
    pub mode: Option<u32>,
    pub written: SystemTime,
    /// On Unix no program can set this one back.
    changed: SystemTime,
}

impl Signature {
    pub fn of(metadata: &Metadata) -> io::Result<Self> {
        #[cfg(unix)]
        let changed = {
            use std::os::unix::fs::MetadataExt;
            SystemTime::UNIX_EPOCH + Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32)
        };
        #[cfg(not(unix))]
        let changed = metadata.created().or(metadata.modified())?;
        #[cfg(unix)]
        let mode = Some(std::os::unix::fs::MetadataExt::mode(metadata));
        #[cfg(not(unix))]
        let mode = None;
        Ok(Self { length: metadata.len(), mode, written: metadata.modified()?, changed })
    }

    fn is_settled(&self) -> bool {
        self.written.max(self.changed).elapsed().is_ok_and(|age| age > SETTLED)
    }
}

/// By the file's name. Clones share it.
#[derive(Clone, Default)]
pub struct Digests(Arc<Mutex<HashMap<String, Remembered>>>);

type Remembered = (Signature, Arc<Digest>);

impl Digests {
    /// `signature` was taken before this call.
    pub fn get(&self, folder: &Path, name: &str, signature: Signature, is_code: bool) -> io::Result<Arc<Digest>> {
        let fits = |(known, digest): &&Remembered| *known == signature && (digest.code.is_some() || !is_code);
        if let Some((_, digest)) = locked(&self.0).get(name).filter(fits) {
            return Ok(digest.clone());
        }
        let path = folder.join(name);
        let is_settled = signature.is_settled();
        let digest = Arc::new(if is_code {
            Digest::of_code(&std::fs::read(path)?)
        } else if is_python(name) {
            Digest::of_script(&std::fs::read(path)?)
        } else {
            Digest { hash: Hashing::new(File::open(path)?).finish()?, code: None, script: None }
        });
        if is_settled {
            locked(&self.0).insert(name.into(), (signature, digest.clone()));
        }
        Ok(digest)
    }

    pub fn forget(&self, name: &str) {
        locked(&self.0).remove(name);
    }
}

impl std::fmt::Debug for Digests {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.debug_tuple("Digests").finish_non_exhaustive()
    }
}

/// Hashes what is read through it.
pub struct Hashing<Source>(Source, Sha256);

impl<Source: Read> Hashing<Source> {
    pub fn new(source: Source) -> Self {
        Self(source, Sha256::new())
    }

    pub fn finish(mut self) -> io::Result<String> {
        io::copy(&mut self, &mut io::sink())?;
        Ok(hex(&self.1.finalize()))
    }
}

impl<Source: Read> Read for Hashing<Source> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| self.1.update(&buffer[..count]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_file_that_has_settled_and_stays_untouched_is_not_read_again() {
        let folder = tempfile::tempdir().unwrap();
        let at = |age| {
            let time = SystemTime::now() - Duration::from_secs(age);
            Signature { length: 1, mode: None, written: SystemTime::UNIX_EPOCH, changed: time }
        };
        let [fresh, old, other] = [0, 60, 50].map(at);
        for (first, second, is_remembered) in [(old, old, true), (fresh, fresh, false), (old, other, false)] {
            let digests = Digests::default();
            let hash = |text, signature| {
                std::fs::write(folder.path().join("a"), text).unwrap();
                digests.get(folder.path(), "a", signature, false).unwrap().hash.clone()
            };
            assert_eq!(hash("1", first) == hash("2", second), is_remembered);
        }
    }
}
