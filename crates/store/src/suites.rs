//! Suite files: one row for each sampled suite.

use std::collections::HashSet;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use lab_model::{Metric, Ratio, Scores, Suite};

use crate::draft::{Draft, write_in_groups};
use crate::measurement::DRAFT_PREFIX;
use crate::{Error, Provenance, Store};

pub(crate) const TABLE: &str = "suites";
/// The key that lists the columns which hold a criterion.
pub(crate) const METRICS_KEY: &str = "metrics";
/// Both a criterion and a column that every file has.
pub(crate) const SIZE: &str = "size";

const LABELS: [&str; 4] = ["subject", "suite", "tests", "draw"];
const KILL_COUNTS: [(&str, Count); 5] = [
    ("mutants_killed", |it| it.ms_raw.numerator),
    ("mutants_covered", |it| it.ms_normalized.denominator),
    ("mutants", |it| it.ms_raw.denominator),
    ("subsuming_killed", |it| it.ms_subsuming.numerator),
    ("subsuming", |it| it.ms_subsuming.denominator),
];

type Count = fn(&Scores) -> u64;
type Numbered<'a> = (i64, &'a Suite);

/// What a suite file holds.
pub struct Drawn<'a> {
    /// The seed of the suites.
    pub seed: u64,
    /// The names of the tests.
    pub pool: &'a [String],
    /// What each suite was scored by.
    pub metrics: &'a [Metric],
    /// In the order of their rows.
    pub suites: &'a [Suite],
}

/// A name that two columns would have in a file with these metrics.
pub fn clashing_column<'a>(metrics: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let fixed = (LABELS.into_iter().chain(Scores::MUTATION)).chain(KILL_COUNTS.map(|it| it.0));
    let mut names: HashSet<String> = fixed.map(String::from).collect();
    let own = |name: &str| [name.to_owned()].into_iter().chain(count_columns(name));
    (metrics.into_iter().flat_map(own)).find(|it| !names.insert(it.clone()))
}

/// The columns of a metric's numerator and denominator.
fn count_columns(metric: &str) -> [String; 2] {
    match metric {
        "lc" => ["lines_executed", "lines"].map(String::from),
        "psc" => ["psc_points", "psc_points_possible"].map(String::from),
        _ => ["points", "possible"].map(|it| format!("{metric}_{it}")),
    }
}

impl Store {
    /// Replaces the subject's suite file, or that of a variant in a sweep, and returns its path.
    pub fn save_suites(
        &self,
        provenance: &Provenance,
        variant: Option<&str>,
        drawn: &Drawn,
    ) -> Result<PathBuf, Error> {
        let rows: Vec<Numbered> = (0..).zip(drawn.suites).collect();
        let mut keys = provenance.keys();
        keys.insert("seed".into(), drawn.seed.to_string());
        let names = serde_json::Value::from_iter(drawn.metrics.iter().map(|it| &*it.name));
        keys.insert(METRICS_KEY.into(), names.to_string());
        let path = self.root.join(match variant {
            Some(variant) => format!("{}/sweep-{variant}.parquet", provenance.subject),
            None => format!("{}.parquet", provenance.subject),
        });
        let save = || {
            // Not beside the suite files, where a killed run would leave it.
            let drafts = self.root.join(&provenance.subject);
            std::fs::create_dir_all(&drafts)?;
            let mut builder = tempfile::Builder::new();
            let file = (builder
                .prefix(DRAFT_PREFIX)
                .permissions(Permissions::from_mode(0o666)))
            .tempfile_in(drafts)?;
            let draft = |rows| drawn.draft(&provenance.subject, rows);
            write_in_groups(&rows, draft, (file.as_file(), TABLE, &keys))?;
            Ok(file.persist(&path)?)
        };
        save().map_err(Error::write(&path))?;
        Ok(path)
    }
}

impl<'a> Drawn<'a> {
    /// The columns of these suites, which come with their numbers.
    fn draft(&self, subject: &'a str, rows: &'a [Numbered]) -> Draft<'a, Numbered<'a>> {
        let mut draft = Draft::new(rows)
            .column("subject", |_| subject)
            .column("suite", |(number, _)| *number)
            .column(SIZE, |(_, it)| it.tests.len() as i64)
            .text_lists("tests", |(_, it)| {
                it.tests.iter().map(|test| &*self.pool[test.0 as usize])
            });
        let names = self.metrics.iter().map(|it| it.name.as_str());
        let metrics = names.enumerate().filter(|it| it.1 != SIZE);
        for (index, name) in metrics.clone() {
            draft = draft.column(name, |(_, it)| it.scores.metrics[index].value());
        }
        for (index, name) in Scores::MUTATION.into_iter().enumerate() {
            draft = draft.column(name, |(_, it)| it.scores.mutation()[index].value());
        }
        draft = draft.column("draw", |(_, it)| i64::from(it.draw));
        for (index, name) in metrics {
            let parts: [fn(Ratio) -> u64; 2] = [|it| it.numerator, |it| it.denominator];
            for (name, part) in count_columns(name).iter().zip(parts) {
                draft = draft.column(name, |(_, it)| part(it.scores.metrics[index]) as i64);
            }
        }
        for (name, count) in KILL_COUNTS {
            draft = draft.column(name, |(_, it)| count(&it.scores) as i64);
        }
        draft
    }
}
