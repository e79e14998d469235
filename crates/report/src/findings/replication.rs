//! The published Table III beside ours.

use lab_analysis::{REPEAT_COUNT, Replication, TABLE_III};

use crate::{Table, label};

/// A table of each published Kendall's τ beside its range when the study is repeated. `settings`
/// describes the settings that differ from the experiment's own, if any do.
pub fn replication(cells: &[Replication], settings: Option<&str>) -> Table {
    let columns =
        TABLE_III.map(|(metric, score)| format!("{} and\n{}", label(metric), label(score)));
    let line = |cells: &[Replication]| {
        let cell = |pair| match cells.iter().find(|cell| (cell.metric, cell.score) == pair) {
            Some(cell) => format!(
                "{:.2} {}\n{:.2} [{:.2}, {:.2}]",
                cell.published,
                if cell.is_inside { "inside" } else { "OUTSIDE" },
                cell.mean,
                cell.low,
                cell.high
            ),
            None => String::new(),
        };
        let labels = [cells[0].subject.clone(), "published\nours".into()];
        labels.into_iter().chain(TABLE_III.map(cell)).collect()
    };
    let heading = [&["\nTested Package".into(), String::new()], &columns[..]].concat();
    let studies = cells.iter().map(|cell| cell.studies).max().unwrap_or(0);
    let inside = cells.iter().filter(|cell| cell.is_inside).count();
    let title = format!(
        "The published τ, and the mean and central 95% of {studies} repeats with {REPEAT_COUNT} suites a size{}",
        settings.map_or(String::new(), |settings| format!("; {settings}"))
    );
    let note = [format!(
        "{inside} of {} published values lie inside.",
        cells.len()
    )];
    let name = format!("published-{}", settings.unwrap_or_default());
    Table::new(
        &heading,
        1,
        cells.chunk_by(|a, b| a.subject == b.subject).map(line),
    )
    .titled(&title)
    .noted(note.clone())
    .in_paper(&name, &title, note)
}
