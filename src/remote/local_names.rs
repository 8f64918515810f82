//! Names on a target may hold anything but `/`, and this computer may take less.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::host::{name_from_bytes, name_to_bytes, raw_byte};

const WINDOWS_DEVICES: [&str; 6] = ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"];

#[derive(Clone, Copy, PartialEq)]
enum Rules {
    /// Any bytes.
    Linux,
    /// Only UTF-8.
    Mac,
    Windows,
}

const OWN_RULES: Rules = if cfg!(windows) {
    Rules::Windows
} else if cfg!(target_os = "macos") {
    Rules::Mac
} else {
    Rules::Linux
};

/// The path here for a relative path of the target. What this system refuses in a name is written as `%3A`.
pub fn to_local(name: &str) -> PathBuf {
    name.split('/').filter(|part| !part.is_empty()).map(|part| os_string(&fitted(part, OWN_RULES))).collect()
}

/// Writes the bytes that are not UTF-8 as `%E9`, which keeps apart the names that differ only in those.
pub fn to_utf8(name: &str) -> String {
    fitted(name, Rules::Mac)
}

/// A path or a name of this computer, with `/` between its parts and no byte lost.
pub fn to_remote(path: &Path) -> String {
    name_from_bytes(path.as_os_str().as_encoded_bytes()).replace(std::path::MAIN_SEPARATOR, "/")
}

/// The reverse of [`to_remote`].
#[cfg(unix)]
pub fn os_string(name: &str) -> OsString {
    std::os::unix::ffi::OsStringExt::from_vec(name_to_bytes(name))
}

#[cfg(not(unix))]
pub fn os_string(name: &str) -> OsString {
    String::from_utf8_lossy(&name_to_bytes(name)).into_owned().into()
}

/// `out.tar.gz` as `out-2.tar.gz`, with the first number that gives a free name.
pub fn free_name(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let first_dot = name.char_indices().skip(1).find(|(_, letter)| *letter == '.');
    let (stem, ending) = name.split_at(first_dot.map_or(name.len(), |(at, _)| at));
    let mut number = 2;
    while is_taken(&format!("{stem}-{number}{ending}")) {
        number += 1;
    }
    format!("{stem}-{number}{ending}")
}

fn fitted(name: &str, rules: Rules) -> String {
    if rules == Rules::Linux {
        return name.into();
    }
    let mut fitted = String::new();
    for (at, letter) in name.char_indices() {
        let is_refused = letter.is_ascii_control()
            || r#"\:*?"<>|"#.contains(letter)
            || (at + 1 == name.len() && matches!(letter, '.' | ' '))
            || (at == 0 && is_windows_device(name));
        if let Some(byte) = raw_byte(letter) {
            fitted += &format!("%{byte:02X}");
        } else if rules == Rules::Windows && is_refused {
            fitted += &format!("%{:02X}", u32::from(letter));
        } else {
            fitted.push(letter);
        }
    }
    fitted
}

fn is_windows_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).trim_end().to_ascii_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT")).unwrap_or_default();
    WINDOWS_DEVICES.contains(&stem.as_str()) || (port.chars().count() == 1 && port.contains(char::is_numeric))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_system_refuses_is_spelled_out() {
        let cases: [(&[u8], &str, &str); 7] = [
            (b"plain name.txt", "plain name.txt", "plain name.txt"),
            (b"12:30?\n.log", "12:30?\n.log", "12%3A30%3F%0A.log"),
            (b"..\\up", "..\\up", "..%5Cup"),
            (b"caf\xe9", "caf%E9", "caf%E9"),
            (b"dot.", "dot.", "dot%2E"),
            (b"nul.txt", "nul.txt", "%6Eul.txt"),
            (b"COM1", "COM1", "%43OM1"),
        ];
        for (bytes, on_mac, on_windows) in cases {
            let name = name_from_bytes(bytes);
            assert_eq!([Rules::Mac, Rules::Windows].map(|rules| fitted(&name, rules)), [on_mac, on_windows]);
            assert_eq!(fitted(&name, Rules::Linux), name);
        }
    }

    #[test]
    fn a_free_name_keeps_the_ending() {
        assert_eq!(free_name("a.tar.gz", |name| name == "a-2.tar.gz"), "a-3.tar.gz");
        assert_eq!(free_name(".profile", |_| false), ".profile-2");
    }
}
