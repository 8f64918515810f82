//! What one thread did, step by step.

use std::collections::HashMap;
use std::sync::Arc;

use super::marks::MarkKind;
use super::recording::{AccessKind, Entry, Kind, SHARED_POINTER_BIT, Space};
use super::value::{Family, Type, Value};
use super::writes::{Barriers, Moment, Writer};
use super::{Coverage, Trace};
use crate::cuda::tokens::tokens;
use crate::output::{Site, ThreadId, WARP_SIZE};

#[derive(Debug, Clone, PartialEq)]
pub struct Step {
    pub site: Site,
    pub moment: Moment,
    pub action: Action,
    /// How many statements the thread has begun. That is the same in each build of the program.
    pub statements: u32,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Action {
    /// A statement of which nothing else was recorded. A compiled line has no text.
    Line(Arc<str>),
    /// An `if`, and whether its condition was true.
    Branch(Arc<str>, bool),
    Parameter(Arc<str>, Value),
    Assign(Arc<str>, Value),
    /// An atomic's value is the one that it found.
    Access {
        kind: AccessKind,
        space: Space,
        address: u64,
        width: u32,
        value: Value,
    },
}

impl Trace {
    /// Empty for a thread outside the recording.
    pub fn steps(&self, thread: ThreadId) -> Vec<Step> {
        let conditions = self.conditions(thread);
        let mut steps: Vec<Step> = Vec::new();
        for mut step in self.all_steps(thread) {
            if let Action::Line(text) = &step.action
                && let Some(&is_true) = conditions.get(&step.moment.order)
            {
                step.action = Action::Branch(head_of(text).into(), is_true);
            }
            let says_more = !matches!(step.action, Action::Line(_) | Action::Branch(..));
            steps.pop_if(|last| says_more && matches!(last.action, Action::Line(_)) && last.site == step.site);
            // An `if` comes after what its condition has read.
            let branch = steps.pop_if(|last| {
                let is_in_condition = last.statements == step.statements && last.site == step.site;
                is_in_condition && matches!((&last.action, &step.action), (Action::Branch(..), Action::Access { .. }))
            });
            steps.push(step);
            steps.extend(branch);
        }
        steps
    }

    /// With a step for each statement, whatever follows it.
    pub(super) fn all_steps(&self, thread: ThreadId) -> impl Iterator<Item = Step> {
        let mut barriers = Barriers::default();
        let mut statements = 0;
        self.entries_of_thread(thread).filter_map(move |entry| {
            barriers.pass(entry.kind);
            statements += u32::from(entry.kind == Kind::Statement);
            let (site, action) = self.action_of(&entry, thread.thread % WARP_SIZE)?;
            Some(Step { site, moment: Moment { thread, order: entry.order, barriers }, action, statements })
        })
    }

    fn entries_of_thread(&self, thread: ThreadId) -> impl Iterator<Item = Entry<'_>> {
        self.recording.entries_of(thread.block).filter(move |entry| entry.has(thread.thread))
    }

    /// Whether the condition of each `if` was true, by the order of its entry, as far as that is known.
    fn conditions(&self, thread: ThreadId) -> HashMap<u32, bool> {
        let mut conditions = HashMap::new();
        if self.recording.has_lost_sites {
            return conditions;
        }
        // The newest visit to each `if` that is not yet known to be true, by the mark that would show that.
        let mut open = HashMap::new();
        for entry in self.entries_of_thread(thread).filter(|entry| entry.kind == Kind::Statement) {
            if let Some(order) = open.remove(&entry.subject()) {
                conditions.insert(order, true);
            }
            let kind = self.description.mark_of(&entry).map(|mark| &mark.kind);
            if let Some(&MarkKind::Statement { when_true: Some(consequence), .. }) = kind
                && let Some(earlier) = open.insert(consequence, entry.order)
            {
                conditions.insert(earlier, false);
            }
        }
        if self.coverage(thread) == Coverage::Whole {
            conditions.extend(open.into_values().map(|order| (order, false)));
        }
        conditions
    }

    fn action_of(&self, entry: &Entry, lane: u16) -> Option<(Site, Action)> {
        if matches!(entry.kind, Kind::Statement | Kind::Value) {
            let mark = self.description.mark_of(entry)?;
            let action = match &mark.kind {
                MarkKind::Statement { text, .. } => Action::Line(text.clone()),
                MarkKind::Assign { name } => Action::Assign(name.clone(), entry.value(lane)),
                MarkKind::Parameter { name, .. } => Action::Parameter(name.clone(), entry.value(lane)),
                MarkKind::SharedStart { .. } | MarkKind::SharedSizes => return None,
            };
            return Some((mark.site.clone(), action));
        }
        let site = self.recording.site_of(entry)?;
        let action = match entry.kind {
            Kind::CompiledLine => Action::Line("".into()),
            Kind::Access(kind) => {
                let value = self.value_of(entry, lane);
                Action::Access { kind, space: site.space, address: entry.address(lane), width: site.width, value }
            }
            _ => return None,
        };
        Some((self.description.site_of(site), action))
    }

    /// An instruction often moves plain bits, which then get the type of their array.
    pub(super) fn value_of(&self, entry: &Entry, lane: u16) -> Value {
        let value = entry.value(lane);
        if !matches!(value.kind.family, Family::Bits | Family::Unsigned) || entry.kind == Kind::Value {
            return value;
        }
        let region = self.recording.site_of(entry).and_then(|site| self.regions.at(site.space, entry.address(lane)));
        let Some(region) = region else { return value };
        // A struct's members have no types here, but eight bytes that hold an array's address are a pointer.
        let may_be_pointer = region.element.parts == 0 && value.kind.part_bytes == 8 && value.kind.parts == 1;
        let is_pointer = may_be_pointer && self.regions.at(Space::Global, value.bits as u64).is_some();
        if is_pointer || (region.element.family == Family::Pointer && value.kind.part_bytes == 8) {
            return Value { kind: Type { family: Family::Pointer, ..value.kind }, ..value };
        }
        value.as_elements_of(region.element)
    }

    /// A pointer into a known array reads as `&in[3]`.
    pub fn value_text(&self, value: Value) -> String {
        if value.kind.family != Family::Pointer || value.kind.parts != 1 {
            return value.to_string();
        }
        let address = value.bits as u64 & !SHARED_POINTER_BIT;
        let space = if value.bits as u64 == address { Space::Global } else { Space::Shared };
        match self.regions.at(space, address) {
            Some(region) => {
                format!("&{}", self.regions.locate(space, address, region.element_bytes.max(1) as u32).text)
            }
            None => format!("{address:#x}"),
        }
    }

    /// As in "x = 39" and "read tile[7][3] = 0.75".
    pub fn step_text(&self, step: &Step) -> String {
        match &step.action {
            Action::Line(text) if text.is_empty() => "ran this line".into(),
            Action::Line(text) => format!("ran {text}"),
            Action::Branch(text, is_true) => format!("{text} → {is_true}"),
            Action::Parameter(name, value) if value.kind.family == Family::Pointer => {
                let text = self.value_text(*value);
                let is_own_start = text == format!("&{name}[0]");
                format!("{name} = {}", if is_own_start { value.to_string() } else { text })
            }
            Action::Parameter(name, value) | Action::Assign(name, value) => {
                format!("{name} = {}", self.value_text(*value))
            }
            &Action::Access { kind, space, address, width, value } => {
                let place = self.regions.locate(space, address, width).text;
                match (kind, value.kind.parts) {
                    (AccessKind::Load, 0) => format!("read {place}"),
                    (AccessKind::Store, 0) => format!("wrote {place}"),
                    (AccessKind::Atomic, 0) => format!("changed {place} atomically"),
                    (AccessKind::Load, _) => format!("read {place} = {}", self.value_text(value)),
                    (AccessKind::Store, _) => format!("wrote {place} = {}", self.value_text(value)),
                    (AccessKind::Atomic, _) => format!("changed {place} atomically, from {value}"),
                }
            }
        }
    }

    /// `None` for a step that is not a load.
    pub fn writer_of(&self, step: &Step) -> Option<Writer> {
        let load =
            self.recording.entry(step.moment.order).filter(|entry| entry.kind == Kind::Access(AccessKind::Load))?;
        Some(self.writes.before_load(&self.recording, &load, step.moment))
    }

    pub fn site_at(&self, moment: Moment) -> Option<Site> {
        let entry = self.recording.entry(moment.order)?;
        self.action_of(&entry, moment.thread.thread % WARP_SIZE).map(|(site, _)| site)
    }

    /// For each recorded thread in order, how often it ran the line, or how often its warp parted there.
    pub fn visits(&self, site: Option<&Site>, counts_partings: bool) -> impl Iterator<Item = (ThreadId, u32)> {
        let threads = self.recording.shape.block.volume() as usize;
        self.recording.blocks().flat_map(move |block| {
            // A line counts as often as its busiest statement.
            let mut by_statement: HashMap<u32, Vec<u32>> = HashMap::new();
            for entry in self.recording.entries_of(block) {
                if site.is_some_and(|site| self.is_visit(&entry, site, counts_partings)) {
                    let times = by_statement.entry(entry.subject()).or_insert_with(|| vec![0; threads]);
                    entry.lanes().for_each(|lane| times[usize::from(entry.thread(lane).thread)] += 1);
                }
            }
            (0..threads).map(move |thread| {
                let times = by_statement.values().map(|times| times[thread]).max().unwrap_or(0);
                (ThreadId { block, thread: thread as u16 }, times)
            })
        })
    }

    fn is_visit(&self, entry: &Entry, site: &Site, counts_partings: bool) -> bool {
        match entry.kind {
            Kind::Statement if !counts_partings => {
                self.description.mark_of(entry).is_some_and(|mark| mark.site == *site)
            }
            Kind::CompiledLine | Kind::Parted if counts_partings == (entry.kind == Kind::Parted) => {
                let counted = self.recording.site_of(entry).filter(|counted| counted.line == site.line);
                counted.is_some_and(|counted| self.description.site_of(counted) == *site)
            }
            _ => false,
        }
    }
}

/// An `if` as far as the end of its condition, if that is on its first line.
fn head_of(statement: &str) -> &str {
    let mut depth = 0;
    for token in tokens(statement) {
        match token.text {
            "(" => depth += 1,
            ")" if depth == 1 => return &statement[..token.range().end],
            ")" => depth -= 1,
            _ => {}
        }
    }
    statement
}
