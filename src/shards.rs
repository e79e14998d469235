//! Finds stored shards, and joins them into a measurement.

use std::collections::BTreeMap;
use std::path::PathBuf;

use lab_model::{Coverage, KillMatrix, Measurement, Mutant, Shard, Viability, join_shards};
use lab_producer::KillSettings;
use lab_producer::{Identity, StateSettings};
use lab_store::{Provenance, ShardOutcomes, Store};
use serde::{Deserialize, Serialize};

use crate::failure::Failure;
use crate::laboratory::{Measured, provenance};
use crate::reuse::save_unless_stored;
use crate::terminal;

/// How many missing shards an error names.
const NAMED: usize = 20;

/// What a stored shard depends on. The first shard of a subject comes with its states.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShardSettings {
    pub states: StateSettings,
    pub outcomes: KillSettings,
    pub shard: Shard,
}

/// A shard in an output folder.
pub struct Found {
    pub root: PathBuf,
    pub identity: Identity,
    pub settings: ShardSettings,
}

/// What a whole set of shards makes.
pub struct Joined {
    name: String,
    identity: Identity,
    settings: ShardSettings,
    coverage: Coverage,
    kills: KillMatrix,
}

/// The shards in these folders, by subject.
pub fn find(roots: &[PathBuf]) -> Result<BTreeMap<String, Vec<Found>>, Failure> {
    let mut subjects: BTreeMap<String, Vec<Found>> = BTreeMap::new();
    for root in roots {
        let stored = Store::at(root).list::<ShardOutcomes>(None)?;
        if stored.is_empty() {
            return Err(Failure::input(format!(
                "{} holds no shard; name the folders that `lab measure --shard` got as --out",
                root.display()
            )));
        }
        for Provenance {
            subject,
            subject_digest: digest,
            toolchain,
            settings,
        } in stored
        {
            let settings = ShardSettings::deserialize(&settings).map_err(|error| {
                let root = root.display();
                Failure::input(format!(
                    "{root} holds a shard of {subject} with unknown settings: {error}; upgrade lab"
                ))
            })?;
            subjects.entry(subject).or_default().push(Found {
                root: root.clone(),
                identity: Identity { digest, toolchain },
                settings,
            });
        }
    }
    Ok(subjects)
}

/// Checks and reads the shards of one subject.
pub fn join(name: &str, shards: &mut [Found]) -> Result<Joined, Failure> {
    shards.sort_by_key(|it| it.settings.shard.index());
    check_set(shards).map_err(|fault| Failure::input(fault).about(name))?;
    let first = &shards[0];
    let key = provenance(name, &first.identity, &first.settings.states);
    let coverage: Coverage = Store::at(&first.root)
        .load(&key)?
        .ok_or_else(|| first.lacks(name, "states"))?;
    let mut parts: Vec<KillMatrix> = Vec::new();
    for it in &*shards {
        let part = Store::at(&it.root).load(&it.key(name))?;
        let ShardOutcomes(part) = part.ok_or_else(|| it.lacks(name, "outcomes"))?;
        // The viability of a mutant can differ, as only its own shard builds its plain edit.
        let edit = |mutant: &Mutant| Mutant {
            viability: Viability::Viable,
            ..mutant.clone()
        };
        let is_alike = |first: &KillMatrix| {
            first
                .mutants
                .iter()
                .map(edit)
                .eq(part.mutants.iter().map(edit))
        };
        if !parts.first().is_none_or(is_alike) {
            return Err(Failure::input(mismatch(it, first, "list of mutants")).about(name));
        }
        parts.push(part);
    }
    let kills = join_shards(parts).expect("there is a shard");
    if let Some(input) = kills.inputs.disputed() {
        terminal::warn(&format!(
            "{name}: {input} was not the same for all shards, so their outcomes may not fit together"
        ));
    }
    Ok(Joined {
        name: name.into(),
        identity: first.identity.clone(),
        settings: first.settings,
        kills,
        coverage,
    })
}

impl Joined {
    /// Stores both halves where a run without shards would.
    pub fn save(self, store: &Store) -> Result<Measured, Failure> {
        let states = provenance(&self.name, &self.identity, &self.settings.states);
        let outcomes = provenance(&self.name, &self.identity, &self.settings.outcomes);
        let states = save_unless_stored(store, &states, &self.coverage)?;
        let outcomes = save_unless_stored(store, &outcomes, &self.kills)?;
        Ok(Measured {
            name: self.name,
            identity: self.identity,
            measurement: Measurement::new(self.coverage, self.kills),
            halves: [states, outcomes],
        })
    }
}

fn check_set(shards: &[Found]) -> Result<(), String> {
    // Of two sorts, the rarer is taken for the odd one.
    let peers = |one: &Found| {
        shards
            .iter()
            .filter(|it| it.difference(one).is_none())
            .count()
    };
    let usual = shards
        .iter()
        .rev()
        .max_by_key(|it| peers(it))
        .expect("there is a shard");
    if let Some((odd, what)) = shards
        .iter()
        .find_map(|it| Some((it, it.difference(usual)?)))
    {
        return Err(mismatch(odd, usual, what));
    }
    if let Some([one, other]) = shards
        .array_windows()
        .find(|[a, b]| a.settings.shard == b.settings.shard)
    {
        let (shard, one, other) = (one.settings.shard, one.root.display(), other.root.display());
        return Err(format!(
            "shard {shard} is repeated, in {one} and in {other}; give it once"
        ));
    }
    let is_missing = |shard: &Shard| !shards.iter().any(|it| it.settings.shard == *shard);
    let missing: Vec<String> = Shard::all(usual.settings.shard.count())
        .filter(is_missing)
        .map(String::from)
        .collect();
    let fix = "name the folder of every `lab measure --shard`";
    match &missing[..] {
        [] => Ok(()),
        [only] => Err(format!("shard {only} is missing; {fix}")),
        _ => {
            let more = if missing.len() > NAMED {
                " and more"
            } else {
                ""
            };
            let named = missing[..missing.len().min(NAMED)].join(", ");
            Err(format!("shards {named}{more} are missing; {fix}"))
        }
    }
}

fn mismatch(odd: &Found, usual: &Found, what: &str) -> String {
    let place = |it: &Found| format!("shard {} in {}", it.settings.shard, it.root.display());
    format!(
        "{} does not match {}: it has another {what}; remove it, and measure it as the others were",
        place(odd),
        place(usual)
    )
}

impl Found {
    pub fn key(&self, name: &str) -> Provenance {
        provenance(name, &self.identity, &self.settings)
    }

    fn difference(&self, other: &Self) -> Option<&'static str> {
        let (own, others) = (self.settings, other.settings);
        Some(match () {
            _ if own.shard.count() != others.shard.count() => "number of shards",
            _ if own.outcomes != others.outcomes => "set of operators",
            _ if own.states != others.states => "depth or cap",
            _ if self.identity.toolchain != other.identity.toolchain => "toolchain",
            _ if self.identity != other.identity => {
                "version of the code, selection or set of compiler flags"
            }
            _ => return None,
        })
    }

    fn lacks(&self, name: &str, what: &str) -> Failure {
        let (shard, root) = (self.settings.shard, self.root.display());
        Failure::input(format!(
            "{name}: the {what} of shard {shard} are missing from {root}; copy the whole folder"
        ))
    }
}
