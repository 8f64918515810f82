//! Follows the state of a target's GPU.

use std::time::{Duration, Instant};

use crate::cancel::Cancel;
use crate::cuda::state::State;
use crate::finding::Result;
use crate::remote::Session;
use crate::remote::sampler::Sampler;

pub const INTERVAL: Duration = Duration::from_secs(1);

/// Hands `each` a sample every [`INTERVAL`], for as long as it answers true.
pub fn watch(session: &Session, cancel: &Cancel, mut each: impl FnMut(State) -> bool) -> Result<()> {
    // The shell ends if it is not asked for a while, as when `each` was held up.
    loop {
        let mut asked = Instant::now();
        let mut sampler = Sampler::of(session, cancel)?;
        let mut next = Some(sampler.first_sample()?);
        while let Some(state) = next {
            if !each(state) {
                return Ok(());
            }
            cancel.signal().recv_deadline(asked + INTERVAL).ok();
            asked = Instant::now();
            next = sampler.sample()?;
        }
    }
}
