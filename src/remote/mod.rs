//! A session with a target, and the project's copy there.

mod archive;
pub mod copies;
pub mod download;
pub mod files;
mod incoming;
pub mod keys;
pub mod last_run;
pub mod local_names;
pub mod locate;
mod newest;
mod outgoing;
#[cfg(feature = "gui")]
pub mod pictures;
#[cfg(feature = "gui")]
pub mod pty;
pub mod sampler;
pub mod send;
pub mod session;
mod staging;
pub mod support;
pub mod surroundings;
pub mod sync;
mod temporary_folder;
pub mod terminal;
pub mod transfer;
pub mod upload;

pub use session::{Session, Sessions};
