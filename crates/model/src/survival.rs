//! Why no test detects a mutant.

use std::collections::{BTreeMap, HashMap};

use strum::IntoStaticStr;

use crate::{KillMatrix, MutantId, Status, TestId, kind};

/// Why a mutant that no test detects survives, and which tests come close to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Survival {
    /// Why the mutant survives: it is not reached, changes no value, or its change goes unnoticed.
    pub why: SurvivalCause,
    /// The tests that run the mutated code, sorted.
    pub reached_by: Vec<TestId>,
    /// The tests in which the mutant gives another value than the original.
    pub differed_in: Vec<TestId>,
}

/// The step at which the detection of a mutant fails. A later variant is closer to a kill.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum SurvivalCause {
    /// No test runs the mutated code.
    Unreached,
    /// Wherever a test runs the mutant, it gives the same value as the original.
    SameValue,
    /// Tests run the mutant, but its value cannot be compared with that of the original.
    NotCompared,
    /// The mutant gives another value than the original, and the tests pass all the same.
    Unnoticed,
}

impl KillMatrix {
    /// Explains each mutant that survived or is uncovered.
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
                reached_by: self.cells_of(id).iter().map(|cell| cell.test).collect(),
                differed_in: Vec::new(),
            };
            Some((id, survival))
        };
        let mut all: BTreeMap<_, _> = self.mutant_ids().filter_map(survival).collect();
        let Some(infections) = infections else {
            return all;
        };
        let mut by_name: HashMap<&str, &mut Survival> = all
            .iter_mut()
            .filter(|(_, survival)| survival.why != SurvivalCause::Unreached)
            .map(|(id, survival)| (self.mutants[id.0 as usize].id.as_str(), survival))
            .collect();
        let sites = infections.sites.iter();
        let mut at_sites = Vec::from_iter(sites.map(|site| by_name.remove(site.name.as_str())));
        // A mutant without a site runs where no value is compared.
        for survival in by_name.into_values() {
            survival.why = SurvivalCause::NotCompared;
        }
        for (shown, test) in infections.tests.iter().zip(0..) {
            for observation in shown {
                match &mut at_sites[observation.site as usize] {
                    Some(survival) if observation.value == kind::DIFFERED => {
                        survival.why = SurvivalCause::Unnoticed;
                        survival.differed_in.push(TestId(test));
                    }
                    Some(survival) => survival.why = survival.why.max(SurvivalCause::NotCompared),
                    None => {}
                }
            }
        }
        all
    }
}
