//! The goals of one criterion, each in words, and the tests that meet them.

use std::collections::{BTreeMap, HashMap};

use lab_model::{Observation, Observations, Site};

use super::live::LiveHook;

/// Identifies a goal by two slots, such as those of a write and a read.
pub(super) type GoalKey = (u32, u32);

/// Collects goals in any order.
#[derive(Default)]
pub(super) struct Draft<'a> {
    /// For each file, line and phrase, the column and the keys that mean this goal.
    goals: BTreeMap<(&'a str, u32, String), (u32, Vec<GoalKey>)>,
}

/// Goals in the order of their places.
pub(super) struct GoalList {
    pub observations: Observations,
    sites: HashMap<GoalKey, u32>,
}

impl<'a> Draft<'a> {
    /// Adds a goal at a hook. Goals with the same phrase on the same line are one.
    pub fn add(&mut self, key: GoalKey, at: &LiveHook<'a>, phrase: String) {
        let goal = self.goals.entry((at.file, at.line(), phrase));
        let new = || (at.source.column(at.hook.offset), Vec::new());
        goal.or_insert_with(new).1.push(key);
    }

    pub fn finish(self) -> GoalList {
        let (mut observations, mut sites) = (Observations::default(), HashMap::new());
        for ((file, line, phrase), (column, keys)) in self.goals {
            let site = observations.add_site(Site::name_at(file, line, column, &phrase), 1);
            sites.extend(keys.into_iter().map(|key| (key, site)));
        }
        GoalList {
            observations,
            sites,
        }
    }
}

impl GoalList {
    /// Adds the next test. A key that is no goal is ignored.
    pub fn add_test(&mut self, met: &[GoalKey]) {
        let sites = met.iter().filter_map(|key| self.sites.get(key));
        let shown = sites.map(|&site| Observation { site, value: 0 }).collect();
        self.observations.add_test(shown);
    }
}
