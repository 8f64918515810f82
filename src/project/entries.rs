//! What a project's copy is to hold: files with their modes, links, and empty folders.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use sha2::{Digest, Sha256};

use super::digests::Signature;
use super::listing::Listing;
use super::{FETCHED, Project, folder_of};
use crate::hash::hex;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Entry {
    File { hash: String, mode: u32, length: u64, written: SystemTime },
    Link(String),
    EmptyFolder,
}

impl Entry {
    pub fn file(name: &str, hash: String, signature: Signature) -> Self {
        // A script from Windows or from a zip has no mark that lets it run, and the copy must stay writable.
        let runs = name.ends_with(".sh") || name.ends_with("configure");
        let mode = signature.mode.unwrap_or(0o644) & 0o777 | if runs { 0o700 } else { 0o600 };
        Self::File { hash, mode, length: signature.length, written: signature.written }
    }

    /// What the target's list says of it. Two entries with one ID need no upload between them.
    pub fn id(&self) -> String {
        match self {
            Self::File { hash, mode, .. } => format!("{hash}:{mode:o}"),
            Self::Link(text) => format!("{}:link", hex(&Sha256::digest(text))),
            Self::EmptyFolder => "folder".into(),
        }
    }

    /// Its ID without a file's text.
    pub fn shape(&self) -> String {
        match self {
            Self::File { mode, .. } => format!("{mode:o}"),
            other => other.id(),
        }
    }
}

/// The folders above a name, outer ones first.
pub fn parents(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices('/').map(|(at, _)| &name[..at])
}

impl Project {
    /// Adds the listing's links and empty folders to the entries of its files.
    pub(super) fn add_links_and_folders(&self, listing: &Listing, entries: &mut BTreeMap<String, Entry>) {
        let links: BTreeMap<_, _> =
            listing.links.iter().filter(|(name, text)| self.stays_a_link(name, text, listing)).collect();
        let links: BTreeMap<&str, _> = links.into_iter().map(|(name, text)| (name.as_str(), text)).collect();
        let is_behind_link = |name: &str| parents(name).any(|parent| links.contains_key(parent));
        if !links.is_empty() {
            entries.retain(|name, _| !is_behind_link(name));
        }
        for (name, text) in links.iter().filter(|(name, _)| !is_behind_link(name)) {
            entries.insert(name.to_string(), Entry::Link(text.to_string()));
        }
        let names = entries.keys().chain(&listing.folders);
        let filled: BTreeSet<_> = names.flat_map(|name| parents(name)).map(String::from).collect();
        for folder in listing.folders.iter().filter(|folder| !filled.contains(*folder) && !is_behind_link(folder)) {
            // Kernelpad's own folder for fetched files hides them, and is no part of the project either.
            if folder != FETCHED || !self.folder.join(FETCHED).join(".gitignore").exists() {
                entries.entry(folder.clone()).or_insert(Entry::EmptyFolder);
            }
        }
    }

    /// A link is sent as a link if it leads to something that is sent too, or to nothing on this computer, as one to
    /// the target's own data does. In place of any other, the copy gets what it leads to.
    fn stays_a_link(&self, name: &str, text: &str, listing: &Listing) -> bool {
        if !self.folder.join(name).exists() {
            return true;
        }
        if text.starts_with('/') {
            return false;
        }
        let Some(goal) = self.name_of(&format!("{}/{text}", folder_of(name))) else { return false };
        goal.is_empty() || listing.files.contains(&goal) || listing.folders.contains(&goal)
    }
}
