//! The numbers in a vector, an array, a pointer or a `cv::Mat`, and what is known of their shape.

use std::sync::Arc;

use super::containers::{Measured, measure};
use super::elements::{Access, Container};
use super::indexing::{look_at, pointer_of, resolve_harmless};
use super::pointers::{address_of, is_on_gpu};
use super::readable::{Value, printed_members};
use super::types::{dimensions, is_pointer, type_of, without_spaces};
use super::{bytes, variables};
use crate::debug::gdb::{CommandError, Gdb};
use crate::debug::memo::Stretches;
use crate::debug::{Array, ArrayRequest, Location, NumberType};
use crate::mi::library::Kind;
use crate::mi::printed::{self, Number};
use crate::words::counted;

/// How many elements a pointer is taken to have until the user says.
const DEFAULT_COUNT: u64 = 256;
const MOST_CHANNELS: u64 = 4;
/// The members of an element that are compared, to see whether all have one type.
const MOST_COMPARED: usize = 16;
const MOST_ROWS: u64 = 16_384;

/// Elements that lie one after another.
struct Elements {
    /// The array, or the pointer to them.
    start: String,
    /// The innermost first element, of however many dimensions.
    first: String,
    /// The lengths of the dimensions. The first is `None` behind a pointer.
    outer: Option<u64>,
    inner: Vec<u64>,
    is_container: bool,
}

impl Elements {
    fn find(gdb: &mut Gdb, value: &Value) -> Result<Self, CommandError> {
        let expression = &value.expression;
        if let Some(reason) = &value.error {
            return Err(reason.clone().into());
        }
        let mut outer = dimensions(&value.type_name).first().copied();
        let is_container = outer.is_none() && value.length().is_some();
        let start = match &value.container {
            Some(Container { access: Access::Contiguous { start, .. }, length, .. }) => {
                outer = Some(*length);
                start.clone()
            }
            Some(Container { access: Access::Pointee(_), .. }) => pointer_of(gdb, value)?,
            Some(_) => return Err("Its elements do not lie side by side. Unfold it to see them.".to_owned().into()),
            None if printed::members(&value.printed).is_some() && outer.is_none() && !is_pointer(&value.type_name) => {
                if printed_members("", &value.printed).iter().any(|(name, ..)| name.is_some()) {
                    return Err("That is a struct. Name the member that has the numbers.".to_owned().into());
                }
                format!("({expression})")
            }
            None => format!("({expression})"),
        };
        let inner = dimensions(&type_of(gdb, &format!("{start}[0]"))?);
        let first = format!("{start}{}", "[0]".repeat(inner.len() + 1));
        Ok(Self { start, first, outer, inner, is_container })
    }

    /// The pointer's own type may be a typedef. But an old gdb takes no address of what a cast points to.
    fn address(&self, gdb: &mut Gdb) -> Result<(u64, &'static str), CommandError> {
        match address_of(gdb, &format!("&{}", self.first)) {
            Err(CommandError::Refused(_)) => address_of(gdb, &self.start),
            outcome => outcome,
        }
    }

    fn length(&self) -> Option<u64> {
        Some(self.inner.iter().fold(self.outer?, |length, inner| length.saturating_mul(*inner)))
    }

    /// Past a container's end there is nothing of its own. An array of C may be declared shorter than it is.
    fn check_count(&self, count: u64) -> Result<(), String> {
        match self.length() {
            Some(length) if self.is_container && count > length => {
                Err(format!("It has only {}.", counted(length, "element")))
            }
            _ => Ok(()),
        }
    }
}

/// Evaluates what the user gave as a size. Returns `None` if that is empty.
fn size_of(gdb: &mut Gdb, text: &str, what: &str) -> Result<Option<u64>, CommandError> {
    if text.trim().is_empty() {
        return Ok(None);
    }
    // Plain digits need no round trip. With a zero in front they are octal.
    if let Ok(size @ 1..) = text.parse::<u64>()
        && size.to_string() == text
    {
        return Ok(Some(size));
    }
    let value = variables::value_of(gdb, text, false)?;
    match (value.error, printed::number(&value.text)) {
        (Some(reason), _) => Err(format!("The {what} cannot be evaluated: {reason}").into()),
        (None, Some(size @ 1.0..)) if size.fract() == 0.0 => Ok(Some(size as u64)),
        (None, _) => Err(format!("The {what} is {}, and has to be a whole number above 0.", value.text).into()),
    }
}

/// The first `count` elements as gdb prints them, which keeps every digit.
pub fn list(gdb: &mut Gdb, location: &Location, count: &str) -> Result<Vec<Number>, CommandError> {
    let expression = resolve_harmless(gdb, &location.expression)?;
    let value = look_at(gdb, &expression)?;
    let elements = Elements::find(gdb, &value)?;
    let count = if count == "0" { 0 } else { size_of(gdb, count, "count")?.unwrap_or(0) };
    elements.check_count(count)?;
    let (address, space) = elements.address(gdb)?;
    let space = if location.on_gpu && space.is_empty() { "@global" } else { space };
    let element = without_spaces(&type_of(gdb, &elements.first)?);
    bytes::printed_numbers(gdb, space, &element, address, count)
}

pub fn read(gdb: &mut Gdb, request: &ArrayRequest) -> Result<Array, CommandError> {
    let expression = resolve_harmless(gdb, &request.expression)?;
    let count = size_of(gdb, &request.count, "count")?;
    let value = look_at(gdb, &expression)?;
    // Asking whether it is a matrix costs a round trip, which a vector is spared.
    let matrix = if matches!(value.kind(), Some(Kind::Vector)) { None } else { read_matrix(gdb, &expression, count)? };
    let mut array = match matrix {
        Some(array) => array,
        None => read_elements(gdb, &value, count)?,
    };
    if let Some(channels) = request.channels
        && channels != array.channels
    {
        array.width = array.width.map(|width| (width * array.channels / channels).max(1));
        array.channels = channels;
        array.is_bgr = false;
    }
    if let Some(width) = size_of(gdb, &request.width, "width")? {
        array.width = Some(width as usize);
    }
    Ok(array)
}

/// Returns `None` unless it is OpenCV's `Mat` or `GpuMat`, or points to one.
fn read_matrix(gdb: &mut Gdb, matrix: &str, count: Option<u64>) -> Result<Option<Array>, CommandError> {
    let members = ["flags", "rows", "cols", "data", "datastart", "step.p[0]", "step"];
    let answers = gdb.peek_numbers(members.map(|member| format!("(long)({matrix}).{member}")).into())?;
    let &[Some(flags), Some(rows), Some(columns), Some(data), Some(_), mat_step, gpu_step] = &answers[..] else {
        return Ok(None);
    };
    // Its flags start with a mark, and end with the number of channels and the type of number.
    let flags = flags as u64;
    let step = mat_step.or(gpu_step).unwrap_or(0.0) as u64;
    if flags >> 16 != 0x42ff || rows < 1.0 || columns < 1.0 || data == 0.0 {
        return Err("The matrix is empty, not constructed yet, or has more than two dimensions.".to_owned().into());
    }
    let types = [('u', 1), ('i', 1), ('u', 2), ('i', 2), ('i', 4), ('f', 4), ('f', 8), ('f', 2)];
    let (letter, size) = types[(flags & 7) as usize];
    let channels = (flags >> 3 & 511) + 1;
    let row_bytes = columns as u64 * channels * size as u64;
    let rows = count.map_or(rows as u64, |count| count.div_ceil(columns as u64).min(rows as u64));
    if step < row_bytes {
        return Err("The matrix is damaged.".to_owned().into());
    }
    let space = if is_on_gpu(gdb, data as u64)? { "@global" } else { "" };
    let wanted = if step == row_bytes {
        Stretches { space, starts: vec![data as u64], bytes_each: rows.saturating_mul(row_bytes) }
    } else if rows <= MOST_ROWS {
        let starts = (0..rows).map(|row| (data as u64).wrapping_add(row.wrapping_mul(step))).collect();
        Stretches { space, starts, bytes_each: row_bytes }
    } else {
        return Err("The matrix has too many rows with gaps between them. Give a count.".to_owned().into());
    };
    let bytes = bytes::fetch(gdb, wanted)?;
    let mut array = shaped(bytes, NumberType { letter, size }, channels, Some(columns as u64), space);
    array.count = rows * columns as u64;
    array.is_bgr = matches!(channels, 3 | 4);
    Ok(Some(array))
}

/// An element with more numbers than a pixel has is a row, or a part of one.
fn shaped(bytes: Arc<Vec<u8>>, number: NumberType, per_element: u64, width: Option<u64>, space: &str) -> Array {
    let is_pixel = per_element <= MOST_CHANNELS;
    let width = if is_pixel { width } else { Some(width.unwrap_or(1) * per_element) };
    Array {
        count: bytes.len() as u64 / number.size as u64 / per_element,
        bytes,
        number,
        channels: if is_pixel { per_element as usize } else { 1 },
        width: width.map(|width| width as usize),
        is_bgr: false,
        is_on_gpu: !space.is_empty(),
    }
}

fn read_elements(gdb: &mut Gdb, value: &Value, count: Option<u64>) -> Result<Array, CommandError> {
    let elements = Elements::find(gdb, value)?;
    let default_count = elements.inner.iter().product::<u64>().max(DEFAULT_COUNT);
    let count = count.or(elements.length()).unwrap_or(default_count);
    elements.check_count(count)?;
    if count == 0 {
        return Err("It is empty.".to_owned().into());
    }
    let first = look_at(gdb, &elements.first)?;
    if let Some(row) = &first.container
        && let Some(kind @ (Kind::Vector | Kind::Thrust)) = first.kind()
    {
        return read_rows(gdb, &elements.first, count, row, &kind);
    }
    let (address, space) = elements.address(gdb)?;
    let Some((number, per_element)) = number_type(gdb, &first)? else {
        let element = without_spaces(&first.type_name);
        let numbers = bytes::printed_numbers(gdb, space, &element, address, count)?;
        let bytes = numbers.iter().flat_map(|number| number.rounded().to_le_bytes()).collect();
        let per_element = (numbers.len() as u64 / count).max(1);
        return Ok(shaped(Arc::new(bytes), NumberType { letter: 'f', size: 8 }, per_element, None, space));
    };
    let bytes_each = count.saturating_mul(per_element * number.size as u64);
    let bytes = bytes::fetch(gdb, Stretches { space, starts: vec![address], bytes_each })?;
    let array = match elements.inner[..] {
        [.., width, channels @ ..=MOST_CHANNELS] if per_element == 1 => {
            shaped(bytes, number, channels.max(1), Some(width), space)
        }
        _ => shaped(bytes, number, per_element, elements.inner.last().copied(), space),
    };
    Ok(Array { count, ..array })
}

/// Reads a vector of vectors. `first_row` is an element of a pointer, and `row` what that holds.
fn read_rows(gdb: &mut Gdb, first_row: &str, count: u64, row: &Container, kind: &Kind) -> Result<Array, CommandError> {
    let refusal = || CommandError::from("Its rows are not numbers, or differ in length. Name one of them.".to_owned());
    let Access::Contiguous { start, element_bytes, .. } = &row.access else { return Err(refusal()) };
    let first = look_at(gdb, &format!("{start}[0]"))?;
    let (number, per_element) = number_type(gdb, &first)?.ok_or_else(refusal)?;
    let (_, space) = address_of(gdb, &format!("&{start}[0]"))?;
    let rows: Vec<_> = (0..count.min(MOST_ROWS)).map(|index| format!("(&{first_row})[{index}]")).collect();
    let mut pointers = Vec::new();
    for measured in measure(gdb, &rows.iter().map(|row| (row.as_str(), kind.clone())).collect::<Vec<_>>())? {
        match measured {
            Measured::Sound(Container { length, access: Access::Contiguous { start, .. }, .. })
                if length == row.length =>
            {
                pointers.push(format!("(unsigned long){start}"));
            }
            _ => return Err(refusal()),
        }
    }
    let starts = gdb.peek_numbers(pointers)?.into_iter().map(|start| start.unwrap_or(0.0) as u64).collect();
    let bytes = bytes::fetch(gdb, Stretches { space, starts, bytes_each: row.length * element_bytes })?;
    Ok(Array { count: rows.len() as u64, ..shaped(bytes, number, per_element, Some(row.length), space) })
}

/// Asks for a number's size, whether it is real, and whether it has a sign.
fn about_number(number: &str) -> [String; 3] {
    let is_real = format!("(typeof({number}))3 / 2 != 1 && (typeof({number}))3 != 1");
    [format!("sizeof({number})"), is_real, format!("(typeof({number}))-1 < 0")]
}

/// The questions about each of the first numbers that a printed value is made of.
fn list_numbers(expression: &str, printed: &str, numbers: &mut Vec<[String; 3]>) {
    if printed.starts_with('"') {
        numbers.push(about_number(&format!("{expression}[0]")));
    } else if printed::complex_parts(printed).is_some() {
        // It is two real numbers, which an old gdb has no way to name.
        numbers.push([format!("sizeof({expression}) / 2"), "1".into(), "1".into()]);
    } else if printed::members(printed).is_none() {
        numbers.push(about_number(expression));
    }
    for (name, member, value) in printed_members(expression, printed) {
        if numbers.len() < MOST_COMPARED && !name.is_some_and(|name| name.starts_with("static ")) {
            list_numbers(&member, value, numbers);
        }
    }
}

/// The type of number that an element is made of, and how many it has. Returns `None` if it has several types.
fn number_type(gdb: &mut Gdb, value: &Value) -> Result<Option<(NumberType, u64)>, CommandError> {
    if let Some(reason) = &value.error {
        return Err(reason.clone().into());
    }
    let element = &value.expression;
    let mut numbers = Vec::new();
    list_numbers(element, &value.printed, &mut numbers);
    let mut questions = vec![format!("sizeof({element})")];
    questions.extend(numbers.concat());
    let answers = gdb.peek_numbers(questions)?;
    let [Some(bytes), Some(size), Some(is_real), Some(is_signed), ..] = answers[..] else { return Ok(None) };
    let is_uniform = answers[1..].chunks(3).all(|answer| *answer == answers[1..4]);
    if !is_uniform || ![1.0, 2.0, 4.0, 8.0].contains(&size) || bytes % size != 0.0 {
        return Ok(None);
    }
    // CUDA's half is a struct around its bits.
    let is_half = size == 2.0 && value.type_name.contains("half");
    let letter = match (is_real == 1.0 || is_half, is_signed == 1.0) {
        (true, _) => 'f',
        (false, true) => 'i',
        (false, false) => 'u',
    };
    Ok(Some((NumberType { letter, size: size as usize }, (bytes / size) as u64)))
}
