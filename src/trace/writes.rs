//! Who wrote a value. Only a thread's own order and the barriers say which of two accesses came first.

use std::ops::Range;

use super::recording::{AccessKind, Entry, Kind, Recording, Space};
use crate::output::{ThreadId, WARP_SIZE};

/// No access is wider.
const WIDEST: u64 = 32;
const MOST_CANDIDATES: usize = 8;

/// When one thread made one access.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Moment {
    pub thread: ThreadId,
    /// That of its entry.
    pub order: u32,
    pub barriers: Barriers,
}

/// How many barriers a thread has passed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Barriers {
    of_block: u32,
    of_warp: u32,
}

impl Barriers {
    pub fn pass(&mut self, kind: Kind) {
        if kind == Kind::BlockBarrier {
            *self = Self { of_block: self.of_block + 1, of_warp: 0 };
        } else if kind == Kind::WarpBarrier {
            self.of_warp += 1;
        }
    }
}

impl Moment {
    fn is_before(self, later: Self) -> bool {
        if self.thread.block != later.thread.block {
            return false;
        }
        if self.thread == later.thread {
            return self.order < later.order;
        }
        let is_same_warp = self.thread.thread / WARP_SIZE == later.thread.thread / WARP_SIZE;
        let has_warp_barrier = self.barriers.of_warp < later.barriers.of_warp && self.order < later.order;
        self.barriers.of_block < later.barriers.of_block || (is_same_warp && has_warp_barrier)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Writer {
    Known(Moment),
    /// It may have been any of these, or of others like them, since no barrier orders them.
    Unordered(Vec<Moment>),
    /// No thread of the launch wrote it before.
    Nobody,
    /// The recording has no such write, but does not have all of the launch.
    NotRecorded,
}

struct Write {
    /// The block for shared memory, and `None` for global memory.
    scope: Option<u32>,
    address: u64,
    width: u8,
    moment: Moment,
}

/// Sorted by address, then by thread and order.
pub struct Writes(Vec<Write>);

fn scope_of(space: Space, block: u64) -> Option<u32> {
    (space == Space::Shared).then_some(block as u32)
}

impl Writes {
    pub fn new(recording: &Recording) -> Self {
        let mut writes = Vec::new();
        for block in recording.blocks() {
            let mut barriers = vec![Barriers::default(); recording.shape.block.volume() as usize];
            for entry in recording.entries_of(block) {
                let is_write = matches!(entry.kind, Kind::Access(AccessKind::Store | AccessKind::Atomic));
                let site = if is_write { recording.site_of(&entry) } else { None };
                for lane in entry.lanes() {
                    let thread = entry.thread(lane);
                    let passed = &mut barriers[usize::from(thread.thread)];
                    passed.pass(entry.kind);
                    let Some(site) = site else { continue };
                    writes.push(Write {
                        scope: scope_of(site.space, block),
                        address: entry.address(lane),
                        width: site.width as u8,
                        moment: Moment { thread, order: entry.order, barriers: *passed },
                    });
                }
            }
        }
        writes.sort_unstable_by_key(|write| (write.run(), write.moment.order));
        Self(writes)
    }

    /// The writes that cover one byte, as runs of one thread's in order.
    fn runs_at(&self, scope: Option<u32>, address: u64) -> Vec<&[Write]> {
        let start =
            self.0.partition_point(|write| (write.scope, write.address) < (scope, address.saturating_sub(WIDEST)));
        let end = self.0.partition_point(|write| (write.scope, write.address) <= (scope, address));
        let mut rest = &self.0[start..end];
        let mut runs = Vec::new();
        while let Some(first) = rest.first() {
            let (run, after) = rest.split_at(rest.partition_point(|write| write.run() == first.run()));
            if address - first.address < first.width.into() {
                runs.push(run);
            }
            rest = after;
        }
        runs
    }

    /// The write that a load has read. For a wide load, that of its first byte.
    pub fn before_load(&self, recording: &Recording, load: &Entry, moment: Moment) -> Writer {
        let Some(site) = recording.site_of(load) else { return Writer::NotRecorded };
        let lane = moment.thread.thread % WARP_SIZE;
        let address = load.address(lane);
        let may_match = |write: &Write| write.may_have_left(recording, load, lane);
        let mut earlier = Vec::new();
        let mut rivals = Vec::new();
        for run in self.runs_at(scope_of(site.space, load.block), address) {
            let (before, after) = run.split_at(run.partition_point(|write| write.moment.is_before(moment)));
            earlier.extend(before.last());
            let unordered = after.iter().take_while(|write| !moment.is_before(write.moment));
            rivals.extend(unordered.filter(|write| may_match(write)).take(1));
        }
        let mut candidates = newest_of(earlier);
        let was_written = !candidates.is_empty();
        candidates.retain(|write| may_match(write));
        if let ([only], []) = (&candidates[..], &rivals[..]) {
            return Writer::Known(only.moment);
        }
        candidates.extend(rivals);
        if !candidates.is_empty() {
            return unordered(&candidates);
        }
        if was_written { Writer::NotRecorded } else { nobody(recording, site.space, load.block) }
    }

    /// The writes that lie nearest below and above an address, each with its own address and width.
    pub fn around(&self, space: Space, block: u64, address: u64) -> impl Iterator<Item = (u64, u32, Moment)> {
        let scope = scope_of(space, block);
        let above = self.0.partition_point(|write| (write.scope, write.address) < (scope, address));
        let both = self.0[above.saturating_sub(1)..].iter().take(2);
        let in_scope = both.filter(move |write| write.scope == scope);
        in_scope.map(|write| (write.address, write.width.into(), write.moment))
    }

    /// The last write to any of these bytes. `block` matters only in shared memory.
    pub fn last_at(&self, recording: &Recording, space: Space, block: u64, bytes: Range<u64>) -> Writer {
        let runs = bytes.flat_map(|address| self.runs_at(scope_of(space, block), address));
        let mut writes: Vec<_> = runs.filter_map(<[Write]>::last).collect();
        // A wide write is found at each of its bytes.
        writes.sort_by_key(|write| write.run());
        writes.dedup_by_key(|write| write.run());
        match &newest_of(writes)[..] {
            [] => nobody(recording, space, block),
            // The rest of its block may have written it again.
            [only] if !recording.is_whole(only.moment.thread.block) => Writer::NotRecorded,
            [only] => Writer::Known(only.moment),
            several => unordered(several),
        }
    }
}

impl Write {
    fn run(&self) -> (Option<u32>, u64, u8, ThreadId) {
        (self.scope, self.address, self.width, self.moment.thread)
    }

    /// False only where it is known to have written other bytes than the load has read.
    fn may_have_left(&self, recording: &Recording, load: &Entry, lane: u16) -> bool {
        let Some(store) = recording.entry(self.moment.order) else { return true };
        let written = store.value(self.moment.thread.thread % WARP_SIZE);
        let skipped = load.address(lane) - self.address;
        let read = load.value(lane);
        let differs = |offset| read.byte(offset).zip(written.byte(skipped + offset)).is_some_and(|(a, b)| a != b);
        // An atomic records the value that it found.
        store.kind == Kind::Access(AccessKind::Atomic) || !(0..WIDEST).any(differs)
    }
}

/// Leaves out those that the newest is known to follow.
fn newest_of(mut writes: Vec<&Write>) -> Vec<&Write> {
    let Some(newest) =
        writes.iter().map(|write| write.moment).max_by_key(|moment| (moment.barriers.of_block, moment.order))
    else {
        return writes;
    };
    writes.retain(|write| !write.moment.is_before(newest));
    writes
}

fn unordered(candidates: &[&Write]) -> Writer {
    Writer::Unordered(candidates.iter().take(MOST_CANDIDATES).map(|write| write.moment).collect())
}

fn nobody(recording: &Recording, space: Space, block: u64) -> Writer {
    let has_all = if space == Space::Shared { recording.is_whole(block) } else { recording.has_all_blocks() };
    let misses_some = recording.has_lost_sites || recording.sites.values().any(|site| site.kind == Kind::Uncounted);
    if has_all && !misses_some { Writer::Nobody } else { Writer::NotRecorded }
}
