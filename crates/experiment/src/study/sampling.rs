//! Draws and scores the suites of an experiment, and stores them.

use std::path::PathBuf;

use lab_import::{CustomMetrics, KnownTests};
use lab_model::{Definition, Metric, Provenance, Ratio, Scorer, Suite, SuiteTable};
use lab_producer::Subject;
use lab_report::measurements::ExampleSuite;
use lab_sampler::Design;
use lab_store::{Drawn, Pooled, Store};

use super::pairs::ChosenFaults;
use super::replacing::replacement_note;
use crate::criteria;
use crate::definition::{Experiment, Pair, Settings, Size};
use crate::failure::Failure;
use crate::host::Host;
use crate::measure::{Measured, Measurer, key_of};

/// How an experiment draws suites and what it scores them by, for all its subjects and variants.
pub struct Sampling {
    pub(crate) custom: CustomMetrics,
    pub(crate) criteria: Vec<&'static Definition>,
    /// The criteria that the user has asked for by name.
    named: Vec<String>,
    pairs: Vec<Pair>,
    sizes: Vec<Size>,
    count: u32,
    seed: u64,
}

/// The scored suites of one subject, which have been written to a suite file.
pub struct Sampled {
    pub(crate) scorer: Scorer,
    pub(crate) real: ChosenFaults,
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
        experiment.check_design()?;
        let mut named = experiment.criteria.clone();
        for name in [&experiment.contrast.metric, &experiment.contrast.against] {
            if !named.contains(name) {
                named.push(name.clone());
            }
        }
        Ok(Self {
            named,
            pairs: experiment.pairs.clone(),
            sizes: experiment.sizes.clone(),
            count: experiment.count,
            seed: experiment.seed,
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
            measurer.measure_or_load(subject, |coverage, omissions| {
                self.design(coverage.tests.len())?;
                let tests = KnownTests::new(&subject.name, coverage, omissions);
                Ok(self.custom.check_tests(&tests)?)
            })
        };
        subjects.iter().map(measure).collect()
    }

    /// Applies the settings to whole measurements, and checks that enough tests are left. Call it
    /// before any suite file is written too.
    pub fn rescore(
        &self,
        host: &Host,
        whole: Vec<Measured>,
        settings: &Settings,
    ) -> Result<Vec<Measured>, Failure> {
        let all = Measured::rescore_all(host, whole, settings)?;
        for measured in &all {
            measured.require_all_kills()?;
            let design = self.design(measured.measurement.pool().len());
            design.map_err(|failure| failure.about(&measured.name))?;
        }
        self.check_named_criteria(host, &all)?;
        Ok(all)
    }

    /// Fails if no subject has a criterion that is asked for by name, and else notes which lack it.
    fn check_named_criteria(&self, host: &Host, all: &[Measured]) -> Result<(), Failure> {
        for name in &self.named {
            let absence = |measured: &Measured| {
                let cause = criteria::absence(name, measured.measurement.coverage())?;
                Some(format!("{}: {cause}", measured.name))
            };
            let absences = Vec::from_iter(all.iter().filter_map(absence));
            if !all.is_empty() && absences.len() == all.len() {
                let fix = "name another criterion, or a subject that has this one";
                return Err(Failure::input(format!("{}; {fix}", absences.join("; "))));
            }
            for absence in absences {
                host.reporter.note(&absence);
            }
        }
        Ok(())
    }

    /// The distinct sizes of the suites from a pool of this many tests.
    pub(crate) fn sizes_in(&self, pool: usize) -> Vec<u32> {
        Size::all_in_pool(&self.sizes, pool)
    }

    fn design(&self, pool: usize) -> Result<Design, Failure> {
        let design = Design::new(self.sizes_in(pool), self.count, self.seed)?;
        design.fits(pool)?;
        Ok(design)
    }

    /// Draws and scores the random test suites of a subject that [`Self::rescore`] has given, and
    /// writes them to a file in the output folder. In a sweep, `variant` names that file.
    pub fn sample(
        &self,
        host: &Host,
        store: &Store,
        measured: &Measured,
        settings: &Settings,
        variant: Option<&str>,
    ) -> Result<Sampled, Failure> {
        let (name, measurement) = (&measured.name, &measured.measurement);
        let (store, pool) = (
            store.sparing(measured.given_as.clone()),
            measurement.pool().len(),
        );
        let design = self.design(pool)?;
        if variant.is_none() && self.sizes_in(pool).len() < self.sizes.len() {
            let sizes = Vec::from_iter(self.sizes_in(pool).iter().map(u32::to_string)).join(", ");
            host.reporter.note(&format!(
                "{name}: in its pool of {pool} some sizes come to the same, and only these are drawn: {sizes}"
            ));
        }
        let start = |step| host.progress_over_suites(name, design.suites(), step);
        let bar = start("scoring suites");
        let mut scorer = scorer(measured, settings, &self.criteria);
        let omissions = measured.omissions_and_dropped_tests();
        let tests = KnownTests::new(name, measurement.coverage(), &omissions);
        scorer
            .metrics
            .extend(host.with_notices(|notices| self.custom.metrics(&tests, notices))?);
        let real = ChosenFaults::of(measured, &self.pairs)?;
        if !real.from.is_empty() {
            scorer.add_real_faults(measurement.kills(), &real.faults, settings.scoring.kills);
        }
        if variant.is_none() {
            real.tell(host, name, &scorer);
        }
        let suites = lab_sampler::sample(&scorer, &design)?;
        drop(bar);
        let _bar = start("writing suites");
        let settings = Settings {
            outside: self.custom.digests(),
            ..settings.clone()
        };
        let mut key = key_of(
            name,
            &measured.identity,
            &measured.settings_of_suites(&settings),
        );
        if !real.from.is_empty() {
            key.settings["from"] = real.from.clone().into();
        }
        let provenance = Provenance {
            seeds: vec![self.seed],
            ..key.provenance()
        };
        let drawn = Drawn {
            seed: self.seed,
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
            real,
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
            let mut metrics = self.scorer.metrics.iter();
            metrics.position(|metric| metric.name == name)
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
            lc: lc.map_or(Ratio::of(0, 0), |lc| scores.metrics[lc]),
            psc: psc.map_or(Ratio::of(0, 0), |psc| scores.metrics[psc]),
            ms_normalized: scores.ms_normalized,
            ms_raw: scores.ms_raw,
            real_faults: scores.real_faults,
        });
        SampleSummary {
            suites: self.suites.len(),
            examples: examples.collect(),
            provenance: self.provenance.clone(),
            file: self.file.clone(),
        }
    }
}

/// Prepares to score suites by those of the criteria that the measurement has the data for.
pub(super) fn scorer(measured: &Measured, settings: &Settings, criteria: &[&Definition]) -> Scorer {
    let criteria = criteria.iter().copied();
    let mut scorer = Scorer::new(&measured.measurement, &settings.scoring, criteria);
    scorer
        .metrics
        .retain(|metric| measured.has_data_for(metric));
    scorer
}

/// Arranges the scores of suites as columns. The result names no file.
pub fn score_table(provenance: Provenance, metrics: &[Metric], suites: &[Suite]) -> Pooled {
    Pooled {
        table: SuiteTable::of(provenance, metrics, suites),
        files: Vec::new(),
        numbers: (0..suites.len() as u32).collect(),
    }
}
