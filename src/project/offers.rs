//! The fixes that a project's last run offered. `kernelpad fix` only builds, so it would not meet them again.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Project;
use super::fixes::folder_for;
use crate::config::Folders;
use crate::config::files::Settings;
use crate::finding::{Finding, Result};
use crate::remedy::{Remedy, Setting, Step};

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    #[serde(default, rename = "offer")]
    offers: Vec<Offer>,
}

#[derive(Serialize, Deserialize)]
struct Offer {
    /// Several targets may run at once, and each has its own last run.
    target: String,
    title: String,
    settings: Vec<Setting>,
}

impl Settings for Stored {
    const FILE: &str = "offers.toml";
    const VERSION: u32 = 1;
}

pub struct Offers {
    folder: PathBuf,
}

impl Offers {
    pub fn new(folders: &Folders, project: &Project) -> Self {
        Self { folder: folder_for(folders, project) }
    }

    /// Replaces what the last run on `target` offered. All that a run offers is a change of settings.
    pub fn replace(&self, target: &str, findings: &[Finding]) -> Result<()> {
        let mut offers = Vec::new();
        for Remedy { title, steps } in findings.iter().filter_map(|finding| finding.remedy.clone()) {
            let settings = steps.into_iter().filter_map(|step| match step {
                Step::Set(setting) => Some(setting),
                _ => None,
            });
            offers.push(Offer { target: target.into(), title, settings: settings.collect() });
        }
        if offers.is_empty() && !Stored::load(&self.folder)?.offers.iter().any(|offer| offer.target == target) {
            return Ok(());
        }
        Stored::update(&self.folder, |stored| {
            stored.offers.retain(|offer| offer.target != target);
            stored.offers.extend(offers);
            Ok(())
        })?;
        Ok(())
    }

    /// Returns the offers and forgets them, so that a fix which is undone is not made again.
    pub fn take(&self) -> Result<Vec<Remedy>> {
        let mut offers = Vec::new();
        if self.folder.join(Stored::FILE).exists() {
            Stored::update(&self.folder, |stored| {
                offers = std::mem::take(&mut stored.offers);
                Ok(())
            })?;
        }
        Ok(offers
            .into_iter()
            .map(|offer| Remedy::new(offer.title, offer.settings.into_iter().map(Step::Set)))
            .collect())
    }
}
