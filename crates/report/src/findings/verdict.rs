//! What a comparison of criteria shows, in plain words.

use lab_analysis::{Comparison, Contrast, Gap, OverallCell, SubjectCorrelations, Verdict};
use lab_model::Definition;

use super::rivals::cautions;
use crate::words::{is_placebo, with_interval};
use crate::{counted, decimal, label};

/// For each mutation score of Table III, a sentence on where PSC and LC can be told apart.
pub fn by_subject(comparison: &Comparison) -> Vec<String> {
    let scores = ["ms_normalized", "ms_raw"].into_iter();
    Vec::from_iter(scores.filter_map(|score| sentence(comparison, score)))
}

/// The lines that judge the named contrast over all subjects. The last is the verdict.
pub fn overall(comparison: &Comparison) -> Vec<String> {
    let (contrast, subjects) = (&comparison.contrast, comparison.pooled().len());
    let cell = |metric| {
        comparison
            .overall
            .cell(metric, &contrast.score, contrast.within_size)
    };
    let (metric, against) = (label(&contrast.metric), label(&contrast.against));
    let mut score = label(&contrast.score).to_owned();
    if contrast.within_size {
        score += " within size";
    }
    let mean = if subjects > 1 { "Mean τ" } else { "τ" };
    let Some(own) = cell(&contrast.metric).filter(|own| own.tau.is_some()) else {
        return vec![format!(
            "Verdict: none, as τ of {metric} against {score} is undefined."
        )];
    };
    let mut lines = Vec::new();
    let gap = Gap::among(&comparison.overall.gaps, contrast).filter(|gap| gap.gap.is_some());
    let Some((gap, rival)) = gap.zip(cell(&contrast.against)) else {
        let tau = with_interval(own.tau, own.bounds);
        lines.push(format!(
            "{mean} of {metric} against {score} is {tau}; no rival has a τ to compare."
        ));
        lines.extend(cautions(comparison));
        lines.push(format!("Verdict: {}.", on_its_own(own, metric, &score)));
        return lines;
    };
    lines.push(format!(
        "{mean} against {score}: {metric} {}, {against} {}; the gap is {}.",
        decimal(own.tau, 2),
        decimal(rival.tau, 2),
        with_interval(gap.gap, gap.bounds)
    ));
    lines.extend(best_placebo(comparison));
    lines.extend(cautions(comparison));
    lines.push(match gap.verdict {
        Verdict::Better => format!("Verdict: {metric} predicts {score} better than {against} does."),
        Verdict::Worse => format!("Verdict: {metric} predicts {score} worse than {against} does."),
        Verdict::Equivalent => format!(
            "Verdict: {metric} and {against} predict {score} equally well, to within {}.",
            contrast.margin
        ),
        Verdict::Undecided => {
            let (data, more) = if subjects > 1 {
                (counted(subjects, "subject"), "subjects")
            } else {
                (counted(comparison.pooled()[0].suites, "suite"), "suites")
            };
            format!(
                "Verdict: {data} do not show whether {metric} or {against} predicts {score} better; more {more} may."
            )
        }
    });
    lines
}

/// Judges a criterion that has no rival by whether the interval of its τ holds 0.
fn on_its_own(cell: &OverallCell, metric: &str, score: &str) -> String {
    match cell.bounds.ci_low.zip(cell.bounds.ci_high) {
        Some((low, _)) if low > 0.0 => format!("suites with more {metric} have a higher {score}"),
        Some((_, high)) if high < 0.0 => format!("suites with more {metric} have a lower {score}"),
        _ => format!("these suites do not show that {metric} predicts {score}"),
    }
}

/// A sentence on the placebo with the highest τ, which a criterion should beat.
fn best_placebo(comparison: &Comparison) -> Option<String> {
    let contrast = &comparison.contrast;
    let placebos = comparison
        .overall
        .cells_in(contrast.within_size)
        .iter()
        .filter(|cell| {
            let is_named = [&contrast.metric, &contrast.against].contains(&&cell.metric);
            // A placebo that draws on weak mutation is a baseline for its own twin alone.
            let is_twin = cell.metric.strip_suffix("_hits") == Some(&contrast.metric);
            let is_baseline = is_placebo(&cell.metric) && (is_twin || !needs_mutants(&cell.metric));
            cell.score == contrast.score && is_baseline && !is_named
        });
    let defined = placebos.filter_map(|cell| Some((&cell.metric, cell.tau?)));
    let (name, tau) = defined.max_by(|one, other| one.1.total_cmp(&other.1))?;
    let method = if needs_mutants(name) {
        "counting runs in place of states"
    } else {
        "merely counting tests or runs"
    };
    Some(format!(
        "For comparison, {method} reaches {} (the placebo `{name}`).",
        decimal(Some(tau), 2)
    ))
}

fn needs_mutants(metric: &str) -> bool {
    Definition::named(metric).is_some_and(|criterion| criterion.role.needs_mutants())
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
    let rows = Vec::from_iter(comparison.pooled().into_iter().filter(has_both));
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
