//! Reading and replacing files so that a crash or a second window loses nothing.

use std::fs::{self, File};
use std::io::{BufWriter, ErrorKind, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::finding::{Code, Failure, Result};

/// A path as a person types or pastes it, made to hold from any working folder; `None` if empty.
pub fn typed_path(typed: &str) -> Option<std::path::PathBuf> {
    typed_path_from(Path::new(""), typed)
}

/// The same, where a relative one starts at `folder`.
pub fn typed_path_from(folder: &Path, typed: &str) -> Option<std::path::PathBuf> {
    let typed = Path::new(Some(typed.trim().trim_matches('"')).filter(|typed| !typed.is_empty())?);
    let under_home = typed.strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    under_home.or_else(|| std::path::absolute(folder.join(typed)).ok())
}

pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, |file| file.write_all(bytes))
}

/// Replaces the file, or what a link points to, with what `write` produces; or leaves it as it was.
pub fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<()> {
    let attempt = || {
        let path = dunce::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        // Made by `File`, so that a new file gets the usual permissions rather than private ones.
        let mut draft =
            tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), |draft| File::create_new(draft))?;
        if let Ok(existing) = fs::metadata(&path) {
            if existing.permissions().readonly() || !existing.is_file() {
                return Err(std::io::Error::other("it is read-only, or not a plain file"));
            }
            draft.as_file().set_permissions(existing.permissions())?;
        }
        let mut buffered = BufWriter::new(&mut draft);
        write(&mut buffered)?;
        buffered.into_inner()?.as_file().sync_all()?;
        draft.persist(&path)?;
        Ok(())
    };
    attempt().map_err(|cause| Failure::unwritable(path, cause))
}

/// `None` where there is no such file.
pub fn read_bytes(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(Failure::unreadable(path, cause)),
    }
}

/// Bytes that are not text are replaced, so this is not for a file that will be written back.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    Ok(read_bytes(path)?.map(|bytes| encoding_rs::UTF_8.decode(&bytes).0.into_owned()))
}

/// The text of a file that Kernelpad also writes, with no byte lost.
pub fn read_stored(path: &Path) -> Result<Option<String>> {
    let decode = |bytes: Vec<u8>| match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (text, _, true) => Err(damaged(path, &text[..text.find('\u{fffd}').unwrap_or(0)], "it is not UTF-8")),
    };
    read_bytes(path)?.map(decode).transpose()
}

/// `before` is the file's text up to the fault.
pub fn damaged(path: &Path, before: &str, problem: &str) -> Failure {
    let message = format!("{} is damaged at line {}: {problem}.", path.display(), before.matches('\n').count() + 1);
    Failure::new(Code::DamagedSettings, message, "Correct the file or move it away. Kernelpad will not overwrite it.")
}

/// Keeps other Kernelpad processes from changing `path` until the result is dropped.
pub fn lock(path: &Path) -> Result<File> {
    let attempt = || {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        let lock = File::create(folder.join("lock"))?;
        lock.lock()?;
        Ok::<_, std::io::Error>(lock)
    };
    attempt().map_err(|cause| Failure::unwritable(path, cause))
}

/// A TOML file of settings that starts with its format's version.
pub trait Settings: Serialize + DeserializeOwned + Default {
    const FILE: &str;
    /// The newest version that can be read.
    const VERSION: u32;

    /// The version that these settings are written as.
    fn version(&self) -> u32 {
        Self::VERSION
    }

    fn load(folder: &Path) -> Result<Self> {
        #[derive(serde::Deserialize)]
        struct Versioned {
            version: u32,
        }
        let path = folder.join(Self::FILE);
        let Some(text) = read_stored(&path)? else { return Ok(Self::default()) };
        let damaged = |error: toml::de::Error| {
            damaged(&path, &text[..error.span().map_or(0, |span| span.start)], error.message())
        };
        if toml::from_str::<Versioned>(&text).map_err(damaged)?.version > Self::VERSION {
            let message = format!("{} was written by a newer Kernelpad.", path.display());
            return Err(Failure::new(Code::NewerSettings, message, "Update Kernelpad."));
        }
        let mut table = toml::de::DeTable::parse(&text).map_err(damaged)?;
        table.get_mut().remove("version");
        Self::deserialize(toml::de::Deserializer::from(table)).map_err(damaged)
    }

    /// Applies a change to what is on disk now, so that two windows keep each other's changes.
    fn update(folder: &Path, change: impl FnOnce(&mut Self) -> Result<()>) -> Result<Self> {
        let path = folder.join(Self::FILE);
        let _lock = lock(&path)?;
        let mut settings = Self::load(folder)?;
        change(&mut settings)?;
        let body = toml::to_string(&settings).map_err(|cause| Failure::unwritable(&path, cause))?;
        write_atomically(&path, format!("version = {}\n{body}", settings.version()).as_bytes())?;
        Ok(settings)
    }
}
