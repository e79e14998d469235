//! A user's table with one row for each suite.

use std::collections::HashMap;
use std::path::Path;

use lab_model::{CRITERIA, Column, Scores, SuiteTable};
use lab_report::is_invisible;
use lab_store::Pooled;

use super::headings::{PLAIN_SCORE, SIZE, SUBJECT, SUITE, key, meaning};
use super::shares;
use crate::failure::Failure;
use crate::sheet::{Row, Sheet, folded};
use crate::terminal;

const MAX_SUBJECTS: usize = 1000;
const MAX_OWN_METRICS: usize = 100;
/// What a row calls itself that sums up the others.
const SUMMARIES: [&str; 8] = [
    "total",
    "totals",
    "grand total",
    "sum",
    "mean",
    "average",
    "median",
    "overall",
];

/// The position of each column that we know, by our name for it.
type Places = HashMap<&'static str, usize>;

/// A column that we do not know is a metric if it is `wanted`, or if there is no other.
pub fn read(path: &Path, wanted: &[&str]) -> Result<Vec<Pooled>, Failure> {
    let mut sheet = Sheet::read(path, |it| meaning(it).is_some())?;
    let places = places(&sheet)?;
    drop_summaries(&mut sheet, places[SUBJECT]);
    sheet.check_has_rows()?;
    let sizes = places.get(SIZE).map(|&it| sizes(&sheet, it)).transpose()?;
    let column = |name: &str| {
        let values = match &sizes {
            Some(sizes) if name == SIZE => Ok(sizes.iter().map(|&it| Some(it.into())).collect()),
            _ => shares::read(&sheet, *places.get(name)?),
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
    metrics.extend(own_metrics(&sheet, wanted, has_ours)?);
    if metrics.is_empty() {
        return Err(lacks(&sheet, "metric", "LC or PSC"));
    }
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
    Ok(rows_by_subject(&sheet, places[SUBJECT])?
        .into_iter()
        .map(subject)
        .collect())
}

fn places(sheet: &Sheet) -> Result<Places, Failure> {
    let mut places = Places::new();
    for (place, heading) in sheet.headings.iter().enumerate() {
        let name = meaning(heading).map(|it| if it == PLAIN_SCORE { "ms_raw" } else { it });
        if let Some((name, other)) = name.and_then(|it| Some((it, places.insert(it, place)?))) {
            let other = &sheet.headings[other];
            return Err(sheet.fault(format!(
                "the columns `{other}` and `{heading}` both stand for `{name}`; rename one"
            )));
        } else if meaning(heading) == Some(PLAIN_SCORE) {
            terminal::note(&format!(
                "note: {}: `{heading}` is taken for the non-normalized MS",
                sheet.path.display()
            ));
        }
    }
    if !places.contains_key(SUBJECT) {
        Err(lacks(sheet, "subject", "Subject or Tested Package"))
    } else if !Scores::MUTATION.iter().any(|it| places.contains_key(it)) {
        Err(lacks(sheet, "score", "Normalized MS or Non-normalized MS"))
    } else {
        Ok(places)
    }
}

fn lacks(sheet: &Sheet, what: &str, examples: &str) -> Failure {
    let found = match sheet.headings.is_empty() {
        true => "it is empty".into(),
        false => format!(
            "no heading among `{}` names a {what}",
            sheet.headings.join("`, `")
        ),
    };
    sheet.fault(format!("{found}; it needs a column such as {examples}"))
}

/// A subject with such a name would have more than one row.
fn drop_summaries(sheet: &mut Sheet, column: usize) {
    for name in SUMMARIES {
        let is_named = |it: &Row| {
            it.cells[column]
                .trim_end_matches(':')
                .eq_ignore_ascii_case(name)
        };
        if let [only] =
            Vec::from_iter((0..sheet.rows.len()).filter(|&it| is_named(&sheet.rows[it])))[..]
        {
            let row = sheet.rows.remove(only);
            terminal::note(&format!(
                "note: {}: the row `{}` is left out, as it is no suite",
                sheet.place(&row),
                row.cells[column]
            ));
        }
    }
}

fn sizes(sheet: &Sheet, column: usize) -> Result<Vec<u32>, Failure> {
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

fn own_metrics(sheet: &Sheet, wanted: &[&str], has_ours: bool) -> Result<Vec<Column>, Failure> {
    let (mut metrics, mut unused) = (Vec::<Column>::new(), Vec::new());
    let headings = sheet.headings.iter().enumerate();
    for (column, heading) in headings.filter(|it| meaning(it.1).is_none() && !key(it.1).is_empty())
    {
        let number = |row| Ok(sheet.number(row, column, false)?.map(|it| it.value()));
        let is_numeric = || {
            sheet
                .rows
                .iter()
                .any(|it| matches!(number(it), Ok(Some(_))))
        };
        let name = match wanted.iter().find(|it| key(it) == key(heading)) {
            Some(name) => name.trim(),
            None if !has_ours && is_numeric() => heading,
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
            .collect::<Result<_, Failure>>()?;
        metrics.push(Column {
            name: lab_report::one_line(&name.replace('\n', " ")),
            values,
        });
    }
    if !unused.is_empty() {
        terminal::note(&format!(
            "note: {}: not used: `{}`; --criteria or --metric takes a column as a metric",
            sheet.path.display(),
            unused.join("`, `")
        ));
    }
    Ok(metrics)
}

/// In the order in which they first appear. Names that differ only in letter case are one.
fn rows_by_subject(sheet: &Sheet, column: usize) -> Result<Vec<(String, Vec<usize>)>, Failure> {
    let mut subjects: Vec<(String, Vec<usize>)> = Vec::new();
    let (mut by_spelling, mut by_key) = (HashMap::new(), HashMap::new());
    for (index, row) in sheet.rows.iter().enumerate() {
        let name = &row.cells[column];
        if !by_spelling.contains_key(name) {
            let place = *by_key.entry(folded(name)).or_insert(subjects.len());
            if name.is_empty() {
                return Err(sheet.fault_in(row, "it has no subject; fill that cell in each row"));
            } else if name.contains(is_invisible) {
                return Err(sheet.fault_in(
                    row,
                    "its subject holds a line break or another control character; remove that",
                ));
            } else if place == MAX_SUBJECTS {
                return Err(sheet.fault(format!("it has more subjects than the limit of {MAX_SUBJECTS}; check which column names them")));
            }
            match subjects.get(place) {
                Some((first, _)) => terminal::warn(&format!(
                    "{}: `{name}` is taken for `{first}`",
                    sheet.place(row)
                )),
                None => subjects.push((name.clone(), Vec::new())),
            }
            by_spelling.insert(name, place);
        }
        subjects[by_spelling[name]].1.push(index);
    }
    // A slip of the pen would take a suite from its subject.
    for (name, rows) in subjects.iter().filter(|it| it.1.len() == 1) {
        terminal::warn(&format!(
            "{}: `{name}` has only this row; check its spelling",
            sheet.place(&sheet.rows[rows[0]])
        ));
    }
    Ok(subjects)
}

fn picked<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&it| values[it]).collect()
}
