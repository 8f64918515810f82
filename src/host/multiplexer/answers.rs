//! Reads what `multiplex.sh` sends back.

use memchr::memmem;

#[derive(Debug, PartialEq, Eq)]
pub struct Answer {
    pub kind: String,
    pub shell: u64,
    pub data: Vec<u8>,
}

/// Cuts a stream into answers. Each is its data, followed by the line `MARK KIND SHELL`.
pub struct Answers {
    mark: String,
    unread: Vec<u8>,
    /// No mark starts before this place in `unread`.
    searched: usize,
}

impl Answers {
    pub fn new(mark: String) -> Self {
        Self { mark, unread: Vec::new(), searched: 0 }
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        self.unread.extend(bytes);
    }

    /// Returns the next answer, once all of it has been fed.
    pub fn next(&mut self) -> Option<Answer> {
        let Some(offset) = memmem::find(&self.unread[self.searched..], self.mark.as_bytes()) else {
            self.searched = self.unread.len().saturating_sub(self.mark.len());
            return None;
        };
        let line_start = self.searched + offset;
        let line_end = line_start + memchr::memchr(b'\n', &self.unread[line_start..])?;
        let line = String::from_utf8_lossy(&self.unread[line_start..line_end]);
        let mut words = line.split(' ').skip(1);
        let answer = Answer {
            kind: words.next().unwrap_or_default().into(),
            shell: words.next().and_then(|number| number.parse().ok()).unwrap_or_default(),
            data: self.unread[..line_start].to_vec(),
        };
        self.unread.drain(..=line_end);
        self.searched = 0;
        Some(answer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn data_survives_any_cutting(pieces in vec(vec(any::<u8>(), 0..200), 1..6), cut in 1..64_usize) {
            let mark = "0123456789abcdef";
            let mut stream = Vec::new();
            let mut expected = Vec::new();
            for (shell, data) in (1..).zip(pieces) {
                stream.extend(&data);
                stream.extend(format!("{mark} stdout {shell}\n").bytes());
                expected.push(Answer { kind: "stdout".into(), shell, data });
            }
            let mut answers = Answers::new(mark.into());
            let mut read = Vec::new();
            for bytes in stream.chunks(cut) {
                answers.feed(bytes);
                read.extend(std::iter::from_fn(|| answers.next()));
            }
            prop_assert_eq!(read, expected);
        }
    }
}
