//! The project's own names, indexed on another thread, and CUDA's.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use ropey::Rope;

use super::documents::Documents;
use super::languages::is_source;
use crate::encoding::Encoding;
use crate::syntax::reference::{Entry, REFERENCE};
use crate::syntax::symbols::{Symbol, symbols};
use crate::text::Version;
use crate::workbench::files::Files;
use crate::workbench::place::Place;
use crate::workbench::shared::{Shared, Tone};
use crate::workbench::workers::{Pending, take_finished};

/// Limits for files that are not open.
const MOST_FILES: usize = 5000;
const LARGEST_FILE: u64 = 2 << 20;

/// What is known of a name.
#[derive(Clone)]
pub struct Help {
    pub name: String,
    pub kind: &'static str,
    pub declaration: String,
    /// What it does, or where it is declared.
    pub note: String,
}

impl Help {
    pub(super) fn of_entry(entry: &Entry) -> Self {
        let Entry { name, kind, signature, summary } = *entry;
        Self { name: name.into(), kind, declaration: signature.into(), note: summary.into() }
    }

    pub(super) fn of_symbol(file: &str, symbol: &Symbol) -> Self {
        let Symbol { name, kind, line, declaration, .. } = symbol.clone();
        Self { name, kind: kind.name(), declaration, note: format!("Declared in {file}:{}", line + 1) }
    }
}

/// Tells whether a file has to be read again.
#[derive(Clone, Copy, PartialEq)]
enum Stamp {
    Open(Version),
    OnDisk(SystemTime, u64),
}

type Index = BTreeMap<String, (Stamp, Arc<[Symbol]>)>;

#[derive(Default)]
pub struct Names {
    index: Arc<Index>,
    /// The shown text and the files that the latest indexing started from.
    started_from: Option<(Version, Vec<String>)>,
    indexing: Option<Pending<Index>>,
    /// The name whose definition is to be shown once the index is up to date.
    sought: Option<String>,
}

impl Names {
    /// Those of the file `shown` come first.
    pub(super) fn symbols<'a>(&'a self, shown: &'a str) -> impl Iterator<Item = (&'a str, &'a Symbol)> {
        let others = self.index.iter().filter(move |(file, _)| *file != shown);
        let files = self.index.get_key_value(shown).into_iter().chain(others);
        files.flat_map(|(file, (_, symbols))| symbols.iter().map(move |symbol| (file.as_str(), symbol)))
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &String> {
        self.index.keys()
    }

    fn definition<'a>(&'a self, shown: &'a str, name: &str) -> Option<(&'a str, &'a Symbol)> {
        self.symbols(shown).filter(|(_, symbol)| symbol.name == name).min_by_key(|(_, symbol)| symbol.is_prototype)
    }

    pub fn help(&self, shown: &str, name: &str) -> Option<Help> {
        if !is_source(shown) {
            return None;
        }
        if let Some(entry) = REFERENCE.iter().find(|entry| entry.name == name) {
            return Some(Help::of_entry(entry));
        }
        self.definition(shown, name).map(|(file, symbol)| Help::of_symbol(file, symbol))
    }

    /// [`Self::refresh`] returns the name's definition later.
    pub(super) fn seek(&mut self, name: String) {
        self.sought = Some(name);
        // Another program may have changed a file.
        self.started_from = None;
    }

    /// Keeps the index up to date. Once it is, returns the place of the definition that is sought.
    pub(super) fn refresh(&mut self, documents: &Documents, files: &Files, shared: &mut Shared) -> Option<Place> {
        match take_finished(&mut self.indexing) {
            Some(Ok(index)) => {
                let earlier = std::mem::replace(&mut self.index, index.into());
                // Freeing a large file's names would take a good part of a frame.
                crate::threads::spawn("free names", move || drop(earlier));
            }
            Some(Err(failure)) => shared.report(Err(failure)),
            None => {}
        }
        let shown = documents.active()?;
        if self.indexing.is_some() || !is_source(&shown.name) {
            return None;
        }
        let version = shown.buffer.version();
        if self.started_from.as_ref().is_some_and(|(known, names)| *known == version && names == files.names()) {
            return self.find_sought(&shown.name, shared);
        }
        self.started_from = Some((version, files.names().clone()));
        let folder = files.folder();
        let names = files.names().clone();
        let earlier = self.index.clone();
        let mut open = BTreeMap::new();
        for document in documents.iter().filter(|document| is_source(&document.name)) {
            open.insert(document.name.clone(), (document.buffer.version(), document.buffer.rope().clone()));
        }
        self.indexing =
            Some(shared.workers.start("index names", move |_| Ok(indexed(&folder, &names, &open, &earlier))));
        None
    }

    fn find_sought(&mut self, shown: &str, shared: &mut Shared) -> Option<Place> {
        let name = self.sought.take()?;
        if let Some((file, symbol)) = self.definition(shown, &name) {
            return Some(Place { file: file.into(), line: symbol.line, columns: None });
        }
        let message = if name.is_empty() {
            "Put the cursor on a name to go to its definition.".into()
        } else if let Some(help) = self.help(shown, &name) {
            format!("{name} is CUDA's own. {}", help.note)
        } else {
            format!("No function, macro, type or global of this project is named {name}.")
        };
        shared.set_status(Tone::Neutral, message);
        None
    }
}

/// A file that cannot be read has no names; opening it says why.
fn indexed(folder: &Path, files: &[String], open: &BTreeMap<String, (Version, Rope)>, earlier: &Index) -> Index {
    let index_file = |file: &String| {
        let path = folder.join(file);
        let rope = open.get(file);
        let stamp = match rope {
            Some((version, _)) => Stamp::Open(*version),
            None => {
                let metadata = path.metadata().ok().filter(|found| found.is_file() && found.len() <= LARGEST_FILE)?;
                Stamp::OnDisk(metadata.modified().ok()?, metadata.len())
            }
        };
        let found = match (earlier.get(file).filter(|known| known.0 == stamp), rope) {
            (Some((_, known)), _) => known.clone(),
            (None, Some((_, rope))) => symbols(&String::from(rope)).into(),
            (None, None) => symbols(&Encoding::decode(&std::fs::read(&path).ok()?)?.0).into(),
        };
        Some((file.clone(), (stamp, found)))
    };
    let closed = files.iter().filter(|file| !open.contains_key(*file) && is_source(file)).take(MOST_FILES);
    open.keys().chain(closed).filter_map(index_file).collect()
}
