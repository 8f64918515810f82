//! What appears by itself as one types and points: suggestions, the signature of a call, and a name's type.

use super::positions::spot_at;
use crate::language::questions::{Described, Signature};
use crate::language::server::Client;
use crate::syntax::Token;
use crate::syntax::reference::REFERENCE;
use crate::text::{Version, name_at};
use crate::workbench::editor::Editor;
use crate::workbench::editor::completion::{Completion, SHORTEST_START};
use crate::workbench::editor::document::Document;
use crate::workbench::editor::edit::Edit;
use crate::workbench::editor::includes;
use crate::workbench::editor::names::Help;
use crate::workbench::workers::{Pending, Workers, take_finished};

/// A text, and a place in it.
type Moment = (Version, usize);

fn now(document: &Document) -> Moment {
    (document.buffer.version(), document.buffer.cursor())
}

#[derive(Default)]
pub(super) struct Suggestions {
    asking: Option<Pending<Vec<Described>>>,
    asked_at: Option<Moment>,
    was_asked_for: bool,
    /// clangd's last answer for the name that is being typed. It is narrowed while the next is on its way.
    last: Vec<Help>,
    /// The editor's own suggestions such as `__syncthreads`. clangd hides the toolkit's names that start so.
    intrinsics: Vec<Help>,
}

/// How the list stood before an edit.
#[derive(Clone, Copy)]
pub(super) struct ListBefore {
    is_open: bool,
    was_asked_for: bool,
}

/// Whether `.`, `->` or `::` ends at this position.
fn follows_member_operator(document: &Document, at: usize) -> bool {
    let before = String::from(document.buffer.rope().slice(at.saturating_sub(2)..at));
    before.ends_with('.') || before == "->" || before == "::"
}

fn is_in_code(document: &mut Document, at: usize) -> bool {
    let token = document.current_highlighter().map(|(highlighter, rope)| highlighter.token_at(rope, at));
    !matches!(token, None | Some(Token::Comment | Token::Text | Token::Number))
}

/// Kernelpad's own words on CUDA's names are shorter than the toolkit's.
fn help_of(Described { name, kind, declaration, note }: Described) -> Help {
    let entry = REFERENCE.iter().find(|entry| entry.name == name && !matches!(kind, "field" | "method"));
    Help { note: entry.map_or(note, |entry| entry.summary.into()), name, kind, declaration }
}

impl Suggestions {
    pub fn list_before(&self, editor: &Editor) -> ListBefore {
        let is_asking = self.asking.is_some();
        let was_asked_for = editor.completion().map_or(is_asking && self.was_asked_for, |open| open.was_asked_for);
        ListBefore { is_open: is_asking || editor.completion().is_some(), was_asked_for }
    }

    /// The editor has made the edit, and offers its own names until clangd answers.
    pub fn follow_edit(
        &mut self,
        edit: &Edit,
        before: ListBefore,
        editor: &mut Editor,
        client: &Client,
        workers: &Workers,
    ) {
        let mut last = std::mem::take(self).last;
        let own = editor.completion().map(|open| open.names.clone()).unwrap_or_default();
        let Some(document) = editor.active_mut().filter(|document| !document.is_read_only()) else { return };
        if includes::typed_path(document).is_some() {
            return;
        }
        let cursor = document.buffer.cursor();
        let name = name_at(document.buffer.rope(), cursor);
        let typed = String::from(document.buffer.rope().slice(name.start..cursor)).to_lowercase();
        let is_member = follows_member_operator(document, name.start);
        let comes_unasked = (is_member || typed.len() >= SHORTEST_START) && name.end == cursor;
        self.was_asked_for = match edit {
            Edit::Suggest => true,
            Edit::Type(_) if !typed.is_empty() && before.was_asked_for => true,
            Edit::Type(_) if comes_unasked && is_in_code(document, cursor - 1) => false,
            Edit::Delete(_) if comes_unasked && before.is_open => false,
            _ => return,
        };
        self.asked_at = Some(now(document));
        let spot = spot_at(document, cursor);
        let client = client.clone();
        self.asking = Some(workers.start("complete", move |cancel| client.complete(&spot, cancel)));

        if !is_member {
            self.intrinsics = own.into_iter().filter(|help| help.name.starts_with("__")).collect();
        }
        if typed.is_empty() || !before.is_open {
            last.clear();
        }
        last.retain(|help| help.name.to_lowercase().contains(&typed));
        // Words that happen to be near would only flash up in the place of the members.
        if !last.is_empty() || (is_member && typed.is_empty()) {
            let narrowed = Completion::of(last.clone(), document, self.was_asked_for);
            *editor.completion_mut() = narrowed;
        }
        self.last = last;
    }

    pub fn catch_up(&mut self, editor: &mut Editor) {
        let Some(Ok(names)) = take_finished(&mut self.asking) else { return };
        let Some(document) = editor.documents().active() else { return };
        if self.asked_at != Some(now(document)) || (names.is_empty() && self.last.is_empty()) {
            return;
        }
        self.last = names.into_iter().map(help_of).collect();
        self.intrinsics.retain(|own| self.last.iter().all(|help| help.name != own.name));
        let typed_start =
            document.buffer.rope().get_char(name_at(document.buffer.rope(), document.buffer.cursor()).start);
        let place = if typed_start == Some('_') { 0 } else { self.last.len() };
        self.last.splice(place..place, self.intrinsics.drain(..));
        // The user may have moved in the list that stood in.
        let picked_in = editor.completion().filter(|open| open.was_asked_for);
        let picked = picked_in.filter(|open| open.selected > 0).map(|open| &open.names[open.selected].name);
        let mut completion = Completion::of(self.last.clone(), document, self.was_asked_for || picked_in.is_some());
        if let Some(completion) = &mut completion {
            completion.selected = self.last.iter().position(|help| Some(&help.name) == picked).unwrap_or(0);
        }
        *editor.completion_mut() = completion;
    }
}

#[derive(Default)]
pub(super) struct SignatureHelp {
    pub shown: Option<Signature>,
    asking: Option<Pending<Option<Signature>>>,
    /// While this is set, the help follows the cursor.
    asked_at: Option<Moment>,
    file: String,
}

impl SignatureHelp {
    pub fn follow_edit(&mut self, edit: &Edit, editor: &mut Editor, client: &Client, workers: &Workers) {
        let Some(document) = editor.active_mut().filter(|document| !document.is_read_only()) else { return };
        let before_cursor = document.buffer.cursor().saturating_sub(1);
        match edit {
            Edit::Type(text) if text.ends_with(['(', ',']) && is_in_code(document, before_cursor) => {
                self.ask(document, client, workers);
            }
            Edit::Escape => *self = Self::default(),
            _ => {}
        }
    }

    pub fn ask(&mut self, document: &Document, client: &Client, workers: &Workers) {
        self.asked_at = Some(now(document));
        self.file.clone_from(&document.name);
        let spot = spot_at(document, document.buffer.cursor());
        let client = client.clone();
        self.asking = Some(workers.start("signature", move |cancel| client.signature(&spot, cancel)));
    }

    /// It ends once clangd says that the cursor is in no call.
    pub fn follow_up(&mut self, editor: &Editor, client: Option<&Client>, workers: &Workers) {
        let document = editor.documents().active().filter(|document| document.name == self.file);
        let (Some(document), Some(client)) = (document, client) else { return *self = Self::default() };
        match take_finished(&mut self.asking) {
            Some(Ok(Some(signature))) => self.shown = Some(signature),
            Some(_) => *self = Self::default(),
            None => {}
        }
        // Each answer costs clangd a parse, so the keys that come meanwhile share the next.
        if self.asking.is_none() && self.asked_at.is_some_and(|asked_at| asked_at != now(document)) {
            self.ask(document, client, workers);
        }
    }
}

#[derive(Default)]
pub(super) struct Hovering {
    asking: Option<Pending<Option<Described>>>,
    /// With the start of the name.
    asked_at: Option<Moment>,
    name: String,
    help: Option<Help>,
}

impl Hovering {
    pub fn is_about(&self, document: &Document, name_start: usize) -> bool {
        self.asked_at == Some((document.buffer.version(), name_start))
    }

    pub fn help(&self) -> Option<&Help> {
        self.help.as_ref()
    }

    pub fn ask(&mut self, document: &Document, at: usize, client: &Client, workers: &Workers) {
        let name = name_at(document.buffer.rope(), at.min(document.buffer.rope().len_chars()));
        let spot = spot_at(document, name.start);
        let client = client.clone();
        *self = Self {
            asking: Some(workers.start("hover", move |cancel| client.hover(&spot, cancel))),
            asked_at: Some((document.buffer.version(), name.start)),
            name: document.buffer.rope().slice(name).into(),
            help: None,
        };
    }

    pub fn catch_up(&mut self) {
        if let Some(Ok(Some(described))) = take_finished(&mut self.asking) {
            self.help = Some(help_of(Described { name: self.name.clone(), ..described }));
        }
    }
}
