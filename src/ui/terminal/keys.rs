//! The bytes that xterm sends for a key, the mouse and a paste.

use alacritty_terminal::term::TermMode;
use egui::{Key, Modifiers};

/// Returns `None` for a key that types text, since that comes in an event of its own.
pub fn of_key(key: Key, modifiers: Modifiers, mode: TermMode) -> Option<Vec<u8>> {
    let Modifiers { shift, alt, ctrl, .. } = modifiers;
    let held = 1 + u8::from(shift) + 2 * u8::from(alt) + 4 * u8::from(ctrl);
    let is_function_key = matches!(key, Key::F1 | Key::F2 | Key::F3 | Key::F4);
    let sequence = match (final_letter(key), key_number(key)) {
        (Some(letter), _) if held > 1 => format!("\x1b[1;{held}{letter}"),
        (Some(letter), _) if is_function_key || mode.contains(TermMode::APP_CURSOR) => format!("\x1bO{letter}"),
        (Some(letter), _) => format!("\x1b[{letter}"),
        (_, Some(number)) if held > 1 => format!("\x1b[{number};{held}~"),
        (_, Some(number)) => format!("\x1b[{number}~"),
        _ if key == Key::Tab && shift => "\x1b[Z".into(),
        _ => {
            let code = control_code(key, ctrl)?;
            return Some(if alt { vec![0x1b, code] } else { vec![code] });
        }
    };
    Some(sequence.into())
}

fn final_letter(key: Key) -> Option<char> {
    Some(match key {
        Key::ArrowUp => 'A',
        Key::ArrowDown => 'B',
        Key::ArrowRight => 'C',
        Key::ArrowLeft => 'D',
        Key::Home => 'H',
        Key::End => 'F',
        Key::F1 => 'P',
        Key::F2 => 'Q',
        Key::F3 => 'R',
        Key::F4 => 'S',
        _ => return None,
    })
}

fn key_number(key: Key) -> Option<u8> {
    Some(match key {
        Key::Insert => 2,
        Key::Delete => 3,
        Key::PageUp => 5,
        Key::PageDown => 6,
        Key::F5 => 15,
        Key::F6 => 17,
        Key::F7 => 18,
        Key::F8 => 19,
        Key::F9 => 20,
        Key::F10 => 21,
        Key::F11 => 23,
        Key::F12 => 24,
        _ => return None,
    })
}

fn control_code(key: Key, ctrl: bool) -> Option<u8> {
    Some(match key {
        Key::Enter => b'\r',
        Key::Tab => b'\t',
        Key::Escape => 0x1b,
        Key::Backspace if ctrl => 0x08,
        Key::Backspace => 0x7f,
        _ if !ctrl => return None,
        Key::Space | Key::Num2 => 0,
        Key::OpenBracket | Key::Num3 => 0x1b,
        Key::Backslash | Key::Num4 => 0x1c,
        Key::CloseBracket | Key::Num5 => 0x1d,
        Key::Num6 => 0x1e,
        Key::Slash | Key::Minus | Key::Num7 => 0x1f,
        _ => match key.name().as_bytes() {
            [letter @ b'A'..=b'Z'] => letter - b'A' + 1,
            _ => return None,
        },
    })
}

/// Control characters are left out, so that pasted text cannot end the paste early and pass for typing.
pub fn of_paste(text: &str, mode: TermMode) -> Vec<u8> {
    let mut text = text.replace("\r\n", "\r").replace('\n', "\r");
    text.retain(|letter| !letter.is_control() || matches!(letter, '\r' | '\t'));
    if mode.contains(TermMode::BRACKETED_PASTE) { format!("\x1b[200~{text}\x1b[201~").into() } else { text.into() }
}

/// xterm's numbers for what the mouse does. The left, middle and right buttons are 0, 1 and 2.
pub const NO_BUTTON: u8 = 3;
pub const MOVED: u8 = 32;
pub const WHEEL_UP: u8 = 64;
pub const WHEEL_DOWN: u8 = 65;

pub struct MouseReport {
    pub code: u8,
    pub is_release: bool,
    pub modifiers: Modifiers,
    /// These count from 0.
    pub row: usize,
    pub column: usize,
}

impl MouseReport {
    pub fn bytes(&self, mode: TermMode) -> Vec<u8> {
        let held = 8 * u8::from(self.modifiers.alt) + 16 * u8::from(self.modifiers.ctrl);
        if mode.contains(TermMode::SGR_MOUSE) {
            let end = if self.is_release { 'm' } else { 'M' };
            return format!("\x1b[<{};{};{}{end}", self.code + held, self.column + 1, self.row + 1).into();
        }
        // The older form has one byte for each number.
        let code = if self.is_release { NO_BUTTON } else { self.code };
        match (u8::try_from(33 + self.column), u8::try_from(33 + self.row)) {
            (Ok(column), Ok(row)) => vec![0x1b, b'[', b'M', 32 + code + held, column, row],
            _ => Vec::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(target_os = "linux")]
    fn keys_are_those_of_the_terminfo_entry() {
        let plain = Modifiers::NONE;
        for (name, key, modifiers) in [
            ("kcuu1", Key::ArrowUp, plain),
            ("kcub1", Key::ArrowLeft, plain),
            ("khome", Key::Home, plain),
            ("kend", Key::End, plain),
            ("kdch1", Key::Delete, plain),
            ("kich1", Key::Insert, plain),
            ("knp", Key::PageDown, plain),
            ("kbs", Key::Backspace, plain),
            ("kcbt", Key::Tab, Modifiers::SHIFT),
            ("kRIT", Key::ArrowRight, Modifiers::SHIFT),
            ("kLFT5", Key::ArrowLeft, Modifiers::CTRL),
            ("kDC3", Key::Delete, Modifiers::ALT),
            ("kf1", Key::F1, plain),
            ("kf5", Key::F5, plain),
            ("kf10", Key::F10, plain),
            ("kf12", Key::F12, plain),
            ("kf14", Key::F2, Modifiers::SHIFT),
        ] {
            let expected = std::process::Command::new("tput").args(["-Txterm-256color", name]).output().unwrap();
            assert_eq!(of_key(key, modifiers, TermMode::APP_CURSOR), Some(expected.stdout), "{name}");
        }
    }

    #[test]
    fn a_paste_cannot_end_itself() {
        assert_eq!(of_paste("a\x1b[201~\x03b\r\nc\n", TermMode::BRACKETED_PASTE), b"\x1b[200~a[201~b\rc\r\x1b[201~");
    }
}
