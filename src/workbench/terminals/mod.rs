//! The project's terminals, and what the Console shares with them: colours and links.

pub mod console_line;
pub mod emulator;
pub mod links;
mod local;
mod terminal;

use crossbeam_channel::unbounded;
pub use terminal::Terminal;

use super::editor::Editor;
use super::files::Files;
use super::runs::Runs;
use super::shared::{Shared, Tone};
use super::tabs::Tab;
use super::workers::{Pending, take_finished};
use crate::finding::{Code, Finding, Result};
use crate::job::{Event, Job};
use crate::remote::pty::Size;
use crate::remote::send;

/// Until the panel has measured itself.
const FIRST_SIZE: Size = Size { rows: 24, columns: 80 };

/// Those without a terminal's number act on the shown one.
pub enum TerminalAction {
    /// Shows the tab and gives it the keyboard, with a first shell if there is none.
    Focus,
    /// Gives the keyboard back to the editor.
    Leave,
    /// Opens a shell on the named target, or else on the chosen one.
    Open(Option<String>),
    Show(u64),
    Close(u64),
    /// Opens a new shell in place of one that has ended.
    Reopen,
    Type(Vec<u8>),
    /// Sends what the mouse or the focus did, which unlike typing does not scroll.
    Report(Vec<u8>),
    Resize(Size),
}

#[derive(Default)]
pub struct Terminals {
    open: Vec<Terminal>,
    shown: u64,
    opened: u64,
    /// Goes up each time that the shown terminal is to take the keyboard.
    focus_requests: u64,
    /// Ends with what it has to warn of.
    sending: Option<Pending<Vec<Finding>>>,
}

impl Terminals {
    pub fn all(&self) -> &[Terminal] {
        &self.open
    }

    pub fn shown(&self) -> Option<&Terminal> {
        self.open.iter().find(|terminal| terminal.number == self.shown)
    }

    pub fn focus_requests(&self) -> u64 {
        self.focus_requests
    }

    pub(super) fn is_uploading(&self) -> bool {
        self.sending.is_some() || self.open.iter().any(Terminal::is_opening)
    }

    pub(super) fn act(
        &mut self,
        action: TerminalAction,
        files: &Files,
        editor: &mut Editor,
        runs: &Runs,
        shared: &mut Shared,
    ) -> Result<()> {
        let is_building = runs.is_building();
        let shown = self.open.iter_mut().find(|terminal| terminal.number == self.shown);
        match (action, shown) {
            (TerminalAction::Focus, Some(_)) => self.show(self.shown, shared),
            (TerminalAction::Focus, None) => self.add(None, files, is_building, shared)?,
            (TerminalAction::Leave, _) => editor.take_focus(),
            (TerminalAction::Open(target), _) => self.add(target, files, is_building, shared)?,
            (TerminalAction::Show(number), _) => self.show(number, shared),
            (TerminalAction::Close(number), _) => {
                self.close(number, shared);
                self.focus_requests += 1;
            }
            (TerminalAction::Reopen, Some(terminal)) if terminal.has_ended() => {
                terminal.open(files.project().cloned(), is_building, shared)?;
                self.focus_requests += 1;
            }
            (TerminalAction::Type(keys), Some(terminal)) => {
                terminal.scroll_to_end();
                terminal.send(keys);
            }
            (TerminalAction::Report(report), Some(terminal)) => terminal.send(report),
            (TerminalAction::Resize(size), Some(terminal)) => terminal.resize(size),
            _ => {}
        }
        Ok(())
    }

    fn add(&mut self, target: Option<String>, files: &Files, is_building: bool, shared: &mut Shared) -> Result<()> {
        let target = target.unwrap_or_else(|| shared.targets.current().name);
        let size = self.shown().map_or(FIRST_SIZE, |terminal| terminal.size);
        self.opened += 1;
        let mut terminal = Terminal::new(self.opened, target, size, shared);
        terminal.open(files.project().cloned(), is_building, shared)?;
        self.open.push(terminal);
        self.show(self.opened, shared);
        Ok(())
    }

    fn show(&mut self, number: u64, shared: &mut Shared) {
        self.shown = number;
        self.focus_requests += 1;
        shared.tabs.show(Tab::TERMINAL);
    }

    fn close(&mut self, number: u64, shared: &mut Shared) {
        let Some(index) = self.open.iter().position(|terminal| terminal.number == number) else { return };
        if self.open.remove(index).is_opening() {
            shared.set_status_if_idle(Tone::Neutral, "Ready");
        }
        if self.shown == number
            && let Some(neighbour) = self.open.get(index).or(self.open.last())
        {
            self.shown = neighbour.number;
        }
    }

    /// The project's files have changed on this computer.
    pub(super) fn note_change(&mut self) {
        for terminal in &mut self.open {
            terminal.is_copy_stale = true;
        }
    }

    pub(super) fn catch_up(&mut self, shared: &mut Shared) {
        let mut left = Vec::new();
        for terminal in &mut self.open {
            if !terminal.catch_up(shared) {
                left.push(terminal.number);
            }
        }
        for number in left {
            self.close(number, shared);
        }
        match take_finished(&mut self.sending) {
            Some(Ok(findings)) => findings.into_iter().for_each(|finding| shared.offer_notice(finding)),
            // The terminal itself says so.
            Some(Err(failure)) if failure.code == Code::LinkLost => {}
            Some(Err(failure)) => shared.report(Err(failure)),
            None => {}
        }
    }

    pub(super) fn follow_up(&mut self, files: &Files, runs: &Runs, shared: &Shared) {
        let is_tab_shown = shared.tabs.is_shown(Tab::TERMINAL);
        let is_light = shared.preferences.workspace().light_theme;
        for terminal in &self.open {
            terminal.emulator.follow_window(is_tab_shown && terminal.number == self.shown, is_light);
        }
        if is_tab_shown && !runs.is_building() && self.sending.is_none() {
            self.send_changes(files, shared);
        }
    }

    /// Whoever saves a file and types `make` expects the saved file to be built.
    fn send_changes(&mut self, files: &Files, shared: &Shared) {
        let shown = self.open.iter_mut().find(|terminal| terminal.number == self.shown && terminal.is_copy_stale);
        let Some(terminal) = shown else { return };
        let Some(session) = terminal.session.upgrade() else { return };
        let Some(project) = files.project().cloned() else { return };
        terminal.is_copy_stale = false;
        self.sending = Some(shared.workers.start("send project", move |cancel| {
            let (sender, findings) = unbounded();
            let job = Job::new(cancel.clone(), move |event| {
                if let Event::Finding(finding) = event {
                    sender.send(finding).ok();
                }
            });
            send::send(&session, &project, &job)?;
            Ok(findings.try_iter().collect())
        }));
    }
}
