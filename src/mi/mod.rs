//! GDB's machine interface, as cuda-gdb speaks it. No I/O.

pub mod expression;
pub mod printed;
mod record;

pub use record::{Record, Value, parse};

/// Whether a command of gdb's, perhaps abbreviated, would go on to read more lines.
pub fn needs_terminal(words: &[&str]) -> bool {
    let is_among = |names: &[&str]| {
        let is_short_for = |word: &str, name: &str| word == name || (word.len() > 2 && name.starts_with(word));
        words.first().is_some_and(|word| names.iter().any(|name| is_short_for(word, name)))
    };
    if is_among(&["python", "py", "shell", "guile", "gu", "compile"]) && !is_among(&["commands"]) {
        return words.len() == 1;
    }
    is_among(&[
        "commands",
        "define",
        "document",
        "if",
        "while",
        "python-interactive",
        "pi",
        "actions",
        "explore",
        "edit",
        "ed",
        "tui",
    ])
}

/// Text as one argument of an MI command. Whatever it holds, it stays on the line.
pub fn quoted(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_control() => " ".into(),
        _ => c.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

#[cfg(test)]
mod tests {
    #[test]
    fn commands_that_read_more_lines_are_known_by_their_short_forms() {
        let needs = |line: &str| super::needs_terminal(&line.split_whitespace().collect::<Vec<_>>());
        assert_eq!(["comm", "commands 1", "def x", "python", "pyt", "if 1", "ed"].map(needs), [true; 7]);
        assert_eq!(["python print(1)", "shell ls", "do", "c", "info line", ""].map(needs), [false; 6]);
    }
}
