//! What the editor asks clangd. Each call waits for the answer. Lines and columns count characters, from 0.

use std::ops::Range;

use gen_lsp_types::{
    ActiveParameter, CompletionItem, CompletionItemKind, CompletionList, Contents, Documentation, Hover, Location,
    ParameterInformationLabel, SignatureHelp, SymbolInformation, SymbolKind, WorkspaceEdit,
};
pub use gen_lsp_types::{Position, TextEdit};
use serde_json::{Value, json};

use super::server::Client;
use super::{markdown, uri};
use crate::cancel::Cancel;
use crate::finding::Result;

/// The toolkit's symbols count towards this, and are dropped afterwards.
const MOST_SYMBOLS: usize = 3000;

/// A place in a file, which is named as the editor does.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spot {
    pub file: String,
    pub at: Position,
}

/// A name, with what clangd knows of it.
pub struct Described {
    pub name: String,
    pub kind: &'static str,
    pub declaration: String,
    pub note: String,
}

pub struct Signature {
    pub text: String,
    /// The characters of the parameter that the cursor is at.
    pub parameter: Option<Range<usize>>,
    pub overloads: usize,
}

pub struct Symbol {
    pub name: String,
    pub kind: &'static str,
    /// The class or namespace that it is in.
    pub scope: String,
    /// Where its declaration starts, which may be on a line before its name.
    pub spot: Spot,
    pub last_line: u32,
}

impl Client {
    /// The best come first.
    pub fn complete(&self, spot: &Spot, cancel: &Cancel) -> Result<Vec<Described>> {
        let mut items = self.ask::<CompletionList>("textDocument/completion", self.params(spot), cancel)?.items;
        items.sort_by(|one, other| one.sort_text.cmp(&other.sort_text));
        Ok(items.into_iter().map(described).collect())
    }

    pub fn signature(&self, spot: &Spot, cancel: &Cancel) -> Result<Option<Signature>> {
        let help: SignatureHelp = self.ask("textDocument/signatureHelp", self.params(spot), cancel)?;
        let Some(best) = help.signatures.get(help.active_signature.unwrap_or(0) as usize) else { return Ok(None) };
        // An overload with no parameters may rank first, and is no help in typing arguments.
        let mut candidates = std::iter::once(best).chain(&help.signatures);
        let signature = candidates.find(|one| one.parameters.iter().flatten().next().is_some()).unwrap_or(best);
        let mut parameter = None;
        if let Some(ActiveParameter::Int(index)) = help.active_parameter
            && let Some(active) = signature.parameters.iter().flatten().nth(index as usize)
            && let ParameterInformationLabel::Tuple((start, end)) = active.label
        {
            parameter = Some(start as usize..end as usize);
        }
        Ok(Some(Signature { text: signature.label.clone(), parameter, overloads: help.signatures.len() }))
    }

    /// The answer has no name and no kind.
    pub fn hover(&self, spot: &Spot, cancel: &Cancel) -> Result<Option<Described>> {
        let hover: Option<Hover> = self.ask("textDocument/hover", self.params(spot), cancel)?;
        let Some(Hover { contents: Contents::MarkupContent(content), .. }) = hover else { return Ok(None) };
        let (declaration, note) = markdown::declaration_and_note(&content.value);
        Ok(Some(Described { name: String::new(), kind: "", declaration, note }))
    }

    pub fn definitions(&self, spot: &Spot, cancel: &Cancel) -> Result<Vec<Spot>> {
        let found: Vec<Location> = self.ask("textDocument/definition", self.params(spot), cancel)?;
        Ok(found.iter().map(|location| self.spot_of(location)).collect())
    }

    /// Declarations too, in the order of the files and their lines.
    pub fn references(&self, spot: &Spot, cancel: &Cancel) -> Result<Vec<Spot>> {
        let mut params = self.params(spot);
        params["context"] = json!({"includeDeclaration": true});
        let found: Vec<Location> = self.ask_indexed("textDocument/references", params, cancel)?;
        let mut spots: Vec<_> = found.iter().map(|location| self.spot_of(location)).collect();
        spots.sort();
        spots.dedup();
        Ok(spots)
    }

    /// Returns the edits for each file, in the order of their names.
    pub fn rename(&self, spot: &Spot, new_name: &str, cancel: &Cancel) -> Result<Vec<(String, Vec<TextEdit>)>> {
        let mut params = self.params(spot);
        params["newName"] = new_name.into();
        let edit: WorkspaceEdit = self.ask_indexed("textDocument/rename", params, cancel)?;
        let changes = edit.changes.unwrap_or_default().into_iter();
        let mut files: Vec<_> =
            changes.map(|(uri, edits)| (self.database.name_of(&uri::to_path(&uri)), edits)).collect();
        files.sort_by(|one, other| one.0.cmp(&other.0));
        Ok(files)
    }

    /// Formats the range, or else the whole file.
    pub fn format(&self, file: &str, range: Option<Range<Position>>, cancel: &Cancel) -> Result<Vec<TextEdit>> {
        // The protocol wants options, which clangd ignores.
        let mut params = json!({"textDocument": self.document(file), "options": {"tabSize": 4, "insertSpaces": true}});
        let Some(range) = range else { return self.ask("textDocument/formatting", params, cancel) };
        params["range"] = json!({"start": range.start, "end": range.end});
        self.ask("textDocument/rangeFormatting", params, cancel)
    }

    /// In the order of the file, which has to be open.
    pub fn symbols_of_file(&self, file: &str, cancel: &Cancel) -> Result<Vec<Symbol>> {
        self.symbols("textDocument/documentSymbol", json!({"textDocument": self.document(file)}), cancel)
    }

    /// Those of the project's own files that match, as far as they are indexed.
    pub fn symbols_of_project(&self, query: &str, cancel: &Cancel) -> Result<Vec<Symbol>> {
        let mut symbols = self.symbols("workspace/symbol", json!({"query": query, "limit": MOST_SYMBOLS}), cancel)?;
        symbols.retain(|symbol| self.database.files.contains(&symbol.spot.file));
        Ok(symbols)
    }

    fn symbols(&self, method: &str, params: Value, cancel: &Cancel) -> Result<Vec<Symbol>> {
        let found: Vec<SymbolInformation> = self.ask(method, params, cancel)?;
        let symbol = |found: SymbolInformation| Symbol {
            spot: self.spot_of(&found.location),
            last_line: found.location.range.end.line,
            kind: symbol_kind(found.base_symbol_information.kind),
            scope: found.base_symbol_information.container_name.unwrap_or_default(),
            name: found.base_symbol_information.name,
        };
        Ok(found.into_iter().map(symbol).collect())
    }

    fn params(&self, spot: &Spot) -> Value {
        json!({"textDocument": self.document(&spot.file), "position": spot.at})
    }

    fn spot_of(&self, location: &Location) -> Spot {
        Spot { file: self.database.name_of(&uri::to_path(&location.uri)), at: location.range.start }
    }
}

fn described(item: CompletionItem) -> Described {
    let label = item.label.trim();
    let declaration = match item.detail.as_deref() {
        // Such as "[3 overloads]".
        Some(detail) if detail.starts_with('[') => format!("{label} {detail}"),
        Some(detail) => format!("{detail} {label}"),
        None => label.into(),
    };
    let documentation = match &item.documentation {
        Some(Documentation::String(text)) => text.as_str(),
        Some(Documentation::MarkupContent(content)) => &content.value,
        None => "",
    };
    // The toolkit's comments are long, and their first paragraph says what a call does.
    let summary = documentation.split("\n\n").next().unwrap_or_default().trim_start_matches("\\brief ");
    Described {
        note: summary.replace('\n', " "),
        kind: item.kind.map_or("", completion_kind),
        name: item.insert_text.unwrap_or_else(|| label.into()),
        declaration,
    }
}

fn completion_kind(kind: CompletionItemKind) -> &'static str {
    use CompletionItemKind::*;
    match kind {
        Method | Constructor => "method",
        Function => "function",
        Field | Property => "field",
        Variable => "variable",
        Class | Struct | Interface | Enum | TypeParameter | Reference => "type",
        Module => "namespace",
        EnumMember => "constant",
        Constant | Text => "macro",
        Keyword | Snippet => "keyword",
        File | Folder => "header",
        _ => "",
    }
}

fn symbol_kind(kind: SymbolKind) -> &'static str {
    match kind {
        SymbolKind::Method | SymbolKind::Constructor => "method",
        SymbolKind::Function | SymbolKind::Operator => "function",
        SymbolKind::Field | SymbolKind::Property => "field",
        SymbolKind::Variable => "variable",
        SymbolKind::Class | SymbolKind::Struct | SymbolKind::Interface | SymbolKind::Enum => "type",
        SymbolKind::Namespace => "namespace",
        SymbolKind::EnumMember | SymbolKind::Constant => "constant",
        _ => "name",
    }
}
