//! Why no test detects a mutant.

use std::collections::{BTreeMap, HashMap};

use strum::IntoStaticStr;

use crate::{KillMatrix, MutantId, Status, TestId, kind};

/// How far the tests come with a mutant that none of them detects.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Survival {
    /// The furthest that any comes.
    pub why: SurvivalCause,
    /// The tests that run it, sorted.
    pub reached_by: Vec<TestId>,
    /// Those of them in which it gives another value.
    pub differed_in: Vec<TestId>,
}

/// The step at which detection fails, from the first to the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum SurvivalCause {
    /// No test runs it.
    Unreached,
    /// Wherever a test runs it, it gives the value of the original.
    SameValue,
    /// Tests run it, and its value cannot be compared with that of the original.
    NotCompared,
    /// It gives another value, and the tests pass all the same.
    Unnoticed,
}

impl KillMatrix {
    /// That of each mutant which survived or is uncovered.
    pub fn survivals(&self) -> BTreeMap<MutantId, Survival> {
        let infections = self.observed.get(kind::INFECTIONS);
        let survival = |id| {
            let why = match self.status(id) {
                Status::Uncovered => SurvivalCause::Unreached,
                Status::Survived if infections.is_some() => SurvivalCause::SameValue,
                Status::Survived => SurvivalCause::NotCompared,
                _ => return None,
            };
            let survival = Survival {
                why,
                reached_by: self.cells_of(id).iter().map(|it| it.test).collect(),
                differed_in: Vec::new(),
            };
            Some((id, survival))
        };
        let mut all: BTreeMap<_, _> = self.mutant_ids().filter_map(survival).collect();
        let Some(infections) = infections else {
            return all;
        };
        let mut by_name: HashMap<&str, &mut Survival> = (all.iter_mut())
            .filter(|(_, it)| it.why != SurvivalCause::Unreached)
            .map(|(id, it)| (self.mutants[id.0 as usize].id.as_str(), it))
            .collect();
        let sites = infections.sites.iter();
        let mut at_sites = Vec::from_iter(sites.map(|it| by_name.remove(it.name.as_str())));
        // A mutant without a site runs where no value is compared.
        for survival in by_name.into_values() {
            survival.why = SurvivalCause::NotCompared;
        }
        for (shown, test) in infections.tests.iter().zip(0..) {
            for observation in shown {
                match &mut at_sites[observation.site as usize] {
                    Some(it) if observation.value == kind::DIFFERED => {
                        it.why = SurvivalCause::Unnoticed;
                        it.differed_in.push(TestId(test));
                    }
                    Some(it) => it.why = it.why.max(SurvivalCause::NotCompared),
                    None => {}
                }
            }
        }
        all
    }
}
