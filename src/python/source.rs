//! Reads just enough of a Python file to tell what it needs, and whether it is meant to be run.

use std::sync::LazyLock;

use regex::Regex;

use crate::cuda::diagnostics::pattern;

/// An unclosed string ends with its line, or with the text if it has three quotes.
static COMMENT_OR_STRING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"#[^\n]*",
        r#"|"""(?s:\\.?|[^\\])*?(?:"""|\z)|'''(?s:\\.?|[^\\])*?(?:'''|\z)"#,
        r#"|"(?:\\\r?(?s:.)|[^\\"\n])*"?|'(?:\\\r?(?s:.)|[^\\'\n])*'?"#,
    ))
});
static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)(?:^|[;:])[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import\b[ \t]*(\([^)]*\)|(?:\\\r?\n|[^\n;])*)")
});
/// A line that starts with a call, a loop or `if __name__`.
static ACTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^(?:[\w.]+(?:\[[^=\n]*\])?\(|(?:for|while|with|assert|raise|if __name__)\b)"));
/// These calls only set things up, and modules make them too.
static SETTING_UP: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:sys\.path|os\.environ|warnings|logging)\."));
static FILE_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[^\n\\]{0,200}\.[A-Za-z]{1,6}$"));

/// The text with each byte of a string turned into `"`, and each byte of a comment into a space.
pub fn masked(text: &str) -> String {
    let mask = |found: &regex::Captures| if found[0].starts_with('#') { " " } else { "\"" }.repeat(found[0].len());
    COMMENT_OR_STRING.replace_all(text, mask).into_owned()
}

pub struct ScriptFacts {
    /// It does something when it is started, rather than only define things.
    pub is_program: bool,
    /// Such as `a.b` and `.c`. For `from a import b` both `a` and `a.b` are here, since `b` may be a module.
    pub imports: Vec<String>,
    /// The strings in it that look like the name of a file.
    pub file_names: Vec<String>,
    /// As a setup.py, it has something to compile.
    pub has_extensions: bool,
}

impl ScriptFacts {
    pub fn new(text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}');
        let code = masked(text);
        let strings = COMMENT_OR_STRING.find_iter(text).filter(|found| !found.as_str().starts_with('#'));
        let strings: Vec<_> = strings.map(|found| found.as_str().trim_matches(['"', '\''])).collect();
        Self {
            is_program: ACTION.find_iter(&code).any(|action| !SETTING_UP.is_match(action.as_str())),
            imports: imports_in(&code),
            has_extensions: code.contains("ext_modules") || strings.contains(&"ext_modules"),
            file_names: strings.into_iter().filter(|string| FILE_NAME.is_match(string)).map(str::to_owned).collect(),
        }
    }
}

fn imports_in(code: &str) -> Vec<String> {
    let mut imports = Vec::new();
    for statement in IMPORT.captures_iter(code) {
        let package = statement.get(1).map_or("", |package| package.as_str());
        if !package.is_empty() {
            imports.push(package.to_owned());
        }
        let dot = if package.is_empty() || package.ends_with('.') { "" } else { "." };
        for item in statement[2].split(',') {
            let mut words = item.split(|letter: char| !letter.is_alphanumeric() && !"_.".contains(letter));
            if let Some(name) = words.find(|word| !word.is_empty()) {
                imports.push(format!("{package}{dot}{name}"));
            }
        }
    }
    imports
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn imports_are_found_in_code_only() {
        let text = "import a.b as c, d\nfrom . import e\ntry: from ..f import (\n  g,  # h\n  i)\n'''\nimport j\n'''\n";
        assert_eq!(ScriptFacts::new(text).imports, ["a.b", "d", ".", ".e", "..f", "..f.g", "..f.i"]);
    }

    #[test]
    fn a_program_does_something_at_its_top_level() {
        for (text, is_program) in [
            ("print(1)", true),
            ("kernel[(4,)](x)", true),
            ("def main(): pass\nif __name__ == '__main__':\n    main()", true),
            ("sys.path.append('..')\nx = load()\ndef f():\n    print(1)", false),
            ("source = '''\nprintf(\"x\");\n'''\n# print(1)", false),
        ] {
            assert_eq!(ScriptFacts::new(text).is_program, is_program, "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn masking_keeps_every_position(text in "[a'\"#\\\\\né ]{0,30}") {
            let code = masked(&text);
            prop_assert_eq!(code.len(), text.len());
            prop_assert!(!code.contains(['#', '\'']));
        }
    }
}
