//! Puts marks between the statements of device functions. `native/trace/marks.h` says what they compile to.
//! Nothing is removed and no line moves. Whatever the parser is unsure of is left without marks.

mod pragmas;
mod variables;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tree_sitter::Node;

use crate::cuda::bodies::{DeviceFunction, QualifierMacros, add_qualifier_macros, device_functions, parts_of};
use crate::cuda::prelude;
use crate::cuda::source::bare_name;
use crate::cuda::tokens::{END_OF_DIRECTIVE, TokenList, tokens};
use crate::output::Site;
use pragmas::without_pragmas;
use variables::{Variable, Variables};

/// With these a marked file also compiles for the host, and for a compiler that Kernelpad does not stand in for.
const PRELUDE: &str = "#ifndef KERNELPAD_MARK\n#define KERNELPAD_MARK(...)\n#define KERNELPAD_STEP(...)\n\
    #define KERNELPAD_VALUE(...)\n#define KERNELPAD_POINTER(...)\n#define KERNELPAD_BEFORE_STATEMENT(...)\n\
    #endif\n";
const VENDORED_FOLDERS: &str = include_str!("../../../native/ptx/vendored.h");
const LONGEST_TEXT: usize = 120;
/// Deeper statements get no marks, so that no file can exhaust the stack.
const DEEPEST: usize = 200;

/// The parts of a mark's word, as in `native/trace/recording.h`.
pub const NUMBER_MASK: u32 = (1 << 22) - 1;
pub const COMPUTED_BIT: u32 = 1 << 22;
const VALUE_BIT: u32 = 1 << 23;

/// A mark's number is its index among those of the build.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    #[serde(flatten)]
    pub site: Site,
    /// The number of the first mark in the same function.
    pub function: u32,
    #[serde(flatten)]
    pub kind: MarkKind,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum MarkKind {
    Statement {
        text: Arc<str>,
        /// The names in it whose values it uses.
        reads: Vec<String>,
        /// It works a value out, rather than copying one.
        computes: bool,
        /// For an `if`, the mark that a thread comes to first when the condition is true.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        when_true: Option<u32>,
    },
    Assign {
        name: Arc<str>,
    },
    Parameter {
        name: Arc<str>,
        of_kernel: bool,
    },
    /// A pointer to the first element of a shared variable.
    SharedStart {
        name: Arc<str>,
    },
    /// It follows `SharedStart`, with the bytes of the whole variable, of `v[0]` and of `v[0][0]`; 0 where unknown.
    SharedSizes,
}

/// Marks the files of one build.
pub struct Marker {
    /// Whether each assignment is marked too, as Follow needs.
    with_variables: bool,
    qualifier_macros: QualifierMacros,
    pub marks: Vec<Mark>,
}

impl Marker {
    /// `sources` are all of the project's, since any may define a macro for `__device__`.
    pub fn new<'a>(sources: impl Iterator<Item = &'a str>, with_variables: bool) -> Self {
        let mut qualifier_macros = QualifierMacros::new();
        for source in sources.filter(|source| source.contains("__device__") || source.contains("__global__")) {
            add_qualifier_macros(source, &mut qualifier_macros);
        }
        Self { with_variables, qualifier_macros, marks: Vec::new() }
    }

    /// Whether a file is the user's own and may hold device functions.
    pub fn is_wanted(&self, name: &str, source: &str) -> bool {
        let is_vendored = VENDORED_FOLDERS.split('"').skip(1).step_by(2).any(|part| format!("/{name}").contains(part));
        let qualifiers = self.qualifier_macros.keys().map(String::as_str).chain(["__global__", "__device__"]);
        !is_vendored && qualifiers.into_iter().any(|word| source.contains(word))
    }

    /// Returns `None` for a file that gets no marks.
    pub fn mark(&mut self, name: &str, bytes: &[u8]) -> Option<Vec<u8>> {
        let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
        // One letter for each byte keeps all offsets, whatever the file's encoding.
        let ascii: String = bytes.iter().map(|&byte| if byte.is_ascii() { byte as char } else { 'x' }).collect();
        let source = without_pragmas(&ascii);
        let tokens = TokenList::new(&source);
        let mut insertions = Vec::new();
        for function in device_functions(&source, &self.qualifier_macros) {
            let mut body = Body {
                file: name.into(),
                bytes,
                source: &source,
                original: &ascii,
                tokens: &tokens,
                with_variables: self.with_variables,
                name: &function.name,
                function: self.marks.len() as u32,
                statement_marks: HashMap::new(),
                marks: &mut self.marks,
                insertions: &mut insertions,
                variables: Variables::default(),
                depth: 0,
            };
            body.mark(&function);
        }
        if insertions.is_empty() {
            return None;
        }
        insertions.sort_by_key(|(offset, _)| *offset);
        let mut marked = prelude::prepend(PRELUDE, "").into_bytes();
        let mut copied = 0;
        for (offset, text) in insertions {
            marked.extend(&bytes[copied..offset]);
            marked.extend(text.bytes());
            copied = offset;
        }
        marked.extend(&bytes[copied..]);
        Some(marked)
    }
}

/// The work on one function.
struct Body<'a> {
    file: Arc<str>,
    bytes: &'a [u8],
    /// What is parsed, and the same with its pragmas.
    source: &'a str,
    original: &'a str,
    tokens: &'a TokenList<'a>,
    with_variables: bool,
    name: &'a str,
    function: u32,
    /// By the statement's node.
    statement_marks: HashMap<usize, u32>,
    marks: &'a mut Vec<Mark>,
    insertions: &'a mut Vec<(usize, String)>,
    variables: Variables,
    depth: usize,
}

impl Body<'_> {
    fn mark(&mut self, function: &DeviceFunction) {
        let Some(tree) = function.parse(self.source) else { return };
        let Some(&body) = parts_of(tree.root_node()).first() else { return };
        // Where a directive cuts through a statement, the tree may not be what the compiler sees.
        let is_doubtful = body.has_error() && self.source[function.body.clone()].contains('#');
        let is_full = self.marks.len() + function.body.len() > NUMBER_MASK as usize;
        if function.is_constexpr || is_doubtful || is_full || body.kind() != "compound_statement" {
            return;
        }
        let mut code = String::new();
        for parameter in self.variables.read_parameters(self.source, function) {
            if function.is_kernel || self.with_variables {
                let kind = MarkKind::Parameter { name: self.name_of(&parameter), of_kernel: function.is_kernel };
                code += &self.value_mark(function.line, kind, 0, &parameter);
            }
        }
        self.insertions.push((function.body.start + 1, code));
        self.mark_list(body);
    }

    fn add(&mut self, line: u32, kind: MarkKind) -> u32 {
        self.marks.push(Mark { site: Site { file: self.file.clone(), line }, function: self.function, kind });
        self.marks.len() as u32 - 1
    }

    fn name_of(&self, variable: &Variable) -> Arc<str> {
        let text = String::from_utf8_lossy(&self.bytes[variable.range.clone()]);
        text.split_whitespace().collect::<Vec<_>>().join(" ").into()
    }

    fn value_mark(&mut self, line: u32, kind: MarkKind, bits: u32, variable: &Variable) -> String {
        let word = self.add(line, kind) | VALUE_BIT | bits;
        let name = if variable.is_pointer { "KERNELPAD_POINTER" } else { "KERNELPAD_VALUE" };
        format!(" {name}({word}, {}) ", self.name_of(variable))
    }

    /// The marks for the variables that `node` declares or assigns.
    fn value_marks(&mut self, node: Node, line: u32) -> String {
        let assigned = self.variables.read(self.source, node);
        let bits = if variables::computes(self.source, node) { COMPUTED_BIT } else { 0 };
        let mut code = String::new();
        if self.with_variables {
            for variable in assigned {
                code += &self.value_mark(line, MarkKind::Assign { name: self.name_of(&variable) }, bits, &variable);
            }
        }
        code
    }

    /// These give the names and shapes of shared arrays.
    fn shared_marks(&mut self, declaration: Node) -> String {
        let line = line_of(declaration);
        let mut code = String::new();
        for array in variables::shared_arrays(self.source, declaration) {
            let name = self.name_of(&array.variable);
            let start = self.add(line, MarkKind::SharedStart { name: name.clone() }) | VALUE_BIT;
            let sizes = self.add(line, MarkKind::SharedSizes) | VALUE_BIT;
            let size_at = |depth: usize| {
                let is_known = if depth == 0 { !array.is_extern } else { depth < array.rank };
                if is_known { format!("sizeof({name}{})", "[0]".repeat(depth)) } else { "0".into() }
            };
            code += &format!(" KERNELPAD_POINTER({start}, &{name}{}) ", "[0]".repeat(array.rank));
            code += &format!("KERNELPAD_VALUE({sizes}, dim3({}, {}, {})) ", size_at(0), size_at(1), size_at(2));
        }
        code
    }

    fn statement_mark(&mut self, statement: Node) -> String {
        let whole = String::from_utf8_lossy(&self.bytes[statement.byte_range()]);
        let text: String = whole.lines().next().unwrap_or_default().trim().chars().take(LONGEST_TEXT).collect();
        let is_simple = ["declaration", "expression_statement"].contains(&statement.kind());
        let kind = MarkKind::Statement {
            text: text.into(),
            reads: if is_simple { variables::names_read(self.source, statement) } else { Vec::new() },
            computes: is_simple && variables::computes(self.source, statement),
            when_true: None,
        };
        let number = self.add(line_of(statement), kind);
        self.statement_marks.insert(statement.id(), number);
        format!(" {}({number}) ", if self.with_variables { "KERNELPAD_STEP" } else { "KERNELPAD_MARK" })
    }

    /// The token before a statement.
    fn previous_token(&self, statement: Node) -> usize {
        self.tokens.index_at(statement.start_byte()).saturating_sub(1)
    }

    /// A pragma has to stay next to its loop, so a mark goes before both.
    fn place_before(&self, statement: Node) -> usize {
        let gap = self.tokens.token(self.previous_token(statement)).range().end..statement.start_byte();
        if self.source[gap.clone()] == self.original[gap.clone()] {
            return gap.end;
        }
        gap.start
    }

    fn insert_before(&mut self, statement: Node, code: String) {
        let offset = self.place_before(statement);
        // There it would stand on the line of the pragma, which has to begin with its #.
        let is_line_start = offset < statement.start_byte() && self.original[..offset].ends_with('\n');
        let line = self.tokens.token(self.previous_token(statement)).line + 2;
        self.insertions.push((offset, if is_line_start { format!("{code}\n#line {line}\n") } else { code }));
    }

    /// Marks the statements that stand one after another in a block, after a label, or inside an `#if`.
    fn mark_list(&mut self, parent: Node) {
        for statement in parts_of(parent) {
            let follows_whole_statement =
                [";", "{", "}", ":", END_OF_DIRECTIVE].contains(&self.tokens.text(self.previous_token(statement)));
            if follows_whole_statement && self.runs(statement) {
                let code = self.statement_mark(statement);
                self.insert_before(statement, code);
            }
            self.mark_inside(statement, follows_whole_statement);
        }
    }

    /// Whether a thread does anything when it comes to the statement.
    fn runs(&self, statement: Node) -> bool {
        match statement.kind() {
            "if_statement" | "for_statement" | "for_range_loop" | "while_statement" | "do_statement"
            | "switch_statement" => true,
            "return_statement" | "break_statement" | "continue_statement" | "goto_statement" => !statement.has_error(),
            // One that lacks its semicolon is a macro, such as the head of a loop.
            "expression_statement" => !parts_of(statement).is_empty() && (!statement.has_error() || is_call(statement)),
            "declaration" => !statement.has_error() && variables::initialises(self.source, statement),
            _ => false,
        }
    }

    /// `may_follow` says that code may be put right after the statement.
    fn mark_inside(&mut self, statement: Node, may_follow: bool) {
        if self.depth == DEEPEST {
            return;
        }
        self.depth += 1;
        let line = line_of(statement);
        let field = |name| statement.child_by_field_name(name);
        match statement.kind() {
            "compound_statement" | "case_statement" | "labeled_statement" | "attributed_statement" => {
                self.mark_list(statement)
            }
            kind if kind.starts_with("preproc_if") || kind.starts_with("preproc_el") => self.mark_list(statement),
            "if_statement" => {
                self.mark_branch(field("consequence"), &Vec::from_iter(field("condition")), line);
                self.link_to_consequence(statement);
                let alternative = field("alternative").and_then(|clause| parts_of(clause).pop());
                self.mark_branch(alternative, &[], line);
            }
            "for_statement" | "while_statement" => {
                let head: Vec<_> = ["initializer", "condition", "update"].into_iter().filter_map(field).collect();
                self.mark_branch(field("body"), &head, line);
            }
            "for_range_loop" | "do_statement" => self.mark_branch(field("body"), &[], line),
            // The parser takes a macro that heads a loop for a function's definition.
            "switch_statement" | "function_definition" => {
                if let Some(body) = field("body").filter(|body| body.kind() == "compound_statement") {
                    self.mark_list(body);
                }
            }
            "declaration" | "expression_statement" | "return_statement" if !statement.has_error() => {
                for body in variables::lambda_bodies(statement) {
                    self.mark_list(body);
                }
                if may_follow && statement.kind() != "return_statement" {
                    let code = self.shared_marks(statement) + &self.value_marks(statement, line);
                    self.insertions.push((statement.end_byte(), code));
                }
            }
            _ => {}
        }
        self.depth -= 1;
    }

    /// Tells the mark of an `if` which mark shows that its condition was true, if one is sure to.
    fn link_to_consequence(&mut self, statement: Node) -> Option<()> {
        // A condition that calls this function would mix the inner call's marks with the outer's.
        let condition = &self.source[statement.child_by_field_name("condition")?.byte_range()];
        if tokens(condition).any(|token| token.text == bare_name(self.name)) {
            return None;
        }
        let mut first = statement.child_by_field_name("consequence")?;
        if first.kind() == "compound_statement" {
            let is_bare_declaration = |part: &Node| part.kind() == "declaration" && !self.runs(*part);
            first = parts_of(first).into_iter().find(|part| part.has_error() || !is_bare_declaration(part))?;
        }
        let consequence = *self.statement_marks.get(&first.id())?;
        let own = *self.statement_marks.get(&statement.id())?;
        if let MarkKind::Statement { when_true, .. } = &mut self.marks[own as usize].kind {
            *when_true = Some(consequence);
        }
        Some(())
    }

    /// Marks the body of an `if` or a loop. It begins with the variables that the `head` of that has set.
    fn mark_branch(&mut self, body: Option<Node>, head: &[Node], line: u32) {
        let Some(body) = body else { return };
        let mut code = String::new();
        if !head.iter().any(Node::has_error) {
            let mut marked = HashSet::new();
            for part in head {
                for variable in self.variables.read(self.source, *part) {
                    let name = self.name_of(&variable);
                    if self.with_variables && marked.insert(name.clone()) {
                        code += &self.value_mark(line, MarkKind::Assign { name }, 0, &variable);
                    }
                }
            }
        }
        if body.kind() == "compound_statement" {
            self.insertions.push((body.start_byte() + 1, code));
            return self.mark_inside(body, false);
        }
        if body.has_error() || !self.runs(body) {
            return self.mark_inside(body, false);
        }
        code += &self.statement_mark(body);
        if is_call(body) {
            self.insert_before(body, format!(" KERNELPAD_BEFORE_STATEMENT({code}) "));
            return self.mark_inside(body, false);
        }
        self.insert_before(body, format!(" {{{code}"));
        self.mark_inside(body, true);
        self.insertions.push((body.end_byte(), " }".into()));
    }
}

fn line_of(node: Node) -> u32 {
    node.start_position().row as u32 + 1
}

/// A call, or a name alone, may be a macro that stands for several statements.
fn is_call(statement: Node) -> bool {
    let first = parts_of(statement).first().map(Node::kind);
    statement.kind() == "expression_statement" && matches!(first, Some("call_expression" | "identifier"))
}

#[cfg(test)]
mod tests;
