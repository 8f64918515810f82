//! Imports point down: the rule in docs/architecture.md.

use crate::support::in_repo;

/// From the top. A module may use those after it, but not one in its own group.
const LAYERS: [&[&str]; 13] = [
    &["ui", "cli"],
    &["workbench"],
    &["debug", "study"],
    &["jobs"],
    &["host"],
    &["config"],
    &["output", "text", "syntax"],
    &["mi"],
    &["cuda"],
    &["cancel"],
    &["log", "threads"],
    &["finding"],
    &["encoding", "remedy", "words"],
];
const PURE: [&str; 5] = ["output", "text", "syntax", "mi", "cuda"];

#[test]
fn imports_point_down() {
    let layer = |module: &str| LAYERS.iter().position(|group| group.contains(&module));
    let import = regex::Regex::new(r"\bcrate::(\w+)").unwrap();
    let (source, mut checked) = (in_repo("src"), 0);
    for entry in ignore::Walk::new(&source).flatten().filter(|entry| entry.path().is_file()) {
        let (path, text) =
            (entry.path().strip_prefix(&source).unwrap(), std::fs::read_to_string(entry.path()).unwrap());
        let module = path.iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs");
        if ["lib", "main", "windowed"].contains(&module) {
            continue;
        }
        let own = layer(module).unwrap_or_else(|| panic!("{module} is in no layer"));
        for used in
            import.captures_iter(&text).map(|found| found.get(1).unwrap().as_str()).filter(|used| *used != module)
        {
            assert!(layer(used).is_none_or(|other| other > own), "{path:?} uses {used}");
        }
        assert!(
            module == "ui" || !["egui::", "eframe::", "rfd::"].iter().any(|name| text.contains(name)),
            "{path:?} draws"
        );
        assert!(
            !PURE.contains(&module) || !["std::fs", "std::net", "std::process"].iter().any(|name| text.contains(name)),
            "{path:?} does I/O"
        );
        checked += 1;
    }
    assert!(checked > 50);
}
