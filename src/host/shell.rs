use std::io::Read;
use std::ops::ControlFlow;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, at, bounded, never, select_biased};

use super::liveness::{HEARTBEAT, lost_link, unless_suspended};
use super::{CHUNK_BYTES, Chunk, Host, Input, Pipes, Script};
use crate::cancel::Cancel;
use crate::finding::{Code, Failure, Result};
use crate::threads;

const READY: &[u8] = b"KERNELPAD-READY\n";
const KEPT_ERROR_BYTES: usize = 4096;
const LONGEST_LINE: usize = 1 << 20;

/// A script running on a host. Dropping it closes the script's stdin, which ends it.
pub struct Shell {
    input: Option<Input>,
    /// Heartbeats go on until this is dropped.
    pulse: Option<Sender<()>>,
    output: Receiver<Chunk>,
    cancel: Cancel,
    started: bool,
    unread: Vec<u8>,
    errors: Vec<u8>,
}

impl Shell {
    pub fn start(host: &dyn Host, script: &Script, cancel: &Cancel) -> Result<Self> {
        Self::over(host.open()?, script, cancel)
    }

    /// For a script that prints much, without a pause, and then ends. Its output may come late and in large pieces.
    pub fn start_bulk(host: &dyn Host, script: &Script, cancel: &Cancel) -> Result<Self> {
        let pipes = host.open()?;
        pipes.is_bulk.store(true, Ordering::Relaxed);
        Self::over(pipes, script, cancel)
    }

    /// Runs a script in a shell that is open already.
    pub(super) fn over(pipes: Pipes, script: &Script, cancel: &Cancel) -> Result<Self> {
        Self::open(pipes, script.to_bytes(), cancel)
    }

    /// For work that the host can do while the script is still being made. [`Self::go_on`] brings that.
    pub fn begin(host: &dyn Host, prelude: &Script, cancel: &Cancel) -> Result<Self> {
        Self::open(host.open()?, prelude.to_prelude(), cancel)
    }

    pub fn go_on(&self, script: &Script) -> Result<()> {
        self.upload(&script.to_bytes()[..])
    }

    fn open(pipes: Pipes, first: Vec<u8>, cancel: &Cancel) -> Result<Self> {
        pipes.input.send(first, cancel)?;
        Ok(Self {
            input: Some(pipes.input),
            pulse: None,
            output: pipes.output,
            cancel: cancel.clone(),
            started: false,
            unread: Vec::new(),
            errors: Vec::new(),
        })
    }

    pub fn upload(&self, mut source: impl Read) -> Result<()> {
        while let Some(input) = &self.input {
            self.cancel.check()?;
            let mut bytes = Vec::new();
            (&mut source)
                .take(CHUNK_BYTES as u64)
                .read_to_end(&mut bytes)
                .map_err(|cause| Failure::unreadable(&std::env::temp_dir(), cause))?;
            if bytes.is_empty() {
                break;
            }
            input.send(bytes, &self.cancel)?;
        }
        Ok(())
    }

    /// From now on stdin carries a byte now and then, even while the output is not read.
    pub fn send_heartbeats(&mut self) {
        let Some(input) = self.input.take() else { return };
        let (pulse, ended) = bounded(0);
        self.pulse = Some(pulse);
        threads::spawn("heartbeat", move || {
            while ended.recv_timeout(HEARTBEAT) == Err(RecvTimeoutError::Timeout) {
                input.send(b".".into(), &Cancel::default()).ok();
            }
        });
    }

    /// For a script that is spoken to from another thread.
    pub fn take_input(&mut self) -> Option<Input> {
        self.input.take()
    }

    /// For waiting beside other channels; what it gives goes to [`Self::absorb`].
    pub fn chunks(&self) -> &Receiver<Chunk> {
        &self.output
    }

    /// The script's own stdout in a chunk, which may be nothing; `None` once the script has ended.
    pub fn absorb(&mut self, chunk: Option<Chunk>) -> Result<Option<Vec<u8>>> {
        match chunk.ok_or_else(lost_link)? {
            Chunk::Stdout(bytes) if self.started => return Ok(Some(bytes)),
            Chunk::Stdout(bytes) => {
                self.unread.extend(bytes);
                if let Some(at) = memchr::memmem::find(&self.unread, READY) {
                    self.started = true;
                    return Ok(Some(std::mem::take(&mut self.unread).split_off(at + READY.len())));
                }
                keep_end(&mut self.unread);
            }
            Chunk::Stderr(bytes) => {
                self.errors.extend(bytes);
                keep_end(&mut self.errors);
            }
            Chunk::Ended => return Ok(None),
        }
        Ok(Some(Vec::new()))
    }

    /// The next piece of stdout, which may be empty; `None` once the script has ended.
    pub fn next_bytes(&mut self) -> Result<Option<Vec<u8>>> {
        self.next_before(&never(), Duration::ZERO)
    }

    fn next_before(&mut self, deadline: &Receiver<Instant>, limit: Duration) -> Result<Option<Vec<u8>>> {
        let chunk = select_biased! {
            recv(self.cancel.signal()) -> _ => return Err(Failure::cancelled()),
            recv(deadline) -> _ => return Err(self.too_slow(limit)),
            recv(self.output) -> chunk => chunk.ok(),
        };
        self.absorb(chunk)
    }

    /// Hands over each line of stdout until the script ends.
    pub fn for_each_line(&mut self, limit: Option<Duration>, mut each: impl FnMut(&str)) -> Result<()> {
        self.try_each_line(limit, |line| {
            each(line);
            ControlFlow::Continue(())
        })
    }

    /// Like [`Self::for_each_line`], for a script that may go on after the last line that is wanted.
    pub fn try_each_line(
        &mut self,
        limit: Option<Duration>,
        mut each: impl FnMut(&str) -> ControlFlow<()>,
    ) -> Result<()> {
        let deadline = limit.map_or_else(never, |limit| at(Instant::now() + limit));
        let mut line = Vec::new();
        while let Some(bytes) = self.next_before(&deadline, limit.unwrap_or_default())? {
            for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
                line.extend(piece);
                let is_whole = line.pop_if(|byte| *byte == b'\n').is_some() || line.len() > LONGEST_LINE;
                if is_whole && each(&String::from_utf8_lossy(&std::mem::take(&mut line))).is_break() {
                    return Ok(());
                }
            }
        }
        if !line.is_empty() {
            _ = each(&String::from_utf8_lossy(&line));
        }
        Ok(())
    }

    pub fn lines(&mut self, limit: Option<Duration>) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        self.for_each_line(limit, |line| lines.push(line.to_owned()))?;
        Ok(lines)
    }

    /// All of stdout, up to the script's end.
    pub fn bytes(&mut self, limit: Option<Duration>) -> Result<Vec<u8>> {
        let deadline = limit.map_or_else(never, |limit| at(Instant::now() + limit));
        let mut printed = Vec::new();
        while let Some(bytes) = self.next_before(&deadline, limit.unwrap_or_default())? {
            printed.extend(bytes);
        }
        Ok(printed)
    }

    /// What the script itself wrote to stderr.
    pub fn complaints(&self) -> String {
        String::from_utf8_lossy(&self.errors).rsplit("KERNELPAD-READY\n").next().unwrap_or_default().into()
    }

    pub fn complained_of(&self, words: &str) -> bool {
        self.complaints().contains(words)
    }

    /// Explains a script that ended before its work was done, from what it complained of.
    pub fn failure(&self, doing: &str) -> Failure {
        let own = &self.complaints();
        if crate::cuda::diagnostics::mentions_full_disk(own) {
            return crate::cuda::diagnostics::full_disk();
        }
        let greeting = String::from_utf8_lossy(&self.unread);
        let said = own
            .lines()
            .filter(|line| line.contains("error"))
            .chain(own.lines())
            .chain(greeting.lines())
            .find(|line| !line.trim().is_empty())
            .unwrap_or("it gave no reason");
        let fix = if self.started {
            "Correct that on the target, or set another remote folder in the target's settings."
        } else {
            "Check that `ssh` to this account gives a shell, and that its start-up files neither exit nor start \
                another shell."
        };
        let message = format!("The target could not {doing}: {}.", said.trim().trim_end_matches('.'));
        unless_suspended(Failure::new(Code::TargetError, message, fix))
    }

    fn too_slow(&self, limit: Duration) -> Failure {
        let fix = if self.started {
            "Check whether the target is overloaded."
        } else {
            "Check that the account's start-up files, such as .bashrc, wait for no input."
        };
        let message = format!("The target did not answer within {} s.", limit.as_secs());
        unless_suspended(Failure::new(Code::Timeout, message, fix))
    }
}

pub(super) fn keep_end(bytes: &mut Vec<u8>) {
    bytes.drain(..bytes.len().saturating_sub(KEPT_ERROR_BYTES));
}
