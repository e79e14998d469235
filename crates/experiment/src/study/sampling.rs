//! Draws and scores the suites of an experiment, and stores them.

use std::path::PathBuf;

use lab_import::{CustomMetrics, KnownTests};
use lab_model::{Definition, Metric, Provenance, Scorer, Suite, SuiteTable};
use lab_producer::Subject;
use lab_report::measurements::ExampleSuite;
use lab_sampler::Design;
use lab_store::{Drawn, Pooled, Store};

use super::replacing::replacement_note;
use crate::criteria;
use crate::definition::{Experiment, Settings};
use crate::failure::Failure;
use crate::host::Host;
use crate::measure::{Measured, Measurer, key_of};

/// How an experiment draws suites and what it scores them by, for all its subjects and variants.
pub struct Sampling {
    pub(crate) custom: CustomMetrics,
    pub(crate) criteria: Vec<&'static Definition>,
    design: Design,
}

/// The scored suites of one subject, which have been written to a suite file.
pub struct Sampled {
    pub(crate) scorer: Scorer,
    pub(crate) suites: Vec<Suite>,
    pub(crate) file: PathBuf,
    provenance: Provenance,
}

/// What `lab sample` prints of one subject's suites.
pub struct SampleSummary {
    /// How many suites were drawn.
    pub suites: usize,
    /// The first random test suite of each size, to show as an example.
    pub examples: Vec<ExampleSuite>,
    /// What the suites were made from.
    pub provenance: Provenance,
    /// The file that holds all the suites.
    pub file: PathBuf,
}

impl Sampling {
    /// Checks the experiment's sizes and criteria, and that the custom metrics fit the subjects.
    pub fn new(
        host: &Host,
        experiment: &Experiment,
        subjects: &[&str],
        custom: CustomMetrics,
    ) -> Result<Self, Failure> {
        host.with_notices(|notices| custom.check_subjects(subjects, notices))?;
        Ok(Self {
            design: experiment.design()?,
            criteria: criteria::choose(&experiment.criteria, &custom.names(), |_| true)?,
            custom,
        })
    }

    /// Measures every subject, and checks that it has the tests that the suites need. Call it before
    /// any suite file is written, so that a failure leaves no mix of old files and new ones.
    pub fn measure(
        &self,
        measurer: &Measurer,
        subjects: &[Subject],
    ) -> Result<Vec<Measured>, Failure> {
        let measure = |subject: &Subject| {
            measurer.with_subject(subject, |identified| {
                measurer.measure(&identified, |coverage, omissions| {
                    self.design.fits(coverage.tests.len())?;
                    let tests = KnownTests::new(&subject.name, coverage, omissions);
                    Ok(self.custom.check_tests(&tests)?)
                })
            })
        };
        subjects.iter().map(measure).collect()
    }

    /// Draws and scores a subject's random test suites, and writes them to a file in the output
    /// folder. In a parameter sweep, `variant` is the label of the settings, which names the file.
    pub fn sample(
        &self,
        host: &Host,
        store: &Store,
        measured: &Measured,
        settings: &Settings,
        variant: Option<&str>,
    ) -> Result<Sampled, Failure> {
        let (name, measurement) = (&measured.name, &measured.measurement);
        let start = |step| host.progress_over_suites(name, self.design.suites(), step);
        let bar = start("scoring suites");
        let mut scorer = Scorer::new(
            measurement,
            &settings.scoring,
            self.criteria.iter().copied(),
        );
        let omissions = measured.omissions();
        let tests = KnownTests::new(name, measurement.coverage(), &omissions);
        scorer
            .metrics
            .extend(host.with_notices(|notices| self.custom.metrics(&tests, notices))?);
        let suites = lab_sampler::sample(&scorer, &self.design)
            .map_err(|error| Failure::from(error).about(name))?;
        drop(bar);
        let _bar = start("writing suites");
        let settings = Settings {
            outside: self.custom.digests(),
            ..settings.clone()
        };
        let key = key_of(name, &measured.identity, &settings);
        let provenance = Provenance {
            seeds: vec![self.design.seed()],
            ..key.provenance()
        };
        let drawn = Drawn {
            seed: self.design.seed(),
            pool: measurement.pool(),
            metrics: &scorer.metrics,
            suites: &suites,
        };
        let earlier = store.suite_file(name, variant);
        let replaced = replacement_note(&earlier, &provenance, &drawn);
        let file = store.save_suites(&key, variant, &drawn)?;
        if let Some(note) = replaced {
            host.reporter.note(&note);
        }
        Ok(Sampled {
            scorer,
            suites,
            file,
            provenance,
        })
    }
}

impl Sampled {
    /// Returns the scores of the suites as columns, just as reading their file would.
    pub fn scores(&self) -> Pooled {
        let files = vec![self.file.clone()];
        Pooled {
            files,
            ..score_table(self.provenance.clone(), &self.scorer.metrics, &self.suites)
        }
    }

    /// Returns the number of the suites, their file, and the first suite of each size.
    pub fn summary(&self) -> SampleSummary {
        let column = |name| {
            let found = self
                .scorer
                .metrics
                .iter()
                .position(|metric| metric.name == name);
            found.expect("LC and PSC are always scored")
        };
        let (lc, psc) = (column("lc"), column("psc"));
        let firsts = self
            .suites
            .iter()
            .enumerate()
            .filter(|(_, suite)| suite.draw == 0);
        let examples = firsts.map(|(number, Suite { tests, scores, .. })| ExampleSuite {
            subject: self.provenance.subject.clone(),
            number,
            size: tests.len(),
            lc: scores.metrics[lc],
            psc: scores.metrics[psc],
            ms_normalized: scores.ms_normalized,
            ms_raw: scores.ms_raw,
        });
        SampleSummary {
            suites: self.suites.len(),
            examples: examples.collect(),
            provenance: self.provenance.clone(),
            file: self.file.clone(),
        }
    }
}

/// Arranges the scores of suites as columns. The result names no file.
pub fn score_table(provenance: Provenance, metrics: &[Metric], suites: &[Suite]) -> Pooled {
    Pooled {
        table: SuiteTable::of(provenance, metrics, suites),
        files: Vec::new(),
        numbers: (0..suites.len() as u32).collect(),
    }
}
