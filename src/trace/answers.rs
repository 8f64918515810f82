//! Who wrote an element, in words.

use super::Trace;
use super::recording::{AccessKind, Space};
use super::steps::{Action, Step};
use super::writes::{Moment, Writer};
use crate::output::Site;

/// The answer to Who wrote.
pub struct LastWrite {
    pub space: Space,
    pub writer: Writer,
    /// One or two sentences.
    pub text: String,
}

/// The write that came closest to an element which nothing wrote. Its line is likely to be the one that missed.
pub struct NearestWrite {
    pub site: Site,
    pub element: String,
}

impl NearestWrite {
    pub fn text(&self) -> String {
        format!("nearest write is to {}, on line {}", self.element, self.site.line)
    }
}

impl Trace {
    /// An element that the launch has written, to show how one is named.
    pub fn example_element(&self) -> String {
        let writes = self.accesses.iter().filter(|sums| sums.kind != AccessKind::Load && sums.space == Space::Global);
        let request = writes.filter_map(|sums| sums.worst.as_ref()).next();
        let region = request.and_then(|request| self.regions.at(Space::Global, request.lanes.first()?.1));
        format!("{}[12]", region.map_or("out", |region| &region.name))
    }

    /// The last writer of an element such as `out[12]`. One of shared memory is looked up in `block`.
    pub fn last_write(&self, typed: &str, block: u64) -> Result<LastWrite, String> {
        let (region, bytes) = self.regions.bytes_of(typed)?;
        let space = region.space;
        let address = bytes.start;
        let writer = self.writes.last_at(&self.recording, space, block, bytes);
        let mut name = typed.trim().to_owned();
        if writer == Writer::Nobody && region.excludes(address) {
            return Err(format!("{name} is out of bounds, and nothing wrote it."));
        }
        if space == Space::Shared {
            name += &format!(" of block ({})", self.recording.shape.grid.unflatten(block));
        }
        let mut text = format!("{name}: {}.", self.writer_text(&writer, space, None));
        if writer == Writer::Nobody
            && let Some(nearest) = self.nearest_write(space, block, address)
        {
            text += &format!(" The {}.", nearest.text());
        }
        Ok(LastWrite { space, writer, text })
    }

    /// For a step that has read shared memory which nothing had written. `writer` is that step's.
    pub fn missed_write(&self, step: &Step, writer: &Writer) -> Option<NearestWrite> {
        match (&step.action, writer) {
            (&Action::Access { space: Space::Shared, address, .. }, Writer::Nobody) => {
                self.nearest_write(Space::Shared, step.moment.thread.block, address)
            }
            _ => None,
        }
    }

    /// It is in the same array as the address.
    fn nearest_write(&self, space: Space, block: u64, address: u64) -> Option<NearestWrite> {
        let array_at = |address| self.regions.at(space, address).map(|region| region.start);
        let array = array_at(address)?;
        let in_array = self.writes.around(space, block, address).filter(|(other, ..)| array_at(*other) == Some(array));
        let (nearest, width, moment) = in_array.min_by_key(|(other, ..)| other.abs_diff(address))?;
        Some(NearestWrite { site: self.site_at(moment)?, element: self.regions.locate(space, nearest, width).text })
    }

    /// As in "written by thread (3,7,0), line 8". A thread of `block` is named without it.
    pub fn writer_text(&self, writer: &Writer, space: Space, block: Option<u64>) -> String {
        let describe = |moment: &Moment| {
            let shape = self.recording.shape;
            let line = self.site_at(*moment).map_or(String::new(), |site| format!(", line {}", site.line));
            if block == Some(moment.thread.block) {
                return format!("thread ({}){line}", shape.indices(moment.thread).1);
            }
            shape.describe(moment.thread) + &line
        };
        match writer {
            Writer::Known(moment) => format!("written by {}", describe(moment)),
            Writer::Unordered(moments) => {
                let first = moments.first().map(describe).unwrap_or_default();
                let others = if moments.len() > 1 { " and others" } else { "" };
                format!("order unknown: {first}{others} wrote it with no barrier between")
            }
            Writer::Nobody if space == Space::Shared => "nothing had written it".into(),
            Writer::Nobody => "from before this launch".into(),
            Writer::NotRecorded => "writer unknown: not in the recording".into(),
        }
    }
}
