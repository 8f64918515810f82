//! Where a project's sources define, declare and use a name. It goes by the text, so it only places advice.

use super::source::Sources;
use super::tokens::{END_OF_DIRECTIVE, TokenList};

const STATEMENT_BORDERS: [&str; 4] = [";", "{", "}", END_OF_DIRECTIVE];
/// Before a name in its statement, these show that the statement does not declare it.
const SIGNS_OF_USE: [&str; 11] = ["=", "(", ".", "->", "?", "<<<", "return", "else", "do", "new", "throw"];
const BUILT_IN_TYPES: [&str; 8] = ["int", "long", "short", "char", "float", "double", "bool", "unsigned"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Definition,
    Declaration,
    Use,
}

#[derive(Debug)]
pub struct Mention<'a> {
    pub file: &'a str,
    pub line: u32,
    pub role: Role,
    /// The tokens before it in its statement, such as `static` and `int`.
    pub prefix: Vec<&'a str>,
    /// The text between its parentheses, if it has any.
    pub parameters: Option<String>,
}

impl Mention<'_> {
    pub fn place(&self) -> (String, u32) {
        (self.file.into(), self.line)
    }

    /// The parameters without their names, defaults and spaces.
    pub fn parameter_types(&self) -> Vec<String> {
        let mut types = Vec::new();
        for parameter in self.parameters.iter().flat_map(|text| text.split(',')) {
            let tokens = TokenList::new(parameter.split('=').next().unwrap_or_default());
            let mut words: Vec<_> = (0..tokens.len()).map(|at| tokens.token(at)).collect();
            if words.len() > 1 {
                words.pop_if(|last| last.is_name() && !BUILT_IN_TYPES.contains(&last.text));
            }
            types.push(words.iter().map(|word| word.text).collect());
        }
        types
    }
}

pub fn mentions<'a>(sources: &'a Sources, name: &str) -> Vec<Mention<'a>> {
    let mut found = Vec::new();
    for (file, source) in sources.0.iter().filter(|(_, source)| source.code().contains(name)) {
        let tokens = TokenList::new(source.code());
        found.extend((0..tokens.len()).filter(|&at| tokens.text(at) == name).map(|at| mention_at(file, &tokens, at)));
    }
    found
}

fn mention_at<'a>(file: &'a str, tokens: &TokenList<'a>, at: usize) -> Mention<'a> {
    let border = (0..at).rfind(|&earlier| STATEMENT_BORDERS.contains(&tokens.text(earlier)));
    let prefix: Vec<_> = (border.map_or(0, |border| border + 1)..at).map(|earlier| tokens.text(earlier)).collect();
    let close = if tokens.text(at + 1) == "(" { tokens.closing(at + 2..tokens.len(), "(", ")") } else { None };
    let has_body = close.is_some_and(|close| {
        let next = (close + 1..).find(|&later| !["const", "noexcept", "override"].contains(&tokens.text(later)));
        next.is_some_and(|next| tokens.text(next) == "{")
    });
    let mut type_words = &prefix[..];
    while let [rest @ .., _scope, "::"] = type_words {
        type_words = rest;
    }
    let is_used = type_words.is_empty()
        || prefix.iter().any(|word| SIGNS_OF_USE.contains(word))
        || prefix.windows(2).any(|pair| pair == ["<", "<"]);
    let is_variable = ["=", ";", "["].contains(&tokens.text(at + 1));
    let role = if has_body {
        Role::Definition
    } else if is_used {
        Role::Use
    } else if is_variable && !prefix.contains(&"extern") && !prefix.contains(&"static") {
        Role::Definition
    } else {
        Role::Declaration
    };
    let parameters = close.map(|close| tokens.joined(at + 2..close));
    Mention { file, line: tokens.token(at).line as u32 + 1, role, prefix, parameters }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cuda::source::Source;
    use proptest::prelude::*;

    fn sources(code: &str) -> Sources {
        Sources([("a.cu".into(), Source::new(code.as_bytes()))].into())
    }

    #[test]
    fn roles_are_told_apart() {
        for (code, role) in [
            ("int *f(int);", Role::Declaration),
            ("extern int f;", Role::Declaration),
            ("template <class T> T A::f(T) const {}", Role::Definition),
            ("int f = 1;", Role::Definition),
            ("{ n::f(1); }", Role::Use),
            ("{ if (f(1)) {} }", Role::Use),
            ("{ x = 2 * f(1); }", Role::Use),
            ("{ cout << f(1); }", Role::Use),
            ("{ f<<<1, 1>>>(); }", Role::Use),
        ] {
            assert_eq!(mentions(&sources(code), "f")[0].role, role, "{code}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn every_mention_is_found_in_any_code(words in prop::collection::vec("f|g|const|::|[(){};,=<#\n]", 0..30)) {
            let sources = sources(&words.join(" "));
            let found = mentions(&sources, "f");
            prop_assert_eq!(found.len(), words.iter().filter(|word| *word == "f").count());
            for mention in found {
                prop_assert_eq!(mention.parameter_types().is_empty(), mention.parameters.is_none());
            }
        }
    }
}
