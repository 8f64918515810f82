//! Reads a line of a program's output as a terminal would, with its colours and what `\r` has overwritten.

use alacritty_terminal::Term;
use alacritty_terminal::event::VoidListener;
use alacritty_terminal::index::{Column, Line};
use alacritty_terminal::term::cell::{Cell, Flags, LineLength};
use alacritty_terminal::term::{Config, Osc52};
use alacritty_terminal::vte::ansi::{Color, Handler};

use super::emulator::Parser;
use crate::remote::pty::Size;

const COLUMNS: u16 = 2000;
/// Only so much of a line is read in each frame. A progress line may have been rewritten a million times.
const LONGEST_READ: usize = 16 << 10;
/// Of the lines above, this many with escape sequences are read to learn the style that they leave on.
const MOST_EARLIER_LINES: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Style {
    pub foreground: Color,
    pub background: Color,
    pub flags: Flags,
}

impl Style {
    pub fn of(cell: &Cell) -> Self {
        let layout = Flags::WIDE_CHAR | Flags::WIDE_CHAR_SPACER | Flags::LEADING_WIDE_CHAR_SPACER | Flags::WRAPLINE;
        Self { foreground: cell.fg, background: cell.bg, flags: cell.flags - layout }
    }
}

impl Default for Style {
    fn default() -> Self {
        Self::of(&Cell::default())
    }
}

/// Adds the text of a cell. The second half of a wide character has none.
pub fn push_text(text: &mut String, cell: &Cell) {
    if cell.flags.intersects(Flags::WIDE_CHAR_SPACER | Flags::LEADING_WIDE_CHAR_SPACER) {
        return;
    }
    text.push(if cell.c == '\t' { ' ' } else { cell.c });
    text.extend(cell.zerowidth().unwrap_or_default().iter().take(8));
}

/// A terminal of one long row.
pub struct LineReader {
    screen: Term<VoidListener>,
    parser: Parser,
}

impl Default for LineReader {
    fn default() -> Self {
        let config = Config { scrolling_history: 0, osc52: Osc52::Disabled, ..Config::default() };
        Self { screen: Term::new(config, &Size { rows: 1, columns: COLUMNS }, VoidListener), parser: Parser::new() }
    }
}

impl LineReader {
    /// Returns the style that is on after some lines, which are given from the last backwards.
    pub fn style_after<'a>(&mut self, earlier: impl Iterator<Item = &'a str>) -> Style {
        let has_sequence = |line: &&str| part_to_read(line).contains('\x1b');
        let styling: Vec<_> = earlier.filter(has_sequence).take(MOST_EARLIER_LINES).collect();
        let mut style = Style::default();
        for line in styling.into_iter().rev() {
            self.write(line, &mut style);
        }
        style
    }

    /// Returns the line as stretches of one style. `style` is the one that is on before it, and then after it.
    pub fn read(&mut self, line: &str, style: &mut Style) -> Vec<(Style, String)> {
        self.write(line, style);
        let grid = self.screen.grid();
        let row = &grid[Line(0)];
        let length = row.line_length().max(grid.cursor.point.column);
        let is_cut = length.0 >= usize::from(COLUMNS) - 1;
        let mut stretches: Vec<(Style, String)> = Vec::new();
        for cell in &row[..length.min(Column(usize::from(COLUMNS) - 2))] {
            if stretches.last().is_none_or(|(style, _)| *style != Style::of(cell)) {
                stretches.push((Style::of(cell), String::new()));
            }
            if let Some((_, text)) = stretches.last_mut() {
                push_text(text, cell);
            }
        }
        if is_cut {
            stretches.push((Style::default(), "…".into()));
        }
        stretches
    }

    fn write(&mut self, line: &str, style: &mut Style) {
        self.screen.reset_state();
        let pen = &mut self.screen.grid_mut().cursor.template;
        pen.fg = style.foreground;
        pen.bg = style.background;
        pen.flags = style.flags;
        // This turns wrapping off.
        self.parser.advance(&mut self.screen, b"\x1b[?7l");
        // A form feed or a vertical tab would scroll the only row away.
        for part in part_to_read(line).split(['\x0b', '\x0c']) {
            self.parser.advance(&mut self.screen, part.as_bytes());
        }
        // This cancels a sequence that the line has left unfinished.
        self.parser.advance(&mut self.screen, b"\x18");
        *style = Style::of(&self.screen.grid().cursor.template);
    }
}

/// Of a very long line, that is its last rewrites, or else its start.
fn part_to_read(line: &str) -> &str {
    if line.len() <= LONGEST_READ {
        return line;
    }
    let end = line[line.ceil_char_boundary(line.len() - LONGEST_READ)..].trim_end_matches('\r');
    match end.find('\r') {
        Some(start) => &end[start..],
        None => &line[..line.floor_char_boundary(LONGEST_READ)],
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use alacritty_terminal::vte::ansi::NamedColor;
    use proptest::prelude::*;

    fn shown(reader: &mut LineReader, line: &str) -> String {
        reader.read(line, &mut Style::default()).into_iter().map(|(_, text)| text).collect()
    }

    #[test]
    fn a_line_reads_as_in_a_terminal() {
        let progress: String = (0..=10_000).map(|done| format!("\r{done} done")).collect();
        let mut reader = LineReader::default();
        for (line, expected) in [
            ("Number? ", "Number? "),
            ("from Windows\r", "from Windows"),
            ("10%\r100%", "100%"),
            ("waiting\rok", "okiting"),
            ("waiting\r\x1b[Kok", "ok"),
            ("ab\x08c\td", "ac      d"),
            ("資料\rab", "ab料"),
            ("\x1b]52;c;aGk=\x07\x1b]8;;http://localhost\x07text\x1b]unfinished", "text"),
            (&progress, "10000 done"),
            (&"x".repeat(100_000), &format!("{}…", "x".repeat(1998))),
        ] {
            assert_eq!(shown(&mut reader, line), expected);
        }
    }

    #[test]
    fn a_colour_lasts_until_it_is_ended() {
        let mut reader = LineReader::default();
        let mut style = reader.style_after(["plain", "\x1b[31mred", "\x1b[1;32mbold"].into_iter());
        let red = Style { foreground: Color::Named(NamedColor::Red), flags: Flags::BOLD, ..Style::default() };
        assert_eq!(reader.read("a\x1b[mb", &mut style), [(red, "a".into()), (Style::default(), "b".into())]);
        assert_eq!(style, Style::default());
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn no_line_leaves_controls_or_spoils_the_next(line in "(\x1b\\[?|[\0-\x7f]|[0-9;?]|資|\u{301}){0,40}") {
            let mut reader = LineReader::default();
            prop_assert!(!shown(&mut reader, &line).contains(|letter: char| letter.is_ascii_control()));
            prop_assert_eq!(shown(&mut reader, "next"), "next");
        }
    }
}
