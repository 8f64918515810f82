//! CUDA's own names, from assets/cuda-reference.txt.

use std::sync::LazyLock;

pub struct Entry {
    pub name: &'static str,
    pub kind: &'static str,
    pub signature: &'static str,
    pub summary: &'static str,
}

pub static REFERENCE: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let mut entries = Vec::new();
    let mut kind = "";
    let lines = include_str!("../../assets/cuda-reference.txt").lines();
    for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
        match line.split_once(" | ") {
            Some((signature, summary)) => entries.push(Entry { name: name_in(signature), kind, signature, summary }),
            None => kind = line.trim_matches(['[', ']']),
        }
    }
    entries
});

/// The last word before any parameters or members.
fn name_in(signature: &str) -> &str {
    let head = signature.split_once(['(', '{']).map_or(signature, |(head, _)| head).trim_end();
    head.rsplit_once([' ', '*']).map_or(head, |(_, name)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_entry_is_whole_and_has_a_name_of_its_own() {
        let mut names = std::collections::HashSet::new();
        for Entry { name, kind, summary, .. } in REFERENCE.iter() {
            assert!(name.chars().all(crate::syntax::lexer::is_word_character) && names.insert(name), "{name}");
            assert!(["qualifier", "variable", "type", "constant", "function"].contains(kind), "{kind}");
            assert!(summary.ends_with('.'), "{name}");
        }
        assert!(names.len() > 120);
    }
}
