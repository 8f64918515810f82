//! All that belongs to the open project. Opening another drops it, with its tasks and whatever they still send.

pub mod creating;
pub mod file_actions;
mod finder;
mod problems;
pub mod search;
mod texts;
pub mod transfers;

use std::path::Path;

use file_actions::FileAction;
use search::{Search, SearchAction};
use transfers::{TransferAction, Transfers, is_saved_run};

use super::debugger::{DebugAction, Debugger};
use super::dialogs::Dialog;
use super::editor::Editor;
use super::editor::document::Reveal;
use super::editor::edit::Edit;
use super::editor::numbering::Numbering;
use super::files::disk::name_within;
use super::files::{Files, ListingNews};
use super::language::{Language, LanguageAction};
use super::pictures::{PictureAction, Pictures};
use super::place::Place;
use super::runs::history::Inspect;
use super::runs::options::OptionsAction;
use super::runs::peeks::{PeekAction, Peeks};
use super::runs::studies::StudyAction;
use super::runs::{RunAction, Runs, Surroundings};
use super::shared::{Shared, Tone};
use super::tabs::Part;
use super::target_files::{TargetFiles, TargetFilesAction};
use super::terminals::{TerminalAction, Terminals};
use super::workers::{Pending, Workers};
use crate::finding::{Code, Finding, Result, Severity};
use crate::output::Site;
use crate::picture::is_picture;
use crate::project::fixes::Fixes;
use crate::project::{Project, can_stand_alone, extension, is_code};

/// What the user can ask of the open project.
pub enum ProjectAction {
    Show(String),
    /// Shows a file next to the active one.
    ShowBeside(String),
    /// Ends the view of two files, and keeps this one.
    ShowAlone(String),
    /// Shows a line that was named in this numbering.
    ShowSite(Site, Numbering),
    GoTo(Place, Reveal),
    GoToProblem {
        is_next: bool,
    },
    Save,
    SaveAll,
    ConvertToUtf8(String),
    /// Settles a file that changed both here and on disk.
    ResolveConflict {
        file: String,
        keep_mine: bool,
    },
    /// Makes the fix that the finding offers.
    Fix(Box<Finding>),
    UndoFix,
    KeepFix,

    Edit(Edit),
    Language(LanguageAction),
    File(FileAction),
    TargetFiles(TargetFilesAction),
    Search(SearchAction),
    Options(OptionsAction),
    Run(RunAction),
    Peek(PeekAction),
    Inspect(Inspect),
    Study(StudyAction),
    Debug(DebugAction),
    Picture(PictureAction),
    Terminal(TerminalAction),
    Transfer(TransferAction),
}

pub(super) struct OpenProject {
    pub files: Files,
    pub target_files: TargetFiles,
    pub editor: Editor,
    pub language: Language,
    pub search: Search,
    pub runs: Runs,
    pub debugger: Debugger,
    pub pictures: Pictures,
    pub terminals: Terminals,
    /// The title of the fix that can be undone.
    pub last_fix: Option<String>,
    transfers: Transfers,
    /// Each ends with the name that has gone to the bin.
    binning: Vec<Pending<String>>,
}

impl OpenProject {
    /// Stands in while no folder is open. It can still show a saved run.
    pub fn empty(workers: &Workers) -> Self {
        Self::new(Files::default(), Debugger::default(), workers)
    }

    pub fn open(project: Project, shared: &mut Shared) -> Self {
        shared.preferences.enter_project(&project.path());
        let debugger = Debugger::new(shared.preferences.project().breakpoints);
        let mut opened = Self::new(Files::open(project, &shared.workers), debugger, &shared.workers);
        opened.runs.peeks = Peeks::new(shared.preferences.project().peeks);
        let restored = opened.editor.restore(shared);
        shared.report(restored);
        opened
    }

    fn new(files: Files, debugger: Debugger, workers: &Workers) -> Self {
        Self {
            editor: Editor::new(files.folder(), workers),
            files,
            target_files: TargetFiles::default(),
            language: Language::default(),
            search: Search::default(),
            runs: Runs::new(workers),
            debugger,
            pictures: Pictures::new(workers),
            terminals: Terminals::default(),
            last_fix: None,
            transfers: Transfers::default(),
            binning: Vec::new(),
        }
    }

    /// The user has saved or discarded what was unsaved.
    pub fn close(mut self, shared: &mut Shared) {
        if self.files.project().is_some() {
            self.store_pins(shared);
            self.editor.close_all(shared);
        }
        self.runs.ahead.stop(shared);
        self.target_files.close(shared);
        // The drafts have to be gone before this folder is opened again, or the program ends.
        shared.preferences.writer().finish();
    }

    pub fn act(&mut self, action: ProjectAction, shared: &mut Shared) -> Result<()> {
        match action {
            ProjectAction::Show(file) => self.show(&file, shared)?,
            ProjectAction::ShowBeside(file) => self.editor.show_beside(&file)?,
            ProjectAction::ShowAlone(file) => self.editor.show_alone(&file)?,
            ProjectAction::ShowSite(site, numbering) => self.editor.show_site(&site, &numbering, Reveal::Focus)?,
            ProjectAction::GoTo(place, reveal) => self.editor.go_to(&place, reveal)?,
            ProjectAction::GoToProblem { is_next } => {
                problems::go_to(is_next, &self.runs.build, &self.files, &mut self.editor, shared)?;
            }
            ProjectAction::Save => self.save(self.editor.documents().active_name().as_deref(), shared)?,
            ProjectAction::SaveAll => self.save(None, shared)?,
            ProjectAction::ConvertToUtf8(file) => self.editor.convert_to_utf8(&file, shared)?,
            ProjectAction::ResolveConflict { file, keep_mine } => {
                shared.close_dialog();
                self.editor.resolve_conflict(&file, keep_mine)?;
            }
            ProjectAction::Fix(finding) => self.fix(&finding, shared)?,
            ProjectAction::UndoFix => self.undo_fix(shared)?,
            ProjectAction::KeepFix => self.last_fix = None,

            ProjectAction::Edit(edit) => self.language.edit(edit, &mut self.editor, shared),
            ProjectAction::Language(action) => self.language.act(action, &mut self.editor, shared)?,
            ProjectAction::File(action) => {
                if matches!(action, FileAction::FocusTree) {
                    shared.tabs.reveal(Part::Sidebar);
                }
                self.manage_files(action, shared);
            }
            ProjectAction::TargetFiles(action) => {
                // The search takes the whole sidebar.
                if matches!(action, TargetFilesAction::Show) {
                    self.search.hide();
                    shared.tabs.reveal(Part::Sidebar);
                }
                self.target_files.act(action, &self.files, shared)?;
            }
            ProjectAction::Search(action) => self.search.act(action, &self.files, &mut self.editor, shared)?,
            ProjectAction::Options(action) => {
                self.runs.ahead.note_change();
                self.runs.options.act(action, &mut self.files, &mut self.editor, shared)?;
            }
            ProjectAction::Run(action) => self.with_runs(shared, |runs, around| runs.act(action, around))?,
            ProjectAction::Peek(action) => self.runs.change_peeks(action, self.editor.documents(), shared)?,
            ProjectAction::Inspect(change) => self.runs.inspect(change, &self.files, &mut self.editor)?,
            ProjectAction::Study(action) => self.runs.studies.act(action, &self.files, &mut self.editor)?,
            ProjectAction::Debug(action) => self.debugger.act(action, &mut self.editor, shared),
            ProjectAction::Picture(action) => self.pictures.act(action, &mut self.files, shared)?,
            ProjectAction::Terminal(action) => {
                self.terminals.act(action, &self.files, &mut self.editor, &self.runs, shared)?;
            }
            ProjectAction::Transfer(action) => self.transfers.act(action, &self.files, &self.runs, shared)?,
        }
        Ok(())
    }

    /// Takes in what other threads have sent.
    pub fn catch_up(&mut self, shared: &mut Shared) {
        self.with_runs(shared, Runs::catch_up);
        self.transfers.catch_up(&mut self.runs, self.editor.documents(), shared);
        self.pictures.catch_up(shared);
        self.target_files.catch_up(&mut self.files, &mut self.editor, shared);
        self.search.catch_up(shared);
        self.terminals.catch_up(shared);
        self.take_binned(shared);
        if let Some(news) = self.files.take_listing(shared) {
            let followed = self.follow_listing(&news, shared);
            shared.report(followed);
        }
        if self.files.take_outside_change(shared) {
            let looked = self.look_at_disk();
            shared.report(looked);
        }
    }

    /// Starts whatever the typing, actions and events so far call for.
    pub fn follow_up(&mut self, shared: &mut Shared) {
        self.with_runs(shared, Runs::follow_up);
        self.pictures.follow_up(&self.runs, &self.files, shared);
        self.terminals.follow_up(&self.files, &self.runs, shared);
        self.language.follow_up(&self.files, &mut self.editor, &self.runs, shared);
        self.editor.follow_up(&self.files, shared);
        self.follow_editor(shared);
        self.target_files.follow_uploads(self.runs.is_building() || self.terminals.is_uploading());
        self.target_files.follow_up(self.runs.is_busy(), &self.files, &self.editor, shared);
        let own_documents = self.editor.documents().iter().filter(|document| !document.is_read_only());
        let open_paths = own_documents.map(|document| document.path().to_owned());
        self.files.list_if_stale(open_paths.chain(self.pictures.paths_here()), &shared.workers);
        if let Some(Dialog::Palette(palette)) = &mut shared.dialog
            && palette.refresh(|| finder::start(&self.files, self.editor.documents(), &self.language, &shared.workers))
        {
            shared.workers.wake();
        }
    }

    /// Brings the breakpoints, the peeks and the file tree in line with what has happened in the editor.
    pub fn follow_editor(&mut self, shared: &mut Shared) {
        self.debugger.breakpoints.follow_edits(self.editor.documents());
        self.runs.peeks.follow_edits(self.editor.documents());
        let news = self.editor.take_news();
        if news.is_wanted {
            shared.tabs.reveal(Part::Editor);
        }
        if let Some(file) = news.shown {
            self.files.tree_mut().select(&file);
            // The next listing has the file watched.
            if news.has_opened_file && !self.files.is_listed(&file) {
                self.files.mark_stale();
            }
        }
        for rewrite in &news.rewrites {
            self.runs.peeks.follow_rewrite(rewrite);
        }
        if !news.rewrites.is_empty() {
            self.search.restart(&self.files, &self.editor, &shared.workers);
        }
        if news.has_saved {
            self.store_pins(shared);
        }
        if news.dismisses_notice {
            self.dismiss_notice(shared);
        }
    }

    /// Without a notice, it dismisses the line about the last fix. The Project menu can still undo that fix.
    pub fn dismiss_notice(&mut self, shared: &mut Shared) {
        if shared.notice.take().is_none() {
            self.last_fix = None;
        }
    }

    /// Shows a saved run, a picture, or a file in the open folder. Returns false for any other path.
    pub fn try_to_show(&mut self, path: &Path, shared: &mut Shared) -> Result<bool> {
        if is_saved_run(path) {
            self.transfers.open_saved_run(path.into(), shared);
            return Ok(true);
        }
        if is_picture_file(path) {
            self.pictures.act(PictureAction::OpenHere(path.into()), &mut self.files, shared)?;
            return Ok(true);
        }
        let Some(name) = self.name_in_folder(path) else { return Ok(false) };
        self.show(&name, shared)?;
        Ok(true)
    }

    pub fn close_file(&mut self, name: &str) -> Result<()> {
        self.debugger.breakpoints.undo_unsaved_moves(name, self.editor.documents());
        self.runs.peeks.undo_unsaved_moves(name, self.editor.documents());
        self.editor.close(name)
    }

    pub fn look_at_disk(&mut self) -> Result<()> {
        self.files.mark_stale();
        self.pictures.look_at_disk();
        self.editor.look_at_disk()
    }

    fn with_runs<T>(&mut self, shared: &mut Shared, work: impl FnOnce(&mut Runs, &mut Surroundings) -> T) -> T {
        let Self { files, editor, debugger, runs, .. } = self;
        work(runs, &mut Surroundings { files, editor, debugger, shared })
    }

    fn store_pins(&mut self, shared: &mut Shared) {
        self.debugger.breakpoints.store(self.editor.documents(), &mut shared.preferences);
        self.runs.peeks.store(self.editor.documents(), &mut shared.preferences);
    }

    fn name_in_folder(&self, path: &Path) -> Option<String> {
        let project = self.files.project()?;
        if project.lone.is_some() || !path.is_file() {
            return None;
        }
        name_within(&project.folder, &dunce::canonicalize(path).ok()?)
    }

    fn show(&mut self, file: &str, shared: &mut Shared) -> Result<()> {
        // Whoever turns to another file is done with the notice, unless it is about that file.
        if self.editor.documents().active().is_some_and(|active| active.name != file) {
            shared.notice.take_if(|notice| notice.file.as_deref() != Some(file));
        }
        if self.editor.documents().is_read_only(file) {
            return self.editor.show(file, Reveal::Focus);
        }
        let path = self.files.require_project()?.folder.join(file);
        if is_saved_run(&path) {
            self.files.tree_mut().select(file);
            self.transfers.open_saved_run(path, shared);
            return Ok(());
        }
        if is_picture_file(&path) {
            self.files.tree_mut().select(file);
            return self.pictures.act(PictureAction::OpenHere(path), &mut self.files, shared);
        }
        // Another file may be another program.
        self.runs.ahead.note_change();
        self.editor.show(file, Reveal::Focus)
    }

    /// A save that the user asked for as such may start a run, unlike the one before a build.
    fn save(&mut self, only: Option<&str>, shared: &mut Shared) -> Result<()> {
        let is_source = |name: &str| is_code(name) && self.files.has(name);
        let mut documents = self.editor.documents().iter();
        let saves_source = documents.any(|document| document.is_covered_by_save(only) && is_source(&document.name));
        if self.editor.save(only, shared)? && saves_source {
            self.runs.note_save(shared);
        }
        Ok(())
    }

    fn follow_listing(&mut self, news: &ListingNews, shared: &mut Shared) -> Result<()> {
        // A mistake in it may be half typed; the next build reports it.
        self.runs.options.reload_manifest(&self.files).ok();
        self.runs.ahead.note_change();
        self.terminals.note_change();
        if news.has_other_names
            && let Some(Dialog::Palette(palette)) = &mut shared.dialog
        {
            palette.forget_files();
        }
        let has_outside_edits = news.new_stamps.iter().any(|stamp| !self.editor.is_own_write(stamp));
        if has_outside_edits {
            self.runs.note_save(shared);
        }
        self.language.follow_listing(has_outside_edits);
        if news.has_other_names || news.has_other_sources {
            self.search.restart(&self.files, &self.editor, &shared.workers);
        }
        if news.is_first
            && self.editor.documents().active().is_none()
            && let Some(file) = first_file_to_show(self.files.names())
        {
            self.editor.show(file, Reveal::Focus)?;
        }
        Ok(())
    }

    fn fix(&mut self, finding: &Finding, shared: &mut Shared) -> Result<()> {
        let project = self.files.require_project()?;
        let Some(remedy) = &finding.remedy else { return Ok(()) };
        if !self.editor.save(None, shared)? {
            return Ok(());
        }
        if Fixes::new(shared.folders(), &project).make(remedy)? {
            self.last_fix = Some(remedy.title.clone());
        }
        self.runs.build.remove_problem(finding);
        shared.notice = None;
        self.look_at_disk()?;
        shared.reload_targets()?;
        // A missed file spoils a run even where it is only warned of.
        let missed_a_file = matches!(finding.code, Code::FileNotSent | Code::FileBesideProgram);
        if finding.severity == Severity::Error || missed_a_file {
            self.with_runs(shared, Runs::repeat)?;
        }
        Ok(())
    }

    fn undo_fix(&mut self, shared: &mut Shared) -> Result<()> {
        if !self.editor.save(None, shared)? {
            return Ok(());
        }
        self.last_fix = None;
        let titles = Fixes::new(shared.folders(), &self.files.require_project()?).undo()?;
        shared.set_status(Tone::Neutral, format!("Undone: {}", titles.join("; ")));
        self.look_at_disk()?;
        shared.reload_targets()
    }
}

fn is_picture_file(path: &Path) -> bool {
    is_picture(&path.to_string_lossy()) && !path.is_dir()
}

/// Whether opening this path leaves the open project as it is.
pub(super) fn is_shown_in_any_project(path: &Path) -> bool {
    is_saved_run(path) || is_picture_file(path)
}

/// Prefers the usual names of a program, then any CUDA source, then any other.
fn first_file_to_show(names: &[String]) -> Option<&String> {
    let mut sources = names.iter().filter(|name| can_stand_alone(name));
    let usual = sources.clone().find(|name| ["main.cu", "hello.cu"].contains(&name.as_str()));
    let cuda = sources.clone().find(|name| extension(name) == "cu");
    let script = sources.clone().find(|name| *name == "main.py");
    usual.or(script).or(cuda).or(sources.next())
}
