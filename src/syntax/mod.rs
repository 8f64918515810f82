//! What source text means at a glance: its tokens, brackets and names. No I/O.

pub mod brackets;
pub mod lexer;
pub mod reference;
pub mod symbols;

use std::ops::Range;
use std::sync::LazyLock;

use ropey::Rope;
use syntect::easy::ScopeRangeIterator;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxDefinition, SyntaxSet, SyntaxSetBuilder};

/// A longer line stays plain.
pub const LONGEST_LINE: usize = 4000;
const CHECKPOINT_LINES: usize = 32;
/// How much one call parses to learn whether the wanted lines start inside a comment.
const BYTES_PER_CALL: usize = 4000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Cuda,
    CMake,
    Make,
    Python,
    Toml,
}

impl Language {
    fn grammar(self) -> &'static SyntaxSet {
        static CUDA: LazyLock<SyntaxSet> = LazyLock::new(|| load(include_str!("../../assets/cuda.sublime-syntax")));
        static CMAKE: LazyLock<SyntaxSet> = LazyLock::new(|| load(include_str!("../../assets/cmake.sublime-syntax")));
        static MAKE: LazyLock<SyntaxSet> = LazyLock::new(|| load(include_str!("../../assets/make.sublime-syntax")));
        static PYTHON: LazyLock<SyntaxSet> = LazyLock::new(|| load(include_str!("../../assets/python.sublime-syntax")));
        static TOML: LazyLock<SyntaxSet> = LazyLock::new(|| load(include_str!("../../assets/toml.sublime-syntax")));
        match self {
            Self::Cuda => &CUDA,
            Self::CMake => &CMAKE,
            Self::Make => &MAKE,
            Self::Python => &PYTHON,
            Self::Toml => &TOML,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Token {
    Plain,
    Comment,
    Keyword,
    Text,
    Number,
    Qualifier,
    Builtin,
}

/// Byte ranges that cover a line, or none for one that stays plain.
pub type Spans = Vec<(Range<usize>, Token)>;

fn load(grammar: &str) -> SyntaxSet {
    let mut builder = SyntaxSetBuilder::new();
    builder.add(SyntaxDefinition::load_from_str(grammar, true, None).expect("a test loads it"));
    builder.build()
}

static TOKENS: LazyLock<Vec<(Scope, Token)>> = LazyLock::new(|| {
    use Token::*;
    let named = [
        ("comment", Comment),
        ("keyword", Keyword),
        ("string", Text),
        ("number", Number),
        ("qualifier", Qualifier),
        ("builtin", Builtin),
    ];
    named.into_iter().filter_map(|(name, token)| Some((Scope::new(name).ok()?, token))).collect()
});

/// What the parser knows at the start of a line.
#[derive(Clone)]
struct State {
    parser: ParseState,
    scopes: ScopeStack,
    language: Language,
}

impl State {
    fn new(language: Language) -> Self {
        Self { parser: ParseState::new(&language.grammar().syntaxes()[0]), scopes: ScopeStack::new(), language }
    }

    fn advance(&mut self, line: ropey::RopeSlice) -> Spans {
        let mut spans = Vec::new();
        if line.len_bytes() > LONGEST_LINE {
            return spans;
        }
        let text = line.to_string();
        let changes = self.parser.parse_line(&text, self.language.grammar()).unwrap_or_default();
        for (range, change) in ScopeRangeIterator::new(&changes, &text) {
            self.scopes.apply(change).ok();
            if !range.is_empty() {
                spans.push((range, self.token()));
            }
        }
        spans
    }

    fn token(&self) -> Token {
        let innermost = self.scopes.as_slice().last();
        TOKENS.iter().find(|(scope, _)| Some(scope) == innermost).map_or(Token::Plain, |&(_, token)| token)
    }
}

pub struct Highlighter {
    /// The state at the start of every `CHECKPOINT_LINES`th line.
    checkpoints: Vec<State>,
    /// The lines that were last asked for.
    last_lines: Range<usize>,
    /// The spans of `last_lines`, until an edit makes them stale.
    shown: Option<Vec<Spans>>,
    is_guess: bool,
}

impl Highlighter {
    pub fn new(language: Language) -> Self {
        Self { checkpoints: vec![State::new(language)], last_lines: 0..0, shown: None, is_guess: false }
    }

    pub fn forget_from(&mut self, line: usize) {
        self.checkpoints.truncate(line / CHECKPOINT_LINES + 1);
        self.shown = None;
    }

    /// Whether the last answer assumed that no comment was open above; [`Self::catch_up`] improves it.
    pub fn is_guess(&self) -> bool {
        self.is_guess
    }

    /// Parses a little further towards a line.
    pub fn catch_up(&mut self, rope: &Rope, line: usize) {
        let wanted = line / CHECKPOINT_LINES;
        let mut parsed = 0;
        while self.checkpoints.len() <= wanted && parsed < BYTES_PER_CALL {
            let last = self.checkpoints.len() - 1;
            let mut state = self.checkpoints[last].clone();
            for line in rope.lines_at(last * CHECKPOINT_LINES).take(CHECKPOINT_LINES) {
                parsed += line.len_bytes();
                state.advance(line);
            }
            self.checkpoints.push(state);
        }
    }

    pub fn spans(&mut self, rope: &Rope, lines: Range<usize>) -> &[Spans] {
        let wanted = lines.start / CHECKPOINT_LINES;
        // Scrolling or paging on needs no guess.
        if wanted <= self.checkpoints.len() + 1 {
            self.catch_up(rope, lines.start);
        }
        let is_guess = self.checkpoints.len() <= wanted;
        if self.is_guess != is_guess || self.last_lines != lines {
            self.is_guess = is_guess;
            self.last_lines = lines.clone();
            self.shown = None;
        }
        self.shown.get_or_insert_with(|| {
            let mut state = self.checkpoints.get(wanted).unwrap_or(&self.checkpoints[0]).clone();
            let mut spans: Vec<_> =
                (wanted * CHECKPOINT_LINES..lines.end).map(|line| state.advance(rope.line(line))).collect();
            spans.split_off(lines.start % CHECKPOINT_LINES)
        })
    }

    /// The token that the character at a position belongs to.
    pub fn token_at(&mut self, rope: &Rope, at: usize) -> Token {
        let line = rope.char_to_line(at);
        // Asking for the lines in view keeps them for drawing.
        let in_view = self.last_lines.clone();
        let lines = if in_view.contains(&line) && in_view.end <= rope.len_lines() { in_view } else { line..line + 1 };
        let byte = rope.char_to_byte(at) - rope.line_to_byte(line);
        let spans = &self.spans(rope, lines.clone())[line - lines.start];
        spans.iter().find(|(range, _)| range.contains(&byte)).map_or(Token::Plain, |&(_, token)| token)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tokens(text: &str, line: usize) -> Vec<String> {
        tokens_in(Language::Cuda, text, line)
    }

    fn tokens_in(language: Language, text: &str, line: usize) -> Vec<String> {
        let rope = Rope::from(text);
        let mut highlighter = Highlighter::new(language);
        highlighter.spans(&rope, line..line + 1);
        while highlighter.is_guess() {
            highlighter.catch_up(&rope, line);
            highlighter.spans(&rope, line..line + 1);
        }
        let source = rope.line(line).to_string();
        let spans = &highlighter.spans(&rope, line..line + 1)[0];
        spans
            .iter()
            .filter(|(_, token)| *token != Token::Plain)
            .map(|(range, token)| format!("{token:?} {}", source[range.clone()].trim()))
            .collect()
    }

    #[test]
    fn cuda_stands_out_from_cpp() {
        assert_eq!(
            tokens("__global__ void k(float4 v) { threadIdx.x; }", 0),
            ["Qualifier __global__", "Keyword void", "Builtin float4", "Builtin threadIdx"]
        );
        assert_eq!(
            tokens("k<<<2, 1e-3f>>>(\"//\"); cudaFree(p2); // int", 0).join("|"),
            "Qualifier <<<|Number 2|Number 1e-3f|Qualifier >>>|Text \"//\"|Builtin cudaFree|Comment // int"
        );
        assert_eq!(tokens("#include <stdio.h>", 0), ["Keyword #include", "Text <stdio.h>"]);
    }

    #[test]
    fn every_name_in_the_reference_stands_out() {
        for reference::Entry { name, kind, .. } in reference::REFERENCE.iter() {
            let token = if *kind == "qualifier" { "Qualifier" } else { "Builtin" };
            assert_eq!(tokens(name, 0), [format!("{token} {name}")]);
        }
    }

    #[test]
    fn other_languages_have_grammars_of_their_own() {
        use Language::*;
        for (language, text, expected) in [
            (CMake, "project(a2 VERSION 1.2) # b", "Keyword project|Qualifier VERSION|Number 1.2|Comment # b"),
            (CMake, "#[[\n]] ${A} \"#\"", "Comment ]]|Builtin ${A}|Text \"#\""),
            (Make, "NVCC ?= nvcc # b", "Builtin NVCC|Comment # b"),
            (Make, "%.o: %.cu", "Qualifier %.o"),
            (Make, "ifdef A", "Keyword ifdef"),
            (Make, "\t$(CC) -o $@ a:b", "Builtin $(CC)|Builtin $@"),
            (Python, "@triton.jit  # a", "Qualifier @triton.jit|Comment # a"),
            (Python, "if a.sum(f'#{b}') // 1e-3: print", "Keyword if|Text f'#{b}'|Number 1e-3|Builtin print"),
            (Python, "a = r'''\n# \"if\n''' or tl.load", "Text '''|Keyword or|Builtin tl.load"),
            (Python, "match = x1 @ y", ""),
            (Toml, "[run.a]", "Qualifier [run.a]"),
            (Toml, "a = [\"#\", 1, true]", "Builtin a|Text \"#\"|Number 1|Keyword true"),
        ] {
            assert_eq!(tokens_in(language, text, text.matches('\n').count()).join("|"), expected);
        }
    }

    #[test]
    fn a_comment_opened_far_above_still_counts() {
        assert_eq!(tokens(&format!("/*{}int\n", "\n".repeat(9000)), 9000), ["Comment int"]);
    }
}
