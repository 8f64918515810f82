//! Hides from the parser what it does not know.

use crate::cuda::tokens::{END_OF_DIRECTIVE, TokenList};

/// Blanks out each `#pragma`, and each macro that stands before a loop or a shared variable. The parser knows neither.
pub fn without_pragmas(source: &str) -> String {
    let tokens = TokenList::new(source);
    let mut blanked = source.as_bytes().to_vec();
    let mut blank = |first: usize, last: usize| {
        let range = tokens.token(first).offset..tokens.token(last).range().end;
        blanked[range].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
    };
    let mut at = 0;
    while at < tokens.len() {
        if tokens.text(at) == "#" {
            let pragma_end = end_of_pragma(&tokens, at);
            if let Some(end) = pragma_end {
                blank(at, end);
            }
            at = pragma_end.unwrap_or_else(|| end_of_directive(&tokens, at));
        } else if at > 0 && (tokens.text(at) == "for" || is_shared_after_macro(&tokens, at)) {
            let has_arguments = tokens.before(at, 1) == ")";
            let name = if has_arguments { tokens.closing((1..at - 1).rev(), ")", "(") } else { Some(at) };
            if let Some(name) = name.map(|after| after - 1)
                && tokens.token(name).is_name()
                && !["if", "else", "do", "for", "while", "switch", "constexpr"].contains(&tokens.text(name))
            {
                blank(name, at - 1);
            }
        }
        at += 1;
    }
    String::from_utf8_lossy(&blanked).into_owned()
}

fn end_of_directive(tokens: &TokenList, start: usize) -> usize {
    tokens.find(start..tokens.len(), &[END_OF_DIRECTIVE]).unwrap_or(tokens.len() - 1)
}

/// The last token of the `#pragma` that starts here, or of an `#if` that holds nothing but pragmas.
fn end_of_pragma(tokens: &TokenList, start: usize) -> Option<usize> {
    match tokens.text(start + 1) {
        "pragma" => return Some(end_of_directive(tokens, start)),
        "if" | "ifdef" | "ifndef" => {}
        _ => return None,
    }
    let mut end = end_of_directive(tokens, start);
    while tokens.text(end + 1) == "#" {
        let name = tokens.text(end + 2);
        end = end_of_directive(tokens, end + 1);
        match name {
            "endif" => return Some(end),
            "pragma" | "else" | "elif" => {}
            _ => break,
        }
    }
    None
}

/// A macro of whole statements is often written with no semicolon, on a line of its own.
fn is_shared_after_macro(tokens: &TokenList, at: usize) -> bool {
    let previous = tokens.token(at - 1);
    ["__shared__", "extern"].contains(&tokens.text(at))
        && previous.line < tokens.token(at).line
        && (previous.text == ")" || !previous.text.contains(char::is_lowercase))
}
