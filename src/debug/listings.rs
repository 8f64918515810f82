//! What is read only when asked for: threads, the GPU's units, registers, memory and arrays.

use super::context::{kernel_name, site_of};
use super::gdb::{Gdb, Trouble, console, evaluate, text_of};
use super::variables::{is_pointer, type_in, type_question};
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

pub fn list(gdb: &mut Gdb, locator: &Locator, context: &Context, topic: &Topic) -> Result<Vec<Entry>, Trouble> {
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

fn host_threads(gdb: &mut Gdb, locator: &Locator, context: &Context) -> Result<Vec<Entry>, Trouble> {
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

fn gpu(gdb: &mut Gdb, context: &Context) -> Result<Vec<Entry>, Trouble> {
    let [kernels, blocks, warps, lanes] =
        gdb.calls(["-cuda-info-kernels", "-cuda-info-blocks", "-cuda-info-warps", "-cuda-info-lanes"])?;
    let mut entries = Vec::new();
    let is_current = |focus: &Focus, unit: u16| match (focus, &context.kernel) {
        (Focus::Kernel(number), Some(kernel)) => *number == kernel.number,
        (&Focus::Thread { block, thread }, Some(kernel)) => {
            unit > 0 && kernel.shape.id(block, thread).thread / unit == kernel.focus.thread / unit
        }
        _ => false,
    };
    // `unit` is how many threads a row stands for; 0 for rows that are not marked.
    let mut section =
        |title: String, table: &Result<Value, String>, unit, describe: &dyn Fn(&Value) -> Option<(String, Focus)>| {
            entries.push(Entry { is_heading: true, ..line(title) });
            let entry = |row: &Value| {
                describe(row).map(|(text, focus)| Entry {
                    is_current: is_current(&focus, unit),
                    focus: Some(focus),
                    ..line(text)
                })
            };
            entries.extend(table.iter().flat_map(Value::rows).filter_map(entry));
        };
    section("Kernels".into(), &kernels, 0, &|row| {
        let name = kernel_name(row);
        Some((
            format!(
                "{name}<<<{}, {}>>> {}",
                row.text("gridDim"),
                row.text("blockDim"),
                row.text("status").to_lowercase()
            ),
            Focus::Kernel(row.parsed("kernel")?),
        ))
    });
    let Some(kernel) = &context.kernel else { return Ok(entries) };
    let (block, _) = kernel.shape.indices(kernel.focus);
    section("Resident blocks".into(), &blocks, 0, &|row| {
        Some((
            format!("{} to {}: {} {}", row.text("from"), row.text("to"), row.text("count"), row.text("state")),
            Focus::Thread { block: row.parsed("from")?, thread: Dim::default() },
        ))
    });
    section(format!("Warps of block ({block})"), &warps, WARP_SIZE, &|row| {
        let thread = row.parsed("threadIdx").filter(|_| row.parsed("blockIdx") == Some(block))?;
        let number = kernel.shape.id(block, thread).thread / WARP_SIZE;
        Some((
            format!(
                "warp {number:<2} active {} divergent {}",
                row.text("active_lanes_mask"),
                row.text("divergent_lanes_mask")
            ),
            Focus::Thread { block, thread },
        ))
    });
    section(format!("Lanes of warp {}", kernel.focus.thread / WARP_SIZE), &lanes, 1, &|row| {
        let exception = Some(row.text("exception")).filter(|exception| *exception != "None").unwrap_or_default();
        Some((
            format!("lane {:<2} thread {} {} {exception}", row.text("lane"), row.text("threadIdx"), row.text("state")),
            Focus::Thread { block, thread: row.parsed("threadIdx")? },
        ))
    });
    Ok(entries)
}

/// The type of an expression, which must be free of side effects.
fn type_of(gdb: &mut Gdb, text: &str) -> Result<String, Trouble> {
    if let Some(effect) = expression::side_effect(text) {
        return Err(format!("{text} is not evaluated: {effect}.").into());
    }
    Ok(type_in(&text_of(gdb.peek([type_question(text)])?.remove(0))?).into())
}

/// Where a pointer points or a variable lies, and cuda-gdb's name for that kind of memory.
fn address_of(gdb: &mut Gdb, context: &Context, location: &Location) -> Result<(u64, &'static str), Trouble> {
    let (text, type_name) = (&location.expression, type_of(gdb, &location.expression)?);
    let is_address = is_pointer(&type_name) || text.trim().starts_with("0x");
    let value = text_of(
        gdb.peek([evaluate(&format!("(unsigned long){}({text})", if is_address { "" } else { "&" }))])?.remove(0),
    )?;
    let address = value
        .rsplit(' ')
        .next()
        .and_then(|number| number.parse().ok())
        .ok_or_else(|| format!("{text} has no address: {value}"))?;
    let named = ["@shared", "@local", "@constant", "@global"]
        .into_iter()
        .find(|space| type_name.split('*').next().is_some_and(|pointee| pointee.contains(space)));
    Ok((
        address,
        named.unwrap_or(if context.kernel.is_some() {
            "@generic"
        } else if location.on_gpu {
            "@global"
        } else {
            ""
        }),
    ))
}

/// Each array's elements as numbers. `format` is gdb's, such as `/d`.
fn numbers(gdb: &mut Gdb, format: &str, arrays: impl Iterator<Item = String>) -> Result<Vec<Number>, Trouble> {
    let requests = arrays.map(|array| console(&format!("output{format} {array}")));
    let mut replies = gdb.peek(
        ["-gdb-set print elements 0".into()].into_iter().chain(requests).chain(["-gdb-set print elements 200".into()]),
    )?;
    replies.pop();
    let mut numbers = Vec::new();
    for reply in replies.into_iter().skip(1) {
        printed::flattened(text_of(reply)?.trim(), &mut numbers);
    }
    Ok(numbers)
}

fn memory(gdb: &mut Gdb, context: &Context, location: &Location) -> Result<Vec<Entry>, Trouble> {
    let (address, space) = address_of(gdb, context, location)?;
    let bytes = numbers(gdb, "/u", [format!("*({space} unsigned char *){address:#x}@{MEMORY_BYTES}")].into_iter())?;
    let bytes: Vec<_> = bytes.into_iter().map(|byte| byte.rounded() as u8).collect();
    let row = |(bytes, offset): (&[u8], u64)| {
        let hexadecimal: String = bytes.iter().map(|byte| format!("{byte:02x} ")).collect();
        let text: String =
            bytes.iter().map(|&byte| Some(byte).filter(u8::is_ascii_graphic).map_or('.', char::from)).collect();
        line(format!("{:012x}  {hexadecimal} {text}", address.wrapping_add(offset)))
    };
    Ok(bytes.chunks(8).zip((0..).step_by(8)).map(row).collect())
}

/// The first `count` numbers of an array or behind a pointer, however many dimensions it has.
pub fn array(gdb: &mut Gdb, context: &Context, location: &Location, count: usize) -> Result<Vec<Number>, Trouble> {
    if count > MOST_ELEMENTS {
        return Err(format!("At most {} elements can be shown.", grouped(MOST_ELEMENTS as u64)).into());
    }
    let location = &Location { expression: readable::past_vector(gdb, &location.expression)?, ..*location };
    let first = type_of(gdb, &format!("({})[0]", location.expression))?;
    let element: Vec<_> =
        first.split('[').next().unwrap_or_default().split_whitespace().filter(|word| !word.starts_with('@')).collect();
    let (element, (address, space)) = (element.join(" "), address_of(gdb, context, location)?);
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
