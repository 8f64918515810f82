//! The project's breakpoints. Their lines follow edits, and a session gets them as they were built.

use super::Workbench;
use crate::config::breakpoint::Breakpoint;
use crate::debug::{Binding, Command};

impl Workbench {
    /// Moves breakpoints along with the text that they stand on.
    pub(super) fn follow_edits(&mut self) {
        for document in &mut self.documents.open {
            let (moment, buffer) =
                (std::mem::replace(&mut document.followed_moment, document.buffer.moment()), &document.buffer);
            if moment != buffer.moment() {
                for breakpoint in self.breakpoints.iter_mut().filter(|it| it.file == document.name) {
                    breakpoint.line = buffer
                        .line_now(moment, breakpoint.line.saturating_sub(1) as usize)
                        .min(buffer.rope().len_lines() - 1) as u32
                        + 1;
                }
                self.breakpoints.dedup_by(|one, other| (&one.file, one.line) == (&other.file, other.line));
            }
        }
    }

    pub fn breakpoint_at(&self, file: &str, line: u32) -> Option<&Breakpoint> {
        self.breakpoints.iter().find(|it| it.file == file && it.line == line)
    }

    /// Puts `new`, or nothing, on a line.
    pub(super) fn set_breakpoint(&mut self, file: &str, line: u32, new: Option<Breakpoint>) {
        self.breakpoints.retain(|it| it.file != file || it.line != line);
        self.breakpoints.extend(new);
        self.breakpoints.sort_by(|one, other| (&one.file, one.line).cmp(&(&other.file, other.line)));
        self.store_breakpoints();
        self.debugging.send(Command::SetBreakpoints(self.breakpoints.iter().map(|it| self.as_built(it)).collect()));
    }

    /// Puts the breakpoints of one file, or of all, where they are without the unsaved edits.
    pub(super) fn breakpoints_as_saved(&mut self, only: Option<&str>) -> Vec<Breakpoint> {
        self.follow_edits();
        let as_saved = |it: &Breakpoint| {
            let document = self.documents.named(&it.file).filter(|_| only.is_none_or(|file| file == it.file));
            Breakpoint { line: document.map_or(it.line, |document| document.saved_line(it.line)), ..it.clone() }
        };
        let mut breakpoints: Vec<_> = self.breakpoints.iter().map(as_saved).collect();
        breakpoints.dedup_by(|one, other| (&one.file, one.line) == (&other.file, other.line));
        breakpoints
    }

    /// Recovered edits move them on from there.
    pub(super) fn store_breakpoints(&mut self) {
        let breakpoints = self.breakpoints_as_saved(None);
        if breakpoints != self.project_settings().breakpoints {
            self.remember_for_project(|settings| settings.breakpoints.clone_from(&breakpoints));
        }
    }

    pub(super) fn as_built(&self, breakpoint: &Breakpoint) -> Breakpoint {
        let document = self.documents.open.iter().find(|document| document.name == breakpoint.file);
        Breakpoint {
            line: document.map_or(breakpoint.line, |it| it.built_line(breakpoint.line.saturating_sub(1) as usize)),
            ..breakpoint.clone()
        }
    }

    /// `None` outside a session.
    pub fn binding_of(&self, breakpoint: &Breakpoint) -> Option<&Binding> {
        let built = self.as_built(breakpoint);
        self.debugging.bindings.iter().find(|binding| binding.0 == built).map(|binding| &binding.1)
    }

    /// Its condition, and what the debugger has made of it.
    pub fn describe_breakpoint(&self, breakpoint: &Breakpoint) -> String {
        let index =
            |name, index: Option<[u32; 3]>| index.map(|index| format!("{name} ({})", crate::output::Dim(index)));
        let binding = self.binding_of(breakpoint).map(|binding| match binding {
            Binding::Bound(line) => format!("bound at line {line}"),
            Binding::Unbound(why) => format!("not bound. {why}"),
        });
        let condition = Some(format!("if {}", breakpoint.condition)).filter(|_| !breakpoint.condition.is_empty());
        [index("block", breakpoint.block), index("thread", breakpoint.thread), condition, binding]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(", ")
    }
}
