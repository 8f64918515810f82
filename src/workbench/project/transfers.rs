//! Files that come and go beside the project's own: what runs wrote on the target, saved runs, and exports.

use std::path::{Path, PathBuf};

use crate::config::files;
use crate::finding::Result;
use crate::output::export::{Format, export};
use crate::output::record::Record;
use crate::output::saved;
use crate::remote::download::{self, Written};
use crate::run::{saved_runs, saved_traces};
use crate::trace::{self, Trace};
use crate::words::counted;
use crate::workbench::dialogs::{Choice, Dialog, PathUse};
use crate::workbench::editor::documents::Documents;
use crate::workbench::files::Files;
use crate::workbench::runs::Runs;
use crate::workbench::shared::{Shared, Tone};
use crate::workbench::tabs::Tab;
use crate::workbench::task_handle::{TaskHandle, take_outcomes};
use crate::workbench::tasks::Role;
use crate::workbench::workers::{Pending, take_all_finished};

pub enum TransferAction {
    /// Offers what runs wrote on the chosen target.
    ListWritten,
    /// Fetches the files that were picked from those.
    Fetch,
    Export(PathBuf, Format),
    SaveRun(PathBuf),
    SaveTrace(PathBuf),
}

enum Outcome {
    Listed(Vec<Written>),
    Fetched { count: usize, folder: PathBuf },
    Saved(PathBuf),
    OpenedRun { name: String, record: Box<Record> },
    OpenedTrace(Vec<Trace>),
}

#[derive(Default)]
pub struct Transfers {
    on_targets: Vec<TaskHandle<Outcome>>,
    on_this_computer: Vec<Pending<Outcome>>,
}

/// Whether it is a saved run or a saved trace.
pub fn is_saved_run(path: &Path) -> bool {
    has_extension(path, saved::EXTENSION) || has_extension(path, trace::saved::EXTENSION)
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension == wanted)
}

/// Adds the extension if it is missing. Returns `None` and asks again where that names a file which is there already,
/// since the user has agreed to replace only the name that they gave.
fn place_to_save(path: PathBuf, extension: &str, purpose: PathUse, shared: &mut Shared) -> Option<PathBuf> {
    if has_extension(&path, extension) {
        return Some(path);
    }
    let whole = path.with_added_extension(extension);
    if whole.exists() {
        shared.show_dialog(Dialog::TypePath(purpose, whole.display().to_string()));
        return None;
    }
    Some(whole)
}

impl Transfers {
    pub(super) fn act(
        &mut self,
        action: TransferAction,
        files: &Files,
        runs: &Runs,
        shared: &mut Shared,
    ) -> Result<()> {
        let target = shared.targets.current();
        match action {
            TransferAction::ListWritten => {
                let project = files.require_project()?;
                self.on_targets.push(TaskHandle::start(shared, "list written", Role::Side, target, move |task| {
                    download::written(&*task.session()?, &project, task.job).map(Outcome::Listed)
                }));
            }
            TransferAction::Fetch => {
                let project = files.require_project()?;
                let Some(Dialog::Fetch(choices)) = shared.dialog.take() else { return Ok(()) };
                let wanted: Vec<_> = choices.into_iter().filter(|file| file.is_chosen).map(|file| file.item).collect();
                self.on_targets.push(TaskHandle::start(shared, "fetch", Role::Side, target, move |task| {
                    let folder = download::fetch(&*task.session()?, &project, &wanted, None, task.job)?;
                    Ok(Outcome::Fetched { count: wanted.len(), folder })
                }));
            }
            TransferAction::Export(path, format) => {
                if let Some(view) = runs.history().view().cloned() {
                    self.write(path, shared, move |path| {
                        let table = view.whole_table()?;
                        files::replace(path, |out| export(out, &view.store, &table, format))
                    });
                }
            }
            TransferAction::SaveRun(path) => {
                if let Some(path) = place_to_save(path, saved::EXTENSION, PathUse::SaveRun, shared)
                    && let Some(record) = runs.history().shown().map(|run| run.record.clone())
                {
                    self.write(path, shared, move |path| saved_runs::save(path, &record));
                }
            }
            TransferAction::SaveTrace(path) => {
                let traces = runs.tracing().all();
                if let Some(path) = place_to_save(path, trace::saved::EXTENSION, PathUse::SaveTrace, shared) {
                    self.write(path, shared, move |path| saved_traces::save(path, &traces));
                }
            }
        }
        Ok(())
    }

    pub(super) fn open_saved_run(&mut self, path: PathBuf, shared: &Shared) {
        self.on_this_computer.push(shared.workers.start("open run", move |_| {
            if has_extension(&path, trace::saved::EXTENSION) {
                return saved_traces::open(&path).map(Outcome::OpenedTrace);
            }
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            Ok(Outcome::OpenedRun { name, record: Box::new(saved_runs::open(&path)?) })
        }));
    }

    fn write(&mut self, path: PathBuf, shared: &mut Shared, write: impl FnOnce(&Path) -> Result<()> + Send + 'static) {
        shared.close_dialog();
        self.on_this_computer.push(shared.workers.start("export", move |_| {
            write(&path)?;
            Ok(Outcome::Saved(path))
        }));
    }

    pub(super) fn catch_up(&mut self, runs: &mut Runs, documents: &Documents, shared: &mut Shared) {
        let mut outcomes = take_outcomes(&mut self.on_targets, shared);
        outcomes.extend(take_all_finished(&mut self.on_this_computer));
        for outcome in outcomes {
            match outcome {
                Ok(Outcome::Listed(files)) => {
                    let choices = files.into_iter().map(|file| Choice { item: file, is_chosen: true });
                    shared.show_dialog(Dialog::Fetch(choices.collect()));
                    shared.set_ready();
                }
                Ok(Outcome::Fetched { count, folder }) => {
                    let count = counted(count as u64, "file");
                    shared.set_status(Tone::Good, format!("Fetched {count} into {}", folder.display()));
                }
                Ok(Outcome::Saved(path)) => shared.set_status(Tone::Good, format!("Saved {}", path.display())),
                Ok(Outcome::OpenedRun { name, record }) => {
                    runs.history.add(*record, Some(name), documents.saved_numbering());
                }
                Ok(Outcome::OpenedTrace(traces)) => {
                    runs.tracing.open(traces, &documents.saved_numbering());
                    shared.tabs.show(Tab::TRACE);
                }
                Err(failure) => shared.report(Err(failure)),
            }
        }
    }
}
