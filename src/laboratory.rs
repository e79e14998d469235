//! Measures a subject, unless its measurement is stored.

use std::path::PathBuf;

use lab_model::{Coverage, Measurement, Omission, Shard};
use lab_producer::KillSettings;
use lab_producer::Scope;
use lab_producer::{Context, Identity, Shortcut, StateSettings, Subject, inputs};
use lab_store::{Provenance, ShardOutcomes, Store};
use serde::Serialize;

use crate::failure::Failure;
use crate::reuse::{JustStored, Stored};
use crate::shards::ShardSettings;
use crate::terminal::Bar;
use crate::{account, output};
use lab_producer::OpenSubject;

/// How subjects are measured, and where that is stored.
#[derive(Clone)]
pub struct Laboratory {
    pub store: Store,
    /// If not, the store is only read.
    pub saves: bool,
    pub states: StateSettings,
    pub outcomes: KillSettings,
    pub without: Vec<Shortcut>,
    pub just_stored: JustStored,
}

pub struct Measured {
    pub name: String,
    pub identity: Identity,
    pub measurement: Measurement,
    /// The states, and then the outcomes.
    pub halves: [Stored; 2],
}

/// A stored shard.
#[derive(Serialize)]
pub struct MeasuredShard {
    pub subject: String,
    pub shard: Shard,
    pub pairs: usize,
    pub confinement: Option<String>,
    pub states: Option<Stored>,
    pub outcomes: Stored,
}

/// Works on a subject under a progress bar, and names the subject if that fails.
pub fn with_producer<T>(
    subject: &Subject,
    without: &[Shortcut],
    work: impl FnOnce(&OpenSubject) -> Result<T, Failure>,
) -> Result<T, Failure> {
    inputs::start_measuring();
    let context = Context {
        cache: cache(),
        is_output: output::is_ours,
        replaced: None,
        without,
        progress: &Bar::new(&subject.name),
    };
    let open = OpenSubject::new(crate::producer::PRODUCERS, &context, subject)?;
    work(&open).map_err(|failure| failure.about(&subject.name))
}

impl Laboratory {
    /// Measures each subject, and reports what was left out. `check_pool` sees the subject's name,
    /// its tests and its omissions, for the first time before any mutant is built.
    pub fn measure_all(
        &self,
        subjects: &[Subject],
        check_pool: impl Fn(&str, &Coverage, &[Omission]) -> Result<(), Failure>,
    ) -> Result<Vec<Measured>, Failure> {
        let measure = |subject: &Subject| {
            let name = &subject.name;
            let measured = self.measure(subject, |it| check_pool(name, it, &it.omissions))?;
            let omissions = measured.omissions();
            account::report(name, &omissions);
            check_pool(name, measured.measurement.coverage(), &omissions)
                .map_err(|it| it.about(name))?;
            Ok(measured)
        };
        subjects.iter().map(measure).collect()
    }

    /// Measures subjects that were measured with other settings. Their pools must stay the same, or
    /// the suites would not.
    pub fn measure_again(
        &self,
        subjects: &[Subject],
        earlier: &[Measured],
    ) -> Result<Vec<Measured>, Failure> {
        let measure = |(subject, earlier): (&Subject, &Measured)| {
            let measured = self.measure(subject, |_| Ok(()))?;
            let (mut new, known) = (measured.omissions(), earlier.omissions());
            new.retain(|it| known.binary_search(it).is_err());
            account::report(&subject.name, &new);
            let fault = "its usable tests differ between the variants of the sweep; skip those that are flaky";
            match measured.measurement.pool() == earlier.measurement.pool() {
                true => Ok(measured),
                false => Err(Failure::input(fault).about(&subject.name)),
            }
        };
        subjects.iter().zip(earlier).map(measure).collect()
    }

    pub fn measure_shard(&self, subject: &Subject, shard: Shard) -> Result<MeasuredShard, Failure> {
        with_producer(subject, &self.without, |producer| {
            let identity = producer.identify()?;
            let states = (shard.index() == 0).then(|| self.observe(producer, subject, &identity));
            let states = states.transpose()?.map(|(_, stored)| stored);
            let key = provenance(&subject.name, &identity, &self.of_shard(shard));
            let (ShardOutcomes(part), outcomes) = self.stored_or_fresh(subject, &key, || {
                let scope = Scope {
                    shard: Some(shard),
                    ..Scope::default()
                };
                let part = producer.project()?.mutate(&self.outcomes, &scope)?;
                check_unchanged(producer, &identity).map(|()| ShardOutcomes(part))
            })?;
            account::report(&subject.name, &part.omissions);
            Ok(MeasuredShard {
                subject: subject.name.clone(),
                pairs: part.cells.len(),
                confinement: part.confinement,
                shard,
                states,
                outcomes,
            })
        })
    }

    pub fn of_shard(&self, shard: Shard) -> ShardSettings {
        ShardSettings {
            states: self.states,
            outcomes: self.outcomes,
            shard,
        }
    }

    fn measure(
        &self,
        subject: &Subject,
        check_pool: impl FnOnce(&Coverage) -> Result<(), Failure>,
    ) -> Result<Measured, Failure> {
        with_producer(subject, &self.without, |producer| {
            let identity = producer.identify()?;
            let (coverage, states) = self.observe(producer, subject, &identity)?;
            check_pool(&coverage)?;
            let key = provenance(&subject.name, &identity, &self.outcomes);
            let (kills, outcomes) = self.stored_or_fresh(subject, &key, || {
                let kills = producer
                    .project()?
                    .mutate(&self.outcomes, &Scope::default())?;
                check_unchanged(producer, &identity).map(|()| kills)
            })?;
            Ok(Measured {
                name: subject.name.clone(),
                identity,
                measurement: Measurement::new(coverage, kills),
                halves: [states, outcomes],
            })
        })
    }

    fn observe(
        &self,
        producer: &OpenSubject,
        subject: &Subject,
        identity: &Identity,
    ) -> Result<(Coverage, Stored), Failure> {
        let key = provenance(&subject.name, identity, &self.states);
        self.stored_or_fresh(subject, &key, || {
            let coverage = producer.project()?.observe(&self.states)?;
            check_unchanged(producer, identity).map(|()| coverage)
        })
    }
}

impl Measured {
    /// Those of both halves, sorted.
    pub fn omissions(&self) -> Vec<Omission> {
        account::joined(self.measurement.coverage(), self.measurement.kills())
    }
}

pub fn provenance(name: &str, identity: &Identity, settings: &impl Serialize) -> Provenance {
    Provenance {
        subject: name.into(),
        subject_digest: identity.digest.clone(),
        toolchain: identity.toolchain.clone(),
        settings: serde_json::json!(settings),
    }
}

fn check_unchanged(producer: &OpenSubject, identity: &Identity) -> Result<(), Failure> {
    match producer.identify()? == *identity {
        true => Ok(()),
        false => Err(Failure::input(
            "it changed while it was measured; run the command again, and write no log into its folder",
        )),
    }
}

pub fn cache() -> PathBuf {
    let variable = |name| {
        std::env::var_os(name)
            .filter(|it| !it.is_empty())
            .map(PathBuf::from)
    };
    let shared = variable("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
    variable("LAB_CACHE").unwrap_or_else(|| shared.unwrap_or_else(std::env::temp_dir).join("lab"))
}
