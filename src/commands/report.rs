//! `lab report`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use lab_report::counted;
use lab_report::html::{self, Subject};
use lab_store::{Pooled, Store};
use serde_json::json;

use crate::arguments::Report;
use crate::experiment::Experiment;
use crate::failure::Failure;
use crate::format::Format;
use crate::{dossier, output, subjects, terminal};

pub fn run(arguments: &Report, format: Format) -> Result<(), Failure> {
    let (results, page) = match arguments.out.extension().is_some_and(|it| it == "html") {
        true => (Path::new("results"), &arguments.out),
        false => (arguments.out.as_path(), &arguments.html),
    };
    output::check(page)?;
    let (mut subjects, pooled) = gather(arguments, results)?;
    let caveats = lab_import::setting_differences(&pooled);
    for caveat in &caveats {
        terminal::warn(caveat);
    }
    let (comparison, mut tables) = arguments.analysis.answer(pooled)?;
    for subject in &mut subjects {
        let place = tables.iter().position(|it| it.subject == subject.name);
        subject.suites = place.map(|it| tables.swap_remove(it));
    }
    let report = html::Report {
        subjects: &subjects,
        comparison: &comparison,
        caveats: &caveats,
    };
    output::write(page, &report.html())?;
    let plots = arguments
        .svg
        .as_ref()
        .map(|it| write_plots(&report, it))
        .transpose()?
        .unwrap_or_default();
    let shown = |it: &PathBuf| it.display().to_string();
    match (format, &arguments.svg) {
        (Format::Json, _) => terminal::print_json(
            &json!({ "html": shown(page), "svg": Vec::from_iter(plots.iter().map(shown)) }),
        ),
        (_, None) => terminal::print(&format!("Wrote {}", shown(page))),
        (_, Some(folder)) => terminal::print(&format!(
            "Wrote {}, and {} to {}",
            shown(page),
            counted(plots.len(), "plot"),
            shown(folder)
        )),
    }
}

/// The subjects, and the suites of those that have any.
fn gather(arguments: &Report, results: &Path) -> Result<(Vec<Subject>, Vec<Pooled>), Failure> {
    let (mut files, names): (Vec<_>, Vec<_>) = arguments
        .inputs
        .iter()
        .cloned()
        .partition(|it| lab_import::is_table(it));
    let measures = !names.is_empty() || arguments.operators.is_some() || arguments.select.narrows();
    if measures && !files.is_empty() {
        return Err(Failure::input(
            "suite files are measured already; give them alone, or give subjects with their flags",
        ));
    } else if !measures && files.is_empty() {
        files.extend(
            Store::at(results)
                .suite_files()
                .iter()
                .map(|it| it.display().to_string()),
        );
        if !files.is_empty() {
            terminal::note(&format!(
                "note: using the suite files in {}; name a subject, such as `.`, for the code as it is now",
                results.display()
            ));
        }
    }
    if !files.is_empty() {
        let files = Vec::from_iter(files.into_iter().map(PathBuf::from));
        let pooled = crate::terminal::with_notices(|notices| {
            lab_import::read_suite_tables(&files, &arguments.analysis.names(), notices)
        })?;
        return Ok((
            pooled
                .iter()
                .map(dossier::of_file)
                .collect::<Result<_, _>>()?,
            pooled,
        ));
    }
    let laboratory = Experiment::default().reading_laboratory(results, &arguments.shortcuts)?;
    let subjects = subjects::resolve(&names, Path::new(""), &arguments.select)?;
    let found = subjects
        .iter()
        .map(|it| dossier::of_subject(it, arguments.operators, laboratory.clone()));
    let (subjects, pooled): (_, Vec<_>) = found.collect::<Result<_, _>>()?;
    Ok((subjects, pooled.into_iter().flatten().collect()))
}

fn write_plots(report: &html::Report, folder: &Path) -> Result<Vec<PathBuf>, Failure> {
    let (mut taken, mut paths) = (HashSet::new(), Vec::new());
    for plot in report.plots() {
        // Two subjects may differ only in signs that no file name holds.
        let (mut name, mut number) = (plot.name.clone(), 1);
        while !taken.insert(name.to_lowercase()) {
            number += 1;
            name = format!("{}-{number}", plot.name);
        }
        let path = paths.push_mut(folder.join(format!("{name}.svg")));
        output::write(path, &plot.document())?;
    }
    Ok(paths)
}
