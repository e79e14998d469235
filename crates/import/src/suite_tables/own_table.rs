//! A user's table with one row for each suite.

use std::collections::HashMap;
use std::path::Path;

use lab_model::{CRITERIA, Column, Scores, SuiteTable};
use lab_report::counted;
use lab_store::Pooled;

use super::headings::{PLAIN_SCORE, SIZE, SUBJECT, SUITE, key, meaning};
use super::{rows, shares};
use crate::error::Error;
use crate::notice::Notice;
use crate::sheet::Sheet;

const MAX_OWN_METRICS: usize = 100;
/// The position of each column that we know, by our name for it.
type Places = HashMap<&'static str, usize>;

/// A column that we do not know is a metric if it is `wanted`, or if there is no other.
pub fn read(path: &Path, wanted: &[&str], notices: &mut Vec<Notice>) -> Result<Vec<Pooled>, Error> {
    let mut sheet = Sheet::read(path, |it| meaning(it).is_some(), notices)?;
    let places = places(&sheet, notices)?;
    rows::drop_units(&mut sheet, notices);
    rows::drop_summaries(
        &mut sheet,
        places[SUBJECT],
        places.get(SUITE).copied(),
        notices,
    );
    sheet.check_has_rows()?;
    let sizes = places.get(SIZE).map(|&it| sizes(&sheet, it)).transpose()?;
    let mut column = |name: &str| {
        let values = match &sizes {
            Some(sizes) if name == SIZE => Ok(sizes.iter().map(|&it| Some(it.into())).collect()),
            _ => shares::read(&sheet, *places.get(name)?, notices),
        };
        Some(values.map(|values| Column {
            name: name.into(),
            values,
        }))
    };
    let mut metrics: Vec<Column> = CRITERIA
        .iter()
        .filter_map(|it| column(it.name))
        .collect::<Result<_, _>>()?;
    let scores: Vec<Column> = Scores::MUTATION
        .into_iter()
        .filter_map(column)
        .collect::<Result<_, _>>()?;
    let has_ours = metrics.iter().any(|it| it.name != SIZE);
    metrics.extend(own_metrics(&sheet, &places, wanted, has_ours, notices)?);
    if metrics.is_empty() {
        return Err(lacks(&sheet, "metric", "LC or PSC"));
    }
    note_gaps(&sheet, metrics.iter().chain(&scores), notices);
    let suites = places.get(SUITE).and_then(|&column| {
        let numbers = sheet.rows.iter().map(|it| it.cells[column].parse().ok());
        numbers.collect::<Option<Vec<u32>>>()
    });
    let subject = |(subject, rows): (String, Vec<usize>)| {
        let part = |it: &Column| Column {
            name: it.name.clone(),
            values: picked(&it.values, &rows),
        };
        Pooled {
            table: SuiteTable {
                subject,
                suites: rows.len(),
                sizes: sizes.as_ref().map(|it| picked(it, &rows)),
                metrics: metrics.iter().map(part).collect(),
                scores: scores.iter().map(part).collect(),
            },
            files: vec![path.into()],
            numbers: suites.as_ref().map_or_else(
                || rows.iter().map(|&it| it as u32).collect(),
                |it| picked(it, &rows),
            ),
            settings: serde_json::Value::Null,
            subject_digest: None,
        }
    };
    Ok(rows::by_subject(&sheet, places[SUBJECT], notices)?
        .into_iter()
        .map(subject)
        .collect())
}

fn places(sheet: &Sheet, notices: &mut Vec<Notice>) -> Result<Places, Error> {
    let mut places = Places::new();
    for (place, heading) in sheet.headings.iter().enumerate() {
        let name = meaning(heading).map(|it| if it == PLAIN_SCORE { "ms_raw" } else { it });
        if let Some((name, other)) = name.and_then(|it| Some((it, places.insert(it, place)?))) {
            let other = &sheet.headings[other];
            return Err(sheet.fault(format!(
                "the columns `{other}` and `{heading}` both stand for `{name}`; rename one"
            )));
        } else if meaning(heading) == Some(PLAIN_SCORE) {
            notices.push(Notice::Note(format!(
                "{}: `{heading}` is taken for the non-normalized MS",
                sheet.path.display()
            )));
        }
    }
    // Table II has their number under this heading, and a suite file their names.
    let tests = sheet.headings.iter().position(|it| key(it) == "tests");
    if let Some(column) = tests.filter(|&it| {
        sheet
            .rows
            .iter()
            .any(|row| row.cells[it].parse::<u32>().is_ok())
    }) {
        places.entry(SIZE).or_insert(column);
    }
    if !places.contains_key(SUBJECT) {
        Err(lacks(sheet, "subject", "Subject or Tested Package"))
    } else if !Scores::MUTATION.iter().any(|it| places.contains_key(it)) {
        Err(lacks(sheet, "score", "Normalized MS or Non-normalized MS"))
    } else {
        Ok(places)
    }
}

fn lacks(sheet: &Sheet, what: &str, examples: &str) -> Error {
    let found = match sheet.headings.is_empty() {
        true => "it is empty".into(),
        false => format!(
            "no heading among `{}` names a {what}",
            sheet.headings.join("`, `")
        ),
    };
    sheet.fault(format!("{found}; it needs a column such as {examples}"))
}

fn sizes(sheet: &Sheet, column: usize) -> Result<Vec<u32>, Error> {
    let size = |row| {
        let number = sheet.number(row, column, false)?.map(|it| it.value());
        let whole = number
            .filter(|&it| f64::from(it as u32) == it)
            .map(|it| it as u32);
        whole.ok_or_else(|| {
            sheet.fault_in(
                row,
                format!(
                    "`{}` is no size; give the number of tests",
                    row.cells[column]
                ),
            )
        })
    };
    sheet.rows.iter().map(size).collect()
}

fn own_metrics(
    sheet: &Sheet,
    places: &Places,
    wanted: &[&str],
    has_ours: bool,
    notices: &mut Vec<Notice>,
) -> Result<Vec<Column>, Error> {
    let (mut metrics, mut unused) = (Vec::<Column>::new(), Vec::new());
    let headings = sheet.headings.iter().enumerate();
    let is_free = |it: &(usize, &String)| {
        !places.values().any(|&place| place == it.0) && !key(it.1).is_empty()
    };
    for (column, heading) in headings.filter(is_free) {
        let number = |row| Ok(sheet.number(row, column, false)?.map(|it| it.value()));
        let is_numeric = || {
            sheet
                .rows
                .iter()
                .any(|it| matches!(number(it), Ok(Some(_))))
        };
        let name = match wanted.iter().find(|it| key(it) == key(heading)) {
            Some(name) => name.trim(),
            None if counts_rows(sheet, column) => continue,
            None if !has_ours && is_numeric() => {
                notices.push(Notice::Note(format!(
                    "{}: `{heading}` is taken for a metric",
                    sheet.path.display()
                )));
                heading
            }
            None => {
                unused.extend(is_numeric().then_some(heading.as_str()));
                continue;
            }
        };
        if metrics.len() == MAX_OWN_METRICS || metrics.iter().any(|it| it.name == name) {
            return Err(sheet.fault(format!("the column `{heading}` is one too many; give up to {MAX_OWN_METRICS} metrics, each once")));
        }
        let values = sheet
            .rows
            .iter()
            .map(number)
            .collect::<Result<_, Error>>()?;
        metrics.push(Column {
            name: lab_report::one_line(&name.replace('\n', " ")),
            values,
        });
    }
    if !unused.is_empty() {
        notices.push(Notice::Note(format!(
            "{}: not used: `{}`; --criteria or --metric takes a column as a metric",
            sheet.path.display(),
            unused.join("`, `")
        )));
    }
    Ok(metrics)
}

/// Whole numbers that mostly rise by one, as the index of a data frame does.
fn counts_rows(sheet: &Sheet, column: usize) -> bool {
    let numbers = sheet
        .rows
        .iter()
        .map(|it| it.cells[column].parse::<u32>().ok());
    let numbers = numbers.collect::<Option<Vec<_>>>().unwrap_or_default();
    let steps = numbers
        .windows(2)
        .filter(|it| it[1].checked_sub(it[0]) == Some(1));
    2 * steps.count() > numbers.len() || key(&sheet.headings[column]).starts_with("unnamed")
}

fn note_gaps<'a>(
    sheet: &Sheet,
    columns: impl Iterator<Item = &'a Column>,
    notices: &mut Vec<Notice>,
) {
    for Column { name, values } in columns {
        if let Some(first) = values.iter().position(Option::is_none) {
            let rows = counted(values.iter().filter(|it| it.is_none()).count(), "row");
            let place = sheet.place(&sheet.rows[first]);
            notices.push(Notice::Note(format!(
                "{place}: `{name}` has no value; its τ leaves out {rows}"
            )));
        }
    }
}

fn picked<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&it| values[it]).collect()
}
