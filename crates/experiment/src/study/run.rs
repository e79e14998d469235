//! Runs an experiment file: its suites, the comparison, the hard mutants and the sweep.

use std::path::{Path, PathBuf};

use lab_analysis::{
    Benchmark, Comparison, Contrast, Controls, FaultFindings, Replication, StatesAndHits,
    SubjectFaults, Variation,
};
use lab_import::CustomMetrics;
use lab_model::Scores;
use lab_model::SuiteTable;
use lab_producer::{Origin, Selection, Subject, producer_of};
use lab_store::{Pooled, Store};
use serde::Serialize;

use super::benchmark::study_real_faults;
use super::comparing::{Comparer, check_contrast, default_contrast};
use super::pairs::{OldVersion, resolve_pairs};
use super::sampling::{SampleSummary, Sampled, Sampling};
use crate::definition::{Alternative, Experiment, FaultStudy, Settings};
use crate::failure::Failure;
use crate::host::Host;
use crate::measure::{Measured, Measurer};
use crate::subjects::document::{Document, with_slashes};
use crate::subjects::{ConfigFile, configure, resolve};

/// An experiment file that has been read and checked, and whose subjects have been found.
pub struct Study<'a> {
    host: &'a Host,
    /// The content of the experiment file.
    pub experiment: Experiment,
    /// The subjects that the experiment names, in its order.
    pub subjects: Vec<Subject>,
    pub(crate) document: Document<'a>,
    old_versions: Vec<OldVersion>,
    sampling: Sampling,
}

/// Gives a subject's measurement for a variant of a sweep. It gets the subject's position, its whole
/// measurement with the base settings, and the variant's settings.
pub(crate) type Remeasure<'a> =
    dyn Fn(usize, &Measured, &Settings) -> Result<Measured, Failure> + 'a;

/// The results of an experiment: measurements, scored suites, and the comparison of criteria.
pub struct StudyResults {
    /// The program states and kill matrix of each subject, with the experiment's base settings.
    pub measured: Vec<Measured>,
    /// A summary of the random test suites of each subject, in the experiment's order.
    pub samples: Vec<SampleSummary>,
    /// How well each criterion predicts the mutation scores.
    pub comparison: Comparison,
    /// How the suites of each subject detect its hard mutants. It is empty without `[faults]`.
    pub faults: Vec<FaultFindings>,
    /// What ties, the placebo's likeness and the seed explain, if the experiment asks for that.
    pub controls: Option<Controls>,
    /// What the real faults of the experiment's pairs show, if it has any pair.
    pub real_faults: Option<Benchmark>,
    /// Each correlation from the experiment's `[published]` table, beside the one found here.
    pub published: Vec<Replication>,
    /// The results with each alternative setting in the experiment file's `[sweep]` table.
    pub sweep: Vec<Variant>,
}

/// The results of an experiment under one alternative setting of its parameter sweep.
#[derive(Serialize)]
pub struct Variant {
    /// The settings with which the suites were scored.
    pub settings: serde_json::Value,
    /// The file of scored test suites of each subject, for this variant of the experiment.
    pub files: Vec<PathBuf>,
    /// For each subject, the folders of the states and the kill matrix that were scored.
    #[serde(skip)]
    pub(crate) folders: Vec<Vec<String>>,
    /// Each correlation that an earlier study published, beside the one found in this variant.
    pub published: Vec<Replication>,
    /// What the real faults of the experiment's pairs show in this variant, if it has any pair.
    pub real_faults: Option<Benchmark>,
    /// This variant's comparison of criteria, and how it differs from that with the base settings.
    #[serde(flatten)]
    pub variation: Variation,
}

impl<'a> Study<'a> {
    /// Reads the experiment with this path or name, and checks all that can be checked before
    /// measuring. The `selection` applies to each subject, over the settings in the `config` file.
    pub fn load(
        host: &'a Host,
        name: &str,
        selection: &Selection,
        config: ConfigFile,
    ) -> Result<Self, Failure> {
        lab_import::refuse_archive(Path::new(name))?;
        let document =
            Document::find(host, name, Path::new(""), "experiments").ok_or_else(|| {
                let known = host.builtin.names("experiments").join(", ");
                Failure::input(format!(
                    "there is no experiment `{name}`; name a TOML file, or one of: {known}"
                ))
            })?;
        let in_file = |failure: Failure| failure.about(document.path.display());
        let mut experiment: Experiment = document.parse("experiment")?;
        experiment.check().map_err(in_file)?;
        let names = Vec::from_iter(experiment.subjects.iter().map(|name| with_slashes(name)));
        let (base, mut subjects) = (document.folder(), Vec::new());
        if !names.is_empty() {
            subjects = resolve(host, &names, base, None, selection)?;
        }
        let old_versions = resolve_pairs(
            host,
            &mut experiment.pairs,
            (base, selection),
            &mut subjects,
        )?;
        for subject in &mut subjects {
            configure(host, subject, config)?;
            let producer = producer_of(host.producers, &subject.origin);
            let is_stored = matches!(subject.origin, Origin::Stored(_));
            if is_stored || producer.is_some_and(|producer| producer.has_doctests()) {
                subject.selection.doctests = experiment.doctests.or(subject.selection.doctests);
            }
        }
        for name in experiment.published.keys() {
            if !subjects.iter().any(|subject| subject.name == *name) {
                return Err(in_file(Failure::input(format!(
                    "[published] names `{name}`, which is no subject; use the names of `subjects`"
                ))));
            }
        }
        let names = Vec::from_iter(subjects.iter().map(|subject| subject.name.clone()));
        let study = Self::new(document, experiment, &names)?;
        Ok(Self {
            subjects,
            old_versions,
            ..study
        })
    }

    /// Reads and checks the custom metrics and the contrast of an experiment on subjects with these
    /// names. The subjects themselves are not looked for.
    pub(crate) fn new(
        document: Document<'a>,
        mut experiment: Experiment,
        names: &[String],
    ) -> Result<Self, Failure> {
        let (host, names) = (
            document.host,
            Vec::from_iter(names.iter().map(String::as_str)),
        );
        let in_file = |failure: Failure| failure.about(document.path.display());
        let tables = Vec::from_iter(experiment.outside.iter().map(|path| document.beside(path)));
        let custom = host.with_notices(|notices| CustomMetrics::read(&tables, notices))?;
        let sampling = Sampling::new(host, &experiment, &names, custom).map_err(in_file)?;
        let built_in = sampling.criteria.iter().map(|criterion| criterion.name);
        let mut metrics = Vec::from_iter(built_in.chain(sampling.custom.names()));
        if !experiment.pairs.is_empty() && experiment.contrast == Contrast::default() {
            experiment.contrast.score = Scores::REAL_FAULTS.into();
        }
        if experiment.contrast.score == Scores::REAL_FAULTS {
            metrics.extend(Scores::MUTATION);
        }
        check_contrast(&experiment.contrast, &metrics).map_err(in_file)?;
        Ok(Self {
            host,
            experiment,
            subjects: Vec::new(),
            old_versions: Vec::new(),
            document,
            sampling,
        })
    }

    /// Runs the experiment: measures the subjects, draws and scores suites, and compares the
    /// criteria.
    pub fn run(&self, measurer: &Measurer) -> Result<StudyResults, Failure> {
        let measured = self.sampling.measure(measurer, &self.subjects)?;
        for old in &self.old_versions {
            old.find_faults(measurer, &self.subjects, &measured)?;
        }
        let remeasure = |index: usize, earlier: &Measured, settings: &Settings| {
            let varied = measurer.varied(&self.experiment, settings)?;
            varied.measure_again(&self.subjects[index], earlier)
        };
        self.analyse(measurer.store(), measured, &remeasure)
    }

    /// Draws and scores suites from the subjects' measurements, writes them to the store, and
    /// compares the criteria.
    pub(crate) fn analyse(
        &self,
        store: &Store,
        whole: Vec<Measured>,
        remeasure: &Remeasure,
    ) -> Result<StudyResults, Failure> {
        let settings = self.experiment.settings();
        let (mut samples, mut scores, mut faults) = (Vec::new(), Vec::new(), Vec::new());
        let measured = self.sampling.rescore(self.host, whole.clone(), &settings)?;
        let mut real = Vec::new();
        for subject in &measured {
            let sampled = self
                .sampling
                .sample(self.host, store, subject, &settings, None)?;
            if let Some(study) = &self.experiment.faults {
                faults.push(self.study_faults(study, subject, &sampled));
            }
            real.extend(study_real_faults(&self.experiment, subject, &sampled));
            samples.push(sampled.summary());
            scores.push(sampled.scores());
        }
        for caveat in lab_import::setting_differences(&scores) {
            self.host.reporter.warn(&caveat);
        }
        let contrast = self.contrast(&scores);
        let (comparison, tables) = self.compare(scores, &contrast, &[])?;
        Ok(StudyResults {
            real_faults: self.benchmark(real, &comparison),
            controls: self
                .experiment
                .controls
                .then(|| self.controls(&comparison, &tables, &measured)),
            published: self.replicate(&comparison),
            sweep: self.sweep(store, remeasure, &whole, &comparison)?,
            measured,
            samples,
            comparison,
            faults,
        })
    }

    /// The experiment's contrast. If it names none, and another tool's data have no states, it is
    /// between the criteria that they do have.
    fn contrast(&self, scores: &[Pooled]) -> Contrast {
        let has_psc = scores
            .iter()
            .any(|pooled| pooled.table.column("psc").is_some());
        if has_psc || self.experiment.contrast != Contrast::default() {
            return self.experiment.contrast.clone();
        }
        default_contrast(scores, &self.sampling.custom, None)
    }

    fn compare(
        &self,
        scores: Vec<Pooled>,
        contrast: &Contrast,
        criteria: &[String],
    ) -> Result<(Comparison, Vec<SuiteTable>), Failure> {
        let comparer = Comparer {
            host: self.host,
            contrast,
            criteria,
            custom: &self.sampling.custom,
            resamples: self.experiment.resamples,
        };
        comparer.compare(scores)
    }

    fn controls(
        &self,
        comparison: &Comparison,
        tables: &[SuiteTable],
        measured: &[Measured],
    ) -> Controls {
        let Experiment {
            paf,
            published,
            seed,
            ..
        } = &self.experiment;
        let states = measured.iter().filter_map(|subject| {
            StatesAndHits::of(&subject.name, subject.measurement.coverage(), paf.cap())
        });
        let published = |subject: &str| published.get(subject).copied();
        Controls::of(comparison, tables, states.collect(), published, *seed)
    }

    fn benchmark(
        &self,
        subjects: Vec<SubjectFaults>,
        comparison: &Comparison,
    ) -> Option<Benchmark> {
        let has_pairs = !self.experiment.pairs.is_empty();
        has_pairs.then(|| Benchmark::of(subjects, comparison))
    }

    /// Puts each published correlation beside the one in this comparison.
    fn replicate(&self, comparison: &Comparison) -> Vec<Replication> {
        let mut replications = Vec::new();
        for row in &comparison.subjects {
            if let Some(published) = self.experiment.published.get(&row.subject) {
                replications.extend(lab_analysis::replicate(row, *published));
            }
        }
        replications
    }

    /// Finds how well random and guided suites detect a subject's hard mutants.
    fn study_faults(
        &self,
        study: &FaultStudy,
        measured: &Measured,
        sampled: &Sampled,
    ) -> FaultFindings {
        let pool = measured.measurement.pool().len();
        let size = study
            .size_among(&self.sampling.sizes_in(pool), pool)
            .unwrap_or_default();
        let suites = sampled
            .suites
            .iter()
            .filter(|suite| suite.tests.len() == size as usize);
        let (name, matrix) = (&measured.name, measured.measurement.kills());
        let metrics = &sampled.scorer.metrics;
        let faults = sampled.scorer.faults().hard(study.hard);
        if faults.list().is_empty() {
            let warning = format!("{name}: no mutant is hard to kill; raise `hard`");
            self.host.reporter.warn(&warning);
        }
        let suites = Vec::from_iter(suites);
        FaultFindings {
            subject: name.clone(),
            faults: faults.list().len(),
            size,
            curves: lab_analysis::curves(metrics, &suites, (&faults, matrix), study.singles),
            guided: lab_analysis::guidance(metrics, &faults, study.orders, self.experiment.seed),
        }
    }

    /// Runs each variant of the sweep. Those that need the same measurement follow each other, so
    /// that it is loaded once.
    fn sweep(
        &self,
        store: &Store,
        remeasure: &Remeasure,
        measured: &[Measured],
        base: &Comparison,
    ) -> Result<Vec<Variant>, Failure> {
        let mut all = self.experiment.variants()?;
        let measuring = |settings: &Settings| (settings.operators, settings.depth);
        let order = Vec::from_iter(all.iter().map(|variant| measuring(&variant.settings)));
        all.sort_by_key(|variant| {
            order
                .iter()
                .position(|first| *first == measuring(&variant.settings))
        });
        let mut variants = Vec::new();
        for alike in all.chunk_by(|a, b| measuring(&a.settings) == measuring(&b.settings)) {
            let (mut measured, mut anew) = (measured, Vec::new());
            if measuring(&alike[0].settings) != measuring(&self.experiment.settings()) {
                for (index, earlier) in measured.iter().enumerate() {
                    anew.push(remeasure(index, earlier, &alike[0].settings)?);
                }
                measured = &anew;
            }
            for alternative in alike {
                let variant = self.variant(store, measured, alternative, base);
                variants.push(variant.map_err(|failure| failure.about(&alternative.label))?);
            }
        }
        Ok(variants)
    }

    fn variant(
        &self,
        store: &Store,
        whole: &[Measured],
        alternative: &Alternative,
        base: &Comparison,
    ) -> Result<Variant, Failure> {
        let (settings, label) = (&alternative.settings, alternative.file_label());
        let (mut files, mut scores, mut real) = (Vec::new(), Vec::new(), Vec::new());
        for subject in self.sampling.rescore(self.host, whole.to_vec(), settings)? {
            let sampled =
                self.sampling
                    .sample(self.host, store, &subject, settings, Some(&label))?;
            scores.push(sampled.scores());
            real.extend(study_real_faults(&self.experiment, &subject, &sampled));
            files.push(sampled.file);
        }
        let (metric, score) = (&base.contrast.metric, &base.contrast.score);
        let (comparison, _) = self.compare(scores, &base.contrast, std::slice::from_ref(metric))?;
        Ok(Variant {
            settings: whole[0].settings_of_suites(settings),
            files,
            folders: whole.iter().map(Measured::folders).collect(),
            published: self.replicate(&comparison),
            real_faults: self.benchmark(real, &comparison),
            variation: Variation {
                variant: alternative.label.clone(),
                change: comparison.change_from(base, metric, score, false),
                change_within_size: comparison.change_from(base, metric, score, true),
                comparison,
            },
        })
    }
}
