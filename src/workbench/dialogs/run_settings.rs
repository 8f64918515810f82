//! This computer's own settings for runs of a project.

use crate::config::workspace::ProjectSettings;
use crate::finding::{Code, Failure, Result};
use crate::run::runner::Invocation;

#[derive(Clone)]
pub struct RunForm {
    pub settings: ProjectSettings,
    pub environment: String,
}

impl RunForm {
    pub fn invocation(&self) -> Result<Invocation> {
        Ok(Invocation {
            arguments: words("The arguments", &self.settings.arguments)?,
            environment: variables(&self.environment)?.iter().map(|(name, value)| format!("{name}={value}")).collect(),
            folder: Some(self.settings.folder.clone()).filter(|folder| !folder.is_empty()),
            interactive: true,
        })
    }
}

/// Parts a field as a shell would, except that # starts no comment.
pub fn words(field: &str, typed: &str) -> Result<Vec<String>> {
    let stand_in = "\0";
    let words = shlex::split(&typed.replace('#', stand_in)).ok_or_else(|| {
        Failure::new(
            Code::RunSettings,
            format!("{field} have a quote that is not closed."),
            "Close it, or put a \\ before it.",
        )
    })?;
    Ok(words.iter().map(|word| word.replace(stand_in, "#")).collect())
}

/// From one `NAME=value` a line.
pub fn variables(typed: &str) -> Result<Vec<(String, String)>> {
    let variable = |(index, line): (usize, &str)| match line.trim_start().split_once('=') {
        Some((name, value)) if !name.is_empty() && !name.contains(' ') => Ok((name.into(), value.into())),
        _ => Err(Failure::new(
            Code::RunSettings,
            format!("Variable {} of the environment has no plain name.", index + 1),
            "Write one NAME=value a line, with no space before the =.",
        )),
    };
    typed.lines().filter(|line| !line.trim().is_empty()).enumerate().map(variable).collect()
}
