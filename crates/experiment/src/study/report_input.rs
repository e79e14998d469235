//! Gathers what the HTML report shows of each subject.

use lab_analysis::FaultFindings;
use lab_model::{CRITERIA, Goals, KillMatrix, OperatorSet, Scorer, Suite, TestId};
use lab_producer::{Origin, Subject};
use lab_report::html;
use lab_sampler::Design;
use lab_store::Pooled;

use super::behind::measurement_behind;
use super::sampling::{score_table, scorer};
use crate::definition::{DEFAULT_SEED, Experiment, FaultStudy, Settings, Size};
use crate::failure::Failure;
use crate::host::Host;
use crate::measure::{Measured, Measurer, Wish, whole_matrix};

/// How many suites of each size are drawn for a subject that has no suite file.
const SUITES: u32 = 100;
/// How many suites are drawn to plot mutant detection against coverage. A suite file often has too
/// few.
const SUITES_ON_A_CURVE: u32 = 1000;

/// The subjects of an HTML report, and their suites.
#[derive(Default)]
pub struct ReportInput {
    /// The source, mutants and detection curves of each subject, still without its test suites.
    pub subjects: Vec<html::Subject>,
    /// The coverage and mutation scores of the random suites, for each subject with enough tests.
    pub suites: Vec<Pooled>,
}

impl ReportInput {
    /// Adds a subject to the report from a file of scored suites, with any measurement beside that
    /// file.
    pub fn add_file(&mut self, host: &Host, pooled: Pooled) -> Result<(), Failure> {
        let (name, file) = (&pooled.table.subject, &pooled.files[0]);
        let mut subject = html::Subject {
            name: name.clone(),
            provenance: pooled.table.provenance.clone(),
            file: file.file_name().map(|name| name.display().to_string()),
            suites: None,
            evidence: None,
        };
        if let Some((settings, measured)) = measurement_behind(&pooled)? {
            let sizes = pooled.table.sizes.as_deref().unwrap_or_default();
            let measured = measured.rescored(&settings)?;
            subject.evidence = Some(evidence(measured, &settings, sizes)?);
        } else if pooled.table.provenance.subject_digest.is_some() {
            host.reporter.warn(&format!(
                "{name}: its measurement is not beside {}, so the report has no source, mutants or curves for it",
                file.display()
            ));
        }
        self.subjects.push(subject);
        self.suites.push(pooled);
        Ok(())
    }

    /// Adds a subject as it is now, with new suites that are scored as the experiment says. If that
    /// names no operators, the first of the `preferred` sets for which a kill matrix is stored is
    /// taken, or else the very first.
    pub fn add_subject(
        &mut self,
        measurer: &Measurer,
        subject: &Subject,
        experiment: &Experiment,
        preferred: &[OperatorSet],
    ) -> Result<(), Failure> {
        let (name, settings) = (&subject.name, experiment.settings());
        let mut measurer = measurer.clone();
        measurer.wanted.operators = Wish::of(experiment.operators, preferred[0]);
        let measured = if matches!(subject.origin, Origin::Stored(_)) {
            measurer.measure_or_load(subject, |_, _| Ok(()))?
        } else {
            measurer.with_subject(subject, |identified| {
                let is_stored = |operators: &OperatorSet| {
                    let key = identified.key(&whole_matrix(*operators));
                    measurer.reuse.store.holds::<KillMatrix>(&key)
                };
                let stored = preferred.iter().copied().find(is_stored);
                let operators = experiment.operators.or(stored).unwrap_or(preferred[0]);
                tracing::debug!("{name}: the report shows the operators {operators}");
                let mut measurer = measurer.clone();
                measurer.outcomes = whole_matrix(operators);
                measurer.measure(&identified, |_, _| Ok(()))
            })?
        };
        let measured = measured.rescore(measurer.host, &settings)?;
        let pool = measured.measurement.pool().len();
        let mut sizes = Size::all_in_pool(&experiment.sizes, pool);
        sizes.retain(|&size| (size as usize) < pool);
        if let Err(failure) = measured.require_all_kills() {
            measurer
                .host
                .reporter
                .warn(&format!("the report has no suites of {}", failure.message));
            sizes.clear();
        }
        let mut provenance = measured.provenance.clone();
        provenance.settings = measured.settings_of_suites(&settings);
        if !sizes.is_empty() {
            provenance.seeds.push(DEFAULT_SEED);
            let scorer = scorer(&measured, &settings, &Vec::from_iter(CRITERIA));
            let suites = draw(&scorer, &sizes, SUITES)?;
            self.suites
                .push(score_table(provenance.clone(), &scorer.metrics, &suites));
        }
        self.subjects.push(html::Subject {
            name: name.clone(),
            provenance,
            file: None,
            suites: None,
            evidence: Some(evidence(measured, &settings, &sizes)?),
        });
        Ok(())
    }
}

/// Completes a measurement with its omissions, and with detection curves for the middle of `sizes`.
fn evidence(
    measured: Measured,
    settings: &Settings,
    sizes: &[u32],
) -> Result<html::Evidence, Failure> {
    let (study, matrix) = (FaultStudy::default(), measured.measurement.kills());
    let mut findings = None;
    if let Some(size) = study.size_among(sizes, matrix.tests.len()) {
        let scorer = scorer(&measured, settings, &Vec::from_iter(CRITERIA));
        let faults = scorer.faults().hard(study.hard);
        let suites = draw(&scorer, &[size], SUITES_ON_A_CURVE)?;
        let suites = Vec::from_iter(&suites);
        findings = Some(FaultFindings {
            subject: measured.name.clone(),
            faults: faults.list().len(),
            size,
            curves: lab_analysis::curves(&scorer.metrics, &suites, (&faults, matrix), 0),
            guided: Vec::new(),
        });
    }
    let omissions = measured.omissions();
    Ok(html::Evidence {
        faults: findings,
        minimal_suite: minimal_suite(matrix),
        omissions: lab_report::omissions::causes(&omissions)
            .map(|cause| cause.text)
            .collect(),
        paf: settings.scoring.paf.clone(),
        measurement: measured.measurement,
    })
}

/// A small set of tests that keeps every kill, also of a mutant on which some test was not measured.
fn minimal_suite(matrix: &KillMatrix) -> Vec<TestId> {
    let mut kills_by_test = vec![Vec::new(); matrix.tests.len()];
    for cell in matrix.cells.iter().filter(|cell| cell.outcome.is_kill()) {
        kills_by_test[cell.test.0 as usize].push(cell.mutant);
    }
    let kills = Goals::new(matrix.mutants.len() as u64, kills_by_test);
    lab_sampler::minimize(&kills, matrix.tests.len())
}

fn draw(scorer: &Scorer, sizes: &[u32], count: u32) -> Result<Vec<Suite>, Failure> {
    let design = Design::new(sizes.into(), count, DEFAULT_SEED)?;
    Ok(lab_sampler::sample(scorer, &design)?)
}
