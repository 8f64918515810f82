//! Parts the preview's packets (`native/preview/preview_link.h`) from what the host printed around them.

use crate::output::wire::PACKET_OF_FRAMES;

#[derive(Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Host(&'a [u8]),
    Frames(&'a [u8]),
    Report(&'a [u8]),
}

pub struct Packets {
    pub tag: String,
    unread: Vec<u8>,
}

impl Packets {
    /// The tag starts with a character that programs hardly print, so a prompt is never held back.
    pub fn new() -> Self {
        Self { tag: format!("\x1e{:016x}", fastrand::u64(..)), unread: Vec::new() }
    }

    pub fn feed(&mut self, bytes: &[u8], mut each: impl FnMut(Piece)) {
        self.unread.extend(bytes);
        let tag = self.tag.as_bytes();
        let mut rest = self.unread.as_slice();
        loop {
            let may_be_tag = |&at: &usize| rest[at..].starts_with(tag) || tag.starts_with(&rest[at..]);
            let start = memchr::memchr_iter(tag[0], rest).find(may_be_tag).unwrap_or(rest.len());
            let (host, packet) = rest.split_at(start);
            if !host.is_empty() {
                each(Piece::Host(host));
            }
            rest = packet;
            let Some((&[kind, length @ ..], after)) = packet.get(tag.len()..).and_then(<[u8]>::split_first_chunk::<5>)
            else {
                break;
            };
            let Some((body, after)) = after.split_at_checked(u32::from_le_bytes(length) as usize) else { break };
            each(if kind == PACKET_OF_FRAMES { Piece::Frames(body) } else { Piece::Report(body) });
            rest = after;
        }
        self.unread.drain(..self.unread.len() - rest.len());
    }

    /// What looked like the start of a tag, at the very end.
    pub fn leftover(&self) -> &[u8] {
        if self.unread.len() < self.tag.len() { &self.unread } else { &[] }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::output::wire::encode;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn host_output_and_packets_come_apart_however_they_arrive(
            parts in prop::collection::vec(("[a\x1e]{0,5}", any::<Vec<u8>>()), 0..6),
            end in "[a\x1e]{0,2}",
            step in 1..30_usize,
        ) {
            let mut packets = Packets::new();
            let mut sent = Vec::new();
            for (host, body) in &parts {
                sent.extend([host.as_bytes(), packets.tag.as_bytes(), &encode(PACKET_OF_FRAMES, body)].concat());
            }
            sent.extend(end.bytes());
            let mut host = Vec::new();
            let mut bodies = Vec::new();
            for piece in sent.chunks(step) {
                packets.feed(piece, |piece| match piece {
                    Piece::Host(bytes) => host.extend_from_slice(bytes),
                    Piece::Frames(body) | Piece::Report(body) => bodies.push(body.to_vec()),
                });
            }
            let (texts, expected): (String, Vec<_>) = parts.into_iter().unzip();
            prop_assert_eq!(([&host, packets.leftover()].concat(), bodies), ((texts + &end).into_bytes(), expected));
        }
    }
}
