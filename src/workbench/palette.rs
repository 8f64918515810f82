//! What the palette finds. Its first character says what it looks for.

use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};

use super::Workbench;
use super::dialog::Dialog;
use super::documents::Place;
use super::latest::Latest;
use super::texts::Texts;
use super::tree::split;
use crate::cancel::Cancel;
use crate::project::{is_compiled, is_header};
use crate::syntax::symbols::symbols;

pub const COMMANDS: &str = ">";
pub const LINE: &str = ":";
pub const SYMBOLS: &str = "@";
const MOST_FOUND: usize = 200;
/// Reading stops after the file that passes this.
const MOST_SYMBOLS: usize = 200_000;

#[derive(Clone)]
pub struct Found {
    pub title: String,
    pub detail: String,
    pub file: String,
    /// `None` leaves the cursor where it is.
    pub line: Option<usize>,
}

#[derive(Default)]
pub struct Palette {
    pub typed: String,
    pub selected: usize,
    /// Enter was pressed, perhaps before the answer came.
    pub is_accepted: bool,
    pub found: Vec<Found>,
    /// What `found` answers.
    answered: Option<String>,
    finder: Option<Latest<String, (String, Vec<Found>)>>,
    cancel: Cancel,
}

impl Palette {
    pub fn dialog(prefix: &str) -> Dialog {
        let mut palette = Box::<Self>::default();
        palette.typed = prefix.into();
        Dialog::Palette(palette)
    }

    pub fn is_answered(&self) -> bool {
        self.typed.starts_with(COMMANDS) || self.typed.starts_with(LINE) || self.answered.as_ref() == Some(&self.typed)
    }

    pub(super) fn forget_files(&mut self) {
        (self.finder, self.answered) = (None, None);
    }
}

impl Drop for Palette {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

/// The items that match, best first; of equals the shorter, then the earlier. Nothing typed keeps their order.
pub fn rank<'a, T>(typed: &str, items: &'a [T], text: impl Fn(&T) -> &str) -> Vec<&'a T> {
    let pattern = Pattern::new(typed, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
    let (mut matcher, mut scratch) = (Matcher::new(Config::DEFAULT), Vec::new());
    let score = |item| Some((pattern.score(Utf32Str::new(text(item), &mut scratch), &mut matcher)?, item));
    let mut scored: Vec<_> = items.iter().filter_map(score).collect();
    if !pattern.atoms.is_empty() {
        scored.sort_by_key(|&(score, item)| (std::cmp::Reverse(score), text(item).len()));
    }
    scored.into_iter().take(MOST_FOUND).map(|(_, item)| item).collect()
}

/// `12` or `12:5`, both counted from 1.
pub fn place_of_line(file: &str, typed: &str) -> Option<Place> {
    let mut numbers = typed.split([':', ',']).map(|part| part.trim().parse::<usize>().ok()?.checked_sub(1));
    let line = numbers.next()??;
    Some(Place { file: file.into(), line, columns: numbers.next().flatten().map(|column| column..column) })
}

fn symbols_of(texts: &Texts, cancel: &Cancel) -> Vec<Found> {
    let mut found = Vec::new();
    for file in texts.files.iter().filter(|name| is_compiled(name) || is_header(name)) {
        if cancel.check().is_err() || found.len() > MOST_SYMBOLS {
            break;
        }
        found.extend(symbols(&texts.read(file).unwrap_or_default()).into_iter().map(|symbol| Found {
            detail: format!(
                "{} · {file}:{}",
                if symbol.is_prototype { "declared" } else { symbol.kind.name() },
                symbol.line + 1
            ),
            title: symbol.name,
            file: file.clone(),
            line: Some(symbol.line),
        }));
    }
    found
}

impl Workbench {
    /// Files and symbols can be many, so they are matched on a thread that lives as long as the palette.
    pub(super) fn answer_palette(&mut self) {
        let needs_finder =
            matches!(&self.dialog, Some(Dialog::Palette(it)) if it.finder.is_none() && !it.is_answered());
        let finder = needs_finder.then(|| self.finder());
        let Some(Dialog::Palette(palette)) = &mut self.dialog else { return };
        if let Some((finder, cancel)) = finder {
            palette.finder = Some(finder);
            std::mem::replace(&mut palette.cancel, cancel).cancel();
        }
        if let Some((typed, found)) = palette.finder.as_mut().and_then(Latest::answer) {
            (palette.answered, palette.found) = (Some(typed), found);
            (self.wake)();
        }
        if !palette.is_answered()
            && let Some(finder) = palette.finder.as_mut().filter(|finder| !finder.is_busy())
        {
            finder.ask(palette.typed.clone());
        }
    }

    fn finder(&self) -> (Latest<String, (String, Vec<Found>)>, Cancel) {
        let (mut texts, cancel, mut symbols) = (self.texts(), Cancel::default(), None);
        let open: Vec<_> = self.documents.active().into_iter().chain(&self.documents.open).collect();
        let (open, stop): (Vec<_>, _) = (open.iter().map(|document| document.name.clone()).collect(), cancel.clone());
        let find = move |typed: String| {
            texts.files.sort_by_key(|file| open.iter().position(|name| name == file).unwrap_or(open.len()));
            let found = if let Some(name) = typed.strip_prefix(SYMBOLS) {
                let symbols = symbols.get_or_insert_with(|| symbols_of(&texts, &stop));
                rank(name, symbols, |symbol| &symbol.title).into_iter().cloned().collect()
            } else {
                let (name, line) = typed.split_once(LINE).unwrap_or((&typed, ""));
                let found = |file: &String| {
                    let ((folder, title), line) = (split(file), place_of_line(file, line).map(|place| place.line));
                    Found { title: title.into(), detail: folder.into(), file: file.clone(), line }
                };
                rank(name, &texts.files, |file| file).into_iter().map(found).collect()
            };
            (typed, found)
        };
        (Latest::new(self.wake.clone(), find), cancel)
    }
}
