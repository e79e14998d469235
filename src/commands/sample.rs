//! `lab sample`.

use std::path::{Path, PathBuf};

use lab_model::{Equivalence, Suite};
use lab_report::formats::csv;
use lab_report::{Table, counted, decimal};
use serde_json::{Value, json};

use super::measure;
use crate::arguments::Sample;
use crate::experiment::{Experiment, Settings};
use crate::failure::Failure;
use crate::format::Format;
use crate::laboratory::Measured;
use crate::sampling::{Sampled, Sampling};
use crate::subjects;
use crate::terminal;
use lab_import::CustomMetrics;

/// What is reported of a subject's suites.
pub struct Digest<'a> {
    measured: &'a Measured,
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
        criteria: arguments.criteria.clone(),
        ..measure.into()
    };
    let subjects = subjects::resolve(&experiment.subjects, Path::new(""), &measure.select)?;
    let outside = crate::terminal::with_notices(|notices| {
        CustomMetrics::read_for_tests(&arguments.outside, notices)
    })?;
    let sampling = Sampling::new(&experiment, &subjects, outside)?;
    let laboratory = experiment.laboratory(&measure.out, &measure.shortcuts)?;
    let (measured, mut sampled) = (sampling.measure(&laboratory, &subjects)?, Vec::new());
    for it in &measured {
        let suites = sampling.sample(it, (&experiment.settings(), None), &laboratory.store)?;
        sampled.push(Digest::of(it, suites));
    }
    match format {
        Format::Text => terminal::print(&format!(
            "{}\n\n{}",
            terminal::plain(&tables(&sampled, &experiment.settings())),
            files(&sampled)
        )),
        Format::Csv => {
            let files = Vec::from_iter(sampled.into_iter().map(|it| it.file));
            let tables = Vec::from_iter(lab_store::pool(&files)?.into_iter().map(|it| it.table));
            terminal::print(&csv::suites(&tables))
        }
        Format::Json => {
            terminal::print_json(&json!({ "seed": experiment.seed, "subjects": to_json(&sampled) }))
        }
        _ => terminal::print_tables(&tables(&sampled, &experiment.settings()), format),
    }
}

impl<'a> Digest<'a> {
    pub fn of(measured: &'a Measured, Sampled { suites, file, .. }: Sampled) -> Self {
        Self {
            measured,
            suites: suites.len(),
            examples: (suites
                .into_iter()
                .enumerate()
                .filter(|(_, it)| it.draw == 0))
            .collect(),
            file,
        }
    }
}

pub fn tables(sampled: &[Digest], settings: &Settings) -> Vec<Table> {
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
                // The first two criteria are always there.
                let (lc, psc) = (scores.metrics[0], scores.metrics[1]);
                let labels = [
                    number.to_string(),
                    it.measured.name.clone(),
                    lc.denominator.to_string(),
                    tests.len().to_string(),
                ];
                let ratios = [lc, psc, scores.ms_normalized, scores.ms_raw];
                labels
                    .into_iter()
                    .chain(ratios.map(|it| decimal(it.value(), 3)))
                    .collect()
            })
    });
    let equivalent = match settings.scoring.equivalent {
        Equivalence::Unkilled => {
            "Unlike in `lab mutants`, a mutant that no test kills is in neither MS."
        }
        Equivalence::None => "Every viable mutant counts.",
    };
    vec![
        measure::summary(sampled.iter().map(|it| it.measured)),
        Table::new(&heading, 2, rows)
            .titled("The first suite of each size (Table II)")
            .noted([format!("Settings: {settings}"), equivalent.into()]),
    ]
}

/// Where the suites are, in one line for each subject.
pub fn files(sampled: &[Digest]) -> String {
    let wrote = |it: &Digest| {
        format!(
            "Wrote {} to {}",
            counted(it.suites, "suite"),
            it.file.display()
        )
    };
    Vec::from_iter(sampled.iter().map(wrote)).join("\n")
}

pub fn to_json(sampled: &[Digest]) -> Value {
    let subject = |it: &Digest| {
        let mut json = measure::to_json(it.measured);
        json["file"] = it.file.display().to_string().into();
        json["suites"] = it.suites.into();
        json
    };
    sampled.iter().map(subject).collect()
}
