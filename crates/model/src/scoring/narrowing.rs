//! Keeps a part of a measurement, or a part of its kills, so that it can be scored again.

use std::collections::{HashMap, HashSet};

use crate::{Coverage, KillMatrix, KillRule, Line, LineId, Mutant, MutantId, Observations};
use crate::{Omitted, Outcome, Site, TestId, Viability};

impl Observations {
    /// Keeps the sites for which `is_kept` is true, and what the tests show at those.
    pub fn retain_sites(&mut self, is_kept: impl FnMut(&Site) -> bool) {
        let places = retain_and_renumber(&mut self.sites, is_kept);
        for shown in &mut self.tests {
            shown.retain_mut(|observation| renumber(&mut observation.site, &places));
        }
    }
}

impl Coverage {
    /// Keeps the lines for which `is_kept` is true, with their states. The sites of other
    /// observations stay as they are.
    pub fn retain_lines(&mut self, is_kept: impl FnMut(&Line) -> bool) {
        let places = retain_and_renumber(&mut self.lines, is_kept);
        for test in &mut self.tests {
            test.lines
                .retain_mut(|(LineId(line), _)| renumber(line, &places));
        }
    }
}

impl KillMatrix {
    /// Keeps the mutants for which `is_kept` is true, with all that is known about them.
    pub fn retain_mutants(&mut self, mut is_kept: impl FnMut(&Mutant) -> bool) {
        let mut dropped = HashSet::new();
        let places = retain_and_renumber(&mut self.mutants, |mutant| {
            let stays = is_kept(mutant);
            if !stays {
                dropped.insert(mutant.id.clone());
            }
            stays
        });
        self.cells
            .retain_mut(|cell| renumber(&mut cell.mutant.0, &places));
        for observations in self.observed.values_mut() {
            observations.retain_sites(|site| !dropped.contains(&site.name));
        }
        self.omissions.retain(|omission| {
            omission.kind != Omitted::Mutant || !dropped.contains(&omission.name)
        });
    }

    /// Makes each mutant whose killers are unknown unmeasured. Once tests are dropped, its killers
    /// may be gone.
    pub fn forget_unknown_killers(&mut self) {
        for mutant in &mut self.mutants {
            if mutant.viability.lacks_killers() {
                mutant.viability = Viability::Unmeasured;
            }
        }
    }

    /// Turns each kill that the rule does not count into a pass. A mutant of which only such a kill
    /// is known, and not what the other tests made of it, becomes unmeasured.
    pub fn count_only(&mut self, rule: KillRule) {
        for mutant in &mut self.mutants {
            let outcome = match mutant.viability {
                Viability::Crashed => Outcome::Crashed,
                Viability::TimedOut => Outcome::Timeout,
                _ => continue,
            };
            if !rule.counts(outcome) {
                mutant.viability = Viability::Unmeasured;
            }
        }
        for cell in &mut self.cells {
            if cell.outcome.is_kill() && !rule.counts(cell.outcome) {
                cell.outcome = Outcome::Passed;
            }
        }
    }

    /// Credits each mutant to one killer in each group of tests, the one with the lowest rank. The
    /// other killers pass, and still reach the mutant. Both slices have an entry for each test.
    pub fn credit_first_killers(&mut self, groups: &[usize], ranks: &[usize]) {
        let key = |mutant: MutantId, test: TestId| (mutant, groups[test.0 as usize]);
        let mut lowest = HashMap::new();
        for cell in self.cells.iter().filter(|cell| cell.outcome.is_kill()) {
            let rank = ranks[cell.test.0 as usize];
            let first = lowest.entry(key(cell.mutant, cell.test)).or_insert(rank);
            *first = rank.min(*first);
        }
        for cell in self.cells.iter_mut().filter(|cell| cell.outcome.is_kill()) {
            if lowest[&key(cell.mutant, cell.test)] != ranks[cell.test.0 as usize] {
                cell.outcome = Outcome::Passed;
            }
        }
    }
}

/// Keeps some items, and returns the new position of each former one.
fn retain_and_renumber<T>(
    items: &mut Vec<T>,
    mut is_kept: impl FnMut(&T) -> bool,
) -> Vec<Option<u32>> {
    let (mut places, mut next) = (Vec::new(), 0);
    items.retain(|item| {
        let stays = is_kept(item);
        places.push(stays.then_some(next));
        next += u32::from(stays);
        stays
    });
    places
}

/// Moves a position to its new place. Returns whether it has one.
fn renumber(position: &mut u32, places: &[Option<u32>]) -> bool {
    let place = places[*position as usize];
    *position = place.unwrap_or(*position);
    place.is_some()
}
