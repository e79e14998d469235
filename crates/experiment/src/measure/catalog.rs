//! Chooses among the measurements that a folder holds, with no look at the subject's code.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::Path;

use lab_model::{Coverage, KillMatrix, OperatorSet, Paf};
use lab_store::{FoundPart, ShardOutcomes};

use crate::definition::{Experiment, Settings};
use crate::failure::Failure;

/// What a command wants of one setting of a stored measurement.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wish<T> {
    /// The user has named this value.
    Exactly(T),
    /// This is the command's default, which decides if there are several.
    Preferably(T),
    /// The command does not use the part that has this setting.
    Unneeded,
}

/// Which of the stored states and kill matrices of a subject a command wants.
#[derive(Clone, Copy, Debug)]
pub struct Wanted {
    /// The operators of the kill matrix.
    pub operators: Wish<OperatorSet>,
    /// The depth of the states.
    pub depth: Wish<u32>,
    /// How many states must be kept for each test and line.
    pub cap: u32,
}

/// The stored parts of one subject.
pub(crate) struct Catalog {
    states: Vec<FoundPart>,
    outcomes: Vec<FoundPart>,
    shards: Vec<FoundPart>,
}

/// The parts of one measurement, of which there is at least one.
pub(crate) struct Chosen<'a> {
    pub states: Option<&'a FoundPart>,
    pub outcomes: Option<&'a FoundPart>,
}

impl<T> Wish<T> {
    /// The value that the user has named, or else the default.
    pub fn of(named: Option<T>, default: T) -> Self {
        named.map_or(Self::Preferably(default), Self::Exactly)
    }
}

impl Wanted {
    /// What an experiment wants with its base settings.
    pub(crate) fn by(experiment: &Experiment) -> Result<Self, Failure> {
        Self::by_variant(experiment, &experiment.settings())
    }

    /// What a variant of an experiment wants, which has these settings.
    pub(crate) fn by_variant(
        experiment: &Experiment,
        settings: &Settings,
    ) -> Result<Self, Failure> {
        let base = experiment.settings();
        let operators = Some(settings.operators).filter(|own| *own != base.operators);
        let depth = Some(settings.depth).filter(|own| *own != base.depth);
        Ok(Self {
            operators: Wish::of(operators.or(experiment.operators), base.operators),
            depth: Wish::of(depth.or(experiment.depth), base.depth),
            cap: experiment.states_at(settings.depth)?.cap,
        })
    }

    /// What a command wants that reads no states.
    pub fn kills(operators: Wish<OperatorSet>) -> Self {
        Self {
            operators,
            depth: Wish::Unneeded,
            cap: Paf::default().cap(),
        }
    }
}

impl Catalog {
    /// Lists the parts in a subject's folder. If `path` is the folder of one part, that hides the
    /// others of its kind, and all that were made from other code.
    pub fn read(path: &Path) -> Result<Self, Failure> {
        let folder = lab_store::subject_folder(path);
        let mut this = Self {
            states: FoundPart::all_in::<Coverage>(folder)?,
            outcomes: FoundPart::all_in::<KillMatrix>(folder)?,
            shards: FoundPart::all_in::<ShardOutcomes>(folder)?,
        };
        let mut digest = None;
        for parts in [&mut this.states, &mut this.outcomes] {
            if let Some(named) = parts.iter().find(|part| part.folder == path).cloned() {
                digest = Some(named.key.subject_digest.clone());
                *parts = vec![named];
            }
        }
        if let Some(digest) = digest {
            this.retain_digest(&digest);
        }
        Ok(this)
    }

    /// The name that the subject had when it was measured.
    pub fn subject(&self) -> Option<&str> {
        let first = self
            .outcomes
            .iter()
            .chain(&self.states)
            .chain(&self.shards)
            .next();
        first.map(|part| part.key.subject.as_str())
    }

    /// Forgets the parts that were made from other code than that with this digest.
    pub fn retain_digest(&mut self, digest: &str) {
        for parts in [&mut self.states, &mut self.outcomes] {
            parts.retain(|part| part.key.subject_digest == digest);
        }
    }

    /// Chooses one measurement, or says what is missing, or how to choose among several.
    pub fn choose(&self, wanted: &Wanted) -> Result<Chosen<'_>, Failure> {
        if wanted.operators == Wish::Unneeded && !self.states.is_empty() {
            let states = Some(choose_states(Vec::from_iter(&self.states), wanted)?);
            let outcomes = None;
            return Ok(Chosen { states, outcomes });
        }
        if self.outcomes.is_empty() {
            return Err(Failure::input(if self.shards.is_empty() {
                "it holds no kill matrix; measure the project with `lab measure`"
            } else {
                "it holds only shards of a kill matrix; join them with `lab merge`"
            }));
        }
        let outcomes = one_by(
            Vec::from_iter(&self.outcomes),
            "operators",
            wanted.operators,
        )?;
        let digest = &outcomes.key.subject_digest;
        let alike = self
            .states
            .iter()
            .filter(|part| part.key.subject_digest == *digest);
        let states = match (Vec::from_iter(alike), wanted.depth) {
            (none, Wish::Exactly(depth)) if none.is_empty() => {
                return Err(Failure::input(format!(
                    "it holds no states, so none of depth {depth}; leave the depth out"
                )));
            }
            (none, _) if none.is_empty() => None,
            (some, _) => Some(choose_states(some, wanted)?),
        };
        let outcomes = Some(outcomes);
        Ok(Chosen { states, outcomes })
    }
}

impl Chosen<'_> {
    /// Whether the states, if there are any, are kept up to this number for each test and line.
    pub fn has_cap(&self, cap: u32) -> bool {
        self.states.is_none_or(|part| cap_of(part) >= cap.into())
    }
}

/// How many states a part keeps. One that records no cap has none to count.
fn cap_of(part: &FoundPart) -> u64 {
    part.key.settings["cap"].as_u64().unwrap_or(u64::MAX)
}

fn choose_states<'a>(all: Vec<&'a FoundPart>, wanted: &Wanted) -> Result<&'a FoundPart, Failure> {
    if wanted.depth == Wish::Unneeded {
        return Ok(all[0]);
    }
    let first = one_by(all.clone(), "depth", wanted.depth)?;
    let is_alike = |part: &&FoundPart| {
        part.key.subject_digest == first.key.subject_digest
            && setting(part, "depth") == setting(first, "depth")
    };
    let mut alike = Vec::from_iter(all.into_iter().filter(is_alike));
    // States with traced fields hold all that those without them do.
    alike.sort_by_key(|part| (cap_of(part), part.key.settings["fields"] != true));
    let enough = alike.iter().find(|part| cap_of(part) >= wanted.cap.into());
    Ok(enough.or(alike.last()).copied().unwrap_or(first))
}

/// The first part with the wished value of a setting. All with that value must be of the same code.
fn one_by<'a>(
    mut parts: Vec<&'a FoundPart>,
    key: &str,
    wish: Wish<impl Display>,
) -> Result<&'a FoundPart, Failure> {
    let values = |parts: &[&FoundPart]| {
        Vec::from_iter(BTreeSet::from_iter(
            parts.iter().map(|part| setting(part, key)),
        ))
    };
    if let Wish::Exactly(value) = &wish {
        let stored = values(&parts).join(" and ");
        parts.retain(|part| setting(part, key) == value.to_string());
        if parts.is_empty() {
            return Err(Failure::input(format!(
                "it holds no measurement with --{key} {value}, only with {stored}; \
                 leave that setting out, or measure the project with it"
            )));
        }
    }
    let digest = &parts[0].key.subject_digest;
    if parts.iter().any(|part| part.key.subject_digest != *digest) {
        let lines = String::from_iter(parts.iter().map(|part| describe(part, key)));
        return Err(Failure::input(format!(
            "it holds several measurements, of different code, tests or toolchains; \
             name the folder of one in its place:{lines}"
        )));
    }
    let stored = values(&parts);
    let preferred = match wish {
        Wish::Preferably(value) if stored.len() > 1 => value.to_string(),
        _ => stored[0].clone(),
    };
    let found = parts.iter().find(|part| setting(part, key) == preferred);
    found.copied().ok_or_else(|| {
        Failure::input(format!(
            "it holds several measurements; choose one with --{key} {}",
            stored.join(&format!(" or --{key} "))
        ))
    })
}

fn setting(part: &FoundPart, key: &str) -> String {
    match &part.key.settings[key] {
        serde_json::Value::Null => "a value that is not recorded".into(),
        value => value.as_str().map_or(value.to_string(), String::from),
    }
}

/// A line that tells one part from others.
fn describe(part: &FoundPart, key: &str) -> String {
    let provenance = part.key.provenance();
    let selection = provenance
        .selection_as_keys()
        .filter(|keys| !keys.is_empty());
    let digest = String::from_iter(part.key.subject_digest.chars().take(12));
    let mut facts = vec![
        provenance.subject_and_version(),
        format!("{key} {}", setting(part, key)),
    ];
    facts.extend(selection);
    facts.extend([part.key.toolchain.clone(), format!("digest {digest}")]);
    format!("\n  {}: {}", part.folder.display(), facts.join("; "))
}

#[cfg(test)]
mod tests {
    use lab_store::Key;
    use serde_json::{Value, json};

    use super::*;

    fn part(folder: &str, digest: &str, settings: Value) -> FoundPart {
        let key = Key {
            subject_digest: digest.into(),
            settings,
            ..Key::default()
        };
        let folder = folder.into();
        FoundPart { folder, key }
    }

    fn catalog() -> Catalog {
        Catalog {
            states: vec![
                part("d1", "a", json!({ "depth": 1, "cap": 10 })),
                part("d5-30", "a", json!({ "depth": 5, "cap": 30 })),
                part("d5", "a", json!({ "depth": 5, "cap": 10 })),
            ],
            outcomes: vec![part("all", "a", json!({ "operators": "all" }))],
            shards: Vec::new(),
        }
    }

    fn states(catalog: &Catalog, depth: Wish<u32>, cap: u32) -> Result<String, String> {
        let wanted = Wanted {
            operators: Wish::Preferably(OperatorSet::Pit),
            depth,
            cap,
        };
        let chosen = catalog.choose(&wanted).map_err(|failure| failure.message)?;
        Ok(chosen.states.unwrap().folder.display().to_string())
    }

    #[test]
    fn the_default_decides_among_several_and_the_lowest_cap_that_is_enough() {
        assert_eq!(states(&catalog(), Wish::Preferably(5), 10).unwrap(), "d5");
        assert_eq!(states(&catalog(), Wish::Exactly(5), 20).unwrap(), "d5-30");
    }

    #[test]
    fn what_is_missing_or_ambiguous_is_named_with_the_choices() {
        let check = |catalog: &Catalog, depth, expected: &str| {
            let message = states(catalog, depth, 10).unwrap_err();
            assert!(message.contains(expected), "{message}");
        };
        check(&catalog(), Wish::Exactly(3), "--depth 3, only with 1 and 5");
        check(&catalog(), Wish::Preferably(3), "--depth 1 or --depth 5");
        let mut two = catalog();
        two.outcomes
            .push(part("old", "b", json!({ "operators": "pit" })));
        check(&two, Wish::Exactly(1), "\n  old: ");
    }
}
