//! Actions on the shown file's text.

pub mod completion;
pub mod find;
pub mod names;

use super::documents::Document;
use super::{Tone, Workbench};
use crate::project::{is_compiled, is_header};
use crate::syntax::{Highlighter, Language, brackets};
use crate::text::{Buffer, MOST_CURSORS, Motion};
use crate::words::{file_name, grouped};
use completion::Completion;
use find::{Find, FindStep};
use names::Names;

/// How many characters are searched for a bracket's partner while typing.
pub const BRACKET_REACH: usize = 30_000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Edit {
    Undo,
    Redo,
    Type(String),
    Paste(String),
    /// Whole lines, which go above the cursor's.
    PasteLines(String),
    Move(Motion),
    Select(Motion),
    SelectAll,
    Delete(Motion),
    BreakLine,
    Indent,
    Outdent,
    ToggleComment,
    MoveLines {
        is_down: bool,
    },
    DuplicateLines,
    DeleteLines,
    AddCursor {
        is_below: bool,
    },
    AddNextOccurrence,
    SelectOccurrences,
    GoToBracket,
    GoToDefinition,
    Suggest,
    /// Takes the suggestion with this index.
    Complete(usize),
    /// Closes the suggestions, or else leaves one cursor, or else closes the find bar, or else drops the selection.
    Escape,
    Find(FindStep),
}

#[derive(Default)]
pub struct Editing {
    pub find: Find,
    pub completion: Option<Completion>,
    pub names: Names,
}

fn language_of(name: &str) -> Option<Language> {
    let lower = file_name(name).to_lowercase();
    match lower.rsplit_once('.').unwrap_or((&lower, "")) {
        _ if is_compiled(name) || is_header(name) => Some(Language::Cuda),
        ("cmakelists", "txt") | (_, "cmake") => Some(Language::CMake),
        ("makefile" | "gnumakefile", _) | (_, "mk") => Some(Language::Make),
        (_, "toml") => Some(Language::Toml),
        _ => None,
    }
}

pub(super) fn highlighter_for(name: &str) -> Option<Highlighter> {
    language_of(name).map(Highlighter::new)
}

fn comment_marker(name: &str) -> &'static str {
    let is_script = [".sh", ".py", ".yml", ".yaml", ".gitignore"].iter().any(|end| name.ends_with(end));
    if language_of(name).map_or(is_script, |language| language != Language::Cuda) { "#" } else { "//" }
}

impl Document {
    /// Told of every edit so far.
    pub fn current_highlighter(&mut self) -> Option<(&mut Highlighter, &ropey::Rope)> {
        let highlighter = self.highlighter.as_mut()?;
        self.buffer.take_first_changed_line().inspect(|&line| highlighter.forget_from(line));
        Some((highlighter, self.buffer.rope()))
    }
}

impl Workbench {
    pub(super) fn edit(&mut self, edit: Edit) {
        let Some(document) = self.documents.active_mut() else { return };
        let offered = self.editing.completion.take();
        document.wants_reveal = Some(true);
        let (language, marker) = (language_of(&document.name), comment_marker(&document.name));
        let unit = |buffer: &Buffer| if language == Some(Language::Make) { "\t" } else { buffer.indent_unit() };
        let buffer = &mut document.buffer;
        match edit {
            Edit::Undo => buffer.undo(),
            Edit::Redo => buffer.redo(),
            Edit::Type(text) => {
                buffer.insert(&text);
                if text == "}" && language == Some(Language::Cuda) {
                    let reach = BRACKET_REACH / buffer.selections().len().isqrt();
                    buffer.align_closing_braces(|rope, at| brackets::partner(rope, at, reach));
                } else if text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
                    self.suggest(offered.is_some_and(|completion| completion.was_asked_for));
                }
            }
            Edit::Paste(text) => buffer.paste(&text),
            Edit::PasteLines(text) => buffer.paste_lines(&text),
            Edit::Move(motion) => buffer.go(motion, false),
            Edit::Select(motion) => buffer.go(motion, true),
            Edit::SelectAll => buffer.select(0..buffer.rope().len_chars()),
            Edit::Delete(motion) => {
                buffer.delete(motion, unit(buffer));
                if offered.is_some() {
                    self.suggest(false);
                }
            }
            Edit::BreakLine => buffer.break_line(unit(buffer)),
            Edit::Indent => buffer.indent(unit(buffer)),
            Edit::Outdent => buffer.outdent(unit(buffer)),
            Edit::ToggleComment => buffer.toggle_comment(marker),
            Edit::MoveLines { is_down } => buffer.move_lines(is_down),
            Edit::DuplicateLines => buffer.duplicate_lines(),
            Edit::DeleteLines => buffer.delete_lines(),
            Edit::AddCursor { is_below } => buffer.add_cursor(is_below),
            Edit::AddNextOccurrence => buffer.add_next_occurrence(),
            Edit::SelectOccurrences => {
                if !buffer.select_occurrences() {
                    let limit = grouped(MOST_CURSORS as u64);
                    self.status = (Tone::Bad, format!("That would be over {limit} cursors. Use Replace instead."));
                }
            }
            Edit::GoToBracket => {
                if let Some([_, partner]) = brackets::pair_at(buffer.rope(), buffer.cursor(), usize::MAX) {
                    buffer.place(partner, false);
                }
            }
            Edit::GoToDefinition => self.go_to_definition(),
            Edit::Suggest => self.suggest(true),
            Edit::Complete(index) => {
                offered.iter().filter_map(|it| it.names.get(index)).for_each(|it| buffer.complete(&it.name))
            }
            Edit::Escape if offered.is_some() => {}
            Edit::Escape if buffer.selections().len() > 1 => {
                buffer.select(buffer.primary().anchor..buffer.primary().cursor)
            }
            Edit::Escape if self.editing.find.is_open => self.find(FindStep::Close),
            Edit::Escape => buffer.place(buffer.cursor(), false),
            Edit::Find(step) => self.find(step),
        }
    }

    /// Starts the searching and indexing that the latest edits call for. The editor calls it in every frame.
    pub fn follow_text(&mut self) {
        let here = self.documents.active().map(|document| (document.buffer.version(), document.buffer.cursor()));
        self.editing.completion.take_if(|completion| Some(completion.made_for) != here);
        self.refresh_matches();
        self.refresh_names();
    }
}
