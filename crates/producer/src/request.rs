//! What a producer is asked to measure.

use lab_model::{KillMatrix, MutantId, OperatorSet, Shard, Viability};
use serde::{Deserialize, Serialize};

/// One unviable mutant is checked for this many viable ones.
const VIABLE_PER_UNVIABLE: usize = 5;

/// What the states of a subject depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StateSettings {
    /// How many levels of fields and elements are hashed.
    pub depth: u32,
    /// How many distinct states are kept for each test and line.
    pub cap: u32,
}

/// What the kill matrix of a subject depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KillSettings {
    /// The operators.
    pub operators: OperatorSet,
    /// How much of the matrix is filled.
    pub effort: Effort,
}

/// How much of the matrix is filled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effort {
    /// None: mutants are only compiled.
    List,
    /// None: the tests run only unchanged, which shows the mutants that would change a value.
    Infections,
    /// Each mutant's cells up to its first kill, the tests with the fewest steps first.
    FirstKill,
    /// The cells of the mutants that a verification picks.
    Sample(Sample),
    /// All of it.
    Matrix,
}

/// The part of the matrix that is wanted; by default, all of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scope {
    /// Only the mutants on changed lines are listed.
    pub changes: Option<Changes>,
    /// Only the mutant with this id is listed, wherever it lies.
    pub mutant: Option<String>,
    /// All mutants are listed, and only those of this shard have cells.
    pub shard: Option<Shard>,
}

/// Which code is new.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Changes {
    /// The text of a unified diff whose new side is the subject as it is.
    Diff(String),
    /// All that differs from where this git revision and the current branch meet.
    Since(String),
}

/// Which mutants are checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sample {
    /// How many viable ones; `usize::MAX` for all mutants.
    pub count: usize,
    /// The same seed picks the same ones.
    pub seed: u64,
}

impl Sample {
    /// All mutants, in the order of choice. Adding or removing one does not move the others.
    pub fn order(&self, matrix: &KillMatrix) -> Vec<MutantId> {
        let mut ids: Vec<MutantId> = matrix.mutant_ids().collect();
        ids.sort_by_cached_key(|id| {
            let name = &matrix.mutants[id.0 as usize].id;
            *blake3::hash(format!("{} {name}", self.seed).as_bytes()).as_bytes()
        });
        ids
    }

    /// The mutants that are checked, sorted.
    pub fn choose(&self, matrix: &KillMatrix) -> Vec<MutantId> {
        let ids = self.order(matrix);
        let those = |viability| {
            ids.iter()
                .filter(move |id| matrix.mutants[id.0 as usize].viability == viability)
        };
        let viable = those(Viability::Viable).take(self.count);
        let unviable = those(Viability::Unviable).take(self.count.div_ceil(VIABLE_PER_UNVIABLE));
        let mut chosen: Vec<MutantId> = viable.chain(unviable).copied().collect();
        chosen.sort();
        chosen
    }
}
