//! The one thread that owns a non-blocking session and all its channels.
//!
//! The first channel carries a multiplexer. Its pings keep the link talking, which matters because libssh2's keepalive
//! never notices a dead link. It also takes every shell for which the server has no channel left.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, TryRecvError, TrySendError, unbounded};
use polling::{Event, Events, Poller};
use ssh2::{BlockDirections, Channel, ErrorCode, Session};

use super::receive_window::ReceiveWindow;
use crate::host::liveness::{HEARTBEAT, Silence};
use crate::host::multiplexer::Multiplexer;
use crate::host::{CHUNK_BYTES, Chunk, FarEnds, Host, Pipes, script};
use crate::threads;

/// For what cannot wake the pump: a reader making room, or a reply that libssh2 already holds.
const RECHECK: Duration = Duration::from_millis(2);
/// libssh2's code for a channel that the server would not open, as when `MaxSessions` is reached.
const CHANNEL_REFUSED: ErrorCode = ErrorCode::Session(-21);
/// Otherwise libssh2 may hold a window's adjustment back.
const SEND_AT_ONCE: bool = true;

pub struct Handle {
    requests: Sender<FarEnds>,
    poller: Arc<Poller>,
    thread: JoinHandle<io::Result<()>>,
    multiplexer: Multiplexer,
}

pub fn start(session: Session, socket: TcpStream) -> io::Result<Handle> {
    let poller = Arc::new(Poller::new()?);
    #[expect(unsafe_code, reason = "the pump takes the socket out of the poller before closing it")]
    // SAFETY: see `Drop for Link`.
    unsafe {
        poller.add(&socket, Event::none(0))?;
    }
    session.set_blocking(false);
    // Dropbear 2022.82 to 2024.85 drops the connection if a script ends while another's channel is being opened.
    let is_dropbear = session.banner().is_some_and(|banner| banner.contains("dropbear"));
    let (carrier, ends) = pipes_that_wake(&poller);
    let multiplexer = Multiplexer::start(carrier, None).map_err(io::Error::other)?;
    let pump = Pump {
        link: Link { session, socket, poller: poller.clone(), silence: Silence::new() },
        streams: vec![Stream::new(ends)],
        most_channels: if is_dropbear { 1 } else { usize::MAX },
        multiplexer: multiplexer.clone(),
    };
    let (requests, incoming) = unbounded();
    Ok(Handle { requests, poller, multiplexer, thread: threads::spawn("ssh pump", move || pump.run(&incoming)) })
}

fn pipes_that_wake(poller: &Arc<Poller>) -> (Pipes, FarEnds) {
    let poller = poller.clone();
    Pipes::new(move || poller.notify().unwrap_or_default())
}

impl Handle {
    pub fn open(&self) -> Pipes {
        let (pipes, ends) = pipes_that_wake(&self.poller);
        // If the pump has gone, the ends are dropped and their reader sees a lost link.
        self.requests.send(ends).ok();
        self.poller.notify().ok();
        pipes
    }

    pub fn is_alive(&self) -> bool {
        !self.thread.is_finished() && self.multiplexer.is_alive()
    }
}

struct Pump {
    link: Link,
    streams: Vec<Stream>,
    /// As many as were open when the server last refused one.
    most_channels: usize,
    multiplexer: Multiplexer,
}

impl Pump {
    fn run(mut self, incoming: &Receiver<FarEnds>) -> io::Result<()> {
        let mut buffer = vec![0; CHUNK_BYTES];
        loop {
            match incoming.try_recv() {
                Ok(ends) if self.streams.len() >= self.most_channels => self.multiplexer.attach(ends),
                Ok(ends) => self.streams.push(Stream::new(ends)),
                Err(TryRecvError::Empty) => {}
                Err(TryRecvError::Disconnected) => return Ok(()),
            }
            // Reading one channel can pull in another's data, so only a whole idle pass may sleep.
            let mut progressed = !incoming.is_empty();
            let mut turn = Turn { may_open: true, may_start: true };
            for stream in &mut self.streams {
                progressed |= stream.advance(&mut self.link, turn, &mut buffer)?;
                turn.may_open &= !matches!(stream.stage, Stage::Opening | Stage::Refused);
                turn.may_start &= stream.stage != Stage::Starting;
            }
            self.streams.retain(|stream| stream.stage != Stage::Done);
            self.reroute_refused();
            if !progressed {
                self.link.wait(Event::readable(0), self.longest_sleep())?;
            }
        }
    }

    /// A sleep of no length still notices a dead link, which may be why buffered data cannot be read.
    fn longest_sleep(&self) -> Duration {
        if self.streams.iter().any(Stream::has_buffered_data) {
            Duration::ZERO
        } else if self.streams.iter().any(Stream::is_waiting) {
            RECHECK
        } else {
            HEARTBEAT / 2
        }
    }

    /// Channels open in order, so the streams behind a refused one have none yet either.
    fn reroute_refused(&mut self) {
        let Some(refused) = self.streams.iter().position(|stream| stream.stage == Stage::Refused) else { return };
        self.most_channels = refused;
        for stream in self.streams.drain(refused..) {
            if refused == 0 {
                // Even the multiplexer has no channel.
                stream.output.try_send(Chunk::Stderr("error: sshd allows this account no session".into())).ok();
                stream.output.try_send(Chunk::Ended).ok();
            } else if let Some(input) = stream.input {
                self.multiplexer.attach(FarEnds { input, output: stream.output, is_bulk: stream.is_bulk });
            }
        }
    }
}

struct Link {
    session: Session,
    socket: TcpStream,
    poller: Arc<Poller>,
    silence: Silence,
}

impl Link {
    fn wait(&mut self, interest: Event, limit: Duration) -> io::Result<()> {
        let mut events = Events::new();
        self.poller.modify(&self.socket, interest)?;
        self.poller.wait(&mut events, Some(limit))?;
        if !events.is_empty() {
            self.silence.end();
        }
        if self.silence.is_too_long() { Err(ErrorKind::TimedOut.into()) } else { Ok(()) }
    }

    /// `None` while the call waits for the server. A packet that is half sent has to be finished,
    /// by the same call, before any other.
    fn call<T, E: Into<io::Error>>(&mut self, mut call: impl FnMut(&Session) -> Result<T, E>) -> io::Result<Option<T>> {
        loop {
            match call(&self.session).map_err(Into::into) {
                Ok(value) => return Ok(Some(value)),
                Err(error) if error.kind() != ErrorKind::WouldBlock => return Err(error),
                Err(_) if self.is_mid_packet() => self.wait(Event::writable(0), HEARTBEAT / 2)?,
                Err(_) => return Ok(None),
            }
        }
    }

    fn is_mid_packet(&self) -> bool {
        matches!(self.session.block_directions(), BlockDirections::Outbound | BlockDirections::Both)
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.poller.delete(&self.socket).ok();
        self.socket.shutdown(std::net::Shutdown::Both).ok();
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Stage {
    Opening,
    Refused,
    Starting,
    Running,
    Closing,
    Done,
}

/// One open and one exec may be in flight at a time: libssh2 fails a call that meets another channel's reply.
#[derive(Clone, Copy)]
struct Turn {
    may_open: bool,
    may_start: bool,
}

struct Stream {
    stage: Stage,
    /// When the server was first asked for the channel.
    asked: Option<Instant>,
    channel: Option<Channel>,
    /// `None` once the end of input has been sent.
    input: Option<Receiver<Vec<u8>>>,
    unsent: Vec<u8>,
    output: Sender<Chunk>,
    undelivered: Option<Chunk>,
    is_bulk: Arc<AtomicBool>,
    window: ReceiveWindow,
}

impl Stream {
    fn new(ends: FarEnds) -> Self {
        Self {
            stage: Stage::Opening,
            asked: None,
            channel: None,
            input: Some(ends.input),
            unsent: Vec::new(),
            output: ends.output,
            undelivered: None,
            is_bulk: ends.is_bulk,
            window: ReceiveWindow::default(),
        }
    }

    fn has_buffered_data(&self) -> bool {
        self.stage == Stage::Running
            && self.undelivered.is_none()
            && self.channel.as_ref().is_some_and(|channel| channel.read_window().available > 0 || channel.eof())
    }

    fn is_waiting(&self) -> bool {
        self.stage != Stage::Running || self.undelivered.is_some() || !self.unsent.is_empty()
    }

    /// Returns whether anything happened.
    fn advance(&mut self, link: &mut Link, turn: Turn, buffer: &mut [u8]) -> io::Result<bool> {
        let before = self.stage;
        let moved = self.deliver();
        match (self.stage, &mut self.channel) {
            (Stage::Opening, _) if turn.may_open => self.open(link)?,
            (Stage::Starting, Some(channel)) if turn.may_start => {
                let command = script::login_shell_command();
                self.stage = link.call(|_| channel.exec(&command))?.map_or(before, |()| Stage::Running)
            }
            (Stage::Running, _) => return Ok(moved | self.write(link) | self.read(link, buffer)?),
            (Stage::Closing, Some(channel)) if self.undelivered.is_none() => {
                self.stage = link.call(|_| channel.close())?.map_or(before, |()| Stage::Done)
            }
            _ => {}
        }
        Ok(moved || self.stage != before)
    }

    fn open(&mut self, link: &mut Link) -> io::Result<()> {
        let asked = *self.asked.get_or_insert_with(Instant::now);
        let reply = link.call(|session| match session.channel_session() {
            Err(error) if error.code() == CHANNEL_REFUSED => Ok(None),
            opened => opened.map(Some),
        })?;
        if let Some(channel) = reply {
            self.stage = if channel.is_some() { Stage::Starting } else { Stage::Refused };
            self.channel = channel;
            self.window.round_trip = asked.elapsed();
        }
        Ok(())
    }

    /// Output that nobody waits for any more is dropped, so that the channel still reaches its end.
    fn deliver(&mut self) -> bool {
        let Some(chunk) = self.undelivered.take() else { return false };
        if let Err(TrySendError::Full(chunk)) = self.output.try_send(chunk) {
            self.undelivered = Some(chunk);
        }
        self.undelivered.is_none()
    }

    /// Returns whether anything happened. A failure only ends the input: the process may simply have ended, and if
    /// the link has, reading says so.
    fn write(&mut self, link: &mut Link) -> bool {
        let (Some(channel), Some(input)) = (&mut self.channel, &self.input) else { return false };
        if self.unsent.is_empty() {
            match input.try_recv() {
                Ok(bytes) => self.unsent = bytes,
                Err(TryRecvError::Empty) => return false,
                Err(TryRecvError::Disconnected) => {
                    if let Ok(None) = link.call(|_| channel.send_eof()) {
                        return false;
                    }
                    self.input = None;
                    return true;
                }
            }
        }
        match link.call(|_| channel.write(&self.unsent)) {
            Ok(None | Some(0)) => return false,
            Ok(Some(count)) => drop(self.unsent.drain(..count)),
            Err(_) => self.input = None,
        }
        true
    }

    fn read(&mut self, link: &mut Link, buffer: &mut [u8]) -> io::Result<bool> {
        let (Some(channel), None) = (&mut self.channel, &self.undelivered) else { return Ok(false) };
        // While keys are exchanged this has to be tried again. Nothing is read until then, because libssh2's reading
        // adjusts the window too, and would mix the two amounts up.
        if let Some(more) = self.window.shortfall(channel.read_window().remaining)
            && link.call(|_| channel.adjust_receive_window(more.into(), SEND_AT_ONCE))?.is_none()
        {
            return Ok(false);
        }
        // stderr shares stdout's window, so it has to be drained too.
        self.undelivered = if let Some(count @ 1..) = link.call(|_| channel.stderr().read(buffer))? {
            Some(Chunk::Stderr(buffer[..count].to_vec()))
        } else if let Some(count @ 1..) = link.call(|_| channel.read(buffer))? {
            if self.is_bulk.load(Ordering::Relaxed) {
                self.window.note_arrival(count, Instant::now());
            }
            Some(Chunk::Stdout(buffer[..count].to_vec()))
        } else if channel.eof() {
            self.stage = Stage::Closing;
            self.input = None;
            Some(Chunk::Ended)
        } else {
            return Ok(false);
        };
        link.silence.end();
        self.deliver();
        Ok(true)
    }
}
