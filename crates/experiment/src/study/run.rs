//! Runs an experiment file: its suites, the comparison, the hard mutants and the sweep.

use std::path::{Path, PathBuf};

use lab_analysis::{Comparison, FaultFindings, Replication, Variation};
use lab_import::CustomMetrics;
use lab_producer::{KillSettings, Selection, StateSettings, Subject, producer_of};
use lab_store::{Pooled, Store};
use serde::Serialize;

use super::comparing::{Comparer, check_contrast};
use super::sampling::{SampleSummary, Sampled, Sampling};
use crate::definition::{Experiment, FaultStudy, Settings};
use crate::failure::Failure;
use crate::host::Host;
use crate::measure::{Measured, Measurer, whole_matrix};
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
    sampling: Sampling,
}

/// Gives a subject's measurement for a variant of a sweep. It gets the subject's position, and its
/// measurement with the base settings.
pub(crate) type Remeasure<'a> =
    dyn Fn(usize, &Measured, StateSettings, KillSettings) -> Result<Measured, Failure> + 'a;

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
    /// Each correlation from the experiment's `[published]` table, beside the one found here.
    pub published: Vec<Replication>,
    /// The results with each alternative setting in the experiment file's `[sweep]` table.
    pub sweep: Vec<Variant>,
}

/// The results of an experiment under one alternative setting of its parameter sweep.
#[derive(Serialize)]
pub struct Variant {
    /// The settings with which the suites were scored.
    pub settings: Settings,
    /// The file of scored test suites of each subject, for this variant of the experiment.
    pub files: Vec<PathBuf>,
    /// The folders of the states and the kill matrices that the variant was scored with.
    #[serde(skip)]
    pub(crate) folders: Vec<String>,
    /// Each correlation that an earlier study published, beside the one found in this variant.
    pub published: Vec<Replication>,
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
        let experiment: Experiment = document.parse("experiment")?;
        experiment.check().map_err(in_file)?;
        let names = Vec::from_iter(experiment.subjects.iter().map(|name| with_slashes(name)));
        let mut subjects = resolve(host, &names, document.folder(), None, selection)?;
        for subject in &mut subjects {
            configure(host, subject, config)?;
            let producer = producer_of(host.producers, &subject.origin);
            if producer.is_some_and(|producer| producer.has_doctests()) {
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
        Ok(Self { subjects, ..study })
    }

    /// Reads and checks the custom metrics and the contrast of an experiment on subjects with these
    /// names. The subjects themselves are not looked for.
    pub(crate) fn new(
        document: Document<'a>,
        experiment: Experiment,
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
        let metrics = Vec::from_iter(built_in.chain(sampling.custom.names()));
        check_contrast(&experiment.contrast, &metrics).map_err(in_file)?;
        Ok(Self {
            host,
            experiment,
            subjects: Vec::new(),
            document,
            sampling,
        })
    }

    /// Runs the experiment: measures the subjects, draws and scores suites, and compares the
    /// criteria.
    pub fn run(&self, measurer: &Measurer) -> Result<StudyResults, Failure> {
        let measured = self.sampling.measure(measurer, &self.subjects)?;
        let remeasure = |index: usize, earlier: &Measured, states, outcomes| {
            let mut varied = measurer.clone();
            (varied.states, varied.outcomes) = (states, outcomes);
            varied.measure_again(&self.subjects[index], earlier)
        };
        self.analyse(measurer.store(), measured, &remeasure)
    }

    /// Draws and scores suites from the subjects' measurements, writes them to the store, and
    /// compares the criteria.
    pub(crate) fn analyse(
        &self,
        store: &Store,
        measured: Vec<Measured>,
        remeasure: &Remeasure,
    ) -> Result<StudyResults, Failure> {
        let settings = self.experiment.settings();
        let (mut samples, mut scores, mut faults) = (Vec::new(), Vec::new(), Vec::new());
        for subject in &measured {
            let sampled = self
                .sampling
                .sample(self.host, store, subject, &settings, None)?;
            if let Some(study) = &self.experiment.faults {
                faults.push(self.study_faults(study, subject, &sampled));
            }
            samples.push(sampled.summary());
            scores.push(sampled.scores());
        }
        let comparison = self.compare(scores, &[])?;
        Ok(StudyResults {
            sweep: self.sweep(store, remeasure, &measured, &comparison)?,
            published: self.replicate(&comparison),
            measured,
            samples,
            comparison,
            faults,
        })
    }

    fn compare(&self, scores: Vec<Pooled>, criteria: &[String]) -> Result<Comparison, Failure> {
        let comparer = Comparer {
            host: self.host,
            contrast: &self.experiment.contrast,
            criteria,
            custom: &self.sampling.custom,
            resamples: self.experiment.resamples,
        };
        Ok(comparer.compare(scores)?.0)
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
        let size = study.size_among(&self.experiment.sizes).unwrap_or_default();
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
        let mut all = self
            .experiment
            .sweep
            .variants(&self.experiment.settings())?;
        let measuring = |settings: &Settings| (settings.operators, settings.depth);
        let order = Vec::from_iter(all.iter().map(measuring));
        all.sort_by_key(|settings| order.iter().position(|first| *first == measuring(settings)));
        let mut variants = Vec::new();
        for alike in all.chunk_by(|a, b| measuring(a) == measuring(b)) {
            let states = self.experiment.states_at(alike[0].depth)?;
            let outcomes = whole_matrix(alike[0].operators);
            let (mut measured, mut anew) = (measured, Vec::new());
            if measuring(&alike[0]) != measuring(&self.experiment.settings()) {
                for (index, earlier) in measured.iter().enumerate() {
                    anew.push(remeasure(index, earlier, states, outcomes)?);
                }
                measured = &anew;
            }
            for settings in alike {
                variants.push(self.variant(store, measured, settings, base)?);
            }
        }
        Ok(variants)
    }

    fn variant(
        &self,
        store: &Store,
        measured: &[Measured],
        settings: &Settings,
        base: &Comparison,
    ) -> Result<Variant, Failure> {
        let label = settings.label(&self.experiment.settings());
        let (mut files, mut scores) = (Vec::new(), Vec::new());
        for subject in measured {
            let sampled =
                self.sampling
                    .sample(self.host, store, subject, settings, Some(&label))?;
            scores.push(sampled.scores());
            files.push(sampled.file);
        }
        let (metric, score) = (&base.contrast.metric, &base.contrast.score);
        let comparison = self.compare(scores, std::slice::from_ref(metric))?;
        Ok(Variant {
            settings: settings.clone(),
            files,
            folders: measured.iter().flat_map(Measured::folders).collect(),
            published: self.replicate(&comparison),
            variation: Variation {
                variant: label,
                change: comparison.change_from(base, metric, score, false),
                change_within_size: comparison.change_from(base, metric, score, true),
                comparison,
            },
        })
    }
}
