//! What is read only when asked for: threads, the GPU's units, registers, memory and arrays.

use super::context::{kernel_name, site_of};
use super::gdb::{CommandError, Gdb, console, evaluate, text_of};
use super::types::{is_pointer, parse_whatis, whatis};
use super::{Context, Entry, Focus, Location, Topic, readable};
use crate::mi::printed::Number;
use crate::mi::{Value, expression, printed};
use crate::output::{Dim, WARP_SIZE};
use crate::project::Locator;
use crate::words::grouped;

pub const MOST_ELEMENTS: usize = 1 << 20;
/// Keeps each value under gdb's max-value-size of 64 KiB, for elements of up to 32 bytes.
const ELEMENTS_PER_REQUEST: usize = 2048;
const MEMORY_BYTES: usize = 512;

fn line(text: String) -> Entry {
    Entry { text, ..Entry::default() }
}

fn heading(text: String) -> Entry {
    Entry { is_heading: true, ..line(text) }
}

/// A line that the user can choose, to move the focus there.
fn choice(text: String, focus: Focus, is_current: bool) -> Entry {
    Entry { is_current, focus: Some(focus), ..line(text) }
}

pub fn list(gdb: &mut Gdb, locator: &Locator, context: &Context, topic: &Topic) -> Result<Vec<Entry>, CommandError> {
    match topic {
        Topic::HostThreads => host_threads(gdb, locator, context),
        Topic::Gpu => gpu(gdb, context),
        // The console's list leaves out a register that cannot be read, where MI's fails whole.
        Topic::Registers => {
            Ok(text_of(gdb.call(console("info registers"))?)?.lines().map(|text| line(text.into())).collect())
        }
        Topic::Memory(location) => memory(gdb, context, location),
    }
}

fn host_threads(gdb: &mut Gdb, locator: &Locator, context: &Context) -> Result<Vec<Entry>, CommandError> {
    let reply = gdb.call("-thread-info")??;
    let entry = |thread: &Value| {
        let frame = thread.get("frame");
        let place = site_of(locator, frame, "fullname")
            .map(|site| format!(" at {}:{}", site.file, site.line))
            .unwrap_or_default();
        let is_current = context.kernel.is_none() && thread.text("id") == reply.text("current-thread-id");
        Entry {
            is_current,
            focus: thread.parsed("id").map(Focus::HostThread),
            ..line(format!("{:>2} {} in {}{place}", thread.text("id"), thread.text("name"), frame.text("func")))
        }
    };
    Ok(reply.get("threads").items().map(entry).collect())
}

fn gpu(gdb: &mut Gdb, context: &Context) -> Result<Vec<Entry>, CommandError> {
    let [kernels, blocks, warps, lanes] =
        gdb.calls(["-cuda-info-kernels", "-cuda-info-blocks", "-cuda-info-warps", "-cuda-info-lanes"])?;
    let mut entries = vec![heading("Kernels".into())];
    for row in kernels.iter().flat_map(Value::rows) {
        let Some(number) = row.parsed("kernel") else { continue };
        let [grid, block, status] = ["gridDim", "blockDim", "status"].map(|field| row.text(field));
        let text = format!("{}<<<{grid}, {block}>>> {}", kernel_name(row), status.to_lowercase());
        let is_current = context.kernel.as_ref().is_some_and(|kernel| kernel.number == number);
        entries.push(choice(text, Focus::Kernel(number), is_current));
    }
    let Some(kernel) = &context.kernel else { return Ok(entries) };
    let (block, _) = kernel.shape.indices(kernel.focus);
    let current_warp = kernel.focus.thread / WARP_SIZE;

    entries.push(heading("Resident blocks".into()));
    for row in blocks.iter().flat_map(Value::rows) {
        let Some(first) = row.parsed("from") else { continue };
        let text = format!("{} to {}: {} {}", row.text("from"), row.text("to"), row.text("count"), row.text("state"));
        entries.push(choice(text, Focus::Thread { block: first, thread: Dim::default() }, false));
    }

    entries.push(heading(format!("Warps of block ({block})")));
    for row in warps.iter().flat_map(Value::rows).filter(|row| row.parsed("blockIdx") == Some(block)) {
        let Some(thread) = row.parsed("threadIdx") else { continue };
        let warp = kernel.shape.id(block, thread).thread / WARP_SIZE;
        let [active, divergent] = ["active_lanes_mask", "divergent_lanes_mask"].map(|field| row.text(field));
        let text = format!("warp {warp:<2} active {active} divergent {divergent}");
        entries.push(choice(text, Focus::Thread { block, thread }, warp == current_warp));
    }

    entries.push(heading(format!("Lanes of warp {current_warp}")));
    for row in lanes.iter().flat_map(Value::rows) {
        let Some(thread) = row.parsed("threadIdx") else { continue };
        let exception = if row.text("exception") == "None" { "" } else { row.text("exception") };
        let text =
            format!("lane {:<2} thread {} {} {exception}", row.text("lane"), row.text("threadIdx"), row.text("state"));
        let is_current = kernel.shape.id(block, thread).thread == kernel.focus.thread;
        entries.push(choice(text, Focus::Thread { block, thread }, is_current));
    }
    Ok(entries)
}

/// The type of an expression, which must be free of side effects.
fn type_of(gdb: &mut Gdb, text: &str) -> Result<String, CommandError> {
    if let Some(effect) = expression::side_effect(text) {
        return Err(format!("{text} is not evaluated: {effect}.").into());
    }
    Ok(parse_whatis(&text_of(gdb.peek([whatis(text)])?.remove(0))?).into())
}

/// Where a pointer points or a variable lies, and cuda-gdb's name for that kind of memory.
fn address_of(gdb: &mut Gdb, context: &Context, location: &Location) -> Result<(u64, &'static str), CommandError> {
    let text = &location.expression;
    let type_name = type_of(gdb, text)?;
    let is_address = is_pointer(&type_name) || text.trim().starts_with("0x");
    let operator = if is_address { "" } else { "&" };
    let value = text_of(gdb.peek([evaluate(&format!("(unsigned long){operator}({text})"))])?.remove(0))?;
    let last_word = value.rsplit(' ').next().unwrap_or_default();
    let address = last_word.parse().map_err(|_| format!("{text} has no address: {value}"))?;

    let pointee = type_name.split('*').next().unwrap_or_default();
    let space = match ["@shared", "@local", "@constant", "@global"].into_iter().find(|space| pointee.contains(space)) {
        Some(named) => named,
        None if context.kernel.is_some() => "@generic",
        None if location.on_gpu => "@global",
        None => "",
    };
    Ok((address, space))
}

/// Each array's elements as numbers. `format` is gdb's, such as `/d`.
fn numbers(gdb: &mut Gdb, format: &str, arrays: impl Iterator<Item = String>) -> Result<Vec<Number>, CommandError> {
    // The limit on printed elements is lifted for these requests only.
    let mut commands = vec!["-gdb-set print elements 0".to_owned()];
    commands.extend(arrays.map(|array| console(&format!("output{format} {array}"))));
    commands.push("-gdb-set print elements 200".into());
    let mut replies = gdb.peek(commands)?;
    replies.pop();
    let mut numbers = Vec::new();
    for reply in replies.into_iter().skip(1) {
        printed::flattened(text_of(reply)?.trim(), &mut numbers);
    }
    Ok(numbers)
}

fn memory(gdb: &mut Gdb, context: &Context, location: &Location) -> Result<Vec<Entry>, CommandError> {
    let (address, space) = address_of(gdb, context, location)?;
    let bytes = numbers(gdb, "/u", [format!("*({space} unsigned char *){address:#x}@{MEMORY_BYTES}")].into_iter())?;
    let bytes: Vec<_> = bytes.into_iter().map(|byte| byte.rounded() as u8).collect();
    let row = |(bytes, offset): (&[u8], u64)| {
        let hexadecimal: String = bytes.iter().map(|byte| format!("{byte:02x} ")).collect();
        let text: String =
            bytes.iter().map(|&byte| if byte.is_ascii_graphic() { char::from(byte) } else { '.' }).collect();
        line(format!("{:012x}  {hexadecimal} {text}", address.wrapping_add(offset)))
    };
    Ok(bytes.chunks(8).zip((0..).step_by(8)).map(row).collect())
}

/// The first `count` numbers of an array or behind a pointer, however many dimensions it has.
pub fn array(gdb: &mut Gdb, context: &Context, location: &Location, count: usize) -> Result<Vec<Number>, CommandError> {
    if count > MOST_ELEMENTS {
        return Err(format!("At most {} elements can be shown.", grouped(MOST_ELEMENTS as u64)).into());
    }
    let location = &Location { expression: readable::vector_elements(gdb, &location.expression)?, ..*location };
    // The first element's type, less any further dimensions and cuda-gdb's name for the kind of memory.
    let first = type_of(gdb, &format!("({})[0]", location.expression))?;
    let words = first.split('[').next().unwrap_or_default().split_whitespace();
    let element = words.filter(|word| !word.starts_with('@')).collect::<Vec<_>>().join(" ");
    let (address, space) = address_of(gdb, context, location)?;
    // gdb would print bytes as a string.
    let is_bytes = ["char", "int8_t"].iter().any(|name| element.ends_with(name));
    let format = if !is_bytes {
        ""
    } else if element.contains("unsigned") || element.contains("uint8") {
        "/u"
    } else {
        "/d"
    };
    let part = |start: usize| {
        format!("(({space} {element} *){address:#x})[{start}]@{}", ELEMENTS_PER_REQUEST.min(count - start))
    };
    numbers(gdb, format, (0..count).step_by(ELEMENTS_PER_REQUEST).map(part))
}
