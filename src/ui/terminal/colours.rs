//! The colours that a program asks for, in the window's theme.

use alacritty_terminal::term::cell::Flags;
use alacritty_terminal::vte::ansi::{Color, NamedColor};
use egui::Color32;

use crate::ui::theme::Palette;
use crate::workbench::terminals::console_line::Style;

pub struct Colours {
    pub text: Color32,
    /// It is transparent where none was asked for.
    pub background: Color32,
}

impl Colours {
    /// `plain_text` is for text that has no colour of its own.
    pub fn of(style: Style, plain_text: Color32, palette: &Palette) -> Self {
        let mut text = resolve(style.foreground, palette).unwrap_or(plain_text);
        let mut background = resolve(style.background, palette);
        if style.flags.contains(Flags::INVERSE) {
            text = background.replace(text).unwrap_or(palette.well);
        }
        let behind = background.unwrap_or(palette.well);
        if style.flags.contains(Flags::HIDDEN) {
            text = behind;
        } else if style.flags.contains(Flags::DIM) {
            text = text.lerp_to_gamma(behind, 0.4);
        }
        Self { text, background: background.unwrap_or(Color32::TRANSPARENT) }
    }
}

/// Returns `None` for the terminal's own text and background.
fn resolve(colour: Color, palette: &Palette) -> Option<Color32> {
    match colour {
        Color::Spec(colour) => Some(Color32::from_rgb(colour.r, colour.g, colour.b)),
        Color::Named(name) if name <= NamedColor::BrightWhite => Some(palette.terminal[name as usize]),
        Color::Named(_) => None,
        Color::Indexed(index @ ..16) => Some(palette.terminal[usize::from(index)]),
        // xterm's cube of six levels of red, green and blue, and then its greys.
        Color::Indexed(index @ ..232) => {
            let levels = [0, 95, 135, 175, 215, 255];
            let index = usize::from(index - 16);
            Some(Color32::from_rgb(levels[index / 36], levels[index / 6 % 6], levels[index % 6]))
        }
        Color::Indexed(index) => Some(Color32::from_gray(8 + 10 * (index - 232))),
    }
}
