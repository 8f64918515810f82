//! C++ tokens as the editor wants them: code only, with each directive whole.

pub use crate::cuda::tokens::is_word_character;
use crate::cuda::tokens::{Kind, Token, tokens};

/// A directive is one token, whose text runs from its `#` to the end of its last line.
pub fn pieces(source: &str) -> impl Iterator<Item = Token<'_>> {
    let mut tokens = tokens(source);
    std::iter::from_fn(move || {
        let mut piece = tokens.find(Token::is_code)?;
        if piece.text.starts_with('#') {
            let line_end = tokens.find(|token| token.kind == Kind::LineEnd);
            piece.text = &source[piece.offset..line_end.map_or(source.len(), |token| token.offset)];
        }
        Some(piece)
    })
}
