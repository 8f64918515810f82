//! Where a new or imported project goes.

use std::path::PathBuf;

use crate::config::files::typed_path;
use crate::finding::{Code, Failure, Result};
use crate::project::templates::Template;

#[derive(Clone, Default)]
pub struct NewProjectForm {
    pub name: String,
    pub location: String,
    pub template: Template,
    /// For an import: the target's name, and the folder there.
    pub remote: Option<(String, String)>,
    pub is_importing: bool,
    pub failure: Option<Failure>,
}

impl NewProjectForm {
    /// An import is named after its folder unless it is given a name.
    pub fn folder(&self) -> Result<PathBuf> {
        let remote =
            self.remote.as_ref().and_then(|(_, folder)| folder.trim().rsplit('/').find(|part| !part.is_empty()));
        let name = Some(self.name.trim()).filter(|name| !name.is_empty()).or(remote).unwrap_or_default();
        let wrong = |message: &str, fix| Failure::new(Code::BadProject, message, fix);
        if matches!(name, "" | "." | ".." | "~") || name.contains(['/', '\\']) {
            return Err(wrong("The project needs a plain name.", "It becomes the name of its folder."));
        }
        let location = typed_path(&self.location)
            .ok_or_else(|| wrong("The project needs a location.", "Choose the folder to put it in."))?;
        Ok(location.join(name))
    }
}
