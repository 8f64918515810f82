//! Values as users think of them. Over MI, gdb gives only a reference's address, and cuda-gdb
//! prints the insides of libstdc++'s vectors and strings.

use super::gdb::{Gdb, evaluate, text_of};
use super::types::{is_pointer, parse_whatis, whatis};
use crate::finding::Result;
use crate::mi::printed;

/// How much is shown of an array or a vector that is too large for gdb to print whole.
pub const SHOWN_ELEMENTS: usize = 200;

/// An expression, and what gdb printed for it.
pub type Evaluated<'a> = (&'a str, &'a mut String);

fn referent(expression: &str) -> String {
    format!("*&({expression})")
}

pub fn vector_start(expression: &str) -> String {
    format!("({expression})._M_impl._M_start")
}

/// Ends the first elements of an array as gdb would. cuda-gdb 11.2 cannot be relied on to cut a long one itself.
pub fn marked_as_cut(elements: &str) -> String {
    match elements.strip_suffix('}') {
        Some(list) => format!("{list}...}}"),
        None => format!("{elements}..."),
    }
}

fn type_of(gdb: &mut Gdb, expression: &str) -> Result<String> {
    Ok(parse_whatis(&text_of(gdb.peek([whatis(expression)])?.remove(0)).unwrap_or_default()).into())
}

/// Rewrites a reference so that one evaluation gives its value. A second could repeat a side effect.
pub fn without_reference(gdb: &mut Gdb, expression: &str) -> Result<String> {
    let type_name = type_of(gdb, expression)?;
    let is_reference = type_name.rsplit_once('&').is_some_and(|(_, after)| !after.contains([')', '>', ',']));
    Ok(if is_reference { referent(expression) } else { expression.into() })
}

/// A pointer to a vector's elements, or else the expression itself.
pub fn vector_elements(gdb: &mut Gdb, expression: &str) -> Result<String> {
    // The member's own type is a typedef.
    let start = format!("&{}[0]", vector_start(expression));
    Ok(if is_pointer(&type_of(gdb, &start)?) { start } else { expression.into() })
}

/// Evaluates the expression that `ask` makes from each value's index, expression and text, where it makes one.
/// Returns the answers that gdb could give, each with its value's index.
fn answers(
    gdb: &mut Gdb,
    values: &[Evaluated],
    ask: impl Fn(usize, &str, &str) -> Option<String>,
) -> Result<Vec<(usize, String)>> {
    let mut indices = Vec::new();
    let mut questions = Vec::new();
    for (index, (expression, value)) in values.iter().enumerate() {
        if let Some(question) = ask(index, expression, value) {
            indices.push(index);
            questions.push(evaluate(&question));
        }
    }
    if questions.is_empty() {
        return Ok(Vec::new());
    }
    let replies = gdb.peek(questions)?;
    Ok(indices.into_iter().zip(replies).filter_map(|(index, reply)| Some((index, text_of(reply).ok()?))).collect())
}

/// Rewrites the values that hide what they hold, and says which are vectors. One that cannot be read stays as it is.
pub fn make_readable(gdb: &mut Gdb, values: &mut [Evaluated]) -> Result<Vec<usize>> {
    let follow = |_, expression: &str, value: &str| printed::is_reference(value).then(|| referent(expression));
    for (index, value) in answers(gdb, values, follow)? {
        *values[index].1 = value;
    }
    for (_, value) in values.iter_mut() {
        if let Some(text) = printed::text_of_string(value) {
            **value = text.into();
        }
    }

    let measure = |_, expression: &str, value: &str| {
        printed::is_vector(value).then(|| format!("({expression})._M_impl._M_finish - {}", vector_start(expression)))
    };
    let mut lengths = vec![None; values.len()];
    for (index, length) in answers(gdb, values, measure)? {
        lengths[index] = length.parse::<usize>().ok();
        if lengths[index] == Some(0) {
            *values[index].1 = "{}".into();
        }
    }
    let list = |index: usize, expression: &str, _: &str| {
        let length = lengths[index].filter(|&length| length > 0)?;
        Some(format!("{}[0]@{}", vector_start(expression), length.min(SHOWN_ELEMENTS)))
    };
    let mut vectors = Vec::new();
    for (index, elements) in answers(gdb, values, list)? {
        let is_whole = lengths[index] <= Some(SHOWN_ELEMENTS);
        *values[index].1 = if is_whole { elements } else { marked_as_cut(&elements) };
        vectors.push(index);
    }
    Ok(vectors)
}
