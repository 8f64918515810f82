//! Opening, saving and closing.

use std::path::PathBuf;

use super::dialog::{Dialog, PathUse, Unsaved};
use super::documents::Place;
use super::listing::name_within;
use super::{BuildResults, Tone, Workbench};
use crate::config::files;
use crate::cuda::source::Source;
use crate::encoding::Encoding;
use crate::finding::{Failure, Finding, Result};
use crate::output::export::{Format, export};
use crate::output::saved;
use crate::project::{Project, is_compiled};
use crate::run::saved_runs;

const SAMPLES: [(&str, &str); 4] = [
    ("hello.cu", include_str!("../../kernels/hello.cu")),
    ("dimensions.cu", include_str!("../../kernels/dimensions.cu")),
    ("ripples.cu", include_str!("../../kernels/ripples.cu")),
    ("reduction.cu", include_str!("../../kernels/reduction.cu")),
];

fn is_saved_run(path: &std::path::Path) -> bool {
    path.extension().is_some_and(|extension| extension == saved::EXTENSION)
}

impl Workbench {
    pub(super) fn open_at_start(&mut self, path: Option<PathBuf>) -> Result<()> {
        let (run, project) = if path.as_deref().is_some_and(is_saved_run) { (path, None) } else { (None, path) };
        let last = self.workspace.last_project.clone().filter(|path| path.exists());
        self.open(project.or(last).map_or_else(|| self.samples(), Ok)?)?;
        run.map_or(Ok(()), |run| self.open(run))
    }

    /// The user's own copy of the samples, which keeps their edits.
    pub(super) fn samples(&self) -> Result<PathBuf> {
        let folder = self.sessions.folders.own.join("samples");
        std::fs::create_dir_all(&folder).map_err(|cause| Failure::unwritable(&folder, cause))?;
        for (name, text) in SAMPLES.iter().filter(|(name, _)| !folder.join(name).exists()) {
            files::write_atomically(&folder.join(name), text.as_bytes())?;
        }
        Ok(folder)
    }

    pub(super) fn open(&mut self, path: PathBuf) -> Result<()> {
        self.dialog = None;
        if !is_saved_run(&path) {
            if let Some(name) = self.name_in_folder(&path) {
                return self.show(&name, None);
            }
            return self.guard(Unsaved::Open(path));
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        self.in_background(
            move || saved_runs::open(&path),
            |workbench, record| record.map(|record| workbench.inspector.add_run(record, Some(name))).map(drop),
        );
        Ok(())
    }

    /// Of a file in the folder that is open.
    fn name_in_folder(&self, path: &std::path::Path) -> Option<String> {
        let project = self.project.as_ref().filter(|project| project.lone.is_none() && path.is_file())?;
        name_within(&project.folder, &dunce::canonicalize(path).ok()?)
    }

    fn open_project(&mut self, path: &std::path::Path) -> Result<()> {
        let project = Project::open(path)?;
        self.stop();
        self.leave_project();
        self.sessions.stop_building_ahead();
        self.ahead.leave_project();
        (self.files, self.tree, self.build) = (Vec::new(), Default::default(), BuildResults::default());
        (self.program, self.setup, self.notice) = (None, Default::default(), None);
        (self.search, self.run_on_save) = Default::default();
        self.repository.take_survey(None);
        self.studies = Default::default();
        self.project = Some(project.clone());
        self.remember(|workspace| workspace.last_project = Some(project.path()));
        self.breakpoints = self.project_settings().breakpoints;
        let restored = self.restore();
        self.start_watching();
        restored
    }

    pub(super) fn refresh(&mut self) -> Result<()> {
        self.look_at_disk()?;
        self.reload_targets()
    }

    /// Whether a name from a target or a saved run is one of the project's files.
    pub fn has_file(&self, name: &str) -> bool {
        self.files.iter().any(|file| file == name)
            || (name.starts_with("../") && self.project.as_ref().is_some_and(|it| it.folder.join(name).is_file()))
    }

    pub(super) fn show(&mut self, file: &str, line: Option<u32>) -> Result<()> {
        let path = self.project.as_ref().map(|project| project.folder.join(file));
        if let Some(run) = path.filter(|path| is_saved_run(path)) {
            self.tree.select(file);
            return self.open(run);
        }
        self.bring_up(file, line, true)
    }

    /// Like `show`, but the keyboard stays where it is.
    pub(super) fn reveal(&mut self, file: &str, line: u32) -> Result<()> {
        self.bring_up(file, Some(line), false)
    }

    fn bring_up(&mut self, file: &str, line: Option<u32>, focus: bool) -> Result<()> {
        let Some(project) = &self.project else { return Ok(()) };
        let is_new = self.documents.active().is_none_or(|document| document.name != file);
        let is_unwatched = self.documents.named(file).is_none();
        let document = self.documents.show(&project.folder, file)?;
        if let Some(line) = line {
            document.buffer.go_to_line(document.line_of(line));
        }
        document.wants_reveal = Some(focus);
        self.tree.select(file);
        if is_new {
            self.note_program();
        }
        if is_unwatched && !self.files.iter().any(|name| name == file) {
            self.list_files();
        }
        Ok(())
    }

    pub(super) fn show_problem(&mut self, problem: &Finding) -> Result<()> {
        let Some(file) = problem.file.as_ref().filter(|file| self.has_file(file)) else { return Ok(()) };
        self.show(file, None)?;
        if let Some(document) = self.documents.active_mut()
            && let Some(line) = document.line_of_problem(problem)
        {
            document.buffer.go_to_line(line);
        }
        Ok(())
    }

    pub(super) fn go_to(&mut self, place: &Place, focus: bool) -> Result<()> {
        self.bring_up(&place.file, None, focus)?;
        self.documents.active_mut().into_iter().for_each(|document| document.go_to(place));
        Ok(())
    }

    pub(super) fn resolve(&mut self, file: &str, keep_mine: bool) -> Result<()> {
        self.dialog = None;
        self.documents.resolve(file, keep_mine)?;
        self.show(file, None)
    }

    pub(super) fn note_program(&mut self) {
        let document = self.documents.active().filter(|document| is_compiled(&document.name));
        if let Some(document) =
            document.filter(|document| Source::new(document.buffer.rope().to_string().as_bytes()).defines_main())
        {
            self.program = Some(document.name.clone());
        }
    }

    /// Saves one file or all. Returns false where the user has to settle a conflict first.
    pub(super) fn save(&mut self, only: Option<&str>) -> Result<bool> {
        for document in self.documents.open.iter_mut().filter(|document| document.is_covered_by_save(only)) {
            if document.changed_on_disk() {
                self.dialog = Some(Dialog::Conflict(document.name.clone()));
                return Ok(false);
            }
            document.save()?;
            self.run_on_save.note_own_write(&document.path);
        }
        self.store_breakpoints();
        Ok(true)
    }

    /// Saves the file, with any edits, as UTF-8 without a byte order mark.
    pub(super) fn convert_to_utf8(&mut self, file: &str) -> Result<()> {
        self.documents.reload_untouched()?;
        self.show(file, None)?;
        let Some(document) = self.documents.active_mut() else { return Ok(()) };
        if document.changed_on_disk() {
            self.dialog = Some(Dialog::Conflict(file.into()));
            return Ok(());
        }
        let before = document.encoding.name();
        document.save_in(Encoding::UTF_8)?;
        self.run_on_save.note_own_write(&document.path);
        self.status = (Tone::Good, format!("Converted {file} from {before} to UTF-8"));
        Ok(())
    }

    /// Goes on at once, or asks first if that would lose edits.
    pub(super) fn guard(&mut self, next: Unsaved) -> Result<()> {
        let at_risk = self
            .documents
            .open
            .iter()
            .filter(|it| it.is_modified() && !matches!(&next, Unsaved::CloseFile(name) if *name != it.name));
        let names: Vec<_> = at_risk.map(|document| document.name.clone()).collect();
        if names.is_empty() {
            return self.go_on(next);
        }
        self.dialog = Some(Dialog::Unsaved(names, next));
        Ok(())
    }

    pub(super) fn proceed(&mut self, save: bool) -> Result<()> {
        let Some(Dialog::Unsaved(names, next)) = self.dialog.take() else { return Ok(()) };
        for name in names.iter().filter(|_| save) {
            if !self.save(Some(name))? {
                return Ok(());
            }
        }
        self.go_on(next)
    }

    fn go_on(&mut self, next: Unsaved) -> Result<()> {
        match next {
            Unsaved::CloseFile(name) => {
                self.breakpoints = self.breakpoints_as_saved(Some(&name));
                self.documents.close(&name);
                if let Some(next) = self.documents.active().map(|document| document.name.clone()) {
                    self.show(&next, None)?;
                }
            }
            Unsaved::Open(path) => self.open_project(&path)?,
            Unsaved::Quit => {
                self.leave_project();
                self.should_quit = true;
            }
        }
        Ok(())
    }

    pub(super) fn export(&mut self, path: PathBuf, format: Format) {
        if let Some(view) = self.inspector.view.clone() {
            self.write_in_background(path, move |path| {
                files::replace(path, |out| export(out, &view.store, &view.table, format))
            });
        }
    }

    pub(super) fn save_run(&mut self, path: PathBuf) {
        let whole = if is_saved_run(&path) { path.clone() } else { path.with_added_extension(saved::EXTENSION) };
        // The user has agreed to replace only the name that they gave.
        if whole != path && whole.exists() {
            self.dialog = Some(Dialog::TypePath(PathUse::SaveRun, whole.display().to_string()));
        } else if let Some(record) = self.inspector.shown().map(|run| run.record.clone()) {
            self.write_in_background(whole, move |path| saved_runs::save(path, &record));
        }
    }

    fn write_in_background(
        &mut self,
        path: PathBuf,
        write: impl FnOnce(&std::path::Path) -> Result<()> + Send + 'static,
    ) {
        self.dialog = None;
        let work = move || write(&path).map(|()| format!("Saved {}", path.display()));
        self.in_background(work, |workbench, saved| saved.map(|text| workbench.status = (Tone::Good, text)));
    }
}
