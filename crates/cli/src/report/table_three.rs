//! The paper's Table III, and how far it can be trusted.

use lab_analysis::{Comparison, Contrast, Gap, REPEAT_COUNT, Repeat, Row, TABLE_III, Verdict};

use super::{interval, p_value};
use crate::criteria::label;
use crate::terminal::{self, counted, decimal};

pub fn table(comparison: &Comparison) -> String {
    let rows = &comparison.subjects;
    let columns =
        TABLE_III.map(|(metric, score)| format!("{} and\n{}", label(metric), label(score)));
    let heading = ["\nTested Package", "\nSuites"]
        .into_iter()
        .chain(columns.iter().map(|it| &**it));
    let cells = |row: &'_ Row| 0..TABLE_III.len().min(row.cells.len());
    let line = |row: &Row| {
        let cell = row.cells[cells(row)]
            .iter()
            .map(|it| match it.tau.zip(it.p) {
                Some((tau, p)) => format!("{tau:.2} ({})\n{}", p_value(p), interval(it.bounds)),
                None => decimal(None, 2),
            });
        let labels = [row.subject.clone(), row.suites.to_string()];
        labels.into_iter().chain(cell).collect()
    };
    let mut notes = vec![
        sentence(comparison, "ms_normalized"),
        sentence(comparison, "ms_raw"),
    ];
    for row in rows {
        for cell in row.cells.iter().filter(|it| it.suites < row.suites) {
            let dropped = counted(row.suites - cell.suites, "suite");
            // Where LC has as many, the score is the cause.
            let of_lc = row.cell("lc", &cell.score, false).map(|it| it.suites);
            let cause = match of_lc == Some(cell.suites) {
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
    let shown = || rows.iter().flat_map(|row| &row.cells[cells(row)]);
    if shown().any(|it| it.tau.is_none()) {
        notes.push("Tau is undefined where a column is constant, or has under two values.".into());
    }
    if shown().any(|it| it.tau.is_some() && it.bounds.ci_low.is_none()) {
        notes.push("There is no interval where too few suites differ; raise --count.".into());
    }
    format!(
        "Kendall's τ-b of coverage against mutation score (Table III), with 95% intervals\n\n{}\n\n{}",
        terminal::table(&Vec::from_iter(heading), 1, rows.iter().map(line)),
        notes.join("\n")
    )
}

pub fn repeats(comparison: &Comparison) -> String {
    let score = &comparison.contrast.score;
    let line = |row: &Row| {
        let find =
            |metric| (row.repeats.iter()).find(|it| it.metric == metric && it.score == score);
        let [lc, psc, gap] = [find("lc")?, find("psc")?, find("psc-lc")?];
        let range = |it: &Repeat| format!("{:.2} to {:.2}", it.low, it.high);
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
    let lines: Vec<_> = comparison.subjects.iter().filter_map(line).collect();
    if lines.is_empty() {
        return String::new();
    }
    let heading = [
        "Subject",
        "Repeats",
        "LC",
        "PSC",
        "PSC minus LC",
        "PSC ahead",
    ];
    format!(
        "The paper's design of {REPEAT_COUNT} suites a size, repeated: where 95% of τ against {} lie\n\n{}",
        label(score),
        terminal::table(&heading, 1, lines)
    )
}

/// Whether PSC and LC can be told apart.
fn sentence(comparison: &Comparison, score: &str) -> String {
    let contrast = Contrast {
        score: score.into(),
        margin: comparison.contrast.margin,
        ..Contrast::default()
    };
    let rows = &comparison.subjects;
    let equivalent = format!("PSC and LC lie within {} of each other", contrast.margin);
    let mut clauses = Vec::new();
    for (verdict, claim) in [
        (Verdict::Better, "PSC is better than LC"),
        (Verdict::Worse, "PSC is worse than LC"),
        (Verdict::Equivalent, &equivalent),
        (Verdict::Undecided, "PSC and LC cannot be told apart"),
    ] {
        let has_it =
            |row: &&Row| Gap::among(&row.gaps, &contrast).is_some_and(|it| it.verdict == verdict);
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
    format!("Against {}, {}.", label(score), clauses.join("; "))
}
