use std::sync::Arc;

/// How the open files' lines were numbered at some time, such as when a build took its copy.
///
/// Whatever reports lines keeps the numbering that they belong to, so that its marks follow edits whatever is built
/// later.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Numbering {
    /// Each document's id, and its buffer's moment.
    moments: Arc<[(u64, usize)]>,
}

impl Numbering {
    pub(super) fn new(moments: impl Iterator<Item = (u64, usize)>) -> Self {
        Self { moments: moments.collect() }
    }

    /// A file that was opened later counts as numbered as it was when opened.
    pub(super) fn moment_of(&self, document: u64) -> usize {
        self.moments.iter().find(|(id, _)| *id == document).map_or(0, |(_, moment)| *moment)
    }
}
