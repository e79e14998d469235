//! The paper's Table III, and how far it can be trusted.

use lab_analysis::{Cell, Comparison, REPEAT_COUNT, Repeat, SubjectCorrelations, TABLE_III};

use super::verdict;
use crate::words::{interval, p_value};
use crate::{Table, counted, decimal, label, names};

pub const TITLE: &str = "Kendall's τ-b of coverage against mutation score (Table III)";

pub fn table(comparison: &Comparison) -> Table {
    let notes = [
        legend(comparison),
        verdict::by_subject(comparison),
        caveats(comparison),
    ];
    figures(comparison, true)
        .titled(&format!("{TITLE}, with 95% intervals"))
        .noted(notes.concat())
        .in_paper(
            "correlations",
            "Kendall's τ-b of coverage against mutation score, with 95% intervals",
            legend(comparison)
                .into_iter()
                .chain(caveats(comparison).iter().map(|note| names::in_text(note))),
        )
}

/// Table III with no title and no notes. A detailed cell has the p-value and the interval of its τ.
pub fn figures(comparison: &Comparison, is_detailed: bool) -> Table {
    let (rows, pairs) = (&comparison.subjects, columns(comparison));
    let mut heading = vec!["\nTested Package".to_owned()];
    if is_detailed {
        heading.push("\nSuites".into());
    }
    for (metric, score) in &pairs {
        let mut score = label(score).to_owned();
        if !is_detailed {
            // A third line lets the four columns fit a terminal of 80 characters.
            score = score.replace(' ', "\n");
        }
        heading.push(format!("{} and\n{score}", label(metric)));
    }
    let line = |row: &SubjectCorrelations| {
        let cell = |&(metric, score): &(&str, &str)| {
            let Some(cell) = row.cell(metric, score, false) else {
                return String::new();
            };
            match cell.tau.zip(cell.p) {
                Some((tau, p)) if is_detailed => format!(
                    "{} ({})\n{}",
                    decimal(Some(tau), 2),
                    p_value(p),
                    interval(cell.bounds)
                ),
                _ => decimal(cell.tau, 2),
            }
        };
        let mut labels = vec![row.subject.clone()];
        if is_detailed {
            labels.push(row.suites.to_string());
        }
        labels.into_iter().chain(pairs.iter().map(cell)).collect()
    };
    Table::new(&heading, 1, rows.iter().map(line))
}

/// Sentences that spell out the abbreviations in the heading of Table III.
pub fn legend(comparison: &Comparison) -> Vec<String> {
    let pairs = columns(comparison);
    let has = |name| {
        pairs
            .iter()
            .any(|(metric, score)| [*metric, *score].contains(&name))
    };
    let mut terms = Vec::new();
    if has("lc") {
        terms.push("LC is line coverage");
    }
    if has("psc") {
        terms.push("PSC is program state coverage");
    }
    terms.push("MS is mutation score");
    let mut sentences = vec![terms.join(", ") + "."];
    if has("ms_normalized") {
        sentences.push("Normalized MS counts only the mutants that a suite reaches.".into());
    }
    sentences
}

/// Sentences on the suites that Table III leaves out, and on the figures that it lacks.
pub fn caveats(comparison: &Comparison) -> Vec<String> {
    let (rows, pairs) = (&comparison.subjects, columns(comparison));
    let mut notes = Vec::new();
    for row in rows {
        for cell in row.cells.iter().filter(|cell| cell.suites < row.suites) {
            let dropped = counted(row.suites - cell.suites, "suite");
            // Where another metric has more, the metric is the cause.
            let others = Vec::from_iter(row.cells.iter().filter(|other| other.score == cell.score));
            let cause = if others.iter().all(|other| other.suites <= cell.suites) {
                format!("against {}", cell.score)
            } else {
                format!("of {}", cell.metric)
            };
            let note = format!(
                "{}: {dropped} left out {cause}, for an undefined value.",
                row.subject
            );
            if !notes.contains(&note) {
                notes.push(note);
            }
        }
    }
    let shown = || {
        let cells = rows.iter().flat_map(|row| &row.cells);
        cells.filter(|cell| pairs.contains(&(&cell.metric, &cell.score)))
    };
    if shown().any(|cell| cell.tau.is_none()) {
        notes.push("Tau is undefined where a column is constant, or has under two values.".into());
    }
    if shown().any(|cell| cell.tau.is_some() && cell.bounds.ci_low.is_none()) {
        notes.push("There is no interval where too few suites differ.".into());
    }
    notes
}

/// The cells of Table III by Kendall's, Spearman's and Pearson's coefficient.
pub fn coefficients(comparison: &Comparison) -> Table {
    let pairs = columns(comparison);
    let mut heading = vec!["\nTested Package".to_owned(), "\nCoefficient".into()];
    heading.extend(
        pairs
            .iter()
            .map(|(metric, score)| format!("{} and\n{}", label(metric), label(score))),
    );
    let values = |cell: &Cell| [cell.tau, cell.spearman, cell.pearson];
    let mut lines = Vec::new();
    for row in &comparison.subjects {
        for (index, name) in ["Kendall", "Spearman", "Pearson"].into_iter().enumerate() {
            let figures = pairs.iter().map(|(metric, score)| {
                let cell = row.cell(metric, score, false);
                cell.map_or(String::new(), |cell| decimal(values(cell)[index], 2))
            });
            lines.push(
                [row.subject.clone(), name.into()]
                    .into_iter()
                    .chain(figures)
                    .collect(),
            );
        }
    }
    let title = "Coverage against mutation score, by three coefficients of correlation";
    Table::new(&heading, 2, lines)
        .titled(title)
        .in_paper("coefficients", title, [])
}

pub fn repeats(comparison: &Comparison) -> Table {
    let score = &comparison.contrast.score;
    let line = |row: &SubjectCorrelations| {
        let find = |metric| {
            row.repeats
                .iter()
                .find(|repeat| repeat.metric == metric && repeat.score == score)
        };
        let [lc, psc, gap] = [find("lc")?, find("psc")?, find("psc-lc")?];
        let end = |value| decimal(Some(value), 2);
        let range = |repeat: &Repeat| format!("{} to {}", end(repeat.low), end(repeat.high));
        let ahead = format!("{:.0}%", gap.positive * 100.0);
        Some(vec![
            row.subject.clone(),
            gap.studies.to_string(),
            range(lc),
            range(psc),
            range(gap),
            ahead,
        ])
    };
    let heading = "Subject,Repeats,LC,PSC,PSC minus LC,PSC ahead".split(',');
    let title = format!(
        "The paper's design of {REPEAT_COUNT} suites a size, repeated: where 95% of τ against {} lie",
        label(score),
    );
    let caption = format!(
        "The central 95% of τ against {}, over repeated studies of {REPEAT_COUNT} suites of each size",
        label(score),
    );
    let lines = comparison.subjects.iter().filter_map(line);
    Table::new(&Vec::from_iter(heading), 1, lines)
        .titled(&title)
        .in_paper("repeats", &caption, [])
}

/// The criterion and the mutation score of each column of the table of τ: those of [`TABLE_III`]
/// that some subject has, and the first pair of each subject.
fn columns(comparison: &Comparison) -> Vec<(&str, &str)> {
    let rows = &comparison.subjects;
    let is_there = |(metric, score): &(&str, &str)| {
        rows.iter()
            .any(|row| row.cell(metric, score, false).is_some())
    };
    let mut pairs = Vec::from_iter(TABLE_III.into_iter().filter(is_there));
    for cell in rows.iter().filter_map(|row| row.cells.first()) {
        let pair = (&*cell.metric, &*cell.score);
        if !pairs.contains(&pair) {
            pairs.push(pair);
        }
    }
    pairs
}
