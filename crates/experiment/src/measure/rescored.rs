//! A measurement as the settings of scoring see it.

use lab_model::{KillMatrix, KillRule, Measurement, Metric, Omission, Omitted, RealFault, TestId};
use serde_json::{Value, json};

use super::measured::Measured;
use crate::definition::Settings;
use crate::failure::Failure;
use crate::host::Host;
use crate::rescoring::{Keep, Whole};

impl Measured {
    /// Applies the settings' filters and rules for kills to each measurement, so that every count
    /// heeds them. A filter must match something in at least one.
    pub fn rescore_all(
        host: &Host,
        all: Vec<Self>,
        settings: &Settings,
    ) -> Result<Vec<Self>, Failure> {
        Self::check_filters(host, &settings.keep, &all)?;
        all.into_iter()
            .map(|measured| measured.rescored(settings))
            .collect()
    }

    /// Applies the settings to one measurement, as [`Self::rescore_all`] does.
    pub fn rescore(self, host: &Host, settings: &Settings) -> Result<Self, Failure> {
        Ok(Self::rescore_all(host, vec![self], settings)?.remove(0))
    }

    /// Applies the settings, without a check that each filter matches something.
    pub(crate) fn rescored(self, settings: &Settings) -> Result<Self, Failure> {
        if !settings.rescores() {
            return Ok(self);
        }
        if settings.scoring.kills != KillRule::Any || !settings.first_killer.is_none() {
            self.require_all_kills()?;
        }
        let rescored = self.narrowed_with(&settings.keep, |kills| settings.discount(kills));
        let mut rescored = rescored.map_err(|failure| failure.about(&self.name))?;
        settings.record_in(&mut rescored.provenance);
        Ok(rescored)
    }

    /// The part of the measurement that the filters keep.
    pub(crate) fn narrowed(&self, keep: &Keep) -> Result<Self, Failure> {
        self.narrowed_with(keep, |_| ())
    }

    pub(crate) fn check_filters(host: &Host, keep: &Keep, all: &[Self]) -> Result<(), Failure> {
        if keep.is_all() {
            return Ok(());
        }
        keep.check(&Vec::from_iter(all.iter().map(Self::whole)))?;
        for measured in all {
            if measured.whole().keeps_all_lines_despite(keep) {
                host.reporter.warn(&format!(
                    "{}: the function of a line is not recorded, so all lines stay, and the filter \
                     of functions chooses only among the mutants",
                    measured.name
                ));
            }
        }
        Ok(())
    }

    /// The real faults that all filters which have been applied keep.
    pub(crate) fn kept_faults(
        &self,
        mut faults: Vec<RealFault>,
    ) -> Result<Vec<RealFault>, Failure> {
        for keep in &self.filters {
            faults = self.whole().kept_faults(keep, faults)?;
        }
        Ok(faults)
    }

    /// Fails if the matrix has only first kills, and so does not tell what a suite kills.
    pub fn require_all_kills(&self) -> Result<(), Failure> {
        let known = self.measurement.kills().completeness.require_all_kills();
        known.map_err(|cause| Failure::input(cause).about(&self.name))
    }

    /// Whether the measurement is of a Cargo project, and so has cargo's names of tests.
    pub fn is_rust(&self) -> bool {
        self.identity.toolchain.starts_with("rustc")
    }

    /// Whether a built-in criterion can be scored. Another tool's data may lack lines or states. A
    /// Rust toolchain that reads no states keeps its criteria, which are then undefined.
    pub fn has_data_for(&self, metric: &Metric) -> bool {
        let coverage = self.measurement.coverage();
        let lacks_some =
            coverage.lines.is_empty() || coverage.reads.is_unavailable && !self.is_rust();
        let pool = Vec::from_iter((0..coverage.tests.len() as u32).map(TestId));
        !lacks_some || metric.criterion.score(&pool).value().is_some()
    }

    /// The omissions, with one more for each test that a filter has dropped. A table of custom
    /// metrics may name any of these tests.
    pub fn omissions_and_dropped_tests(&self) -> Vec<Omission> {
        let dropped = self.dropped_tests.iter();
        let dropped = dropped.map(|name| Omission::new(Omitted::Test, name, "a filter drops it"));
        self.omissions().into_iter().chain(dropped).collect()
    }

    /// What suites that are scored with these settings record of them. The operators and the depth
    /// are those that the measurement has.
    pub(crate) fn settings_of_suites(&self, settings: &Settings) -> Value {
        let own = &self.provenance.settings;
        let mut all = json!(settings);
        if let (Some(all), Some(own)) = (all.as_object_mut(), own.as_object()) {
            all.retain(|key, _| own.contains_key(key) || key != "operators" && key != "depth");
            all.extend(own.clone());
        }
        all
    }

    pub(crate) fn whole(&self) -> Whole<'_> {
        Whole {
            measurement: &self.measurement,
            is_rust: self.is_rust(),
        }
    }

    fn narrowed_with(
        &self,
        keep: &Keep,
        change: impl FnOnce(&mut KillMatrix),
    ) -> Result<Self, Failure> {
        let (coverage, mut kills) = self.whole().narrow(keep)?;
        change(&mut kills);
        let pool = self.measurement.pool().iter();
        let dropped = pool.filter(|name| kills.tests.binary_search(name).is_err());
        let mut narrowed = Self {
            dropped_tests: self.dropped_tests.iter().chain(dropped).cloned().collect(),
            filters: self.filters.iter().chain([keep]).cloned().collect(),
            measurement: Measurement::new(coverage, kills),
            name: self.name.clone(),
            identity: self.identity.clone(),
            provenance: self.provenance.clone(),
            states: self.states.clone(),
            outcomes: self.outcomes.clone(),
            given_as: self.given_as.clone(),
        };
        narrowed.provenance.add_settings(json!(keep));
        Ok(narrowed)
    }
}
