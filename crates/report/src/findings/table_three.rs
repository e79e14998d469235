//! The paper's Table III, and how far it can be trusted.

use lab_analysis::{
    Comparison, Contrast, Gap, REPEAT_COUNT, Repeat, SubjectCorrelations, TABLE_III, Verdict,
};

use crate::words::{interval, p_value};
use crate::{Table, counted, decimal, label};

pub fn table(comparison: &Comparison) -> Table {
    let (rows, pairs) = (&comparison.subjects, columns(comparison));
    let columns = pairs
        .iter()
        .map(|(metric, score)| format!("{} and\n{}", label(metric), label(score)));
    let heading = ["\nTested Package".into(), "\nSuites".into()]
        .into_iter()
        .chain(columns);
    let line = |row: &SubjectCorrelations| {
        let cell = |&(metric, score): &(&str, &str)| {
            let Some(cell) = row.cell(metric, score, false) else {
                return String::new();
            };
            match cell.tau.zip(cell.p) {
                Some((tau, p)) => format!(
                    "{} ({})\n{}",
                    decimal(Some(tau), 2),
                    p_value(p),
                    interval(cell.bounds)
                ),
                None => decimal(None, 2),
            }
        };
        let labels = [row.subject.clone(), row.suites.to_string()];
        labels.into_iter().chain(pairs.iter().map(cell)).collect()
    };
    let scores = ["ms_normalized", "ms_raw"].into_iter();
    let mut notes = Vec::from_iter(scores.filter_map(|score| sentence(comparison, score)));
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
        notes.push("There is no interval where too few suites differ; draw more.".into());
    }
    Table::new(&Vec::from_iter(heading), 1, rows.iter().map(line))
        .titled("Kendall's τ-b of coverage against mutation score (Table III), with 95% intervals")
        .noted(notes)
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
    let lines = comparison.subjects.iter().filter_map(line);
    Table::new(&Vec::from_iter(heading), 1, lines).titled(&title)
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

/// A sentence on which subjects PSC and LC can be told apart, among those that have both.
fn sentence(comparison: &Comparison, score: &str) -> Option<String> {
    let contrast = Contrast {
        score: score.into(),
        margin: comparison.contrast.margin,
        ..Contrast::default()
    };
    let has_both = |row: &&SubjectCorrelations| {
        row.cell("lc", score, false)
            .and(row.cell("psc", score, false))
            .is_some()
    };
    let rows = Vec::from_iter(comparison.subjects.iter().filter(has_both));
    let equivalent = format!("PSC and LC lie within {} of each other", contrast.margin);
    let mut clauses = Vec::new();
    for (verdict, claim) in [
        (Verdict::Better, "PSC is better than LC"),
        (Verdict::Worse, "PSC is worse than LC"),
        (Verdict::Equivalent, &equivalent),
        (Verdict::Undecided, "PSC and LC cannot be told apart"),
    ] {
        let has_verdict = |row: &&&SubjectCorrelations| {
            Gap::among(&row.gaps, &contrast).is_some_and(|gap| gap.verdict == verdict)
        };
        let all = rows.len();
        match rows.iter().filter(has_verdict).collect::<Vec<_>>()[..] {
            [] => {}
            [only] => clauses.push(format!("{claim} on {}", only.subject)),
            ref some => clauses.push(format!("{claim} on {} of {all} subjects", some.len())),
        }
    }
    (!rows.is_empty()).then(|| format!("Against {}, {}.", label(score), clauses.join("; ")))
}
