//! Takes a target's settings from a pasted `ssh …` line.

use super::{NOT_NEEDED, address};
use crate::config::files::typed_path;
use crate::config::target::{Destination, Target};
use crate::finding::{Code, Failure, Result};

/// The letters of ssh's options that take a value.
const WITH_VALUE: &str = "BbcDEeFIiJLlmOoPpQRSWw";
/// The letters of the options that bear on logging in, and that only ssh can follow.
const FOR_SSH: &str = "BbcFImPSK";

fn wrong(message: String) -> Failure {
    Failure::new(
        Code::InvalidTarget,
        message,
        "Write it as user@host:port, or paste a line such as ssh -p 2222 user@host.",
    )
}

/// The parts of an ssh line.
#[derive(Default)]
struct Line {
    user: Option<String>,
    port: Option<String>,
    place: Option<String>,
    key: Option<String>,
    jumps: Option<String>,
    for_ssh: Vec<String>,
}

impl Line {
    fn parse(text: &str) -> Result<Self> {
        // A backslash there is a Windows path's.
        let words = shlex::split(&text.replace('\\', "/"));
        let mut words = words.ok_or_else(|| wrong("The ssh line has a quote that is not closed.".into()))?.into_iter();
        let mut line = Self::default();
        while let Some(word) = words.next() {
            let Some(letters) = word.strip_prefix(['-', '–']) else {
                // The second is a command to run.
                if line.place.is_some() {
                    break;
                }
                line.place = Some(word);
                continue;
            };
            let flags_end = letters.find(|letter| WITH_VALUE.contains(letter)).unwrap_or(letters.len());
            let (flags, rest) = letters.split_at(flags_end);
            line.for_ssh.extend(flags.chars().filter(|flag| FOR_SSH.contains(*flag)).map(|flag| format!("-{flag}")));
            let Some((letter, attached)) = rest.split_at_checked(1) else { continue };
            let value = if attached.is_empty() { words.next() } else { Some(attached.into()) };
            line.take_option(letter, value.ok_or_else(|| wrong(format!("{word} in the ssh line has no value.")))?);
        }
        Ok(line)
    }

    fn take_option(&mut self, letter: &str, whole_value: String) {
        let (name, value) = match (letter, whole_value.split_once(['=', ' '])) {
            ("o", Some((keyword, value))) => (keyword.to_lowercase(), value.trim().to_owned()),
            _ => (letter.to_owned(), whole_value.clone()),
        };
        match &*name {
            "l" | "user" => self.user = Some(value),
            "p" | "port" => self.port = Some(value),
            "i" | "identityfile" if self.key.is_none() => self.key = Some(value),
            "J" | "proxyjump" => self.jumps = Some(value),
            "i" | "F" => self
                .for_ssh
                .extend([format!("-{letter}"), typed_path(&value).unwrap_or_default().display().to_string()]),
            keyword if NOT_NEEDED.contains(&keyword) => {}
            _ if letter == "o" || FOR_SSH.contains(letter) => self.for_ssh.extend([format!("-{letter}"), whole_value]),
            _ => {}
        }
    }
}

impl Target {
    /// Takes the address, key and jump hosts from an `ssh …` line or URL in its address. Any other stays.
    /// A line with options that only ssh can follow makes the target go through ssh.
    pub fn unpack_address(mut self) -> Result<Self> {
        let typed = self.address.trim().trim_start_matches("$ ").replace('\u{a0}', " ");
        if let Some(url) = typed.strip_prefix("ssh://") {
            return Ok(Self { address: url.trim_end_matches('/').into(), ..self });
        }
        let Some(text) = typed.strip_prefix("ssh ").or(typed.strip_prefix("ssh.exe ")) else { return Ok(self) };
        let line = Line::parse(text)?;
        let place = line.place.ok_or_else(|| wrong("The ssh line names no host.".into()))?;
        let destination: Destination = place.trim_start_matches("ssh://").parse()?;
        if let Some(key) = line.key {
            self.key = typed_path(&key);
        }
        if let Some(jumps) = line.jumps {
            self.jumps = jumps.split(',').map(str::to_owned).collect();
        }
        if !line.for_ssh.is_empty() {
            self.system_ssh = true;
            self.ssh_options = line.for_ssh;
        }
        let port = line.port.or(destination.port.map(|port| port.to_string()));
        self.address = address(line.user.or(destination.user).as_deref(), &destination.host, port.as_deref());
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn unpacked(typed: &str) -> Result<Target> {
        Target { address: typed.into(), ..Target::default() }.unpack_address()
    }

    #[test]
    fn pasted_lines_give_their_address() {
        for (typed, address) in [
            ("me@orin:2", "me@orin:2"),
            ("ssh://me@orin:2/", "me@orin:2"),
            ("$ ssh me@orin.local", "me@orin.local"),
            ("ssh -Xtp2 -L 80:localhost:80 orin -l me nvidia-smi -l 1", "me@orin:2"),
            ("ssh -o Port=2 -o \"User me\" fe80::1%usb0", "me@[fe80::1%usb0]:2"),
            ("ssh\u{a0}–p 2 me@orin", "me@orin:2"),
        ] {
            assert_eq!(unpacked(typed).unwrap().address, address);
        }
        let target = unpacked("ssh -J a,me@b:2 -i '/my keys/id' me@orin").unwrap();
        assert!(target.jumps == ["a", "me@b:2"] && target.key.unwrap().ends_with("my keys/id"));
        for (typed, words) in [("ssh -p", "no value"), ("ssh -v", "no host"), ("ssh 'a", "quote")] {
            assert!(unpacked(typed).unwrap_err().message.contains(words), "{typed}");
        }
    }

    #[test]
    fn options_that_only_ssh_can_follow_are_kept_for_it() {
        let target = unpacked("ssh -tK -o 'ProxyCommand=nc %h %p' -oCompression=yes -caes128-ctr -p 22 orin").unwrap();
        assert!(target.system_ssh && target.address == "orin:22");
        assert_eq!(target.ssh_options, ["-K", "-o", "ProxyCommand=nc %h %p", "-c", "aes128-ctr"]);
        assert!(!unpacked("ssh -X -o ServerAliveInterval=9 orin").unwrap().system_ssh);
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn options_in_any_order_give_the_same_address(
            port in 23..u16::MAX, order in Just(vec![0, 1, 2, 3, 4]).prop_shuffle(), noise in "[-é a-z]{0,12}",
        ) {
            let parts = [format!("-p {port}"), "-lme".into(), "orin".into(), "-4C".into(), "-o Compression=yes".into()];
            let line: String = order.iter().map(|&index| format!(" {}", parts[index])).collect();
            prop_assert_eq!(unpacked(&format!("ssh{line}")).unwrap().address, format!("me@orin:{port}"));
            let odd = unpacked(&format!("ssh a{noise}"));
            prop_assert!(odd.map_or_else(|failure| !failure.fix.is_empty(), |target| !target.address.contains(' ')));
        }
    }
}
