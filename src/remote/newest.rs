//! Which build was last asked for on a target, so that a build ahead of any other program can be cancelled.

use std::sync::Mutex;
use std::time::Instant;

use crate::cancel::{Cancel, locked};

/// The build that was last asked for on a target. Any build ahead of another program is stale.
#[derive(Default)]
pub struct Newest(Mutex<Option<Claim>>);

struct Claim {
    asked: Instant,
    program: String,
    /// Cancels the build ahead of this program, while there is one.
    ahead: Option<Cancel>,
}

impl Newest {
    /// Notes a real build. A build ahead of the same program goes on, and any other is cancelled.
    pub fn claim(&self, program: String) {
        let mut newest = locked(&self.0);
        let mut ahead = None;
        match newest.take() {
            Some(earlier) if earlier.program == program => ahead = earlier.ahead,
            Some(mut earlier) => earlier.cancel_ahead(),
            None => {}
        }
        *newest = Some(Claim { asked: Instant::now(), program, ahead });
    }

    /// Notes a build ahead. Returns false where this program is the newest already, or another was asked for since.
    pub fn claim_ahead(&self, program: String, asked: Instant, cancel: &Cancel) -> bool {
        let mut newest = locked(&self.0);
        if let Some(earlier) = &mut *newest {
            if earlier.program == program || earlier.asked > asked {
                return false;
            }
            earlier.cancel_ahead();
        }
        *newest = Some(Claim { asked, program, ahead: Some(cancel.clone()) });
        true
    }

    pub fn stop_ahead(&self) {
        if let Some(claim) = &mut *locked(&self.0) {
            claim.cancel_ahead();
        }
    }

    /// Forgets a build ahead that could not be done, so that the same text is tried again.
    pub fn abandon(&self, asked: Instant) {
        let mut newest = locked(&self.0);
        if newest.as_ref().is_some_and(|claim| claim.asked == asked) {
            *newest = None;
        }
    }
}

impl Claim {
    fn cancel_ahead(&mut self) {
        if let Some(ahead) = self.ahead.take() {
            ahead.cancel();
        }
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
