//! Finds files and symbols for the palette.

use super::texts::Texts;
use crate::cancel::Cancel;
use crate::cuda::tokens::tokens;
use crate::language::server::Client;
use crate::project::{is_compiled, is_header};
use crate::syntax::symbols::symbols;
use crate::workbench::dialogs::palette::{BESIDE, Finder, Found, LINE, SYMBOLS, rank};
use crate::workbench::editor::documents::Documents;
use crate::workbench::files::Files;
use crate::workbench::files::tree::split;
use crate::workbench::language::{Language, lists};
use crate::workbench::place::Place;
use crate::workbench::workers::{Responder, Workers};

/// Reading stops after the file that passes this.
const MOST_SYMBOLS: usize = 200_000;
/// How far into a line a symbol's name is looked for.
const MOST_TOKENS: usize = 100;

pub fn start(files: &Files, documents: &Documents, language: &Language, workers: &Workers) -> Finder {
    let client = documents.active().and_then(|document| language.client_for(document)).cloned();
    let shown = documents.active_name().unwrap_or_default();
    let mut texts = Texts::new(files, documents);
    let open: Vec<_> = documents.active().into_iter().chain(documents.iter()).map(|open| open.name.clone()).collect();
    let fetched: Vec<_> = files.fetched().iter().filter(|name| !open.contains(name)).cloned().collect();
    let cancel = Cancel::default();
    let own_cancel = cancel.clone();
    let mut symbols = None;
    let responder = Responder::new(workers, "palette", move |typed: String| {
        // The shown file comes first, and then the other open ones.
        texts.files.sort_by_key(|file| open.iter().position(|name| name == file).unwrap_or(open.len()));
        let found = match typed.strip_prefix(SYMBOLS) {
            Some(name) => {
                let symbols = symbols.get_or_insert_with(|| symbols_of(&texts, &own_cancel));
                find_symbols(name, symbols, &shown, client.as_ref())
            }
            None => {
                find_files(typed.trim_start_matches(BESIDE), &texts.files.iter().chain(&fetched).collect::<Vec<_>>())
            }
        };
        (typed, found)
    });
    Finder { responder, cancel }
}

/// `typed` may end in `:line` or `:line:column`, as in a compiler's message.
fn find_files(typed: &str, files: &[&String]) -> Vec<Found> {
    let (name, line) = typed.split_once(LINE).unwrap_or((typed, ""));
    let found = |file: &&String| {
        let (folder, title) = split(file);
        let place = Place::from_typed(file, line);
        Found { title: title.into(), scope: String::new(), detail: folder.into(), file: file.to_string(), place }
    };
    rank(name.trim_start_matches("./"), files, |file| file).into_iter().map(found).collect()
}

/// `typed` may start with a second `@`, which keeps to the shown file. clangd adds members to the editor's own symbols.
fn find_symbols(typed: &str, own: &[Found], shown: &str, client: Option<&Client>) -> Vec<Found> {
    let is_for_project = !typed.starts_with(SYMBOLS);
    let name = typed.trim_start_matches(SYMBOLS);
    let query = if is_for_project && !name.is_empty() { Some(name) } else { None };
    let line = |found: &Found| found.place.as_ref().map(|place| place.line);
    let own: Vec<_> = own.iter().filter(|found| is_for_project || found.file == shown).collect();
    let of_clangd = client.map(|client| lists::symbols(client, shown, query, &own)).unwrap_or_default();
    let mut all: Vec<_> = own.into_iter().chain(&of_clangd).collect();
    // The shown file's come first, from its top down.
    all.sort_by_key(|found| if found.file == shown { line(found) } else { Some(usize::MAX) });
    // Scopes count only when one is typed, or a short name would match the letters of every long namespace.
    if name.contains(':') {
        let scoped: Vec<_> =
            all.into_iter().map(|found| (format!("{}::{}", found.scope, found.title), found)).collect();
        return rank(name, &scoped, |(text, _)| text).into_iter().map(|&(_, found)| found.clone()).collect();
    }
    rank(name, &all, |found| &found.title).into_iter().copied().cloned().collect()
}

fn symbols_of(texts: &Texts, cancel: &Cancel) -> Vec<Found> {
    let mut found = Vec::new();
    for file in texts.files.iter().filter(|name| is_compiled(name) || is_header(name)) {
        if cancel.check().is_err() || found.len() > MOST_SYMBOLS {
            break;
        }
        let text = texts.read(file).unwrap_or_default();
        let lines: Vec<_> = text.lines().collect();
        for symbol in symbols(&text) {
            let kind = if symbol.is_prototype { "declared" } else { symbol.kind.name() };
            let column = lines.get(symbol.line).and_then(|line| column_of(&symbol.name, line));
            let place = Place { file: file.clone(), line: symbol.line, columns: column.map(|column| column..column) };
            found.push(Found::symbol(symbol.name, kind, symbol.scope, place));
        }
    }
    found
}

/// The cursor goes to the name itself, so that renaming and finding references work from there.
fn column_of(name: &str, line: &str) -> Option<usize> {
    let token = tokens(line).take(MOST_TOKENS).find(|token| token.text == name)?;
    Some(line[..token.offset].chars().count())
}
