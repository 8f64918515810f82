//! The trace that the window shows, and what the user asks of it.

mod choosing;
pub mod following;
pub mod map;

use std::sync::Arc;

pub(super) use choosing::{choice_at_cursor, choice_of};
use following::Following;
use map::{Colouring, PathMap};

use super::Surroundings;
use crate::cuda::source::bare_name;
use crate::finding::Result;
use crate::output::{Site, ThreadId};
use crate::trace::recording::Space;
use crate::trace::steps::Step;
use crate::trace::sums::AccessSums;
use crate::trace::writes::{Moment, Writer};
use crate::trace::{Choice, Coverage, Detail, Trace};
use crate::workbench::editor::document::Reveal;
use crate::workbench::editor::numbering::Numbering;
use crate::workbench::workers::{Pending, take_finished};

pub enum TraceAction {
    /// Traces a launch of the run that is shown, by its number.
    Launch(u32),
    /// Traces the same launch afresh.
    Again,
    SelectAccess(usize),
    ShowMap(bool),
    Colour(Colouring),
    /// Shows the map of who ran a line, which is numbered as in the sums.
    ShowLine(Site),
    /// The same for a line that a step names.
    ShowLineOfSteps(Site),
    /// Follows a thread. If the recording has no variables yet, the program is run again for them.
    Follow(ThreadId),
    /// Runs the program again, to record this thread.
    Record(ThreadId),
    StopFollowing,
    SelectStep(usize),
    GoTo(Moment),
    WhoWrote(String),
    FirstNan,
}

/// A recording, and how the files' lines were numbered when its program was built.
#[derive(Clone)]
pub struct Recorded {
    pub trace: Arc<Trace>,
    pub numbering: Numbering,
}

/// The answer to Who wrote, or to First NaN.
#[derive(Default)]
pub struct Answer {
    pub text: String,
    /// The element and the block that Who wrote was asked about.
    question: Option<(String, u64)>,
    /// Steps that it names and that can be gone to.
    pub moments: Vec<Moment>,
    /// A thread that would have to be recorded first.
    pub unrecorded: Option<ThreadId>,
}

#[derive(Default)]
pub struct Tracing {
    sums: Option<Recorded>,
    /// From Follow's own build, whose accesses may not be those of the plain one.
    with_variables: Option<Recorded>,
    /// It came from a file, so the open project may be another.
    is_opened: bool,
    pub selected_access: usize,
    pub following: Option<Following>,
    pub shows_map: bool,
    pub map: PathMap,
    pub answer: Option<Answer>,
    nan_search: Option<Pending<Option<Step>>>,
    /// First NaN waits for the run that is under way.
    wants_nan: bool,
}

/// What panels see.
impl Tracing {
    pub fn sums(&self) -> Option<&Recorded> {
        self.sums.as_ref()
    }

    /// The recording that threads are followed in.
    pub fn steps(&self) -> Option<&Recorded> {
        self.with_variables.as_ref().or(self.sums.as_ref())
    }

    pub fn all(&self) -> Vec<Arc<Trace>> {
        self.sums.iter().chain(&self.with_variables).map(|recorded| recorded.trace.clone()).collect()
    }

    pub fn can_run_again(&self) -> bool {
        self.sums.is_some() && !self.is_opened
    }

    /// Whether another run would add the values of variables.
    pub fn lacks_variables(&self) -> bool {
        let has_marks = self.sums.as_ref().is_some_and(|sums| !sums.trace.description.marks.is_empty());
        self.can_run_again() && has_marks && self.with_variables.is_none()
    }

    pub fn shown_access(&self) -> Option<&AccessSums> {
        self.sums.as_ref()?.trace.accesses.get(self.selected_access)
    }
}

impl Tracing {
    pub(in crate::workbench) fn open(&mut self, traces: Vec<Trace>, numbering: &Numbering) {
        let mut all = traces.into_iter().map(|trace| Recorded { trace: Arc::new(trace), numbering: numbering.clone() });
        *self = Self { sums: all.next(), with_variables: all.next(), is_opened: true, ..Self::default() };
    }

    /// Takes a recording that a run has just made, as `choice` asked.
    pub(super) fn take(&mut self, recorded: Recorded, choice: &Choice, around: &mut Surroundings) -> Result<()> {
        let launch = &recorded.trace.description.launch;
        let shape = launch.shape;
        if choice.detail != Detail::Variables {
            *self = Self { sums: Some(recorded), ..Self::default() };
            return Ok(());
        }
        if self.sums.as_ref().is_none_or(|sums| sums.trace.description.launch != *launch) {
            self.sums = Some(recorded.clone());
            self.selected_access = 0;
        }
        let trace = recorded.trace.clone();
        self.with_variables = Some(recorded);
        self.map.forget();
        // An answer names steps of its own recording, so the question is asked again.
        let question = self.answer.take().and_then(|answer| answer.question);
        self.answer = question.map(|(typed, block)| who_wrote(&trace, &typed, block).0);
        // The user may have picked another thread, or stepped on, while the program ran.
        let earlier = self.following.take();
        let thread = earlier.as_ref().map_or(shape.id(choice.block, choice.thread), |earlier| earlier.thread);
        let following = Following::new(&trace, thread);
        let index = earlier.and_then(|earlier| following.index_like(&earlier)).unwrap_or(following.index_of(None));
        self.following = Some(following);
        self.select_step(index, around)?;
        if std::mem::take(&mut self.wants_nan) {
            self.search_for_nan(around);
        }
        Ok(())
    }

    /// Returns the trace that has to be made for the action, if any. `is_tracing` says that one is being made.
    pub(super) fn act(
        &mut self,
        action: TraceAction,
        is_tracing: bool,
        around: &mut Surroundings,
    ) -> Result<Option<Choice>> {
        let Some(Recorded { trace, .. }) = self.steps().cloned() else { return Ok(None) };
        let needs_run = self.lacks_variables() && !is_tracing;
        match action {
            // `Runs` knows the launches.
            TraceAction::Launch(_) => {}
            TraceAction::Again => return Ok(Some(same_launch(&trace))),
            TraceAction::SelectAccess(index) => {
                self.selected_access = index;
                if let (Some(sums), Some(access)) = (&self.sums, self.shown_access()) {
                    show_source(&access.site, sums, around)?;
                }
            }
            TraceAction::ShowMap(shows_map) => self.shows_map = shows_map,
            TraceAction::Colour(colouring) => self.map.colouring = colouring,
            TraceAction::ShowLine(site) => self.show_line(&site, self.sums.clone(), around)?,
            TraceAction::ShowLineOfSteps(site) => self.show_line(&site, self.steps().cloned(), around)?,
            TraceAction::Follow(thread) => {
                self.follow(thread, None, around)?;
                if needs_run {
                    return Ok(Some(with_variables(&trace, thread)));
                }
            }
            TraceAction::Record(thread) => {
                if self.following.as_ref().is_none_or(|following| following.thread != thread) {
                    self.follow(thread, None, around)?;
                }
                self.wants_nan = self.answer.as_ref().is_some_and(|answer| answer.unrecorded == Some(thread));
                return Ok(Some(with_variables(&trace, thread)));
            }
            TraceAction::StopFollowing => self.following = None,
            TraceAction::SelectStep(index) => self.select_step(index, around)?,
            TraceAction::GoTo(moment) => self.follow(moment.thread, Some(moment.order), around)?,
            TraceAction::WhoWrote(typed) => self.find_writer(&trace, &typed, around)?,
            TraceAction::FirstNan if self.lacks_variables() => {
                self.wants_nan = true;
                let first = ThreadId { block: trace.recording.first_block, thread: 0 };
                let thread = trace.recording.nan_thread.unwrap_or(first);
                if needs_run {
                    return Ok(Some(with_variables(&trace, thread)));
                }
            }
            TraceAction::FirstNan => self.search_for_nan(around),
        }
        Ok(None)
    }

    fn show_line(&mut self, site: &Site, recorded: Option<Recorded>, around: &mut Surroundings) -> Result<()> {
        let Some(recorded) = recorded else { return Ok(()) };
        self.shows_map = true;
        self.map.colouring = Colouring::Ran;
        show_source(site, &recorded, around)
    }

    /// Starts at the step with this order, or else at the first that is no parameter.
    fn follow(&mut self, thread: ThreadId, order: Option<u32>, around: &mut Surroundings) -> Result<()> {
        let Some(recorded) = self.steps() else { return Ok(()) };
        let following = Following::new(&recorded.trace, thread);
        let index = following.index_of(order);
        self.following = Some(following);
        self.select_step(index, around)
    }

    fn select_step(&mut self, index: usize, around: &mut Surroundings) -> Result<()> {
        let (Some(recorded), Some(following)) = (self.steps().cloned(), &mut self.following) else { return Ok(()) };
        following.select(&recorded.trace, index);
        match following.step() {
            // With the map in view, the cursor's line is what colours it.
            Some(step) if !self.shows_map || index != following.index_of(None) => {
                show_source(&step.site, &recorded, around)
            }
            _ => Ok(()),
        }
    }

    fn find_writer(&mut self, trace: &Trace, typed: &str, around: &mut Surroundings) -> Result<()> {
        let block = self.following.as_ref().map_or(trace.recording.first_block, |following| following.thread.block);
        let (answer, writer) = who_wrote(trace, typed, block);
        self.answer = Some(answer);
        match writer {
            Some(moment) => self.follow(moment.thread, Some(moment.order), around),
            None => Ok(()),
        }
    }

    fn search_for_nan(&mut self, around: &Surroundings) {
        let Some(Recorded { trace, .. }) = self.steps().cloned() else { return };
        self.nan_search = Some(around.shared.workers.start("first NaN", move |_| Ok(trace.first_nan())));
    }

    pub(super) fn catch_up(&mut self, around: &mut Surroundings) -> Result<()> {
        let Some(recorded) = self.steps().cloned() else { return Ok(()) };
        if self.shows_map {
            self.map.refresh(&recorded, around)?;
        }
        let Some(found) = take_finished(&mut self.nan_search).transpose()? else { return Ok(()) };
        let trace = &recorded.trace;
        let shape = trace.recording.shape;
        let mut answer = Answer::default();
        if let Some(step) = found {
            let thread = shape.describe(step.moment.thread);
            answer.text = format!("First made on line {}, in {thread}: {}.", step.site.line, trace.step_text(&step));
            self.follow(step.moment.thread, Some(step.moment.order), around)?;
        } else if let Some(thread) = trace.recording.nan_thread.filter(|&id| trace.coverage(id) != Coverage::Whole) {
            answer.text = format!("There is one in {}, which is not in the recording.", shape.describe(thread));
            answer.unrecorded = Some(thread);
        } else {
            answer.text = trace.no_nan_text();
        }
        self.answer = Some(answer);
        around.shared.workers.wake();
        Ok(())
    }
}

/// Also returns the step that wrote the element, if that is known.
fn who_wrote(trace: &Trace, typed: &str, block: u64) -> (Answer, Option<Moment>) {
    let mut answer = Answer { question: Some((typed.into(), block)), ..Answer::default() };
    let last = match trace.last_write(typed, block) {
        Ok(last) => last,
        Err(why) => return (Answer { text: why, ..answer }, None),
    };
    answer.text = last.text;
    if last.space == Space::Global && last.writer != Writer::NotRecorded && !trace.recording.has_all_blocks() {
        answer.text += " A block outside the recording may have written it too.";
    }
    match last.writer {
        Writer::Known(moment) => (answer, Some(moment)),
        Writer::Unordered(moments) => (Answer { moments, ..answer }, None),
        Writer::Nobody | Writer::NotRecorded => (answer, None),
    }
}

fn same_launch(trace: &Trace) -> Choice {
    let description = &trace.description;
    let kernel = bare_name(description.launch.name()).into();
    Choice { kernel, launch: Some(description.number_in_process), ..Choice::default() }
}

fn with_variables(trace: &Trace, thread: ThreadId) -> Choice {
    let (block, thread) = trace.recording.shape.indices(thread);
    Choice { block, thread, detail: Detail::Variables, ..same_launch(trace) }
}

fn show_source(site: &Site, recorded: &Recorded, around: &mut Surroundings) -> Result<()> {
    if !around.files.has(&site.file) {
        return Ok(());
    }
    around.editor.show_site(site, &recorded.numbering, Reveal::Scroll)
}
