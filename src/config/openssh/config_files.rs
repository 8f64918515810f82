//! Lists the lines of `~/.ssh/config`, since ssh cannot be asked which hosts it names.

use std::path::Path;

use crate::config::files::read_text;
use crate::finding::Result;

const DEEPEST_INCLUDE: usize = 16;

/// The lines of the config and of the files that it includes.
#[derive(Default)]
pub struct ConfigFiles {
    lines: Vec<Line>,
}

struct Line {
    keyword: String,
    words: Vec<String>,
}

impl Line {
    fn parse(text: &str) -> Option<Self> {
        let (keyword, rest) = text.trim().split_once([' ', '\t', '='])?;
        // A backslash there is a Windows path's.
        let words = shlex::split(&rest.trim_start_matches([' ', '\t', '=']).replace('\\', "/")).unwrap_or_default();
        Some(Self { keyword: keyword.into(), words })
    }

    fn is(&self, keyword: &str) -> bool {
        self.keyword.eq_ignore_ascii_case(keyword)
    }
}

impl ConfigFiles {
    pub fn read(ssh_folder: &Path) -> Result<Self> {
        let mut files = Self::default();
        files.add(&ssh_folder.join("config"), ssh_folder, &mut Vec::new())?;
        Ok(files)
    }

    /// `open` lists the files that lead to this one, so that a file which includes itself is read once.
    fn add(&mut self, path: &Path, ssh_folder: &Path, open: &mut Vec<std::path::PathBuf>) -> Result<()> {
        if open.len() > DEEPEST_INCLUDE || open.iter().any(|outer| outer == path) {
            return Ok(());
        }
        open.push(path.into());
        for line in read_text(path)?.unwrap_or_default().lines().filter_map(Line::parse) {
            if !line.is("include") {
                self.lines.push(line);
                continue;
            }
            for pattern in &line.words {
                let pattern = match pattern.strip_prefix("~/") {
                    Some(under_home) => ssh_folder.with_file_name(under_home),
                    None => ssh_folder.join(pattern),
                };
                for included in glob::glob(&pattern.to_string_lossy()).into_iter().flatten().flatten() {
                    if included.is_file() {
                        self.add(&included, ssh_folder, open)?;
                    }
                }
            }
        }
        open.pop();
        Ok(())
    }

    /// The names on `Host` lines that are not patterns, each once.
    pub fn host_names(&self) -> Vec<String> {
        let mut names = Vec::new();
        for name in self.lines.iter().filter(|line| line.is("host")).flat_map(|line| &line.words) {
            if !name.contains(['*', '?', '!']) && !names.contains(name) {
                names.push(name.clone());
            }
        }
        names
    }

    /// The keyword as the user spelt it, if any line has it.
    pub fn spelling_of(&self, keyword: &str) -> Option<&str> {
        self.lines.iter().find(|line| line.is(keyword)).map(|line| &*line.keyword)
    }

    pub fn mentions(&self, keyword: &str) -> bool {
        self.spelling_of(keyword).is_some()
    }

    pub fn matches_on(&self, criterion: &str) -> bool {
        let mut words = self.lines.iter().filter(|line| line.is("match")).flat_map(|line| &line.words);
        words.any(|word| word.trim_start_matches('!').eq_ignore_ascii_case(criterion))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_host_line_gives_its_names_however_it_is_spaced(
            name in "[a-z][a-z0-9.-]{0,9}", keyword in "[Hh]ost|HOST", indent in "[ \t]{0,3}",
            gap in "[ \t]{1,2}|=| = ", end in "|\r| # other",
        ) {
            let line = Line::parse(&format!("{indent}{keyword}{gap}{name} *.lab !x \"{name}\"{end}"));
            prop_assert_eq!(ConfigFiles { lines: line.into_iter().collect() }.host_names(), [name]);
        }
    }
}
