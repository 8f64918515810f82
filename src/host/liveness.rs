//! Tells a link that has died from a Kernelpad that was not running to hear it, as behind a closed lid.

use std::sync::Mutex;
use std::time::{Duration, Instant, SystemTime};

use crate::cancel::locked;
use crate::finding::{Code, Failure};

pub const HEARTBEAT: Duration = Duration::from_secs(2);
const SILENCE_LIMIT: Duration = Duration::from_secs(12);
/// A heartbeat that is this late means that Kernelpad itself stood still.
const SHORTEST_PAUSE: Duration = Duration::from_secs(7);
/// The target ends a run after 20 s without a heartbeat. A pause near that length explains what fails just after it.
const FATAL_PAUSE: Duration = Duration::from_secs(17);
const JUST_AFTER: Duration = Duration::from_secs(20);

static CLOCK: Mutex<Clock> = Mutex::new(Clock { watchers: 0, last_awake: SystemTime::UNIX_EPOCH, last_pause: None });

struct Clock {
    watchers: usize,
    /// On the wall clock, because the monotonic one stands still while a computer sleeps.
    last_awake: SystemTime,
    last_pause: Option<Pause>,
}

#[derive(Clone, Copy)]
struct Pause {
    length: Duration,
    ended: Instant,
}

/// Pauses are noticed while one of these exists. Its owner calls [`Watch::note_awake`] with each heartbeat.
pub struct Watch(());

impl Watch {
    pub fn start() -> Self {
        Self::note_awake();
        locked(&CLOCK).watchers += 1;
        Self(())
    }

    pub fn note_awake() {
        let mut clock = locked(&CLOCK);
        let length = clock.last_awake.elapsed().unwrap_or_default();
        if clock.watchers > 0 && length >= SHORTEST_PAUSE {
            clock.last_pause = Some(Pause { length, ended: Instant::now() });
        }
        clock.last_awake = SystemTime::now();
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        Self::note_awake();
        locked(&CLOCK).watchers -= 1;
    }
}

/// The caller may be the first thread to run after a pause, so it looks at the clock itself.
fn last_pause() -> Option<Pause> {
    Watch::note_awake();
    locked(&CLOCK).last_pause
}

/// How long a link has said nothing.
pub struct Silence {
    since: Instant,
}

impl Silence {
    pub fn new() -> Self {
        Self { since: Instant::now() }
    }

    pub fn end(&mut self) {
        self.since = Instant::now();
    }

    /// A pause starts the count again, since no heartbeat went out that the target could have answered.
    pub fn is_too_long(&self) -> bool {
        self.since.elapsed() > SILENCE_LIMIT && last_pause().is_none_or(|pause| pause.ended.elapsed() > SILENCE_LIMIT)
    }
}

/// Returns `failure`, which blames the target, unless Kernelpad has only just woken from a long pause.
pub fn unless_suspended(failure: Failure) -> Failure {
    match last_pause() {
        Some(pause) if pause.length >= FATAL_PAUSE && pause.ended.elapsed() < JUST_AFTER => Failure::new(
            Code::Suspended,
            format!(
                "Kernelpad was suspended for about {} s, as by a closed lid or Ctrl-Z, so its work on the target \
                    ended.",
                pause.length.as_secs()
            ),
            "Try again. A long run (Run settings, or `kernelpad run --detach`) goes on while Kernelpad is away.",
        ),
        _ => failure,
    }
}

pub fn lost_link() -> Failure {
    unless_suspended(Failure::new(
        Code::LinkLost,
        format!("The connection to the target was lost: it closed, or was silent for {} s.", SILENCE_LIMIT.as_secs()),
        "Check its power and the network, then try again: Kernelpad reconnects.",
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn silence_is_noticed_before_the_target_gives_up_and_ends_with_any_sign_of_life() {
        let silent_for = |seconds| Silence { since: Instant::now() - Duration::from_secs(seconds) };
        assert!(!silent_for(2).is_too_long());
        let mut silence = silent_for(15);
        assert!(silence.is_too_long());
        silence.end();
        assert!(!silence.is_too_long());
    }
}
