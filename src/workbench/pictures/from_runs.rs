//! Opens and brings up the pictures that a run writes.

use super::Pictures;
use super::open_picture::OpenPicture;
use super::written::{Found, Search};
use crate::workbench::files::Files;
use crate::workbench::runs::Runs;
use crate::workbench::shared::Shared;
use crate::workbench::tabs::Tab;

/// If a run writes more pictures than this, only the newest opens by itself.
const FEW: usize = 3;

impl Pictures {
    pub(super) fn follow_run(&mut self, runs: &Runs, files: &Files, shared: &mut Shared) {
        let is_running = runs.activity().is_some_and(|activity| activity.has_started_program());
        self.is_building = runs.is_building();
        let Some(run) = runs.history().runs().iter().rfind(|run| run.file.is_none()) else { return };
        if self.search.as_ref().is_none_or(|search| search.run != run.number)
            && let Ok(target) = shared.targets.named(&run.record.about.target)
            && let Some(project) = files.project()
        {
            self.search = Some(Search::start(run.number, target, project.clone(), shared));
            self.written.clear();
            if self.open.is_empty() && shared.tabs.is_shown(Tab::PICTURES) {
                shared.tabs.show(Tab::KERNEL_OUTPUT);
            }
            // A run may start and end between two frames, and its pictures still have to hear of it.
            self.follow_files(false);
        }
        if !is_running && let Some(search) = &mut self.search {
            search.note_end_of_run();
        }
    }

    pub(super) fn take_found(&mut self, Found { pictures, is_last }: Found, runs: &Runs, shared: &mut Shared) {
        let Some(run) = self.search.as_ref().map(|search| search.run) else { return };
        let is_first_news = self.written.is_empty();
        self.written = pictures;
        self.move_tabs_to_written(run, is_last);
        self.open_written(run, is_last, shared);

        let record = runs.history().runs().iter().find(|other| other.number == run).map(|run| &run.record);
        let has_kernel_output = record.is_some_and(|record| record.store.lines_printed() > 0);
        let has_findings = record.is_some_and(|record| !record.findings.is_empty());
        if self.written.is_empty() {
            // The panel stayed up for a picture that has not come.
            if is_last && shared.tabs.is_shown(Tab::PICTURES) && (has_kernel_output || has_findings) {
                shared.tabs.show(Tab::KERNEL_OUTPUT);
            }
        } else if is_first_news {
            self.has_unseen = true;
            let has_one_open = self.open.iter().any(|picture| self.is_written(picture));
            if has_one_open && !has_kernel_output && shared.tabs.is_shown(Tab::KERNEL_OUTPUT) {
                shared.tabs.show(Tab::PICTURES);
            }
        }
    }

    fn is_written(&self, picture: &OpenPicture) -> bool {
        self.written.iter().any(|written| written.source == picture.source)
    }

    /// A tab follows its name from one target to the next, and a run's numbered frames from one to the next.
    fn move_tabs_to_written(&mut self, run: u64, is_last: bool) {
        for index in 0..self.open.len() {
            let picture = &self.open[index];
            let frames: Vec<_> = self.written.iter().filter(|other| are_frames(&other.name, &picture.name)).collect();
            let next = if picture.is_from_run && frames.len() > FEW {
                // While the run goes on, its newest frame is probably half written.
                Some(frames[usize::from(!is_last)])
            } else {
                self.written.iter().find(|written| written.name == picture.name)
            };
            let Some(next) = next.cloned() else { continue };
            if self.open.iter().all(|other| other.source != next.source) {
                let picture = &mut self.open[index];
                picture.name = next.name;
                picture.source = next.source;
                picture.look(Some(run));
            }
        }
    }

    fn open_written(&mut self, run: u64, is_last: bool, shared: &Shared) {
        let follows_one = self.open.iter().any(|picture| {
            self.is_written(picture) || self.written.iter().any(|written| are_frames(&written.name, &picture.name))
        });
        let count = if is_last && self.written.len() <= FEW { FEW } else { usize::from(!follows_one) };
        for written in self.written.clone().into_iter().take(count).rev() {
            let is_open = self.open.iter().any(|picture| picture.source == written.source);
            if is_open || self.dismissed.iter().any(|name| are_frames(name, &written.name)) {
                continue;
            }
            self.add(written.name, written.source, shared);
            self.change(self.shown, |picture| {
                picture.is_from_run = true;
                picture.look(Some(run));
            });
        }
    }
}

/// Whether the names differ in their digits at most.
fn are_frames(one: &str, other: &str) -> bool {
    let letters = |name: &str| name.replace(|letter: char| letter.is_ascii_digit(), "");
    letters(one) == letters(other)
}
