//! The launches that libraries and frameworks make for themselves. They are counted by kernel, and take no numbers.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::words::grouped;

/// A program that compiles kernels without end must not fill memory with their names.
const MOST_KERNELS: usize = 10_000;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Folded(BTreeMap<Arc<str>, u64>);

impl Folded {
    pub fn add(&mut self, kernel: &Arc<str>, launches: u64) {
        let has_room = self.0.len() < MOST_KERNELS || self.0.contains_key(kernel);
        let count = self.0.entry(if has_room { kernel.clone() } else { "(other kernels)".into() }).or_default();
        *count = count.saturating_add(launches);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn launches(&self) -> u64 {
        self.0.values().fold(0, |sum, &count| sum.saturating_add(count))
    }

    /// `None` where there were none.
    pub fn summary(&self) -> Option<String> {
        match self.launches() {
            0 => None,
            1 => Some("1 launch by a library".into()),
            launches => Some(format!("{} launches by libraries", grouped(launches))),
        }
    }

    #[cfg(feature = "gui")]
    pub fn most_frequent_first(&self) -> Vec<(&str, u64)> {
        let mut kernels: Vec<_> = self.0.iter().map(|(kernel, &count)| (&**kernel, count)).collect();
        kernels.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        kernels
    }
}
