//! How far a download may run ahead of its reader. libssh2's own 2 MB a round trip leave a quick, far link idle.

use std::time::{Duration, Instant};

const LARGEST_WINDOW: u32 = 8 << 20;
/// All that was allowed still arrives after a download is cancelled, so the window holds no more than this brings.
const WINDOW_TIME: Duration = Duration::from_millis(500);
/// On a nearer link, 2 MB a round trip are more than libssh2 can decrypt, and a larger buffer only slows it.
const FAR_ROUND_TRIP: Duration = Duration::from_millis(8);

#[derive(Default)]
pub struct ReceiveWindow {
    /// Opening the channel shows how long this is.
    pub round_trip: Duration,
    /// The link's speed is measured in periods of `WINDOW_TIME`.
    period_start: Option<Instant>,
    bytes_in_period: u32,
    wanted: u32,
}

impl ReceiveWindow {
    pub fn note_arrival(&mut self, bytes: usize, now: Instant) {
        if self.period_start.is_none_or(|start| now - start >= WINDOW_TIME) {
            self.wanted = self.bytes_in_period;
            self.period_start = Some(now);
            self.bytes_in_period = 0;
        }
        self.bytes_in_period = LARGEST_WINDOW.min(self.bytes_in_period + bytes as u32);
        self.wanted = self.wanted.max(self.bytes_in_period);
    }

    /// Takes the bytes that are allowed and not read yet. Returns how many more to allow, once that is worth a packet.
    /// Both change only when bytes are read, so a call that has to be repeated gets the same amount, as libssh2 needs.
    pub fn shortfall(&self, remaining: u32) -> Option<u32> {
        let is_narrow = self.round_trip >= FAR_ROUND_TRIP && remaining < self.wanted / 4 * 3;
        is_narrow.then(|| self.wanted - remaining)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Takes the bytes that arrive in each hundredth of a second, for one second after another.
    fn window_after(speeds: &[usize]) -> ReceiveWindow {
        let mut now = Instant::now();
        let mut window = ReceiveWindow { round_trip: Duration::from_millis(20), ..Default::default() };
        for &bytes in speeds {
            for _ in 0..100 {
                window.note_arrival(bytes, now);
                now += Duration::from_millis(10);
            }
        }
        window
    }

    #[test]
    fn the_window_follows_the_links_speed() {
        assert_eq!(window_after(&[10_000]).shortfall(1_500_000), None);
        assert_eq!(window_after(&[100_000]).shortfall(1_500_000), Some(3_500_000));
        assert_eq!(window_after(&[100_000]).shortfall(4_000_000), None);
        assert_eq!(window_after(&[1_000_000]).shortfall(0), Some(LARGEST_WINDOW));
        assert_eq!(window_after(&[1_000_000, 10_000]).shortfall(1_500_000), None);
    }

    #[test]
    fn a_near_link_keeps_the_usual_window() {
        let near = ReceiveWindow { round_trip: Duration::from_millis(1), ..window_after(&[1_000_000]) };
        assert_eq!(near.shortfall(0), None);
    }
}
