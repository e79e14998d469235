//! Gathers what a report shows of each subject.

use std::path::Path;

use lab_analysis::FaultFindings;
use lab_model::OperatorSet;
use lab_model::{CRITERIA, Coverage, KillMatrix, Measurement, Scorer, Suite, SuiteTable};
use lab_producer::Effort;
use lab_producer::KillSettings;
use lab_producer::StateSettings;
use lab_report::html::{Evidence, Subject};
use lab_sampler::Design;
use lab_store::{Pooled, Provenance, Store};
use serde::Deserialize;

use crate::experiment::{DEFAULT_SEED, Experiment, FaultStudy, Settings};
use crate::failure::Failure;
use crate::laboratory::{self, Laboratory};
use crate::{account, study, terminal};

/// Of each size, for a subject that has no suite file.
const SUITES: u32 = 100;
/// The few suites of the paper's design would give no curve worth the name.
const SUITES_ON_A_CURVE: u32 = 1000;

/// A subject of a suite file, with its measurement if that lies beside the file.
pub fn of_file(pooled: &Pooled) -> Result<Subject, Failure> {
    let (name, file) = (&pooled.table.subject, &pooled.files[0]);
    let settings = Settings::deserialize(&pooled.settings).ok();
    let (Some(settings), Some(digest)) = (settings, &pooled.subject_digest) else {
        let method = format!("from {}", file.file_name().unwrap_or_default().display());
        return Ok(Subject {
            name: name.clone(),
            method,
            suites: None,
            evidence: None,
        });
    };
    let store = Store::at(file.parent().unwrap_or(Path::new("")).join(".").as_path());
    let measurement = stored(&store, name, digest, &settings)?;
    if measurement.is_none() {
        terminal::warn(&format!(
            "{name}: its measurement is not beside {}, so the report has no source, mutants or curves for it",
            file.display()
        ));
    }
    let sizes = pooled.table.sizes.as_deref().unwrap_or_default();
    Ok(Subject {
        name: name.clone(),
        method: settings.to_string(),
        suites: None,
        evidence: measurement
            .map(|it| evidence(name, it, &settings, sizes))
            .transpose()?,
    })
}

/// A subject as it is now, and new suites of it. Nothing is stored.
pub fn of_subject(
    subject: &lab_producer::Subject,
    operators: Option<OperatorSet>,
    mut laboratory: Laboratory,
) -> Result<(Subject, Option<Pooled>), Failure> {
    let name = &subject.name;
    let identity = laboratory::with_producer(subject, &[], |it| Ok(it.identify()?))?;
    let with = |operators| KillSettings {
        operators,
        effort: Effort::Matrix,
    };
    let is_stored = |it: &OperatorSet| {
        (laboratory.store).holds::<KillMatrix>(&laboratory::provenance(name, &identity, &with(*it)))
    };
    let stored = [
        OperatorSet::All,
        OperatorSet::Pit,
        OperatorSet::CargoMutants,
    ]
    .into_iter()
    .find(is_stored);
    let settings = Settings {
        operators: operators.or(stored).unwrap_or(OperatorSet::All),
        ..Experiment::default().settings()
    };
    laboratory.outcomes = with(settings.operators);
    let measurement = (laboratory.measure_all(std::slice::from_ref(subject), |_, _, _| Ok(()))?)
        .remove(0)
        .measurement;
    let mut sizes = Experiment::default().sizes;
    sizes.retain(|&it| (it as usize) < measurement.pool().len());
    let scorer = Scorer::new(&measurement, &settings.scoring, CRITERIA);
    let suites = (!sizes.is_empty())
        .then(|| draw(&scorer, &sizes, SUITES))
        .transpose()?;
    let pooled = suites.map(|it| Pooled {
        table: SuiteTable::of(name, &scorer.metrics, &it),
        files: Vec::new(),
        numbers: (0..it.len() as u32).collect(),
        settings: serde_json::json!(settings),
        subject_digest: Some(identity.digest),
    });
    let subject = Subject {
        name: name.clone(),
        method: settings.to_string(),
        suites: None,
        evidence: Some(evidence(name, measurement, &settings, &sizes)?),
    };
    Ok((subject, pooled))
}

/// A sweep may have kept more states than these settings need.
fn stored(
    store: &Store,
    name: &str,
    digest: &str,
    settings: &Settings,
) -> Result<Option<Measurement>, Failure> {
    let is_enough =
        |it: StateSettings| it.depth == settings.depth && it.cap >= settings.scoring.paf.cap();
    let fits = |it: &Provenance| {
        it.subject_digest == digest && StateSettings::deserialize(&it.settings).is_ok_and(is_enough)
    };
    let Some(states) = store.list::<Coverage>(Some(name))?.into_iter().find(fits) else {
        return Ok(None);
    };
    let outcomes = Provenance {
        settings: serde_json::json!(KillSettings {
            operators: settings.operators,
            effort: Effort::Matrix
        }),
        ..states.clone()
    };
    let halves = store.load(&states)?.zip(store.load(&outcomes)?);
    Ok(halves.map(|(coverage, kills)| Measurement::new(coverage, kills)))
}

fn evidence(
    name: &str,
    measurement: Measurement,
    settings: &Settings,
    sizes: &[u32],
) -> Result<Evidence, Failure> {
    let curves = |size| {
        let scorer = Scorer::new(&measurement, &settings.scoring, CRITERIA);
        let faults = scorer.faults().hard(FaultStudy::default().hard);
        let suites = draw(&scorer, &[size], SUITES_ON_A_CURVE)?;
        Ok::<_, Failure>(FaultFindings {
            subject: name.into(),
            faults: faults.list().len(),
            size,
            curves: lab_analysis::curves(
                &scorer.metrics,
                &Vec::from_iter(&suites),
                (&faults, measurement.kills()),
                0,
            ),
            guided: Vec::new(),
        })
    };
    let omissions = account::joined(measurement.coverage(), measurement.kills());
    Ok(Evidence {
        faults: study::middle(sizes).map(curves).transpose()?,
        omissions: account::causes(&omissions).map(|it| it.1).collect(),
        paf: settings.scoring.paf.clone(),
        measurement,
    })
}

fn draw(scorer: &Scorer, sizes: &[u32], count: u32) -> Result<Vec<Suite>, Failure> {
    Ok(lab_sampler::sample(
        scorer,
        &Design::new(sizes.into(), count, DEFAULT_SEED)?,
    )?)
}
