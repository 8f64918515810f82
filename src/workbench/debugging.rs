//! A debugging session as the window sees it.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::Arc;

use crossbeam_channel::Sender;

use super::across::Across;
use super::dialog::{BreakpointForm, Dialog};
use super::{InspectorTab, Tone, Work, Workbench};
use crate::config::breakpoint::{Breakpoint, Triggers};
use crate::debug::{Binding, Command, Context, Entry, Focus, Location, Report, Resume, Scope, Topic, Variable};
use crate::finding::Result;
use crate::output::Site;

const MOST_CONSOLE_LINES: usize = 20_000;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Pane {
    #[default]
    Variables,
    Gpu,
    Threads,
    Registers,
    Memory,
    Array,
    Breakpoints,
}

pub enum Debug {
    Resume(Resume),
    RunToCursor,
    Pause,
    Restart,
    Focus(Focus),
    /// With a line of the editor as it is now.
    ToggleBreakpoint(String, u32),
    EditBreakpoint(String, u32),
    SaveBreakpoint(Breakpoint),
    SetTriggers(Triggers),
    /// Reruns and stops at the selected line of kernel output, in its thread.
    SelectedThread,
    Watch(String),
    Unwatch(String),
    Expand(String),
    Peek(String),
    Across(String, Scope),
    CancelAcross,
    ShowPane(Pane),
    ShowMemory(Location),
    ShowArray(Location, usize),
    Console(String),
}

#[derive(Default)]
pub struct Debugging {
    commands: Option<Sender<Command>>,
    /// `Some` while the program is stopped.
    pub context: Option<Context>,
    pub bindings: Vec<(Breakpoint, Binding)>,
    pub variables: Vec<Variable>,
    /// The values at the last stop, and the function and thread that they belong to.
    earlier: (String, HashMap<String, String>),
    owner: String,
    expanded: BTreeSet<String>,
    /// What the pointer rests on, and its value once known.
    pub peek: Option<(String, Option<String>)>,
    pub across: Across,
    pub pane: Pane,
    pub listing: Vec<Entry>,
    pub memory: Location,
    pub array: (Location, usize),
    pub array_values: Arc<Vec<f64>>,
    pub console: VecDeque<String>,
    /// Why the last thing asked for was not done.
    pub refusal: Option<String>,
    /// Where the next session is to stop, and in which launch.
    pub(super) goal: Option<(Breakpoint, u32)>,
    pub(super) restarts: bool,
}

impl Debugging {
    pub fn is_active(&self) -> bool {
        self.commands.is_some()
    }

    pub fn has_changed(&self, variable: &Variable) -> bool {
        self.earlier.0 == self.owner
            && self.earlier.1.get(&variable.path).is_some_and(|earlier| *earlier != variable.value)
    }

    pub(super) fn send(&self, command: Command) {
        // A session that has just ended takes no more, and its task says so.
        self.commands.as_ref().map(|commands| commands.send(command));
    }

    /// With `commands` a session begins, and without one ends. What the user has set up stays.
    pub(super) fn reset(&mut self, commands: Option<Sender<Command>>) {
        if commands.is_some() {
            self.console.clear();
        }
        (self.commands, self.context, self.refusal, self.earlier) = (commands, None, None, Default::default());
        (self.bindings, self.variables, self.listing, self.array_values) = Default::default();
        self.across.begin(&Context::default());
    }

    fn print(&mut self, text: &str) {
        for piece in text.split_inclusive('\n') {
            match self.console.back_mut().filter(|last| !last.ends_with('\n')) {
                Some(last) => *last += piece,
                None => self.console.push_back(piece.into()),
            }
        }
        self.console.drain(..self.console.len().saturating_sub(MOST_CONSOLE_LINES));
    }

    fn topic(&self) -> Option<Topic> {
        match self.pane {
            Pane::Gpu => Some(Topic::Gpu),
            Pane::Threads => Some(Topic::HostThreads),
            Pane::Registers => Some(Topic::Registers),
            Pane::Memory if !self.memory.expression.is_empty() => Some(Topic::Memory(self.memory.clone())),
            _ => None,
        }
    }

    fn restart_across(&mut self) {
        let Some(context) = &self.context else { return };
        self.across.begin(context);
        let is_wanted = context.kernel.is_some() && !self.across.expression.is_empty();
        self.across.remaining = is_wanted.then_some(0);
        self.send(Command::Across(is_wanted.then(|| (self.across.expression.clone(), self.across.scope))));
    }
}

impl Workbench {
    pub(super) fn debug(&mut self, action: Debug) -> Result<()> {
        let debugging = &mut self.debugging;
        debugging.refusal.take_if(|_| !matches!(action, Debug::Peek(_)));
        match action {
            Debug::Resume(how) => debugging.send(Command::Resume(how)),
            Debug::RunToCursor => {
                let site = self
                    .documents
                    .active()
                    .map(|it| Site { file: it.name.as_str().into(), line: it.built_line(it.buffer.cursor_line()) });
                site.into_iter().for_each(|site| debugging.send(Command::Resume(Resume::To(site))));
            }
            Debug::Pause => debugging.send(Command::Pause),
            Debug::Restart => self.debug_afresh()?,
            Debug::Focus(focus) => debugging.send(Command::Focus(focus)),
            Debug::ToggleBreakpoint(file, line) => self.set_breakpoint(
                &file,
                line,
                self.breakpoint_at(&file, line).is_none().then(|| Breakpoint::at(&file, line)),
            ),
            Debug::EditBreakpoint(file, line) => {
                self.dialog = Some(Dialog::Breakpoint(BreakpointForm::new(
                    self.breakpoint_at(&file, line).cloned().unwrap_or(Breakpoint::at(file, line)),
                )));
            }
            Debug::SaveBreakpoint(breakpoint) => {
                self.dialog = None;
                self.set_breakpoint(&breakpoint.file.clone(), breakpoint.line, Some(breakpoint));
            }
            Debug::SetTriggers(triggers) => {
                debugging.send(Command::SetTriggers(triggers));
                self.remember(|workspace| workspace.triggers = triggers);
            }
            Debug::SelectedThread => self.debug_selected_thread()?,
            Debug::Watch(expression) => self.change_watches(&expression, true),
            Debug::Unwatch(expression) => self.change_watches(&expression, false),
            Debug::Expand(path) => {
                if !debugging.expanded.remove(&path) {
                    debugging.expanded.insert(path);
                }
                self.refresh_pane();
            }
            Debug::Peek(expression) => {
                debugging.peek = Some((expression.clone(), None));
                debugging.send(Command::Peek(expression));
            }
            Debug::Across(expression, scope) => {
                (debugging.across.expression, debugging.across.scope) = (expression.trim().into(), scope);
                debugging.restart_across();
            }
            Debug::CancelAcross => {
                debugging.across.remaining = None;
                debugging.send(Command::Across(None));
            }
            Debug::ShowPane(pane) => self.show_pane(pane),
            Debug::ShowMemory(location) => {
                debugging.memory = location;
                self.show_pane(Pane::Memory);
            }
            Debug::ShowArray(location, count) => {
                debugging.array = (location, count);
                self.show_pane(Pane::Array);
            }
            Debug::Console(line) => {
                debugging.print(&format!("(cuda-gdb) {line}\n"));
                debugging.send(Command::Console(line));
            }
        }
        Ok(())
    }

    /// One debugger at a time may have the GPU, so a session that is under way ends first.
    fn debug_afresh(&mut self) -> Result<()> {
        self.debugging.restarts = self.task.is_some();
        self.stop();
        if self.debugging.restarts { Ok(()) } else { self.start(Work::Debug) }
    }

    fn debug_selected_thread(&mut self) -> Result<()> {
        let Some(line) = self.inspector.view.as_ref().zip(self.inspector.entry).map(|(view, entry)| view.line(entry))
        else {
            return Ok(());
        };
        // Makes the run's own program the one that is built.
        if let Some(program) =
            self.inspector.shown().map(|run| run.record.about.program.clone()).filter(|program| self.has_file(program))
        {
            self.show(&program, None)?;
        }
        let (block, thread) = (Some(line.block.0), Some(line.thread.0));
        self.debug_thread(Breakpoint { block, thread, ..Breakpoint::at(&*line.site.file, line.site.line) }, line.launch)
    }

    /// Reruns, and stops in that launch at a line as it was numbered when last built.
    pub(super) fn debug_thread(&mut self, stop: Breakpoint, launch: u32) -> Result<()> {
        self.show(&stop.file, Some(stop.line))?;
        let line = self.documents.active().map_or(stop.line, |document| document.line_of(stop.line) as u32 + 1);
        self.debugging.goal = Some((Breakpoint { line, ..stop }, launch));
        self.debug_afresh()
    }

    fn change_watches(&mut self, expression: &str, is_watched: bool) {
        self.remember_for_project(|settings| {
            settings.watches.retain(|watch| watch != expression);
            settings.watches.extend((is_watched && !expression.trim().is_empty()).then(|| expression.into()));
        });
        self.refresh_pane();
    }

    fn show_pane(&mut self, pane: Pane) {
        (self.debugging.pane, self.debugging.listing, self.debugging.array_values) = (pane, Vec::new(), Arc::default());
        self.refresh_pane();
    }

    /// Only what is in view is read.
    fn refresh_pane(&self) {
        let debugging = &self.debugging;
        let (location, count) = debugging.array.clone();
        let command = match debugging.pane {
            Pane::Variables => Some(Command::Variables {
                watches: self.project_settings().watches,
                expanded: debugging.expanded.clone(),
            }),
            Pane::Array if !location.expression.is_empty() => Some(Command::Array(location, count)),
            _ => debugging.topic().map(Command::List),
        };
        command.filter(|_| debugging.context.is_some()).into_iter().for_each(|command| debugging.send(command));
    }

    pub(super) fn take_report(&mut self, report: Report) -> Result<()> {
        let debugging = &mut self.debugging;
        match report {
            Report::Running => {
                debugging.earlier = (
                    debugging.owner.clone(),
                    debugging.variables.iter().map(|it| (it.path.clone(), it.value.clone())).collect(),
                );
                (debugging.context, debugging.across.remaining) = (None, None);
                self.status = (Tone::Neutral, "Running under cuda-gdb…".into());
            }
            Report::Stopped(reason, context) => {
                if let Some(reason) = reason {
                    self.status = (
                        Tone::Good,
                        format!("{}{}", reason.describe(), if context.kernel.is_some() { " in a kernel" } else { "" }),
                    );
                    self.inspector_tab = InspectorTab::Debugger;
                }
                return self.take_context(context);
            }
            Report::Bindings(bindings) => debugging.bindings = bindings,
            Report::Variables(variables) => debugging.variables = variables,
            Report::Value { expression, value } => debugging
                .peek
                .iter_mut()
                .filter(|peek| peek.0 == expression)
                .for_each(|peek| peek.1 = value.clone().ok()),
            Report::Samples { expression, samples, remaining }
                if expression == debugging.across.expression && debugging.across.remaining.is_some() =>
            {
                debugging.across.add(samples, remaining);
            }
            Report::Listing(topic, entries) if Some(&topic) == debugging.topic().as_ref() => {
                debugging.listing = entries
            }
            Report::Array(location, values) if location == debugging.array.0 => {
                debugging.array_values = Arc::new(values.into_iter().map(|value| value.rounded()).collect())
            }
            Report::Console(text) => debugging.print(&text),
            Report::Refused(reason) => {
                debugging.print(&format!("{reason}\n"));
                debugging.across.remaining.take_if(|remaining| *remaining == 0);
                debugging.refusal = Some(reason);
            }
            Report::Samples { .. } | Report::Listing(..) | Report::Array(..) | Report::Ready => {}
        }
        Ok(())
    }

    fn take_context(&mut self, context: Context) -> Result<()> {
        let debugging = &mut self.debugging;
        let place = |context: &Context| {
            (context.level, context.site().cloned(), context.kernel.as_ref().map(|kernel| kernel.number))
        };
        // A click on the map moves the focus; it should not wipe the map that was clicked.
        let keeps_map = debugging.across.scope == Scope::Grid
            && debugging.context.as_ref().is_some_and(|old| place(old) == place(&context) && *old != context);
        debugging.owner = format!(
            "{:?} {:?}",
            context.frame().map(|frame| &frame.function),
            context.kernel.as_ref().map(|kernel| kernel.focus)
        );
        let site = context.site().cloned();
        (debugging.context, debugging.peek) = (Some(context), None);
        self.refresh_pane();
        if !keeps_map {
            self.debugging.restart_across();
        }
        site.map_or(Ok(()), |site| self.reveal(&site.file, site.line))
    }
}
