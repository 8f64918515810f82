//! A computer that runs shell scripts for Kernelpad: over SSH, in WSL, or this one.

mod liveness;
mod local;
mod multiplexer;
mod path;
mod prepared;
mod process;
mod script;
mod shell;
pub mod ssh;
pub mod wsl;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crossbeam_channel::{Receiver, Sender, bounded};

pub use liveness::{lost_link, unless_suspended};
pub use local::Local;
pub use path::{RemotePath, name_from_bytes, name_to_bytes, raw_byte, readable_name};
pub use prepared::Prepared;
pub use script::Script;
pub use shell::Shell;

use crate::finding::Result;

pub trait Host: Send + Sync {
    /// Starts `/bin/sh` on the bootstrap script, in a process group of its own.
    fn open(&self) -> Result<Pipes>;

    fn is_alive(&self) -> bool;
}

/// A process's streams. If `output` closes before `Ended`, the link was lost.
pub struct Pipes {
    pub input: Input,
    pub output: Receiver<Chunk>,
    /// Set where the output is long and only its whole matters, so that much of it may be on its way at once.
    is_bulk: Arc<AtomicBool>,
}

/// The other ends of [`Pipes`], which whatever reaches the process holds.
struct FarEnds {
    input: Receiver<Vec<u8>>,
    output: Sender<Chunk>,
    is_bulk: Arc<AtomicBool>,
}

impl Pipes {
    /// `wake` is called whenever there is new input, or the input has ended.
    fn new(wake: impl Fn() + Send + Sync + 'static) -> (Self, FarEnds) {
        let (queue, input) = bounded(QUEUE_LENGTH);
        let (chunks, output) = bounded(QUEUE_LENGTH);
        let ends = FarEnds { input, output: chunks, is_bulk: Arc::default() };
        let input = Input { queue: Some(queue), wake: Box::new(wake) };
        (Self { input, output, is_bulk: ends.is_bulk.clone() }, ends)
    }
}

#[derive(Debug)]
pub enum Chunk {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
    Ended,
}

/// A process's stdin, closed when this is dropped.
pub struct Input {
    queue: Option<Sender<Vec<u8>>>,
    wake: Box<dyn Fn() + Send + Sync>,
}

/// Chunks that may wait in each direction before the sender is held back.
const QUEUE_LENGTH: usize = 16;
const CHUNK_BYTES: usize = 64 << 10;

impl Input {
    /// Fails only when cancelled. Bytes for a process that has gone are dropped: its output tells why.
    pub fn send(&self, bytes: Vec<u8>, cancel: &crate::cancel::Cancel) -> Result<()> {
        if let Some(queue) = &self.queue {
            crossbeam_channel::select_biased! {
                send(queue, bytes) -> _ => (self.wake)(),
                recv(cancel.signal()) -> _ => return cancel.check(),
            }
        }
        Ok(())
    }

    /// Never waits: the bytes are dropped if the queue is full.
    fn send_if_room(&self, bytes: Vec<u8>) {
        if self.queue.as_ref().is_some_and(|queue| queue.try_send(bytes).is_ok()) {
            (self.wake)();
        }
    }
}

impl Drop for Input {
    fn drop(&mut self) {
        self.queue = None;
        (self.wake)();
    }
}
