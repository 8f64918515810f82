//! Gives addresses the names that the source has for them: `in[339]`, `tile[3][7]`, or else `#2[16]`.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use super::marks::{Mark, MarkKind, NUMBER_MASK};
use super::recording::{Kind, Recording, SHARED_POINTER_BIT, Space};
use super::value::{Family, Type};

/// Of a larger struct, only this much is searched for its writer.
const MOST_ELEMENT_BYTES: u64 = 4096;

const COMPONENTS: [&str; 4] = ["x", "y", "z", "w"];

/// An address that is in no allocation is named after a pointer that is at most this far from it.
const FARTHEST_OUTSIDE: u64 = 64 << 10;

/// A kernel's pointer, a shared variable, or an allocation.
#[derive(Debug, Clone)]
pub struct Region {
    pub name: Arc<str>,
    pub space: Space,
    pub start: u64,
    /// All that may be reached from it, where that is known.
    bounds: Option<Range<u64>>,
    pub element: Type,
    /// 0 where it is not known.
    pub element_bytes: u64,
    /// The bytes of `v[0]` and `v[0][0]`, as far as those are arrays.
    pub row_bytes: Vec<u64>,
}

/// An address, as the source would name it.
#[derive(Debug, Clone, PartialEq)]
pub struct Location {
    pub text: String,
    /// It lies outside every allocation and shared variable.
    pub is_outside: bool,
}

pub struct Regions {
    named: Vec<Region>,
    /// By their ends.
    allocations: BTreeMap<u64, Region>,
    /// Some line uses shared memory that has no name, such as a library's.
    has_unnamed_shared: bool,
}

impl Regions {
    pub fn new(recording: &Recording, marks: &[Mark]) -> Self {
        let mut allocations = BTreeMap::new();
        for (number, bounds) in (1..).zip(&recording.allocations) {
            let region = Region {
                name: format!("#{number}").into(),
                space: Space::Global,
                start: bounds.start,
                bounds: Some(bounds.clone()),
                element: Type::from_byte(0),
                element_bytes: 0,
                row_bytes: Vec::new(),
            };
            allocations.insert(bounds.end, region);
        }
        let mut regions = Self { named: Vec::new(), allocations, has_unnamed_shared: false };
        regions.add_named(recording, marks);
        regions.add_element_sizes(recording);
        regions.add_struct_sizes(recording);
        let is_named = |&(_, address): &(u16, u64)| regions.at(Space::Shared, address).is_some();
        let mut samples = recording.sites.values().filter_map(|site| site.sample.as_ref());
        let has_unnamed = samples.any(|sample| sample.space == Space::Shared && !sample.lanes.iter().any(is_named));
        regions.has_unnamed_shared = has_unnamed;
        regions
    }

    fn add_named(&mut self, recording: &Recording, marks: &[Mark]) {
        let mut known = HashSet::new();
        for entry in recording.entries_of(recording.first_block).filter(|entry| entry.kind == Kind::Value) {
            let number = entry.subject() & NUMBER_MASK;
            let (Some(mark), Some(lane)) = (marks.get(number as usize), entry.lanes().next()) else { continue };
            let value = entry.value(lane);
            let pointer = value.bits as u64;
            if !known.insert(number) {
                continue;
            }
            match &mark.kind {
                MarkKind::Parameter { name, of_kernel: true } | MarkKind::SharedStart { name }
                    if value.kind.family == Family::Pointer && pointer != 0 =>
                {
                    let is_shared = pointer & SHARED_POINTER_BIT != 0;
                    let pointee = entry.word(lane, 1);
                    self.named.push(Region {
                        name: name.clone(),
                        space: if is_shared { Space::Shared } else { Space::Global },
                        start: pointer & !SHARED_POINTER_BIT,
                        bounds: self.allocation_at(pointer).and_then(|allocation| allocation.bounds.clone()),
                        element: Type::from_byte(pointee as u8),
                        element_bytes: pointee >> 8,
                        row_bytes: Vec::new(),
                    });
                }
                MarkKind::SharedSizes => {
                    let [whole, rows @ ..] = [0, 32, 64].map(|shift| u64::from((value.bits >> shift) as u32));
                    let Some(region) = self.named.last_mut().filter(|last| last.space == Space::Shared) else {
                        continue;
                    };
                    region.bounds = (whole > 0).then(|| region.start..region.start + whole);
                    region.row_bytes = rows.into_iter().filter(|&bytes| bytes > 0).collect();
                }
                _ => {}
            }
        }
    }

    /// An allocation has no type, so its elements are taken to be as large as its narrowest access.
    fn add_element_sizes(&mut self, recording: &Recording) {
        let samples = recording.sites.values().filter_map(|site| site.sample.clone());
        for request in samples.filter(|request| request.space == Space::Global) {
            let Some(&(_, address)) = request.lanes.first() else { continue };
            let Some((_, allocation)) = self.allocations.range_mut(address.saturating_add(1)..).next() else {
                continue;
            };
            let width = u64::from(request.width);
            if allocation.start <= address && (allocation.element_bytes == 0 || width < allocation.element_bytes) {
                allocation.element_bytes = width;
            }
        }
    }

    /// A variable that points to a struct in an allocation says how large its elements really are.
    fn add_struct_sizes(&mut self, recording: &Recording) {
        for entry in recording.entries().filter(|entry| entry.kind == Kind::Value) {
            let Some(first) = entry.lanes().next() else { continue };
            let pointee = entry.word(first, 1);
            let bytes = pointee >> 8;
            let is_struct = Type::from_byte(pointee as u8).family == Family::Opaque && bytes > 0;
            if entry.value(first).kind.family != Family::Pointer || !is_struct {
                continue;
            }
            for address in entry.lanes().map(|lane| entry.word(lane, 0)) {
                if let Some((_, allocation)) = self.allocations.range_mut(address.saturating_add(1)..).next()
                    && address.checked_sub(allocation.start).is_some_and(|offset| offset.is_multiple_of(bytes))
                {
                    allocation.element_bytes = allocation.element_bytes.max(bytes);
                }
            }
        }
    }

    fn allocation_at(&self, address: u64) -> Option<&Region> {
        let (_, next) = self.allocations.range(address.checked_add(1)?..).next()?;
        Some(next).filter(|allocation| allocation.start <= address)
    }

    /// The named region that starts nearest below the address in the same allocation, or else the allocation.
    pub fn at(&self, space: Space, address: u64) -> Option<&Region> {
        let holds = |region: &&Region| match &region.bounds {
            Some(bounds) => region.space == space && bounds.contains(&address),
            None => region.space == space && space == Space::Shared && region.start <= address,
        };
        let nearest = |region: &&Region| (region.start > address, region.start.abs_diff(address));
        let named = self.named.iter().filter(holds).min_by_key(nearest);
        if space == Space::Shared { named } else { named.or_else(|| self.allocation_at(address)) }
    }

    pub fn locate(&self, space: Space, address: u64, width: u32) -> Location {
        if let Some(region) = self.at(space, address) {
            return Location { text: region.element_text(address, width), is_outside: false };
        }
        let unnamed = if space == Space::Shared { format!("shared byte {address}") } else { format!("{address:#x}") };
        if space == Space::Shared && self.has_unnamed_shared {
            return Location { text: unnamed, is_outside: false };
        }
        let distance = |region: &&Region| {
            let to_ends = |bounds: &Range<u64>| bounds.start.abs_diff(address).min(bounds.end.abs_diff(address));
            region.bounds.as_ref().map_or(u64::MAX, to_ends)
        };
        let pointers = self.named.iter().filter(|region| region.space == space);
        match pointers.min_by_key(distance).filter(|region| distance(region) <= FARTHEST_OUTSIDE) {
            Some(region) => Location { text: region.element_text(address, width), is_outside: true },
            None => Location { text: unnamed, is_outside: false },
        }
    }

    /// The names that [`Self::bytes_of`] takes.
    pub fn names(&self) -> Vec<&str> {
        let is_unnamed = |allocation: &&Region| !self.named.iter().any(|named| named.bounds == allocation.bounds);
        self.named.iter().chain(self.allocations.values().filter(is_unnamed)).map(|region| &*region.name).collect()
    }

    /// Reads an element as `out[12]` or `tile[3][7]`, or a part of one as `p[3].y` or `p[3] byte 4`.
    /// The error is a sentence.
    pub fn bytes_of(&self, typed: &str) -> Result<(&Region, Range<u64>), String> {
        let (typed, byte) = typed.split_once(" byte ").map_or((typed, None), |(head, byte)| (head, Some(byte)));
        let typed: String = typed.split_whitespace().collect();
        let (element, member) = typed.split_once('.').map_or((&*typed, None), |(head, member)| (head, Some(member)));
        let mut parts = element.split('[');
        let name = parts.next().unwrap_or_default();
        let Some(region) = self.named.iter().chain(self.allocations.values()).find(|region| &*region.name == name)
        else {
            return Err(format!("The recording has no array {name}. It has {}.", self.names().join(", ")));
        };
        let example = || format!("Give one element, as in {name}{}.", "[0]".repeat(region.row_bytes.len() + 1));
        let indices: Option<Vec<i64>> = parts.map(|part| part.strip_suffix(']')?.parse().ok()).collect();
        let indices = indices.ok_or_else(example)?;
        let is_single = region.bounds.as_ref().is_some_and(|bounds| bounds.end - bounds.start == region.element_bytes);
        if indices.len() != region.row_bytes.len() + 1 && !(indices.is_empty() && is_single) {
            return Err(example());
        }
        let strides = region.row_bytes.iter().copied().chain([region.element_bytes.max(1)]);
        let offset: i128 =
            indices.iter().zip(strides).map(|(&index, stride)| i128::from(index) * i128::from(stride)).sum();
        let address = u64::try_from(i128::from(region.start) + offset).map_err(|_| example())?;
        let within = match (member, byte) {
            (Some(member), _) => region.bytes_of_member(element, member)?,
            (None, Some(byte)) => region.one_byte(element, byte)?,
            (None, None) => 0..region.element_bytes.clamp(1, MOST_ELEMENT_BYTES),
        };
        Ok((region, address.saturating_add(within.start)..address.saturating_add(within.end)))
    }
}

impl Region {
    /// False where its bounds are not known.
    pub fn excludes(&self, address: u64) -> bool {
        self.bounds.as_ref().is_some_and(|bounds| !bounds.contains(&address))
    }

    /// The names of an element's parts, if it is a vector.
    fn components(&self) -> &'static [&'static str] {
        let count = if self.element.parts > 1 { self.element.parts as usize } else { 0 };
        COMPONENTS.get(..count).unwrap_or_default()
    }

    fn bytes_of_member(&self, element: &str, member: &str) -> Result<Range<u64>, String> {
        let Some(index) = self.components().iter().position(|name| *name == member) else {
            return Err(match self.element.parts {
                0 => format!(
                    "Trace does not know where a struct's members lie. Give {element}, \
                     or the offset of {member}, as in {element} byte 0."
                ),
                _ => format!("{element} has no member {member}."),
            });
        };
        let bytes = u64::from(self.element.part_bytes);
        let start = index as u64 * bytes;
        Ok(start..start + bytes)
    }

    fn one_byte(&self, element: &str, typed: &str) -> Result<Range<u64>, String> {
        let last = self.element_bytes.saturating_sub(1);
        match typed.trim().parse::<u64>() {
            Ok(byte) if byte <= last => Ok(byte..byte + 1),
            _ => Err(format!("{element} has the bytes 0 to {last}.")),
        }
    }

    fn element_text(&self, address: u64, width: u32) -> String {
        let width = i128::from(width);
        let element_bytes = if self.element_bytes == 0 { width } else { self.element_bytes.into() };
        let mut offset = i128::from(address) - i128::from(self.start);
        let mut text = self.name.to_string();
        for &row in &self.row_bytes {
            text += &format!("[{}]", offset.div_euclid(row.into()));
            offset = offset.rem_euclid(row.into());
        }
        let index = offset.div_euclid(element_bytes);
        let is_single = self.space == Space::Shared
            && self.bounds.as_ref().is_some_and(|bounds| bounds.end - bounds.start == self.element_bytes);
        if width > element_bytes {
            text += &format!("[{index}…{}]", index + width / element_bytes - 1);
        } else if !is_single {
            text += &format!("[{index}]");
        }
        if width < element_bytes {
            let byte = offset.rem_euclid(element_bytes);
            let is_one_part = width == i128::from(self.element.part_bytes) && byte % width == 0;
            match self.components().get((byte / width) as usize) {
                Some(component) if is_one_part => text += &format!(".{component}"),
                _ => text += &format!(" byte {byte}"),
            }
        }
        text
    }
}
