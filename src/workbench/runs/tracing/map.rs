//! The grid map of a trace, coloured by what each thread did at the cursor's line.

use std::sync::Arc;

use super::Recorded;
use crate::finding::Result;
use crate::output::Site;
use crate::output::cells::{Cell, Cells, Kind, Meanings};
use crate::trace::Trace;
use crate::workbench::runs::Surroundings;
use crate::workbench::workers::{Pending, take_finished};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Colouring {
    #[default]
    Ran,
    Times,
    Diverged,
}

#[derive(Default)]
pub struct PathMap {
    pub colouring: Colouring,
    pub cells: Option<Arc<Cells>>,
    /// The line that colours it. Without one, it shows which threads were recorded.
    pub site: Option<Site>,
    asked: Option<(Option<Site>, Colouring)>,
    pending: Option<Pending<Cells>>,
}

impl PathMap {
    /// For when there is another recording.
    pub(super) fn forget(&mut self) {
        self.asked = None;
    }

    pub(super) fn refresh(&mut self, recorded: &Recorded, around: &Surroundings) -> Result<()> {
        let at_cursor = around.editor.cursor_site(&recorded.numbering);
        self.site = at_cursor.filter(|site| recorded.trace.lines.iter().any(|line| line.site == *site));
        let wanted = (self.site.clone(), self.colouring);
        if self.asked.as_ref() != Some(&wanted) {
            self.asked = Some(wanted.clone());
            let trace = recorded.trace.clone();
            let work = move |_: &_| Ok(cells(&trace, wanted.0.as_ref(), wanted.1));
            self.pending = Some(around.shared.workers.start("trace map", work));
        }
        if let Some(cells) = take_finished(&mut self.pending) {
            self.cells = Some(Arc::new(cells?));
            around.shared.workers.wake();
        }
        Ok(())
    }
}

fn cells(trace: &Trace, site: Option<&Site>, colouring: Colouring) -> Cells {
    let (plain, blank) = match (site, colouring) {
        (None, _) => ("recorded", ""),
        (_, Colouring::Diverged) => ("", "in warps that stayed together"),
        _ => ("ran the line", "did not run it"),
    };
    let aside = "in warps that diverged";
    let meanings = Meanings { plain, blank, aside, rare: blank, missing: "not recorded", ..Meanings::default() };
    let cell = |(thread, times): (_, u32)| {
        let kind = match colouring {
            _ if site.is_none() => Kind::Plain,
            _ if times == 0 => Kind::Blank,
            Colouring::Ran => Kind::Plain,
            Colouring::Times => Kind::Number,
            Colouring::Diverged => Kind::Aside,
        };
        Cell::new(thread, kind, times.into())
    };
    let mut list: Vec<_> = trace.visits(site, colouring == Colouring::Diverged).map(cell).collect();
    let skipped = list.iter().filter(|cell| cell.kind == Kind::Blank).count();
    if colouring == Colouring::Ran && are_few(skipped as u128, list.len() as u128) {
        for cell in list.iter_mut().filter(|cell| cell.kind == Kind::Blank) {
            cell.kind = Kind::Rare;
        }
    }
    Cells::new(trace.recording.shape, list, meanings)
}

/// Whether so few threads skipped a line that grey would hide them.
pub fn are_few(skipped: u128, all: u128) -> bool {
    skipped * 8 <= all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_threads_that_skipped_a_line_stand_out_only_if_they_are_few() {
        let saved = crate::trace::saved::read(include_bytes!("../../../../tests/fixtures/formats/trace-1.kptrace"));
        let trace = &saved.unwrap()[0];
        let census = |line| {
            let site = Site { file: "stories.cu".into(), line };
            let census = cells(trace, Some(&site), Colouring::Ran).census;
            [census.plain, census.rare, census.blank]
        };
        assert_eq!([22, 17, 26].map(census), [[84, 12, 0], [48, 0, 48], [10, 0, 86]]);
    }
}
