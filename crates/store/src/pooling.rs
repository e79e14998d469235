//! Reads suite files, and joins those of one subject where that is sound.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use lab_model::{CRITERIA, Column, Scores, SuiteTable};

use crate::Error;
use crate::format::Keys;
use crate::parquet::table::Table;
use crate::suites::{self, METRICS_KEY};

/// The metadata keys in which two suite files of one subject must agree, each with its error text.
const MUST_AGREE: [(&str, &str); 4] = [
    (METRICS_KEY, "hold different criteria for"),
    ("settings", "were made with different settings for"),
    ("toolchain", "were made with different toolchains for"),
    (
        "subject_digest",
        "were made from different code, files or tests of",
    ),
];

/// The scored suites of one subject, joined from one or more files.
#[derive(Clone, Debug, PartialEq)]
pub struct Pooled {
    /// The coverage and the mutation scores of the suites.
    pub table: SuiteTable,
    /// The files that the suites come from.
    pub files: Vec<PathBuf>,
    /// Each suite's value in the column `suite`, or else its row in its file.
    pub numbers: Vec<u32>,
}

struct Pooling<'a> {
    pooled: Pooled,
    keys: Keys,
    /// Maps the seed, size and draw of each suite to its file, to find suites that come twice.
    draws: HashMap<(u64, u32, u32), &'a Path>,
}

/// Reads suite files, and returns their subjects in the order in which they first appear.
///
/// Files of one subject are joined only if they hold different draws from one measurement, scored
/// alike.
pub fn pool(files: &[PathBuf]) -> Result<Vec<Pooled>, Error> {
    let mut subjects: Vec<Pooling> = Vec::new();
    for path in files {
        let fix = "name a suite file as `lab sample` writes it";
        let table = Table::read(path, suites::TABLE, fix)?;
        let (names, draws) = (table.texts("subject")?, draws(&table)?);
        let metrics = metric_names(&table)?;
        let metrics = metrics.iter().map(String::as_str);
        let metrics = columns(&table, metrics)?;
        let scores = columns(&table, Scores::PREDICTED)?;
        let sizes = table.has(suites::SIZE).then(|| table.numbers(suites::SIZE));
        let sizes = sizes.transpose()?;
        let numbers = table.numbers("suite").ok();
        table.check(!names.is_empty(), "holds no suite")?;
        for (name, rows) in rows_by_subject(&names) {
            let subject = join(&mut subjects, name, path, &table)?;
            for draw in rows.iter().filter_map(|&row| draws.get(row)) {
                if let Some(other) = subject.draws.insert(*draw, path) {
                    return Err(conflict(other, path, name, "hold the same suites of"));
                }
            }
            let number = |&row: &usize| numbers.as_ref().map_or(row as u32, |numbers| numbers[row]);
            subject.pooled.numbers.extend(rows.iter().map(number));
            let to = &mut subject.pooled.table;
            to.suites += rows.len();
            if let Some(sizes) = &sizes {
                to.sizes
                    .get_or_insert_default()
                    .extend(rows.iter().map(|&row| sizes[row]));
            }
            append(&mut to.metrics, &metrics, &rows);
            append(&mut to.scores, &scores, &rows);
        }
    }
    Ok(subjects.into_iter().map(|subject| subject.pooled).collect())
}

/// The columns that may hold criteria. A file that another program wrote does not list them.
fn metric_names(table: &Table) -> Result<Vec<String>, Error> {
    if table.keys.contains_key(METRICS_KEY) {
        return table.key(METRICS_KEY);
    }
    Ok(CRITERIA.iter().map(|known| known.name.into()).collect())
}

fn columns<'a>(
    table: &Table,
    names: impl IntoIterator<Item = &'a str>,
) -> Result<Vec<Column>, Error> {
    let column = |name: &str| {
        let values = table.optional_floats(name)?.into_iter();
        let values = values
            .map(|cell| cell.filter(|value| !value.is_nan()))
            .collect();
        let name = name.into();
        Ok(Column { name, values })
    };
    let names = Vec::from_iter(names);
    let present = names.iter().filter(|name| table.has(name));
    let columns: Vec<Column> = present.map(|name| column(name)).collect::<Result<_, _>>()?;
    let fault = format!("has none of the columns {}", names.join(", "));
    table.check(!columns.is_empty(), &fault).map(|()| columns)
}

fn rows_by_subject(names: &[String]) -> Vec<(&str, Vec<usize>)> {
    let (mut subjects, mut places) = (Vec::new(), HashMap::new());
    for (row, name) in names.iter().enumerate() {
        let place = *places.entry(name).or_insert_with(|| {
            subjects.push((name.as_str(), Vec::new()));
            subjects.len() - 1
        });
        subjects[place].1.push(row);
    }
    subjects
}

/// Appends these rows of the columns `from` to `to`, which is empty or has the same columns.
fn append(to: &mut Vec<Column>, from: &[Column], rows: &[usize]) {
    for (index, column) in from.iter().enumerate() {
        let values = rows.iter().map(|&row| column.values[row]);
        match to.get_mut(index) {
            Some(known) => known.values.extend(values),
            None => to.push(Column {
                name: column.name.clone(),
                values: values.collect(),
            }),
        }
    }
}

/// The seed, size and draw of each suite. It is empty for a file that another program wrote.
fn draws(table: &Table) -> Result<Vec<(u64, u32, u32)>, Error> {
    if table.keys.is_empty() {
        return Ok(Vec::new());
    }
    let seed = table.key("seed")?;
    let (sizes, draws) = (table.numbers("size")?, table.numbers("draw")?);
    let pairs = sizes.into_iter().zip(draws);
    Ok(pairs.map(|(size, draw)| (seed, size, draw)).collect())
}

/// Adds a file to its subject, unless it was measured or scored unlike the subject's other files.
fn join<'a, 'b>(
    subjects: &'b mut Vec<Pooling<'a>>,
    name: &str,
    path: &Path,
    table: &Table,
) -> Result<&'b mut Pooling<'a>, Error> {
    let (keys, provenance) = (&table.keys, table.provenance(name));
    let Some(index) = subjects
        .iter()
        .position(|subject| subject.pooled.table.subject == name)
    else {
        return Ok(subjects.push_mut(Pooling {
            pooled: Pooled {
                table: SuiteTable {
                    subject: name.into(),
                    provenance,
                    ..SuiteTable::default()
                },
                files: vec![path.into()],
                numbers: Vec::new(),
            },
            keys: keys.clone(),
            draws: HashMap::new(),
        }));
    };
    let subject = &mut subjects[index];
    let differs = |(key, _): &(&str, &str)| keys.get(*key) != subject.keys.get(*key);
    let complaint = if keys.is_empty() || subject.keys.is_empty() {
        Some("do not both record how they measured")
    } else {
        MUST_AGREE.into_iter().find(differs).map(|(_, text)| text)
    };
    if let Some(complaint) = complaint {
        return Err(conflict(&subject.pooled.files[0], path, name, complaint));
    }
    tracing::debug!(subject = name, ?path, "pooling a further suite file");
    subject.pooled.files.push(path.into());
    subject.pooled.table.provenance.join(provenance);
    Ok(subject)
}

fn conflict(first: &Path, second: &Path, subject: &str, conflict: &str) -> Error {
    Error::Pooling {
        files: (first.into(), second.into()),
        subject: subject.into(),
        conflict: conflict.into(),
    }
}
