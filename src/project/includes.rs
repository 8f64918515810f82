//! Follows `#include` lines, to find the headers outside a project's own files that have to be sent too.
//! It is a reading of the text, so what a build depends on is never taken from it.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::digests::Digest;
use super::{INCLUDE_FOLDERS, Project, folder_of, is_compiled, is_header};
use crate::cuda::diagnostics::normalised;
use crate::finding::Result;
use crate::words::file_name;

/// A source or a header, and what it includes.
pub struct Scanned {
    pub name: String,
    pub digest: Arc<Digest>,
    pub includes: Vec<String>,
    /// The files that an include may mean by way of a search path that Kernelpad does not know.
    pub namesakes: Vec<String>,
}

pub struct Scanner<'a> {
    project: &'a Project,
    own: &'a BTreeSet<String>,
    /// The include folders that the project names.
    named_folders: Vec<String>,
    by_file_name: HashMap<&'a str, Vec<&'a String>>,
    /// By the includer's folder, the included name, and whether that is in quotes.
    resolved: HashMap<(String, String, bool), Option<String>>,
}

impl<'a> Scanner<'a> {
    pub fn new(project: &'a Project, own: &'a BTreeSet<String>, mut named_folders: Vec<String>) -> Self {
        named_folders.retain(|folder| !folder.starts_with('/'));
        let mut by_file_name = HashMap::<_, Vec<_>>::new();
        for name in own {
            by_file_name.entry(file_name(name)).or_default().push(name);
        }
        Self { project, own, named_folders, by_file_name, resolved: HashMap::new() }
    }

    /// Reads every source and header, and those that they include.
    pub fn scan(&mut self, read: impl Fn(&String) -> Result<Arc<Digest>>) -> Result<Vec<Scanned>> {
        let mut unread: Vec<_> = self.own.iter().filter(|name| is_compiled(name) || is_header(name)).cloned().collect();
        let mut seen: BTreeSet<_> = unread.iter().cloned().collect();
        let mut all = Vec::new();
        while let Some(name) = unread.pop() {
            let scanned = self.follow_includes(read(&name)?, name);
            // A namesake of <vector> is more likely a program than a header.
            let likely = scanned.namesakes.iter().filter(|namesake| file_name(namesake).contains('.'));
            for header in scanned.includes.iter().chain(likely) {
                if seen.insert(header.clone()) {
                    unread.push(header.clone());
                }
            }
            all.push(scanned);
        }
        Ok(all)
    }

    fn follow_includes(&mut self, digest: Arc<Digest>, name: String) -> Scanned {
        let mut includes = Vec::new();
        let mut namesakes = Vec::new();
        for (included, is_quoted) in digest.code.iter().flat_map(|code| &code.included) {
            let found = self.resolve(folder_of(&name), included, *is_quoted);
            // In quotes, no search path comes before the includer's own folder.
            let is_certain = *is_quoted && found.as_ref().is_some_and(|found| folder_of(found) == folder_of(&name));
            if !is_certain {
                namesakes.extend(self.by_file_name.get(file_name(included)).into_iter().flatten().copied().cloned());
            }
            includes.extend(found);
        }
        Scanned { name, digest, includes, namesakes }
    }

    fn resolve(&mut self, includers_folder: &str, included: &str, is_quoted: bool) -> Option<String> {
        let key = (includers_folder.to_owned(), included.to_owned(), is_quoted);
        if let Some(known) = self.resolved.get(&key) {
            return known.clone();
        }
        let found = self.search(includers_folder, included, is_quoted).filter(|name| self.may_be_sent(name));
        self.resolved.insert(key, found.clone());
        found
    }

    /// The file that the include means, if this computer has it.
    fn search(&self, includers_folder: &str, included: &str, is_quoted: bool) -> Option<String> {
        if included.starts_with('/') || included.contains(|letter: char| letter == '\\' || letter.is_control()) {
            return None;
        }
        let mut folders: Vec<_> = self.named_folders.iter().map(String::as_str).chain(INCLUDE_FOLDERS).collect();
        folders.insert(if is_quoted { 0 } else { folders.len() }, includers_folder);
        let mut names = folders.into_iter().filter_map(|folder| self.project.name_of(&format!("{folder}/{included}")));
        names.find(|name| self.project.folder.join(name).is_file())
    }

    /// An ignored file of the project is left out, unless it lies in a folder that the project names.
    fn may_be_sent(&self, name: &String) -> bool {
        name.starts_with("../")
            || self.own.contains(name)
            || (self.project.lone.is_some() && name.contains('.'))
            || self.named_folders.iter().any(|folder| name.starts_with(&format!("{}/", normalised(folder))))
    }
}
