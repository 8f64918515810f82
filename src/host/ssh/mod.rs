//! A host reached with SSH.

mod host_key;
mod login;
mod pump;
mod tunnel;

use std::collections::VecDeque;
use std::io::ErrorKind;
use std::net::{TcpStream, ToSocketAddrs};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use ssh2::{MethodType, Session};

use super::{Host, Pipes};
use crate::cancel::{Cancel, locked};
use crate::config::Folders;
use crate::config::secrets::{Secret, Secrets};
use crate::config::target::{Address, Target};
use crate::config::targets::Targets;
use crate::finding::{Failure, Finding, Result};

pub use login::{DEFAULT_KEYS, PASSWORD_LOGIN};

const CONNECT_LIMIT: Duration = Duration::from_secs(10);

/// What only the user can answer.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Question {
    /// `known` lists the fingerprints on record; it is empty for a host not seen before.
    HostKey {
        host: String,
        fingerprint: String,
        known: Vec<String>,
    },
    Secret {
        prompt: String,
        echo: bool,
        was_wrong: bool,
    },
}

pub enum Answer {
    Trust,
    Secret(Secret),
    /// The user declined, or there is nobody to ask.
    Refuse,
}

/// Everything that a login draws on.
pub struct Login<'a> {
    pub target: &'a Target,
    pub folders: &'a Folders,
    pub secrets: &'a Secrets,
    pub cancel: &'a Cancel,
    pub ask: &'a dyn Fn(Question) -> Answer,
    pub warn: &'a dyn Fn(Finding),
}

pub struct Ssh {
    pump: pump::Handle,
    /// Opened ahead, so that a script starts in one round trip instead of three. A run needs two: to build, and to start.
    spares: Mutex<VecDeque<Pipes>>,
}

impl Ssh {
    pub fn connect(login: &Login) -> Result<Self> {
        let mut previous: Option<(Session, TcpStream, &str)> = None;
        let route = Targets::route(login.target, &login.folders.own)?;
        for hop in &route {
            let (session, socket) = enter(&Login { target: hop, warn: &|_| (), ..*login }, previous)?;
            previous = Some((session, socket, &hop.address));
        }
        let (session, socket) = enter(login, previous)?;
        // Enough for a whole job, where they cannot be replaced during it.
        let stock = if pump::must_open_when_idle(&session) { 8 } else { 2 };
        let pump = pump::start(session, socket).map_err(|_| super::lost_link())?;
        Ok(Self { spares: Mutex::new((0..stock).map(|_| pump.open()).collect()), pump })
    }
}

impl Host for Ssh {
    fn open(&self) -> Result<Pipes> {
        let mut spares = locked(&self.spares);
        spares.push_back(self.pump.open());
        spares.pop_front().ok_or_else(super::lost_link)
    }

    fn is_alive(&self) -> bool {
        self.pump.is_alive()
    }
}

/// Logs in to one host, directly or through the one before it.
fn enter(login: &Login, through: Option<(Session, TcpStream, &str)>) -> Result<(Session, TcpStream)> {
    let address: Address = login.target.address.parse()?;
    let known = host_key::KnownKeys::load(login.folders, &address)?;
    let (to, preference) = (address.clone(), known.preferred_types());
    let through = through.map(|(session, socket, name)| (session, socket, name.to_owned()));
    let (session, socket) = login.cancel.wait_for(move || {
        let socket =
            through.map_or_else(|| dial(&to), |(session, socket, name)| tunnel::open(session, socket, &name, &to))?;
        handshake(socket, &to, &preference)
    })?;
    known.verify(&session, login)?;
    login::log_in(&session, &address, login)?;
    Ok((session, socket))
}

fn handshake(socket: TcpStream, address: &Address, host_key_types: &str) -> Result<(Session, TcpStream)> {
    let attempt = || -> std::io::Result<_> {
        socket.set_nodelay(true)?;
        let mut session = Session::new()?;
        session.set_tcp_stream(socket.try_clone()?);
        session.set_timeout(CONNECT_LIMIT.as_millis() as u32);
        session.method_pref(MethodType::HostKey, host_key_types)?;
        // libssh2's own first choice, ChaCha20, is not accelerated and slows a flood of output.
        for direction in [MethodType::CryptCs, MethodType::CryptSc] {
            session.method_pref(
                direction,
                "aes128-gcm@openssh.com,aes256-gcm@openssh.com,aes128-ctr,aes256-ctr,chacha20-poly1305@openssh.com",
            )?;
        }
        session.handshake()?;
        Ok(session)
    };
    match attempt() {
        Ok(session) => Ok((session, socket)),
        Err(cause) => {
            let Address { host, port, .. } = address;
            let message = format!(
                "{host} answers on port {port}, but no SSH session began within {} s: {cause}.",
                CONNECT_LIMIT.as_secs()
            );
            Err(Failure::new("not-ssh", message, "Check the port; SSH is usually on 22."))
        }
    }
}

fn dial(address: &Address) -> Result<TcpStream> {
    let Address { host, port, .. } = address;
    let places: Vec<_> = (host.as_str(), *port).to_socket_addrs().into_iter().flatten().collect();
    let deadline = Instant::now() + CONNECT_LIMIT;
    let mut failure = Failure::new(
        "unknown-host",
        format!("No computer named {host} was found."),
        if host.ends_with(".local") {
            "A .local name is found only on the same network, and needs avahi-daemon on the target. Else use its IP address."
        } else {
            "Check the spelling, or use its IP address."
        },
    );
    for (index, place) in places.iter().enumerate() {
        let share = deadline.saturating_duration_since(Instant::now()) / (places.len() - index) as u32;
        match TcpStream::connect_timeout(place, share.max(Duration::from_millis(100))) {
            Ok(socket) => return Ok(socket),
            Err(cause) => failure = unreachable(address, &cause, cfg!(target_os = "macos")),
        }
    }
    Err(failure)
}

fn unreachable(Address { host, port, .. }: &Address, cause: &std::io::Error, on_mac: bool) -> Failure {
    let (problem, fix) = match cause.kind() {
        ErrorKind::ConnectionRefused => {
            (format!("refused the connection on port {port}"), "Check the port, and that sshd runs on the target.")
        }
        _ if host == crate::config::target::USB_ADDRESS && !(on_mac && cause.kind() == ErrorKind::HostUnreachable) => (
            "does not answer on the USB cable".into(),
            "Use a data cable in the board's device port, and wait until it has booted. A TK1 has no such port.",
        ),
        ErrorKind::TimedOut => (
            format!("did not answer within {} s", CONNECT_LIMIT.as_secs()),
            "Check the address, and that the target is on and on this network.",
        ),
        ErrorKind::HostUnreachable if on_mac => (
            "has no route from this Mac".into(),
            "Allow Kernelpad in System Settings > Privacy & Security > Local Network, and check the cable.",
        ),
        _ => (format!("cannot be reached: {cause}"), "Check the address and this computer's network."),
    };
    Failure::new("no-connection", format!("{host} {problem}."), fix)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ed25519_is_built_in() {
        assert!(Session::new().unwrap().supported_algs(MethodType::HostKey).unwrap().contains(&"ssh-ed25519"));
    }

    #[test]
    fn a_mac_without_a_route_is_told_of_the_local_network_setting() {
        let (address, cause) = ("me@orin".parse().unwrap(), ErrorKind::HostUnreachable.into());
        assert!(unreachable(&address, &cause, true).fix.contains("Local Network"));
        assert!(!unreachable(&address, &cause, false).fix.contains("Local Network"));
    }
}
