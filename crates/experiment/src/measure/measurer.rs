//! Measures a subject, unless its measurement is stored.

use std::path::Path;

use lab_model::{Coverage, KillMatrix, Measurement, Omission, OperatorSet, Shard};
use lab_producer::{Effort, KillSettings, Sample, Scope, Shortcut, StateSettings, Subject};
use lab_store::{ShardOutcomes, Store, StoredPart};
use serde::Serialize;

use super::catalog::Wanted;
use super::measured::{IdentifiedSubject, Measured, MeasuredShard, Stored, provenance_of_parts};
use super::reuse::Reuse;
use super::shards::ShardSettings;
use super::stored::load_subject;
use crate::definition::{Experiment, Settings};
use crate::failure::Failure;
use crate::host::Host;

/// Measures the program states and kill matrices of subjects, or reuses those in an output folder.
#[derive(Clone)]
pub struct Measurer<'a> {
    pub(crate) host: &'a Host,
    pub(crate) reuse: Reuse,
    pub(crate) states: StateSettings,
    pub(crate) outcomes: KillSettings,
    /// What is taken from a subject that is a stored measurement.
    pub wanted: Wanted,
    without: Vec<Shortcut>,
}

/// Returns the settings that run every test on each mutant that it reaches. Only such a matrix is stored.
pub fn whole_matrix(operators: OperatorSet) -> KillSettings {
    let effort = Effort::Matrix;
    KillSettings { operators, effort }
}

impl<'a> Measurer<'a> {
    /// Makes a measurer with the experiment's settings that reuses results in `out` and stores
    /// nothing. The optimisations in `without` are turned off.
    pub fn reading(
        host: &'a Host,
        experiment: &Experiment,
        out: &Path,
        without: Vec<Shortcut>,
    ) -> Result<Self, Failure> {
        let reuse = Reuse {
            store: Store::at(out),
            reporter: host.reporter,
            saves: false,
            is_on: !without.contains(&Shortcut::Reuse),
            just_stored: Default::default(),
        };
        let settings = experiment.settings();
        let states = experiment.states_at(settings.depth)?;
        let outcomes = whole_matrix(settings.operators);
        Ok(Self {
            host,
            reuse,
            states,
            outcomes,
            wanted: Wanted::by(experiment)?,
            without,
        })
    }

    /// Makes a measurer like [`Self::reading`] that also stores what it measures in `out`.
    pub fn saving(
        host: &'a Host,
        experiment: &Experiment,
        out: &Path,
        without: Vec<Shortcut>,
    ) -> Result<Self, Failure> {
        Store::open(out)?;
        let mut measurer = Self::reading(host, experiment, out, without)?;
        measurer.reuse.saves = true;
        Ok(measurer)
    }

    /// The output folder, in which measurements and suite files are stored.
    pub fn store(&self) -> &Store {
        &self.reuse.store
    }

    /// Calls `work` with the subject and the digest of its code, under a progress bar.
    pub fn with_subject<T>(
        &self,
        subject: &Subject,
        work: impl FnOnce(IdentifiedSubject) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        self.host.with_subject(subject, &self.without, |open| {
            work(IdentifiedSubject::new(open)?)
        })
    }

    /// Measures a project as [`Self::measure`] does, or loads a subject that is a stored
    /// measurement.
    pub fn measure_or_load(
        &self,
        subject: &Subject,
        check_pool: impl Fn(&Coverage, &[Omission]) -> Result<(), Failure>,
    ) -> Result<Measured, Failure> {
        let Some(measured) = load_subject(self.host, subject, &self.wanted)? else {
            return self.with_subject(subject, |identified| self.measure(&identified, check_pool));
        };
        self.host
            .reporter
            .omissions(&measured.name, &measured.omissions());
        check_pool(
            measured.measurement.coverage(),
            &measured.omissions_and_dropped_tests(),
        )
        .map_err(|failure| failure.about(&subject.name))?;
        Ok(measured)
    }

    /// Makes a measurer for a variant of the experiment, which has these settings.
    pub(crate) fn varied(
        &self,
        experiment: &Experiment,
        settings: &Settings,
    ) -> Result<Self, Failure> {
        Ok(Self {
            states: experiment.states_at(settings.depth)?,
            outcomes: whole_matrix(settings.operators),
            wanted: Wanted::by_variant(experiment, settings)?,
            ..self.clone()
        })
    }

    /// Measures a subject, and reports what was left out. `check_pool` may refuse the subject's
    /// tests. It is called before any mutant is built, and again with the final pool.
    pub fn measure(
        &self,
        subject: &IdentifiedSubject,
        check_pool: impl Fn(&Coverage, &[Omission]) -> Result<(), Failure>,
    ) -> Result<Measured, Failure> {
        let measured = self.measure_quietly(subject, &check_pool)?;
        let omissions = measured.omissions();
        self.host.reporter.omissions(&measured.name, &omissions);
        check_pool(measured.measurement.coverage(), &omissions)?;
        Ok(measured)
    }

    /// Measures one shard of a subject's kill matrix. The first shard also measures the states.
    pub fn measure_shard(&self, subject: &Subject, shard: Shard) -> Result<MeasuredShard, Failure> {
        self.with_subject(subject, |identified| {
            let states = if shard.index() == 0 {
                Some(self.observe(&identified)?.1)
            } else {
                None
            };
            let scope = Scope {
                shard: Some(shard),
                ..Scope::default()
            };
            let mutate = || {
                Ok(ShardOutcomes(
                    identified.project()?.mutate(&self.outcomes, &scope)?,
                ))
            };
            let (ShardOutcomes(part), outcomes) =
                self.part(&identified, &self.shard_settings(shard), mutate)?;
            self.host.reporter.omissions(&subject.name, &part.omissions);
            Ok(MeasuredShard {
                subject: subject.name.clone(),
                provenance: provenance_of_parts(
                    &subject.name,
                    &identified.identity,
                    self.states,
                    self.outcomes,
                ),
                pairs: part.cells.len(),
                confinement: part.confinement,
                shard,
                states,
                outcomes,
            })
        })
    }

    /// Returns the measurement that `lab verify` checks. Its kill matrix is the first one stored
    /// for the `preferred` operator sets. If none is, only a sample of the mutants of `fresh` is
    /// run.
    pub fn to_verify(
        &self,
        subject: &IdentifiedSubject,
        preferred: &[OperatorSet],
        fresh: OperatorSet,
        sample: Sample,
    ) -> Result<(Coverage, KillMatrix, Stored), Failure> {
        let observe = || Ok(subject.project()?.observe(&self.states)?);
        let (coverage, _) =
            self.reuse
                .stored_or_fresh(subject, &[self.states], &self.states, observe)?;
        let reusable = Vec::from_iter(preferred.iter().copied().map(whole_matrix));
        let fresh = KillSettings {
            operators: fresh,
            effort: Effort::Sample(sample),
        };
        let mutate = || Ok(subject.project()?.mutate(&fresh, &Scope::default())?);
        let (matrix, stored) = self
            .reuse
            .stored_or_fresh(subject, &reusable, &fresh, mutate)?;
        Ok((coverage, matrix, stored))
    }

    /// Measures a subject again for a variant of a sweep, and reports only the new omissions. Fails
    /// if the usable tests differ, as the same seed would then draw other suites.
    pub(crate) fn measure_again(
        &self,
        subject: &Subject,
        earlier: &Measured,
    ) -> Result<Measured, Failure> {
        let measured = match load_subject(self.host, subject, &self.wanted)? {
            Some(stored) => stored,
            None => self.with_subject(subject, |identified| {
                self.measure_quietly(&identified, |_, _| Ok(()))
            })?,
        };
        let (mut new, known) = (measured.omissions(), earlier.omissions());
        new.retain(|omission| known.binary_search(omission).is_err());
        self.host.reporter.omissions(&subject.name, &new);
        let fault = if measured.identity.digest != earlier.identity.digest {
            "the variants of the sweep are measurements of different code; measure it again"
        } else if measured.measurement.pool() != earlier.measurement.pool() {
            "its usable tests differ between the variants of the sweep; skip those that are flaky"
        } else {
            return Ok(measured);
        };
        Err(Failure::input(fault).about(&subject.name))
    }

    pub(crate) fn shard_settings(&self, shard: Shard) -> ShardSettings {
        let (states, outcomes) = (self.states, self.outcomes);
        ShardSettings {
            states,
            outcomes,
            shard,
        }
    }

    fn measure_quietly(
        &self,
        subject: &IdentifiedSubject,
        check_pool: impl Fn(&Coverage, &[Omission]) -> Result<(), Failure>,
    ) -> Result<Measured, Failure> {
        let (coverage, states) = self.observe(subject)?;
        check_pool(&coverage, &coverage.omissions)?;
        let mutate = || {
            Ok(subject
                .project()?
                .mutate(&self.outcomes, &Scope::default())?)
        };
        let (kills, outcomes) = self.part(subject, &self.outcomes, mutate)?;
        let name = &subject.open.subject.name;
        Ok(Measured {
            name: name.clone(),
            provenance: provenance_of_parts(name, &subject.identity, self.states, self.outcomes),
            identity: subject.identity.clone(),
            measurement: Measurement::new(coverage, kills),
            states: Some(states),
            outcomes: Some(outcomes),
            given_as: None,
            dropped_tests: Vec::new(),
            filters: Vec::new(),
        })
    }

    fn observe(&self, subject: &IdentifiedSubject) -> Result<(Coverage, Stored), Failure> {
        let observe = || Ok(subject.project()?.observe(&self.states)?);
        self.part(subject, &self.states, observe)
    }

    /// Reuses or measures the program states or kill matrix with these settings. Fails if the
    /// subject is edited meanwhile.
    fn part<Part: StoredPart, Settings: Serialize + Copy>(
        &self,
        subject: &IdentifiedSubject,
        settings: &Settings,
        measure: impl FnOnce() -> Result<Part, Failure>,
    ) -> Result<(Part, Stored), Failure> {
        self.reuse.stored_or_fresh(subject, &[*settings], settings, || {
            let part = measure()?;
            if subject.open.identify()?.digest != subject.identity.digest {
                return Err(Failure::input(
                    "it changed while it was measured; run the command again, and write no log into its folder",
                ));
            }
            Ok(part)
        })
    }
}
