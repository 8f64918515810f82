//! Decides whether a host is who it was. The user's known_hosts is only read; consent goes into
//! a file of Kernelpad's own, which then takes precedence for that host.

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use sha2::{Digest, Sha256};
use ssh2::{CheckResult, KnownHostFileKind, Session};

use super::identity::key_type;
use super::{Answer, Login, Question};
use crate::config::target::{Address, Target};
use crate::config::{Folders, files};
use crate::finding::{Code, Failure, Result};

const KEY_TYPES: [&str; 6] = [
    "ssh-ed25519",
    "ecdsa-sha2-nistp256",
    "ecdsa-sha2-nistp384",
    "ecdsa-sha2-nistp521",
    "rsa-sha2-512",
    "rsa-sha2-256",
];

#[derive(Debug, PartialEq, Eq)]
struct Entry {
    revoked: bool,
    key: Vec<u8>,
}

pub struct KnownKeys {
    host: String,
    own_file: PathBuf,
    entries: Vec<Entry>,
}

fn fingerprint(key: &[u8]) -> String {
    format!("SHA256:{}", STANDARD_NO_PAD.encode(Sha256::digest(key)))
}

/// A line that cannot be read may have held this host's key, and a changed key would then pass for a first one.
fn read_own(path: &Path) -> Result<String> {
    let text = files::read_stored(path)?.unwrap_or_default();
    let mut at = 0;
    for line in text.split_inclusive('\n') {
        let mut fields = line.split_whitespace().skip_while(|field| field.starts_with('@')).skip(1);
        let key = fields.next().zip(fields.next().and_then(|key| STANDARD.decode(key).ok()));
        let is_whole = key.is_some_and(|(kind, key)| key_type(&key) == kind);
        if !is_whole && !line.trim().is_empty() && !line.starts_with('#') {
            return Err(files::damaged(path, &text[..at], "it should hold a host, a type and a key"));
        }
        at += line.len();
    }
    Ok(text)
}

/// `command` is the part of `kernelpad target …` that would store the fingerprint.
fn how_to_accept(fingerprint: &str, command: &str) -> String {
    format!("accept it when asked, or run `kernelpad target {command} --trust {fingerprint}`.")
}

pub fn unknown(host: &str, fingerprint: &str, command: &str) -> Failure {
    let fix = format!("If it is the target's, {}", how_to_accept(fingerprint, command));
    Failure::new(Code::HostKeyUnknown, format!("The host key of {host} is not known yet: {fingerprint}."), fix)
}

impl KnownKeys {
    pub fn load(folders: &Folders, address: &Address) -> Result<Self> {
        let host = address.known_name();
        let own_file = folders.own.join("known_hosts");
        let entries_in = |text: String| text.lines().filter_map(|line| entry_for(&host, line)).collect::<Vec<_>>();
        let mut entries = entries_in(read_own(&own_file)?);
        let was_accepted_here = !entries.is_empty();
        let users_file = folders.ssh.join("known_hosts");
        entries.extend(
            entries_in(files::read_text(&users_file)?.unwrap_or_default())
                .into_iter()
                .filter(|entry| entry.revoked || !was_accepted_here),
        );
        Ok(Self { host, own_file, entries })
    }

    /// Known types first: a host that shows a key of another type would seem to have changed.
    pub fn preferred_types(&self) -> String {
        let mut types = KEY_TYPES;
        types.sort_by_key(|name| {
            let stored = if name.starts_with("rsa") { "ssh-rsa" } else { name };
            !self.entries.iter().any(|entry| !entry.revoked && key_type(&entry.key) == stored)
        });
        types.join(",")
    }

    pub fn verify(&self, session: &Session, login: &Login) -> Result<()> {
        let (key, _) = session.host_key().ok_or_else(crate::host::lost_link)?;
        let host = &self.host;
        let shown = fingerprint(key);
        if self.entries.iter().any(|entry| entry.revoked && entry.key == key) {
            let message = format!("The host key of {host}, {shown}, is marked as revoked in your known_hosts.");
            return Err(Failure::new(Code::HostKeyRevoked, message, "Ask whoever runs that computer for its new key."));
        }
        let mut known: Vec<_> =
            self.entries.iter().filter(|entry| !entry.revoked).map(|entry| fingerprint(&entry.key)).collect();
        known.extend(login.target.trust.iter().map(|trust| trust.trim_end_matches('=').to_owned()));
        if known.contains(&shown) {
            return Ok(());
        }
        if let Answer::Trust =
            (login.ask)(Question::HostKey { host: host.clone(), fingerprint: shown.clone(), known: known.clone() })
        {
            return self.record(key);
        }
        let Target { name, address, .. } = login.target;
        // A jump host that is given by its address has no settings of its own.
        let command = if name == address { format!("add NAME {address}") } else { format!("edit {name}") };
        if known.is_empty() {
            return Err(unknown(host, &shown, &command));
        }
        let message = format!(
            "The host key of {host} has changed from {} to {shown}, so nothing was sent to it.",
            known.join(" or ")
        );
        let fix = format!(
            "Someone may be posing as the target. If it was flashed again, {}",
            how_to_accept(&shown, &command)
        );
        Err(Failure::new(Code::HostKeyChanged, message, fix))
    }

    fn record(&self, key: &[u8]) -> Result<()> {
        let _lock = files::lock(&self.own_file)?;
        let before = read_own(&self.own_file)?;
        let mut text: String =
            before.lines().filter(|line| entry_for(&self.host, line).is_none()).flat_map(|line| [line, "\n"]).collect();
        text += &format!("{} {} {}\n", self.host, key_type(key), STANDARD.encode(key));
        files::write_atomically(&self.own_file, text.as_bytes())
    }
}

/// libssh2 knows neither markers nor wildcards, and stops at a bad line, so lines are read here.
fn entry_for(host: &str, line: &str) -> Option<Entry> {
    let mut fields = line.split_whitespace().peekable();
    let revoked = fields.next_if_eq(&"@revoked").is_some();
    let names = fields.next().filter(|names| !names.starts_with(['#', '@']))?;
    let key = STANDARD.decode(fields.nth(1)?).ok()?;
    let matches = if names.starts_with("|1|") {
        hashed_name_matches(names, host)
    } else {
        let hits: Vec<_> =
            names.split(',').filter(|name| wildcard_matches(name.trim_start_matches('!'), host)).collect();
        !hits.is_empty() && !hits.iter().any(|name| name.starts_with('!'))
    };
    matches.then_some(Entry { revoked, key })
}

fn hashed_name_matches(hashed: &str, host: &str) -> bool {
    let check = || {
        let mut hosts = Session::new()?.known_hosts()?;
        hosts.read_str(&format!("{hashed} ssh-rsa {}", STANDARD.encode([0; 32])), KnownHostFileKind::OpenSSH)?;
        Ok::<_, ssh2::Error>(hosts.check(host, &[0; 32]))
    };
    matches!(check(), Ok(CheckResult::Match))
}

fn wildcard_matches(pattern: &str, host: &str) -> bool {
    if !pattern.contains(['*', '?']) {
        return pattern.eq_ignore_ascii_case(host);
    }
    let pattern = regex::escape(pattern).replace(r"\*", ".*").replace(r"\?", ".");
    regex::Regex::new(&format!("(?i)^{pattern}$")).is_ok_and(|pattern| pattern.is_match(host))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_name_hosts_as_openssh_reads_them() {
        for (host, line, revoked) in [
            ("orin", "Orin,10.0.0.2 ssh-ed25519 AAAA comment", Some(false)),
            ("[orin]:2222", "orin ssh-ed25519 AAAA", None),
            ("[orin]:2222", "[orin]:2222 ssh-ed25519 AAAA", Some(false)),
            ("gpu1.lab", "*.lab,!gpu2.lab ssh-ed25519 AAAA", Some(false)),
            ("gpu2.lab", "*.lab,!gpu2.lab ssh-ed25519 AAAA", None),
            ("orin", "@revoked * ssh-ed25519 AAAA", Some(true)),
            ("orin", "@cert-authority * ssh-ed25519 AAAA", None),
            ("orin", "# orin ssh-ed25519 AAAA", None),
            ("orin", "orin ssh-ed25519 not/base64!", None),
        ] {
            assert_eq!(entry_for(host, line).map(|entry| entry.revoked), revoked, "{line}");
        }
    }
}
