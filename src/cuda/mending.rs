//! Finds and mends what code from a web page or a Windows project brings along.
//! Comments and the insides of literals are left as they are.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::diagnostics::pattern;
use crate::remedy::Mending;

const WINDOWS_ONLY: &str =
    "#ifdef _WIN32\n#define WINDOWS_ONLY(words) words\n#else\n#define WINDOWS_ONLY(words)\n#endif\n";

/// A piece of a text, and what belongs there instead.
#[derive(Debug, PartialEq, Eq)]
pub struct Flaw {
    pub range: Range<usize>,
    replacement: String,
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

/// Finds `wanted` outside comments and literals. It may itself start like one.
fn in_code<'a>(search: &'a Regex, text: &'a str) -> impl Iterator<Item = regex::Match<'a>> {
    search.captures_iter(text).filter_map(|found| found.name("wanted"))
}

fn search_for(wanted: &str) -> Regex {
    pattern(&format!(
        r#"(?<wanted>{wanted})|//(?:\\\r?\n|[^\n])*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n]){{1,4}}'"#
    ))
}

fn odd_characters(text: &str) -> Vec<Flaw> {
    static SEARCH: LazyLock<Regex> = LazyLock::new(|| {
        search_for(r#"[“”„″＂](?:\\.|[^“”″＂"\\\n])*[“”″＂"]|[‘’′](?:\\.|[^‘’′'\\\n]){1,4}[‘’′']|[^\x00-\x7f]"#)
    });
    // A literal that opens with a plain quote and ends with a curly one.
    static HALF_CURLY: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?m)^(?:[^"\n/]|"(?:\\.|[^"\\\n])*")*"(?:\\.|[^"\\\n”])*(”)[^"\n]*$"#));
    let ends = |found: regex::Match| {
        let mut characters = found.as_str().char_indices().map(move |(at, c)| (found.start() + at, c));
        [characters.next(), characters.next_back()]
    };
    let suspects = in_code(&SEARCH, text).chain(HALF_CURLY.captures_iter(text).filter_map(|found| found.get(1)));
    let flaw = |(at, c): (usize, char)| Some(Flaw { range: at..at + c.len_utf8(), replacement: plain_form(c)?.0 });
    let mut flaws: Vec<_> = suspects.flat_map(ends).flatten().filter_map(flaw).collect();
    flaws.sort_by_key(|flaw| flaw.range.start);
    flaws.dedup();
    flaws
}

fn whole_line(text: &str, range: &Range<usize>) -> Range<usize> {
    text[..range.start].rfind('\n').map_or(0, |at| at + 1)
        ..text[range.end..].find('\n').map_or(text.len(), |at| range.end + at + 1)
}

fn pauses(text: &str) -> Vec<Flaw> {
    static SEARCH: LazyLock<Regex> =
        LazyLock::new(|| search_for(r#"(?:\bstd::|::|\b)system[ \t]*\([ \t]*"(?i:pause)[^"\n]*"[ \t]*\)[ \t]*;"#));
    let flaw = |found: regex::Match| {
        let line = whole_line(text, &found.range());
        let before = text[..line.start].trim_end().rsplit('\n').next().unwrap_or_default();
        // Else it may be the body of an `if`, which has to keep one.
        let stands_alone = text[line.clone()].trim() == found.as_str()
            && before.split("//").next().unwrap_or_default().trim_end().ends_with([';', '{', '}']);
        if stands_alone {
            Flaw { range: line, replacement: String::new() }
        } else {
            Flaw { range: found.range(), replacement: ";".into() }
        }
    };
    in_code(&SEARCH, text).map(flaw).collect()
}

/// Their successors have been there since CUDA 4.
fn thread_calls(text: &str) -> Vec<Flaw> {
    static SEARCH: LazyLock<Regex> =
        LazyLock::new(|| search_for(r"\bcudaThread(?:Synchronize|Exit|[GS]etLimit|[GS]etCacheConfig)\b"));
    let successor = |name: &str| name.replace("Thread", "Device").replace("Exit", "Reset");
    in_code(&SEARCH, text).map(|found| Flaw { range: found.range(), replacement: successor(found.as_str()) }).collect()
}

/// Nothing is found in a file that already tells Windows from other systems.
pub fn flaws(mending: Mending, text: &str) -> Vec<Flaw> {
    static CUTIL: LazyLock<Regex> = LazyLock::new(|| search_for(r#"#[ \t]*include[ \t]*[<"]cutil(?:_inline)?\.h[>"]"#));
    static EXPORT: LazyLock<Regex> = LazyLock::new(|| search_for(r"\b__?declspec\s*\(\s*dll(?:ex|im)port\s*\)"));
    let knows_windows = || ["WIN32", "_WIN64", "_MSC_VER"].iter().any(|name| text.contains(name));
    match mending {
        Mending::PlainCharacters => odd_characters(text),
        Mending::UnixLineEnds => {
            text.match_indices("\r\n").map(|(at, _)| Flaw { range: at..at + 1, replacement: String::new() }).collect()
        }
        Mending::NoCutil => in_code(&CUTIL, text)
            .map(|found| Flaw { range: whole_line(text, &found.range()), replacement: String::new() })
            .collect(),
        Mending::DeviceCalls => thread_calls(text),
        Mending::NoPause if !knows_windows() => pauses(text),
        Mending::ExportsOnlyOnWindows if !knows_windows() => in_code(&EXPORT, text)
            .map(|found| Flaw { range: found.range(), replacement: format!("WINDOWS_ONLY({})", found.as_str()) })
            .collect(),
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

/// Where a string first holds more than ASCII.
pub fn first_foreign_string(text: &str) -> Option<usize> {
    static SEARCH: LazyLock<Regex> = LazyLock::new(|| search_for(r#""(?:\\.|[^"\\\n])*""#));
    in_code(&SEARCH, text).find(|found| !found.as_str().is_ascii()).map(|found| found.start())
}

/// Whether the code calls anything that cutil.h gave it.
pub fn uses_cutil(text: &str) -> bool {
    static SEARCH: LazyLock<Regex> =
        LazyLock::new(|| search_for(r"\b(?:CUT_\w+|CUDA_SAFE_CALL\w*|cut[A-Z]\w*|cutil[A-Z]\w*)"));
    in_code(&SEARCH, text).next().is_some()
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
            prop_assert!(text.chars().zip(result.chars()).all(|(before, after)| before == after || !before.is_ascii()));
        }

        #[test]
        fn pasted_code_comes_back_as_it_was_typed(lines in prop::collection::vec("( {0,4}[a-z]{1,5}\\((\"[a-z%]{0,5}\"|'[a-z]'|a - b)\\);)", 1..5)) {
            let typed = lines.join("\n");
            let pasted = typed.replace(' ', "\u{a0}").replace("(\"", "(“").replace("\")", "”)").replace('\'', "’").replace('-', "–");
            prop_assert_eq!(mended(PlainCharacters, &pasted), typed);
        }
    }
}
