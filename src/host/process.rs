//! A program on this computer whose streams lead to a shell: here, or through ssh or WSL.

use std::io::{self, Read, Write};
use std::process::{Child, Command, Stdio};
use std::thread;

use crossbeam_channel::Sender;

use super::liveness::{HEARTBEAT, Silence};
use super::multiplexer::Multiplexer;
use super::{CHUNK_BYTES, Chunk, Host, Pipes};
use crate::finding::Result;
use crate::threads;

pub fn spawn(command: &mut Command) -> io::Result<(Child, Pipes)> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let (pipes, ends) = Pipes::new(|| ());
    if let (Some(mut stdin), Some(stdout), Some(stderr)) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take())
    {
        threads::spawn("process input", move || ends.input.iter().try_for_each(|bytes| stdin.write_all(&bytes)));
        threads::spawn("process output", move || {
            thread::scope(|scope| {
                threads::spawn_within(scope, "process errors", || forward(stderr, Chunk::Stderr, &ends.output));
                forward(stdout, Chunk::Stdout, &ends.output);
            });
            ends.output.send(Chunk::Ended).ok();
        });
    }
    Ok((child, pipes))
}

fn forward(mut stream: impl Read, wrap: fn(Vec<u8>) -> Chunk, chunks: &Sender<Chunk>) {
    let mut buffer = vec![0; CHUNK_BYTES];
    while let Ok(count @ 1..) = stream.read(&mut buffer) {
        if chunks.send(wrap(buffer[..count].to_vec())).is_err() {
            return;
        }
    }
}

/// A program that is to reach a host. It is ended when this is dropped, since it may never notice a dead link.
struct Carrier(Child);

impl Drop for Carrier {
    fn drop(&mut self) {
        // It leads a process group, which holds its ProxyCommand too.
        #[cfg(unix)]
        nix::sys::signal::killpg(nix::unistd::Pid::from_raw(self.0.id() as i32), nix::sys::signal::SIGTERM).ok();
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// A carrier on its way to a shell.
pub struct Approach {
    carrier: Carrier,
    pub pipes: Pipes,
    printed: Vec<u8>,
    complaints: Vec<u8>,
}

pub enum Progress {
    OnItsWay,
    Arrived,
    GaveUp,
}

impl Approach {
    /// `command` has to start the bootstrap on the host.
    pub fn start(command: &mut Command) -> io::Result<Self> {
        leave_terminal(command);
        let (child, pipes) = spawn(command)?;
        pipes.input.send_if_room(super::Script::new("echo KERNELPAD-ARRIVED").to_prelude());
        Ok(Self { carrier: Carrier(child), pipes, printed: Vec::new(), complaints: Vec::new() })
    }

    /// Takes in what came from `pipes.output`.
    pub fn absorb(&mut self, chunk: Option<Chunk>) -> Progress {
        match chunk {
            Some(Chunk::Stdout(bytes)) => self.printed.extend(bytes),
            Some(Chunk::Stderr(bytes)) => self.complaints.extend(bytes),
            Some(Chunk::Ended) | None => return Progress::GaveUp,
        }
        if memchr::memmem::find(&self.printed, b"KERNELPAD-ARRIVED\n").is_some() {
            return Progress::Arrived;
        }
        super::shell::keep_end(&mut self.printed);
        super::shell::keep_end(&mut self.complaints);
        Progress::OnItsWay
    }

    /// The end of what the carrier has written to stdout, and then to stderr.
    pub fn said(&self) -> String {
        String::from_utf8_lossy(&[&self.printed[..], &self.complaints[..]].concat()).into()
    }

    pub fn into_host(self) -> Result<Carried> {
        Ok(Carried { shells: Multiplexer::start(self.pipes, Some(Silence::new()))?, carrier: Some(self.carrier) })
    }
}

/// A host that is reached through one program. All its shells share that program, so the user logs in once.
pub struct Carried {
    shells: Multiplexer,
    carrier: Option<Carrier>,
}

impl Drop for Carried {
    fn drop(&mut self) {
        self.shells.quit();
        let carrier = self.carrier.take();
        // The other end gets a moment to clear up after itself.
        threads::spawn("carrier reaper", move || {
            thread::sleep(HEARTBEAT);
            drop(carrier);
        });
    }
}

impl Host for Carried {
    fn open(&self) -> Result<Pipes> {
        self.shells.open()
    }

    fn is_alive(&self) -> bool {
        self.shells.is_alive()
    }
}

/// With no terminal, Ctrl-C does not reach the program, and even an ssh before 8.4 sends its questions to Kernelpad.
#[cfg(unix)]
fn leave_terminal(command: &mut Command) {
    use std::os::unix::process::CommandExt;
    #[expect(unsafe_code, reason = "the standard library has no stable way to start a program in a new session")]
    // SAFETY: setsid may be called between fork and exec, and nothing else is.
    unsafe {
        command.pre_exec(|| Ok(nix::unistd::setsid().map(drop)?));
    }
}

/// On Windows, `quiet_command` has already given the program a hidden console of its own.
#[cfg(not(unix))]
fn leave_terminal(_: &mut Command) {}
