//! References and symbols, as the palette lists them.

use std::collections::HashMap;
use std::time::Duration;

use ropey::Rope;

use super::positions::place_of;
use crate::cancel::Cancel;
use crate::language::questions::{Spot, Symbol};
use crate::language::server::Client;
use crate::threads;
use crate::words::file_name;
use crate::workbench::dialogs::palette::Found;
use crate::workbench::files::disk;

/// While clangd is still reading a file, Kernelpad's own reading answers after this long.
pub(super) const PATIENCE: Duration = Duration::from_millis(1500);
const LONGEST_EXCERPT: usize = 70;

/// Each with the text of its line. `texts` has those of the open files.
pub(super) fn of_spots(spots: &[Spot], mut texts: HashMap<String, Rope>, client: &Client) -> Vec<Found> {
    let mut found = Vec::new();
    for spot in spots {
        let read = || disk::read(&client.database.path_of(&spot.file)).map(|(text, _)| Rope::from(text));
        let text = texts.entry(spot.file.clone()).or_insert_with(|| read().unwrap_or_default());
        let line = text.get_line(spot.at.line as usize).map(String::from).unwrap_or_default();
        let title = line.trim().replace(char::is_control, " ").chars().take(LONGEST_EXCERPT).collect();
        let detail = format!("{}:{}", file_name(&spot.file), spot.at.line + 1);
        found.push(Found { title, scope: String::new(), detail, file: spot.file.clone(), place: Some(place_of(spot)) });
    }
    found
}

/// Returns the symbols of the shown file, and those of the project that match `query` if there is one. It leaves out
/// those that are `known` already.
pub(in crate::workbench) fn symbols(client: &Client, shown: &str, query: Option<&str>, known: &[&Found]) -> Vec<Found> {
    let (reply, answer) = crossbeam_channel::bounded(1);
    let cancel = Cancel::default();
    let ask = {
        let client = client.clone();
        let shown = shown.to_owned();
        let query = query.map(String::from);
        let cancel = cancel.clone();
        move || {
            let mut symbols = client.symbols_of_file(&shown, &cancel).unwrap_or_default();
            if let Some(query) = query {
                let of_project = client.symbols_of_project(&query, &cancel).unwrap_or_default();
                symbols.extend(of_project.into_iter().filter(|symbol| symbol.spot.file != shown));
            }
            reply.send(symbols).ok();
        }
    };
    threads::spawn("symbols", ask);
    let symbols = answer.recv_timeout(PATIENCE).unwrap_or_default();
    cancel.cancel();
    let mut known_lines: HashMap<_, Vec<u32>> = HashMap::new();
    for found in known {
        let line = found.place.as_ref().map(|place| place.line as u32);
        known_lines.entry((found.title.as_str(), found.file.as_str())).or_default().extend(line);
    }
    let mut others = Vec::new();
    for symbol in &symbols {
        let own_lines = symbol.spot.at.line..=symbol.last_line;
        let lines = known_lines.get(&(symbol.name.as_str(), symbol.spot.file.as_str()));
        if !lines.is_some_and(|lines| lines.iter().any(|line| own_lines.contains(line))) {
            others.push(of_symbol(symbol));
        }
    }
    others
}

fn of_symbol(Symbol { name, kind, scope, spot, .. }: &Symbol) -> Found {
    Found::symbol(name.clone(), kind, scope.trim_end_matches("::").into(), place_of(spot))
}
