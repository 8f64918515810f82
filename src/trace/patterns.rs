//! Says what one request does, and why it costs more than it has to where the cause can be seen in it.

use serde::Serialize;

use super::cost::{BANK_BYTES, SECTOR_BYTES};
use super::recording::{Request, Space};
use super::regions::{Region, Regions};
use crate::output::{Shape, WARP_SIZE};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Pattern {
    Stride,
    Misaligned,
    ArrayOfStructs,
    ColumnOfTile,
    SameAddress,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Explanation {
    pub pattern: Pattern,
    #[serde(rename = "explanation")]
    pub text: String,
}

/// As in "all 32 lanes use bank 3".
pub fn summary(request: &Request) -> String {
    let cost = request.cost();
    let lanes = request.lanes.len();
    let who = if lanes == 1 { "1 lane takes".into() } else { format!("{lanes} lanes take") };
    let units = request.space.units_text(cost.units as f64);
    if request.is_contended() {
        return format!("all {lanes} lanes change one address");
    }
    if cost.units == cost.least {
        return format!("{who} {units}, the least possible");
    }
    match request.space {
        Space::Global => format!("{who} {units}, where {} would do", cost.least),
        Space::Shared => match request.busiest_bank() {
            (bank, users) if users == lanes => format!("all {lanes} lanes use bank {bank}"),
            (bank, users) => format!("{who} {units}, and {users} of them use bank {bank}"),
        },
    }
}

pub fn explain(request: &Request, shape: Shape, regions: &Regions) -> Option<Explanation> {
    let cost = request.cost();
    let &(_, first) = request.lanes.first()?;
    let explanation = |pattern, text| Some(Explanation { pattern, text });
    if request.is_contended() {
        let text = "They change one word, one after another. Adding up within the warp first would leave one atomic.";
        return explanation(Pattern::SameAddress, text.into());
    }
    if cost.units == cost.least {
        return None;
    }
    let rows = rows_of(request, shape);
    let stride = stride_of(&rows)?;
    let width = u64::from(request.width);
    let region = regions.at(request.space, first);
    if stride == width {
        if rows.iter().flat_map(|row| row.windows(2)).any(|pair| pair[1].0 > pair[0].0 + 1) {
            return None;
        }
        let start = |row: &&[(u16, u64)]| row.iter().map(|&(_, address)| address).min().unwrap_or(0);
        let mut long_rows = rows.iter().filter(|row| rows.len() == 1 || row.len() as u64 * width >= SECTOR_BYTES);
        let past = long_rows.find_map(|row| Some(start(row) % SECTOR_BYTES).filter(|&past| past > 0))?;
        let text = format!(
            "The lanes are side by side, but start {past} bytes into a sector, so they reach into one more. \
             A start at a multiple of {SECTOR_BYTES} bytes would not."
        );
        return if request.space == Space::Global { explanation(Pattern::Misaligned, text) } else { None };
    }
    if stride < width {
        return None;
    }
    if let Some(tile) = region.filter(|region| region.row_bytes.last() == Some(&stride)) {
        return explanation(Pattern::ColumnOfTile, column_text(request, tile, stride));
    }
    if let Some(array) = region.filter(|region| region.element_bytes == stride && !region.name.starts_with('#')) {
        let text = format!(
            "{} is an array of {stride}-byte structs, and each lane takes {width} bytes of its own. \
             An array for each field would put those side by side.",
            array.name
        );
        return explanation(Pattern::ArrayOfStructs, text);
    }
    let distance = if stride % width == 0 { format!("{} elements", stride / width) } else { format!("{stride} bytes") };
    let advice = match request.space {
        Space::Global => "Memory comes in 32-byte sectors, so let neighbouring threads take neighbouring elements.",
        Space::Shared if width >= BANK_BYTES && stride % (2 * width) == 0 => {
            "That brings them back to the same banks, where they take turns. An odd stride would not."
        }
        Space::Shared => "That brings them back to the same banks, where they take turns.",
    };
    explanation(Pattern::Stride, format!("Neighbouring lanes are {distance} apart. {advice}"))
}

/// A warp of a narrow block holds several of its rows, which need not lie next to each other in memory.
fn rows_of(request: &Request, shape: Shape) -> Vec<&[(u16, u64)]> {
    let row_length = shape.block.0[0];
    let row_of = |lane: u16| u32::from(request.warp * WARP_SIZE + lane) / row_length;
    request.lanes.chunk_by(|one, other| row_length == 1 || row_of(one.0) == row_of(other.0)).collect()
}

/// The bytes from each lane to the next, if they are the same in all rows. Idle lanes between two others count too.
fn stride_of(rows: &[&[(u16, u64)]]) -> Option<u64> {
    let pairs = rows.iter().flat_map(|row| row.windows(2));
    let steps: Vec<_> =
        pairs.map(|pair| (pair[1].1.wrapping_sub(pair[0].1) as i64, i64::from(pair[1].0 - pair[0].0))).collect();
    let stride = steps.first().map(|(bytes, lanes)| bytes / lanes)?;
    let is_even = steps.iter().all(|&(bytes, lanes)| stride.checked_mul(lanes) == Some(bytes));
    (steps.len() > 1 && is_even).then_some(stride.unsigned_abs())
}

fn column_text(request: &Request, tile: &Region, row_bytes: u64) -> String {
    let text = format!("They go down a column of {}, and take turns.", tile.name);
    let padding = tile.element_bytes.max(request.width.into());
    let padded_address = |address: u64| address + address.saturating_sub(tile.start) / row_bytes * padding;
    let lanes = request.lanes.iter().map(|&(lane, address)| (lane, padded_address(address))).collect();
    let padded = Request { lanes, ..request.clone() }.cost();
    let length = (row_bytes + padding) / tile.element_bytes.max(1);
    if padded.units == padded.least {
        format!("{text} Rows of {length} would put each lane in a bank of its own.")
    } else if padded.units < request.cost().units {
        format!("{text} Rows of {length} would take {}.", Space::Shared.units_text(padded.units as f64))
    } else {
        text
    }
}
