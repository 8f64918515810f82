//! What one request costs. `native/trace/warp.h` counts in the same way on the GPU.

use std::collections::BTreeSet;

use super::recording::{AccessKind, Request, Space};
use crate::output::WARP_SIZE;

pub const SECTOR_BYTES: u64 = 32;
pub const BANKS: u64 = 32;
pub const BANK_BYTES: u64 = 4;

/// In sectors of global memory, or in passes through the banks of shared memory.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Cost {
    pub units: u64,
    pub least: u64,
}

pub fn bank_of(address: u64) -> u64 {
    address / BANK_BYTES % BANKS
}

impl Space {
    pub fn name(self) -> &'static str {
        match self {
            Self::Global => "global",
            Self::Shared => "shared",
        }
    }

    /// As in "1 pass" and "3.6 sectors".
    pub fn units_text(self, units: f64) -> String {
        let number = average_text(units);
        let noun = match (self, number == "1") {
            (Self::Global, true) => "sector",
            (Self::Global, false) => "sectors",
            (Self::Shared, true) => "pass",
            (Self::Shared, false) => "passes",
        };
        format!("{number} {noun}")
    }
}

pub fn average_text(average: f64) -> String {
    format!("{average:.1}").trim_end_matches(".0").into()
}

impl AccessKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Load => "load",
            Self::Store => "store",
            Self::Atomic => "atomic",
        }
    }
}

impl Request {
    pub fn cost(&self) -> Cost {
        match self.space {
            Space::Global => {
                let addresses: BTreeSet<_> = self.lanes.iter().map(|&(_, address)| address).collect();
                let bytes = addresses.len() as u64 * u64::from(self.width);
                Cost { units: self.sectors().len() as u64, least: bytes.div_ceil(SECTOR_BYTES) }
            }
            Space::Shared => self.passes(),
        }
    }

    /// Several lanes change one address atomically, and so take turns however few sectors they touch.
    pub fn is_contended(&self) -> bool {
        let is_one_address = self.lanes.windows(2).all(|pair| pair[0].1 == pair[1].1);
        self.kind == AccessKind::Atomic && self.lanes.len() > 1 && is_one_address
    }

    pub fn sectors(&self) -> BTreeSet<u64> {
        self.lanes.iter().map(|(_, address)| address / SECTOR_BYTES).collect()
    }

    /// The bank that has to serve most words, and how many lanes use it.
    pub fn busiest_bank(&self) -> (u64, usize) {
        let bank = (0..BANKS).rev().max_by_key(|&bank| self.turns_at(bank, &self.lanes)).unwrap_or(0);
        (bank, self.lanes.iter().filter(|&&(_, address)| bank_of(address) == bank).count())
    }

    /// Lanes share a word, unless they change it atomically.
    pub fn turns_at(&self, bank: u64, lanes: &[(u16, u64)]) -> usize {
        let words =
            lanes.iter().filter(|&&(_, address)| bank_of(address) == bank).map(|(_, address)| address / BANK_BYTES);
        if self.kind == AccessKind::Atomic { words.count() } else { words.collect::<BTreeSet<_>>().len() }
    }

    fn reads_in_pairs(&self, distance: u16) -> bool {
        let differs = |&(lane, address): &(u16, u64)| {
            self.lanes.iter().any(|&(other, other_address)| other == lane ^ distance && other_address != address)
        };
        !self.lanes.iter().any(differs)
    }

    /// Wide accesses are served for a half or a quarter of the warp at a time, or for twice as many lanes where they
    /// read in pairs.
    fn passes(&self) -> Cost {
        let mut group_lanes = WARP_SIZE;
        if u64::from(self.width) > BANK_BYTES {
            let is_paired = self.kind == AccessKind::Load && (self.reads_in_pairs(1) || self.reads_in_pairs(2));
            group_lanes = (if is_paired { 256 } else { 128 } / self.width) as u16;
        }
        let mut cost = Cost::default();
        for group in self.lanes.chunk_by(|one, other| one.0 / group_lanes == other.0 / group_lanes) {
            cost.units += (0..BANKS).map(|bank| self.turns_at(bank, group)).max().unwrap_or(0) as u64;
            cost.least += 1;
        }
        cost
    }
}
