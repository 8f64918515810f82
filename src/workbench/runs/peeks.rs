//! The project's peeks, and what the shown run says of each.

use ropey::Rope;

use super::Runs;
use super::history::Inspect;
use crate::cuda::peek::Peek;
use crate::cuda::tokens::is_word_character;
use crate::finding::{Code, Failure, Finding, Result};
use crate::mi::expression;
use crate::output::Site;
use crate::output::peek::{PeekSite, Summary};
use crate::project::is_code;
use crate::run::peeks::left_out_heading;
use crate::workbench::editor::document::Document;
use crate::workbench::editor::documents::Documents;
use crate::workbench::editor::joint_edits::Rewrite;
use crate::workbench::editor::pins::{Pin, Pins};
use crate::workbench::preferences::Preferences;
use crate::workbench::shared::{Shared, Tone};

const LONGEST_EXPRESSION: usize = 1000;
const MOST_LINES_FOLLOWED: usize = 10;

pub type Peeks = Pins<Peek>;

pub enum PeekAction {
    /// Adds a peek at the selection or at the name under the cursor, or removes the one that is there.
    Toggle,
    Remove(Peek),
    RemoveAll,
}

/// A peek, as the editor shows it.
pub struct ShownPeek {
    /// As it is now, from 0.
    pub line: usize,
    pub expression: String,
    pub state: PeekState,
    /// `None` for one that only a saved run has.
    pub own: Option<Peek>,
}

pub enum PeekState {
    /// The shown run was made without it.
    Waiting,
    Running,
    LeftOut(Finding),
    NotReached,
    Seen(Summary),
}

impl Pin for Peek {
    fn place(&self) -> (&str, u32) {
        (&self.file, self.line)
    }

    fn move_to(&mut self, file: String, line: u32) {
        self.file = file;
        self.line = line;
    }

    fn clashes_with(&self, other: &Self) -> bool {
        self.place() == other.place() && self.expression == other.expression
    }
}

/// The text from the start of a peek's line, as far as its expression may reach.
fn text_from(line: u32, rope: &Rope) -> String {
    let start_of = |line: usize| rope.line_to_char(line.min(rope.len_lines()));
    let first = line.saturating_sub(1) as usize;
    rope.slice(start_of(first)..start_of(first + MOST_LINES_FOLLOWED)).into()
}

impl Peeks {
    /// Gives the expressions the names that a rename or a replacement has put in their places.
    pub(in crate::workbench) fn follow_rewrite(&mut self, rewrite: &Rewrite) {
        if rewrite.before.len_lines() != rewrite.after.len_lines() {
            return;
        }
        self.change_each(|peek| {
            if peek.file == rewrite.file {
                peek.follow_names(&text_from(peek.line, &rewrite.before), &text_from(peek.line, &rewrite.after));
            }
        });
    }

    pub(in crate::workbench) fn store(&mut self, documents: &Documents, preferences: &mut Preferences) {
        let list = self.as_saved(documents);
        if list != preferences.project().peeks {
            preferences.change_project(move |settings| settings.peeks.clone_from(&list));
        }
    }
}

pub fn can_peek_in(document: &Document) -> bool {
    is_code(&document.name) && !document.is_read_only()
}

fn peek_at_cursor(document: &Document) -> Option<Peek> {
    let rope = document.buffer.rope();
    let selection = document.buffer.selection();
    if selection.len() > LONGEST_EXPRESSION {
        return None;
    }
    let line = rope.char_to_line(selection.start);
    let start = rope.line_to_char(line);
    let text = String::from(rope.slice(start..rope.line_to_char(rope.char_to_line(selection.end) + 1)));
    let byte_of = |position: usize| rope.char_to_byte(position) - rope.char_to_byte(start);
    let mut bytes = byte_of(selection.start)..byte_of(selection.end);
    if selection.is_empty() {
        // The cursor may stand just after the name.
        let column = selection.start - start;
        let name = expression::under(&text, column).or_else(|| expression::under(&text, column.checked_sub(1)?))?;
        let end = text.len() - text[bytes.start..].trim_start_matches(is_word_character).len();
        bytes = end - name.len()..end;
    }
    Peek::of_selection(&document.name, line as u32 + 1, &text, bytes)
}

impl Runs {
    pub fn peeks(&self) -> &[Peek] {
        self.peeks.all()
    }

    pub(in crate::workbench) fn change_peeks(
        &mut self,
        action: PeekAction,
        documents: &Documents,
        shared: &mut Shared,
    ) -> Result<()> {
        match action {
            PeekAction::Toggle => self.toggle_peek(documents, shared)?,
            PeekAction::Remove(peek) => _ = self.peeks.remove(&peek),
            PeekAction::RemoveAll => self.peeks.clear(),
        }
        self.peeks.store(documents, &mut shared.preferences);
        self.forget_refusals_of_removed_peeks(documents, shared);
        Ok(())
    }

    fn toggle_peek(&mut self, documents: &Documents, shared: &mut Shared) -> Result<()> {
        let Some(document) = documents.active().filter(|document| can_peek_in(document)) else { return Ok(()) };
        let peek = peek_at_cursor(document).ok_or_else(|| {
            let fix = "Put the cursor on a variable in a kernel, or select an expression.";
            Failure::new(Code::Usage, "There is nothing to peek at here.", fix)
        })?;
        if self.peeks.remove(&peek) {
            return Ok(());
        }
        shared.set_status_if_idle(Tone::Neutral, format!("The next run shows {} in every thread", peek.expression));
        let site = Site { file: peek.file.as_str().into(), line: peek.line };
        self.history.change(Inspect::ColourByPeek(PeekSite { site, expression: peek.expression.as_str().into() }, 0));
        self.peeks.add(peek);
        Ok(())
    }

    fn forget_refusals_of_removed_peeks(&mut self, documents: &Documents, shared: &mut Shared) {
        let mut outdated = self.build.problems().to_vec();
        outdated.retain(|problem| {
            let is_kept =
                self.peeks().iter().any(|peek| self.is_refusal_of(problem, peek, documents.named(&peek.file)));
            problem.code == Code::PeekLeftOut && !is_kept
        });
        for problem in outdated {
            self.build.remove_problem(&problem);
            if shared.notice.as_ref() == Some(&problem) {
                shared.notice = None;
            }
        }
    }

    fn is_refusal_of(&self, problem: &Finding, peek: &Peek, document: Option<&Document>) -> bool {
        let line = problem.line.unwrap_or_default();
        let line_now = document.map_or(line, |document| document.line_now(self.build.numbering(), line) as u32 + 1);
        problem.code == Code::PeekLeftOut
            && (problem.file.as_deref(), line_now) == (Some(&peek.file), peek.line)
            && problem.message.contains(&left_out_heading(&peek.expression))
    }

    /// The document's own peeks, and those of a saved run that is shown.
    pub fn peeks_in(&self, document: &Document) -> Vec<ShownPeek> {
        let own = self.peeks().iter().filter(|peek| peek.file == document.name);
        let mut shown: Vec<_> = own
            .map(|peek| ShownPeek {
                line: peek.line.saturating_sub(1) as usize,
                expression: peek.expression.clone(),
                state: self.state_of(peek, document),
                own: Some(peek.clone()),
            })
            .collect();
        let Some(run) = self.history.shown().filter(|run| run.file.is_some()) else { return shown };
        for summary in run.record.store.peeks().values().filter(|summary| *summary.peek.site.file == *document.name) {
            let line = document.line_now(&run.numbering, summary.peek.site.line);
            let expression = summary.peek.expression.to_string();
            if !shown.iter().any(|own| own.line == line && own.expression == expression) {
                shown.push(ShownPeek { line, expression, state: PeekState::Seen(summary.clone()), own: None });
            }
        }
        shown
    }

    fn state_of(&self, peek: &Peek, document: &Document) -> PeekState {
        let mut problems = self.build.problems().iter();
        if let Some(refusal) = problems.find(|problem| self.is_refusal_of(problem, peek, Some(document))) {
            return PeekState::LeftOut(refusal.clone());
        }
        let Some(run) = self.history.shown() else { return PeekState::Waiting };
        let is_this = |file: &str, line: u32, expression: &str| {
            file == peek.file
                && expression == peek.expression
                && document.line_now(&run.numbering, line) + 1 == peek.line as usize
        };
        for summary in run.record.store.peeks().values() {
            let PeekSite { site, expression } = &summary.peek;
            if is_this(&site.file, site.line, expression) {
                return PeekState::Seen(summary.clone());
            }
        }
        if !run.peeks.iter().any(|built| is_this(&built.file, built.line, &built.expression)) {
            PeekState::Waiting
        } else if run.record.ending.is_none() && self.is_busy() {
            PeekState::Running
        } else if run.record.lacks_kernel_lines() {
            PeekState::Waiting
        } else {
            PeekState::NotReached
        }
    }

    /// Those that the main task was started with, less those that its build left out.
    pub(super) fn built_peeks(&self) -> Vec<Peek> {
        let asked = self.activity.iter().flat_map(|activity| &activity.peeks);
        let is_built =
            |peek: &&Peek| !self.build.problems().iter().any(|problem| self.is_refusal_of(problem, peek, None));
        asked.filter(is_built).cloned().collect()
    }
}
