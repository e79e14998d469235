//! Reads suite files, and joins those of one subject where that is sound.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use crate::table::{Keys, Table};
use crate::{Error, METRICS, SCORES, suites};

/// The keys in which two files of one subject must agree, each with the complaint if they do not.
const MUST_AGREE: [(&str, &str); 3] = [
    ("settings", "were made with different settings for"),
    ("toolchain", "were made with different toolchains for"),
    (
        "subject_digest",
        "were made from different code, files or tests of",
    ),
];

/// The suites of one subject.
#[derive(Clone, Debug, PartialEq)]
pub struct SubjectScores {
    /// Its name.
    pub subject: String,
    /// The files that its suites come from.
    pub files: Vec<PathBuf>,
    /// How many suites there are.
    pub suites: usize,
    /// The value of each suite, by the names in [`METRICS`] and [`SCORES`].
    pub columns: BTreeMap<&'static str, Vec<Option<f64>>>,
    /// The settings that the files record, or null.
    pub settings: serde_json::Value,
}

struct Pooled<'a> {
    scores: SubjectScores,
    keys: Keys,
    /// The file of each seed, size and draw.
    draws: HashMap<(u64, u32, u32), &'a Path>,
}

/// The subjects in these files, in the order in which they first appear.
///
/// Files of one subject are joined only if they hold different draws from one measurement, scored
/// alike.
pub fn pool(files: &[PathBuf]) -> Result<Vec<SubjectScores>, Error> {
    let mut subjects: Vec<Pooled> = Vec::new();
    for path in files {
        let table = Table::read(
            path,
            suites::TABLE,
            "name a suite file as `lab sample` writes it",
        )?;
        let (names, draws) = (table.texts("subject")?, draws(&table)?);
        let columns = METRICS.into_iter().chain(SCORES);
        let columns: Vec<_> = columns
            .map(|it| Ok((it, table.optional_floats(it)?)))
            .collect::<Result<_, Error>>()?;
        table.check(!names.is_empty(), "holds no suite")?;
        let mut in_file: HashMap<&str, usize> = HashMap::new();
        for (row, name) in names.iter().enumerate() {
            let index = match in_file.get(name.as_str()) {
                Some(&index) => index,
                None => {
                    *in_file
                        .entry(name)
                        .or_insert(join(&mut subjects, name, path, &table.keys)?)
                }
            };
            let pooled = &mut subjects[index];
            if let Some(other) = draws
                .get(row)
                .and_then(|draw| pooled.draws.insert(*draw, path))
            {
                return Err(conflict(other, path, name, "hold the same suites of"));
            }
            pooled.scores.suites += 1;
            for (column, values) in &columns {
                let value = values[row].filter(|it| !it.is_nan());
                pooled.scores.columns.entry(column).or_default().push(value);
            }
        }
    }
    Ok(subjects.into_iter().map(|it| it.scores).collect())
}

/// What identifies each suite. A table from elsewhere does not say.
fn draws(table: &Table) -> Result<Vec<(u64, u32, u32)>, Error> {
    if table.keys.is_empty() {
        return Ok(Vec::new());
    }
    let seed = table.key("seed")?;
    let pairs = table
        .numbers("size")?
        .into_iter()
        .zip(table.numbers("draw")?);
    Ok(pairs.map(|(size, draw)| (seed, size, draw)).collect())
}

/// Adds a file to its subject, and returns the subject's position.
fn join(subjects: &mut Vec<Pooled>, name: &str, path: &Path, keys: &Keys) -> Result<usize, Error> {
    let Some(index) = subjects.iter().position(|it| it.scores.subject == name) else {
        let settings = keys.get("settings").and_then(|it| it.parse().ok());
        subjects.push(Pooled {
            scores: SubjectScores {
                subject: name.into(),
                files: vec![path.into()],
                suites: 0,
                columns: BTreeMap::new(),
                settings: settings.unwrap_or_default(),
            },
            keys: keys.clone(),
            draws: HashMap::new(),
        });
        return Ok(subjects.len() - 1);
    };
    let pooled = &mut subjects[index];
    let complaint = match keys.is_empty() || pooled.keys.is_empty() {
        true => Some("do not both record how they measured"),
        false => (MUST_AGREE
            .iter()
            .find(|(key, _)| keys.get(*key) != pooled.keys.get(*key)))
        .map(|it| it.1),
    };
    if let Some(complaint) = complaint {
        return Err(conflict(&pooled.scores.files[0], path, name, complaint));
    }
    pooled.scores.files.push(path.into());
    Ok(index)
}

fn conflict(first: &Path, second: &Path, subject: &str, conflict: &str) -> Error {
    Error::Pooling {
        files: (first.into(), second.into()),
        subject: subject.into(),
        conflict: conflict.into(),
    }
}
