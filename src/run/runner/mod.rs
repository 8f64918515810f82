//! Kernelpad's side of the runner (`native/runner/`), which watches over a program on the target.

pub mod launch;
mod recipe;
pub mod slurm;
pub mod sudo;

use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, never, select_biased, unbounded};

use launch::{Admission, Channel, Launch};
pub use recipe::{Invocation, Probe, Recipe};

use crate::build::Built;
use crate::cancel::Cancel;
use crate::finding::{Code, Failure, Result};
use crate::host::{Input, RemotePath};
use crate::job::{Event, Job};
use crate::output::assembler::{Assembler, Locate};
use crate::output::wire::{Decoder, Exit, Frame, ToRunner};
use crate::remote::Session;
use crate::threads;

/// The runner ends the program after 20 s without a heartbeat.
const HEARTBEAT: Duration = Duration::from_secs(2);
const PAUSE: Duration = Duration::from_millis(50);
const STOP_LIMIT: Duration = Duration::from_secs(15);
/// Input that the program has not read yet is held back here, so that Stop never queues behind it.
const MOST_INPUT_IN_FLIGHT: usize = 512 << 10;

/// The runner sends only a little ahead of its receipts, so that the end of a stopped run is not stuck in a queue.
const BYTES_PER_RECEIPT: usize = 8 << 10;

/// How Kernelpad came to the runner.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Link {
    /// The runner is all that its script runs.
    Direct,
    /// Through sudo or Slurm, which have more to do once the runner has ended.
    Wrapped,
    /// Only the stored frames of a detached run are read.
    Following,
}

pub struct Runner<'a> {
    job: &'a Job,
    channel: Channel,
    link: Link,
    frames: Sender<Vec<u8>>,
    decoder: Decoder,
    stdin: Receiver<Vec<u8>>,
    input_in_flight: usize,
    received: usize,
    /// How much of `received` the runner has been told of.
    confirmed: usize,
    pub assembler: Assembler,
    /// What a debugger has said and nobody has taken yet.
    pub debugger_output: Vec<u8>,
    pub exit: Option<Exit>,
    stopped_at: Option<Instant>,
}

impl<'a> Runner<'a> {
    pub fn for_build(
        session: &Session,
        built: &Built,
        recipe: &Recipe,
        stdin: Receiver<Vec<u8>>,
        job: &'a Job,
    ) -> Result<Self> {
        let locator = built.locator.clone();
        Self::start(session, &built.project_folder, Box::new(move |path| locator.in_project(path)), recipe, stdin, job)
    }

    /// The runner keeps its scratch files in `folder`. The program's input ends when `stdin` closes.
    pub fn start(
        session: &Session,
        folder: &RemotePath,
        locate: Locate,
        recipe: &Recipe,
        stdin: Receiver<Vec<u8>>,
        job: &'a Job,
    ) -> Result<Self> {
        let launch = Launch::new(session, recipe);
        let mut channel = launch.start(folder, job)?;
        let admission = if launch.is_awaited() { channel.await_entry(session, job)? } else { Admission::default() };
        channel.send([ToRunner::Receipt.frame(b"0"), recipe.frame(&admission.variables)].concat(), job)?;
        let link = if launch.is_awaited() { Link::Wrapped } else { Link::Direct };
        Ok(Self { stdin, link, ..Self::following(channel, locate, job) })
    }

    /// Reads the frames that a script prints. Cancelling the job only ends the reading.
    pub fn following(mut channel: Channel, locate: Locate, job: &'a Job) -> Self {
        let (frames, outgoing) = unbounded();
        // On a thread of its own, so that a front end that reads slowly is not taken for dead.
        if let Some(input) = channel.input.take() {
            threads::spawn("runner input", move || send_with_heartbeats(&outgoing, &input));
        }
        Self {
            job,
            channel,
            link: Link::Following,
            frames,
            decoder: Decoder::default(),
            stdin: never(),
            input_in_flight: 0,
            received: 0,
            confirmed: 0,
            assembler: Assembler::new(locate),
            debugger_output: Vec::new(),
            exit: None,
            stopped_at: None,
        }
    }

    pub fn stderr_contains(&self, words: &str) -> bool {
        self.channel.stderr_contains(words)
    }

    pub fn send(&self, kind: ToRunner, body: &[u8]) {
        self.frames.send(kind.frame(body)).ok();
    }

    pub fn stop(&mut self) {
        self.stopped_at.get_or_insert_with(Instant::now);
        self.send(ToRunner::Stop, &[]);
    }

    pub fn was_stopped(&self) -> bool {
        self.stopped_at.is_some()
    }

    pub fn wait_for_exit(&mut self) -> Result<Exit> {
        loop {
            if let Some(exit) = self.exit {
                self.after_exit()?;
                return Ok(exit);
            }
            self.step(&never::<()>())?;
        }
    }

    fn after_exit(&mut self) -> Result<()> {
        if self.link != Link::Direct {
            self.channel.await_end(self.job);
        }
        self.channel.interruption().map_or(Ok(()), Err)
    }

    /// Waits briefly for one thing to happen, and returns it if it came from `other`.
    pub fn step<Other>(&mut self, other: &Receiver<Other>) -> Result<Option<Other>> {
        let result = self.wait(other);
        if result.is_err() || self.exit.is_some() {
            self.assembler.finish();
        }
        if !self.assembler.items.is_empty() {
            self.job.emit(Event::Output(std::mem::take(&mut self.assembler.items)));
        }
        result
    }

    fn wait<Other>(&mut self, other: &Receiver<Other>) -> Result<Option<Other>> {
        if self.stopped_at.is_some_and(|at| at.elapsed() > STOP_LIMIT) {
            let message = format!("The target did not confirm the stop within {} s.", STOP_LIMIT.as_secs());
            return Err(Failure::new(
                Code::Timeout,
                message,
                "The program ends there as soon as the target responds again.",
            ));
        }
        let cancel = if self.was_stopped() { never() } else { self.job.cancel.signal().clone() };
        let stdin = if self.input_in_flight < MOST_INPUT_IN_FLIGHT { self.stdin.clone() } else { never() };
        select_biased! {
            recv(cancel) -> _ => {
                if self.link == Link::Following {
                    return Err(Failure::cancelled());
                }
                self.stop();
            },
            recv(other) -> message => return message.map(Some).map_err(|_| Failure::cancelled()),
            recv(stdin) -> bytes => match bytes {
                Ok(bytes) => {
                    self.input_in_flight += bytes.len();
                    self.send(ToRunner::Input, &bytes);
                }
                Err(_) => {
                    self.stdin = never();
                    self.send(ToRunner::EndOfInput, &[]);
                }
            },
            recv(self.channel.shell.chunks()) -> chunk => {
                let bytes = self.channel.absorb(chunk.ok(), self.job)?.ok_or_else(|| self.early_end())?;
                if !bytes.is_empty() {
                    self.channel.leave_queue(self.job);
                }
                self.confirm(bytes.len());
                self.decode(&bytes)?;
            },
            default(PAUSE) => self.assembler.show_unfinished(),
        }
        Ok(None)
    }

    /// The first bytes are confirmed at once, which tells the runner the link's round trip.
    fn confirm(&mut self, bytes: usize) {
        self.received += bytes;
        let unconfirmed = self.received - self.confirmed;
        let is_due = unconfirmed >= BYTES_PER_RECEIPT || (self.confirmed == 0 && unconfirmed > 0);
        if is_due && self.link != Link::Following {
            self.send(ToRunner::Receipt, unconfirmed.to_string().as_bytes());
            self.confirmed = self.received;
        }
    }

    fn early_end(&self) -> Failure {
        self.channel.interruption().unwrap_or_else(|| self.channel.shell.failure("keep the program running"))
    }

    fn decode(&mut self, bytes: &[u8]) -> Result<()> {
        let mut never_started = None;
        let decoded = self.decoder.feed(bytes, |frame| match frame {
            Frame::InputTaken(count) => self.input_in_flight = self.input_in_flight.saturating_sub(count as usize),
            Frame::Debugger(bytes) => self.debugger_output.extend(bytes),
            Frame::NotStarted(why) => never_started = Some(String::from_utf8_lossy(why).trim().to_owned()),
            Frame::Exit(exit) => self.exit = Some(exit),
            frame => self.assembler.take(frame),
        });
        if let Some(why) = never_started {
            return Err(Failure::new(
                Code::NotStarted,
                format!("The program could not be started: {why}."),
                "Check the run's working folder, and that the remote folder allows programs to run.",
            ));
        }
        decoded.map_err(|_| {
            Failure::new(
                Code::Garbled,
                "The target sent output that Kernelpad cannot read.",
                "Check that its start-up files leave nothing printing in the background.",
            )
        })
    }
}

/// Sends each frame, and a heartbeat whenever there has been none for a while.
fn send_with_heartbeats(frames: &Receiver<Vec<u8>>, input: &Input) {
    loop {
        let frame = match frames.recv_timeout(HEARTBEAT) {
            Ok(frame) => frame,
            Err(RecvTimeoutError::Timeout) => ToRunner::Heartbeat.frame(&[]),
            Err(RecvTimeoutError::Disconnected) => return,
        };
        input.send(frame, &Cancel::default()).ok();
    }
}
