//! A session with a target, and the project's copy there.

pub mod copies;
pub mod download;
pub mod keys;
pub mod locate;
mod newest;
#[cfg(feature = "gui")]
pub mod pictures;
#[cfg(feature = "gui")]
pub mod pty;
pub mod sampler;
pub mod send;
pub mod session;
pub mod support;
pub mod surroundings;
pub mod sync;
mod temporary_folder;
pub mod terminal;
pub mod upload;

pub use session::{Session, Sessions};
