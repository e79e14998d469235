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

/// A table of how many published values lie inside under each variant of the settings, which is
/// given with its label.
pub fn readings(variants: &[(&str, &[Replication])]) -> Table {
    let mut heading = vec!["\nVariant".to_owned(), "\nInside".into()];
    heading.extend(
        TABLE_III.map(|(metric, score)| format!("{} and\n{}", label(metric), label(score))),
    );
    let line = |&(name, cells): &(&str, &[Replication])| {
        let inside = |pair: Option<(&str, &str)>| {
            let own = cells
                .iter()
                .filter(|cell| pair.is_none_or(|pair| (cell.metric, cell.score) == pair));
            format!(
                "{} of {}",
                own.clone().filter(|cell| cell.is_inside).count(),
                own.count()
            )
        };
        let mut line = vec![name.into(), inside(None)];
        line.extend(TABLE_III.map(|pair| inside(Some(pair))));
        line
    };
    let title =
        "The published values that lie in the central 95% of our repeats, under each variant";
    let compared = variants.iter().filter(|(_, cells)| !cells.is_empty());
    Table::new(&heading, 1, compared.map(line))
        .titled(title)
        .in_paper("readings", title, [])
}
