//! Files above the project that Make looked for, and that this computer has but did not send. Make is silent about
//! most of these, so they are taken from its dry run (`native/scripts/sought.sh`) and not from its complaints.

use std::collections::BTreeSet;

use super::Case;
use super::missing_files::from_copy;
use super::named_files::{Unsent, may_be_offered};
use crate::cancel::Cancel;
use crate::finding::{Code, Finding, Severity};
use crate::project::folder_of;
use crate::remedy::{Remedy, Setting, Step};
use crate::words::file_name;

/// An offer names all that it sends. The next build offers the rest.
const MOST_NAMES: usize = 20;

/// The paths of one kind, from the project's folder.
fn paths(case: &Case, kind: &str) -> BTreeSet<String> {
    let of_kind = case.sought.iter().filter_map(|line| line.strip_prefix(kind)?.strip_prefix(' '));
    of_kind.filter_map(|path| case.project.name_of(&from_copy(path, case.remote_folder))).collect()
}

fn is_above(name: &str) -> bool {
    name == ".." || name.starts_with("../")
}

fn paths_above(case: &Case, kind: &str) -> Vec<String> {
    paths(case, kind).into_iter().filter(|name| is_above(name)).collect()
}

/// The folders above the project in which the build's compilers look for headers.
pub fn include_folders(case: &Case) -> Vec<String> {
    let mut folders = paths_above(case, "include");
    folders.retain(|folder| may_be_offered(&format!("{folder}/header")));
    folders
}

/// One offer for all that the `earlier` findings do not offer already.
pub fn unsent_files(case: &Case, earlier: &[Finding], cancel: &Cancel) -> Option<Finding> {
    let search = Search { case, unsent: Unsent::new(case.project, case.snapshot), made: paths(case, "target"), cancel };
    let mut names = BTreeSet::new();
    for pattern in paths_above(case, "pattern") {
        names.extend(search.for_pattern(&pattern));
    }
    let folders = paths_above(case, "vpath");
    for missing in paths(case, "missing") {
        if is_above(&missing) {
            names.extend(search.for_pattern(&missing));
        } else if !case.errors.is_empty() {
            names.extend(folders.iter().flat_map(|folder| search.for_source(folder, &missing)));
        }
    }
    let step = |name: &String| Step::Set(Setting::Send(name.clone()));
    let offered: Vec<_> = earlier.iter().flat_map(|finding| &finding.remedy).flat_map(|remedy| &remedy.steps).collect();
    names.retain(|name| !offered.contains(&&step(name)) && !case.snapshot.manifest.send.contains(name));

    let names: Vec<_> = names.into_iter().take(MOST_NAMES).collect();
    let listed = names.join(", ");
    let title = match names.len() {
        0 => return None,
        1 => format!("Send {listed}"),
        _ => "Send them".into(),
    };
    let severity = if case.errors.is_empty() { Severity::Warning } else { Severity::Error };
    let message = format!("Make looks for {listed}, which this computer has but did not send.");
    let fix = "What lies outside the project's folder has to be named under send in kernelpad.toml.";
    let remedy = Remedy::new(title, names.iter().map(step));
    Some(Finding::new(severity, Code::FileNotSent, message, fix).offering(remedy))
}

struct Search<'a> {
    case: &'a Case<'a>,
    unsent: Unsent<'a>,
    /// What the build has recipes for.
    made: BTreeSet<String>,
    cancel: &'a Cancel,
}

impl Search<'_> {
    /// Objects and lists of dependencies belong to a build on this computer.
    fn is_wanted(&self, name: &str) -> bool {
        let is_built = self.made.contains(name) || name.ends_with(".o") || name.ends_with(".d");
        is_above(name) && !is_built && may_be_offered(name) && !self.unsent.is_sent(name)
    }

    fn matches(&self, pattern: &str) -> BTreeSet<String> {
        self.case.project.files_named(pattern, self.cancel).map(|found| found.files).unwrap_or_default()
    }

    /// Returns what `send` needs. The pattern itself also brings later files, so it is preferred where it brings
    /// nothing unwanted.
    fn for_pattern(&self, pattern: &str) -> Vec<String> {
        if !pattern.contains(['*', '?', '[']) {
            let holds_product = self.made.iter().any(|made| made.starts_with(&format!("{pattern}/")));
            let is_needed =
                self.is_wanted(pattern) && !holds_product && self.case.project.folder.join(pattern).exists();
            return if is_needed { vec![pattern.into()] } else { Vec::new() };
        }
        let mut unsent = self.matches(pattern);
        unsent.retain(|name| !self.unsent.is_sent(name));
        let wanted: Vec<_> = unsent.iter().filter(|name| self.is_wanted(name)).cloned().collect();
        let is_plain = may_be_offered(&pattern.replace(['*', '?', '['], "x"));
        if is_plain && !wanted.is_empty() && wanted.len() == unsent.len() { vec![pattern.into()] } else { wanted }
    }

    /// The files in a searched folder that Make may have wanted for `missing`, such as `v.c` for `obj/v.o`.
    fn for_source(&self, folder: &str, missing: &str) -> Vec<String> {
        let file = file_name(missing);
        let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
        let mut found = self.matches(&format!("{folder}/{stem}.*"));
        found.extend(self.matches(&format!("{folder}/{}/{stem}.*", folder_of(missing))));
        found.into_iter().filter(|name| self.is_wanted(name)).collect()
    }
}
