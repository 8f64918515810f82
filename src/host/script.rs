//! The one place where text becomes part of a shell command.

use super::path::raw_byte;

pub const BOOTSTRAP: &str = include_str!("../../native/scripts/bootstrap.sh");

/// Functions from `native/scripts/`, followed by calls to them.
pub struct Script(String);

impl Script {
    /// The shell reads a script a byte at a time, so comments and indents stay behind.
    pub fn new(functions: &'static str) -> Self {
        let lines = functions.lines().map(str::trim_start).filter(|line| !line.is_empty() && !line.starts_with('#'));
        Self(lines.flat_map(|line| [line, "\n"]).collect())
    }

    pub fn call<Word: AsRef<str>>(
        &mut self,
        function: &'static str,
        arguments: impl IntoIterator<Item = Word>,
    ) -> &mut Self {
        self.0 += function;
        for argument in arguments {
            self.0 += " '";
            for letter in argument.as_ref().chars() {
                match (letter, raw_byte(letter)) {
                    (_, Some(byte)) => self.0 += &format!(r#"'"$(printf '\{byte:o}')"'"#),
                    ('\'', _) => self.0 += r"'\''",
                    // No shell word can hold a NUL.
                    ('\0', _) => {}
                    _ => self.0.push(letter),
                }
            }
            self.0.push('\'');
        }
        self.0.push('\n');
        self
    }

    pub fn append(&mut self, other: &Self) -> &mut Self {
        self.0 += &other.0;
        self
    }

    /// Defines `function` as the calls that `body` makes, which must be at least one.
    pub fn define(&mut self, function: &'static str, body: impl FnOnce(&mut Self)) -> &mut Self {
        self.0 += &format!("{function}() {{\n");
        body(self);
        self.0 += "}\n";
        self
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        self.ended_as("SCRIPT")
    }

    pub(super) fn to_prelude(&self) -> Vec<u8> {
        self.ended_as("PRELUDE")
    }

    /// As the bootstrap reads it. The colons keep an argument from passing for the last line.
    fn ended_as(&self, kind: &str) -> Vec<u8> {
        format!(":{}\nKERNELPAD-END-OF-{kind}\n", self.0.replace('\n', "\n:")).into_bytes()
    }
}

/// The bootstrap as one line for sh. Octal needs no quoting, whatever passes it on.
pub(super) fn bootstrap_in_octal() -> String {
    let octal: String = Script::new(BOOTSTRAP).0.bytes().map(|byte| format!("\\{byte:03o}")).collect();
    format!(r#"eval "$(printf "{octal}")""#)
}

/// The bootstrap as a command that sh, fish and tcsh all read alike.
pub(super) fn login_shell_command() -> String {
    format!("exec /bin/sh -c '{}'", bootstrap_in_octal())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::cancel::Cancel;
    use crate::host::{Local, Shell};

    #[test]
    fn arguments_stay_text() {
        let words = [
            "a b",
            "$(echo x)",
            "`x`",
            "it's",
            "\\n",
            "",
            "*",
            "資料",
            "\nKERNELPAD-END-OF-SCRIPT\n",
            ":colon\n:again",
        ];
        let mut script = Script::new("show() { printf '<%s>' \"$@\"; }");
        script.call("show", words);
        let lines = Shell::start(&Local, &script, &Cancel::default()).unwrap().lines(None).unwrap();
        assert_eq!(lines.join("\n"), words.map(|word| format!("<{word}>")).concat());
    }
}
