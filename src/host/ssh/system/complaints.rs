//! Explains a failed ssh from what it wrote, with the codes that the built-in client gives for the same causes.

use std::time::Duration;

use crate::cuda::diagnostics::pattern;
use crate::finding::{Code, Failure, Finding, Severity};
use crate::host::ssh::unreachable::{ConnectError, Unreachable};

/// How the lines begin that ssh writes when all goes well.
const ROUTINE: [&str; 5] =
    ["Warning: Permanently added", "OpenSSH_", "Authenticated ", "Transferred:", "Bytes per second"];

/// `trouble` is what the answers to its questions suggest, if the server turned the login down.
pub fn explain(said: &str, target_name: &str, trouble: Option<Failure>) -> ConnectError {
    if let Some(found) = pattern(r"Could not resolve hostname (\S+):").captures(said) {
        return Unreachable::UnknownName.at(&found[1], 0);
    }
    if let Some(found) = pattern(r"connect to host (\S+) port (\d+): (.*)").captures(said) {
        let reason = match found[3].trim() {
            "Connection refused" => Unreachable::Refused,
            "No route to host" => Unreachable::NoRoute,
            cause if cause.ends_with("timed out") => Unreachable::TimedOut,
            cause => Unreachable::Other(cause.into()),
        };
        return reason.at(&found[1], found[2].parse().unwrap_or_default());
    }
    explain_refusal(said, target_name, trouble).into()
}

/// For a host that ssh did reach.
fn explain_refusal(said: &str, target_name: &str, trouble: Option<Failure>) -> Failure {
    if said.contains("REVOKED HOST KEY") {
        let message = format!("The host key on the way to {target_name} is marked as revoked in your known_hosts.");
        return Failure::new(Code::HostKeyRevoked, message, "Ask whoever runs that computer for its new key.");
    }
    if let Some(found) = pattern(r"[Hh]ost key for (\S+) has changed").captures(said) {
        let host = &found[1];
        let shown = pattern(r"SHA256:[A-Za-z0-9+/]+").find(said).map_or("another", |fingerprint| fingerprint.as_str());
        return Failure::new(
            Code::HostKeyChanged,
            format!("The host key of {host} has changed to {shown}, so ssh sent nothing to it."),
            format!(
                "Someone may be posing as it. If it was flashed again, run `ssh-keygen -R '{host}'` and connect again."
            ),
        );
    }
    let by_hand = "Try `ssh` to it in a terminal, where -v shows more.";
    let message = format!("ssh did not get a shell on {target_name}: {}.", last_words(said));
    if said.contains("Permission denied") || said.contains("Too many authentication failures") {
        // ssh lists what the server still wanted. If that is only a key, the password was right.
        let wants_only_a_key = said.contains("Permission denied (publickey).");
        let trouble = trouble.filter(|trouble| trouble.code != Code::WrongPassword || !wants_only_a_key);
        return trouble.unwrap_or_else(|| Failure::new(Code::LoginRefused, message, by_hand));
    }
    let code = if said.contains("Host key verification failed") {
        Code::HostKeyUnknown
    } else if said.contains("during banner exchange") {
        Code::NotSsh
    } else {
        Code::NoConnection
    };
    Failure::new(code, message, by_hand)
}

/// Quotes a line that asks the user to go to a web page.
pub fn while_waiting(said: &str) -> Option<Finding> {
    let line = said.lines().find(|line| line.contains("https://") || line.contains("http://"))?;
    let message = format!("On the way to the target, ssh printed: {}", line.trim());
    Some(Finding::new(
        Severity::Note,
        Code::SshWaiting,
        message,
        "If that asks you to sign in, do so; Kernelpad waits.",
    ))
}

pub fn too_slow(said: &str, limit: Duration) -> Failure {
    Failure::new(
        Code::Timeout,
        format!("ssh brought no shell within {} s: {}.", limit.as_secs(), last_words(said)),
        "Check its proxy, and that the account's start-up files, such as .bashrc, wait for no input.",
    )
}

/// A proxy's own reason comes just before ssh's.
fn last_words(said: &str) -> String {
    let lines = said.lines().map(|line| line.trim().trim_end_matches('.'));
    let telling: Vec<_> =
        lines.filter(|line| !line.is_empty() && !ROUTINE.iter().any(|start| line.starts_with(start))).collect();
    if telling.is_empty() { "it gave no reason".into() } else { telling[telling.len().saturating_sub(3)..].join("; ") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_cannot_be_provoked_on_loopback_is_recognised() {
        for (said, code, words) in [
            ("ssh: Could not resolve hostname orin.lab: Name or service not known\r\n", Code::UnknownHost, "orin.lab"),
            ("ssh: connect to host orin port 22: Operation timed out\r\n", Code::NoConnection, "did not answer"),
            ("ssh: connect to host orin port 22: Network is unreachable\r\n", Code::NoConnection, "Network is"),
            ("", Code::NoConnection, "no reason"),
        ] {
            let failure = explain(said, "orin", None).explain_on(false);
            assert!(failure.code == code && failure.message.contains(words), "{failure:?}");
        }
    }
}
