//! `lab sample`.

use std::path::{Path, PathBuf};

use lab_model::{Scorer, Suite};
use lab_rust_producer::Subject;
use serde_json::{Value, json};

use super::measure;
use crate::arguments::{Format, Sample};
use crate::experiment::Experiment;
use crate::failure::Failure;
use crate::laboratory::{self, Laboratory, Measured};
use crate::subjects;
use crate::terminal::{self, Bar, counted, decimal};

pub struct Sampled {
    measured: Measured,
    suites: usize,
    /// The first suite of each size, with its number.
    examples: Vec<(usize, Suite)>,
    pub file: PathBuf,
}

pub fn run(arguments: &Sample, format: Format) -> Result<(), Failure> {
    let measure = &arguments.measure;
    let experiment = Experiment {
        sizes: arguments.sizes.0.clone(),
        count: arguments.count,
        seed: arguments.seed,
        equivalent: arguments.equivalent,
        kills: arguments.kills,
        ..measure.into()
    };
    let subjects = subjects::resolve(&experiment.subjects, Path::new(""), &measure.select)?;
    experiment.design()?;
    let laboratory = experiment.laboratory(&measure.out, &measure.shortcuts)?;
    let sampled = sample(&experiment, &subjects, &laboratory)?;
    match format {
        Format::Text => terminal::print(&to_text(&sampled)),
        Format::Json => {
            terminal::print_json(&json!({ "seed": experiment.seed, "subjects": to_json(&sampled) }))
        }
    }
}

/// Writes no suite file until all subjects are measured, so a failure leaves no mix of designs.
pub fn sample(
    experiment: &Experiment,
    subjects: &[Subject],
    laboratory: &Laboratory,
) -> Result<Vec<Sampled>, Failure> {
    let (design, settings, store) = (
        experiment.design()?,
        experiment.settings(),
        &laboratory.store,
    );
    let all = laboratory.measure_all(subjects, |pool| Ok(design.fits(pool)?))?;
    let draw = |measured: Measured| {
        let step = |name| Bar::over_suites(&measured.name, design.suites(), name);
        let bar = step("scoring suites");
        let scorer = Scorer::new(&measured.measurement, &settings.scoring);
        let suites = lab_sampler::sample(&scorer, &design)?;
        drop(bar);
        let _bar = step("writing suites");
        let provenance = laboratory::provenance(&measured.name, &measured.identity, &settings);
        Ok(Sampled {
            file: store.save_suites(
                &provenance,
                design.seed(),
                measured.measurement.pool(),
                &suites,
            )?,
            suites: suites.len(),
            examples: (suites
                .into_iter()
                .enumerate()
                .filter(|(_, it)| it.draw == 0))
            .collect(),
            measured,
        })
    };
    all.into_iter().map(draw).collect()
}

pub fn to_text(sampled: &[Sampled]) -> String {
    let heading = [
        "Test Suite ID",
        "Tested Package",
        "Package LOC",
        "Tests",
        "LC",
        "PSC",
        "Normalized MS",
        "Non-normalized MS",
    ];
    let rows = sampled.iter().flat_map(|it| {
        it.examples
            .iter()
            .map(|(number, Suite { tests, scores, .. })| {
                let labels = [
                    number.to_string(),
                    it.measured.name.clone(),
                    scores.lc.denominator.to_string(),
                    tests.len().to_string(),
                ];
                let ratios = [scores.lc, scores.psc, scores.ms_normalized, scores.ms_raw];
                labels
                    .into_iter()
                    .chain(ratios.map(|it| decimal(it.value(), 3)))
                    .collect()
            })
    });
    let wrote = |it: &Sampled| {
        format!(
            "Wrote {} to {}\n",
            counted(it.suites, "suite"),
            it.file.display()
        )
    };
    format!(
        "{}\n\nThe first suite of each size (Table II)\n\n{}\n\n{}",
        measure::summary(sampled.iter().map(|it| &it.measured)),
        terminal::table(&heading, 2, rows),
        sampled.iter().map(wrote).collect::<String>()
    )
}

pub fn to_json(sampled: &[Sampled]) -> Value {
    let subject = |it: &Sampled| {
        let mut json = measure::to_json(&it.measured);
        json["file"] = it.file.display().to_string().into();
        json["suites"] = it.suites.into();
        json
    };
    sampled.iter().map(subject).collect()
}
