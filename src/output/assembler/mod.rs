//! Turns frames into launches and whole lines, and keeps what will explain the run.

mod events;
mod observations;

use std::collections::HashMap;
use std::sync::Arc;

use observations::MOST_EXPLAINED;
pub use observations::{FailedCall, Fault, Observations, Traced};

use super::launches::Launches;
use super::peek::{self, PeekSite};
use super::wire::{Frame, Origin};
use super::{Dim, Item, KernelLine, Shape, Site};

/// Past these, begun lines are handed on as they are rather than kept.
const MOST_UNFINISHED: usize = 4 << 20;
const MOST_UNFINISHED_BYTES: usize = 256 << 20;
const LONGEST_LINE: usize = 8 << 20;

/// Gives a path's name within the project, or `None` for one outside it.
pub type Locate = Box<dyn Fn(&str) -> Option<String> + Send>;

pub struct Assembler {
    pub items: Vec<Item>,
    pub seen: Observations,
    in_project: Locate,
    launches: Launches,
    files: HashMap<Vec<u8>, Arc<str>>,
    /// By their labels.
    peeks: HashMap<String, Option<PeekSite>>,
    /// The launch's number and shape, and the printf, of the records that come next.
    origin: Option<(u32, Shape, Site)>,
    /// By launch, block and thread.
    unfinished: HashMap<(u32, Dim, Dim), KernelLine>,
    unfinished_bytes: usize,
    unfinished_changed: bool,
}

impl Assembler {
    pub fn new(in_project: Locate) -> Self {
        Self {
            items: Vec::new(),
            seen: Observations::default(),
            in_project,
            launches: Launches::default(),
            files: HashMap::new(),
            peeks: HashMap::new(),
            origin: None,
            unfinished: HashMap::new(),
            unfinished_bytes: 0,
            unfinished_changed: false,
        }
    }

    pub fn take(&mut self, frame: Frame) {
        match frame {
            Frame::Host(stream, bytes) => {
                self.seen.note_host_output(stream, bytes);
                self.items.push(Item::Host(stream, bytes.to_vec()));
            }
            Frame::Probe { process, event } => self.note_event(process, event),
            Frame::Origin(origin) => self.set_origin(&origin),
            Frame::Record { block, thread, text } => self.add_record(block, thread, text),
            Frame::InputTaken(_) | Frame::Debugger(_) | Frame::NotStarted(_) | Frame::Exit(_) => {}
        }
    }

    /// For a pause in the output: a kernel that hangs in mid-line still shows how far it got.
    pub fn show_unfinished(&mut self) {
        if std::mem::take(&mut self.unfinished_changed) {
            self.items.push(Item::Unfinished(in_thread_order(self.unfinished.values().cloned())));
        }
    }

    pub fn finish(&mut self) {
        self.launches.settle_all();
        self.report_launches();
        self.end_unfinished();
    }

    fn end_unfinished(&mut self) {
        self.items.push(Item::Unfinished(Vec::new()));
        self.items.extend(in_thread_order(self.unfinished.drain().map(|(_, line)| line)).into_iter().map(Item::Line));
        self.unfinished_bytes = 0;
    }

    fn report_launches(&mut self) {
        for launch in self.launches.fresh.drain(..) {
            if let Some(kernel) = &launch.kernel {
                self.seen.kernels.insert(kernel.clone(), true);
                if launch.plain_text {
                    self.seen.plain_text_kernels.insert(kernel.clone());
                }
            }
            self.seen.last_launch = Some(launch.clone());
            self.seen.failed_call = None;
            self.items.push(Item::Launch(launch));
        }
    }

    fn set_origin(&mut self, origin: &Origin) {
        let number = self.launches.tie(origin);
        self.report_launches();
        if !self.files.contains_key(origin.file) {
            let path = String::from_utf8_lossy(origin.file);
            let name = (self.in_project)(&path).unwrap_or_else(|| path.into());
            self.files.insert(origin.file.into(), name.into());
        }
        let site = Site { file: self.files[origin.file].clone(), line: origin.line };
        if origin.beyond_cuda && self.seen.beyond_cuda.len() < MOST_EXPLAINED && !self.seen.beyond_cuda.contains(&site)
        {
            self.seen.beyond_cuda.push(site.clone());
        }
        self.origin = Some((number, origin.shape, site));
    }

    fn add_record(&mut self, block: Dim, thread: Dim, text: &[u8]) {
        let Some((launch, shape, site)) = &self.origin else { return };
        // A program that writes over the ring can make up threads; such a record counts as lost.
        if !shape.grid.contains(block) || !shape.block.contains(thread) {
            return;
        }
        self.seen.calls += 1;
        // A peek's line is whole, and stands apart from any line that its thread has begun.
        if let Some((label, value)) = peek::read_record(text)
            && let Some(PeekSite { site, expression }) =
                self.peeks.entry(label.into()).or_insert_with(|| PeekSite::of_label(label)).clone()
        {
            self.items.push(Item::Line(KernelLine {
                launch: *launch,
                block,
                thread,
                site,
                continued_at: Vec::new(),
                text: peek::line_text(&expression, &value),
                peek: Some(expression),
            }));
            self.unfinished_changed |= !self.unfinished.is_empty();
            return;
        }
        let key = (*launch, block, thread);
        for piece in text.split_inclusive(|&byte| byte == b'\n') {
            // Most lines come whole, and then there is no need to hash the key.
            let begun = if self.unfinished.is_empty() { None } else { self.unfinished.remove(&key) };
            self.unfinished_changed |= begun.is_some();
            let mut line = begun.unwrap_or_else(|| KernelLine {
                launch: *launch,
                block,
                thread,
                site: site.clone(),
                continued_at: Vec::new(),
                text: Vec::new(),
                peek: None,
            });
            if line.site != *site && !line.continued_at.contains(site) {
                line.continued_at.push(site.clone());
            }
            self.unfinished_bytes -= line.text.len();
            line.text.extend(piece);
            if line.text.pop_if(|byte| *byte == b'\n').is_some() || line.text.len() > LONGEST_LINE {
                self.items.push(Item::Line(line));
            } else {
                self.unfinished_bytes += line.text.len();
                self.unfinished_changed = true;
                self.unfinished.insert(key, line);
            }
        }
        if self.unfinished.len() > MOST_UNFINISHED || self.unfinished_bytes > MOST_UNFINISHED_BYTES {
            self.end_unfinished();
        }
    }
}

fn in_thread_order(lines: impl Iterator<Item = KernelLine>) -> Vec<KernelLine> {
    let mut lines: Vec<_> = lines.collect();
    let slowest_first = |Dim([x, y, z])| [z, y, x];
    lines.sort_unstable_by_key(|line| (line.launch, slowest_first(line.block), slowest_first(line.thread)));
    lines
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::output::wire::ProbeEvent;
    use proptest::prelude::*;

    const SHAPE: Shape = Shape { grid: Dim([1, 1, 1]), block: Dim([4, 1, 1]) };

    fn launched() -> Assembler {
        let mut assembler = Assembler::new(Box::new(|path| Some(path.into())));
        assembler.note_event(
            0,
            ProbeEvent::Launch {
                id: 1,
                name: "_Z1kv".into(),
                grid: SHAPE.grid,
                block: SHAPE.block,
                shared: 0,
                plain_text: false,
                next: None,
            },
        );
        assembler
    }

    fn print(assembler: &mut Assembler, launch: u32, thread: u32, text: &str) {
        assembler.take(Frame::Origin(Origin {
            process: 0,
            context: 0,
            kernel: 0,
            launch,
            grid_id: 9,
            shape: SHAPE,
            line: 3,
            beyond_cuda: false,
            file: b"a.cu",
        }));
        assembler.take(Frame::Record { block: Dim::default(), thread: Dim([thread, 0, 0]), text: text.as_bytes() });
    }

    #[test]
    fn a_launch_comes_before_its_lines_and_unknown_grids_get_their_own() {
        let mut assembler = launched();
        print(&mut assembler, 1, 0, "a\n");
        print(&mut assembler, 0, 0, "b\n");
        assembler.note_event(0, ProbeEvent::Started { id: 1, grids: None });
        let summary = assembler.items.iter().map(|item| match item {
            Item::Launch(launch) => format!("{} {}", launch.number, launch.name()),
            Item::Line(line) => format!("{}: {}", line.launch, line.text.escape_ascii()),
            other => panic!("{other:?}"),
        });
        assert_eq!(summary.collect::<Vec<_>>(), ["1 k", "1: a", "2 (graph or library)", "2: b"]);
    }

    #[test]
    fn a_begun_line_is_shown_in_a_pause() {
        let mut assembler = launched();
        print(&mut assembler, 1, 2, "so far");
        assembler.show_unfinished();
        let Some(Item::Unfinished(lines)) = assembler.items.last() else { panic!("{:?}", assembler.items) };
        assert!(lines.len() == 1 && lines[0].text == b"so far");
    }

    #[test]
    fn a_peek_does_not_join_a_begun_line() {
        let mut assembler = launched();
        for text in ["so ", "\x1epeek 7 k.cuh\x1fa + b\x1f1 i19\n", "far\n"] {
            print(&mut assembler, 1, 2, text);
        }
        let [_, Item::Line(peeked), Item::Line(printed)] = &assembler.items[..] else {
            panic!("{:?}", assembler.items)
        };
        assert_eq!((&*peeked.site.file, peeked.site.line, &peeked.text[..]), ("k.cuh", 7, &b"a + b = 25"[..]));
        assert_eq!((&printed.peek, &printed.text[..]), (&None, &b"so far"[..]));
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn interleaved_pieces_join_per_thread(calls in prop::collection::vec((0..4_u32, "[ab\n]{0,4}"), 0..40)) {
            let mut assembler = launched();
            for (thread, text) in &calls {
                print(&mut assembler, 1, *thread, text);
            }
            assembler.finish();
            for thread in 0..4 {
                let own_calls = calls.iter().filter(|(caller, _)| *caller == thread);
                let printed: String = own_calls.map(|(_, text)| text.as_str()).collect();
                let lines = assembler.items.iter().filter_map(|item| match item {
                    Item::Line(line) if line.thread.0[0] == thread => str::from_utf8(&line.text).ok(),
                    _ => None,
                });
                prop_assert_eq!(lines.collect::<Vec<_>>(), printed.lines().collect::<Vec<_>>());
            }
        }
    }
}
