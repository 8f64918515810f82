//! Numbers a run's launches, and ties each grid that prints to one of them.

use std::collections::HashMap;
use std::sync::Arc;

use super::wire::Origin;
use super::{Launch, Shape};
use crate::cuda::kernel_name;

/// An endless loop of launches must not fill memory. Each takes up to two keys, and the lines of one that was outlived
/// by this many keys are shown as a launch of their own.
const REMEMBERED_KEYS: usize = 1 << 18;
/// During one launch the driver or another thread may start a few silent kernels, which take the numbers of grids too.
const MOST_GRIDS_IN_A_LAUNCH: u32 = 64;
/// Marks the number of a graph's replay, as in `native/probe/layout.h`.
const REPLAY_BIT: u32 = 1 << 31;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    /// As the process numbers its launches.
    Launched { process: u32, id: u32 },
    /// As the GPU numbers its grids. Those of a graph have the same numbers in each replay.
    Grid { process: u32, context: u32, grid_id: u32, replay: u32 },
}

/// A launch that the program has asked for, and that may yet fail to start.
pub struct Announced {
    pub process: u32,
    pub id: u32,
    pub symbol: String,
    pub shape: Shape,
    pub dynamic_shared: u64,
    pub plain_text: bool,
    /// Its context, and the number that the next grid there gets. Without it, a marker tells the threads `id`.
    pub next: Option<(u32, u32)>,
    /// Another thread has launched the same shape since, so a grid may be either's.
    pub is_overtaken: bool,
}

impl Announced {
    fn is_like(&self, process: u32, shape: Shape) -> bool {
        self.process == process && self.shape == shape
    }
}

pub enum Outcome {
    /// With the count of grids that were numbered meanwhile.
    Started(u32),
    Failed(String),
}

#[derive(Default)]
pub struct Launches {
    /// Those that nobody has been told of yet.
    pub fresh: Vec<Launch>,
    announced: Vec<Announced>,
    /// The newer and the older half.
    remembered: [HashMap<Key, Launch>; 2],
    count: u32,
    names: HashMap<String, Arc<str>>,
    /// `None` where two names have one hash.
    names_by_hash: HashMap<u32, Option<Arc<str>>>,
}

/// FNV-1a, as `native/ptx/rewriter.cpp` works it out.
fn hash_of(symbol: &str) -> u32 {
    symbol.bytes().fold(2_166_136_261, |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(16_777_619)).max(1)
}

impl Launches {
    pub fn count(&self) -> u32 {
        self.count
    }

    /// The kernel's name as its source has it. From now on, its threads' records are known by their hash.
    pub fn name(&mut self, symbol: &str) -> Arc<str> {
        if let Some(name) = self.names.get(symbol) {
            return name.clone();
        }
        let name: Arc<str> = if symbol.is_empty() { "(unnamed kernel)".into() } else { kernel_name(symbol).into() };
        self.names.insert(symbol.into(), name.clone());
        let by_hash = self.names_by_hash.entry(hash_of(symbol)).or_insert(Some(name.clone()));
        if by_hash.as_ref() != Some(&name) {
            *by_hash = None;
        }
        name
    }

    pub fn announce(&mut self, launch: Announced) {
        self.name(&launch.symbol);
        for earlier in &mut self.announced {
            earlier.is_overtaken |= earlier.is_like(launch.process, launch.shape);
        }
        self.announced.push(launch);
    }

    pub fn get(&self, process: u32, id: u32) -> Option<&Launch> {
        self.find(Key::Launched { process, id })
    }

    /// Numbers an announced launch, once it is known whether it started.
    pub fn settle(&mut self, process: u32, id: u32, outcome: Outcome) -> Option<Announced> {
        let index = self.announced.iter().position(|launch| launch.process == process && launch.id == id)?;
        let announced = self.announced.remove(index);
        let (grids, error) = match outcome {
            Outcome::Started(grids) => (grids.min(MOST_GRIDS_IN_A_LAUNCH), None),
            Outcome::Failed(error) => (0, Some(error)),
        };
        let kernel = Some(self.name(&announced.symbol));
        let launch = Launch { number: 0, kernel, shape: announced.shape, error, plain_text: announced.plain_text };
        let launch = self.add(Key::Launched { process, id }, launch);
        if let Some((context, next)) = announced.next {
            for step in 0..grids {
                let key = Key::Grid { process, context, grid_id: next.wrapping_add(step), replay: 0 };
                self.remember(key, launch.clone());
            }
        }
        Some(announced)
    }

    /// For when there is other proof that it has started.
    pub fn settle_as_started(&mut self, process: u32, id: u32) {
        self.settle(process, id, Outcome::Started(1));
    }

    pub fn settle_all(&mut self) {
        while let Some(&Announced { process, id, .. }) = self.announced.first() {
            self.settle_as_started(process, id);
        }
    }

    /// The number of the launch that records come from. A grid that cannot be tied to one gets a number of its own.
    pub fn tie(&mut self, origin: &Origin) -> u32 {
        let Origin { process, context, grid_id, shape, .. } = *origin;
        let kernel = self.names_by_hash.get(&origin.kernel).cloned().flatten();
        let is_replay = origin.launch & REPLAY_BIT != 0;
        let grid = Key::Grid { process, context, grid_id, replay: if is_replay { origin.launch } else { 0 } };
        if origin.launch != 0 {
            self.settle_as_started(process, origin.launch);
        } else if let Some((id, grids)) = self.launch_under_way(origin, kernel.as_ref()) {
            self.settle(process, id, Outcome::Started(grids));
        }
        for key in [Key::Launched { process, id: origin.launch }, grid] {
            if let Some(launch) = self.find(key)
                && launch.shape == shape
                && launch.error.is_none()
                && (kernel.is_none() || launch.kernel.is_none() || launch.kernel == kernel)
            {
                return launch.number;
            }
        }
        self.add(grid, Launch { number: 0, kernel, shape, error: None, plain_text: false }).number
    }

    /// A kernel may print before the call that launched it has returned. Gives that launch's id, and how many grids
    /// it has taken at least.
    fn launch_under_way(&self, origin: &Origin, kernel: Option<&Arc<str>>) -> Option<(u32, u32)> {
        let launch = self.announced.iter().rfind(|launch| launch.is_like(origin.process, origin.shape))?;
        if launch.is_overtaken {
            return None;
        }
        let (context, next) = launch.next?;
        let skipped = origin.grid_id.wrapping_sub(next);
        let is_same_kernel = kernel.is_none() || kernel == self.names.get(&launch.symbol);
        if context != origin.context || skipped >= MOST_GRIDS_IN_A_LAUNCH || !is_same_kernel {
            return None;
        }
        Some((launch.id, skipped + 1))
    }

    fn find(&self, key: Key) -> Option<&Launch> {
        self.remembered.iter().find_map(|half| half.get(&key))
    }

    fn remember(&mut self, key: Key, launch: Launch) {
        if self.remembered[0].len() >= REMEMBERED_KEYS {
            self.remembered.swap(0, 1);
            self.remembered[0].clear();
        }
        self.remembered[0].insert(key, launch);
    }

    /// Gives the launch its number.
    fn add(&mut self, key: Key, launch: Launch) -> Launch {
        self.count += 1;
        let launch = Launch { number: self.count, ..launch };
        self.remember(key, launch.clone());
        self.fresh.push(launch.clone());
        launch
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::output::Dim;

    const SHAPE: Shape = Shape { grid: Dim([1, 1, 1]), block: Dim([4, 1, 1]) };

    fn announce(launches: &mut Launches, id: u32, next_grid: u32) {
        let next = Some((1, next_grid));
        let symbol = "k".into();
        launches.announce(Announced {
            process: 0,
            id,
            symbol,
            shape: SHAPE,
            dynamic_shared: 0,
            plain_text: false,
            next,
            is_overtaken: false,
        });
    }

    fn origin(kernel: &str, grid_id: u32) -> Origin<'static> {
        let kernel = hash_of(kernel);
        Origin {
            process: 0,
            context: 1,
            kernel,
            launch: 0,
            grid_id,
            shape: SHAPE,
            line: 1,
            beyond_cuda: false,
            file: b"",
        }
    }

    #[test]
    fn the_hash_is_fnv_1a() {
        assert_eq!(hash_of("foobar"), 0xbf9c_f968);
    }

    #[test]
    fn grids_are_tied_by_their_numbers_in_any_order() {
        let mut launches = Launches::default();
        for (id, next_grid, grids) in [(1, 10, 1), (2, 12, 3), (3, 15, 1)] {
            announce(&mut launches, id, next_grid);
            launches.settle(0, id, Outcome::Started(grids));
        }
        assert_eq!([15, 10, 14].map(|grid| launches.tie(&origin("k", grid))), [3, 1, 2]);
        assert_eq!(launches.tie(&origin("k", 11)), 4, "no launch took that grid");
        assert_eq!(launches.tie(&Origin { context: 2, ..origin("k", 10) }), 5, "each GPU numbers its own grids");
    }

    #[test]
    fn a_kernel_may_print_before_its_launch_returns() {
        let mut launches = Launches::default();
        launches.name("other");
        announce(&mut launches, 1, 10);
        assert_eq!(launches.tie(&origin("other", 10)), 1);
        assert_eq!(launches.tie(&origin("k", 11)), 2);
        assert_eq!(launches.fresh.iter().map(Launch::name).collect::<Vec<_>>(), ["other", "k"]);
        assert_eq!(launches.get(0, 1).unwrap().number, 2);
    }

    #[test]
    fn a_launch_that_another_has_overtaken_takes_no_doubtful_grid() {
        let mut launches = Launches::default();
        announce(&mut launches, 1, 10);
        announce(&mut launches, 2, 10);
        launches.settle(0, 2, Outcome::Started(0));
        assert_eq!(launches.tie(&origin("k", 11)), 2);
        assert!(launches.get(0, 1).is_none());
    }

    #[test]
    fn each_replay_of_a_graph_is_a_launch_with_its_kernels_name() {
        let mut launches = Launches::default();
        launches.name("_Z1kv");
        let numbers =
            [1, 1, 2, 1].map(|replay| launches.tie(&Origin { launch: REPLAY_BIT | replay, ..origin("_Z1kv", 7) }));
        assert_eq!(numbers, [1, 1, 2, 1]);
        assert_eq!(launches.fresh[1].name(), "k");
    }
}
