//! Makes a rename's edits in all its files or in none, and says where the old name remains.

use std::collections::HashMap;

use ropey::Rope;

use super::positions::changes_of;
use crate::cuda::tokens::tokens;
use crate::finding::{Code, Failure, Result};
use crate::language::database::Database;
use crate::language::questions::TextEdit;
use crate::text::Version;
use crate::words::{counted, file_name};
use crate::workbench::editor::Editor;
use crate::workbench::files::disk;
use crate::workbench::shared::{Shared, Tone};

const MOST_FILES_NAMED: usize = 3;

/// What clangd has answered.
pub(super) struct Rename {
    pub old_name: String,
    pub new_name: String,
    pub edits: Vec<(String, Vec<TextEdit>)>,
    /// Of the open files, when it was asked.
    pub versions: Vec<Version>,
    pub files_keeping_old_name: Vec<String>,
}

/// Returns the files whose code has the name in more places than the edits change. Those may be other things of the
/// same name, or uses that clangd cannot see, as in a macro or under a false `#if`. `texts` has the open files.
pub(super) fn files_keeping(
    name: &str,
    edits: &[(String, Vec<TextEdit>)],
    texts: &HashMap<String, Rope>,
    database: &Database,
) -> Vec<String> {
    let mut files = Vec::new();
    for file in &database.files {
        let text = match texts.get(file) {
            Some(rope) => rope.to_string(),
            None => disk::read(&database.path_of(file)).map(|(text, _)| text).unwrap_or_default(),
        };
        let renamed = edits.iter().find(|(edited, _)| edited == file).map_or(0, |(_, edits)| edits.len());
        if text.contains(name) && tokens(&text).filter(|token| token.text == name).count() > renamed {
            files.push(file.clone());
        }
    }
    files
}

fn refusal(why: String) -> Failure {
    Failure::new(Code::ClangdRefused, format!("Nothing was renamed: {why}."), "")
}

impl Rename {
    pub fn make(&self, editor: &mut Editor, shared: &mut Shared) -> Result<()> {
        let is_changed = |version: &Version| editor.documents().iter().all(|open| open.buffer.version() != *version);
        if self.versions.iter().any(is_changed) {
            return Err(refusal("a file was edited or closed meanwhile".into()));
        }
        if let Some((file, _)) = self.edits.iter().find(|(file, _)| std::path::Path::new(file).is_absolute()) {
            return Err(refusal(format!("{} is also in {file}, which is not the project's", self.old_name)));
        }
        // clangd misreads a file that is not plain UTF-8 until it is open. With all of them open, a second try works.
        for (file, _) in &self.edits {
            editor.open_unseen(file)?;
        }
        let mut changes_by_file = Vec::new();
        let mut places = 0;
        for (file, edits) in &self.edits {
            let rope = editor.open_unseen(file)?.buffer.rope();
            let changes = changes_of(rope, edits)
                .filter(|changes| changes.iter().all(|change| rope.slice(change.range.clone()) == self.old_name))
                .ok_or_else(|| refusal(format!("{file} is not as clangd has read it; try again")))?;
            places += changes.len() as u64;
            changes_by_file.push((file.clone(), changes));
        }
        let files = editor.edit_jointly("rename", changes_by_file)?.file_count();
        let extent = format!("{} in {}", counted(places, "place"), counted(files, "file"));
        let status = format!("Renamed {} to {}: {extent}{}", self.old_name, self.new_name, self.remark());
        shared.set_status(Tone::Neutral, status);
        // An earlier refusal would seem to be about this rename.
        shared.notice = None;
        Ok(())
    }

    fn remark(&self) -> String {
        let files = &self.files_keeping_old_name;
        if files.is_empty() {
            return String::new();
        }
        let named: Vec<_> = files.iter().take(MOST_FILES_NAMED).map(|file| file_name(file)).collect();
        let mut remark = format!(". The name {} remains in {}", self.old_name, named.join(", "));
        if files.len() > named.len() {
            remark += &format!(" and {} more", files.len() - named.len());
        }
        remark
    }
}
