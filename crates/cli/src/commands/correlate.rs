//! `lab correlate`.

use std::path::PathBuf;

use lab_statistics::{Kendall, kendall};
use lab_store::{METRICS, SCORES, SubjectScores};
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::arguments::{Correlate, Format};
use crate::failure::Failure;
use crate::terminal::{self, Bar, counted, decimal};

/// One row of Table III.
pub struct Row {
    subject: String,
    suites: usize,
    cells: Vec<Cell>,
}

struct Cell {
    metric: &'static str,
    score: &'static str,
    /// The suites that have both values.
    suites: usize,
    kendall: Option<Kendall>,
}

pub fn run(arguments: &Correlate, format: Format) -> Result<(), Failure> {
    // A shell hands over a pattern as it is when nothing matches.
    let is_pattern = |it: &&PathBuf| !it.exists() && it.to_string_lossy().contains(['*', '?', '[']);
    if let Some(pattern) = arguments.files.iter().find(is_pattern) {
        let fix = "run `lab sample` first, and leave the pattern unquoted";
        return Err(Failure::input(format!(
            "no file matches {}; {fix}",
            pattern.display()
        )));
    }
    let rows = correlate(&arguments.files)?;
    match format {
        Format::Text => terminal::print(&to_text(&rows)),
        Format::Json => terminal::print_json(&json!({ "subjects": to_json(&rows) })),
    }
}

pub fn correlate(files: &[PathBuf]) -> Result<Vec<Row>, Failure> {
    let subjects = lab_store::pool(files)?;
    for it in &subjects {
        let name = &it.subject;
        if it.files.len() > 1 {
            terminal::note(&format!(
                "note: {name}: pooling the suites of {} files",
                it.files.len()
            ));
        }
        if it.settings.is_null() {
            terminal::warn(&format!(
                "{name}: lab did not write its file, so its settings are unknown"
            ));
        } else if it.settings != subjects[0].settings && !subjects[0].settings.is_null() {
            let first = &subjects[0].subject;
            terminal::warn(&format!(
                "{name} was scored with other settings than {first}: {}",
                it.settings
            ));
        }
    }
    Ok(subjects.iter().map(row).collect())
}

pub fn to_text(rows: &[Row]) -> String {
    let heading = [
        "\nTested Package",
        "\nSuites",
        "LC and\nnormalized MS",
        "LC and\nnon-normalized MS",
        "PSC and\nnormalized MS",
        "PSC and\nnon-normalized MS",
    ];
    let cell = |cell: &Cell| match cell.kendall {
        Some(Kendall { tau, p }) if p < 0.001 => format!("{tau:.2} (p<0.001)"),
        Some(Kendall { tau, p }) => format!("{tau:.2} (p={p:.3})"),
        None => decimal(None, 2),
    };
    let line = |row: &Row| {
        let labels = [row.subject.clone(), row.suites.to_string()];
        labels
            .into_iter()
            .chain(row.cells.iter().map(cell))
            .collect()
    };
    let table = terminal::table(&heading, 1, rows.iter().map(line));
    let mut notes: Vec<String> = Vec::new();
    for row in rows {
        for cell in row.cells.iter().filter(|it| it.suites < row.suites) {
            let dropped = counted(row.suites - cell.suites, "suite");
            let note = format!(
                "\n{}: {dropped} left out against {}, for an undefined value.",
                row.subject, cell.score
            );
            notes.extend((!notes.contains(&note)).then_some(note));
        }
    }
    if rows
        .iter()
        .flat_map(|it| &it.cells)
        .any(|it| it.kendall.is_none())
    {
        notes
            .push("\nTau is undefined where a column is constant, or has under two values.".into());
    }
    format!(
        "Kendall's τ-b of coverage against mutation score (Table III)\n\n{table}\n{}",
        notes.concat()
    )
}

pub fn to_json(rows: &[Row]) -> Value {
    let cell = |it: &Cell| {
        json!({
            "metric": it.metric, "score": it.score, "suites": it.suites,
            "tau": it.kendall.map(|it| it.tau), "p": it.kendall.map(|it| it.p),
            "ci_low": null, "ci_high": null,
        })
    };
    let row = |it: &Row| {
        let cells = Value::from_iter(it.cells.iter().map(cell));
        json!({ "subject": it.subject, "suites": it.suites, "cells": cells })
    };
    rows.iter().map(row).collect()
}

fn row(subject: &SubjectScores) -> Row {
    let _bar = Bar::over_suites(&subject.subject, subject.suites, "correlating");
    let cell = |(metric, score)| {
        let pairs = subject.columns[metric].iter().zip(&subject.columns[score]);
        let pairs: Vec<(f64, f64)> = pairs.filter_map(|(x, y)| x.zip(*y)).collect();
        Cell {
            metric,
            score,
            suites: pairs.len(),
            kendall: kendall(&pairs),
        }
    };
    let columns = METRICS
        .iter()
        .flat_map(|&metric| SCORES.map(|score| (metric, score)));
    Row {
        subject: subject.subject.clone(),
        suites: subject.suites,
        cells: Vec::from_iter(columns).into_par_iter().map(cell).collect(),
    }
}
