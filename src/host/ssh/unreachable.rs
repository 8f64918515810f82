//! Why no connection came about, whichever client tried.

use std::io::ErrorKind;
use std::time::Duration;

use super::CONNECT_LIMIT;
use crate::cancel::Cancel;
use crate::config::target::USB_ADDRESS;
use crate::finding::{Code, Failure, Result};

const ALLOW_LOCAL_NETWORK: &str = "Allow Kernelpad in System Settings > Privacy & Security > Local Network.";
const LOCAL_NETWORK_PATIENCE: Duration = Duration::from_secs(15);
const RETRY_PAUSE: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub enum Unreachable {
    UnknownName,
    Refused,
    TimedOut,
    NoRoute,
    Other(String),
}

impl From<std::io::Error> for Unreachable {
    fn from(cause: std::io::Error) -> Self {
        match cause.kind() {
            ErrorKind::ConnectionRefused => Self::Refused,
            ErrorKind::TimedOut => Self::TimedOut,
            ErrorKind::HostUnreachable => Self::NoRoute,
            _ => Self::Other(cause.to_string()),
        }
    }
}

/// Why an attempt to connect and log in failed.
pub enum ConnectError {
    Unreachable { reason: Unreachable, host: String, port: u16 },
    Other(Failure),
}

impl From<Failure> for ConnectError {
    fn from(failure: Failure) -> Self {
        Self::Other(failure)
    }
}

impl ConnectError {
    pub fn explain_on(self, is_mac: bool) -> Failure {
        match self {
            Self::Unreachable { reason, host, port } => reason.explain_on(is_mac, &host, port),
            Self::Other(failure) => failure,
        }
    }

    /// Without the Local Network permission, macOS finds no `.local` name and has no route to a nearby address.
    fn may_be_local_network_denial(&self) -> bool {
        match self {
            Self::Unreachable { reason: Unreachable::UnknownName, host, .. } => is_mdns(host),
            Self::Unreachable { reason: Unreachable::NoRoute, .. } => true,
            _ => false,
        }
    }
}

fn is_mdns(host: &str) -> bool {
    host.trim_end_matches('.').to_lowercase().ends_with(".local")
}

impl Unreachable {
    pub fn at(self, host: &str, port: u16) -> ConnectError {
        ConnectError::Unreachable { reason: self, host: host.into(), port }
    }

    fn explain_on(&self, is_mac: bool, host: &str, port: u16) -> Failure {
        let no_connection =
            |problem: &str, fix: &str| Failure::new(Code::NoConnection, format!("{host} {problem}."), fix);
        let unknown = |fix: &str| Failure::new(Code::UnknownHost, format!("No computer named {host} was found."), fix);
        match self {
            Self::UnknownName if is_mdns(host) && is_mac => unknown(&format!(
                "{ALLOW_LOCAL_NETWORK} If it is allowed, check that the target is on this network, or use its IP \
                    address."
            )),
            Self::UnknownName if is_mdns(host) => unknown(
                "A .local name is found only on the same network, and needs avahi-daemon on the target. Else use its \
                    IP address.",
            ),
            Self::UnknownName => unknown("Check the spelling, or use its IP address."),
            Self::Refused => no_connection(
                &format!("refused the connection on port {port}"),
                "Check the port, and that sshd runs on the target.",
            ),
            Self::NoRoute if is_mac => no_connection(
                "has no route from this Mac",
                &format!("{ALLOW_LOCAL_NETWORK} If it is allowed, check the cable, and that the target is on."),
            ),
            _ if host == USB_ADDRESS => no_connection(
                "does not answer on the USB cable",
                "Use a data cable in the board's device port, and wait until it has booted. A TK1 has no such port.",
            ),
            Self::TimedOut => no_connection(
                &format!("did not answer within {} s", CONNECT_LIMIT.as_secs()),
                "Check the address, and that the target is on and on this network.",
            ),
            Self::NoRoute => {
                no_connection("cannot be reached: no route to it", "Check the address, and that it is on.")
            }
            Self::Other(cause) => {
                no_connection(&format!("cannot be reached: {cause}"), "Check the address and this computer's network.")
            }
        }
    }
}

/// macOS refuses connections while it is still asking the user for the Local Network permission, so a failure that
/// may be of that kind is tried again for a while.
pub fn outlast_local_network_question<T>(
    attempt: impl FnMut() -> Result<T, ConnectError>,
    cancel: &Cancel,
    announce: &dyn Fn(String),
) -> Result<T> {
    retry_for(LOCAL_NETWORK_PATIENCE, cfg!(target_os = "macos"), attempt, cancel, announce)
}

fn retry_for<T>(
    patience: Duration,
    is_mac: bool,
    mut attempt: impl FnMut() -> Result<T, ConnectError>,
    cancel: &Cancel,
    announce: &dyn Fn(String),
) -> Result<T> {
    let started = std::time::Instant::now();
    let mut has_announced = false;
    loop {
        let error = match attempt() {
            Ok(connection) => return Ok(connection),
            Err(error) => error,
        };
        if !is_mac || !error.may_be_local_network_denial() || started.elapsed() >= patience {
            return Err(error.explain_on(is_mac));
        }
        if !has_announced {
            announce("Trying again, in case macOS is asking whether Kernelpad may use the local network".into());
            has_announced = true;
        }
        cancel.signal().recv_timeout(RETRY_PAUSE).ok();
        cancel.check()?;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Fails with each of these reasons in turn, and then connects.
    fn connect(is_mac: bool, host: &str, reasons: &[Unreachable], patience: Duration) -> Result<()> {
        let mut reasons = reasons.iter();
        let attempt = || reasons.next().map_or(Ok(()), |reason| Err(reason.clone().at(host, 22)));
        retry_for(patience, is_mac, attempt, &Cancel::default(), &drop)
    }

    #[test]
    fn a_mac_outlasts_the_local_network_question_and_otherwise_names_the_setting() {
        let asking = [Unreachable::UnknownName, Unreachable::NoRoute];
        assert_eq!(connect(true, "Orin.local", &asking, Duration::MAX), Ok(()));
        assert_eq!(connect(true, USB_ADDRESS, &asking[1..], Duration::MAX), Ok(()));
        for denied in [&asking[..], &asking[1..]] {
            let fix = connect(true, "orin.local", denied, Duration::ZERO).unwrap_err().fix;
            assert!(fix.contains("Local Network") && !fix.contains("avahi"), "{fix}");
        }
    }

    #[test]
    fn other_failures_are_not_tried_again() {
        for (is_mac, host, reason) in [
            (true, "orin.local", Unreachable::Refused),
            (true, "orin.example", Unreachable::UnknownName),
            (false, "orin.local", Unreachable::UnknownName),
            (false, "orin.local", Unreachable::NoRoute),
        ] {
            assert!(!connect(is_mac, host, &[reason], Duration::MAX).unwrap_err().fix.contains("Local Network"));
        }
    }
}
