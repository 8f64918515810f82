//! The screen of one terminal, kept by alacritty_terminal. Its shell's thread writes to it, and the window draws it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use alacritty_terminal::Term;
use alacritty_terminal::event::{Event, EventListener};
use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::sync::FairMutex;
use alacritty_terminal::term::{Config, Osc52, TermMode};
use alacritty_terminal::vte::ansi::{NamedColor, Processor, Rgb, Timeout};
use crossbeam_channel::Sender;

use crate::remote::pty::{Request, Size};
use crate::words::printable;
use crate::workbench::workers::Workers;

const SCROLLBACK_LINES: usize = 10_000;
/// The window may wait for this much output to be read, and no more.
const BYTES_PER_LOCK: usize = 2048;
/// A program that floods the terminal with questions gets only some answers.
const MOST_WAITING_ANSWERS: usize = 1000;

pub type Screen = Term<Listener>;
pub type Parser = Processor<NeverHeldBack>;

/// A program may ask for its output to be held back until a picture is whole. That is not done, so no timer is needed.
#[derive(Default)]
pub struct NeverHeldBack;

impl Timeout for NeverHeldBack {
    fn set_timeout(&mut self, _: Duration) {}

    fn clear_timeout(&mut self) {}

    fn pending_timeout(&self) -> bool {
        false
    }
}

impl Dimensions for Size {
    fn total_lines(&self) -> usize {
        self.screen_lines()
    }

    fn screen_lines(&self) -> usize {
        self.rows.into()
    }

    fn columns(&self) -> usize {
        self.columns.into()
    }
}

/// All that output can do beyond the screen: it gets answers about the terminal itself. It cannot reach the
/// clipboard or the window's title, and opens nothing.
#[derive(Clone)]
pub struct Listener {
    answers: Sender<Request>,
    workers: Workers,
    is_shown: Arc<AtomicBool>,
    is_light: Arc<AtomicBool>,
}

impl Listener {
    fn answer(&self, text: String) {
        if self.answers.len() < MOST_WAITING_ANSWERS {
            self.answers.send(Request::Keys(text.into())).ok();
        }
    }
}

impl EventListener for Listener {
    fn send_event(&self, event: Event) {
        match event {
            Event::PtyWrite(text) => self.answer(text),
            // vim and others ask this to choose between their light and dark colours.
            Event::ColorRequest(index, format) if index >= NamedColor::Foreground as usize => {
                let is_background = index == NamedColor::Background as usize;
                let level = if is_background == self.is_light.load(Ordering::Relaxed) { 0xff } else { 0x17 };
                self.answer(format(Rgb { r: level, g: level, b: level }));
            }
            Event::Wakeup if self.is_shown.load(Ordering::Relaxed) => self.workers.wake(),
            _ => {}
        }
    }
}

#[derive(Clone)]
pub struct Emulator {
    pub screen: Arc<FairMutex<Screen>>,
    pub(super) listener: Listener,
}

impl Emulator {
    pub(super) fn new(size: Size, answers: Sender<Request>, workers: &Workers) -> Self {
        let listener =
            Listener { answers, workers: workers.clone(), is_shown: Arc::default(), is_light: Arc::default() };
        let config = Config { scrolling_history: SCROLLBACK_LINES, osc52: Osc52::Disabled, ..Config::default() };
        Self { screen: Arc::new(FairMutex::new(Term::new(config, &size, listener.clone()))), listener }
    }

    /// Output to a terminal that is not shown costs the window no frames.
    pub(super) fn follow_window(&self, is_shown: bool, is_light: bool) {
        self.listener.is_light.store(is_light, Ordering::Relaxed);
        let was_shown = self.listener.is_shown.swap(is_shown, Ordering::Relaxed);
        if is_shown && !was_shown {
            self.listener.workers.wake();
        }
    }

    pub(super) fn write(&self, parser: &mut Parser, output: &[u8]) {
        for part in output.chunks(BYTES_PER_LOCK) {
            parser.advance(&mut *self.screen.lock(), part);
        }
        self.listener.send_event(Event::Wakeup);
    }

    /// Undoes what a full-screen program may have left switched on, and writes a line of Kernelpad's own.
    pub(super) fn announce(&self, message: &str) {
        let mut text = String::new();
        if self.screen.lock().mode().contains(TermMode::ALT_SCREEN) {
            text += "\x1b[?1049l";
        }
        // Cursor keys, the mouse, focus and paste reports off; then wrapping, the cursor, the whole screen, ASCII.
        text += "\x1b[?1;1000;1002;1003;1004;1006;2004l\x1b[?7;25h\x1b7\x1b[r\x1b8\x1b(B\x0f";
        text += &format!("\x1b[0;33m\r\n\x1b[J{}\x1b[0m\r\n", printable(message));
        self.write(&mut Parser::new(), text.as_bytes());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answers_to(output: &str) -> String {
        let (sender, answers) = crossbeam_channel::unbounded();
        let emulator = Emulator::new(Size { rows: 5, columns: 20 }, sender, &Workers::new(|| ()).0);
        emulator.write(&mut Parser::new(), output.as_bytes());
        let text_of = |answer| match answer {
            Request::Keys(keys) => String::from_utf8(keys).unwrap(),
            Request::Resize(_) => unreachable!(),
        };
        answers.try_iter().map(text_of).collect()
    }

    #[test]
    fn output_gets_answers_only_about_the_terminal() {
        assert_eq!(answers_to("ab\x1b[6n"), "\x1b[1;3R");
        assert_eq!(answers_to("\x1b]11;?\x07"), "\x1b]11;rgb:1717/1717/1717\x07");
        // The clipboard, and a title that would be typed back as a command.
        assert_eq!(answers_to("\x1b]52;c;aGk=\x07\x1b]52;c;?\x07\x1b]2;rm x\x07\x1b[21t"), "");
    }
}
