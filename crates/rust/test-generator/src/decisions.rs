//! The goal of decisions: an input for every outcome of each.

use std::collections::BTreeMap;

use crate::fitness::{Chart, Outcome};
use lab_runtime::exchange::PATTERN;
use lab_search::Fitness;

use crate::catalogue::Entry;
use crate::explorer::{Case, Explorer};
use crate::keeping::{Aim, Harvest};

/// An outcome, or with `None` the entry of a function that has no decision.
type Way<'a> = (&'a Entry<'a>, &'a Chart, Option<&'a Outcome>);

pub(crate) fn search(explorer: &mut Explorer) -> Harvest {
    let ways = ways(explorer);
    let found = reach(explorer, &ways, explorer.request.search.budget);
    let (mut harvest, mut aims) = (Harvest::new(1), BTreeMap::<u32, Vec<usize>>::new());
    let mut cases = Vec::new();
    for (way @ &(entry, chart, outcome), found) in ways.iter().zip(found) {
        if !explorer.can_call((entry, chart)) {
            continue;
        }
        let mut aim = match outcome {
            Some(it) => {
                let topic = topic(it);
                Aim::new(
                    entry.place(it.offset),
                    format!("`{}` {}", it.code, it.verdict),
                    topic,
                )
            }
            None => Aim::new(
                entry.place(entry.function.span.start),
                "it is called".into(),
                "runs".into(),
            ),
        };
        match found {
            Ok(case) => {
                let approach = explorer.guide.map.approach(&[mark(way)]);
                cases.push(explorer.shrink(case, &mut |it, case| {
                    it.approach(&approach, case) == Some(Fitness::MET)
                }));
            }
            Err(true) => {
                aim.target.note = Some("reached only by calls that panic or give too much".into())
            }
            Err(false) => {}
        }
        aims.entry(mark(way)).or_default().push(harvest.aims.len());
        harvest.aims.push(aim);
    }
    for case in cases {
        explorer.run_afresh(&case);
        let marks = explorer.worker.trail.iter().filter(|it| it.from != PATTERN);
        let met = marks.filter_map(|it| aims.get(&it.to)).flatten();
        harvest.add(case, met.map(|it| (*it, 0)));
    }
    harvest
}

/// Fills the corpus, for another goal.
pub(crate) fn prepare(explorer: &mut Explorer) {
    reach(
        explorer,
        &ways(explorer),
        explorer.request.search.budget / 2,
    );
}

fn ways<'a>(explorer: &Explorer<'a>) -> Vec<Way<'a>> {
    let of_function = |(entry, chart): (&'a Entry, &'a Chart)| {
        let outcomes = chart.outcomes.iter().map(Some);
        let all = outcomes.chain(chart.outcomes.is_empty().then_some(None));
        all.map(move |it| (entry, chart, it))
    };
    explorer
        .functions()
        .into_iter()
        .flat_map(of_function)
        .collect()
}

/// For the name of a test.
fn topic(outcome: &Outcome) -> String {
    let code = &outcome.code;
    let condition = code
        .strip_prefix("if ")
        .or(code.strip_prefix("while "))
        .unwrap_or(code);
    let operand = code.rsplit(" = ").next().unwrap_or(code);
    match (code.ends_with('?'), outcome.holds) {
        _ if code == "_" => "otherwise".into(),
        (true, true) => format!("gets past {operand}"),
        (true, false) => format!("fails at {operand}"),
        (false, true) => format!("when {condition}"),
        (false, false) => format!("unless {condition}"),
    }
}

fn mark((_, chart, outcome): &Way) -> u32 {
    outcome.map_or(chart.entry, |it| it.mark)
}

/// A case for each, or else whether one came there that no test can hold. A later search may open
/// the way to an earlier target, so a quarter of each budget is kept for a second round.
fn reach(explorer: &mut Explorer, ways: &[Way], budget: u64) -> Vec<Result<Case, bool>> {
    let progress = explorer.project.progress;
    progress.phase("searching for outcomes", Some(2 * ways.len() as u64));
    let mut found = vec![Err(false); ways.len()];
    for (round, budget) in [budget - budget / 4, budget / 4].into_iter().enumerate() {
        for (way @ (entry, ..), found) in ways.iter().zip(&mut found) {
            if let Err(came) = found {
                let approach = explorer.guide.map.approach(&[mark(way)]);
                let offset = way
                    .2
                    .map(|it| (it.offset - entry.function.span.start, it.holds));
                let name = format!("{} {offset:?} {round}", entry.function.name);
                let case = explorer.pursue(
                    (&name, &entry.calls),
                    &approach,
                    &mut { budget },
                    &mut |it, case| {
                        let fitness = it.approach(&approach, case);
                        *came |= fitness == Some(Fitness::new(0, 0))
                            && approach.is_reached(&it.worker.trail);
                        fitness
                    },
                );
                *found = case.ok_or(*came);
            }
            progress.advance(1);
        }
    }
    found
}
