//! The published Table III beside ours.

use lab_analysis::{REPEAT_COUNT, Replication, TABLE_III};

use crate::{Table, label};

/// `settings` are those that differ from the experiment's own, if any do.
pub fn replication(cells: &[Replication], settings: Option<&str>) -> Table {
    let columns =
        TABLE_III.map(|(metric, score)| format!("{} and\n{}", label(metric), label(score)));
    let line = |cells: &[Replication]| {
        let cell = |pair| match cells.iter().find(|it| (it.metric, it.score) == pair) {
            Some(it) => format!(
                "{:.2} {}\n{:.2} [{:.2}, {:.2}]",
                it.published,
                if it.is_inside { "inside" } else { "OUTSIDE" },
                it.mean,
                it.low,
                it.high
            ),
            None => String::new(),
        };
        [
            &[cells[0].subject.clone(), "published\nours".into()],
            &TABLE_III.map(cell)[..],
        ]
        .concat()
    };
    let heading = [&["\nTested Package".into(), String::new()], &columns[..]].concat();
    let studies = cells.iter().map(|it| it.studies).max().unwrap_or(0);
    let inside = cells.iter().filter(|it| it.is_inside).count();
    Table::new(&heading, 1, cells.chunk_by(|a, b| a.subject == b.subject).map(line))
        .titled(&format!(
            "The published τ, and the mean and central 95% of {studies} repeats with {REPEAT_COUNT} suites a size{}",
            settings.map_or(String::new(), |it| format!("; {it}"))
        ))
        .noted([format!("{inside} of {} published values lie inside.", cells.len())])
}
