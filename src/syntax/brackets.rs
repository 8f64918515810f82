//! Which bracket belongs to which. Those in comments and literals do not count.

use ropey::Rope;

use super::lexer::pieces;
use crate::cuda::tokens::{Token, tokens};
use crate::python::source::masked;

/// Each is an opening bracket and its closing one.
const PAIRS: [[&str; 2]; 3] = [["(", ")"], ["[", "]"], ["{", "}"]];

/// The partner of the bracket at a position, if it is at most `reach` characters away.
pub fn partner(rope: &Rope, at: usize, reach: usize) -> Option<usize> {
    let bracket = rope.get_char(at)?;
    let pair = PAIRS.into_iter().find(|pair| pair.iter().any(|side| side.starts_with(bracket)))?;
    let earliest = at.saturating_sub(reach);
    let is_opening = pair[0].starts_with(bracket);
    let window = if is_opening {
        // From the start of its line, which tells whether it is in a comment or a directive.
        let line_start = rope.line_to_char(rope.char_to_line(at));
        line_start.max(earliest)..at.saturating_add(reach).min(rope.len_chars())
    } else {
        earliest..at + 1
    };
    let text = rope.slice(window.clone());
    let byte = partner_in(&String::from(text), text.char_to_byte(at - window.start), pair)?;
    Some(window.start + text.byte_to_char(byte))
}

fn partner_in_python(rope: &Rope, at: usize, reach: usize) -> Option<usize> {
    let bracket = rope.get_char(at)?;
    let [opening, closing] = PAIRS.into_iter().find(|pair| pair.iter().any(|side| side.starts_with(bracket)))?;
    let start = at.saturating_sub(reach);
    let text = rope.slice(start..at.saturating_add(reach).min(rope.len_chars()));
    let code = masked(&String::from(text));
    let brackets = code.match_indices(|letter| opening.starts_with(letter) || closing.starts_with(letter));
    let byte = partner_among(brackets, text.char_to_byte(at - start), opening)?;
    Some(start + text.byte_to_char(byte))
}

/// Positions are in bytes.
fn partner_in(text: &str, at: usize, pair: [&str; 2]) -> Option<usize> {
    let around = pieces(text).find(|piece| piece.range().end > at)?;
    if around.offset > at {
        // It is in a comment.
        return None;
    }
    if around.text.starts_with('#') {
        // A directive's brackets pair up among themselves.
        let within = partner_among(brackets_among(tokens(around.text), pair), at - around.offset, pair[0])?;
        return Some(around.offset + within);
    }
    partner_among(brackets_among(pieces(text), pair), at, pair[0])
}

fn brackets_among<'a>(
    tokens: impl Iterator<Item = Token<'a>>,
    pair: [&str; 2],
) -> impl Iterator<Item = (usize, &'a str)> {
    tokens.filter(move |token| pair.contains(&token.text)).map(|token| (token.offset, token.text))
}

/// `brackets` are those of one kind, each with its position.
fn partner_among<'a>(brackets: impl Iterator<Item = (usize, &'a str)>, at: usize, opening: &str) -> Option<usize> {
    let mut open = Vec::new();
    for (offset, bracket) in brackets {
        if bracket == opening {
            open.push(offset);
        } else if let Some(opened) = open.pop() {
            if opened == at {
                return Some(offset);
            }
            if offset == at {
                return Some(opened);
            }
        }
    }
    None
}

/// The bracket after or before a cursor, and its partner.
pub fn pair_at(rope: &Rope, cursor: usize, reach: usize, is_python: bool) -> Option<[usize; 2]> {
    let partner = if is_python { partner_in_python } else { partner };
    [cursor, cursor.saturating_sub(1)].into_iter().find_map(|at| Some([at, partner(rope, at, reach)?]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn python_has_its_own_comments_and_strings() {
        let rope = Rope::from("f(é // 2,  # )\n  ')')");
        assert_eq!([1, 20].map(|at| pair_at(&rope, at, 100, true)), [Some([1, 20]), Some([20, 1])]);
    }

    #[test]
    fn brackets_in_comments_and_literals_are_passed_over() {
        for (text, at, expected) in [
            ("é(')', \")\" /*)*/ ())", 1, Some(19)),
            ("{\n// {\n}", 7, Some(0)),
            ("#define A(x) (x)\n", 13, Some(15)),
            ("#define A(x) #x f(x)\n", 17, Some(19)),
            ("// ()", 3, None),
            ("(()", 0, None),
        ] {
            assert_eq!(partner(&Rope::from(text), at, 100), expected, "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn partners_are_mutual(text in r#"[(){}é "\n#]{0,40}"#, at in 0..40_usize) {
            let rope = Rope::from(text);
            if let Some(other) = partner(&rope, at, 100) {
                prop_assert_eq!(partner(&rope, other, 100), Some(at));
            }
        }
    }
}
