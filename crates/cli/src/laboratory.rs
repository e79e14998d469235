//! Measures a subject, unless its measurement is stored.

use std::path::PathBuf;

use lab_model::Measurement;
use lab_rust_producer::{Effort, Identity, KillSettings, Preset, StateSettings, Subject, Workshop};
use lab_store::{Half, Provenance, Store};
use serde::Serialize;

use crate::account;
use crate::failure::Failure;
use crate::terminal::Bar;

pub struct Measured {
    pub name: String,
    pub identity: Identity,
    pub measurement: Measurement,
    /// The states, and then the outcomes.
    pub halves: [Stored; 2],
}

/// A half of a measurement in the store.
#[derive(Serialize)]
pub struct Stored {
    pub folder: String,
    pub reused: bool,
}

/// Works on a subject under a progress bar, and names the subject if that fails.
pub fn with_workshop<T>(
    subject: &str,
    work: impl FnOnce(&Workshop) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let workshop = Workshop {
        cache: cache(),
        is_output: lab_store::is_ours,
        progress: &Bar::new(subject),
    };
    work(&workshop).map_err(|failure| failure.about(subject))
}

/// Measures each subject, and reports what was left out. `check_pool` sees the number of tests,
/// for the first time before any mutant is built.
pub fn measure_all(
    store: &Store,
    subjects: &[Subject],
    settings: (StateSettings, Preset),
    check_pool: impl Fn(usize) -> Result<(), Failure>,
) -> Result<Vec<Measured>, Failure> {
    let measure = |subject: &Subject| {
        let measured = measure(store, subject, settings, &check_pool)?;
        let (coverage, kills) = (
            measured.measurement.coverage(),
            measured.measurement.kills(),
        );
        account::report(&subject.name, &account::joined(coverage, kills));
        check_pool(measured.measurement.pool().len()).map_err(|it| it.about(&subject.name))?;
        Ok(measured)
    };
    subjects.iter().map(measure).collect()
}

fn measure(
    store: &Store,
    subject: &Subject,
    (states, operators): (StateSettings, Preset),
    check_pool: impl FnOnce(usize) -> Result<(), Failure>,
) -> Result<Measured, Failure> {
    with_workshop(&subject.name, |workshop| {
        let identity = workshop.identify(subject)?;
        let unchanged = || match workshop.identify(subject)? == identity {
            true => Ok(()),
            false => Err(Failure::input(
                "it changed while it was measured; run the command again",
            )),
        };
        let key = provenance(&subject.name, &identity, &states);
        let (coverage, stored_states) = reuse(
            store,
            &key,
            || Ok(workshop.observe(subject, &states)?),
            unchanged,
        )?;
        check_pool(coverage.tests.len())?;
        let effort = Effort::Matrix;
        let settings = KillSettings { operators, effort };
        let key = provenance(&subject.name, &identity, &settings);
        let (kills, stored_kills) = reuse(
            store,
            &key,
            || Ok(workshop.mutate(subject, &settings)?),
            unchanged,
        )?;
        Ok(Measured {
            name: subject.name.clone(),
            identity,
            measurement: Measurement::new(coverage, kills),
            halves: [stored_states, stored_kills],
        })
    })
}

pub fn provenance(name: &str, identity: &Identity, settings: &impl Serialize) -> Provenance {
    Provenance {
        subject: name.into(),
        subject_digest: identity.digest.clone(),
        toolchain: identity.toolchain.clone(),
        settings: serde_json::json!(settings),
    }
}

fn reuse<H: Half>(
    store: &Store,
    key: &Provenance,
    measure: impl FnOnce() -> Result<H, Failure>,
    check_unchanged: impl FnOnce() -> Result<(), Failure>,
) -> Result<(H, Stored), Failure> {
    let folder = store.folder::<H>(key).display().to_string();
    let (half, reused) = match store.load(key)? {
        Some(half) => (half, true),
        None => (measure()?, false),
    };
    if !reused {
        check_unchanged()?;
        store.save(key, &half)?;
    }
    Ok((half, Stored { folder, reused }))
}

fn cache() -> PathBuf {
    let variable = |name| {
        std::env::var_os(name)
            .filter(|it| !it.is_empty())
            .map(PathBuf::from)
    };
    let shared = variable("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
    variable("LAB_CACHE").unwrap_or_else(|| shared.unwrap_or_else(std::env::temp_dir).join("lab"))
}
