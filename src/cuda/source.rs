//! The little that Kernelpad reads from C++ itself. The compiler remains the judge.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::diagnostics::pattern;

static COMMENT_OR_LITERAL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"//(?:\\\r?\n|[^\n])*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n]){1,4}'"#));
static INCLUDE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?m)^[ \t]*#[ \t]*include[ \t]*(?:"([^"\n]+)"|<([^>\n]+)>|(\w))"#));
static MAIN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:\b(?:int|void|auto)\s+|(?m:^))main\s*\([^;{}]*\)[^;{}]*\{"));
static PRINTF: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?<before>[\w:]*[\s*&]*(?:\.|->)?\s*)\bprintf\b"));

/// A source file with its comments blanked out and its lines where they were.
#[derive(Debug, Clone)]
pub struct Source(Arc<str>);

#[derive(Debug, PartialEq, Eq)]
pub enum Include<'a> {
    /// Looked for beside its includer before anywhere else.
    Quoted(&'a str),
    Angled(&'a str),
    /// Named by a macro, so it may be any file.
    Computed,
}

impl Source {
    pub fn new(bytes: &[u8]) -> Self {
        let text = encoding_rs::UTF_8.decode(bytes).0;
        let blank = |found: &regex::Captures| match &found[0] {
            comment if comment.starts_with('/') => format!(" {}", "\n".repeat(comment.matches('\n').count())),
            literal => literal.to_owned(),
        };
        Self(COMMENT_OR_LITERAL.replace_all(&text, blank).into())
    }

    pub fn includes(&self) -> impl Iterator<Item = Include<'_>> {
        INCLUDE.captures_iter(&self.0).map(|found| match (found.get(1), found.get(2)) {
            (Some(name), _) => Include::Quoted(name.as_str()),
            (_, Some(name)) => Include::Angled(name.as_str()),
            _ => Include::Computed,
        })
    }

    fn without_literals(&self) -> std::borrow::Cow<'_, str> {
        COMMENT_OR_LITERAL.replace_all(&self.0, "0")
    }

    pub fn code(&self) -> &str {
        &self.0
    }

    pub fn defines_main(&self) -> bool {
        self.0.contains("main") && MAIN.is_match(&self.without_literals())
    }

    /// Whether the word `printf` is ever anything but a call to C's, which the probe's macro would upset.
    pub fn has_own_printf(&self) -> bool {
        PRINTF.captures_iter(&self.without_literals()).any(|found| {
            let before = found["before"].trim();
            let is_member_or_declared = before.ends_with(['.', '>', '*', '&'])
                || !found["before"].contains('\n') && before.ends_with(char::is_alphanumeric);
            (before.ends_with("::") && !["std::", "::"].contains(&before))
                || (is_member_or_declared && !["else", "return", "do"].contains(&before))
        })
    }

    /// The line where a kernel is defined, and whether its body mentions printf.
    fn kernel(&self, name: &str) -> Option<(u32, bool)> {
        let code = self.0.contains(name).then(|| self.without_literals())?;
        let found = Regex::new(&format!(r"__global__[^;{{}}]*?\b({})\s*\([^;{{}}]*\{{", regex::escape(name)))
            .ok()?
            .captures(&code)?;
        let body = &code[found.get(0)?.end()..];
        Some((line_at(&code, found.get(1)?.start()), body[..body_length(body)].contains("printf")))
    }

    /// The lines of the function around `line`, if only the GPU runs it.
    pub fn device_function_at(&self, line: u32) -> Option<RangeInclusive<u32>> {
        static HEAD: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(?:__host__\s+)?__(?:global|device)__[^;{}=]*\([^;{}]*\{"));
        let code = self.without_literals();
        let line_start: usize = code.split_inclusive('\n').take(line as usize).map(str::len).sum();
        let head = HEAD
            .find_iter(&code)
            .take_while(|head| head.start() < line_start)
            .last()
            .filter(|head| !head.as_str().contains("__host__"))?;
        let end = head.end() + body_length(&code[head.end()..]);
        Some(line_at(&code, head.start())..=line_at(&code, end)).filter(|lines| lines.contains(&line))
    }

    /// Up to two of the lines that launch a kernel.
    fn launches(&self, name: &str) -> Vec<u32> {
        let launch = Regex::new(&format!(r"\b{}\s*(?:<[^;()]*>\s*)?<<\s*<", regex::escape(name)));
        launch
            .iter()
            .flat_map(|launch| launch.find_iter(&self.0))
            .map(|found| line_at(&self.0, found.start()))
            .take(2)
            .collect()
    }
}

/// Up to the brace that closes a body, given what follows the one that opens it.
fn body_length(code: &str) -> usize {
    let mut depth = 1;
    let closes = |c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        depth == 0
    };
    code.find(closes).unwrap_or(code.len())
}

fn line_at(text: &str, offset: usize) -> u32 {
    text[..offset].matches('\n').count() as u32 + 1
}

/// A project's sources by their names within it.
#[derive(Debug, Default)]
pub struct Sources(pub BTreeMap<String, Source>);

/// `ns::add<float>` as `add`.
fn bare_name(kernel: &str) -> &str {
    kernel.split('<').next().unwrap_or(kernel).rsplit("::").next().unwrap_or(kernel)
}

impl Sources {
    /// Where a kernel is defined, and whether it prints.
    pub fn kernel(&self, name: &str) -> Option<((String, u32), bool)> {
        self.0.iter().find_map(|(file, source)| {
            source.kernel(bare_name(name)).map(|(line, prints)| ((file.clone(), line), prints))
        })
    }

    pub fn device_function_at(&self, file: &str, line: u32) -> Option<RangeInclusive<u32>> {
        self.0.get(file)?.device_function_at(line)
    }

    pub fn is_launch(&self, file: &str, line: u32) -> bool {
        self.0
            .get(file)
            .and_then(|source| source.0.lines().nth(line.checked_sub(1)? as usize))
            .is_some_and(|text| text.contains("<<<"))
    }

    /// The one place that launches a kernel, or else its definition.
    pub fn launch_place(&self, name: &str) -> Option<(String, u32)> {
        let places = self
            .0
            .iter()
            .flat_map(|(file, source)| source.launches(bare_name(name)).into_iter().map(|line| (file.clone(), line)));
        match <[_; 1]>::try_from(places.collect::<Vec<_>>()) {
            Ok([only]) => Some(only),
            Err(_) => self.kernel(name).map(|(place, _)| place),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn source(text: &str) -> Source {
        Source::new(text.as_bytes())
    }

    #[test]
    fn includes_are_found_outside_comments() {
        let source = source(
            "\u{feff}#include \"a.h\"\r\n// #include \"b.h\"\n/*\n#include \"c.h\"\n*/ # include <d//e.h>\n#include NAME\n",
        );
        assert_eq!(source.includes().collect::<Vec<_>>(), [Include::Quoted("a.h"), Include::Computed]);
    }

    #[test]
    fn main_is_found_only_where_it_is_defined() {
        for (text, defines) in [
            ("int\nmain (int c, char **v)\n{", true),
            ("auto main() -> int {", true),
            ("int main();", false),
            ("// int main() {", false),
            ("puts(\"int main() {\");", false),
            ("int domain() {", false),
        ] {
            assert_eq!(source(text).defines_main(), defines, "{text}");
        }
    }

    #[test]
    fn only_another_printf_upsets_the_probe() {
        for text in [
            "void printf(const char *);",
            "log.printf(\"\");",
            "log->printf(\"\");",
            "fmt::printf(\"\");",
            "char *printf(int);",
        ] {
            assert!(source(text).has_own_printf(), "{text}");
        }
        for text in [
            "printf(\"a printf\");",
            "else printf(\"\");",
            "std::printf(\"\");",
            "#endif\nprintf(\"\");",
            "fprintf(f, \"\");",
            "if (a) printf(\"\");",
        ] {
            assert!(!source(text).has_own_printf(), "{text}");
        }
    }

    #[test]
    fn kernels_are_placed() {
        let text = "__global__ void say();\n/*\n*/\n__global__ void quiet() { { } }\ntemplate <class T> __global__ void\nsay() { printf(\"}\"); }\nvoid f() { say<int> <<<1, 1>>>(); }";
        let sources = Sources([("a.cu".into(), source(text))].into());
        assert_eq!(sources.kernel("ns::say<int>"), Some((("a.cu".into(), 6), true)));
        assert_eq!(sources.kernel("quiet"), Some((("a.cu".into(), 4), false)));
        assert_eq!(
            [1, 4, 6, 7].map(|line| source(text).device_function_at(line)),
            [None, Some(4..=4), Some(5..=6), None]
        );
        assert_eq!(sources.launch_place("say<int>"), Some(("a.cu".into(), 7)));
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn lines_stay_where_they_were(text in r#"[a/*"'\\\n ]{0,60}"#) {
            prop_assert_eq!(source(&text).without_literals().matches('\n').count(), text.matches('\n').count());
        }
    }
}
