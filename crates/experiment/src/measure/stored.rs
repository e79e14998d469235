//! Finds stored measurements by what they were made from, with no look at the subject's code.

use lab_model::{Coverage, KillMatrix, Measurement};
use lab_producer::{KillSettings, StateSettings};
use lab_store::{Key, Store};
use serde::Deserialize;

use super::measured::{Measured, Stored, identity_in, provenance_of_parts};
use crate::failure::Failure;

/// Loads a subject's stored measurement, of the code with this `digest` or else of any. Its states
/// may have a higher cap than is asked for, as a sweep may have needed that.
pub fn load_stored(
    store: &Store,
    name: &str,
    digest: Option<&str>,
    states: StateSettings,
    outcomes: KillSettings,
) -> Result<Option<Measured>, Failure> {
    let is_enough =
        |stored: StateSettings| stored.depth == states.depth && stored.cap >= states.cap;
    let fits = |key: &Key| {
        digest.is_none_or(|digest| key.subject_digest == digest)
            && StateSettings::deserialize(&key.settings).is_ok_and(is_enough)
    };
    let Some(states_key) = store.list::<Coverage>(Some(name))?.into_iter().find(fits) else {
        return Ok(None);
    };
    let outcomes_key = Key {
        settings: serde_json::json!(outcomes),
        ..states_key.clone()
    };
    let coverage: Option<Coverage> = store.load(&states_key)?;
    let coverage = coverage.filter(|coverage| coverage.cap >= states.cap);
    let Some((coverage, kills)) = coverage.zip(store.load(&outcomes_key)?) else {
        return Ok(None);
    };
    let identity = identity_in(&states_key);
    Ok(Some(Measured {
        name: name.into(),
        provenance: provenance_of_parts(name, &identity, states, outcomes),
        identity,
        measurement: Measurement::new(coverage, kills),
        states: Stored::new::<Coverage>(store, &states_key, true),
        outcomes: Stored::new::<KillMatrix>(store, &outcomes_key, true),
    }))
}
