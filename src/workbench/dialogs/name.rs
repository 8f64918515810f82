//! The name of a file or folder that is being made or renamed.

use crate::finding::Failure;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Naming {
    NewFile,
    NewFolder,
    Rename(String),
}

pub struct NameForm {
    pub purpose: Naming,
    /// Within the project, so that it also says where.
    pub name: String,
    pub uses_template: bool,
    pub failure: Option<Failure>,
    /// The dialog has yet to place the cursor.
    pub is_fresh: bool,
}

impl NameForm {
    /// Something new starts out in `folder`, which is empty for the project's own.
    pub fn new(purpose: Naming, folder: &str) -> Self {
        let name = match &purpose {
            Naming::Rename(name) => name.clone(),
            _ if folder.is_empty() => String::new(),
            _ => format!("{folder}/"),
        };
        Self { purpose, name, uses_template: true, failure: None, is_fresh: true }
    }
}
