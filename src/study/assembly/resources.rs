//! What each kernel needs, from ptxas and nvlink, and how much of a GPU that lets it fill.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use crate::cuda::diagnostics::pattern;
use crate::cuda::explain::largest_block;

/// Registers are each thread's; the rest are bytes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Resources {
    pub registers: u32,
    pub shared: u32,
    pub stack: u32,
    pub spill_stores: u32,
    pub spill_loads: u32,
}

pub fn is_about_resources(line: &str) -> bool {
    line.starts_with("ptxas info") || line.starts_with("nvlink info") || line.contains("bytes stack frame")
}

/// Returns each function's resources by its symbol. Of several architectures, only `arch` counts.
pub fn parse(log: &[String], arch: Option<&str>) -> HashMap<String, Resources> {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?:entry function|properties for) '?([\w$.]+)'?(?: for '(\w+)')?"));
    static FIGURE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(\d+)(?:\+(\d+))? (registers|bytes smem|bytes stack frame|stack|bytes spill stores|bytes spill loads)",
        )
    });
    let mut found = HashMap::<String, Resources>::new();
    let mut symbol = String::new();
    let mut is_wanted_arch = true;
    for line in log {
        if let Some(name) = NAME.captures(line) {
            symbol = name[1].into();
            // ptxas writes `for 'sm_53'`, and nvlink `(target: sm_53)`.
            if let Some(named) = name.get(2).map(|named| named.as_str()).or(line.split("(target: ").nth(1)) {
                is_wanted_arch = arch.is_none_or(|arch| named.trim_end_matches(')') == arch);
            }
        }
        if !is_wanted_arch {
            continue;
        }
        for figure in FIGURE.captures_iter(line) {
            // Old versions give a sum, as in `1072+16 bytes smem`.
            let term = |index| figure.get(index).and_then(|term| term.as_str().parse::<u32>().ok()).unwrap_or(0);
            let value = term(1).saturating_add(term(2));
            let resources = found.entry(symbol.clone()).or_default();
            match &figure[3] {
                "registers" => resources.registers = value,
                "bytes smem" => resources.shared = value,
                "bytes spill stores" => resources.spill_stores = value,
                "bytes spill loads" => resources.spill_loads = value,
                _ => resources.stack = value,
            }
        }
    }
    found
}

/// A multiprocessor's limits.
#[derive(Debug, Clone, Copy)]
pub struct Multiprocessor {
    warps: u32,
    blocks: u32,
    pub block_registers: u32,
    shared: u32,
    /// Shared memory that the system takes for each block.
    reserved: u32,
}

const REGISTERS: u32 = 65_536;

impl Multiprocessor {
    /// `None` for an architecture that is not known yet.
    pub fn of(architecture: u32) -> Option<Self> {
        let (warps, blocks, kibibytes) = match architecture {
            30 | 32 | 35 => (64, 16, 48),
            50 | 53 | 60 | 62 => (64, 32, 64),
            52 | 61 | 70 | 72 => (64, 32, 96),
            75 => (32, 16, 64),
            80 => (64, 32, 164),
            86 => (48, 16, 100),
            87 => (48, 16, 164),
            89 | 120 | 121 => (48, 24, 100),
            90 | 100 | 103 => (64, 32, 228),
            101 | 110 => (48, 24, 228),
            _ => return None,
        };
        let block_registers = if matches!(architecture, 32 | 53 | 62) { REGISTERS / 2 } else { REGISTERS };
        Some(Self {
            warps,
            blocks,
            block_registers,
            shared: kibibytes << 10,
            reserved: if architecture >= 80 { 1024 } else { 0 },
        })
    }

    pub fn largest_block(self, resources: Resources) -> u32 {
        largest_block(resources.registers, self.block_registers.into()).min(1024) as u32
    }

    /// The share of its warps that can be resident, in per cent, and what limits it.
    pub fn occupancy(self, resources: Resources, threads: u32) -> (f64, &'static str) {
        let warps = threads.div_ceil(32).max(1);
        let by_registers = if threads > self.largest_block(resources) {
            0
        } else {
            largest_block(resources.registers, REGISTERS.into()) as u32 / 32 / warps
        };
        let unit = if self.reserved > 0 { 128 } else { 256 };
        let by_shared = self
            .shared
            .checked_div(resources.shared.saturating_add(self.reserved).min(u32::MAX / 2).next_multiple_of(unit));
        let limits = [
            (self.warps / warps, "the block's size"),
            (by_registers, "registers"),
            (by_shared.unwrap_or(u32::MAX), "shared memory"),
            (self.blocks, "the block's size"),
        ];
        let (blocks, limit) = limits.into_iter().min_by_key(|limit| limit.0).unwrap_or_default();
        (f64::from(blocks * warps) * 100.0 / f64::from(self.warps), limit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_and_new_logs_give_the_wanted_architectures_figures() {
        let log = [
            "ptxas info    : Compiling entry function '_Z1kv' for 'sm_53'",
            "ptxas info    : Function properties for _Z1kv",
            "    112 bytes stack frame, 4 bytes spill stores, 8 bytes spill loads",
            "ptxas info    : Used 13 registers, 1072+16 bytes smem, 4 bytes cmem[1]",
            "ptxas info    : Compiling entry function '_Z1kv' for 'sm_90'",
            "ptxas info    : Used 99 registers, 112 bytes cumulative stack size",
        ];
        let found = parse(&log.map(str::to_owned), Some("sm_53"));
        assert_eq!(
            found["_Z1kv"],
            Resources { registers: 13, shared: 1088, stack: 112, spill_stores: 4, spill_loads: 8 }
        );
    }
}
