//! Whether a real fault is coupled to a mutant (Just et al. 2014).

use std::collections::BTreeSet;

use lab_model::{Fault, Faults, KillMatrix, Mutant, RealFault};
use lab_statistics::Stream;
use serde::Serialize;

/// How many sets of other tests stand in for the triggers of a fault.
const CONTROL_DRAWS: u64 = 500;

/// How one real fault relates to the mutants of the fixed version.
#[derive(Serialize)]
pub struct Coupling {
    /// The id of the fault.
    pub id: String,
    /// The name of the first item whose old code is put back.
    pub function: String,
    /// What the experiment file calls the edit that would make this fault, if anything.
    pub kind: Option<String>,
    /// The number of the fault's triggers in the pool.
    pub triggers: usize,
    /// The coupling to any mutant of the subject.
    pub anywhere: Link,
    /// The coupling to the mutants in the code that the fix changed.
    pub in_fix: Link,
}

/// Whether the triggers of a fault kill one of some mutants that no other test kills.
#[derive(Serialize)]
pub struct Link {
    /// Whether there is such a mutant.
    pub coupled: bool,
    /// The operators of all such mutants.
    pub operators: BTreeSet<String>,
    /// How often as many other tests, drawn at random, have such a mutant. `None` if there are too few.
    pub by_chance: Option<f64>,
}

impl Coupling {
    /// Relates a fault, whose column of the matrix is `column`, to the `mutants` of that matrix.
    pub fn of(
        (fault, column): (&RealFault, &Fault),
        (mutants, matrix): (&Faults, &KillMatrix),
        seed: u64,
    ) -> Self {
        let is_in_fix = |mutant: &Mutant| {
            let mut changes = fault.changes.iter();
            changes.any(|item| {
                item.file == mutant.file && (item.line..=item.end_line).contains(&mutant.line)
            })
        };
        let killed = mutants.filter(|mutant| !mutant.killers.is_clear());
        let near = killed.filter(|own| is_in_fix(&matrix.mutants[own.mutant.0 as usize]));
        let triggers = Vec::from_iter(column.killers.ones());
        Self {
            id: fault.id.clone(),
            function: fault.name().into(),
            kind: None,
            triggers: triggers.len(),
            anywhere: Link::of(&triggers, &killed, matrix, seed),
            in_fix: Link::of(&triggers, &near, matrix, seed),
        }
    }
}

impl Link {
    fn of(triggers: &[usize], mutants: &Faults, matrix: &KillMatrix, seed: u64) -> Self {
        let is_only_theirs = |tests: &[usize], mutant: &Fault| {
            mutant.killers.ones().all(|killer| tests.contains(&killer))
        };
        let mut operators = BTreeSet::new();
        for mutant in mutants.list() {
            if is_only_theirs(triggers, mutant) {
                operators.insert(matrix.mutants[mutant.mutant.0 as usize].operator.clone());
            }
        }
        let mut others = Vec::from_iter(0..mutants.pool_size());
        others.retain(|test| !triggers.contains(test));
        let are_enough = others.len() >= triggers.len();
        let is_coupled = |draw: &u64| {
            Stream::new(seed, "coupling", *draw).shuffle(&mut others);
            let mut all = mutants.list().iter();
            all.any(|mutant| is_only_theirs(&others[..triggers.len()], mutant))
        };
        let by_chance = are_enough
            .then(|| (0..CONTROL_DRAWS).filter(is_coupled).count() as f64 / CONTROL_DRAWS as f64);
        Self {
            coupled: !operators.is_empty(),
            operators,
            by_chance,
        }
    }
}
