//! The parts of an experiment that need more than its suite files: faults, and the sweep.

use std::collections::BTreeSet;
use std::path::PathBuf;

use lab_analysis::{Comparison, FaultFindings, Replication, Variation};
use lab_producer::Subject;
use serde::Serialize;

use crate::experiment::{Experiment, FaultStudy, Settings};
use crate::failure::Failure;
use crate::laboratory::{Laboratory, Measured};
use crate::question::Question;
use crate::sampling::{Sampled, Sampling};
use crate::{sweep, terminal};

#[derive(Serialize)]
pub struct Variant {
    pub settings: Settings,
    pub files: Vec<PathBuf>,
    pub published: Vec<Replication>,
    #[serde(flatten)]
    pub variation: Variation,
}

/// An experiment whose subjects are measured and compared with its own settings.
pub struct Base<'a> {
    pub experiment: &'a Experiment,
    pub subjects: &'a [Subject],
    pub sampling: &'a Sampling,
    pub laboratory: &'a Laboratory,
    pub measured: &'a [Measured],
    pub comparison: &'a Comparison,
}

pub fn study_faults(
    experiment: &Experiment,
    study: &FaultStudy,
    measured: &Measured,
    Sampled { scorer, suites, .. }: &Sampled,
) -> FaultFindings {
    let size = study.size.or(middle(&experiment.sizes)).unwrap_or_default();
    let suites: Vec<_> = suites
        .iter()
        .filter(|it| it.tests.len() == size as usize)
        .collect();
    let (faults, matrix) = (
        scorer.faults().hard(study.hard),
        measured.measurement.kills(),
    );
    if faults.list().is_empty() {
        terminal::warn(&format!(
            "{}: no mutant is hard to kill; raise `hard`",
            measured.name
        ));
    }
    FaultFindings {
        subject: measured.name.clone(),
        faults: faults.list().len(),
        size,
        curves: lab_analysis::curves(&scorer.metrics, &suites, (&faults, matrix), study.singles),
        guided: lab_analysis::guidance(&scorer.metrics, &faults, study.orders, experiment.seed),
    }
}

/// Among the distinct sizes.
pub fn middle(sizes: &[u32]) -> Option<u32> {
    let sizes = BTreeSet::from_iter(sizes);
    sizes.iter().nth(sizes.len() / 2).map(|it| **it)
}

impl Base<'_> {
    /// Variants that are measured alike follow each other, so each measurement is loaded once.
    pub fn sweep(&self) -> Result<Vec<Variant>, Failure> {
        let mut all = (self.experiment.sweep).variants(&self.experiment.settings())?;
        let measuring = |it: &Settings| (it.operators, it.depth);
        let order: Vec<_> = all.iter().map(measuring).collect();
        all.sort_by_key(|it| order.iter().position(|first| *first == measuring(it)));
        let mut variants = Vec::new();
        for alike in all.chunk_by(|a, b| measuring(a) == measuring(b)) {
            let (states, outcomes) = self.experiment.halves(&alike[0])?;
            let laboratory = Laboratory {
                states,
                outcomes,
                ..self.laboratory.clone()
            };
            let is_own = (states, outcomes) != (self.laboratory.states, self.laboratory.outcomes);
            let own = is_own.then(|| laboratory.measure_again(self.subjects, self.measured));
            let own = own.transpose()?;
            for settings in alike {
                variants.push(self.variant(settings, own.as_deref().unwrap_or(self.measured))?);
            }
        }
        Ok(variants)
    }

    fn variant(&self, settings: &Settings, measured: &[Measured]) -> Result<Variant, Failure> {
        let label = sweep::label(settings, &self.experiment.settings());
        let store = &self.laboratory.store;
        let file = |it| {
            Ok(self
                .sampling
                .sample(it, (settings, Some(&label)), store)?
                .file)
        };
        let files: Vec<PathBuf> = measured.iter().map(file).collect::<Result<_, Failure>>()?;
        let contrast = &self.comparison.contrast;
        let question = Question {
            contrast: contrast.clone(),
            criteria: std::slice::from_ref(&contrast.metric),
            outside: &self.sampling.outside,
            resamples: self.experiment.resamples,
        };
        let (comparison, _) = question.answer(lab_store::pool(&files)?)?;
        let [change, change_within_size] = [false, true].map(|within_size| {
            comparison.change_from(
                self.comparison,
                &contrast.metric,
                &contrast.score,
                within_size,
            )
        });
        Ok(Variant {
            settings: settings.clone(),
            files,
            published: self.experiment.replicate(&comparison),
            variation: Variation {
                variant: label,
                change,
                change_within_size,
                comparison,
            },
        })
    }
}
