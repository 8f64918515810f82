//! Searches a whole page of lines in one call, which is many times quicker than a call for each line.

use regex_automata::{Input, meta};
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, ClassBytes, ClassBytesRange, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Look};

use crate::output::page::Page;

/// A regular expression that matches in a page exactly where the original would match in a line by itself.
#[derive(Debug, Clone)]
pub struct PageSearch(meta::Regex);

impl PageSearch {
    /// Returns `None` for the few expressions that have to see each line by itself.
    pub fn new(expression: &str, ignores_case: bool) -> Option<Self> {
        let parsed = ParserBuilder::new().utf8(false).case_insensitive(ignores_case).build().parse(expression).ok()?;
        let for_bytes = meta::Config::new().utf8_empty(false);
        meta::Builder::new().configure(for_bytes).build_from_hir(&within_a_line(&parsed)?).ok().map(Self)
    }

    /// The first line from `first` on that matches. No line of the page may have a newline inside it.
    pub fn next_match(&self, page: &Page, first: usize) -> Option<usize> {
        let rest = Input::new(page.text()).range(page.text_start(first)..).earliest(true);
        Some(page.line_at(self.0.search_half(&rest)?.offset(), first))
    }
}

/// Rewrites an expression so that nothing in it matches a newline, and its anchors match at each line's ends.
fn within_a_line(expression: &Hir) -> Option<Hir> {
    let all_within_a_line = |parts: &[Hir]| parts.iter().map(within_a_line).collect::<Option<Vec<_>>>();
    Some(match expression.kind() {
        HirKind::Literal(literal) if literal.0.contains(&b'\n') => Hir::fail(),
        HirKind::Literal(_) | HirKind::Empty => expression.clone(),
        HirKind::Class(class) => Hir::class(without_newline(class.clone())),
        HirKind::Look(Look::Start | Look::StartLF) => Hir::look(Look::StartLF),
        HirKind::Look(Look::End | Look::EndLF) => Hir::look(Look::EndLF),
        HirKind::Look(Look::WordAscii | Look::WordUnicode) => expression.clone(),
        // Some of the others can tell a newline from the end of the text.
        HirKind::Look(_) => return None,
        HirKind::Repetition(repetition) => Hir::repetition(repetition.with(within_a_line(&repetition.sub)?)),
        HirKind::Capture(group) => within_a_line(&group.sub)?,
        HirKind::Concat(parts) => Hir::concat(all_within_a_line(parts)?),
        HirKind::Alternation(parts) => Hir::alternation(all_within_a_line(parts)?),
    })
}

fn without_newline(mut class: Class) -> Class {
    match &mut class {
        Class::Unicode(characters) => characters.difference(&ClassUnicode::new([ClassUnicodeRange::new('\n', '\n')])),
        Class::Bytes(bytes) => bytes.difference(&ClassBytes::new([ClassBytesRange::new(b'\n', b'\n')])),
    }
    class
}
