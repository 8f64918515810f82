//! Finds and mends what code from a web page or a Windows project brings along.
//! Comments and the insides of literals are left as they are.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::diagnostics::pattern;
use super::tokens::{Kind, Token, first_token, tokens};
use crate::remedy::Mending;

const WINDOWS_ONLY: &str =
    "#ifdef _WIN32\n#define WINDOWS_ONLY(words) words\n#else\n#define WINDOWS_ONLY(words)\n#endif\n";

/// A piece of a text, and what belongs there instead.
#[derive(Debug, PartialEq, Eq)]
pub struct Flaw {
    pub range: Range<usize>,
    replacement: String,
}

impl Flaw {
    fn removal(range: Range<usize>) -> Self {
        Self { range, replacement: String::new() }
    }
}

/// What a compiler expects in a character's place, and the character's name.
pub fn plain_form(c: char) -> Option<(String, &'static str)> {
    let (plain, name) = match c {
        '\u{a0}' | '\u{202f}' => (" ", "no-break space"),
        '\u{2000}'..='\u{200a}' | '\u{205f}' | '\u{3000}' | '\u{2028}' | '\u{2029}' => (" ", "typographic space"),
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}' => {
            ("", "invisible character")
        }
        '“' | '”' | '„' | '″' => ("\"", "curly quote"),
        '‘' | '’' | '′' => ("'", "curly quote"),
        '\u{2010}'..='\u{2014}' | '−' => ("-", "dash"),
        '…' => ("...", "ellipsis"),
        '×' | '∗' => ("*", "look-alike of *"),
        '\u{37e}' => (";", "look-alike of ;"),
        '。' => (".", "full-width character"),
        '《' | '«' => ("<<", "look-alike of <<"),
        '》' | '»' => (">>", "look-alike of >>"),
        '⋘' => ("<<<", "look-alike of <<<"),
        '⋙' => (">>>", "look-alike of >>>"),
        '\u{ff01}'..='\u{ff5e}' => {
            return Some((char::from_u32(u32::from(c) - 0xfee0)?.to_string(), "full-width character"));
        }
        _ => return None,
    };
    Some((plain.into(), name))
}

/// The matches that start outside comments and literals. A match may itself hold quotes, curly ones too,
/// so scanning begins afresh after each.
fn in_code<'a>(search: &Regex, text: &'a str) -> Vec<regex::Match<'a>> {
    let mut matches = Vec::new();
    let mut scanned = 0;
    while let Some(found) = search.find_at(text, scanned) {
        if let Some(end) = end_of_comment_or_literal(text, scanned, found.start()) {
            scanned = end;
        } else {
            scanned = found.end();
            matches.push(found);
        }
    }
    matches
}

/// Where the comment or literal that `place` lies inside ends, if there is one. `scanned` is in code before it.
fn end_of_comment_or_literal(text: &str, mut scanned: usize, place: usize) -> Option<usize> {
    while scanned < place {
        let (kind, length) = first_token(&text[scanned..])?;
        // The quote that should have closed it may be one of the flaws.
        scanned += if kind == Kind::UnclosedLiteral { 1 } else { length };
        if scanned > place && matches!(kind, Kind::Comment | Kind::Literal) {
            return Some(scanned);
        }
    }
    None
}

fn odd_characters(text: &str) -> Vec<Flaw> {
    static SUSPECT: LazyLock<Regex> = LazyLock::new(|| {
        let curly_string = r#"[“”„″＂](?:\\.|[^“”″＂"\\\n])*[“”″＂"]"#;
        let curly_character = r"[‘’′](?:\\.|[^‘’′'\\\n]){1,4}[‘’′']";
        pattern(&format!(r"{curly_string}|{curly_character}|[^\x00-\x7f]"))
    });
    // A literal that opens with a plain quote and ends with a curly one.
    static HALF_CURLY: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?m)^(?:[^"\n/]|"(?:\\.|[^"\\\n])*")*"(?:\\.|[^"\\\n”])*(”)[^"\n]*$"#));
    let mut suspects = in_code(&SUSPECT, text);
    suspects.extend(HALF_CURLY.captures_iter(text).filter_map(|found| found.get(1)));

    let mut flaws = Vec::new();
    for suspect in suspects {
        // Of a literal, only the quotes are mended.
        let mut characters = suspect.as_str().char_indices();
        for (offset, c) in [characters.next(), characters.next_back()].into_iter().flatten() {
            if let Some((replacement, _)) = plain_form(c) {
                let start = suspect.start() + offset;
                flaws.push(Flaw { range: start..start + c.len_utf8(), replacement });
            }
        }
    }
    flaws.sort_by_key(|flaw| flaw.range.start);
    flaws.dedup();
    flaws
}

/// The line around `range`, with its line end.
fn whole_line(text: &str, range: &Range<usize>) -> Range<usize> {
    let start = text[..range.start].rfind('\n').map_or(0, |at| at + 1);
    let end = text[range.end..].find('\n').map_or(text.len(), |at| range.end + at + 1);
    start..end
}

fn pauses(text: &str) -> Vec<Flaw> {
    static PAUSE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?:\bstd::|::|\b)system[ \t]*\([ \t]*"(?i:pause)[^"\n]*"[ \t]*\)[ \t]*;"#));
    let mut flaws = Vec::new();
    for found in in_code(&PAUSE, text) {
        let line = whole_line(text, &found.range());
        let line_above = text[..line.start].trim_end().rsplit('\n').next().unwrap_or_default();
        let code_above = line_above.split("//").next().unwrap_or_default().trim_end();
        let stands_alone = text[line.clone()].trim() == found.as_str() && code_above.ends_with([';', '{', '}']);
        if stands_alone {
            flaws.push(Flaw::removal(line));
        } else {
            // It may be the body of an `if`, which has to keep one.
            flaws.push(Flaw { range: found.range(), replacement: ";".into() });
        }
    }
    flaws
}

/// `cudaThreadSynchronize` and its like. Their successors have been there since CUDA 4.
fn thread_calls(text: &str) -> Vec<Flaw> {
    static CALL: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\bcudaThread(?:Synchronize|Exit|[GS]etLimit|[GS]etCacheConfig)\b"));
    let successor = |name: &str| name.replace("Thread", "Device").replace("Exit", "Reset");
    let flaw = |found: regex::Match| Flaw { range: found.range(), replacement: successor(found.as_str()) };
    in_code(&CALL, text).into_iter().map(flaw).collect()
}

fn cutil_includes(text: &str) -> Vec<Flaw> {
    static INCLUDE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"#[ \t]*include[ \t]*[<"]cutil(?:_inline)?\.h[>"]"#));
    in_code(&INCLUDE, text).iter().map(|found| Flaw::removal(whole_line(text, &found.range()))).collect()
}

fn dll_exports(text: &str) -> Vec<Flaw> {
    static EXPORT: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b__?declspec\s*\(\s*dll(?:ex|im)port\s*\)"));
    let guarded = |words: &str| format!("WINDOWS_ONLY({words})");
    let flaw = |found: regex::Match| Flaw { range: found.range(), replacement: guarded(found.as_str()) };
    in_code(&EXPORT, text).into_iter().map(flaw).collect()
}

/// Pauses and exports are left alone in a file that already tells Windows from other systems.
pub fn flaws(mending: Mending, text: &str) -> Vec<Flaw> {
    let knows_windows = || ["WIN32", "_WIN64", "_MSC_VER"].iter().any(|name| text.contains(name));
    match mending {
        Mending::PlainCharacters => odd_characters(text),
        Mending::UnixLineEnds => text.match_indices("\r\n").map(|(at, _)| Flaw::removal(at..at + 1)).collect(),
        Mending::NoCutil => cutil_includes(text),
        Mending::DeviceCalls => thread_calls(text),
        Mending::NoPause if !knows_windows() => pauses(text),
        Mending::ExportsOnlyOnWindows if !knows_windows() => dll_exports(text),
        Mending::Utf8 | Mending::NoPause | Mending::ExportsOnlyOnWindows => Vec::new(),
    }
}

pub fn mended(mending: Mending, text: &str) -> String {
    let flaws = flaws(mending, text);
    let mut result = String::with_capacity(text.len());
    if mending == Mending::ExportsOnlyOnWindows && !flaws.is_empty() {
        result += &WINDOWS_ONLY.replace('\n', if text.contains("\r\n") { "\r\n" } else { "\n" });
    }
    let mut kept_from = 0;
    for Flaw { range, replacement } in flaws {
        result += &text[kept_from..range.start.max(kept_from)];
        result += &replacement;
        kept_from = range.end;
    }
    result + &text[kept_from..]
}

/// Where the first string that holds more than ASCII starts.
pub fn first_foreign_string(text: &str) -> Option<usize> {
    let is_foreign = |token: &Token| token.kind == Kind::Literal && token.text.ends_with('"') && !token.text.is_ascii();
    tokens(text).find(is_foreign).map(|token| token.offset)
}

/// Whether the code calls anything that cutil.h gave it.
pub fn uses_cutil(text: &str) -> bool {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\b(?:CUT_\w+|CUDA_SAFE_CALL\w*|cut[A-Z]\w*|cutil[A-Z]\w*)"));
    !in_code(&NAME, text).is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;
    use Mending::*;
    use proptest::prelude::*;

    #[test]
    fn only_code_is_mended() {
        for (mending, text, expected) in [
            (PlainCharacters, "\u{a0} int a；// 檔名：\u{a0}x", "  int a;// 檔名：\u{a0}x"),
            (PlainCharacters, "puts(“a – b，\\n”); c = ‘x’ – 1;", "puts(\"a – b，\\n\"); c = 'x' - 1;"),
            (PlainCharacters, "puts(\"say “hi”\"); puts(\"a”);", "puts(\"say “hi”\"); puts(\"a\");"),
            (PlainCharacters, "k⋘1,\u{200b}2⋙(); /* “ */ int é;", "k<<<1,2>>>(); /* “ */ int é;"),
            (NoPause, "f(); // x\r\n  system(\"pause\");\r\n}", "f(); // x\r\n}"),
            (NoPause, "if (a)\n  std::system(\"PAUSE\");\nb();", "if (a)\n  ;\nb();"),
            (NoPause, "// system(\"pause\");\nmysystem(\"pause\");", "// system(\"pause\");\nmysystem(\"pause\");"),
            (NoPause, "#ifdef _WIN32\nsystem(\"pause\");\n#endif", "#ifdef _WIN32\nsystem(\"pause\");\n#endif"),
            (NoCutil, "#include <a.h>\n#include \"cutil.h\" // old\nint a;", "#include <a.h>\nint a;"),
            (
                DeviceCalls,
                "cudaThreadExit(); cudaThreadExchangeStreamCaptureMode(m); // cudaThreadExit",
                "cudaDeviceReset(); cudaThreadExchangeStreamCaptureMode(m); // cudaThreadExit",
            ),
            (PlainCharacters, "puts(“http://a”)；", "puts(\"http://a\");"),
            (PlainCharacters, "s = R\"(\n“a”\n)\"；", "s = R\"(\n“a”\n)\";"),
            (UnixLineEnds, "a\r\nb\n", "a\nb\n"),
        ] {
            assert_eq!(mended(mending, text), expected);
        }
        let exported = mended(ExportsOnlyOnWindows, "#define API __declspec(dllexport)\n__declspec(align(8)) int a;");
        assert_eq!(
            exported,
            format!("{WINDOWS_ONLY}#define API WINDOWS_ONLY(__declspec(dllexport))\n__declspec(align(8)) int a;")
        );
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn plain_characters_keep_lines_and_all_that_was_plain(text in "[a/*\"'“”‘’\\\\\n \u{a0}；]{0,40}") {
            let result = mended(PlainCharacters, &text);
            prop_assert_eq!(result.chars().count(), text.chars().count());
            for (before, after) in text.chars().zip(result.chars()) {
                prop_assert!(before == after || !before.is_ascii());
            }
        }

        #[test]
        fn pasted_code_comes_back_as_it_was_typed(
            lines in prop::collection::vec("( {0,4}[a-z]{1,5}\\((\"[a-z%]{0,5}\"|'[a-z]'|a - b)\\);)", 1..5),
        ) {
            let typed = lines.join("\n");
            let mut pasted = typed.clone();
            for (plain, typographic) in [(" ", "\u{a0}"), ("(\"", "(“"), ("\")", "”)"), ("'", "’"), ("-", "–")] {
                pasted = pasted.replace(plain, typographic);
            }
            prop_assert_eq!(mended(PlainCharacters, &pasted), typed);
        }
    }
}
