//! `kernelpad debug`: a command a line from stdin, each once the program has stopped.

use std::io::{self, BufRead, IsTerminal};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crossbeam_channel::{Receiver, Sender, unbounded};

use super::debug_reports::{Reports, refusal};
use super::printer::Printer;
use super::program_arguments::Debug;
use super::{INTERRUPTED, existing, usage};
use crate::cancel::Cancel;
use crate::config::breakpoint::{Breakpoint, Triggers};
use crate::cuda::diagnostics::{normalised, pattern};
use crate::debug::{self, Command, Focus, Link, Location, Report, Resume, Scope, Topic};
use crate::finding::{Failure, Result};
use crate::jobs::project::relative;
use crate::jobs::session::Sessions;
use crate::output::{Dim, Site};
use crate::threads;

pub const COMMANDS: &str = "Commands: continue, next, step, finish, until FILE:LINE, print EXPR, across [warp|block] EXPR, focus BLOCK THREAD, \
    break FILE:LINE [block B] [thread T] [if EXPR], delete FILE:LINE, locals, where, frame N, threads, thread N, gpu, registers, \
    memory [--gpu] EXPR, array COUNT [--gpu] EXPR, gdb COMMAND, quit.";

/// `FILE:LINE [block B] [thread T] [if CONDITION]`
pub fn parse_breakpoint(text: &str) -> Result<Breakpoint, String> {
    let form = pattern(r"^(.+?):([1-9]\d{0,8})(?:\s+block\s+(\S+))?(?:\s+thread\s+(\S+))?(?:\s+if\s+(.+))?$");
    let parts = form
        .captures(text.trim())
        .ok_or_else(|| format!("\"{text}\" is not FILE:LINE [block B] [thread T] [if EXPR]"))?;
    let index = |group| parts.get(group).map(|text| text.as_str().parse().map(|Dim(index)| index)).transpose();
    let place = Breakpoint::at(normalised(&parts[1].replace('\\', "/")), parts[2].parse().unwrap_or(1));
    Ok(Breakpoint {
        block: index(3)?,
        thread: index(4)?,
        condition: parts.get(5).map_or("", |it| it.as_str()).into(),
        ..place
    })
}

/// A file may also be named by its whole path.
fn within(folder: &Path, breakpoint: Breakpoint) -> Result<Breakpoint, String> {
    let whole = Some(Path::new(&breakpoint.file))
        .filter(|path| path.is_absolute())
        .and_then(|path| dunce::canonicalize(path).ok());
    let plain = |path: &Path| path.to_string_lossy().replace('\\', "/");
    let file = whole.map_or(breakpoint.file.clone(), |whole| relative(&plain(&whole), &plain(folder)));
    if !folder.join(&file).is_file() {
        return Err(format!("The project has no file {file}"));
    }
    Ok(Breakpoint { file, ..breakpoint })
}

/// `None` to quit.
fn parse_command(line: &str, folder: &Path, breakpoints: &mut Vec<Breakpoint>) -> Result<Option<Command>, String> {
    fn split(text: &str) -> (&str, &str) {
        text.trim().split_once(char::is_whitespace).map_or((text.trim(), ""), |(word, rest)| (word, rest.trim()))
    }
    let number = |text: &str| text.parse::<u32>().map_err(|_| format!("\"{text}\" is not a number"));
    let location = |text: &str| Location {
        expression: text.trim_start_matches("--gpu ").into(),
        on_gpu: text.starts_with("--gpu "),
    };
    Ok(Some(match split(line) {
        ("quit" | "q", "") => return Ok(None),
        ("continue" | "c", "") => Command::Resume(Resume::Continue),
        ("next" | "n", "") => Command::Resume(Resume::Over),
        ("step" | "s", "") => Command::Resume(Resume::Into),
        ("finish", "") => Command::Resume(Resume::Out),
        ("until", place) => match within(folder, parse_breakpoint(place)?)? {
            it if it != Breakpoint::at(&*it.file, it.line) => {
                return Err("until takes only FILE:LINE; break takes more".into());
            }
            it => Command::Resume(Resume::To(Site { file: it.file.into(), line: it.line })),
        },
        ("print" | "p", expression) if !expression.is_empty() => Command::Print(expression.into()),
        ("across", rest) if !rest.is_empty() => Command::Across(Some(match split(rest) {
            ("warp", expression) if !expression.is_empty() => (expression.into(), Scope::Warp),
            ("block", expression) if !expression.is_empty() => (expression.into(), Scope::Block),
            _ => (rest.into(), Scope::Grid),
        })),
        ("focus", rest) => {
            let tidy = rest.replace(", ", ",");
            Command::Focus(Focus::Thread { block: split(&tidy).0.parse()?, thread: split(&tidy).1.parse()? })
        }
        (verb @ ("break" | "b" | "delete"), place) => {
            let new = within(folder, parse_breakpoint(place)?)?;
            breakpoints.retain(|old| (&old.file, old.line) != (&new.file, new.line));
            breakpoints.extend((verb != "delete").then_some(new));
            Command::SetBreakpoints(breakpoints.clone())
        }
        ("locals", "") => Command::Variables { watches: Vec::new(), expanded: Default::default() },
        ("where", "") => Command::Console("backtrace".into()),
        ("frame", level) => Command::Focus(Focus::Frame(number(level)?)),
        ("thread", id) => Command::Focus(Focus::HostThread(number(id)?)),
        ("threads", "") => Command::List(Topic::HostThreads),
        ("gpu", "") => Command::List(Topic::Gpu),
        ("registers", "") => Command::List(Topic::Registers),
        ("memory", rest) => Command::List(Topic::Memory(location(rest))),
        ("array", rest) => Command::Array(location(split(rest).1), number(split(rest).0)? as usize),
        ("gdb", rest) => Command::Console(rest.into()),
        _ => return Err(format!("\"{}\" is not a command", line.trim())),
    }))
}

/// Ends at `quit` or the end of input.
fn read_commands(
    ready: &Receiver<()>,
    commands: &Sender<Command>,
    folder: &Path,
    mut breakpoints: Vec<Breakpoint>,
    printer: &Printer,
) -> Option<()> {
    for () in ready {
        let command = loop {
            if io::stdin().is_terminal() {
                eprint!("(kernelpad) ");
            }
            let bytes = io::stdin().lock().split(b'\n').next()?.ok()?;
            match Some(encoding_rs::UTF_8.decode_with_bom_removal(&bytes).0)
                .filter(|line| !line.trim().is_empty())
                .map(|line| parse_command(&line, folder, &mut breakpoints))
            {
                Some(Ok(command)) => break command?,
                Some(Err(mistake)) => printer.finding(&refusal(&mistake, COMMANDS)),
                None => {}
            }
        };
        commands.send(command).ok()?;
    }
    None
}

pub fn debug(arguments: &Debug, sessions: &Sessions, printer: &Arc<Printer>) -> Result<u8> {
    let run = arguments.capture.of(arguments.start.request(arguments.program.request(&arguments.config)?, false)?)?;
    let folder = run.build.project.folder.clone();
    let breakpoints = arguments.breakpoints.iter().map(|it| within(&folder, it.clone())).collect::<Result<_, _>>();
    let breakpoints = breakpoints
        .map_err(|mistake| usage(format!("{mistake}."), "Give --break a path within the project's folder."))?;
    let (input, stdin) = unbounded();
    if let Some(path) = &arguments.stdin {
        std::fs::read(existing(path)?)
            .map_err(|cause| Failure::unreadable(path, cause))?
            .chunks(64 << 10)
            .for_each(|chunk| drop(input.send(chunk.to_vec())));
    }
    drop(input);
    let triggers = Triggers {
        main: !arguments.no_break_main,
        kernel_launch: arguments.break_on_launch,
        api_error: arguments.break_on_api_error,
    };
    let request = debug::Request { run, triggers, breakpoints, goal: None };

    let ((commands, incoming), (became_ready, ready)) = (unbounded(), unbounded());
    let (pausing, quit) = (Arc::new(AtomicBool::new(false)), Cancel::default());
    let (can_pause, pause) = (pausing.clone(), commands.clone());
    let job = super::job_with(printer, quit.clone(), move || {
        can_pause.swap(false, Ordering::Relaxed) && pause.send(Command::Pause).is_ok()
    });
    let session = arguments.program.place.target.session(sessions, &job)?;
    let (breakpoints, reader_printer) = (request.breakpoints.clone(), printer.clone());
    let has_quit = Cancel::default();
    let quitting = has_quit.clone();
    threads::spawn("debugger commands", move || {
        read_commands(&ready, &commands, &folder, breakpoints, &reader_printer);
        quitting.cancel();
        quit.cancel();
    });

    let shown = std::cell::RefCell::new(Reports::default());
    let report = |report: Report| {
        if matches!(report, Report::Running | Report::Ready) {
            pausing.store(matches!(report, Report::Running), Ordering::Relaxed);
        }
        if matches!(report, Report::Ready) {
            became_ready.send(()).ok();
        }
        shown.borrow_mut().print(report, printer).ok();
    };
    let status = arguments.capture.recorded(printer, || {
        debug::debug(&session, request, &Link { commands: incoming, report: &report, stdin }, &job)
    })?;
    Ok(if status == INTERRUPTED && has_quit.check().is_err() { 0 } else { status })
}
