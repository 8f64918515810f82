//! What git knows of the project. It is only ever read, and never on the window's thread.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use git2::{Status, StatusOptions};

use crate::encoding::Encoding;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileChange {
    New,
    Changed,
}

/// The repository as it was when last looked at.
pub struct Survey {
    pub branch: String,
    /// By name within the project. A folder that holds a change counts as changed.
    pub changes: HashMap<String, FileChange>,
    pub(super) git_folder: PathBuf,
}

/// The repository that holds `path`, and the path within it.
fn repository_of(path: &Path) -> Option<(git2::Repository, PathBuf)> {
    let path = dunce::canonicalize(path).ok()?;
    let repository = git2::Repository::discover(if path.is_dir() { &path } else { path.parent()? }).ok()?;
    let inside = path.strip_prefix(dunce::canonicalize(repository.workdir()?).ok()?).ok()?.to_owned();
    Some((repository, inside))
}

fn branch(repository: &git2::Repository) -> Option<String> {
    // By name, since a branch without commits cannot be resolved.
    let head = repository.find_reference("HEAD").ok()?;
    Some(match head.symbolic_target_bytes() {
        Some(name) => String::from_utf8_lossy(name).trim_start_matches("refs/heads/").into(),
        None => format!("detached at {:.7}", head.target()?.to_string()),
    })
}

/// Looks at these files in `folder`. Returns `None` outside a repository.
pub(super) fn survey(folder: &Path, files: &[String]) -> Option<Survey> {
    let (repository, inside) = repository_of(folder)?;
    let prefix: String = inside.iter().map(|part| format!("{}/", part.to_string_lossy())).collect();
    let mut options = StatusOptions::new();
    options.include_untracked(true).recurse_untracked_dirs(true).exclude_submodules(true).disable_pathspec_match(true);
    let mut has_names = false;
    for name in files.iter().filter(|name| !name.starts_with("../")) {
        options.pathspec(format!("{prefix}{name}"));
        has_names = true;
    }
    // With no names git would look at the whole repository.
    let statuses = if has_names { repository.statuses(Some(&mut options)).ok() } else { None };

    let mut changes = HashMap::new();
    for entry in statuses.iter().flat_map(|statuses| statuses.iter()) {
        let Some(name) = entry.path().ok().and_then(|path| path.strip_prefix(&prefix)) else { continue };
        let is_new = entry.status().intersects(Status::WT_NEW | Status::INDEX_NEW);
        changes.insert(name.to_owned(), if is_new { FileChange::New } else { FileChange::Changed });
        changes.extend(name.match_indices('/').map(|(end, _)| (name[..end].to_owned(), FileChange::Changed)));
    }
    Some(Survey { branch: branch(&repository)?, changes, git_folder: repository.path().into() })
}

/// Empty for a new file; `None` where there is nothing to compare with.
pub fn committed_text(path: &Path) -> Option<String> {
    let (repository, inside) = repository_of(path)?;
    match repository.head().and_then(|head| head.peel_to_tree()?.get_path(&inside)) {
        Ok(entry) => Encoding::decode(repository.find_blob(entry.id()).ok()?.content()).map(|(text, _)| text),
        Err(_) => (!repository.is_path_ignored(&inside).ok()?).then(String::new),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_committed_file_is_read_in_its_own_encoding() {
        let folder = tempfile::tempdir().unwrap();
        let repository = git2::Repository::init(&folder).unwrap();
        let path = folder.path().join("a.cu");
        let bytes: Vec<_> = "\u{feff}漢\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        std::fs::write(&path, bytes).unwrap();
        assert_eq!(committed_text(&path).unwrap(), "");
        let mut index = repository.index().unwrap();
        let author = git2::Signature::now("a", "a@b").unwrap();
        index.add_path(Path::new("a.cu")).unwrap();
        let tree = repository.find_tree(index.write_tree().unwrap()).unwrap();
        repository.commit(Some("HEAD"), &author, &author, "first", &tree, &[]).unwrap();
        assert_eq!(committed_text(&path).unwrap(), "漢\r\n");
    }
}
