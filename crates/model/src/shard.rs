//! Parts of a kill matrix that can be measured apart, and their union.

use std::collections::{BTreeSet, HashSet};
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{KillMatrix, MutantId, Omitted, Viability};

/// One of N parts of a subject's mutants, which can be measured apart. It is written `K/N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    count: u32,
    index: u32,
}

impl Shard {
    /// The largest number of shards that a measurement can be split into.
    pub const MAX_COUNT: u32 = 10_000;

    /// The shards `0/count`, `1/count` and so on.
    pub fn all(count: u32) -> impl Iterator<Item = Self> {
        (0..count).map(move |index| Self { count, index })
    }

    /// The shard's number, counted from 0: the K of `K/N`.
    pub fn index(self) -> u32 {
        self.index
    }

    /// The N of `K/N`: how many shards there are.
    pub fn count(self) -> u32 {
        self.count
    }

    /// Whether a mutant is this shard's: every N-th of those listed, from the K-th on. Neighbouring
    /// mutants cost about the same, so the shards do too.
    pub fn holds(self, mutant: MutantId) -> bool {
        mutant.0 % self.count == self.index
    }

    /// Removes the mutants of the other shards from a matrix, and the omissions that name them.
    pub fn narrow(self, matrix: &mut KillMatrix) {
        let mut others = HashSet::new();
        for (mutant, position) in std::mem::take(&mut matrix.mutants).into_iter().zip(0..) {
            if self.holds(MutantId(position)) {
                matrix.mutants.push(mutant);
            } else {
                others.insert(mutant.id);
            }
        }
        matrix.cells.retain(|cell| self.holds(cell.mutant));
        for cell in &mut matrix.cells {
            cell.mutant.0 /= self.count;
        }
        matrix.omissions.retain(|omission| {
            omission.kind != Omitted::Mutant || !others.contains(&omission.name)
        });
    }
}

/// Joins the matrices of shards, which list the same mutants, into the whole matrix. It has the
/// tests that every shard could use, and the omissions and inputs of all.
pub fn join_shards(parts: Vec<KillMatrix>) -> Option<KillMatrix> {
    let mut pool = parts.first()?.tests.clone();
    pool.retain(|name| {
        parts
            .iter()
            .all(|part| part.tests.binary_search(name).is_ok())
    });
    let confinement = joined_confinement(&parts);
    let mut parts = parts.into_iter().map(|part| part.with_pool(pool.clone()));
    let mut whole = parts.next()?;
    let mut settled = BTreeSet::new();
    for part in parts {
        // Only the shard that holds a mutant builds its plain edit, which may settle its viability.
        for (mutant, other) in whole.mutants.iter_mut().zip(&part.mutants) {
            let before = mutant.viability;
            if other.viability == Viability::Unviable || mutant.viability == Viability::Unmeasured {
                mutant.viability = other.viability;
            }
            if other.viability != mutant.viability || mutant.viability != before {
                settled.insert(mutant.id.clone());
            }
        }
        whole.cells.extend(part.cells);
        whole.inputs.merge(part.inputs);
        let mut new = part.omissions;
        new.retain(|omission| whole.omissions.binary_search(omission).is_err());
        whole.omissions.extend(new);
        whole.omissions.sort();
    }
    whole
        .omissions
        .retain(|omission| omission.kind != Omitted::Mutant || !settled.contains(&omission.name));
    whole.cells.sort();
    whole.confinement = confinement;
    Some(whole)
}

/// Lists the distinct sandbox mechanisms that the shards ran in, which can differ by machine.
fn joined_confinement(parts: &[KillMatrix]) -> Option<String> {
    let names = parts.iter().filter_map(|part| part.confinement.as_deref());
    let names = Vec::from_iter(BTreeSet::from_iter(names));
    (!names.is_empty()).then(|| names.join(", "))
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.split_once('/');
        let numbers = parts.map(|(index, count)| (index.parse(), count.parse()));
        match numbers {
            Some((Ok(index), Ok(count @ 1..=Self::MAX_COUNT))) if index < count => {
                Ok(Self { count, index })
            }
            _ => Err(format!(
                "a shard is K/N, with K from 0 to N - 1 and N up to {}; give one such as 0/4",
                Self::MAX_COUNT
            )),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}
