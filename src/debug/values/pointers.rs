//! Whose memory a pointer means. Read as the host's, the GPU's memory gives zeros and no error.

use std::ops::Range;

use super::types::{is_pointer, parse_whatis, spelled, type_of, whatis, without_spaces};
use crate::debug::gdb::{CommandError, Gdb, evaluate, shell, text_of};
use crate::finding::Result;

/// The driver keeps the GPU's addresses free in the process by mapping them with no access.
fn parse_gpu_ranges(maps: &str) -> Vec<Range<u64>> {
    let range = |line: &str| {
        let (start, end) = line.split(' ').next()?.split_once('-')?;
        Some(u64::from_str_radix(start, 16).ok()?..u64::from_str_radix(end, 16).ok()?)
    };
    maps.lines().filter_map(range).collect()
}

/// With the focus in a kernel cuda-gdb knows by itself, and this says no.
pub fn is_on_gpu(gdb: &mut Gdb, address: u64) -> Result<bool> {
    if !gdb.has_driver || gdb.is_focus_on_gpu {
        return Ok(false);
    }
    if gdb.memo.gpu_ranges.is_none() {
        let listing = shell(&format!("grep -e ' ---[ps] ' -e /dev/nvidia-uvm /proc/{}/maps", gdb.process_id));
        gdb.memo.gpu_ranges = Some(parse_gpu_ranges(&text_of(gdb.call(listing)?).unwrap_or_default()));
    }
    Ok(gdb.memo.gpu_ranges.iter().flatten().any(|range| range.contains(&address)))
}

/// Returns an expression through which gdb reads what `pointer`, whose value is `address`, really points to.
pub fn for_reading(gdb: &mut Gdb, pointer: &str, address: u64) -> Result<String> {
    if !is_on_gpu(gdb, address)? {
        return Ok(pointer.into());
    }
    // The type of an element is asked for, since the pointer's own may be a typedef.
    let element = match type_of(gdb, &format!("*({pointer})")) {
        Ok(element) => without_spaces(&element),
        Err(CommandError::Refused(_)) => return Ok(pointer.into()),
        Err(CommandError::Failed(failure)) => return Err(failure),
    };
    Ok(match element.split_once('[') {
        Some((number, rest)) => format!("((@global {} (*)[{rest})({pointer}))", spelled(gdb, number)?),
        None => format!("((@global {} *)({pointer}))", spelled(gdb, &element)?),
    })
}

/// Where a pointer points or a variable lies, and cuda-gdb's name for that kind of memory.
pub fn address_of(gdb: &mut Gdb, expression: &str) -> Result<(u64, &'static str), CommandError> {
    let as_number = |operator: &str| evaluate(&format!("(unsigned long){operator}({expression})"));
    // It is most often a pointer, so its value is asked for along with its type.
    let mut replies = gdb.peek([whatis(expression), as_number("")])?;
    let own_value = replies.remove(1);
    let type_name = parse_whatis(&text_of(replies.remove(0))?).to_owned();
    let is_address = is_pointer(&type_name) || expression.trim().starts_with("0x");
    let value = text_of(if is_address { own_value } else { gdb.peek([as_number("&")])?.remove(0) })?;
    let last_word = value.rsplit(' ').next().unwrap_or_default();
    let address = last_word.parse().map_err(|_| format!("{expression} has no address: {value}"))?;

    let pointee = type_name.split('*').next().unwrap_or_default();
    let space = match ["@shared", "@local", "@constant", "@global"].into_iter().find(|space| pointee.contains(space)) {
        Some(named) => named,
        None if gdb.is_focus_on_gpu => "@generic",
        None if is_on_gpu(gdb, address)? => "@global",
        None => "",
    };
    Ok((address, space))
}
