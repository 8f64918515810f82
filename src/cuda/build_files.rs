//! The little that Kernelpad reads from CMake's and Make's files.

use std::sync::LazyLock;

use regex::Regex;

use super::diagnostics::pattern;
use crate::words::file_name;

pub const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];

pub fn is_build_file(name: &str) -> bool {
    let file = file_name(name);
    file == "CMakeLists.txt"
        || MAKEFILES.contains(&file)
        || [".cmake", ".mk", ".sh"].iter().any(|ending| file.ends_with(ending))
}

/// Paths that start with `../`, outside comments.
pub fn upward_paths(text: &str) -> impl Iterator<Item = &str> {
    static PATH: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:\.\./)+[\w+][\w./+-]*"));
    let code = text.lines().filter_map(|line| line.split('#').next());
    code.flat_map(|line| PATH.find_iter(line)).map(|path| path.as_str().trim_end_matches('/'))
}

/// The call that asks for a version of CMake, up to the end of that version.
pub fn version_demand(text: &str) -> Option<&str> {
    static DEMAND: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)cmake_minimum_required\s*\(\s*VERSION\s+[\d.]+"));
    DEMAND.find(text).map(|found| found.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_above_the_project_are_found() {
        let text = "include_directories(../../Common) # not ../docs\nINCLUDES := -I../inc/ -I${HERE}/../x.h\ncd ..\n";
        assert_eq!(upward_paths(text).collect::<Vec<_>>(), ["../../Common", "../inc", "../x.h"]);
    }
}
