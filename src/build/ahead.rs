//! Builds the editor's text before anyone asks for it.
//!
//! It has a copy of its own on the target, but shares the project's lock and its steps. So a real build waits
//! for one that is making the same program, and then finds it done.

use std::sync::Mutex;
use std::time::Instant;

use super::Job;
use super::build::Request;
use super::builder::Builder;
use super::session::Session;
use super::snapshot::Edits;
use crate::cancel::{Cancel, locked};
use crate::finding::Result;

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

/// The build that was last asked for on a target. Any build ahead of another program is stale.
#[derive(Default)]
pub struct Newest(Mutex<Option<Claim>>);

struct Claim {
    asked: Instant,
    program: String,
    ahead: Option<Cancel>,
}

impl Newest {
    pub(super) fn claim(&self, program: String) {
        let mut newest = locked(&self.0);
        let ahead = newest.take().and_then(|claim| claim.ahead_of(&program));
        *newest = Some(Claim { asked: Instant::now(), program, ahead });
    }

    /// False where this program is the newest already, or another was asked for since.
    pub(super) fn claim_ahead(&self, program: String, asked: Instant, cancel: &Cancel) -> bool {
        let mut newest = locked(&self.0);
        if newest.as_ref().is_some_and(|claim| claim.program == program || claim.asked > asked) {
            return false;
        }
        newest.take().and_then(|claim| claim.ahead_of(&program));
        *newest = Some(Claim { asked, program, ahead: Some(cancel.clone()) });
        true
    }

    pub fn stop_ahead(&self) {
        locked(&self.0).iter_mut().filter_map(|claim| claim.ahead.take()).for_each(|ahead| ahead.cancel());
    }

    /// So that the same text is tried again.
    fn abandon(&self, asked: Instant) {
        locked(&self.0).take_if(|claim| claim.asked == asked);
    }
}

impl Claim {
    /// Its build ahead, if that makes `program`. Any other is stopped.
    fn ahead_of(mut self, program: &str) -> Option<Cancel> {
        self.ahead.take_if(|_| self.program != program).inspect(Cancel::cancel);
        self.ahead
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_build_ahead_goes_on_only_while_its_program_is_the_newest() {
        let (newest, [first, second, late]) = (Newest::default(), <[Cancel; 3]>::default());
        let early = Instant::now() - std::time::Duration::from_millis(1);
        assert!(newest.claim_ahead("a".into(), Instant::now(), &first));
        assert!(!newest.claim_ahead("a".into(), Instant::now(), &second) && first.check().is_ok());
        assert!(newest.claim_ahead("b".into(), Instant::now(), &second) && first.check().is_err());
        newest.claim("b".into());
        assert!(!newest.claim_ahead("c".into(), early, &late) && second.check().is_ok());
        newest.claim("a".into());
        assert!(second.check().is_err());
    }
}
