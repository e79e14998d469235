//! The goals that no test meets, for the criteria whose goals are stored in words.

use std::collections::{HashMap, HashSet};

use super::registry::Definition;
use crate::Coverage;

/// A goal that no test meets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnmetGoal<'a> {
    /// The names of the criteria that have this goal.
    pub criteria: Vec<&'static str>,
    /// The file and the line of the goal, if it has a place in the source.
    pub place: Option<(&'a str, u32)>,
    /// What a test would have to do, such as "reads a `Bank.total` that `open` wrote".
    pub phrase: &'a str,
}

impl Coverage {
    /// Lists the goals that no test meets, for those of the criteria that have
    /// [`Role::State`](crate::Role::State). A goal that several criteria share comes once.
    pub fn unmet_goals<'a>(
        &self,
        criteria: impl IntoIterator<Item = &'a Definition>,
    ) -> Vec<UnmetGoal<'_>> {
        let (mut unmet, mut positions) = (Vec::<UnmetGoal>::new(), HashMap::new());
        for criterion in criteria {
            let observations = criterion.needs().and(self.observed.get(criterion.name));
            let Some(observations) = observations else {
                continue;
            };
            let shown = observations.tests.iter().flatten();
            let met = HashSet::<u32>::from_iter(shown.map(|observation| observation.site));
            for (number, site) in (0..).zip(&observations.sites) {
                if met.contains(&number) {
                    continue;
                }
                let position = *positions.entry(&site.name).or_insert(unmet.len());
                if position == unmet.len() {
                    let place = site.place();
                    unmet.push(UnmetGoal {
                        criteria: Vec::new(),
                        place: place.map(|(file, line, _)| (file, line)),
                        phrase: place.map_or(&site.name, |(.., phrase)| phrase),
                    });
                }
                if !unmet[position].criteria.contains(&criterion.name) {
                    unmet[position].criteria.push(criterion.name);
                }
            }
        }
        unmet
    }
}

impl UnmetGoal<'_> {
    /// The goal as a sentence without its place, which starts with "no test".
    pub fn sentence(&self) -> String {
        format!("no test {}", self.phrase)
    }
}
