//! The sums of the whole launch, by line: who ran it, and what its accesses cost.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use serde::Serialize;

use super::description::Description;
use super::marks::MarkKind;
use super::patterns::{self, Explanation};
use super::recording::{AccessKind, Counted, Kind, Recording, Request, Space};
use super::regions::Regions;
use crate::output::{Shape, Site, WARP_SIZE};
use crate::words::{counted, grouped};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Reach {
    pub threads: u64,
    pub times: u64,
}

#[derive(Debug, Clone, PartialEq)]
pub struct LineSums {
    pub site: Site,
    /// One for each statement that begins on the line. There is none where only a branch is known of it.
    pub statements: Vec<Reach>,
    /// It was counted in the compiled code, since its function has no marks.
    pub is_compiled: bool,
    /// How many warps came to the line, where that follows from the sums.
    pub warps: Option<u64>,
    pub parted_warps: u64,
    pub parted_times: u64,
    /// It has accesses that are not counted, such as a texture's.
    pub has_uncounted: bool,
}

impl LineSums {
    /// That of its busiest statement.
    pub fn reach(&self) -> Option<Reach> {
        let threads = self.statements.iter().map(|reach| reach.threads).max()?;
        Some(Reach { threads, times: self.statements.iter().map(|reach| reach.times).max()? })
    }

    /// As in "64 of 128 warps diverge here", of the warps that came to the line.
    pub fn divergence_text(&self) -> Option<String> {
        let verb = match self.parted_warps {
            0 => return None,
            1 => "diverges",
            _ => "diverge",
        };
        Some(match self.warps {
            Some(warps) => format!("{} of {} {verb} here", grouped(self.parted_warps), counted(warps, "warp")),
            None => format!("{} {verb} here", counted(self.parted_warps, "warp")),
        })
    }
}

/// All of one line's accesses of one kind.
#[derive(Debug, Clone, Serialize)]
pub struct AccessSums {
    #[serde(flatten)]
    pub site: Site,
    pub space: Space,
    pub kind: AccessKind,
    pub requests: u64,
    pub units: u64,
    pub least: u64,
    #[serde(skip)]
    pub worst: Option<Request>,
    /// Of the worst request.
    #[serde(flatten)]
    pub explanation: Option<Explanation>,
}

impl AccessSums {
    /// The average of a request, and the least that it could be.
    pub fn averages(&self) -> (f64, f64) {
        let requests = self.requests.max(1) as f64;
        (self.units as f64 / requests, self.least as f64 / requests)
    }

    pub fn waste(&self) -> u64 {
        self.units.saturating_sub(self.least)
    }

    /// Whether it takes at least half as much again as it has to.
    pub fn is_wasteful(&self) -> bool {
        self.waste() > 0 && self.waste() >= self.least / 2
    }

    /// Only one request is kept, so in global memory the sums have to agree with it: one sector for each request.
    pub fn is_contended(&self) -> bool {
        let sums_agree = self.space == Space::Shared || self.units == self.requests;
        sums_agree && self.worst.as_ref().is_some_and(Request::is_contended)
    }

    /// The field's own word for how these accesses fare.
    pub fn verdict(&self) -> &'static str {
        match self.space {
            _ if self.is_contended() => "contended",
            Space::Global if self.waste() == 0 => "coalesced",
            Space::Global if self.is_wasteful() => "not coalesced",
            Space::Global => "partly coalesced",
            Space::Shared if self.waste() == 0 => "no conflict",
            Space::Shared => "bank conflict",
        }
    }
}

type Lines = BTreeMap<(Arc<str>, u32), LineSums>;

fn line_at<'a>(lines: &'a mut Lines, site: &Site) -> &'a mut LineSums {
    lines.entry((site.file.clone(), site.line)).or_insert_with(|| LineSums {
        site: site.clone(),
        statements: Vec::new(),
        is_compiled: false,
        warps: None,
        parted_warps: 0,
        parted_times: 0,
        has_uncounted: false,
    })
}

/// In the order of files and lines. A function that was entered has all its statements, those that none ran too.
pub fn lines(recording: &Recording, description: &Description) -> Vec<LineSums> {
    let mut lines = Lines::new();
    let mut reached = HashMap::new();
    let mut entered = HashSet::new();
    for counted in recording.sites.values().filter(|counted| counted.kind == Kind::Statement) {
        reached.insert(counted.mark, counted);
        entered.extend(description.marks.get(counted.mark as usize).map(|mark| mark.function));
    }
    // For each line, the sums of its first statement.
    let mut arrivals = HashMap::new();
    for (number, mark) in (0..).zip(&description.marks) {
        let counted = reached.get(&number).copied();
        let reach = counted.map(|counted| Reach { threads: counted.distinct, times: counted.times });
        if let Some(counted) = counted {
            arrivals.entry(mark.site.clone()).or_insert(counted);
        }
        // With sites lost, one that is missing may well have been run.
        let is_known = reach.is_some() || (entered.contains(&mark.function) && !recording.has_lost_sites);
        if is_known && matches!(mark.kind, MarkKind::Statement { .. }) {
            line_at(&mut lines, &mark.site).statements.push(reach.unwrap_or_default());
        }
    }
    for counted in recording.sites.values() {
        if !matches!(counted.kind, Kind::CompiledLine | Kind::Parted | Kind::Uncounted) {
            continue;
        }
        let line = line_at(&mut lines, &description.site_of(counted));
        if counted.kind == Kind::Parted {
            line.parted_warps = counted.distinct;
            line.parted_times = counted.requests;
        } else if counted.kind == Kind::Uncounted {
            line.has_uncounted = true;
        } else if line.statements.is_empty() {
            line.statements.push(Reach { threads: counted.distinct, times: counted.times });
            line.is_compiled = true;
            arrivals.insert(line.site.clone(), counted);
        }
    }
    for line in lines.values_mut() {
        let arrival = arrivals.get(&line.site);
        line.warps = arrival.and_then(|arrival| warps_of(arrival, line.parted_warps, recording.shape));
    }
    lines.into_values().collect()
}

/// A statement counts threads and visits, not warps. Those often leave only one number of warps possible.
fn warps_of(statement: &Counted, parted_warps: u64, shape: Shape) -> Option<u64> {
    let all = shape.grid.volume().saturating_mul(shape.block.volume().div_ceil(WARP_SIZE.into()));
    let is_run_by_all = u128::from(statement.distinct) == shape.threads();
    let fewest = if is_run_by_all { all } else { statement.distinct.div_ceil(WARP_SIZE.into()) };
    let most = statement.requests.min(statement.distinct).min(all);
    (fewest.max(parted_warps) == most).then_some(most)
}

/// The worst first.
pub fn accesses(recording: &Recording, description: &Description, regions: &Regions) -> Vec<AccessSums> {
    let waste_of = |request: &Request| request.cost().units - request.cost().least;
    let mut all = BTreeMap::new();
    for counted in recording.sites.values() {
        let Kind::Access(kind) = counted.kind else { continue };
        let site = description.site_of(counted);
        let space = counted.space;
        let sums = all.entry((site.file.clone(), site.line, kind, space)).or_insert(AccessSums {
            site,
            space,
            kind,
            requests: 0,
            units: 0,
            least: 0,
            worst: None,
            explanation: None,
        });
        sums.requests = sums.requests.saturating_add(counted.requests);
        sums.units = sums.units.saturating_add(counted.units);
        sums.least = sums.least.saturating_add(counted.least);
        if counted.sample.as_ref().map(waste_of) > sums.worst.as_ref().map(waste_of) {
            sums.worst.clone_from(&counted.sample);
        }
    }
    let mut all: Vec<_> = all.into_values().collect();
    for sums in &mut all {
        sums.explanation = sums.worst.as_ref().and_then(|worst| patterns::explain(worst, recording.shape, regions));
    }
    all.sort_by_key(|sums| Reverse((sums.waste(), sums.is_contended(), sums.units)));
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_contended_request_does_not_speak_for_a_line_of_scattered_ones() {
        let space = Space::Global;
        let kind = AccessKind::Atomic;
        let request = Request { space, kind, width: 4, block: 0, warp: 0, lanes: vec![(0, 64), (1, 64)] };
        for (units, verdict) in [(10, "contended"), (37, "coalesced")] {
            let site = Site { file: "a.cu".into(), line: 1 };
            let worst = Some(request.clone());
            let sums = AccessSums { site, space, kind, requests: 10, units, least: units, worst, explanation: None };
            assert_eq!(sums.verdict(), verdict);
        }
    }
}
