//! Any number of shells over the streams of one. The other end, `native/scripts/multiplex.sh`, lists the requests.
//! Each shell has its own allowance in each direction, so one that is not being read never holds up another.

mod answers;
#[cfg(all(test, target_os = "linux"))]
mod tests;

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, never, select_biased, tick, unbounded};

use super::liveness::{HEARTBEAT, Silence, Watch};
use super::script::BOOTSTRAP;
use super::{CHUNK_BYTES, Chunk, FarEnds, Host, Input, Pipes, Script, Shell};
use crate::cancel::{Cancel, locked};
use crate::finding::Result;
use crate::threads;
use answers::{Answer, Answers};

/// This much input fits in a pipe on the target. A larger piece is sent only when all before it have been taken.
const PIPE_ROOM: usize = 32 << 10;
const LARGEST_PIECE: usize = 4 << 20;
/// Pieces of input grow while they are taken this quickly, and shrink otherwise, so that a slow link stays responsive.
const QUICK: Duration = Duration::from_millis(400);

/// How long a piece of a download should take on the link.
const BULK_PIECE_TIME: Duration = Duration::from_millis(100);
const LARGEST_BULK_PIECE: usize = 4 << 20;

/// The shells end when the carrier's streams do.
#[derive(Clone)]
pub struct Multiplexer(Arc<Shared>);

struct Shared {
    requests: Input,
    /// Cancelled once the carrier has ended.
    closed: Cancel,
    shells_opened: AtomicU64,
    /// `None` once the carrier has ended.
    routes: Mutex<Option<HashMap<u64, Route>>>,
}

/// Where one shell's answers go.
struct Route {
    output: Sender<Chunk>,
    input_taken: Sender<()>,
}

impl Multiplexer {
    /// Starts the other end in a shell that waits for its script. Without `silence`, a dead link is the carrier's
    /// to notice.
    pub fn start(carrier: Pipes, silence: Option<Silence>) -> Result<Self> {
        let mark = format!("{:032x}", fastrand::u128(..));
        let mut script = Script::new(include_str!("../../../native/scripts/multiplex.sh"));
        script.call("multiplex", [&mark, BOOTSTRAP]);
        let closed = Cancel::default();
        let mut carrier = Shell::over(carrier, &script, &closed)?;
        let shared = Arc::new(Shared {
            requests: carrier.take_input().ok_or_else(super::lost_link)?,
            closed,
            shells_opened: AtomicU64::new(0),
            routes: Mutex::new(Some(HashMap::new())),
        });
        let multiplexer = Self(shared.clone());
        threads::spawn("multiplexer", move || {
            let _watch = Watch::start();
            shared.read_answers(&mut carrier, Answers::new(mark), silence);
            shared.close(&carrier);
        });
        Ok(multiplexer)
    }

    /// Starts a shell behind these ends. If the carrier has gone they are dropped, and their reader sees a lost link.
    pub fn attach(&self, ends: FarEnds) {
        let number = self.0.shells_opened.fetch_add(1, Ordering::Relaxed) + 1;
        let (output, arrived) = unbounded();
        let (input_taken, receipts) = unbounded();
        match &mut *locked(&self.0.routes) {
            Some(routes) => routes.insert(number, Route { output, input_taken }),
            None => return,
        };
        let sender = self.0.clone();
        threads::spawn("shell input", move || sender.send_input(number, &ends.input, &receipts));
        let receiver = self.0.clone();
        threads::spawn("shell output", move || receiver.deliver_output(number, &arrived, &ends.output, &ends.is_bulk));
    }

    pub fn quit(&self) {
        self.0.requests.send_if_room(b"quit\n".into());
    }
}

impl Host for Multiplexer {
    fn open(&self) -> Result<Pipes> {
        let (pipes, ends) = Pipes::new(|| ());
        self.attach(ends);
        Ok(pipes)
    }

    fn is_alive(&self) -> bool {
        self.0.closed.check().is_ok()
    }
}

impl Shared {
    /// A request that cannot be sent needs no handling: the shell's output says that the link has gone.
    fn request(&self, line: String, data: &[u8]) {
        self.requests.send([line.as_bytes(), b"\n", data].concat(), &self.closed).ok();
    }

    /// Returns when the carrier ends, or has been silent for too long.
    fn read_answers(&self, carrier: &mut Shell, mut answers: Answers, mut silence: Option<Silence>) {
        let beats = tick(HEARTBEAT);
        loop {
            select_biased! {
                recv(beats) -> _ => {
                    Watch::note_awake();
                    if carrier.chunks().is_empty() && silence.as_ref().is_some_and(Silence::is_too_long) {
                        return;
                    }
                    self.requests.send_if_room(b"ping\n".into());
                },
                recv(carrier.chunks()) -> chunk => {
                    let Ok(Some(bytes)) = carrier.absorb(chunk.ok()) else { return };
                    if let Some(silence) = &mut silence {
                        silence.end();
                    }
                    answers.feed(&bytes);
                    while let Some(answer) = answers.next() {
                        self.route(answer);
                    }
                },
            }
        }
    }

    fn route(&self, answer: Answer) {
        let mut routes = locked(&self.routes);
        let Some(routes) = &mut *routes else { return };
        let Some(route) = routes.get(&answer.shell) else { return };
        match &*answer.kind {
            "stdout" => _ = route.output.send(Chunk::Stdout(answer.data)),
            "stderr" => _ = route.output.send(Chunk::Stderr(answer.data)),
            "taken" => _ = route.input_taken.send(()),
            "ended" => {
                route.output.send(Chunk::Ended).ok();
                routes.remove(&answer.shell);
            }
            _ => {}
        }
    }

    /// Ends every shell: as a failed script if the other end said why it gave up, and otherwise as a lost link.
    fn close(&self, carrier: &Shell) {
        self.closed.cancel();
        let routes = locked(&self.routes).take().unwrap_or_default();
        let complaints = carrier.complaints();
        if let Some(reason) = complaints.lines().find(|line| line.starts_with("error: ")) {
            for route in routes.values() {
                route.output.send(Chunk::Stderr(reason.into())).ok();
                route.output.send(Chunk::Ended).ok();
            }
        }
    }

    /// Opens the shell, and passes on its input until that or the shell ends.
    fn send_input(&self, number: u64, input: &Receiver<Vec<u8>>, receipts: &Receiver<()>) {
        self.request(format!("open {number}"), &[]);
        let mut window = Window { receipts, untaken: VecDeque::new(), piece_size: PIPE_ROOM };
        while let Some(piece) = window.next_piece(input) {
            self.request(format!("input {number} {}", piece.len()), &piece);
        }
        self.request(format!("close {number}"), &[]);
    }

    fn deliver_output(&self, number: u64, arrived: &Receiver<Chunk>, output: &Sender<Chunk>, is_bulk: &AtomicBool) {
        let mut last_arrival = Instant::now();
        for chunk in arrived {
            let request = match &chunk {
                Chunk::Ended => format!("forget {number}"),
                Chunk::Stdout(piece) if is_bulk.load(Ordering::Relaxed) => {
                    format!("more {number} {}", next_bulk_size(piece.len(), last_arrival.elapsed()))
                }
                _ => format!("more {number}"),
            };
            last_arrival = Instant::now();
            // Output that nobody waits for any more is dropped, so that the shell still reaches its end.
            output.send(chunk).ok();
            self.request(request, &[]);
        }
    }
}

/// Each piece costs the target two processes, so large ones are faster. But other shells wait while one is sent.
fn next_bulk_size(last_size: usize, time_taken: Duration) -> usize {
    let growth = BULK_PIECE_TIME.div_duration_f64(time_taken).min(4.0);
    ((last_size as f64 * growth) as usize).clamp(CHUNK_BYTES, LARGEST_BULK_PIECE)
}

/// Keeps one shell's input within what the target can hold for it.
struct Window<'a> {
    /// Brings one message for each piece that the target has taken, and closes when the shell ends.
    receipts: &'a Receiver<()>,
    /// The size of each piece that has been sent and not taken yet, and when it was sent.
    untaken: VecDeque<(usize, Instant)>,
    piece_size: usize,
}

impl Window<'_> {
    /// Waits until there is input and room for it. Returns `None` once the input or the shell has ended.
    fn next_piece(&mut self, input: &Receiver<Vec<u8>>) -> Option<Vec<u8>> {
        let mut piece = Vec::new();
        while piece.is_empty() {
            select_biased! {
                recv(self.receipts) -> receipt => receipt.ok().map(|()| self.note_taken())?,
                recv(input) -> bytes => piece = bytes.ok()?,
            }
        }
        let mut has_input_ended = false;
        loop {
            while piece.len() < self.piece_size {
                let Ok(bytes) = input.try_recv() else { break };
                piece.extend(bytes);
            }
            let untaken: usize = self.untaken.iter().map(|(size, _)| size).sum();
            if untaken == 0 || untaken + piece.len() <= PIPE_ROOM {
                self.untaken.push_back((piece.len(), Instant::now()));
                return Some(piece);
            }
            // The piece goes on growing while it waits, since each one costs the target two processes.
            let more = if piece.len() < self.piece_size && !has_input_ended { input.clone() } else { never() };
            select_biased! {
                recv(self.receipts) -> receipt => receipt.ok().map(|()| self.note_taken())?,
                recv(more) -> bytes => match bytes {
                    Ok(bytes) => piece.extend(bytes),
                    Err(_) => has_input_ended = true,
                },
            }
        }
    }

    fn note_taken(&mut self) {
        let Some((size, sent)) = self.untaken.pop_front() else { return };
        if sent.elapsed() > QUICK {
            self.piece_size = (self.piece_size / 2).max(PIPE_ROOM);
        } else if size >= self.piece_size {
            self.piece_size = (size * 2).min(LARGEST_PIECE);
        }
    }
}
