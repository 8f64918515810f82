//! Paths on a target, whose names may be any bytes.
//!
//! A byte that is not UTF-8 is held as a private-use character, so that such a name is still a `String`.
//! [`Script`](super::Script) turns it back into the byte.

use std::fmt;

/// The byte 0x80 is held as the character 0x80 after this one, and so on up to 0xff.
const RAW_BYTES: u32 = 0x10fe00;

/// A POSIX path on a target, whatever this computer's own paths look like.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct RemotePath(String);

impl RemotePath {
    pub fn new(path: impl Into<String>) -> Self {
        Self(path.into())
    }

    pub fn join(&self, rest: &str) -> Self {
        if rest.starts_with('/') { Self::new(rest) } else { Self(format!("{}/{rest}", self.0.trim_end_matches('/'))) }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The last part, which is empty for the root.
    pub fn name(&self) -> &str {
        crate::words::file_name(self.0.trim_end_matches('/'))
    }

    /// Returns `None` for the root.
    pub fn parent(&self) -> Option<Self> {
        let (parent, _) = self.0.trim_end_matches('/').rsplit_once('/')?;
        Some(Self::new(if parent.is_empty() { "/" } else { parent }))
    }

    /// The rest of the path after `folder`, which is empty for the folder itself. Returns `None` outside it.
    pub fn within(&self, folder: &Self) -> Option<&str> {
        let rest = self.0.strip_prefix(folder.0.trim_end_matches('/'))?;
        if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
    }

    /// As it is shown to a person.
    pub fn readable(&self) -> String {
        readable_name(&self.0)
    }
}

impl fmt::Display for RemotePath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// The byte that this character of a name stands for, if it stands for one.
pub fn raw_byte(letter: char) -> Option<u8> {
    let byte = u8::try_from(u32::from(letter).checked_sub(RAW_BYTES)?).ok()?;
    if byte.is_ascii() { None } else { Some(byte) }
}

/// Loses nothing: [`name_to_bytes`] gives the same bytes back.
pub fn name_from_bytes(bytes: &[u8]) -> String {
    let hold = |byte: &u8| char::from_u32(RAW_BYTES + u32::from(*byte));
    let mut name = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for letter in chunk.valid().chars() {
            if raw_byte(letter).is_some() {
                name.extend(letter.to_string().as_bytes().iter().filter_map(hold));
            } else {
                name.push(letter);
            }
        }
        name.extend(chunk.invalid().iter().filter_map(hold));
    }
    name
}

pub fn name_to_bytes(name: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(name.len());
    for letter in name.chars() {
        match raw_byte(letter) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(letter.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    bytes
}

/// Spells out what could steer a terminal, break a line or reverse the text, and bytes that are not UTF-8.
pub fn readable_name(name: &str) -> String {
    let mut text = String::with_capacity(name.len());
    for letter in name.chars() {
        if let Some(byte) = raw_byte(letter) {
            text += &format!("\\x{byte:02x}");
        } else if letter.is_control() || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            text.extend(letter.escape_default());
        } else {
            text.push(letter);
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_path_has_parts() {
        let path = RemotePath::new("/a/b c");
        assert_eq!(path.name(), "b c");
        assert_eq!(path.parent().unwrap().parent().unwrap().as_str(), "/");
        assert_eq!(RemotePath::new("/").parent(), None);
        let within = ["/", "/a", "/a/b", "/a/b c"].map(|folder| path.within(&RemotePath::new(folder)));
        assert_eq!(within, [Some("a/b c"), Some("b c"), None, Some("")]);
    }

    #[test]
    fn odd_names_are_spelled_out() {
        assert_eq!(readable_name(&name_from_bytes(b"caf\xe9\n\x1b[2J \xe8\xb3\x87")), r"caf\xe9\n\u{1b}[2J 資");
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn any_bytes_come_back(start: Vec<u8>, end in "[a\u{10fe7e}-\u{10fe82}]*") {
            let bytes = [&start, end.as_bytes()].concat();
            let name = name_from_bytes(&bytes);
            prop_assert!(!readable_name(&name).contains(char::is_control));
            prop_assert_eq!(name_to_bytes(&name), bytes);
        }
    }
}
