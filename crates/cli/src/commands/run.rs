//! `lab run`.

use std::path::Path;

use serde_json::json;

use super::{correlate, measure, sample};
use crate::arguments::{Executor, Format, Run};
use crate::campaign::Campaign;
use crate::experiment::{Experiment, MAX_DEPTH};
use crate::failure::Failure;
use crate::manifest::Document;
use crate::select::Select;
use crate::{builtin, subjects, terminal};

pub fn run(arguments: &Run, has_jobs: bool, format: Format) -> Result<(), Failure> {
    let name = &arguments.experiment;
    let document = Document::find(name, Path::new(""), "experiments").ok_or_else(|| {
        let known = builtin::names("experiments").join(", ");
        Failure::input(format!(
            "there is no experiment `{name}`; name a TOML file, or one of: {known}"
        ))
    })?;
    let experiment: Experiment = document.parse("experiment")?;
    let invalid = |fault: String| Err(Failure::input(fault).about(document.path.display()));
    if experiment.subjects.is_empty() {
        return invalid(
            "it names no subject; add a line such as subjects = [\"humantime\"]".into(),
        );
    } else if experiment.depth > MAX_DEPTH {
        return invalid(format!(
            "its depth is above the limit; give at most {MAX_DEPTH}"
        ));
    }
    let mut select = Select::default();
    select.offline = arguments.offline;
    let subjects = subjects::resolve(&experiment.subjects, document.folder(), &select)?;
    experiment.design()?;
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
    let sampled = sample::sample(&experiment, &subjects, &laboratory)?;
    let files: Vec<_> = sampled.iter().map(|it| it.file.clone()).collect();
    let rows = correlate::correlate(&files)?;
    match format {
        Format::Text => terminal::print(&format!(
            "{}\n{}",
            sample::to_text(&sampled),
            correlate::to_text(&rows)
        )),
        Format::Json => terminal::print_json(&json!({
            "seed": experiment.seed,
            "subjects": correlate::to_json(&rows),
            "samples": sample::to_json(&sampled),
        })),
    }
}
