//! Runs a preview's program, and passes its output down the path that a GPU's takes.

use std::io::{Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, bounded, never, select_biased};

use super::packets::{Packets, Piece};
use super::reports;
use crate::finding::{Code, Failure, Finding, Result};
use crate::job::{Event, Job};
use crate::output::Stream;
use crate::output::assembler::{Assembler, Observations};
use crate::output::wire::{Decoder, Exit, Frame, ProbeEvent};
use crate::project::Locator;
use crate::project::snapshot::Snapshot;
use crate::threads;

const PAUSE: Duration = Duration::from_millis(50);

pub struct Finished {
    pub exit: Exit,
    pub stopped: bool,
    pub seen: Observations,
    pub findings: Vec<Finding>,
}

fn forward(mut from: impl Read + Send + 'static, stream: Stream, to: Sender<(Stream, Vec<u8>)>) {
    threads::spawn("preview output", move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(count @ 1..) = from.read(&mut buffer) {
            to.send((stream, buffer[..count].to_vec())).ok()?;
        }
        Some(())
    });
}

fn connect(child: &mut Child, stdin: Receiver<Vec<u8>>) -> Receiver<(Stream, Vec<u8>)> {
    let (sender, chunks) = bounded(16);
    if let (Some(mut input), Some(output), Some(errors)) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take())
    {
        threads::spawn("preview input", move || stdin.iter().try_for_each(|bytes| input.write_all(&bytes)));
        forward(output, Stream::Stdout, sender.clone());
        forward(errors, Stream::Stderr, sender);
    }
    chunks
}

/// In Linux's numbers, which Kernelpad uses everywhere.
fn exit_of(status: ExitStatus) -> Exit {
    #[cfg(unix)]
    let signal = std::os::unix::process::ExitStatusExt::signal(&status).map(|number| match number {
        10 if cfg!(target_os = "macos") => 7,
        number => number as u8,
    });
    #[cfg(not(unix))]
    let signal = status.code().and_then(|code| match code as u32 {
        0xc000_0005 | 0xc000_00fd => Some(11),
        0xc000_0094 => Some(8),
        0xc000_0000..=0xc000_ffff => Some(6),
        _ => None,
    });
    Exit {
        by_signal: signal.is_some(),
        number: signal.unwrap_or(status.code().unwrap_or(1) as u8),
        cut: false,
        calls: 0,
    }
}

pub fn run(mut command: Command, snapshot: &Snapshot, stdin: Receiver<Vec<u8>>, job: &Job) -> Result<Finished> {
    let not_started = |cause| {
        Failure::new(
            Code::NotStarted,
            format!("The program could not be started: {cause}."),
            "Check the run's working folder.",
        )
    };
    let (mut packets, mut decoder, locator) = (Packets::new(), Decoder::default(), Locator::new(snapshot));
    let mut child = command.env("KERNELPAD_TAG", &packets.tag).stdin(Stdio::piped()).spawn().map_err(not_started)?;
    let (chunks, mut assembler) =
        (connect(&mut child, stdin), Assembler::new(Box::new(move |path| locator.in_project(path))));
    let (mut cancel, mut stopped, mut findings) = (job.cancel.signal().clone(), false, Vec::new());
    let mut open = chunks.clone();
    let status = loop {
        select_biased! {
            recv(cancel) -> _ => (cancel, stopped) = (never(), child.kill().is_ok()),
            recv(open) -> chunk => match chunk {
                Ok((Stream::Stdout, bytes)) => packets.feed(&bytes, |piece| match piece {
                    Piece::Host(bytes) => assembler.take(Frame::Host(Stream::Stdout, bytes)),
                    // A program that has overwritten the frames loses them.
                    Piece::Frames(bytes) => decoder.feed(bytes, |frame| assembler.take(renamed(frame))).unwrap_or_default(),
                    Piece::Report(text) => {
                        findings.push(reports::explain(&String::from_utf8_lossy(text), assembler.seen.last_launch.as_ref(), &snapshot.sources));
                    }
                }),
                Ok((stream, bytes)) => assembler.take(Frame::Host(stream, &bytes)),
                Err(_) => open = never(),
            },
            default(if open.same_channel(&chunks) { PAUSE } else { PAUSE / 50 }) => {
                assembler.show_unfinished();
                // A process that it started may keep its streams open.
                if let Some(status) = child.try_wait().map_err(not_started)?.filter(|_| chunks.is_empty()) {
                    break status;
                }
            },
        }
        if !assembler.items.is_empty() {
            job.emit(Event::Output(std::mem::take(&mut assembler.items)));
        }
    };
    if !packets.leftover().is_empty() {
        assembler.take(Frame::Host(Stream::Stdout, packets.leftover()));
    }
    assembler.finish();
    job.emit(Event::Output(assembler.items));
    let findings = findings.into_iter().filter_map(Result::transpose).collect::<Result<_>>()?;
    Ok(Finished { exit: exit_of(status), stopped, seen: assembler.seen, findings })
}

fn renamed(mut frame: Frame) -> Frame {
    if let Frame::Probe { event: ProbeEvent::Launch { name, .. }, .. } = &mut frame {
        *name = reports::kernel_name(name);
    }
    frame
}
