//! Which targets take part in a run on several.

use super::Choice;
use crate::config::target::Target;
use crate::dispatch::several::MOST_TARGETS;

pub struct SeveralForm {
    pub targets: Vec<Choice<Target>>,
}

impl SeveralForm {
    /// Returns `None` while too few or too many are chosen.
    pub fn chosen(&self) -> Option<Vec<Target>> {
        let chosen: Vec<_> =
            self.targets.iter().filter(|choice| choice.is_chosen).map(|choice| choice.item.clone()).collect();
        (2..=MOST_TARGETS).contains(&chosen.len()).then_some(chosen)
    }
}
