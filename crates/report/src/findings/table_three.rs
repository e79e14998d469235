//! The paper's Table III, and how far it can be trusted.

use lab_analysis::{
    Comparison, Contrast, Gap, REPEAT_COUNT, Repeat, SubjectCorrelations, TABLE_III, Verdict,
};

use super::p_value;
use crate::words::interval;
use crate::{Table, counted, decimal, label};

pub fn table(comparison: &Comparison) -> Table {
    let (rows, pairs) = (&comparison.subjects, columns(comparison));
    let columns =
        (pairs.iter()).map(|(metric, score)| format!("{} and\n{}", label(metric), label(score)));
    let heading = ["\nTested Package".into(), "\nSuites".into()]
        .into_iter()
        .chain(columns);
    let line = |row: &SubjectCorrelations| {
        let cell = |&(metric, score): &(&str, &str)| {
            let Some(it) = row.cell(metric, score, false) else {
                return String::new();
            };
            match it.tau.zip(it.p) {
                Some((tau, p)) => format!(
                    "{} ({})\n{}",
                    decimal(Some(tau), 2),
                    p_value(p),
                    interval(it.bounds)
                ),
                None => decimal(None, 2),
            }
        };
        let labels = [row.subject.clone(), row.suites.to_string()];
        labels.into_iter().chain(pairs.iter().map(cell)).collect()
    };
    let scores = ["ms_normalized", "ms_raw"].into_iter();
    let mut notes = Vec::from_iter(scores.filter_map(|it| sentence(comparison, it)));
    for row in rows {
        for cell in row.cells.iter().filter(|it| it.suites < row.suites) {
            let dropped = counted(row.suites - cell.suites, "suite");
            // Where another metric has more, the metric is the cause.
            let others = Vec::from_iter(row.cells.iter().filter(|it| it.score == cell.score));
            let cause = match others.iter().all(|it| it.suites <= cell.suites) {
                true => format!("against {}", cell.score),
                false => format!("of {}", cell.metric),
            };
            let note = format!(
                "{}: {dropped} left out {cause}, for an undefined value.",
                row.subject
            );
            notes.extend((!notes.contains(&note)).then_some(note));
        }
    }
    let shown = || {
        let cells = rows.iter().flat_map(|row| &row.cells);
        cells.filter(|it| pairs.contains(&(&it.metric, &it.score)))
    };
    if shown().any(|it| it.tau.is_none()) {
        notes.push("Tau is undefined where a column is constant, or has under two values.".into());
    }
    if shown().any(|it| it.tau.is_some() && it.bounds.ci_low.is_none()) {
        notes.push("There is no interval where too few suites differ; draw more.".into());
    }
    Table::new(&Vec::from_iter(heading), 1, rows.iter().map(line))
        .titled("Kendall's τ-b of coverage against mutation score (Table III), with 95% intervals")
        .noted(notes)
}

pub fn repeats(comparison: &Comparison) -> Table {
    let score = &comparison.contrast.score;
    let line = |row: &SubjectCorrelations| {
        let find =
            |metric| (row.repeats.iter()).find(|it| it.metric == metric && it.score == score);
        let [lc, psc, gap] = [find("lc")?, find("psc")?, find("psc-lc")?];
        let range = |it: &Repeat| {
            [it.low, it.high]
                .map(|it| decimal(Some(it), 2))
                .join(" to ")
        };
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
    let heading = [
        "Subject",
        "Repeats",
        "LC",
        "PSC",
        "PSC minus LC",
        "PSC ahead",
    ];
    let title = format!(
        "The paper's design of {REPEAT_COUNT} suites a size, repeated: where 95% of τ against {} lie",
        label(score),
    );
    Table::new(&heading, 1, comparison.subjects.iter().filter_map(line)).titled(&title)
}

/// Those of the paper that some subject has. A subject with none of them brings its first.
fn columns(comparison: &Comparison) -> Vec<(&str, &str)> {
    let rows = &comparison.subjects;
    let is_there = |(metric, score): &(&str, &str)| {
        rows.iter()
            .any(|it| it.cell(metric, score, false).is_some())
    };
    let mut pairs = Vec::from_iter(TABLE_III.into_iter().filter(is_there));
    for cell in rows.iter().filter_map(|it| it.cells.first()) {
        let pair = (&*cell.metric, &*cell.score);
        pairs.extend((!pairs.contains(&pair)).then_some(pair));
    }
    pairs
}

/// Whether PSC and LC can be told apart, where both are known.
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
        let has_it = |row: &&&SubjectCorrelations| {
            Gap::among(&row.gaps, &contrast).is_some_and(|it| it.verdict == verdict)
        };
        clauses.extend(match rows.iter().filter(has_it).collect::<Vec<_>>()[..] {
            [] => None,
            [only] => Some(format!("{claim} on {}", only.subject)),
            ref several => Some(format!(
                "{claim} on {} of {} subjects",
                several.len(),
                rows.len()
            )),
        });
    }
    (!rows.is_empty()).then(|| format!("Against {}, {}.", label(score), clauses.join("; ")))
}
