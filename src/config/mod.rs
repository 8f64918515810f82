//! What Kernelpad stores on this computer.

pub mod breakpoint;
#[cfg(feature = "gui")]
pub mod drafts;
pub mod files;
mod folders;
pub mod manifest;
pub mod openssh;
pub mod presets;
pub mod programs;
pub mod secrets;
pub mod system;
pub mod target;
pub mod targets;
mod toml_changes;
#[cfg(feature = "gui")]
pub mod workspace;

pub use folders::Folders;

fn is_variable_name(text: &str) -> bool {
    !text.is_empty()
        && !text.starts_with(char::is_numeric)
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
