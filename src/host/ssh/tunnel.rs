//! A connection through a jump host, as a socket that the next SSH session can use.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::time::Duration;

use polling::{Event, Events, Poller};
use ssh2::{BlockDirections, Channel, Session};

use crate::config::target::Address;
use crate::finding::{Code, Failure, Result};
use crate::host::CHUNK_BYTES;
use crate::threads;

/// `socket` is the jump host's own. The tunnel lasts until either end closes.
pub fn open(session: Session, socket: TcpStream, via: &str, to: &Address) -> Result<TcpStream> {
    let channel = session.channel_direct_tcpip(&to.host, to.port, None).map_err(|cause| {
        let message =
            format!("{via} could not pass the connection on to {} port {}: {}.", to.host, to.port, cause.message());
        Failure::new(
            Code::NoConnection,
            message,
            "Check that address as the jump host sees it, and that it allows forwarding.",
        )
    })?;
    let (near, far) = socket_pair().map_err(|_| crate::host::lost_link())?;
    threads::spawn("ssh tunnel", move || {
        session.set_blocking(false);
        let ended = Tunnel { session, channel }.carry(&socket, &far);
        // Shut first, so that closing the channel waits for nothing.
        socket.shutdown(Shutdown::Both).ok();
        far.shutdown(Shutdown::Both).ok();
        ended
    });
    Ok(near)
}

/// Windows has no `socketpair`, so this connects over loopback. Whoever else connects meanwhile is turned away.
fn socket_pair() -> io::Result<(TcpStream, TcpStream)> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let near = TcpStream::connect(listener.local_addr()?)?;
    loop {
        let (far, peer) = listener.accept()?;
        if peer == near.local_addr()? {
            far.set_nodelay(true)?;
            return far.set_nonblocking(true).map(|()| (near, far));
        }
    }
}

struct Tunnel {
    session: Session,
    channel: Channel,
}

/// Bytes on their way in one direction.
struct Flow(Vec<u8>);

fn unless_blocked(result: io::Result<usize>) -> io::Result<Option<usize>> {
    match result {
        Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(None),
        result => result.map(Some),
    }
}

impl Flow {
    /// Reads more once the last bytes have gone. Returns whether any came.
    fn fill(&mut self, from: &mut impl Read, buffer: &mut [u8]) -> io::Result<bool> {
        if !self.0.is_empty() {
            return Ok(false);
        }
        match unless_blocked(from.read(buffer))? {
            None => Ok(false),
            Some(0) => Err(ErrorKind::UnexpectedEof.into()),
            Some(count) => {
                self.0.extend(&buffer[..count]);
                Ok(true)
            }
        }
    }

    /// Writes what there is room for. Returns whether any byte went.
    fn drain(&mut self, to: &mut impl Write) -> io::Result<bool> {
        if self.0.is_empty() {
            return Ok(false);
        }
        let count = unless_blocked(to.write(&self.0))?.unwrap_or(0);
        self.0.drain(..count);
        Ok(count > 0)
    }
}

impl Tunnel {
    fn is_mid_packet(&self) -> bool {
        matches!(self.session.block_directions(), BlockDirections::Outbound | BlockDirections::Both)
    }

    fn carry(&mut self, outer: &TcpStream, mut inner: &TcpStream) -> io::Result<()> {
        let poller = Poller::new()?;
        #[expect(unsafe_code, reason = "the poller is dropped before the borrowed sockets are")]
        // SAFETY: as the reason says.
        unsafe {
            poller.add(outer, Event::none(0))?;
            poller.add(inner, Event::none(1))?;
        }
        let mut up = Flow(Vec::new());
        let mut down = Flow(Vec::new());
        let mut buffer = vec![0; CHUNK_BYTES];
        let wait_for_room = |outer| {
            poller
                .modify(outer, Event::writable(0))
                .and_then(|()| poller.wait(&mut Events::new(), Some(Duration::from_secs(1))))
        };
        loop {
            let mut moved = up.fill(&mut inner, &mut buffer)? | up.drain(&mut self.channel)?;
            // A packet that is half sent has to be finished, by the same call, before any other.
            while !up.0.is_empty() && self.is_mid_packet() {
                wait_for_room(outer)?;
                moved |= up.drain(&mut self.channel)?;
            }
            moved |= down.fill(&mut self.channel, &mut buffer)?;
            while down.0.is_empty() && self.is_mid_packet() {
                wait_for_room(outer)?;
                moved |= down.fill(&mut self.channel, &mut buffer)?;
            }
            if !(down.drain(&mut inner)? || moved) {
                poller.modify(outer, Event::new(0, down.0.is_empty(), false))?;
                poller.modify(inner, Event::new(1, up.0.is_empty(), !down.0.is_empty()))?;
                // Reading may have brought in the room that a write waits for, where no poll can see it.
                let is_idle = up.0.is_empty() && down.0.is_empty();
                poller.wait(&mut Events::new(), (!is_idle).then_some(Duration::from_millis(2)))?;
            }
        }
    }
}
