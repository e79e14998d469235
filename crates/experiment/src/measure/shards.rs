//! Finds stored shards, and joins them into a measurement.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use lab_model::{Coverage, KillMatrix, Measurement, Mutant, Shard, Viability, join_shards};
use lab_producer::{Identity, KillSettings, StateSettings};
use lab_store::{Key, ShardOutcomes, Store, StoredPart};
use serde::{Deserialize, Serialize};

use super::measured::{Measured, Stored, identity_in, key_of, provenance_of_parts};
use crate::failure::Failure;
use crate::host::Host;

/// How many missing shards an error names.
const MAX_NAMED: usize = 20;

/// The settings under which a shard of a kill matrix is stored. They include the settings for
/// program states, which the first shard of a subject measures.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShardSettings {
    pub states: StateSettings,
    pub outcomes: KillSettings,
    pub shard: Shard,
}

/// A shard of a kill matrix, found in an output folder.
pub struct FoundShard {
    pub root: PathBuf,
    pub identity: Identity,
    pub settings: ShardSettings,
}

/// A subject's program states and whole kill matrix, assembled from its shards and not yet stored.
pub struct JoinedShards {
    name: String,
    identity: Identity,
    settings: ShardSettings,
    coverage: Coverage,
    kills: KillMatrix,
}

/// Merges the kill matrix shards in these folders into one measurement for each subject, and stores
/// those in `out`. Nothing is written unless the shards of every subject are complete.
pub fn merge(host: &Host, folders: &[PathBuf], out: &Path) -> Result<Vec<Measured>, Failure> {
    let mut joined = Vec::new();
    for (name, mut shards) in find(folders)? {
        joined.push(join(host, &name, &mut shards)?);
    }
    let store = Store::open(out)?;
    joined
        .into_iter()
        .map(|subject| subject.save(&store))
        .collect()
}

/// Lists the shards in these output folders, by the name of their subject.
fn find(roots: &[PathBuf]) -> Result<BTreeMap<String, Vec<FoundShard>>, Failure> {
    let mut subjects: BTreeMap<String, Vec<FoundShard>> = BTreeMap::new();
    for root in roots {
        let (keys, shown) = (Store::at(root).list::<ShardOutcomes>(None)?, root.display());
        if keys.is_empty() {
            return Err(Failure::input(format!(
                "{shown} holds no shard; name the folders that `lab measure --shard` got as --out"
            )));
        }
        for key in keys {
            let (identity, subject) = (identity_in(&key), key.subject);
            let settings = ShardSettings::deserialize(&key.settings).map_err(|error| {
                Failure::input(format!(
                    "{shown} holds a shard of {subject} with unknown settings: {error}; upgrade lab"
                ))
            })?;
            subjects.entry(subject).or_default().push(FoundShard {
                root: root.clone(),
                identity,
                settings,
            });
        }
    }
    Ok(subjects)
}

/// Checks that the shards of one subject fit together, and reads them into one measurement.
pub fn join(host: &Host, name: &str, shards: &mut [FoundShard]) -> Result<JoinedShards, Failure> {
    shards.sort_by_key(|found| found.settings.shard.index());
    check_set(shards).map_err(|fault| Failure::input(fault).about(name))?;
    let first = &shards[0];
    let key = key_of(name, &first.identity, &first.settings.states);
    let coverage = first.load(&key, "states")?;
    let mut parts: Vec<KillMatrix> = Vec::new();
    for found in &*shards {
        let ShardOutcomes(part) = found.load(&found.key(name), "outcomes")?;
        if parts
            .first()
            .is_some_and(|other| !edits(other).eq(edits(&part)))
        {
            return Err(Failure::input(mismatch(found, first, "list of mutants")).about(name));
        }
        parts.push(part);
    }
    let kills = join_shards(parts).expect("there is a shard");
    if let Some(input) = kills.inputs.disputed() {
        host.reporter.warn(&format!(
            "{name}: {input} was not the same for all shards, so their outcomes may not fit together"
        ));
    }
    Ok(JoinedShards {
        name: name.into(),
        identity: first.identity.clone(),
        settings: first.settings,
        kills,
        coverage,
    })
}

/// Lists a shard's mutants without their viability, which only a mutant's own shard may know.
fn edits(part: &KillMatrix) -> impl Iterator<Item = Mutant> {
    part.mutants.iter().map(|mutant| Mutant {
        viability: Viability::Viable,
        ..mutant.clone()
    })
}

impl JoinedShards {
    /// Stores the states and the kill matrix where a run without shards would.
    pub fn save(self, store: &Store) -> Result<Measured, Failure> {
        let states = key_of(&self.name, &self.identity, &self.settings.states);
        let outcomes = key_of(&self.name, &self.identity, &self.settings.outcomes);
        Ok(Measured {
            states: Some(save_unless_stored(store, &states, &self.coverage)?),
            outcomes: Some(save_unless_stored(store, &outcomes, &self.kills)?),
            given_as: None,
            dropped_tests: Vec::new(),
            filters: Vec::new(),
            provenance: provenance_of_parts(
                &self.name,
                &self.identity,
                self.settings.states,
                self.settings.outcomes,
            ),
            name: self.name,
            identity: self.identity,
            measurement: Measurement::new(self.coverage, self.kills),
        })
    }
}

/// Stores states or a kill matrix that were measured elsewhere, unless an equal copy is stored.
fn save_unless_stored<Part: StoredPart + PartialEq>(
    store: &Store,
    key: &Key,
    part: &Part,
) -> Result<Stored, Failure> {
    let is_stored = store.load::<Part>(key)?.as_ref() == Some(part);
    if !is_stored {
        store.save(key, part)?;
    }
    Ok(Stored::new::<Part>(store, key, is_stored))
}

/// Fails unless the sorted shards were measured alike, and each of the set is there exactly once.
fn check_set(shards: &[FoundShard]) -> Result<(), String> {
    // Of two sorts, the rarer is taken for the odd one.
    let peers = |one: &&FoundShard| {
        shards
            .iter()
            .filter(|other| other.difference(one).is_none())
            .count()
    };
    let usual = shards
        .iter()
        .rev()
        .max_by_key(peers)
        .expect("there is a shard");
    for found in shards {
        if let Some(what) = found.difference(usual) {
            return Err(mismatch(found, usual, what));
        }
    }
    for [one, other] in shards.array_windows() {
        if one.settings.shard == other.settings.shard {
            let (shard, one, other) =
                (one.settings.shard, one.root.display(), other.root.display());
            return Err(format!(
                "shard {shard} is repeated, in {one} and in {other}; give it once"
            ));
        }
    }
    let is_missing = |shard: &Shard| !shards.iter().any(|found| found.settings.shard == *shard);
    let all = Shard::all(usual.settings.shard.count());
    let missing = Vec::from_iter(all.filter(is_missing).map(String::from));
    let fix = "name the folder of every `lab measure --shard`";
    match &missing[..] {
        [] => Ok(()),
        [only] => Err(format!("shard {only} is missing; {fix}")),
        _ => {
            let more = if missing.len() > MAX_NAMED {
                " and more"
            } else {
                ""
            };
            let named = missing[..missing.len().min(MAX_NAMED)].join(", ");
            Err(format!("shards {named}{more} are missing; {fix}"))
        }
    }
}

fn mismatch(odd: &FoundShard, usual: &FoundShard, what: &str) -> String {
    let [odd, usual] = [odd, usual]
        .map(|found| format!("shard {} in {}", found.settings.shard, found.root.display()));
    format!(
        "{odd} does not match {usual}: it has another {what}; remove it, and measure it as the others were"
    )
}

impl FoundShard {
    pub fn key(&self, name: &str) -> Key {
        key_of(name, &self.identity, &self.settings)
    }

    /// Names the first thing in which two shards were not measured alike.
    fn difference(&self, other: &Self) -> Option<&'static str> {
        let (own, others) = (self.settings, other.settings);
        if own.shard.count() != others.shard.count() {
            Some("number of shards")
        } else if own.outcomes != others.outcomes {
            Some("set of operators")
        } else if own.states != others.states {
            Some("depth or cap")
        } else if self.identity.toolchain != other.identity.toolchain {
            Some("toolchain")
        } else if self.identity.digest != other.identity.digest {
            Some("version of the code, selection or set of compiler flags")
        } else {
            None
        }
    }

    /// Reads the states or the kill matrix from the shard's output folder. An error calls them
    /// `what`.
    fn load<Part: StoredPart>(&self, key: &Key, what: &str) -> Result<Part, Failure> {
        Store::at(&self.root).load(key)?.ok_or_else(|| {
            let (name, shard, root) = (&key.subject, self.settings.shard, self.root.display());
            Failure::input(format!(
                "{name}: the {what} of shard {shard} are missing from {root}; copy the whole folder"
            ))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each shard is given as `K/N` with its depth.
    #[track_caller]
    fn check(shards: &[(&str, u32)], expected: &str) {
        let found = |&(shard, depth): &(&str, u32)| FoundShard {
            root: "out".into(),
            identity: Identity::default(),
            settings: ShardSettings {
                states: StateSettings {
                    depth,
                    cap: 10,
                    traces_fields: false,
                },
                outcomes: KillSettings {
                    operators: lab_model::OperatorSet::Pit,
                    effort: lab_producer::Effort::Matrix,
                },
                shard: shard.parse().unwrap(),
            },
        };
        let result = check_set(&Vec::from_iter(shards.iter().map(found)));
        let message = result.err().unwrap_or("complete".into());
        assert!(message.starts_with(expected), "{message}");
    }

    #[test]
    fn a_set_has_each_shard_once_and_the_rarer_sort_is_blamed() {
        check(&[("0/2", 3), ("1/2", 3)], "complete");
        check(&[("1/3", 3)], "shards 0/3, 2/3 are missing");
        check(&[("0/2", 3), ("0/2", 3)], "shard 0/2 is repeated");
        check(
            &[("0/3", 1), ("1/3", 3), ("2/3", 3)],
            "shard 0/3 in out does not match shard 1/3",
        );
    }
}
