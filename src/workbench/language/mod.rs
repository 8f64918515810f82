//! What the editor does with clangd's help. Without one, the editor's own names go on working.

mod hints;
pub mod jumps;
pub(super) mod lists;
mod positions;
mod renames;
mod service;

use hints::{Hovering, SignatureHelp, Suggestions};
use jumps::Jumps;
use positions::{changes_of, place_of, position_of, spot_at};
use renames::Rename;
use service::{Service, serves};

use super::dialogs::Dialog;
use super::dialogs::palette::{Found, Palette};
use super::dialogs::rename::RenameForm;
use super::editor::Editor;
use super::editor::document::{Document, Reveal};
use super::editor::edit::Edit;
use super::editor::names::Help;
use super::files::Files;
use super::runs::Runs;
use super::shared::{Shared, Tone};
use super::workers::{Pending, take_finished};
use crate::cancel::Cancel;
use crate::finding::{Code, Failure, Result};
use crate::language::questions::{Signature, Spot, TextEdit};
use crate::language::server::Client;
use crate::text::{Version, name_at};
use crate::words::counted;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LanguageAction {
    /// The pointer rests on the character with this index.
    Hover(usize),
    ShowSignature,
    FindReferences,
    AskForNewName,
    /// To the name in the dialog.
    Rename,
    Format,
    GoBack,
    GoForward,
    /// Shows what stands in clangd's way, or else whose headers it reads.
    Explain,
    Restart,
}

/// The answer to a command.
enum Answer {
    /// With the text and the cursor that they are for.
    Definitions(Vec<Spot>, (Version, usize)),
    References(String, Vec<Found>),
    Rename(Rename),
    Format(Vec<TextEdit>, Version),
}

#[derive(Default)]
pub struct Language {
    service: Service,
    suggestions: Suggestions,
    signature: SignatureHelp,
    hovering: Hovering,
    jumps: Jumps,
    /// The latest command. It replaces any that has no answer yet.
    asking: Option<Pending<Answer>>,
    /// An empty answer to that command, which comes if clangd is slow to find a definition.
    stand_in: Option<Pending<Answer>>,
}

/// Explains a wait, which can be long on a busy computer.
fn until_indexed(client: &Client) -> &'static str {
    if client.is_indexing() { ", once clangd has indexed the project" } else { "" }
}

/// What panels see.
impl Language {
    /// For the status bar, while a C++ file is shown.
    pub fn status(&self, document: &Document) -> Option<String> {
        if serves(document) { Some(self.service.status()) } else { None }
    }

    pub fn serves(&self, document: &Document) -> bool {
        serves(document)
    }

    pub fn signature(&self) -> Option<&Signature> {
        self.signature.shown.as_ref()
    }

    pub fn jumps(&self) -> &Jumps {
        &self.jumps
    }

    /// Whether [`LanguageAction::Hover`] is due for the name that starts here.
    pub fn wants_hover(&self, document: &Document, name_start: usize) -> bool {
        self.client_for(document).is_some() && !self.hovering.is_about(document, name_start)
    }

    pub fn help(&self, document: &Document, name_start: usize) -> Option<&Help> {
        if self.hovering.is_about(document, name_start) { self.hovering.help() } else { None }
    }

    pub(super) fn is_indexing(&self) -> bool {
        self.service.client().is_some_and(Client::is_indexing)
    }

    pub(super) fn client_for(&self, document: &Document) -> Option<&Client> {
        if serves(document) { self.service.client() } else { None }
    }
}

impl Language {
    /// Has the editor make an edit, and asks clangd what that calls for. It never waits for an answer.
    pub(super) fn edit(&mut self, edit: Edit, editor: &mut Editor, shared: &mut Shared) {
        if editor.undo_or_redo_jointly(&edit, shared) {
            return;
        }
        let Some(client) = editor.documents().active().and_then(|document| self.client_for(document)).cloned() else {
            return editor.edit(edit, shared);
        };
        if edit == Edit::GoToDefinition {
            return self.find_definition(editor, shared);
        }
        let before = self.suggestions.list_before(editor);
        editor.edit(edit.clone(), shared);
        self.service.tell(editor.documents());
        self.suggestions.follow_edit(&edit, before, editor, &client, &shared.workers);
        self.signature.follow_edit(&edit, editor, &client, &shared.workers);
    }

    pub(super) fn act(&mut self, action: LanguageAction, editor: &mut Editor, shared: &mut Shared) -> Result<()> {
        self.service.tell(editor.documents());
        match action {
            LanguageAction::GoBack | LanguageAction::GoForward => {
                self.jumps.follow_cursor(editor.documents());
                if let Some(place) = self.jumps.step(action == LanguageAction::GoBack, editor.documents()) {
                    editor.go_to(&place, Reveal::Focus)?;
                }
            }
            LanguageAction::Restart => self.service = Service::default(),
            LanguageAction::Explain => self.explain(shared)?,
            _ => self.ask_about_cursor(action, editor, shared)?,
        }
        Ok(())
    }

    /// The project's files have been listed again.
    pub(super) fn follow_listing(&mut self, has_outside_edits: bool) {
        self.service.note_change();
        if has_outside_edits {
            self.service.stop_server();
        }
    }

    /// Takes in clangd's answers, and tells it what has changed.
    pub(super) fn follow_up(&mut self, files: &Files, editor: &mut Editor, runs: &Runs, shared: &mut Shared) {
        self.jumps.follow_cursor(editor.documents());
        if let Some(answer) = take_finished(&mut self.asking).or_else(|| take_finished(&mut self.stand_in)) {
            self.stand_in = None;
            let taken = answer.and_then(|answer| self.take_answer(answer, editor, shared));
            if taken.is_err() {
                shared.set_ready();
            }
            shared.report(taken);
            shared.workers.wake();
        }
        let Some(project) = files.project() else { return };
        self.service.follow_up(project, editor.documents(), runs, shared);
        self.suggestions.catch_up(editor);
        self.signature.follow_up(editor, self.service.client(), &shared.workers);
        self.hovering.catch_up();
    }

    fn explain(&self, shared: &mut Shared) -> Result<()> {
        if let Some(failure) = self.service.trouble() {
            return Err(failure.clone());
        }
        let text = match self.service.client().map(|client| &client.database.target) {
            None => "clangd is starting; try again in a moment".into(),
            Some(None) => "clangd reads the preview's headers, until you build on a real target".into(),
            Some(Some(target)) => format!("clangd reads a copy of the headers of {target}"),
        };
        shared.set_status(Tone::Neutral, text);
        Ok(())
    }

    fn ask(&mut self, shared: &Shared, question: impl FnOnce(&Cancel) -> Result<Answer> + Send + 'static) {
        self.asking = Some(shared.workers.start("ask clangd", question));
        self.stand_in = None;
    }

    fn find_definition(&mut self, editor: &Editor, shared: &Shared) {
        self.service.tell(editor.documents());
        let (Some(document), Some(client)) = (editor.documents().active(), self.service.client().cloned()) else {
            return;
        };
        let asked_at = (document.buffer.version(), document.buffer.cursor());
        let spot = spot_at(document, document.buffer.cursor());
        // Where clangd fails, the editor's own names get their turn.
        self.ask(shared, move |cancel| {
            Ok(Answer::Definitions(client.definitions(&spot, cancel).unwrap_or_default(), asked_at))
        });
        // So they do where it is slow. Its answer still counts later, if they have not moved the cursor.
        self.stand_in = Some(shared.workers.start("wait for clangd", move |cancel| {
            cancel.signal().recv_timeout(lists::PATIENCE).ok();
            Ok(Answer::Definitions(Vec::new(), asked_at))
        }));
    }

    fn ask_about_cursor(&mut self, action: LanguageAction, editor: &Editor, shared: &mut Shared) -> Result<()> {
        let Some(document) = editor.documents().active() else { return Ok(()) };
        let Some(client) = self.client_for(document).cloned() else { return self.explain(shared) };
        let buffer = &document.buffer;
        let name = String::from(buffer.rope().slice(name_at(buffer.rope(), buffer.cursor())));
        let spot = spot_at(document, buffer.cursor());
        match action {
            LanguageAction::Hover(at) => self.hovering.ask(document, at, &client, &shared.workers),
            LanguageAction::ShowSignature => self.signature.ask(document, &client, &shared.workers),
            LanguageAction::Format => self.format(document, client, shared)?,
            _ if name.is_empty() => shared.set_status(Tone::Neutral, "Put the cursor on a name first."),
            LanguageAction::AskForNewName => shared.show_dialog(Dialog::Rename(RenameForm::new(name))),
            LanguageAction::FindReferences => {
                shared.set_status(Tone::Neutral, format!("Looking for {name}{}…", until_indexed(&client)));
                let texts = editor.documents().texts();
                self.ask(shared, move |cancel| {
                    Ok(Answer::References(name, lists::of_spots(&client.references(&spot, cancel)?, texts, &client)))
                });
            }
            _ => self.rename(spot, client, editor, shared),
        }
        Ok(())
    }

    fn rename(&mut self, spot: Spot, client: Client, editor: &Editor, shared: &mut Shared) {
        let Some(Dialog::Rename(RenameForm { old_name, new_name, .. })) = shared.dialog.take() else { return };
        let new_name = new_name.trim().to_owned();
        shared.set_status(Tone::Neutral, format!("Renaming {old_name}{}…", until_indexed(&client)));
        let versions = editor.documents().iter().map(|document| document.buffer.version()).collect();
        let texts = editor.documents().texts();
        self.ask(shared, move |cancel| {
            let edits = client.rename(&spot, &new_name, cancel)?;
            let files_keeping_old_name = renames::files_keeping(&old_name, &edits, &texts, &client.database);
            Ok(Answer::Rename(Rename { old_name, new_name, edits, versions, files_keeping_old_name }))
        });
    }

    /// Formats the selection, or else the file.
    fn format(&mut self, document: &Document, client: Client, shared: &Shared) -> Result<()> {
        let mut folders = document.path().ancestors().skip(1);
        if !folders.any(|folder| [".clang-format", "_clang-format"].iter().any(|name| folder.join(name).is_file())) {
            let fix = "Add one to the project. One line will do, such as `BasedOnStyle: LLVM`.";
            return Err(Failure::new(Code::ClangdRefused, "No .clang-format file says how to format this.", fix));
        }
        let buffer = &document.buffer;
        let selection = buffer.selection();
        let range = position_of(buffer.rope(), selection.start)..position_of(buffer.rope(), selection.end);
        let range = if selection.is_empty() { None } else { Some(range) };
        let file = document.name.clone();
        let version = buffer.version();
        self.ask(shared, move |cancel| Ok(Answer::Format(client.format(&file, range, cancel)?, version)));
        Ok(())
    }

    fn take_answer(&mut self, answer: Answer, editor: &mut Editor, shared: &mut Shared) -> Result<()> {
        let Some(document) = editor.active_mut() else { return Ok(()) };
        let buffer = &mut document.buffer;
        match answer {
            // The user has gone on meanwhile.
            Answer::Definitions(_, asked_at) if asked_at != (buffer.version(), buffer.cursor()) => {}
            Answer::Definitions(spots, _) => match spots.first() {
                Some(spot) => {
                    self.jumps.leave();
                    editor.go_to(&place_of(spot), Reveal::Focus)?;
                }
                None => editor.edit(Edit::GoToDefinition, shared),
            },
            Answer::References(name, found) => {
                shared.set_status(Tone::Neutral, format!("{} to {name}", counted(found.len() as u64, "reference")));
                if !found.is_empty() && shared.dialog.is_none() {
                    shared.show_dialog(Dialog::Palette(Box::new(Palette::of_references(found))));
                }
            }
            Answer::Rename(rename) => rename.make(editor, shared)?,
            Answer::Format(_, version) if version != buffer.version() => {}
            Answer::Format(edits, version) => {
                buffer.change(changes_of(buffer.rope(), &edits).unwrap_or_default());
                let text = if buffer.version() == version { "Formatting changes nothing" } else { "Formatted" };
                shared.set_status(Tone::Neutral, text);
            }
        }
        Ok(())
    }
}
