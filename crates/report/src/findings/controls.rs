//! The tables of an experiment's controls.

use lab_analysis::{Comparison, Contrast, Controls, Gap, REPEAT_COUNT, RepeatedGap, Replication};
use lab_model::Scores;

use crate::words::{beside_mean, marked, over, scope, with_interval};
use crate::{Table, decimal, label};

/// The tables that say whether the score, ties, the placebo's likeness or the seed could explain
/// what a comparison shows.
pub fn controls(
    comparison: &Comparison,
    controls: &Controls,
    published: &[Replication],
) -> Vec<Table> {
    let mut tables = vec![
        each_score(comparison),
        ties(comparison, controls),
        states(comparison, controls),
    ];
    for gaps in controls
        .gaps
        .chunk_by(|a, b| a.repeat.score == b.repeat.score)
    {
        tables.push(extremes(comparison, gaps[0].repeat.score, published));
        tables.push(repeated_gaps(gaps, controls));
    }
    tables
}

fn titled(table: Table, name: &str, title: &str, notes: Vec<String>) -> Table {
    table
        .titled(title)
        .noted(notes.clone())
        .in_paper(name, title, notes)
}

fn tau(comparison: &Comparison, metric: &str, score: &str, within_size: bool) -> String {
    let cell = comparison.overall.cell(metric, score, within_size);
    cell.map_or(String::new(), |cell| with_interval(cell.tau, cell.bounds))
}

fn gap(comparison: &Comparison, contrast: &Contrast) -> [String; 2] {
    let gap = Gap::among(&comparison.overall.gaps, contrast);
    gap.map_or(Default::default(), |gap| {
        [
            with_interval(gap.gap, gap.bounds),
            gap.verdict.name().into(),
        ]
    })
}

fn each_score(comparison: &Comparison) -> Table {
    let Contrast {
        metric, against, ..
    } = &comparison.contrast;
    let mut rows = Vec::new();
    for score in Scores::MUTATION {
        for within_size in [false, true] {
            let contrast = Contrast {
                score: score.into(),
                within_size,
                ..comparison.contrast.clone()
            };
            let mut row = vec![label(score).into(), scope(within_size).into()];
            row.extend([metric, against].map(|name| tau(comparison, name, score, within_size)));
            row.extend(gap(comparison, &contrast));
            rows.push(row);
        }
    }
    let heading = [
        "Score",
        "Suites",
        label(metric),
        label(against),
        "Gap",
        "Verdict",
    ];
    let title = format!(
        "τ against each mutation score{}",
        over(comparison.pooled().len())
    );
    titled(Table::new(&heading, 2, rows), "scores", &title, Vec::new())
}

fn ties(comparison: &Comparison, controls: &Controls) -> Table {
    let Contrast { metric, score, .. } = &comparison.contrast;
    let untied = &controls.ties_broken;
    let row = |name: &String| {
        let contrast = Contrast {
            against: name.clone(),
            within_size: false,
            ..comparison.contrast.clone()
        };
        let mut row = vec![marked(name)];
        for comparison in [comparison, untied] {
            let [gap, _] = gap(comparison, &contrast);
            row.extend([tau(comparison, name, score, false), gap]);
        }
        row
    };
    let minus = format!("{} minus it", label(metric));
    let heading = ["Criterion", "With ties", &minus, "Ties broken", &minus];
    let title = format!(
        "τ against {} if the ties in each criterion are broken at random, {}{}",
        label(score),
        scope(false),
        over(comparison.pooled().len())
    );
    let rows = untied.overall.cells.iter().map(|cell| row(&cell.metric));
    titled(
        Table::new(&heading, 1, rows).of_criteria(),
        "ties",
        &title,
        Vec::new(),
    )
}

fn states(comparison: &Comparison, controls: &Controls) -> Table {
    let mut rows = Vec::new();
    for own in &controls.states {
        let [cells, differing] = [own.cells, own.differing].map(|count| count.to_string());
        rows.push(vec![
            beside_mean(&own.subject, &comparison.overall),
            cells,
            differing,
            decimal(Some(own.share()), 2),
        ]);
    }
    if rows.len() > 1 {
        let mean = with_interval(controls.states_differ.mean, controls.states_differ.bounds);
        rows.push(vec![
            "their mean".into(),
            String::new(),
            String::new(),
            mean,
        ]);
    }
    let title =
        "The pairs of a test and a line in which states and runs differ in number, up to the cap";
    let note = "Only there, and where tests share states, can PSC differ from its placebo of runs.";
    let table = Table::new(&["Subject", "Pairs", "Differing", "Share"], 1, rows);
    titled(table, "states-and-hits", title, vec![note.into()])
}

fn span(low: f64, high: f64) -> String {
    format!("{} to {}", decimal(Some(low), 2), decimal(Some(high), 2))
}

/// The lowest and the highest τ of LC and of PSC over the repeats.
fn extremes(comparison: &Comparison, score: &str, published: &[Replication]) -> Table {
    let (mut rows, mut furthest) = (Vec::new(), 0.0_f64);
    for row in &comparison.subjects {
        for repeat in &row.repeats {
            if repeat.score == score && repeat.metric != "psc-lc" {
                let reach = (repeat.most - repeat.mean).max(repeat.mean - repeat.least);
                furthest = furthest.max(reach);
                rows.push(vec![
                    row.subject.clone(),
                    label(repeat.metric).into(),
                    repeat.studies.to_string(),
                    decimal(Some(repeat.mean), 2),
                    span(repeat.low, repeat.high),
                    span(repeat.least, repeat.most),
                    decimal(Some(reach), 2),
                ]);
            }
        }
    }
    let mut notes = vec![format!(
        "One study's τ lies up to {furthest:.2} from the mean."
    )];
    let bands = Vec::from_iter(published.iter().filter(|cell| cell.score == score));
    let low = bands.iter().map(|cell| cell.low).fold(-1.0, f64::max);
    let high = bands.iter().map(|cell| cell.high).fold(1.0, f64::min);
    if !bands.is_empty() {
        let which = if low <= high {
            format!("Any constant from {}", span(low, high))
        } else {
            "No constant".into()
        };
        notes.push(format!(
            "{which} lies in the central 95% of all {} published cells.",
            bands.len()
        ));
    }
    let heading = [
        "Subject",
        "Criterion",
        "Repeats",
        "Mean",
        "Central 95%",
        "All",
        "Furthest",
    ];
    let title = format!(
        "τ against {} in repeats with {REPEAT_COUNT} suites a size",
        label(score)
    );
    titled(
        Table::new(&heading, 2, rows),
        &format!("spread-{score}"),
        &title,
        notes,
    )
}

fn repeated_gaps(gaps: &[RepeatedGap], controls: &Controls) -> Table {
    let score = gaps[0].repeat.score;
    let row = |gap: &RepeatedGap| {
        let repeat = &gap.repeat;
        let judged = |published| {
            let is_inside = (repeat.low..=repeat.high).contains(&published);
            format!(
                "{} {}",
                decimal(Some(published), 2),
                if is_inside { "inside" } else { "OUTSIDE" }
            )
        };
        vec![
            gap.subject.clone(),
            decimal(Some(repeat.mean), 2),
            span(repeat.low, repeat.high),
            span(repeat.least, repeat.most),
            decimal(gap.of_seed, 2),
            gap.published.map(judged).unwrap_or_default(),
        ]
    };
    let lead = controls.leads.iter().find(|lead| lead.score == score);
    let note = lead.map(|lead| {
        let share = with_interval(Some(lead.share), lead.bounds);
        format!(
            "PSC leads on every subject in a share of {share} of {} repeats.",
            lead.studies
        )
    });
    let heading = [
        "Subject",
        "Mean",
        "Central 95%",
        "All",
        "This seed",
        "Published",
    ];
    let title = format!(
        "τ of PSC minus τ of LC against {}, in repeats with {REPEAT_COUNT} suites a size",
        label(score)
    );
    let table = Table::new(&heading, 1, gaps.iter().map(row));
    titled(
        table,
        &format!("repeated-gaps-{score}"),
        &title,
        Vec::from_iter(note),
    )
}
