//! One terminal: its screen, and the shell behind it. The screen outlasts a lost link.

use std::sync::{Arc, Weak};

use alacritty_terminal::grid::Scroll;
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};

use super::emulator::{Emulator, Parser};
use super::local;
use crate::cancel::Cancel;
use crate::finding::{Code, Result};
use crate::project::Project;
use crate::remote::Session;
use crate::remote::pty::{Pty, Request, Size, Start};
use crate::threads::catch_panic;
use crate::workbench::shared::Shared;
use crate::workbench::task_handle::TaskHandle;
use crate::workbench::tasks::Role;

enum State {
    Opening(TaskHandle<Pty>),
    Running(RunningShell),
    Ended,
}

/// Dropping it hangs up on the shell.
struct RunningShell {
    exit_status: Receiver<Result<u8>>,
    cancel: Cancel,
}

impl Drop for RunningShell {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

pub struct Terminal {
    /// Counts from 1 in each project.
    pub number: u64,
    pub target: String,
    pub emulator: Emulator,
    pub size: Size,
    state: State,
    /// What is typed while the shell opens waits here.
    requests: Sender<Request>,
    waiting_requests: Receiver<Request>,
    /// The session whose copy of the project the shell is in.
    pub(super) session: Weak<Session>,
    /// Whether the project has changed since it was sent there.
    pub(super) is_copy_stale: bool,
}

impl Terminal {
    pub(super) fn new(number: u64, target: String, size: Size, shared: &Shared) -> Self {
        let (requests, waiting_requests) = unbounded();
        Self {
            number,
            target,
            emulator: Emulator::new(size, requests.clone(), &shared.workers),
            size,
            state: State::Ended,
            requests,
            waiting_requests,
            session: Weak::new(),
            is_copy_stale: false,
        }
    }

    pub fn is_opening(&self) -> bool {
        matches!(self.state, State::Opening(_))
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.state, State::Ended)
    }

    /// Starts a shell. While the project is being built it is not sent, since that would wait for the build.
    pub(super) fn open(&mut self, project: Option<Project>, is_building: bool, shared: &mut Shared) -> Result<()> {
        let target = shared.targets.named(&self.target)?;
        // What was typed to a shell that had gone must not reach the next.
        while self.waiting_requests.try_recv().is_ok() {}
        let size = self.size;
        if target.is_preview() {
            let folder = project.map(|project| project.folder);
            self.serve(shared, move |emulator, requests, cancel| {
                local::serve(folder, size, emulator, requests, cancel).map(|()| 0)
            });
            return Ok(());
        }
        self.is_copy_stale = is_building;
        let start = Start { project, sends_project: !is_building, size };
        self.state = State::Opening(TaskHandle::start(shared, "open terminal", Role::Side, target, move |task| {
            Pty::open(task.sessions, task.target, &start, task.job)
        }));
        Ok(())
    }

    /// A shell is not a task: it may stay for days, and Stop is not meant for it.
    fn serve(
        &mut self,
        shared: &Shared,
        serve: impl FnOnce(&Emulator, Receiver<Request>, &Cancel) -> Result<u8> + Send + 'static,
    ) {
        let (sender, exit_status) = bounded(1);
        let cancel = Cancel::default();
        self.state = State::Running(RunningShell { exit_status, cancel: cancel.clone() });
        let emulator = self.emulator.clone();
        let requests = self.waiting_requests.clone();
        let workers = shared.workers.clone();
        shared.workers.spawn_service("terminal", move || {
            sender.send(catch_panic(|| serve(&emulator, requests, &cancel))).ok();
            workers.wake();
            Ok(())
        });
    }

    pub(super) fn send(&self, keys: Vec<u8>) {
        if !self.has_ended() {
            self.requests.send(Request::Keys(keys)).ok();
        }
    }

    pub(super) fn scroll_to_end(&self) {
        self.emulator.screen.lock().scroll_display(Scroll::Bottom);
    }

    pub(super) fn resize(&mut self, size: Size) {
        self.size = size;
        self.emulator.screen.lock().resize(size);
        self.requests.send(Request::Resize(size)).ok();
    }

    /// Returns false once the user has left the shell, and the terminal is to close.
    pub(super) fn catch_up(&mut self, shared: &mut Shared) -> bool {
        match &self.state {
            State::Opening(task) => {
                if let Some(opened) = task.outcome(shared) {
                    self.take_opened(opened, shared);
                }
            }
            State::Running(shell) => match shell.exit_status.try_recv() {
                Ok(Ok(0)) => return false,
                Ok(Ok(status)) => {
                    self.end(&format!("The shell ended with status {status}. Press Enter for a new one."))
                }
                Ok(Err(failure)) if matches!(failure.code, Code::LinkLost | Code::Suspended) => {
                    self.end(&format!("The connection to {} was lost. Press Enter to reconnect.", self.target));
                }
                Ok(Err(failure)) => self.end(&format!("{} Press Enter to try again.", failure.message)),
                Err(_) => {}
            },
            State::Ended => {}
        }
        true
    }

    fn take_opened(&mut self, opened: Result<Pty>, shared: &mut Shared) {
        let pty = match opened {
            Ok(pty) => pty,
            Err(failure) => {
                self.end(&format!("{} Press Enter to try again.", failure.message));
                return shared.report(Err(failure));
            }
        };
        if shared.tasks.foreground().is_none() {
            shared.set_ready();
        }
        self.session = pty.session().as_ref().map_or_else(Weak::new, Arc::downgrade);
        self.serve(shared, move |emulator, requests, cancel| {
            let mut parser = Parser::new();
            pty.serve(requests, cancel, |output| emulator.write(&mut parser, output))
        });
    }

    fn end(&mut self, message: &str) {
        self.state = State::Ended;
        self.session = Weak::new();
        self.emulator.announce(message);
        self.scroll_to_end();
    }
}
