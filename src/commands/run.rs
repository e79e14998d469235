//! `lab run`.

use std::path::{Path, PathBuf};

use lab_report::findings;
use lab_report::formats::csv;
use serde_json::json;

use super::{measure, sample};
use crate::arguments::{Executor, Run};
use crate::campaign::Campaign;
use crate::experiment::Experiment;
use crate::failure::Failure;
use crate::format::Format;
use crate::manifest::{Document, with_slashes};
use crate::question::Question;
use crate::sampling::Sampling;
use crate::select::Select;
use crate::study::{self, Base};
use crate::{builtin, subjects, terminal};
use lab_import::CustomMetrics;

pub fn run(arguments: &Run, has_jobs: bool, format: Format) -> Result<(), Failure> {
    let name = &arguments.experiment;
    let document = Document::find(name, Path::new(""), "experiments").ok_or_else(|| {
        let known = builtin::names("experiments").join(", ");
        Failure::input(format!(
            "there is no experiment `{name}`; name a TOML file, or one of: {known}"
        ))
    })?;
    let in_file = |it: Failure| it.about(document.path.display());
    let experiment: Experiment = document.parse("experiment")?;
    experiment.check().map_err(in_file)?;
    let mut select = Select::default();
    select.offline = arguments.offline;
    let names = Vec::from_iter(experiment.subjects.iter().map(|it| with_slashes(it)));
    let mut subjects = subjects::resolve(&names, document.folder(), &select)?;
    subjects::choose_doctests(&mut subjects, experiment.doctests);
    if let Some(name) =
        (experiment.published.keys()).find(|&name| !subjects.iter().any(|it| it.name == *name))
    {
        return Err(in_file(Failure::input(format!(
            "[published] names `{name}`, which is no subject; use the names of `subjects`"
        ))));
    }
    let tables: Vec<PathBuf> = experiment
        .outside
        .iter()
        .map(|it| document.beside(it))
        .collect();
    let sampling = Sampling::new(
        &experiment,
        &subjects,
        crate::terminal::with_notices(|notices| CustomMetrics::read(&tables, notices))?,
    )
    .map_err(in_file)?;
    let question = Question {
        contrast: experiment.contrast.clone(),
        criteria: &[],
        outside: &sampling.outside,
        resamples: experiment.resamples,
    };
    let metrics = sampling
        .criteria
        .iter()
        .map(|it| it.name)
        .chain(sampling.outside.names());
    (question.checked_contrast(&Vec::from_iter(metrics))).map_err(in_file)?;

    let laboratory = experiment.laboratory(&arguments.out, &arguments.shortcuts)?;
    let campaign = Campaign {
        laboratory: &laboratory,
        subjects: &subjects,
        arguments,
    };
    match (arguments.task, arguments.executor) {
        (Some(task), _) => return measure::print_shards(&[campaign.run_task(task)?], format),
        (None, Executor::Slurm) => campaign.measure(has_jobs.then(rayon::current_num_threads))?,
        (None, Executor::Local) if arguments.shards.is_some() || !arguments.sbatch.is_empty() => {
            return Err(Failure::input(
                "--shards and --sbatch are for a cluster; add --executor slurm",
            ));
        }
        (None, Executor::Local) => {}
    }

    let measured = sampling.measure(&laboratory, &subjects)?;
    let (mut samples, mut faults) = (Vec::new(), Vec::new());
    for it in &measured {
        let sampled = sampling.sample(it, (&experiment.settings(), None), &laboratory.store)?;
        let found = |study| study::study_faults(&experiment, study, it, &sampled);
        faults.extend(experiment.faults.as_ref().map(found));
        samples.push(sample::Digest::of(it, sampled));
    }
    let files: Vec<_> = samples.iter().map(|it| it.file.clone()).collect();
    let (comparison, _) = question.answer(lab_store::pool(&files)?)?;
    let base = Base {
        experiment: &experiment,
        subjects: &subjects,
        sampling: &sampling,
        laboratory: &laboratory,
        measured: &measured,
        comparison: &comparison,
    };
    let (sweep, published) = (base.sweep()?, experiment.replicate(&comparison));
    match format {
        Format::Csv => terminal::print(&csv::correlations(&comparison)),
        Format::Json => {
            let mut json = json!(comparison);
            json["seed"] = json!(experiment.seed);
            json["samples"] = sample::to_json(&samples);
            json["faults"] = json!(faults);
            json["published"] = json!(published);
            json["sweep"] = json!(sweep);
            terminal::print_json(&json)
        }
        _ => {
            let variations = Vec::from_iter(sweep.iter().map(|it| &it.variation));
            let tables = [
                sample::tables(&samples, &experiment.settings()),
                vec![findings::replication(&published, None)],
                (sweep
                    .iter()
                    .map(|it| findings::replication(&it.published, Some(&it.variation.variant))))
                .collect(),
                findings::comparison(&comparison),
                vec![findings::faults(&faults)],
                findings::sweep(&comparison, &variations),
            ];
            terminal::note(&sample::files(&samples));
            terminal::print_tables(&tables.concat(), format)
        }
    }
}
