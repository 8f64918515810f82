//! A shell in a terminal on a target. `native/terminal/terminal.cpp` is the other end.

use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::{Receiver, select, select_biased, unbounded};

use super::{Session, Sessions, send, sync};
use crate::cancel::Cancel;
use crate::config::target::Target;
use crate::finding::{Code, Failure, Finding, Result, Severity};
use crate::hash::key_of;
use crate::host::{Chunk, Host, Input, RemotePath, Script, Shell};
use crate::job::{Event, Job};
use crate::project::Project;
use crate::threads;

const SOURCE: &str = include_str!("../../native/terminal/terminal.cpp");
const TOOLKIT_SCRIPT: &str = include_str!("../../native/scripts/toolkit.sh");
/// The target hangs up after a minute without one.
const HEARTBEAT: Duration = Duration::from_secs(5);
/// The target sends at most 32 KiB ahead of the receipts.
const BYTES_PER_RECEIPT: usize = 8 << 10;
/// A long paste goes in parts, so that receipts can pass it.
const LONGEST_KEYS: usize = 16 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Size {
    pub rows: u16,
    pub columns: u16,
}

pub enum Request {
    Keys(Vec<u8>),
    Resize(Size),
}

/// Where a shell is to start.
pub struct Start {
    pub project: Option<Project>,
    /// Whether the project is sent first, which has to wait for any build of it.
    pub sends_project: bool,
    pub size: Size,
}

/// What keeps the connection open.
enum Login {
    Session(Arc<Session>),
    /// To a target that cannot build. A shell is what its user needs to mend that.
    Bare(Box<dyn Host>),
}

pub struct Pty {
    shell: Shell,
    login: Login,
}

impl Pty {
    pub fn open(sessions: &Sessions, target: &Target, start: &Start, job: &Job) -> Result<Self> {
        let login = log_in(sessions, target, job)?;
        let mut folder = ".".to_owned();
        let mut toolkit = "";
        let mut programs = RemotePath::default();
        let host = match &login {
            Login::Session(session) => {
                toolkit = session.machine.toolkit_programs();
                if let Some(project) = &start.project {
                    folder = prepare_copy(session, project, start.sends_project, job)?;
                    programs = sync::programs_folder(session, project);
                }
                &*session.host
            }
            Login::Bare(host) => &**host,
        };
        // Behind a prefix there may be another system, with other libraries.
        let key = key_of([SOURCE].into_iter().chain(target.prefix.iter().map(String::as_str)));
        let program = RemotePath::new(sessions.remote_folder(target)).join(&format!("kernelpad-terminal-{key}"));
        let bash_start = [TOOLKIT_SCRIPT, include_str!("../../native/terminal/start.bash")].concat();
        let Size { rows, columns } = start.size;

        let mut script = Script::new(TOOLKIT_SCRIPT);
        script.append(&Script::new(include_str!("../../native/scripts/terminal.sh")));
        script.call("choose_shell", [toolkit, &bash_start, programs.as_str()]);
        script.call("open_terminal", [program.as_str(), SOURCE, &folder, &rows.to_string(), &columns.to_string()]);
        Ok(Self { shell: Shell::start(host, &script, &job.cancel)?, login })
    }

    /// The session whose copy of the project the shell has started in.
    pub fn session(&self) -> Option<Arc<Session>> {
        match &self.login {
            Login::Session(session) => Some(session.clone()),
            Login::Bare(_) => None,
        }
    }

    /// Hands the terminal's output to `show` until the shell ends, and returns its exit status.
    /// The target waits for `show`, so a flood comes only as fast as it is shown.
    pub fn serve(mut self, requests: Receiver<Request>, cancel: &Cancel, mut show: impl FnMut(&[u8])) -> Result<u8> {
        let (receipts, receipts_to_send) = unbounded();
        if let Some(input) = self.shell.take_input() {
            let cancel = cancel.clone();
            threads::spawn("terminal input", move || send_requests(&input, &requests, &receipts_to_send, &cancel));
        }
        let mut unconfirmed = 0;
        let mut status = None;
        let mut stderr = Vec::new();
        loop {
            let chunk = select_biased! {
                recv(cancel.signal()) -> _ => return Err(Failure::cancelled()),
                recv(self.shell.chunks()) -> chunk => chunk.ok(),
            };
            if let Some(Chunk::Stderr(bytes)) = &chunk {
                stderr.drain(..stderr.len().saturating_sub(100));
                stderr.extend(bytes);
                status = exit_status(&stderr).or(status);
            }
            let Some(bytes) = self.shell.absorb(chunk)? else {
                return status.ok_or_else(|| self.shell.failure("keep a terminal open"));
            };
            show(&bytes);
            unconfirmed += bytes.len();
            if unconfirmed >= BYTES_PER_RECEIPT {
                receipts.send(std::mem::take(&mut unconfirmed)).ok();
            }
        }
    }
}

fn exit_status(stderr: &[u8]) -> Option<u8> {
    String::from_utf8_lossy(stderr).rsplit_once("KERNELPAD-STATUS ")?.1.split_once('\n')?.0.parse().ok()
}

fn log_in(sessions: &Sessions, target: &Target, job: &Job) -> Result<Login> {
    let failure = match sessions.get(target, job) {
        Ok(session) => return Ok(Login::Session(session)),
        Err(failure) => failure,
    };
    let mut plainer = target.clone();
    match failure.code {
        Code::NoToolkit => {}
        Code::SetupFailed => plainer.setup.clear(),
        _ => return Err(failure),
    }
    let host = sessions.enter(&plainer, job)?;
    warn(failure, "The shell starts in the home folder.", job);
    Ok(Login::Bare(host))
}

/// Returns the project's folder on the target. A project that cannot be sent still gets its shell.
fn prepare_copy(session: &Session, project: &Project, sends: bool, job: &Job) -> Result<String> {
    if sends {
        job.emit(Event::Stage(format!("Sending the project to {}", session.target.name)));
        match send::send(session, project, job) {
            Ok(sent) => return Ok(sent.folder),
            Err(failure) if failure.is_cancelled() || !session.host.is_alive() => return Err(failure),
            Err(failure) => warn(failure, "The shell has the project as it was last sent.", job),
        }
    }
    let folder = sync::copy_folder(session, project, &job.cancel);
    Ok(folder.unwrap_or_else(|_| sync::project_folder(session, project).join("src")).to_string())
}

fn warn(failure: Failure, consequence: &str, job: &Job) {
    let message = format!("{} {consequence}", failure.message);
    job.emit(Event::Finding(Finding { severity: Severity::Warning, message, ..failure.into() }));
}

/// Ends when `receipts` closes, and so closes the script's stdin.
fn send_requests(
    input: &Input,
    requests: &Receiver<Request>,
    receipts: &Receiver<usize>,
    cancel: &Cancel,
) -> Option<()> {
    let send = |bytes: Vec<u8>| input.send(bytes, cancel).ok();
    let confirm = |count: usize| send(format!("received {count}\n").into());
    loop {
        let request = select! {
            recv(receipts) -> count => {
                confirm(count.ok()?)?;
                continue;
            },
            recv(requests) -> request => request.ok()?,
            default(HEARTBEAT) => {
                confirm(0)?;
                continue;
            },
        };
        match request {
            Request::Resize(Size { rows, columns }) => send(format!("size {rows} {columns}\n").into())?,
            Request::Keys(keys) => {
                for part in keys.chunks(LONGEST_KEYS) {
                    send([format!("keys {}\n", part.len()).as_bytes(), part].concat())?;
                    receipts.try_iter().try_for_each(confirm)?;
                }
            }
        }
    }
}
