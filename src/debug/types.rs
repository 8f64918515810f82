//! Asks gdb for an expression's type, and reads its answer.

use super::gdb::console;

pub fn whatis(expression: &str) -> String {
    console(&format!("whatis ({expression})"))
}

pub fn parse_whatis(answer: &str) -> &str {
    answer.trim().trim_start_matches("type = ")
}

/// `const @generic float * @parameter` is a pointer, and `@shared float *[4]` is not.
pub fn is_pointer(type_name: &str) -> bool {
    type_name.rsplit_once('*').is_some_and(|(_, after)| !after.contains(['[', '(', '>']) || after.starts_with(")["))
}
