//! The names of a CMake project's configure presets. This computer may have no CMake, so they are read here;
//! what a preset means is left to the target's.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::files;
use crate::cuda::diagnostics::normalised;

pub const FILES: [&str; 2] = ["CMakePresets.json", "CMakeUserPresets.json"];
/// Ends the search through presets that inherit in a circle.
const DEEPEST_INHERITANCE: usize = 8;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Presets {
    /// Those that can be chosen on a Linux target.
    pub names: Vec<String>,
    /// The files that CMake reads for them. They have to be sent, though git usually ignores the user's.
    pub files: BTreeSet<String>,
    /// Why one of the files could not be read.
    pub problem: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PresetFile {
    #[serde(default)]
    include: Vec<String>,
    #[serde(default)]
    configure_presets: Vec<Preset>,
}

#[derive(Deserialize)]
struct Preset {
    name: String,
    #[serde(default)]
    hidden: bool,
    /// A name, or a list of them.
    #[serde(default)]
    inherits: Value,
    #[serde(default)]
    condition: Value,
}

impl Presets {
    pub fn load(folder: &Path) -> Self {
        let mut found = Self::default();
        let mut presets = BTreeMap::new();
        let mut unread = FILES.map(str::to_owned).to_vec();
        while let Some(name) = unread.pop() {
            if name.starts_with('/') || !folder.join(&name).is_file() || !found.files.insert(name.clone()) {
                continue;
            }
            match read(&folder.join(&name)) {
                Ok(file) => {
                    unread.extend(file.include.iter().map(|path| included_name(&name, path)));
                    presets.extend(file.configure_presets.into_iter().map(|preset| (preset.name.clone(), preset)));
                }
                Err(cause) => found.problem = Some(format!("{name} cannot be read: {cause}.")),
            }
        }
        for preset in presets.values().filter(|preset| !preset.hidden) {
            if condition_of(preset, &presets, DEEPEST_INHERITANCE).is_none_or(may_hold_on_linux) {
                found.names.push(preset.name.clone());
            }
        }
        found
    }
}

fn read(path: &Path) -> Result<PresetFile, String> {
    let text = files::read_text(path).map_err(|failure| failure.message)?.unwrap_or_default();
    serde_json::from_str(&text).map_err(|error| error.to_string())
}

/// The name, from the project's folder, of what `includer` includes as `path`.
fn included_name(includer: &str, path: &str) -> String {
    let path = path.replace("${hostSystemName}", "Linux").replace("${fileDir}", ".");
    match path.strip_prefix("${sourceDir}/") {
        Some(from_project) => normalised(from_project),
        None if path.starts_with('/') => path,
        None => normalised(&format!("{includer}/../{path}")),
    }
}

/// A preset's own condition, or else the first that it inherits.
fn condition_of<'a>(preset: &'a Preset, all: &'a BTreeMap<String, Preset>, depth: usize) -> Option<&'a Value> {
    if !preset.condition.is_null() {
        return Some(&preset.condition);
    }
    let depth = depth.checked_sub(1)?;
    let parents = preset.inherits.as_array().map_or(std::slice::from_ref(&preset.inherits), Vec::as_slice);
    parents.iter().find_map(|parent| condition_of(all.get(parent.as_str()?)?, all, depth))
}

/// Only the usual test of the system's name is judged here. CMake refuses a preset that fails any other.
fn may_hold_on_linux(condition: &Value) -> bool {
    let compares_system = condition["lhs"] == "${hostSystemName}";
    match condition["type"].as_str() {
        Some("equals") if compares_system => condition["rhs"] == "Linux",
        Some("notEquals") if compares_system => condition["rhs"] != "Linux",
        _ => *condition != false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::*;
    use serde_json::json;

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn circles_of_includes_and_parents_lose_no_preset(presets in vec((any::<bool>(), vec("[0-3]", 0..3)), 0..4)) {
            let folder = tempfile::tempdir().unwrap();
            let mut listed = Vec::new();
            let mut shown = Vec::new();
            for (number, (hidden, parents)) in presets.into_iter().enumerate() {
                listed.push(json!({"name": number.to_string(), "hidden": hidden, "inherits": parents}));
                if !hidden {
                    shown.push(number.to_string());
                }
            }
            let text = json!({"include": ["./CMakePresets.json"], "configurePresets": listed}).to_string();
            std::fs::write(folder.path().join(FILES[0]), text).unwrap();
            prop_assert_eq!(Presets::load(folder.path()).names, shown);
        }
    }
}
