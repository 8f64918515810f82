//! Finds the places in a line of output that name one of the project's files, such as `main.cu:12`.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::cuda::diagnostics::{normalised, pattern};
use crate::workbench::files::Files;
use crate::workbench::place::Place;

/// As Python, as gcc and grep, and as nvcc write a place.
static PLACE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"File "(?<quoted>[^"]+)", line (?<quoted_line>[0-9]+)"#,
        r"|(?<path>[\w./\\+@~-]+)(?::(?<line>[0-9]+(?::[0-9]+)?)|\((?<bracketed>[0-9]+(?:,[0-9]+)?)\))",
    ))
});
/// The start of a path into a project's copy: from anywhere, or from a build folder beside it.
static COPY: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:-[0-9a-f]{8,}|^(?:\.\./)+\.\.)/(?:[\w-]+\.)?src/"));

#[derive(Debug, PartialEq, Eq)]
pub struct Link {
    /// In characters.
    pub span: Range<usize>,
    pub place: Place,
}

pub fn find(text: &str, files: &Files) -> Vec<Link> {
    let mut links = Vec::new();
    for found in PLACE.captures_iter(text) {
        let group = |names: &[&str]| names.iter().find_map(|name| found.name(name)).map_or("", |part| part.as_str());
        let path = group(&["quoted", "path"]);
        let namesakes = files.with_file_name(path.rsplit(['/', '\\']).next().unwrap_or(path));
        if namesakes.is_empty() {
            continue;
        }
        let folder = files.folder().to_string_lossy().replace('\\', "/");
        let Some(file) = file_named(path, &folder, namesakes) else { continue };
        let Some(place) = Place::from_typed(file, group(&["quoted_line", "line", "bracketed"])) else { continue };
        let whole = found.get_match();
        let start = text[..whole.start()].chars().count();
        links.push(Link { span: start..start + whole.as_str().chars().count(), place });
    }
    links
}

/// Returns the one of the project's `names` that a path means. `folder` is the project's on this computer.
fn file_named<'a>(path: &str, folder: &str, names: &'a [String]) -> Option<&'a String> {
    // A time of day is no place, even where a file is named by a number.
    if !path.contains(char::is_alphabetic) {
        return None;
    }
    let path = normalised(&path.replace('\\', "/"));
    let named = |wanted: &str| names.iter().find(|name| *name == wanted);
    if let Some(copy) = COPY.find(&path) {
        // The project may lie some folders deep in its copy, so that its `../` stays inside.
        let inside = format!("/{}", &path[copy.end()..]);
        let ends_with_name = |name: &&String| {
            inside.strip_suffix(name.trim_start_matches("../")).is_some_and(|above| above.ends_with('/'))
        };
        return names.iter().filter(ends_with_name).max_by_key(|name| name.trim_start_matches("../").len());
    }
    if path.starts_with('/') {
        // A link leaves out a Windows drive.
        let folder = folder.find('/').map_or(folder, |start| &folder[start..]);
        return named(path.strip_prefix(folder)?.strip_prefix('/')?);
    }
    // The shell, or Make, may be in a folder below the project's.
    let below = path.trim_start_matches("../");
    let ending = format!("/{below}");
    let mut fitting = names.iter().filter(|name| name.ends_with(&ending));
    named(&path).or_else(|| named(below)).or_else(|| match (fitting.next(), fitting.next()) {
        (Some(only), None) => Some(only),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_projects_own_files_are_linked() {
        let names = ["../common/util.h", "a/same.h", "b/same.h", "main.cu", "src/blur.cu"].map(String::from);
        for (path, expected) in [
            ("main.cu", Some("main.cu")),
            ("./src/../main.cu", Some("main.cu")),
            ("../main.cu", Some("main.cu")),
            ("blur.cu", Some("src/blur.cu")),
            ("src\\blur.cu", Some("src/blur.cu")),
            ("../common/util.h", Some("../common/util.h")),
            ("/home/me/.kernelpad/p-0123456789abcdef/src/src/blur.cu", Some("src/blur.cu")),
            ("/home/me/.kernelpad/p-0123456789abcdef/kernelpad-ahead.src/p/main.cu", Some("main.cu")),
            ("/home/me/.kernelpad/p-0123456789abcdef/src/common/util.h", Some("../common/util.h")),
            ("../../../src/b/same.h", Some("b/same.h")),
            ("/work/p/main.cu", Some("main.cu")),
            ("same.h", None),
            ("other/main.cu", None),
            ("/usr/include/main.cu", None),
            ("/work/p/../../etc/passwd", None),
        ] {
            assert_eq!(file_named(path, "/work/p", &names).map(String::as_str), expected, "{path}");
        }
    }
}
