//! Keeps the difference between the shown picture and another up to date.

use std::sync::Arc;

use crate::picture::Picture;
use crate::picture::compare::{Difference, compare};
use crate::workbench::workers::{Responder, Workers};

/// Two pictures, the shown one first.
#[derive(Clone)]
pub(super) struct Pair {
    /// The id of the shown one's tab.
    pub tab: u64,
    pub pictures: [Arc<Picture>; 2],
    /// What the other is called, such as `run 3`.
    pub other_name: String,
}

impl PartialEq for Pair {
    fn eq(&self, other: &Self) -> bool {
        self.tab == other.tab && self.pictures.iter().zip(&other.pictures).all(|(one, two)| Arc::ptr_eq(one, two))
    }
}

pub struct Comparison {
    pub other: Arc<Picture>,
    pub other_name: String,
    /// It is `None` where their sizes or channels differ.
    pub difference: Option<Difference>,
    tab: u64,
}

pub(super) struct Comparer {
    worker: Responder<Pair, Comparison>,
    asked: Option<Pair>,
    latest: Option<Comparison>,
}

impl Comparer {
    pub fn new(workers: &Workers) -> Self {
        let worker = Responder::new(workers, "compare pictures", |Pair { tab, pictures: [one, other], other_name }| {
            Comparison { difference: compare(&one, &other), other, other_name, tab }
        });
        Self { worker, asked: None, latest: None }
    }

    /// It trails a picture that changes by a moment.
    pub fn latest(&self) -> Option<&Comparison> {
        self.latest.as_ref()
    }

    pub fn refresh(&mut self, wanted: Option<Pair>) {
        if let Some(comparison) = self.worker.answer() {
            self.latest = Some(comparison);
        }
        let wanted_tab = wanted.as_ref().map(|pair| pair.tab);
        if self.latest.as_ref().is_some_and(|comparison| Some(comparison.tab) != wanted_tab) {
            self.latest = None;
            self.asked = None;
        }
        if self.worker.is_busy() || self.asked == wanted {
            return;
        }
        self.asked.clone_from(&wanted);
        if let Some(pair) = wanted {
            self.worker.ask(pair);
        }
    }
}
