//! Builds the editor's text before anyone asks for it.
//!
//! It has a copy of its own on the target, but shares the project's lock and its steps. So a real build waits
//! for one that is making the same program, and then finds it done.

use std::time::Instant;

use super::Request;
use super::builder::Builder;
use crate::finding::Result;
use crate::job::Job;
use crate::project::snapshot::Edits;
use crate::remote::Session;

/// Whether the text compiles; the events say why not. `None` where there is nothing new to build.
pub fn build(session: &Session, request: &Request, edits: Edits, asked: Instant, job: &Job) -> Result<Option<bool>> {
    let mut builder = Builder::ahead(session, request, edits, asked, job);
    match builder.build() {
        Ok(made) => Ok(builder.has_begun.then_some(made.is_some())),
        Err(failure) => {
            session.newest.abandon(asked);
            Err(failure)
        }
    }
}
