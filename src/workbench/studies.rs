//! Check, Profile and Assembly in the window.

use std::sync::Arc;

use super::{InspectorTab, Tone, Workbench};
use crate::config::breakpoint::Breakpoint;
use crate::finding::{Code, Finding, Result};
use crate::job::Job;
use crate::output::cells::{Cell, Cells, Kind, Meanings};
use crate::output::{Site, ThreadId};
use crate::remote::Sessions;
use crate::run;
use crate::study::assembly::{self, Function};
use crate::study::check::{self, Checked, Flaw, Tool};
use crate::study::profile::{self, Profile};
use crate::words::counted;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Study {
    Check,
    Profile,
    Assembly,
}

pub enum Outcome {
    Checked(Checked),
    Profiled(Profile),
    Disassembled(Vec<Function>),
}

pub enum Look {
    Flaw(usize),
    Thread(ThreadId),
    DebugThread,
    Function(usize),
    Ptx(bool),
    Source(Site),
}

#[derive(Default)]
pub struct Studies {
    pub checked: Option<Checked>,
    pub flaw: usize,
    pub cells: Option<Arc<Cells>>,
    pub thread: Option<ThreadId>,
    pub profile: Option<Arc<Profile>>,
    pub functions: Option<Vec<Function>>,
    pub function: usize,
    pub shows_ptx: bool,
    /// What each came with besides its result.
    pub remarks: [Vec<Finding>; 3],
}

impl Study {
    pub(super) fn run(
        self,
        sessions: &Sessions,
        target: &crate::config::target::Target,
        request: &run::Request,
        job: &Job,
    ) -> Result<Option<Outcome>> {
        let session = sessions.get(target, job)?;
        Ok(match self {
            Self::Check => check::check(&session, request, &Tool::ALL, job)?.map(Outcome::Checked),
            Self::Profile => profile::profile(&session, &sessions.folders, request, true, job)?.map(Outcome::Profiled),
            Self::Assembly => assembly::assembly(&session, &request.build, None, job)?.map(Outcome::Disassembled),
        })
    }
}

impl Studies {
    pub fn shown_flaw(&self) -> Option<&Flaw> {
        self.checked.as_ref()?.flaws.get(self.flaw)
    }

    pub fn shown_code(&self) -> &[assembly::Instruction] {
        self.functions.iter().flatten().nth(self.function).map_or(&[], |function| function.code(self.shows_ptx))
    }

    fn select_flaw(&mut self, index: usize) {
        self.flaw = index;
        let flaw = self.shown_flaw();
        let threads = flaw.map(Flaw::thread_ids).unwrap_or_default();
        let meanings = Meanings { flagged: "at fault", missing: "not at fault", ..Meanings::default() };
        let cells = threads.iter().map(|&id| Cell::new(id, Kind::Flagged, 0.0)).collect();
        self.cells = flaw
            .and_then(|flaw| flaw.launch.as_ref())
            .map(|launch| Arc::new(Cells::new(launch.shape, cells, meanings)));
        self.thread = threads.first().copied();
    }
}

impl Workbench {
    pub(super) fn take_study(&mut self, study: Study, outcome: Outcome) -> Result<()> {
        let remarks: Vec<_> =
            self.build.problems.iter().filter(|problem| problem.code != Code::Diagnostic).cloned().collect();
        self.notice.take_if(|notice| remarks.contains(notice));
        (self.studies.remarks[study as usize], self.inspector_tab) = (remarks, InspectorTab::Study(study));
        match outcome {
            Outcome::Checked(checked) => {
                let count = checked.flaws.len() as u64;
                self.status = (
                    if count == 0 { Tone::Good } else { Tone::Bad },
                    format!("Checked: {}", counted(count, "finding")),
                );
                self.build.problems.extend(checked.flaws.iter().map(|flaw| flaw.finding.clone()));
                self.studies.checked = Some(checked);
                return self.look(Look::Flaw(0));
            }
            Outcome::Profiled(profile) => self.studies.profile = Some(Arc::new(profile)),
            Outcome::Disassembled(functions) => {
                let shown = self.studies.functions.as_ref().and_then(|earlier| earlier.get(self.studies.function));
                self.studies.function =
                    functions.iter().position(|it| shown.is_some_and(|shown| shown.symbol == it.symbol)).unwrap_or(0);
                self.status = (Tone::Good, format!("Disassembled {}", counted(functions.len() as u64, "function")));
                self.studies.functions = Some(functions);
                return self.show_source_of_assembly();
            }
        }
        Ok(())
    }

    pub(super) fn look(&mut self, look: Look) -> Result<()> {
        match look {
            Look::Flaw(index) => {
                self.studies.select_flaw(index);
                if let Some(site) = self.flaw_site() {
                    self.reveal(&site.file, site.line)?;
                }
            }
            Look::Thread(id) => self.studies.thread = Some(id),
            Look::DebugThread => {
                let launch = self.studies.shown_flaw().and_then(|flaw| flaw.launch.clone());
                if let Some(((site, launch), id)) = self.flaw_site().zip(launch).zip(self.studies.thread) {
                    let (block, thread) = launch.shape.indices(id);
                    self.debug_thread(
                        Breakpoint {
                            block: Some(block.0),
                            thread: Some(thread.0),
                            ..Breakpoint::at(&*site.file, site.line)
                        },
                        launch.number,
                    )?;
                }
            }
            Look::Function(index) => {
                self.studies.function = index;
                self.show_source_of_assembly()?;
            }
            Look::Ptx(shows_ptx) => self.studies.shows_ptx = shows_ptx,
            Look::Source(site) if self.has_file(&site.file) => self.reveal(&site.file, site.line)?,
            Look::Source(_) => {}
        }
        Ok(())
    }

    /// Unless the editor shows some of it already.
    fn show_source_of_assembly(&mut self) -> Result<()> {
        let mut sites = self.studies.shown_code().iter().filter_map(|it| it.site.as_ref());
        let is_shown = sites.clone().any(|site| self.documents.active().is_some_and(|it| *it.name == *site.file));
        let first = sites.find(|site| !is_shown && self.has_file(&site.file)).cloned();
        first.map_or(Ok(()), |site| self.reveal(&site.file, site.line))
    }

    pub fn flaw_site(&self) -> Option<Site> {
        let finding = &self.studies.shown_flaw()?.finding;
        Some(Site { file: finding.file.as_deref().filter(|file| self.has_file(file))?.into(), line: finding.line? })
    }

    /// The cursor's line, as it was numbered when last built.
    pub fn cursor_site(&self) -> Option<Site> {
        let document = self.documents.active()?;
        Some(Site { file: document.name.as_str().into(), line: document.built_line(document.buffer.cursor_line()) })
    }
}
