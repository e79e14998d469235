//! Decides which changes are undone together, so that each fault is one fix and once existed.
//!
//! Each change is undone alone first. Three things join changes into one fault: one does not compile
//! without the others, one alone breaks a test that the old version passes, or only together do they
//! make a test fail.

use std::collections::BTreeMap;

use lab_model::Dismissal;
use lab_producer::Error;
use lab_syntax::ChangeSet;

use super::trial::{Failures, Trial};

/// How often a set of changes that does not compile is enlarged.
const MAX_ENLARGEMENTS: usize = 8;
const NO_FAILURE: &str = "no test fails on it";

/// What became of the changes that were tried.
#[derive(Default)]
pub(super) struct Findings {
    /// The changes of each fault, with its triggers.
    pub faults: Vec<(ChangeSet, Failures)>,
    /// Why each change that was tried is no fault, if it is part of none.
    pub dismissals: BTreeMap<usize, (Dismissal, String)>,
    /// Whether the triggers could not be checked on all old code at once, as that does not compile.
    pub is_unchecked: bool,
}

/// A search that builds each set of changes at most once.
pub(super) struct Search<Try> {
    try_undoing: Try,
    trials: BTreeMap<ChangeSet, Trial>,
}

impl<Try: FnMut(&ChangeSet) -> Result<Trial, Error>> Search<Try> {
    /// `try_undoing` builds the fixed version with a set of changes undone, and runs the tests.
    pub fn new(try_undoing: Try) -> Self {
        let trials = BTreeMap::new();
        Self {
            try_undoing,
            trials,
        }
    }

    /// Whether this change was undone in any build.
    pub fn has_tried(&self, change: usize) -> bool {
        self.trials.keys().any(|set| set.contains(&change))
    }

    /// Finds the faults among these changes.
    pub fn run(&mut self, candidates: &[usize]) -> Result<Findings, Error> {
        let mut findings = Findings::default();
        let units = self.viable_units(candidates, &mut findings)?;
        let all = self.enlarged(union(&units))?;
        let on_old = self.trial(&all)?;
        findings.is_unchecked = on_old.failures().is_none();
        let is_real = |test: &String| !on_old.passes(test);
        let mut units = self.consistent_units(&units, &is_real)?;
        units.sort_by_key(ChangeSet::len);
        let mut quiet = Vec::new();
        for unit in units {
            let mut failures = self.trial(&unit)?.failures().cloned().unwrap_or_default();
            failures.retain(|test, _| is_real(test));
            if failures.is_empty() {
                quiet.push(unit);
            } else {
                findings.add_unless_explained(unit, failures);
            }
        }
        let fails = |trial: &Trial| trial.failures().is_some_and(|all| all.keys().any(is_real));
        while quiet.len() > 1 && fails(&self.trial(&union(&quiet))?) {
            let joint = self.fewest(&ChangeSet::new(), &quiet, &fails)?;
            let mut failures = self.trial(&joint)?.failures().cloned().unwrap_or_default();
            failures.retain(|test, _| is_real(test));
            quiet.retain(|unit| !unit.is_subset(&joint));
            findings.add_unless_explained(joint, failures);
        }
        findings.faults.sort();
        Ok(findings)
    }

    /// The smallest sets of changes that compile, one for each candidate that has any. It also notes
    /// why each candidate is no fault, in case it turns out to be none.
    fn viable_units(
        &mut self,
        candidates: &[usize],
        findings: &mut Findings,
    ) -> Result<Vec<ChangeSet>, Error> {
        let mut units: Vec<ChangeSet> = Vec::new();
        for &change in candidates {
            let alone = ChangeSet::from([change]);
            let is_viable = self.trial(&alone)?.failures().is_some();
            let known = units.iter().find(|unit| unit.contains(&change));
            let unit = match known.filter(|_| !is_viable) {
                Some(unit) => unit.clone(),
                None => self.enlarged(alone)?,
            };
            let trial = self.trial(&unit)?;
            if trial.failures().is_some() && !units.contains(&unit) {
                units.push(unit);
            }
            let dismissal = match trial {
                Trial::Tested { gaps, .. } => {
                    let first = gaps.into_values().next();
                    first.unwrap_or((Dismissal::Unnoticed, NO_FAILURE.into()))
                }
                Trial::Unviable { error, .. } => (Dismissal::Unviable, error),
                Trial::Denied(reason) => (Dismissal::Unmeasured, reason),
            };
            findings.dismissals.insert(change, dismissal);
        }
        Ok(units)
    }

    /// Adds changes to a set until it compiles, or the compiler's errors point at no further one.
    fn enlarged(&mut self, mut set: ChangeSet) -> Result<ChangeSet, Error> {
        for _ in 0..MAX_ENLARGEMENTS {
            match self.trial(&set)? {
                Trial::Unviable { companions, .. } if !companions.is_empty() => {
                    set.extend(companions);
                }
                _ => break,
            }
        }
        Ok(set)
    }

    /// Joins each unit that alone breaks a test which passes on all old code with the units that it
    /// needs. Half of a refactoring is code that no version ever had.
    fn consistent_units(
        &mut self,
        units: &[ChangeSet],
        is_real: &dyn Fn(&String) -> bool,
    ) -> Result<Vec<ChangeSet>, Error> {
        let is_consistent =
            |trial: &Trial| trial.failures().is_some_and(|all| all.keys().all(is_real));
        let mut joined: Vec<ChangeSet> = Vec::new();
        for unit in units {
            if is_consistent(&self.trial(unit)?) {
                joined.push(unit.clone());
            } else if !joined.iter().any(|known| unit.is_subset(known)) {
                let others = units.iter().filter(|other| !other.is_subset(unit));
                let partners =
                    self.fewest(unit, &Vec::from_iter(others.cloned()), &is_consistent)?;
                joined.push(unit | &partners);
            }
        }
        Ok(joined)
    }

    /// The union of few of the `units` that, undone with `base`, give a trial that `holds`. All of
    /// them must, and `base` alone must not. It bisects, as in delta debugging.
    fn fewest(
        &mut self,
        base: &ChangeSet,
        units: &[ChangeSet],
        holds: &dyn Fn(&Trial) -> bool,
    ) -> Result<ChangeSet, Error> {
        if units.len() <= 1 {
            return Ok(union(units));
        }
        let (first, second) = units.split_at(units.len() / 2);
        for half in [first, second] {
            if holds(&self.trial(&(base | &union(half)))?) {
                return self.fewest(base, half, holds);
            }
        }
        let of_first = self.fewest(&(base | &union(second)), first, holds)?;
        let of_second = self.fewest(&(base | &of_first), second, holds)?;
        Ok(&of_first | &of_second)
    }

    fn trial(&mut self, set: &ChangeSet) -> Result<Trial, Error> {
        if set.is_empty() {
            let (failures, gaps) = Default::default();
            return Ok(Trial::Tested { failures, gaps });
        }
        if !self.trials.contains_key(set) {
            let trial = (self.try_undoing)(set)?;
            self.trials.insert(set.clone(), trial);
        }
        Ok(self.trials[set].clone())
    }
}

impl Findings {
    /// Adds a fault, unless the smaller faults within it account for all its triggers.
    fn add_unless_explained(&mut self, changes: ChangeSet, triggers: Failures) {
        let is_explained = |test: &String| {
            let mut faults = self.faults.iter();
            faults.any(|(part, own)| part.is_subset(&changes) && own.contains_key(test))
        };
        if !triggers.keys().all(is_explained) {
            self.faults.push((changes, triggers));
        }
    }
}

fn union(sets: &[ChangeSet]) -> ChangeSet {
    sets.iter().flatten().copied().collect()
}

#[cfg(test)]
mod tests {
    use lab_model::Outcome;

    use super::*;

    /// Searches six changes. `failing` names the tests that fail when the changes that it is told
    /// of are undone.
    #[track_caller]
    fn check(failing: impl Fn([bool; 6]) -> Vec<(&'static str, bool)>, expected: &[&str]) {
        let mut search = Search::new(|set: &ChangeSet| {
            let mut tests = failing(std::array::from_fn(|change| set.contains(&change)));
            tests.retain(|&(_, fails)| fails);
            let failures = tests
                .iter()
                .map(|&(test, _)| (test.into(), Outcome::Failed));
            let (failures, gaps) = (failures.collect(), BTreeMap::new());
            Ok(Trial::Tested { failures, gaps })
        });
        let faults = search.run(&[0, 1, 2, 3, 4, 5]).unwrap().faults;
        let describe = |(set, tests): &(ChangeSet, Failures)| format!("{set:?} {:?}", tests.keys());
        assert_eq!(Vec::from_iter(faults.iter().map(describe)), expected);
    }

    #[test]
    fn two_fixes_stay_apart_though_one_test_shows_both() {
        check(
            |old| vec![("a", old[1] || old[4])],
            &[r#"{1} ["a"]"#, r#"{4} ["a"]"#],
        );
    }

    #[test]
    fn changes_that_fail_only_together_are_one_fault() {
        check(
            |old| vec![("a", old[0] && old[5]), ("b", old[1] && old[2] && old[3])],
            &[r#"{0, 5} ["a"]"#, r#"{1, 2, 3} ["b"]"#],
        );
    }

    #[test]
    fn half_of_a_refactoring_is_no_fault() {
        check(|old| vec![("a", old[0] != old[3])], &[]);
        check(
            |old| vec![("a", old[0] != old[3]), ("b", old[3])],
            &[r#"{0, 3} ["b"]"#],
        );
    }
}
