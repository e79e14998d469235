//! What a producer is asked to measure.

use lab_model::{KillMatrix, MutantId, OperatorSet, Shard, Viability};
use serde::{Deserialize, Serialize};

/// A verification checks one mutant that does not compile for this many that do.
const VIABLE_PER_UNVIABLE: usize = 5;

/// The settings that decide which program states are recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StateSettings {
    /// How many levels of fields and elements of a value are hashed into a state.
    pub depth: u32,
    /// How many distinct states are kept for each test and line.
    pub cap: u32,
    /// Whether fields are traced even in a subject that stores no cell and no callback.
    #[serde(default, rename = "fields", skip_serializing_if = "std::ops::Not::not")]
    pub traces_fields: bool,
}

/// The settings that decide which mutants there are, and which tests run on them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KillSettings {
    /// The mutation operators that make the mutants.
    pub operators: OperatorSet,
    /// How much of the kill matrix is filled.
    pub effort: Effort,
}

/// How much of the kill matrix is filled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effort {
    /// The mutants are only compiled, and no test runs on them.
    List,
    /// The tests run only on the unchanged code, to find the mutants that infect the
    /// state (weak kills).
    Infections,
    /// Tests run on each mutant until one kills it, those with the fewest calls and
    /// iterations first.
    FirstKill,
    /// Tests run only on the mutants that a verification picks.
    Sample(Sample),
    /// The verdict of every test on every mutant is found.
    Matrix,
}

/// Which of a project's mutants are listed and tested. The default is all of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scope {
    /// Only the mutants on changed lines are listed.
    pub changes: Option<Changes>,
    /// Only the mutant with this id is listed, wherever it lies.
    pub mutant: Option<String>,
    /// All mutants are listed, but tests run only on those of this shard.
    pub shard: Option<Shard>,
}

/// The source of the diff that limits mutation to changed lines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Changes {
    /// The text of a unified diff whose new side is the subject as it is.
    Diff(String),
    /// All that differs from the merge base of this git revision and the current branch.
    Since(String),
}

/// A seeded choice of the mutants that a verification checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sample {
    /// How many mutants that compile are chosen; `usize::MAX` for all.
    pub count: usize,
    /// The seed of the random sample. The same seed picks the same mutants.
    pub seed: u64,
}

impl Sample {
    /// All mutants in the seeded order in which they are sampled. Adding one does not
    /// reorder the others.
    pub fn order(&self, matrix: &KillMatrix) -> Vec<MutantId> {
        let mut ids: Vec<MutantId> = matrix.mutant_ids().collect();
        ids.sort_by_cached_key(|id| {
            let name = &matrix.mutants[id.0 as usize].id;
            *blake3::hash(format!("{} {name}", self.seed).as_bytes()).as_bytes()
        });
        ids
    }

    /// The sampled mutants, which a verification checks, sorted.
    pub fn choose(&self, matrix: &KillMatrix) -> Vec<MutantId> {
        let ids = self.order(matrix);
        let with = |viability| {
            ids.iter()
                .filter(move |id| matrix.mutants[id.0 as usize].viability == viability)
        };
        let viable = with(Viability::Viable).take(self.count);
        let unviable = with(Viability::Unviable).take(self.count.div_ceil(VIABLE_PER_UNVIABLE));
        let mut chosen: Vec<MutantId> = viable.chain(unviable).copied().collect();
        chosen.sort();
        chosen
    }
}
