//! The built-in client, which is libssh2.

use std::collections::VecDeque;
use std::net::{TcpStream, ToSocketAddrs};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use ssh2::{MethodType, Session};

use super::login::{self, Outcome, Refusals};
use super::unreachable::{ConnectError, Unreachable};
use super::{CONNECT_LIMIT, Login, host_key, pump, tunnel};
use crate::cancel::locked;
use crate::config::target::{Address, Target};
use crate::finding::{Code, Failure, Result};
use crate::host::{Host, Pipes, lost_link};

/// A run needs two shells: one to build, and one to start the program.
const SPARE_SHELLS: usize = 2;

pub struct Ssh {
    pump: pump::Handle,
    /// Opened ahead, so that a script starts in one round trip instead of three.
    spares: Mutex<VecDeque<Pipes>>,
}

impl Host for Ssh {
    fn open(&self) -> Result<Pipes> {
        let mut spares = locked(&self.spares);
        spares.push_back(self.pump.open());
        spares.pop_front().ok_or_else(lost_link)
    }

    fn is_alive(&self) -> bool {
        self.pump.is_alive()
    }
}

struct Connection {
    session: Session,
    socket: TcpStream,
    address: String,
}

/// `route` lists the jump hosts in order.
pub fn connect(login: &Login, route: &[Target]) -> Result<Ssh, ConnectError> {
    let mut refusals: Vec<_> = (0..=route.len()).map(|_| Refusals::default()).collect();
    // A server hangs up after a few wrong keys. The login then goes on, over a new connection, with what is left.
    let connection = loop {
        if let Some(connection) = follow_route(login, route, &mut refusals)? {
            break connection;
        }
    };
    let pump = pump::start(connection.session, connection.socket).map_err(|_| lost_link())?;
    Ok(Ssh { spares: Mutex::new((0..SPARE_SHELLS).map(|_| pump.open()).collect()), pump })
}

/// Logs in to each host through the one before it. Returns `None` if one hung up while there was more to try.
fn follow_route(
    login: &Login,
    route: &[Target],
    refusals: &mut [Refusals],
) -> Result<Option<Connection>, ConnectError> {
    let jumps = route.iter().map(|hop| Login { target: hop, warn: &|_| (), ..*login });
    let mut previous = None;
    for (login, refusals) in jumps.chain([Login { ..*login }]).zip(refusals) {
        let address: Address = login.target.address.parse()?;
        let connection = greet(&login, &address, previous)?;
        match login::log_in(&connection.session, &address, &login, refusals)? {
            Outcome::LoggedIn => previous = Some(connection),
            Outcome::HungUp => return Ok(None),
        }
    }
    Ok(previous)
}

/// Connects, directly or through a jump host, and checks the host's key.
fn greet(login: &Login, address: &Address, through: Option<Connection>) -> Result<Connection, ConnectError> {
    let known = host_key::KnownKeys::load(login.folders, address)?;
    let preference = known.preferred_types();
    let to = address.clone();
    let socket = match through {
        Some(jump) => login.cancel.wait_for(move || tunnel::open(jump.session, jump.socket, &jump.address, &to))?,
        None => login.cancel.wait_for(move || Ok(dial(&to)))??,
    };
    let to = address.clone();
    let (session, socket) = login.cancel.wait_for(move || handshake(socket, &to, &preference))?;
    known.verify(&session, login)?;
    Ok(Connection { session, socket, address: login.target.address.clone() })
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
            let fix = "Check the port; SSH is usually on 22. If `ssh` gets in, let the target go through it.";
            Err(Failure::new(Code::NotSsh, message, fix))
        }
    }
}

fn dial(Address { host, port, .. }: &Address) -> Result<TcpStream, ConnectError> {
    let places: Vec<_> = (host.as_str(), *port).to_socket_addrs().into_iter().flatten().collect();
    let deadline = Instant::now() + CONNECT_LIMIT;
    let mut reason = Unreachable::UnknownName;
    for (index, place) in places.iter().enumerate() {
        let share = deadline.saturating_duration_since(Instant::now()) / (places.len() - index) as u32;
        match TcpStream::connect_timeout(place, share.max(Duration::from_millis(100))) {
            Ok(socket) => return Ok(socket),
            Err(cause) => reason = cause.into(),
        }
    }
    Err(reason.at(host, *port))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ed25519_is_built_in() {
        assert!(Session::new().unwrap().supported_algs(MethodType::HostKey).unwrap().contains(&"ssh-ed25519"));
    }
}
