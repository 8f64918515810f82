//! Suggests the project's headers in `#include "…"`. clangd leaves out `.cuh` files there.

use std::sync::LazyLock;

use regex::Regex;

use super::document::Document;
use super::languages::is_source;
use crate::cuda::diagnostics::pattern;
use crate::project::is_header;
use crate::workbench::files::tree::split;

const LONGEST_DIRECTIVE: usize = 300;

/// Returns the part of the path before the cursor, if that is between an include's quotes.
pub fn typed_path(document: &Document) -> Option<String> {
    static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^\s*#\s*include\s*"([^"]*)$"#));
    let buffer = &document.buffer;
    let before = buffer.rope().slice(buffer.rope().line_to_char(buffer.cursor_line())..buffer.cursor());
    if before.len_chars() > LONGEST_DIRECTIVE || !is_source(&document.name) {
        return None;
    }
    Some(DIRECTIVE.captures(&String::from(before))?[1].into())
}

/// Returns a way to include `header` from `includer` that starts with `typed`. A header in the includer's folder is
/// named from there. Any other is named as briefly as possible, since some include folder has to lead to it.
pub(super) fn spelling<'a>(header: &'a str, includer: &str, typed: &str) -> Option<&'a str> {
    if !is_header(header) || header == includer {
        return None;
    }
    let (folder, _) = split(includer);
    let from_includer = if folder.is_empty() { Some(header) } else { header.strip_prefix(&format!("{folder}/")) };
    let endings = header.rmatch_indices('/').map(|(slash, _)| &header[slash + 1..]);
    from_includer.into_iter().chain(endings).chain([header]).find(|path| path.starts_with(typed))
}

#[cfg(test)]
mod tests {
    #[test]
    fn headers_are_named_from_the_includer_or_else_briefly() {
        for (header, typed, expected) in [
            ("src/kernels/a.cuh", "", Some("kernels/a.cuh")),
            ("src/kernels/a.cuh", "a", Some("a.cuh")),
            ("include/lib/b.h", "", Some("b.h")),
            ("include/lib/b.h", "lib/", Some("lib/b.h")),
            ("include/lib/b.h", "x", None),
            ("src/other.cu", "", None),
        ] {
            assert_eq!(super::spelling(header, "src/main.cu", typed), expected, "{header} after {typed}");
        }
    }
}
