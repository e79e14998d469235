//! What real faults say about mutants and criteria.

use std::collections::BTreeMap;

use lab_analysis::{Benchmark, CoupledShare, Figure, Guidance, Predictor, SubjectFaults};

use super::rivals::rough;
use crate::words::{marked, of_some, scope, with_interval};
use crate::{Table, counted, decimal};

const BASE: &str = "(none)";
const IN_HAND: &str = "Most triggers were written with their fault in hand.";

/// The tables of a benchmark. `variants` holds its results under other settings, with their labels.
pub fn benchmark(base: &Benchmark, variants: &[(&str, &Benchmark)]) -> Vec<Table> {
    let all = [&[(BASE, base)], variants].concat();
    vec![
        faults(&all),
        coupling(&all),
        uncoupled(&all),
        predictors(base, &base.pooled, false),
        predictors(base, &base.within_size, true),
        guided(base),
    ]
}

/// Each fault, with its coupling under each variant.
fn faults(all: &[(&str, &Benchmark)]) -> Table {
    let mut rows = Vec::new();
    for subject in &all[0].1.subjects {
        for fault in &subject.faults {
            let mut row = vec![
                subject.subject.clone(),
                subject.from.join(", "),
                fault.function.clone(),
                format!("{} of {}", fault.triggers, subject.tests),
            ];
            for (_, variant) in all {
                let same = |other: &&SubjectFaults| other.subject == subject.subject;
                let mut others = variant
                    .subjects
                    .iter()
                    .filter(same)
                    .flat_map(|own| &own.faults);
                let coupling = match others.find(|other| other.id == fault.id) {
                    Some(other) if other.in_fix.coupled => "in the fix",
                    Some(other) if other.anywhere.coupled => "elsewhere",
                    Some(_) => "no",
                    None => "",
                };
                row.push(coupling.into());
            }
            rows.push(row);
        }
    }
    let mut heading = vec!["Subject", "From", "Fault", "Triggers", "Coupled"];
    heading.extend(all[1..].iter().map(|&(label, _)| label));
    let title = "The real faults, and where a mutant lies that only their triggers kill";
    titled(Table::new(&heading, 3, rows), "real-faults", title)
}

fn coupling(all: &[(&str, &Benchmark)]) -> Table {
    let mut rows = Vec::new();
    for &(label, variant) in all.iter().filter(|(_, variant)| variant.faults > 0) {
        let row = |place: &str, coupled: &CoupledShare| {
            vec![
                label.into(),
                place.into(),
                format!("{} of {}", coupled.faults, variant.faults),
                shown(coupled.share),
                shown(coupled.by_chance),
                shown(coupled.advantage),
            ]
        };
        rows.push(row("anywhere", &variant.coupled));
        rows.push(row("in the fix", &variant.coupled_in_fix));
    }
    let heading = [
        "Variant",
        "Mutants",
        "Coupled",
        "Share",
        "With other tests",
        "Above that",
    ];
    let title = format!("Real faults that are coupled to a mutant{}", over(all[0].1));
    let control =
        "In the control, as many other tests, drawn at random, stand in for the triggers.";
    let table = titled(Table::new(&heading, 2, rows), "coupling", &title);
    table.noted([control.into()].into_iter().chain(rough(all[0].1.packages)))
}

/// How many faults of each kind no mutant is coupled to. It is empty unless some fault has a kind.
fn uncoupled(all: &[(&str, &Benchmark)]) -> Table {
    let mut counts: BTreeMap<Option<&str>, Vec<usize>> = BTreeMap::new();
    for (column, (_, variant)) in all.iter().enumerate() {
        for fault in variant.subjects.iter().flat_map(|own| &own.faults) {
            let row = counts.entry(fault.kind.as_deref());
            let row = row.or_insert_with(|| vec![0; all.len() + 1]);
            row[0] += usize::from(column == 0);
            row[column + 1] += usize::from(!fault.anywhere.coupled);
        }
    }
    if counts.keys().all(Option::is_none) {
        return Table::default();
    }
    let row = |(kind, counts): (Option<&str>, Vec<usize>)| {
        let label = kind.unwrap_or(BASE).to_owned();
        Vec::from_iter(
            [label]
                .into_iter()
                .chain(counts.iter().map(usize::to_string)),
        )
    };
    let mut heading = vec!["Kind", "Faults", "Not coupled"];
    heading.extend(all[1..].iter().map(|&(label, _)| label));
    let table = Table::new(&heading, 1, counts.into_iter().map(row));
    let title = "The faults by the edit that would make them, as the experiment file labels them";
    titled(table, "uncoupled", title)
}

fn predictors(base: &Benchmark, predictors: &[Predictor], within_size: bool) -> Table {
    let rivals = predictors.first().map(|first| first.minus.keys());
    let mut heading = vec!["Criterion".to_owned(), "τ".into()];
    heading.extend(
        rivals
            .into_iter()
            .flatten()
            .map(|rival| format!("Minus {rival}")),
    );
    let row = |own: &Predictor| {
        let mut row = vec![
            of_some(&marked(&own.metric), own.packages, base.packages),
            shown(own.tau),
        ];
        for (rival, gap) in &own.minus {
            let is_itself = *rival == own.metric;
            row.push(if is_itself {
                String::new()
            } else {
                shown(*gap)
            });
        }
        row
    };
    let title = format!(
        "τ against the share of real faults found, {}{}",
        scope(within_size),
        over(base)
    );
    let name = if within_size {
        "real-faults-within-size"
    } else {
        "real-faults-pooled"
    };
    let table = Table::new(&heading, 1, predictors.iter().map(row)).of_criteria();
    titled(table, name, &title)
}

fn guided(base: &Benchmark) -> Table {
    let row = |own: &Guidance| {
        vec![
            marked(&own.metric),
            decimal(own.size.mean, 1),
            shown(own.detected),
            decimal(own.by_chance.mean, 2),
            shown(own.advantage),
        ]
    };
    let heading = [
        "Criterion",
        "Tests",
        "Found",
        "By as many random tests",
        "Above that",
    ];
    let title = format!(
        "The share of real faults that guided suites find{}",
        over(base)
    );
    let table = Table::new(&heading, 1, base.guided.iter().map(row)).of_criteria();
    titled(table, "real-faults-guided", &title).noted([IN_HAND.into()])
}

fn titled(table: Table, name: &str, title: &str) -> Table {
    table.titled(title).in_paper(name, title, [IN_HAND.into()])
}

fn over(benchmark: &Benchmark) -> String {
    format!("; means over {}", counted(benchmark.packages, "package"))
}

fn shown(figure: Figure) -> String {
    with_interval(figure.mean, figure.bounds)
}
