//! The one thread that owns a non-blocking session and all its channels.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, TryRecvError, TrySendError, bounded, unbounded};
use polling::{Event, Events, Poller};
use ssh2::{BlockDirections, Channel, Session};

use crate::host::shell::{HEARTBEAT, SILENCE_LIMIT};
use crate::host::{CHUNK_BYTES, Chunk, Input, Pipes, QUEUE_LENGTH, script};

/// For what cannot wake the pump: a reader making room, or a reply that libssh2 already holds.
const RECHECK: Duration = Duration::from_millis(2);

pub struct Handle {
    requests: Sender<Stream>,
    poller: Arc<Poller>,
    thread: JoinHandle<io::Result<()>>,
}

/// Dropbear 2022.82 to 2024.85 drops the connection if a script ends while another's channel is being opened.
pub fn must_open_when_idle(session: &Session) -> bool {
    session.banner().is_some_and(|banner| banner.contains("dropbear"))
}

pub fn start(session: Session, socket: TcpStream) -> io::Result<Handle> {
    let poller = Arc::new(Poller::new()?);
    #[expect(unsafe_code, reason = "the pump takes the socket out of the poller before closing it")]
    // SAFETY: see `Drop for Link`.
    unsafe {
        poller.add(&socket, Event::none(0))?;
    }
    session.set_blocking(false);
    let link = Link { session, socket, poller: poller.clone(), last_heard: Instant::now() };
    let (requests, incoming) = unbounded();
    Ok(Handle { requests, poller, thread: std::thread::spawn(move || pump(link, &incoming)) })
}

impl Handle {
    pub fn open(&self) -> Pipes {
        let (stream, pipes) = Stream::new(script::login_shell_command(), &self.poller);
        // If the pump has gone, the stream is dropped and its reader sees a lost link.
        self.requests.send(stream).ok();
        self.poller.notify().ok();
        pipes
    }

    pub fn is_alive(&self) -> bool {
        !self.thread.is_finished()
    }
}

fn pump(mut link: Link, incoming: &Receiver<Stream>) -> io::Result<()> {
    // libssh2's keepalive never notices a dead link; an echo that stays away does.
    let (echo, heartbeat) = Stream::new("exec cat".into(), &link.poller);
    let (mut streams, mut echo) = (Vec::new(), Some(Stream { is_echo: true, ..echo }));
    let opens_when_idle = must_open_when_idle(&link.session);
    let mut buffer = vec![0; CHUNK_BYTES];
    let mut last_beat = Instant::now();
    loop {
        match incoming.try_recv() {
            Ok(stream) => streams.push(stream),
            Err(TryRecvError::Empty) => streams.extend(echo.take_if(|_| !streams.is_empty())),
            Err(TryRecvError::Disconnected) => return Ok(()),
        }
        if last_beat.elapsed() >= HEARTBEAT {
            last_beat = Instant::now();
            heartbeat.input.queue.as_ref().map(|queue| queue.try_send(vec![b'\n']));
        }
        // Reading one channel can pull in another's data, so only a whole idle pass may sleep.
        let mut progressed = !incoming.is_empty();
        let is_busy = opens_when_idle && streams.iter().any(|stream| stream.has_written && !stream.is_echo);
        for stream in streams.iter_mut().filter(|it| it.stage == Stage::Queued && (!is_busy || it.has_input())) {
            stream.stage = Stage::Opening;
        }
        let may_write =
            !(opens_when_idle && streams.iter().any(|it| matches!(it.stage, Stage::Opening | Stage::Starting)));
        // One open and one exec in flight at a time: libssh2 fails a call that meets another channel's reply.
        let (mut may_open, mut may_start) = (true, true);
        for stream in &mut streams {
            progressed |= stream.advance(&mut link, [may_open, may_start, may_write], &mut buffer)?;
            may_open &= stream.stage != Stage::Opening;
            may_start &= stream.stage != Stage::Starting;
        }
        heartbeat.output.try_iter().for_each(drop);
        streams.retain(|stream| stream.stage != Stage::Done);
        if !progressed && !streams.iter().any(Stream::has_buffered_data) {
            link.wait(
                Event::readable(0),
                if streams.iter().any(Stream::is_waiting) { RECHECK } else { HEARTBEAT / 2 },
            )?;
        }
    }
}

struct Link {
    session: Session,
    socket: TcpStream,
    poller: Arc<Poller>,
    last_heard: Instant,
}

impl Link {
    fn wait(&mut self, interest: Event, limit: Duration) -> io::Result<()> {
        let mut events = Events::new();
        self.poller.modify(&self.socket, interest)?;
        self.poller.wait(&mut events, Some(limit.min(SILENCE_LIMIT.saturating_sub(self.last_heard.elapsed()))))?;
        if !events.is_empty() {
            self.last_heard = Instant::now();
        }
        if self.last_heard.elapsed() > SILENCE_LIMIT { Err(ErrorKind::TimedOut.into()) } else { Ok(()) }
    }

    /// `None` while the call waits for the server. A packet that is half sent has to be finished,
    /// by the same call, before any other.
    fn call<T, E: Into<io::Error>>(&mut self, mut call: impl FnMut(&Session) -> Result<T, E>) -> io::Result<Option<T>> {
        loop {
            match call(&self.session).map_err(Into::into) {
                Ok(value) => return Ok(Some(value)),
                Err(error) if error.kind() != ErrorKind::WouldBlock => return Err(error),
                Err(_)
                    if matches!(self.session.block_directions(), BlockDirections::Outbound | BlockDirections::Both) =>
                {
                    self.wait(Event::writable(0), HEARTBEAT)?;
                }
                Err(_) => return Ok(None),
            }
        }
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
    Queued,
    Opening,
    Starting,
    Running,
    Closing,
    Done,
}

struct Stream {
    command: String,
    stage: Stage,
    is_echo: bool,
    has_written: bool,
    channel: Option<Channel>,
    /// `None` once the end of input has been sent.
    input: Option<Receiver<Vec<u8>>>,
    unsent: Vec<u8>,
    output: Sender<Chunk>,
    undelivered: Option<Chunk>,
}

impl Stream {
    fn new(command: String, poller: &Arc<Poller>) -> (Self, Pipes) {
        let (queue, input) = bounded(QUEUE_LENGTH);
        let (chunks, output) = bounded(QUEUE_LENGTH);
        let poller = poller.clone();
        let wake = Box::new(move || poller.notify().unwrap_or_default());
        let stream = Self {
            command,
            stage: Stage::Queued,
            is_echo: false,
            has_written: false,
            channel: None,
            input: Some(input),
            unsent: Vec::new(),
            output: chunks,
            undelivered: None,
        };
        (stream, Pipes { input: Input { queue: Some(queue), wake }, output })
    }

    fn has_buffered_data(&self) -> bool {
        self.stage == Stage::Running
            && self.undelivered.is_none()
            && self.channel.as_ref().is_some_and(|it| it.read_window().available > 0 || it.eof())
    }

    fn has_input(&self) -> bool {
        self.input.as_ref().is_some_and(|input| !input.is_empty())
    }

    fn is_waiting(&self) -> bool {
        !matches!(self.stage, Stage::Queued | Stage::Running) || self.undelivered.is_some() || !self.unsent.is_empty()
    }

    /// Returns whether anything happened.
    fn advance(
        &mut self,
        link: &mut Link,
        [may_open, may_start, may_write]: [bool; 3],
        buffer: &mut [u8],
    ) -> io::Result<bool> {
        let before = self.stage;
        let moved = self.deliver();
        match (self.stage, &mut self.channel) {
            (Stage::Opening, _) if may_open => {
                self.channel = link.call(Session::channel_session)?;
                if self.channel.is_some() {
                    self.stage = Stage::Starting;
                }
            }
            (Stage::Starting, Some(channel)) if may_start => {
                self.stage = link.call(|_| channel.exec(&self.command))?.map_or(before, |()| Stage::Running)
            }
            (Stage::Running, _) => return Ok(moved | (may_write && self.write(link)?) | self.read(link, buffer)?),
            (Stage::Closing, Some(channel)) if self.undelivered.is_none() => {
                self.stage = link.call(|_| channel.close())?.map_or(before, |()| Stage::Done)
            }
            _ => {}
        }
        Ok(moved || self.stage != before)
    }

    /// Output that nobody waits for any more is dropped, so that the channel still reaches its end.
    fn deliver(&mut self) -> bool {
        let Some(chunk) = self.undelivered.take() else { return false };
        if let Err(TrySendError::Full(chunk)) = self.output.try_send(chunk) {
            self.undelivered = Some(chunk);
        }
        self.undelivered.is_none()
    }

    fn write(&mut self, link: &mut Link) -> io::Result<bool> {
        let (Some(channel), Some(input)) = (&mut self.channel, &self.input) else { return Ok(false) };
        let result = match if self.unsent.is_empty() { input.try_recv() } else { Ok(std::mem::take(&mut self.unsent)) }
        {
            Ok(bytes) => {
                (self.unsent, self.has_written) = (bytes, true);
                link.call(|_| channel.write(&self.unsent))
                    .map(|count| self.unsent.drain(..count.unwrap_or(0)).len() > 0)
            }
            Err(TryRecvError::Empty) => Ok(false),
            Err(TryRecvError::Disconnected) => {
                link.call(|_| channel.send_eof()).map(|sent| self.input.take_if(|_| sent.is_some()).is_some())
            }
        };
        // The process may simply have ended; if the link has, reading says so.
        Ok(result.unwrap_or_else(|_| self.input.take().is_some()))
    }

    fn read(&mut self, link: &mut Link, buffer: &mut [u8]) -> io::Result<bool> {
        let (Some(channel), None) = (&mut self.channel, &self.undelivered) else { return Ok(false) };
        // stderr shares stdout's window, so it has to be drained too.
        self.undelivered = if let Some(count @ 1..) = link.call(|_| channel.stderr().read(buffer))? {
            Some(Chunk::Stderr(buffer[..count].to_vec()))
        } else if let Some(count @ 1..) = link.call(|_| channel.read(buffer))? {
            Some(Chunk::Stdout(buffer[..count].to_vec()))
        } else if channel.eof() {
            (self.stage, self.input) = (Stage::Closing, None);
            Some(Chunk::Ended)
        } else {
            return Ok(false);
        };
        link.last_heard = Instant::now();
        self.deliver();
        Ok(true)
    }
}
