//! Recent runs, and what the user has picked in the one shown.

use std::sync::Arc;

use super::view::{Query, View};
use super::viewer::{Progress, Question, Viewer};
use crate::cancel::Cancel;
use crate::cuda::peek::Peek;
use crate::output::cells::Colouring;
use crate::output::peek::PeekSite;
use crate::output::record::Record;
use crate::output::store::MOST_LINES;
use crate::output::table::Order;
use crate::output::{Site, ThreadId};
use crate::workbench::editor::numbering::Numbering;
use crate::workbench::files::Files;
use crate::workbench::workers::{Responder, Workers};

const MOST_RUNS: usize = 10;

pub struct Run {
    pub number: u64,
    pub record: Record,
    /// The file that it was opened from.
    pub file: Option<String>,
    /// The numbering of the lines that it names.
    pub numbering: Numbering,
    /// Those that it was built with, where that is known.
    pub peeks: Vec<Peek>,
    changes: u64,
}

impl Run {
    pub fn title(&self) -> String {
        let name = self.file.clone().unwrap_or_else(|| format!("Run {}", self.number));
        format!("{name} · {} on {}", self.record.about.program, self.record.about.target)
    }

    fn progress(&self) -> Progress {
        (self.number, self.changes)
    }
}

pub enum Inspect {
    Run(u64),
    Launch(Option<u32>),
    Filter(String),
    Order(Order),
    Colouring(Colouring),
    CompareWith(Option<u64>),
    Thread(ThreadId),
    Entry(usize),
    Site(Site),
    /// With the part of its value, for a vector.
    ColourByPeek(PeekSite, usize),
    /// Colours by it, and goes to its first value that is not finite, if it has one.
    Peek(PeekSite),
}

/// All that a view depends on.
#[derive(PartialEq)]
struct Asked {
    shown: Progress,
    compared: Option<Progress>,
    query: Query,
}

pub struct History {
    runs: Vec<Run>,
    shown: u64,
    query: Query,
    /// Until a launch is picked, the first that printed or failed is sought, from this one on.
    seeks_launch_from: Option<u32>,
    view: Option<Arc<View>>,
    thread: Option<ThreadId>,
    entry: Option<usize>,
    /// A printf that was picked in the editor, while the view of its launch is being made.
    wanted_site: Option<Site>,
    /// The same for a row of the store.
    wanted_row: Option<u32>,
    asked: Option<Asked>,
    /// Stops the work on what was last asked.
    cancel: Cancel,
    viewer: Responder<Question, View>,
    workers: Workers,
}

impl History {
    pub(super) fn new(workers: &Workers) -> Self {
        let mut viewer = Viewer::default();
        Self {
            runs: Vec::new(),
            shown: 0,
            query: Query::default(),
            seeks_launch_from: Some(1),
            view: None,
            thread: None,
            entry: None,
            wanted_site: None,
            wanted_row: None,
            asked: None,
            cancel: Cancel::default(),
            viewer: Responder::in_stages(workers, "view output", move |question, publish| {
                viewer.answer(question, publish).ok()
            }),
            workers: workers.clone(),
        }
    }

    /// Oldest first.
    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    fn run(&self, number: u64) -> Option<&Run> {
        self.runs.iter().find(|run| run.number == number)
    }

    pub fn shown(&self) -> Option<&Run> {
        self.run(self.shown)
    }

    pub fn compared(&self) -> Option<&Run> {
        self.run(self.query.compare_with?)
    }

    pub fn query(&self) -> &Query {
        &self.query
    }

    /// It trails the run and the query by a moment.
    pub fn view(&self) -> Option<&Arc<View>> {
        self.view.as_ref()
    }

    /// The thread that is selected on the map.
    pub fn thread(&self) -> Option<ThreadId> {
        self.thread
    }

    /// The entry that is selected in the table.
    pub fn entry(&self) -> Option<usize> {
        self.entry
    }

    pub(in crate::workbench) fn record_mut(&mut self, number: u64) -> Option<&mut Record> {
        let run = self.runs.iter_mut().find(|run| run.number == number)?;
        run.changes += 1;
        Some(&mut run.record)
    }

    /// Shows the new run, and returns its number. The oldest make way when there are too many runs or lines.
    pub(in crate::workbench) fn add(&mut self, record: Record, file: Option<String>, numbering: Numbering) -> u64 {
        let number = self.runs.last().map_or(1, |last| last.number + 1);
        // A filter and a colouring suit one program's output, and would only hide another's.
        if self.shown().is_some_and(|run| run.record.about.program != record.about.program) {
            self.query = Query::default();
        }
        while self.runs.len() >= MOST_RUNS
            || self.runs.iter().map(|run| run.record.store.len()).sum::<usize>() > MOST_LINES
        {
            self.workers.discard(self.runs.remove(0));
        }
        self.runs.push(Run { number, record, file, numbering, peeks: Vec::new(), changes: 0 });
        self.change(Inspect::Run(number));
        number
    }

    /// Takes the peeks of the newest run.
    pub(super) fn note_peeks(&mut self, peeks: Vec<Peek>) {
        if let Some(run) = self.runs.last_mut() {
            run.peeks = peeks;
        }
    }

    /// Returns the printf that the editor should show, if the selection moved to one.
    pub(super) fn change(&mut self, change: Inspect) -> Option<Site> {
        self.entry = None;
        match change {
            Inspect::Run(number) => {
                self.shown = number;
                self.workers.discard(self.view.take());
                self.wanted_row = None;
                self.asked = None;
                self.thread = None;
                self.seeks_launch_from = Some(1);
                self.query.launch = Some(1);
                self.query.compare_with = None;
            }
            Inspect::Launch(launch) => {
                self.query.launch = launch;
                self.thread = None;
                self.seeks_launch_from = None;
            }
            Inspect::Filter(filter) => self.query.filter = filter,
            Inspect::Order(order) => self.query.order = order,
            Inspect::Colouring(colouring) => self.query.colouring = colouring,
            Inspect::ColourByPeek(peek, part) => {
                self.query.colouring = Colouring::Peek(part);
                self.query.peek = Some(peek);
            }
            Inspect::Peek(peek) => self.go_to_peek(peek),
            Inspect::CompareWith(run) => self.query.compare_with = run,
            Inspect::Thread(id) => {
                self.entry = self.view.as_ref()?.entry_of_thread(id);
                self.thread = Some(id);
            }
            Inspect::Entry(entry) => self.select(Some(entry)),
            Inspect::Site(site) => {
                let view = self.view.clone()?;
                let launches = &view.reach.get(&site)?.by_launch;
                if view.query.launch.is_some_and(|launch| !launches.contains_key(&launch)) {
                    self.change(Inspect::Launch(launches.keys().next().copied()));
                    self.wanted_site = Some(site);
                } else if view.is_partial {
                    self.wanted_site = Some(site);
                } else {
                    self.select(view.entry_of_site(&site, self.thread));
                }
                return None;
            }
        }
        Some(self.view.as_ref()?.line(self.entry?).site)
    }

    fn go_to_peek(&mut self, peek: PeekSite) {
        let Some(store) = self.shown().map(|run| &run.record.store) else { return };
        let Some(summary) = store.peeks().values().find(|summary| summary.peek == peek) else { return };
        let is_in_view = self.view.as_ref().is_some_and(|view| view.map.peeks.iter().any(|shown| shown.peek == peek));
        let odd_row = summary.first_odd_row;
        let launch = store.line(odd_row.unwrap_or(summary.first_row)).launch;
        if odd_row.is_some() || !is_in_view {
            self.change(Inspect::Launch(Some(launch)));
        }
        self.change(Inspect::ColourByPeek(peek, 0));
        self.wanted_row = odd_row;
        // The row is selected once a view arrives, even if the query is the same as before.
        self.asked = None;
    }

    fn select(&mut self, entry: Option<usize>) {
        if let Some(view) = &self.view {
            self.entry = entry.filter(|&entry| entry < view.len());
            self.thread = self.entry.and_then(|entry| view.thread(entry));
        }
    }

    /// Takes a finished view, and asks for a new one if either run or the query has moved on.
    pub(super) fn refresh(&mut self, files: &Files) {
        if let Some(view) = self.viewer.answer().filter(|view| view.run == self.shown) {
            self.adopt(view);
        }
        if self.viewer.is_busy() {
            // More lines are no reason to start again, or a run that keeps printing would never be shown.
            if self.asked.as_ref().is_none_or(|asked| asked.query != self.query) {
                self.cancel.cancel();
                self.asked = None;
            }
            return;
        }
        self.seek_launch();
        let Some(run) = self.shown() else { return };
        let now =
            Asked { shown: run.progress(), compared: self.compared().map(Run::progress), query: self.query.clone() };
        if self.asked.as_ref() == Some(&now) {
            return;
        }
        let cancel = Cancel::default();
        let question = Question {
            progress: run.progress(),
            query: self.query.clone(),
            folder: files.folder(),
            store: run.record.store.clone(),
            unfinished: run.record.unfinished.clone(),
            other: self.compared().map(|other| (other.progress(), other.record.store.clone())),
            cancel: cancel.clone(),
        };
        self.cancel = cancel;
        self.viewer.ask(question);
        self.asked = Some(now);
    }

    fn adopt(&mut self, view: View) {
        let was_selected = self.view.as_ref().zip(self.entry).map(|(old, entry)| old.line(entry));
        let is_unmoved = self.entry.is_some_and(|entry| entry < view.len() && Some(view.line(entry)) == was_selected);
        if !is_unmoved {
            self.entry = self.thread.and_then(|id| view.entry_of_thread(id));
        }
        let view = Arc::new(view);
        self.workers.discard(self.view.replace(view.clone()));
        if view.is_partial || view.query != self.query {
            return;
        }
        if let Some(site) = self.wanted_site.take() {
            self.select(view.entry_of_site(&site, self.thread));
        }
        if let Some(row) = self.wanted_row.take() {
            self.select(view.entry_of_row(row));
        }
    }

    /// Goes to the first launch that printed or failed.
    fn seek_launch(&mut self) {
        let (Some(from), Some(run)) = (self.seeks_launch_from, self.shown()) else { return };
        let store = &run.record.store;
        let printed = if store.len() > 0 {
            Some(store.line(0).launch)
        } else {
            run.record.unfinished.first().map(|line| line.launch)
        };
        let count = store.launch_count() as u32;
        let has_failed = |number: &u32| store.launch(*number).is_some_and(|stored| stored.launch.error.is_some());
        if let Some(launch) = printed.or((from..=count).find(has_failed)) {
            self.query.launch = Some(launch);
            self.seeks_launch_from = None;
        } else {
            self.seeks_launch_from = Some(count + 1);
        }
    }
}
