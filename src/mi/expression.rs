//! C expressions, as far as Kernelpad has to judge them before gdb sees them.

use std::sync::LazyLock;

use regex::Regex;

use crate::cuda::diagnostics::pattern;
use crate::cuda::tokens::is_word_character;

/// The member functions whose results Kernelpad works out for a container. On anything else gdb refuses the call.
pub const ACCESSORS: [&str; 12] =
    ["size", "length", "empty", "at", "front", "back", "top", "data", "c_str", "get", "value", "has_value"];

/// Why an expression may change the program, if it may. gdb is told to refuse calls as well,
/// since an overloaded operator is one too.
pub fn side_effect(expression: &str) -> Option<&'static str> {
    static LITERAL: LazyLock<Regex> = LazyLock::new(|| pattern(r#"'(?:\\.|[^'\\])'|"(?:\\.|[^"\\])*""#));
    static COMPARISON: LazyLock<Regex> = LazyLock::new(|| pattern(r"[=!<>]="));
    // `sizeof(x)` and the casts `(float)(x)`, `float(x)` and `static_cast<float>(x)` only look like calls.
    static NOT_A_CALL: LazyLock<Regex> = LazyLock::new(|| {
        let type_word = r"const|unsigned|signed|char|short|int|long|float|double|bool|size_t|u?int\d+_t";
        let c_cast = format!(r"(?:^|[^\w\s)\]>])\s*\((?:\s*(?:@\w+|{type_word})\b)+[\s*]*\)");
        let named_cast = r"\b(?:static|reinterpret|const)_cast\s*<[^()]*>";
        pattern(&format!(r"{c_cast}|{named_cast}|\b(?:sizeof|alignof)\b|\b(?:{type_word})\s*\("))
    });
    static ACCESSOR: LazyLock<Regex> =
        LazyLock::new(|| pattern(&format!(r"(?:\.|->)(?:{})\s*\(", ACCESSORS.join("|"))));
    static CALL: LazyLock<Regex> = LazyLock::new(|| pattern(r#"[\w)\]'"]\s*\(|\w<[^()&|]*>\s*\("#));

    let code = LITERAL.replace_all(expression, "0");
    let code = ACCESSOR.replace_all(&code, "+(");
    let has_assignment = COMPARISON.replace_all(&code, "?").contains('=');
    // The shifts end like comparisons.
    if has_assignment || ["<<=", ">>=", "++", "--"].iter().any(|operator| code.contains(operator)) {
        return Some("it would assign");
    }
    if CALL.is_match(&NOT_A_CALL.replace_all(&code, "+")) {
        return Some("it would call a function");
    }
    None
}

/// The name or the closing bracket under `column`, with the members and indices that lead to it: `a.b[i]->c`.
pub fn under(line: &str, column: usize) -> Option<&str> {
    static CHAIN: LazyLock<Regex> = LazyLock::new(|| {
        let index = r"\[(?:[^\[\]]|\[[^\[\]]*\])+\]";
        pattern(&format!(r"\b[A-Za-z_]\w*(?:{index}|(?:\.|->|::)[A-Za-z_]\w*)*$"))
    });
    let (at, letter) = line.char_indices().nth(column)?;
    let length = match letter {
        ']' => 1,
        _ if is_word_character(letter) => line[at..].find(|c| !is_word_character(c)).unwrap_or(line.len() - at),
        _ => return None,
    };
    CHAIN.find(&line[..at + length]).map(|found| found.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reading_is_allowed() {
        for expression in [
            "a.b[i]->c",
            "a == b || c <= d && e != '='",
            "(float)(a + b) / sizeof(x)",
            "a > (b << 2)",
            "*(@global float *)(p)@8",
            "a - -b",
            "v.at(p->size() - 1) + m[\"a=b\"]",
            "a * (b + c)",
            "static_cast<unsigned int>(a) * *reinterpret_cast<Pair<int> *>(p)",
            "int(a) + (uint8_t)(b)",
        ] {
            assert_eq!(side_effect(expression), None, "{expression}");
        }
    }

    #[test]
    fn assigning_and_calling_are_not() {
        for expression in [
            "a = 1",
            "a <<= 1",
            "a|=b",
            "p[i++]",
            "--a",
            "f(1)",
            "a.f ()",
            "(f)(1)",
            "t[0](1)",
            "f<int>(1)",
            "static_cast<int>(f(1))",
            "int(f (1))",
            "print(1)",
            "f(int(a))",
            "'f.cu'::f()",
            "$_shell(\"x\")",
            "a == (b = 1)",
        ] {
            assert!(side_effect(expression).is_some(), "{expression}");
        }
    }

    #[test]
    fn a_hover_takes_the_chain_up_to_the_pointer() {
        let line = "x = f(all[i].mine->value) + 1;";
        assert_eq!(
            [7, 10, 14, 21, 28].map(|column| under(line, column)),
            [Some("all"), Some("i"), Some("all[i].mine"), Some("all[i].mine->value"), None]
        );
        assert_eq!(under("f(rows[y + 1][order[x]])", 22), Some("rows[y + 1][order[x]]"));
    }
}
