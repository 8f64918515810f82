//! The debugger's `picture` command, which saves an array as NumPy's .npy.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::printer::Printer;
use crate::config::files::write_atomically;
use crate::cuda::diagnostics::pattern;
use crate::cuda::tokens::is_word_character;
use crate::debug::{Array, ArrayRequest};
use crate::finding::Result;
use crate::words::counted;

/// NumPy starts the numbers at a multiple of this.
const ALIGNMENT: usize = 64;

/// Reads `FILE.npy EXPR [count COUNT] [width WIDTH] [channels N]`, with the options in any order.
pub fn parse_picture(text: &str) -> Result<(PathBuf, ArrayRequest), String> {
    let Some(parts) = pattern(r"^(.+?\.npy)\s+(.+)$").captures(text) else {
        return Err(format!("\"{text}\" is not FILE.npy EXPR [count C] [width W] [channels 1 to 4]"));
    };
    let mut request = ArrayRequest::default();
    for (option, value) in split_options(&parts[2]) {
        match option {
            "count" => request.count = value.into(),
            "width" => request.width = value.into(),
            "channels" => {
                let channels = value.parse().ok().filter(|channels| (1..=4).contains(channels));
                request.channels = Some(channels.ok_or(format!("channels takes 1, 2, 3 or 4, not \"{value}\""))?);
            }
            _ => request.expression = value.into(),
        }
    }
    Ok((parts[1].into(), request))
}

/// Returns each option's name and value, after the expression, whose name is empty.
/// Programs call their variables `width` too, so such a word starts an option only where an expression may end.
fn split_options(text: &str) -> Vec<(&str, &str)> {
    let mut options = Vec::new();
    let (mut name, mut value_start) = ("", 0);
    for word in pattern(r"\S+").find_iter(text) {
        let value = text[value_start..word.start()].trim();
        if ["count", "width", "channels"].contains(&word.as_str()) && word.end() < text.len() && may_end(value) {
            options.push((name, value));
            (name, value_start) = (word.as_str(), word.end());
        }
    }
    options.push((name, text[value_start..].trim()));
    options
}

fn may_end(expression: &str) -> bool {
    // A cast to a built-in type waits for its operand. With a word before it, as in `sizeof (int)`, a type is no cast.
    let word = r"const|unsigned|signed|char|short|u?int|long|float|double|(std::)?(size|ptrdiff|u?int\d+)_t";
    let ends_in_type = pattern(&format!(r"(\w*)\s*\((\s*({word})\b)+[\s*]*\)$"));
    let ends_in_cast = ends_in_type.captures(expression).is_some_and(|parts| parts[1].is_empty());
    !ends_in_cast && expression.ends_with(|letter| is_word_character(letter) || ")]}'\"".contains(letter))
}

/// Rows, pixels and channels, as far as the numbers fill them.
fn shape_of(array: &Array) -> Result<Vec<usize>, String> {
    let numbers = array.bytes.len() / array.number.size;
    let mut shape: Vec<_> = array.width.into_iter().collect();
    if array.channels > 1 {
        shape.push(array.channels);
    }
    let per_row = shape.iter().fold(1_usize, |product, length| product.saturating_mul(*length));
    if !numbers.is_multiple_of(per_row) {
        return Err(format!("{} do not fill rows of {per_row}", counted(numbers as u64, "number")));
    }
    shape.insert(0, numbers / per_row);
    Ok(shape)
}

pub fn save(path: &Path, array: &Array, printer: &Printer) -> Result<(), String> {
    let shape = shape_of(array)?;
    let lengths: String = shape.iter().map(|length| format!("{length},")).collect();
    let number = format!("<{}{}", array.number.letter, array.number.size);
    let description = format!("{{'descr': '{number}', 'fortran_order': False, 'shape': ({lengths})}}");
    let mut file = b"\x93NUMPY\x01\x00".to_vec();
    let before = file.len() + size_of::<u16>();
    let length = (before + description.len() + 1).next_multiple_of(ALIGNMENT) - before;
    file.extend((length as u16).to_le_bytes());
    file.extend(format!("{description:width$}\n", width = length - 1).bytes());
    file.extend_from_slice(&array.bytes);
    write_atomically(path, &file).map_err(|failure| failure.message)?;

    let object = json!({"event": "picture", "file": path, "shape": shape, "type": number, "gpu": array.is_on_gpu});
    let size = shape.iter().map(usize::to_string).collect::<Vec<_>>().join(" × ");
    printer.result(&object, &format!("Saved {size} numbers as {}.", path.display())).ok();
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const EXPRESSION: &str =
        r"(h|width|count|channels|in\.width|v\[2\]|\(width\))( ?[*+/] ?(3|width|count|channels)){0,3}";

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn options_come_in_any_order_and_may_name_variables_like_themselves(
            expression in EXPRESSION,
            count in EXPRESSION,
            width in EXPRESSION,
            order in Just(vec![0_usize, 1, 2]).prop_shuffle(),
        ) {
            let options = [format!("count {count}"), format!("width {width}"), "channels 3".into()];
            let typed: Vec<_> = order.iter().map(|&index| options[index].as_str()).collect();
            let (file, request) = parse_picture(&format!("my frame.npy {expression} {}", typed.join(" "))).unwrap();
            prop_assert_eq!(file, Path::new("my frame.npy"));
            prop_assert_eq!(request, ArrayRequest { expression, count, width, channels: Some(3) });
        }
    }

    #[test]
    fn a_variable_may_follow_a_cast() {
        let counts =
            ["(size_t) width * height", "3 * (unsigned char) width", "(std::int64_t) count / sizeof (int)", "(n_t)"];
        for count in counts {
            let typed = format!("a.npy (const float *) channels count {count} width (uint) width");
            let ArrayRequest { expression, count: read_count, width, .. } = parse_picture(&typed).unwrap().1;
            assert_eq!([expression, read_count, width], ["(const float *) channels", count, "(uint) width"]);
        }
    }

    #[test]
    fn channels_that_are_no_small_number_are_named() {
        let refusal = parse_picture("a.npy v width 2 channels channels").unwrap_err();
        assert_eq!(refusal, "channels takes 1, 2, 3 or 4, not \"channels\"");
    }
}
