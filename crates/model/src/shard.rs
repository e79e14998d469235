//! Parts of a kill matrix that can be measured apart, and their union.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{KillMatrix, Omitted, Viability};

/// One of several parts, written `K/N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    count: u32,
    index: u32,
}

impl Shard {
    /// The most parts.
    pub const MAX_COUNT: u32 = 10_000;

    /// Every shard of so many.
    pub fn all(count: u32) -> impl Iterator<Item = Self> {
        (0..count).map(move |index| Self { count, index })
    }

    /// Counts from 0.
    pub fn index(self) -> u32 {
        self.index
    }

    /// How many shards there are.
    pub fn count(self) -> u32 {
        self.count
    }

    /// Items are dealt in turn. Neighbouring mutants cost about the same, so the parts do too.
    pub fn part_of<T>(self, items: Vec<T>) -> Vec<T> {
        let own = items.into_iter().skip(self.index as usize);
        own.step_by(self.count as usize).collect()
    }
}

/// The whole matrix, from parts that list the same mutants. Its pool is the tests that all could
/// use; each part names in its omissions those that it could not. Its inputs are those of all parts.
pub fn join_shards(parts: Vec<KillMatrix>) -> Option<KillMatrix> {
    let mut pool = parts.first()?.tests.clone();
    pool.retain(|name| parts.iter().all(|it| it.tests.binary_search(name).is_ok()));
    let confinement = joined_confinement(&parts);
    let mut parts = parts.into_iter().map(|it| it.with_pool(pool.clone()));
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
        let new = part
            .omissions
            .into_iter()
            .filter(|it| whole.omissions.binary_search(it).is_err());
        whole.omissions.extend(new.collect::<Vec<_>>());
        whole.omissions.sort();
    }
    whole
        .omissions
        .retain(|omission| omission.kind != Omitted::Mutant || !settled.contains(&omission.name));
    whole.cells.sort();
    whole.confinement = confinement;
    Some(whole)
}

/// Shards from different machines may have been confined in different ways. Each way is named.
fn joined_confinement(parts: &[KillMatrix]) -> Option<String> {
    let names = parts.iter().filter_map(|part| part.confinement.as_deref());
    let names = Vec::from_iter(BTreeSet::from_iter(names));
    (!names.is_empty()).then(|| names.join(", "))
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text
            .split_once('/')
            .map(|(index, count)| (index.parse(), count.parse()));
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
