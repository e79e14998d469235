//! Draws and scores the suites of an experiment, and stores them.

use std::path::PathBuf;

use lab_model::{Definition, Scorer, Suite};
use lab_producer::Subject;
use lab_sampler::Design;
use lab_store::{Drawn, Store};

use crate::criteria;
use crate::experiment::{Experiment, Settings};
use crate::failure::Failure;
use crate::laboratory::{self, Laboratory, Measured};
use crate::terminal::Bar;
use lab_import::{CustomMetrics, KnownTests};

/// What is the same for all subjects and variants.
pub struct Sampling {
    pub outside: CustomMetrics,
    pub criteria: Vec<&'static Definition>,
    design: Design,
}

/// The suites of one subject.
pub struct Sampled {
    pub scorer: Scorer,
    pub suites: Vec<Suite>,
    pub file: PathBuf,
}

impl Sampling {
    pub fn new(
        experiment: &Experiment,
        subjects: &[Subject],
        outside: CustomMetrics,
    ) -> Result<Self, Failure> {
        crate::terminal::with_notices(|notices| {
            outside.check_subjects(
                &Vec::from_iter(subjects.iter().map(|it| it.name.as_str())),
                notices,
            )
        })?;
        Ok(Self {
            design: experiment.design()?,
            criteria: criteria::choose(&experiment.criteria, &outside.names(), |_| true)?,
            outside,
        })
    }

    /// Measures every subject before any suite file is written, so a failure leaves no mix of
    /// designs.
    pub fn measure(
        &self,
        laboratory: &Laboratory,
        subjects: &[Subject],
    ) -> Result<Vec<Measured>, Failure> {
        laboratory.measure_all(subjects, |subject, coverage, omissions| {
            self.design.fits(coverage.tests.len())?;
            Ok(self
                .outside
                .check_tests(&KnownTests::new(subject, coverage, omissions))?)
        })
    }

    /// `variant` is the label of the settings, if they are those of a sweep.
    pub fn sample(
        &self,
        measured: &Measured,
        (settings, variant): (&Settings, Option<&str>),
        store: &Store,
    ) -> Result<Sampled, Failure> {
        let Measured {
            name, measurement, ..
        } = measured;
        let step = |step| Bar::over_suites(name, self.design.suites(), step);
        let bar = step("scoring suites");
        let mut scorer = Scorer::new(
            measurement,
            &settings.scoring,
            self.criteria.iter().copied(),
        );
        let omissions = measured.omissions();
        let pool = KnownTests::new(name, measurement.coverage(), &omissions);
        scorer
            .metrics
            .extend(crate::terminal::with_notices(|notices| {
                self.outside.metrics(&pool, notices)
            })?);
        let suites = lab_sampler::sample(&scorer, &self.design)
            .map_err(|it| Failure::from(it).about(name))?;
        drop(bar);
        let _bar = step("writing suites");
        let settings = Settings {
            outside: self.outside.digests(),
            ..settings.clone()
        };
        let provenance = laboratory::provenance(name, &measured.identity, &settings);
        let drawn = Drawn {
            seed: self.design.seed(),
            pool: measurement.pool(),
            metrics: &scorer.metrics,
            suites: &suites,
        };
        let file = store.save_suites(&provenance, variant, &drawn)?;
        Ok(Sampled {
            scorer,
            suites,
            file,
        })
    }
}
