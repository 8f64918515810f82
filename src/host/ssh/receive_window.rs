//! How far a download may run ahead of its reader. libssh2's own 2 MB a round trip leave a quick, far link idle.

use std::time::{Duration, Instant};

const LARGEST_WINDOW: u32 = 8 << 20;
/// All that was allowed still arrives after a download is cancelled, so the window holds no more than this brings.
const WINDOW_TIME: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct ReceiveWindow {
    first_arrival: Option<Instant>,
    received: u64,
    wanted: u32,
}

impl ReceiveWindow {
    pub fn note_arrival(&mut self, bytes: usize, now: Instant) {
        self.received += bytes as u64;
        let elapsed = now - *self.first_arrival.get_or_insert(now);
        let share = WINDOW_TIME.div_duration_f64(elapsed.max(WINDOW_TIME));
        self.wanted = LARGEST_WINDOW.min((self.received as f64 * share) as u32);
    }

    /// Takes what the server may still send, and returns how much more to allow, once that is worth a packet.
    /// The answer changes only with an arrival, because libssh2 needs the same amount when a call is repeated.
    pub fn shortfall(&self, remaining: u32) -> Option<u32> {
        (remaining < self.wanted / 4 * 3).then(|| self.wanted - remaining)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after_ten_seconds_at(bytes_per_second: usize) -> ReceiveWindow {
        let start = Instant::now();
        let mut window = ReceiveWindow::default();
        window.note_arrival(0, start);
        window.note_arrival(10 * bytes_per_second, start + Duration::from_secs(10));
        window
    }

    #[test]
    fn only_a_quick_link_gets_a_wider_window() {
        assert_eq!(after_ten_seconds_at(1_000_000).shortfall(1_500_000), None);
        assert_eq!(after_ten_seconds_at(10_000_000).shortfall(1_500_000), Some(3_500_000));
        assert_eq!(after_ten_seconds_at(10_000_000).shortfall(4_000_000), None);
        assert_eq!(after_ten_seconds_at(1_000_000_000).shortfall(0), Some(LARGEST_WINDOW));
    }
}
